"""The graph edit distance kernel. It takes only numbers, so exact distances, ranking and rewards all share it.

The distance of a mapping is the cost of deleting all of graph A and inserting all of graph B, less what the mapping
saves on that. Callers give the savings as two tables, none of them negative:

    node_savings[i, j]     mapping object i of A to object j of B
    link_savings[a, b, f]  mapping both ends of link a to those of link b, in order (f = 0) or flipped (f = 1)

A link is a pair of distinct objects with any relations between them. The search is depth first, branch and bound.
Its bound is a linear assignment in which each pair of objects also claims the most that its links could save.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]

DELETED = -1
_OPEN = -2  # not decided yet

compiled = njit(cache=True, nogil=True, error_model="numpy")
inlined = njit(cache=True, nogil=True, error_model="numpy", inline="always")


class _Links(NamedTuple):
    ours: Ints  # A's
    theirs: Ints
    savings: Floats
    between: Ints  # [m, m] twice the number of B's link from one object to another, plus its flip; -1 for none
    our_most: Floats  # [A's links, end, m] the most that a link saves with that end mapped to an object of B
    their_most: Floats  # [B's links, end, n]


@compiled
def best_mapping(
    node_savings: Floats, a_links: Ints, b_links: Ints, link_savings: Floats, floor: float, step: float, budget: int
) -> tuple[float, Ints, bool]:
    """The greatest saving, its mapping from A to B (or DELETED), and whether the search ended within `budget`.

    Only savings of `floor + step` or more are looked for, and gains smaller than `step` are not pursued.
    The budget counts table reads, roughly a nanosecond each; past it, the best mapping so far is returned.
    """
    n, m = node_savings.shape
    links, width = _links(n, m, a_links, b_links, link_savings), max(n, m)
    image, trial, best_image = np.full(n, _OPEN, np.int32), np.empty(n, np.int32), np.full(n, DELETED, np.int32)
    order, taken, columns = np.arange(n), np.zeros(m, np.bool_), np.empty(m, np.int32)
    claims, hopes = np.empty((3, n, m)), np.empty(n)
    table, duals, paths = np.empty((n, width)), np.empty((3, width + 1)), np.empty((3, width + 1), np.int32)
    bounds = np.empty((n + 1, m + 1))  # of each untried child; the last column is the deletion
    prices = np.zeros((n + 1, m))  # the potentials of the parent's columns, from which an assignment is soon found
    best, depth, step = 0.0, 0, step - 1e-9
    while True:
        rows, free = n - depth, 0
        for j in range(m):
            if not taken[j]:
                columns[free] = j
                free += 1
        wide = max(rows, free)
        _claim(links, image, taken, claims)
        for r in range(rows):
            i, hope = order[depth + r], 0.0
            for c in range(free):
                j = columns[c]
                half = min(claims[1, i, j], claims[2, i, j]) / 2
                table[r, c], hope = node_savings[i, j] + claims[0, i, j] + half, max(hope, half)
            for c in range(free, wide):
                table[r, c] = 0.0
            hopes[r] = hope
        for c in range(wide):
            duals[1, c] = prices[depth, columns[c]] if c < free <= rows else 0.0
        saved, needed = _saving(node_savings, links, image), max(best, floor) + step
        bound = saved + _assign(table, rows, wide, duals, paths, needed - saved)
        budget -= 2 * (len(a_links) * m + len(b_links) * n + n * m) + rows * wide * (4 + rows // 4)

        bounds[depth] = -np.inf
        if bound >= needed:
            trial[:] = image
            for c in range(wide):
                row = paths[0, c]
                if row >= 0:
                    trial[order[depth + row]] = columns[c] if table[row, c] > 0 else DELETED
            saving = _saving(node_savings, links, trial)
            if saving > best:
                best = saving
                best_image[:] = trial
            row = _narrowest(table, rows, free, duals, hopes, bound - max(best, floor) - step / 2)
            if row >= 0:  # else no links are left among the open objects, and the assignment is exact
                order[depth], order[depth + row] = order[depth + row], order[depth]
                may_delete = rows > free
                for c in range(free):
                    prices[depth + 1, columns[c]] = duals[1, c]
                    if table[row, c] > 0:
                        bounds[depth, columns[c]] = bound - (duals[0, row] + duals[1, c] - table[row, c])
                    else:
                        may_delete = True
                if may_delete:
                    bounds[depth, m] = bound - duals[0, row] - duals[1, :wide].min()

        while bounds[depth].max() < max(best, floor) + step:  # climb to the nearest child that could still win
            if depth == 0:
                return best, best_image, True
            depth -= 1
            tried = image[order[depth]]
            if tried >= 0:
                taken[tried] = False
                for j in range(m):
                    if bounds[depth, j] >= max(best, floor) + step and _are_twins(node_savings, links, tried, j):
                        bounds[depth, j] = -np.inf
            image[order[depth]] = _OPEN
        if budget < 0:
            return best, best_image, False
        child = np.argmax(bounds[depth])
        bounds[depth, child] = -np.inf
        if child == m:
            image[order[depth]] = DELETED
        else:
            image[order[depth]], taken[child] = child, True
        depth += 1


@compiled
def find_links(relations: Ints, objects: int) -> tuple[Ints, Ints]:
    """The links among `relations` (subject, predicate, object), lower end first, and each one's link: -1 for a loop."""
    numbers = np.full((objects, objects), -1, np.int32)
    links, link_of = np.empty((len(relations), 2), np.int32), np.empty(len(relations), np.int32)
    count = 0
    for r in range(len(relations)):
        low, high = min(relations[r, 0], relations[r, 2]), max(relations[r, 0], relations[r, 2])
        if low != high and numbers[low, high] < 0:
            numbers[low, high], links[count, 0], links[count, 1] = count, low, high
            count += 1
        link_of[r] = numbers[low, high]
    return links[:count], link_of


@compiled
def _links(n: int, m: int, ours: Ints, theirs: Ints, savings: Floats) -> _Links:
    between = np.full((m, m), -1, np.int32)
    for b in range(len(theirs)):
        between[theirs[b, 0], theirs[b, 1]], between[theirs[b, 1], theirs[b, 0]] = 2 * b, 2 * b + 1
    our_most, their_most = np.zeros((len(ours), 2, m)), np.zeros((len(theirs), 2, n))
    for a in range(len(ours)):
        for b in range(len(theirs)):
            for end in range(2):
                for other in range(2):
                    i, j, saving = np.uint32(ours[a, end]), np.uint32(theirs[b, other]), savings[a, b, end ^ other]
                    our_most[a, end, j] = max(our_most[a, end, j], saving)
                    their_most[b, other, i] = max(their_most[b, other, i], saving)
    return _Links(ours, theirs, savings, between, our_most, their_most)


@compiled
def _saving(node_savings: Floats, links: _Links, image: Ints) -> float:
    """What the objects that `image` maps save, with the links among them."""
    ours, _, savings, between, _, _ = links
    total = 0.0
    for i in range(len(image)):
        if image[i] >= 0:
            total += node_savings[i, image[i]]
    for a in range(len(ours)):
        j, v = image[ours[a, 0]], image[ours[a, 1]]
        way = between[j, v] if j >= 0 and v >= 0 else -1
        if way >= 0:
            total += savings[a, way >> 1, way & 1]
    return total


@compiled
def _claim(links: _Links, image: Ints, taken: NDArray[np.bool_], claims: Floats) -> None:
    """For open i and j: what their links to mapped objects save, and the most that i's open links could, and j's."""
    ours, theirs, savings, between, our_most, their_most = links
    claims.fill(0.0)
    for a in range(len(ours)):  # unsigned indices spare numba its check for negative ones
        for end in range(2):
            i, v = np.uint32(ours[a, end]), image[ours[a, 1 - end]]
            if image[i] == _OPEN and v == _OPEN:
                for j in range(len(taken)):
                    claims[1, i, j] += our_most[a, end, j]
            elif image[i] == _OPEN and v >= 0:
                for j in range(len(taken)):
                    way = between[np.uint32(v), j]
                    if way >= 0:
                        claims[0, i, j] += savings[a, np.uint32(way >> 1), np.uint32((way ^ end ^ 1) & 1)]
    for b in range(len(theirs)):
        if not (taken[theirs[b, 0]] or taken[theirs[b, 1]]):
            for end in range(2):
                column = np.uint32(theirs[b, end])
                for row in range(len(image)):
                    claims[2, row, column] += their_most[b, end, row]


@compiled
def _are_twins(node_savings: Floats, links: _Links, j: int, k: int) -> bool:
    """Whether exchanging two of B's objects changes no saving, as with the windows of a house."""
    between, savings = links.between, links.savings
    for i in range(len(node_savings)):
        if node_savings[i, j] != node_savings[i, k]:
            return False
    for v in range(len(between)):
        one, other = between[j, v], between[k, k if v == j else j if v == k else v]
        if (one < 0) != (other < 0):
            return False
        for a in range(len(savings) if one >= 0 else 0):
            for flip in range(2):
                if savings[a, one >> 1, (one ^ flip) & 1] != savings[a, other >> 1, (other ^ flip) & 1]:
                    return False
    return True


@inlined
def _narrowest(table: Floats, rows: int, free: int, duals: Floats, hopes: Floats, slack: float) -> int:
    """The row to branch on: its children have little room to win, and its open links claim much. -1 if none has any."""
    narrowest, least = -1, np.inf
    for r in range(rows):
        room = 0.0
        for c in range(free):
            room += max(slack - (duals[0, r] + duals[1, c] - table[r, c]), 0.0)
        if hopes[r] > 0 and room / hopes[r] < least:
            narrowest, least = r, room / hopes[r]
    return narrowest


@compiled
def _assign(table: Floats, rows: int, wide: int, duals: Floats, paths: Ints, least_sum: float) -> float:
    """The greatest sum of one cell in each row and column, by shortest augmenting paths.

    Starts from the column potentials in `duals[1]`, which must be 0 if there are more columns than rows.
    Leaves each column's row (or -1) in `paths[0]`, and the row and column potentials in `duals[0]` and `duals[1]`.
    Gives up with -inf once the sum is sure to fall short of `least_sum`.
    """
    most = 0.0  # the potentials of the rows so far and of the columns, and each later row's greatest cell
    for c in range(wide):
        most += duals[1, c]
        paths[0, c] = -1
    for row in range(rows):
        top = -np.inf
        for c in range(wide):
            top = max(top, table[row, c] - duals[1, c])
        duals[0, row] = top
        most += top
    for row in range(rows):
        if most < least_sum:
            return -np.inf
        top, at = -np.inf, 0
        for c in range(wide):
            value = table[row, c] - duals[1, c]
            if value > top or (value == top and paths[0, c] < 0):
                top, at = value, c
        most -= duals[0, row] - top
        duals[0, row] = top
        if paths[0, at] < 0:  # most rows find their best column free
            paths[0, at] = row
            continue
        paths[0, wide] = row
        for c in range(wide):
            duals[2, c], paths[2, c] = np.inf, 0  # the slack of the column, and whether the path has reached it
        at = wide
        while paths[0, at] >= 0:
            r, nearest, least = paths[0, at], -1, np.inf
            for c in range(wide):
                if not paths[2, c]:
                    slack = duals[0, r] + duals[1, c] - table[r, c]
                    if slack < duals[2, c]:
                        duals[2, c], paths[1, c] = slack, at
                    if duals[2, c] < least or (duals[2, c] == least and paths[0, c] < 0):
                        nearest, least = c, duals[2, c]
            duals[0, row] -= least
            most -= least
            for c in range(wide):
                if paths[2, c]:
                    duals[0, paths[0, c]] -= least
                    duals[1, c] += least
                else:
                    duals[2, c] -= least
            at, paths[2, nearest] = nearest, 1
        while at != wide:
            paths[0, at] = paths[0, paths[1, at]]
            at = paths[1, at]
    total = 0.0
    for c in range(wide):
        if paths[0, c] >= 0:
            total += table[paths[0, c], c]
    return total
