"""The FAISS shortlist under plain costs, where a few names and attributes combine into all the objects there are.

In such a world nearly every picture has a cube and something red, so a bit stands for a whole kind of object, a name
with all its attributes. A last few bits give the number of objects.
"""

from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.graph import Graph
from scenehop.retrieval.bits import Bits
from scenehop.retrieval.costs import WILDCARD, PlainCosts

_LENGTH = 64
_MOST_KINDS, _COUNTS = 1024, 32
_VAGUE = 0.4  # what it is worth to fit an object with wildcards, which many kinds do


class PlainShortlist:
    def __init__(self, store: Store, costs: PlainCosts) -> None:
        packed, self._attribute = store.packed, costs.attribute
        attributes = [store.attributes[label] for label in packed.attributes.tolist()]
        kinds = [
            frozenset((store.names[name], *attributes[first:last]))
            for name, (first, last) in zip(
                packed.names.tolist(), pairwise(packed.attribute_starts.tolist()), strict=True
            )
        ]
        self._bits = {kind: n for n, (kind, _) in enumerate(Counter(kinds).most_common(_MOST_KINDS))}
        self._width = -(-len(self._bits) // 32) * 32  # of the kinds' bits
        self._having = {label: np.zeros(self._width, np.float32) for label in (*store.names, *store.attributes)}
        for kind, bit in self._bits.items():
            for label in kind:
                self._having[label][bit] = 1

        counts = np.diff(packed.object_starts)
        rows = np.concatenate([np.repeat(np.arange(len(store)), counts), np.arange(len(store))])
        bits = np.array([self._bits.get(kind, -1) for kind in kinds], np.int64)
        bits = np.concatenate([bits, self._width + np.minimum(counts, _COUNTS - 1)])
        rows, bits = rows[bits >= 0], bits[bits >= 0]
        codes = np.zeros((len(store), (self._width + _COUNTS) // 8), np.uint8)
        np.bitwise_or.at(codes, (rows, bits >> 3), (1 << (bits & 7)).astype(np.uint8))
        self._index = Bits(len(codes), lambda start, stop: codes[start:stop])

    def rows(self, graph: Graph, k: int) -> NDArray[np.int64]:
        """The rows with most of the graph's kinds of object, and as many objects."""
        fits = np.zeros(self._width, np.float32)
        for item in graph.objects:
            labels = frozenset((item.name, *item.attributes)) - {WILDCARD}
            misses = len(labels) - sum(self._having.get(label, 0) for label in labels)
            fit = np.maximum(1 - self._attribute * misses, 0) ** 3  # cubed, or near misses would add up to a match
            fits = np.maximum(fits, fit * (1 if labels in self._bits else _VAGUE))
        surplus = np.minimum(abs(np.arange(_COUNTS) - min(len(graph.objects), _COUNTS - 1)), 4)
        return self._index.best(np.concatenate([fits, -surplus], dtype=np.float32)[None], max(_LENGTH, 16 * k))
