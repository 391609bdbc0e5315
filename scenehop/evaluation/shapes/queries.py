"""Generates the CSS and CRIR benchmarks, as sections 4 and 5 of "Graph Edit Distance Reward" describe them.

Queries come in families that share one base scene. The gallery holds the base and every sibling's picture, all one
edit apart, so an edit of the wrong object or attribute finds the wrong picture.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

from scenehop.editor.programs.engine import Engine
from scenehop.editor.programs.language import ACTIONS, Program
from scenehop.editor.programs.references import KINDS, labels_of, refer, some_of, surroundings
from scenehop.editor.programs.wording import Labelled, Wording
from scenehop.errors import ScenehopError
from scenehop.language.shapes import LABELS
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.world import Scene, Things

SIZES = {"css": 6000, "crir": 22_500}
VIEWS = {"css": world.CSS, "crir": world.CRIR}
QUERY_KINDS = {"css": ACTIONS, "crir": tuple(KINDS)}
SHARE_WITH_CELL = 0.85  # the share of CSS's requests that name a cell

Member = tuple[str, Program, Things]  # a query's kind, its program, and the scene that differs from the base


@dataclass(frozen=True, slots=True)
class ShapesQuery:
    """One request, with its program and the pictures before and after it."""

    kind: str
    source: int  # this and `target` are indexes into the benchmark's pictures
    target: int
    program: Program
    labelled: Labelled


@dataclass(frozen=True, slots=True)
class ShapesBenchmark:
    """One split of CSS or CRIR."""

    name: str
    pictures: list[Scene]
    queries: list[ShapesQuery]

    def satisfies(self, picture: int, query: ShapesQuery) -> bool:
        """Whether a picture's true scene satisfies a query. Several different scenes can satisfy an addition."""
        view, things = VIEWS[self.name], self.pictures[picture].things
        if query.program.action != "add":
            return world.same_graph(things, self.pictures[query.target].things, view)
        for n, new in enumerate(things):
            if world.same_graph(rest := world.without(things, n), self.pictures[query.source].things, view):
                asked = Engine(world.graph_of(rest, view)).run(query.program, [])
                whole = Engine(world.graph_of((*rest, new), view))
                fitting = [whole.having[label] for label in asked.labels]
                fitting += [whole.relate(objects, direction) for direction, objects in asked.anchors]
                if all(objects >> len(rest) & 1 for objects in fitting):
                    return True
        return False


def generate(name: str, split: str, seed: int, size: int | None = None) -> ShapesBenchmark:
    """Generates a benchmark of `size` queries, by default as many as in the paper.

    Each split and seed has its own scenes. A smaller benchmark is the beginning of a larger one.
    """
    if size is not None and size < 1:
        raise ScenehopError("A benchmark needs at least one query.")
    random = Random(f"{name} {split} {seed}")
    wording = Wording(name, random)
    size = SIZES[name] if size is None else size
    pictures: list[Scene] = []
    queries: list[ShapesQuery] = []
    families = _css_families(random) if name == "css" else _crir_families(random)
    while len(queries) < size:
        things, members = next(families)
        base = len(pictures)
        pictures.append(world.lit(things, random))
        for kind, program, changed in members:
            # A CRIR add is a removal backwards.
            source, target = (
                (len(pictures), base) if (name, program.action) == ("crir", "add") else (base, len(pictures))
            )
            queries.append(ShapesQuery(kind, source, target, program, Labelled.of(wording.say(program))))
            pictures.append(world.lit(changed, random))
    return ShapesBenchmark(name, pictures, queries[:size])


def _change_attribute(things: Things, n: int, kinds: tuple[str, ...], random: Random) -> tuple[str, Things]:
    """Changes one attribute of thing `n` at random. Returns the new value and the new scene."""
    kind = random.choice(kinds)
    value = random.choice([label for label in LABELS[kind] if label != getattr(things[n], kind)])
    return value, (*things[:n], things[n].but(value), *things[n + 1 :])


def _css_families(random: Random) -> Iterator[tuple[Things, list[Member]]]:
    """Yields base scenes of two to six things on the grid, each with two queries of each action."""
    while True:
        things = world.grid_things(random, random.randint(2, 6))
        engine = Engine(world.graph_of(things, world.CSS))
        members: list[Member] = []
        for action in ACTIONS * 2:
            while True:
                program, changed = _css_query(things, engine, action, random)
                if world.all_clear(changed, margin=0) and all(changed != other for *_, other in members):
                    break
            members.append((action, program, changed))
        yield things, members


def _css_query(things: Things, engine: Engine, action: str, random: Random) -> tuple[Program, Things]:
    """Draws a program for an action, and returns it with the scene that it makes."""
    with_cell = random.random() < SHARE_WITH_CELL
    if action == "add":
        taken = {thing.cell for thing in things}
        new = world.random_thing(random, random.choice([cell for cell in LABELS["cell"] if cell not in taken]))
        head = some_of([new.size, new.colour, new.shape], random) + (new.cell,) * with_cell
        return Program(action, head), (*things, new)
    n = random.randrange(len(things))
    reference = None if with_cell else refer(engine, n, (), random)
    head = reference[0] if reference else (*some_of(labels_of(engine, n), random), things[n].cell)
    if action == "remove":
        return Program(action, head), world.without(things, n)
    value, changed = _change_attribute(things, n, ("size", "colour", "shape"), random)
    return Program(action, head, values=(value,)), changed


def _crir_families(random: Random) -> Iterator[tuple[Things, list[Member]]]:
    """Yields base scenes of five to eight things, each with five removals or additions and two or three changes."""
    kinds, asked = list(KINDS), Counter[str]()
    for family in count():
        plan = []
        for action in [("add", "remove")[(family + n) % 2] for n in range(5)] + ["make"] * (2 + family % 2):
            plan.append((action, kinds[asked[action] % len(kinds)]))
            asked[action] += 1
        size, members = random.randint(5, 8), None
        while members is None:
            things = world.free_things(random, size)
            members = _crir_members(things, plan, random)
        yield things, members


def _crir_members(things: Things, plan: list[tuple[str, str]], random: Random) -> list[Member] | None:
    """Draws a query for each (action, kind) of the plan. Returns None if the scene does not allow one of them."""
    engine = Engine(world.graph_of(things, world.CRIR))
    members: list[Member] = []
    for action, kind in plan:
        for n in random.sample(range(len(things)), len(things)):
            value, changed = "", world.without(things, n)
            if action == "make":
                value, changed = _change_attribute(things, n, world.ATTRIBUTES, random)
            if any(changed == other for *_, other in members) or (value and not world.all_clear(changed)):
                continue
            if action == "add":
                rest = Engine(engine.graph.only(engine.ids(engine.all & ~(1 << n))))
                reference = surroundings(engine, n, rest, KINDS[kind], random)
            else:
                reference = refer(engine, n, KINDS[kind], random)
            if reference:
                members.append((kind, Program(action, *reference, (value,) if value else ()), changed))
                break
        else:
            return None
    return members
