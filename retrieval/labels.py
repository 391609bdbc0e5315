"""How well each label of a gallery answers to a word."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.language import lexicon
from scenehop.language.spelling import respell
from scenehop.language.words import is_verb

Row = NDArray[np.float32]

BROADER = 0.5  # the least credit of a dog for "puppy"
KINDRED = 0.45  # the most credit of a cat for "dog"
_PICTURES_ASKED = 200  # for the sense of an ambiguous name


class Labels:
    """The names, the attributes or the predicates of one gallery."""

    def __init__(
        self,
        labels: Sequence[str],
        words: lexicon.Words,
        uses: NDArray[np.integer],
        pictures: int,
        settled: Mapping[str, tuple[str, ...]] | None = None,
    ) -> None:
        """`settled` gives the senses that ambiguous labels have in this gallery."""
        self.words = words
        self.senses = [words.with_classes((settled or {}).get(label) or self.senses_of(label)) for label in labels]
        self.uses = np.bincount(uses, minlength=len(labels))
        self.kinds: dict[str, list[int]] = defaultdict(list)  # the labels that are the word or a kind of it
        self.equals: dict[str, list[int]] = defaultdict(list)
        self._met_by: dict[str, list[int]] = defaultdict(list)  # the labels that the word is a rewording of
        for number, senses in enumerate(self.senses):
            self.equals[senses[0]].append(number)
            for rewording in words.rewordings(senses[0]):
                self._met_by[rewording].append(number)
            for sense in senses:
                self.kinds[sense].append(number)
        self._pictures = pictures
        self.credits = lru_cache(512)(self._credits)
        self.rarity = lru_cache(4096)(self._rarity)
        self.resolve = lru_cache(4096)(self._resolve)

    def senses_of(self, label: str) -> tuple[str, ...]:
        amount = lexicon.quantity(label)
        return (amount,) if amount else self.words.senses(label)

    def _resolve(self, word: str) -> tuple[str, ...]:
        """The word's senses. One that nobody knows is taken for a kind of the label that it nearly spells."""
        senses = self.senses_of(word)
        if len(senses) > 1 or senses[0] in self.kinds:
            return senses
        return tuple(dict.fromkeys([senses[0], respell(senses[0], among=self.kinds)]))

    def _credits(self, word: str, narrower: float) -> Row:
        """For each label: 1 if it is the word, `narrower` for a kind or a rewording, less if broader or akin."""
        if lexicon.has_alternatives(word):
            return np.max([self.credits(each, narrower) for each in lexicon.alternatives(word)], axis=0)
        if self.words is lexicon.names() and word == lexicon.THING:
            return np.array([narrower * ("setting" not in senses) for senses in self.senses], np.float32)
        row = np.zeros(len(self.senses), np.float32)
        own, *broader = self.resolve(word)
        if self.words is lexicon.names() and (kind := lexicon.setting_kind(own)) in ("weather", "season"):
            broader = broader[: broader.index(kind)] if kind in broader else broader  # rain is no nearer to sunshine
        for sense in broader:
            specificity, kinds, equals = (
                self.words.specificity(sense),
                self.kinds.get(sense, []),
                self.equals.get(sense, []),
            )
            row[kinds] = np.maximum(row[kinds], KINDRED * specificity)
            row[equals] = BROADER + 0.3 * specificity
        near = self._met_by.get(own, [])  # a morning is near a sunrise, as a sunrise would do for it
        row[near] = np.maximum(row[near], BROADER)
        for rewording in self.words.rewordings(own):
            row[self.equals.get(rewording, [])] = narrower
        row[self.kinds.get(own, [])] = narrower
        row[self.equals.get(own, [])] = 1
        return row

    def _rarity(self, word: str) -> float:
        """From near 0 for what every picture has to 1 for what one in a thousand has."""
        uses = self.uses[self.equals.get(self.senses_of(word)[0], [])].sum()
        return min(math.log(1.2 + self._pictures / (1 + uses)) / math.log(1000), 1.0)


class Vocabulary:
    def __init__(self, store: Store) -> None:
        packed, pictures = store.packed, len(store)
        predicates = packed.relations[:, 1]
        self.names = Labels(store.names, lexicon.names(), packed.names, pictures, _settled_names(store))
        self.attributes = Labels(store.attributes, lexicon.attributes(), packed.attributes, pictures)
        self.predicates = Labels(store.predicates, lexicon.predicates(), predicates, pictures)
        # A dog that is "sitting on" a sofa is "sitting", but a lamp that is "on" a desk is not switched on.
        firsts = (label.partition(" ")[0] for label in store.predicates)
        verbs = [word if word.endswith(("ing", "ed")) or is_verb(word) else "" for word in firsts]
        self.verbs = Labels(verbs, lexicon.attributes(), predicates[:0], pictures)
        self.name_rarities = np.array([self.names.rarity(name) for name in store.names], np.float32)
        self.counts = np.array([lexicon.count(label) for label in store.attributes], np.int32)


def _settled_names(store: Store) -> dict[str, tuple[str, ...]]:
    """For each name such as "mouse", the senses that it has in most of its pictures."""
    words, names, starts = lexicon.names(), store.packed.names, store.packed.object_starts
    settled = {}
    for number, label in enumerate(store.names):
        if words.is_ambiguous(label) and len(objects := np.flatnonzero(names == number)):
            rows = np.searchsorted(starts, objects[:: len(objects) // _PICTURES_ASKED + 1], side="right") - 1
            companions = ([store.names[n] for n in names[starts[row] : starts[row + 1]]] for row in rows)
            settled[label] = Counter(words.among(label, each) for each in companions).most_common(1)[0][0]
    return settled
