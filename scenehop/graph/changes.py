"""What differs between two graphs whose objects are matched by id."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from scenehop.graph.model import Attribute, Graph, Object, Part, Relation


@dataclass(frozen=True, slots=True)
class Diff:
    """Objects stand here bare: their attributes and relations are parts of their own."""

    added: tuple[Part, ...] = ()
    removed: tuple[Part, ...] = ()
    replaced: tuple[tuple[Part, Part], ...] = ()  # old, new

    def __len__(self) -> int:
        return len(self.added) + len(self.removed) + len(self.replaced)

    @property
    def gone(self) -> tuple[Part, ...]:
        """The parts that only the first graph has."""
        return (*self.removed, *(old for old, _ in self.replaced))

    @property
    def new(self) -> tuple[Part, ...]:
        """The parts that only the second graph has."""
        return (*(new for _, new in self.replaced), *self.added)

    def apply(self, graph: Graph) -> Graph:
        parts = Counter(graph.parts()) - Counter(self.gone) + Counter(self.new)
        labels = defaultdict(list)
        for part in parts.elements():
            if isinstance(part, Attribute):
                labels[part.object].append(part.label)
        return Graph(
            tuple(replace(part, attributes=tuple(labels[part.id])) for part in parts if isinstance(part, Object)),
            tuple(part for part in parts.elements() if isinstance(part, Relation)),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "added": [_to_dict(part) for part in self.added],
            "removed": [_to_dict(part) for part in self.removed],
            "replaced": [{"old": _to_dict(old), "new": _to_dict(new)} for old, new in self.replaced],
        }


def diff(before: Graph, after: Graph) -> Diff:
    """Labels alone are compared: an object whose box or score changed is the same object."""
    old, new = _less_what_is_untouched(before, after), _less_what_is_untouched(after, before)
    waiting = defaultdict(list)
    for part in _unmatched(new, old):
        waiting[_place(part)].append(part)
    removed, replaced = [], []
    for part in _unmatched(old, new):
        if successors := waiting[_place(part)]:
            replaced.append((part, successors.pop(0)))
        else:
            removed.append(part)
    return Diff(tuple(part for parts in waiting.values() for part in parts), tuple(removed), tuple(replaced))


def _less_what_is_untouched(graph: Graph, other: Graph) -> list[Part]:
    same = {(item.id, item.name, item.attributes) for item in other.objects}
    touched = Graph(tuple(item for item in graph.objects if (item.id, item.name, item.attributes) not in same))
    return [*touched.parts(), *(() if graph.relations == other.relations else graph.relations)]


def _unmatched(parts: list[Part], others: list[Part]) -> list[Part]:
    def key(part: Part) -> Hashable:
        return (part.id, part.name) if isinstance(part, Object) else part

    spare, unmatched = Counter(map(key, others)), []
    for part in parts:
        if spare[key(part)]:
            spare[key(part)] -= 1
        else:
            unmatched.append(part)
    return unmatched


def _place(part: Part) -> Hashable:
    """Where a part stands: one that takes another's place replaces it."""
    if isinstance(part, Object):
        return "object", part.id
    return ("attribute", part.object) if isinstance(part, Attribute) else (part.subject, part.object)


def _to_dict(part: Part) -> dict[str, Any]:
    if isinstance(part, Object):
        return {"kind": "object", "id": part.id, "name": part.name}
    if isinstance(part, Attribute):
        return {"kind": "attribute", "object": part.object, "label": part.label}
    return {"kind": "relation", "subject": part.subject, "predicate": part.predicate, "object": part.object}
