"""A study outlasts a change of Scenehop's weights and drawings, and never mixes two versions unseen."""

import shutil

import pandas as pd
import pytest
from studies import SAMPLES, Person, every_byte, start, study

from scenehop import ScenehopError, Session
from scenehop.app.study.editors import SHIPPED
from scenehop.app.study.frozen import freeze
from scenehop.scenes import sketches

FIRST = "ise.safetensors 5ef582b6886d"  # what the stored study began with
OTHER = SHIPPED["programs"].with_name("css.safetensors")


@pytest.fixture
def released(tmp_path):
    """Stored before studies kept their weights. One participant has finished, and one is in the middle of a search."""
    return shutil.copytree(SAMPLES / "study-1-sketches", tmp_path / "released")


@pytest.mark.parametrize("editor", [{}, {"editor": "ISE"}, {"editor": "../ise.safetensors"}])
def test_a_study_goes_on_with_the_weights_that_it_began_with(make_study, shipped, editor, caplog):
    person = Person(start(folder := make_study(conditions=[{"name": "graphs"} | editor]))).begin()
    shipped.write_bytes(b"the weights of an upgrade")
    person.study = start(shutil.move(folder, folder.with_name("moved")))  # so that the weights are loaded anew
    person.do("ask", request="add a red cube")
    begun, turn = person.events[1:]
    assert turn["edit"]["graph"]["objects"][-1]["name"] == "cube"
    assert turn["versions"] == begun["versions"]
    assert "changed" not in caplog.text


def test_until_someone_takes_part_a_study_follows_the_shipped_weights(make_study, shipped):
    freeze(folder := make_study(conditions=[{"name": "a"}, {"name": "b", "kind": "hidden"}]))
    shutil.copy(OTHER, shipped)
    freeze(folder)
    assert every_byte(folder / "frozen" / "editors") == OTHER.read_bytes()


def test_a_study_without_a_copy_takes_one_while_the_weights_are_still_its_own(make_study, shipped, caplog):
    Person(start(folder := make_study(conditions=[{"name": "graphs"}]))).begin()
    shutil.rmtree(folder / "frozen" / "editors")
    freeze(folder)
    assert every_byte(folder / "frozen" / "editors") == shipped.read_bytes()
    assert "changed" not in caplog.text


def test_the_researchers_own_weights_are_never_taken_in_place_of_the_first(make_study, shipped):
    Person(start(folder := make_study(conditions=[{"name": "mine", "editor": str(shipped)}]))).begin()
    shutil.rmtree(folder / "frozen" / "editors")
    shutil.copy(OTHER, shipped)
    with pytest.raises(ScenehopError, match="the editor of mine changed"):
        freeze(folder)
    assert not (folder / "frozen" / "editors").exists()


def test_a_released_study_goes_on_after_an_upgrade_and_its_report_says_so(
    released, shipped, monkeypatch, caplog, capsys
):
    monkeypatch.setattr(sketches, "VERSION", 1000)
    study("people", released)
    assert capsys.readouterr().out.splitlines()[1] == '"p-49ded8e94c","","","","finished"'
    study("report", released)
    assert "The search changed" not in (released / "report" / "report.html").read_text("utf-8")
    scores, record = (released / "report" / "scores.csv").read_bytes(), (released / "frozen/study.json").read_bytes()

    midway = Person(start(released), "midway")
    assert f"the editor of graphs changed from {FIRST}" in caplog.text
    assert "the drawings changed from 8 to 1000" in caplog.text
    midway.do("show")
    assert (midway.stamp, midway.search.session.turns[0].request) == ("p-aa5e16e455:5", "with a tree")
    midway.do("ask", request="add a red cube")
    second = midway.events[-1]["versions"]["editor"]
    shipped.write_bytes(b"the weights of the next upgrade")
    newcomer = Person(start(released)).begin()
    assert newcomer.events[-1]["versions"]["editor"] == second != FIRST

    study("report", released)
    report = released / "report"
    assert ((report / "scores.csv").read_bytes(), (released / "frozen/study.json").read_bytes()) == (scores, record)
    assert pd.read_csv(report / "turns.csv").editor.tolist() == [FIRST, FIRST, second]
    assert f"{FIRST} > {second}" in pd.read_csv(report / "searches.csv").editor.tolist()
    met = pd.read_csv(report / "versions.csv").set_index("part").loc["the editor of graphs"]
    assert met[["version", "participants"]].to_numpy().tolist() == [[FIRST, 2], [second, 2]]
    for said in ((report / "report.html").read_text("utf-8"), capsys.readouterr().out):
        assert "The search changed during this study" in said
        assert "the drawings, the editor of graphs" in said


def test_a_logged_pick_that_an_upgrade_no_longer_offers_shuts_nobody_out(released, shipped, monkeypatch):
    ask = Session.ask
    monkeypatch.setattr(Session, "ask", lambda session, request, k: ask(session, request, 1))
    midway = Person(start(released), "midway")
    assert midway.do("show").stage == "search"
    assert midway.do("give_up").stage == "done"
