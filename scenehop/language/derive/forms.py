"""The irregular plurals, and the real words that the speller must not take for slips."""

import re
from collections import defaultdict
from functools import cache

import inflect
from rapidfuzz import process
from rapidfuzz.distance import OSA

from scenehop.language.derive.sources import WORDNET, dictionary
from scenehop.language.nouns import regular_plural
from scenehop.language.spelling import common_words
from scenehop.language.tables import table


def plurals() -> dict[str, list[str]]:
    """The plurals, the usual one first, of each name's last word that is irregular or looks like a plural itself."""
    names, rows = table("names"), {}
    words = {
        word
        for name in (*names.main, *names.rare)
        if len(word := name.split()[-1]) > 1 and word != "it" and word.isalpha()
    }
    irregular = {many for word in words for many in _plurals(word) if many != word}
    # A form that names another thing is left to it: "cola" is no plural of "colon", nor "vases" of "vas".
    taken = {regular_plural(word): main for word, main in names.main.items()} | names.main
    for word in words - (irregular - names.rare.keys() - names.parents.keys()):
        own = [each for each in _plurals(word) if each not in taken or taken[each] == names.main.get(word)]
        if own and not _is_plural(word) and (own != [regular_plural(word)] or re.search("[^s]s$", word)):
            rows[word] = own
    return rows


def _plurals(word: str) -> list[str]:
    """A noun's plurals in the dictionary, or else the likeliest. One that names.tsv lists comes first."""
    usual, regular, exceptions = _english().plural_noun(word), regular_plural(word), _exceptions()[word]
    forms = dict.fromkeys([*filter(table("names").main.get, exceptions), usual, regular, *exceptions])
    return [each for each in forms if each in dictionary()] or [regular if word[-1] in "osz" else usual]


def _is_plural(word: str) -> bool:
    """Whether a word in -s is a plural already: "scissors" and "nachos" are, and "lens" and "clematis" are not."""
    if not re.search("[^su]s$", word) or regular_plural(word) in dictionary():
        return False
    return word[-2] not in "aio" or word[:-1] in dictionary() or word not in dictionary()


@cache
def _english() -> inflect.engine:
    english = inflect.engine()
    english.classical(herd=True)  # two elk
    return english


@cache
def _exceptions() -> dict[str, list[str]]:
    """WordNet's irregular plurals of each noun."""
    exceptions = defaultdict(list)
    for many, *ones in map(str.split, (WORDNET / "noun.exc").read_text("utf-8").splitlines()):
        for one in ones:
            exceptions[one].append(many)
    return exceptions


def real_words() -> list[str]:
    """The dictionary's words that are one slip from a common word with the same first letter."""
    common = common_words()
    by_letter = defaultdict(list)
    for word in common:
        by_letter[word[0]].append(word)
    words = (word for word in dictionary() - common if len(word) > 3 and word.isalpha() and word.islower())
    return sorted(
        word for word in words if process.extractOne(word, by_letter[word[0]], scorer=OSA.distance, score_cutoff=1)
    )
