"""Which pictures a turn searches: of those that the session is narrowed to, the ones from the wished date and place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scenehop.conversation.periods import Calendar, Span
from scenehop.gallery import Gallery
from scenehop.gallery.places import Mask, Places
from scenehop.gallery.whereabouts import days_of, positions_of
from scenehop.retrieval.query import Query, Words
from scenehop.retrieval.search import Hit
from scenehop.wish import Kind, Wish

_EXAMPLES = '"2019", "last summer" or "before March 2020"'


@dataclass(frozen=True, slots=True)
class Limit:
    """A date or a place, and what it says of each picture."""

    wish: Wish
    holds: Mask
    known: Mask  # where a picture does not hold it, whether that is certain
    fault: str = ""  # why it can say nothing of any picture


@dataclass(frozen=True, slots=True)
class Scope:
    gallery: Gallery
    rows: NDArray[np.int64] | None  # None for the whole gallery
    limits: tuple[Limit, ...] = ()
    notes: tuple[tuple[Wish, str], ...] = ()  # what the user must know of a wish
    idle: tuple[Wish, ...] = ()  # the wishes that narrow nothing, as no picture would be left

    def with_words(self, query: Query) -> Query:
        """The query with the names of the places that narrow nothing: a photo may still show where it is."""
        names = [Words(wish.name, wish.turn) for wish in self.idle if wish.kind is Kind.PLACE]
        for name in names:
            same_turn = next((each for each in query.words if each.turn == name.turn), None)
            if not (same_turn and name.text.casefold() in same_turn.text.casefold()):
                text = f"{same_turn.text} in {name.text}" if same_turn else name.text
                words = (*(each for each in query.words if each is not same_turn), Words(text, name.turn))
                query = replace(query, words=tuple(sorted(words, key=lambda each: each.turn)))
        return query

    def judged(self, hit: Hit) -> Hit:
        """The hit with its verdicts on the dates and places."""
        row = self.gallery.row(hit.id)
        met = [each.wish for each in self.limits if each.holds[row]]
        missed = [each.wish for each in self.limits if each.known[row] and not each.holds[row]]
        return replace(hit, met=(*hit.met, *met), missed=(*hit.missed, *missed)) if self.limits else hit

    def message(self, turn: int) -> str:
        """Why a wish narrows nothing, for as long as it stands; and what one of this turn has left out."""
        return " ".join(dict.fromkeys(note for wish, note in self.notes if wish in self.idle or wish.turn == turn))


class Scopes:
    """Works out the scope of each turn in one gallery, within the rows `among`."""

    def __init__(self, gallery: Gallery, among: NDArray[np.int64] | None) -> None:
        self._gallery, self._among = gallery, among
        self.size = len(gallery if among is None else among)
        self._narrowed = lru_cache(4)(self._narrow)

    def of(self, wishes: Sequence[Wish]) -> Scope:
        limiting = tuple(wish for wish in wishes if wish.kind in (Kind.DATE, Kind.PLACE))
        return self._narrowed(limiting, date.today()) if limiting else Scope(self._gallery, self._among)

    def _narrow(self, wishes: tuple[Wish, ...], today: date) -> Scope:
        """The newest wish narrows first. One that would leave no picture narrows nothing."""
        limits = _as_alternatives([self._limit(wish, today) for wish in sorted(wishes, key=lambda wish: -wish.turn)])
        searched = np.full(len(self._gallery), self._among is None)
        searched[self._among if self._among is not None else []] = True
        left, applied, notes, idle = searched, list[Wish](), [], []
        for limit in limits:
            if (left & limit.holds).any():
                notes.append((limit.wish, _left_out(limit, int((left & ~limit.known & ~limit.holds).sum()))))
                left = left & limit.holds
                applied.append(limit.wish)
            else:
                together = applied if (searched & limit.holds).any() else []
                notes.append((limit.wish, limit.fault or self._none_holds(limit, together, left)))
                idle.append(limit.wish)
        rows = np.flatnonzero(left) if applied else self._among
        return Scope(self._gallery, rows, tuple(limits), tuple(each for each in notes if each[1]), tuple(idle))

    def _limit(self, wish: Wish, today: date) -> Limit:
        return self._date(wish, today) if wish.kind is Kind.DATE else self._place(wish)

    def _date(self, wish: Wish, today: date) -> Limit:
        days, latitudes = days_of(self._gallery), positions_of(self._gallery)[:, 0]
        spans = Calendar(today, southern=(latitudes < 0).sum() > (latitudes > 0).sum()).spans(wish.name)
        dated, nothing = ~np.isnat(days), np.zeros(len(days), np.bool_)
        if not dated.any():
            return Limit(wish, nothing, nothing, f'These pictures have no dates, so "{wish}" narrows nothing.')
        if not spans:
            return Limit(wish, nothing, nothing, f'"{wish}" was not understood as a date. Try {_EXAMPLES}.')
        return Limit(wish, dated & _within(days, spans), dated)

    def _place(self, wish: Wish) -> Limit:
        """A photo's position decides. Where it has none, or the name is not known, its folder's name may."""
        places = self._gallery.derived(Places)
        within, filed = places.within(wish.name), places.filed_under(wish.name)
        if within is not None:
            return Limit(wish, within | (filed & ~places.tagged), places.tagged)
        name = wish.name.title()
        why = f"Scenehop knows no place called {name}" if places.tagged.any() else "These pictures have no GPS tags"
        so = "narrows nothing" if self._gallery.looks is None else "counts only as words"
        return Limit(wish, filed, np.zeros_like(filed), f'{why}, so "{name}" {so}.')

    def _none_holds(self, limit: Limit, together: list[Wish], left: Mask) -> str:
        which = "No photo" if self._among is None else "No photo among those searched"
        asked = " and ".join(f'"{wish}"' for wish in (*together, limit.wish))
        lacking = "date" if limit.wish.kind is Kind.DATE else "GPS tag"
        unknown = int((left & ~limit.known).sum())
        doubt = f", though {unknown:,} {'has' if unknown == 1 else 'have'} no {lacking}" * bool(unknown)
        others = "dates" if limit.wish.kind is Kind.DATE else "places"
        return f"{which} fits {'both ' * (len(together) == 1)}{asked}{doubt}. So other {others} are searched."


def _left_out(limit: Limit, count: int) -> str:
    if not count:
        return ""
    if limit.fault:
        return f"Only folders named after {limit.wish.name.title()} are searched."
    lacking = "date" if limit.wish.kind is Kind.DATE else "GPS tag"
    return (
        f"{count:,} {'photo' if count == 1 else 'photos'} with no {lacking} {'is' if count == 1 else 'are'} left out."
    )


def _as_alternatives(limits: list[Limit]) -> list[Limit]:
    """Two dates or two places that no picture holds together, such as Paris and Rome, mean either one."""
    either = {}
    for kind in Kind.DATE, Kind.PLACE:
        masks = [each.holds for each in limits if each.wish.kind is kind and each.holds.any()]
        if len(masks) > 1 and not np.all(masks, axis=0).any():
            either[kind] = np.any(masks, axis=0)
    return [
        replace(each, holds=either.get(each.wish.kind, each.holds)) if each.holds.any() else each for each in limits
    ]


def _within(days: NDArray[np.datetime64], spans: list[Span]) -> Mask:
    """A day lies in a span if more spans have begun by then than have ended."""
    firsts, lasts = np.sort(np.array(spans, "datetime64[D]").T, axis=1)
    return np.searchsorted(firsts, days, side="right") > np.searchsorted(lasts, days, side="left")
