"""Scenes -> pixels, by a compiled ray caster: a lamp, cast and contact shadows, and one bounce off metal."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray
from PIL import ImageColor

from scenehop.language.shapes import LABELS, WORLD
from scenehop.scenes.shapes.world import ASPECT, DISTANCE, FOCAL, PITCH, Scene

Table = NDArray[np.float64]  # a row for each thing, with these columns
X, Y, RADIUS, HALF, SHAPE, METAL, COS, SIN, BOUND, RED, GREEN, BLUE = range(12)
CUBE, SPHERE = LABELS["shape"].index("cube"), LABELS["shape"].index("sphere")
Vector = tuple[float, float, float]

FAR = 1e9
FLOOR = 0.62
EDGE = 12  # a pixel that differs from a neighbour by more levels than this gets four rays
UP, AHEAD = math.sin(PITCH), math.cos(PITCH)
EYE = (0.0, -DISTANCE * AHEAD, DISTANCE * UP)

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)


def render(scene: Scene, width: int) -> NDArray[np.uint8]:
    """RGB pixels, [height, width, 3]."""
    rows = [
        (
            *(thing.x, thing.y, thing.radius, thing.half_height),
            *(
                LABELS["shape"].index(thing.shape),
                thing.material == "metal",
                math.cos(thing.turn),
                math.sin(thing.turn),
            ),
            thing.radius**2 + (0 if thing.shape == "sphere" else thing.half_height**2),
            *_paint(thing.colour),
        )
        for thing in scene.things
    ]
    bearing, height = 1.1 * scene.light, 0.95 + 0.15 * math.sin(17 * scene.light)
    lamp = (math.sin(bearing) * math.cos(height), -math.cos(bearing) * math.cos(height), math.sin(height))
    pixels = np.empty((max(1, round(width * ASPECT)), width, 3), np.uint8)
    power = 0.62 + 0.1 * math.sin(29 * scene.light)
    _fill(pixels, np.ones(pixels.shape[:2], np.bool_), np.array(rows, np.float64).reshape(-1, 12), lamp, power)
    return pixels


@cache
def _paint(colour: str) -> tuple[float, ...]:
    return tuple((level / 255) ** 2 for level in ImageColor.getrgb(WORLD["paint"][colour]))


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _along(start: Vector, ray: Vector, length: float) -> Vector:
    return start[0] + length * ray[0], start[1] + length * ray[1], start[2] + length * ray[2]


@compiled
def _slab(start: float, ray: float, half: float) -> tuple[float, float]:
    """Where a ray enters and leaves the space within `half` of a plane."""
    rate = 1 / (ray if abs(ray) > 1e-9 else 1e-9)
    return -start * rate - half * abs(rate), -start * rate + half * abs(rate)


@compiled
def _meet(things: Table, n: int, start: Vector, ray: Vector) -> tuple[float, Vector]:
    """How far a ray runs to a cube or cylinder, and the normal there. `start` is taken from the thing's middle."""
    half, cos, sin = things[n, HALF], things[n, COS], things[n, SIN]
    enter, leave = _slab(start[2], ray[2], half)
    normal = (0.0, 0.0, -math.copysign(1.0, ray[2]))
    if things[n, SHAPE] == CUBE:
        for axis in ((cos, sin, 0.0), (-sin, cos, 0.0)):
            near, far = _slab(_dot(start, axis), _dot(ray, axis), half)
            leave = min(leave, far)
            if near > enter:
                enter, normal = near, _along((0.0, 0.0, 0.0), axis, -math.copysign(1.0, _dot(ray, axis)))
    else:
        flat, middle = ray[0] ** 2 + ray[1] ** 2 + 1e-12, -(start[0] * ray[0] + start[1] * ray[1])
        spread = middle**2 - flat * (start[0] ** 2 + start[1] ** 2 - half**2)
        if spread < 0:
            return FAR, normal
        near, leave = (middle - math.sqrt(spread)) / flat, min(leave, (middle + math.sqrt(spread)) / flat)
        if near > enter:
            enter, normal = near, ((start[0] + near * ray[0]) / half, (start[1] + near * ray[1]) / half, 0.0)
    return (enter if 0 < enter < leave else FAR), normal


@compiled
def _cast(things: Table, origin: Vector, ray: Vector, skip: int) -> tuple[int, float, Vector]:
    """The first thing that a ray meets (-1 for the floor or the sky), how far away, and the normal there."""
    first, nearest, normal = -1, (-origin[2] / ray[2] if ray[2] < -1e-6 else FAR), (0.0, 0.0, 1.0)
    for n in range(len(things)):
        start = (origin[0] - things[n, X], origin[1] - things[n, Y], origin[2] - things[n, HALF])
        middle = -_dot(start, ray)
        spread = middle**2 - _dot(start, start) + things[n, BOUND]
        if spread < 0 or n == skip:  # most rays miss even the sphere around a thing
            continue
        if things[n, SHAPE] == SPHERE:
            length = middle - math.sqrt(spread)
            facing = _along((0.0, 0.0, 0.0), _along(start, ray, length), 1 / things[n, RADIUS])
        else:
            length, facing = _meet(things, n, start, ray)
        if 0 < length < nearest:
            first, nearest, normal = n, length, facing
    return first, nearest, normal


@compiled
def _matte(things: Table, n: int, point: Vector, normal: Vector, lamp: Vector, power: float) -> Vector:
    """The colour of a point in the light of the lamp and of the room."""
    direct = max(0.0, _dot(normal, lamp))
    if direct > 0 and _cast(things, point, lamp, n)[0] >= 0:
        direct *= 0.3
    if n >= 0:
        light = 0.26 + 0.12 * normal[2] + 0.1 * normal[0] + 1.15 * power * direct
        return things[n, RED] * light, things[n, GREEN] * light, things[n, BLUE] * light
    room = 0.55
    for m in range(len(things)):  # the floor darkens where a thing hides the sky from it
        spread = ((point[0] - things[m, X]) ** 2 + (point[1] - things[m, Y]) ** 2) / things[m, RADIUS] ** 2
        room *= 1 - 0.85 / (1 + 0.6 * spread * spread)
    light = FLOOR * (room + power * direct) / (1 + 0.004 * (point[0] ** 2 + point[1] ** 2))
    return light, light, 1.02 * light


@compiled
def _trace(things: Table, right: float, down: float, lamp: Vector, power: float) -> Vector:
    ray = (right, FOCAL * AHEAD - down * UP, -FOCAL * UP - down * AHEAD)
    ray = _along((0.0, 0.0, 0.0), ray, 1 / math.sqrt(_dot(ray, ray)))
    n, length, normal = _cast(things, EYE, ray, -1)
    point = _along(EYE, ray, length)
    colour = _matte(things, n, point, normal, lamp, power)
    if n < 0 or not things[n, METAL]:
        return colour
    ray = _along(ray, normal, -2 * _dot(ray, normal))
    m, length, facing = _cast(things, point, ray, n)
    if length < FAR:
        seen = _matte(things, m, _along(point, ray, length), facing, lamp, power)
    else:  # a dark room with bright strips overhead, which show even on a flat top
        glow = 0.12 + 1.9 * max(0.0, math.sin(6 * point[0] + 3 * point[1] + 1.5 * ray[0] + 2 * ray[2])) ** 4
        seen = (glow, glow, glow)
    glint = 1.5 * max(0.0, _dot(ray, lamp)) ** 40
    return (
        0.2 * colour[0] + (0.03 + things[n, RED]) * 1.2 * seen[0] + glint,
        0.2 * colour[1] + (0.03 + things[n, GREEN]) * 1.2 * seen[1] + glint,
        0.2 * colour[2] + (0.03 + things[n, BLUE]) * 1.2 * seen[2] + glint,
    )


@compiled
def _fill(pixels: NDArray[np.uint8], rough: NDArray[np.bool_], things: Table, lamp: Vector, power: float) -> None:
    height, width, _ = pixels.shape
    for rays in range(1, 3):  # along each side of a pixel: one everywhere, then two along the edges
        for row in range(height):
            for column in range(width):
                if not rough[row, column]:
                    continue
                total = (0.0, 0.0, 0.0)
                for n in range(rays * rays):
                    right = (column + (n % rays + 0.5) / rays - width / 2) / width
                    down = (row + (n // rays + 0.5) / rays - height / 2) / width
                    total = _along(total, _trace(things, right, down, lamp, power), 1 / rays**2)
                for channel in range(3):
                    pixels[row, column, channel] = int(255 * math.sqrt(min(1.0, total[channel])))
        if rays == 1:
            _mark_edges(pixels, rough)


@compiled
def _mark_edges(pixels: NDArray[np.uint8], rough: NDArray[np.bool_]) -> None:
    height, width, _ = pixels.shape
    for row in range(height):
        for column in range(width):
            rough[row, column] = False
            for above, before in ((max(row - 1, 0), column), (row, max(column - 1, 0))):
                for channel in range(3):
                    if abs(np.int64(pixels[row, column, channel]) - np.int64(pixels[above, before, channel])) > EDGE:
                        rough[row, column] = rough[above, before] = True
