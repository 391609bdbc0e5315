"""A picture's confidences as bits: one is set for each level that the confidence in a name reaches.

As in the ranking, a name's confidence is the highest among its kinds, be it the parser's or that of a drawn object.
"""

import zlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.retrieval.beliefs import columns_by_name
from scenehop.retrieval.labels import Row
from scenehop.retrieval.measures import Measures, Rows

# They crowd towards 1 because a search's subject can weigh so much that 90% loses to 97%.
_LEVELS = np.array([0.05, 0.15, 0.3, 0.45, 0.6, 0.72, 0.82, 0.9, 0.96], np.float16)
_OWN_BITS = 752  # for the names and levels that most pictures reach
_SHARED_BITS = 512  # for all the others, which are too rare to get in one another's way


class NameBits:
    def __init__(self, store: Store, sample: Measures) -> None:
        self._store, columns = store, columns_by_name(store)
        self.layout = zlib.crc32(ascii(columns).encode())  # changes when the lexicon does
        self._numbers = {name: number for number, name in enumerate(columns)}
        parsed = {name: column for column, name in enumerate(store.about.get("vocabulary", ()))}
        self._drawn = np.array([parsed.get(name, -1) for name in store.names], np.int64)  # the column of each label
        names = [list[int]() for _ in store.about.get("vocabulary", ()) if columns]
        for number, kinds in enumerate(columns.values()):
            for column in kinds:
                names[column].append(number)
        most = max(map(len, names), default=0)
        self._names = np.array([np.resize(each, most) for each in names], np.int64)  # [columns, most] that each is

        reached = np.zeros((len(sample.rows), len(_LEVELS), len(columns)), np.bool_)
        if columns:
            reached[self._reached(sample)] = True
        counts = reached.sum(axis=0) + 1e-3
        ranks = np.argsort(-counts, axis=None, kind="stable").argsort().reshape(counts.shape)
        self._bits = np.where(ranks < _OWN_BITS, ranks, _OWN_BITS + (ranks - _OWN_BITS) % _SHARED_BITS)
        self._meant = counts / np.bincount(self._bits.ravel(), counts.ravel())[self._bits]  # of the bit's uses
        self.width = min(ranks.size, _OWN_BITS + _SHARED_BITS)

    def bits(self, pictures: Measures) -> NDArray[np.bool_]:
        bits = np.zeros((len(pictures.rows), self.width), np.bool_)
        if self.width:
            places, levels, names = self._reached(pictures)
            bits[places, self._bits[levels, names]] = True
        return bits

    def weights(self, prices: list[tuple[str, Callable[[Row], Row]]], most: float) -> Row:
        """What each bit saves of the prices, up to `most` for a name."""
        weights, bounds = np.zeros(self.width, np.float32), np.array([1e-3, *_LEVELS, 1], np.float32)
        for name, price in prices:
            savings = -np.diff(price(np.sqrt(bounds[:-1] * bounds[1:])))
            # A picture that gains by another name's bit is soon found out. One that paid for it would be lost.
            savings = np.where(savings < 0, savings * self._meant[:, self._numbers[name]], savings)
            np.add.at(weights, self._bits[:, self._numbers[name]], savings.clip(-most, most))
        return weights

    def _reached(self, pictures: Measures) -> tuple[Rows, Rows, Rows]:
        """The places of pictures, and the levels that they reach of which names, as indices that broadcast."""
        chances, packed = pictures.presence.copy(), self._store.packed
        firsts, lasts = packed.object_starts[pictures.rows], packed.object_starts[pictures.rows + 1]
        places = np.repeat(np.arange(len(firsts)), lasts - firsts)
        objects = np.arange(len(places)) + (lasts - np.cumsum(lasts - firsts))[places]
        columns, scores = self._drawn[packed.names[objects]], np.fmin(self._store.scores[objects], 1)
        np.maximum.at(chances, (places[columns >= 0], columns[columns >= 0]), scores[columns >= 0])

        chances, steps = chances.view(np.int16), _LEVELS.view(np.int16)  # in the same order, and compared far faster
        places, columns = np.divmod(np.flatnonzero(chances >= steps[0]), chances.shape[1])
        levels, found = np.nonzero(chances[places, columns] >= steps[:, None])
        return places[found, None], levels[:, None], self._names[columns[found]]
