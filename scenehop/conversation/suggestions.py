"""Requests worth trying next. Each names how a neighbour differs from the picture on screen, so it has an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from scenehop.conversation import shape_suggestions
from scenehop.conversation.explain import is_plain_to_see
from scenehop.conversation.turn import Screen
from scenehop.conversation.wishes import BACKDROPS, answers_to
from scenehop.gallery import Gallery
from scenehop.graph import Graph, Object
from scenehop.language import lexicon
from scenehop.language.lexicon import how_many
from scenehop.language.words import kind_of
from scenehop.retrieval.measures import Rows
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import Hit, searcher_of
from scenehop.wish import Wish

_NEIGHBOURS = 4  # for each suggestion


def suggest(gallery: Gallery, screen: Screen, hits: Sequence[Hit], among: Rows | None, n: int) -> list[str]:
    """Up to n requests that have an answer from this screen. `hits` are those of the turn that led to it."""
    if gallery.about.get("drawn") == "shapes":
        return shape_suggestions.suggest(screen.graph)[:n]
    if not screen.graph.objects:
        rows = np.arange(len(gallery)) if among is None else among
        spread = (gallery[gallery.ids[row]] for row in rows[:: len(rows) // (2 * n + 1) + 1])
        return list(dict.fromkeys(filter(None, map(_description, spread))))[:n]
    kinds: dict[str, dict[str, None]] = {kind: {} for kind in ("replace", "add", "remove", "colour")}
    for hit in _neighbours(gallery, screen, hits, among, n):
        for kind, request in _differences(screen.graph, hit, screen.wanted.about_things):
            kinds[kind][request] = None
    return [request for request in chain.from_iterable(zip_longest(*kinds.values())) if request][:n]


def _neighbours(gallery: Gallery, screen: Screen, hits: Sequence[Hit], among: Rows | None, n: int) -> list[Hit]:
    """Pictures that are like the one on screen and meet the wishes as well as any, the nearest first.

    Among photos they are taken from the hits, which also fit the user's words. That saves a search of the gallery.
    """
    barred, wishes = {*screen.seen, *screen.wanted.rejected}, screen.wanted.about_things
    unseen = [hit for hit in hits if hit.id not in barred and hit.id in gallery]
    if gallery.looks is not None and len(fitting := _missing_least(unseen)) >= max(n, 1):
        among, wishes = np.sort([gallery.row(hit.id) for hit in fitting]), ()
    query = Query(_loosened(screen.graph), wishes, screen.look)
    return _missing_least(searcher_of(gallery).search(query, _NEIGHBOURS * n, among=among, without=barred, varied=True))


def _missing_least(hits: Sequence[Hit]) -> list[Hit]:
    """The hits that miss no more wishes than the first."""
    return [hit for hit in hits if len(hit.missed) <= len(hits[0].missed)]


def _description(graph: Graph) -> str:
    """A first request: what the graph's subject does, or else its first two things. Empty if it holds nothing much."""
    things = {item.id: item for item in graph.objects if _is_worth_naming(item)}
    for each in graph.relations:
        if each.subject in things and each.object in things:
            subject, other = things[each.subject], things[each.object]
            if subject.score is None or each.predicate.split()[0].endswith("ing"):  # a parser only guesses at places
                return str(Wish(subject.name, (), each.predicate, other.name))
    names = dict.fromkeys(item.name for item in things.values() if not lexicon.is_a(item.name, "setting"))
    return " and ".join(map(lexicon.with_article, list(names)[:2]))


def _loosened(graph: Graph) -> Graph:
    """The graph under a broader name for its subject, so that its neighbours include some with another subject."""
    names = lexicon.names()
    subject = graph.by_id()[graph.relations[0].subject] if graph.relations else graph.objects[0]
    broader = replace(subject, name=[*names.parents.get(names.canonical(subject.name), []), subject.name][0])
    return Graph(tuple(broader if item is subject else item for item in graph.objects), graph.relations)


def _differences(graph: Graph, hit: Hit, wishes: Sequence[Wish]) -> Iterator[tuple[str, str]]:
    """The kind and the words of each request that leads from the graph towards a hit, and undoes no wish."""
    theirs, wished = hit.graph.by_id(), [name for wish in wishes if not wish.absent for name in (wish.name, wish.other)]
    coloured = {wish.objects for wish in wishes if "colour" in map(kind_of, wish.attributes)}
    for item in filter(_is_worth_naming, graph.objects):
        other = theirs[hit.mapping[item.id]] if item.id in hit.mapping else None
        if how_many(hit.graph, item.name):
            if other and other.name == item.name and how_many(graph, item.name) == 1 and (item.id,) not in coloured:
                colours = (
                    each for each in other.attributes if each not in item.attributes and kind_of(each) == "colour"
                )
                yield from (("colour", f"make the {item.name} {each}") for each in colours)
        elif any(lexicon.is_a(item.name, name) for name in wished):
            continue
        elif other and _is_new(other, graph, wishes) and lexicon.are_alike(item.name, other.name):
            yield "replace", f"{lexicon.with_article(other.name)} instead of the {item.name}"
        elif not lexicon.is_a(item.name, "setting"):
            yield "remove", f"without the {item.name}"
    for other in hit.graph.objects:
        unmatched = other.id not in hit.mapping.values() and not lexicon.is_a(other.name, "setting")
        if unmatched and _is_new(other, graph, wishes):
            yield "add", f"with {lexicon.with_article(other.name)}"


def _is_new(item: Object, graph: Graph, wishes: Sequence[Wish]) -> bool:
    ruled_out = any(wish.absent and answers_to(item, wish) for wish in wishes)
    return _is_worth_naming(item) and not ruled_out and not how_many(graph, item.name)


def _is_worth_naming(item: Object) -> bool:
    """Whether anyone would search by it. What a parser says of clothes is too often wrong."""
    doubtful = item.score is not None and (lexicon.is_a(item.name, "clothing") or not is_plain_to_see(item))
    return item.name not in (*BACKDROPS, "sky", "cloud") and not doubtful
