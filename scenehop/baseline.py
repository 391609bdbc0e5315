"""Search by embeddings alone: what benchmarks and user studies measure Scenehop against. No graph is ranked.

`text` is plain text search, as in rclip or immich. `EmbeddingSession` is the most that embeddings can make of a
conversation: the editor tells it what is ruled out, and whether a request speaks of the picture on screen.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenehop.conversation.session import Session
from scenehop.conversation.turn import Screen, Turn
from scenehop.conversation.wanted import absence_words
from scenehop.editor.edit import Edit
from scenehop.errors import ScenehopError
from scenehop.gallery import Gallery
from scenehop.graph import diff
from scenehop.models.texts import WIDTH, embed_name, embed_texts
from scenehop.replay import Turns
from scenehop.retrieval.search import Hit
from scenehop.wish import Look

# Each request's words count 1, once scores are standardised over the gallery. The weights were chosen by a grid search
# on requests made from the labels of COCO and ADE20K.
_LOOK = 1.3
_ABSENCE = 0.5
_BRIEF = 3  # words; the more that is said beyond these, the less the picture on screen counts


def require_embeddings(gallery: Gallery) -> None:
    if gallery.looks is None:
        raise ScenehopError("This gallery has no embeddings to search. Index it again with --embed.")


def photo_embeddings(gallery: Gallery) -> NDArray[np.float32]:
    """The pictures' plain unit embeddings."""
    require_embeddings(gallery)
    return gallery.derived(_plain)


def _plain(gallery: Gallery) -> NDArray[np.float32]:
    looks = np.asarray(gallery.looks)[:, : None if gallery.about.get("embedding") else WIDTH]
    return looks / np.maximum(np.linalg.norm(looks, axis=1, keepdims=True), 1e-9)


def _cosines(gallery: Gallery, embedding: NDArray[np.float32]) -> NDArray[np.float32]:
    return gallery.derived(_index).products(embedding)


def _index(gallery: Gallery) -> Any:
    from scenehop.retrieval.flat import Flat  # so that only a search imports FAISS

    return Flat(photo_embeddings(gallery))


def text(gallery: Gallery, turns: Turns) -> list[str]:
    """Ranks by the sum of the raw requests' embeddings. The picture that the search started from comes last."""
    scores = _cosines(gallery, embed_texts([request for _, request in turns], gallery.about).sum(0))
    if start := turns[0][0]:
        scores[gallery.row(start)] = -np.inf
    return [gallery.ids[row] for row in np.argsort(-scores, kind="stable").tolist()]


class RankingSession(Session):
    """A Session that ranks by `_distances` alone, and says nothing of wishes. An infinite distance is no hit."""

    def _rank(self, turn: Turn, k: int, barred: set[str], among: NDArray[np.int64] | None) -> list[Hit]:
        gallery = self.gallery
        rows = np.arange(len(gallery)) if among is None else among
        rows = rows[~np.isin(rows, [gallery.row(id) for id in barred if id in gallery])]
        distances = self._distances(turn, rows)
        best = [n for n in np.argsort(distances, kind="stable")[:k] if distances[n] < np.inf]
        return [Hit(id := gallery.ids[rows[n]], gallery[id], float(distances[n])) for n in best]

    def _answer(self, turn: Turn, k: int) -> Turn:
        turn = super()._answer(turn, k)
        return turn if turn.hits else replace(turn, message="Nothing was found.")

    def _showing(self, turn: Turn, hit: Hit) -> Turn:
        return replace(turn, hit=hit)


class EmbeddingSession(RankingSession):
    """Ranks by the standing words, less what is ruled out, plus the picture on screen where a request leans on it."""

    def __init__(self, gallery: Gallery, *arguments: Any, **options: Any) -> None:
        require_embeddings(gallery)
        super().__init__(gallery, *arguments, **options)

    def _edit(self, screen: Screen, request: str) -> Edit:
        """Where the editor does not say which words to search by, all do, unless some rule a thing out."""
        edit = super()._edit(screen, request)
        removes = edit.absent or diff(self._source(screen), edit.graph).gone
        return replace(edit, words=request) if edit.words is None and not removes and not edit.acts else edit

    def _distances(self, turn: Turn, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        query, scores = turn.query, np.zeros(len(self.gallery))
        said = [words.text for words in query.words]
        if said:
            scores += len(said) * self._likeness(embed_texts(said, self.gallery.about).sum(0))
        for absent in {absence_words(wish) for wish in query.wishes if wish.absent and not wish.but}:
            scores -= _ABSENCE * self._likeness(embed_name(absent, self.gallery.about))
        if query.leans and query.look:
            fullness = sum(len(text.split()) for text in said) / _BRIEF
            scores += _LOOK / max(1, fullness) ** 2 * self._likeness_to_picture(query.look)
        scores += _LOOK * sum(self._likeness_to_picture(id) for id in query.liked)
        if (start := next((shown for shown, _ in turn.aim.wanted.said[:1]), None)) in self.gallery:
            scores[self.gallery.row(str(start))] = scores.min() - 1
        return -scores[rows]

    def _likeness(self, embedding: NDArray[np.float32]) -> NDArray[np.float64]:
        """Each picture's cosine with an embedding, standardised over the gallery."""
        cosines = _cosines(self.gallery, embedding).astype(np.float64)
        return (cosines - cosines.mean()) / (cosines.std() or 1)

    def _likeness_to_picture(self, look: Look) -> NDArray[np.float64]:
        """A picture is only as like itself as its nearest neighbour is, or it would never leave the screen."""
        photos = photo_embeddings(self.gallery)
        if isinstance(look, tuple):
            return self._likeness(np.array(look[: photos.shape[1]], np.float32))
        if look not in self.gallery:
            return np.zeros(len(photos))
        scores = self._likeness(photos[self.gallery.row(look)])
        return np.minimum(scores, np.sort(scores)[-2:][0])
