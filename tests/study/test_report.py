import csv
import io
import math
import re
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import SAMPLES, Clock, Person, change, start, study

from scenehop import Session
from scenehop.app.study.log import Log
from scenehop.app.study.spreadsheet import as_csv
from scenehop.cli import main


def cell(text):
    content = as_csv(pd.DataFrame({"text": [text], "number": [-1.5]})).decode("utf-8-sig")
    (_, (found, number)) = csv.reader(io.StringIO(content, newline=""))
    assert number == "-1.5"
    return found


@pytest.mark.parametrize(
    "text", ["=1+1", " +cmd|' /C'", "-dog", "@SUM(A1)", "\t=1", "007", "1/2", "1e5", "TRUE", "May 3"]
)
def test_what_a_spreadsheet_would_misread_is_marked_as_text(text):
    assert cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["3 dogs", "a = b", 'say "no", twice\r\nü 🐕', "000123.jpg", "may I", ""])
def test_other_text_is_left_alone(text):
    assert cell(text) == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_label_survives_the_csv_as_text(text):
    assert cell(text).removeprefix("'") == text
    assert not cell(text).lstrip().startswith(("=", "+", "-", "@"))


def test_a_pilot_is_marked_everywhere_and_never_joins_real_results(make_study):
    folder = make_study(kinds=["full", "hidden", "embedding"], tasks={"target_seconds": 3})
    study("pilot", folder, "--participants", 2)
    study("pilot", folder, "--participants", 6)
    study("report", folder)
    pilot = Log(folder / "pilot")
    assert len(pilot.ids()) == 6
    assert all(event["simulated"] and id.startswith("sim-") for id in pilot.ids() for event in pilot.events(id))
    assert not (folder / "data").exists()
    for path in (folder / "report-simulated").iterdir():
        assert pd.read_csv(path).simulated.all() if path.suffix == ".csv" else b"Simulated" in path.read_bytes()
    assert pd.read_csv(folder / "report-simulated" / "participants.csv").order.nunique() == 6
    assert set(pd.read_csv(folder / "report-simulated" / "comparisons.csv").test) == {"paired"}

    change(folder, tasks={"target_seconds": 0})
    assert main(["study", "report", str(start(folder).frozen.folder)]) == 1  # the pilot is of another design
    real = Person(start(folder)).finish()
    shutil.copy(pilot.files(pilot.ids()[0])[1], folder / "data" / "events")
    study("report", folder)
    assert set(pd.read_csv(folder / "report" / "scores.csv").participant) == {real.progress.id}
    assert f"{pilot.ids()[0]} is simulated" in (folder / "report" / "report.html").read_text("utf-8")


def test_the_report_counts_participants_not_searches_and_lists_who_is_left_out(make_study):
    folder = make_study(assignment={"design": "between"}, tasks={"per_condition": 2}, questionnaires={"standard": []})
    running = start(folder, clock := Clock())

    def takes(*seconds, check="Rarely"):
        person = Person(running)
        person.do("consent")
        for each in (99, *seconds):  # the practice must not count
            person.do("begin")
            clock.time += each
            person.do("give_up")
        person.do("answer", q0="7")
        person.do("answer", q0=check, q1='=HYPERLINK("x")<script>alert(1)</script>\ud83d')
        return person.progress.id

    for seconds in [(10, 20), (40, 60), (30, 20), (70, 70)]:
        takes(*seconds)
    inattentive, doubted, gone = takes(1, 1, check="Often"), takes(2, 2), Person(running).begin().progress.id
    study("report", folder, "--exclude", doubted.upper())
    summary = pd.read_csv(folder / "report" / "summary.csv").set_index(["measure", "condition"])
    assert summary.loc["seconds", "full"][["n", "mean", "high"]].tolist() == pytest.approx(
        [2, 20, 20 + 12.7062 * 5], 1e-5
    )
    assert summary.loc["seconds", "hidden"]["mean"] == 60
    assert summary.loc["bri", "full"]["mean"] == pytest.approx(math.log(40))
    test = pd.read_csv(folder / "report" / "comparisons.csv").set_index("measure").loc["seconds"]
    assert (test.test, test.difference, test.t) == ("unpaired", -40, pytest.approx(-40 / math.sqrt(25 + 100)))
    page = (folder / "report" / "report.html").read_text("utf-8")
    for said in (
        f"{inattentive} failed the attention",
        f"{doubted} was excluded",
        f"{gone} has not finished",
        "<b>given</b>",
    ):
        assert said in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert not re.search(r"(src=\"|url\()(?!data:)", page)
    assert "'=HYPERLINK" in (folder / "report" / "answers.csv").read_text("utf-8")


def test_a_report_before_anyone_has_finished_shows_what_there_is(make_study):
    Person(start(folder := make_study())).do("consent")
    study("report", folder)
    assert "no results yet" in (folder / "report" / "report.html").read_text("utf-8")


def test_a_study_stored_in_format_1_is_still_read(tmp_path):
    study("report", folder := shutil.copytree(SAMPLES / "study-1", tmp_path / "study"))
    turns = pd.read_csv(folder / "report" / "turns.csv")
    assert turns[["request", "rank"]].to_numpy().tolist() == [["replace the dog with a cat", 1], ["with a tree", 1]]
    assert pd.read_csv(folder / "report" / "summary.csv").set_index("measure")["mean"].success == 100


def test_scales_and_choices_are_summed_up_also_at_the_end_of_the_study(make_study):
    questions = [
        {"name": "fun", "text": "Fun?", "scale": [1, 5]},
        {"name": "best", "text": "Best?", "choices": ["a", "b"]},
    ]
    running = start(folder := make_study(questionnaires={"standard": []}, questions=questions, attention_checks=[]))
    for fun, best in ("5", "a"), ("5", "b"), ("2", "a"):
        Person(running).finish(until="questions").do("answer", q0=fun, q1=best)
    study("report", folder)
    table = pd.read_csv(folder / "report" / "questions.csv").set_index("question")
    assert table.loc["fun", "count"].tolist() == [0, 1, 0, 0, 2]
    assert table.loc["fun", ["n", "mean", "low", "high"]].iloc[0].tolist() == [3, 4, 1, 5]
    assert table.loc["best", "percent"].round().tolist() == [67, 33]
    assert re.search(r"Fun\?.*<b>4.0</b>.*Best\?.*67%", (folder / "report" / "report.html").read_text("utf-8"), re.S)


def test_no_interval_of_bri_passes_the_worst_rank_and_a_replay_shows_what_was_seen(make_study, monkeypatch):
    running = start(folder := make_study(kinds=["full"], questionnaires={"standard": []}))
    task, people = running.frozen.record.tasks[1], [Person(running).begin() for _ in range(2)]
    for person in people:
        person.do("give_up")
        person.do("begin")
    monkeypatch.setattr(Session, "rank", lambda session, id: 1)  # better than what is shown
    person.do("ask", request="remove the boy")
    person.do("back", turns=0)
    person.do("choose", id=task.start)
    hits = [hit["id"] for hit in person.events[-3]["hits"]]
    for person in people:
        person.do("give_up")
        person.finish()
    study("report", folder)
    assert pd.read_csv(folder / "report" / "summary.csv").set_index("measure").high.bri == pytest.approx(math.log(40))
    rank = [*hits, task.target].index(task.target) + 1
    assert pd.read_csv(folder / "report" / "turns.csv")["rank"].tolist() == [rank] != [1]
    page = (folder / "report" / "report.html").read_text("utf-8")
    assert (f"The target is hit {rank}." if task.target in hits else "not among the hits, and ranks 10.") in page
    assert re.search(rf'a wrong picture<div class="strip"><span[^>]*title="{task.start}"', page)
