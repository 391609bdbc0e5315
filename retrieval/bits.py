"""The FAISS index: rows of bits, searched by their inner product with vectors of weights.

On the CPU it is a product quantiser whose 16 centroids are the 16 patterns of four bits, which FAISS scans with SIMD.
GPU FAISS has no such scan and needs none: there the same bits go into a flat index of half floats.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from scenehop.models.pretrained import may_use_gpu

Codes = Callable[[int, int], NDArray[np.uint8]]  # of the rows from one to another: eight bits a byte, the lowest first

_MOST_FROM_A_GPU = 2048
_SHARD = 40_000  # rows that are worth a core of their own


def device() -> str:
    return "cuda" if may_use_gpu() and faiss.get_num_gpus() else "cpu"


class Bits:
    def __init__(self, rows: int, codes: Codes) -> None:
        self._on_gpu = device() == "cuda"
        self._index: Any = _gpu_index(codes(0, rows)) if self._on_gpu else _Shards(rows, codes)
        self._one_at_a_time = threading.Lock()  # a GPU index is not safe even for concurrent reads

    def best(self, vectors: NDArray[np.float32], length: int) -> NDArray[np.int64]:
        """The rows that are among the best `length` for any of the vectors, in ascending order."""
        if self._on_gpu:
            with self._one_at_a_time:
                rows = self._index.search(vectors, min(length, _MOST_FROM_A_GPU))[1]
        else:
            rows = self._index.best(vectors, length)
        return np.unique(rows[rows >= 0])


class _Shards:
    """Each core builds and scans a shard of a large index."""

    def __init__(self, rows: int, codes: Codes) -> None:
        count = max(min(os.cpu_count() or 1, rows // _SHARD), 1)
        self._starts = [rows * n // count for n in range(count + 1)]
        with ThreadPoolExecutor(count) as pool:
            self._indexes = list(pool.map(lambda span: _cpu_index(codes(*span)), pairwise(self._starts)))

    def best(self, vectors: NDArray[np.float32], length: int) -> NDArray[np.int64]:
        # FAISS's own threads would each read the whole shard for one vector, and then spin on the editor's cores.
        with ThreadPoolExecutor(len(self._indexes), initializer=lambda: faiss.omp_set_num_threads(1)) as pool:
            scores, rows = zip(*pool.map(lambda index: index.search(vectors, length), self._indexes), strict=True)
        found = np.hstack([np.where(own < 0, -1, own + start) for own, start in zip(rows, self._starts, strict=False)])
        return np.take_along_axis(found, np.argsort(-np.hstack(scores), kind="stable")[:, :length], 1)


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


def _gpu_index(codes: NDArray[np.uint8]) -> Any:
    config = faiss.GpuIndexFlatConfig()
    config.useFloat16 = True
    index = faiss.GpuIndexFlatIP(faiss.StandardGpuResources(), 8 * codes.shape[1], config)
    for piece in np.array_split(codes, len(codes) // 20_000 + 1):
        index.add(np.unpackbits(piece, axis=1, bitorder="little").astype(np.float32))
    return index
