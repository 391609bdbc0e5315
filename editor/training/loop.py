"""The optimiser's loop: seeded, with progress, and resumed from its checkpoint. Knows nothing of the loss."""

import gc
import hashlib
import os
import pickle
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from itertools import count
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from scenehop.editor.ise import weights
from scenehop.editor.ise.model import Ise, any_length
from scenehop.errors import ScenehopError
from scenehop.models.pretrained import fastest_dtype

CHECKPOINT_SECONDS = 120
FRESH = 4  # how much faster the parts learn that the base did not bring
CONSTANTS = 30  # and the vectors of kinds and labels, whose entries are large and each seldom used
WARM_UP = 0.04


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float
    seed: int = 0
    minutes: float | None = None  # if time runs out before the steps do, the rate falls with the clock instead
    workers: int | None = None


def optimise(
    model: Ise,
    chunks: Dataset[list[Any]],
    loss_of: Callable[[Any], Tensor],
    schedule: Schedule,
    checkpoint: Path | None = None,
    recipe: str = "",
) -> int:
    """Trains on each chunk's batches, and returns the steps taken. A checkpoint resumes only its own `recipe`."""
    device = model.times.device
    optimiser = _optimiser(model, schedule.rate)
    recipe = hashlib.sha256(f"{recipe} {astuple(schedule)[:4]} {model.config}".encode()).hexdigest()
    state: dict[str, Any] = {"recipe": recipe, "chunk": 0, "step": 0, "seconds": 0.0}
    if checkpoint and checkpoint.exists():
        state = _resume(checkpoint, model, optimiser, recipe)
    workers = (os.cpu_count() or 1) - 1 if device.type == "cuda" else 0
    workers = workers if schedule.workers is None else schedule.workers
    # As bytes: torch would keep a file open for each tensor that a worker has ready, and they have thousands.
    loader = DataLoader(
        chunks,
        None,
        sampler=count(state["chunk"]),
        num_workers=workers,
        collate_fn=pickle.dumps,
        worker_init_fn=_collect_seldom,
    )
    dtype, step, saved, started = fastest_dtype(device), state["step"], time.monotonic(), None
    attention = (
        any_length(device) if device.type == "cuda" else sdpa_kernel(SDPBackend.MATH)
    )  # on a CPU it learns fastest
    with attention, tqdm(total=schedule.steps, initial=step, unit="step", mininterval=2) as bar:
        for chunk, batches in enumerate(map(pickle.loads, loader), state["chunk"]):
            started = started or time.monotonic() - state["seconds"]
            torch.manual_seed(hash((schedule.seed, chunk)) % 2**63)
            losses = []
            for batch in batches:
                seconds = time.monotonic() - started
                progress = max(step / schedule.steps, seconds / 60 / schedule.minutes if schedule.minutes else 0)
                if progress >= 1:
                    model.eval()
                    return step
                for group in optimiser.param_groups:
                    group["lr"] = group["peak"] * min((progress + 1 / schedule.steps) / WARM_UP, 1 - progress)
                with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
                    loss = loss_of(batch)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
                losses.append(loss.detach())
                step += 1
            bar.set_postfix(loss=f"{torch.stack(losses).mean():.3f}", refresh=False)
            bar.update(len(batches))
            if checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
                _save(
                    checkpoint,
                    model,
                    optimiser,
                    {"recipe": recipe, "chunk": chunk + 1, "step": step, "seconds": seconds},
                )
                saved = time.monotonic()
    raise AssertionError("the chunks never end")


def _collect_seldom(_worker: int) -> None:
    """Has a worker collect garbage seldom. It would spend a quarter of its time on objects that all stay."""
    gc.freeze()
    gc.set_threshold(100_000)


def _optimiser(model: Ise, rate: float) -> torch.optim.Optimizer:
    encoder = model.encoder
    base = {*encoder.layers.parameters(), *encoder.norm.parameters(), encoder.positions}
    base -= {layer.bias for layer in encoder.layers}
    model.requires_grad_(True)
    if model.config.separate:
        for weight in (*base, *encoder.layers.parameters()):
            weight.requires_grad_(False)
    labels = [model.constants, model.meanings]
    groups = [
        {"params": [each for each in model.parameters() if each in base], "peak": rate},
        {"params": [each for each in model.parameters() if each not in {*base, *labels}], "peak": rate * FRESH},
        {"params": labels, "peak": rate * CONSTANTS},
    ]
    return torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def _save(path: Path, model: Ise, optimiser: torch.optim.Optimizer, state: dict[str, Any]) -> None:
    moments = {f"{n} {key}": each for n, own in optimiser.state_dict()["state"].items() for key, each in own.items()}
    weights.write(path, {name: each.contiguous() for name, each in (model.state_dict() | moments).items()}, state)


def _resume(path: Path, model: Ise, optimiser: torch.optim.Optimizer, recipe: str) -> dict[str, Any]:
    tensors, state = weights.read(path)
    if state.get("recipe") != recipe:
        raise ScenehopError(
            f"{path} is from a run with other settings or data. Repeat that command, or delete the file."
        )
    moments: dict[int, dict[str, Tensor]] = {}
    for name in [name for name in tensors if " " in name]:
        moments.setdefault(int(name.split()[0]), {})[name.split()[1]] = tensors.pop(name)
    model.load_state_dict(tensors)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return state
