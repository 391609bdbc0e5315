"""Random words for the variations."""

import random
from collections import defaultdict
from functools import cache

from scenehop.editor.requests.kinship import family, related
from scenehop.editor.requests.templates import Templates, singular_names
from scenehop.language import lexicon
from scenehop.language.words import gerund


class Dice:
    def __init__(self, templates: Templates, rng: random.Random) -> None:
        self.templates, self.lists, self.rng = templates, templates.lists, rng

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def draw(self, name: str) -> str:
        return self.templates.draw(name, self.rng)

    def fill(self, template: str) -> str:
        return self.templates.fill(template, self.rng)

    def kind_of(self, name: str) -> str:
        """The name, a synonym, or something narrower."""
        return self.rng.choice(kinds_of(name))

    def is_gait(self, label: str) -> bool:
        """Whether it says how a body stands or moves, of which there is one at a time: "running", but not "eating"."""
        return gerund(label).split()[0] in self.lists["gait"] or label in self.lists["gait"]

    def sibling(self, name: str) -> str:
        """Another name of the same family, which means something else."""
        senses = lexicon.names().senses(name)
        broader = senses[1 : senses.index(family(name)) + 1]
        for _ in range(5):
            if family(name) == "person" and self.chance(0.7):
                other = self.draw("person")
            else:
                other = self.kind_of(self.rng.choice(broader)) if broader else self.draw("thing")
            if not related(name, other):
                break
        return other


def kinds_of(name: str) -> list[str]:
    return _kinds().get(lexicon.names().canonical(name), [name])


@cache
def _kinds() -> dict[str, list[str]]:
    kinds = defaultdict(list)
    for word in singular_names():
        for sense in lexicon.names().senses(word):
            kinds[sense].append(word)
    return dict(kinds)
