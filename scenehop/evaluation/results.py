"""Summarises systems' answers to a benchmark: mean scores with intervals, paired tests, and each query's result."""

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
    """The answers of one or more systems to a benchmark, and the figures that follow from them."""

    benchmark: Benchmark
    pictures: int  # how many were searched
    answers: dict[str, list[Answer | None]]  # by system, in the order of the queries

    @cached_property
    def query_scores(self) -> dict[str, pd.DataFrame]:
        """Each system's scores, with a row for each query. A score that does not apply to a query is NaN."""
        query_scores = {
            name: protocols.score_queries(self.benchmark, each, self.pictures) for name, each in self.answers.items()
        }
        return {name: pd.DataFrame(rows) for name, rows in query_scores.items()}

    @cached_property
    def score_names(self) -> list[str]:
        return list(dict.fromkeys(score for table in self.query_scores.values() for score in table))

    @cached_property
    def estimates(self) -> dict[str, dict[str, statistics.Estimate]]:
        """The mean of each score with its interval, by system and then by score."""
        return {
            name: {
                score: statistics.grouped_estimate(
                    *self._with_groups(table[score]), protocols.upper_bound(score, self.pictures)
                )
                for score in table
            }
            for name, table in self.query_scores.items()
        }

    @cached_property
    def comparisons(self) -> dict[tuple[str, str], dict[str, statistics.Comparison]]:
        """The paired test of each score, for each pair of systems. P-values are adjusted for the number of pairs."""
        found: dict[tuple[str, str], dict[str, statistics.Comparison]] = {}
        for score in self.score_names:
            columns = {name: table[score] for name, table in self.query_scores.items() if score in table}
            most = protocols.upper_bound(score, self.pictures)
            tests = {
                (a, b): statistics.grouped_paired(*self._with_groups(columns[a] - columns[b]), most)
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
        """Yields warnings about refused requests and short rankings, which lower a system's scores."""
        for name, answers in self.answers.items():
            given = [pair for pair in zip(self.benchmark.queries, answers, strict=True) if pair[1]]
            if refusals := [answer.refusal for _, answer in given if answer and answer.refusal]:
                yield f"{name} refused a request in {len(refusals):,} of the queries. The first: {refusals[0]}"
            if short := sum(
                self._was_too_short(query, answer) for query, answer in given if answer and not answer.refusal
            ):
                yield f"{name} left the target out of a short ranking in {short:,} of the queries. It counts as last."

    def _was_too_short(self, query: BenchmarkQuery, answer: Answer) -> bool:
        """Whether a longer ranking might have scored better."""
        if query.among or not query.targets:
            return False
        if query.subset and set(query.targets).isdisjoint(answer.subset):
            return True
        unplaced = answer.ranks[0 if self.benchmark.has_dialogues else -1] is None
        return unplaced and (self.benchmark.has_dialogues or len(answer.top) < min(DEPTH, self.pictures - 1))

    def summary(self) -> dict[str, dict[str, Any]]:
        """Each system's scores, their `intervals`, and its tests `against` the later systems, ready for JSON."""
        summary: dict[str, dict[str, Any]] = {
            name: {score: _for_json(each.mean) for score, each in estimates.items()}
            | {"intervals": {score: [_for_json(each.low), _for_json(each.high)] for score, each in estimates.items()}}
            for name, estimates in self.estimates.items()
        }
        for (a, b), tests in self.comparisons.items():
            summary[a].setdefault("against", {})[b] = {
                score: {
                    "difference": _for_json(test.difference),
                    "interval": [_for_json(test.low), _for_json(test.high)],
                }
                | {"p": None if math.isnan(test.p) else float(test.p)}
                for score, test in tests.items()
            }
        return summary

    def tables(self) -> list[pd.DataFrame]:
        """Returns a table of the scores and, if there are several systems, one of the first's lead over each other."""
        scores = {
            name: {score: _format_interval(score, each.mean, each.low, each.high) for score, each in estimates.items()}
            for name, estimates in self.estimates.items()
        }
        differences = {
            f"{a} minus {b}": {
                score: _format_interval(score, test.difference, test.low, test.high, "+") + _format_p(test.p)
                for score, test in tests.items()
            }
            for (a, b), tests in self.comparisons.items()
            if a == next(iter(self.answers))
        }
        tables = (pd.DataFrame(columns, index=self.score_names) for columns in (scores, differences) if columns)
        return [table.dropna(how="all").fillna("").rename(index=protocols.label) for table in tables]

    def by_query(self) -> Iterator[dict[str, Any]]:
        """Yields a JSON record for each query and system."""
        query_scores = {name: table.to_dict("index") for name, table in self.query_scores.items()}
        for n, query in enumerate(self.benchmark.queries):
            about = {"id": query.id, "kinds": query.kinds, "turns": query.rounds[-1], "targets": query.targets}
            for name, answers in self.answers.items():
                if answer := answers[n]:
                    scored = {score: _for_json(value) for score, value in query_scores[name].get(n, {}).items()}
                    found = {"system": name, "rank": answer.ranks[-1], "ranks": answer.ranks, "hits": answer.top}
                    refusal = {"refusal": answer.refusal} if answer.refusal else {}
                    yield about | found | {key: value for key, value in scored.items() if value is not None} | refusal

    def _with_groups(self, column: pd.Series) -> tuple[statistics.Values, list[str]]:
        """Returns a score's values with each one's group. A query without a group forms its own."""
        column, queries = column.dropna(), self.benchmark.queries
        return column.to_numpy(float), [queries[n].group or f"query {n}" for n in column.index]


def _for_json(value: float) -> float | None:
    """Rounds a figure, and turns NaN into None."""
    return None if math.isnan(value) else round(float(value), _DIGITS)


def _format_interval(score: str, value: float, low: float, high: float, sign: str = "") -> str:
    form = f"{sign}z.{2 if score == 'bri' else 1}f"
    return f"{value:{form}}" + ("" if math.isnan(low) else f" [{low:{form}}, {high:{form}}]")


def _format_p(p: float) -> str:
    return "" if math.isnan(p) else " p<0.001" if p < 0.001 else f" p={p:.3f}"
