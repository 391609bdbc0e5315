import itertools
import random
from collections import Counter

import networkx as nx
import pytest
from graphs import graphs, scene
from hypothesis import given, settings

from scenehop import Graph, Object, Relation, diff, distance, distances
from scenehop.graph import GraphError
from scenehop.graph.distance import align


def bags(a, b):
    return max(len(a), len(b)) - (Counter(a) & Counter(b)).total()


def object_cost(a, b):
    if a is None or b is None:
        return 1 + len((a or b).attributes)
    return (a.name != b.name) + bags(a.attributes, b.attributes)


def brute_force(a, b):
    def cost(images):
        to = {
            item.id: image.id if image else ("deleted", item.id) for item, image in zip(a.objects, images, strict=True)
        }
        ours, theirs = {}, {}
        for each in a.relations:
            ours.setdefault((to[each.subject], to[each.object]), []).append(each.predicate)
        for each in b.relations:
            theirs.setdefault((each.subject, each.object), []).append(each.predicate)
        return (
            sum(map(object_cost, a.objects, images))
            + sum(object_cost(None, item) for item in b.objects if item not in images)
            + sum(bags(ours.get(ends, []), theirs.get(ends, [])) for ends in ours | theirs)
        )

    every = itertools.product([None, *b.objects], repeat=len(a.objects))
    return min(cost(images) for images in every if len(set(filter(None, images))) == sum(map(bool, images)))


def random_graph(rng, objects, relations):
    items = [Object(n, rng.choice("abc"), tuple(rng.choices("xy", k=rng.randrange(3)))) for n in range(objects)]
    ends = range(objects)
    return Graph(items, [Relation(rng.choice(ends), rng.choice("pq"), rng.choice(ends)) for _ in range(relations)])


@given(graphs(most=4), graphs(most=4))
def test_equals_brute_force_with_loops_twins_and_empty_graphs(a, b):
    assert distance(a, b) == brute_force(a, b)


def test_equals_brute_force_where_the_search_must_backtrack():
    rng = random.Random(0)
    pairs = [[random_graph(rng, rng.randint(4, 5), rng.randint(5, 16)) for _ in "ab"] for _ in range(60)]
    assert distances(pairs) == [brute_force(a, b) for a, b in pairs]


@settings(max_examples=40)
@given(graphs(most=4, loops=False), graphs(most=4, loops=False))
def test_equals_networkx_without_loops(a, b):
    def simple(graph):  # networkx pairs parallel edges by their order, not at the least cost
        return Graph(graph.objects, {(each.subject, each.object): each for each in graph.relations}.values())

    a, b = simple(a), simple(b)
    expected = nx.graph_edit_distance(
        nx.DiGraph(a.to_networkx()),
        nx.DiGraph(b.to_networkx()),
        node_subst_cost=lambda x, y: (x["name"] != y["name"]) + bags(x["attributes"], y["attributes"]),
        node_del_cost=lambda x: 1 + len(x["attributes"]),
        node_ins_cost=lambda x: 1 + len(x["attributes"]),
        edge_subst_cost=lambda x, y: int(x["predicate"] != y["predicate"]),
    )
    assert distance(a, b) == expected


@given(graphs(most=7), graphs(most=7), graphs(most=7))
def test_is_a_metric(a, b, c):
    assert distance(a, a) == 0
    assert distance(a, b) == distance(b, a) <= distance(a, c) + distance(c, b)


@given(graphs(most=7), graphs(most=7))
def test_aligning_gives_a_diff_as_long_as_the_distance(a, b):
    assert len(diff(a, align(b, a))) == distance(a, b)


def test_deleting_an_object_pays_for_its_attributes_and_relations():
    assert distance(scene("boy", "racket/red/old", relations=[(0, "holding", 1)]), scene("girl")) == 5


def test_the_orders_of_twins_are_not_all_tried():
    street = scene("road", *["house"] * 8, *["tree"] * 8, relations=[(n, "behind", n + 8) for n in range(1, 9)])
    house = scene("house", *["window"] * 16, relations=[(0, "has", n) for n in range(1, 17)])
    relabelled, deleted, inserted = 16 + 1, 7, 15
    assert distance(street, house, budget=1_000_000) == relabelled + deleted + inserted


def test_raises_rather_than_return_an_inexact_figure():
    rng = random.Random(0)
    with pytest.raises(GraphError, match="budget"):
        distance(random_graph(rng, 40, 200), random_graph(rng, 40, 200), budget=1_000_000)
