"""Requests worth trying next in the shapes gallery: programs that lead to another of its scenes, put into words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from random import Random

from scenehop.editor.programs.engine import Engine
from scenehop.editor.programs.language import Program
from scenehop.editor.programs.references import refer, surroundings
from scenehop.editor.programs.wording import Labelled, Wording
from scenehop.graph import Graph
from scenehop.language.shapes import KIND
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.neighbourhood import scenes
from scenehop.scenes.shapes.world import ATTRIBUTES, Thing, Things

Labels = frozenset[str]  # of one thing, its cell among them
NOTHING: Labels = frozenset()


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
