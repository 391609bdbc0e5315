"""How well pictures fit the user's own words, by their embeddings. It knows nothing of graphs."""

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery import regions
from scenehop.gallery.store import Store
from scenehop.language import lexicon
from scenehop.language.words import stems
from scenehop.models import texts
from scenehop.retrieval.beliefs import Beliefs
from scenehop.retrieval.costs import SoftCosts
from scenehop.retrieval.labels import Row
from scenehop.retrieval.measures import Measures, Rows, products
from scenehop.retrieval.query import Query, Words

_POINTS = 100  # for a cosine of 1; with SigLIP 2 a point multiplies the odds that a photo is the one meant by about e
_PERFECT = 30  # points, which no photo reaches
_USUAL, _SPREAD = (
    -2.5,
    4.0,
)  # SigLIP 2's mean and standard deviation over a gallery; other models are scaled to them
_DESCRIPTION = 3  # words beyond the things' names from which a request is a description
_LINKING = stems("with too also as well please instead for or")


class Wording:
    """The words of each request that stands, embedded in one pass."""

    def __init__(self, query: Query, store: Store, beliefs: Beliefs, costs: SoftCosts) -> None:
        self._store, self._has_regions = store, {regions.REGIONS, regions.HUBNESS} <= store.arrays.keys()
        said = query.words if beliefs.reads_text else ()
        names = [_names(query, words.turn, beliefs) for words in said]
        # From 0 for a request that only names things, which the wishes say as well, to 1 for a description.
        self.richness = {words.turn: _richness(words, each) for words, each in zip(said, names, strict=True)}
        self.turns = [words.turn for words in said]
        shipped = [
            _shipped(each, store) if not self.richness[n] else None for n, each in zip(self.turns, names, strict=True)
        ]
        new = [words.text for words, vector in zip(said, shipped, strict=True) if vector is None]
        embedded = iter(texts.embed_texts(new, store.about))
        self._vectors = _POINTS * np.array([next(embedded) if each is None else each for each in shipped], np.float32)
        self._offsets = np.zeros((len(said), 1), np.float32)
        if said and store.about.get("embedding"):
            sampled = products(self._vectors, beliefs.sample.looks)
            scales = _SPREAD / (sampled.std(axis=1, keepdims=True) + 1e-3)
            self._vectors *= scales
            self._offsets += _USUAL - scales * sampled.mean(axis=1, keepdims=True)
        richness = np.array([self.richness[turn] for turn in self.turns], np.float32)
        self._weights = costs.names + (costs.words - costs.names) * richness

    def __bool__(self) -> bool:
        return bool(self.turns)

    def fits(self, pictures: Measures) -> NDArray[np.float32]:
        """The points [requests, pictures] of each picture for each request's words."""
        return self._whole_fits(pictures) + self._region_gains(pictures.rows)

    def costs(self, pictures: Measures) -> Row:
        """What each picture pays for all the words."""
        missing = np.maximum(_PERFECT - self._whole_fits(pictures), 0)
        return self._weights @ (missing - self._region_gains(pictures.rows))

    def hubness_costs(self, hubness: Row) -> Row:
        """The part of `costs` that pictures of this hubness pay for answering to any words."""
        return -_POINTS * self._weights.sum() * self._has_regions * regions.hubness_gains(hubness)

    def direction(self, looks: NDArray[np.float32]) -> Row:
        """The vector whose inner product with a look is about what the words save it, for looks such as these."""
        direction = np.zeros(looks.shape[1], np.float32)
        if self:
            width = self._vectors.shape[1]
            direction[:width] = self._weights @ self._vectors / np.median(_lengths(looks[:64, :width]))
        return direction

    def _whole_fits(self, pictures: Measures) -> NDArray[np.float32]:
        if not self:
            return np.zeros((0, len(pictures.rows)), np.float32)
        embeddings = pictures.looks[:, : self._vectors.shape[1]]
        fits = products(self._vectors, embeddings) / _lengths(embeddings) + self._offsets
        if self._has_regions:
            fits += _POINTS * regions.hubness_gains(self._store.arrays[regions.HUBNESS][pictures.rows])
        return fits

    def _region_gains(self, rows: Rows) -> NDArray[np.float32]:
        if not (self and self._has_regions):
            return np.zeros((len(self.turns), len(rows)), np.float32)
        return regions.region_gains(self._store.take(self._store.arrays[regions.REGIONS], rows), self._vectors)


def _lengths(vectors: NDArray[np.float32]) -> Row:
    return np.sqrt(np.vecdot(vectors, vectors)).clip(1e-6)


def _names(query: Query, turn: int, beliefs: Beliefs) -> list[str]:
    """The things that a request wished for, of those that can be searched for without its words."""
    names = (name for wish in query.wishes if wish.turn == turn and not wish.absent for name in (wish.name, wish.other))
    return [name for name in dict.fromkeys(names) if name and not beliefs.needs_the_model(name)]


def _richness(words: Words, names: list[str]) -> float:
    if not names:
        return 1.0
    return min(len(stems(words.text) - stems(*names) - _LINKING) / _DESCRIPTION, 1.0)


def _shipped(names: list[str], store: Store) -> Row | None:
    """The embedding of a list of names, if that needs no model."""
    vectors = [texts.shipped_name(each, store.about) for name in names for each in lexicon.alternatives(name)]
    if any(each is None for each in vectors):
        return None
    total = np.sum(np.array(vectors), axis=0)
    return total / np.linalg.norm(total)
