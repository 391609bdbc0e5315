"""What the indexer has done so far, committed batch by batch, from which the gallery is written.

Results are kept by the digest of a file's content, so a photo that is moved, copied or touched is not parsed again.
"""

import hashlib
import io
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenehop.errors import ScenehopError
from scenehop.gallery.store import Picture
from scenehop.graph import Graph

# Ids are stored as bytes, because a file's name need not be valid Unicode.
_SCHEMA = """
pragma secure_delete = on;
create table if not exists files (id blob primary key, signature text, digest text, problem text) without rowid;
create table if not exists photos (
    digest text primary key, refined int, info text, graph text, look blob, presence blob
);
create table if not exists arrays (digest text, name text, npy blob, primary key (digest, name));
create index if not exists stages on photos (digest, refined);
create table if not exists drives (id blob primary key);
"""


class File(NamedTuple):
    """With neither a digest nor a problem, it is no picture."""

    signature: str
    digest: str | None = None
    problem: str | None = None


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)
        self.files = {os.fsdecode(id): File(*rest) for id, *rest in database.execute("select * from files")}
        self.refined: dict[str, int] = dict(database.execute("select digest, refined from photos"))
        self.drives = {os.fsdecode(id) for (id,) in database.execute("select id from drives")}

    def ready(self) -> dict[str, str]:
        """The digest of each photo that can be searched, by its id."""
        return {id: file.digest for id, file in sorted(self.files.items()) if file.digest}

    def stamp(self) -> str:
        """Differs whenever the gallery would."""
        state = [(id, digest, self.refined[digest]) for id, digest in self.ready().items()]
        return hashlib.sha256(json.dumps(state).encode()).hexdigest()[:16]

    def pictures(self) -> Iterator[Picture]:
        for id, digest in self.ready().items():
            query = "select info, graph, look, presence from photos where digest = ?"
            info, graph, look, presence = self._database.execute(query, [digest]).fetchone()
            arrays = np.frombuffer(look, "<f4"), np.frombuffer(presence, "<f2")
            stored = self._database.execute("select name, npy from arrays where digest = ?", [digest])
            more = {name: np.load(io.BytesIO(npy)) for name, npy in stored}
            yield Picture(id, Graph.from_dict(json.loads(graph)), json.loads(info), *arrays, more)

    def record(self, files: dict[str, File], parsed: dict[str, Picture], *, refined: bool) -> None:
        """Stores one batch: files by id, and what was parsed by digest."""
        rows = [
            (digest, refined, json.dumps(each.info), json.dumps(each.graph.to_dict()),
             np.asarray(each.look, "<f4").tobytes(), np.asarray(each.presence, "<f2").tobytes())
            for digest, each in parsed.items()
        ]  # fmt: skip
        with self._database as database:
            database.executemany("replace into photos values (?, ?, ?, ?, ?, ?)", rows)
            more = [(digest, name, _npy(x)) for digest, each in parsed.items() for name, x in each.arrays.items()]
            database.executemany("replace into arrays values (?, ?, ?)", more)
            named = [(os.fsencode(id), *file) for id, file in files.items()]
            database.executemany("replace into files values (?, ?, ?, ?)", named)
        self.files |= files
        self.refined |= dict.fromkeys(parsed, int(refined))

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
        with self._database as database:
            for digest in self.refined.keys() - {file.digest for file in self.files.values()}:
                database.execute("delete from photos where digest = ?", [digest])
                database.execute("delete from arrays where digest = ?", [digest])
                del self.refined[digest]


def _npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@contextmanager
def open_ledger(gallery: Path, parser: str) -> Iterator[Ledger]:
    """Each version of the parser has its own ledger, as results of two versions cannot share a gallery."""
    path = gallery / f"parsed-{parser}.sqlite"
    for old in set(gallery.glob("parsed-*.sqlite*")) - set(gallery.glob(f"{path.name}*")):
        old.unlink()
    try:
        with closing(sqlite3.connect(path)) as database:
            yield Ledger(database)
    except sqlite3.OperationalError as error:
        raise ScenehopError(
            f"The gallery {gallery} cannot be written ({error}). What was done so far is kept."
        ) from error
    except sqlite3.DatabaseError as error:
        raise ScenehopError(f"{path} is damaged ({error}). Delete it and index again.") from error
