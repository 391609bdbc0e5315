"""The FAISS shortlist by all that graphs do not draw: the user's words, the wanted look and a parser's confidences.

Among many pictures the best are nearly tied, so it narrows in steps, each more exact and slower than the last:

1. FAISS scans every picture's bits.
2. The best fall into families of look-alikes. A few of each, and the very best, get a nearly exact estimate.
3. How far a family's estimates are from its scores gives a guess, and a doubt, for each of its other members.
   Those that could still win get an estimate too, until none is left.

The numbers below were chosen with `benchmarks/turns.py --photos`, against the first hit of a full scan.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.graph.kernel import Floats
from scenehop.retrieval.bits import SHARD, Bits, on_all_cores
from scenehop.retrieval.families import Signatures
from scenehop.retrieval.look_bits import LookBits
from scenehop.retrieval.measures import Rows, union
from scenehop.retrieval.ranking import Ranking

_SCANNED, _OF_A_SHARD = 10_240, (512, 2048)  # rows that step 1 keeps in all; of each shard, at least and at most
_OF_THE_SEARCHED = 1024  # rows that it keeps at least, when only some pictures are searched
_LEADERS, _ROWS_A_LEADER = (64, 128), 40  # at least and at most; and between those
_FIRST, _SAMPLED = 64, 512  # of the scan's best: those that all get an estimate, and those of which some do
_MOST_ESTIMATED = 6144
_SHARED_OUT = 160  # rows from which a second core is worth its overhead
_DOUBT = 4.5  # standard deviations by which a guess may be wrong; the errors have heavy tails
_REMEMBERED = 4  # scans, as the question that follows a turn searches by the same weights
_RERANKED = 60  # and two for each hit


class LookShortlist:
    def __init__(self, store: Store) -> None:
        self._pictures, self._layout = len(store), LookBits(store)
        self._signatures = Signatures(store)
        self._bits = Bits(len(store), self._codes, one_vector=True)
        self._scan = lru_cache(_REMEMBERED)(partial(_scan, self._bits))

    def rows(self, ranking: Ranking, k: int, among: Rows | None) -> Rows:
        """Rows that very likely hold the k nearest pictures, of all or of the rows `among`."""
        rows, scores = self._scanned(ranking, k, among)
        if len(rows) <= (kept := _RERANKED + 2 * k):
            return rows

        most = int(np.clip(len(rows) // _ROWS_A_LEADER, *_LEADERS))
        leaders, family = self._signatures.families(rows, most)
        places, estimates = _estimated(scores, family, lambda some: ranking.estimates(rows[some]), kept)
        places = places[np.argsort(estimates)]
        unlike = places[np.isin(places, leaders)][: 2 * k]  # in case the best are all near-duplicates
        return rows[union(places[:kept], unlike)]

    def _scanned(self, ranking: Ranking, k: int, among: Rows | None) -> tuple[Rows, NDArray[np.float32]]:
        """The best rows by their bits, and about what each one saves, the most first."""
        weights, enough = self._layout.weights(ranking).tobytes(), max(_OF_THE_SEARCHED, 4 * k)
        length = max(int(np.clip(_SCANNED * SHARD // self._pictures, *_OF_A_SHARD)), 4 * k)
        if among is None:
            return self._scan(weights, length)
        length = max(length, 2 * enough * min(self._pictures, SHARD) // len(among))
        while True:  # those that are searched may fit worse than most
            rows, scores = self._scan(weights, length)
            if (searched := np.isin(rows, among)).sum() >= enough or length >= SHARD:
                return rows[searched], scores[searched]
            length *= 4

    def _codes(self, start: int, stop: int) -> NDArray[np.uint8]:
        """A shard's bits. The first of each row are kept as the picture's signature."""
        codes = self._layout.codes(start, stop)
        self._signatures.sign(start, codes)
        return codes


def _scan(bits: Bits, weights: bytes, length: int) -> tuple[Rows, NDArray[np.float32]]:
    return bits.best_of_each_shard(np.frombuffer(weights, np.float32), length)


def _estimated(
    scores: NDArray[np.float32], family: Rows, estimate: Callable[[Rows], Floats], least: int
) -> tuple[Rows, Floats]:
    """The places of the `least` likeliest rows and of all that could win, and their estimates."""

    def add(more: Rows) -> tuple[Rows, Floats]:
        halves = on_all_cores(estimate, np.array_split(more, 1 + (len(more) >= _SHARED_OUT)))
        return np.concatenate([places, more]), np.concatenate([estimates, *halves])

    places, estimates = np.arange(0), np.zeros(0)
    places, estimates = add(union(np.arange(min(_FIRST, len(scores))), _samples(family)))
    most = min(max(_MOST_ESTIMATED, len(places) + least), len(scores))
    while len(places) < most:
        usual, doubt = _by_family(estimates + scores[places], family[places])
        hopes = (usual - _DOUBT * doubt)[family] - scores
        hopes[places] = np.inf
        hopeful = min(int((hopes < estimates.min()).sum()), len(places))
        if not (count := min(max(hopeful, least), most - len(places))):
            break
        places, estimates = add(np.argpartition(hopes, count - 1)[:count])
        least = 0
    return places, estimates


def _samples(family: Rows) -> Rows:
    """The places of each family's first row, and of a few more of the likely families.

    The first may owe its place to a bit that another name set, and so make its family look worse than it is.
    """
    order = np.argsort(family[:_SAMPLED].astype(np.int16), kind="stable")
    nth = np.arange(len(order)) - np.searchsorted(family[order], family[order]) + 1
    firsts = np.unique(family.astype(np.int16), return_index=True)[1]
    return union(firsts, order[nth & nth - 1 == 0])  # the 2nd, 4th, 8th and so on


def _by_family(values: Floats, family: Rows) -> tuple[Floats, Floats]:
    """Each family's mean and standard deviation. The fewer values it has, the nearer that is to the others'."""
    counts = np.bincount(family)
    means = np.bincount(family, values) / counts
    squares = np.bincount(family, (values - means[family]) ** 2)
    pooled = squares.sum() / max(len(values) - len(counts), 1)
    return means, np.sqrt((squares + 2 * pooled) / (counts + 1))
