"""Systems' answers to a benchmark, summed up: scores with intervals, paired tests, and each query's result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from scenehop.evaluation import protocols, statistics
from scenehop.evaluation.benchmark import DEPTH, Answer, Benchmark, BenchmarkQuery

_DIGITS = 2


@dataclass(frozen=True)
class Results:
    benchmark: Benchmark
    pictures: int  # that were searched
    answers: dict[str, list[Answer | None]]  # by system, in the order of the queries

    @cached_property
    def marks(self) -> dict[str, pd.DataFrame]:
        """For each system, a row for each query and a column for each score. NaN where a score does not apply."""
        marks = {name: protocols.mark(self.benchmark, each, self.pictures) for name, each in self.answers.items()}
        return {name: pd.DataFrame(rows) for name, rows in marks.items()}

    @cached_property
    def scores(self) -> list[str]:
        return list(dict.fromkeys(score for table in self.marks.values() for score in table))

    @cached_property
    def estimates(self) -> dict[str, dict[str, statistics.Estimate]]:
        """By system and score."""
        return {
            name: {
                score: statistics.grouped_estimate(*self._grouped(table[score]), protocols.most(score, self.pictures))
                for score in table
            }
            for name, table in self.marks.items()
        }

    @cached_property
    def comparisons(self) -> dict[tuple[str, str], dict[str, statistics.Comparison]]:
        """Each system less each later one, by score. A score's p-values are adjusted for the number of pairs."""
        found: dict[tuple[str, str], dict[str, statistics.Comparison]] = {}
        for score in self.scores:
            columns = {name: table[score] for name, table in self.marks.items() if score in table}
            most = protocols.most(score, self.pictures)
            tests = {
                (a, b): statistics.grouped_paired(*self._grouped(columns[a] - columns[b]), most)
                for a, b in combinations(columns, 2)
            }
            adjusted = statistics.holm(np.array([test.p for test in tests.values()])) if tests else ()
            for (pair, test), p in zip(tests.items(), adjusted, strict=True):
                found.setdefault(pair, {})[score] = test._replace(p=p)
        return found

    @property
    def heading(self) -> str:
        queries, protocol = len(self.benchmark.queries), self.benchmark.protocol.value
        return f"{queries:,} {'query' if queries == 1 else 'queries'} of {protocol}, on {self.pictures:,} pictures"

    def caveats(self) -> Iterator[str]:
        """What lowered a system's scores besides the order of its ranking."""
        for name, answers in self.answers.items():
            given = [pair for pair in zip(self.benchmark.queries, answers, strict=True) if pair[1]]
            if refusals := [answer.refusal for _, answer in given if answer and answer.refusal]:
                yield f"{name} refused a request in {len(refusals):,} of the queries. The first: {refusals[0]}"
            if short := sum(self._is_cut(query, answer) for query, answer in given if answer and not answer.refusal):
                yield f"{name} left the target out of a short ranking in {short:,} of the queries. It counts as last."

    def _is_cut(self, query: BenchmarkQuery, answer: Answer) -> bool:
        """Whether a longer ranking might have scored better."""
        if query.among or not query.targets:
            return False
        if query.subset and set(query.targets).isdisjoint(answer.subset):
            return True
        unplaced = answer.ranks[0 if self.benchmark.scores_rounds else -1] is None
        return unplaced and (self.benchmark.scores_rounds or len(answer.top) < min(DEPTH, self.pictures - 1))

    def summary(self) -> dict[str, dict[str, Any]]:
        """Each system's scores, their `intervals`, and its tests `against` the later systems, ready for JSON."""
        summary: dict[str, dict[str, Any]] = {
            name: {score: _plain(each.mean) for score, each in estimates.items()}
            | {"intervals": {score: [_plain(each.low), _plain(each.high)] for score, each in estimates.items()}}
            for name, estimates in self.estimates.items()
        }
        for (a, b), tests in self.comparisons.items():
            summary[a].setdefault("against", {})[b] = {
                score: {"difference": _plain(test.difference), "interval": [_plain(test.low), _plain(test.high)]}
                | {"p": None if math.isnan(test.p) else float(test.p)}
                for score, test in tests.items()
            }
        return summary

    def tables(self) -> list[pd.DataFrame]:
        """The systems' scores with their intervals; then, if there are others, the first system less each of them."""
        scores = {
            name: {score: _cell(score, each.mean, each.low, each.high) for score, each in estimates.items()}
            for name, estimates in self.estimates.items()
        }
        differences = {
            f"{a} minus {b}": {
                score: _cell(score, test.difference, test.low, test.high, "+") + _p(test.p)
                for score, test in tests.items()
            }
            for (a, b), tests in self.comparisons.items()
            if a == next(iter(self.answers))
        }
        tables = (pd.DataFrame(columns, index=self.scores) for columns in (scores, differences) if columns)
        return [table.dropna(how="all").fillna("").rename(index=protocols.label) for table in tables]

    def by_query(self) -> Iterator[dict[str, Any]]:
        """A record for each query and system."""
        marks = {name: table.to_dict("index") for name, table in self.marks.items()}
        for n, query in enumerate(self.benchmark.queries):
            about = {"id": query.id, "kinds": query.kinds, "turns": query.rounds[-1], "targets": query.targets}
            for name, answers in self.answers.items():
                if answer := answers[n]:
                    scored = {score: _plain(value) for score, value in marks[name].get(n, {}).items()}
                    found = {"system": name, "rank": answer.ranks[-1], "ranks": answer.ranks, "hits": answer.top}
                    refusal = {"refusal": answer.refusal} if answer.refusal else {}
                    yield about | found | {key: value for key, value in scored.items() if value is not None} | refusal

    def _grouped(self, column: pd.Series) -> tuple[statistics.Values, list[str]]:
        column, queries = column.dropna(), self.benchmark.queries
        return column.to_numpy(float), [queries[n].group or f"query {n}" for n in column.index]


def _plain(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), _DIGITS)


def _cell(score: str, value: float, low: float, high: float, sign: str = "") -> str:
    form = f"{sign}z.{2 if score == 'bri' else 1}f"
    return f"{value:{form}}" + ("" if math.isnan(low) else f" [{low:{form}}, {high:{form}}]")


def _p(p: float) -> str:
    return "" if math.isnan(p) else " p<0.001" if p < 0.001 else f" p={p:.3f}"
