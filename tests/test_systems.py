"""The one hook, `rank(gallery, turns)`, and any system behind Session's interface."""

import numpy as np
import pytest

from scenehop import Graph, Object, ScenehopError
from scenehop.systems import FunctionSystem, SystemFailure, load_system

NAMES = "dog", "cat", "horse", "boat"


@pytest.fixture
def gallery(make_gallery):
    return make_gallery({name: Graph((Object(0, name),)) for name in NAMES})


def named(gallery, turns):
    return [word for word in turns[-1][1].split() if word in gallery]


def test_a_system_sees_each_request_with_the_picture_that_was_on_screen(gallery):
    heard = []
    system = FunctionSystem("mine", lambda gallery, turns: heard.append(turns) or named(gallery, turns))
    session = system.session(gallery, "dog")
    assert [hit.id for hit in session.ask("cat or horse").hits] == ["cat", "horse"]
    session.pick("horse")
    session.ask("cat")
    session.back()
    assert session.ask("a boat").hit.id == "boat"
    assert (session.rank("boat"), session.rank("cat") > 2) == (1, True)
    assert heard[-1] == [("dog", "cat or horse"), ("horse", "a boat")]
    assert len(heard) == 3


@pytest.mark.parametrize("form", [list, tuple, iter, np.array])
def test_any_sequence_of_ids_is_a_ranking(gallery, form):
    assert FunctionSystem("mine", lambda *_: form(["cat", "dog"]))(gallery, [(None, "pets")]) == ["cat", "dog"]


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (None, "must return a list"),
        ("cat", "must return a list"),
        ({"cat", "dog"}, "must return a list"),
        ({"cat": 0.1}, "must return a list"),
        ([0, 1], "0, which is no id"),
        ([("cat", 0.9)], "no id"),
        (["cat.jpg"], "'cat.jpg', which is no id"),
        (["cat", "dog", "cat"], "'cat' more than once"),
    ],
)
def test_nonsense_is_reported_by_the_systems_name(gallery, answer, complaint):
    session = FunctionSystem("mine:rank", lambda *_: answer).session(gallery)
    with pytest.raises(SystemFailure, match=f"mine:rank .*'pets'.*{complaint}"):
        session.ask("pets")
    assert not session.turns


def test_an_error_is_reported_with_the_system_and_the_line(gallery):
    with pytest.raises(SystemFailure, match=r"mine:rank failed on 'pets': ZeroDivisionError.*test_systems.py, line"):
        FunctionSystem("mine:rank", lambda *_: (1 / 0 for _ in "x"))(gallery, [(None, "pets")])


def test_a_system_is_found_in_the_working_folder(gallery, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "backwards.py").write_text("def rank(gallery, turns):\n    return sorted(gallery)[::-1]\n")
    (tmp_path / "unfinished.py").write_text("model = load()\n")
    assert load_system("backwards:rank")(gallery, [(None, "any")])[0] == "horse"
    for spec, complaint in ("unfinished:rank", "NameError"), ("backwards:ranks", "ranks"), ("txt", "no system"):
        with pytest.raises(ScenehopError, match=complaint):
            load_system(spec)


def test_scenehop_stands_behind_the_same_hook(gallery):
    system = load_system("scenehop", editor=lambda graph, request: Graph((Object(9, request),)))
    assert system(gallery, [("dog", "boat")])[0] == "boat"


@pytest.mark.parametrize("name", ["text", "embedding"])
def test_the_baselines_need_embeddings(gallery, name):
    with pytest.raises(ScenehopError, match="--embed"):
        load_system(name).session(gallery)
