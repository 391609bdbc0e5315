"""The extended graph: the source, and the nodes that were added to it. Turns them into an Edit, with no network."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum, auto
from typing import NamedTuple

from scenehop.editor.edit import Act, Edit, Step, Verb
from scenehop.graph import Attribute, Graph, Object, Part, Relation
from scenehop.graph.model import ends
from scenehop.language.lexicon import OR, count, number_of, quantity
from scenehop.language.words import kind_of


class Kind(IntEnum):
    """The kinds of node, in the order in which they are added."""

    DELETE = 0
    REPLACE = auto()  # the new object takes over the old one's id, attributes and relations
    OBJECT = auto()
    ATTRIBUTE = auto()
    MORE = auto()  # an object's count goes up by a number, as the network cannot add
    FEWER = auto()
    RELATION = auto()
    OR_NAME = auto()  # another thing would do as well as an object
    OR_ATTRIBUTE = auto()  # another attribute would do as well as the one that an object was just given, or has
    DENY = auto()  # an attribute that an object must not have
    CALL = auto()  # the user's word for an object that is kept or counted
    KEEP = auto()  # a part that the source holds is asked for
    ABSENT = auto()  # a thing that the source lacks is ruled out
    RULE_OUT = auto()  # the user's words for what was deleted or replaced, if no picture may hold it
    TAKE_BACK = auto()  # an earlier wish no longer holds
    DATE = auto()
    PLACE = auto()
    UNDO = auto()  # this and the next four are the Verbs
    RESTART = auto()
    REJECT = auto()
    LIKE = auto()
    UNCLEAR = auto()
    END = auto()


# All that a network knows which was not trained on conversations.
SINGLE_REQUEST = (
    Kind.DELETE, Kind.REPLACE, Kind.OBJECT, Kind.ATTRIBUTE, Kind.RELATION, Kind.KEEP, Kind.ABSENT, Kind.END
)  # fmt: skip
ACTS = {Kind[verb.name]: verb for verb in Verb}


class Node(NamedTuple):
    kind: Kind
    edges: tuple[Part, ...] = ()  # what it is attached to: several, when it speaks of twins; an OBJECT's is itself
    label: str = ""  # for TAKE_BACK without edges, what had been ruled out
    other: int = 0  # the id of a RELATION's object
    copied: bool = True  # whether the label is a word of the request or the graph, and not of the vocabulary


def with_absent_things_deleted(source: Graph, nodes: Sequence[Node]) -> list[Node]:
    """The nodes, with each Absent that names objects of the source made their deletion, unless others edit them."""
    edited = {id for node in nodes for part in node.edges for id in ends(part)}
    mended = []
    for node in nodes:
        named = tuple(item for item in source.objects if node.kind == Kind.ABSENT and item.name == node.label)
        is_there = named and edited.isdisjoint(item.id for item in named)
        mended += [Node(Kind.DELETE, named), node._replace(kind=Kind.RULE_OUT)] if is_there else [node]
    return mended


def collapse(source: Graph, nodes: Sequence[Node], confidence: float = 1.0) -> Edit:
    """The edit that the nodes stand for. Whatever hangs on a deleted object goes with it, so the graph is valid."""
    graph, asked = _expanded(source, nodes)
    held = graph.by_id()

    def labels(kind: Kind) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.label for node in nodes if node.kind == kind))

    def attached(kind: Kind) -> list[tuple[int, str]]:
        pairs = ((ends(part)[0], node.label) for node in nodes if node.kind == kind for part in node.edges)
        return [(id, label) for id, label in pairs if id in held]

    return Edit(
        graph,
        labels(Kind.ABSENT),
        _held_by_both([*asked], source, graph),
        tuple(map(_step, nodes)),
        confidence,
        ruled_out=labels(Kind.RULE_OUT),
        denied=tuple(Attribute(*each) for each in attached(Kind.DENY)),
        called=tuple(Object(*each) for each in attached(Kind.CALL)),
        inferred=tuple(part for part, node in asked.items() if not node.copied),
        taken_back=tuple(each for node in nodes if node.kind == Kind.TAKE_BACK for each in node.edges or [node.label]),
        dates=labels(Kind.DATE),
        places=labels(Kind.PLACE),
        acts=tuple(dict.fromkeys(Act(ACTS[node.kind], node.label or "this") for node in nodes if node.kind in ACTS)),
    )


def _expanded(source: Graph, nodes: Sequence[Node]) -> tuple[Graph, dict[Part, Node]]:
    """The edited graph, and each part that was asked for, new or not, with the node that did so."""
    objects, relations, asked = source.by_id(), list(source.relations), dict[Part, Node]()
    for node in nodes:
        kind, label = node.kind, node.label
        for part in node.edges:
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
                asked[part] = node
            elif kind == Kind.REPLACE:
                objects[item.id] = Object(item.id, label, item.attributes, item.box)
            elif kind == Kind.ATTRIBUTE:
                asked[Attribute(item.id, label)] = node
                objects[item.id] = item if label in item.attributes else _with(item, (*item.attributes, label))
            elif kind in (Kind.MORE, Kind.FEWER):
                change = count(label) or 1
                total = max(number_of(source.by_id()[item.id]) + (change if kind == Kind.MORE else -change), 0)
                asked[Attribute(item.id, str(total))] = node._replace(copied=False)
                objects[item.id] = _with(item, (*(each for each in item.attributes if not quantity(each)), str(total)))
            elif kind == Kind.RELATION and item.id != node.other:
                asked[relation := Relation(item.id, label, node.other)] = node
                relations += [relation] * (relation not in relations)
            elif kind == Kind.OR_NAME:
                objects[item.id] = replace(item, name=_or(item.name, label))
            elif kind == Kind.OR_ATTRIBUTE:
                objects[item.id] = _with(item, _or_attribute(item.attributes, label))
    relations = [each for each in relations if each.subject in objects and each.object in objects]
    return Graph(tuple(objects.values()), tuple(relations)), asked


def _or(label: str, alternative: str) -> str:
    return OR.join(dict.fromkeys([*label.split(OR), alternative]))


def _or_attribute(attributes: tuple[str, ...], alternative: str) -> tuple[str, ...]:
    """The attributes, with the alternative joined to the last one of its kind, or else to the last one."""
    if not attributes:
        return (alternative,)
    rivals = [each for each in attributes if kind_of(each.split(OR)[0]) == kind_of(alternative)] or attributes
    return tuple(_or(each, alternative) if each == rivals[-1] else each for each in attributes)


def _with(item: Object, attributes: tuple[str, ...]) -> Object:
    return Object(item.id, item.name, attributes, item.box, item.score)


def _held_by_both(parts: list[Part], *graphs: Graph) -> tuple[Part, ...]:
    """The parts that are kept. Adding what is already there keeps it; what was deleted or replaced cannot be kept."""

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


def followed_by(source: Graph, first: Edit, second: Edit) -> Edit:
    """One edit for two in a row, as when a long request is read in pieces."""
    listed = "absent", "steps", "ruled_out", "denied", "called", "inferred", "taken_back", "dates", "places", "acts"
    both = {name: (*(getattr(first, name) or ()), *(getattr(second, name) or ())) for name in listed}
    graph, held = second.graph, source.by_id()
    return replace(
        Edit(graph, **both),  # type: ignore[arg-type]
        kept=_held_by_both([*first.kept, *second.kept], source, graph),
        confidence=first.confidence * second.confidence,
        words=None if first.words is None else " ".join(filter(None, [first.words, second.words])),
        ruled_out=None if first.ruled_out is None else both["ruled_out"],
        denied=tuple(each for each in both["denied"] if each.object in graph.by_id()),
        taken_back=tuple(each for each in both["taken_back"] if isinstance(each, str) or held.keys() >= {*ends(each)}),
        acts=tuple(
            act for act in both["acts"] if act.verb is not Verb.UNCLEAR or (act in first.acts and act in second.acts)
        ),
        leans=first.leans,
    )


def _step(node: Node) -> Step:
    ids = [each for part in node.edges for each in ends(part)] + [node.other] * (node.kind == Kind.RELATION)
    return Step(f"{node.kind.name.lower().replace('_', ' ')} {node.label}".strip(), tuple(dict.fromkeys(ids)))
