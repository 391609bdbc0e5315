"""Makes the queries of the descriptions protocol from several people's descriptions of each photo."""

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
from scenehop.retrieval.flat import Flat

FROM_WORDS, LOOK_ALIKE, AFTER_THREE, UNRELATED = "from words", "from a look-alike", "after three", "unrelated"
_DESCRIPTIONS_PER_PHOTO = 4  # at most, so that no photo counts for much more than another
_NEIGHBOURS = 5  # the nearest photos, among which a look-alike is drawn


def expand_descriptions(benchmark: Benchmark, gallery: Gallery, seed: int = 0) -> Benchmark:
    """Returns the benchmark with four kinds of query for each photo.

    Each description is searched for alone, and again with a look-alike on screen. The first three are also said in a
    row. The first is also judged against an unrelated photo, which tests the verdict. Look-alikes and unrelated photos
    are chosen by the gallery's embeddings.
    """
    if benchmark.protocol not in (Protocol.COCO, Protocol.DESCRIPTIONS):
        raise ScenehopError(f"--descriptions is for COCO's captions, and this is {benchmark.protocol.value}.")
    by_photo = defaultdict(list)
    for query in benchmark.queries:
        by_photo[query.targets[0]].append(query)
    ids, rng, queries = sorted(benchmark.split or gallery), random.Random(seed), []
    looks = baseline.photo_embeddings(gallery)[[gallery.row(id) for id in ids]]
    index = Flat(looks)
    first_embeddings = embed_texts([_description(each[0]) for each in by_photo.values()], gallery.about)
    for (photo, originals), first in zip(by_photo.items(), first_embeddings, strict=True):
        nearest = np.argsort(-index.products(looks[ids.index(photo)]), kind="stable")[: _NEIGHBOURS + 1]
        neighbours = [ids[n] for n in nearest if ids[n] != photo] or [photo]
        for query in originals[:_DESCRIPTIONS_PER_PHOTO]:
            queries.append(replace(query, kinds=(FROM_WORDS,)))
            queries.append(_variant(query, LOOK_ALIKE, rounds=(((rng.choice(neighbours), _description(query)),),)))
        unrelated = rng.choice(np.argsort(index.products(first), kind="stable")[: max(1, len(ids) // 2)].tolist())
        queries.append(_variant(originals[0], UNRELATED, among=(ids[unrelated],)))
        if len(originals) >= 3:
            turns = tuple((None, _description(query)) for query in originals[:3])
            queries.append(_variant(originals[0], AFTER_THREE, rounds=(turns,)))
    return replace(benchmark, protocol=Protocol.DESCRIPTIONS, queries=tuple(queries))


def _description(query: BenchmarkQuery) -> str:
    return query.rounds[0][0][1]


def _variant(query: BenchmarkQuery, kind: str, **changes: Any) -> BenchmarkQuery:
    """Returns a changed copy of a query, of another kind and with an id of its own."""
    return replace(query, id=f"{query.id} {kind}", kinds=(kind,), **changes)
