"""The FAISS index: rows of bits, searched by their inner product with vectors of weights.

On the CPU it is a product quantiser whose 16 centroids are the 16 patterns of four bits, which FAISS scans with SIMD.
GPU FAISS has no such scan and needs none: there the same bits go into a flat index of half floats.
"""

import ctypes
import mmap
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from scenehop.retrieval.indexes import Index, faiss, flat_on_gpu
from scenehop.retrieval.measures import union

Codes = Callable[[int, int], NDArray[np.uint8]]  # of the rows from one to another: eight bits a byte, the lowest first

SHARD = 50_000  # rows that are built and scanned together, by one core
_SHARE, _FEW = 4, 256  # a shard may give so many times its share of a list, and so many rows of any
_UNPACKED = 10_000  # rows that are held as floats at a time, on their way to the GPU
_MADV_COLLAPSE = 25
_Result = TypeVar("_Result")


class Bits:
    def __init__(self, rows: int, codes: Codes, *, one_vector: bool = False) -> None:
        """An index that will only be searched by `one_vector` at a time is laid out to be read sooner."""

        def shard(start: int) -> Index:
            span = start, min(start + SHARD, rows)
            return Index(lambda: _cpu_index(codes(*span), block), lambda gpu: _gpu_index(gpu, codes(*span)))

        self._starts, block = np.arange(0, rows, SHARD), 128 if one_vector else 32  # rows that FAISS scans at once
        self._shards = on_all_cores(shard, self._starts.tolist())

    def best(self, vectors: NDArray[np.float32], length: int) -> NDArray[np.int64]:
        """The rows that are among the best `length` for any of the vectors, in ascending order.

        No shard gives far more than its share of a long list, as every row that it keeps slows its scan.
        """
        of_each = min(length, max(_SHARE * length // len(self._shards), _FEW))
        scores, rows = (np.hstack([*each]) for each in self._search(vectors, of_each))
        rows = np.take_along_axis(rows, np.argsort(-scores, kind="stable")[:, :length], axis=1)
        return union(rows[rows >= 0])

    def best_of_each_shard(
        self, vector: NDArray[np.float32], length: int
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The best `length` rows of each shard, and their scores, the highest first."""
        scores, rows = self._search(vector[None], min(length, SHARD))
        scores, rows = scores[rows >= 0], rows[rows >= 0]
        order = np.argsort(-scores)
        return rows[order], scores[order]

    def _search(self, vectors: NDArray[np.float32], length: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Scores and rows [shards, vectors, length]. Where a shard has too few rows, the rest are -1."""
        found = on_all_cores(lambda shard: shard.search(vectors, length), self._shards)
        scores, rows = (np.stack(each) for each in zip(*found, strict=True))
        return scores, np.where(rows < 0, -1, rows + self._starts[:, None, None])


def on_all_cores(work: Callable[[Any], _Result], pieces: Iterable[Any]) -> list[_Result]:
    """Does the work on each piece, with FAISS held to one thread for each.

    faiss.IndexShards cannot hold its workers to that, and would read a shard once for each vector. The caller does
    every piece that no helper has begun, so it never waits behind the work of others.
    """
    pieces, threads = list(pieces), faiss.omp_get_max_threads()
    offers = [_helpers(os.getpid()).submit(work, piece) for piece in pieces[:-1]]
    faiss.omp_set_num_threads(1)
    try:
        own = {n: work(pieces[n]) for n in reversed(range(len(pieces))) if n == len(offers) or offers[n].cancel()}
        return [own[n] if n in own else offers[n].result() for n in range(len(pieces))]
    finally:
        faiss.omp_set_num_threads(threads)
        for offer in offers:
            offer.cancel()


@cache
def _helpers(_process: int) -> ThreadPoolExecutor:
    """A thread for each core but the caller's. A forked process needs its own."""
    return ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1), initializer=lambda: faiss.omp_set_num_threads(1))


def _cpu_index(codes: NDArray[np.uint8], block: int) -> Any:
    width = 8 * codes.shape[1]
    plain = faiss.IndexPQ(width, width // 4, 4, faiss.METRIC_INNER_PRODUCT)
    patterns = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(np.float32)
    faiss.copy_array_to_vector(np.tile(patterns.ravel(), width // 4), plain.pq.centroids)
    plain.is_trained = True
    plain.add_sa_codes(codes)
    index: Any = faiss.IndexPQFastScan(plain, block)  # type: ignore[call-arg, arg-type, unused-ignore]
    index.orig_codes = None  # it points into `plain`, which is about to be freed
    if sys.platform == "linux":  # a scan waits on memory, and huge pages save it a fifth; a refusal does no harm
        start = int(index.codes.data()) // mmap.PAGESIZE * mmap.PAGESIZE
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(index.codes.size()), _MADV_COLLAPSE)
    return index


def _gpu_index(resources: Any, codes: NDArray[np.uint8]) -> Any:
    index = flat_on_gpu(resources, 8 * codes.shape[1])
    for piece in np.array_split(codes, len(codes) // _UNPACKED + 1):
        index.add(np.unpackbits(piece, axis=1, bitorder="little").astype(np.float32))
    return index
