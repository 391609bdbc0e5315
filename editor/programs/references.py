"""Finding a program that singles out one object of a scene, as CLEVR's question engine does."""

from __future__ import annotations

from itertools import combinations
from random import Random

from scenehop.editor.programs.engine import Engine
from scenehop.editor.programs.language import DIRECTIONS, Filters, Hop
from scenehop.language.shapes import KIND

KINDS = {"zero hop": (), "one hop": (1,), "two hops": (2,), "three hops": (3,), "single and": (1, 1)}  # chain lengths
TRIES = 30

Reference = tuple[Filters, tuple[tuple[Hop, ...], ...]]


def labels_of(engine: Engine, n: int) -> list[str]:
    item = engine.graph.objects[n]
    return [label for label in (*item.attributes, item.name) if KIND.get(label, "cell") != "cell"]


def some_of(labels: list[str], random: Random) -> Filters:
    return tuple(label for label in labels if random.random() < 0.5)


def refer(engine: Engine, target: int, lengths: tuple[int, ...], random: Random) -> Reference | None:
    """Filters and chains of hops, of these lengths, that point at the `target`th object alone."""
    for _ in range(TRIES):
        if reference := _attempt(engine, target, lengths, {target}, random):
            return reference
    return None


def surroundings(
    engine: Engine, target: int, rest: Engine, lengths: tuple[int, ...], random: Random
) -> Reference | None:
    """Part of what is true of the `target`th object, told through the scene without it, which `rest` runs on."""
    others = [n for n in range(len(engine.graph.objects)) if n != target]
    for _ in range(TRIES):
        chains = []
        for length, anchor in zip(lengths, random.sample(range(len(others)), len(lengths)), strict=True):
            if chain := _chain(rest, _direction(engine, target, others[anchor], random), anchor, length, set(), random):
                chains.append(chain)
        if len(chains) == len(lengths):
            return some_of(labels_of(engine, target), random), tuple(chains)
    return None


def _attempt(engine: Engine, target: int, lengths: tuple[int, ...], used: set[int], random: Random) -> Reference | None:
    spare = [n for n in range(len(engine.graph.objects)) if n not in used]
    if len(spare) < len(lengths):
        return None
    chains, reached = [], []
    for length, anchor in zip(lengths, random.sample(spare, len(lengths)), strict=True):
        direction = _direction(engine, target, anchor, random)
        if not (chain := _chain(engine, direction, anchor, length, used, random)):
            return None
        chains.append(chain)
        reached.append(engine.beyond[direction][anchor])

    def singles_out(filters: Filters, among: list[int]) -> bool:
        objects = engine.all
        for mask in (*among, *(engine.having[label] for label in filters)):
            objects &= mask
        return objects == 1 << target

    # As in CLEVR, no relation may be idle: without any one of them the filters must point at several things.
    labels = labels_of(engine, target)
    fitting = [
        filters
        for count in range(len(labels) + 1)
        for filters in combinations(labels, count)
        if singles_out(filters, reached)
        and not any(singles_out(filters, reached[:n] + reached[n + 1 :]) for n in range(len(reached)))
    ]
    return (random.choice(fitting), tuple(chains)) if fitting else None


def _chain(engine: Engine, direction: str, anchor: int, length: int, used: set[int], random: Random) -> tuple[Hop, ...]:
    if not (reference := _attempt(engine, anchor, (length - 1,) * (length > 1), used | {anchor}, random)):
        return ()
    filters, further = reference
    return (Hop(direction, filters), *(further[0] if further else ()))


def _direction(engine: Engine, target: int, anchor: int, random: Random) -> str:
    """A direction from the anchor in which the target lies."""
    return random.choice([way for way in DIRECTIONS if engine.beyond[way][anchor] >> target & 1])
