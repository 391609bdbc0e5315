"""Reads rows of an array from its file, and not through its memory map.

For each row that is touched, the system maps up to 2 MB. A few searches would make a huge array resident, and
mapping takes longer than reading.
"""

import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, types
from numpy.typing import NDArray

from scenehop.gallery.manifest import Damaged

_pread: Any = types.ExternalFunction("pread", types.intp(types.intc, types.uintp, types.uintp, types.int64))
_advise: Any = types.ExternalFunction("posix_fadvise", types.intc(types.intc, types.int64, types.int64, types.intc))


class Unmapped:
    def __init__(self, path: Path, array: NDArray[Any]) -> None:
        self._path, self._array, self._file = path, array, os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def take(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        taken = np.empty((len(rows), self._array.strides[0]), np.uint8)
        starts, pieces = rows * taken.shape[1], taken
        if len(rows) and (np.diff(rows) == 1).all():
            starts, pieces = starts[:1], taken.reshape(1, -1)
        elif hasattr(os, "posix_fadvise"):
            _announce(self._file, starts, taken.shape[1], os.POSIX_FADV_WILLNEED)
        if not _read(self._file, starts, pieces):
            raise Damaged(f"The gallery's file {self._path} can no longer be read.")
        return taken.view(self._array.dtype).reshape(len(rows), *self._array.shape[1:])


@njit(cache=True, nogil=True)
def _announce(file: int, starts: NDArray[np.int64], width: int, advice: int) -> None:
    """Has the disk fetch all the rows at once. Where they are not in memory, that is ten times as fast as in turn."""
    for start in starts:
        _advise(np.intc(file), start, width, np.intc(advice))


@njit(cache=True, nogil=True)  # a loop in Python would wait for the GIL after every row
def _read(file: int, starts: NDArray[np.int64], taken: NDArray[np.uint8]) -> bool:
    width = taken.shape[1]
    for n, start in enumerate(starts):
        if _pread(np.intc(file), taken[n].ctypes.data, np.uintp(width), start) != width:
            return False
    return True
