"""Captions with scene graphs, in the CSV form of FACTUAL, as descriptions of a picture."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from scenehop.editor.requests.dice import Dice
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.parts import ADDED, Link, Thing
from scenehop.errors import ScenehopError
from scenehop.graph import Graph, Object, Relation
from scenehop.language import lexicon
from scenehop.language.words import FILLER, WORD, stem, stems

_IDLE = FILLER | {"this", "that", "these", "there", "it", "its", "his", "her", "their", "s", "who", "which", "being"}


def read_captions(path: Path) -> Iterator[tuple[str, Graph]]:
    """Facts are "( man , wear , hat )", "( hat , is , red )" or "( man )". Things of one name are one object."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [(row["caption"], row["scene_graph"]) for row in csv.DictReader(file)]
    except (KeyError, UnicodeDecodeError, csv.Error) as error:
        raise ScenehopError(f'{path} must be a UTF-8 CSV file with the columns "caption" and "scene_graph".') from error
    for caption, text in rows:
        attributes: dict[str, list[str]] = {}
        relations = []
        for fact in dict.fromkeys(re.findall(r"\(([^()]*)\)", text or "")):
            subject, *rest = (each.strip() for each in fact.split(","))
            attributes.setdefault(subject, [])
            if len(rest) == 2 and rest[0] == "is":
                attributes[subject].append(rest[1])
            elif len(rest) == 2:
                attributes.setdefault(rest[1], [])
                relations.append(Relation(list(attributes).index(subject), rest[0], list(attributes).index(rest[1])))
        objects = tuple(Object(n, name, tuple(labels)) for n, (name, labels) in enumerate(attributes.items()))
        if caption and objects and all(attributes):
            yield caption, Graph(objects, tuple(relations))


def read_dialogues(path: Path) -> list[str]:
    """The caption that opens each dialogue of a file in ChatIR's form."""
    try:
        return [str(each["dialog"][0]) for each in json.loads(path.read_bytes())]
    except (ValueError, KeyError, IndexError, TypeError) as error:
        raise ScenehopError(f'{path} must be a JSON list of records with a "dialog".') from error


def framed(draft: Draft, dice: Dice) -> Draft:
    """The description as someone would type it to a person or a search box: "do you have …?"."""
    frame, draft.caption = dice.draw("caption"), draft.request
    if re.search(r"\b(the|an?) _", frame) or dice.chance(0.25):
        draft.caption = re.sub(r"^(an?|the) ", "", draft.caption)
    draft.request = frame.replace("_", draft.caption).lower()
    return draft


def unlabelled(captions: Sequence[str], dice: Dice) -> Draft:
    """A description of one to three captions with no graph, at times beside a picture or with something ruled out."""
    texts = [dice.rng.choice(captions).lower().strip(" .") for _ in range(dice.rng.choice([1, 1, 1, 2, 2, 3]))]
    request = texts[0] + "".join(dice.fill("{, |, | and | with |. }") + text for text in texts[1:])
    draft = framed(Draft(" ".join(request.split()), [], [], [], "caption"), dice)
    if dice.chance(0.5):
        named = [word for word in map(lexicon.singular, WORD.findall(request)) if word in lexicon.names().parents]
        others = [dice.draw("bystander") for _ in range(dice.rng.randint(1, 6))]
        draft.things = [Thing(name) for name in (*named, *others) if dice.chance(0.7)]
    if dice.chance(0.1):
        draft.request = draft.request.rstrip(".?!") + dice.fill(
            "{, |, but |. | and }{no $thing.s|without $thing.a|not $hue}"
        )
    return draft


def description(caption: str, graph: Graph) -> Draft | None:
    """The caption as a first request, with each relation in the caption's own words and direction.

    None if the graph leaves out some of the caption or says more than it, as such a label would teach guessing.
    """
    words = WORD.findall(caption := caption.lower().replace(" '", "'").rstrip(" ."))
    roots = [stem(word) for word in words]
    things, spans = [], []
    for item in graph.objects:
        name = [stem(word) for word in WORD.findall(item.name)]
        starts = [n for n in range(len(roots)) if roots[n : n + len(name)] == name]
        if len(starts) != 1 or not stems(*item.attributes) <= set(roots):
            return None
        spans.append((starts[0], starts[0] + len(name)))
        things.append(Thing(lexicon.singular(item.name), ADDED, dict.fromkeys(item.attributes, ADDED)))
    links = []
    for relation in graph.relations:
        (first, a), (second, b) = sorted((spans[end], end) for end in (relation.subject, relation.object))
        start = max(stop for _, stop in spans if stop <= second[0]) if a != b and first[1] <= second[0] else len(words)
        between = [word for word in words[start : second[0]] if stem(word) not in stems(*things[b].attributes)]
        while between and (between[0] in _IDLE - {"of"} or between[0] == ","):
            between.pop(0)
        while between and between[-1] in _IDLE - {"of", "to", "s"}:
            between.pop()
        if between == ["'", "s"]:
            between = ["has"]
        if not 0 < len(between) <= 4 or not all(map(str.isalpha, between)) or {"and", "a", "an"} & set(between):
            return None
        if a != relation.subject and start != first[1]:
            return None
        links.append(Link(things[a], " ".join(between), things[b], ADDED))
    labels = [label for thing in things for label in (thing.name, *thing.attributes)] + [
        each.predicate for each in links
    ]
    if not stems(caption) <= stems(*labels, *_IDLE, *(item.name for item in graph.objects)):
        return None
    return Draft(
        caption,
        [thing for _, thing in sorted(zip(spans, things, strict=True), key=lambda each: each[0])],
        links,
        [],
        "start",
    )
