"""Turns weighted terms into the tables of numbers that the rerank reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenehop.graph.kernel import Floats, Ints, find_links
from scenehop.language import lexicon
from scenehop.language.positions import POSITIONS, positions
from scenehop.retrieval.costs import Costs, SoftCosts
from scenehop.retrieval.labels import BROADER, Labels, Row, Vocabulary
from scenehop.retrieval.weights import Weights
from scenehop.wish import ANYTHING

# The columns of Plan.terms. NAME to CONVERSE are rows of the tables of credits; -1 stands for none.
# SHARED is 1 if all the counted things must be related to the same object, as the kites are that one girl holds.
_COLUMNS = 9
NODE, OTHER_NODE, NAME, OTHER_NAME, PREDICATE, CONVERSE, LEAST, MOST, SHARED = range(_COLUMNS)

_BITS = {position: 1 << n for n, position in enumerate(POSITIONS.values())}
_RANGES = np.array([position[1:] for position in _BITS], np.float64)
_NARROWER = 0.9  # in the context. A jeep meets the wish for a car, but a plain car is nearer
_ENCLOSING = "container or kitchenware or vehicle or furniture or building or setting"


class Plan(NamedTuple):
    terms: Ints  # [terms, columns]
    qualities: Ints  # [terms, most attributes, 2] a row of `attributes` and one of `predicates`: either will do
    placings: Ints  # [terms, most attributes] a bit for each of the `positions` that will do as well
    positions: Floats  # [positions, 4, 2] the ranges of a box
    weights: Floats
    spares: Floats  # [terms, 2] for one term a node: how far one thing, or a crowd, that answers to it is no extra
    wished: int  # the first terms, for which an object's score counts
    nodes: int
    links: Ints
    link_of: Ints  # [terms]
    names: NDArray[np.float32]  # [rows, the gallery's names] credits
    attributes: NDArray[np.float32]
    predicates: NDArray[np.float32]
    soft: bool  # whether a picture's other objects cost by their salience, or 1 each
    extra: float
    salience: float
    details: int  # how many attributes the query has, besides counts
    relations: int  # and how many relations
    surprise: float


class _Table:
    """Rows of credits, each stored once."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._numbers: dict[tuple[int, str, float, tuple[str, ...]], int] = {}
        self._rows: list[Row] = []
        self._near: list[float] = []

    def row(self, labels: Labels, word: str, near: float, but: tuple[str, ...] = ()) -> int:
        """The number of a word's row. It leaves out the labels that are, or could be, one of `but`."""
        number = self._numbers.setdefault((id(labels), word, near, but), len(self._rows))
        if number == len(self._rows):
            narrower = _NARROWER if near == 1 else 1.0
            row = np.ones(self._width, np.float32) if word == ANYTHING else labels.credits(word, narrower)
            self._rows.append(row * (labels.credits(lexicon.OR.join(but), 1.0) < BROADER) if but else row)
            self._near.append(near)
        return number

    def credits(self) -> NDArray[np.float32]:
        table = np.array(self._rows, np.float32).reshape(len(self._rows), self._width)
        return np.where(table < 1, table * np.array(self._near, np.float32)[:, None], table)


def make_plan(weights: Weights, costs: Costs, vocabulary: Vocabulary) -> tuple[Plan, list[int]]:
    """The plan, and the id of each of its nodes."""
    names, attributes = _Table(len(vocabulary.names.senses)), _Table(len(vocabulary.attributes.senses))
    predicates, words = _Table(len(vocabulary.predicates.senses)), lexicon.predicates()
    nodes: dict[int, int] = {}
    terms = []
    qualities = np.full(
        (len(weights.terms), max([1, *(len(t.part.attributes) for t in weights.terms)]), 2), -1, np.int32
    )
    placings = np.zeros(qualities.shape[:2], np.int32)
    for t, (part, _, near) in enumerate(weights.terms):
        term = [-1] * _COLUMNS
        if part.count:
            term[LEAST], term[MOST] = part.count
            near = 0.0
        for column, id in zip((NODE, OTHER_NODE), part.objects, strict=False):
            term[column] = nodes.setdefault(id, len(nodes))
        term[NAME] = names.row(vocabulary.names, part.name, near, part.but)
        for place, label in enumerate(part.attributes):
            qualities[t, place, 0] = attributes.row(vocabulary.attributes, label, near)
            qualities[t, place, 1] = predicates.row(vocabulary.verbs, label, 0.0)
            if t < weights.wished and isinstance(costs, SoftCosts):
                placings[t, place] = sum(_BITS[each] for each in {*positions(label)})
        if part.predicate:
            term[OTHER_NAME] = names.row(vocabulary.names, part.other, near)
            term[PREDICATE] = predicates.row(vocabulary.predicates, part.predicate, near)
            if t < weights.wished and words.canonical(part.predicate) == "with":  # whatever joins the two
                term[PREDICATE] = term[CONVERSE] = predicates.row(vocabulary.predicates, ANYTHING, near)
            elif converse := words.remark.get(words.canonical(part.predicate)):
                subject = part.other if part.passive else part.name
                term[CONVERSE] = predicates.row(vocabulary.predicates, _suiting(converse, subject), 0.0)
            if part.passive:
                term[PREDICATE], term[CONVERSE], term[SHARED] = term[CONVERSE], term[PREDICATE], 1
        terms.append(term)

    table = np.array(terms, np.int32).reshape(-1, _COLUMNS)
    ends = table[:, [NODE, NODE, OTHER_NODE]]
    links, link_of = find_links(np.ascontiguousarray(np.where(ends[:, 2:] < 0, 0, ends)), max(len(nodes), 1))
    soft = costs if isinstance(costs, SoftCosts) else SoftCosts(extra=1.0)
    context = [term.part for term in weights.terms[weights.wished :]]
    plan = Plan(
        terms=table,
        qualities=qualities,
        placings=placings,
        positions=_RANGES,
        weights=np.array([term.weight for term in weights.terms], np.float64),
        spares=_spares(weights),
        wished=weights.wished,
        nodes=len(nodes),
        links=links,
        link_of=link_of,
        names=names.credits(),
        attributes=attributes.credits(),
        predicates=predicates.credits(),
        soft=soft is costs,
        extra=float(soft.extra),
        salience=float(weights.salience),
        details=sum(not lexicon.quantity(label) for part in context for label in part.attributes),
        relations=sum(bool(part.predicate) for part in context),
        surprise=float(soft.surprise),
    )
    return plan, list(nodes)


def _spares(weights: Weights) -> Floats:
    """Whoever asks for a robot wants one rather than five, so of a crowd that nobody asked for, half stays extra."""
    parts = [term.part for term in weights.terms]
    counted = {part.objects for part in parts if any(map(lexicon.quantity, part.attributes))}
    spares, done = np.zeros((len(parts), 2)), set()
    for t, part in enumerate(parts):
        if part.objects and part.objects not in done and not (part.attributes or part.predicate):
            spares[t] = 1, 1 if part.objects in counted or part.name == ANYTHING else 0.5
            done.add(part.objects)
    return spares


def _suiting(converse: str, subject: str) -> str:
    """A converse less "wearing", if the subject cannot be worn: a man in a hat has it on, but not a man in a boat."""
    can_be_worn = lexicon.is_a(subject, "bag") or not lexicon.is_a(subject, _ENCLOSING)
    return converse if can_be_worn else converse.replace(" or wearing", "")
