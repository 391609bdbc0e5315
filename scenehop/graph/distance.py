"""The exact graph edit distance: inserting, deleting or relabelling an object, attribute or relation costs 1."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from scenehop.graph.kernel import Floats, Ints, best_mapping, compiled, find_links
from scenehop.graph.model import Graph, GraphError
from scenehop.graph.packed import Packed, Packer

BUDGET = 4_000_000_000  # a few seconds for one pair
_PIECE = 64  # pairs that are worth a thread
_LARGEST_TABLE = 5_000_000  # pairs of relations: about 400 MB of tables


def distance(a: Graph, b: Graph, *, budget: int = BUDGET) -> float:
    """Raises GraphError rather than return an inexact figure when the work would exceed `budget`."""
    return distances([(a, b)], budget=budget)[0]


def distances(pairs: Iterable[tuple[Graph, Graph]], *, budget: int = BUDGET) -> list[float]:
    """The distance of each pair, on all cores. A graph that stands in several pairs is read once."""
    packer, rows, indices = Packer(), dict[int, int](), []
    for pair in list(pairs):  # the list keeps every graph alive, and so its id() its own
        for graph in pair:
            if id(graph) not in rows:
                rows[id(graph)] = len(rows)
                packer.add(graph)
            indices.append(rows[id(graph)])
    graphs, table = packer.take(), np.array(indices, np.int32).reshape(-1, 2)
    if len(table) <= _PIECE:
        found = _distances(graphs, table, budget)
    else:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            pieces = np.array_split(table, min(len(table) // _PIECE + 1, 8 * (os.cpu_count() or 1)))
            found = np.concatenate(list(pool.map(lambda piece: _distances(graphs, piece, budget), pieces)))
    if (found < 0).any():
        raise GraphError("these graphs are too large and too tangled for an exact distance within the work budget")
    return found.tolist()


def align(graph: Graph, source: Graph) -> Graph:
    """`graph` with each object under the id of its counterpart in `source`, and the others under new ids."""
    packer = Packer()
    packer.add(graph)
    packer.add(source)
    _, mapping, _ = _solve(packer.take(), 0, 1, BUDGET // 100)
    new = max((item.id for item in source.objects), default=-1) + 1
    ids = [source.objects[j].id if j >= 0 else new + i for i, j in enumerate(mapping.tolist())]
    return graph.renumbered({item.id: id for item, id in zip(graph.objects, ids, strict=True)})


@compiled
def _distances(graphs: Packed, pairs: Ints, budget: int) -> Floats:
    found = np.empty(len(pairs))
    for p in range(len(pairs)):
        a, b = pairs[p, 0], pairs[p, 1]
        if _size(graphs, a) > _size(graphs, b):  # branching on the smaller graph makes the shallower search
            a, b = b, a
        saving, _, exact = _solve(graphs, a, b, budget)
        found[p] = _size(graphs, a) + _size(graphs, b) - saving if exact else -1.0
    return found


@compiled
def _size(graphs: Packed, g: int) -> int:
    first, last = graphs.object_starts[g], graphs.object_starts[g + 1]
    attributes = graphs.attribute_starts[last] - graphs.attribute_starts[first]
    return last - first + attributes + graphs.relation_starts[g + 1] - graphs.relation_starts[g]


@compiled
def _solve(graphs: Packed, a: int, b: int, budget: int) -> tuple[float, Ints, bool]:
    """Two parts that are paired save 1, as relabelling beats deleting and inserting, and 1 more if they are equal.

    So two bags of labels save the size of the smaller plus the size of their intersection. Numbering each part within
    its bag, and among its equals there, turns both into sums over pairs of parts.
    """
    starts, names, attribute_starts, attributes, relation_starts, relations = graphs
    n, m = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
    ours, theirs = (
        relations[relation_starts[a] : relation_starts[a + 1]],
        relations[relation_starts[b] : relation_starts[b + 1]],
    )
    if len(ours) * len(theirs) > _LARGEST_TABLE:
        return 0.0, np.full(n, -1, np.int32), False

    node_savings = np.empty((n, m))
    for i in range(n):
        first, last = attribute_starts[starts[a] + i], attribute_starts[starts[a] + i + 1]
        for j in range(m):
            start, stop = attribute_starts[starts[b] + j], attribute_starts[starts[b] + j + 1]
            saving = 1 + (names[starts[a] + i] == names[starts[b] + j]) + min(last - first, stop - start)
            for x in range(first, last):
                spare = 0
                for y in range(start, stop):
                    spare += attributes[y] == attributes[x]
                for y in range(first, x):
                    spare -= attributes[y] == attributes[x]
                saving += spare > 0
            node_savings[i, j] = saving

    (a_links, a_link_of), (b_links, b_link_of) = find_links(ours, n), find_links(theirs, m)
    a_places, b_places = _places(ours), _places(theirs)
    link_savings = np.zeros((len(a_links), len(b_links), 2))
    for x in range(len(ours)):
        for y in range(len(theirs)):
            equal = ours[x, 1] == theirs[y, 1] and a_places[x, 1] == b_places[y, 1]
            saving = int(a_places[x, 0] == b_places[y, 0]) + int(equal)
            if a_link_of[x] >= 0 and b_link_of[y] >= 0:
                flip = int((ours[x, 0] < ours[x, 2]) != (theirs[y, 0] < theirs[y, 2]))
                link_savings[a_link_of[x], b_link_of[y], flip] += saving
            elif a_link_of[x] < 0 and b_link_of[y] < 0:
                node_savings[ours[x, 0], theirs[y, 0]] += saving
    return best_mapping(node_savings, a_links, b_links, link_savings, 0.0, 1.0, budget)


@compiled
def _places(relations: Ints) -> Ints:
    """For each relation, how many earlier ones have its ends, and how many of those its predicate too."""
    places = np.zeros((len(relations), 2), np.int32)
    for r in range(len(relations)):
        for earlier in range(r):
            if relations[earlier, 0] == relations[r, 0] and relations[earlier, 2] == relations[r, 2]:
                places[r, 0] += 1
                places[r, 1] += relations[earlier, 1] == relations[r, 1]
    return places
