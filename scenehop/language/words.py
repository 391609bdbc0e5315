"""English word forms: when two wordings say the same, and how a word is inflected."""

import re
from functools import cache, lru_cache

from scenehop.language import lexicon
from scenehop.language.nouns import irregular_singular
from scenehop.language.nouns import plural as plural
from scenehop.language.nouns import singular as singular
from scenehop.language.verbs import gerund as gerund
from scenehop.language.verbs import is_past

NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WORD = re.compile(r"\w+|[^\w\s]")
FILLER = frozenset(["a", "an", "the", "is", "are", "be", "of", "to", "and", "some"])

_SAME = {word: str(value) for value, word in enumerate(NUMBERS, 1)} | {
    "single": "1", "pair": "2", "couple": "2", "several": "many", "multiple": "many", "less": "fewer",
    "grey": "gray", "wooden": "wood", "lying": "lay", "lie": "lay", "middle": "center", "centre": "center",
    "onto": "on", "atop": "on", "upon": "on", "into": "in", "inside": "in", "beside": "near", "next": "near",
    "by": "near", "below": "under", "beneath": "under", "underneath": "under", "over": "above",
    "has": "with", "have": "with", "having": "with",
}  # fmt: skip


@lru_cache(100_000)
def stem(word: str) -> str:
    """A key that the forms of a word share, as do a few near-synonyms. It need not be a word."""
    word = _SAME.get(word) or irregular_singular(word) or word
    if len(word) > 3:
        word = re.sub(r"ies$", "y", word)
        word = re.sub(r"(?<=...)(ing|ed|es)$|(?<!s)s$", "", word)
        word = re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=...)e$", "", word))
    return word


@lru_cache(100_000)
def stems(*labels: str) -> frozenset[str]:
    """What labels say, less inflection, articles and the choice among near-synonymous prepositions."""
    return frozenset(stem(word) for label in labels for word in re.findall(r"\w+", label.lower()) if word not in FILLER)


@lru_cache(100_000)
def kind_of(attribute: str) -> str:
    """The question that an attribute answers, such as "colour" or "count"; empty if the lexicon does not know."""
    table = lexicon.attributes()
    if lexicon.quantity(attribute):
        return "count"
    return next(filter(None, map(table.remark.get, table.senses(attribute))), "")


@cache
def _verbs() -> frozenset[str]:
    labels = [*lexicon.predicates().main, *lexicon.attributes().main]
    return frozenset(word for label in labels if (word := label.split()[0]).endswith("ing"))


def is_verb(word: str) -> bool:
    """Whether the lexicon knows the word's -ing form. Not for a past form, which may be a passive: "covered in"."""
    return gerund(word) in _verbs() and word not in ("have", "has") and not is_past(word)


def spelled(number: str) -> str:
    """Gives "two" for "2"; anything but a single digit stays as it is."""
    return NUMBERS[int(number) - 1] if number in list("123456789") else number
