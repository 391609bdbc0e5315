"""Labelled requests, and their JSON form: {"request", "graph", "targets", "absent"}."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scenehop.editor.edit import Earlier, Edit
from scenehop.errors import ScenehopError
from scenehop.graph import Graph, Part, Relation


@dataclass(frozen=True, slots=True)
class Target:
    """One right answer. Objects keep the ids that they have in the source."""

    graph: Graph
    optional: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # attributes that are right either way
    implied: frozenset[Relation] = frozenset()  # relations that the request has no word for: any predicate is right

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Target:
        graph = Graph.from_dict(data)
        objects = zip(graph.objects, data["objects"] or (), strict=True)
        relations = zip(graph.relations, data.get("relations") or (), strict=True)
        return cls(
            graph,
            {item.id: _texts(fields, "optional_attributes") for item, fields in objects},
            frozenset(relation for relation, fields in relations if fields.get("implied")),
        )


@dataclass(frozen=True, slots=True)
class Case:
    graph: Graph
    request: str
    targets: tuple[Target, ...]  # the best first; none if only the words to search by are known
    absent: tuple[str, ...] = ()
    kept: tuple[Part, ...] = ()
    kind: str = "requests"
    id: str = ""
    earlier: Earlier | None = None  # this and the next two are known only of generated cases
    meant: Edit | None = None
    search_words: tuple[bool, ...] = ()  # for each word of the request


def question(record: Any) -> tuple[Graph, str]:
    if not isinstance(record, dict) or "graph" not in record or not isinstance(record.get("request"), str):
        raise ScenehopError('a line is a JSON object with a "graph" and a text as its "request"')
    return Graph.from_dict(record["graph"]), record["request"]


def answer(edit: Edit) -> dict[str, Any]:
    fields = {"graph": edit.graph.to_dict(), "absent": edit.absent, "confidence": round(edit.confidence, 3)}
    acts = [{"do": act.verb.value, "which": act.which} for act in edit.acts]
    more = {name: getattr(edit, name) for name in ("ruled_out", "words", "dates", "places", "note")} | {"acts": acts}
    return fields | {name: value for name, value in more.items() if value}


def labelled(record: Any, id: str) -> Case:
    """The case in a record. It takes `id` unless it has its own."""
    graph, request = question(record)
    if not isinstance(record.get("targets"), list) or not record["targets"]:
        raise ScenehopError('a labelled request needs "targets", a list of one edited graph or more')
    targets = tuple(map(Target.from_dict, record["targets"]))
    kind, id = str(record.get("kind") or "requests"), str(record.get("id", id))
    return Case(graph, request, targets, _texts(record, "absent"), kind=kind, id=id)


def _texts(record: Mapping[str, Any], key: str) -> tuple[str, ...]:
    texts = record.get(key) or []
    if not isinstance(texts, list) or not all(isinstance(each, str) for each in texts):
        raise ScenehopError(f'"{key}" must be a list of texts')
    return tuple(texts)
