"""An object while it is being parsed, and the arithmetic of boxes."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from scenehop.graph import Box
from scenehop.language import lexicon

Array = NDArray[np.float32]


@dataclass(slots=True, eq=False)
class Thing:
    name: str
    box: Box
    score: float
    mask: Array  # [patches] how much each belongs to it, in the view that it was found in
    single: bool = True  # not stuff, and not a crowd
    attributes: list[str] = field(default_factory=list)
    doing: dict[str, float] = field(default_factory=dict)  # the chance of each pose and action
    worn_by: "Thing | None" = None

    def is_a(self, *names: str) -> bool:
        return any(lexicon.names().is_a(self.name, name) for name in names)


def area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def inside(a: Box, b: Box) -> float:
    """The share of a that lies in b."""
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))) / max(area(a), 1e-9)


def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    shared = inside(a, b) * area(a)
    return shared / max(area(a) + area(b) - shared, 1e-9)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def grown(box: Box, margin: float) -> Box:
    return max(box[0] - margin, 0), max(box[1] - margin, 0), min(box[2] + margin, 1), min(box[3] + margin, 1)


def within(box: Box, frame: Box) -> Box:
    """A box of a crop, in fractions of the photo that `frame` was cut from."""
    left, top, width, height = frame[0], frame[1], frame[2] - frame[0], frame[3] - frame[1]
    return left + box[0] * width, top + box[1] * height, left + box[2] * width, top + box[3] * height


def coverage(box: Box, side: int) -> Array:
    """How much of each patch of a side × side grid the box covers."""
    edges = np.arange(side + 1, dtype=np.float32)
    across, down = (np.diff(edges.clip(box[axis] * side, box[axis + 2] * side)) for axis in (0, 1))
    return np.outer(down, across).ravel()
