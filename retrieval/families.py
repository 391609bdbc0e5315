"""Groups a shortlist into families of look-alikes, such as the photos of one room or of one event.

A large family can fill the top of a shortlist. Its members have similar regions and graphs, so a few of them tell
what those will cost the others.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.retrieval.measures import Rows

_WORDS = 4  # of 64 bits in a signature: the last for the names of its graph, the others for its look
_ALIKE = 0.3  # the share of their looks' bits in which two look-alikes may differ: a cosine of 0.6


class Signatures:
    """Each picture's things, and which of the first numbers of its look are above the gallery's mean."""

    def __init__(self, store: Store) -> None:
        self._words = np.zeros((len(store), _WORDS), np.uint64)
        self._signed = 0 if store.looks is None else min(store.looks.shape[1] // 8, 8 * (_WORDS - 1))  # bytes
        _mark_names(self._words[:, -1], store.packed.object_starts, store.packed.names)

    def sign(self, start: int, signs: NDArray[np.uint8]) -> None:
        """Takes the signs of the looks from row `start` on, eight a byte."""
        self._words.view(np.uint8)[start : start + len(signs), : self._signed] = signs[:, : self._signed]

    def families(self, rows: Rows, most: int) -> tuple[Rows, Rows]:
        """The places of up to `most` leaders, and each row's family. A row leads if it resembles no earlier leader.

        The rows that are left without a leader form one last family.
        """
        return _families(self._words.take(rows, axis=0), most, round(_ALIKE * 8 * self._signed))


@njit(cache=True, nogil=True)
def _mark_names(marks: NDArray[np.uint64], starts: Rows, names: NDArray[np.int32]) -> None:
    for row in range(len(marks)):
        for at in range(starts[row], starts[row + 1]):
            marks[row] |= np.uint64(1) << np.uint64(names[at] % 64)


@intrinsic
def _ones(_context: Any, word: Any) -> Any:
    """Counts the bits that are set."""
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@njit(cache=True, nogil=True)
def _families(signatures: NDArray[np.uint64], most: int, alike: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    leaders, count = np.empty(most, np.int64), 0
    theirs = np.empty((_WORDS, most), np.uint64)  # by word, so that the leaders are compared with SIMD
    family = np.full(len(signatures), most)
    for n, signature in enumerate(signatures):
        nearest = np.uint64(1 << 62)  # its distance, and below that its number
        for leader in range(count):
            distance = np.uint64(0)
            for word in range(_WORDS - 1):
                distance += _ones(signature[word] ^ theirs[word, leader])  # type: ignore[call-arg]
            ours, names = signature[-1], theirs[-1, leader]
            is_other: bool = _ones(ours ^ names) > _ones(ours & names)  # type: ignore[call-arg]
            distance += np.uint64(is_other) << np.uint64(16)
            nearest = min(nearest, distance << np.uint64(32) | np.uint64(leader))
        if nearest >> np.uint64(32) <= alike:
            family[n] = nearest & np.uint64(0xFFFFFFFF)
        elif count < most:
            leaders[count], theirs[:, count], family[n] = n, signature, count
            count += 1
    return leaders[:count], family
