"""What the indexer has done so far, committed batch by batch, from which the gallery is written.

Results are kept by the digest of a file's content, so a photo that is moved, copied or touched is not parsed again.
"""

import io
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenehop.errors import ScenehopError
from scenehop.gallery.store import Picture
from scenehop.graph import Graph

LEDGERS = "*.sqlite*"  # all its files, journals included
_PARSED = "parsed-{}.sqlite"  # the built-in parser's results, by its version
_STEPS = "steps.sqlite"  # those of the user's own models

# Ids are stored as bytes, because a file's name need not be valid Unicode.
_SCHEMA = """
pragma secure_delete = on;
create table if not exists files (id blob primary key, signature text, digest text, problem text) without rowid;
create table if not exists photos (
    digest text primary key, refined int, info text, graph text, look blob, presence blob
);
create table if not exists arrays (digest text, name text, npy blob, primary key (digest, name));
create index if not exists stages on photos (digest, refined);
create table if not exists facts (id blob primary key, info text) without rowid;
create table if not exists drives (id blob primary key);
create table if not exists steps.results (digest text, step text, result blob, primary key (digest, step));
"""


class File(NamedTuple):
    """One file of the folder. With neither a digest nor a problem, it is no picture."""

    signature: str
    digest: str | None = None
    problem: str | None = None


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)
        self.files = _files(database)
        self.refined: dict[str, int] = dict(database.execute("select digest, refined from photos"))
        self.drives = {os.fsdecode(id) for (id,) in database.execute("select id from drives")}
        self.facts: dict[str, str] = {os.fsdecode(id): info for id, info in database.execute("select * from facts")}
        self.taken = defaultdict[str, set[str]](set)  # the digests that each step has a result for
        for digest, step in database.execute("select digest, step from results"):
            self.taken[step].add(digest)

    def ready(self) -> dict[str, str]:
        """The digest of each photo that the built-in parser has seen, in the order of their ids."""
        return {id: digest for id in sorted(self.files) if (digest := self.files[id].digest)}

    def picture(self, id: str) -> Picture:
        digest, query = self.files[id].digest, "select info, graph, look, presence from photos where digest = ?"
        info, graph, look, presence = self._database.execute(query, [digest]).fetchone()
        stored = self._database.execute("select name, npy from arrays where digest = ?", [digest])
        arrays = {name: np.load(io.BytesIO(npy)) for name, npy in stored}
        look, presence = np.frombuffer(look, "<f4"), np.frombuffer(presence, "<f2")
        info = json.loads(info) | json.loads(self.facts.get(id, "{}"))
        return Picture(id, Graph.from_dict(json.loads(graph)), info, look, presence, arrays)

    def result(self, step: str, digest: str) -> bytes:
        query = "select result from results where digest = ? and step = ?"
        return self._database.execute(query, [digest, step]).fetchone()[0]

    def record(self, files: dict[str, File], parsed: dict[str, Picture], *, refined: bool) -> None:
        """Stores one batch: files by id, and what was parsed by digest."""
        rows = [
            (digest, refined, json.dumps(each.info), json.dumps(each.graph.to_dict()),
             np.asarray(each.look, "<f4").tobytes(), np.asarray(each.presence, "<f2").tobytes())
            for digest, each in parsed.items()
        ]  # fmt: skip
        with self._database as database:
            database.executemany("replace into photos values (?, ?, ?, ?, ?, ?)", rows)
            arrays = [(digest, name, _npy(x)) for digest, each in parsed.items() for name, x in each.arrays.items()]
            database.executemany("replace into arrays values (?, ?, ?)", arrays)
            named = [(os.fsencode(id), *file) for id, file in files.items()]
            database.executemany("replace into files values (?, ?, ?, ?)", named)
        self.files |= files
        self.refined |= dict.fromkeys(parsed, int(refined))

    def record_step(self, step: str, results: dict[str, bytes]) -> None:
        """Stores one batch of a step's results, by digest."""
        with self._database as database:
            rows = [(digest, step, result) for digest, result in results.items()]
            database.executemany("replace into results values (?, ?, ?)", rows)
        self.taken[step].update(results)

    def record_facts(self, facts: dict[str, dict[str, Any]]) -> None:
        """Stores the date and place of photos by id, since two copies of one may have different sidecars."""
        texts = {id: json.dumps(each) for id, each in facts.items()}
        with self._database as database:
            database.executemany("replace into facts values (?, ?)", [(os.fsencode(id), texts[id]) for id in texts])
        self.facts |= texts

    def forget_facts(self, ids: Iterable[str]) -> None:
        with self._database as database:
            for id in self.facts.keys() & ids:
                database.execute("delete from facts where id = ?", [os.fsencode(id)])
                del self.facts[id]

    def forget(self, ids: Iterable[str], drives: set[str]) -> None:
        """Drops files that are gone, and notes the drives. Their results stay until `sweep`: they may have moved."""
        with self._database as database:
            for id in list(ids):
                database.execute("delete from files where id = ?", [os.fsencode(id)])
                del self.files[id]
            if drives != self.drives:
                database.execute("delete from drives")
                database.executemany("insert into drives values (?)", [(os.fsencode(id),) for id in drives])
        self.drives = drives

    def sweep(self) -> None:
        """Deletes the results that no file has."""
        gone = set(self.refined).union(*self.taken.values()) - {file.digest for file in self.files.values()}
        with self._database as database:
            for table in "photos", "arrays", "results":
                database.executemany(f"delete from {table} where digest = ?", [(digest,) for digest in gone])
        for digest in gone:
            self.refined.pop(digest, None)
        for digests in self.taken.values():
            digests -= gone


@contextmanager
def open_ledger(gallery: Path, parser: str) -> Iterator[Ledger]:
    """Opens the ledger of one version of the parser, and deletes the others: two versions cannot share a gallery."""
    path = gallery / _PARSED.format(parser)
    for old in set(gallery.glob(_PARSED.format("*") + "*")) - set(gallery.glob(f"{path.name}*")):
        old.unlink()
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("attach database cast(? as text) as steps", [os.fsencode(gallery / _STEPS)])
            yield Ledger(database)
    except sqlite3.OperationalError as error:
        raise ScenehopError(
            f"The gallery {gallery} cannot be written ({error}). What was done so far is kept."
        ) from error
    except sqlite3.DatabaseError as error:
        raise ScenehopError(f"{path} or {_STEPS} is damaged ({error}). Delete it and index again.") from error


def known_photos(gallery: Path) -> dict[str, File]:
    """The photos in a gallery's ledger, whichever version of the parser wrote it."""
    for path in gallery.glob(_PARSED.format("*")):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
            return {id: file for id, file in _files(database).items() if file.digest}
    return {}


def delete_ledger(gallery: Path) -> None:
    for path in *gallery.glob(_PARSED.format("*") + "*"), *gallery.glob(f"{_STEPS}*"):
        path.unlink()


def _files(database: sqlite3.Connection) -> dict[str, File]:
    return {os.fsdecode(id): File(*rest) for id, *rest in database.execute("select * from files")}


def _npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()
