"""Requests meet a gallery's labels by meaning."""

import pytest

from scenehop import Gallery, Graph, Object, Picture, Relation, Wish
from scenehop.gallery.store import write
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import searcher_of


def meeting(folder, graphs, wish):
    write(folder / "test.gallery", (Picture(id, graph) for id, graph in graphs.items()), {})
    hits = searcher_of(Gallery.open(folder / "test.gallery")).search(Query(Graph(), (wish,)), len(graphs))
    return {hit.id for hit in hits if not hit.missed}


def things(*names):
    return Graph(tuple(Object(n, name) for n, name in enumerate(names)))


def relation(words):
    subject, *predicate, other = words.split()
    return subject, " ".join(predicate), other


@pytest.mark.parametrize(
    ("asked", "same", "different"),
    [
        ("hat on cat", "cat wearing hat", "cat next to hat"),
        ("hat on cat", "cat in hat", "hat in cat"),
        ("box on book", "book under box", "book in box"),
        ("backpack on man", "man wearing backpack", "man on backpack"),
        ("cat wearing hat", "hat on cat", "cat on hat"),
        ("boy riding horse", "boy on horse", "boy lying on horse"),
        ("boy on horse", "boy riding horse", "horse on boy"),
        ("girl carrying bag", "girl has bag", "girl wearing bag"),
        ("dog beside tree", "tree near dog", "dog under tree"),
        ("flower in vase", "vase holding flower", "flower behind vase"),
    ],
)
def test_a_relation_is_met_under_another_wording(tmp_path, asked, same, different):
    graphs = {}
    for words in same, different:
        subject, predicate, other = relation(words)
        graphs[words] = Graph(things(subject, other).objects, (Relation(0, predicate, 1),))
    assert meeting(tmp_path, graphs, Wish.relation(*relation(asked), (0, 1))) == {same}


@pytest.mark.parametrize(("companion", "is_an_animal"), [("keyboard", False), ("cheese", True)])
def test_no_animals_rules_out_only_what_is_one_in_this_gallery(tmp_path, companion, is_an_animal):
    graphs = {name: things(name, companion) for name in ("mouse", "chicken", "wombat", "teddy bear", "man")}
    left = {"teddy bear", "man"} | (set() if is_an_animal else {"mouse"})
    assert meeting(tmp_path, graphs, Wish.absence("animal")) == left


@pytest.mark.parametrize(
    ("label", "predicate", "meets"), [("lit", "on", 0), ("left", "left of", 0), ("sitting", "sitting on", 1)]
)
def test_only_the_verb_of_a_relation_describes_its_subject(tmp_path, label, predicate, meets):
    graph = Graph(things("candle", "cake").objects, (Relation(0, predicate, 1),))
    assert len(meeting(tmp_path, {"only": graph}, Wish.attribute("candle", label, 0))) == meets
