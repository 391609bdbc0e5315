"""Groups a shortlist into families of look-alikes, such as the photos of one room or of one event.

A large family can fill the top of a shortlist. Its members have much the same regions and graph, so one of them tells
what those will cost the others.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic
from numpy.typing import NDArray

WORDS = 8  # of 64 bits in a signature
NONE = -1  # the family of a row that resembles no leader
_ALIKE = 0.3  # the share of their signatures' bits in which two look-alikes may differ: a cosine of 0.6


def families(signatures: NDArray[np.uint64], bits: int, most: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The places of up to `most` leaders, and each row's family. A row leads if it resembles no earlier leader.

    A signature [WORDS] says which of the first `bits` numbers of a row's look are above the gallery's mean.
    """
    return _families(signatures, most, round(_ALIKE * bits))


@intrinsic
def _ones(_context: Any, word: Any) -> Any:
    """Counts the bits that are set."""
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@njit(cache=True, nogil=True)
def _families(signatures: NDArray[np.uint64], most: int, alike: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    leaders, count = np.empty(most, np.int64), 0
    theirs = np.empty((WORDS, most), np.uint64)  # by word, so that the leaders are compared with SIMD
    family = np.full(len(signatures), NONE)
    for n, signature in enumerate(signatures):
        nearest = np.uint64(1 << 62)  # its distance, and below that its number
        for leader in range(count):
            distance = np.uint64(0)
            for word in range(WORDS):
                distance += _ones(signature[word] ^ theirs[word, leader])  # type: ignore[call-arg]
            nearest = min(nearest, distance << np.uint64(32) | np.uint64(leader))
        if nearest >> np.uint64(32) <= alike:
            family[n] = nearest & np.uint64(0xFFFFFFFF)
        elif count < most:
            leaders[count], theirs[:, count], family[n] = n, signature, count
            count += 1
    return leaders[:count], family
