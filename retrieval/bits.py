"""The FAISS index: rows of bits, searched by their inner product with vectors of weights.

On the CPU it is a product quantiser whose 16 centroids are the 16 patterns of four bits, which FAISS scans with SIMD.
GPU FAISS has no such scan and needs none: there the same bits go into a flat index of half floats.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenehop.retrieval.indexes import Index, faiss, flat_on_gpu

Codes = Callable[[int, int], NDArray[np.uint8]]  # of the rows from one to another: eight bits a byte, the lowest first

_SHARD = 40_000  # rows that are worth a core of their own
_UNPACKED = 20_000  # rows that are held as floats at a time, on their way to the GPU


class Bits:
    def __init__(self, rows: int, codes: Codes) -> None:
        self._index = Index(lambda: _Shards(rows, codes), lambda resources: _gpu_index(resources, codes(0, rows)))

    def best(self, vectors: NDArray[np.float32], length: int) -> NDArray[np.int64]:
        """The rows that are among the best `length` for any of the vectors, in ascending order."""
        rows = self._index.search(vectors, length)[1]
        return np.unique(rows[rows >= 0])


class _Shards:
    """A large index in pieces, each built and scanned by a core of its own.

    faiss.IndexShards cannot hold its workers to one OpenMP thread, so each shard would be read once for each vector.
    That takes a third more CPU time on a million rows.
    """

    def __init__(self, rows: int, codes: Codes) -> None:
        count = max(min(os.cpu_count() or 1, rows // _SHARD), 1)
        self._starts = [rows * n // count for n in range(count + 1)]
        with self._pool(count) as pool:
            self._indexes = list(pool.map(lambda span: _cpu_index(codes(*span)), pairwise(self._starts)))

    def search(self, vectors: NDArray[np.float32], k: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        with self._pool(len(self._indexes)) as pool:
            scores, rows = zip(*pool.map(lambda index: index.search(vectors, k), self._indexes), strict=True)
        found = [np.where(own < 0, -1, own + start) for own, start in zip(rows, self._starts, strict=False)]
        return faiss.merge_knn_results(np.stack(scores), np.stack(found), keep_max=True)

    @staticmethod
    def _pool(threads: int) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(threads, initializer=lambda: faiss.omp_set_num_threads(1))


def _cpu_index(codes: NDArray[np.uint8]) -> Any:
    width = 8 * codes.shape[1]
    plain = faiss.IndexPQ(width, width // 4, 4, faiss.METRIC_INNER_PRODUCT)
    patterns = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(np.float32)
    faiss.copy_array_to_vector(np.tile(patterns.ravel(), width // 4), plain.pq.centroids)
    plain.is_trained = True
    plain.add_sa_codes(codes)
    index: Any = faiss.IndexPQFastScan(plain)  # type: ignore[call-arg, arg-type, unused-ignore]
    index.orig_codes = None  # it points into `plain`, which is about to be freed
    return index


def _gpu_index(resources: Any, codes: NDArray[np.uint8]) -> Any:
    index = flat_on_gpu(resources, 8 * codes.shape[1])
    for piece in np.array_split(codes, len(codes) // _UNPACKED + 1):
        index.add(np.unpackbits(piece, axis=1, bitorder="little").astype(np.float32))
    return index
