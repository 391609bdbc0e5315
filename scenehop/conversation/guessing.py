"""Guesses what a request means when its words are no label's: "she's in tears", where pictures say "crying".

Where a gallery has embeddings, the words rank its pictures. Where it has only graphs, they are compared with what the
pictures near the one on screen have, and the label that is nearest in meaning is taken.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scenehop.conversation import context
from scenehop.conversation.turn import Turn
from scenehop.conversation.wanted import overrides
from scenehop.conversation.wishes import holds, rules_out, setting_kind
from scenehop.editor.edit import Edit
from scenehop.graph import Graph, Object, Relation
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.language.words import kind_of, stems
from scenehop.retrieval.search import Hit
from scenehop.wish import Kind, Wish

Nearness = Callable[[str, Sequence[str]], Sequence[float]]  # the cosines between a text and some phrases

NEIGHBOURS = 24
_SURE = 0.8  # the confidence from which a request in common words is taken at its word, though no picture meets it
_FIRM = 0.45  # the confidence below which a whole reading may be given up
_NEAR = 0.24  # the least cosine between the request and a guessed label
_VERY_NEAR = 0.35  # and if the editor took the request to ask for nothing
_AKIN = 0.4  # the least between a word of the request and the label
_SAME = 0.5  # and between them if both are attributes, predicates or settings of the lexicon
_FEW_WORDS = 6
_NAMED = 0.1  # what a change gains if it is to a thing that the editor took the request to be about


class Change(NamedTuple):
    """One part that a near picture has and the graph lacks."""

    wish: Wish
    graph: Graph  # with the change made


class Doubt:
    """The wishes of a turn that may stand for something else. It is false if there is nothing to guess."""

    def __init__(self, turn: Turn, source: Graph, nearness: Nearness) -> None:
        self._turn, self._source, self._edit, self._nearness = turn, source, turn.readings[0], nearness
        new = [each for each in turn.aim.wanted.wishes if each.turn == turn.number and turn.aim is not turn.before]
        lacking = turn.hit.lacking if turn.hit else ()
        self._doubted = [each for each in new if self._is_doubtful(each, each in lacking)]
        firm = [each for each in new if each not in self._doubted]
        plain = [each for each in new if self._is_said(each) and _is_common(each) and each.kind is not Kind.RELATION]
        # Nothing is kept of a faint reading, unless it has plain words of the request in it.
        self._is_void = self._edit.confidence < _FIRM and not (plain or self._edit.taken_back)
        self._firm = [] if self._is_void else firm
        # No one label says the same as a count, an either-or or a description.
        is_logical = any(each.kind in (Kind.COUNT, Kind.EITHER) for each in new)
        self._is_simple = not is_logical and (self._edit.leans or len(turn.request.split()) <= _FEW_WORDS)

    def __bool__(self) -> bool:
        return self._is_simple and (self._is_void or bool(self._doubted))

    @cached_property
    def rest(self) -> Edit:
        """The edit without what is in doubt."""
        edit = self._edit
        if self._is_void:
            return Edit(self._source, ruled_out=(), words=edit.words, confidence=edit.confidence)
        graph = context.taken_out(edit.graph, self._doubted, self._source)
        return replace(
            edit, graph=graph, kept=tuple(each for each in edit.kept if graph.by_id().keys() >= {*ends(each)})
        )

    def guess(self, neighbours: Sequence[Hit]) -> Edit | None:
        """The rest of the edit, with the neighbours' change that is nearest in meaning; None if none is near."""
        found = (each for hit in reversed(neighbours) for each in _changes(self.rest.graph, hit))
        changes = {str(each.wish): each for each in found if self._is_open(each.wish)}
        if not changes:
            return None
        labels, about = (
            [_label(each.wish) for each in changes.values()],
            {id for s in self._edit.steps for id in s.objects},
        )
        cosines = np.reshape(self._nearness(self._turn.request, [*labels, *changes]), (2, -1))
        best = np.argmax(cosines.sum(0) + [_NAMED * (each.wish.objects[0] in about) for each in changes.values()])
        (wish, graph), cosine = list(changes.values())[best], cosines[0, best]
        least = _VERY_NEAR if not self._edit.steps else _NEAR
        is_about_it = wish.kind is Kind.THING or wish.objects[0] in about or self._names(wish.name)
        if cosine < least or not is_about_it or not all(self._gives_way(each, wish, cosine) for each in self._doubted):
            return None
        return replace(self.rest, graph=graph, note=f'That was taken to mean "{wish}".', alternatives=(self._edit,))

    def _is_said(self, wish: Wish) -> bool:
        return self._names(_label(wish))

    def _names(self, label: str) -> bool:
        return stems(label) <= stems(self._turn.request)

    def _is_doubtful(self, wish: Wish, is_missed: bool) -> bool:
        if wish.kind not in (Kind.THING, Kind.ATTRIBUTE, Kind.RELATION):
            return False
        if not self._is_said(wish):  # the editor chose the label, as it does for most relations
            return self._edit.confidence < (_SURE if is_missed else _FIRM) and wish.kind is not Kind.RELATION
        may_be_an_idiom = self._edit.confidence < _SURE and wish.kind is Kind.THING and self._edit.leans
        return is_missed and (may_be_an_idiom or not _is_common(wish))

    def _is_open(self, wish: Wish) -> bool:
        """Whether a change is new to the graph, was not ruled out, and leaves the rest of the reading as it is.

        Any request is near the things that go with its subject, so a thing is guessed only for an uncommon name.
        """
        if wish.kind is Kind.RELATION:
            if any(each.objects == wish.objects[::-1] for each in self._doubted):  # only the verb is in doubt
                return False
            is_old = Relation(wish.objects[0], wish.predicate, wish.objects[1]) in self._source.relations
        else:
            is_old = holds(self._source.only({*wish.objects}) if wish.attributes else self._source, wish)
        barred = any(rules_out(each, wish) for each in self._turn.before.wanted.wishes)
        barred |= _is_a_thing(wish) and not any(_is_a_thing(each) and not _is_common(each) for each in self._doubted)
        return not (is_old or barred or any(_label(f) == _label(wish) or overrides(wish, f) for f in self._firm))

    def _gives_way(self, doubted: Wish, guess: Wish, cosine: float) -> bool:
        """Whether a wish may be given up for a guess, whose label has this cosine with the request."""
        if not self._is_said(doubted):
            return self._nearness(self._turn.request, [_label(doubted)])[0] < cosine
        likeness = self._nearness(_label(doubted), [_label(guess)])[0]
        if not _table(doubted).knows(_label(doubted)):
            return likeness > (_SAME if _is_a_thing(guess) else _AKIN)
        # "Dented" can stand for damaged and "flames" for burning, but not red for blue, nor a drum for a flute.
        is_a_rival = _sort(doubted) == _sort(guess) and (_is_a_thing(doubted) or _is_common(doubted))
        return likeness > _SAME and not is_a_rival


def _label(wish: Wish) -> str:
    return wish.predicate or "".join(wish.attributes[:1]) or wish.name


def _table(wish: Wish) -> lexicon.Words:
    return lexicon.predicates() if wish.predicate else lexicon.attributes() if wish.attributes else lexicon.names()


def _is_common(wish: Wish) -> bool:
    return _table(wish).canonical(_label(wish)) in _table(wish).parents


def _sort(wish: Wish) -> tuple[Kind, bool]:
    """Wishes of one sort are rivals: two attributes, two settings, two other things."""
    return wish.kind, _is_a_thing(wish)


def _is_a_thing(wish: Wish) -> bool:
    return wish.kind is Kind.THING and not setting_kind(wish.name)


def _changes(graph: Graph, hit: Hit) -> Iterator[Change]:
    ours, theirs = graph.by_id(), hit.graph.by_id()
    same = {
        to: ours[id] for id, to in hit.mapping.items() if id in ours and lexicon.is_a(theirs[to].name, ours[id].name)
    }
    for other in hit.graph.objects:
        if other.id in same:
            yield from _attributes(graph, same[other.id], other)
        elif not lexicon.how_many(graph, other.name):
            yield _thing(graph, other.name)
    for each in hit.graph.relations:
        if each.subject in same and each.object in same:
            a, b = same[each.subject], same[each.object]
            others = (old for old in graph.relations if {*ends(old)} != {a.id, b.id})
            changed = Graph(graph.objects, (*others, Relation(a.id, each.predicate, b.id)))
            yield Change(Wish.relation(a.name, each.predicate, b.name, (a.id, b.id)), changed)


def _attributes(graph: Graph, item: Object, other: Object) -> Iterator[Change]:
    """Each attribute that only the other object has. A colour replaces colours, and any other label the others."""
    for label in (each for each in other.attributes if each not in item.attributes and not lexicon.quantity(each)):
        rivals = {each for each in item.attributes if (kind_of(each) == "colour") == (kind_of(label) == "colour")}
        kept = (each for each in item.attributes if each in other.attributes or each not in rivals)
        objects = graph.by_id() | {item.id: replace(item, attributes=(*kept, label))}
        yield Change(Wish.attribute(item.name, label, item.id), Graph(tuple(objects.values()), graph.relations))


def _thing(graph: Graph, name: str) -> Change:
    """A new thing. A setting takes the place of one of its kind."""
    rivals = (each.id for each in graph.objects if setting_kind(each.name) == setting_kind(name) != "")
    new = Object(next(rivals, max([-1, *graph.by_id()]) + 1), name)
    return Change(Wish.thing(name, new.id), Graph(tuple((graph.by_id() | {new.id: new}).values()), graph.relations))
