"""Chooses what to ask the user: the thing that best splits the likely pictures."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from scenehop.conversation.wanted import Wanted
from scenehop.gallery import Gallery
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import searcher_of
from scenehop.wish import Wish

_LIKELY = 60  # pictures that a question should split


def best(gallery: Gallery, query: Query, wanted: Wanted, among: NDArray[np.int64] | None) -> Wish | None:
    """The thing that nearest to half of the best hits hold, of those that the user has said nothing about."""
    hits = searcher_of(gallery).search(query, _LIKELY, among=among, without=wanted.rejected)
    held = Counter(name for hit in hits for name in {item.name: None for item in hit.graph.objects})
    settled = {wish.name for wish in wanted.wishes}
    open = [name for name, n in held.items() if n < len(hits) and name not in settled]
    open = [name for name in open if str(Wish(name)) not in wanted.asked]
    return Wish(min(open, key=lambda name: abs(2 * held[name] - len(hits)))) if open else None
