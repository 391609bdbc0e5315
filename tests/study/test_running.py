import errno
import json
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from studies import TALES, Clock, Person, every_byte, seen, start

from scenehop import Gallery, ScenehopError, Session
from scenehop.app.study import running
from scenehop.app.study.assignment import orders
from scenehop.app.study.log import Log
from scenehop.cli import main

PROLIFIC = {"PROLIFIC_PID": "5f00aa", "STUDY_ID": "study-77", "SESSION_ID": "visit-88"}


def test_nothing_is_logged_without_consent(make_study):
    person = Person(start(folder := make_study()), **PROLIFIC)
    for action in ("show", "decline", "begin", "ask", "answer"):
        assert person.do(action, request="add a dog").stage == "consent"
    assert not (folder / "data").exists()


def test_a_turn_is_on_disk_with_all_that_is_known_of_it(make_study):
    person = Person(study := start(make_study(), clock := Clock())).begin()
    clock.time += 7
    person.do("ask", request="add a whale", smuggled="x")
    event, task = person.events[-1], study.frozen.record.tasks[0]
    assert (event["format"], event["n"], event["simulated"], event["elapsed"]) == (1, 2, False, 7)
    assert event["action"] == {"do": "ask", "request": "add a whale"}
    assert (event["edit"]["graph"]["objects"][-1]["name"], event["wishes"]) == ("whale", ["a whale"])
    assert event["versions"]["gallery"] == study.frozen.gallery.version
    assert event["versions"]["editor"].startswith("scripted_")
    # The rank is over all the pictures, and the target is the last of its equals.
    everything = (
        Session(study.frozen.gallery, task.start, study.design.conditions[0].editor).ask("add a whale", 99).hits
    )
    distance = next(hit.distance for hit in everything if hit.id == task.target)
    assert event["rank"] == sum(hit.distance <= distance + 1e-9 for hit in everything)
    assert [hit["id"] for hit in event["hits"]] == [hit.id for hit in everything[:9]]


def test_recruiters_ids_and_the_token_stay_out_of_the_events(make_study):
    person = Person(start(folder := make_study()), email="a@b.c", **PROLIFIC).finish()
    events, people = every_byte(folder / "data" / "events"), every_byte(folder / "data" / "people")
    assert all(value.encode() in people and value.encode() not in events for value in PROLIFIC.values())
    assert person.visitor.token.encode() not in events + people
    assert b"a@b.c" not in events + people


def test_a_retried_action_is_logged_once_even_across_a_restart(make_study):
    person = Person(start(folder := make_study())).begin()
    stamp = person.stamp
    for restart in (False, False, True):
        person.study, person.stamp = start(folder) if restart else person.study, stamp
        assert not person.do("ask", request="add a whale").error
    assert [event["type"] for event in person.events] == ["consent", "begin", "turn"]
    person.stamp = stamp
    assert person.do("ask", request="add a cow").error == running.BEHIND


def test_every_action_counts_once_when_it_is_sent_twice_and_another_from_that_page_is_told_so(make_study):
    person = Person(start(make_study(questionnaires={"standard": []})))
    person.do("consent")
    wrong = {"do": "choose", "id": person.study.frozen.record.tasks[0].start}
    script = [{"do": "begin"}, wrong, {"do": "ask", "request": "add a cat"}, {"do": "back", "turns": 0}]
    for action in [*script, {"do": "give_up"}, {"do": "begin"}, {"do": "give_up"}, {"do": "answer", "q0": "3"}]:
        stamp, before = person.stamp, len(person.events)
        person.do(**action)
        for again, error in (action, ""), ({"do": "answer", "q0": "4"}, running.BEHIND), ({"do": "show"}, ""):
            person.stamp = stamp
            assert person.do(**again).error == error
        assert len(person.events) == before + 1


def test_a_double_click_on_consent_makes_one_participant(make_study):
    study = start(make_study())
    with ThreadPoolExecutor(8) as threads:
        ids = set(threads.map(lambda _: Person(study, "same").do("consent").participant.progress.id, range(8)))
    assert study.log.ids() == [*ids]


def test_a_search_comes_back_as_it_was_without_asking_the_editor_again(make_study):
    person = Person(start(folder := make_study(), clock := Clock())).begin()
    for request in ("add a whale", "remove the boy", "add a cat"):
        clock.time += 10
        person.do("ask", request=request)
    person.do("pick", id=person.search.session.turns[-1].hits[3].id)
    person.do("drop", wish="a whale")
    person.do("back", turns=3)
    calls = sys.modules[person.study.design.conditions[0].editor.split(":")[0]].CALLS
    calls.clear()
    clock.time += 3600
    again = Person(start(folder, clock), person.visitor.token)
    again.do("show")
    assert seen(again.search.session) == seen(person.search.session)
    assert (again.search.turns, again.search.elapsed, calls) == (4, 30, [])
    again.do("give_up")
    assert again.events[-1]["interrupted"]


def test_the_link_brings_a_participant_back_on_any_device(make_study):
    first = Person(study := start(make_study()), "phone", **PROLIFIC).begin()
    assert Person(study, "laptop", **PROLIFIC).do("show").participant is first.view.participant
    assert Person(study, "laptop").do("show").participant is first.view.participant
    assert Person(study, "phone").do("show").participant is first.view.participant
    assert Person(study, "phone", PROLIFIC_PID="next in the lab").do("show").stage == "consent"
    assert Person(study, "a", PROLIFIC_PID="{{%PROLIFIC_PID%}}").do("consent").participant
    assert Person(study, "b", PROLIFIC_PID="{{%PROLIFIC_PID%}}").do("show").stage == "consent"


@pytest.mark.parametrize("action", ["show", "consent"])
def test_someones_prolific_id_alone_opens_nothing(make_study, action):
    Person(study := start(make_study()), **PROLIFIC).begin()
    with pytest.raises(ScenehopError, match="link that you began with"):
        Person(study, PROLIFIC_PID=PROLIFIC["PROLIFIC_PID"]).do(action)
    assert len(study.log.ids()) == 1


def test_the_server_keeps_the_clock(make_study):
    person = Person(start(make_study(tasks={"target_seconds": 5}), clock := Clock()))
    person.do("consent")
    clock.time += 1000  # reading the instructions
    assert person.do("begin").stage == "viewing"
    clock.time += 4
    assert person.do("ask", request="add a dog").stage == "viewing"
    clock.time += 180
    assert person.do("show").stage == "search"
    clock.time += 2
    assert person.do("ask", request="add a dog").stage == "ready"
    assert [(each["type"], each["elapsed"]) for each in person.events[1:]] == [("begin", -5), ("timeout", 180)]


def test_a_restart_just_after_a_brief_showing_does_not_swallow_the_first_request(make_study):
    person = Person(start(folder := make_study(tasks={"target_seconds": 5}))).begin()
    person.study = start(folder)
    assert person.do("ask", request="add a dog").stage == "search"
    assert (person.events[-1]["type"], person.events[-1]["elapsed"]) == ("turn", 0)


def test_a_brief_target_is_shown_after_a_restart_only_to_a_page_that_never_got_it(make_study):
    person = Person(start(folder := make_study(tasks={"target_seconds": 5})))
    person.do("consent")
    unanswered = person.stamp
    person.do("begin")
    person.study = start(folder)
    assert person.do("show").stage == "search"
    person.study, person.stamp = start(folder), unanswered
    assert person.do("begin").stage == "viewing"


def test_the_server_judges(make_study):
    person = Person(start(make_study(limits={"turns": 1, "wrong_picks": 2}))).begin()
    task = person.search.task
    with pytest.raises(ScenehopError, match="on screen"):
        person.do("choose", id=task.target)
    assert "not the target" in person.do("choose", id=task.start).error
    with pytest.raises(ScenehopError, match="no further try"):
        person.do("choose", id=task.start)
    person.do("ask", request="add a whale")
    wrong = next(hit.id for hit in person.search.session.turns[-1].hits if hit.id not in (task.start, task.target))
    person.do("pick", id=wrong)
    person.do("choose", id=wrong)
    person.do("begin")
    person.do("ask", request="add a whale")
    assert "no turns left" in person.do("ask", request="add a cow").error
    assert (
        "cannot do that"
        in person.do(
            "pick", id=min({*person.search.session.gallery} - {hit["id"] for hit in person.events[-2]["hits"]})
        ).error
    )
    for leafing in ("more", "narrow", ["ask"], None):
        person.do(leafing)
    assert len(person.search.session.turns[-1].hits) == 9
    person.do("give_up")
    assert [step.outcome for step in person.progress.steps[:3]] == ["wrong picks", "out of turns", None]


def test_a_refused_request_is_logged_and_costs_no_turn(make_study):
    person = Person(start(make_study())).begin()
    assert "secret" not in person.do("ask", request="crash").error
    assert "1,000" in person.do("ask", request="x" * 10**6).error
    assert [event["type"] for event in person.events[2:]] == ["refused", "refused"]
    assert (person.search.turns, len(person.events[-1]["action"]["request"])) == (0, 2000)


def test_a_questionnaire_takes_only_whole_answers_on_its_scales(make_study):
    person = Person(start(make_study())).finish(until="questions")
    answers = {f"q{n}": "5" for n in range(17)}
    for wrong in ({"q0": ""}, {"q0": "6"}, {"q10": "7"}, {"q0": 5}):
        with pytest.raises(ScenehopError, match="Please answer"):
            person.do("answer", **answers | wrong)
    assert person.do("answer", **answers).stage == "ready"


def test_the_square_stays_balanced_when_people_drop_out(make_study, monkeypatch):
    study = start(make_study(kinds=["full", "hidden", "embedding"]))
    finished = [Person(study).finish() for _ in range(2)]
    with monkeypatch.context() as patch:
        patch.setattr(running, "now", lambda: (datetime.now(UTC) - timedelta(minutes=21)).isoformat())
        for _ in range(3):
            Person(study).begin()
    inattentive = Person(study).finish(until="questions")
    while inattentive.view.participant.step.condition:
        inattentive.do("answer", **{f"q{n}": "5" for n in range(17)})
        inattentive.finish(until="questions")
    assert inattentive.do("answer", q0="Often").stage == "done"
    with ThreadPoolExecutor(10) as threads:
        crowd = list(threads.map(lambda _: Person(study).begin(), range(10)))
    assert Counter(each.progress.order for each in finished + crowd) == dict.fromkeys(orders(study.design), 2)


@pytest.mark.parametrize("failing", ["disk", "storage"])
def test_an_action_that_cannot_be_saved_does_not_count(make_study, monkeypatch, failing):
    full = []

    def fail(*_):
        if full:
            raise OSError(errno.ENOSPC, "No space left on device")

    study = start(folder := make_study(), **({"mirror": fail} if failing == "storage" else {}))
    if failing == "disk":
        monkeypatch.setattr(os, "fsync", fail)
    person, late = Person(study).begin(), Person(study)
    before = every_byte(folder / "data")
    full.append(True)
    for who, action in ((person, "ask"), (late, "consent")):
        with pytest.raises(ScenehopError, match="Nothing is lost"):
            who.do(action, request="add a whale")
    assert every_byte(folder / "data") == before
    full.clear()
    person.do("ask", request="add a whale")
    assert (person.search.turns, len(person.search.session.turns), len(person.events)) == (1, 1, 3)
    assert late.do("consent").stage == "ready"


def test_a_line_torn_anywhere_loses_nothing_before_it(make_study):
    person = Person(start(make_study())).begin()
    log, id = person.study.log, person.progress.id
    whole, events = log.files(id)[1].read_bytes(), person.events
    line = json.dumps(events[-1] | {"n": 2}).encode()
    for length in range(len(line)):
        log.files(id)[1].write_bytes(whole + line[:length])
        assert log.events(id) == events
    log.append(id, events[-1] | {"n": 2})
    assert [event["n"] for event in log.events(id)] == [0, 1, 2]


@pytest.mark.parametrize(
    "save",
    [
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: b"\xef\xbb\xbf\r\n" + content,
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\n", b"\n\n"),
        lambda content: content.rstrip(),
    ],
)
def test_a_log_that_an_editor_has_saved_reads_the_same_and_goes_on(make_study, save):
    person = Person(start(make_study())).begin()
    path, events = person.study.log.files(person.progress.id)[1], person.events
    path.write_bytes(save(path.read_bytes()))
    person.do("give_up")
    assert person.events[:-1] == events


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format":1', b'"format":2', "newer"),
        (b'"n":0', b'"n":', "line 1, is damaged"),
        (b'"n":1', b'"n":2', "line 2"),
    ],
)
def test_a_damaged_or_newer_log_is_refused(make_study, old, new, message):
    person = Person(start(folder := make_study())).begin()
    path = person.study.log.files(person.progress.id)[1]
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(ScenehopError, match=message):
        start(folder)


def test_withdrawing_erases_one_participant_even_while_they_are_served(make_study, capsys):
    study = start(folder := make_study())
    leaving, staying = (
        Person(study, **PROLIFIC).begin(),
        Person(study, PROLIFIC_PID="other", STUDY_ID="study-77").finish(),
    )
    leaving.do("ask", request="add my-secret")
    assert main(["study", "report", str(folder)]) == 0
    assert main(["study", "withdraw", str(folder), "study-77"]) == 1
    assert main(["study", "withdraw", str(folder), "5F00AA"]) == 0
    assert leaving.do("ask", request="add my-secret").stage == "consent"
    assert b"my-secret" not in every_byte(folder)
    assert b"5f00aa" not in every_byte(folder)
    assert Log(folder / "data").ids() == [staying.progress.id]
    capsys.readouterr()
    main(["study", "people", str(folder)])
    assert capsys.readouterr().out.splitlines()[1] == f'"{staying.progress.id}","other","study-77","","finished"'


@pytest.mark.parametrize("pid", ["5F00aa", "007", "-x"])
def test_the_ids_that_people_prints_name_a_participant_to_every_command(make_study, capsys, pid):
    person = Person(start(folder := make_study(kinds=["full"])), PROLIFIC_PID=pid).finish(until="questions")
    person.do("answer", **{f"q{n}": "5" for n in range(17)})
    person.do("answer", q0="Often")
    main(["study", "people", str(folder)])
    ours, theirs, *_, status = capsys.readouterr().out.splitlines()[1].split(",", 4)
    assert status == '"finished, but failed the attention check attention"'
    for id in ours, theirs, theirs.strip('"'):
        assert main(["study", "report", str(folder), "--exclude", id]) == 0
        assert b"was excluded by the researcher" in every_byte(folder / "report")
    assert main(["study", "withdraw", str(folder), theirs.strip('"')]) == 0
    assert not person.study.log.ids()


def test_frozen_photos_carry_no_exif_date_place_or_path(make_study, gallery):
    folder = start(make_study()).frozen.folder / "frozen" / "pictures"
    assert all(each in every_byte(gallery.parent) for each in TALES)
    assert not [each for each in (*TALES, b"private-album") if each in every_byte(folder)]
    assert Gallery.open(folder).picture("photo-00.jpg").size == (160, 120)
