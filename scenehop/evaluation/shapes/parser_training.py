"""Trains the shapes parser, the paper's scene graph generation engine, on scenes that are rendered as it goes."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Sequence
from random import Random
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset

from scenehop.language.shapes import LABELS
from scenehop.models.pretrained import best_device
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.parser import SCORES, WIDTH, Parser, middle
from scenehop.scenes.shapes.render import render
from scenehop.scenes.shapes.world import ATTRIBUTES, Scene

STEPS = 5400
NEW_PICTURES = 16  # in each step, beside twice as many reused ones: rendering costs half as much as learning
MOST_THINGS = 14  # in a scene
SPREAD = 0.75  # the standard deviation, in cells, of the target heat map around a thing's middle
LOSS_WEIGHTS = {"shape": 3}  # nearly every mistake is the shape of a small thing
RATE, WARM_UP = 8e-3, 20


class Batches(Dataset[tuple[Tensor, Tensor]]):
    """Renders each step's pictures, with truths [pictures, MOST_THINGS, 6]: a thing's row, column and 4 labels."""

    def __init__(self, seed: int, steps: int) -> None:
        self.seed, self.steps = seed, steps

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        random = Random(f"parser {self.seed} {step}")
        scenes = [_scene(random) for _ in range(NEW_PICTURES)]
        truths = np.full((NEW_PICTURES, MOST_THINGS, 6), -100, np.float32)  # an unused row lies far outside the picture
        for scene, rows in zip(scenes, truths, strict=True):
            for thing, row in zip(scene.things, rows, strict=False):
                row[:] = *middle(thing), *(LABELS[kind].index(getattr(thing, kind)) for kind in ATTRIBUTES)
        return torch.from_numpy(np.stack([render(scene, WIDTH) for scene in scenes])), torch.from_numpy(truths)


def _scene(random: Random) -> Scene:
    """Draws a random scene. Most are crowded, which costs little more and gives many small and half-hidden things."""
    if random.random() < 0.8:
        return world.lit(world.free_things(random, random.randint(9, MOST_THINGS), margin=0), random)
    return world.lit(world.grid_things(random, random.randint(1, 7)), random)


def loss(outputs: Tensor, truths: Tensor) -> Tensor:
    """The detection loss. Every cell predicts its nearness to a thing, and near cells also its offset and labels."""
    pictures, rows, columns, _ = outputs.shape
    cells = torch.cartesian_prod(*(torch.arange(n, device=outputs.device) for n in (rows, columns)))
    squares, nearest = (truths[:, None, :, :2] - cells[None, :, None]).square().sum(-1).min(-1)
    nearness = torch.exp(-squares / (2 * SPREAD**2))
    outputs = outputs.flatten(1, 2)
    total = F.binary_cross_entropy_with_logits(outputs[..., 0], nearness, reduction="sum")

    picture, cell = torch.nonzero(nearness > 0.05, as_tuple=True)
    near, truth = outputs[picture, cell], truths[picture, nearest[picture, cell]]
    errors = F.smooth_l1_loss(near[:, 1:3], truth[:, :2] - cells[cell], reduction="none", beta=0.1).sum(1) / 2
    for n, part in enumerate(SCORES):
        errors = errors + LOSS_WEIGHTS.get(ATTRIBUTES[n], 1) * F.cross_entropy(
            near[:, part], truth[:, 2 + n].long(), reduction="none"
        )
    return (total + (errors * nearness[picture, cell]).sum()) / pictures


class Training:
    """A parser with its optimisers: Muon for the inner convolutions, as it learns faster, and AdamW for the rest."""

    def __init__(self, seed: int, steps: int) -> None:
        torch.manual_seed(seed)
        self.random, self.steps, self.device = Random(seed), steps, best_device()
        self.parser = Parser().to(self.device)
        self.recent: deque[list[Tensor]] = deque(maxlen=200)
        self.kernels = [each for each in self.parser.parameters() if each.shape[2:] == (3, 3)]
        self.matrices = [_matrix(each.detach()) for each in self.kernels]
        others = [each for each in self.parser.parameters() if each.shape[2:] != (3, 3)]
        self.optimisers = (
            torch.optim.Muon(self.matrices, RATE, 0.05, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, RATE, weight_decay=0.01, fused=True),
        )

    def step(self, number: int, fresh: Sequence[Tensor]) -> Tensor:
        """Takes one step on the fresh batch and two recent ones, and returns the loss."""
        self.recent.append([part.to(self.device) for part in fresh])
        pixels, truths = map(torch.cat, zip(self.recent[-1], *self.random.choices(self.recent, k=2), strict=True))
        value = loss(self.parser(pixels), truths)
        self.parser.zero_grad()
        value.backward()
        torch.nn.utils.clip_grad_norm_(self.parser.parameters(), 20.0)
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad = _matrix(cast(Tensor, kernel.grad))
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min((number + 1) / WARM_UP, 1 - number / self.steps)
            optimiser.step()
        return value


def _matrix(kernel: Tensor) -> Tensor:
    """Views a channels-last kernel as the matrix that Muon needs, without copying it."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def train(seed: int = 0, steps: int = STEPS) -> Parser:
    """Trains a new parser from random weights."""
    training = Training(seed, steps)
    workers = min(8, (os.cpu_count() or 1) // 2) if training.device.type == "cuda" else 0
    for number, fresh in enumerate(DataLoader(Batches(seed, steps), batch_size=None, num_workers=workers)):
        value = training.step(number, fresh)
        if (number + 1) % 250 == 0:
            print(f"step {number + 1:,} of {steps:,}: loss {value.item():.2f}", flush=True)
    return training.parser.eval()
