import itertools

import numpy as np
import pytest
from graphs import scene, scripted

from scenehop import Picture, Session, Wish
from scenehop.conversation.questions import in_words

THINGS = "dog", "car", "lamp", "bench"


@pytest.fixture
def begin(make_gallery):
    def begin(pictures, **about):
        session = Session(make_gallery(pictures, **about), editor=scripted)
        session.ask("+tree")
        return session

    return begin


@pytest.fixture
def sixteen():
    chosen = (itertools.compress(THINGS, bits) for bits in itertools.product((0, 1), repeat=4))
    return {" ".join(names := ("tree", *each)): scene(*names) for each in chosen}


def believed(**chances):
    """Parsed photos of a tree, from the chance of each name in each."""
    columns = {"tree": [0.99] * len(next(iter(chances.values())))} | chances
    rows = np.array(list(columns.values())).T
    photos = {str(n): Picture(str(n), scene("tree"), presence=row) for n, row in enumerate(rows)}
    return photos, {"vocabulary": [name.replace("_", " ") for name in columns], "costs": "photos"}


@pytest.mark.parametrize("meant", ["tree", "tree car bench", "tree dog car lamp bench"])
def test_four_answers_find_one_picture_in_sixteen(begin, sixteen, meant):
    session = begin(sixteen)
    for _ in THINGS:
        question = session.question()
        session.answer(question, question.name in meant)
    assert session.screen.picture == meant


def test_nothing_is_asked_twice_and_the_questions_run_out(begin, sixteen):
    session, asked = begin(sixteen), []
    while question := session.question():
        asked.append(question.name)
        session.answer(question, None)
    assert set(THINGS) <= set(asked) and len(set(asked)) == len(asked) and "tree" not in asked


def test_a_question_splits_the_likely_pictures_and_not_the_whole_gallery(begin):
    graphs = {f"room {n}": scene("couch", "lamp" if n % 2 else "vase") for n in range(20)}
    graphs |= {f"park {n}": scene("tree", *["bench"] * (n % 2)) for n in range(4)}
    assert begin(graphs).question().name == "bench"


def test_questions_keep_to_the_pictures_that_are_searched(begin, sixteen):
    session = begin(sixteen)
    session.narrow(["tree dog", "tree dog lamp"])
    assert session.question().name == "lamp"
    session.narrow(["tree dog"])
    assert session.question() is None


def test_a_name_that_the_parser_is_sure_of_beats_an_even_guess(begin):
    photos, about = believed(dog=[0.5, 0.5, 0.5, 0.5], lamp=[0.95, 0.02, 0.02, 0.02])
    assert begin(photos, **about).question().name == "lamp"


def test_what_nobody_remembers_of_a_photo_is_not_asked(begin):
    even = [0.99, 0.99, 0.01, 0.01]
    photos, about = believed(wall=even, door_handle=even, mammal=even, lamp=[0.9, 0.1, 0.1, 0.1])
    assert begin(photos, **about).question().name == "lamp"


def test_a_kind_of_what_the_user_could_not_remember_is_not_asked(begin):
    session = begin({"a": scene("tree", "poodle"), "b": scene("tree")})
    session.answer(Wish("dog"), None)
    assert str(session.question()) == "an animal"


@pytest.mark.parametrize(
    ("yes", "no", "asked"),
    [
        (scene("tree", "car/red"), scene("tree", "car"), "Is there a red car?"),
        (scene("tree", "cat", relations=[(1, "in", 0)]), scene("tree", "cat"), "Is there a cat in a tree?"),
    ],
)
def test_details_are_asked_where_the_names_are_the_same(begin, yes, no, asked):
    for holds, found in (True, "yes"), (False, "no"):
        session = begin({"yes": yes, "no": no})
        assert in_words(question := session.question()) == asked
        assert session.answer(question, holds).hit.id == found
        assert session.question() is None


def test_there_is_a_question_before_any_request(make_gallery, sixteen):
    assert Session(make_gallery(sixteen), editor=scripted).question().name in THINGS


def test_empty_graphs_give_no_question(make_gallery):
    assert Session(make_gallery({"a": scene(), "b": scene()}), editor=scripted).question() is None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("fireplace", "Is there a fireplace?"), ("grass", "Is there grass?"), ("outdoors", "Is it outdoors?"),
        ("night", "Is it night?"), ("kitchen", "Is it a kitchen?"), ("snow", "Is there snow?"),
        ("stairs", "Are there stairs?"), ("sky", "Is there sky?"), ("sun", "Can you see the sun?"),
    ],
)  # fmt: skip
def test_questions_read_as_english(name, words):
    assert in_words(Wish(name)) == words
