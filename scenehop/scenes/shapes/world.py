"""The shapes world: things on a floor, the camera that looks at them, seeded scenes, and their scene graphs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from random import Random

from scenehop.graph import Box, Graph, Object, Relation
from scenehop.language.shapes import KIND, LABELS, PREDICATES, WORLD

# x runs to the right, y away from the camera and z up. The camera looks at the origin from above the near edge.
PITCH = math.radians(36)
DISTANCE = 13.0
FOCAL = 1.28  # in picture widths
ASPECT = 0.7  # height over width
REACH = 3.0  # things stand within this of the origin, along x and along y

GAP = 0.25  # between two things, as in CLEVR
MARGIN = 0.4  # along x and along y between two things, so that left and front are never in doubt, as in CLEVR
JITTER = 0.6  # how far from the middle of its cell a thing of a grid stands; a cell is 2 wide

ATTRIBUTES = ("size", "colour", "material", "shape")


@dataclass(frozen=True, slots=True)
class Thing:
    size: str
    colour: str
    material: str
    shape: str
    x: float
    y: float
    turn: float = 0.0

    @property
    def radius(self) -> float:
        return float(WORLD["radius"][self.size])

    @property
    def half_height(self) -> float:
        """Half of its height. A cube fits inside the circle that a sphere or cylinder of its size would cover."""
        return self.radius / math.sqrt(2) if self.shape == "cube" else self.radius

    @property
    def cell(self) -> str:
        column, row = (min(2, max(0, int((along + REACH) // 2))) for along in (self.x, -self.y))
        return LABELS["cell"][3 * row + column]

    def but(self, *labels: str) -> Thing:
        return replace(self, **{KIND[label]: label for label in labels})  # type: ignore[arg-type]


Things = tuple[Thing, ...]


@dataclass(frozen=True, slots=True)
class Scene:
    things: Things
    light: float = 0.0  # from -1 to 1: where the lamp stands, and how bright it is. Each picture has its own.


@dataclass(frozen=True, slots=True)
class View:
    """What a scene graph tells of a scene."""

    attributes: tuple[str, ...]
    relations: bool


CSS = View(("size", "colour", "cell"), relations=False)
CRIR = View(("size", "colour", "material"), relations=True)
FULL = View(("size", "colour", "material", "cell"), relations=True)


def graph_of(things: Sequence[Thing], view: View) -> Graph:
    objects = [
        Object(n, thing.shape, tuple(getattr(thing, kind) for kind in view.attributes), box(thing))
        for n, thing in enumerate(things)
    ]
    pairs = list(permutations(enumerate(things), 2)) if view.relations else []
    left = [Relation(n, PREDICATES["left"], m) for (n, one), (m, other) in pairs if one.x < other.x]
    front = [Relation(n, PREDICATES["front"], m) for (n, one), (m, other) in pairs if one.y < other.y]
    return Graph(tuple(objects), (*left, *front))


def same_graph(one: Sequence[Thing], other: Sequence[Thing], view: View) -> bool:
    """Whether two lists of things have one scene graph: the same labels, in the same order along x and along y."""

    def labels(things: Sequence[Thing]) -> list[list[tuple[str, ...]]]:
        return [
            [tuple(getattr(thing, kind) for kind in ("shape", *view.attributes)) for thing in sorted(things, key=key)]
            for key in ((lambda t: t.x, lambda t: t.y) if view.relations else (lambda t: t.cell,))
        ]

    return labels(one) == labels(other)


def project(x: float, y: float, z: float) -> tuple[float, float, float]:
    """How far right of and below the picture's middle a point shows, and how long a unit looks there, in widths."""
    scale = FOCAL / (DISTANCE + y * math.cos(PITCH) - z * math.sin(PITCH))
    return x * scale, -(y * math.sin(PITCH) + z * math.cos(PITCH)) * scale, scale


def unproject(right: float, down: float, z: float) -> tuple[float, float]:
    """The x and y of the point at height `z` that shows there."""
    steps = (DISTANCE * math.sin(PITCH) - z) / (FOCAL * math.sin(PITCH) + down * math.cos(PITCH))
    return steps * right, steps * (FOCAL * math.cos(PITCH) - down * math.sin(PITCH)) - DISTANCE * math.cos(PITCH)


def box(thing: Thing) -> Box:
    right, down, scale = project(thing.x, thing.y, thing.half_height)
    flat_topped = thing.half_height * math.cos(PITCH) + thing.radius * math.sin(PITCH)
    wide, high = 1.06 * thing.radius * scale, (1.04 * thing.radius if thing.shape == "sphere" else flat_topped) * scale
    edges = (right - wide, (down - high) / ASPECT, right + wide, (down + high) / ASPECT)
    left, top, right, bottom = (round(min(1.0, max(0.0, 0.5 + edge)), 3) for edge in edges)
    return left, top, right, bottom


def clear(one: Thing, other: Thing, margin: float = MARGIN) -> bool:
    """Whether two things can share a scene. The nearer may hide about half of the other, but not its middle."""
    across, deep = abs(one.x - other.x), abs(one.y - other.y)
    if min(across, deep) < margin or math.hypot(across, deep) < one.radius + other.radius + GAP:
        return False
    near, far = (one, other) if one.y < other.y else (other, one)
    left, top, right, bottom = box(near)
    across, down, _ = project(far.x, far.y, far.half_height)
    return not (left < 0.5 + across < right and top < 0.5 + down / ASPECT < bottom)


def all_clear(things: Sequence[Thing], margin: float = MARGIN) -> bool:
    return all(clear(one, other, margin) for one, other in combinations(things, 2))


def random_thing(random: Random, cell: str | None = None) -> Thing:
    """Draws a thing at random: anywhere on the floor, or in a `cell` of the grid, where everything is rubber."""
    size, colour, material, shape = (random.choice(LABELS[kind]) for kind in ATTRIBUTES)
    turn = random.uniform(0, math.pi / 2)
    if cell is None:
        return Thing(size, colour, material, shape, random.uniform(-REACH, REACH), random.uniform(-REACH, REACH), turn)
    row, column = divmod(LABELS["cell"].index(cell), 3)
    x, y = (2.0 * middle + random.uniform(-JITTER, JITTER) for middle in (column - 1, 1 - row))
    return Thing(size, colour, "rubber", shape, x, y, turn)


def free_things(random: Random, count: int, margin: float = MARGIN) -> Things:
    while True:
        things: list[Thing] = []
        for _ in range(30 * count):
            new = random_thing(random)
            if all(clear(new, other, margin) for other in things):
                things.append(new)
            if len(things) == count:
                return tuple(things)


def grid_things(random: Random, count: int) -> Things:
    while True:
        things = tuple(random_thing(random, cell) for cell in random.sample(LABELS["cell"], count))
        if all_clear(things, margin=0):
            return things


def lit(things: Sequence[Thing], random: Random) -> Scene:
    return Scene(tuple(things), random.uniform(-1, 1))


def without(things: Things, n: int) -> Things:
    return things[:n] + things[n + 1 :]
