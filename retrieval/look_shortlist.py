"""The FAISS shortlist by all that graphs do not draw: the user's words, the wanted look and a parser's confidences.

Among many pictures the best are nearly tied, so it narrows in steps, each more exact and slower than the last:

1. FAISS scans every picture's bits.
2. The best fall into families of look-alikes. What its graph and regions cost a family's leader is a guess for all.
3. In the order of those guesses, pictures get an estimate from their exact look, confidences and graph, until
   no guess that is left could be wrong enough to win.

The numbers below were chosen with `benchmarks/turns.py --photos`, against the first hit of a full scan.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.graph.kernel import Floats
from scenehop.retrieval import families
from scenehop.retrieval.bits import SHARD, Bits, on_all_cores
from scenehop.retrieval.look_bits import LookBits
from scenehop.retrieval.measures import Rows
from scenehop.retrieval.ranking import Ranking

_SCANNED, _SCANNED_OF_FEW = 1024, 2048  # rows that step 1 keeps of each shard, and of each of up to four
_LEADERS, _ROWS_A_LEADER = (64, 256), 80  # at least and at most; and between those
_BATCH, _MOST_ESTIMATED = 256, 6144
_DOUBT = 5.5  # standard deviations by which a guess may be wrong; the errors have heavy tails
_RERANKED = 60  # and two for each hit


class LookShortlist:
    def __init__(self, store: Store) -> None:
        self._pictures, self._layout = len(store), LookBits(store)
        self._signatures = np.zeros((len(store), families.WORDS), np.uint64)
        self._signed = 0 if store.looks is None else min(store.looks.shape[1] // 8, 8 * families.WORDS)  # bytes
        self._bits = Bits(len(store), self._codes, one_vector=True)

    def rows(self, ranking: Ranking, k: int, among: Rows | None) -> Rows:
        """Rows that very likely hold the k nearest pictures, of all or of the rows `among`."""
        rows, scores = self._scanned(ranking, k, among)
        if len(rows) <= (kept := _RERANKED + 2 * k):
            return rows

        most = int(np.clip(len(rows) // _ROWS_A_LEADER, *_LEADERS))
        leaders, family = families.families(self._signatures.take(rows, axis=0), 8 * self._signed, most)
        of_leaders = on_all_cores(
            lambda costs: costs(rows[leaders]), (ranking.graph_costs, ranking.wording.region_costs)
        )
        by_graph, by_regions = (_inherited(each, family) for each in of_leaders)
        guesses = by_graph + by_regions - scores

        places, estimates = _estimated(guesses, lambda some: ranking.estimates(rows[some]) + by_regions[some], kept)
        unlike = leaders[np.argsort(guesses[leaders])[: 2 * k]]  # in case the best are all near-duplicates
        return rows[np.union1d(places[np.argsort(estimates)[:kept]], unlike)]

    def _scanned(self, ranking: Ranking, k: int, among: Rows | None) -> tuple[Rows, NDArray[np.float32]]:
        """The best rows by their bits, and about what each one saves, the most first."""
        weights, enough = self._layout.weights(ranking), max(_SCANNED, 4 * k)
        length = max(enough, _SCANNED_OF_FEW * (self._pictures <= 4 * SHARD))
        if among is None:
            return self._bits.best_of_each_shard(weights, length)
        length = max(length, 2 * enough * min(self._pictures, SHARD) // len(among))
        while True:  # those that are searched may fit worse than most
            rows, scores = self._bits.best_of_each_shard(weights, length)
            if (searched := np.isin(rows, among)).sum() >= enough or length >= SHARD:
                return rows[searched], scores[searched]
            length *= 4

    def _codes(self, start: int, stop: int) -> NDArray[np.uint8]:
        """A shard's bits. The first of each row are kept as the picture's signature."""
        codes = self._layout.codes(start, stop)
        self._signatures.view(np.uint8)[start:stop, : self._signed] = codes[:, : self._signed]
        return codes


def _inherited(of_leaders: NDArray[np.floating], family: Rows) -> Floats:
    """Each row's leader's value, or the leaders' median for a row of no family."""
    return np.where(family == families.NONE, np.median(of_leaders), of_leaders[family]).astype(np.float64)


def _estimated(guesses: Floats, estimate: Callable[[Rows], Floats], least: int) -> tuple[Rows, Floats]:
    """The places of the best guesses, at least `least` and as many as could win, and their estimates."""
    order = np.argsort(guesses)[: max(_MOST_ESTIMATED, least)]
    done, estimates = 0, np.zeros(0)
    while done < len(order):
        batch = order[done : max(done + _BATCH, done * 3 // 2, least)]
        estimates = np.concatenate([estimates, *on_all_cores(estimate, np.array_split(batch, 2))])
        done += len(batch)
        errors = estimates - guesses[order[:done]]
        if guesses[batch[-1]] + errors.mean() - _DOUBT * errors.std() > estimates.min():
            break
    return order[:done], estimates
