"""A gallery that is being served: opened, warmed, kept in step with its folder, and opened anew once written."""

import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import watchfiles

from scenehop import Gallery, Graph, Object, ScenehopError, Session
from scenehop.app import thumbnails
from scenehop.app.turnstile import TURNSTILE
from scenehop.cache import cache_folder
from scenehop.editor.edit import Editor
from scenehop.editor.loading import load_editor
from scenehop.models.texts import embed_texts
from scenehop.systems import NEED_EMBEDDINGS, System, SystemFailure, load_system

if TYPE_CHECKING:
    from scenehop.scenes.photos import Indexer

LOOK_EVERY = 0.5  # seconds between two looks at the gallery's manifest
RETRY_AFTER = 15.0  # seconds, when indexing or watching has failed
_QUIET = 300  # milliseconds without a file event, after which a copy or a move is taken to have ended
_GIVE_WAY = 0.1  # seconds between two looks at whether the turns have ended
_logger = logging.getLogger(__name__)


class Source:
    def __init__(
        self,
        name: str,
        where: str | Path,
        editor: Editor | str | None = None,
        indexer: "Indexer | None" = None,
        systems: Sequence[str] = (),
    ) -> None:
        """`where` is what `Gallery.open` takes, and an `indexer` fills it while it is served.

        The first of `systems` is served, and the second stands beside it.
        """
        self.name, self.failure, self.indexer = name, "", indexer
        if indexer:
            indexer.opener = thumbnails.keeping_opener(indexer.gallery)
        self.newest: Gallery | None = None  # None until the first pictures are in
        self.is_busy = False
        served = systems[0] if systems else "scenehop"
        self._systems = served, systems[1] if systems[1:] else "text" if served == "scenehop" else "scenehop"
        self._where, self._editor, self._load = where, editor, cache(load_system)
        self._opening, self._starting = threading.Lock(), threading.Lock()
        self._stopping, self._changed = threading.Event(), threading.Event()
        self._skipped: dict[str, str] = {}  # by the last whole run, since each run begins its list anew
        self._threads: list[threading.Thread] = []

    def open(self) -> None:
        """Opens the gallery, unless what is open is up to date. Meanwhile visitors go on with the old one.

        It takes a first turn too, so that nobody waits for a model to load or for the shortlist to be built.
        """
        with self._opening:
            if self.newest is not None and not self.newest.is_stale():
                return
            gallery = Gallery.open(self._where)
            self.system(gallery).session(gallery)  # raises if it needs embeddings that the gallery lacks
            if self.newest is None:
                self._load_models(gallery)
            Session(gallery, editor=lambda graph, request: Graph((Object(0, "dog"),))).ask("a dog", 1)
            self.newest = gallery

    def start(self) -> None:
        """Starts the threads that index, open and watch the gallery."""
        with self._starting:
            if not self._threads:
                self.is_busy = True
                jobs = [self._work, self._watch_gallery, self._make_thumbnails]
                jobs += [self._watch_folder] if self.indexer else []
                self._threads = [threading.Thread(target=job, name=self.name, daemon=True) for job in jobs]
                for thread in self._threads:
                    thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._changed.set()
        if self.indexer and self._threads:
            self.indexer.stop()
            for thread in self._threads:
                thread.join(30)

    def gallery(self) -> Gallery:
        if self.newest is None:
            raise ScenehopError(self.status or f"The gallery {self.name} is not ready yet.")
        return self.newest

    def system(self, gallery: Gallery) -> System:
        return self._load(self._systems[0], self._editor or gallery.editor)

    def rival(self, gallery: Gallery) -> System | None:
        """The system for Side by side, if it can search this gallery."""
        if self._systems[1] in NEED_EMBEDDINGS and gallery.looks is None:
            return None
        return self._load(self._systems[1], self._editor or gallery.editor)

    @property
    def skipped(self) -> Mapping[str, str]:
        """Why each photo that is not in the gallery was skipped, by its name."""
        return self._skipped | self.indexer.skipped if self.indexer else {}

    @property
    def status(self) -> str:
        """What a visitor should know: how far it has come, or why it has stopped."""
        if self.failure or not self.is_busy:
            return self.failure
        if self.indexer:
            is_working = self.indexer.progress.stage not in ("scanning", "finished")
            return str(self.indexer.progress) if is_working or self.newest is None else ""
        return f"Opening {self.name}. The first time takes longest." if self.newest is None else ""

    def _load_models(self, gallery: Gallery) -> None:
        if isinstance(name := self._editor or gallery.editor, str):
            editor = load_editor(name)
            if name in ("ise", "programs"):  # anyone else's is only ever given visitors' requests
                editor(gallery[gallery.opening], "add a red cube")
        if gallery.looks is not None:
            embed_texts(["a dog"], gallery.about)

    def _work(self) -> None:
        """Brings the gallery up to date, and again each time its folder changes."""
        is_warm = False
        while not self._stopping.is_set():
            self._changed.clear()
            self.is_busy = True
            self._update()
            self.is_busy = False
            if self.indexer and not (is_warm or self.failure or self._stopping.is_set()):
                is_warm = True
                with suppress(ScenehopError):  # the first new photo will say why the models cannot be loaded
                    self.indexer.warm()
            if not self.indexer:
                return
            if not self._stopping.is_set():
                self._changed.wait(RETRY_AFTER if self.failure else None)

    def _update(self) -> None:
        try:
            if self.indexer:
                self.indexer.run()
                self._skipped = self.indexer.skipped
            if not self._stopping.is_set():
                self.open()
            self.failure = ""
        except Exception as error:
            self._refresh()  # what was indexed earlier can still be searched
            is_plain = isinstance(error, ScenehopError | OSError)
            failure = str(error) if is_plain else f"Preparing {self.name} failed, and the server's log says why."
            shown = failure
            for path in filter(None, [self._where, self.indexer and self.indexer.folder]):  # visitors get no paths
                shown = shown.replace(str(path), self.name)
            if shown != self.failure:
                _logger.error("scenehop: %s", failure, exc_info=not is_plain)
            self.failure = shown

    def _watch_folder(self) -> None:
        """Has the folder indexed again after each change, and now and then if it cannot be watched."""
        assert self.indexer
        folder, own = self.indexer.folder, cache_folder().resolve()

        def matters(change: watchfiles.Change, name: str) -> bool:
            parts = Path(name).parts[len(folder.parts) :]
            return not (Path(name).is_relative_to(own) or any(part.startswith(".") for part in parts))

        while not self._stopping.is_set():
            # The drive may be gone, the system may allow no more watches, or a name may not be UTF-8.
            with suppress(OSError, RuntimeError, UnicodeError):
                events = watchfiles.watch(
                    folder, watch_filter=matters, step=_QUIET, stop_event=self._stopping, rust_timeout=1000,
                    yield_on_timeout=True, ignore_permission_denied=True,
                )  # fmt: skip
                for n, changes in enumerate(events):
                    if changes or n == 0:  # something may have changed before the watch began
                        self._changed.set()
                    if self.failure and not changes:  # a folder that comes back must be watched anew
                        break
            self._stopping.wait(RETRY_AFTER)
            self._changed.set()

    def _watch_gallery(self) -> None:
        while not self._stopping.wait(LOOK_EVERY):
            if self.newest is not None or self.is_busy:
                self._refresh()

    def _make_thumbnails(self) -> None:
        """Keeps the copies of large photos in step with the gallery, with the time that turns and indexing leave."""
        gallery: Gallery | None = None
        prepared = None  # the version of the gallery that has all its copies

        def is_interrupted() -> bool:
            """Also waits for a turn to end, since even a thread of low priority takes the GIL and the caches."""
            while TURNSTILE.is_busy and not self._stopping.wait(_GIVE_WAY):
                pass
            return self.is_busy or self.newest is not gallery or self._stopping.is_set()

        while not self._stopping.wait(LOOK_EVERY):
            gallery = self.newest
            if gallery is not None and gallery.version != prepared and not is_interrupted():
                prepared = gallery.version if thumbnails.prepare(gallery, is_interrupted) else None

    def _refresh(self) -> None:
        if self.indexer or self.newest is not None:
            with suppress(ScenehopError, OSError):  # not written yet, or gone: what is open still works
                self.open()


def error_message(error: ScenehopError, *, is_owner: bool) -> str:
    """Words an error for the page. A system's failure is logged, and only the owner is told its files and lines."""
    if not isinstance(error, SystemFailure):
        return str(error)
    _logger.error("scenehop: %s", error)
    return str(error) if is_owner else "The search system failed on that request, and the server's log says why."
