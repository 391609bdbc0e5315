"""The graph edit distance kernel. It takes only numbers, so exact distances, ranking and rewards all share it.

The distance of a mapping is the cost of deleting all of graph A and inserting all of graph B, less what the mapping
saves on that. Callers give the savings as two tables, none of them negative:

    node_savings[i, j]     mapping object i of A to object j of B
    link_savings[a, b, f]  mapping both ends of link a to those of link b, in order (f = 0) or flipped (f = 1)

A link is a pair of distinct objects with any relations between them. The search is depth first, branch and bound.
Its bound is a linear assignment in which each pair of objects also claims the most that its links could save.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]

DELETED = -1
_OPEN = -2  # not decided yet

compiled = njit(cache=True, nogil=True, error_model="numpy")
inlined = njit(cache=True, nogil=True, error_model="numpy", inline="always")


@compiled
def best_mapping(
    node_savings: Floats, a_links: Ints, b_links: Ints, link_savings: Floats, floor: float, step: float, budget: int
) -> tuple[float, Ints, bool]:
    """The greatest saving, its mapping from A to B (or DELETED), and whether the search ended within `budget`.

    Only savings of `floor + step` or more are looked for, and gains smaller than `step` are not pursued.
    The budget counts table reads, roughly a nanosecond each; past it, the best mapping so far is returned.
    """
    n, m = node_savings.shape
    starts, ends, gains = _claims(n, m, a_links, b_links, link_savings)
    order, depth_limit = _branching_order(n, a_links, link_savings)
    width = max(n, m)
    image, trial = np.full(n, _OPEN, np.int32), np.empty(n, np.int32)
    best, best_image = 0.0, np.full(n, DELETED, np.int32)
    taken, columns, most = np.zeros(m, np.bool_), np.empty(m, np.int32), np.zeros(m)
    table, duals, paths = np.empty((n, width)), np.empty((3, width + 1)), np.empty((3, width + 1), np.int32)
    bounds = np.empty((depth_limit + 1, m + 1))  # of each untried child; the last column is the deletion
    saved = np.zeros(depth_limit + 1)
    step -= 1e-9
    depth = 0
    while True:
        rows, free = n - depth, 0
        for j in range(m):
            if not taken[j]:
                columns[free] = j
                free += 1
        wide = max(rows, free)
        for r in range(rows):
            i = order[depth + r]
            table[r, free:wide] = 0.0
            for c in range(free):
                cell = i * m + columns[c]
                claim = _bound_links(starts[cell], starts[cell + 1], ends, gains, image, taken, most)
                table[r, c] = node_savings[i, columns[c]] + claim
        bound = saved[depth] + _assign(table, rows, wide, duals, paths, max(best, floor) + step - saved[depth])
        budget -= 2 * len(gains) + rows * wide * (4 + rows // 4)

        bounds[depth] = -np.inf
        if bound >= max(best, floor) + step:
            trial[:] = image
            for c in range(wide):
                row = paths[0, c]
                if row >= 0:
                    trial[order[depth + row]] = columns[c] if table[row, c] > 0 else DELETED
            saving = 0.0
            for i in range(n):
                if trial[i] >= 0:
                    saving += node_savings[i, trial[i]] + _linked(i * m + trial[i], starts, ends, gains, trial) / 2
            if saving > best:
                best = saving
                best_image[:] = trial
            if depth < depth_limit:  # deeper, no links are left among the open objects and the assignment is exact
                may_delete = rows > free
                for c in range(free):
                    if table[0, c] > 0:
                        bounds[depth, columns[c]] = bound - (duals[0, 0] + duals[1, c] - table[0, c])
                    else:
                        may_delete = True
                if may_delete:
                    bounds[depth, m] = bound - max(duals[0, 0], 0.0)

        while bounds[depth].max() < max(best, floor) + step:  # climb to the nearest child that could still win
            if depth == 0:
                return best, best_image, True
            depth -= 1
            if image[order[depth]] >= 0:
                taken[image[order[depth]]] = False
            image[order[depth]] = _OPEN
        if budget < 0:
            return best, best_image, False
        child = np.argmax(bounds[depth])
        bounds[depth, child] = -np.inf
        i = order[depth]
        saved[depth + 1] = saved[depth]
        if child == m:
            image[i] = DELETED
        else:
            image[i], taken[child] = child, True
            saved[depth + 1] += node_savings[i, child] + _linked(i * m + child, starts, ends, gains, image)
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
def _claims(n: int, m: int, a_links: Ints, b_links: Ints, link_savings: Floats) -> tuple[Ints, Ints, Floats]:
    """For each cell (i, j), the pairs (u, v) that save something together with it, grouped by u, and how much."""
    starts = np.zeros(n * m + 2, np.int32)
    ends, gains = np.empty((0, 2), np.int32), np.empty(0)
    for filling in (False, True):
        for a in range(len(a_links)):
            for b in range(len(b_links)):
                for flip in range(2):
                    if link_savings[a, b, flip] > 0:
                        for end in range(2):
                            cell = a_links[a, end] * m + b_links[b, end ^ flip]
                            if filling:
                                at = starts[cell + 1]
                                ends[at, 0], ends[at, 1] = a_links[a, 1 - end], b_links[b, 1 - (end ^ flip)]
                                gains[at] = link_savings[a, b, flip]
                            starts[cell + (1 if filling else 2)] += 1
        if not filling:
            for cell in range(2, len(starts)):
                starts[cell] += starts[cell - 1]
            ends, gains = np.empty((starts[-1], 2), np.int32), np.empty(starts[-1])
    return starts, ends, gains


@compiled
def _branching_order(n: int, links: Ints, link_savings: Floats) -> tuple[Ints, int]:
    """Objects with the most open links first, and how many of them cover every link that can save anything."""
    order, priority, is_open = np.arange(n).astype(np.int32), np.zeros(n, np.int32), np.zeros(len(links), np.bool_)
    one_link = len(links) + 1  # outweighs the tie-break, which prefers neighbours of the objects already placed
    for a in range(len(links)):
        if link_savings[a].any():
            is_open[a] = True
            priority[links[a, 0]] += one_link
            priority[links[a, 1]] += one_link
    for depth in range(n):
        for later in range(depth + 1, n):
            if priority[order[later]] > priority[order[depth]]:
                order[depth], order[later] = order[later], order[depth]
        if priority[order[depth]] < one_link:
            return order, depth
        for a in range(len(links)):
            if is_open[a] and (links[a, 0] == order[depth] or links[a, 1] == order[depth]):
                is_open[a] = False
                priority[links[a, 0] + links[a, 1] - order[depth]] += 1 - one_link
    return order, 0


@inlined
def _linked(cell: int, starts: Ints, ends: Ints, gains: Floats, image: Ints) -> float:
    """What a cell's links save with the objects that `image` maps."""
    total = 0.0
    for at in range(starts[cell], starts[cell + 1]):
        if image[ends[at, 0]] == ends[at, 1]:
            total += gains[at]
    return total


@inlined
def _bound_links(
    start: int, stop: int, ends: Ints, gains: Floats, image: Ints, taken: NDArray[np.bool_], most: Floats
) -> float:
    """What a cell's links save with mapped objects, plus its half of the most that they could with open ones."""
    anchored, by_a, by_b, last, top = 0.0, 0.0, 0.0, np.uint32(0), 0.0
    for at in range(np.uint32(start), np.uint32(stop)):  # without branches or signed indices, which cost most here
        u, v, gain = np.uint32(ends[at, 0]), np.uint32(ends[at, 1]), gains[at]
        anchored += gain if image[u] == v else 0.0
        gain = gain if (image[u] == _OPEN) & ~taken[v] else 0.0
        by_a, top = (by_a + top, gain) if u != last else (by_a, max(top, gain))
        last, most[v] = u, max(most[v], gain)
    for at in range(np.uint32(start), np.uint32(stop)):
        v = np.uint32(ends[at, 1])
        by_b, most[v] = by_b + most[v], 0.0
    return anchored + min(by_a + top, by_b) / 2


@compiled
def _assign(table: Floats, rows: int, wide: int, duals: Floats, paths: Ints, least_sum: float) -> float:
    """The greatest sum of one cell in each row and column, by shortest augmenting paths.

    Leaves each column's row (or -1) in `paths[0]`, and the row and column potentials in `duals[0]` and `duals[1]`.
    Gives up with -inf once the sum is sure to fall short of `least_sum`.
    """
    for c in range(wide):
        duals[1, c], paths[0, c] = 0.0, -1
    most = 0.0  # the potentials of the rows so far and of the columns, and each later row's greatest cell
    for row in range(rows):
        top = 0.0
        for c in range(wide):
            top = max(top, table[row, c])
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
