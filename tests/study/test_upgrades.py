"""A study outlasts a change of Scenehop's weights and drawings, and never mixes two versions unseen."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect
from studies import SAMPLES, Person, ask, button, every_byte, seen, start, study

from scenehop import Edit, ScenehopError, Session
from scenehop.app.study import resuming
from scenehop.app.study.editors import SHIPPED
from scenehop.app.study.frozen import freeze
from scenehop.retrieval.search import Searcher
from scenehop.scenes import sketches

OTHER = SHIPPED["programs"].with_name("css.safetensors")


@pytest.fixture
def released(tmp_path):
    """Stored by 0.2.0. One participant has finished, and one is in the middle of a search."""
    return shutil.copytree(SAMPLES / "study-0.2.0", tmp_path / "released")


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


def test_other_weights_are_never_taken_in_place_of_the_first(make_study, shipped):
    Person(start(folder := make_study(conditions=[{"name": "graphs"}]))).begin()
    shutil.rmtree(folder / "frozen" / "editors")
    shutil.copy(OTHER, shipped)
    with pytest.raises(ScenehopError, match="the editor of graphs changed"):
        freeze(folder)
    assert not (folder / "frozen" / "editors").exists()


def test_a_study_of_0_2_0_goes_on_and_its_report_says_what_changed(released, monkeypatch, caplog, capsys):
    monkeypatch.setattr(sketches, "VERSION", 1000)
    study("report", released)
    assert "The search changed" not in (released / "report" / "report.html").read_text("utf-8")
    record = (released / "frozen/study.json").read_bytes()

    Person(running := start(released), "midway").finish()
    Person(running).finish()
    assert "the drawings changed from 8 to 1000" in caplog.text
    study("report", released)
    assert (released / "frozen/study.json").read_bytes() == record
    assert pd.read_csv(released / "report" / "participants.csv").included.tolist() == [True] * 3
    met = pd.read_csv(released / "report" / "versions.csv").set_index("part").loc["the drawings"]
    assert met[["version", "participants"]].to_numpy().tolist() == [["'8", 2], ["'1000", 2]]
    for said in ((released / "report" / "report.html").read_text("utf-8"), capsys.readouterr().out):
        assert "The search changed during this study" in said


def test_after_an_upgrade_that_ranks_otherwise_the_picture_hits_and_wishes_are_the_same(make_study, visit, monkeypatch):
    def view(page):
        expect(page.locator(".wish")).to_have_count(2)
        pictures = page.locator(".now img, .hits img").evaluate_all("all => all.map(each => each.src)")
        return pictures, page.locator(".wish").all_inner_texts()

    page = visit(start(folder := make_study()))
    button(page, "I agree to take part").click()
    button(page, "Start").click()
    ask(page, "add a whale")
    ask(page, "add a cow")
    page.locator(".hits .thumb").nth(4).click()
    expect(page.locator(".hits .thumb").nth(4)).to_have_attribute("aria-pressed", "true")
    before, search = view(page), Searcher.search
    monkeypatch.setattr(Searcher, "search", lambda *given, **more: search(*given, **more)[::-1])
    monkeypatch.setattr(Session, "_edit", lambda session, screen, request: Edit(screen.graph))
    assert view(visit(start(folder))) == before


def test_a_search_of_0_2_0_goes_on_with_its_picture_hits_and_wishes(released):
    (midway := Person(start(released), "midway")).do("show")
    session, (*_, last, pick) = midway.search.session, midway.events
    assert [turn.request for turn in session.turns] == ["a boy holding a red kite", "no cars", "two birds"]
    assert session.screen.picture == pick["shown"]
    assert [hit.id for hit in session.turns[-1].hits] == [hit["id"] for hit in last["hits"]]
    assert sorted(str(part) for wish in session.screen.wishes for part in wish.parts) == sorted(last["wishes"])
    midway.do("ask", request="add a dog")
    assert midway.events[-1]["wishes"] == ["a boy holding a red kite", "no cars", "2 birds", "a dog"]
    (again := Person(start(released), "midway")).do("show")
    assert seen(again.search.session) == seen(session)


def test_a_study_of_0_3_0_goes_on_with_all_that_was_said_and_clicked(tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLES / "study-0.3.0", tmp_path / "study")
    monkeypatch.setattr(resuming, "_rebuild", None)  # which would do for a state that cannot be read, less the clicks
    (midway := Person(running := start(folder), "midway")).do("show")
    session, (*_, like, reject, last, pick) = midway.search.session, midway.events
    assert [turn.request for turn in session.turns[:2]] == ["with a kite", "no cars"] and len(session.turns) == 5
    assert (session.screen.liked, session.screen.rejected) == ((like["action"]["id"],), (reject["action"]["id"],))
    assert session.screen.picture == pick["shown"]
    assert [hit.id for hit in session.turns[-1].hits] == [hit["id"] for hit in last["hits"]]
    midway.do("ask", request="add a dog")
    assert midway.events[-1]["wishes"] == [*last["wishes"], "a dog"]
    Person(running, "midway").finish()
    study("report", folder)
    assert pd.read_csv(folder / "report" / "participants.csv").included.tolist() == [True] * 2
