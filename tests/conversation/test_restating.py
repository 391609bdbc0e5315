"""Requests whose labels no picture has, though one says the same in others."""

import pytest
from graphs import saying, scene

from scenehop import Session

WORLD = {
    "start": scene("man", "waiter", "duck"),
    "large rock": scene("man", "waiter", "duck", "rock/large"),
    "small rock": scene("man", "waiter", "duck", "rock/small"),
    "old": scene("man/old", "waiter", "duck"),
    "bearded": scene("man/bearded", "waiter", "duck"),
    "tattoo": scene("man", "waiter", "duck", "tattoo", relations=[(1, "has", 3)]),
    "toy": scene("man", "waiter", "duck", "rocking horse"),
    "two ducks": scene("man", "waiter", "duck/2"),
    "five ducks": scene("man", "waiter", "duck/5"),
}


@pytest.mark.parametrize(
    ("script", "picture", "wish"),
    [
        ("+boulder", "large rock", "a large rock"),
        ("man>pensioner", "old", "an old man"),
        ("+beard, man has beard", "bearded", "a bearded man"),
        ("waiter=tattooed", "tattoo", "a waiter with a tattoo"),
        ("+horse/rocking", "toy", "a rocking horse"),
        ("duck=4 or 5", "five ducks", "4 to 5 ducks"),
    ],
)
def test_the_picture_that_says_the_same_is_found(make_gallery, script, picture, wish):
    turn = Session(make_gallery(WORLD), "start", saying(script)).ask("that")
    assert (turn.hit.id, [str(each) for each in turn.wishes], turn.hit.missed) == (picture, [wish], ())


def test_a_request_keeps_its_own_words_if_no_picture_has_the_others_either(make_gallery):
    turn = Session(make_gallery(WORLD), "start", saying("+mansion")).ask("that")
    assert [str(each) for each in turn.hit.missed] == ["a mansion"]
