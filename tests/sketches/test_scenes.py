"""The generated gallery: the same everywhere, well formed, and made of near neighbours."""

import hashlib
import json
import os
import subprocess
import sys
from collections import Counter
from itertools import islice

import pytest

from scenehop.graph import Graph
from scenehop.language import lexicon
from scenehop.scenes import sketches
from scenehop.scenes.sketches.catalogue import KINDS, SETTINGS

FINGERPRINTS = {8: "1243f6d0253247cc"}
FINGERPRINT = """
import hashlib, json
from scenehop.scenes import sketches
print(hashlib.sha256(json.dumps([(id, graph.to_dict()) for id, graph in sketches.scenes(4000)]).encode()).hexdigest())
"""


@pytest.fixture(scope="module")
def gallery():
    return dict(sketches.scenes())


def things(graph):
    return {(item.name, item.attributes) for item in graph.objects}


def has(graph, subject, predicate, target):
    names = {item.id: item.name for item in graph.objects}
    return any(
        (names[r.subject], r.predicate, names[r.object]) == (subject, predicate, target) for r in graph.relations
    )


def test_scenes_change_only_with_the_version_that_keys_their_cache(gallery):
    text = json.dumps([(id, graph.to_dict()) for id, graph in islice(gallery.items(), 0, None, 25)])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == FINGERPRINTS[sketches.VERSION]


def test_another_process_makes_the_same_scenes_and_fewer_are_the_first_of_more(gallery):
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    run = subprocess.run(
        [sys.executable, "-c", FINGERPRINT], env=environment, capture_output=True, text=True, check=True
    )
    text = json.dumps([(id, graph.to_dict()) for id, graph in islice(gallery.items(), 4000)])
    assert run.stdout.strip() == hashlib.sha256(text.encode()).hexdigest()


def test_another_seed_makes_other_scenes(gallery):
    others = dict(sketches.scenes(2000, seed=1))
    assert sum(gallery.get(id) != graph for id, graph in others.items()) > 500


def test_there_are_100_000_different_scenes_of_three_to_nine_objects(gallery):
    assert len(gallery) == 100_000
    assert (
        len({(frozenset(things(g)), g.objects[0].name, g.relations[0].predicate) for g in gallery.values()}) == 100_000
    )
    assert {len(graph.objects) for graph in gallery.values()} <= set(range(3, 10))


def test_every_object_has_a_box_inside_the_picture(gallery):
    boxes = {item.box for graph in gallery.values() for item in graph.objects}
    assert all(0 <= left < right <= 1 and 0 <= top < bottom <= 1 for left, top, right, bottom in boxes)


def test_graphs_survive_json(gallery):
    for graph in islice(gallery.values(), 0, None, 200):
        assert Graph.from_dict(json.loads(json.dumps(graph.to_dict()))) == graph


def test_everything_in_the_catalogue_appears(gallery):
    names = {item.name for graph in gallery.values() for item in graph.objects}
    assert {*KINDS, *SETTINGS} - names == set()
    assert len(KINDS) > 500


def test_every_label_is_a_main_word_of_the_vocabulary(gallery):
    objects = set().union(*map(things, gallery.values()))
    attributes = {label for _, labels in objects for label in labels if not lexicon.quantity(label)}
    predicates = {each.predicate for graph in gallery.values() for each in graph.relations}
    assert {name for name, _ in objects} - lexicon.names().parents.keys() == set()
    assert attributes - lexicon.attributes().parents.keys() == set()
    assert predicates - lexicon.predicates().parents.keys() == set()


def test_no_object_has_two_colours_two_counts_or_one_attribute_twice(gallery):
    kind = lexicon.attributes().remark
    for name, labels in set().union(*map(things, gallery.values())):
        assert len(set(labels)) == len(labels), (name, labels)
        assert sum(kind.get(label) == "colour" for label in labels) <= 1, (name, labels)
        assert sum(bool(lexicon.quantity(label)) for label in labels) <= 1, (name, labels)


def test_whales_keep_to_the_water_and_children_to_soft_drinks(gallery):
    for graph in gallery.values():
        names = {item.name for item in graph.objects}
        assert "whale" not in names or names & {"ocean", "underwater"}
        if graph.objects[0].name in ("boy", "girl"):
            assert graph.objects[1].name not in ("wine", "beer", "cocktail", "champagne")


def test_nearly_every_scene_has_a_sibling_with_the_same_subject_in_the_same_place(gallery):
    placed = Counter((id.partition("-")[0], graph.objects[0].box) for id, graph in gallery.items())
    families = Counter(id.partition("-")[0] for id in gallery)
    assert sum(size for size in families.values() if size > 1) > 99_000
    assert sum(size for size in placed.values() if size > 1) > 60_000


def test_the_opening_boy_has_a_sister_in_an_otherwise_equal_picture(gallery):
    opening = gallery[sketches.OPENING]
    assert has(opening, "boy", "holding", "racket")
    wanted = {("girl" if name == "boy" else name, labels) for name, labels in things(opening)}
    [sister] = [graph for graph in gallery.values() if graph.objects[0].name == "girl" and things(graph) == wanted]
    assert has(sister, "girl", "holding", "racket")
    assert [item.box for item in sister.objects] == [item.box for item in opening.objects]


def test_what_is_held_touches_its_holder_and_a_rider_is_above_the_mount(gallery):
    for id, graph in gallery.items():
        first = graph.relations[0]
        (left, top, right, bottom), other = graph.objects[first.subject].box, graph.objects[first.object].box
        if first.predicate in ("holding", "riding"):
            assert left <= other[2] and other[0] <= right and top <= other[3] and other[1] <= bottom, id
        if first.predicate == "riding":
            assert top + bottom < other[1] + other[3] or graph.objects[1].name == "scooter", id
