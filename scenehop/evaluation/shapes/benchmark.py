"""Measures Recall@1 on CSS and CRIR from pixels: parse, generate the program, modify the graph, shortlist, rerank.

The true scenes are used only to render the pictures and to judge the hits.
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
from scenehop.evaluation.shapes.queries import QUERY_KINDS, SIZES, VIEWS, ShapesBenchmark, generate
from scenehop.gallery.store import Picture, Store, write
from scenehop.graph import Graph
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import Searcher
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.parser import Parser


class ParsedBenchmark:
    """A benchmark whose pictures have been parsed and stored as a searchable gallery."""

    def __init__(self, benchmark: ShapesBenchmark, things: Sequence[Sequence[world.Thing]], folder: Path) -> None:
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

    def first_hit(self, source: int, modules: Sequence[str]) -> int:
        """Runs a program on a picture's graph, and returns the picture that is nearest to the result."""
        engine = Engine(self.graph(source))
        if (key := (source, engine.change(modules))) not in self._hits:
            self._hits[key] = int(self._searcher.search(Query(engine.apply(key[1])), k=1)[0].id)
        return self._hits[key]


@contextmanager
def parse_benchmark(benchmark: ShapesBenchmark, parser: Parser) -> Iterator[ParsedBenchmark]:
    """Parses a benchmark's pictures into a temporary gallery."""
    things = tqdm(parser.see(benchmark.pictures), "Parsing", len(benchmark.pictures), leave=False, disable=None)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # Windows cannot delete what is still mapped
        yield ParsedBenchmark(benchmark, list(things), Path(folder) / "benchmark.gallery")


def evaluate(name: str, seed: int = 0, queries: int | None = None, weights: Path | None = None) -> dict[str, Any]:
    """Generates a benchmark's test split, and scores a program generator on it.

    By default there are as many queries as in the paper, and the generator is the shipped one.
    """
    if name not in SIZES:
        raise ScenehopError(f"There is no shapes benchmark {name!r}. There are {' and '.join(SIZES)}.")
    generator = ProgramGenerator.load(Path(weights or WEIGHTS / f"{name}.safetensors"))
    with parse_benchmark(generate(name, "test", seed, queries), Parser.load()) as parsed:
        return {"benchmark": name, "seed": seed} | score(parsed, generator)


def score(parsed: ParsedBenchmark, generator: ProgramGenerator) -> dict[str, Any]:
    """Returns Recall@1 in per cent, overall and for each kind of query.

    Any picture that satisfies a request counts as right. The `strict` figure accepts only the generated target.
    """
    benchmark = parsed.benchmark
    programs = generator.generate([tokenise(query.labelled.request) for query in benchmark.queries])
    outcomes = []
    for query, modules in zip(tqdm(benchmark.queries, "Searching", leave=False, disable=None), programs, strict=True):
        hit = parsed.first_hit(query.source, modules)
        outcomes.append((query.kind, benchmark.satisfies(hit, query), hit == query.target))

    def recalls(kinds: Sequence[str]) -> dict[str, Any]:
        chosen = [(right, strict) for kind, right, strict in outcomes if kind in kinds]
        right, strict = (round(100 * sum(column) / len(chosen), 3) for column in zip(*chosen, strict=True))
        return {"queries": len(chosen), "recall_at_1": right, "strict": strict}

    kinds, view = QUERY_KINDS[benchmark.name], VIEWS[benchmark.name]
    exact = [
        world.same_graph(one, scene.things, view) for one, scene in zip(parsed.things, benchmark.pictures, strict=True)
    ]
    return recalls(kinds) | {
        "pictures": len(exact),
        "graphs_exact": round(100 * sum(exact) / len(exact), 3),
        "kinds": {kind: recalls([kind]) for kind in kinds if any(outcome[0] == kind for outcome in outcomes)},
    }


def table(result: dict[str, Any]) -> str:
    """Formats the result of `evaluate` for the terminal."""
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
