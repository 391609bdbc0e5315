"""Counts with details, such as "two red cars", which a red car and a blue one do not meet."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from scenehop.graph import Attribute, Diff, Graph, Object, Part
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.wish import Kind, Wish

VAGUE = ("has", "with")  # graphs seldom join a man to each dog that he is with


def detailed(wish: Wish, part: Part, stated: Sequence[tuple[Part, Wish]]) -> Wish:
    """The wish that `part` makes. A count gets the details that the request states of the same object."""
    if not (wish.count and wish.count[0] > 1 and isinstance(part, Attribute) and (part, wish) in stated):
        return wish
    if lexicon.quantity(part.label) == "more":  # than all that are on screen, whatever their details
        return wish
    said = [each for _, each in stated if each.objects[:1] == (part.object,)]
    tie = next((each for each in said if each.predicate), wish)
    done_to = (each for _, each in stated if each.objects[1:] == (part.object,) and each.predicate not in VAGUE)
    counted = {each.object for each, made in stated if isinstance(each, Attribute) and made.count and made.count[1] > 1}
    if tie is wish and (done := next(done_to, None)) and done.objects[0] not in counted:  # several may share them
        tie = replace(done, other=done.name, passive=True)
    labels = (label for each in said for label in each.attributes if label != tie.predicate.partition(" ")[0])
    attributes = tuple(dict.fromkeys(labels))
    return replace(wish, attributes=attributes, predicate=tie.predicate, other=tie.other, passive=tie.passive)


def totalled(wishes: Sequence[Wish], graph: Graph) -> list[Wish]:
    """The wishes, with the total for a group's plain half: "four men, two in caps" is two nodes of two."""
    halves = {plain(wish) for wish in wishes if has_details(wish) and _exactly(wish)}
    totals = {wish: lexicon.how_many(graph, wish.name) for wish in halves}
    return [replace(wish, count=(totals[wish],) * 2) if wish in totals else wish for wish in wishes]


def grown(wish: Wish, new: Sequence[Wish], changes: Diff, graph: Graph) -> Wish | None:
    """A standing number, raised by the things of its name that an edit adds: "three vases", "and a blue one".

    As many again, or things of a narrower name, may only describe the group: "two people", "a man and a woman".
    """
    if has_details(wish) or not (number := _exactly(wish)):
        return None
    added = {part.id for part in changes.added if isinstance(part, Object) and _name(part.name) == _name(wish.name)}
    more = sum(lexicon.number_of(item) for item in graph.objects if item.id in added)
    is_restated = any(each.kind is Kind.COUNT and each.name == wish.name and not has_details(each) for each in new)
    joins = 0 < more < number and not (is_restated or changes.gone)
    return replace(wish, count=(number + more,) * 2) if joins else None


def completed(new: Sequence[Wish], standing: Sequence[Wish], changes: Diff, graph: Graph) -> list[Wish]:
    """A request's wishes, with the counts that follow from them and the standing ones.

    "Three" after "two black dogs" is three black dogs, and so is "make them black" after "three dogs".
    """
    added, new = {_name(part.name) for part in changes.new if isinstance(part, Object)}, list(new)
    renewed = {_name(wish.name): wish for wish in new if wish.kind is Kind.COUNT}
    for old in filter(_is_of_several, standing):
        if (count := renewed.get(_name(old.name))) is None:
            new = _said_of_all(plain(old), new, standing, graph)
        elif has_details(old) and _is_of_several(count) and not has_details(count) and _name(old.name) not in added:
            described = {
                wish.objects for wish in standing if wish.name == old.name and wish.objects and wish.attributes
            }
            new += [replace(old, count=count.count, turn=count.turn)] * (len(described) < 2)
    return new


def of_the_rest(before: Sequence[Wish], now: Sequence[Wish], graph: Graph) -> list[Wish]:
    """The attributes of earlier counts that went with one of their things, asked of another that still has them."""
    held = {(_name(wish.name), label) for wish in now for label in wish.attributes}
    rest = []
    for old in filter(_is_of_several, before):
        for label in (each for each in old.attributes if (_name(old.name), each) not in held):
            others = (item for item in graph.objects if lexicon.is_a(item.name, old.name))
            having = (item for item in others if any(lexicon.attributes().is_a(own, label) for own in item.attributes))
            rest += [Wish.attribute(old.name, label, item.id, old.turn) for item in islice(having, 1)]
    return rest


def _said_of_all(count: Wish, new: list[Wish], standing: Sequence[Wish], graph: Graph) -> list[Wish]:
    """What each counted thing is to have is asked of one and of the count, which one node for them all can meet too."""
    objects, known = graph.by_id(), {id for wish in standing for id in wish.objects}
    bearers: dict[Wish, dict[int, Wish]] = defaultdict(dict)  # by the count that they would make
    for wish in (each for each in new if each.attributes or each.predicate):
        for id, name, other in zip(wish.objects, (wish.name, wish.other), (wish.other, wish.name), strict=False):
            passive = id != wish.objects[0]
            if id in objects and lexicon.is_a(name, count.name) and not (passive and wish.predicate in VAGUE):
                details = {"attributes": wish.attributes, "predicate": wish.predicate, "other": other}
                bearers[replace(count, passive=passive, turn=wish.turn, **details)][id] = wish  # type: ignore[arg-type]
    for whole, wishes in bearers.items():
        number = sum(lexicon.number_of(objects[id]) for id in wishes)
        if number >= (count.count or (0, 0))[0] and len(known & wishes.keys()) < 2 and whole.other != count.name:
            one = wishes[max(wishes, key=known.__contains__)]
            surplus = {id for wish in wishes.values() for id in wish.objects} - {*one.objects} - known
            own = {each.objects[0] for each in new if each.attributes and each not in wishes.values() and each.objects}
            if not own.isdisjoint(surplus - wishes.keys()):  # "each in a red hat": a count cannot say what colour
                continue
            new = [each for each in new if (surplus - own).isdisjoint(each.objects)] + [whole]
    return new


def _exactly(wish: Wish) -> int:
    """The number that a wish asks for, or 0 if it asks for none or for a range."""
    return wish.count[0] if wish.count and wish.count[0] == wish.count[1] else 0


def _is_of_several(wish: Wish) -> bool:
    return wish.kind is Kind.COUNT and wish.count is not None and wish.count[0] > 1


def _name(name: str) -> str:
    return lexicon.names().canonical(name)


def has_details(wish: Wish) -> bool:
    return wish.kind is Kind.COUNT and bool(wish.attributes or wish.predicate)


def plain(count: Wish) -> Wish:
    return replace(count, attributes=(), predicate="", other="", passive=False)


def loses_a_detail(wish: Wish, changes: Diff, graph: Graph) -> bool:
    """Whether an edit that led to `graph` takes a count's detail from any of the counted things."""
    counted = {item.id for item in graph.objects if has_details(wish) and lexicon.is_a(item.name, wish.name)}
    return any(
        any(lexicon.attributes().is_a(part.label, each) for each in wish.attributes)
        if isinstance(part, Attribute)
        else bool(wish.predicate)
        for part in changes.gone
        if not isinstance(part, Object) and not counted.isdisjoint(ends(part))
    )


def updated(wishes: Sequence[Wish], before: Sequence[Wish]) -> tuple[Wish, ...]:
    """The wishes that are left of those `before`. A count becomes plain once a detail of it is no longer wanted."""

    def details(each: Sequence[Wish]) -> set[tuple[str, str, str]]:
        labels = {(wish.name, label, "") for wish in each for label in wish.attributes}
        return labels | {link(wish) for wish in each if wish.predicate}

    lost = details([wish for wish in before if wish.objects]) - details([wish for wish in wishes if wish.objects])
    left = (plain(wish) if has_details(wish) and details([wish]) & lost else wish for wish in wishes)
    return tuple({replace(wish, turn=0): wish for wish in left}.values())


def link(wish: Wish) -> tuple[str, str, str]:
    """A wish's relation, from its subject to its object."""
    return (wish.other, wish.predicate, wish.name) if wish.passive else (wish.name, wish.predicate, wish.other)
