"""A graph, or an edit of one, as nodes and lines that are ready to be drawn. Knows nothing of HTML.

Objects and relations are both nodes, as in the ISE paper. Each connected piece is laid out alone, so pieces can wrap.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from scenehop import Attribute, Edit, Graph, Hit, Object, Relation, diff
from scenehop.app.layout import Layout, Point, lay_out
from scenehop.app.salience import OBJECTS, RELATIONS, salient
from scenehop.conversation.context import as_wanted
from scenehop.conversation.turn import Screen
from scenehop.graph import Part
from scenehop.wish import BEYOND_THE_GRAPH

ATTRIBUTES = 4
_LONGEST = 14.0  # em; a longer label ends in an ellipsis
_WIDEST = 27.0  # em; what half of the card holds on a laptop, in a font of 12 pixels
_SMALL = 0.92  # the font of attributes and relations, as in diagram.css


@dataclass(frozen=True, slots=True)
class Label:
    text: str
    mark: str = ""  # added, removed, replaced, absent, kept or met
    old: str = ""  # what it replaced

    @property
    def width(self) -> float:
        """Estimates the label's width in em. Only the browser knows the font."""
        text = f"{self.old} → {self.text}" if self.old else self.text
        return min(sum(map(_width, text)) + (1.1 if self.mark and not self.old else 0), _LONGEST)


@dataclass(frozen=True, slots=True)
class Node:
    label: Label
    objects: tuple[int, ...]  # an object's own id, or the two ends of a relation
    rows: tuple[tuple[Label, ...], ...] = ()  # of attributes

    @property
    def is_relation(self) -> bool:
        return len(self.objects) == 2

    @property
    def size(self) -> Point:
        if self.is_relation:
            return round(_SMALL * self.label.width + 0.6, 1), 1.3
        width = max([1.06 * self.label.width, *map(_row_width, self.rows)])
        return round(width + 1.3, 1), round(1.9 + len(self.rows), 1)


@dataclass(frozen=True, slots=True)
class Piece:
    nodes: tuple[Node, ...]  # objects, then relations
    layout: Layout

    @property
    def is_marked(self) -> bool:
        return any(each.mark for node in self.nodes for each in (node.label, *sum(node.rows, ())))


@dataclass(frozen=True, slots=True)
class Diagram:
    pieces: tuple[Piece, ...]
    is_whole: bool  # whether nothing was left out
    objects: int  # in the whole graph
    rest: tuple[str, ...]  # in a diagram of the whole graph: relations too many to draw


Marks = Mapping[object, Label]  # by an object's id, an Attribute or a Relation


def of_edit(before: Graph, edit: Edit, besides: Sequence[str] = (), *, whole: bool = False) -> Diagram:
    """Draws both graphs in one, with what the edit added, removed and replaced.

    `besides` are wishes that no graph holds, such as "darker". A request that describes a picture by itself is drawn
    without the rest of the picture that happened to be on screen.
    """
    found, after = diff(before, edit.graph), edit.graph
    marks: dict[object, Label] = {}
    for mark, parts in ("kept", edit.kept), ("removed", found.removed), ("added", found.added):
        marks |= {_key(part): Label(_text(part), mark) for part in parts}
    marks |= {_key(new): Label(_text(new), "replaced", _text(old)) for old, new in found.replaced}
    lost = defaultdict(list)
    for part in found.removed:
        if isinstance(part, Attribute):
            lost[part.object].append(part.label)
    now = {item.id: replace(item, attributes=(*item.attributes, *lost[item.id])) for item in after.objects}
    objects = (before.by_id() | now).values()
    relations = [*after.relations, *(part for part in found.removed if isinstance(part, Relation))]
    gone = before.by_id().keys() - after.by_id().keys()
    first = [key for key in marks if not (isinstance(key, Relation) and gone & {key.subject, key.object})]
    both = Graph(tuple(objects), tuple(relations))
    if not edit.leans and (marks or besides):
        both = both.only(_objects_of(marks))
    drawn = _diagram(both, marks, first, whole)
    apart = [*(Label(words, "added") for words in besides), *(Label(words, "absent") for words in edit.absent)]
    return replace(drawn, pieces=(*(_piece([Node(label, ())]) for label in apart), *drawn.pieces))


def of_wishes(screen: Screen, *, leans: bool = True, whole: bool = False) -> Diagram:
    """Draws a screen's graph with all the wishes that stand: those that it meets, and those that it lacks."""
    besides = [wish for wish in screen.wanted.wishes if wish.kind in BEYOND_THE_GRAPH]
    graph, earlier = as_wanted(screen.graph, screen.wanted.without(besides))
    edit = Edit(graph, kept=tuple(earlier.wanted), absent=earlier.ruled_out, leans=leans)
    return of_edit(screen.graph, edit, [*map(str, besides)], whole=whole)


def of_graph(graph: Graph, hit: Hit | None = None, *, whole: bool = False) -> Diagram:
    """Draws a graph, and marks the parts through which its hit meets a wish."""
    marks: dict[object, Label] = {}
    for wish in (part for each in (hit.met if hit else ()) for part in each.parts):
        ids = [hit.mapping[id] for id in wish.objects if hit and id in hit.mapping]
        marks |= {id: Label(graph.by_id()[id].name, "met") for id in ids}
        marks |= {each: Label(each.predicate, "met") for each in graph.relations if [each.subject, each.object] == ids}
    return _diagram(graph, marks, marks, whole)


def _diagram(graph: Graph, marks: Marks, first: Collection[object], whole: bool) -> Diagram:
    relations = {key for key in first if isinstance(key, Relation)}
    most = (len(graph.objects), len(graph.relations)) if whole else (OBJECTS, RELATIONS + 1)
    shown = salient(graph, _objects_of(first) | relations, *most)
    limit = 6 * RELATIONS if whole else RELATIONS  # past this, lines only hide each other
    objects = [_object_node(item, marks, whole) for item in shown.objects]
    links = [Node(marks.get(r, Label(r.predicate)), (r.subject, r.object)) for r in shown.relations[:limit]]
    while True:  # the least telling relations give way until every piece is narrow enough
        pieces = [_piece(*piece, rows=5 if whole else 3) for piece in _connected(objects, links)]
        if whole or all(piece.layout.size[0] <= _WIDEST for piece in pieces) or not links or links[-1].label.mark:
            break
        links.pop()
    pieces.sort(key=lambda piece: (not piece.is_marked, -len(piece.nodes)))
    names = {item.id: item.name for item in shown.objects}
    rest = tuple(f"{names[r.subject]} {r.predicate} {names[r.object]}" for r in shown.relations[len(links) :])
    cut = len(shown.objects) < len(graph.objects) or any(len(item.attributes) > ATTRIBUTES for item in shown.objects)
    return Diagram(tuple(pieces), not (cut or rest), len(graph.objects), rest if whole else ())


def _objects_of(keys: Collection[object]) -> set[int]:
    """The ids of the objects that these keys of Marks touch."""
    ids = {key.object if isinstance(key, Attribute) else key for key in keys if isinstance(key, Attribute | int)}
    return ids | {end for key in keys if isinstance(key, Relation) for end in (key.subject, key.object)}


def _object_node(item: Object, marks: Marks, whole: bool) -> Node:
    labels = [marks.get(Attribute(item.id, label), Label(label)) for label in item.attributes]
    name = marks.get(item.id, Label(item.name))
    if name.mark in ("added", "removed"):  # the node says it for its attributes too
        labels = [Label(label.text) for label in labels]
    if not whole and len(labels) > ATTRIBUTES:
        labels = sorted(labels, key=lambda label: not label.mark)[:ATTRIBUTES]
    rows: list[tuple[Label, ...]] = []
    for label in labels:
        if rows and _row_width((*rows[-1], label)) <= max(name.width, 7.5):
            rows[-1] += (label,)
        else:
            rows.append((label,))
    return Node(name, (item.id,), tuple(rows))


def _connected(objects: list[Node], relations: list[Node]) -> list[tuple[list[Node], list[Node]]]:
    leaders = {node.objects[0]: node.objects[0] for node in objects}
    for node in relations:
        kept, merged = (leaders[id] for id in node.objects)
        leaders = {id: kept if leader == merged else leader for id, leader in leaders.items()}
    pieces: dict[int, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
    for node in (*objects, *relations):
        pieces[leaders[node.objects[0]]][node.is_relation].append(node)
    return list(pieces.values())


def _piece(objects: list[Node], relations: Sequence[Node] = (), rows: int = 1) -> Piece:
    if not relations:
        width, height = objects[0].size
        return Piece(tuple(objects), Layout((width, height), ((width / 2, height / 2),), ()))
    place = {node.objects[0]: n for n, node in enumerate(objects)}
    # In the objects' order, so that two pictures that are alike get diagrams that are alike.
    relations = sorted(relations, key=lambda node: [place[id] for id in node.objects])
    ends = tuple((place[node.objects[0]], place[node.objects[1]]) for node in relations)
    nodes = (*objects, *relations)
    return Piece(nodes, lay_out(tuple(node.size for node in nodes), ends, rows))


def _key(part: Part) -> object:
    return part.id if isinstance(part, Object) else part


def _text(part: Part) -> str:
    return part.name if isinstance(part, Object) else part.label if isinstance(part, Attribute) else part.predicate


def _row_width(row: tuple[Label, ...]) -> float:
    return _SMALL * (sum(label.width + 0.7 for label in row) - 0.7)


def _width(character: str) -> float:
    if character in " fijlrt.,:;'-!|":
        return 0.34
    if character in "mwMW→@%" or unicodedata.east_asian_width(character) in "WF":
        return 0.95
    return 0.7 if character.isupper() else 0.58
