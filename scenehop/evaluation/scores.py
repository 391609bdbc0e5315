"""Formulas that score one search or one questionnaire."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray


def target_rank(ranking: Sequence[str], targets: Collection[str]) -> int | None:
    """The rank of the best-placed target, from 1, or None if the ranking holds no target."""
    return next((rank for rank, id in enumerate(ranking, 1) if id in targets), None)


def average_precision(ranking: Sequence[str], relevant: Collection[str], k: int) -> float:
    """CIRCO's AP@K: the sum of the precisions at the relevant hits among the first k, over min(k, len(relevant))."""
    ranks = [rank for rank, id in enumerate(ranking[:k], 1) if id in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / min(len(relevant), k)


def best_ranks(ranks: Sequence[int], turns: int, pictures: int) -> NDArray[np.int64]:
    """The target's best rank so far, at each turn. A finished search keeps its rank, and an empty one ranks last."""
    return np.minimum.accumulate([*ranks, *[pictures] * (turns - len(ranks))])


def bri(best: NDArray[np.int64]) -> float:
    """The best log rank integral (Lee et al. 2024, definition 2), with the first turn as their round 0."""
    logs = np.log(best)
    return float(np.trapezoid(logs) / (len(logs) - 1) if len(logs) > 1 else logs[0])


def worst_bri(pictures: int) -> float:
    """The highest possible BRI, which is that of a target that always ranks last."""
    return float(np.log(pictures))


def sus(answers: Mapping[str, str]) -> float:
    """The System Usability Scale, from 0 to 100. The even items are worded against the system."""
    marks = {n: int(answers[f"sus_{n}"]) for n in range(1, 11)}
    return 2.5 * sum(mark - 1 if n % 2 else 5 - mark for n, mark in marks.items())


def tlx(answers: Mapping[str, str]) -> float:
    """The raw NASA-TLX, from 0 to 100: the plain mean of the six scales."""
    scales = "mental", "physical", "temporal", "performance", "effort", "frustration"
    return float(np.mean([int(answers[f"tlx_{scale}"]) for scale in scales]))
