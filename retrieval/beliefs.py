"""How likely pictures are to hold a thing, whether or not their graphs draw it."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
from scipy.special import expit

from scenehop.gallery.store import Store
from scenehop.language import lexicon
from scenehop.models import texts
from scenehop.retrieval.labels import Row, Vocabulary
from scenehop.retrieval.measures import Measures, products, spread_over

SURE = 0.9  # the belief from which a picture is taken to hold a thing, even if the user has just asked for one
_STANDS_OUT = 3.5  # standard deviations above the gallery's mean at which a name is as likely as not
_STEEPNESS = 2  # log-odds for each standard deviation
_ANYTHING = "thing"


def columns_by_name(store: Store) -> dict[str, list[int]]:
    """For each name, the places in a picture's confidences of that thing and of its kinds."""
    columns, words = defaultdict[str, list[int]](list), lexicon.names()
    for column, name in enumerate(store.about.get("vocabulary", ()) if store.presence is not None else ()):
        for sense in words.with_classes(words.senses(name)):
            columns[sense].append(column)
    return dict(columns)


class Beliefs:
    """Answers from a parser's confidences, or from the embeddings for a name that they and the graphs lack."""

    def __init__(self, store: Store, vocabulary: Vocabulary) -> None:
        self._store, self._drawn = store, vocabulary.names.kinds
        self._columns = columns_by_name(store)
        self.names = set(self._columns)
        self.sample = Measures(store, spread_over(len(store)))
        # Among few pictures none can stand out far: this is a little less than the greatest of as many random numbers.
        self._stands_out = float(np.clip(np.sqrt(2 * np.log(len(store))) - 0.7, 1, _STANDS_OUT))
        self.leaning = lru_cache(256)(self._leaning)
        self._sources = lru_cache(1024)(self._find_sources)
        self._standard = lru_cache(256)(self._standardised)

    @property
    def reads_text(self) -> bool:
        """Whether the gallery's looks begin with an embedding that texts can be compared with."""
        looks = self._store.looks
        return looks is not None and (looks.shape[1] >= texts.WIDTH or bool(self._store.about.get("embedding")))

    def parsed_names(self, name: str) -> list[str]:
        """The alternatives of a name that the parser has confidences for, as `columns_by_name` spells them."""
        return [word for word in map(lexicon.names().canonical, lexicon.alternatives(name)) if word in self.names]

    def knows(self, name: str) -> bool:
        """Whether the gallery says more of a thing than its graphs do."""
        return any(self._sources(name))

    def needs_the_model(self, name: str) -> bool:
        """Whether only the text model could say which pictures hold the thing."""
        return any(texts.shipped_name(each, self._store.about) is None for each in self._sources(name)[1])

    def of(self, name: str, pictures: Measures) -> Row:
        """The probability that each picture holds the thing; 0 unless it `knows` the name."""
        columns, embedded = self._sources(name)
        chances = np.zeros(len(pictures.rows), np.float32)
        if columns:
            chances = pictures.presence[:, columns].astype(np.float32).max(axis=1)
        for direction, mean in map(self._standard, embedded):
            deviations = products(direction, pictures.looks[:, : len(direction)]) - mean
            chances = np.maximum(chances, expit(_STEEPNESS * (deviations - self._stands_out)))
        return chances

    def rising(self, name: str) -> Row:
        """The vector along a look by which the log-odds rise, for a thing that only the embeddings can find."""
        rising = np.zeros(self.sample.looks.shape[1], np.float32)
        for direction, _ in map(self._standard, self._sources(name)[1]):
            rising[: len(direction)] += _STEEPNESS * direction
        return rising

    def _find_sources(self, name: str) -> tuple[list[int], list[str]]:
        """The columns of a name's alternatives and their kinds, and the alternatives that only embeddings can find."""
        words = {each: lexicon.names().canonical(each) for each in lexicon.alternatives(name)}
        unknown = [each for each, word in words.items() if word not in self.names and word not in self._drawn]
        return [n for word in words.values() for n in self._columns.get(word, ())], unknown * self.reads_text

    def _leaning(self, name: str) -> Row:
        """How the looks of this gallery's pictures with the thing differ from those without: a regression."""
        chances = self.of(name, self.sample)
        centred = chances - chances.mean()
        return np.einsum("i,ij", centred, self.sample.looks) / (centred @ centred + 1)

    def _standardised(self, name: str) -> tuple[Row, float]:
        """The direction of a name in which the gallery's looks have a standard deviation of 1, and their mean in it."""
        # What all texts share is taken out, or the same plain photos would answer to every word.
        direction = texts.embed_name(name, self._store.about) - texts.embed_name(_ANYTHING, self._store.about)
        likeness = products(direction, self.sample.looks[:, : len(direction)])
        spread = likeness.std() + 1e-6
        return direction / spread, likeness.mean() / spread
