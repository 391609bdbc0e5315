"""The weighted GED from a query's plan to each candidate picture, compiled.

Each term is worth its weight times a credit from 0 to 1. This module fills the kernel's tables with those credits, and
adds what does not depend on the mapping: counts, absences, and what each candidate pays for its embeddings.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenehop.graph.kernel import Floats, Ints, best_mapping, compiled, find_links, inlined
from scenehop.graph.packed import Packed
from scenehop.retrieval.plan import CONVERSE, LEAST, MOST, NAME, NODE, OTHER_NAME, OTHER_NODE, PREDICATE, SHARED, Plan

TIE = 1e-6  # distances closer than this are equal, and the earlier row comes first
_DETAILS = (
    0.02  # the most that a picture pays for more attributes and relations than the query has: it only breaks ties
)
_BUDGET = 500_000  # of the kernel for one picture, about a millisecond


class Pictures(NamedTuple):
    graphs: Packed
    boxes: Floats  # [objects, 4] NaN where there is none
    sizes: NDArray[np.float32]  # [objects]
    scores: Floats  # [objects] NaN where there is none
    rarities: NDArray[np.float32]  # [names]
    counts: Ints  # [attributes] how many things each stands for


class Candidates(NamedTuple):
    rows: NDArray[np.int64]  # among equals, `rerank` keeps the first
    beliefs: NDArray[np.float32]  # [wished terms, rows] the probability of each term's thing; 0 if it is not known
    offsets: Floats  # [rows] what each pays besides its graph


@compiled
def rerank(
    plan: Plan, pictures: Pictures, candidates: Candidates, k: int, only_bounds: bool
) -> tuple[Floats, NDArray[np.int64], Ints, NDArray[np.bool_]]:
    """The k nearest candidates: their distances, rows, node mappings, and which terms their graphs meet.

    With `only_bounds` and k for all, it gives each one's distance as if no two nodes wanted the same object.
    """
    terms, nodes, rows = len(plan.terms), plan.nodes, candidates.rows
    starts, relation_starts = pictures.graphs.object_starts, pictures.graphs.relation_starts
    most = 0
    for row in rows:
        most = max(most, starts[row + 1] - starts[row])
    distances, found = np.full(k, np.inf), np.full(k, -1)
    mappings, met = np.empty((k, nodes), np.int32), np.empty((k, terms), np.bool_)
    fits, others = np.empty((terms, most)), np.empty((terms, most))  # of each term's subject and far end to each object
    savings, extras, meets = np.empty((nodes, most)), np.empty(most), np.empty(terms, np.bool_)
    worst = 0
    beliefs = np.zeros(terms)
    for n, row in enumerate(rows):
        if candidates.offsets[n] > distances[worst] - TIE:
            continue
        for t in range(len(candidates.beliefs)):
            beliefs[t] = candidates.beliefs[t, n]
        first, m = starts[row], starts[row + 1] - starts[row]
        relations = pictures.graphs.relations[relation_starts[row] : relation_starts[row + 1]]
        _fit(plan, pictures, first, m, relations, fits, others)
        cost, bound = _price(plan, pictures, row, m, relations, beliefs, fits, others, savings, extras, meets)
        cost += candidates.offsets[n]
        if only_bounds:
            distances[n], worst = cost - bound, n + 1  # the next place is still empty, so no row is passed over
            continue
        if cost - bound > distances[worst] - TIE:
            continue
        links, link_of = find_links(relations, m)
        link_savings = _link_savings(plan, relations, len(links), link_of, fits, others)
        floor = max(cost - distances[worst], 0.0)
        saving, mapping, _ = best_mapping(savings[:, :m].copy(), plan.links, links, link_savings, floor, TIE, _BUDGET)
        if cost - saving > distances[worst] - TIE:
            continue
        for t in range(terms):
            node, other = plan.terms[t, NODE], plan.terms[t, OTHER_NODE]
            if node >= 0 and mapping[node] >= 0 and fits[t, mapping[node]] == 1:
                far = mapping[other] if other >= 0 else 0
                meets[t] |= other < 0 or (far >= 0 and _relates(plan, t, relations, mapping[node], far, others) == 1)
        distances[worst], found[worst] = max(cost - saving, 0.0), row
        mappings[worst], met[worst] = mapping, meets
        worst = worst + 1 if worst + 1 < k and found[worst + 1] < 0 else _last(distances, found)
    return distances, found, mappings, met


@compiled
def _last(distances: Floats, rows: NDArray[np.int64]) -> int:
    last = 0
    for n in range(len(rows)):
        if distances[n] > distances[last] + (-TIE if rows[n] > rows[last] else TIE):
            last = n
    return last


@inlined
def _fit(plan: Plan, pictures: Pictures, first: int, m: int, relations: Ints, fits: Floats, others: Floats) -> None:
    """The credit of each object for the name and attributes of each term, and for the name at its far end."""
    graphs = pictures.graphs
    for t in range(len(plan.terms)):
        name, other = plan.terms[t, NAME], plan.terms[t, OTHER_NAME]
        for j in range(m):
            fits[t, j] = plan.names[name, np.uint32(graphs.names[np.uint64(first + j)])]
        for j in range(m if other >= 0 else 0):
            others[t, j] = plan.names[other, np.uint32(graphs.names[np.uint64(first + j)])]
        for q in range(plan.qualities.shape[1]):
            for j in range(m if plan.qualities[t, q, 0] >= 0 else 0):
                if fits[t, j] > 0:
                    best = np.float32(_stands(plan, plan.placings[t, q], pictures.boxes, first + j))
                    for at in range(graphs.attribute_starts[first + j], graphs.attribute_starts[first + j + 1]):
                        best = max(best, plan.attributes[plan.qualities[t, q, 0], graphs.attributes[at]])
                    for r in range(len(relations) if best < 1 else 0):
                        if relations[r, 0] == j:
                            best = max(best, plan.predicates[plan.qualities[t, q, 1], relations[r, 1]])
                    fits[t, j] = np.float32(fits[t, j]) * best


@compiled
def placed(plan: Plan, pictures: Pictures, most: int) -> NDArray[np.int64]:
    """Up to `most` objects for each position that is asked for, which have its term's name and stand there."""
    names, found, count = pictures.graphs.names, np.empty(most * np.count_nonzero(plan.placings), np.int64), 0
    for (t, _), placing in np.ndenumerate(plan.placings):
        enough = count + most
        for item in range(len(names) if placing else 0):
            if plan.names[plan.terms[t, NAME], names[item]] == 1 and _stands(plan, int(placing), pictures.boxes, item):
                found[count], count = item, count + 1
                if count == enough:
                    break
    return found[:count]


@inlined
def _stands(plan: Plan, placing: int, boxes: Floats, item: int) -> bool:
    """Whether an object's box is in any of the positions whose bits are set."""
    stands = False
    for at in range(len(plan.positions) if placing else 0):
        left, top, right, bottom = boxes[item, 0], boxes[item, 1], boxes[item, 2], boxes[item, 3]
        measures = (left + right) / 2, (top + bottom) / 2, bottom, (right - left) * (bottom - top)
        fits = placing >> at & 1 == 1
        for n in range(len(measures)):
            fits &= plan.positions[at, n, 0] <= measures[n] <= plan.positions[at, n, 1]
        stands |= fits
    return stands


@inlined
def _price(
    plan: Plan,
    pictures: Pictures,
    row: int,
    m: int,
    relations: Ints,
    beliefs: Floats,
    fits: Floats,
    others: Floats,
    savings: Floats,
    extras: Floats,
    meets: NDArray[np.bool_],
) -> tuple[float, float]:
    """The cost with nothing mapped, and a bound on what a mapping saves. Fills `savings` and begins `meets`."""
    first, cost, bound = pictures.graphs.object_starts[row], 0.0, 0.0
    salience = plan.salience
    for j in range(m):
        extras[j] = pictures.sizes[first + j] * pictures.rarities[pictures.graphs.names[first + j]]
        salience += extras[j]
    for j in range(m):
        extras[j] = plan.extra * extras[j] / salience if plan.soft else plan.extra
        cost += extras[j]
        for i in range(plan.nodes):
            savings[i, j] = 0.0

    for t in range(len(plan.terms)):
        node, other, weight = plan.terms[t, NODE], plan.terms[t, OTHER_NODE], plan.weights[t]
        belief = beliefs[t]
        if node < 0:
            miss, meets[t] = _count(plan, t, pictures, first, m, relations, fits, others, belief)
            cost += weight * miss
            continue
        unmapped = 1 - _surprise(belief, plan.surprise)  # the credit for a thing that the graph does not draw
        cost, meets[t] = cost + weight * (1 - unmapped), False
        if other >= 0 and other != node:
            best = 0.0
            for r in range(len(relations)):
                best = max(best, _carries(plan, t, relations, r, 0, fits, others))
                best = max(best, _carries(plan, t, relations, r, 2, fits, others))
            bound += weight * best
            continue
        for j in range(m):
            credit = fits[t, j]
            if credit > 0:
                if other == node:
                    credit *= _relates(plan, t, relations, j, j, others)
                if t < plan.wished and pictures.scores[first + j] < 1:
                    credit *= 1 - _surprise(pictures.scores[first + j], plan.surprise)
                savings[node, j] += weight * max(credit - unmapped, 0.0)

    for t in range(len(plan.terms)):
        for j in range(m if plan.spares[t, 0] else 0):
            if fits[t, j] > 0:
                spared = plan.spares[t, int(_things(pictures, first + j) > 1)]
                savings[plan.terms[t, NODE], j] += spared * extras[j] * fits[t, j]
    for i in range(plan.nodes):
        best = 0.0
        for j in range(m):
            best = max(best, savings[i, j])
        bound += best

    starts = pictures.graphs.attribute_starts
    unasked = max(starts[first + m] - starts[first] - plan.details, 0) + max(len(relations) - plan.relations, 0)
    cost += _DETAILS * unasked / (unasked + 10) if plan.soft else 0.0
    return cost, bound


@inlined
def _count(
    plan: Plan,
    t: int,
    pictures: Pictures,
    first: int,
    m: int,
    relations: Ints,
    fits: Floats,
    others: Floats,
    belief: float,
) -> tuple[float, bool]:
    """How far a picture misses a count or an absence, from 0 to 1, and whether it meets it."""
    off, likeliest, shared = math.inf, belief, plan.terms[t, SHARED] == 1 and m > 0
    for far in range(0 if shared else -1, m if shared else 0):
        total = 0
        for j in range(m):
            if fits[t, j] == 1 and (plan.terms[t, OTHER_NAME] < 0 or _relates(plan, t, relations, j, far, others) == 1):
                total += _things(pictures, first + j)
                likeliest = max(likeliest, pictures.scores[first + j] if pictures.scores[first + j] < 1 else 1.0)
        off = min(off, max(plan.terms[t, LEAST] - total, total - plan.terms[t, MOST], 0))
    if plan.terms[t, MOST] == 0:
        return _surprise(1 - likeliest, plan.surprise), off == 0
    return (0.6 + 0.4 * off / (off + 2) if off else 0.0), off == 0


@inlined
def _things(pictures: Pictures, item: int) -> int:
    """How many things an object stands for."""
    things = 1
    for at in range(pictures.graphs.attribute_starts[item], pictures.graphs.attribute_starts[item + 1]):
        things = max(things, pictures.counts[pictures.graphs.attributes[at]])
    return things


@inlined
def _surprise(probability: float, most: float) -> float:
    return min(-math.log(probability) / most, 1.0) if probability > 0 else 1.0


@inlined
def _carries(plan: Plan, t: int, relations: Ints, r: int, subject: int, fits: Floats, others: Floats) -> float:
    """The credit of relation r for term t, if the term's subject is the end in column `subject`."""
    row = plan.terms[t, CONVERSE if subject else PREDICATE]
    if row < 0:
        return 0.0
    return plan.predicates[row, relations[r, 1]] * fits[t, relations[r, subject]] * others[t, relations[r, 2 - subject]]


@inlined
def _relates(plan: Plan, t: int, relations: Ints, j: int, far: int, others: Floats) -> float:
    """The credit of term t's predicate and far end, from object j to object `far`, or to any if that is negative."""
    best = 0.0
    for r in range(len(relations)):
        for subject in (0, 2):
            row, end = plan.terms[t, CONVERSE if subject else PREDICATE], relations[r, 2 - subject]
            if row >= 0 and relations[r, subject] == j and (far < 0 or end == far):
                best = max(best, plan.predicates[row, relations[r, 1]] * others[t, end])
    return best


@compiled
def _link_savings(plan: Plan, relations: Ints, links: int, link_of: Ints, fits: Floats, others: Floats) -> Floats:
    savings, credits = np.zeros((len(plan.links), links, 2)), np.empty((links, 2))
    for t in range(len(plan.terms)):
        if plan.link_of[t] >= 0:
            credits[:] = 0.0
            ascending = plan.terms[t, NODE] < plan.terms[t, OTHER_NODE]
            for r in range(len(relations)):
                for subject in (0, 2):
                    if link_of[r] >= 0:
                        flip = int(ascending != (relations[r, subject] < relations[r, 2 - subject]))
                        credit = _carries(plan, t, relations, r, subject, fits, others)
                        credits[link_of[r], flip] = max(credits[link_of[r], flip], credit)
            for link in range(links):
                for flip in range(2):
                    savings[plan.link_of[t], link, flip] += plan.weights[t] * credits[link, flip]
    return savings
