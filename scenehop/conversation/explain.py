"""Says in plain words how a hit falls short, so that a miss is never shown as a match."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery import Gallery
from scenehop.graph import Graph, Object
from scenehop.language import lexicon
from scenehop.language.lexicon import how_many
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import Hit, searcher_of
from scenehop.wish import Kind, Wish

_MOST_EXPLAINED = 3
_SAMPLE = 8


class Census:
    """Finds out whether any picture meets some wishes. A missed wish stands for many turns, so answers are kept."""

    def __init__(self, gallery: Gallery, among: NDArray[np.int64] | None) -> None:
        self._gallery, self._among = gallery, among
        self._meeting: dict[tuple[str, ...], set[str]] = {}

    def who_meets(self, wishes: tuple[Wish, ...], seen: frozenset[str]) -> Literal["none", "seen", "some"]:
        if (key := tuple(map(str, wishes))) not in self._meeting:
            best = searcher_of(self._gallery).search(Query(Graph(), wishes), _SAMPLE, among=self._among)
            self._meeting[key] = {hit.id for hit in best if not hit.missed}
        meeting = self._meeting[key]
        return "some" if meeting - seen or len(meeting) == _SAMPLE else "seen" if meeting else "none"


def shortfall(hit: Hit, is_best: bool, seen: frozenset[str], census: Census) -> str:
    things = {wish.objects[0] for wish in hit.missed if len(wish.objects) == 1 and not wish.attributes}
    # A thing that is missing explains its own attributes and relations.
    missed = [w for w in hit.missed if things.isdisjoint(w.objects) or not (w.attributes or w.predicate)]
    missed.sort(key=lambda wish: -wish.turn)
    sentences, lacking = [], []
    for n, wish in enumerate(missed):
        who = census.who_meets((wish,), seen) if is_best and n < _MOST_EXPLAINED else "some"
        instead = _instead(wish, hit)
        if who == "some":
            lacking.append(wish)
        elif wish.absent:
            sentences.append(f"Every {'other ' * (who == 'seen')}picture has {_present(wish)}.")
        else:
            nearest = f"; the nearest has {instead}" if instead else ""
            sentences.append(f"No {'other ' * (who == 'seen')}picture has {wish}{nearest}.")
    if lacking and is_best and not sentences:
        other = "other " * (census.who_meets((*hit.met, *hit.missed), seen) != "none")
        sentences.append(f"No {other}picture meets every wish; the nearest {_failings(lacking)}.")
    elif lacking:
        sentences.append(f"This one {_failings(lacking)}.")
    return " ".join(sentences)


def _failings(wishes: list[Wish]) -> str:
    kinds = {
        "lacks": [str(wish) for wish in wishes if not wish.absent],
        "still has": [str(_present(wish)) for wish in wishes if wish.absent],
    }
    listed = {verb: [", ".join(things[:-1]), things[-1]] for verb, things in kinds.items() if things}
    return ", and ".join(f"{verb} {' and '.join(filter(None, parts))}" for verb, parts in listed.items())


def _present(absence: Wish) -> Wish:
    return replace(absence, count=None, kind=Kind.THING)


def _instead(wish: Wish, hit: Hit) -> str:
    """What the hit has in the wish's place, if anything."""
    if wish.count:
        number = how_many(hit.graph, wish.name)
        return str(Wish(wish.name, count=(number, number))) if number else ""
    if not all(id in hit.mapping for id in wish.objects):
        return ""
    subject, *far = (hit.graph.by_id()[hit.mapping[id]] for id in wish.objects)
    if not lexicon.are_alike(subject.name, wish.name):
        return ""
    if not far:
        return str(Wish(subject.name, _of_the_same_kind(subject, wish)))
    for a, b in (subject, far[0]), (far[0], subject):
        for each in hit.graph.relations:
            if (each.subject, each.object) == (a.id, b.id):
                return str(Wish(a.name, (), each.predicate, b.name))
    return f"{Wish(subject.name)} and {Wish(far[0].name)}"


def _of_the_same_kind(item: Object, wish: Wish) -> tuple[str, ...]:
    words = lexicon.attributes()
    kinds = {words.remark.get(words.canonical(label)) for label in wish.attributes} - {None}
    return tuple(label for label in item.attributes if words.remark.get(words.canonical(label)) in kinds)
