"""How likely each picture is to hold a thing, whether or not its graph draws it."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from scenehop.gallery.store import Store
from scenehop.language import lexicon
from scenehop.retrieval.labels import Row, Vocabulary
from scenehop.wish import Wish

EmbedWord = Callable[[str], Row]  # into the space of the embedding that each look starts with

_STANDS_OUT = 3.5  # standard deviations above the gallery's mean at which a word is as likely as not
_ANYTHING = "thing"


class Beliefs:
    def __init__(self, store: Store, vocabulary: Vocabulary, embed: EmbedWord | None) -> None:
        self._store, self._drawn, self._embed = store, vocabulary.names.kinds, embed
        self._senses = [lexicon.names().senses(name) for name in store.about.get("vocabulary", ())]
        self.of = lru_cache(256)(self._of)
        self.leaning = lru_cache(256)(self._leaning)
        self._deviations = lru_cache(64)(self._standardised)

    def _of(self, name: str) -> Row | None:
        """A probability for each picture, or None if the graphs are all that the gallery knows."""
        if lexicon.has_alternatives(name):
            known = [row for each in lexicon.alternatives(name) if (row := self.of(each)) is not None]
            return np.max(known, axis=0) if known else None
        store, word = self._store, lexicon.names().canonical(name)
        columns = [column for column, senses in enumerate(self._senses) if word in senses]
        if columns and store.presence is not None:
            return store.presence[:, columns].astype(np.float32).max(axis=1)
        if word in self._drawn or store.looks is None or self._embed is None:
            return None
        return 1 / (1 + np.exp(2 * (_STANDS_OUT - self._deviations(name))))

    def _leaning(self, name: str) -> Row:
        """How the looks of this gallery's pictures with the thing differ from those without: a regression."""
        assert self._store.looks is not None
        if (chances := self.of(name)) is None:
            return np.zeros(self._store.looks.shape[1], np.float32)
        centred = chances - chances.mean()
        return centred @ self._store.looks / (centred @ centred + 1)

    def doubt(self, wish: Wish) -> Row | None:
        """From 0 to 1 for each parsed picture: how little its embedding bears out a wished attribute or relation.

        A parser misses many details that are there, and knows only some, so the graph alone leaves most photos tied.
        """
        if self._store.presence is None or self._store.looks is None or self._embed is None or wish.count:
            return None
        phrases = [f"{lexicon.attributes().canonical(label)} {_ANYTHING}" for label in wish.attributes]
        phrases += [f"{wish.name} {wish.predicate} {wish.other}"] * bool(wish.predicate)
        return 1 / (1 + np.exp(np.mean([*map(self._deviations, phrases)], axis=0))) if phrases else None

    def _standardised(self, phrase: str) -> Row:
        """How far each picture's likeness to a phrase is above the gallery's mean, in standard deviations."""
        assert self._embed and self._store.looks is not None
        # What all texts share is taken out, or the same plain photos would answer to every word.
        direction = self._embed(phrase) - self._embed(_ANYTHING)
        likeness = self._store.looks[:, : len(direction)] @ direction
        return np.clip((likeness - likeness.mean()) / (likeness.std() + 1e-6), -20, 20)
