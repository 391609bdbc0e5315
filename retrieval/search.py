"""Query -> ranked pictures: weigh, shortlist, rerank, judge."""

import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from scenehop.errors import ScenehopError
from scenehop.gallery import Gallery
from scenehop.gallery.store import Store
from scenehop.graph import Graph
from scenehop.retrieval.beliefs import Beliefs
from scenehop.retrieval.costs import COSTS, PlainCosts, SoftCosts
from scenehop.retrieval.labels import Vocabulary
from scenehop.retrieval.measures import Rows, products, union
from scenehop.retrieval.qualities import Qualities
from scenehop.retrieval.query import Query
from scenehop.retrieval.ranking import Ranked, Ranking
from scenehop.retrieval.rerank import TIE, Candidates, Pictures
from scenehop.retrieval.verdict import Verdict
from scenehop.wish import Wish

_Made = TypeVar("_Made")

_SMALL = 1200  # a gallery of up to this many pictures is reranked whole
_MANY = 3000  # pictures with embeddings, from which a narrowed search has a shortlist too
_BY_GRAPH = 64  # the length of the graphs' shortlist where there are confidences, which say more
_SECOND_LOOK = 2048  # hits that a shortlist is made for when the first one held none that does what was just asked


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    graph: Graph
    distance: float
    mapping: dict[int, int] = field(default_factory=dict)  # from the query's object ids to those of `graph`
    met: tuple[Wish, ...] = ()
    missed: tuple[Wish, ...] = ()
    unsure: tuple[Wish, ...] = ()  # wishes that are not known to be met or missed
    burst: tuple[str, ...] = ()  # ids of the near-duplicates that this hit stands for
    lacking: tuple[Wish, ...] = ()  # the simple wishes, within `missed`, that it fails


class Searcher:
    """Ranks the pictures of one store. Any number of threads may use it at once."""

    def __init__(self, store: Store) -> None:
        costs = store.about.get("costs", "labelled")
        if costs not in COSTS:
            raise ScenehopError(f"The gallery {store.folder} asks for the unknown costs {costs!r}. Upgrade Scenehop.")
        self.store, self.costs, self.vocabulary = store, COSTS[costs], Vocabulary(store)
        self.beliefs = Beliefs(store, self.vocabulary)
        self.qualities = Qualities(store, self.vocabulary, self.beliefs.reads_text)
        self.known = {*self.vocabulary.names.kinds, *self.beliefs.names}  # the names that this gallery tells apart
        self._pictures = Pictures(
            store.packed, store.boxes, store.sizes, store.scores, self.vocabulary.name_rarities, self.vocabulary.counts
        )
        self._shortlists: dict[object, Any] = {}
        self._building = threading.Lock()

    def search(
        self,
        query: Query,
        k: int = 10,
        *,
        among: Rows | None = None,
        without: Collection[str] = (),
        varied: bool = False,
    ) -> list[Hit]:
        """The k nearest pictures, nearest first, of all or of the ascending rows `among`.

        With `varied`, no two hits hold the same things.
        """
        ranking, searched = self.ranking(query), len(self.store if among is None else among)
        barred = [self.store.row(id) for id in without if id in self.store]
        rows = self._candidates(ranking, k + len(barred), among)
        hits = self._nearest(ranking, rows, barred, k, varied)
        if len(rows) < searched and (len(hits) < k or (not varied and self._may_have_missed(hits[0]))):
            rows = self._candidates(ranking, _SECOND_LOOK + k + len(barred), among)
            return self._nearest(ranking, rows, barred, k, varied)
        return hits

    def ranked(
        self, query: Query, k: int, *, among: Rows | None = None, without: Collection[str] = ()
    ) -> tuple[Rows, NDArray[np.float64]]:
        """The rows and the distances of the k nearest pictures, nearest first, with their near-duplicates."""
        ranking, barred = self.ranking(query), [self.store.row(id) for id in without if id in self.store]
        rows = self._candidates(ranking, k + len(barred), among)
        if not len(rows := rows[~np.isin(rows, barred)]):
            return rows, np.zeros(0)
        ranked = ranking.nearest(ranking.candidates(rows), min(k, len(rows)))
        order = _order(ranked)
        return ranked.rows[order], ranked.distances[order]

    def distances(self, query: Query, rows: Rows) -> NDArray[np.float64]:
        """The distance of each of the ascending `rows`, with no shortlist."""
        return self.ranking(query).distances(rows)

    def ranking(self, query: Query) -> Ranking:
        return Ranking(query, self.store, self.costs, self.vocabulary, self.beliefs, self.qualities, self._pictures)

    def _nearest(self, ranking: Ranking, rows: Rows, barred: list[int], k: int, varied: bool) -> list[Hit]:
        rows = rows[~np.isin(rows, barred)]
        if not len(rows):
            return []
        candidates, wanted = ranking.candidates(rows), 4 * k if varied or self._burst is not None else k
        while True:
            ranked = _reranked(ranking, candidates, min(wanted, len(rows)))
            order = _order(ranked)
            found = ranked.rows[order]
            order = order[self._unlike(found) if varied else self._first_of_each_burst(found, barred, k)]
            if len(order) >= k or wanted >= len(rows):
                break
            wanted *= 4
        ranked = ranked.at(order[:k])
        return self._hits(ranking, ranked, [()] * len(ranked.rows) if varied else self._bursts(ranked.rows, rows))

    def _hits(self, ranking: Ranking, ranked: Ranked, bursts: list[tuple[str, ...]]) -> list[Hit]:
        hits, wishes = [], (*ranking.query.wishes, *ranking.query.qualities)
        of_pictures = self.qualities.verdicts(ranking.query, ranked.rows)
        for n, chances in enumerate(ranking.chances(ranked).tolist()):
            graph = self.store[id := self.store.ids[ranked.rows[n]]]
            places = zip(ranking.nodes, ranked.mappings[n].tolist(), strict=True)
            mapping = {node: graph.objects[place].id for node, place in places if place >= 0}
            judged = list(zip(wishes, (*map(Verdict.at, chances), *of_pictures[n]), strict=True))
            met, missed, unsure = (tuple(wish for wish, each in judged if each is verdict) for verdict in Verdict)
            hits.append(Hit(id, graph, float(ranked.distances[n]), mapping, met, missed, unsure, bursts[n]))
        return hits

    def _unlike(self, rows: Rows) -> list[int]:
        """The places of the ranked rows that are the first with their names."""
        starts, names, first = self.store.packed.object_starts, self.store.packed.names, dict[frozenset[int], int]()
        for place, row in enumerate(rows.tolist()):
            first.setdefault(frozenset(names[starts[row] : starts[row + 1]].tolist()), place)
        return list(first.values())

    @property
    def _burst(self) -> float | None:
        return self.costs.burst if isinstance(self.costs, SoftCosts) and self.store.looks is not None else None

    def _first_of_each_burst(self, rows: Rows, barred: list[int], k: int) -> list[int]:
        """The places of the first k ranked rows that are no near-duplicate of an earlier hit or of a barred row."""
        if self._burst is None or self.store.looks is None:
            return list(range(len(rows)))
        looks, places = self.store.take(self.store.looks, rows), list[int]()
        free = (products(self.store.take(self.store.looks, np.array(barred, np.int64)), looks) < self._burst).all(
            axis=0
        )
        while len(places) < k and free.any():
            places.append(place := int(free.argmax()))
            free &= products(looks[place], looks) < self._burst
            free[place] = False  # a picture that could not be embedded does not resemble itself
        return places

    def _bursts(self, hits: Rows, rows: Rows) -> list[tuple[str, ...]]:
        """The ids of each hit's near-duplicates among the rows. One that resembles two hits goes with the better."""
        if self._burst is None or self.store.looks is None or not len(hits):
            return [()] * len(hits)
        rows = rows[~np.isin(rows, hits)]
        alike = products(*(self.store.take(self.store.looks, each) for each in (hits, rows))) >= self._burst
        leaders = np.where(alike.any(axis=0), alike.argmax(axis=0), -1)
        return [tuple(self.store.ids[row] for row in rows[leaders == n].tolist()) for n in range(len(hits))]

    def _may_have_missed(self, best: Hit) -> bool:
        """Whether the graphs' shortlist may have failed: a rare detail can share its bit with a common one."""
        newest = max((wish.turn for wish in (*best.met, *best.missed, *best.unsure)), default=0)
        return self.store.presence is None and any(wish.turn == newest for wish in best.missed)

    def _candidates(self, ranking: Ranking, k: int, among: Rows | None) -> Rows:
        """The rows to rerank: all that are searched if they are few, else the shortlists and what they may miss."""
        store, query = self.store, ranking.query
        if among is not None and (store.looks is None or len(among) <= max(_MANY, 8 * k)):
            return among
        if len(store) <= max(_SMALL, 8 * k):
            return np.arange(len(store))
        shown = [store.row(id) for id in (query.look, *query.earlier) if isinstance(id, str) and id in store]
        besides = np.array([*shown, *self.qualities.rare(query), *ranking.placed()], np.int64)
        return union(_within(besides, among), *self._shortlisted(ranking, k, among))

    def _shortlisted(self, ranking: Ranking, k: int, among: Rows | None) -> Iterator[Rows]:
        """The rows of each shortlist that can tell anything for the query."""
        # Imported here, so that small galleries and training need no FAISS.
        from scenehop.retrieval.look_shortlist import LookShortlist
        from scenehop.retrieval.plain_shortlist import PlainShortlist
        from scenehop.retrieval.shortlist import LENGTH, Shortlist

        store = self.store
        scale = 1 if among is None else -(-len(store) // len(among))  # so that as many are left of those searched
        if isinstance(self.costs, PlainCosts):
            yield _within(self._made(PlainShortlist, store, self.costs).rows(ranking.query.graph, k * scale), among)
            return
        if by_look := bool(ranking.prices() or ranking.direction.any()):
            yield self._made(LookShortlist, store).rows(ranking, k, among)
        by_confidences = by_look and store.presence is not None
        if not by_confidences or ranking.needs_the_graphs():
            by_graph = self._made(Shortlist, store, self.vocabulary, self.costs)
            length = scale * (_BY_GRAPH if by_confidences else LENGTH)
            yield _within(by_graph.rows(ranking.weights, k * scale, length), among)

    def _made(self, shortlist: Callable[..., _Made], *arguments: object) -> _Made:
        """A shortlist, which is built on first use."""
        with self._building:
            if shortlist not in self._shortlists:
                self._shortlists[shortlist] = shortlist(*arguments)
            return self._shortlists[shortlist]


def _reranked(ranking: Ranking, candidates: Candidates, k: int) -> Ranked:
    """The k nearest candidates. A long shortlist is shared between two cores."""
    if len(candidates.rows) <= max(_SMALL, 8 * k):
        return ranking.nearest(candidates, k)
    from scenehop.retrieval.bits import on_all_cores

    halves = (Candidates._make(each[..., n::2].copy() for each in candidates) for n in range(2))
    both = Ranked(*map(np.concatenate, zip(*on_all_cores(partial(ranking.nearest, k=k), halves), strict=True)))
    return both.at(_order(both)[:k])


def _within(rows: Rows, among: Rows | None) -> Rows:
    return rows if among is None else rows[np.isin(rows, among)]


def _order(ranked: Ranked) -> Rows:
    """The places from the nearest to the farthest. Among equals the earlier row comes first."""
    return np.lexsort((ranked.rows, np.round(ranked.distances / TIE)))


def searcher_of(gallery: Gallery) -> Searcher:
    """The one Searcher that all searches of a gallery share."""
    return gallery.derived(Searcher)
