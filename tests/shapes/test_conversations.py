"""Searches of several turns under plain costs, with the program editor."""

import pytest

from scenehop import Gallery, Picture, Session
from scenehop.gallery.store import write
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.neighbourhood import FIRST

CUBE, BALL, *OTHERS = FIRST
SCENES = {
    "first": FIRST,
    "red ball": (CUBE, BALL.but("red"), *OTHERS),
    "two balls": (CUBE.but("sphere"), BALL, *OTHERS),
    "no ball": (CUBE, *OTHERS),
    "far off": (BALL.but("green"),),
}


@pytest.fixture
def session(tmp_path):
    pictures = (Picture(id, world.graph_of(things, world.FULL)) for id, things in SCENES.items())
    write(tmp_path / "shapes.gallery", pictures, {"costs": "crir", "editor": "programs"})
    return Session(Gallery.open(tmp_path / "shapes.gallery"), start="first")


@pytest.mark.parametrize(
    ("there", "back"),
    [
        ("make the purple ball red", "make the red ball purple"),
        ("make the red cube a ball", "make the red ball a cube"),
        ("remove the small purple thing", "add a small purple ball"),
    ],
)
def test_changing_back_gives_the_first_picture_and_misses_nothing(session, there, back):
    assert session.ask(there).hit.id != "first"
    turn = session.ask(back)
    assert (turn.hit.id, turn.hit.met) == ("first", turn.wishes)


def test_a_hit_that_misses_the_request_says_so_and_claims_nothing_of_other_pictures(session):
    turn = session.ask("make the ball green")
    assert [str(wish) for wish in turn.hit.missed] == ["a green sphere"]
    assert turn.message == "This one lacks a green sphere."
