"""The looks and the confidences of some pictures, each read from the store once."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery.store import Store

Rows = NDArray[np.int64]


class Measures:
    def __init__(self, store: Store, rows: Rows) -> None:
        self._store, self.rows = store, rows

    @cached_property
    def looks(self) -> NDArray[np.float32]:
        assert self._store.looks is not None
        return self._store.take(self._store.looks, self.rows)

    @cached_property
    def presence(self) -> NDArray[np.float16]:
        assert self._store.presence is not None
        return self._store.take(self._store.presence, self.rows)


def spread_over(count: int, most: int = 2048) -> Rows:
    """Evenly spaced rows, which stand for the first `count` in a gallery's statistics."""
    return np.unique(np.linspace(0, count - 1, most).astype(np.int64))


def union(*lists: Rows) -> Rows:
    """The rows of all the lists, each once, ascending. np.unique hashes them, which takes ten times as long."""
    rows = np.sort(np.concatenate(lists))
    return rows[np.diff(rows, prepend=-1) > 0]


def products(vectors: NDArray[np.float32], looks: NDArray[np.float32]) -> NDArray[np.float32]:
    """`vectors @ looks.T` on one thread. BLAS's threads spin on after `@`, which makes the models twice as slow."""
    return np.vecdot(vectors[..., None, :], looks)
