"""Mends slips of typing, so that "girafe" is read and copied as "giraffe". A word in doubt stays as it is."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from scenehop.assets import ASSETS
from scenehop.language import lexicon
from scenehop.language.words import plural

SPELLING = ASSETS / "editor" / "spelling.txt"


def respell(word: str) -> str:
    """Only for words that the pretrained model does not know whole."""
    common, real = _words()
    if not 4 <= len(word) <= 20 or word in common or word in real or not word.isalpha():
        return word
    return next((each for each in neighbours(word) if each in common), word)


def neighbours(word: str) -> Iterator[str]:
    """The word with one likely slip undone, likeliest first. A wrong consonant too often makes another word."""
    inner = range(1, len(word))
    yield from (word[:n] + b + a + word[n + 2 :] for n, (a, b) in enumerate(pairwise(word)) if n)
    yield from (word[:n] + word[n + 1 :] for n in inner if word[n] == word[n - 1])
    yield from (word[:n] + word[n] + word[n:] for n in inner)
    if len(word) > 4:
        yield from (word[:n] + letter + word[n:] for n in range(1, len(word) + 1) for letter in "eaiouhrlncstdgkwmpby")
    if len(word) > 5:
        yield from (word[:n] + word[n + 1 :] for n in inner)
        yield from (word[:n] + vowel + word[n + 1 :] for n in inner if word[n] in "aeiouy" for vowel in "aeiouy")


@cache
def _words() -> tuple[frozenset[str], frozenset[str]]:
    """The words that slips are mended to, and the real words that look like slips of them."""
    asked, real = (
        frozenset(line.split()) for line in SPELLING.read_text("utf-8").splitlines() if not line.startswith("#")
    )
    labels = [*lexicon.names().main, *map(plural, lexicon.names().main), *lexicon.attributes().main]
    return asked | {word for label in (*labels, *lexicon.predicates().main) for word in label.split()}, real
