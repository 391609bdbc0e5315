"""One query, made ready for one gallery: what any picture costs, and which wishes it meets. It knows no shortlist."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.graph.kernel import Floats, Ints
from scenehop.language.positions import positions
from scenehop.retrieval import staying, verdict
from scenehop.retrieval.beliefs import Beliefs
from scenehop.retrieval.costs import WILDCARD, Costs, SoftCosts
from scenehop.retrieval.labels import Row, Vocabulary
from scenehop.retrieval.looks import vector_of, wanted_look
from scenehop.retrieval.measures import Measures, Rows, products
from scenehop.retrieval.plan import make_plan
from scenehop.retrieval.qualities import Qualities
from scenehop.retrieval.query import Query
from scenehop.retrieval.rerank import Candidates, Pictures, placed, rerank
from scenehop.retrieval.weights import Term, Weights, plain_weights, soft_weights
from scenehop.retrieval.wording import Wording
from scenehop.wish import ANYTHING, Kind, Wish

_PIECE = 256  # rows whose looks are read at a time, and fit in the cache of a core
_PLACED = 256  # things that join a shortlist for each position that is wished for
_BOXES_ASKED = 256  # objects that tell whether a gallery has boxes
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
        self._here = vector_of(query.look, store) if isinstance(query.look, str) else None
        wished = self.weights.terms[: self.weights.wished]
        self._believed = {t: term for t, term in enumerate(wished) if self._is_believed(term.part)}
        self._surcharges: list[tuple[Row, float]] = []  # a look, and what it costs to be its picture or a duplicate
        self._surcharges = self._surcharges_of_the_shown()

    def nearest(self, candidates: Candidates, k: int) -> Ranked:
        """The k nearest candidates, in no order. With k for all of them, they are in their own."""
        return Ranked(*rerank(self._plan, self._pictures, candidates, k, False))

    def candidates(self, rows: Rows) -> Candidates:
        """The rows, with all that their graphs do not say."""
        beliefs, offsets = np.zeros((self.weights.wished, len(rows)), np.float32), np.zeros(len(rows))
        has_offsets = bool(self.wording) or self._look is not None
        for start in range(0, len(rows) if has_offsets or self._believed else 0, _PIECE):
            pictures = Measures(self._store, rows[piece := slice(start, start + _PIECE)])
            beliefs[:, piece] = self._beliefs_of(pictures)
            if has_offsets:
                offsets[piece] = self._offsets(pictures)
        offsets += self._costs.wish * self._qualities.costs(self.query, rows)
        return Candidates(rows, beliefs, offsets)

    def distances(self, rows: Rows) -> Floats:
        return self.nearest(self.candidates(rows), len(rows)).distances

    def estimates(self, rows: Rows) -> Floats:
        """A close lower bound on each row's distance."""
        return rerank(self._plan, self._pictures, self.candidates(rows), len(rows), True)[0]

    def placed(self) -> Rows:
        """The first few rows that have a thing where a wish asks for it, of which a shortlist knows nothing."""
        objects = placed(self._plan, self._pictures, _PLACED)
        return np.searchsorted(self._store.packed.object_starts, objects, side="right") - 1

    def chances(self, ranked: Ranked) -> Floats:
        """The probability [rows, wishes] that each ranked picture meets each of the query's wishes."""
        wishes, pictures, wording = self.query.wishes, Measures(self._store, ranked.rows), self.wording
        chances = ranked.drawn[:, : len(wishes)].astype(np.float64)
        if self._store.looks is None and self._store.presence is None:
            return chances
        fits = dict(zip(wording.turns, wording.fits(pictures).tolist(), strict=True))
        terms = self.weights.terms[: self.weights.wished]
        judged = np.empty((len(ranked.rows), len(terms)))
        for t, (wish, _, _) in enumerate(terms):
            beliefs = self._beliefs.of(wish.name, pictures).tolist() if t in self._believed else None
            exact, fit = self._is_exact(wish), fits.get(wish.turn)
            for n, drawn in enumerate(ranked.drawn[:, t].tolist()):
                belief = None if beliefs is None else beliefs[n]
                evidence = verdict.Evidence(drawn, exact, belief, fit and fit[n], wording.richness.get(wish.turn, 0.0))
                judged[n, t] = verdict.chance(wish, evidence)
        things = [(t, term.part) for t, term in enumerate(terms) if term.part.is_about_a_thing]
        for t, wish in enumerate(wishes):  # a detail is no likelier than the things that it is about
            chances[:, t] = judged[:, [t, *(n for n, thing in things if _is_about(wish, thing))]].min(axis=1)
        return chances

    @cached_property
    def direction(self) -> Row:
        """The vector whose inner product with a picture's look is about what that look saves it."""
        if self._store.looks is None:
            return np.zeros(0, np.float32)
        direction = self.wording.direction(self._beliefs.sample.looks)
        for wish, weight, _ in self._believed.values():
            if not wish.absent:  # at even odds, log p rises half as fast as the log-odds
                direction += weight / self._costs.surprise / 2 * self._beliefs.rising(wish.name)
        return direction if self._look is None else direction + self._look

    def prices(self) -> list[tuple[str, Callable[[Row], Row]]]:
        """For each thing that is wished for or ruled out: the parser's name for it, and what each confidence costs."""
        terms, parsed_names = self._believed.values(), self._beliefs.parsed_names
        return [(name, partial(self._price, term)) for term in terms for name in parsed_names(term.part.name)]

    def needs_the_graphs(self) -> bool:
        """Whether a wish that the confidences do not stand for weighs enough to decide the order.

        It must outweigh the spread of what looks save, or the best pictures by graph alone would never win.
        """
        wished = enumerate(self.weights.terms[: self.weights.wished])
        weight = max((term.weight for t, term in wished if t not in self._believed), default=0.0)
        if weight < _DECIDING * self._costs.wish:
            return False
        return not self.direction.any() or bool(weight >= products(self.direction, self._beliefs.sample.looks).std())

    def _beliefs_of(self, pictures: Measures) -> NDArray[np.float32]:
        beliefs = np.zeros((self.weights.wished, len(pictures.rows)), np.float32)
        for t, term in self._believed.items():
            beliefs[t] = self._beliefs.of(term.part.name, pictures)
        return beliefs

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
        if not wish.is_about_a_thing or wish.but:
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
        has_boxes = np.isfinite(self._store.boxes[:_BOXES_ASKED]).any()
        labels += [(words.attributes, label) for label in wish.attributes if not (has_boxes and positions(label))]
        return not self._beliefs.reads_text or all(
            (kind.credits(each, 1.0) == 1).any() for kind, each in labels if each
        )

    def _offsets(self, pictures: Measures) -> Row:
        looks, costs = pictures.looks, self._costs
        offsets = self.wording.costs(pictures)
        if self._look is not None:
            offsets += np.linalg.norm(self._look) - products(self._look, looks)
        if costs.burst is not None:
            for look, surcharge in self._surcharges:
                offsets += surcharge * (products(look, looks) >= costs.burst)
            if self._here is not None:
                others = pictures.rows != self._store.row(str(self.query.look))
                offsets += _DOUBLE * costs.wish * ((products(self._here, looks) >= costs.burst) & others)
        return offsets

    def _surcharges_of_the_shown(self) -> list[tuple[Row, float]]:
        query, store = self.query, self._store
        since = {store.row(id): turn for id, turn in staying.questioned(query).items() if id in store}
        if store.presence is None or store.looks is None or not since:
            return []
        ranked = self.nearest(self.candidates(np.array(sorted(since))), len(since))
        judged = zip(
            ranked.rows.tolist(), store.take(store.looks, ranked.rows), self.chances(ranked).tolist(), strict=True
        )
        return [
            (look, staying.surcharge(query, since[row], chances, self.wording.richness, self._costs))
            for row, look, chances in judged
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
