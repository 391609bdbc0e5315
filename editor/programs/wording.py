"""Programs -> requests, from the templates of assets/shapes/wording.toml. For training and suggestions."""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from random import Random

from scenehop.editor.programs.language import ADJECTIVES, DIRECTIONS, REFUSE, THEN, Filters, Hop, Program, filter_module
from scenehop.language.shapes import FOLDER, KIND, LABELS

Phrase = list[tuple[str, str]]  # words, each run of them with its module or with ""
Slots = Mapping[str, Callable[[], Phrase]]


@dataclass(frozen=True, slots=True)
class Labelled:
    """A request and its program's modules, in the order of the words but not aligned with them."""

    request: str
    modules: tuple[str, ...]

    @classmethod
    def of(cls, phrase: Phrase) -> Labelled:
        text = re.sub(r" (?=[,;.!?])", "", " ".join(words for words, _ in phrase))
        return cls(text, tuple(module for _, module in phrase if module))


@cache
def _tables(style: str) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """A style's templates and its synonyms."""
    styles = tomllib.loads((FOLDER / "wording.toml").read_text(encoding="utf-8"))
    templates: dict[str, list[str]] = defaultdict(list)
    synonyms: dict[str, list[str]] = defaultdict(list)
    for name in styles if style == "page" else [style]:
        for key, words in styles[name].pop("words", {}).items():
            synonyms[key] += words
        for key, texts in styles[name].items():
            templates[key] += texts
    return dict(templates), dict(synonyms)


class Wording:
    def __init__(self, style: str, random: Random) -> None:
        self.templates, self.synonyms = _tables(style)
        self.random = random
        self.free = style == "page"

    def say(self, program: Program) -> Phrase:
        head, branches, values = program.head, program.branches, program.values
        new = program.action in ("add", "")
        slots: dict[str, Callable[[], Phrase]] = {
            "thing": lambda: self._thing(head, branches, new),
            "value": lambda: self.values(values),
            "a_value": lambda: [("a", "")] * any(KIND[value] == "shape" for value in values) + self.values(values),
            "*": lambda: [("", program.action)],
            "+": lambda: [("", f"into[{values[0]}]")],
        }
        if len(branches) == 1:
            slots["head"] = lambda: self._noun(head, new)
            slots |= self._hop(branches[0])
        keys = [program.action or "describe"]
        if len(values) == 1:
            slots["kind"] = lambda: [self._word(KIND[values[0]], "")]
            slots["refused_value"] = lambda: [self._word(values[0], REFUSE)]
            keys += [KIND[values[0]], values[0]] if program.action == "make" else []
        phrase = self._fill(keys, slots)
        if head in (("it",), ("everything",)):  # a pronoun takes no article
            phrase = [part for part in phrase if part[0] not in ("the", "all", "every", "any")]
        return phrase

    def _fill(self, keys: list[str], slots: Slots) -> Phrase:
        usable = [
            template
            for key in keys
            for template in self.templates.get(key, ())
            if all(name in slots for name in re.findall(r"{(\w+)}", template))
        ]
        phrase: Phrase = []
        for word in self.random.choice(usable).split():
            if word[0] == "{":
                phrase += slots[word[1:-1]]()
            elif word[-1] in "*+&":
                phrase.append((word[:-1], "and" if word[-1] == "&" else slots[word[-1]]()[0][1]))
            else:
                phrase.append((word, ""))
        return phrase

    def _word(self, key: str, module: str) -> tuple[str, str]:
        return self.random.choice(self.synonyms.get(key, [key])), module

    def _hop(self, chain: tuple[Hop, ...]) -> dict[str, Callable[[], Phrase]]:
        module = f"relate[{chain[0].direction}]"
        return {
            "relation": lambda: [self._word(module, module)],
            "anchor": lambda: self._thing(chain[0].filters, (chain[1:],) if chain[1:] else (), new=False),
        }

    def _thing(self, filters: Filters, branches: tuple[tuple[Hop, ...], ...], new: bool) -> Phrase:
        def branch(n: int) -> Phrase:
            hop = self._hop(branches[n])
            return [*hop["relation"](), ("the", ""), *hop["anchor"]()]

        head = {"head": lambda: self._noun(filters, new)}
        if len(branches) == 2:
            return self._fill(["both"], head | {"one": lambda: branch(0), "other": lambda: branch(1)})
        return self._fill(["hop"], head | self._hop(branches[0])) if branches else self._noun(filters, new)

    def _noun(self, filters: Filters, new: bool) -> Phrase:
        if filters in (("it",), ("everything",)):
            return [self._word(filters[0], "it" if filters == ("it",) else "")]
        known = {KIND.get(label, "side"): label for label in filters}
        labels = [self._word(known[kind], filter_module(known[kind])) for kind in self._order() if kind in known]
        if "shape" in known:
            labels.append(self._word(known["shape"], filter_module(known["shape"])))
        else:
            labels.append((self.random.choice(self.templates["noun"]), ""))
        if cell := known.get("cell"):
            slots = {"labels": lambda: labels, "cell": lambda: [self._word(cell, filter_module(cell))]}
            return self._fill(["placed_new" if new else "placed"], slots)
        if "side" in known:
            module = filter_module(known["side"])
            sides = {"side": [self._word(module, module)], "on_side": [self._word(f"on {module}", module)]}
            return self._fill(["furthest"], {"labels": labels.copy} | {name: each.copy for name, each in sides.items()})
        return labels

    def values(self, values: tuple[str, ...]) -> Phrase:
        known = {KIND[value]: value for value in values}
        words = [self._word(known[kind], f"into[{known[kind]}]") for kind in (*self._order(), "shape") if kind in known]
        if len(words) > 1 and "shape" not in known and self.random.random() < 0.6:
            words.insert(-1, ("and", ""))
        return words

    def _order(self) -> list[str]:
        return self.random.sample(ADJECTIVES, 3) if self.free and self.random.random() < 0.3 else list(ADJECTIVES)


def free_request(random: Random) -> Labelled:
    """A request such as the page gets: any wording, up to three changes at once, and no scene behind it."""
    wording = Wording("page", random)
    if random.random() < 0.07:
        return Labelled.of(wording.say(_random_program(random, REFUSE)))
    phrase = [(random.choice(wording.templates["openings"]), "")] if random.random() < 0.15 else []
    program = _random_program(random, random.choice(("add", "remove", "make") * 3 + ("make", "")))
    phrase += wording.say(program)
    for _ in range(random.choice((0,) * 7 + (1, 1, 2))):
        if random.random() < 0.4 or not program.action:  # the action goes without saying: "… and the ball"
            program = _random_program(random, program.action)
            clause = wording.say(Program("", program.head, program.branches))
            clause += wording.values(program.values)
        else:
            program = _random_program(random, random.choice(("add", "remove", "make")))
            if program.action == "make" and random.random() < 0.3:
                program = Program("make", ("it",), (), program.values)
            clause = wording.say(program)
        phrase += [(random.choice(wording.templates["joins"]), THEN), *clause]
    if random.random() < 0.2:
        phrase.append((random.choice(wording.templates["endings"]), ""))
    return Labelled.of(phrase)


def _random_program(random: Random, action: str) -> Program:
    def filters(placed: float) -> Filters:
        labels = [random.choice(LABELS[kind]) for kind in ADJECTIVES if random.random() < 0.35]
        labels += [random.choice(LABELS["shape"])] * (random.random() < 0.7)
        return (*labels, *[random.choice(random.choice((LABELS["cell"], DIRECTIONS)))] * (random.random() < placed))

    def chain(length: int) -> tuple[Hop, ...]:
        return tuple(Hop(random.choice(DIRECTIONS), filters(0.08)) for _ in range(length))

    branches = tuple(map(chain, random.choice(((), (), (), (), (), (1,), (1,), (1,), (2,), (3,), (1, 1)))))
    kinds = random.sample((*ADJECTIVES, "shape"), random.choice((1, 1, 1, 1, 2, 2, 3)))
    values = tuple(random.choice(LABELS[kind]) for kind in kinds) if action in ("make", REFUSE) else ()
    if action in ("make", "remove") and random.random() < 0.03:
        return Program(action, (random.choice(("it", "everything")),), (), values)
    return Program(action, filters(0.05 if branches else 0.45), branches, values)
