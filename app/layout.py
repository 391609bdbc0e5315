"""Places boxes and arrows with Graphviz. It is given sizes only, so no label can ever be read as DOT or as markup.

Left to itself, dot draws a chain of relations as one long line. So the objects are first folded into a few rows.
"""

import json
import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import graphviz
import pygraphviz

Point = tuple[float, float]  # all lengths are in em, so that a diagram scales with its font
Ends = tuple[tuple[int, int], ...]  # each relation's subject and object
_EM = 12  # in Graphviz's points
_INCH = 72 / _EM
_WIDTH = 7.4  # what a diagram may take for each row that it may have
_engine = threading.Lock()  # Graphviz is not thread-safe


@dataclass(frozen=True, slots=True)
class Layout:
    size: Point
    centres: tuple[Point, ...]
    lines: tuple[tuple[str, str], ...]  # for each relation, the SVG paths of its line and of its arrowhead


@lru_cache(1000)
def lay_out(sizes: tuple[Point, ...], ends: Ends, rows: int) -> Layout:
    """Lays out one connected graph. `sizes` are those of the objects, then those of the relations' labels."""
    with _engine:
        graph = pygraphviz.AGraph(string=_source(sizes, ends, rows))
        try:
            placed = json.loads(graph.draw(format="json0", prog="dot"))
        finally:
            graph.close()  # here, or the garbage collector would do it outside the lock
    width, height = (float(each) / _EM for each in placed["bb"].split(",")[2:])

    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return round(float(x) / _EM, 2), round(height - float(y) / _EM, 2)

    curves, heads = [""] * len(ends), [""] * len(ends)
    for edge in placed["edges"]:
        relation, points = int(edge["id"]), [point(each) for each in edge["pos"].split()]
        if edge["pos"][0] in "se":  # the tip of an arrow at the curve's start or end
            tip = points.pop(0)
            heads[relation] = _arrowhead(points[0 if edge["pos"][0] == "s" else -1], tip)
        curves[relation] += "M{} {}C".format(*points[0]) + " ".join(f"{x} {y}" for x, y in points[1:])
    centres = tuple(point(node["pos"]) for node in placed["objects"])
    return Layout((round(width, 2), round(height, 2)), centres, tuple(zip(curves, heads, strict=True)))


def _source(sizes: tuple[Point, ...], ends: Ends, rows: int) -> str:
    """Writes the graph in DOT. Objects take the even ranks and labels the odd ones, fixed by each edge's `minlen`."""
    objects = len(sizes) - len(ends)
    ranks = [2 * row for row in _fold([width for width, _ in sizes[:objects]], ends, rows)]
    source = graphviz.Digraph(
        graph_attr={"nodesep": "0.07", "ranksep": "0.14", "nslimit": "20"},
        node_attr={"shape": "box", "fixedsize": "true", "label": ""},
        edge_attr={"arrowsize": "0.5"},
    )
    for n, (width, height) in enumerate(sizes):
        source.node(str(n), width=f"{width / _INCH:.3f}", height=f"{height / _INCH:.3f}")
    last = max(ranks)
    for n, (subject, object) in enumerate(ends):
        upper = min(ranks[subject], ranks[object])
        rank = upper - 1 if upper == last > 0 else upper + 1
        for end, has_arrow in (subject, False), (object, True):
            is_above = ranks[end] < rank
            tail, head = (end, objects + n) if is_above else (objects + n, end)
            direction = "none" if not has_arrow else "back" if is_above else "forward"
            source.edge(str(tail), str(head), id=str(n), dir=direction, minlen=str(abs(ranks[end] - rank)))
    return source.source


def _fold(widths: list[float], ends: Ends, rows: int) -> list[int]:
    """Gives each object a row, so that arrows are short and point down, and no row grows too wide."""
    neighbours = defaultdict(list)
    for subject, object in ends:
        neighbours[subject].append((object, 1))
        neighbours[object].append((subject, -1))
    order = [max(neighbours, key=lambda n: len(neighbours[n]))]
    for n in order:  # breadth first, from the busiest object
        order += dict.fromkeys(other for other, _ in neighbours[n] if other not in order)
    placed: dict[int, int] = {}
    filled = [0.0] * rows

    def cost(n: int, row: int) -> float:
        steps = [(placed[other] - row) * way for other, way in neighbours[n] if other in placed]
        too_wide = min(max(filled[row] + widths[n] - _WIDTH * rows, 0), widths[n])
        return sum({1: 0, -1: 1, 0: 3}.get(step, 2 * abs(step)) for step in steps) + too_wide

    for n in order * 3:  # later rounds move an object now that its neighbours have places
        if n in placed:
            filled[placed.pop(n)] -= widths[n] + 0.4
        placed[n] = min(range(rows), key=lambda row: (cost(n, row), abs(row - rows // 2)))
        filled[placed[n]] += widths[n] + 0.4
    return [placed[n] - min(placed.values()) for n in range(len(widths))]


def _arrowhead(base: Point, tip: Point) -> str:
    (x, y), dx, dy = base, (tip[1] - base[1]) * 0.4, (base[0] - tip[0]) * 0.4
    return f"M{x + dx:.2f} {y + dy:.2f}L{tip[0]} {tip[1]}L{x - dx:.2f} {y - dy:.2f}z"
