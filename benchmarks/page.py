"""The page: its start, its memory, Enter to the screen in Chromium, and many visitors at once.

    python benchmarks/page.py [GALLERY] [--turns 60] [--visitors 50] [--seconds 600] [--length 6] [--first-start]

It starts its own server on a free loopback port. The browser and the visitors run on the same cores as the server.
"""

import argparse
import html
import http.client
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

THINGS = "dog cat horse bicycle tree umbrella kite ball car bench duck girl boy woman man boat".split()  # noqa: SIM905
WORDINGS = "with a {}", "without the {}", "add a red {}", "two {}s", "no {}s please", "a {} next to a tree"
PAUSE = 3.0  # seconds between a visitor's requests

# From the key going down until both large pictures, both graphs and the grid's first row have been painted.
STOPWATCH = """() => {
    addEventListener("keydown", (key) => {
        window.taken = new Promise((resolve) => document.addEventListener("scenehop:shown", async () => {
            const images = document.querySelectorAll(".frame img, .tile:nth-child(-n + 3) img");
            await Promise.all([...images].map((image) => image.decode()));
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - key.timeStamp)));
        }, {once: true}));
    }, true);
}"""


@contextmanager
def serving(arguments: list[str], **settings: str) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "scenehop", "serve", *arguments, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | settings) as server:
        try:
            found = re.search(r"http://\S+", server.stdout.readline())
            if not found:
                sys.exit("The server did not start.")
            yield found[0], server.pid
        finally:
            server.terminate()


def megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def request(chance: random.Random, suggestions: list[str]) -> str:
    """Half are the page's own suggestions, and half need not have an answer."""
    if suggestions and chance.random() < 0.5:
        return chance.choice(suggestions)
    return chance.choice(WORDINGS).format(chance.choice(THINGS))


def enter_to_screen(url: str, turns: int, length: int) -> list[float]:
    chance, times = random.Random(0), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(url)
        page.wait_for_selector(".frame img")
        page.evaluate(STOPWATCH)
        for turn in range(turns):
            if turn and turn % length == 0:
                page.evaluate("scenehop.send({do: 'back', turns: 0})")
            page.fill("#request", request(chance, page.locator(".tries .chip:not(.reading)").all_inner_texts()))
            time.sleep(0.5)
            page.keyboard.press("Enter")
            times.append(page.evaluate("window.taken"))
            if error := page.inner_text("#error"):
                sys.exit(error)
    return times


class Visitor:
    """Makes the calls that the page makes, and fetches each picture that it has not seen, thumbnails too."""

    def __init__(self, url: str, seed: int) -> None:
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        self.chance, self.token, self.cached = random.Random(seed), "", set[str]()
        self.times: list[float] = []
        self.errors = self.mixed_up = 0

    def run(self, seconds: float, length: int) -> None:
        start = time.monotonic() + self.chance.random() * PAUSE
        time.sleep(max(start - time.monotonic(), 0))
        self.component = json.loads(self.fetch("/config"))["components"][0]["id"]
        regions, said = self.act({"do": "show"}), []
        for turn in range(1, int(seconds / PAUSE) + 1):
            due = start + turn * PAUSE
            if len(said) == length:
                regions, said = self.act({"do": "back", "turns": 0}), []
            time.sleep(max(due - time.monotonic(), 0))
            said.append(request(self.chance, found('"request": "([^"]+)"', regions.get("suggestions", ""))))
            try:
                regions = self.act({"do": "ask", "request": said[-1]})
                self.load(found(r'<img src="([^"]+)"[^>]*"high"', regions["search"]))
                self.times.append(1000 * (time.monotonic() - due))  # from when it was due, so a backlog counts
                regions |= self.act({"do": "suggest"})
                self.load(found(r'<img src="([^"]+)"', regions["search"] + regions["hits"]))
            except (OSError, http.client.HTTPException):
                self.errors += 1
                self.connection.close()
            else:
                shown = found(r'label="Go back to: ([^"]*)"', regions["search"])
                self.mixed_up += not shown or shown != said[-len(shown) :]

    def act(self, action: dict) -> dict[str, str]:
        call = {"component_id": self.component, "fn_name": "act", "session_hash": str(id(self))}
        reply = json.loads(
            self.fetch("/gradio_api/component_server/", call | {"data": {"token": self.token, "action": action}})
        )
        if reply["error"]:
            raise OSError(reply["error"])
        self.token = reply["token"] or self.token
        return reply["regions"]

    def load(self, addresses: list[str]) -> None:
        for address in set(addresses) - self.cached:
            self.fetch(f"/{address}")
            self.cached.add(address)

    def fetch(self, path: str, body: dict | None = None) -> bytes:
        self.connection.request("POST" if body else "GET", path, body and json.dumps(body))
        content = (response := self.connection.getresponse()).read()
        if response.status != 200:
            raise OSError(f"{response.status} for {path}")
        return content


def found(pattern: str, text: str) -> list[str]:
    return [html.unescape(each) for each in re.findall(pattern, text)]


def crowd(url: str, pid: int, count: int, seconds: float, length: int) -> None:
    visitors, memory = [Visitor(url, seed) for seed in range(count)], []
    with ThreadPoolExecutor(count) as pool:
        runs = [pool.submit(visitor.run, seconds, length) for visitor in visitors]
        for _ in range(5):
            time.sleep(seconds / 5)
            memory.append(f"{megabytes(pid):.0f}")
        for run in runs:
            run.result()
    times = [each for visitor in visitors for each in visitor.times]
    print(f"{count} visitors, a request each every {PAUSE:.0f} s for {seconds:.0f} s: {summary(times)}")
    print(f"  errors: {sum(v.errors for v in visitors)}; mixed-up searches: {sum(v.mixed_up for v in visitors)}")
    print(f"  memory after each fifth of the run: {', '.join(memory)} MB")


def summary(times: list[float]) -> str:
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"median {statistics.median(times):.0f} ms, 95% within {slow:.0f} ms, over {len(times):,} turns"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gallery", nargs="?", default="sketches")
    parser.add_argument("--editor")
    parser.add_argument("--turns", type=int, default=60, help="in the browser; 0 for none")
    parser.add_argument("--visitors", type=int, default=50, help="0 for none")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--length", type=int, default=6, help="turns after which a search starts over")
    parser.add_argument("--first-start", action="store_true", help="also time the start after installing")
    args = parser.parse_args()
    arguments = [args.gallery, *(["--editor", args.editor] if args.editor else [])]
    if args.first_start:
        with tempfile.TemporaryDirectory() as empty:
            start = time.monotonic()
            with serving(arguments, SCENEHOP_CACHE=empty, NUMBA_CACHE_DIR=empty):
                print(f"First start, with nothing built or compiled: {time.monotonic() - start:.0f} s", flush=True)
    with serving(arguments):  # the first start may download, build and compile
        pass
    start = time.monotonic()
    with serving(arguments) as (url, pid):
        print(f"Second start: {time.monotonic() - start:.1f} s, {megabytes(pid):.0f} MB", flush=True)
        if args.turns:
            print(f"Enter to the screen: {summary(enter_to_screen(url, args.turns, args.length))}", flush=True)
        if args.visitors:
            crowd(url, pid, args.visitors, args.seconds, args.length)


if __name__ == "__main__":
    main()
