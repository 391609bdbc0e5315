"""Reads what a label such as "a bit darker" or "same colours" asks of a picture as a whole."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, lru_cache
from typing import Any

from scenehop.assets import ASSETS
from scenehop.gallery.pixels import COLOURS
from scenehop.language import lexicon
from scenehop.language.spelling import respell
from scenehop.language.tables import listed
from scenehop.language.words import kind_of


class Degree(Enum):
    IS = "is"  # dark
    MORE = "more"  # darker than the picture on screen
    SAME = "same"  # as dark as that


@dataclass(frozen=True, slots=True)
class Quality:
    """One table of assets/qualities.toml, which explains the fields; or just a word that is not there."""

    name: str
    topic: str = ""
    ends: Sequence[str] = ()
    measure: str = ""
    no: float = 0.0
    yes: float = 1.0
    step: float = 1.0
    opposite: str = ""
    more: str = ""  # the quality that "more" or "less" of this one means
    things: Sequence[str] = ()
    by_sight: bool = False  # whether the embedding has a say beside the measure, which catches only part of the meaning


@dataclass(frozen=True, slots=True)
class Reading:
    quality: Quality
    degree: Degree = Degree.IS
    negated: bool = False  # "not dark", "less dark", "other colours"
    strength: float = 1.0  # how many of the quality's steps a comparative asks for


PALETTE = Quality("colours", "colours", measure="palette")
LAYOUT = Quality("layout", "layout", measure="layout")
LOOK = Quality("look", "look", measure="look")

_MODIFIERS: list[tuple[str, dict[str, Any]]] = [  # the first that a label starts with is taken off, again and again
    (r"much|a lot|lots|way|far(?= \w+er\b| more| less)|considerably|significantly", {"strength": 1.8}),
    (r"a bit|a little bit|a little|a touch|a tad|a shade|slightly|somewhat", {"strength": 0.7}),
    (r"an?|the|in|with|from|even|very|really|quite|mostly|mainly|all|super|extra|extremely|overall|keep", {}),
    (r"less|fewer|not so|not as|not too|too|reduced?|decreased?", {"degree": Degree.MORE, "negated": True}),
    (r"more|increased?|better|greater|stronger", {"degree": Degree.MORE}),
    (r"not|no|non|without", {"negated": True}),
    (r"same|similar|matching|these|those|this|that|identical", {"degree": Degree.SAME}),
    (r"different|other|another", {"degree": Degree.SAME, "negated": True}),
]
_FILLERS = re.compile(  # what may follow a quality and leave it as it is: "blue tones", "wide shot"
    r" (tone|toned|tint|hue|cast|shade|color|colored|palette|scheme|light|shot|view|photo|picture|image|scene|one|look"
    r"|looking|feel|mood|vibe|atmosphere|style|orientation|format|mode|aspect|ratio|shape|crop|framing|composition"
    r"|background|overall|filter|effect)$"
)
_ALIKE_IN = {  # what "same …" can speak of, and the quality that is compared
    r"color|palette|tone|hue|shade": PALETTE.name,
    r"layout|composition|arrangement|fram|structure|placement|position|angle|perspective|view": LAYOUT.name,
    r"light|bright|exposure|dark": "bright",
    r"orientation|shape|format|aspect": "landscape orientation",
    r"distance|zoom|scale": "close-up",
}
_SPELLINGS = {
    r"colour": "color", r"grey": "gray", r"&": " and ", r"\blighting\b": "light", r"\b(further|farther)\b": "more far",
    r"\b(color|tone|hue|tint|shadow|vibe|detail)s\b": r"\1", r"[\W_]+": " ",
}  # fmt: skip


@lru_cache(1024)
def read(label: str) -> Reading:
    """A word that no table knows becomes a quality of its own, with no measure."""
    phrase, changes = _plain(label), dict[str, Any]()
    while phrase not in _by_word() and (modifier := _modifier(phrase)):
        phrase, changes = modifier[0], changes | modifier[1]
    reading = replace(Reading(LOOK), **changes)
    if reading.degree is Degree.SAME:
        named = next((name for words, name in _ALIKE_IN.items() if re.search(words, phrase)), "")
        quality = {PALETTE.name: PALETTE, LAYOUT.name: LAYOUT}.get(named) or _by_word().get(named or phrase)
        return replace(reading, quality=quality if quality and quality.measure else LOOK)
    positive = " ".join(map(_positive, phrase.split()))
    if (phrase not in _by_word() and positive != phrase) or re.match("(more|less) ", phrase):
        reading = replace(reading, degree=Degree.MORE)
    quality = _by_word().get(phrase) or _known(positive) or Quality(positive, things=(positive,))
    if reading.degree is Degree.MORE and quality.more:
        quality = _by_word()[quality.more]
    if reading.degree is Degree.MORE and reading.negated and quality.opposite:
        return replace(reading, quality=opposite(quality), negated=False)
    return replace(reading, quality=quality)


def parts(label: str) -> list[str]:
    """The qualities that a label asks for together: "warm and bright" has two, and "black and white" one."""
    return [label] if read(label).quality.measure else label.split(" and ")


def opposite(quality: Quality) -> Quality:
    return _by_word()[_plain(quality.opposite)]


def replaces(new: str, old: str) -> bool:
    """Whether a wish for one label ends a standing wish for another, as "brighter" ends "darker"."""
    ours, theirs = read(new).quality, read(old).quality
    clash = ours.topic in (theirs.topic, *theirs.ends) or theirs.topic in ours.ends
    return ours.name == theirs.name or (bool(ours.topic) and clash)


def _plain(label: str) -> str:
    label = label.lower()
    for written, plain in _SPELLINGS.items():
        label = re.sub(written, plain, label)
    return label.strip()


def _modifier(phrase: str) -> tuple[str, dict[str, Any]] | None:
    """The rest of a phrase that starts with a modifier, and what that changes in a Reading."""
    found = ((re.fullmatch(f"(?:{words}) (.+)", phrase), changes) for words, changes in _MODIFIERS)
    return next(((match[1], changes) for match, changes in found if match), None)


def _positive(word: str) -> str:
    """The plain form of a comparative or superlative adjective. Any other word stays."""
    if not (match := re.fullmatch(r"(.{3,})(er|est)", word)) or word in _by_word():
        return word
    if (base := match[1]).endswith("i"):
        return base[:-1] + "y"
    if lexicon.names().canonical(word) in lexicon.names().parents and word not in ("cooler", "lighter", "cleaner"):
        return word  # "poster", "winter"
    forms = base, base + "e", base[:-1] if base[-1] == base[-2] else base
    return next((each for each in forms if each in _by_word() or lexicon.attributes().knows(each)), word)


def _known(phrase: str) -> Quality | None:
    return next(filter(None, map(_by_word().get, _rewordings(phrase))), None)


def _rewordings(phrase: str) -> Iterator[str]:
    """The phrase, then shorter forms of it, then what the lexicon takes it for."""
    yield phrase
    while (shorter := _FILLERS.sub("", phrase)) != phrase:
        yield (phrase := shorter)
    yield (phrase := respell(phrase, among=_by_word()))
    if " and " not in phrase and kind_of(phrase) == "colour":
        yield from (each for each in (*lexicon.attributes().senses(phrase), *phrase.split()) if each in COLOURS)
    yield lexicon.attributes().canonical(phrase)


@cache
def _by_word() -> dict[str, Quality]:
    qualities = dict[str, Quality]()
    for name, fields in tomllib.loads((ASSETS / "qualities.toml").read_text("utf-8")).items():
        words, things = listed(fields.pop("words", "")), tuple(listed(fields.pop("things", "")))
        things += (name,) * ("measure" not in fields)  # a dark dog does not make a dark picture
        if name in COLOURS:
            fields |= {"topic": "hue", "measure": name, "step": 0.6 * (fields["yes"] - fields["no"])}
        quality = Quality(name, **fields | {"things": things, "ends": tuple(fields.get("ends", ()))})
        qualities |= dict.fromkeys(map(_plain, (name, *words)), quality)
    return qualities
