"""One query, made ready for one gallery: what any picture costs, and which wishes it meets. It knows no shortlist."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.graph.kernel import Floats, Ints
from scenehop.retrieval import staying, verdict
from scenehop.retrieval.beliefs import Beliefs, Rows
from scenehop.retrieval.costs import WILDCARD, Costs, SoftCosts
from scenehop.retrieval.labels import Row, Vocabulary
from scenehop.retrieval.looks import vector_of, wanted_look
from scenehop.retrieval.plan import make_plan
from scenehop.retrieval.qualities import Qualities
from scenehop.retrieval.query import Query
from scenehop.retrieval.rerank import Candidates, Pictures, rerank
from scenehop.retrieval.weights import Term, Weights, plain_weights, soft_weights
from scenehop.retrieval.wording import Wording
from scenehop.wish import ANYTHING, Kind, Wish

_PIECE = 2048  # rows whose embeddings are held at a time
_DECIDING = 0.15  # of a wish's weight
_DOUBLE = 0.1  # of a wish's weight: by how much a near-duplicate must be better to take the place of the one on screen


class Ranked(NamedTuple):
    distances: Floats
    rows: Rows
    mappings: Ints  # [rows, nodes] the place of each node's object in the picture's graph, or -1
    drawn: NDArray[np.bool_]  # [rows, terms] whether the graph meets each term

    def at(self, places: Rows) -> "Ranked":
        return Ranked(self.distances[places], self.rows[places], self.mappings[places], self.drawn[places])


class Ranking:
    def __init__(
        self,
        query: Query,
        store: Store,
        costs: Costs,
        vocabulary: Vocabulary,
        beliefs: Beliefs,
        qualities: Qualities,
        pictures: Pictures,
    ) -> None:
        self.query, self._store, self._vocabulary, self._beliefs = query, store, vocabulary, beliefs
        self._pictures, self._costs = pictures, costs if isinstance(costs, SoftCosts) else SoftCosts()
        self._qualities = qualities
        self.wording = Wording(query, store, beliefs, self._costs)
        self.weights = (
            self._soft_weights() if isinstance(costs, SoftCosts) else _judged(plain_weights(query, costs), query)
        )
        self._plan, self.nodes = make_plan(self.weights, costs, vocabulary)
        self._look = wanted_look(query, store, beliefs, self._costs)
        wished = self.weights.terms[: self.weights.wished]
        self._believed = {t: term for t, term in enumerate(wished) if self._is_believed(term.part)}
        self._surcharges: list[tuple[Row, float]] = []  # a look, and what it costs to be its picture or a duplicate
        self._surcharges = self._surcharges_of_the_shown()

    def nearest(self, candidates: Candidates, k: int) -> Ranked:
        """The k nearest candidates, in no order. With k for all of them, they are in their own."""
        return Ranked(*rerank(self._plan, self._pictures, candidates, k))

    def candidates(self, rows: Rows) -> Candidates:
        """Ascending rows, with all that their graphs do not say."""
        beliefs, offsets = np.zeros((self.weights.wished, len(rows)), np.float32), np.zeros(len(rows))
        for t, term in self._believed.items():
            beliefs[t] = self._beliefs.of(term.part.name, rows)
        for start in range(0, len(rows) if self.wording or self._look is not None else 0, _PIECE):
            offsets[start : start + _PIECE] = self._offsets(rows[start : start + _PIECE])
        offsets += self._costs.wish * self._qualities.costs(self.query, rows)
        return Candidates(rows, beliefs, offsets)

    def chances(self, ranked: Ranked) -> Floats:
        """The probability [rows, wishes] that each ranked picture meets each of the query's wishes."""
        wishes, rows, wording = self.query.wishes, ranked.rows, self.wording
        chances = ranked.drawn[:, : len(wishes)].astype(np.float64)
        if self._store.looks is None and self._store.presence is None:
            return chances
        fits = dict(zip(wording.turns, wording.fits(rows).tolist(), strict=True))
        terms = self.weights.terms[: self.weights.wished]
        judged = np.empty((len(rows), len(terms)))
        for t, (wish, _, _) in enumerate(terms):
            beliefs = self._beliefs.of(wish.name, rows).tolist() if t in self._believed else None
            exact, fit = self._is_exact(wish), fits.get(wish.turn)
            for n, drawn in enumerate(ranked.drawn[:, t].tolist()):
                belief = None if beliefs is None else beliefs[n]
                evidence = verdict.Evidence(drawn, exact, belief, fit and fit[n], wording.richness.get(wish.turn, 0.0))
                judged[n, t] = verdict.chance(wish, evidence)
        things = [(t, term.part) for t, term in enumerate(terms) if term.part.is_about_a_thing]
        for t, wish in enumerate(wishes):  # a detail is no likelier than the things that it is about
            chances[:, t] = judged[:, [t, *(n for n, thing in things if _is_about(wish, thing))]].min(axis=1)
        return chances

    def likeliest(self, rows: Rows, count: int) -> Rows:
        """The `count` rows that pay least for all but their graphs and regions, which take ten times as long."""
        if len(rows) <= count:
            return rows
        costs = self._costs.wish * self._qualities.costs(self.query, rows) + self.wording.hubness_costs(rows)
        if self._store.looks is not None:
            costs -= _inner_products(self._store.looks, rows, self.direction)
        for term in self._believed.values():
            costs += self._price(term, self._beliefs.of(term.part.name, rows))
        return rows[np.argpartition(costs, count)[:count]]

    @cached_property
    def direction(self) -> Row:
        """The vector whose inner product with a picture's look is about what the words and the wanted look save it."""
        if self._store.looks is None:
            return np.zeros(0, np.float32)
        return self.wording.direction(self._beliefs.sampled_looks) + (
            np.float32(0) if self._look is None else self._look
        )

    def prices(self) -> list[tuple[int, Callable[[Row], Row]]]:
        """For each thing that is wished for or ruled out: its column of the confidences, and what each one costs."""
        terms, own_columns = self._believed.values(), self._beliefs.own_columns
        return [(column, partial(self._price, term)) for term in terms for column in own_columns(term.part.name)]

    def needs_the_graphs(self) -> bool:
        """Whether a wish that neither the confidences nor the words stand for weighs enough to decide the order."""
        wished = enumerate(self.weights.terms[: self.weights.wished])
        return any(term.weight >= _DECIDING * self._costs.wish for t, term in wished if t not in self._believed)

    def _price(self, term: Term, beliefs: Row) -> Row:
        chances = (1 - beliefs if term.part.absent else beliefs).clip(1e-9)
        return term.weight * np.minimum(-np.log(chances) / self._costs.surprise, 1)

    def _soft_weights(self) -> Weights:
        """The terms' weights, less what the words say as well or a parser cannot be trusted with."""
        costs, weights = self._costs, soft_weights(self.query, self._costs, self._vocabulary)

        def share(t: int, part: Wish) -> float:
            if t >= weights.wished:
                return 1.0 if self.query.leans else costs.apart
            if part.absent:
                return 1.0
            described = costs.described ** self.wording.richness.get(part.turn, 0.0)
            return described * (costs.detail if part.attributes or part.predicate else 1.0)

        terms = [term._replace(weight=term.weight * share(t, term.part)) for t, term in enumerate(weights.terms)]
        return weights._replace(terms=terms)

    def _is_believed(self, wish: Wish) -> bool:
        """Whether there are probabilities for a wish. One that would need a text pass of its own goes by the words."""
        if not wish.is_about_a_thing:
            return False
        if not wish.absent and wish.turn in self.wording.richness and self._beliefs.needs_the_model(wish.name):
            return False
        return self._beliefs.knows(wish.name)

    def _is_exact(self, wish: Wish) -> bool:
        """Whether a graph that does not meet the wish proves that its picture does not."""
        if self._store.presence is not None:
            return False
        words = self._vocabulary
        labels = [(words.names, wish.name), (words.names, wish.other), (words.predicates, wish.predicate)]
        labels += [(words.attributes, label) for label in wish.attributes]
        return not self._beliefs.reads_text or all(
            (kind.credits(each, 1.0) == 1).any() for kind, each in labels if each
        )

    def _offsets(self, rows: Rows) -> Row:
        assert self._store.looks is not None
        looks, costs = self._store.looks[rows], self._costs
        offsets = self.wording.costs(rows, looks)
        if self._look is not None:
            offsets += np.linalg.norm(self._look) - looks @ self._look
        if costs.burst is not None:
            for look, surcharge in self._surcharges:
                offsets += surcharge * (looks @ look >= costs.burst)
            if isinstance(id := self.query.look, str) and (here := vector_of(id, self._store)) is not None:
                offsets += _DOUBLE * costs.wish * ((looks @ here >= costs.burst) & (rows != self._store.row(id)))
        return offsets

    def _surcharges_of_the_shown(self) -> list[tuple[Row, float]]:
        query, store = self.query, self._store
        since = {store.row(id): turn for id, turn in staying.questioned(query).items() if id in store}
        if store.presence is None or store.looks is None or not since:
            return []
        ranked = self.nearest(self.candidates(np.array(sorted(since))), len(since))
        return [
            (store.looks[row], staying.surcharge(query, since[row], chances, self.wording.richness, self._costs))
            for row, chances in zip(ranked.rows.tolist(), self.chances(ranked).tolist(), strict=True)
        ]


def _judged(weights: Weights, query: Query) -> Weights:
    """The weights with a term in front for each wish, which costs nothing and shows whether it is met."""
    anything = {WILDCARD: ANYTHING}.get
    wishes = [replace(w, name=anything(w.name, w.name), other=anything(w.other, w.other)) for w in query.wishes]
    return weights._replace(terms=[*(Term(wish, 0.0, 0.0) for wish in wishes), *weights.terms], wished=len(wishes))


def _is_about(detail: Wish, thing: Wish) -> bool:
    if detail.absent or thing.absent:
        return False
    return thing.name == detail.name if detail.kind is Kind.COUNT else not {*thing.objects}.isdisjoint(detail.objects)


@njit(cache=True, nogil=True, fastmath=True)
def _inner_products(looks: NDArray[np.float32], rows: Rows, vector: Row) -> Row:
    """`looks[rows] @ vector`, without copying the rows."""
    products = np.empty(len(rows), np.float32)
    for n in range(len(rows)):
        total, look = np.float32(0), looks[rows[n]]
        for at in range(len(look)):
            total += look[at] * vector[at]
        products[n] = total
    return products
