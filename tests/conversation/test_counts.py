"""A count applies to the details that are said with it. Editors are scripted here."""

from dataclasses import replace

import pytest
from graphs import scene, scripted

from scenehop import Edit, Graph, Object, Relation, Session

WORLD = {
    "start": scene("girl", "bench"),
    "mixed": scene("girl", "bench", "car/red", "car/blue"),
    "red": scene("girl", "bench", "car/red", "car/red"),
    "red and blue": scene("girl", "bench", "car/red", "car/red", "car/blue"),
    "green": scene("girl", "bench", "car/green", "car/green"),
    "one on": scene("girl", "bench", "cat", "cat", relations=[(2, "on", 1)]),
    "both on": scene("girl", "bench", "cat", "cat", relations=[(2, "on", 1), (3, "on", 1)]),
    "both under": scene("girl", "bench", "cat", "cat", relations=[(2, "under", 1), (3, "under", 1)]),
    "one held": scene("girl", "bench", "kite", "kite", relations=[(0, "holding", 2)]),
    "both held": scene("girl", "bench", "kite", "kite", relations=[(0, "holding", 2), (0, "holding", 3)]),
    "dogs, and she sits": scene("girl/sitting", "bench", "dog", "dog"),
    "plain dogs": scene("girl", "bench", "dog", "dog"),
}


def editor(graph, request):
    if request == "all green":
        cars = [Object(each.id, "car", ("green",)) if each.name == "car" else each for each in graph.objects]
        return Edit(Graph(tuple(cars)))
    if request == "both black":
        return Edit(scene("girl", "dog/2/black"))
    if request.startswith("each "):  # "each dog holding stick", "each dog black"
        _, name, *said = request.split()
        ids, new = [each.id for each in graph.objects if each.name == name], max(graph.by_id()) + 1
        if len(said) == 1:
            return Edit(
                Graph([replace(o, attributes=(*o.attributes, *said)) if o.id in ids else o for o in graph.objects])
            )
        return Edit(Graph((*graph.objects, Object(new, said[1])), [Relation(id, said[0], new) for id in ids]))
    if request == "three":
        return Edit(scene("girl", "dog/3/black"))
    if request == "all under":
        return Edit(
            Graph(graph.objects, tuple(Relation(each.subject, "under", each.object) for each in graph.relations))
        )
    return scripted(graph, request)


def last_turn(gallery, *requests, among=None):
    session = Session(gallery, "start", editor, among)
    return [session.ask(each) for each in requests][-1]


@pytest.mark.parametrize(
    ("requests", "hit", "wishes"),
    [
        (["+car/2/red"], "red", ["2 red cars"]),
        (["+car/2/red, +car/blue"], "red and blue", ["2 red cars", "a blue car"]),
        (["+car/2/red", "+car/blue"], "red and blue", ["2 red cars", "a blue car"]),
        (["+car/2/red", "all green"], "green", ["2 green cars"]),
        (["+cat/2, cat on bench"], "both on", ["2 cats on a bench"]),
        (["+cat/2, cat on bench", "all under"], "both under", ["2 cats", "2 cats under a bench"]),
        (["+kite/2, girl holding kite"], "both held", ["a girl holding 2 kites"]),
        (["+dog/2"], "plain dogs", ["2 dogs"]),
    ],
)
def test_every_counted_thing_has_the_details(make_gallery, requests, hit, wishes):
    turn = last_turn(make_gallery(WORLD), *requests)
    assert (turn.hit.id, [*map(str, turn.wishes)], turn.hit.missed) == (hit, wishes, ())


def test_one_of_two_can_be_changed_afterwards(make_gallery):
    turn = last_turn(make_gallery(WORLD), "+car/2/red", "car=blue")
    assert (turn.hit.id, turn.hit.missed) == ("mixed", ())


def test_the_right_number_in_mixed_colours_is_the_nearest_and_a_miss(make_gallery):
    turn = last_turn(make_gallery(WORLD), "+car/2/red", among=["start", "mixed", "green"])
    assert (turn.hit.id, [*map(str, turn.hit.missed)]) == ("mixed", ["2 red cars"])


def test_holding_one_of_two_kites_is_not_holding_two(make_gallery):
    turn = last_turn(make_gallery(WORLD), "+kite/2, girl holding kite", among=["start", "one held"])
    assert (turn.hit.id, [*map(str, turn.hit.missed)]) == ("one held", ["a girl holding 2 kites"])


ONE_EACH = scene("girl", "girl", "bench", "kite", "kite", relations=[(0, "holding", 3), (1, "holding", 4)])
TWO_AND_ONE = scene("girl", "girl", *["kite"] * 3, relations=[(0, "holding", 2), (1, "holding", 3), (1, "holding", 4)])


@pytest.mark.parametrize(
    ("graph", "request_", "missed"),
    [
        (ONE_EACH, "+kite/2, girl holding kite", ["a girl holding 2 kites"]),
        (TWO_AND_ONE, "+kite/2, girl holding kite", []),
        (ONE_EACH, "girl=2, +kite/2, girl holding kite", []),
        (scene(), "+kite/2, girl holding kite", ["a girl holding 2 kites"]),
    ],
)
def test_one_holder_must_hold_all_unless_the_holders_are_counted_too(make_gallery, graph, request_, missed):
    turn = last_turn(make_gallery(WORLD | {"only": graph}), request_, among=["only"])
    assert [*map(str, turn.hit.missed)] == missed


def test_a_count_outlasts_the_one_who_held_its_things(make_gallery):
    world = WORLD | {"no girl": scene("bench", "kite", "kite")}
    turn = last_turn(make_gallery(world), "+kite/2, girl holding kite", "-girl")
    assert (turn.hit.id, turn.hit.missed) == ("no girl", ())


def test_a_twin_that_is_missing_is_named_by_what_sets_it_apart(make_gallery):
    world = {"start": scene("girl"), "red": scene("girl", "car/red")}
    assert last_turn(make_gallery(world), "+car/red, +car/blue").message == "No picture has a blue car."


PACKS = {
    "start": scene("girl"),
    "one": scene("girl", "dog"),
    "pair": scene("girl", "dog/2"),
    "one black": scene("girl", "dog/black", "dog/white"),
    "both black": scene("girl", "dog/black", "dog/black", "tree"),
}


def test_what_is_said_of_a_counted_node_is_asked_of_all_its_things(make_gallery):
    turn = last_turn(make_gallery(PACKS), "+dog/2", "both black")
    assert (turn.hit.id, [*map(str, turn.wishes)]) == ("both black", ["2 black dogs"])
    assert [hit.id for hit in turn.hits if not hit.missed] == ["both black"]


@pytest.mark.parametrize(
    ("requests", "wishes"),
    [
        (["+dog/2", "dog=1, +dog/black"], ["2 dogs", "a black dog"]),
        (["+dog, +bench, dog on bench", "dog=2"], ["2 dogs", "a dog on a bench"]),
    ],
)
def test_a_chip_claims_of_all_only_what_all_must_have(make_gallery, requests, wishes):
    assert sorted(map(str, last_turn(make_gallery(PACKS), *requests).wishes)) == wishes


def test_one_of_two_twins_is_not_both(make_gallery):
    turn = last_turn(make_gallery(WORLD), "+dog/2", "dog=black")
    assert sorted(map(str, turn.wishes)) == ["2 dogs", "a black dog"]


def test_the_editor_sees_as_many_as_were_asked_for(make_gallery):
    def following(graph, request, earlier):
        seen.append([(item.name, *item.attributes) for item in graph.objects])
        return scripted(graph, request)

    following.follows_conversation, seen = True, []
    session = Session(make_gallery(PACKS), "start", following, among=["start", "one"])
    session.ask("+dog/3")
    turn = session.ask("+tree")
    assert seen[-1] == [("girl",), ("dog", "3")]
    assert [part.name for part in turn.diff.new] == ["tree"]


def test_a_setting_that_is_said_twice_is_not_counted(make_gallery):
    assert [*map(str, last_turn(make_gallery(PACKS), "+night, +night").wishes)] == ["night"]


def test_what_each_twin_is_to_have_is_met_by_one_node_for_both(make_gallery):
    world = {"start": scene("girl"), "twins": scene("girl", "dog", "dog"), "pair": scene("dog/2/black", "tree")}
    turn = last_turn(make_gallery(world), "+dog/2", "each dog black")
    assert (turn.hit.id, [*map(str, turn.wishes)], turn.hit.missed) == ("pair", ["2 black dogs"], ())


def test_each_twin_may_hold_its_own(make_gallery):
    world = {
        "start": scene("girl"),
        "twins": scene("girl", "dog", "dog"),
        "one": scene("girl", "dog", "dog", "stick", relations=[(1, "holding", 3)]),
        "each": scene("girl", "dog", "dog", "stick", "stick", relations=[(1, "holding", 3), (2, "holding", 4)]),
    }
    turn = last_turn(make_gallery(world), "+dog/2", "each dog holding stick")
    assert (turn.hit.id, turn.hit.missed) == ("each", ())
    assert [*map(str, turn.wishes)] == ["2 dogs", "2 dogs holding a stick"]


def test_a_new_number_keeps_the_details(make_gallery):
    world = {
        "start": scene("girl"),
        "two": scene("girl", "dog/2/black"),
        "mixed": scene("girl", "dog/2/black", "dog/white"),
        "three": scene("dog/3/black", "tree"),
    }
    turn = last_turn(make_gallery(world), "+dog/2/black", "three")
    assert (turn.hit.id, [*map(str, turn.wishes)]) == ("three", ["3 black dogs"])


def test_one_that_is_set_apart_ends_the_details_of_the_count(make_gallery):
    world = PACKS | {"white": scene("girl", "dog/2/white")}
    turn = last_turn(make_gallery(world), "+dog/2/white", "dog=1, +dog/black")
    assert (turn.hit.id, turn.hit.missed) == ("one black", ())


LITTER = {
    "start": scene("girl"),
    "twins": scene("girl", "dog", "dog"),
    "black": scene("girl", "dog/black", "dog/black"),
    "white": scene("girl", "dog/white", "dog/white"),
    "one of each": scene("girl", "dog/black", "dog/white"),
    "one black, sitting": scene("girl", "dog/black/sitting", "dog/white/sitting"),
    "black, sitting": scene("girl", "dog/black/sitting", "dog/black/sitting", "tree", "bush"),
}


def test_a_second_detail_of_them_all_keeps_the_first(make_gallery):
    turn = last_turn(make_gallery(LITTER), "+dog/2", "each dog black", "each dog sitting")
    assert (turn.hit.id, [*map(str, turn.wishes)]) == ("black, sitting", ["2 black sitting dogs"])


def test_when_one_of_them_changes_the_other_keeps_its_detail(make_gallery):
    turn = last_turn(make_gallery(LITTER), "+dog/2", "each dog black", "dog=white")
    assert (turn.hit.id, sorted(map(str, turn.wishes))) == ("one of each", ["2 dogs", "a black dog", "a white dog"])


def test_a_new_number_is_not_given_to_each_of_two_sorts(make_gallery):
    turn = last_turn(make_gallery(WORLD), "+car/2/red, +car/2/blue", "car=3")
    assert not {"3 blue cars", "3 red cars"} & {*map(str, turn.wishes)}


def test_a_count_stands_when_the_chip_of_one_of_its_things_is_dropped(make_gallery):
    session = Session(make_gallery(LITTER), "start", scripted)
    session.ask("+dog/2")
    black = next(wish for wish in session.ask("dog=black").wishes if wish.attributes)
    assert [*map(str, session.drop(black).wishes)] == ["2 dogs"]


def test_a_counted_relation_does_not_take_on_the_colour_of_one(make_gallery):
    turn = last_turn(make_gallery(LITTER), "+dog/2", "dog=black", "each dog holding stick")
    assert not any(str(wish).startswith("2 black") for wish in turn.wishes)
