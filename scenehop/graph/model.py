"""The frozen scene graph, and its JSON and networkx forms."""

from __future__ import annotations

import reprlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import networkx as nx

MAX_OBJECTS = 1000
MAX_RELATIONS = 20_000
MAX_ATTRIBUTES = 100
MAX_LABEL = 300

Box = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the picture


class GraphError(ValueError):
    """A graph is malformed, or too hard for what was asked of it. The message is meant for users."""


@dataclass(frozen=True, slots=True)
class Object:
    id: int
    name: str
    attributes: tuple[str, ...] = ()
    box: Box | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Attribute:
    """One attribute of one object, for where it must be named on its own, as in a diff."""

    object: int
    label: str


@dataclass(frozen=True, slots=True)
class Relation:
    subject: int
    predicate: str
    object: int


Part = Object | Attribute | Relation


def ends(part: Part) -> tuple[int, ...]:
    """The ids of the objects that a part cannot do without."""
    if isinstance(part, Relation):
        return part.subject, part.object
    return (part.id if isinstance(part, Object) else part.object,)


@dataclass(frozen=True, slots=True)
class Graph:
    objects: tuple[Object, ...] = ()
    relations: tuple[Relation, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "objects", tuple(self.objects))
        object.__setattr__(self, "relations", tuple(self.relations))
        if len(self.objects) > MAX_OBJECTS or len(self.relations) > MAX_RELATIONS:
            raise GraphError(f"a graph holds at most {MAX_OBJECTS:,} objects and {MAX_RELATIONS:,} relations")
        ids = {item.id for item in self.objects}
        if len(ids) < len(self.objects):
            raise GraphError("two objects have the same id")
        for relation in self.relations:
            if relation.subject not in ids or relation.object not in ids:
                raise GraphError(f"the relation {relation.predicate!r} names an object that the graph does not hold")

    def by_id(self) -> dict[int, Object]:
        return {item.id: item for item in self.objects}

    def parts(self) -> Iterator[Part]:
        """Each object (bare of its attributes) followed by its attributes, then the relations."""
        for item in self.objects:
            yield Object(item.id, item.name, (), item.box, item.score)
            yield from (Attribute(item.id, label) for label in item.attributes)
        yield from self.relations

    def only(self, ids: Collection[int]) -> Graph:
        """These objects, and the relations among them."""
        return Graph(
            tuple(item for item in self.objects if item.id in ids),
            tuple(each for each in self.relations if each.subject in ids and each.object in ids),
        )

    def renumbered(self, ids: Mapping[int, int]) -> Graph:
        return Graph(
            tuple(replace(item, id=ids[item.id]) for item in self.objects),
            tuple(Relation(ids[each.subject], each.predicate, ids[each.object]) for each in self.relations),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "objects": [{"id": item.id} | _fields(item) for item in self.objects],
            "relations": [
                {"subject": each.subject, "predicate": each.predicate, "object": each.object} for each in self.relations
            ],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Graph:
        """Whole-number ids stay as they are, also when written as strings; any others are numbered after them."""
        if not isinstance(data, Mapping) or "objects" not in data:
            raise GraphError(f'a graph is a JSON object with "objects", not {reprlib.repr(data)}')
        objects, relations = _records(data, "objects", "id", "name"), _records(data, "relations", *Relation.__slots__)
        keys = [_key(item["id"]) for item in objects]
        first_free = max((key for key in keys if isinstance(key, int)), default=-1) + 1
        ids: dict[int | str, int] = {
            key: first_free + n for n, key in enumerate(key for key in keys if isinstance(key, str))
        }
        ids |= {key: key for key in keys if isinstance(key, int)}

        def end(value: Any) -> int:
            if (key := _key(value)) not in ids:
                raise GraphError(f"a relation names the object {reprlib.repr(value)}, which the graph does not hold")
            return ids[key]

        return cls(
            tuple(_object(ids[key], item) for key, item in zip(keys, objects, strict=True)),
            tuple(
                Relation(end(r["subject"]), checked_label(r["predicate"], "predicate"), end(r["object"]))
                for r in relations
            ),
        )

    def to_networkx(self) -> nx.MultiDiGraph:
        """Nodes carry `name`, `attributes`, and `box` and `score` where known; edges carry `predicate`."""
        import networkx as nx

        network: nx.MultiDiGraph = nx.MultiDiGraph()
        network.add_nodes_from((item.id, _fields(item)) for item in self.objects)
        for order, each in enumerate(self.relations):
            network.add_edge(each.subject, each.object, predicate=each.predicate, order=order)
        return network

    @classmethod
    def from_networkx(cls, network: nx.Graph) -> Graph:
        ids = {node: node if isinstance(node, Integral) else str(node) for node in network}
        edges = sorted(network.edges(data=True), key=lambda edge: edge[2].get("order", 0))
        return cls.from_dict({
            "objects": [{**fields, "id": ids[node]} for node, fields in network.nodes(data=True)],
            "relations": [{**fields, "subject": ids[a], "object": ids[b]} for a, b, fields in edges],
        })  # fmt: skip


def _fields(item: Object) -> dict[str, Any]:
    fields: dict[str, Any] = {"name": item.name, "attributes": list(item.attributes)}
    if item.box is not None:
        fields["box"] = list(item.box)
    if item.score is not None:
        fields["score"] = item.score
    return fields


def _records(data: Mapping[str, Any], key: str, *required: str) -> list[Mapping[str, Any]]:
    records = data.get(key) or []
    if not isinstance(records, list | tuple):
        raise GraphError(f'"{key}" must be a list, not {reprlib.repr(records)}')
    for record in records:
        for field in required:
            if not isinstance(record, dict) or field not in record:
                raise GraphError(f'each of "{key}" needs "{field}", and {reprlib.repr(record)} has none')
    return list(records)


def _key(value: Any) -> int | str:
    if isinstance(value, str):
        digits = value.strip().removeprefix("-")
        return int(value) if digits.isdecimal() and len(digits) < 19 else value
    if _is_number(value) and abs(value) < 2**62 and value % 1 == 0:
        return int(value)
    raise GraphError(f"an id is a whole number or a string, not {reprlib.repr(value)}")


def checked_label(value: Any, what: str) -> str:
    if type(value) is int and what == "attribute":  # a quantity
        value = str(value)
    if not isinstance(value, str) or not value.strip() or len(value) > MAX_LABEL:
        raise GraphError(f"each {what} is a text of 1 to {MAX_LABEL} characters, not {reprlib.repr(value)}")
    return value.strip()


def _is_number(value: Any) -> bool:
    return type(value) is not bool and isinstance(value, (float, int, Real))


def _object(id: int, item: Mapping[str, Any]) -> Object:
    attributes, box, score = item.get("attributes") or (), item.get("box"), item.get("score")
    if not isinstance(attributes, list | tuple) or len(attributes) > MAX_ATTRIBUTES:
        raise GraphError(f'"attributes" is a list of at most {MAX_ATTRIBUTES} texts, not {reprlib.repr(attributes)}')
    if box is not None:
        numbers = isinstance(box, list | tuple) and len(box) == 4 and all(map(_is_number, box))
        if not (numbers and 0 <= box[0] <= box[2] <= 1 and 0 <= box[1] <= box[3] <= 1):
            raise GraphError(f"a box is left, top, right, bottom as fractions of the picture, not {reprlib.repr(box)}")
        box = tuple(map(float, box))
    if score is not None and not (_is_number(score) and 0 <= score <= 1):
        raise GraphError(f"a score is a number from 0 to 1, not {reprlib.repr(score)}")
    labels = tuple(checked_label(each, "attribute") for each in attributes)
    return Object(id, checked_label(item["name"], "name"), labels, box, None if score is None else float(score))
