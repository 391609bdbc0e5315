"""Feedback on hits and Scenehop's questions, which a design switches on for each condition."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from studies import Person, ask, button, change, seen, start, study

from scenehop import Wish
from scenehop.app import actions
from scenehop.app.study.design import read_design


@pytest.fixture
def switched(make_study):
    def make(**switches):
        editor = read_design(folder := make_study(questionnaires={"standard": []})).conditions[0].editor
        change(folder, conditions=[{"name": "only", "editor": editor} | switches])
        return folder

    return make


@pytest.mark.parametrize(("feedback", "questions"), [(True, False), (False, True)])
def test_the_page_offers_and_the_server_takes_only_what_is_switched_on(switched, visit, feedback, questions):
    page = visit(running := start(switched(feedback=feedback, questions=questions)))
    button(page, "I agree to take part").click()
    button(page, "Start").click()
    ask(page, "add a whale")
    offered = {do: page.locator(f'[data-do*=\'"do": "{do}"\']') for do in ("like", "reject", "reply")}
    assert [bool(each.count()) for each in offered.values()] == [feedback, feedback, questions]
    offered["like" if feedback else "reply"].first.dispatch_event("click")
    expect(page.locator(".allowance")).to_contain_text("6 turns left")

    person = Person(running).begin()
    picture = person.search.task.start
    clicks = {"do": "like", "id": picture}, {"do": "reject", "id": picture}, actions.reply(Wish("dog"), True)
    assert [not person.do(**click).error for click in clicks] == [feedback, feedback, questions]


def test_they_are_logged_resumed_and_replayed(switched):
    person = Person(start(folder := switched(feedback=True, questions=True))).begin()
    person.do("ask", request="add a whale")
    liked, rejected = (hit["id"] for hit in person.events[-1]["hits"][2:4])
    person.do("reject", id=rejected)
    person.do("like", id=liked)
    asked = person.search.question()
    person.do(**actions.reply(asked, False))
    begun, *_, before, last = person.events[1:]
    assert (begun["feedback"], begun["questions"]) == (True, True)
    assert (before["question"], last["liked"], last["rejected"]) == (str(asked), [liked], [rejected])
    (again := Person(start(folder), person.visitor.token)).do("show")
    assert seen(again.search.session) == seen(person.search.session)
    assert again.search.session.screen.rejected == (rejected,)
    study("report", folder)
    turns = pd.read_csv(folder / "report" / "turns.csv")
    assert (turns.action.tolist(), turns.about[1:3].tolist()) == (["ask", "reject", "like", "reply"], [rejected, liked])
    page = (folder / "report" / "report.html").read_text("utf-8")
    assert all(said in page for said in ("was liked", "was rejected", f"Then it asked: {asked}?", f"{asked}? no"))


def test_simulated_participants_use_them(switched, monkeypatch):
    monkeypatch.setattr("scenehop.app.study.pilot.NOTICES", 0)  # so that searches last
    study("pilot", folder := switched(feedback=True, questions=True), "--participants", 8)
    study("report", folder)
    searches = pd.read_csv(folder / "report-simulated" / "searches.csv")
    assert (searches.likes + searches.rejections).sum() > 0 < searches.questions_answered.sum()
