"""A study's data on disk. Each participant has files of their own, so erasing one touches nobody else.

events/ID.jsonl   what they did, an event a line
people/ID.json    the recruiter's ids, and the digests by which they are recognised when they return
withdrawn/ID      a mark that keeps an erased participant from coming back out of another copy
"""

import json
import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scenehop.errors import ScenehopError

FORMAT = 1

Event = dict[str, Any]
Mirror = Callable[[list[Path]], None]  # returns once the files are in lasting storage, or raises OSError

_IN_EVERY_EVENT = {"format", "participant", "n", "time", "simulated", "type"}


class Log:
    """Reads and writes the participants' files.

    When `enrol` or `append` returns, the event is safe. When it raises OSError, the log is as it was.
    """

    def __init__(self, folder: Path, mirror: Mirror = lambda files: None) -> None:
        self.folder, self._mirror = folder, mirror

    def ids(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("events/[!.]*.jsonl"))

    def withdrawn(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("withdrawn/[!.]*"))

    def files(self, id: str) -> list[Path]:
        return [self.folder / "people" / f"{id}.json", self.folder / "events" / f"{id}.jsonl"]

    def __contains__(self, id: str) -> bool:
        return self.files(id)[1].exists()

    def person(self, id: str) -> dict[str, Any]:
        """The recruiter's ids and the keys. They are empty once the researcher has deleted people/."""
        path = self.files(id)[0]
        return read_record(path.read_bytes(), path) if path.exists() else {"recruiter": {}, "keys": []}

    def events(self, id: str) -> list[Event]:
        path, events = self.files(id)[1], list[Event]()
        for number, line in enumerate(_whole_lines(path.read_bytes().removeprefix(BOM_UTF8)).splitlines(), 1):
            if line.strip():
                events.append(event := read_record(line, f"{path}, line {number},"))
                if not event.keys() >= _IN_EVERY_EVENT or event["n"] != len(events) - 1:
                    raise ScenehopError(f"{path}, line {number}, should be event {len(events) - 1}, but is not.")
        if not events:
            raise ScenehopError(f"{path} is empty. Restore it from a copy, or delete it.")
        return events

    def enrol(self, id: str, person: dict[str, Any], consent: Event) -> None:
        try:
            for path, record in zip(self.files(id), (person, consent), strict=True):
                replace_file(path, _line(record))
            self._mirror(self.files(id))
        except OSError:
            self._delete(id)
            raise

    def update_person(self, id: str, person: dict[str, Any]) -> None:
        path = self.files(id)[0]
        before = path.read_bytes()  # raises for someone who has withdrawn, who so stays gone
        replace_file(path, _line(person))
        try:
            self._mirror([path])
        except OSError:
            replace_file(path, before)
            raise

    def append(self, id: str, event: Event) -> None:
        path = self.files(id)[1]
        with _naming(path), path.open("r+b", buffering=0) as file:  # never creates: whoever withdrew stays gone
            kept = _whole_lines(file.read())
            line = _line(event) if kept.endswith(b"\n") else b"\n" + _line(event)
            try:
                file.truncate(file.seek(len(kept)))
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
                self._mirror([path])
            except OSError:
                file.truncate(len(kept))
                raise

    def erase(self, id: str) -> None:
        self._delete(id)
        replace_file(self.folder / "withdrawn" / id, b"withdrawn\n")

    def check(self) -> None:
        """Raises unless a consent could be saved, so that the researcher learns of it before the first participant."""
        for path in self.files("anyone"):
            trial = next(each for each in path.parents if each.is_dir()) / ".trial"
            replace_file(trial, b"\n")
            trial.unlink()

    def sweep(self) -> None:
        """Deletes what a crash in the middle of a consent left behind. No server may be running."""
        for path in [*self.folder.glob("people/*"), *self.folder.glob("events/*")]:
            if path.suffix == ".new" or (path.suffix == ".json" and path.stem not in self):
                path.unlink()

    def _delete(self, id: str) -> None:
        for path in reversed(self.files(id)):
            path.unlink(missing_ok=True)


def read_record(content: bytes, where: object) -> dict[str, Any]:
    try:
        record = json.loads(content)
        newer = record["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise ScenehopError(f"{where} is damaged: it is not JSON that a study wrote.") from None
    if newer:
        raise ScenehopError(f"{where} has format {record['format']}, from a newer Scenehop. Upgrade Scenehop.")
    return record


def replace_file(path: Path, content: bytes) -> None:
    replace_files(path.parent, {path.name: content})


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replaces files in a folder safely.

    After a crash, each file is the old one or the new one. On a full disk, all are the old ones.
    """
    new = {name: folder / f"{name}.new" for name in files}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with _naming(folder / name), new[name].open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for name, path in new.items():
            path.replace(folder / name)
    finally:
        for path in new.values():
            with suppress(OSError):
                path.unlink()
    with suppress(PermissionError):  # Windows cannot open a folder, and has no need to
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Adds the path to an OSError, since the error for a full disk names no file."""
    try:
        yield
    except OSError as error:
        if error.errno:
            error.filename = str(path)
        raise


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT} | record, separators=(",", ":")).encode() + b"\n"


def _whole_lines(content: bytes) -> bytes:
    """Drops a last line that a crash cut short. Its action was never acknowledged."""
    last = content.rfind(b"\n") + 1
    try:
        json.loads(content[last:])
    except ValueError:
        return content[:last]
    return content
