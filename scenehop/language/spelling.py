"""Mends slips of typing, so that "girafe" is read as "giraffe". A word in doubt stays as it is."""

from collections.abc import Iterable
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from scenehop.assets import read_table
from scenehop.language import lexicon
from scenehop.language.tables import DERIVED, VOCABULARY

_ALIKE = 0.8  # the share of their letters that two words must have in common, if two slips lie between them


def respell(word: str, among: Iterable[str] | None = None) -> str:
    """The word that this one is a slip for, or the word itself if it is a real one or like none.

    Slips are mended to the lexicon's common words, or to those of `among`. These few may be two slips away.
    """
    if not 4 <= len(word) <= 30 or not word.replace(" ", "").isalpha() or _is_real(word):
        return word
    choices, slips = (_common_words(), 1) if among is None else (list(among), 2)
    near = process.extract(word, choices, scorer=OSA.distance, score_cutoff=slips, limit=None)
    likely = [(distance, rank, each) for each, distance, _ in near if (rank := _slip_rank(word, each, distance))]
    return min(likely)[2] if likely else word


def _slip_rank(word: str, meant: str, distance: int) -> int:
    """1 for the likeliest kind of slip, and 0 for none. The shorter a word, the sooner a change makes it another."""
    if word[0] != meant[0]:
        return 0
    if distance > 1:
        return int(len(word) > 5 and Indel.normalized_similarity(word, meant) >= _ALIKE)
    if sorted(word) == sorted(meant):
        return 1
    if len(word) != len(meant) and set(word) == set(meant):  # mostly a letter that is doubled, or should be
        return 2
    if len(word) < len(meant):
        return 3 if len(word) > 4 else 0
    return 4 if len(word) > 5 else 0


def _is_real(word: str) -> bool:
    tables = lexicon.names(), lexicon.attributes(), lexicon.predicates()
    return word in _real_words() or any(table.knows(word) for table in tables)


def common_words() -> set[str]:
    """The words that slips are mended to: those of the lexicon's common labels, and others that requests use."""
    names = lexicon.names().main
    labels = [*names, *map(lexicon.plural, names), *lexicon.attributes().main, *lexicon.predicates().main]
    asked = [line for (line,) in read_table(VOCABULARY / "request-words.txt")]
    return {word for label in (*labels, *asked) for word in label.split()}


@cache
def _common_words() -> list[str]:
    return sorted(common_words())


@cache
def _real_words() -> frozenset[str]:
    """The common words, and the other English words that look like slips for them."""
    return frozenset([*_common_words(), *(DERIVED / "real-words.txt").read_text("utf-8").splitlines()[-1].split()])
