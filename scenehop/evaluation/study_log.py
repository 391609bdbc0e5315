"""Reads a study's log as a benchmark: each typed request, with the picture that was on screen at the time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scenehop.errors import ScenehopError
from scenehop.evaluation.benchmark import BenchmarkQuery
from scenehop.json_input import JsonFile
from scenehop.replay import Turns

_EVENT_FOLDERS = "data/events", "pilot/events", "events", "."  # below the folder given; real participants come first


def log_files(path: Path) -> list[Path]:
    """Finds each participant's log. `path` is a study's folder, its data/ or pilot/ folder, or a single log."""
    if path.is_file():
        return [path]
    for place in _EVENT_FOLDERS:
        if files := sorted((path / place).glob("[!.]*.jsonl")):
            return files
    raise ScenehopError(f"{path} is a folder, but holds no study's log.")


def study_gallery(path: Path) -> Path | None:
    """Finds the gallery of the study that a path belongs to."""
    folders = [path.absolute(), *path.absolute().parents[:3]]
    places = (folder / "frozen" / "pictures" for folder in folders)
    return next((place for place in places if place.is_dir()), None)


def logged_queries(path: Path) -> Iterator[BenchmarkQuery]:
    """Yields a query for each search in which something was typed, with a round for each request."""
    searches: dict[tuple[str, int], list[dict[str, Any]]] = defaultdict(list)
    try:
        for event in _events(path):
            if event["type"] in ("begin", "turn", "move"):
                searches[event["participant"], event["step"]].append(event)
        for (participant, step), (begin, *events) in searches.items():
            if rounds := _rounds(events):
                target, kinds = begin["target"], (begin["condition"],)
                yield BenchmarkQuery(f"{participant}/{step}", rounds, (target,), group=participant, kinds=kinds)
    except (KeyError, TypeError) as error:
        raise ScenehopError(f"{path} is not a log that a study wrote ({type(error).__name__}: {error}).") from error


def _events(path: Path) -> Iterator[dict[str, Any]]:
    with JsonFile(path) as file:
        records = list(file.records())
    for number, (where, record) in enumerate(records, 1):
        try:
            yield record()
        except ValueError as error:
            if number < len(records):  # a crash may cut the last line short; its action was never acknowledged
                raise ScenehopError(f"{path}, {where}: {error}.") from error


def _rounds(events: Sequence[dict[str, Any]]) -> tuple[Turns, ...]:
    """Makes a round for each typed request, which holds the dialogue up to it, without clicks or undone turns."""
    made: list[tuple[str | None, str] | None] = []  # None for a click
    standing, rounds = 0, []
    for event in events:
        action = event["action"]
        if event["type"] == "turn":
            made = [*made[:standing], (event["before"], action["request"]) if action["do"] == "ask" else None]
            rounds += [tuple(filter(None, made))] if made[-1] else []
        if action["do"] != "pick":  # so a turn, or "forward", leaves all that was made standing
            standing = action["turns"] if action["do"] == "back" else len(made)
    return tuple(rounds)
