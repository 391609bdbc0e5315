"""Joins DETR's boxes with SigLIP's view: surer confidences for COCO's classes, and one thing for each instance."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import expit, logit

from scenehop.graph import Box
from scenehop.language import lexicon
from scenehop.scenes.photos import vocabulary
from scenehop.scenes.photos.detector import Detections
from scenehop.scenes.photos.regions import View, likeness
from scenehop.scenes.photos.things import Array, Thing, area, around, coverage, grown, inside, overlap

_OF_VIEW, _OF_DETECTOR, _OFFSET = 0.45, 0.5, -0.2  # the two models' log odds into one
_BROADER = 1.5
_VETO = 2.2  # the most that DETR takes off: it misses drawings and close-ups that SigLIP is sure of
_SURE = 0.75  # DETR's confidence from which a box is an instance
_SYNONYMOUS = 0.48  # the likeness from which two names in one place are one thing
_APART = 3  # instances of a name that are drawn singly; the rest are one node with their number
# The checkpoint names these classes, but COCO's labels left them out.
_UNSEEN = {"street sign", "hat", "shoe", "eye glasses", "plate", "mirror", "window", "desk", "door", "blender"}


@cache
def _columns(classes: tuple[str, ...]) -> dict[int, str]:
    """The name of each class."""
    named = {n: lexicon.names().canonical(label) for n, label in enumerate(classes) if label not in _UNSEEN}
    named = {n: "computer mouse" if name == "mouse" else name for n, name in named.items()}
    return {n: name for n, name in named.items() if name in vocabulary.names()}


def joint_odds(in_view: Array, found: Detections, classes: Sequence[str]) -> Array:
    """Joins SigLIP's log odds with DETR's. A broader word is at least as likely as a class, a narrower at most."""
    odds, columns = in_view.copy(), vocabulary.columns()
    detected = logit(found.chances.max(axis=0).clip(1e-3, 1 - 1e-3))
    named = _columns(tuple(classes))
    for n, name in named.items():
        seen = in_view[columns[name]]
        # Where DETR says "dining table" or "handbag", SigLIP bears it out by seeing a table or a bag.
        roughly = [in_view[columns[each]] for each in lexicon.names().senses(name)[1:2] if each in vocabulary.names()]
        agreed = max([seen, *(each - _BROADER for each in roughly)])
        odds[columns[name]] = max(_OF_VIEW * agreed + _OF_DETECTOR * detected[n] + _OFFSET, seen - _VETO)
    for name in named.values():
        broader, narrower = _kin(name)
        odds[broader] = np.maximum(odds[broader], odds[columns[name]])
        odds[narrower] = np.minimum(odds[narrower], odds[columns[name]])
    return odds


@cache
def _kin(name: str) -> tuple[list[int], list[int]]:
    columns, senses = vocabulary.columns(), lexicon.names().senses
    return [columns[each] for each in senses(name)[1:]], [n for each, n in columns.items() if name in senses(each)[1:]]


def instances(view: View, found: Detections, classes: Sequence[str], odds: Array, least: float) -> list[Thing]:
    """Makes a thing of each detection that is sure enough and no double of another, the largest first."""
    named, kept = _columns(tuple(classes)), list[Thing]()
    for query in np.argsort(-found.chances.max(axis=1)).tolist():
        name, box = named.get(int(found.chances[query].argmax())), tuple(found.boxes[query].tolist())
        if found.chances[query].max() < _SURE:
            break
        if name is None or (chance := float(expit(odds[vocabulary.columns()[name]]))) < least or not area(box):
            continue
        if not any(_is_double(name, box, other) for other in kept):
            mask = coverage(box, view.side) * (view.where(name) + 0.01)
            kept.append(Thing(name, box, chance, mask / mask.max()))
    things = []
    for name in dict.fromkeys(thing.name for thing in kept):
        same = sorted((thing for thing in kept if thing.name == name), key=lambda thing: -area(thing.box))
        things += same if len(same) <= _APART + 1 else [*same[:_APART], _crowd(same[_APART:])]
    for thing in things:
        if thing.single and thing.name != "person":
            seen = view.finest(basic := vocabulary.basic(thing.name), thing.mask)  # DETR calls a desk a dining table
            thing.name = thing.name if seen == basic or thing.is_a(seen) else seen
    return sorted(things, key=lambda thing: -area(thing.box))


def _is_double(name: str, box: Box, other: Thing) -> bool:
    shared, nested = overlap(box, other.box), max(inside(box, other.box), inside(other.box, box)) > 0.9
    return shared > (0.85 if name != other.name else 0.25 if nested else 0.5)


def _crowd(things: list[Thing]) -> Thing:
    box, mask = around(thing.box for thing in things), np.max([thing.mask for thing in things], axis=0)
    return Thing(things[0].name, box, things[0].score, mask, single=False, attributes=[str(len(things))])


def distinct(detected: list[Thing], outlined: list[Thing]) -> list[Thing]:
    """The detected things, and each outlined one that is not an earlier thing again, by the same name or by another."""
    things = list(detected)
    for thing in outlined:
        if not any(_repeats(thing, other, other in detected) for other in things):
            things.append(thing)
    return things


def _repeats(thing: Thing, other: Thing, detected: bool) -> bool:
    if other.is_a(thing.name) or vocabulary.basic(thing.name) == vocabulary.basic(other.name):
        return True
    if not (thing.single and other.single):
        return False
    together = inside(thing.box, grown(other.box, 0.04)) > 0.5 and area(thing.box) > area(other.box) / 8
    if together and likeness(*map(vocabulary.basic, (thing.name, other.name))) > _SYNONYMOUS:
        return True  # a carriage in a cart
    holds_things = other.is_a("person", "table", "bed")
    return detected and not holds_things and overlap(thing.box, other.box) > 0.5
