"""Each picture's look, confidences and hubness as one row of bits, and the weights of those bits for a query.

Each number of an embedding has three bits, which say how far it is from the gallery's mean. The rest of a parsed
photo's look weighs little in any query, and has one bit a number. The other bits are set where a name's confidence, or
the hubness, reaches a level. So one scan weighs them all together.
"""

import hashlib
import os
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from scenehop.cache import cache_folder
from scenehop.gallery.regions import HUBNESS
from scenehop.gallery.store import Store
from scenehop.models import texts
from scenehop.retrieval import bits
from scenehop.retrieval.labels import Row
from scenehop.retrieval.measures import Measures, spread_over
from scenehop.retrieval.name_bits import NameBits
from scenehop.retrieval.ranking import Ranking

_STEP = 0.586  # standard deviations between the eight levels of a number, which is the best for a normal distribution
_BETWEEN_HALVES = 2.72  # steps between the means of the two halves of that distribution
_HUBNESS_BITS = 16
_RANGE = 20  # the most that a name's bit may outweigh the look's heaviest: FAISS rounds the weights to 8 bits
_PIECE = 512  # rows that are turned into bits at a time
_LAYOUT = 8  # raise it when the bits change


class LookBits:
    def __init__(self, store: Store) -> None:
        # The sample stays the same until the gallery has doubled, and so do the bits of the pictures that it has.
        sampled = len(store) if len(store) < bits.SHARD else bits.SHARD << (len(store) // bits.SHARD).bit_length() - 1
        self._store, sample = store, Measures(store, spread_over(sampled))
        looks = np.zeros((1, 0), np.float32) if store.looks is None else sample.looks
        self._means = looks.mean(axis=0)
        self._steps = _STEP * looks.std(axis=0) + 1e-9
        self._names = NameBits(store, sample)
        is_parsed = store.presence is not None and not store.about.get("embedding")
        self._fine = min(texts.WIDTH, len(self._means)) if is_parsed else len(self._means)  # numbers with three bits
        self._first_name = len(self._means) + 2 * self._fine
        self._hubness = store.arrays.get(HUBNESS, np.zeros(len(store), np.float32))
        lowest, highest = np.quantile(self._hubness[sample.rows], [0.01, 0.99])
        self._hubs = np.linspace(lowest, highest, _HUBNESS_BITS + 1, dtype=np.float32)
        self._first_hub = self._first_name + self._names.width
        self._width = -(-(self._first_hub + _HUBNESS_BITS) // 32) * 32
        self._kept = cache_folder() / "shortlists" / _digest(os.fsencode(store.folder.resolve()))
        self._state = _digest(f"{_LAYOUT} {store.data.name} {sampled} {self._names.layout}".encode())

    def weights(self, ranking: Ranking) -> Row:
        """The vector whose inner product with a picture's bits is about what the picture saves."""
        vector = np.zeros(self._width, np.float32)
        fine, coarse = np.split(ranking.direction * self._steps, [self._fine])
        vector[: self._first_name] = np.concatenate([4 * fine, _BETWEEN_HALVES * coarse, 2 * fine, fine])
        most = _RANGE * np.abs(vector).max() or np.inf
        vector[self._first_name : self._first_hub] = self._names.weights(ranking.prices(), most)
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
            fine = levels[:, : self._fine]
            own[:, : self._first_name] = np.hstack([levels >= 4, fine & 2 > 0, fine & 1 > 0])
        own[:, self._first_name : self._first_hub] = self._names.bits(pictures)
        hubness = self._hubness[pictures.rows, None]
        own[:, self._first_hub :][:, :_HUBNESS_BITS] = hubness > (self._hubs[:-1] + self._hubs[1:]) / 2
        return own


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
