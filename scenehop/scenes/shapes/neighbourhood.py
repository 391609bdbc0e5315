"""The scenes of the built-in gallery: near neighbours of the opening scene, and requests that reach them.

No gallery could hold every edit of every scene, so this one is dense where a search goes. It holds every scene within
two changes of the opening, every thing that could be added to it, a sample of those further off, and a full product of
a few choices for each place, inside which a search can go on for ever.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from random import Random

from scenehop.editor.programs.engine import Engine
from scenehop.editor.programs.language import KIND, LABELS, Program
from scenehop.editor.programs.wording import Labelled, Wording
from scenehop.graph import Graph
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.references import refer, surroundings
from scenehop.scenes.shapes.world import ATTRIBUTES, Scene, Thing, Things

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

Labels = frozenset[str]  # of one thing, its cell among them
NOTHING: Labels = frozenset()


@cache
def scenes() -> list[Scene]:
    """The opening comes first."""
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


def suggest(graph: Graph) -> list[str]:
    """A few requests, of different actions and depths, that lead to other scenes of the gallery if any do."""
    if not graph.objects:
        return ["a red cube left of a blue cube", "a small metal sphere and a yellow cylinder"]
    random = Random(repr(graph))
    wording = Wording("crir", random)
    programs = list(_programs(graph, random))
    random.shuffle(programs)
    chosen: list[Program] = []
    for action, hops in (("make", 0), ("remove", 1), ("add", 1), ("make", 1), ("make", 0), ("make", 0)):
        asked = [(each.action, each.values) for each in chosen]
        fitting = [each for each in programs if each.action == action and (action, each.values) not in asked]
        chosen += sorted(fitting, key=lambda each: abs(len(each.branches) - hops))[:1]
    if len(chosen) < 3:  # at the gallery's rim, a removal is the way back towards the crowd
        references = filter(None, (refer(Engine(graph), n, (), random) for n in range(len(graph.objects))))
        chosen += [each for reference in references if (each := Program("remove", *reference)) not in chosen]
    return [min((Labelled.of(wording.say(each)).request for _ in range(12)), key=len) for each in chosen[:4]]


def _programs(graph: Graph, random: Random) -> Iterator[Program]:
    engine = Engine(graph)
    ours = [frozenset((item.name, *item.attributes)) for item in graph.objects]
    for n, labels in enumerate(ours):
        rest = frozenset(ours) - {labels}
        options = _options().get(rest, {})
        values = [value for new in options if len(new - labels) == 1 for value in new - labels if KIND[value] != "cell"]
        for lengths in ((), (1,)):
            if reference := refer(engine, n, lengths, random):
                yield from (Program("make", *reference, (value,)) for value in values)
                if NOTHING in options:
                    yield Program("remove", *reference)

    additions = [(new, things) for new, things in _options().get(frozenset(ours), {}).items() if new]
    for new, things in random.sample(additions, min(3, len(additions))):
        n = list(map(_labels, things)).index(new)
        whole, without = (Engine(world.graph_of(each, world.FULL)) for each in (things, world.without(things, n)))
        if reference := surroundings(whole, n, without, (1,), random):
            yield Program("add", (things[n].colour, things[n].shape), reference[1])


@cache
def _options() -> dict[frozenset[Labels], dict[Labels, Things]]:
    """For any things, each one more that makes them a scene of the gallery: NOTHING, if they are one already."""
    options: dict[frozenset[Labels], dict[Labels, Things]] = defaultdict(dict)
    for scene in scenes():
        whole = frozenset(labels := list(map(_labels, scene.things)))
        for last in (*labels, NOTHING):
            options[whole - {last}][last] = scene.things
    return dict(options)


@cache
def _labels(thing: Thing) -> Labels:
    return frozenset(getattr(thing, kind) for kind in (*ATTRIBUTES, "cell"))
