"""Makes the submission files for CIRR's and CIRCO's test servers."""

import json
import re
from collections.abc import Sequence
from typing import Any

from scenehop.errors import ScenehopError
from scenehop.evaluation import names
from scenehop.evaluation.benchmark import Answer, Benchmark, Protocol

WITH_TEST_SERVER = Protocol.CIRR, Protocol.CIRCO
_CIRR_VERSION = "rc2"  # the only one that its server scores
_SUBSET_DEPTH = 3


def submission_files(benchmark: Benchmark, system: str, answers: Sequence[Answer | None]) -> dict[str, str]:
    """Returns the content of each of one system's files, by file name."""
    answered = {query.id: answer for query, answer in zip(benchmark.queries, answers, strict=True) if answer}
    files: dict[str, dict[str, Any]]
    if benchmark.protocol is Protocol.CIRCO:
        files = {"circo": {query: [_coco_number(benchmark, id) for id in each.top] for query, each in answered.items()}}
    else:
        lists = {
            "recall": {query: each.top for query, each in answered.items()},
            "recall_subset": {query: each.subset[:_SUBSET_DEPTH] for query, each in answered.items()},
        }
        files = {
            f"cirr-{metric}": {"version": _CIRR_VERSION, "metric": metric}
            | {query: [benchmark.names.get(id) or names.stem(id) for id in ids] for query, ids in ranked.items()}
            for metric, ranked in lists.items()
        }
    prefix = re.sub(r"\W", "-", system)
    # Without blanks, as CIRR's server takes at most 5 MB.
    return {f"{prefix}-{name}.json": json.dumps(content, separators=(",", ":")) for name, content in files.items()}


def _coco_number(benchmark: Benchmark, id: str) -> int:
    if (number := names.coco_number(benchmark.names.get(id, id))) is None:
        raise ScenehopError(f"CIRCO's server wants COCO's numbers, and the gallery's {id!r} has none.")
    return number
