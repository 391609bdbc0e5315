"""Renders the queries on which two systems differ most as one HTML page, with its pictures embedded."""

import base64
import math
from contextlib import suppress
from typing import NamedTuple

import jinja2

from scenehop.assets import ASSETS
from scenehop.errors import ScenehopError
from scenehop.evaluation.benchmark import DEPTH, Answer, BenchmarkQuery
from scenehop.evaluation.results import Results
from scenehop.gallery import Gallery

_QUERIES = 20  # shown in each system's favour
_HITS = 5  # shown for each query and system
_THUMBNAIL_SIZE = 200  # pixels


class _Difference(NamedTuple):
    query: BenchmarkQuery
    answers: dict[str, Answer]
    lead: float  # log(the second system's rank / the first's), so positive when the first is better


def differences_page(results: Results, gallery: Gallery) -> str:
    """Returns the HTML that compares the first two systems, by the target's rank in the last round."""
    (first, ours), (second, theirs), *_ = results.answers.items()
    found = [
        _Difference(query, {first: a, second: b}, math.log(_rank(b) / _rank(a)))
        for query, a, b in zip(results.benchmark.queries, ours, theirs, strict=True)
        if a and b
    ]
    found.sort(key=lambda each: -abs(each.lead))
    ahead = {first: [each for each in found if each.lead > 0], second: [each for each in found if each.lead < 0]}
    shown = [each for side in ahead.values() for each in side[:_QUERIES]]
    ids = {id for each in shown for id in each.query.pictures()}
    ids |= {id for each in shown for answer in each.answers.values() for id in answer.top[:_HITS]}
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS / "evaluation"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("differences.html").render(
        heading=results.heading,
        tables=results.tables(),
        ahead=ahead,
        numbers={id: n for n, id in enumerate(sorted(ids))},
        thumbnails=[_thumbnail(gallery, id) for id in sorted(ids)],
        queries=_QUERIES,
        hits=_HITS,
    )


def _rank(answer: Answer) -> int:
    """The target's rank in the last round. All ranks beyond DEPTH count as equal."""
    return min(answer.ranks[-1] or DEPTH + 1, DEPTH + 1)


def _thumbnail(gallery: Gallery, id: str) -> str:
    """Returns a small copy of a picture as a data URL, or an empty string if it cannot be read."""
    with suppress(ScenehopError):
        content, kind = gallery.encoded(id, _THUMBNAIL_SIZE)
        return f"data:{kind};base64,{base64.b64encode(content).decode()}"
    return ""
