"""Embedding-only search behind the Session interface: what benchmarks and user studies measure Scenehop against.

The query is the look of the picture on screen, plus the text embedding of each standing wish, minus that of each
absence. The editor only tells it which words were asked for and which were ruled out; no graph is ranked.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from scenehop.conversation.session import Session
from scenehop.conversation.turn import Screen, Turn
from scenehop.editor.edit import Edit, Editor
from scenehop.errors import ScenehopError
from scenehop.gallery import Gallery
from scenehop.gallery.store import Picture
from scenehop.graph import Graph
from scenehop.retrieval.search import Hit
from scenehop.scenes import photos
from scenehop.wish import Wish

_WORDS = 3.0  # each wish against the picture's look; chosen on the same photos as Scenehop's own costs
_ANY_PICTURE = "thing"  # what all texts share is taken out, or an absence would count against looking like a photo


def require_embeddings(gallery: Gallery) -> None:
    if gallery.looks is None:
        raise ScenehopError("This gallery has no embeddings to search. Index it again with --embed.")


def text(gallery: Gallery, turns: Sequence[tuple[str | None, str]]) -> list[str]:
    """Plain text search: ranks by the sum of the raw requests' embeddings. The starting picture comes last."""
    from scenehop.models import siglip

    require_embeddings(gallery)
    query = siglip.text().embed([request for _, request in turns]).numpy().sum(0)
    looks = np.asarray(gallery.looks)[:, : len(query)]
    scores = looks @ query / np.maximum(np.linalg.norm(looks, axis=1), 1e-9)
    if start := turns[0][0]:
        scores[gallery.row(start)] = -np.inf
    return [gallery.ids[row] for row in np.argsort(-scores, kind="stable").tolist()]


class RankingSession(Session):
    """A Session that ranks by `_distances` alone, and says nothing of wishes. An infinite distance is no hit."""

    def _rank(self, turn: Turn, k: int, barred: set[str]) -> list[Hit]:
        gallery = self.gallery
        rows = np.arange(len(gallery)) if self._among is None else self._among
        rows = rows[~np.isin(rows, [gallery.row(id) for id in barred if id in gallery])]
        distances = self._distances(turn, rows)
        best = [n for n in np.argsort(distances, kind="stable")[:k] if distances[n] < np.inf]
        return [Hit(id := gallery.ids[rows[n]], gallery[id], float(distances[n])) for n in best]

    def _showing(self, turn: Turn, hit: Hit) -> Turn:
        return replace(turn, hit=hit)


class EmbeddingSession(RankingSession):
    def __init__(
        self,
        gallery: Gallery,
        start: str | Graph | Picture | None = None,
        editor: Editor | str | None = None,
        among: Iterable[str] | None = None,
    ) -> None:
        require_embeddings(gallery)
        super().__init__(gallery, start, editor, among)

    def _edit(self, screen: Screen, request: str) -> Edit:
        edit = super()._edit(screen, request)
        return edit if edit.absent or edit.kept or edit.graph != screen.graph else replace(edit, words=request)

    def _distances(self, turn: Turn, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        anything, look = photos.embed_word(_ANY_PICTURE), turn.before.look
        looks = np.asarray(self.gallery.looks)[
            :, : len(anything)
        ]  # what follows in a parsed photo's look is the parser's
        query = np.zeros_like(anything)
        if isinstance(look, tuple):
            query += look[: len(query)]
        elif look in self.gallery:
            query += looks[self.gallery.row(str(look))]
        query /= np.linalg.norm(query) or 1
        for wish in _fullest(turn.query.wishes):
            weight = -_WORDS if wish.absent else _WORDS
            query += weight * (photos.embed_word(_phrase(wish)) - anything)
        for words in turn.query.words:
            if all(wish.turn != words.turn for wish in turn.query.wishes):
                query += _WORDS * (photos.embed_word(words.text) - anything)
        lengths = np.sqrt(np.einsum("ij,ij->i", looks, looks)) * np.linalg.norm(query)
        return 1 - (looks @ query / np.maximum(lengths, 1e-9))[rows].astype(np.float64)


def _fullest(standing: tuple[Wish, ...]) -> list[Wish]:
    """A thing's bare name adds nothing to "red car" or "boy holding racket"."""
    detailed = {id for wish in standing if wish.attributes or wish.predicate for id in wish.objects}
    return [wish for wish in standing if wish.attributes or wish.predicate or detailed.isdisjoint(wish.objects)]


def _phrase(wish: Wish) -> str:
    if wish.count and not wish.absent:
        least, most = wish.count
        return str(replace(wish, count=(least or most,) * 2))
    return " ".join(filter(None, [*wish.attributes, wish.name, wish.predicate, wish.other]))
