"""Reads the phrasebook: ways of saying a label without using it, which templates put into sentences.

    = attribute dirty / car, boot / clean, shiny       the label / what can be so / what it replaces
    is: caked in grime | in need of a scrub            "the car is …"
    does: needs hosing down                            "the car …"
    before: mud-spattered                              "a … car"
    after: with muck all over it                       "a car …"
    do: get % all mucky                                an order; % is the thing

    = relation behind / boy, cat / tree / next to      the label / subjects / objects / what it replaces
    is: round the back of                              "the boy is … the tree"; `does` and `both` ("they are …") too

    = thing umbrella / hat, bag / woman holding        the label / what it replaces / who does what with it
    a: something to keep the rain off

    = setting airport / station, street                the label / what it replaces
    at: where you'd board a flight                     "the same, but …"
    says: the plane leaves soon                        a sentence that implies it

PERSON and PET stand for any such thing. POSS and SELF become "her" and "herself", or whatever suits the thing.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from scenehop.language import lexicon

_ANY = {"PERSON": "person", "PET": "saidpet"}  # the templates' lists
_REPLACES = 0.6  # how often the picture shows a rival of the label


class Phrase(NamedTuple):
    wording: str
    kind: str
    label: str
    fields: list[list[str]]  # of its head line, after the label


class Phrasebook:
    """Each kind and form is a list for templates, such as `$attributeis`. Settings are split into `place` and `air`."""

    def __init__(self, paths: Iterable[Path]) -> None:
        lists: dict[str, list[Phrase]] = defaultdict(list)
        for line in (line for path in paths for line in path.read_text("utf-8").splitlines()):
            if line.startswith("="):
                head, *rest = line[1:].split("/")
                kind, label = head.strip().split(" ", 1)
                if kind == "setting":
                    kind = "place" if lexicon.setting_kind(label) in ("", "place") else "air"
                fields = [[word.strip() for word in each.split(",") if word.strip()] for each in (*rest, "", "")]
            elif line.strip() and not line.startswith("#"):
                form, wordings = line.split(":", 1)
                lists[kind + form] += [Phrase(each.strip(), kind, label, fields) for each in wordings.split("|")]
        self.lists = dict(lists)

    def labels(self) -> list[str]:
        return list(dict.fromkeys(phrase.label for phrases in self.lists.values() for phrase in phrases))

    def draw(self, name: str, rng: random.Random, draw: Callable[[str], str]) -> str:
        """An entry of a list: wording~label~subject~change~object~pronoun. The change is in a draft's notation.

        A thing's subject is what it replaces, its change a predicate, and its object who does that with it.
        """
        wording, kind, label, fields = rng.choice(self.lists[name])
        subject, other, old = (rng.choice(words or [""]) for words in fields[:3])
        replaces, change = rng.random() < _REPLACES, f"+{label}"
        if kind == "attribute" and other and replaces:
            change = f"-{other}/+{label}"
        elif kind == "relation":
            change = f"-0 {old} 1, " * bool(old and replaces) + f"+0 {label} 1"
        elif kind == "thing":
            subject, (other, _, change) = subject or "box", (other or "PERSON next to").partition(" ")
        elif kind in ("place", "air") and subject and replaces:
            change = f"{subject}>{label}"
        subject, other = (draw(_ANY[each]) if each in _ANY else each for each in (subject, other))
        he, him, his = pronouns(subject, rng)
        wording = wording.replace("POSS", his).replace("SELF", f"{him}self").replace("%", f"the {subject}")
        return "~".join((wording, label, subject, change, other, he))


def pronouns(name: str, rng: random.Random) -> tuple[str, str, str]:
    if not lexicon.is_a(name, "person"):
        return "it", "it", "its"
    is_female = lexicon.is_a(name, "female") or (not lexicon.is_a(name, "male") and rng.random() < 0.5)
    return ("she", "her", "her") if is_female else ("he", "him", "his")
