"""Which words of a request may speak of a label. These are hints for the network, and decide nothing."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from scenehop.language import lexicon
from scenehop.language.words import FILLER, kind_of, stem, stems

_PRONOUNS = dict.fromkeys(["he", "him", "his"], "male") | dict.fromkeys(["she", "her", "hers"], "female")


class Match(IntEnum):
    """From the weakest to the strongest."""

    NONE = 0
    KIND = 1  # "red" and the label blue
    WORD = 2  # "dog" and the label hot dog
    NARROWER = 3  # "puppy" and the label dog
    BROADER = 4  # "animal" and the label dog
    SAME = 5  # "sofas" and the label couch


class Meaning(NamedTuple):
    same: frozenset[str]
    broader: frozenset[str]
    stems: frozenset[str]
    kind: str
    role: str  # what it shares with the words that may stand for it or replace it: "her" for a bride, "dawn" for night


@lru_cache(100_000)
def meaning(phrase: str, plain: bool = False) -> Meaning:
    """With `plain`, as if the lexicon did not know the phrase."""
    own = {" ".join(sorted(stems(phrase))) or phrase}
    if plain:
        return Meaning(frozenset(own), frozenset(), stems(phrase), "", "")
    tables = lexicon.names(), lexicon.attributes(), lexicon.predicates()
    senses = [table.with_classes(table.senses(phrase)) for table in tables]
    same = frozenset(own | {each[0] for each in senses})
    broader = frozenset(word for each in senses for word in each[1:]) - same
    gender = _PRONOUNS.get(phrase) or next((each for each in ("male", "female") if each in senses[0]), "")
    setting = lexicon.setting_kind(lexicon.thing_of(phrase))
    return Meaning(same, broader, stems(phrase), kind_of(phrase), f"the {setting}" if setting else gender)


@cache
def _phrases(idioms: bool) -> dict[str, list[list[str]]]:
    """The stems of the lexicon's entries of several words, by their first word, longest first."""
    phrases = defaultdict(list)
    known = [*lexicon.names().main, *lexicon.predicates().main, *(lexicon.idioms() if idioms else ())]
    for phrase in sorted(known, key=len, reverse=True):
        if len(words := phrase.split()) > 1 and words[0] not in FILLER:
            phrases[words[0]].append([stem(word) for word in words])
    return dict(phrases)


class Mentions:
    """A request's words, indexed by what they mean."""

    def __init__(self, words: Sequence[str], plain: bool = False, roles: bool = False) -> None:
        """With `roles`, words also match by gender and by kind of setting, and an idiom is read as one word."""
        self.plain, self._roles = plain, roles
        self._same: dict[str, list[int]] = {}
        self._under: dict[str, list[int]] = {}
        self._stems: dict[str, list[int]] = {}
        self._kinds: dict[str, list[int]] = {}
        start = 0
        while start < len(words):
            stop = start + 1
            for phrase in () if plain else _phrases(roles).get(words[start], ()):
                if [stem(word) for word in words[start : start + len(phrase)]] == phrase:
                    stop = start + len(phrase)
                    break
            if words[start] not in FILLER and words[start].isalnum():
                self._index(meaning(" ".join(words[start:stop]), plain), range(start, stop))
            start = stop

    def _index(self, said: Meaning, places: range) -> None:
        for index, keys in ((self._same, said.same), (self._under, said.broader), (self._stems, said.stems)):
            for key in keys:
                index.setdefault(key, []).extend(places)
        if kind := self._kind(said):
            self._kinds.setdefault(kind, []).extend(places)

    def _kind(self, meant: Meaning) -> str:
        return (self._roles and meant.role) or meant.kind

    def of(self, label: str) -> dict[int, Match]:
        """The places of the words that match a label, each with its strongest match."""
        same, broader, words, *_ = meant = meaning(label, self.plain)
        kind = self._kind(meant)
        unsaid = self._stems.keys().isdisjoint(words) and self._same.keys().isdisjoint(same | broader)
        if unsaid and kind not in self._kinds and self._under.keys().isdisjoint(same):  # most labels, and quickly
            return {}
        searches = (
            (Match.KIND, self._kinds, (kind,)),
            (Match.WORD, self._stems, words),
            (Match.NARROWER, self._under, same),
            (Match.BROADER, self._same, broader),
            (Match.SAME, self._same, same),
        )
        return {place: match for match, index, keys in searches for key in keys for place in index.get(key, ())}
