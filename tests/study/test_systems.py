"""Anyone's system as a condition, and what a pilot says of it."""

import os
import uuid

import httpx
import pytest
from studies import Person, ask, button, call, every_byte, serving, start, study

from scenehop import ScenehopError
from scenehop.app.study import search
from scenehop.app.study.frozen import freeze
from scenehop.app.study.page import Page
from scenehop.cli import main

BY_NAMES = """
def rank(gallery, turns):
    if turns[-1][1] == "crash":
        raise RuntimeError("a secret of the server")
    wanted = {request.split()[-1] for _, request in turns if not request.startswith("remove")}
    return sorted(gallery.ids, key=lambda id: -len(wanted & {item.name for item in gallery[id].objects}))
"""


@pytest.fixture
def with_system(make_study):
    def make(source=BY_NAMES, key="system", **changes):
        module = f"mine_{uuid.uuid4().hex}"
        folder = make_study(conditions=[{"name": "mine", key: f"{module}:rank"}], **changes)
        (folder / f"{module}.py").write_text(source)
        return folder

    return make


def test_a_participant_sees_its_hits_and_nothing_of_scenehops(with_system, visit):
    page = visit(running := start(with_system()))
    button(page, "I agree to take part").click()
    button(page, "Start").click()
    ask(page, "with a cat")
    assert page.locator(".hits img[alt*=cat]").count() == page.locator(".hits img").count() == 9
    assert not page.locator(".graph, .changes, .wish, .chip").count()
    assert running.log.events(running.log.ids()[0])[-1]["versions"]["editor"].startswith("mine_")


def test_its_failure_reaches_the_researcher_by_name_and_costs_the_participant_no_turn(with_system, caplog, capsys):
    person = Person(start(folder := with_system())).begin()
    assert (person.do("ask", request="crash").error, person.search.turns) == (search.FAILED, 0)
    study("report", folder)
    for said in caplog.text, capsys.readouterr().out, (folder / "report" / "report.html").read_text("utf-8"):
        assert f"The system {person.study.design.conditions[0].system} failed" in said


@pytest.mark.parametrize(
    ("key", "body", "said"),
    [
        ("system", "1 / 0", "ZeroDivisionError"),
        ("system", "None", "must return a list of ids"),
        ("system", "[3, 4]", "no id of the gallery"),
        ("editor", "1 / 0", "ZeroDivisionError"),
        ("editor", "None", "NoneType"),
    ],
)
def test_one_that_breaks_stops_the_pilot_the_server_and_the_upload(with_system, capsys, tmp_path, hub, key, body, said):
    folder = with_system(f"def rank(first, second):\n    return {body}\n", key)
    for command in ["study", "pilot", folder], ["space", tmp_path / "out", "--study", folder, "--push", "a/b", "--yes"]:
        assert main([*map(str, command)]) == 1
        error = capsys.readouterr().err
        assert said in error
        assert f"{key} mine_" in error
    assert not (hub.spaces or hub.buckets or (folder / "pilot").exists())
    with pytest.raises(ScenehopError, match=said):
        Page(start(folder)).launch("127.0.0.1", 0)


def test_it_is_fixed_once_there_is_data_and_goes_to_a_spaces_bucket(with_system, tmp_path, hub):
    Person(start(folder := with_system(pictures={"count": 12}))).begin()
    assert main(["space", str(tmp_path / "out"), "--study", str(folder), "--storage", "ada/data", "--yes"]) == 0
    module = next(folder.glob("mine_*.py"))
    assert hub.files("ada/data")[module.name] == module.read_bytes()
    assert module.stem.encode() not in every_byte(tmp_path / "out")
    module.write_text(BY_NAMES + "# improved")
    with pytest.raises(ScenehopError, match="the system of mine changed"):
        freeze(folder)


def test_a_space_serves_it(gallery, tmp_path, monkeypatch, hub, capsys):
    (tmp_path / "mine_on_a_space.py").write_text(BY_NAMES + "def broken(gallery, turns):\n    return 7\n")
    (tmp_path / "needs.txt").write_text("mine==1\n")
    monkeypatch.syspath_prepend(tmp_path)
    command = [
        "space",
        str(out := tmp_path / "out"),
        "--gallery",
        str(gallery),
        "--push",
        "ada/mine",
        "--yes",
        "--system",
    ]
    assert main([*command, "mine_on_a_space:broken"]) == 1
    assert "The system mine_on_a_space:broken answered" in capsys.readouterr().err
    assert not hub.spaces
    assert main([*command, "mine_on_a_space:rank", "--requirements", str(tmp_path / "needs.txt")]) == 0
    assert hub.spaces["ada/mine"]["files"]["requirements.txt"].endswith(b"\nmine==1\n")
    assert b"def rank" in hub.spaces["ada/mine"]["files"]["systems/mine_on_a_space.py"]

    settings = os.environ | {"GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": "0"}
    run = f"import runpy; runpy.run_path({str(out / 'app.py')!r})"
    with serving("-c", run, env=settings) as (_, url), httpx.Client(base_url=url, timeout=60) as client:
        token = call(client, "", {"do": "show"})["token"]
        assert "cat" in call(client, token, {"do": "ask", "request": "with a cat"})["regions"]["hits"]
        error = call(client, token, {"do": "ask", "request": "crash"})["error"]
    assert "system failed" in error
    assert "secret" not in error


def test_the_text_baseline_is_a_condition_too(make_study, embedded):
    study("pilot", folder := make_study(conditions=[{"name": "words", "system": "Text"}]), "--participants", 1)
    study("report", folder)
    assert len(embedded) == 40
    assert b"the system of words" in (folder / "report-simulated" / "versions.csv").read_bytes()


def test_a_pilot_warns_of_a_ceiling(with_system, capsys):
    study("pilot", with_system(pictures={"count": 9}), "--participants", 4)  # every picture is among the hits
    assert "mine: found 4 of 4 targets (100%)\nWarning: a ceiling" in capsys.readouterr().out


def test_a_pilot_warns_of_a_floor_and_of_refused_requests(with_system, capsys):
    source = "from scenehop import ScenehopError\ndef rank(graph, request):\n    raise ScenehopError('Not today.')\n"
    study("pilot", with_system(source, "editor"), "--participants", 1)
    said = capsys.readouterr().out
    assert "Warning: a floor" in said
    assert "requests, most often with: Not today." in said
