"""The scenes of the built-in gallery: near neighbours of the opening scene.

No gallery could hold every edit of every scene, so this one is dense where a search goes. It holds every scene within
two changes of the opening, every thing that could be added to it, a sample of those further off, and a full product of
a few choices for each place, inside which a search can go on for ever.
"""

from __future__ import annotations

from functools import cache
from itertools import combinations, product
from random import Random

from scenehop.language.shapes import LABELS
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.world import ATTRIBUTES, Scene, Thing

FIRST = (
    Thing("large", "red", "rubber", "cube", -1.6, -2.1, 0.5),
    Thing("small", "purple", "metal", "sphere", 0.1, 0.3),
    Thing("large", "blue", "metal", "cube", 2.3, -0.3, 0.9),
    Thing("large", "yellow", "rubber", "cylinder", -2.3, 2.2),
)
# For each of those, the values that it takes in the product; and the things that join them there.
CHOICES: tuple[dict[str, tuple[str, ...]], ...] = (
    {"colour": ("red", "green", "blue"), "shape": ("cube", "sphere")},
    {"colour": ("purple", "yellow", "cyan"), "size": ("small", "large")},
    {"shape": ("cube", "cylinder", "sphere"), "material": ("metal", "rubber")},
    {"colour": ("yellow", "gray"), "size": ("large", "small")},
)
GUESTS = (
    Thing("small", "green", "metal", "sphere", 0.6, -2.6),
    Thing("large", "brown", "rubber", "cylinder", 1.7, 2.8),
)
VACANT = ((0.6, -2.6), (1.7, 2.8), (-0.7, 2.9), (2.8, -2.6), (-2.9, -0.8))  # a spot in each of the other cells
FURTHER = 3500  # scenes three or four changes from the opening


@cache
def scenes() -> list[Scene]:
    """Lists the gallery's scenes, the opening one first."""
    random = Random("shapes gallery")
    changes = [[None, *_variants(thing)] for thing in FIRST]
    newcomers = [
        Thing(size, colour, material, shape, x, y, turn=x * y)
        for x, y in VACANT
        for size, colour, material, shape in product(*(LABELS[kind] for kind in ATTRIBUTES))
    ]
    found: list[tuple[Thing | None, ...]] = [FIRST, *((*FIRST, new) for new in newcomers)]
    for pair in combinations(range(len(FIRST)), 2):
        found += product(*([thing, *changes[n]] if n in pair else [thing] for n, thing in enumerate(FIRST)))
    found += product(*map(_choices, FIRST, CHOICES), (None, *GUESTS))
    for _ in range(FURTHER):
        added = random.sample(newcomers, random.randint(0, 1))
        changed = random.sample(range(len(FIRST)), random.randint(1, 2) if added else 3)
        found.append((*(random.choice(changes[n]) if n in changed else one for n, one in enumerate(FIRST)), *added))
    distinct = dict.fromkeys(tuple(filter(None, things)) for things in found)
    return [world.lit(things, random) for things in distinct if things and world.all_clear(things)]


def _variants(thing: Thing) -> list[Thing]:
    return [thing.but(label) for kind in ATTRIBUTES for label in LABELS[kind] if label != getattr(thing, kind)]


def _choices(thing: Thing, choices: dict[str, tuple[str, ...]]) -> list[Thing | None]:
    return [None, *(thing.but(*labels) for labels in product(*choices.values()))]
