"""The modifying engine: runs a program over a scene graph. Sets of objects are bit masks, one bit an object."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_, or_

from scenehop.editor.programs.language import (
    ANY_SHAPE,
    DIRECTIONS,
    OPPOSITE,
    Filters,
    Hop,
    Program,
    filter_module,
    read,
)
from scenehop.graph import Graph, Object, Relation
from scenehop.language.shapes import KIND, LABELS, PREDICATES

MEANINGS = {"left of": "left", "right of": "right", "in front of": "front", "behind": "behind"}

Trace = list[tuple[str, int]]  # each module as it ran, with the objects that it attended to


@dataclass(frozen=True, slots=True)
class Change:
    """What a program comes to on one graph. Many programs come to the same, so rewards are cached by it."""

    action: str = ""
    objects: int = 0  # those removed or made over
    labels: tuple[str, ...] = ()  # the values of a make, or what is known of an added object
    anchors: tuple[tuple[str, int], ...] = ()  # an added object lies in each direction of these objects


class Engine:
    def __init__(self, graph: Graph, it: Collection[int] = ()) -> None:
        """`it` holds the ids of the objects that a pronoun stands for."""
        self.graph = graph
        self.all = (1 << len(graph.objects)) - 1
        place = {item.id: n for n, item in enumerate(graph.objects)}
        self.having: defaultdict[str, int] = defaultdict(int)
        for n, item in enumerate(graph.objects):
            for label in (item.name, *item.attributes):
                self.having[label] |= 1 << n
        self.having["it"] = self.mask(it)
        self.beyond = {direction: [0] * len(place) for direction in DIRECTIONS}
        for relation in graph.relations:
            if direction := MEANINGS.get(relation.predicate):
                one, other = place[relation.subject], place[relation.object]
                self.beyond[direction][other] |= 1 << one
                self.beyond[OPPOSITE[direction]][one] |= 1 << other

    def ids(self, objects: int) -> tuple[int, ...]:
        return tuple(item.id for n, item in enumerate(self.graph.objects) if objects >> n & 1)

    def mask(self, ids: Collection[int]) -> int:
        return sum(1 << n for n, item in enumerate(self.graph.objects) if item.id in ids)

    def relate(self, objects: int, direction: str) -> int:
        """The objects that lie in this direction of any of `objects`."""
        return reduce(or_, (others for n, others in enumerate(self.beyond[direction]) if objects >> n & 1), 0)

    def filter(self, objects: int, filters: Filters, trace: Trace) -> int:
        # "The left cube" is the leftmost of the cubes, so a direction runs last.
        pending = sorted(filters, key=lambda label: label not in DIRECTIONS)
        for label in reversed(pending):
            objects &= ~self.relate(objects, OPPOSITE[label]) if label in DIRECTIONS else self.having[label]
            trace.append((filter_module(label), objects))
        return objects

    def anchor(self, chain: tuple[Hop, ...], trace: Trace) -> int:
        """The objects that the first hop of a chain starts from."""
        return self.filter(self.reach(chain[1:], trace), chain[0].filters, trace)

    def reach(self, chain: tuple[Hop, ...], trace: Trace) -> int:
        """The objects that satisfy a chain of hops, which runs from its far end."""
        if not chain:
            trace.append(("scene", self.all))
            return self.all
        objects = self.relate(self.anchor(chain, trace), chain[0].direction)
        trace.append((f"relate[{chain[0].direction}]", objects))
        return objects

    def run(self, program: Program, trace: Trace) -> Change:
        """A program that points at nothing changes nothing; one that points at several things changes them all."""
        if program.action == "add":
            anchors = [(chain[0].direction, self.anchor(chain, trace)) for chain in program.branches]
            if not all(objects for _, objects in anchors):
                return Change()
            anchors += [(label, self.all) for label in program.head if label in DIRECTIONS]
            return Change("add", 0, _one_of_each_kind(program.head), tuple(anchors))
        objects = reduce(and_, [self.reach(chain, trace) for chain in program.branches or [()]])
        if len(program.branches) > 1:
            trace.append(("intersect", objects))
        objects = self.filter(objects, program.head, trace)
        if not objects or not program.action:
            return Change()
        return Change(program.action, objects, _one_of_each_kind(program.values))

    def change(self, modules: Sequence[str]) -> Change:
        """Modules that spell no program change nothing."""
        program = read(modules)
        return self.run(program, []) if program else Change()

    def apply(self, change: Change, new_id: int | None = None) -> Graph:
        """The modified graph. What a request leaves open about an added object is left out, and so matches anything."""
        graph = self.graph
        if change.action == "remove":
            return graph.only(self.ids(self.all & ~change.objects))
        if change.action == "make":
            ids = self.ids(change.objects)
            objects = [_relabelled(item, change.labels) if item.id in ids else item for item in graph.objects]
            return Graph(tuple(objects), graph.relations)
        if change.action == "add":
            new = max(graph.by_id(), default=-1) + 1 if new_id is None else new_id
            links = [link(new, direction, id) for direction, objects in change.anchors for id in self.ids(objects)]
            added = _relabelled(Object(new, ANY_SHAPE), change.labels)
            return Graph((*graph.objects, added), (*graph.relations, *dict.fromkeys(links)))
        return graph


def link(subject: int, direction: str, anchor: int) -> Relation:
    if direction in PREDICATES:
        return Relation(subject, PREDICATES[direction], anchor)
    return Relation(anchor, PREDICATES[OPPOSITE[direction]], subject)


def _one_of_each_kind(labels: Iterable[str]) -> tuple[str, ...]:
    known = {KIND[label]: label for label in labels if label in KIND}
    return tuple(known[kind] for kind in LABELS if kind in known)


def _relabelled(item: Object, labels: tuple[str, ...]) -> Object:
    new = {KIND[label]: label for label in labels}
    name = new.pop("shape", item.name)
    kept = [new.pop(KIND.get(label, ""), label) for label in item.attributes]
    return replace(item, name=name, attributes=(*kept, *new.values()))
