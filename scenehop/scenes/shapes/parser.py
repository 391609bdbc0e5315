"""The scene graph generation engine: a small centre-point network that reads things off a picture's pixels."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from scenehop.language.shapes import FOLDER, LABELS
from scenehop.models.pretrained import best_device, fastest_dtype
from scenehop.models.weights_file import read_weights, write_weights
from scenehop.scenes.shapes.render import render
from scenehop.scenes.shapes.world import ASPECT, ATTRIBUTES, Scene, Thing, project, unproject

WIDTH, HEIGHT = 160, round(160 * ASPECT)
STRIDE = 4  # pixels to a cell of the output
# Each cell gives: how near a thing's middle is, the way there in cells, and scores for each of the thing's attributes.
SCORES = [slice(*ends) for ends in pairwise(np.cumsum([3, *(len(LABELS[kind]) for kind in ATTRIBUTES)]).tolist())]
VOTES, FINDS = 0.15, 0.35  # the nearness at which a cell has a say in a thing, and at which it finds one
SAME = 1.1  # votes within this many cells of each other are for one thing
SUPPORT = 0.9  # the summed nearness that makes a thing; a clear one has about 3
DOUBT = 4.0  # in log odds
SHIFTS = [(2, 2), (0, 2), (2, 0), (-1, -1), (1, -3), (-3, 1), (-3, -3)]  # in pixels, so that other ones share a cell
BATCH = 32

Votes = NDArray[np.float32]  # a row for each cell with a say: its outputs, with the spot that it points at


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Parser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(3, 32, 6, STRIDE), _layer(32, 32))
        self.down = _layer(32, 64, stride=2)
        self.coarse = nn.ModuleList(_layer(64, 64) for _ in range(4))
        self.up = nn.Sequential(nn.Conv2d(64, 4 * 32, 1), nn.PixelShuffle(2))
        self.head = nn.Sequential(_layer(32, 48), nn.Conv2d(48, SCORES[-1].stop, 1))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pixels: Tensor) -> Tensor:
        """[pictures, HEIGHT, WIDTH, 3] bytes -> [pictures, rows, columns, outputs]."""
        dtype = fastest_dtype(pixels.device)
        with torch.autocast(pixels.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            fine = self.fine((pixels.permute(0, 3, 1, 2).to(dtype) - 176) / 64)
            coarse = self.down(fine)
            for layer in self.coarse:
                coarse = coarse + layer(coarse)
            return self.head(fine + self.up(coarse)).permute(0, 2, 3, 1).float()

    @classmethod
    def load(cls, path: Path = FOLDER / "parser.safetensors") -> Parser:
        parser = cls()
        parser.load_state_dict(read_weights(path, "shapes parser")[0])
        return parser.to(best_device()).eval()

    def save(self, path: Path) -> None:
        write_weights(path, self, "shapes parser")

    def parse(self, pixels: NDArray[np.uint8]) -> list[tuple[Thing, ...]]:
        """The things of each picture, from left to right. A picture in doubt gets more looks, each a little shifted."""
        found = []
        for picture, votes in zip(pixels, self._votes(pixels), strict=True):
            things, margin = _things(votes)
            if margin < DOUBT:
                padded = np.pad(picture, ((STRIDE, STRIDE), (STRIDE, STRIDE), (0, 0)), "edge")
                looks = self._votes(np.stack([padded[STRIDE + y :, STRIDE + x :][:HEIGHT, :WIDTH] for y, x in SHIFTS]))
                for look, shift in zip(looks, SHIFTS, strict=True):
                    look[:, 1:3] += np.divide(shift, STRIDE)
                things, _ = _things(np.concatenate([votes, *looks]), 1 + len(looks))
            found.append(things)
        return found

    @torch.inference_mode()
    def _votes(self, pixels: NDArray[np.uint8]) -> list[Votes]:
        outputs = self(torch.from_numpy(pixels).to(next(self.parameters()).device))
        outputs[..., 0].sigmoid_()
        pictures = []
        for each in outputs.cpu().numpy():
            cells = np.argwhere(each[..., 0] > VOTES)
            pictures.append(votes := each[cells[:, 0], cells[:, 1]])
            votes[:, 1:3] += cells
        return pictures

    def see(self, scenes: Sequence[Scene]) -> Iterator[tuple[Thing, ...]]:
        """Each scene as the network sees it: rendered, then parsed from the pixels alone."""
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for start in range(0, len(scenes), BATCH):
                pictures = pool.map(lambda scene: render(scene, WIDTH), scenes[start : start + BATCH])
                yield from self.parse(np.stack(list(pictures)))


def middle(thing: Thing) -> tuple[float, float]:
    """The row and column of the output at which a thing's middle shows."""
    right, down, _ = project(thing.x, thing.y, thing.half_height)
    return (down * WIDTH + HEIGHT / 2) / STRIDE - 0.5, (right * WIDTH + WIDTH / 2) / STRIDE - 0.5


def _things(votes: Votes, looks: int = 1) -> tuple[tuple[Thing, ...], float]:
    """The things, and the narrowest margin by which any of their labels won.

    The surest vote left names a spot, and all the votes for that spot settle whether a thing is there, and what it is.
    """
    nearness, spots = votes[:, 0].copy(), votes[:, 1] + 1j * votes[:, 2]
    things, margin = [], math.inf
    while len(votes) and nearness[surest := nearness.argmax()] > FINDS:
        weights = nearness * (abs(spots - spots[surest]) < SAME)
        nearness -= weights
        if (support := weights.sum() / looks) < 2 * SUPPORT:
            margin = 0.0
        if support < SUPPORT:
            continue
        mean = (weights @ votes / weights.sum()).tolist()
        ranked = [
            sorted(zip(mean[part], LABELS[kind], strict=True)) for kind, part in zip(ATTRIBUTES, SCORES, strict=True)
        ]
        margin = min(margin, *(each[-1][0] - each[-2][0] for each in ranked))
        size, colour, material, shape = (each[-1][1] for each in ranked)
        thing = Thing(size, colour, material, shape, 0.0, 0.0)
        down, right = ((mean[1] + 0.5) * STRIDE - HEIGHT / 2) / WIDTH, ((mean[2] + 0.5) * STRIDE - WIDTH / 2) / WIDTH
        x, y = unproject(right, down, thing.half_height)
        things.append(replace(thing, x=x, y=y))
    return tuple(sorted(things, key=lambda thing: thing.x)), margin
