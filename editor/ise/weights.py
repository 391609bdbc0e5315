"""A network's file: safetensors, a byte a weight, with a format version."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor

from scenehop.editor.ise import base
from scenehop.editor.ise.encoder import Config
from scenehop.editor.ise.extended import SINGLE_REQUEST, Kind
from scenehop.editor.ise.model import Ise
from scenehop.editor.ise.reading import Want
from scenehop.editor.ise.slots import FIRST_KIND
from scenehop.errors import ScenehopError

FORMAT = 2
GROUP = 32  # weights that share one scale; a layer's few outliers then cost the rest no precision


def save(model: Ise, path: Path) -> None:
    tensors = {}
    for name, weight in model.state_dict().items():
        weight = weight.float().cpu()
        if weight.ndim == 2 and weight.shape[1] % GROUP == 0:
            groups = weight.unflatten(1, (-1, GROUP))
            tensors[f"{name}.scale"] = scale = (groups.abs().amax(2, keepdim=True) / 127).clamp(min=1e-7).half()
            weight = (groups / scale).round().clamp(-127, 127).to(torch.int8)
        tensors[name] = weight.contiguous()
    write(path, tensors, {"config": asdict(model.config)})


def load(path: Path) -> Ise:
    tensors, about = read(path)
    try:
        config = Config(**about["config"] | {"labels": tuple(about["config"]["labels"])})
        for name in [name for name in tensors if f"{name}.scale" in tensors]:
            tensors[name] = (tensors[name] * tensors.pop(f"{name}.scale").float()).flatten(1)
        tensors = _from_format_1(tensors) if about["format"] == 1 else tensors
        pieces = base.word_embeddings(config.base)
        with torch.device("meta"):  # drawing random weights only to replace them would slow every start
            model = Ise(config, pieces)
        model.load_state_dict(tensors, assign=True)
    except (KeyError, TypeError, RuntimeError) as error:
        raise ScenehopError(f"{path} does not hold the weights of an ISE editor.") from error
    return model.eval()


def _from_format_1(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Adds blank weights for all that only a conversing network uses, so that the others answer as they did."""
    old, (_, width) = tensors["constants"], tensors["encoder.marks"].shape
    kinds = old.new_zeros(len(Kind), old.shape[1])
    kinds[list(SINGLE_REQUEST)] = old[FIRST_KIND : FIRST_KIND + len(SINGLE_REQUEST)]
    return tensors | {
        "constants": torch.cat((old[:FIRST_KIND], kinds, old[FIRST_KIND + len(SINGLE_REQUEST) :])),
        "meanings": torch.zeros(len(old) - FIRST_KIND - len(SINGLE_REQUEST), width),
        "encoder.wants": torch.zeros(len(Want), width),
        "remarks.weight": torch.zeros(2, old.shape[1]),
        "remarks.bias": torch.zeros(2),
    }


def write(path: Path, tensors: dict[str, Tensor], about: dict) -> None:
    """Replaces the file at once, so that an interruption leaves the old one whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(serialise(tensors, {"scenehop-ise": json.dumps({"format": FORMAT} | about)}))
    partial.replace(path)


def read(path: Path) -> tuple[dict[str, Tensor], dict]:
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["scenehop-ise"])
            if about["format"] > FORMAT:
                raise ScenehopError(f"{path} was written by a newer Scenehop. Upgrade to use it.")
            return {name: file.get_tensor(name) for name in file.keys()}, about  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise ScenehopError(f"{path} is damaged, or was not written by `scenehop train`.") from error
