"""Keeps a gallery in step with a folder of photos: a quick pass makes each searchable, and a second refines it."""

import hashlib
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path

from tqdm import tqdm

from scenehop.cache import cache_folder
from scenehop.errors import ScenehopError
from scenehop.gallery import store
from scenehop.gallery.pictures import SUFFIXES, Broken, is_picture
from scenehop.scenes.photos import folder as folders
from scenehop.scenes.photos import vocabulary
from scenehop.scenes.photos.ledger import File, Ledger, open_ledger
from scenehop.scenes.photos.progress import Meter, Progress
from scenehop.scenes.photos.workers import Results, Workers, open_workers

_PUBLISHING = 0.05  # the share of the time that may go into writing the gallery again
_PAUSE = 5.0  # seconds between two writes, at least


class Indexer:
    def __init__(
        self, folder: str | os.PathLike[str], out: str | os.PathLike[str] | None = None, *, ray: str | None = None
    ) -> None:
        self.folder = Path(folder).expanduser().resolve()
        key = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:8]
        self.gallery = Path(out).expanduser() if out else cache_folder() / f"{self.folder.name[:40]}-{key}.gallery"
        if out and self.gallery.resolve().is_relative_to(self.folder):
            raise ScenehopError(f"{out} lies among the photos, where nothing is written. Choose another place for it.")
        self.progress = Progress()
        self._name = None if out else self.folder.name
        self._ray, self._stopping = ray, threading.Event()
        self._published: tuple[object, int] = (None, 0)  # the gallery's `about`, and its number of photos
        self._next_publication = 0.0

    def run(self) -> None:
        """Returns when the gallery is up to date, or soon after `stop`. Whatever ends it, a later run goes on."""
        try:
            if not self.folder.is_dir():
                raise ScenehopError(f"There is no folder {self.folder}. If its drive is unplugged, nothing is lost.")
            with store.writing(self.gallery), open_ledger(self.gallery, vocabulary.version()) as ledger:
                with suppress(ScenehopError):
                    old = store.Store(self.gallery)
                    self._published = old.about, len(old)
                    del old  # Windows cannot remove what is mapped
                self._update(ledger)
        finally:
            self.progress = Progress("finished", self._published[1], self._published[1])

    def stop(self) -> None:
        self._stopping.set()

    def _update(self, ledger: Ledger) -> None:
        changed = self._scan(ledger)
        if changed or _unrefined(ledger):
            with open_workers(self._ray) as workers:
                self._pass(ledger, workers, changed, refined=False)
                if not self._stopping.is_set():
                    self._publish(ledger)
                    self._pass(ledger, workers, _unrefined(ledger), refined=True)
        if not self._stopping.is_set():
            self._publish(ledger)
            ledger.sweep()
        elif len(ledger.ready()) >= max(self._published[1], 1):
            self._publish(ledger)

    def _scan(self, ledger: Ledger) -> dict[str, File]:
        """The photos that are new or changed. Those that are gone leave the ledger."""
        scan = folders.scan(self.folder, ledger.drives)
        changed, others, any_photo = {}, {}, False
        for id, signature in sorted(scan.files.items()):
            known = ledger.files.get(id)
            if known and known.signature == signature:
                any_photo |= bool(known.digest)
                if known.problem:
                    _warn(id, known.problem)
            elif self._may_be_photo(id):
                changed[id] = File(signature)
            else:
                others[id] = File(signature)
        if not (changed or any_photo):
            kept = " If its drive is unplugged, nothing is lost: the gallery stays as it was." * bool(ledger.files)
            raise ScenehopError(f"There are no photos in {self.folder}.{kept}")
        for id in sorted(scan.unreachable):
            _warn(id, "It cannot be reached now. Whatever the gallery holds of it stays.")
        ledger.forget(filter(scan.lost, ledger.files), scan.drives)
        ledger.record(others, {}, refined=False)
        return changed

    def _may_be_photo(self, id: str) -> bool:
        try:
            return Path(id).suffix.lower() in SUFFIXES or is_picture(self.folder / id)
        except ScenehopError:  # it cannot be read now, which the pass will report
            return True

    def _pass(self, ledger: Ledger, workers: Workers, files: dict[str, File], *, refined: bool) -> None:
        running = deque[tuple[dict[str, File], Future[Results]]]()

        def collect() -> None:
            batch, future = running.popleft()
            self._record(ledger, batch, future.result(), refined=refined)
            self.progress = meter.advance(len(batch))
            # Until all that was moved or is parsed anew is back in, the old gallery is the better one.
            if time.monotonic() > self._next_publication and len(ledger.ready()) >= max(self._published[1], 1):
                self._publish(ledger)

        with closing(Meter("refining" if refined else "reading", len(files))) as meter:
            self.progress = meter.progress
            for batch in self._batches(ledger, files, workers.batch, meter, refined=refined):
                running.append((batch, workers.submit([self.folder / id for id in batch], refined)))
                if len(running) >= workers.at_once:
                    collect()
            while running:
                collect()

    def _batches(
        self, ledger: Ledger, files: dict[str, File], size: int, meter: Meter, *, refined: bool
    ) -> Iterator[dict[str, File]]:
        """The files that must be parsed, with their digests. Those whose content is known go straight to the ledger."""
        batch, known = dict[str, File](), dict[str, File]()
        for id, file in files.items():
            if self._stopping.is_set():
                return
            try:
                digest = file.digest or _digest(self.folder / id)
            except OSError as error:
                _warn(id, f"It cannot be read: {error.strerror}.")
                self.progress = meter.advance(1)
                continue
            if ledger.refined.get(digest, -1) >= refined:
                known[id] = file._replace(digest=digest)
                self.progress = meter.advance(1)
            else:
                batch[id] = file._replace(digest=digest)
            if len(known) >= 100:
                ledger.record(known, {}, refined=refined)
                known = {}
            if len(batch) == size:
                yield batch
                batch = {}
        ledger.record(known, {}, refined=refined)
        if batch:
            yield batch

    def _record(self, ledger: Ledger, batch: dict[str, File], results: Results, *, refined: bool) -> None:
        files, parsed = {}, {}
        for (id, file), result in zip(batch.items(), results, strict=True):
            if not self._unchanged(id, file):
                _warn(id, "It changed or went away while it was being read. The next run will see to it.")
            elif isinstance(result, ScenehopError):
                _warn(id, str(result))
                if isinstance(result, Broken):
                    files[id] = File(file.signature, problem=str(result))
            else:
                files[id], parsed[str(file.digest)] = file, result
        ledger.record(files, parsed, refined=refined)

    def _unchanged(self, id: str, file: File) -> bool:
        try:
            return folders.signature((self.folder / id).stat()) == file.signature
        except OSError:
            return False

    def _publish(self, ledger: Ledger) -> None:
        started = time.monotonic()
        about = {"pictures": str(self.folder), "graphs": "parsed", "costs": "photos", "name": self._name}
        about |= {"parser": vocabulary.version(), "state": ledger.stamp()}
        whole = about | {"vocabulary": list(vocabulary.columns())}
        if whole != self._published[0]:
            self._published = whole, store.write(self.gallery, ledger.pictures(), whole)
        self._next_publication = time.monotonic() + max(_PAUSE, (time.monotonic() - started) / _PUBLISHING)


def _unrefined(ledger: Ledger) -> dict[str, File]:
    return {id: ledger.files[id] for id, digest in ledger.ready().items() if not ledger.refined[digest]}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _warn(id: str, problem: str) -> None:
    tqdm.write(f"Skipped {id if id.isprintable() else ascii(id)}. {problem}", file=sys.stderr)
