"""Turns the plan of a scene into its graph: frames the subject, and finds room round it for the rest."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from scenehop.graph import Graph, Object, Relation
from scenehop.graph.model import Box
from scenehop.scenes.sketches.arrange import Part, Piece, arrange, piece
from scenehop.scenes.sketches.catalogue import (
    HEIGHT,
    INCLUDED,
    KINDS,
    SETTINGS,
    SHOWN,
    TABLETOP,
    WHOLE,
    WIDTH,
    Action,
    Setting,
    count_of,
    footing,
    grounding,
)
from scenehop.scenes.sketches.skeleton import moved
from scenehop.scenes.sketches.tables import toml

MOST_OBJECTS = 9
LEFT, RIGHT, NEAR, SKY = range(4)
BASELINES = {"ground": 276, "table": 262, "water": 226}
GAMES = toml("props.toml")["games"]
WEATHERED = toml("light.toml")["attributes"]
CONTAINERS = ("bowl", "basket", "plate", "cup", "wine glass", "drinking glass", "bottle", "jar")
SIZES = {"baby": 0.55, "small": 0.62, "large": 1.22}


class Plan(NamedTuple):
    hero: Part
    action: Action
    target: Part | None
    setting: str
    extras: tuple[Part | None, ...] = (None,) * 4  # by LEFT, RIGHT, NEAR and SKY
    time: str = ""  # night or sunset
    weather: str = ""
    mirrored: bool = False  # whether the extras change sides

    def having(self, slot: int, part: Part | None) -> "Plan":
        return self._replace(extras=(*self.extras[:slot], part, *self.extras[slot + 1 :]))


class Subject(NamedTuple):
    """The hero, the target and what they wear, as the first objects of a graph."""

    objects: tuple[Object, ...]
    relations: tuple[Relation, ...]
    bounds: Box
    footing: str
    base: int  # the object that rests on the footing


# Most objects and relations recur from scene to scene, and sharing them is quicker than making them.
# The caches here are small: siblings come together, and large ones cost more in garbage collection than they save.
_object, _relation = lru_cache(2048)(Object), cache(Relation)


def lay_out(plan: Plan) -> Graph:
    setting = SETTINGS[plan.setting]
    subject = _subject(plan.hero, plan.action, plan.target, setting)
    objects, relations = list(subject.objects), list(subject.relations)
    names = {each.name for each in objects}

    def add(name: str, attributes: tuple[str, ...], box: Box) -> int:
        names.add(name)
        objects.append(_object(len(objects), name, attributes, box))
        return len(objects) - 1

    if subject.footing == "table":
        relations.append(_relation(subject.base, "on", add("table", (), TABLETOP)))
    afloat = subject.footing == "water" and setting.medium == "shore"
    relations.append(_relation(0, "on" if afloat else setting.preposition, add(setting.name, _conditions(plan), WHOLE)))
    if plan.time:
        add(plan.time, ("starry",) if _starry(setting, plan.time, plan.weather) else (), WHOLE)
    if plan.weather:
        add(plan.weather, ("falling",) if plan.weather == "snow" else (), WHOLE)
    for slot in (NEAR, SKY, LEFT, RIGHT):
        part = _in_sky(plan, setting) if slot == SKY else plan.extras[slot]
        if part and len(objects) < MOST_OBJECTS and part.name not in names:
            box, predicate = _extra(part, slot, setting, subject, plan.mirrored)
            if box:
                relations.append(_relation(add(part.name, part.attributes, box), predicate, 0))
    for name, predicate in _shown(setting, subject.footing, plan.time, plan.weather):
        if len(objects) < MOST_OBJECTS and name not in names:
            shown = add(name, SHOWN[name].attributes, SHOWN[name].box)
            relations += [_relation(subject.base, predicate, shown)] if predicate else []
    return Graph(tuple(objects), tuple(relations))


def _conditions(plan: Plan) -> tuple[str, ...]:
    """The setting's attributes."""
    if plan.weather in WEATHERED:
        return (WEATHERED[plan.weather],)
    sky = plan.extras[SKY]
    return ("sunny",) if sky and sky.name == "sun" and not plan.time else ()


def _starry(setting: Setting, time: str, weather: str) -> bool:
    return time == "night" and setting.has_weather and not weather


def _in_sky(plan: Plan, setting: Setting) -> Part | None:
    """Chooses what is in the sky: what the weather or the hour calls for, or else the plan's own choice."""
    if setting.has_weather and plan.weather in ("rain", "storm", "snow", "fog"):
        return Part("cloud", ("gray",))
    if setting.has_weather and plan.time:
        crescent = any(each and each.name == "crescent moon" for each in (plan.hero, plan.target))
        return None if crescent else Part("full moon" if plan.time == "night" else "sun")
    return plan.extras[SKY]


@lru_cache(4096)
def _shown(setting: Setting, rests_on: str, time: str, weather: str) -> list[tuple[str, str]]:
    shown = []
    if rests_on == "wall":
        shown.append(("wall", "hanging on"))
    if rests_on == "air" and setting.has_weather:
        shown.append(("sky", "in"))
    for name in setting.shows:
        predicate = {"ground": SHOWN[name].predicate, "water": "in" if name in ("water", "ocean") else ""}
        if not (name == "grass" and weather == "snow"):
            shown.append((name, predicate.get(rests_on, "")))
    if _starry(setting, time, weather):
        shown.insert(1, ("star", ""))
    return shown


@lru_cache(64)
def _subject(hero: Part, action: Action, target: Part | None, setting: Setting) -> Subject:
    pieces, arranged, bounds = arrange(hero, action, target)
    resting, rests_on = grounding(action, hero.name, target.name if target else "", setting)
    x, y, zoom = _frame(pieces, bounds, rests_on, setting)
    objects = [
        Object(n, each.part.name, each.part.attributes, _fractions(moved(each.box, x, y, zoom)))
        for n, each in enumerate(pieces)
    ]
    relations = list(arranged)
    if target and "playing" in action.attributes and pieces[0].kind.bodies and target.name in GAMES:
        relations.append(Relation(0, "playing", len(objects)))
        objects.append(Object(len(objects), GAMES[target.name], (), _fractions(moved(bounds, x, y, zoom))))
    for owner, each in enumerate(pieces):
        for predicate, name, attributes, box in _belongings(each):
            relations.append(Relation(owner, predicate, len(objects)))
            objects.append(Object(len(objects), name, attributes, _fractions(moved(box, x, y, zoom))))
    relations += [  # a cup of tea, a basket of apples
        Relation(each.object, "of", each.subject)
        for each in relations
        if objects[each.object].name in CONTAINERS and KINDS[objects[each.subject].name].tags & {"food", "drink"}
    ]
    if setting.medium == "deep":
        objects[0] = replace(objects[0], attributes=(*hero.attributes, "underwater"))
    base = int(resting[0] is not pieces[0].kind)
    return Subject(tuple(objects), tuple(relations), moved(bounds, x, y, zoom), rests_on, base)


def _belongings(item: Piece) -> Iterator[tuple[str, str, tuple[str, ...], Box]]:
    """What it wears, and what its drawing includes."""
    for (name, colour), box in zip(item.part.worn, item.garments, strict=True):
        yield "with" if name in ("beard", "mustache", "hair") else "wearing", name, (colour,) if colour else (), box
    for name, attributes, (left, top, right, bottom) in INCLUDED.get(item.part.name, ()):
        if count_of(item.part.attributes) == 1:
            yield "with", name, attributes, (*item.at(left, top), *item.at(right, bottom))


def _frame(pieces: tuple[Piece, ...], bounds: Box, rests_on: str, setting: Setting) -> tuple[float, float, float]:
    """The shift and zoom that make the subject fill the middle of the picture. Small things are seen from closer."""
    width, height = bounds[2] - bounds[0], bounds[3] - bounds[1]
    largest = max(each.kind.size for each in pieces)
    baseline: float = 254 if setting.medium == "water" and rests_on == "water" else BASELINES.get(rests_on, 0)
    headroom = {"air": 190, "wall": 120, "table": 150}.get(rests_on, baseline - 44)
    zoom = min(1.1 + 88 / largest, min(330, 196 + 0.5 * width) / width, headroom / height)
    for attribute in pieces[0].part.attributes:
        zoom = min(zoom * SIZES.get(attribute, 1), (headroom + 36) / height, 380 / width)
    if not baseline:
        level = 146 if rests_on == "air" and not setting.has_weather else 104
        baseline = max(height * zoom + 14, level + height * zoom / 2)
    middle = 84 if rests_on == "wall" and width * zoom < 150 else WIDTH / 2  # clear of the window
    return middle - (bounds[0] + bounds[2]) / 2 * zoom, baseline - bounds[3] * zoom, zoom


@lru_cache(4096)
def _spot(part: Part, slot: int, setting: Setting, still: bool, room: int) -> tuple[Box | None, str]:
    """The box of an extra, and how it lies to the hero. `room` is the free width at either side of the subject."""
    item, kind = piece(part), KINDS[part.name]
    rests_on = footing(setting, (kind,))
    side = WIDTH - 58 if slot in (RIGHT, NEAR) else 58

    def at(x: float, baseline: float, zoom: float, width: float, height: float) -> Box:
        scale = min(max(zoom, 30 / kind.size), width / item.width, height / item.height)
        return moved(item.box, x, baseline, scale)

    if slot == SKY:
        return at(326, 76, 1.15, 104, 68), "above"
    if still and slot != LEFT:
        x = WIDTH - room / 2 - 6 if slot == NEAR else room / 2 + 6
        return (at(x, 250, 1 + 36 / kind.size, room - 22, 96) if room > 56 else None), "next to"
    if rests_on in ("air", "wall"):
        return at(side, 112 if slot != NEAR else 150 if setting.has_weather else 210, 1.2, 84, 70), "near"
    if still:
        return None, ""
    if rests_on == "water":
        return at(side, 200 if slot != NEAR else 280 if setting.medium == "water" else 224, 0.7, 84, 70), "behind"
    if slot == NEAR:
        fits = room > 44 and room - 10 > 0.9 * item.width
        return (at(WIDTH - room / 2 - 2, 288, 1.5, room - 10, 140) if fits else None), "next to"
    baseline = {"shore": 252, "deep": 282, "room": 234}.get(setting.medium, 216 if kind.size > 70 else 232)
    baseline = 246 if "motor" in kind.tags else baseline  # on the road, not the pavement
    return at(side, baseline, 1.3 if setting.medium == "room" else 1.05, 110, 150 if slot == LEFT else 138), "behind"


def _extra(part: Part, slot: int, setting: Setting, subject: Subject, mirrored: bool) -> tuple[Box | None, str]:
    """Gives an extra's box, and how it lies to the hero. It has no box if the subject would hide it."""
    left, top, right, bottom = subject.bounds
    still = subject.footing == "table"
    room = int(min(WIDTH - right, 132)) // 12 * 12  # in steps, so that siblings mostly agree
    box, predicate = _spot(part, slot, setting, still, room if slot == NEAR or still else 0)
    if box is None:
        return None, ""
    if mirrored:
        box = WIDTH - box[2], box[1], WIDTH - box[0], box[3]
    across, down = min(box[2], right) - max(box[0], left), min(box[3], bottom) - max(box[1], top)
    hidden = across * down / ((box[2] - box[0]) * (box[3] - box[1])) if across > 0 and down > 0 else 0
    return (_fractions(box) if hidden < (0.4 if predicate == "behind" else 0.15) else None), predicate


@lru_cache(2048)
def _fractions(box: Box) -> Box:
    left, top, right, bottom = box
    return (
        max(0, int(left * 10)) / (10 * WIDTH),
        max(0, int(top * 10)) / (10 * HEIGHT),
        min(10 * WIDTH, int(right * 10)) / (10 * WIDTH),
        min(10 * HEIGHT, int(bottom * 10)) / (10 * HEIGHT),
    )
