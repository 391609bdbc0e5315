"""A wish: one thing that the user wants of a picture, and how it is put in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from scenehop.graph import Graph
from scenehop.language import lexicon
from scenehop.language.positions import where
from scenehop.language.words import kind_of

UNLIMITED = 1_000_000
NONE = (0, 0)
ANYTHING = ""  # as a name, matches every object

_PREDICATIVE = {"asleep", "awake", "alone", "alight", "ablaze", "afloat", "ajar"}  # which never stand before a noun

Look = tuple[float, ...] | str  # an embedding, or the id of the picture whose embedding it is


@dataclass(frozen=True, slots=True)
class Reference:
    """A picture that others are compared with, such as an upload. One of the gallery's needs only its id."""

    graph: Graph
    look: tuple[float, ...] = ()
    pixels: tuple[float, ...] = ()  # its statistics


class Kind(Enum):
    THING = "thing"  # a dog
    ATTRIBUTE = "attribute"  # a red car
    RELATION = "relation"  # a boy holding a racket
    COUNT = "count"  # 2 dogs
    ABSENCE = "absence"  # no dogs, no red cars, no boys holding a racket
    EITHER = "either"  # a fireplace or a piano, a red or blue car
    PICTURE = "picture"  # darker, black and white: a quality of the whole picture
    DATE = "date"  # last summer
    PLACE = "place"  # Paris
    DESCRIPTION = "description"  # an old man on a bench: several wishes about one thing, shown as one


BEYOND_THE_GRAPH = Kind.PICTURE, Kind.DATE, Kind.PLACE  # the kinds that no graph can meet


@dataclass(frozen=True, slots=True)
class Wish:
    """Something that a hit should have or lack. Make one with the class method of its kind.

    A thing, an attribute, a relation and an either-or are tied to `objects` of the query, and matched through the GED's
    mapping. The other kinds hold for the picture as a whole.
    """

    name: str
    attributes: tuple[str, ...] = ()
    predicate: str = ""
    other: str = ""  # the name at the relation's far end
    objects: tuple[int, ...] = ()  # ids; the graph need not hold them
    count: tuple[int, int] | None = None  # least, most
    turn: int = 0  # when it was made
    kind: Kind = Kind.THING
    than: str | Reference | None = None  # the picture that was on screen, which "darker" compares with
    details: tuple[Wish, ...] = ()  # what a description is made of
    passive: bool = False  # the counted things are the relation's object, as in "a girl holding 2 kites"
    but: tuple[str, ...] = ()  # the kinds that an absence spares: "no other animals" beside a cat

    @classmethod
    def thing(cls, name: str, id: int, turn: int = 0) -> Wish:
        kind = Kind.EITHER if lexicon.has_alternatives(name) else Kind.THING
        return cls(name, objects=(id,), turn=turn, kind=kind)

    @classmethod
    def attribute(cls, name: str, label: str, id: int, turn: int = 0) -> Wish:
        kind = Kind.EITHER if lexicon.has_alternatives(label) else Kind.ATTRIBUTE
        return cls(name, (label,), objects=(id,), turn=turn, kind=kind)

    @classmethod
    def relation(cls, name: str, predicate: str, other: str, ids: tuple[int, int], turn: int = 0) -> Wish:
        return cls(name, (), predicate, other, ids, turn=turn, kind=Kind.RELATION)

    @classmethod
    def counted(cls, name: str, least: int, most: int, turn: int = 0) -> Wish:
        return cls(name, count=(least, most), turn=turn, kind=Kind.COUNT if most else Kind.ABSENCE)

    @classmethod
    def absence(
        cls, name: str, attributes: tuple[str, ...] = (), predicate: str = "", other: str = "", turn: int = 0
    ) -> Wish:
        return cls(name, attributes, predicate, other, count=NONE, turn=turn, kind=Kind.ABSENCE)

    @classmethod
    def of_picture(cls, quality: str, than: str | Reference | None = None, turn: int = 0) -> Wish:
        return cls(ANYTHING, (quality,), turn=turn, kind=Kind.PICTURE, than=than)

    @classmethod
    def date(cls, words: str, turn: int = 0) -> Wish:
        return cls(words, turn=turn, kind=Kind.DATE)

    @classmethod
    def place(cls, words: str, turn: int = 0) -> Wish:
        return cls(words, turn=turn, kind=Kind.PLACE)

    @classmethod
    def description(cls, details: Sequence[Wish]) -> Wish:
        """Several simple wishes about one thing, and the things that it is related to."""
        relations = [wish for wish in details if wish.kind is Kind.RELATION]
        head = (relations or [wish for wish in details if wish.objects] or details)[0]
        own = tuple(label for wish in details if wish.objects == head.objects[:1] for label in wish.attributes)
        turn = max(wish.turn for wish in details)
        return replace(head, attributes=own, turn=turn, kind=Kind.DESCRIPTION, details=tuple(details))

    @property
    def parts(self) -> tuple[Wish, ...]:
        """The simple wishes that this one stands for: a description's details, or itself."""
        return self.details if self.kind is Kind.DESCRIPTION else (self,)

    @property
    def absent(self) -> bool:
        return self.kind is Kind.ABSENCE

    @property
    def is_about_a_thing(self) -> bool:
        """Whether it asks only that a thing be there, or not be there."""
        return self.kind in (Kind.THING, Kind.EITHER, Kind.ABSENCE) and not (self.attributes or self.predicate)

    def __str__(self) -> str:
        """In plain words: "a red car", "a boy holding a racket", "no cars", "2 dogs"."""
        if self.kind is Kind.PICTURE:
            return self.attributes[0]
        if self.kind is Kind.DATE:
            return self.name
        if self.kind is Kind.PLACE:
            return f"in {self.name.title()}"
        if self.kind is Kind.DESCRIPTION:
            relations = (wish for wish in self.details if wish.kind is Kind.RELATION)
            links = (f"{wish._link} {self._described(wish.other, wish.objects[1])}" for wish in relations)
            return f"{self._described(self.name, self.objects[0])} {', '.join(dict.fromkeys(links))}".strip()
        if self.but:
            return f"no other {lexicon.plural(self.name)}" if self.absent else f"another {self.name}"
        thing = _phrase(self.name, self.attributes, self.count)
        if self.passive:
            return f"{_phrase(self.other)} {self._link} {thing}"
        return f"{thing} {self._link} {_phrase(self.other)}" if self.predicate else thing

    @property
    def _link(self) -> str:
        """The predicate as it reads between two things."""
        whole = lexicon.predicates().canonical(self.predicate)  # "holding hands with" for "holding hands"
        is_cut_short = whole in (f"{self.predicate} with", f"{self.predicate} of")
        return "with" if self.predicate == "has" else whole if is_cut_short else self.predicate

    def _described(self, name: str, id: int) -> str:
        """One thing of a description, with its attributes and its count."""
        attributes = tuple(label for wish in self.details if wish.objects == (id,) for label in wish.attributes)
        count = next((wish.count for wish in self.details if wish.kind is Kind.COUNT and wish.name == name), None)
        twins = {wish.objects[0] for wish in self.details if wish.objects and wish.name == name}
        return _phrase(name, attributes, count or ((len(twins), len(twins)) if len(twins) > 1 else None))


def _phrase(name: str, attributes: tuple[str, ...] = (), count: tuple[int, int] | None = None) -> str:
    """A thing in words. Where it is, and what it does in several words, follow its name: "a dog on the left"."""
    doings = [*filter(_is_a_doing, attributes)]
    before = [label for label in attributes if label not in doings and not where(label)]
    if len(colours := [label for label in before if kind_of(label) == "colour"]) == 2:
        before = [*(label for label in before if label not in colours), " and ".join(colours)]
    after = " and ".join(doings), *map(where, attributes)
    nouns = [each or "thing" for each in lexicon.alternatives(name)]
    nouns = [*map(lexicon.plural, nouns)] if before and before[-1].endswith(" of") else nouns  # "a group of people"
    return " ".join(filter(None, [_numbered([" ".join([*before, each]) for each in nouns], count), *after]))


def _is_a_doing(label: str) -> bool:
    """Whether an attribute is a verb with more to it: "looking up", but not "spring green" or "living room"."""
    verb, *rest = label.split(" ")
    if not (rest and verb.endswith("ing")) or rest[0] in ("or", "and"):
        return label in _PREDICATIVE
    return kind_of(rest[-1]) != "colour" and not lexicon.names().knows(label)


def _numbered(things: list[str], count: tuple[int, int] | None) -> str:
    if count is None:
        return " or ".join("something" if each == lexicon.THING else lexicon.with_article(each) for each in things)
    least, most = count
    limit = "" if least == most else "at least " if most == UNLIMITED else f"{least} to " if least else "at most "
    number = least if most == UNLIMITED else most
    others = things[1:] if number == 1 else map(lexicon.plural, things[1:])
    return limit + " or ".join([lexicon.with_count(things[0], number), *others])
