import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect
from studies import Clock, Person, ask, button, call, every_byte, serving, start

from scenehop.app.server import Call
from scenehop.app.study.frozen import DATA, freeze
from scenehop.app.study.log import Log
from scenehop.app.study.page import Page
from scenehop.cli import main


def answer(page, marks, first=0):
    for n, mark in enumerate(marks, first):
        page.check(f"[name=q{n}][value='{mark}']")


@pytest.mark.parametrize("where", ["here", "space"])
def test_one_participant_from_consent_to_completion_code_and_into_the_report(make_study, visit):
    study = start(folder := make_study(), clock := Clock())
    tasks, pictures, code = study.frozen.record.tasks, study.frozen.gallery, study.design.recruiting.completion_code
    page = visit(study, "?PROLIFIC_PID=abc123&STUDY_ID=s&SESSION_ID=x")
    button(page, "I do not agree").click()
    button(page, "Read about the study again").click()
    assert not (folder / "data").exists()
    button(page, "I agree to take part").click()
    button(page, "Start").click()
    button(page, "Give up").click()

    # With graphs: a wrong pick, two turns with a reload between them, and the target after 25 seconds.
    button(page, "Start").click()
    expect(page.locator(".graph svg")).to_be_visible()
    button(page, "I found it").click()
    expect(page.locator("#error")).to_contain_text("not the target")
    start_has = {item.name for item in pictures[tasks[1].start].objects}
    clock.time += 10
    ask(page, "add a whale")
    page.reload()
    expect(page.locator(".said")).to_have_text("add a whale")
    expect(page.locator(".allowance")).to_contain_text("7 turns left")
    expect(page.get_by_role("timer")).to_contain_text("2:4")
    button(page, "Go back to the start").click()
    expect(page.locator(".said")).to_have_count(0)
    clock.time += 15
    ask(page, f"add a {next(item.name for item in pictures[tasks[1].target].objects if item.name not in start_has)}")
    page.locator(f".hits button[data-do*='{tasks[1].target}']").click()
    expect(page.locator(f".now img[data-id='{tasks[1].target}']")).to_be_visible()
    button(page, "I found it").click()
    expect(page.get_by_text("You found the target.")).to_be_visible()
    answer(page, [4, 2] * 5)
    page.reload()
    answer(page, [10, 20, 30, 40, 50, 60, 6], first=10)
    button(page, "Continue").click()

    # Graphs hidden: one turn, and then the time runs out.
    button(page, "Start").click()
    expect(page.get_by_alt_text("The target")).to_be_visible()
    clock.time += 179.8
    ask(page, "add a whale")
    assert not page.locator(".graph, .changes").count()
    clock.time += 1
    expect(page.get_by_text("ran out")).to_be_visible()
    answer(page, [1] * 10 + [100] * 6 + [2])
    button(page, "Continue").click()
    answer(page, ["Rarely"])
    assert code not in page.content()
    button(page, "Continue").click()
    expect(page.locator(".completion")).to_have_text(code)
    expect(page.get_by_role("link")).to_have_attribute(
        "href", f"https://app.prolific.com/submissions/complete?cc={code}"
    )
    assert b"127.0.0.1" not in every_byte(folder / "data")

    assert main(["study", "report", str(folder)]) == 0
    page.goto((folder / "report" / "report.html").as_uri())
    expected = {
        "success": ["100.0", "0.0"],
        "turns": ["2.0", "1.0"],
        "seconds": ["25.0", "180.0"],
        "sus": ["75.0", "50.0"],
        "tlx": ["35.0", "100.0"],
        "question:understood": ["6.0", "2.0"],
    }
    assert {name: page.locator(f"[data-measure='{name}'] b").all_inner_texts() for name in expected} == expected
    assert pd.read_csv(folder / "report" / "searches.csv").wrong_picks.tolist() == [0, 1, 0]
    assert b"abc123" not in every_byte(folder / "report")


def test_the_page_gives_away_no_target_condition_or_code(make_study):
    folder = make_study(kinds=["hidden"], tasks={"target_seconds": 5})
    page, stamp = Page(study := start(folder, clock := Clock())), ""
    task, replies = study.frozen.record.tasks[0], {}
    for do in ("show", "consent", "begin", "late", "graph"):
        clock.time += 6 * (do == "late")
        reply = page.answer(Call("token", {"do": do, "side": "now"}, stamp=stamp))
        stamp, replies[do] = reply.stamp, str(reply)
    assert [do for do, reply in replies.items() if "data:image" in reply] == ["begin"]
    assert task.start in replies["late"]
    secrets = [task.target, study.design.recruiting.completion_code, "987654321", "<svg"]
    assert not [secret for secret in secrets if secret in str(replies)]


def test_no_address_and_no_api_leads_to_the_study_or_to_others(make_study, serve):
    study = start(folder := make_study())
    other = Person(study, PROLIFIC_PID="abc123").begin()
    id, secrets = other.progress.id, [study.design.recruiting.completion_code, "abc123", "987654321"]
    with httpx.Client(base_url=serve(study)) as client:
        assert client.get("gradio_api/info").json() == {"named_endpoints": {}, "unnamed_endpoints": {}}
        for path in (folder / "study.toml", folder / "frozen" / "study.json", *study.log.files(id)):
            for address in (f"gradio_api/file={path}", f"picture?gallery=study&size=320&id={path}"):
                assert client.get(address).status_code in (403, 404)
        seen = client.get("").text + client.get("config").text
        seen += json.dumps(call(client, id, {"do": "give_up"}, other.stamp)["regions"])  # an id is not a token
    assert "Will you take part?" in seen
    assert not [secret for secret in [*secrets, id, other.search.task.target] if secret in seen]
    assert len(other.events) == 2


def test_thirty_participants_go_on_after_the_server_is_killed(make_study):
    folder = make_study(kinds=["full"], questionnaires={"standard": []}, limits={"seconds": 3600})
    script = [{"do": "consent"}]
    for _ in range(2):
        script += [{"do": "begin"}, {"do": "ask"}, {"do": "ask"}, {"do": "give_up"}]
    script += [{"do": "answer", "q0": "4"}, {"do": "answer", "q0": "Rarely"}]
    acknowledged, midway, over, client = [], threading.Event(), threading.Event(), httpx.Client(timeout=60)

    def take_part(number):
        stamp = ""
        for n, action in enumerate(script):
            while True:
                try:
                    reply = call(client, f"token {number}", action | {"request": f"add {number}x{n}"}, stamp)
                    break
                except httpx.TransportError:
                    assert not over.is_set()
                    time.sleep(0.1)
            assert not reply["error"]
            stamp = reply["stamp"]
            acknowledged.append(stamp)
            if len(acknowledged) >= 15 * len(script):
                midway.set()
        return stamp.split(":")[0], reply["regions"]["page"]

    command, log = ["-m", "scenehop", "study", "serve", folder, "--port"], Log(folder / DATA)
    with ThreadPoolExecutor(30) as threads:
        try:
            with serving(*command, 0) as (process, url):
                client.base_url = url
                ends = threads.map(take_part, range(30))
                assert midway.wait(120)
                process.kill()
                process.wait()
            on_disk = {f"{id}:{event['n']}" for id in log.ids() for event in log.events(id)}
            assert set(acknowledged) <= on_disk
            assert len(on_disk) < 30 * len(script)
            with serving(*command, re.search(r":(\d+)", url)[1]):
                ends = list(ends)
        finally:
            over.set()
    assert sorted(id for id, _ in ends) == log.ids()
    for number, (id, last_page) in enumerate(ends):
        assert freeze(folder).design.recruiting.completion_code in last_page
        assert len(log.events(id)) == len(script)
        assert [each["request"] for each in log.events(id) if "request" in each] == [
            f"add {number}x{n}" for n in (2, 3, 6, 7)
        ]
