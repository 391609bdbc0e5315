"""Counts with details, such as "two red cars", which a red car and a blue one do not meet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from scenehop.graph import Attribute, Diff, Graph, Object, Part
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.wish import Kind, Wish

_VAGUE = ("has", "with")  # graphs seldom join a man to each dog that he is with


def detailed(wish: Wish, part: Part, stated: Sequence[tuple[Part, Wish]]) -> Wish:
    """The wish that `part` makes. A count gets the details that the request states of the same object."""
    if not (wish.count and wish.count[0] > 1 and isinstance(part, Attribute) and (part, wish) in stated):
        return wish
    if lexicon.quantity(part.label) == "more":  # than all that are on screen, whatever their details
        return wish
    said = [each for _, each in stated if each.objects[:1] == (part.object,)]
    link = next((each for each in said if each.predicate), wish)
    done_to = (each for _, each in stated if each.objects[1:] == (part.object,) and each.predicate not in _VAGUE)
    counted = {each.object for each, made in stated if isinstance(each, Attribute) and made.count and made.count[1] > 1}
    if link is wish and (done := next(done_to, None)) and done.objects[0] not in counted:  # several may share them
        link = replace(done, other=done.name, passive=True)
    labels = (label for each in said for label in each.attributes if label != link.predicate.partition(" ")[0])
    attributes = tuple(dict.fromkeys(labels))
    return replace(wish, attributes=attributes, predicate=link.predicate, other=link.other, passive=link.passive)


def completed(wish: Wish, new: Sequence[Wish], graph: Graph) -> Wish:
    """A standing count, with the attributes that a request gives to all its things: "make them black"."""
    if wish.kind is not Kind.COUNT or not wish.count or wish.count[0] < 2:
        return wish
    objects, given = graph.by_id(), Counter[str]()
    for each in new:
        if each.objects and each.attributes and each.objects[0] in objects and lexicon.is_a(each.name, wish.name):
            given[each.attributes[0]] += lexicon.number_of(objects[each.objects[0]])
    labels = (label for label, number in given.items() if number >= wish.count[0])
    return replace(wish, attributes=tuple(dict.fromkeys([*wish.attributes, *labels])))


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
        return labels | {_link(wish) for wish in each if wish.predicate}

    lost = details([wish for wish in before if wish.objects]) - details([wish for wish in wishes if wish.objects])
    return tuple(plain(wish) if has_details(wish) and details([wish]) & lost else wish for wish in wishes)


def _link(wish: Wish) -> tuple[str, str, str]:
    """A wish's relation, from its subject to its object."""
    return (wish.other, wish.predicate, wish.name) if wish.passive else (wish.name, wish.predicate, wish.other)
