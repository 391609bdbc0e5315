"""Query -> ranked pictures: weigh, shortlist, rerank."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scenehop.errors import ScenehopError
from scenehop.gallery import Gallery
from scenehop.gallery.store import Store
from scenehop.graph import Graph
from scenehop.language import lexicon
from scenehop.retrieval.beliefs import Beliefs, EmbedWord
from scenehop.retrieval.costs import COSTS, SoftCosts
from scenehop.retrieval.labels import Vocabulary
from scenehop.retrieval.looks import wanted_look
from scenehop.retrieval.plan import BELIEF, MOST, Plan, make_plan
from scenehop.retrieval.query import Query
from scenehop.retrieval.rerank import TIE, Pictures, rerank
from scenehop.retrieval.weights import Weights, plain_weights, soft_weights
from scenehop.wish import Wish

if TYPE_CHECKING:
    from scenehop.retrieval.plain_shortlist import PlainShortlist
    from scenehop.retrieval.shortlist import Shortlist

_SMALL = 1200  # a gallery of up to this many pictures is reranked whole
_BELIEVED = 512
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

    def __init__(self, store: Store, embed: EmbedWord | None = None) -> None:
        costs = store.about.get("costs", "labelled")
        if costs not in COSTS:
            raise ScenehopError(f"The gallery {store.folder} asks for the unknown costs {costs!r}. Upgrade Scenehop.")
        self.store, self.costs, self.vocabulary = store, COSTS[costs], Vocabulary(store)
        believed = (sense for name in store.about.get("vocabulary", ()) for sense in lexicon.names().senses(name))
        self.known = {*self.vocabulary.names.kinds, *believed}  # the names that this gallery tells apart
        self.beliefs = Beliefs(store, self.vocabulary, embed)
        looks = np.frombuffer(b"", np.float32).reshape(0, 0) if store.looks is None else store.looks
        self._pictures = Pictures(
            store.packed, store.sizes, store.scores, self.vocabulary.name_rarities, self.vocabulary.counts, looks
        )
        self._built: Shortlist | PlainShortlist | None = None
        self._building = threading.Lock()

    def search(
        self,
        query: Query,
        k: int = 10,
        *,
        among: NDArray[np.int64] | None = None,
        without: Collection[str] = (),
        varied: bool = False,
    ) -> list[Hit]:
        """The k nearest pictures, nearest first.

        With `among`, all those rows are reranked, with no shortlist. With `varied`, no two hits hold the same things.
        """
        weights, plan, nodes = self._plan(query)
        barred = [self.store.row(id) for id in without if id in self.store]
        wishes = query.wishes if weights.wished else ()
        nearest = partial(self._nearest, plan, nodes, wishes, barred, k, varied)
        if among is not None:
            return nearest(among)
        hits = nearest(rows := self._candidates(query, weights, plan, k + len(without)))
        if hits and not varied and len(rows) < len(self.store) and _misses_the_newest(hits[0]):
            # A rare detail may share its bit with a common one, whose pictures then fill the shortlist.
            return nearest(self._candidates(query, weights, plan, _SECOND_LOOK + k + len(without)))
        return hits

    def distances(self, query: Query, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """The distance of each of `rows`."""
        return rerank(self._plan(query)[1], self._pictures, rows, len(rows))[0]

    def _nearest(
        self,
        plan: Plan,
        nodes: list[int],
        wishes: tuple[Wish, ...],
        barred: list[int],
        k: int,
        varied: bool,
        rows: NDArray[np.int64],
    ) -> list[Hit]:
        rows = rows[~np.isin(rows, barred)]
        if not len(rows):
            return []
        ranked = 4 * k if varied else k
        while True:
            distances, found, mappings, met = rerank(plan, self._pictures, rows, min(ranked, len(rows)))
            order = np.lexsort((found, np.round(distances / TIE)))
            order = order[self._unlike(found[order]) if varied else self._lead_their_bursts(found[order], barred)]
            if len(order) >= k or ranked >= len(rows):
                break
            ranked *= 4
        hits = []
        for n in order[:k].tolist():
            id = self.store.ids[found[n]]
            graph = self.store[id]
            mapping = {node: graph.objects[j].id for node, j in zip(nodes, mappings[n].tolist(), strict=True) if j >= 0}
            marks = list(zip(wishes, met[n].tolist(), strict=False))
            meets, misses = (tuple(wish for wish, mark in marks if mark is side) for side in (True, False))
            hits.append(Hit(id, graph, float(distances[n]), mapping, meets, misses))
        return hits

    def _unlike(self, rows: NDArray[np.int64]) -> list[int]:
        """The places of the ranked rows that are the first with their names."""
        starts, names, first = self.store.packed.object_starts, self.store.packed.names, dict[frozenset[int], int]()
        for place, row in enumerate(rows.tolist()):
            first.setdefault(frozenset(names[starts[row] : starts[row + 1]].tolist()), place)
        return list(first.values())

    def _lead_their_bursts(self, rows: NDArray[np.int64], barred: list[int]) -> NDArray[np.bool_]:
        """Which of the ranked rows look unlike every better one and every barred one."""
        if self.store.looks is None or not isinstance(self.costs, SoftCosts) or self.costs.burst is None:
            return np.ones(len(rows), np.bool_)
        looks = self.store.looks[[*barred, *rows]]
        return ~np.tril(looks @ looks.T >= self.costs.burst, -1).any(axis=1)[len(barred) :]

    def _plan(self, query: Query) -> tuple[Weights, Plan, list[int]]:
        if isinstance(self.costs, SoftCosts):
            weights = soft_weights(query, self.costs, self.vocabulary)
        else:
            weights = plain_weights(query, self.costs)
        look = wanted_look(query, self.store, self.beliefs)
        return weights, *make_plan(weights, self.costs, self.vocabulary, self.beliefs, look)

    def _candidates(self, query: Query, weights: Weights, plan: Plan, k: int) -> NDArray[np.int64]:
        if len(self.store) <= max(_SMALL, 8 * k):
            return np.arange(len(self.store))
        rows = self._shortlist().rows(query.graph, weights, k)
        if not (len(plan.beliefs) or len(plan.doubts) or len(plan.look)):
            return rows
        # The shortlist sees only what the graphs draw, so the best pictures by all that they do not draw join it.
        costs = plan.doubts.astype(np.float64) if len(plan.doubts) else np.zeros(len(self.store))
        if len(plan.look):
            costs -= plan.look_weight * (self._pictures.looks @ plan.look)
        for term, weight in zip(plan.terms, plan.weights, strict=True):
            if term[BELIEF] >= 0:
                belief = plan.beliefs[term[BELIEF]]
                met = np.maximum(1 - belief if term[MOST] == 0 else belief, np.exp(-plan.surprise))
                costs -= weight * np.log(met) / plan.surprise
        return np.union1d(rows, np.argpartition(costs, _BELIEVED + k)[: _BELIEVED + k])

    def _shortlist(self) -> "Shortlist | PlainShortlist":
        """Made on first use, so that small galleries and training need no FAISS."""
        with self._building:
            if self._built is None:
                from scenehop.retrieval.plain_shortlist import PlainShortlist
                from scenehop.retrieval.shortlist import Shortlist

                if isinstance(self.costs, SoftCosts):
                    self._built = Shortlist(self.store, self.vocabulary, self.costs)
                else:
                    self._built = PlainShortlist(self.store, self.costs)
            return self._built


def searcher_of(gallery: Gallery) -> Searcher:
    """The one Searcher that all searches of a gallery share."""
    return gallery.derived(_searcher)


def _searcher(gallery: Gallery) -> Searcher:
    return Searcher(gallery, lambda word: import_module("scenehop.scenes.photos").embed_word(word))


def _misses_the_newest(hit: Hit) -> bool:
    newest = max((wish.turn for wish in (*hit.met, *hit.missed)), default=0)
    return any(wish.turn == newest for wish in hit.missed)
