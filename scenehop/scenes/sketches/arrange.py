"""Puts the subject of a scene and the thing that it acts on together: in the hand, on the back, side by side.

Units are those of the catalogue, and the subject faces right. Knows nothing of the setting.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from scenehop.graph.model import Box, Relation
from scenehop.scenes.sketches import skeleton
from scenehop.scenes.sketches.catalogue import (
    KINDS,
    SUPPORTS,
    Action,
    Garment,
    Kind,
    count_of,
    drawing_of,
    extent,
    measures,
    spread,
)
from scenehop.scenes.sketches.skeleton import Point, Pose, moved, union
from scenehop.scenes.sketches.tables import toml

FACE_TO_FACE = ("meet", "touch", "close", "water", *SUPPORTS)
GAPS = {"meet": 7, "touch": -7, "water": 34, "ahead": 12, "leash": 14}


class Part(NamedTuple):
    name: str
    attributes: tuple[str, ...] = ()
    worn: tuple[Garment, ...] = ()
    pastime: "tuple[str, Part] | None" = None  # what it does with its hands, and to what


@dataclass(frozen=True, slots=True)
class Piece:
    part: Part
    box: Box
    garments: tuple[Box, ...] = ()
    anchor: Point = (0, 0)  # the hip of a figure; the middle of a thing's underside
    scale: float = 1.0

    @property
    def kind(self) -> Kind:
        return KINDS[self.part.name]

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    def at(self, x: float, y: float) -> Point:
        return self.box[0] + x * self.width, self.box[1] + y * self.height

    def point(self, name: str, default: tuple[float, ...] = (0.5, 0.0)) -> Point:
        """A point of the catalogue, on the thing as it faces right."""
        x, y = self.kind.points.get(name, default)[:2]
        return self.at(1 - x if self.kind.turns and "right" not in self.kind.tags else x, y)

    def put(self, point: Point, where: Point, scale: float = 1.0) -> "Piece":
        """Scales the piece, and moves it so that its `point` lies at `where`."""
        x, y = where[0] - point[0] * scale, where[1] - point[1] * scale
        garments = tuple(moved(each, x, y, scale) for each in self.garments)
        anchor = self.anchor[0] * scale + x, self.anchor[1] * scale + y
        return Piece(self.part, moved(self.box, x, y, scale), garments, anchor, self.scale * scale)

    def mirrored(self) -> "Piece":
        across = self.box[0] + self.box[2]
        return replace(self, garments=tuple((across - r, t, across - left, b) for left, t, r, b in self.garments))

    def cut(self, bottom: float) -> "Piece":
        """Hides what lies below a line, as the rim of a boat does."""

        def above(box: Box) -> Box:
            return box[0], min(box[1], bottom - 2), box[2], min(box[3], bottom)

        return replace(self, box=above(self.box), garments=tuple(map(above, self.garments)))


@lru_cache(1024)
def piece(part: Part, pose: Pose = skeleton.AT_EASE) -> Piece:
    """The part at its own size, with the middle of its underside at the origin."""
    made = _figure(part, pose) if KINDS[part.name].bodies else _thing(part)
    return made.put(made.at(0.5, 1), (0, 0))


def _figure(part: Part, pose: Pose) -> Piece:
    kind = KINDS[part.name]
    who = skeleton.bodies(kind, part.attributes)
    bones = skeleton.skeleton(who[0], pose)
    garments = (skeleton.lay(skeleton.garment_box(bones, f"wear/{name}"), pose) for name, _ in part.worn)
    hips, box = skeleton.lineup(kind, who, pose, part.worn or kind.outfit)
    return Piece(part, box, tuple(garments), (hips[-1][0] / 2, 0))


def _thing(part: Part) -> Piece:
    kind = KINDS[part.name]
    measure = measures()[drawing_of(kind, part.attributes)]
    across, down = extent(spread(count_of(part.attributes)))
    scale = kind.size / max(measure.width, measure.height)
    width, height = measure.width * scale * across, measure.height * scale * down
    made = Piece(part, (0, 0, width, height), anchor=(width / 2, height))
    if not part.worn:
        return made
    unit = kind.points["head"][2] * width / skeleton.HEAD_RADIUS
    left, top, width, height, *_ = measures()[f"wear/{part.worn[0][0]}"]
    return replace(made, garments=(moved((left, top, left + width, top + height), *made.point("head"), unit),))


class Arrangement(NamedTuple):
    pieces: tuple[Piece, ...]  # the subject, the target, then furniture and tools
    relations: tuple[Relation, ...]  # by position among the pieces
    bounds: Box


@lru_cache(64)
def arrange(hero_part: Part, action: Action, target_part: Part | None) -> Arrangement:
    tool = toml("props.toml")["tools"].get(action.predicate)
    predicate, prop = hero_part.pastime or ("holding", Part(tool) if tool else None)
    pose = skeleton.pose_of(action, predicate if prop else "")
    hero = piece(hero_part, pose)
    relations = []
    if target_part is None:
        waterline = hero.anchor[1] - 14 if hero.kind.bodies else -0.36 * hero.height
        pieces = [hero.cut(waterline) if action.arrangement == "afloat" else hero]
    else:
        pieces = _together(hero, action, piece(target_part, skeleton.partner_pose(action)))
        relations = [Relation(0, action.predicate, 1), *[Relation(1, "on", 2)] * (len(pieces) > 2)]
    if action.legs == "sitting" and action.arrangement != "on":
        chair = piece(Part("chair"))
        relations.append(Relation(0, "sitting on", len(pieces)))
        pieces.append(chair.put((0, 0), (hero.anchor[0] + 3, 0), (hero.anchor[1] + 5) / chair.point("seat")[1]))
    if prop:
        relations.append(Relation(0, predicate, len(pieces)))
        pieces.append(_held(pieces[0], pose, piece(prop)))
    bounds = union([box for each in pieces for box in (each.box, *each.garments)])
    return Arrangement(tuple(pieces), tuple(relations), bounds)


def _together(hero: Piece, action: Action, target: Piece) -> list[Piece]:
    match action.arrangement:
        case "hand" | "arms" | "mouth":
            return [hero, _held(hero, skeleton.pose_of(action), target)]
        case "in":
            return [_inside(hero, target), target]
        case "on" | "over":
            return [_on(hero, action, target), target]
        case name if name in SUPPORTS:
            seated = action.legs == "sitting"
            support = piece(Part(name))
            support = support.put(
                (0, 0), (0, 0), (14 * hero.height / 70 - hero.anchor[1]) / support.height if seated else 1
            )
            support = _beside(hero, support, -14)
            return [hero, target.put((0, 0), support.at(0.4, 0.04), _fit(target, 40)), support]
    target = _near(hero, action, _enlarged(target, 0.2 * hero.kind.size))
    if hero.kind.hovers and not target.kind.hovers:
        hero = hero.put((0, 0), (0, -0.6 * target.height))
    return [hero, target]


def _fit(item: Piece, side: float) -> float:
    return min(1.0, side / max(item.width, item.height))


def _enlarged(item: Piece, side: float) -> Piece:
    """Enlarges a small thing to at least `side`, so that it shows in a thumbnail beside a large one."""
    return item.put((0, 0), (0, 0), max(1.0, side / item.kind.size))


def _held(hero: Piece, pose: Pose, item: Piece) -> Piece:
    tags = item.kind.tags
    if not hero.kind.bodies:
        if "tall" in tags:
            return item.put(item.point("grip", (0.5, 0.95)), hero.at(0.9, 0.6), _fit(item, hero.height))
        return item.put(item.at(0.5, 0.5), hero.point("mouth", (0.1, 0.5)), _fit(item, 0.5 * hero.kind.size))
    x, y = skeleton.skeleton(skeleton.bodies(hero.kind, hero.part.attributes)[0], pose).arms[0][2]
    x, y, arms = x + hero.anchor[0], y + hero.anchor[1], pose[1]
    if arms == "cradling":
        return item.put(item.at(0.5, 0.55), (x - 5, y), _fit(item, 56 if "instrument" in tags else 34))
    if arms == "sipping":
        return item.put(item.at(0.2, 0.6), (x - 2, y - 1), _fit(item, 40 if "blown" in tags else 22))
    grip = (0.5, 0.95) if "tall" in tags else (0.5, 0.06) if arms == "lowered" else (0.3, 0.75)
    room = -y if arms == "lowered" else 90
    return item.put(item.point("grip", (0.14, 0.86) if "tool" in tags else grip), (x, y), _fit(item, room))


def _on(hero: Piece, action: Action, base: Piece) -> Piece:
    if action.arrangement == "over":
        scale = _fit(hero, 0.7 * base.kind.size) if "jumping" not in action.attributes else 1.0
        hero = _enlarged(hero, 0.3 * base.kind.size)
        return hero.put((0, 0), (-0.2 * base.width, base.box[1] - 5), scale)
    seat = base.point("seat", (0.5, 0.03))
    if not hero.kind.bodies:
        hero = _enlarged(hero, 0.26 * base.kind.size)
        room = base.width * (0.8 if count_of(hero.part.attributes) > 1 else 0.95)
        return hero.put((0, 0), (seat[0], seat[1] + 1), min(1.0, room / hero.width))
    if action.predicate == "climbing":
        return hero.put(hero.anchor, base.at(0.42, 0.72), 0.8)
    if action.legs in ("sitting", "riding"):
        return hero.put((hero.anchor[0], hero.anchor[1] + 3), seat, _fit_seat(hero, base))
    return hero.put((0, -4 if action.legs == "lying" else -1), seat, _fit_seat(hero, base))


def _fit_seat(hero: Piece, base: Piece) -> float:
    return min(1.0, 0.9 * base.width / hero.width) if len(skeleton.bodies(hero.kind, hero.part.attributes)) > 1 else 1.0


def _inside(hero: Piece, base: Piece) -> Piece:
    room = base.kind.points["cabin"][2] * base.height
    shown = hero.height * 0.68
    if hero.kind.bodies:
        shown = hero.anchor[1] - hero.box[1] - 4
        shown = shown if room > 0.5 * shown else 36
    scale = min(1.0, room / shown, 0.85 * base.width / hero.width)
    rim = base.point("cabin")
    return hero.put((hero.anchor[0], hero.box[1] + shown), rim, scale).cut(rim[1])


def _beside(hero: Piece, other: Piece, gap: float, lift: float = 0) -> Piece:
    return other.put(other.at(0, 1), (hero.box[2] + gap, -lift))


def _near(hero: Piece, action: Action, other: Piece) -> Piece:
    match action.arrangement:
        case "air" | "tether":
            far = action.arrangement == "tether" or "ball" not in other.kind.tags
            where = hero.box[2] + (22 if far else 4), hero.box[1] + (14 if far else 20)
            return other.put(other.at(0, 1), where, _fit(other, 64))
        case "under":
            scale = max(1.0, hero.height / (other.height * 0.74), hero.width / (other.width * 0.76))
            return other.put((0, 0), (-0.24 * other.width if "shade" in other.kind.tags else 0, -1), scale)
        case "close":
            return other.mirrored().put((-other.anchor[0], 0), (hero.anchor[0] + 26, 0))
        case "front":
            return other.put((0, 0), (0.3 * other.width + 0.2 * hero.width, -9))
        case "behind":
            return other.put((0, 0), (0.2 * other.width, 7), min(1.0, 0.72 * hero.height / other.height))
    aloft = other.kind.hovers and not hero.kind.hovers
    other = other.mirrored() if action.arrangement in FACE_TO_FACE else other
    gap = GAPS[action.arrangement] if hero.kind.bodies else max(GAPS[action.arrangement], -2)
    gap = -3 if action.predicate == "pushing" else gap
    return _beside(hero, other.put((0, 0), (0, 0), _fit(other, 50) if aloft else 1), gap, aloft * 0.7 * hero.height)
