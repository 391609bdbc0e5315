"""A thing's box says where in the picture it is."""

import pytest
from graphs import scene, scripted

from scenehop import Graph, Object, Session
from scenehop.app.phrases import changes

BOXES = {
    "left": (0.05, 0.4, 0.35, 0.78),
    "right": (0.65, 0.4, 0.95, 0.78),
    "middle": (0.35, 0.4, 0.65, 0.78),
    "near": (0.3, 0.7, 0.7, 1.0),
    "far": (0.45, 0.05, 0.55, 0.15),
}
CAT = Object(1, "cat", (), BOXES["left"])


@pytest.fixture
def gallery(make_gallery):
    return make_gallery({id: Graph((Object(0, "dog", (), box), CAT)) for id, box in BOXES.items()})


@pytest.mark.parametrize(
    ("label", "hit", "chip"),
    [
        ("left", "left", "a dog on the left"),
        ("on the right", "right", "a dog on the right"),
        ("centre", "middle", "a dog in the middle"),
        ("foreground", "near", "a dog in the foreground"),
        ("bottom", "near", "a dog at the bottom"),
        ("background", "far", "a dog in the background"),
        ("far away", "far", "a dog in the distance"),
        ("top", "far", "a dog at the top"),
    ],
)
def test_only_the_thing_that_stands_there_meets_the_wish(gallery, label, hit, chip):
    turn = Session(gallery, None, scripted).ask(f"+dog/{label}")
    assert [each.id for each in turn.hits if not each.missed] == [hit] == [turn.hit.id]
    assert ([*map(str, turn.hit.met)], turn.message) == ([chip], "")


def test_a_new_position_ends_the_old(gallery):
    session = Session(gallery, None, scripted)
    session.ask("+dog/left")
    turn = session.ask("dog=right")
    assert (turn.hit.id, [*map(str, turn.wishes)]) == ("right", ["a dog on the right"])


def test_without_a_box_only_a_label_says_where_a_thing_is(make_gallery):
    gallery = make_gallery({"bare": scene("dog"), "labelled": scene("dog/left", "tree")})
    turn = Session(gallery, None, scripted).ask("+dog/left")
    assert [(hit.id, bool(hit.missed)) for hit in turn.hits] == [("labelled", False), ("bare", True)]


def test_the_shipped_editor_asks_for_a_position(gallery):
    session = Session(gallery)
    assert [session.ask(each).hit.id for each in ("a dog on the right", "put it in the background")] == ["right", "far"]


def test_either_of_two_positions_will_do(gallery):
    turn = Session(gallery, None, scripted).ask("+dog/left or right")
    assert {hit.id for hit in turn.hits if not hit.missed} == {"left", "right"}
    assert [*map(str, turn.wishes)] == ["a dog on the left or on the right"]


def test_a_rare_position_is_found_behind_a_shortlist(make_gallery):
    world = {str(n): Graph((Object(0, "dog", (), BOXES["right"]),)) for n in range(20_000)}
    world["10000"] = Graph((Object(0, "dog", (), BOXES["left"]), CAT))
    turn = Session(make_gallery(world), None, scripted).ask("+dog/left")
    assert (turn.hit.id, turn.message) == ("10000", "")


@pytest.mark.parametrize(
    ("request_", "words"),
    [("dog=right", "dog on the right"), ("+cow/brown/background", "a brown cow in the background")],
)
def test_the_page_says_a_position_after_the_thing(request_, words):
    assert [each.words for each in changes(scene("dog"), scripted(scene("dog"), request_))] == [words]
