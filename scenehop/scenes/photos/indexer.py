"""Keeps a gallery in step with a folder of photos: a quick pass makes each searchable, and a second refines it."""

import hashlib
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from posixpath import dirname, join
from typing import Any, TypeVar

from PIL import Image
from tqdm import tqdm

from scenehop.cache import cache_folder
from scenehop.errors import ScenehopError, Unavailable
from scenehop.gallery.facts import sidecar
from scenehop.gallery.ids import as_text
from scenehop.gallery.manifest import about_of, is_gallery, writing
from scenehop.gallery.pictures import SUFFIXES, Broken, is_picture, open_photo
from scenehop.gallery.sources import OtherSource, is_same, parsed_folder
from scenehop.models.embedders import embedder, embedder_for
from scenehop.scenes.photos import folder as folders
from scenehop.scenes.photos import moves, vocabulary
from scenehop.scenes.photos.embedding import parse_image
from scenehop.scenes.photos.ledger import File, Ledger, known_photos, open_ledger
from scenehop.scenes.photos.own_parser import OwnParser
from scenehop.scenes.photos.progress import Meter, Progress, Stage
from scenehop.scenes.photos.publisher import Publisher
from scenehop.scenes.photos.steps import Step, embedding_step, parser_step
from scenehop.scenes.photos.workers import Opener, Results, Workers, open_workers

_Batch = dict[str, File]
_Made = TypeVar("_Made")

_FEW = 2  # so few new photos are refined at once, which spares writing the gallery again for them
_HOPELESS = 20  # photos that a step may fail on before its first success


class Indexer:
    """Indexes a folder into a gallery. `run` may be called again whenever the folder changes, one call at a time."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        out: str | os.PathLike[str] | None = None,
        *,
        ray: str | None = None,
        parser: OwnParser | None = None,
        embed_model: str | None = None,
        replace: bool = False,
    ) -> None:
        """With `replace`, a gallery that was made from another source, or by other models, is overwritten."""
        self.folder = Path(folder).expanduser().resolve()
        key = hashlib.sha256(os.fsencode(self.folder) + os.fsencode(parser.name if parser else "")).hexdigest()[:8]
        self.gallery = Path(out).expanduser() if out else cache_folder() / f"{self.folder.name[:40]}-{key}.gallery"
        if out and self.gallery.resolve().is_relative_to(self.folder):
            raise ScenehopError(f"{out} lies among the photos, where nothing is written. Choose another place for it.")
        self.progress = Progress()
        self.opener: Opener = open_photo
        self.skipped: dict[str, str] = {}  # why each photo was left out of the latest run
        self._name = None if out else self.folder.name
        self._ray, self._parser, self._embed_model, self._replace = ray, parser, embed_model, replace
        self._stopping, self._has_run = threading.Event(), False
        self._said = set[str]()
        self._failed: dict[tuple[str, str], str] = {}  # why a step failed on a digest; only a new Indexer tries again

    def check(self) -> None:
        """Raises at once if there is nothing to index and nothing indexed."""
        if not self.folder.is_dir():
            unplugged = " If its drive is unplugged, nothing is lost." * is_gallery(self.gallery)
            raise ScenehopError(f"There is no folder {self.folder}.{unplugged}")
        if not is_gallery(self.gallery) and not any(map(self._may_be_photo, folders.scan(self.folder).files)):
            raise ScenehopError(f"There are no photos in {self.folder}.")

    def run(self) -> None:
        """Brings the gallery up to date, or ends soon after `stop`. Whatever ends it, a later run goes on."""
        count, self.skipped = self.progress.done, {}
        try:
            with writing(self.gallery):
                self.check()
                is_other, steps = self._claim()
                with open_ledger(self.gallery, vocabulary.version()) as ledger:
                    publisher = Publisher(
                        self.gallery, self.folder, self._name, ledger, steps, thorough=not self._has_run
                    )
                    changed = self._scan(ledger, is_other=is_other)
                    if is_other:
                        publisher.drop_corrections_by_name()
                    try:
                        self._update(ledger, publisher, steps, changed)
                    finally:
                        count = publisher.count
            self._has_run = True
        finally:
            self.progress = Progress("finished", count, count)

    def stop(self) -> None:
        self._stopping.set()

    def warm(self) -> None:
        """Loads the models, so that the next new photo does not wait for them."""
        if self._ray is None:
            parse_image(Image.new("RGB", (64, 64)))

    def _claim(self) -> tuple[bool, list[Step]]:
        """Whether the gallery holds another source's pictures, and the steps that its photos take.

        It refuses to lose those pictures, or another model's results, unless it was told to replace them.
        """
        about, parser = about_of(self.gallery), self._parser.name if self._parser else None
        is_other = self._is_other_source(about)
        if is_other and not self._replace:
            raise OtherSource(self.gallery, about, f"the photos in {self.folder}")
        if self._name and not about and not known_photos(self.gallery):
            moves.inherit(self.gallery, self.folder, parser)
        if self._replace or not about:
            model = embedder(self._embed_model) if self._embed_model else None
        elif about.get("parsed_by") != parser:
            raise ScenehopError(
                f"The gallery {self.gallery} was parsed by {about.get('parsed_by', 'the built-in parser')}, and not by "
                f"{parser or 'the built-in parser'}. Nothing was changed. Index it with the same --parser as before, "
                "choose another place with --out, or give --replace to parse it anew."
            )
        else:
            model = embedder_for(self.gallery, about, self._embed_model)
        steps = [parser_step(self._parser)] if self._parser else []
        return is_other, [embedding_step(model, about), *steps] if model else steps

    def _is_other_source(self, about: Mapping[str, Any]) -> bool:
        old = parsed_folder(self.gallery, about)
        if is_same(old, self.folder) or not (about or known_photos(self.gallery)):
            return False
        return bool(about and not old) or not moves.has_moved(self.gallery, old, self.folder)

    def _scan(self, ledger: Ledger, *, is_other: bool) -> _Batch:
        """Finds the photos that are new or changed, and drops those that are gone from the ledger."""
        scan = folders.scan(self.folder, () if is_other else ledger.drives)
        changed, others, any_photo = {}, {}, False
        for id, signature in sorted(scan.files.items()):
            known = None if is_other else ledger.files.get(id)
            if known and known.signature == signature:
                any_photo |= bool(known.digest)
                if known.problem:
                    self._skip(id, known.problem)
            elif self._may_be_photo(id):
                changed[id] = File(signature)
            else:
                others[id] = File(signature)
        if not (changed or any_photo):
            kept = " If its drive is unplugged, nothing is lost: the gallery stays as it was." * bool(ledger.files)
            raise ScenehopError(f"There are no photos in {self.folder}.{kept}")
        for id in sorted(scan.unreachable):
            self._skip(id, "It cannot be reached now. Whatever the gallery holds of it stays.")
        lost = set(ledger.files if is_other else filter(scan.lost, ledger.files.keys() - scan.files.keys()))
        ledger.forget_facts([*lost, *changed, *self._with_new_sidecars(ledger, others, lost)])
        ledger.forget(lost, scan.drives)
        ledger.record(others, {}, refined=False)
        return changed

    def _with_new_sidecars(self, ledger: Ledger, new: Collection[str], lost: Collection[str]) -> Iterator[str]:
        """The known photos whose sidecar is among the `new` files, or may have been among the `lost` ones."""
        gained, emptied = ({dirname(id) for id in ids if id.lower().endswith(".json")} for ids in (new, lost))
        for id in ledger.facts if gained or emptied else ():
            parent = dirname(id)
            if parent in emptied or (
                parent in gained and (file := sidecar(self.folder / id)) and join(parent, file.name) in new
            ):
                yield id

    def _may_be_photo(self, id: str) -> bool:
        try:
            return Path(id).suffix.lower() in SUFFIXES or is_picture(self.folder / id)
        except ScenehopError:  # it cannot be read now, which the pass will report
            return True

    def _update(self, ledger: Ledger, publisher: Publisher, steps: list[Step], changed: _Batch) -> None:
        with ExitStack() as stack:
            # A cluster is joined once, if at all.
            workers = cache(lambda: stack.enter_context(open_workers(self._ray, self.opener)))
            if changed:
                self._parse(ledger, publisher, workers(), changed, refined=len(changed) <= _FEW)
            for step in steps:
                self._run_step(ledger, publisher, step)
            if not self._stopping.is_set() and (unrefined := _unrefined(ledger)):
                publisher.publish()
                self._parse(ledger, publisher, workers(), unrefined, refined=True)
        if self._stopping.is_set():
            publisher.publish_so_far(now=True)
            return
        publisher.publish()
        ledger.sweep()
        for id in publisher.set_aside():
            self._say(f"{_escaped(id)} is no longer the picture that was corrected, so that correction is set aside.")

    def _parse(self, ledger: Ledger, publisher: Publisher, workers: Workers, files: _Batch, *, refined: bool) -> None:
        """Runs one pass of the built-in parser."""

        def submit(batch: _Batch) -> Future[Results]:
            return workers.submit([self.folder / id for id in batch], refined)

        stage: Stage = "refining" if all(file.digest for file in files.values()) else "reading"
        with closing(Meter(stage, len(files))) as meter:
            self.progress = meter.progress
            batches = self._batches(ledger, files, workers.batch, meter, refined=refined)
            for batch, results in _in_turn(batches, submit, workers.at_once):
                self._record(ledger, batch, results, refined=refined)
                self.progress = meter.advance(len(batch))
                publisher.publish_so_far()

    def _batches(self, ledger: Ledger, files: _Batch, size: int, meter: Meter, *, refined: bool) -> Iterator[_Batch]:
        """Yields the files to parse, with their digests. Those whose content is known go straight to the ledger."""
        batch, known = dict[str, File](), dict[str, File]()
        for id, file in files.items():
            if self._stopping.is_set():
                return
            try:
                digest = file.digest or folders.digest(self.folder / id)
            except OSError as error:
                self._skip(id, f"It cannot be read: {error.strerror}.")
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

    def _record(self, ledger: Ledger, batch: _Batch, results: Results, *, refined: bool) -> None:
        files, parsed = {}, {}
        for (id, file), result in zip(batch.items(), results, strict=True):
            if not self._is_unchanged(id, file):
                continue
            if isinstance(result, ScenehopError):
                self._skip(id, str(result))
                if isinstance(result, Broken):
                    files[id] = File(file.signature, problem=str(result))
            else:
                files[id], parsed[str(file.digest)] = file, result
        ledger.record(files, parsed, refined=refined)

    def _run_step(self, ledger: Ledger, publisher: Publisher, step: Step) -> None:
        """Runs a user's own model on each photo that it has no result for."""
        taken, ready = ledger.taken[step.key], ledger.ready()
        ids = [id for digest, id in {digest: id for id, digest in ready.items()}.items() if digest not in taken]
        ids = [id for id in ids if (step.key, ready[id]) not in self._failed]
        pieces = (ids[start : start + step.batch] for start in range(0, len(ids), step.batch))
        batches = ({id: ledger.files[id] for id in piece} for piece in pieces if not self._stopping.is_set())
        with closing(Meter("reading", len(ids), step.title)) as meter, ThreadPoolExecutor(step.at_once) as threads:
            try:
                for batch, results in _in_turn(
                    batches, lambda b: threads.submit(self._step_results, step, b), step.at_once
                ):
                    made = {ready[id]: each for id, each in results.items() if self._is_unchanged(id, batch[id])}
                    ledger.record_step(step.key, {key: each for key, each in made.items() if isinstance(each, bytes)})
                    for id in batch:
                        if isinstance(problem := made.get(ready[id]), str):
                            self._failed[step.key, ready[id]] = problem
                            self._skip(id, problem)
                    self.progress = meter.advance(len(batch))
                    publisher.publish_so_far()
                    if not taken and self.progress.done >= _HOPELESS:
                        break
            except Unavailable as error:
                publisher.publish_so_far(now=True)
                raise Unavailable(f"{error} What was parsed is kept: run the command again to go on.") from None
        for id, digest in ready.items():
            if (step.key, digest) in self._failed:
                self._skip(id, self._failed[step.key, digest])
        if ready and not taken and not self._stopping.is_set():
            raise ScenehopError(f"{step.title} failed on every photo that was tried, so nothing was written.")

    def _step_results(self, step: Step, batch: _Batch) -> dict[str, bytes | str]:
        """Runs a step on one batch, and gives each photo's result or why it has none."""
        images, problems = {}, {}
        for id in batch:
            try:
                images[id] = open_photo(self.folder / id, step.pixels).image
            except ScenehopError as error:
                problems[id] = str(error)
        try:
            return {**problems, **dict(zip(images, step.make(list(images.values())) if images else [], strict=True))}
        except Unavailable:
            raise
        except ScenehopError as error:
            return {**problems, **dict.fromkeys(images, str(error))}

    def _is_unchanged(self, id: str, file: File) -> bool:
        """Whether a file is still as it was found. One that is not is skipped."""
        try:
            if folders.signature((self.folder / id).stat()) == file.signature:
                return True
        except OSError:
            pass
        self._skip(id, "It changed or went away while it was being read. The next run will see to it.")
        return False

    def _skip(self, id: str, problem: str) -> None:
        self.skipped[as_text(id)] = as_text(problem)
        self._say(f"Skipped {_escaped(id)}. {_escaped(problem)}")

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            tqdm.write(message, file=sys.stderr)


def _in_turn(
    batches: Iterable[_Batch], submit: Callable[[_Batch], Future[_Made]], at_once: int
) -> Iterator[tuple[_Batch, _Made]]:
    """Yields each batch with its results, in order, while up to `at_once` are being worked on."""
    running = deque[tuple[_Batch, Future[_Made]]]()
    for batch in batches:
        running.append((batch, submit(batch)))
        if len(running) >= at_once:
            first, future = running.popleft()
            yield first, future.result()
    yield from ((batch, future.result()) for batch, future in running)


def _unrefined(ledger: Ledger) -> _Batch:
    return {id: ledger.files[id] for id, digest in ledger.ready().items() if not ledger.refined[digest]}


def _escaped(text: str) -> str:
    """Escapes text from a file's name or a server, so that it cannot steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in as_text(text))
