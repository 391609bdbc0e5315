"""Conversations with the shipped editor, from the opening picture of `sketches`: a boy with a racket and a dog."""

import pytest
from graphs import scene

from scenehop import Edit, Gallery, Session
from scenehop.editor.loading import load_editor
from scenehop.language.lexicon import how_many


@pytest.fixture(scope="module")
def sketches():
    return Gallery.open("sketches")


@pytest.fixture
def talk(sketches):
    def say(*requests):
        session = Session(sketches, sketches.opening)
        return [session.ask(request) for request in requests][-1]

    return say


@pytest.mark.parametrize(
    ("requests", "wishes"),
    [
        (["on a rainy day"], ["rain"]),
        (["really misty"], ["fog"]),
        (["as the sun's going down"], ["a sunset"]),
        (["at night", "in broad daylight"], ["day"]),
        (["in the snow"], ["snow"]),
        (["two dogs in a park"], ["2 dogs", "a park"]),
        (["a hat on a cat"], ["a hat on a cat"]),
        (["a red ball instead of the racket"], ["a red ball", "no rackets"]),
        (["remove the dog and add a red kite"], ["a red kite", "no dogs"]),
        (["a cat instead"], ["a cat", "no dogs"]),
        (["no people"], ["no people"]),
        (["a fireplace or a piano"], ["a fireplace or a piano"]),
        (["a 🐱 instead of the dog"], ["a cat", "no dogs"]),
        (["add a cat", "make it black"], ["a black cat"]),
        (["lose the dog", "and the tree too"], ["no dogs", "no trees"]),
        (["darker"], ["darker"]),
    ],
)
def test_what_was_said_is_wished_for_and_met(talk, requests, wishes):
    turn = talk(*requests)
    assert ([str(wish) for wish in turn.wishes], turn.hit.missed) == (wishes, ())


@pytest.mark.parametrize("request_", ["without any vehicles", "no horse", "with a dog", "un chat", "thanks!"])
def test_the_picture_stays_when_nothing_needs_to_change(talk, sketches, request_):
    assert talk(request_).after.picture == sketches.opening


@pytest.mark.parametrize("request_", ["undo", "go back", "the previous one was better", "dogs are fine after all"])
def test_a_request_can_be_taken_back(talk, sketches, request_):
    turn = talk("no dog", request_)
    assert (turn.hit.id, turn.wishes) == (sketches.opening, ())


def test_neither_nor_rules_out_both_and_no_more(talk):
    absences = {str(wish) for wish in talk("the dog should be neither black nor white").wishes if wish.absent}
    assert absences == {"no black dogs", "no white dogs"}


def test_the_subject_lasts_through_a_description_in_four_turns(talk):
    requests = "I am looking for an old man on a bench", "he is reading a newspaper", "there are some birds around"
    turn = talk(*requests, "in autumn")
    assert how_many(turn.hit.graph, "man") and not any(wish.absent for wish in turn.wishes)


@pytest.mark.parametrize(
    ("requests", "wishes"),
    [
        (["three birds", "swap the racket for a kite"], {"3 birds", "a kite", "no rackets"}),
        (["two clouds", "three cats"], {"2 clouds", "3 cats"}),
        (["a blue kite", "add a cat", "make the blue one white"], {"a white kite", "a cat"}),
        (["add a cat", "the cat has black fur"], {"a black cat"}),
        (["a red balloon", "and a blue one"], {"a red balloon", "a blue balloon"}),
    ],
)
def test_a_request_changes_only_the_earlier_wish_that_it_speaks_of(talk, requests, wishes):
    assert {str(wish) for wish in talk(*requests).wishes if not wish.absent or "racket" in str(wish)} == wishes


def test_a_class_that_is_not_there_takes_nothing_else_away():
    graph = scene("boy", "bicycle", "park")
    edit = load_editor()(graph, "no animals")
    assert (edit.graph, edit.absent) == (graph, ("animal",))


@pytest.mark.parametrize("dogs", [3, 5, 7, 10, 25, 60])
def test_many_twins_are_edited_as_a_few_are(dogs):
    graph = scene(*["dog"] * dogs, "park")
    replaced, fewer = (
        load_editor()(graph, each).graph for each in ("a cat instead of the dog", "remove one of the dogs")
    )
    assert [item.name for item in replaced.objects] == ["cat", "park"]
    assert how_many(fewer, "dog") == dogs - 1


def test_a_request_is_read_to_the_end_of_its_thousand_characters(talk):
    request = "Thanks, that is a lovely picture. " * 28 + "Please remove the dog."
    assert [str(wish) for wish in talk(request).wishes] == ["no dogs"]


@pytest.mark.parametrize("start", ["one node", "twins"])
def test_each_of_two_things_can_be_given_its_own_colour(make_gallery, start):
    world = {
        "one node": scene("taxi/2", "street", "tree/green"),
        "twins": scene("taxi", "taxi", "street", "tree/green"),
        "both red": scene("car/red/2", "street", "tree/green"),
        "one of each": scene("car/red", "car/green", "street", "tree/green"),
    }
    session = Session(make_gallery(world))
    session.ask("two cars")
    session.pick(start)
    turn = session.ask("one red and one green")
    assert (turn.hit.id, turn.hit.missed) == ("one of each", ())
    assert sorted(map(str, turn.wishes)) == ["2 cars", "a green car", "a red car"]


def test_something_is_any_thing(talk):
    turn = talk("a boy holding a racket", "the boy should be holding something")
    assert turn.hit.missed == () and "a something" not in " ".join(map(str, turn.wishes))


def test_an_unsure_reading_asks_only_for_what_the_request_names(monkeypatch):
    editor, graph = load_editor("ise"), scene("dog", "tree")
    kept = Edit(graph, kept=graph.objects, confidence=0.1)
    monkeypatch.setattr(editor, "edit", lambda *_: kept)
    assert [item.name for item in editor(graph, "the dog").kept] == ["dog"]


def test_a_split_count_replaces_the_count_and_the_colour_the_colour(talk):
    replaced = talk("two dogs", "one black and one white").diff.replaced
    assert {(old.label, new.label) for old, new in replaced} == {("2", "1"), ("brown", "black")}


@pytest.mark.parametrize(
    ("requests", "wishes"),
    [
        (["a man fishing", "from a boat"], {"a fishing man", "a man from a boat"}),
        (["a child on a swing", "pushed by her mother"], {"a child on a swing", "a mother pushing a child"}),
        (["a girl and a boy", "holding hands"], {"a girl holding hands with a boy"}),
        (["a dog", "it is asleep"], {"a dog asleep"}),
    ],
)
def test_a_fragment_goes_on_from_the_description(make_gallery, requests, wishes):
    session = Session(make_gallery({"only": scene("tree")}))
    assert {*map(str, [session.ask(each) for each in requests][-1].wishes)} == wishes


def test_one_of_a_counted_node_is_called_by_the_users_word(make_gallery):
    session = Session(make_gallery({"pair": scene("poodle/2/white"), "mixed": scene("dog/black", "dog/white", "tree")}))
    session.ask("two dogs")
    session.pick("pair")
    turn = session.ask("make one of them black")
    assert (turn.hit.id, sorted(map(str, turn.wishes))) == ("mixed", ["2 dogs", "a black dog"])


def test_keeping_one_of_two_asks_for_one_whatever_the_other_is_labelled(make_gallery):
    world = {"pair": scene("taxi/green", "jeep/red", "road"), "one": scene("taxi/green", "road")}
    session = Session(make_gallery(world))
    session.ask("a green car and a red car")
    turn = session.ask("only the green one")
    assert (turn.hit.id, turn.hit.missed) == ("one", ()) and "jeep" not in " ".join(map(str, turn.wishes))
