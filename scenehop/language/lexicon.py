"""What labels mean: their synonyms, their broader words, and the amounts and settings that they stand for."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import product

from scenehop.assets import read_table
from scenehop.graph import Graph, Object
from scenehop.language import adjectives, class_names, clock
from scenehop.language.nouns import plural as plural
from scenehop.language.nouns import singular as singular
from scenehop.language.nouns import with_article as with_article
from scenehop.language.nouns import with_count as with_count
from scenehop.language.quantities import MANY as MANY
from scenehop.language.quantities import count as count
from scenehop.language.quantities import quantity as quantity
from scenehop.language.tables import DERIVED, VOCABULARY, listed, table
from scenehop.language.verbs import gerund, gerunds, is_past, without_adverbs

OR = " or "
THING = "thing"  # the name that anything but a setting answers to, as in "holding something"
SEVERAL = "several"  # the remark of a name with several senses, which its kinds do not inherit

_IMITATIONS = {"toy", "stuffed", "plush", "inflatable", "lego", "model", "origami", "rubber", "gummy"}
_VAGUE_SETTINGS = {"indoors", "outdoors", "landscape", "event", "season", "time of day"}
_NEGATIONS = ("no ", "not ", "non ", "without ")  # the class `no-helmet` is no helmet
_IMITATED = {"animal", "person", "vehicle", "weapon"}
_PORTIONS = re.compile(r"^(?:pair|piece|bit|set|item|patch)(?:e?s)? of ")  # which add nothing to a name
_EMPTY_WORDS = {  # at the start of a predicate
    "is", "are", "was", "were", "be", "being", "located", "situated", "positioned", "placed", "put", "kept",
    "right", "just", "directly", "immediately", "somewhere", "gently", "happily", "quietly", "busy",
}  # fmt: skip
_DIRECTION = re.compile(r" (?:along|around|about|away|by|past|up|down|off|out|high|low|overhead|still|wild|alone)$")
_BY_A_PLACE = {"drove", "flew", "gathered", "jumped", "passed", "played", "raced", "rode", "rolled", "walked"}
_POSTURES = {"sitting", "standing", "lying", "resting", "perched", "parked", "hanging", "growing", "stacked"}
_LOOSE_KINDS = {
    "colour",
    "mood",
    "size",
    "pose",
    "action",
}  # in which a labeller would use the plain word for a rare one


class Words:
    """The names, the attributes or the predicates. `main`, `parents` and `remark` hold the common words only."""

    def __init__(self, name: str) -> None:
        self._table = table(name)
        self.main, self.parents, self.remark = self._table.main, self._table.parents, self._table.remark
        self.canonical = lru_cache(50_000)(self._canonical)
        self.senses = lru_cache(50_000)(self._senses)
        self.is_a = lru_cache(50_000)(self._is_a)
        self._ancestors = lru_cache(50_000)(self._find_ancestors)

    def knows(self, label: str) -> bool:
        """Whether the label is one of the common or the rarer words, in any form."""
        return self.canonical(label) in self._table

    def _is_a(self, label: str, other: str) -> bool:
        return any(self.canonical(each) in self.with_classes(self.senses(label)) for each in alternatives(other))

    def with_classes(self, senses: tuple[str, ...]) -> tuple[str, ...]:
        """A label's senses, then the looser classes that it also meets: "public transport" for a bus."""
        return senses

    def rewordings(self, word: str) -> list[str]:
        """The labels that say the same as a main word in practice, though they are no kind of it: "on" for "riding"."""
        return self._table.rewordings.get(word, [])

    def specificity(self, word: str) -> float:
        """1 for a word with no kinds under it, towards 0 for the broadest."""
        return 1 - math.log(self._kinds[word] or 1) / math.log(len(self.parents))

    @cached_property
    def _kinds(self) -> Counter[str]:
        return Counter(sense for word in self.parents for sense in self._ancestors(word))

    def _canonical(self, label: str) -> str:
        """The main word for a label. One that the table lacks stands for itself, in lower case."""
        word = _plain(label)
        known = self.main.get(word) or self._table.main_word(word := word.replace("-", " "))
        return known or self._main_form(word) or word

    def _main_form(self, phrase: str) -> str | None:
        """The main word for a verb that the table has in another form: "sleeping" for "took a nap"."""
        if singular(phrase) in table("names").main:  # ducks are not ducking
            return None
        return next(filter(None, map(self._table.main_word, gerunds(phrase))), None)

    def _senses(self, label: str) -> tuple[str, ...]:
        """The label's main word, then every broader one, narrowest first."""
        word = self.canonical(label)
        broader = self._broader(label) - {word}
        return word, *sorted(broader, key=lambda each: (len(self._ancestors(each)), each), reverse=True)

    def _broader(self, label: str) -> frozenset[str]:
        """An unknown phrase is a kind of its longest known ending: "old racket" of a racket, "dozing on" of on."""
        head = self.canonical(label)
        if head not in self._table and head.startswith(_NEGATIONS):
            return frozenset()
        while head not in self._table and " " in head:
            head = self.canonical(head.partition(" ")[2])
        return self._ancestors(head)

    def _find_ancestors(self, word: str) -> frozenset[str]:
        """A main word, and all that it is a kind of."""
        parents = self._table.broader(word)
        inherited = ({each} if self.remark.get(each) == SEVERAL else self._ancestors(each) for each in parents)
        return frozenset({word}.union(*inherited))


class Names(Words):
    """Also reads plurals, the class names of data sets, and adjectives that stand for a setting."""

    def _is_a(self, label: str, other: str) -> bool:
        return not super()._is_a(label, "setting") if other == THING else super()._is_a(label, other)

    def among(self, label: str, companions: Iterable[str]) -> tuple[str, ...]:
        """The senses of a label among other names: a mouse beside a keyboard is a device, and otherwise an animal."""
        if not self.is_ambiguous(label):
            return self.senses(label)
        word, around = self.canonical(label), {sense for each in companions for sense in self.senses(each)}
        meant = next(sense for sense, cues in _readings()[word] if not cues or not around.isdisjoint(cues))
        return word, *(sense for sense in self.senses(meant) if sense != word)

    def with_classes(self, senses: tuple[str, ...]) -> tuple[str, ...]:
        return _with_classes(senses)

    def is_ambiguous(self, label: str) -> bool:
        """Whether only the things around it can tell which thing the label means."""
        return len(self.senses(label)) == 1 and self.canonical(label) in _readings()

    def _canonical(self, label: str) -> str:
        """A list of synonyms stands for the word that most of them mean, a common word before a rare one."""
        if (word := _plain(label)) in self.main:
            return self.main[word]
        votes = Counter(map(self._main_word, class_names.read(word).words))
        return max(votes, key=lambda each: (each in self.parents, votes[each], each in self._table))

    def _main_word(self, phrase: str) -> str:
        first, _, last = phrase.partition("-")
        if first in self.main and attributes().remark.get(attributes().main.get(last, "")) == "material":
            phrase = f"{last} {first}"  # wall-brick
        spaced = _PORTIONS.sub("", phrase.replace("-", " "))
        word = singular(spaced)
        forms = phrase, spaced, word
        common = next(filter(None, map(self.main.get, forms)), None) or self._closed_up.get(word.replace(" ", ""))
        setting = _things().get(spaced) or _things().get(re.sub(r" (day|weather)$", "", word))
        setting = setting or clock.time_of_day(spaced)
        return common or setting or self._table.main_word(word) or self._written_apart(word) or word

    def _written_apart(self, phrase: str) -> str | None:
        """The main word for one word that is typed as two: "arm chair", but not "green house" or "a corn"."""
        first, _, last = phrase.partition(" ")
        return None if len(first) < 3 or first in attributes().main else self.main.get(first + last)

    @cached_property
    def _closed_up(self) -> dict[str, str]:
        """The common names of several words without their spaces, as in `diningtable` and `TrafficLight`."""
        return {word.replace(" ", ""): main for word, main in self.main.items() if " " in word}

    def _broader(self, label: str) -> frozenset[str]:
        word, written = self.canonical(label), class_names.read(_plain(label))
        senses = super()._broader(re.sub(r"(?<=[a-z]{3}) ?\d+$", "", word))  # "dog 2" is a dog
        if word not in self._table and word.partition(" ")[0] in _IMITATIONS and senses & _IMITATED:
            return self._ancestors("toy") | {self.canonical(word.partition(" ")[2])} - _IMITATED
        if word not in self._table and " of " in word:
            holder = super()._broader(word.partition(" of ")[0])
            if "art" in holder:  # a statue of a horse is no horse
                return holder
            senses |= holder if "container" in holder else set()  # a cup of tea is both
        for other in map(self._main_word, written.words if len(written.words) > 1 else ()):
            # The rarer synonyms in a list have senses that the list does not mean: "bus, autobus, coach".
            if written.is_union or senses & self._ancestors(other):
                senses |= self._ancestors(other)
            elif len(written.words) == 2:
                senses |= {other}
        if written.qualifier:
            return self._qualified(word, written.qualifier) or senses
        return self._ancestors(self._table.main_word(_plain(label)) or word) if ".n." in label else senses

    def _qualified(self, word: str, qualifier: str) -> frozenset[str]:
        """The senses of a word that suit the qualifier in its brackets; empty if that settles nothing."""
        if phrase := self.main.get(f"{qualifier.split()[0]} {word}"):  # mouse (computer equipment)
            return self._ancestors(phrase)
        kinds = frozenset(each for each in self.senses(qualifier) if each in self.parents)
        suiting = [senses for senses in map(self._ancestors, self._table.broader(word)) if senses & kinds]
        return kinds.union(*suiting) if self.remark.get(word) == SEVERAL or not suiting else frozenset()


class Attributes(Words):
    """Also reads what is built on a known word: "very big", "sadder", "plum-coloured", "made from oak", "napped"."""

    def rewordings(self, word: str) -> list[str]:
        """A rare shade, mood, size or action is also met by its plain word: "blue" for "azure" and "dusty blue"."""
        if word in self.parents:
            return super().rewordings(word)
        common = [each for each in self.senses(word) if each in self.parents]
        kinds = _LOOSE_KINDS if word in self._table else {"colour"}
        is_loose = common and self.remark[common[0]] in kinds and " and " not in word
        return [common[0], *super().rewordings(common[0])] if is_loose else []

    def _canonical(self, label: str) -> str:
        word = _plain(label).replace("-", " ")
        if _plain(label) not in self.main and word not in self.main and (plainer := self._plainer(word)):
            return plainer
        return super()._canonical(label)

    def _plainer(self, word: str) -> str | None:
        """The main word that a wording is built on."""
        if (word := adjectives.american(word)) in self.main:
            return self.main[word]
        if (bare := adjectives.bare(word)) != word and (word not in self._table or self.knows(bare)):
            return self.canonical(bare)
        if covering := adjectives.covering(word):
            return attribute_of(covering) or self.main.get(f"{covering} covered")
        if self.remark.get(mood := self.main.get(word.removeprefix("looking "), "")) == "mood":
            return mood
        if word in self._table or word in table("names"):
            return None
        graded = filter(None, map(self.main.get, adjectives.ungraded(word)))
        return next((each for each in graded if not each.endswith("ing") and self.remark[each] != "material"), None)

    def _main_form(self, phrase: str) -> str | None:
        """A past form of a verb that takes an object is a passive: a chewed shoe is not eating."""
        is_passive = " " not in phrase and is_past(phrase) and predicates().knows(phrase)
        if is_passive or phrase == "down" or singular(phrase) in table("names"):
            return None
        if (known := super()._main_form(phrase)) and (" " in phrase or known.endswith("ing")):
            return known
        plainer = _DIRECTION.sub("", without_adverbs(phrase))  # "strolling along slowly"
        return self._doing(plainer) if plainer != phrase else None

    def _doing(self, verb: str) -> str | None:
        """The main word for a verb in any form, if it is a common pose, action or mood."""
        main = self.main.get(verb) or self.main.get(gerund(verb), "")
        return main if main.endswith("ing") and self.remark[main] in ("pose", "action", "mood") else None

    def _broader(self, label: str) -> frozenset[str]:
        """What is "red and white" is both, and whoever is "playing golf" is playing."""
        word = self.canonical(label)
        verb, _, rest = word.partition(" ")
        if word not in self._table and verb.endswith("ing") and rest and " and " not in word and self._doing(verb):
            return self._ancestors(self.canonical(verb))
        parts = [word] if word in self._table else word.split(" and ")
        return frozenset().union(*map(super()._broader, parts))


class Predicates(Words):
    """Each one's remark is its converse, if it has one. A converse may have alternatives: "under or wearing"."""

    def active(self, label: str) -> str:
        """The active form of a passive predicate: "towing" for "being towed by". Empty for any other."""
        if not (passive := re.fullmatch(r"(?:(?:being|getting|gets|is) )?(\w+) by", _plain(label))):
            return ""
        if (known := self.canonical(passive[0][passive.start(1) :])) in self.parents:
            return self.remark[known] if known.endswith(" by") and not has_alternatives(self.remark[known]) else ""
        return gerund(passive[1]) if _is_passive(passive[0]) else ""

    def converses(self, senses: Sequence[str]) -> list[str]:
        """The predicates that a label with these senses meets when its ends are exchanged."""
        met = [*senses, *(word for word in self.parents if senses[0] in self.rewordings(word))]
        return list(dict.fromkeys(word for sense in met for word in self._met_in_reverse.get(sense, ())))

    def rewordings(self, word: str) -> list[str]:
        """A posture with a preposition needs no row to be met by the preposition: "lying behind" by "behind"."""
        verb, _, place = word.partition(" ")
        if word not in self.parents and verb in _POSTURES and place in self.parents:
            return [place, *super().rewordings(place)]
        return super().rewordings(word)

    def _main_form(self, phrase: str) -> str | None:
        """Also rewords a verb and its preposition apart: "sleeping under" for "dozed off beneath"."""
        first, _, rest = phrase.partition(" ")
        if _is_passive(phrase) and first not in ("is", "are", "was", "were", "being"):  # which `active` reads
            return None
        if (plainer := re.sub(r" right(?= (?!of))| away(?= (?:at|on|to)$)", "", without_adverbs(phrase))) != phrase:
            return self.canonical(plainer) if self.knows(plainer) or plainer.count(" ") else None
        if rest and first in _EMPTY_WORDS:
            return self.canonical(rest)
        if known := super()._main_form(phrase):
            return known
        words, joined = phrase.split(), []
        for cut in range(1, len(words)):
            verb, place = " ".join(words[:cut]), " ".join(words[cut:])
            verbs = [each for each in self._verbs(verb) if each.endswith("ing") or each in _POSTURES]
            places = place, self.main.get(place, place)
            for each in product(verbs, (*places, *["on"] * (places[-1] == "on top of"))):
                if known := self.main.get(" ".join(each)):
                    return known
            if verbs and place in self.main and verbs[0] in attributes().parents:
                joined.append(f"{verbs[0]} {self.main[place]}")
        return joined[0] if joined else None

    def _broader(self, label: str) -> frozenset[str]:
        """What is "watched by" a cat need not be by it."""
        word = self.canonical(label)
        return frozenset() if word not in self._table and _is_passive(word) else super()._broader(label)

    def _verbs(self, verb: str) -> tuple[str, ...]:
        """The senses of a verb in any form, as an attribute."""
        forms = (each for each in (*gerunds(verb), verb) if attributes().knows(each))
        return attributes().senses(next(forms, gerund(verb)))

    @cached_property
    def _met_in_reverse(self) -> dict[str, list[str]]:
        met: dict[str, list[str]] = {}
        for word, converse in self.remark.items():
            for each in alternatives(converse):
                met.setdefault(each, []).append(word)
        return met


@cache
def names() -> Names:
    return Names("names")


@cache
def attributes() -> Attributes:
    """Each one's remark is its kind: colour, pose, …"""
    return Attributes("attributes")


@cache
def predicates() -> Predicates:
    return Predicates("relations")


def _is_passive(phrase: str) -> bool:
    """Whether "by" names who does a thing, as in "watched by", and no place, as in "stopped by" or "flew by"."""
    verb = phrase.removesuffix(" by").rpartition(" ")[2]
    takes_an_object = gerund(verb) in table("relations") and verb not in _BY_A_PLACE
    return phrase.endswith(" by") and takes_an_object and (is_past(verb) or verb in ("hit", "cut", "read"))


def _plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().replace("_", " ").split()).removesuffix(".")


@cache
def _readings() -> dict[str, list[tuple[str, list[str]]]]:
    readings: dict[str, list[tuple[str, list[str]]]] = {}
    for word, sense, *cues in read_table(VOCABULARY / "ambiguous.tsv"):
        readings.setdefault(word, []).append((sense, listed("".join(cues))))
    return readings


@cache
def _classes() -> dict[str, list[str]]:
    """For each name, the classes that it and its kinds belong to."""
    classes: dict[str, list[str]] = {}
    for name, members in read_table(VOCABULARY / "classes.tsv"):
        for member in listed(members):
            classes.setdefault(member, []).append(name)
    return classes


@lru_cache(50_000)
def _with_classes(senses: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*senses, *(each for sense in senses for each in _classes().get(sense, ()))]))


@cache
def _things() -> dict[str, str]:
    return {each: thing for thing, adjectives in read_table(VOCABULARY / "settings.tsv") for each in listed(adjectives)}


def idioms() -> list[str]:
    """The wordings of attributes and settings whose words do not say what they mean together: "over the moon"."""
    meant = attributes().main | _things()
    return [each for each, word in meant.items() if " " in each and {*word.split()}.isdisjoint(each.split())]


def thing_of(adjective: str) -> str:
    """The weather, time, season or place that a word stands for: "rain" for "rainy" or "rain". Empty for "red"."""
    thing = _things().get(attributes().canonical(adjective)) or names().canonical(adjective)
    return thing if thing in _things().values() or setting_kind(thing) else ""


def attribute_of(noun: str) -> str:
    """The attribute of a thing that has, is covered in or is doing a noun: "rusty" for "rust", "jogging" for "a jog".

    Empty if there is none, or if the noun is ordinarily a thing of its own, as a hat, a drink and snow are.
    """
    word = re.sub(r"^(an?|the|some) ", "", _plain(noun).replace("-", " "))
    return _noun_attributes().get(word) or _noun_attributes().get(singular(word), "")


@cache
def _noun_attributes() -> dict[str, str]:
    rows = (row for folder in (DERIVED, VOCABULARY) for row in read_table(folder / "noun-attributes.tsv"))
    return {noun: attribute.removeprefix("-") for attribute, nouns in rows for noun in listed(nouns)}


def setting_kind(label: str) -> str:
    """Which exclusive kind of setting a name or adjective is: "time of day", "season", "weather", "place" or "".

    A picture has one of each kind. Clouds, indoors and outdoors go with most others, and so have no kind.
    """
    word, *broader = names().senses(label)
    if kind := next((each for each in ("time of day", "season", "weather") if each in broader), ""):
        return kind
    return "place" if "setting" in broader and "event" not in broader and word not in _VAGUE_SETTINGS else ""


def alternatives(label: str) -> list[str]:
    """The labels of which any will do: "fireplace or piano" has two, and most labels only themselves."""
    return label.split(OR)


def has_alternatives(label: str) -> bool:
    return OR in label


def split(phrase: str) -> tuple[str, tuple[str, ...]]:
    """The name and the attributes in a phrase: "big red cars" is ("car", ("big", "red")), and "hot dog" stays whole."""
    words = phrase.split()
    start = 0
    while (
        start < len(words) - 1
        and words[start + 1] != OR.strip()
        and names().canonical(" ".join(words[start:])) not in names().parents
    ):
        if not _describes(words[start]) and not quantity(words[start]):
            break
        start += 1
    return singular(" ".join(words[start:])), tuple(words[:start])


def _describes(word: str) -> bool:
    """Whether a word before a name is a common attribute: not in "crash helmet" or "salmon roll"."""
    main = attributes().canonical(word)
    if word != main and word in names().main and attributes().remark.get(main) == "colour":
        return False
    return main in attributes().parents and (word in attributes().main or not main.endswith("ing"))


def is_a(name: str, other: str) -> bool:
    return names().is_a(name, other)


def how_many(graph: Graph, name: str) -> int:
    wanted, labels = {*map(names().canonical, alternatives(name))}, [item.name for item in graph.objects]
    found = (each for each in graph.objects if not wanted.isdisjoint(_with_classes(names().among(each.name, labels))))
    return sum(map(number_of, found))


def number_of(item: Object) -> int:
    """How many things an object stands for."""
    return max([1, *map(count, item.attributes)])


def are_alike(a: str, b: str) -> bool:
    """Whether one could stand in for the other: a lake for the ocean, but not the night, though both are settings."""
    return not {*names().senses(a)[:3]}.isdisjoint({*names().senses(b)[:3]} - {"setting"})
