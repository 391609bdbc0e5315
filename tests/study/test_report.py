import csv
import io
import math
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from studies import SAMPLES, Clock, Person, change, start, study

from scenehop.app.study import scores, statistics
from scenehop.app.study.log import Log
from scenehop.app.study.spreadsheet import as_csv
from scenehop.cli import main

# Student's sleep data, whose tests many textbooks print.
FIRST = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
SECOND = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])


def test_bri_of_a_worked_example():
    best = scores.best_ranks([100, 10, 40], turns=4, pictures=1000)
    assert best.tolist() == [100, 10, 10, 10]
    # Definition 2 with T = 3: ln(100 × 10) / 6 + (ln 10 + ln 10) / 3
    assert scores.bri(best) == pytest.approx(1.15129 + 1.53506, abs=1e-5)
    assert scores.bri(scores.best_ranks([1], 8, 1000)) == 0
    assert scores.bri(scores.best_ranks([], 8, 1000)) == pytest.approx(math.log(1000))
    assert scores.bri(scores.best_ranks([5], 1, 1000)) == pytest.approx(math.log(5))


def test_sus_and_tlx_of_worked_examples():
    def sus(*marks):
        return scores.sus({f"sus_{n}": str(mark) for n, mark in enumerate(marks, 1)})

    assert (sus(*[5, 1] * 5), sus(*[1, 5] * 5), sus(*[3] * 10)) == (100, 0, 50)
    assert sus(4, 2, 5, 1, 3, 2, 4, 3, 5, 2) == 2.5 * ((3 + 4 + 2 + 3 + 4) + (3 + 4 + 3 + 2 + 3))
    marks = {"mental": 70, "physical": 5, "temporal": 40, "performance": 25, "effort": 60, "frustration": 10}
    assert scores.tlx({f"tlx_{name}": str(mark) for name, mark in marks.items()}) == 35


def test_intervals_and_tests_of_a_worked_example():
    assert statistics.estimate(FIRST) == pytest.approx((10, 0.75, 1.7890, -0.5298, 2.0298), abs=1e-4)
    assert statistics.estimate(FIRST, least=0).low == 0
    assert math.isnan(statistics.estimate(np.full(6, 100.0)).low)
    paired = 10, -1.58, -2.4599, -0.7001, -4.0621, 9, 0.002833, -4.0621 / 10**0.5, 2 / 2**9
    assert statistics.paired(FIRST, SECOND) == pytest.approx(paired, rel=2e-4)
    g = -1.58 / math.sqrt((1.7890**2 + 2.0022**2) / 2) * (1 - 3 / 71)
    unpaired = 20, -1.58, -3.3655, 0.2055, -1.8608, 17.776, 0.07939, g, 0.06933
    assert statistics.unpaired(FIRST, SECOND) == pytest.approx(unpaired, rel=2e-4)
    assert statistics.holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def test_the_signed_rank_test_with_ties_is_scipys():
    differences = np.array([1, 1, -1, 2, 0, 3, 2, -2.0])
    assert statistics.paired(differences, 0 * differences).p_ranks == pytest.approx(stats.wilcoxon(differences).pvalue)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("test", [statistics.paired, statistics.unpaired])
@pytest.mark.parametrize(("a", "b"), [([], []), ([1], [2]), ([1, 1], [1, 1]), ([2 / 3, 1 - 1 / 3], [1 / 3, 1 - 2 / 3])])
def test_data_that_cannot_be_tested_gets_no_p_value(test, a, b):
    assert math.isnan(test(np.array(a, float), np.array(b, float)).p)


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
