"""Small studies for the tests, and participants who follow a script."""

import random
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import tomlkit
from playwright.sync_api import expect

from scenehop.app.study.frozen import DATA, freeze
from scenehop.app.study.log import Log
from scenehop.app.study.paperwork import start_study
from scenehop.app.study.pilot import next_action
from scenehop.app.study.running import Study, Visitor
from scenehop.cli import main

SAMPLES = Path(__file__).parents[1] / "samples"
TALES = b"Exif", b"2019-07", b"latitude", b"48.8534", b"Paris"  # what the test photos tell of when and where
THINGS = ["dog", "cat", "horse", "tree", "car", "boat", "kite", "bench", "lamp", "book", "apple", "clock"]


def write_study(folder, gallery, **changes):
    """The default file on `gallery`, with a scripted editor. `limits={"turns": 2}` changes that one key."""
    start_study(folder)
    module = f"scripted_{uuid.uuid4().hex}"  # Python remembers a module by its name
    shutil.copy(Path(__file__).with_name("scripted.py"), folder / f"{module}.py")
    kinds = changes.pop("kinds", ["full", "hidden"])
    conditions = [{"name": kind, "kind": kind, "editor": f"{module}:edit"} for kind in kinds]
    change(folder, pictures={"gallery": str(gallery)}, tasks={"seed": 987654321, "per_condition": 1})
    change(folder, tasks={"difficulties": ["easy", "medium", "hard"]}, limits={"turns": 8})
    change(folder, **{"conditions": conditions} | changes)
    return folder


def change(folder, **changes):
    design = tomlkit.parse((folder / "study.toml").read_text("utf-8")).unwrap()
    for key, value in changes.items():
        design[key] = design[key] | value if isinstance(value, dict) else value
    (folder / "study.toml").write_text(tomlkit.dumps(design), "utf-8")


def study(*arguments):
    assert main(["study", *map(str, arguments)]) == 0


class Clock:
    time = 0.0

    def __call__(self):
        return self.time


def start(folder, clock=None, **log):
    return Study(freeze(folder), Log(folder / DATA, **log), clock=clock or Clock())


class Person:
    def __init__(self, study, token=None, **query):
        self.study, self.visitor, self.stamp = study, Visitor(token or uuid.uuid4().hex, query), ""

    def do(self, do, **fields):
        with self.study.visit(self.visitor, {"do": do, **fields}, self.stamp) as self.view:
            self.stamp = self.view.participant.stamp if self.view.participant else ""
        return self.view

    def begin(self):
        self.do("consent")
        self.do("begin")
        return self

    def finish(self, until="done"):
        rng = random.Random(self.visitor.token)
        self.do("consent")
        while self.view.stage != until:
            self.do(**next_action(self.view, rng))
        return self

    @property
    def progress(self):
        return self.view.participant.progress

    @property
    def search(self):
        return self.view.participant.search

    @property
    def events(self):
        return self.study.log.events(self.progress.id)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def ask(page, request):
    page.fill("#request", request)
    page.press("#request", "Enter")
    expect(page.locator(".said")).to_have_text(request)


@contextmanager
def serving(*arguments, **options):
    """Runs Python, and gives the process and the address that it prints."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2], **options
    ) as process:
        try:
            yield process, process.stdout.readline().split(" is at ")[1].split()[0]
        finally:
            process.kill()


def every_byte(folder):
    return b"\n".join(path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file())


@cache
def _component(client):
    return client.get("config").json()["components"][0]["id"]


def call(client, token, action, stamp=""):
    """What the page's script sends."""
    data = {"token": token, "action": action, "stamp": stamp}
    message = {"component_id": _component(client), "fn_name": "act", "session_hash": token, "data": data}
    return client.post("gradio_api/component_server/", json=message).raise_for_status().json()


def seen(session):
    """All that a participant sees of each turn."""
    return [turn.to_dict() for turn in session.turns], session.screen.picture, session.screen.wishes
