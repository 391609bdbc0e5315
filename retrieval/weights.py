"""Spreads a query's weight over its wishes and its context. The shortlist and the rerank both work from the result."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from scenehop.gallery.store import size
from scenehop.language import lexicon
from scenehop.retrieval.costs import WILDCARD, PlainCosts, SoftCosts
from scenehop.retrieval.labels import Vocabulary
from scenehop.retrieval.query import Query
from scenehop.wish import ANYTHING, UNLIMITED, Wish

_CONTEXT_OBJECTS, _CONTEXT_RELATIONS = 16, 20  # the most salient; the rest would change no ranking, only slow it
_ATTRIBUTE, _RELATION = 0.3, 1.0  # against the name of the object that they belong to
_NEWEST = 1.5  # against an older wish: it wins over one, and loses to two
_SUBJECT = 1.4  # against the whole newest request; enough that a thing akin to the subject cannot stand in for it
_PLAIN_OLDER = 0.2  # of an older wish under plain costs: less than an attribute, so the edited graph itself comes first
_INCIDENTAL = 0.3  # of a thing that a hit happened to hold, against one of the picture that the user chose
_NOT_DAY = "night or sunset or sunrise or dusk or dawn or evening"


class Term(NamedTuple):
    """A picture that lacks `part` pays `weight`. A near miss earns its credit times `near`."""

    part: Wish
    weight: float
    near: float


class Weights(NamedTuple):
    terms: list[Term]  # the query's wishes come first, in order
    wished: int  # how many terms stand for wishes, or are implied by them
    salience: float  # of the whole context


def soft_weights(query: Query, costs: SoftCosts, vocabulary: Vocabulary) -> Weights:
    """A wish weighs `costs.wish`, one of the newest request more, and the search's subject more than that request."""
    wishes = [*query.wishes, *_implied(query.wishes)]
    newest = max((wish.turn for wish in wishes), default=0)
    is_new = [wish.turn == newest for wish in wishes]
    shares = [_NEWEST if new and not all(is_new) else 1.0 for new in is_new]
    asked_last = sum(share for share, new in zip(shares, is_new, strict=True) if new)
    for n, wish in enumerate(wishes):
        if wish.objects == (query.subject,) and wish.is_about_a_thing:
            shares[n] = _SUBJECT * (shares[n] if is_new[n] else asked_last)
    terms = [Term(_as_labelled(wish), costs.wish * share, 0.5) for wish, share in zip(wishes, shares, strict=True)]
    context = _context(query, {id for wish in wishes for id in wish.objects}, vocabulary)
    total = sum(weight for _, weight in context)
    terms += [Term(part, costs.context * weight / total, 1.0) for part, weight in context]
    return Weights(terms, len(wishes), sum(weight for part, weight in context if not (part.attributes or part.other)))


def plain_weights(query: Query, costs: PlainCosts) -> Weights:
    graph, terms = query.graph, []
    for item in graph.objects:
        node, named = (item.id,), item.name != WILDCARD
        labels = [label for label in item.attributes if label not in costs.places]
        terms.append(Term(Wish(ANYTHING, objects=node), max(1 - costs.attribute * (named + len(labels)), 0), 0))
        terms += [Term(Wish(item.name, objects=node), costs.attribute, 0)] * named
        terms += [
            Term(Wish(ANYTHING, (label,), objects=node), 2 if label in costs.places else costs.attribute, 0)
            for label in item.attributes
        ]
    terms += [
        Term(Wish(ANYTHING, (), each.predicate, ANYTHING, (each.subject, each.object)), costs.relation, 0)
        for each in graph.relations
    ]
    newest = max((wish.turn for wish in query.wishes), default=0)
    wished = [Term(_with_wildcards(wish), _plain_weight(wish, newest), 0) for wish in query.wishes]
    return Weights([*wished, *terms], len(wished), 0.0)


def _plain_weight(wish: Wish, newest: int) -> float:
    """Where the edited graph is not in the gallery, the rest of the scene must not outvote the last request."""
    return 1.0 if wish.turn == newest else _PLAIN_OLDER


def _with_wildcards(wish: Wish) -> Wish:
    name, other = (ANYTHING if each == WILDCARD else each for each in (wish.name, wish.other))
    return replace(wish, name=name, other=other)


def _implied(wishes: tuple[Wish, ...]) -> list[Wish]:
    """Whoever wishes for a red car would rather have another car than none, and so for a count or a relation."""
    stated = {wish.objects for wish in wishes if len(wish.objects) == 1 and not wish.attributes}
    things = {
        (id,): Wish.thing(name, id, wish.turn)
        for wish in wishes
        for id, name in zip(wish.objects, (wish.name, wish.other), strict=False)
    }
    counts = [
        Wish.counted(wish.name, wish.count[0], UNLIMITED, wish.turn)
        for wish in wishes
        if wish.count and not wish.absent and (wish.attributes or wish.predicate)
    ]
    return [*(thing for node, thing in things.items() if node not in stated), *counts]


def _as_labelled(wish: Wish) -> Wish:
    """The wish as graphs can meet it. Few of them say that it is day: they say when it is not."""
    return Wish.absence(_NOT_DAY) if wish.objects and wish.is_about_a_thing and lexicon.is_a(wish.name, "day") else wish


def _context(query: Query, wished: set[int], vocabulary: Vocabulary) -> list[tuple[Wish, float]]:
    """Large and rare things weigh most, and the relations of a wished thing weigh double."""
    items = query.graph.objects
    salience = {item.id: size(item) * vocabulary.names.rarity(item.name) for item in items}
    salience |= {id: _INCIDENTAL * salience[id] for id in query.incidental}
    objects = sorted(items, key=lambda item: (item.id not in wished, -salience[item.id]))[:_CONTEXT_OBJECTS]
    names = {item.id: item.name for item in objects}
    parts = [(Wish(item.name, objects=(item.id,)), salience[item.id]) for item in objects]
    parts += [
        (Wish(item.name, (label,), objects=(item.id,)), _ATTRIBUTE * salience[item.id])
        for item in objects
        for label in item.attributes[:4]
    ]
    relations: dict[Wish, float] = defaultdict(float)
    for each in query.graph.relations:
        ends = each.subject, each.object
        if each.subject in names and each.object in names:
            weight = (salience[each.subject] + salience[each.object]) / 2 * vocabulary.predicates.rarity(each.predicate)
            part = Wish(names[each.subject], (), each.predicate, names[each.object], ends)
            relations[part] = _RELATION * weight * (1 if wished.isdisjoint(ends) else 2)
    return parts + sorted(relations.items(), key=lambda pair: -pair[1])[:_CONTEXT_RELATIONS]
