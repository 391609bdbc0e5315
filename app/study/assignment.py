"""Who meets which conditions in which order."""

from collections import Counter
from collections.abc import Iterable

from scenehop.app.study.design import Design

Order = tuple[str, ...]  # the names of a participant's conditions


def orders(design: Design) -> list[Order]:
    names = [each.name for each in design.conditions]
    rows = latin_square(len(names))
    return list(dict.fromkeys(tuple(names[n] for n in row[: design.periods]) for row in rows))


def latin_square(n: int) -> list[list[int]]:
    """Builds Williams's Latin square, in which each number stands equally often in each place and after each other.

    An odd n takes 2n rows.
    """
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(n)]
    rows = [[(each + shift) % n for each in first] for shift in range(n)]
    return rows + [row[::-1] for row in rows] if n % 2 else rows


def next_order(design: Design, finished: Iterable[Order], under_way: Iterable[Order]) -> Order:
    """Chooses the order with the fewest participants. The places of drop-outs are given out again."""
    done, busy = Counter(finished), Counter(under_way)
    return min(orders(design), key=lambda order: (done[order] + busy[order], done[order]))
