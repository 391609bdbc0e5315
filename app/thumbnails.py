"""Keeps the thumbnails of large photos in the cache folder, since decoding one takes longer than a whole turn."""

import hashlib
import io
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from scenehop import Gallery, ScenehopError
from scenehop.app.render import SMALL
from scenehop.cache import cache_folder

_LARGE_FILE = 400_000  # bytes; a smaller photo is decoded in a few milliseconds


def signature(gallery: Gallery, id: str) -> str:
    """A short text that changes whenever the picture's pixels may have, and tells nothing about its file."""
    if not gallery.scenes:
        with suppress(ScenehopError, OSError):
            status = (path := gallery.path(id)).stat()
            return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return gallery.version


def stored(gallery: Gallery, id: str) -> tuple[bytes, str] | None:
    """The thumbnail's bytes and media type, if `prepare` has made it."""
    try:
        return (_folder(gallery) / signature(gallery, id)).read_bytes(), "image/webp"
    except OSError:
        return None


def prepare(gallery: Gallery, is_interrupted: Callable[[], bool]) -> None:
    """Deletes the thumbnails of photos that have changed or gone, and makes those that are missing."""
    if gallery.scenes:
        return
    folder, wanted = _folder(gallery), {signature(gallery, id): id for id in gallery}
    kept = {path.name for path in folder.glob("*")}
    for name in kept - wanted.keys():
        with suppress(OSError):
            (folder / name).unlink()
    for name in wanted.keys() - kept:
        if is_interrupted():
            return
        with suppress(ScenehopError, OSError):  # the picture's own address says what is wrong with it
            if gallery.path(wanted[name]).stat().st_size >= _LARGE_FILE:
                gallery.picture(wanted[name], SMALL).save(file := io.BytesIO(), "WEBP", quality=75, method=2)
                folder.mkdir(0o700, parents=True, exist_ok=True)
                (unfinished := folder / f"{name}.{os.getpid()}").write_bytes(file.getvalue())
                unfinished.replace(folder / name)


def _folder(gallery: Gallery) -> Path:
    return cache_folder() / "thumbnails" / _digest(gallery.folder.absolute())


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
