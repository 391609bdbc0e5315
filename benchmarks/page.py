"""The page: its start, its memory, Enter to the screen in Chromium, the API, and many visitors at once.

    python benchmarks/page.py [GALLERY] [--turns 60] [--visitors 50] [--seconds 600] [--length 6] [--first-start]
    python benchmarks/page.py GALLERY --said descriptions.jsonl --visitors 20 [--no-copies]

It starts its own server on a free loopback port. The browser and the visitors run on the same cores as the server.
benchmarks/large_photos.py makes a gallery of 12-megapixel photos for it.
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
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from gradio_client import Client
from photo_weights import read_descriptions
from playwright.sync_api import sync_playwright

from scenehop.app import thumbnails
from scenehop.app.render import FIRST_ROW

THINGS = "dog cat horse bicycle tree umbrella kite ball car bench duck girl boy woman man boat".split()  # noqa: SIM905
WORDINGS = "with a {}", "without the {}", "add a red {}", "two {}s", "no {}s please", "a {} next to a tree"
PAUSE = 3.0  # seconds between a visitor's requests

# From the key going down until both large pictures, both graphs and the grid's first row have been painted.
STOPWATCH = """() => {
    addEventListener("keydown", (key) => {
        window.taken = new Promise((resolve) => document.addEventListener("scenehop:shown", async () => {
            const images = document.querySelectorAll(".frame img, .tile:nth-child(-n + 3) img");
            await Promise.all([...images].map((image) => image.decode()));
            const addresses = [...images].map((image) => image.src);
            requestAnimationFrame(() => setTimeout(() => resolve([performance.now() - key.timeStamp, addresses])));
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


def megabytes(pid: int) -> str:
    """The memory that a process holds, and on Linux also without mapped files, which the system can take back."""
    whole, status = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])), Path(f"/proc/{pid}/status")
    own = re.search(r"RssAnon:\s*(\d+)", status.read_text()) if status.exists() else None
    return f"{whole / 1024:.0f}" + (f" ({int(own[1]) / 1024:.0f})" if own else "")


@contextmanager
def without_copies(gallery: str) -> Iterator[str]:
    """Gives a gallery another path, for which the cache holds no thumbnails and no previews."""
    with tempfile.TemporaryDirectory() as scratch:
        (link := Path(scratch, "photos.gallery")).symlink_to(Path(gallery).absolute())
        try:
            yield str(link)
        finally:
            shutil.rmtree(thumbnails.folder_of(link), ignore_errors=True)


class Script(NamedTuple):
    """What visitors ask for."""

    length: int  # turns after which a search starts over
    descriptions: list[str]  # people's own

    @property
    def start_over(self) -> dict:
        return {"do": "new"} if self.descriptions else {"do": "back", "turns": 0}

    def request(self, chance: random.Random, turn: int, suggestions: list[str]) -> str:
        """Every other request is a description, if there are any. Half of the rest are the page's suggestions."""
        if self.descriptions and turn % 2 == 0:
            return chance.choice(self.descriptions)
        if suggestions and chance.random() < 0.5:
            return chance.choice(suggestions)
        return chance.choice(WORDINGS).format(chance.choice(THINGS))


def enter_to_screen(url: str, turns: int, script: Script) -> None:
    chance, times, unseen, fetched = random.Random(0), [], [], set[str]()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.on("request", lambda request: fetched.add(request.url))
        page.goto(url)
        page.wait_for_selector(".frame img")
        page.evaluate(STOPWATCH)
        for turn in range(turns):
            if turn and turn % script.length == 0:
                page.evaluate("action => scenehop.send(action)", script.start_over)
            page.wait_for_timeout(500)
            suggestions, seen = page.locator(".tries .chip:not(.reading)").all_inner_texts(), set(fetched)
            page.fill("#request", script.request(chance, turn % script.length, suggestions))
            page.wait_for_timeout(100)
            page.keyboard.press("Enter")
            taken, addresses = page.evaluate("window.taken")
            times.append(taken)
            if set(addresses[-FIRST_ROW - 1 :]).isdisjoint(seen):
                unseen.append(taken)
            if error := page.inner_text("#error"):
                sys.exit(error)
    print(f"Enter to the screen: {summary(times)}", flush=True)
    if len(unseen) > 1:
        print(f"  when the hit and the first row are all new to the browser: {summary(unseen)}", flush=True)


def through_the_api(url: str, turns: int, script: Script) -> None:
    """Times `/turn` with gradio_client, and with the two plain HTTP requests that curl would make."""
    client, connection = (
        Client(url, verbose=False, analytics_enabled=False),
        http.client.HTTPConnection(urlsplit(url).netloc, timeout=60),
    )

    def plainly(request: str, search: str) -> dict:
        event = json.loads(fetch(connection, "/gradio_api/call/turn", {"data": [request, search, "", "", 10]}))
        stream = fetch(connection, f"/gradio_api/call/turn/{event['event_id']}")
        return json.loads(stream.rpartition(b"\ndata: ")[2])[0]

    ways = {"gradio_client": partial(client.predict, api_name="/turn"), "plain HTTP": plainly}
    for seed, (name, take) in enumerate(ways.items(), 100):  # their own requests, whose embeddings are not cached
        chance, times, search = random.Random(seed), [], ""
        for turn in range(turns):
            request, start = script.request(chance, turn % script.length, []), time.perf_counter()
            search = take(request, search if turn % script.length else "")["search"]
            times.append(1000 * (time.perf_counter() - start))
        print(f"The API, by {name}: {summary(times)}", flush=True)
    client.close()


class Visitor:
    """Makes the calls that the page makes, and fetches each picture that it has not seen.

    The grid loads on a second connection, until the next request is due.
    """

    def __init__(self, url: str, seed: int) -> None:
        self.connection, self.second = (http.client.HTTPConnection(urlsplit(url).netloc, timeout=60) for _ in range(2))
        self.chance, self.token, self.cached = random.Random(seed), "", set[str]()
        self.times: list[float] = []
        self.errors = self.mixed_up = self.unfinished = self.unsuggested = 0

    def run(self, seconds: float, script: Script) -> None:
        start = time.monotonic() + self.chance.random() * PAUSE
        time.sleep(max(start - time.monotonic(), 0))
        self.component = json.loads(fetch(self.connection, "/config"))["components"][0]["id"]
        regions, said = self.act({"do": "show"}), []
        with ThreadPoolExecutor(1) as beside:
            for turn in range(1, int(seconds / PAUSE) + 1):
                due = start + turn * PAUSE
                if len(said) == script.length:
                    regions, said = self.act(script.start_over), []
                time.sleep(max(due - time.monotonic(), 0))
                suggestions = found('"request": "([^"]+)"', regions.get("suggestions", ""))
                said.append(script.request(self.chance, len(said), suggestions))
                try:
                    regions = self.act({"do": "ask", "request": said[-1]})
                    for address in found(r'<img src="([^"]+)"[^>]*"high"', regions["search"]):
                        self.load(self.connection, address)
                    self.times.append(1000 * (time.monotonic() - due))  # from when it was due, so a backlog counts
                    beside.submit(self.load_grid, found(r'<img src="([^"]+)"', regions["hits"]), due + PAUSE)
                    regions |= self.act({"do": "suggest"})
                    self.unsuggested += '"request"' not in regions["suggestions"]
                except (OSError, http.client.HTTPException):
                    self.errors += 1
                    self.connection.close()
                else:
                    shown = found(r'label="Go back to: ([^"]*)"', regions["search"])
                    self.mixed_up += not shown or shown != said[-len(shown) :]

    def act(self, action: dict) -> dict[str, str]:
        call = {"component_id": self.component, "fn_name": "act", "session_hash": str(id(self))}
        call["data"] = {"token": self.token, "action": action}
        reply = json.loads(fetch(self.connection, "/gradio_api/component_server/", call))
        if reply["error"]:
            raise OSError(reply["error"])
        self.token = reply["token"] or self.token
        return reply["regions"]

    def load_grid(self, addresses: list[str], until: float) -> None:
        try:
            for address in addresses:
                if time.monotonic() > until:
                    self.unfinished += 1
                    break
                self.load(self.second, address)
        except (OSError, http.client.HTTPException):
            self.errors += 1
        self.second.close()  # or the server might close it as idle just when it is used again

    def load(self, connection: http.client.HTTPConnection, address: str) -> None:
        if address not in self.cached:
            fetch(connection, f"/{address}")
            self.cached.add(address)


def fetch(connection: http.client.HTTPConnection, path: str, body: dict | None = None) -> bytes:
    connection.request("POST" if body else "GET", path, body and json.dumps(body), {"Content-Type": "application/json"})
    content = (response := connection.getresponse()).read()
    if response.status != 200:
        raise OSError(f"{response.status} for {path}")
    return content


def found(pattern: str, text: str) -> list[str]:
    return [html.unescape(each) for each in re.findall(pattern, text)]


def crowd(url: str, pid: int, count: int, seconds: float, script: Script) -> None:
    visitors, memory = [Visitor(url, seed) for seed in range(count)], []
    with ThreadPoolExecutor(count) as pool:
        runs = [pool.submit(visitor.run, seconds, script) for visitor in visitors]
        for _ in range(5):
            time.sleep(seconds / 5)
            memory.append(megabytes(pid))
        for run in runs:
            run.result()
    times = [each for visitor in visitors for each in visitor.times]
    print(f"{count} visitors, a request each every {PAUSE:.0f} s for {seconds:.0f} s: {summary(times)}")
    print(f"  errors: {sum(v.errors for v in visitors)}; mixed-up searches: {sum(v.mixed_up for v in visitors)}")
    print(f"  grids that had not loaded when the next request was due: {sum(v.unfinished for v in visitors)}")
    print(f"  turns that got no suggestions: {sum(v.unsuggested for v in visitors)}")
    print(f"  memory after each fifth of the run (without mapped files): {', '.join(memory)} MB")


def summary(times: list[float]) -> str:
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"median {statistics.median(times):.0f} ms, 95% within {slow:.0f} ms, over {len(times):,} turns"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gallery", nargs="?", default="sketches")
    parser.add_argument("--editor")
    parser.add_argument("--turns", type=int, default=60, help="in the browser; 0 for none")
    parser.add_argument("--calls", type=int, default=30, help="turns through the API; 0 for none")
    parser.add_argument("--visitors", type=int, default=50, help="0 for none")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--length", type=int, default=6, help="turns after which a search starts over")
    parser.add_argument("--first-start", action="store_true", help="also time the start after installing")
    parser.add_argument("--said", type=Path, help="PhotoBook's descriptions or COCO's captions, for half the requests")
    parser.add_argument("--no-copies", action="store_true", help="start with no thumbnails or previews in the cache")
    args = parser.parse_args()
    said = [text.strip() for each in read_descriptions(args.said).values() for text in each] if args.said else []
    with ExitStack() as stack:
        gallery = stack.enter_context(without_copies(args.gallery)) if args.no_copies else args.gallery
        arguments, script = [gallery, *(["--editor", args.editor] if args.editor else [])], Script(args.length, said)
        if args.first_start:
            with tempfile.TemporaryDirectory() as empty:
                start = time.monotonic()
                with serving(arguments, SCENEHOP_CACHE=empty, NUMBA_CACHE_DIR=empty):
                    print(f"First start, with nothing built or compiled: {time.monotonic() - start:.0f} s", flush=True)
        with serving(arguments):  # the first start may download, build and compile
            pass
        start = time.monotonic()
        url, pid = stack.enter_context(serving(arguments))
        print(f"Second start: {time.monotonic() - start:.1f} s, {megabytes(pid)} MB", flush=True)
        if args.turns:
            enter_to_screen(url, args.turns, script)
        if args.calls:
            through_the_api(url, args.calls, script)
        if args.visitors:
            crowd(url, pid, args.visitors, args.seconds, script)


if __name__ == "__main__":
    main()
