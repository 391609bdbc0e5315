"""Recall@1 on CSS and CRIR, from pixels: parse, generate the program, modify the graph, shortlist, rerank.

The generator's truth is read only to render the pictures and to judge the hits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tqdm import tqdm

from scenehop.editor.programs import WEIGHTS
from scenehop.editor.programs.engine import Change, Engine
from scenehop.editor.programs.generator import ProgramGenerator, tokenise
from scenehop.errors import ScenehopError
from scenehop.evaluation.shapes.queries import QUERY_KINDS, SIZES, VIEWS, Benchmark, generate
from scenehop.gallery.store import Picture, Store, write
from scenehop.graph import Graph
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import Searcher
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.parser import Parser


class Seen:
    """A benchmark whose pictures have gone through the scene graph generation engine into a gallery."""

    def __init__(self, benchmark: Benchmark, things: Sequence[Sequence[world.Thing]], folder: Path) -> None:
        self.benchmark, self.things = benchmark, things
        # Ties go to the earlier picture, so the gallery's order must say nothing about which is a target.
        order = Random(0).sample(range(len(things)), len(things))
        pictures = (Picture(str(n), world.graph_of(things[n], VIEWS[benchmark.name])) for n in order)
        write(folder, pictures, {"costs": benchmark.name})
        self._searcher = Searcher(Store(folder))
        self._hits: dict[tuple[int, Change], int] = {}

    def graph(self, picture: int) -> Graph:
        return self._searcher.store[str(picture)]

    def distance(self, graph: Graph, picture: int) -> float:
        return float(self._searcher.distances(Query(graph), np.array([self._searcher.store.row(str(picture))]))[0])

    def hit(self, source: int, modules: Sequence[str]) -> int:
        """The picture nearest to what a program makes of another."""
        engine = Engine(self.graph(source))
        if (key := (source, engine.change(modules))) not in self._hits:
            self._hits[key] = int(self._searcher.search(Query(engine.apply(key[1])), k=1)[0].id)
        return self._hits[key]


@contextmanager
def seeing(benchmark: Benchmark, parser: Parser) -> Iterator[Seen]:
    things = tqdm(parser.see(benchmark.pictures), "Parsing", len(benchmark.pictures), leave=False, disable=None)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # Windows cannot delete what is still mapped
        yield Seen(benchmark, list(things), Path(folder) / "benchmark.gallery")


def evaluate(name: str, seed: int = 0, queries: int | None = None, weights: Path | None = None) -> dict[str, Any]:
    """`queries=None` is the paper's number. `weights` is a program generator to measure instead of the shipped one."""
    if name not in SIZES:
        raise ScenehopError(f"There is no shapes benchmark {name!r}. There are {' and '.join(SIZES)}.")
    generator = ProgramGenerator.load(Path(weights or WEIGHTS / f"{name}.safetensors"))
    with seeing(generate(name, "test", seed, queries), Parser.load()) as seen:
        return {"benchmark": name, "seed": seed} | score(seen, generator)


def score(seen: Seen, generator: ProgramGenerator) -> dict[str, Any]:
    """In per cent. Any picture that satisfies a request is right; `strict` accepts only the generated target."""
    benchmark = seen.benchmark
    programs = generator.generate([tokenise(query.labelled.request) for query in benchmark.queries])
    marks = []
    for query, modules in zip(tqdm(benchmark.queries, "Searching", leave=False, disable=None), programs, strict=True):
        hit = seen.hit(query.source, modules)
        marks.append((query.kind, benchmark.satisfies(hit, query), hit == query.target))

    def recalls(kinds: Sequence[str]) -> dict[str, Any]:
        chosen = [(right, strict) for kind, right, strict in marks if kind in kinds]
        right, strict = (round(100 * sum(column) / len(chosen), 3) for column in zip(*chosen, strict=True))
        return {"queries": len(chosen), "recall_at_1": right, "strict": strict}

    kinds, view = QUERY_KINDS[benchmark.name], VIEWS[benchmark.name]
    exact = [
        world.same_graph(one, scene.things, view) for one, scene in zip(seen.things, benchmark.pictures, strict=True)
    ]
    return recalls(kinds) | {
        "pictures": len(exact),
        "graphs_exact": round(100 * sum(exact) / len(exact), 3),
        "kinds": {kind: recalls([kind]) for kind in kinds if any(mark[0] == kind for mark in marks)},
    }


def table(result: dict[str, Any]) -> str:
    columns = {**result["kinds"], "overall": result}
    rows = [
        ["", *columns],
        ["queries", *(f"{each['queries']:,}" for each in columns.values())],
        ["Recall@1, %", *(f"{each['recall_at_1']:.2f}" for each in columns.values())],
        ["strict, %", *(f"{each['strict']:.2f}" for each in columns.values())],
    ]
    return "\n".join([
        f"{result['benchmark'].upper()}, regenerated from seed {result['seed']}: {result['pictures']:,} pictures, "
        f"{result['graphs_exact']:.2f}% of them parsed without a fault",
        *(f"{name:<12}" + "".join(f"{cell:>12}" for cell in cells) for name, *cells in rows),
        "Recall@1 accepts any picture that satisfies the request; strict accepts only the generated target.",
    ])  # fmt: skip
