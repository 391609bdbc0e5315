"""What labels mean: synonyms, plurals and broader words, read from the tables in assets/vocabulary."""

import math
import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache

from scenehop.assets import ASSETS, read_table
from scenehop.graph import Graph

VOCABULARY = ASSETS / "vocabulary"
OR = " or "
MANY = 5  # the count that "many" stands for in a picture

_IRREGULAR = {
    "people": "person", "men": "man", "women": "woman", "children": "child", "feet": "foot", "teeth": "tooth",
    "geese": "goose", "mice": "mouse", "leaves": "leaf", "knives": "knife", "shelves": "shelf", "wolves": "wolf",
    "calves": "calf", "loaves": "loaf", "scarves": "scarf", "cacti": "cactus", "oxen": "ox", "sheep": "sheep",
    "fish": "fish", "deer": "deer",
}  # fmt: skip
_UNCOUNTED = {
    "autumn", "bread", "broccoli", "cheese", "clothing", "coffee", "corn", "day", "fire", "fog", "food", "fruit",
    "furniture", "grass", "hair", "ice", "indoors", "inside", "juice", "lightning", "luggage", "meat", "milk", "night",
    "outside", "pasta", "rain", "rice", "sand", "sky", "smoke", "snow", "soup", "space", "summer", "tea", "traffic",
    "underwater", "water", "wine", "winter",
}  # fmt: skip
_UNIQUE = {"earth", "moon", "ocean", "sea", "sun"}
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_QUANTITIES = (
    {word: str(count) for count, word in enumerate(_NUMBER_WORDS.split(), 1)}
    | {"single": "1", "pair": "2", "couple": "2", "dozen": "12", "more": "more", "fewer": "fewer", "less": "fewer"}
    | dict.fromkeys(["many", "several", "multiple", "lots", "lots of", "a lot", "numerous"], "many")
)


class Words:
    """One table: each row is a word, its synonyms, the broader words that it is a kind of, and a remark."""

    def __init__(self, table: str, *, nouns: bool = False) -> None:
        self.nouns = nouns
        self.main: dict[str, str] = {}
        self.parents: dict[str, list[str]] = {}
        self.remark: dict[str, str] = {}
        for cells in read_table(VOCABULARY / table):
            word, synonyms, parents, self.remark[word] = [*cells, "", "", ""][:4]
            self.main |= dict.fromkeys([word, *filter(None, synonyms.split(", "))], word)
            self.parents[word] = parents.split(", ") if parents else []
        self.canonical = lru_cache(50_000)(self._canonical)
        self.senses = lru_cache(50_000)(self._senses)
        self._kinds = Counter(sense for word in self.parents for sense in self._ancestors(word))

    def _canonical(self, label: str) -> str:
        """The main word for a label. One that the table lacks stands for itself, in lower case and singular."""
        word = " ".join(unicodedata.normalize("NFKC", label).casefold().replace("_", " ").split()).removesuffix(".")
        if word in self.main:
            return self.main[word]
        word = word.replace("-", " ")
        word = singular(word) if self.nouns else word
        return self.main.get(word, word)

    def is_a(self, label: str, other: str) -> bool:
        return any(self.canonical(each) in self.senses(label) for each in alternatives(other))

    def specificity(self, word: str) -> float:
        """1 for a word with no kinds under it, towards 0 for the broadest."""
        return 1 - math.log(self._kinds[word] or 1) / math.log(len(self.parents))

    def _senses(self, label: str) -> tuple[str, ...]:
        """The label's main word, then every broader one, narrowest first.

        An unknown phrase is a kind of its longest known ending: "old tennis racket" of a racket, "perched on" of on.
        """
        word = self.canonical(label)
        head = word
        while head not in self.parents and " " in head:
            head = self.canonical(head.partition(" ")[2])
        broader = self._ancestors(head) - {word}
        return word, *sorted(broader, key=lambda each: (len(self._ancestors(each)), each), reverse=True)

    def _ancestors(self, word: str) -> set[str]:
        return {word}.union(*map(self._ancestors, self.parents.get(word, ())))


@cache
def names() -> Words:
    return Words("names.tsv", nouns=True)


@cache
def attributes() -> Words:
    """Each one's remark is its kind: colour, pose, …"""
    return Words("attributes.tsv")


@cache
def predicates() -> Words:
    """Each one's remark is its converse, if it has one."""
    return Words("relations.tsv")


def alternatives(label: str) -> list[str]:
    """The labels of which any will do: "fireplace or piano" has two, and most labels only themselves."""
    return label.split(OR)


def has_alternatives(label: str) -> bool:
    return OR in label


def singular(name: str) -> str:
    """Of the last word: "puppies" is "puppy" and "young men" "young man"; "scissors" and "bus" stay."""
    start, space, last = name.rpartition(" ")
    if last in _IRREGULAR:
        return start + space + _IRREGULAR[last]
    known = names().main
    if name in known or last in known or len(last) < 3 or not last.endswith("s"):
        return name
    guesses = [last[:-1], last[:-2] if last.endswith("es") else last, re.sub("ies$", "y", last), last]
    for guess in guesses:
        if guess in known or start + space + guess in known:
            return start + space + guess
    return start + space + re.sub(r"(?<=ss|ch|sh|.x)es$|(?<![sui])s$", "", guesses[2])


def plural(name: str) -> str:
    start, space, last = name.rpartition(" ")
    if last in _UNCOUNTED or _is_plural(last):
        return name
    irregular = next((many for many, one in _IRREGULAR.items() if one == last), None)
    return start + space + (irregular or re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", last)) + "s")


@lru_cache(10_000)
def with_article(name: str) -> str:
    """So "an apple", but "snow" and "scissors" as they are."""
    last = name.rpartition(" ")[2]
    if name in _UNIQUE:
        return f"the {name}"
    article = "an" if re.match(r"hour|(?!uni|eu|uk|ufo|ut[ei]|us[eb]|ewe)[aeiou]", name) else "a"
    return name if last in _UNCOUNTED or _is_plural(last) else f"{article} {name}"


def _is_plural(word: str) -> bool:
    return _IRREGULAR.get(word, word) != word or bool(re.search(r"[^sua]s$", word))


def quantity(attribute: str) -> str | None:
    """Gives "3", "many", "more" or "fewer" if the attribute is a quantity, however it is written."""
    word = attribute.casefold()
    return str(int(word)) if word.isdecimal() and len(word) < 4 else _QUANTITIES.get(word)


@lru_cache(10_000)
def count(attribute: str) -> int:
    """How many things an object with this attribute stands for; 0 if it does not say."""
    amount = quantity(attribute) or ""
    return int(amount) if amount.isdecimal() else MANY if amount == "many" else 0


def split(phrase: str) -> tuple[str, tuple[str, ...]]:
    """The name and the attributes in a phrase: "big red cars" is ("car", ("big", "red")), and "hot dog" stays whole."""
    words = phrase.split()
    start = 0
    while start < len(words) - 1 and names().canonical(" ".join(words[start:])) not in names().parents:
        if attributes().canonical(words[start]) not in attributes().parents and not quantity(words[start]):
            break
        start += 1
    return singular(" ".join(words[start:])), tuple(words[:start])


def is_a(name: str, other: str) -> bool:
    return names().is_a(name, other)


def how_many(graph: Graph, name: str) -> int:
    return sum(max([1, *map(count, item.attributes)]) for item in graph.objects if is_a(item.name, name))


def are_alike(a: str, b: str) -> bool:
    """Whether one could stand in for the other: a lake for the ocean, but not the night, though both are settings."""
    return not {*names().senses(a)[:3]}.isdisjoint({*names().senses(b)[:3]} - {"setting"})
