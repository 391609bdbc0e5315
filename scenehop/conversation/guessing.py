"""A second reading of a request whose words are no label's: "she's in tears", where pictures say "crying".

Where a gallery has embeddings, the words rank its pictures. Where it has only graphs, this compares them with what
the pictures near the one on screen have, and takes the label that is nearest in meaning.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from scenehop.conversation import context
from scenehop.conversation.turn import Turn
from scenehop.conversation.wishes import setting_kind
from scenehop.editor.edit import Edit
from scenehop.graph import Graph, Object, Relation
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.language.lexicon import is_a
from scenehop.language.words import kind_of
from scenehop.retrieval.search import Hit
from scenehop.wish import Kind, Wish

Nearness = Callable[[Sequence[str]], Sequence[float]]  # of phrases to the request

NEIGHBOURS = 24
_SURE = 0.8  # the confidence from which a request for common words is taken literally, though no picture meets it
_FIRM = 0.4  # and below which nothing of the editor's reading is kept
_NEAR = 0.2  # the least cosine between the request and a label
_NAMED = 0.05  # what a change gains if it is to a thing that the editor took the request to be about


class Change(NamedTuple):
    """One thing that a near picture has and the graph lacks."""

    label: str
    wish: Wish
    graph: Graph  # with the change made


def is_needed(turn: Turn) -> bool:
    """Whether the reading is doubtful, or asks in uncommon words for what the best hit lacks."""
    edit, missed = turn.edit, _missed(turn)
    if edit.acts or not turn.readings or not turn.before.graph.objects:
        return False
    return edit.confidence < (_SURE if missed else _FIRM) or not all(map(_is_in_common_words, missed))


def firm_part(turn: Turn, source: Graph) -> Edit:
    """What is left of the reading, as an edit of `source`, without the wishes that have no answer."""
    edit = turn.readings[0]
    if edit.confidence < _FIRM:
        return Edit(source, ruled_out=(), words=edit.words)
    graph = context.taken_out(edit.graph, _missed(turn), Graph())
    graph = graph if graph.by_id().keys() >= source.by_id().keys() & edit.graph.by_id().keys() else source
    return Edit(graph, edit.absent, words=edit.words, ruled_out=edit.ruled_out, taken_back=edit.taken_back)


def guess(turn: Turn, firm: Edit, neighbours: Sequence[Hit], nearness: Nearness) -> Edit | None:
    """The firm edit with the neighbours' change that is nearest to the request; None if none is near."""
    changes = {str(each.wish): each for hit in reversed(neighbours) for each in _changes(firm.graph, hit)}
    if not changes:
        return None
    cosines = nearness([*(each.label for each in changes.values()), *changes])
    about = {id for step in turn.edit.steps for id in step.objects}
    scores = [
        (label + whole + 2 * _NAMED * (change.wish.objects[0] in about), label, change)
        for change, label, whole in zip(changes.values(), cosines, cosines[len(changes) :], strict=False)
    ]
    _, cosine, best = max(scores, key=lambda each: each[0])
    if cosine < _NEAR:
        return None
    note = f'That was taken to mean "{best.wish}".'
    return replace(firm, graph=best.graph, confidence=turn.edit.confidence, note=note, alternatives=turn.readings[:1])


def _missed(turn: Turn) -> list[Wish]:
    lacking = turn.hit.lacking if turn.hit else ()
    kinds = Kind.THING, Kind.ATTRIBUTE, Kind.RELATION
    return [wish for wish in lacking if wish.turn == turn.number and wish.kind in kinds]


def _is_in_common_words(wish: Wish) -> bool:
    words = [(lexicon.attributes(), each) for each in wish.attributes] or [(lexicon.names(), wish.name)]
    words = [(lexicon.predicates(), wish.predicate), (lexicon.names(), wish.other)] if wish.predicate else words
    return all(table.canonical(word) in table.parents for table, word in words)


def _changes(graph: Graph, hit: Hit) -> Iterator[Change]:
    ours, theirs = graph.by_id(), hit.graph.by_id()
    own = {other: ours[id] for id, other in hit.mapping.items() if id in ours}
    same = {other: item for other, item in own.items() if is_a(theirs[other].name, item.name)}
    for other in hit.graph.objects:
        if other.id in same:
            yield from _attributes(graph, same[other.id], other)
        elif not lexicon.how_many(graph, other.name):
            yield _thing(graph, own.get(other.id), other.name)
    for each in hit.graph.relations:
        if each.subject in same and each.object in same:
            a, b = same[each.subject], same[each.object]
            if (new := Relation(a.id, each.predicate, b.id)) not in graph.relations:
                others = (old for old in graph.relations if {*ends(old)} != {a.id, b.id})
                wish = Wish.relation(a.name, each.predicate, b.name, (a.id, b.id))
                yield Change(each.predicate, wish, Graph(graph.objects, (*others, new)))


def _attributes(graph: Graph, item: Object, other: Object) -> Iterator[Change]:
    for label in other.attributes:
        if label not in item.attributes and not lexicon.quantity(label):
            is_colour = kind_of(label) == "colour"
            kept = [
                each for each in item.attributes if each in other.attributes or is_colour != (kind_of(each) == "colour")
            ]
            changed = replace(item, attributes=(*kept, label))
            objects = tuple(changed if each is item else each for each in graph.objects)
            yield Change(label, Wish.attribute(item.name, label, item.id), Graph(objects, graph.relations))


def _thing(graph: Graph, old: Object | None, name: str) -> Change:
    """A new thing, in the place of an old one if that is of its kind."""
    akin = old and (lexicon.are_alike(old.name, name) or "" != setting_kind(old.name) == setting_kind(name))
    new = replace(old, name=name) if old and akin else Object(max([-1, *graph.by_id()]) + 1, name)
    objects = (graph.by_id() | {new.id: new}).values()
    return Change(name, Wish.thing(name, new.id), Graph(tuple(objects), graph.relations))
