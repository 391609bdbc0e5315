"""A class can be ruled out apart from some of its kinds. Editors are scripted here."""

import json

import pytest
from graphs import saying, scene, scripted

from scenehop import Session
from scenehop.conversation.turn import Screen

WORLD = {
    "start": scene("girl", "park", "dog", "cat"),
    "none": scene("girl", "park"),
    "cat": scene("girl", "bench", "cat"),
    "cat and horse": scene("girl", "park", "cat", "horse"),
}


def wishes(turn):
    return [*map(str, turn.wishes)]


@pytest.mark.parametrize("requests", [["-dog, keep cat, !animal"], ["-dog, -cat, !animal", "+cat"]])
def test_a_kind_that_is_asked_for_is_spared_and_the_rest_of_its_class_is_not(make_gallery, requests):
    session = Session(make_gallery(WORLD), "start", scripted)
    turn = [session.ask(each) for each in requests][-1]
    assert (turn.hit.id, turn.hit.missed) == ("cat", ())
    assert {"a cat", "no other animals"} <= {*wishes(turn)}
    assert [*map(str, session.pick("cat and horse").hit.missed)] == ["no other animals"]
    assert "still has another animal" in session.turns[-1].message


def test_the_exception_ends_with_the_wish_that_made_it(make_gallery):
    session = Session(make_gallery(WORLD), "none", scripted)
    session.ask("!animal")
    cat = next(wish for wish in session.ask("+cat").wishes if wish.name == "cat")
    session = Session(session.gallery, Screen.from_dict(json.loads(json.dumps(session.state()))), scripted)
    assert wishes(session.ask("keep girl")) == ["no other animals", "a cat", "a girl"]
    assert wishes(session.drop(cat)) == ["no animals", "a girl"]


def test_asking_for_the_class_itself_ends_its_absence(make_gallery):
    session = Session(make_gallery(WORLD), "none", scripted)
    session.ask("!animal")
    assert wishes(session.ask("+animal")) == ["an animal"]


def test_a_label_that_could_be_the_spared_kind_is_spared_too(make_gallery):
    world = {"start": scene("park"), "person": scene("park", "person"), "woman": scene("park", "man", "woman")}
    turn = Session(make_gallery(world), "start", scripted).ask("+man, !person")
    failing = {hit.id for hit in turn.hits if "no other people" in map(str, hit.missed)}
    assert failing == {"woman"}


def test_replacing_one_animal_of_two_rules_out_no_others(make_gallery):
    turn = Session(make_gallery(WORLD), "start", saying("dog>horse", ruled_out=("animal",))).ask("a horse instead")
    assert (turn.hit.id, wishes(turn)) == ("cat and horse", ["a horse"])
