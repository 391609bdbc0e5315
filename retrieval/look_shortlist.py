"""The FAISS shortlist by all that graphs do not draw: the user's words, the wanted look and a parser's confidences.

A picture is a row of bits: two for each number of its look, which say how far that is from the gallery's mean, and one
or more for each name, set where its confidence reaches a level. So one scan weighs them all together.
"""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from scenehop.cache import cache_folder
from scenehop.gallery.store import Store
from scenehop.retrieval.beliefs import Beliefs, Rows
from scenehop.retrieval.bits import Bits
from scenehop.retrieval.labels import Row

Price = Callable[[Row], Row]  # what a wish costs at each of some confidences

_LEVEL = 0.3  # of the bit that every name has
_FINER_LEVELS = 0.003, 0.02, 0.1, 0.7, 0.9
_FINER_BITS = 500  # for the names and levels that divide the gallery most evenly
_RANGE = 6  # the most that a name's bit may outweigh the look's heaviest: FAISS rounds the weights to 8 bits
_PIECE = 512  # rows that are turned into bits at a time
_KEPT_FROM = 200_000  # pictures from which the bits are kept on disk, as making them reads every embedding
_LAYOUT = 3  # raise it when the bits change


class LookShortlist:
    def __init__(self, store: Store, beliefs: Beliefs) -> None:
        self._store = store
        looks = np.zeros((1, 0), np.float32) if store.looks is None else beliefs.sampled_looks
        self._means = looks.mean(axis=0)
        self._steps = looks.std(axis=0)  # between four levels, which is the best for a normal distribution
        self._columns, self._levels = _levels(store, beliefs.sample)
        self._width = -(-(2 * len(self._means) + len(self._columns)) // 32) * 32
        codes = self._kept_codes() if len(store) >= _KEPT_FROM else None
        self._bits = Bits(len(store), self._codes if codes is None else lambda start, stop: codes[start:stop])

    def rows(self, direction: Row, wishes: Sequence[tuple[int, Price]], length: int) -> Rows:
        """The rows with the best sum of their look's inner product with `direction` and what the wishes save them.

        A wish is its column of the confidences, and its price.
        """
        vector, first = np.zeros(self._width, np.float32), 2 * len(self._means)
        vector[:first] = np.outer([2, 1], direction * self._steps).ravel()
        most = _RANGE * np.abs(vector).max() or np.inf
        for column, price in wishes:
            bits = np.flatnonzero(self._columns == column)
            bounds = np.array([1e-3, *self._levels[bits], 1], np.float32)
            vector[first + bits] -= np.diff(price(np.sqrt(bounds[:-1] * bounds[1:]))).clip(-most, most)
        return self._bits.best(vector[None], length)

    def _codes(self, start: int, stop: int) -> NDArray[np.uint8]:
        looks, presence, first = self._store.looks, self._store.presence, 2 * len(self._means)
        codes, bits = np.empty((stop - start, self._width // 8), np.uint8), np.zeros((_PIECE, self._width), np.bool_)
        for at in range(start, stop, _PIECE):
            piece, own = slice(at, min(at + _PIECE, stop)), bits[: min(_PIECE, stop - at)]
            if looks is not None:
                deviations = looks[piece] - self._means
                own[:, : first // 2] = above = deviations > 0
                own[:, first // 2 : first] = above == (np.abs(deviations, out=deviations) > self._steps)
            if presence is not None:  # half floats of one sign are ordered as their bits are, which compare far faster
                chances = presence[piece].view(np.int16).take(self._columns, axis=1)
                own[:, first : first + len(self._columns)] = chances >= self._levels.view(np.int16)
            codes[at - start : piece.stop - start] = np.packbits(own, axis=1, bitorder="little")
        return codes

    def _kept_codes(self) -> NDArray[np.uint8]:
        """The codes of all rows, from the cache folder if this state of the gallery has been searched before."""
        gallery = hashlib.sha256(os.fsencode(self._store.folder.resolve())).hexdigest()[:16]
        path = cache_folder() / "shortlists" / f"{gallery}-{_LAYOUT}-{self._store.version}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(path, "r")
        codes = self._codes(0, len(self._store))
        with suppress(OSError):  # a full or read-only disk only makes the next opening as slow as this one
            path.parent.mkdir(parents=True, exist_ok=True)
            for old in path.parent.glob(f"{gallery}-*"):
                old.unlink()
            np.save(unfinished := path.with_suffix(f".{os.getpid()}.npy"), codes)
            unfinished.replace(path)
        return codes


def _levels(store: Store, sample: Rows) -> tuple[NDArray[np.int64], NDArray[np.float16]]:
    """The column and the level of each bit of the confidences, the lowest levels first."""
    if store.presence is None:
        return np.zeros(0, np.int64), np.zeros(0, np.float16)
    levels, chances = np.sort([_LEVEL, *_FINER_LEVELS]), store.presence[sample].astype(np.float32)
    unevenness = np.abs(np.stack([(chances >= level).mean(axis=0) for level in levels]) - 0.5)  # [levels, columns]
    unevenness[levels == _LEVEL] = -1
    chosen = np.sort(np.argsort(unevenness, axis=None, kind="stable")[: chances.shape[1] + _FINER_BITS])
    return chosen % chances.shape[1], levels[chosen // chances.shape[1]].astype(np.float16)
