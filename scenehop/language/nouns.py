"""The forms of a noun: singular and plural, with an article, with a count."""

import re
from functools import cache, lru_cache

from scenehop.assets import read_table
from scenehop.language import class_names
from scenehop.language.tables import DERIVED, VOCABULARY, listed, table

_UNIQUE = {"earth", "horizon", "moon", "ocean", "sea", "sun"}


@cache
def _irregular() -> tuple[dict[str, str], dict[str, str]]:
    """The plural of each noun that `regular_plural` gets wrong, and the singular of each irregular plural."""
    rows = {one: listed(many) for one, many in read_table(DERIVED / "plurals.tsv")}
    return {one: many[0] for one, many in rows.items()}, {each: one for one, many in rows.items() for each in many}


@cache
def _measures() -> dict[str, str]:
    """For each noun that is not counted, the word that it is counted by: "piece" for furniture."""
    return {noun: measure for measure, nouns in read_table(VOCABULARY / "uncounted.tsv") for noun in listed(nouns)}


def irregular_singular(word: str) -> str | None:
    return _irregular()[1].get(word)


@lru_cache(100_000)
def singular(name: str) -> str:
    """The name with its last word in the singular: "young men" is "young man". "Scissors" and "bus" stay."""
    start, space, last = name.rpartition(" ")
    if one := irregular_singular(last):
        return start + space + one
    names = table("names")
    if start and name not in names.main and name.removesuffix("es") in names.main:
        return name.removesuffix("es")  # wine glasses are no glasses
    if name in names.main or last in names.main or last in _irregular()[0] or not last.endswith("s"):
        return name
    stripped = re.sub(r"(?<=ss|ch|sh|.x)es$|(?<![sui])s$", "", re.sub("ies$", "y", last))
    guesses = [last[:-1], re.sub("es$", "", last), re.sub("ies$", "y", last)]
    for known, words in ((names.main, guesses), (names, [last, stripped, *guesses])):
        for word in words:
            if word in known or start + space + word in known:
                return start + space + word
    return start + space + stripped if len(last) > 3 else name


@lru_cache(100_000)
def plural(name: str) -> str:
    """The form that follows "no": "dogs", "potatoes" and "slices of pizza", but "snow" and "sun"."""
    name = _as_said(name)
    return name if name in _UNIQUE or not _is_counted(name) else _several(name)


def regular_plural(word: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|z|ch|sh)$", r"\1e", word)) + "s"


@lru_cache(10_000)
def with_article(name: str) -> str:
    """The name as one such thing: "an apple" and "the moon", but "snow" and "scissors" as they are."""
    if (name := _as_said(name)) in _UNIQUE:
        return f"the {name}"
    article = "an" if re.match(r"hour|(?!uni|eu|uk|ufo|ut[ei]|us[eb]|ur[ai]|ewe|one\b)[aeiou]", name) else "a"
    return f"{article} {name}" if _is_counted(name) and not _is_plural(_head(name)[1]) else name


def with_count(name: str, number: int) -> str:
    """A number of things: "no dogs", "1 dog", "2 suns", "2 pieces of furniture"."""
    name = _as_said(name)
    if not number:
        return f"no {plural(name)}"
    if measure := _measures().get(_head(name)[1]):
        name = f"{measure} of {name}"
    return f"{number} {singular(name) if number == 1 else _several(name)}"


def _as_said(label: str) -> str:
    """A data set's class name in plain words: "teddy bear" for `teddy_bear`, "car" for `car_(automobile)`."""
    first, *others = class_names.read(spaced := label.replace("_", " ")).words
    return first if not others or first.rpartition(" ")[2] in table("names").main else spaced


def _head(name: str) -> tuple[str, str, str]:
    """The word that is inflected, with what stands before and after it."""
    phrase, of, rest = name.partition(" of ")
    start, space, last = phrase.rpartition(" ")
    return start + space, last, of + rest


def _several(name: str) -> str:
    before, word, after = _head(name)
    return name if _is_plural(word) else before + (_irregular()[0].get(word) or regular_plural(word)) + after


def _is_counted(name: str) -> bool:
    return _head(name)[1] not in _measures()


def _is_plural(word: str) -> bool:
    if word in _irregular()[0]:
        return False
    return word in _irregular()[1] or bool(re.search(r"[^sua]s$", word)) or singular(word) != word
