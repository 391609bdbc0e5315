"""The extended graph: the source, and the nodes that were added to it. Turns them into an Edit, with no network."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from scenehop.editor.edit import Edit, Step
from scenehop.graph import Attribute, Graph, Object, Part, Relation
from scenehop.graph.model import ends


class Kind(IntEnum):
    """The kinds of node, in the order in which they are added."""

    DELETE = 0
    REPLACE = 1  # the new object takes over the old one's id, attributes and relations
    OBJECT = 2
    ATTRIBUTE = 3
    RELATION = 4
    KEEP = 5  # a part that the source holds is asked for
    ABSENT = 6  # a thing that the source lacks is ruled out
    END = 7


class Node(NamedTuple):
    kind: Kind
    edges: tuple[Part, ...] = ()  # what it is attached to: several, when it speaks of twins; an OBJECT's is itself
    label: str = ""
    other: int = 0  # the id of a RELATION's object


def collapse(source: Graph, nodes: Sequence[Node], confidence: float = 1.0) -> Edit:
    """The edit that the nodes stand for. Whatever hangs on a deleted object goes with it, so the graph is valid."""
    objects, relations = source.by_id(), list(source.relations)
    kept: list[Part] = []
    for kind, edges, label, other in nodes:
        for part in edges:
            if kind == Kind.OBJECT:
                objects[ends(part)[0]] = Object(ends(part)[0], label)
            elif (item := objects.get(ends(part)[0])) is None:
                continue
            elif kind == Kind.DELETE:
                if isinstance(part, Relation):
                    relations = [each for each in relations if each != part]
                elif isinstance(part, Attribute):
                    objects[item.id] = _with(item, tuple(each for each in item.attributes if each != part.label))
                else:
                    del objects[item.id]
            elif kind == Kind.KEEP or (kind == Kind.REPLACE and label == item.name):
                kept.append(part)
            elif kind == Kind.REPLACE:
                objects[item.id] = Object(item.id, label, item.attributes, item.box)
            elif kind == Kind.ATTRIBUTE:
                kept.append(Attribute(item.id, label))
                if label not in item.attributes:
                    objects[item.id] = _with(item, (*item.attributes, label))
            elif item.id != other:
                kept.append(relation := Relation(item.id, label, other))
                if relation not in relations:
                    relations.append(relation)
    graph = Graph(
        tuple(objects.values()), tuple(each for each in relations if each.subject in objects and each.object in objects)
    )
    absent = dict.fromkeys(node.label for node in nodes if node.kind == Kind.ABSENT)
    return Edit(graph, tuple(absent), _held_by_both(kept, source, graph), tuple(map(_step, nodes)), confidence)


def _with(item: Object, attributes: tuple[str, ...]) -> Object:
    return Object(item.id, item.name, attributes, item.box, item.score)


def _held_by_both(parts: list[Part], *graphs: Graph) -> tuple[Part, ...]:
    """Adding what is already there asks to keep it; what has been deleted or replaced cannot be kept."""

    def holds(graph: Graph, part: Part) -> bool:
        if isinstance(part, Relation):
            return part in graph.relations
        if isinstance(part, Attribute):
            return any(item.id == part.object and part.label in item.attributes for item in graph.objects)
        return any(item.id == part.id and item.name == part.name for item in graph.objects)

    return tuple(
        _with(part, ()) if isinstance(part, Object) else part
        for part in dict.fromkeys(parts)
        if all(holds(graph, part) for graph in graphs)
    )


def _step(node: Node) -> Step:
    ids = [each for part in node.edges for each in ends(part)] + [node.other] * (node.kind == Kind.RELATION)
    return Step(f"{node.kind.name.lower()} {node.label}".strip(), tuple(dict.fromkeys(ids)))
