"""Each picture's look, confidences and hubness as one row of bits, and the weights of those bits for a query.

Each number of a look has three bits, which say how far it is from the gallery's mean. The other bits are set where a
name's confidence, or the hubness, reaches a level. So one scan weighs them all together.
"""

import hashlib
import os
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from scenehop.cache import cache_folder
from scenehop.gallery.regions import HUBNESS
from scenehop.gallery.store import Store
from scenehop.retrieval import bits
from scenehop.retrieval.labels import Row
from scenehop.retrieval.measures import Measures, spread_over
from scenehop.retrieval.ranking import Ranking

_STEP = 0.586  # standard deviations between the eight levels of a number, which is the best for a normal distribution
_LEVELS = np.array([0.05, 0.3, 0.6, 0.85], np.float16)  # of a confidence
_OWN_BITS = 624  # for the names and levels that most pictures reach
_SHARED_BITS = 384  # for all the others, which are too rare to get in one another's way
_HUBNESS_BITS = 16
_RANGE = 20  # the most that a name's bit may outweigh the look's heaviest: FAISS rounds the weights to 8 bits
_PIECE = 512  # rows that are turned into bits at a time
_LAYOUT = 5  # raise it when the bits change


class LookBits:
    def __init__(self, store: Store) -> None:
        # The sample stays the same until the gallery has doubled, and so do the bits of the pictures that it has.
        sampled = len(store) if len(store) < bits.SHARD else bits.SHARD << (len(store) // bits.SHARD).bit_length() - 1
        self._store, sample = store, Measures(store, spread_over(sampled))
        looks = np.zeros((1, 0), np.float32) if store.looks is None else sample.looks
        self._means = looks.mean(axis=0)
        self._steps = _STEP * looks.std(axis=0) + 1e-9
        self._name_bits = 3 * len(self._means) + _name_bits(
            np.zeros((1, 0)) if store.presence is None else sample.presence
        )
        self._hubness = store.arrays.get(HUBNESS, np.zeros(len(store), np.float32))
        lowest, highest = np.quantile(self._hubness[sample.rows], [0.01, 0.99])
        self._hubs = np.linspace(lowest, highest, _HUBNESS_BITS + 1, dtype=np.float32)
        self._first_hub = int(self._name_bits.max(initial=3 * len(self._means) - 1)) + 1
        self._width = -(-(self._first_hub + _HUBNESS_BITS) // 32) * 32
        self._kept = cache_folder() / "shortlists" / _digest(os.fsencode(store.folder.resolve()))
        self._state = _digest(f"{_LAYOUT} {store.data.name} {sampled}".encode())

    def weights(self, ranking: Ranking) -> Row:
        """The vector whose inner product with a picture's bits is about what the picture saves."""
        vector = np.zeros(self._width, np.float32)
        vector[: 3 * len(self._means)] = np.outer([4, 2, 1], ranking.direction * self._steps).ravel()
        most, bounds = _RANGE * np.abs(vector).max() or np.inf, np.array([1e-3, *_LEVELS, 1], np.float32)
        for column, price in ranking.prices():
            savings = -np.diff(price(np.sqrt(bounds[:-1] * bounds[1:])))
            np.add.at(vector, self._name_bits[:, column], savings.clip(-most, most))
        vector[self._first_hub :][:_HUBNESS_BITS] = -np.diff(ranking.wording.hubness_costs(self._hubs))
        return vector

    def codes(self, start: int, stop: int) -> NDArray[np.uint8]:
        """The bits of a shard. A full one is kept in the cache folder, as making it reads every embedding."""
        if stop - start < bits.SHARD:
            return self._codes(start, stop)
        last = self._codes(stop - 1, stop).tobytes()  # a copy that was put back may since have grown another way
        path = self._kept / f"{self._state}-{start}-{_digest(last)}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(path)
        codes = self._codes(start, stop)
        with suppress(OSError):  # a full or read-only disk only makes the next opening as slow as this one
            self._kept.mkdir(parents=True, exist_ok=True)
            for old in set(self._kept.iterdir()) - set(self._kept.glob(f"{self._state}-*")):
                old.unlink(missing_ok=True)
            np.save(unfinished := path.with_suffix(f".{os.getpid()}.npy"), codes)
            unfinished.replace(path)
        return codes

    def _codes(self, start: int, stop: int) -> NDArray[np.uint8]:
        pieces = np.array_split(np.arange(start, stop), (stop - start) // _PIECE + 1)
        return np.vstack([np.packbits(self._bits(Measures(self._store, rows)), 1, "little") for rows in pieces])

    def _bits(self, pictures: Measures) -> NDArray[np.bool_]:
        own = np.zeros((len(pictures.rows), self._width), np.bool_)
        if self._means.size:
            levels = ((pictures.looks - self._means) / self._steps + 4).clip(0, 7).astype(np.uint8)
            own[:, : 3 * len(self._means)] = np.hstack([levels >= 4, levels & 2 > 0, levels & 1 > 0])
        if self._name_bits.size:
            chances = pictures.presence.view(np.int16)  # ordered as the half floats are, and compared far faster
            rows, columns = np.divmod(np.flatnonzero(chances >= _LEVELS.view(np.int16)[0]), chances.shape[1])
            levels, places = np.nonzero(chances[rows, columns] >= _LEVELS.view(np.int16)[:, None])
            own[rows[places], self._name_bits[levels, columns[places]]] = True
        hubness = self._hubness[pictures.rows, None]
        own[:, self._first_hub :][:, :_HUBNESS_BITS] = hubness > (self._hubs[:-1] + self._hubs[1:]) / 2
        return own


def _name_bits(chances: NDArray[np.floating]) -> NDArray[np.int64]:
    """The bit [levels, columns] of each level of each name, given a sample of the confidences."""
    reached = (chances.astype(np.float32) >= _LEVELS[:, None, None]).sum(axis=1)
    ranks = np.argsort(-reached, axis=None, kind="stable").argsort().reshape(reached.shape)
    return np.where(ranks < _OWN_BITS, ranks, _OWN_BITS + (ranks - _OWN_BITS) % _SHARED_BITS)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
