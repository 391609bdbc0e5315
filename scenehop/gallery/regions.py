"""The embeddings of a photo's regions, as a gallery stores them: how each differs from the whole photo's.

A number takes 4 bits, in two's complement. A byte holds one from each half of the embedding.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scenehop.graph import Box

Arrays = Mapping[str, NDArray[Any]]

REGIONS, HUBNESS = "regions", "hubness"  # the names of the two arrays
# A third of the photo each way: a grid of nine, and the four across its seams. More would not fit in 30 kB a photo.
BOXES: list[Box] = [
    (x / 6, y / 6, (x + 2) / 6, (y + 2) / 6) for y in range(5) for x in range(5) if x % 2 == y % 2
]  # fmt: skip
_STEP = 0.009  # a third of the differences' standard deviation, which is the best for 16 levels
_OF_REGION = 0.46  # the best region's share of a photo's likeness to a text; fitted on PhotoBook
_OF_HUBNESS = 0.5  # likewise
_HUB_SHARPNESS = 50
_USUAL_HUBNESS = 0.039  # taken off, so that galleries with and without regions have one scale


def stored(whole: NDArray[np.float32], regions: NDArray[np.float32], bank: NDArray[np.float32]) -> Arrays:
    """A photo's arrays, from its unit embeddings. Its hubness is how readily it answers to any text of `bank`."""
    levels = np.clip(np.round((regions - whole) / _STEP), -8, 7).astype(np.int8).view(np.uint8) & 15
    low, high = np.split(levels, 2, axis=1)
    likeness = (1 - _OF_REGION) * (bank @ whole) + _OF_REGION * (bank @ regions.T).max(axis=1)
    hubness = np.log(np.exp(_HUB_SHARPNESS * likeness).mean()) / _HUB_SHARPNESS
    return {REGIONS: low | high << 4, HUBNESS: np.array(hubness - _USUAL_HUBNESS, np.float32)}


def region_gains(codes: NDArray[np.uint8], texts: NDArray[np.float32]) -> NDArray[np.float32]:
    """What each photo's best region adds to its inner product with each text: [texts, photos]."""
    return _OF_REGION * _STEP * (_best_differences(codes, texts) - 8 * texts.sum(axis=1, keepdims=True))


def hubness_gains(hubness: NDArray[np.float32]) -> NDArray[np.float32]:
    """What each photo gains in cosine with any text, for answering less readily than most."""
    return -_OF_HUBNESS * hubness


@njit(cache=True, nogil=True, fastmath=True)
def _best_differences(codes: NDArray[np.uint8], texts: NDArray[np.float32]) -> NDArray[np.float32]:
    half = codes.shape[2]
    best, levels = np.full((len(texts), len(codes)), -1e9, np.float32), np.empty(2 * half, np.float32)
    low, high = levels[:half], levels[half:]
    for n in range(len(codes)):
        for region in range(codes.shape[1]):
            code = codes[n, region]
            for at in range(half):
                low[at] = np.uint8((code[at] & 15) ^ 8)
            for at in range(half):
                high[at] = np.uint8((code[at] >> 4) ^ 8)
            for t in range(len(texts)):
                total, text = np.float32(0), texts[t]
                for at in range(min(2 * half, len(text))):
                    total += levels[at] * text[at]
                best[t, n] = max(best[t, n], total)
    return best
