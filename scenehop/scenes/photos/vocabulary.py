"""The words that the parser knows, from assets/photos. It needs no torch."""

import tomllib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenehop.assets import ASSETS, read_table
from scenehop.language import lexicon
from scenehop.models import texts

FOLDER = ASSETS / "photos"
_DRAWN = "thing", "stuff"
_PARSER = 3  # raise it when the code parses differently, so that galleries are parsed again


class Name(NamedTuple):
    name: str
    kind: str  # thing, stuff, place, part or broad
    wording: str  # what the model is told


@dataclass(frozen=True, slots=True)
class Question:
    """One table of questions.toml, which explains the fields."""

    topic: str
    templates: list[str]
    answers: dict[str, str]  # with what the model is told
    sure: float
    of: Iterable[str] = ()
    not_of: Iterable[str] = ()
    even_of: Iterable[str] = ()
    undrawn: Iterable[str] = ()

    def is_asked_of(self, name: str) -> bool:
        senses = {"*", *lexicon.names().senses(name)}
        return not senses.isdisjoint(self.even_of) or (
            not senses.isdisjoint(self.of) and senses.isdisjoint(self.not_of)
        )


def table(file: str) -> list[list[str]]:
    return read_table(FOLDER / file)


@cache
def names() -> dict[str, Name]:
    return {name: Name(name, kind, wording[0] if wording else name) for name, kind, *wording in table("names.tsv")}


@cache
def basic(name: str) -> str:
    """The broadest thing or stuff that a thing or stuff is a kind of: "chair" for "recliner", but not "furniture"."""
    chain = [each for each in lexicon.names().senses(name) if each in names() and names()[each].kind in _DRAWN]
    return chain[-1] if name in chain else name


@cache
def questions() -> dict[str, Question]:
    found = {}
    for topic, fields in tomllib.loads((FOLDER / "questions.toml").read_text("utf-8")).items():
        answers = {each.partition(" = ")[0]: each.rpartition(" = ")[2] for each in fields["answers"]}
        found[topic] = Question(topic, **fields | {"answers": answers})
    return found


@cache
def columns() -> dict[str, int]:
    """What a gallery keeps a confidence for: the names, what is asked of a whole photo, and every broader word."""
    settings = [answer for each in questions().values() if not each.of for answer in each.answers if answer[0] != "_"]
    broader = (sense for name in names() for sense in lexicon.names().senses(name)[1:])
    return {name: column for column, name in enumerate(dict.fromkeys([*names(), *settings, *broader]))}


@cache
def thresholds() -> NDArray[np.float32]:
    """For each column, the models' log odds at which it is as likely as not. They see a hill in every mountain."""
    chosen = {name: float(threshold) for name, threshold in table("thresholds.tsv")}
    return np.array([chosen.get(basic(name), 0) for name in columns()], np.float32)


@cache
def version() -> str:
    content = b"".join(path.read_bytes().replace(b"\r", b"") for path in sorted(FOLDER.glob("*.t*")))
    return f"{_PARSER}-{zlib.crc32(content + ' '.join(columns()).encode()):08x}"


def width() -> int:
    return texts.WIDTH
