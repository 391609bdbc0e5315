"""Requests made from the templates in assets/editor/requests, which are written like this:

    @colour red | blue | {dark|light} green      a list; `<animal` stands for the lexicon's kinds of animal,
                                                 `<<pose` for its attributes of that kind, `<*` and `<<*` for all,
                                                 and `<attributes` and `<predicates` for those of several words
    == remove 3 :: -$thing                       a kind of request, its weight, and its draft
    {drop|lose} the $thing                       one wording of that draft
    no $thing.s :: !$thing                       a wording with a draft of its own

`$thing` is drawn once for each request, as is a choice that is written twice, and `$thing2` is another. It may be
inflected: .s plural, .a with an article, .ing, .does, .word (a number spelled out). An entry such as `open~closed` has
parts .1 and .2. The files phrases-*.txt are the phrasebook, which gives further lists.
"""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from scenehop.assets import ASSETS
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.phrasebook import Phrasebook
from scenehop.language import lexicon
from scenehop.language.words import gerund, is_verb, plural, singular, spelled

FOLDER = ASSETS / "editor" / "requests"

_CHOICE = re.compile(r"\{([^{}]*)\}")
_VARIABLE = re.compile(r"\$([a-z]+)(\d?)((?:\.(?:[1-6]|s|a|ing|does|word)\b)*)")


def _third_person(phrase: str) -> str:
    verb, space, rest = phrase.partition(" ")
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|sh|ch)$", r"\1e", verb)) + "s" + space + rest


_INFLECTIONS: dict[str, Callable[[str], str]] = {
    "s": plural,
    "a": lexicon.with_article,
    "ing": gerund,
    "does": _third_person,
    "word": spelled,
}


@dataclass(frozen=True)
class Section:
    kind: str
    weight: float
    lines: list[str] = field(default_factory=list)  # each is "request :: draft"


class Templates:
    def __init__(self, paths: Iterable[Path], phrasebook: Iterable[Path] = ()) -> None:
        self.phrasebook = Phrasebook(phrasebook)
        self.lists: dict[str, list[str]] = defaultdict(list, label=self.phrasebook.labels())
        self.sections: list[Section] = []
        notation = ""
        for line in (line for path in paths for line in path.read_text("utf-8").splitlines()):
            if line.startswith("@"):
                name, entries = line[1:].split(" ", 1)
                self.lists[name] += [
                    word for entry in re.split(r"(?<![^ ])\|(?![^ ])", entries) for word in _entries(entry.strip())
                ]
            elif line.startswith("=="):
                head, _, notation = line[2:].partition("::")
                self.sections.append(Section(head.split()[0], float(head.split()[1])))
            elif line.strip() and not line.startswith("#"):
                self.sections[-1].lines.append(line if "::" in line else f"{line} :: {notation}")
        self.lists = dict(self.lists)
        self._weights = [section.weight for section in self.sections]

    @classmethod
    def shipped(cls) -> Templates:
        phrases = sorted(FOLDER.glob("phrases-*.txt"))
        return cls(sorted({*FOLDER.glob("*.txt")} - {*phrases}), phrases)

    def draft(self, rng: random.Random) -> Draft:
        section = rng.choices(self.sections, self._weights)[0]
        request, notation = self.fill(rng.choice(section.lines), rng).split("::")
        return Draft.parse(request, notation, section.kind)

    def fill(self, template: str, rng: random.Random) -> str:
        drawn: dict[str, str] = {}

        def value(variable: re.Match[str]) -> str:
            if (key := variable[1] + variable[2]) not in drawn:
                draws = (self.draw(variable[1], rng) for _ in range(5))
                drawn[key] = next((each for each in draws if each not in drawn.values()), None) or self.draw(
                    variable[1], rng
                )
            word = drawn[key]
            for inflection in variable[3].split(".")[1:]:
                word = (
                    word.split("~")[int(inflection) - 1] if inflection.isdecimal() else _INFLECTIONS[inflection](word)
                )
            return word

        def choose(choice: re.Match[str]) -> str:
            return drawn.setdefault(choice[0], rng.choice(choice[1].split("|")))

        while "{" in template:
            template = _CHOICE.sub(choose, template)
        return _VARIABLE.sub(value, template)

    def draw(self, name: str, rng: random.Random) -> str:
        if name == "madeup":  # a word that nobody has seen must be copied like any other
            first, second = self.draw("noun", rng).split()[-1], self.draw("noun", rng).split()[-1]
            return (
                first[: rng.randint(2, 4)].strip("-'")
                + second[-rng.randint(3, 5) :].strip("-'s")
                + rng.choice("aontle")
            )
        if name in self.phrasebook.lists:
            return self.phrasebook.draw(name, rng, lambda other: self.draw(other, rng))
        entry = rng.choice(self.lists[name])
        return self.fill(entry, rng) if "$" in entry or "{" in entry else entry


@cache
def singular_names() -> list[str]:
    """Every name and synonym of the lexicon that can stand after "a"."""
    return [word for word in lexicon.names().main if singular(word) == word and not word.startswith(("some", "any"))]


def _entries(entry: str) -> list[str]:
    if entry == "<predicates":
        phrases = lexicon.predicates().main
        return [each for each in phrases if " " in each and (gerund(each) == each or gerund(each) not in phrases)]
    if entry == "<attributes":
        wordings = [each for each in lexicon.attributes().main if " " in each and not lexicon.thing_of(each)]
        return [each for each in wordings if lexicon.names().main.keys().isdisjoint(each.split())]
    if entry == "<<*":
        words = (word for word in lexicon.attributes().main if word.isalpha() and not word.endswith(("s", "er", "est")))
        return [word for word in words if not (lexicon.thing_of(word) or is_verb(word))]
    if entry.startswith("<<"):
        return [
            word
            for word, kind in lexicon.attributes().remark.items()
            if kind == entry[2:] and not lexicon.thing_of(word)
        ]
    if entry.startswith("<"):
        return [word for word in singular_names() if entry == "<*" or entry[1:] in lexicon.names().senses(word)]
    return [entry]
