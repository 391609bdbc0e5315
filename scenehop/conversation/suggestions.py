"""Requests worth trying next. Each names how a neighbour differs from the picture on screen, so it has an answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from scenehop.conversation.wishes import BACKDROPS
from scenehop.graph import Graph
from scenehop.language import lexicon
from scenehop.language.lexicon import how_many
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


def suggest(graph: Graph, neighbours: Sequence[Hit], n: int) -> list[str]:
    """The nearest neighbours' differences, taking each kind of request in turn."""
    kinds: dict[str, dict[str, None]] = {kind: {} for kind in ("replace", "add", "remove", "colour")}
    for hit in neighbours:
        if len(hit.missed) <= len(neighbours[0].missed):
            for kind, request in _differences(graph, hit):
                kinds[kind][request] = None
    return [request for request in chain.from_iterable(zip_longest(*kinds.values())) if request][:n]


def _differences(graph: Graph, hit: Hit) -> Iterator[tuple[str, str]]:
    theirs, attributes = hit.graph.by_id(), lexicon.attributes()
    for item in graph.objects:
        other = theirs[hit.mapping[item.id]] if item.id in hit.mapping else None
        if not how_many(hit.graph, item.name):
            if other and not how_many(graph, other.name) and lexicon.are_alike(item.name, other.name):
                yield "replace", f"{lexicon.with_article(other.name)} instead of the {item.name}"
            elif _is_worth_naming(item.name):
                yield "remove", f"without the {item.name}"
        elif other and other.name == item.name and how_many(graph, item.name) == 1:
            for label in other.attributes:
                if label not in item.attributes and attributes.remark.get(label) == "colour":
                    yield "colour", f"make the {item.name} {label}"
    for other in hit.graph.objects:
        is_new = other.id not in hit.mapping.values() and not how_many(graph, other.name)
        if is_new and _is_worth_naming(other.name):
            yield "add", f"with {lexicon.with_article(other.name)}"


def _is_worth_naming(name: str) -> bool:
    return name not in BACKDROPS and not lexicon.is_a(name, "setting")
