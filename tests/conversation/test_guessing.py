"""Requests in words that are no label's. The readings are scripted; the nearness of words is the real one."""

import pytest
from graphs import saying, scene

from scenehop import Session
from scenehop.editor.edit import Step
from scenehop.editor.loading import load_editor

WORLD = {
    "start": scene("girl", "tractor/red", "drum", "sun"),
    "crying": scene("girl/crying", "tractor/red", "drum", "sun"),
    "jumping": scene("girl/jumping", "tractor/red", "drum", "sun"),
    "blue": scene("girl", "tractor/blue", "drum", "sun"),
    "damaged": scene("girl", "tractor/red/damaged", "drum", "sun"),
    "guitar": scene("girl", "tractor/red", "drum", "sun", "guitar"),
    "snow": scene("girl", "tractor/red", "drum", "snow"),
}


@pytest.fixture
def ask(make_gallery):
    gallery = make_gallery(WORLD)

    def ask(request, script, confidence):
        editor = saying(script, confidence=confidence, steps=(Step(script, (0,)),) * (script != "nothing"))
        editor.nearness = load_editor("ise").nearness
        session = Session(gallery, "start", editor)
        return session, session.ask(request)

    return ask


@pytest.mark.parametrize(
    ("request_", "script", "confidence", "picture", "wish"),
    [
        ("she has tears in her eyes", "+tear", 0.7, "crying", "a crying girl"),
        ("a mangled tractor", "tractor=mangled", 0.95, "damaged", "a damaged tractor"),
        ("snowflakes drifting down", "-drum", 0.1, "snow", "snow"),
    ],
)
def test_a_reading_with_no_answer_gives_way_to_the_label_that_was_meant(
    ask, request_, script, confidence, picture, wish
):
    _, turn = ask(request_, script, confidence)
    assert (turn.hit.id, [str(each) for each in turn.wishes]) == (picture, [wish])
    assert f'taken to mean "{wish}"' in turn.message


@pytest.mark.parametrize(
    ("request_", "script", "wish"),
    [("a green tractor", "tractor=green", "a green tractor"), ("a saxophone", "+saxophone", "a saxophone")],
)
def test_a_plain_word_is_never_taken_for_its_rival(ask, request_, script, wish):
    _, turn = ask(request_, script, 0.6)
    assert [str(each) for each in turn.hit.missed] == [wish]
    assert "taken to mean" not in turn.message


def test_nothing_is_guessed_when_no_label_is_near(ask):
    _, turn = ask("per my last invoice", "nothing", 0.1)
    assert (turn.after.picture, turn.wishes) == ("start", ())


def test_the_editors_own_reading_can_be_taken_instead(ask):
    session, _ = ask("she has tears in her eyes", "+tear", 0.7)
    assert [str(each) for each in session.reread().wishes] == ["a tear"]


def test_a_guess_at_a_verb_keeps_who_does_it_to_whom(make_gallery):
    pair = "van", "tractor"
    world = {"start": scene(*pair), "reversed": scene(*pair, relations=[(1, "behind", 0)])}
    world["meant"] = scene(*pair, relations=[(0, "behind", 1)])
    editor = saying("van stuck behind tractor", confidence=0.99, steps=(Step("relation", (0, 1)),))
    editor.nearness = lambda _, phrases: [0.6 + 0.1 * each.startswith("a tractor") for each in phrases]
    assert Session(make_gallery(world), "start", editor).ask("van stuck behind the tractor").hit.id == "meant"
