"""Weights files of the small networks of the shapes world: half-precision safetensors that say what they are."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from scenehop.errors import ScenehopError

FORMAT = 1


def write_weights(path: Path, model: nn.Module, kind: str, **facts: Any) -> None:
    tensors = {name: each.detach().cpu().contiguous() for name, each in model.state_dict().items()}
    tensors = {name: each.half() if each.is_floating_point() else each for name, each in tensors.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save(tensors, {"scenehop": json.dumps({"kind": kind, "format": FORMAT, **facts})}))
    partial.replace(path)


def about(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            return dict(json.loads((file.metadata() or {}).get("scenehop", "{}")))
    except (OSError, SafetensorError, TypeError, ValueError) as error:
        raise ScenehopError(f"{path} cannot be read as weights: {error}") from error


def read_weights(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if (facts := about(path)).get("kind") != kind:
        raise ScenehopError(f"{path} does not hold the weights of a {kind}.")
    if facts["format"] > FORMAT:
        raise ScenehopError(f"{path} was written by a newer Scenehop. Upgrade to read it.")
    return load_file(path), facts
