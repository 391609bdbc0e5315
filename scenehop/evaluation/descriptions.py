"""Turns several people's descriptions of each photo into the searches that people make with them."""

import random
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from scenehop import baseline
from scenehop.errors import ScenehopError
from scenehop.evaluation.benchmark import Benchmark, BenchmarkQuery, Protocol
from scenehop.gallery import Gallery
from scenehop.models.texts import embed_texts

FROM_WORDS, LOOK_ALIKE, AFTER_THREE, UNRELATED = "from words", "from a look-alike", "after three", "unrelated"
_EACH = 4  # descriptions of one photo, so that no photo counts for much more than another
_NEIGHBOURS = 5


def described(benchmark: Benchmark, gallery: Gallery, seed: int = 0) -> Benchmark:
    """Each description alone and from a look-alike; three in a row; and the first with only an unrelated photo.

    Look-alikes and unrelated photos are chosen by the gallery's embeddings.
    """
    if benchmark.protocol not in (Protocol.COCO, Protocol.DESCRIPTIONS):
        raise ScenehopError(f"--descriptions is for COCO's captions, and this is {benchmark.protocol.value}.")
    said = defaultdict(list)
    for query in benchmark.queries:
        said[query.targets[0]].append(query)
    ids, rng, queries = sorted(benchmark.split or gallery), random.Random(seed), []
    looks = baseline.photo_embeddings(gallery)[[gallery.row(id) for id in ids]]
    firsts = embed_texts([_text(each[0]) for each in said.values()], gallery.about)
    for (photo, originals), first in zip(said.items(), firsts, strict=True):
        nearest = np.argsort(-looks @ looks[ids.index(photo)], kind="stable")[: _NEIGHBOURS + 1]
        neighbours = [ids[n] for n in nearest if ids[n] != photo] or [photo]
        for query in originals[:_EACH]:
            queries.append(replace(query, kinds=(FROM_WORDS,)))
            queries.append(_variant(query, LOOK_ALIKE, rounds=(((rng.choice(neighbours), _text(query)),),)))
        unrelated = rng.choice(np.argsort(looks @ first, kind="stable")[: max(1, len(ids) // 2)].tolist())
        queries.append(_variant(originals[0], UNRELATED, among=(ids[unrelated],)))
        if len(originals) >= 3:
            turns = tuple((None, _text(query)) for query in originals[:3])
            queries.append(_variant(originals[0], AFTER_THREE, rounds=(turns,)))
    return replace(benchmark, protocol=Protocol.DESCRIPTIONS, queries=tuple(queries))


def _text(query: BenchmarkQuery) -> str:
    return query.rounds[0][0][1]


def _variant(query: BenchmarkQuery, kind: str, **changes: Any) -> BenchmarkQuery:
    return replace(query, id=f"{query.id} {kind}", kinds=(kind,), **changes)
