"""Exact search by embeddings, for the callers that need every picture's score and not only the best."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenehop.retrieval.bits import on_all_cores
from scenehop.retrieval.indexes import GPU_MOST, Index, faiss

Vectors = NDArray[np.float32]


class Flat:
    """Flat FAISS indexes, each so short that a GPU gives all its rows."""

    def __init__(self, vectors: Vectors) -> None:
        self._rows, width = vectors.shape
        self._shards = [
            Index(
                partial(_filled, shard, lambda: faiss.IndexFlatIP(width)),
                partial(_filled, shard, lambda resources: faiss.GpuIndexFlatIP(resources, width)),
            )
            for shard in np.split(vectors, range(GPU_MOST, self._rows, GPU_MOST))
        ]

    def products(self, vector: Vectors) -> Vectors:
        """Each row's inner product with the vector."""
        products = np.zeros((len(self._shards), length := min(self._rows, GPU_MOST)), np.float32)
        found = on_all_cores(lambda shard: shard.search(vector[None], length), self._shards)
        for own, (scores, rows) in zip(products, found, strict=True):
            own[rows[rows >= 0]] = scores[rows >= 0]
        return products.ravel()[: self._rows]


def _filled(vectors: Vectors, make: Any, *arguments: Any) -> Any:
    index = make(*arguments)
    index.add(vectors)
    return index
