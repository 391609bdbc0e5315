"""Requests worth trying next. Each names how a neighbour differs from the picture on screen, so it has an answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from scenehop.conversation.explain import is_plain_to_see
from scenehop.conversation.wishes import BACKDROPS, answers_to
from scenehop.graph import Graph, Object
from scenehop.language import lexicon
from scenehop.language.lexicon import how_many
from scenehop.language.words import kind_of
from scenehop.retrieval.search import Hit
from scenehop.wish import Wish


def descriptions(graphs: Iterable[Graph], n: int) -> list[str]:
    """First requests: what the subject of each graph does, or else what it is."""
    found: dict[str, None] = {}
    for graph in graphs:
        if graph.relations:
            first, objects = graph.relations[0], graph.by_id()
            found[str(Wish(objects[first.subject].name, (), first.predicate, objects[first.object].name))] = None
        elif graph.objects:
            found[str(Wish(graph.objects[0].name))] = None
    return list(found)[:n]


def loosened(graph: Graph) -> Graph:
    """The graph under a broader name for its subject, so that its neighbours include some with another subject."""
    names = lexicon.names()
    if not graph.objects:
        return graph
    subject = graph.by_id()[graph.relations[0].subject] if graph.relations else graph.objects[0]
    broader = replace(subject, name=[*names.parents.get(names.canonical(subject.name), []), subject.name][0])
    return Graph(tuple(broader if item is subject else item for item in graph.objects), graph.relations)


def suggest(graph: Graph, neighbours: Sequence[Hit], n: int, wishes: Sequence[Wish] = ()) -> list[str]:
    """The nearest neighbours' differences, taking each kind of request in turn. None of them undoes a wish."""
    kinds: dict[str, dict[str, None]] = {kind: {} for kind in ("replace", "add", "remove", "colour")}
    for hit in neighbours:
        if len(hit.missed) <= len(neighbours[0].missed):
            for kind, request in _differences(graph, hit, wishes):
                kinds[kind][request] = None
    return [request for request in chain.from_iterable(zip_longest(*kinds.values())) if request][:n]


def _differences(graph: Graph, hit: Hit, wishes: Sequence[Wish]) -> Iterator[tuple[str, str]]:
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
    return item.name not in (*BACKDROPS, "sky") and not doubtful
