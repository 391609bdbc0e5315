"""Keeps small copies of large photos in the cache folder, since decoding an original can take longer than a turn.

Each photo has two: a thumbnail for the grid, and a preview for the card.
"""

import hashlib
import io
import os
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache, cached
from PIL.Image import Image

from scenehop import Gallery, ScenehopError
from scenehop.app.render import MEDIUM, SMALL
from scenehop.cache import cache_folder
from scenehop.gallery.pictures import Photo, Source, open_photo, open_picture

SIZES = MEDIUM, SMALL
KIND = "image/jpeg"
_SLOW = 400_000  # bytes of JPEG; a smaller file is decoded in a few milliseconds
_SLOWER = dict.fromkeys((".heic", ".heif", ".hif", ".avif"), 20)  # times as long as a JPEG takes, byte for byte
_PREVIEWS = 20_000  # photos, the slowest, that get a preview in advance; these take about 2 GB
_NICE = 10  # beside a busy thread, this leaves a tenth of a core

Copies = dict[int, bytes]  # by size


class Original(NamedTuple):
    """A photo's file as it is now."""

    path: Path
    signature: str  # changes whenever the pixels may have, and tells nothing about the file
    cost: int  # of decoding it, in bytes of JPEG

    @property
    def is_slow(self) -> bool:
        return self.cost >= _SLOW


def original_of(gallery: Gallery, id: str) -> Original | None:
    """Looks at a picture's file. Gives None if the picture is drawn, or the file cannot be reached."""
    with suppress(ScenehopError):
        return None if gallery.scenes else _original(gallery.path(id))
    return None


def file_name(signature: str, size: int) -> str:
    return f"{signature}-{size}.jpg"


def folder_of(gallery: Path) -> Path:
    """Where the copies of a gallery's photos are kept."""
    return cache_folder() / "thumbnails" / _digest(gallery.absolute())


def stored(gallery: Gallery, original: Original, size: int) -> bytes | None:
    """Reads a copy from the cache folder, if it has been made."""
    try:
        return (folder_of(gallery.folder) / file_name(original.signature, size)).read_bytes()
    except OSError:
        return None


def copies_of(gallery: Gallery, original: Original) -> Copies:
    """Reads both of a photo's copies, or else makes them."""
    found = {size: copy for size in SIZES if (copy := stored(gallery, original, size))}
    return found if len(found) == len(SIZES) else _make_both(folder_of(gallery.folder), original)


def keeping_opener(gallery: Path) -> Callable[[Source, int], Photo]:
    """Makes an `open_photo` that also stores a photo's copies, so that indexing decodes it for the page too."""
    folder, previews = folder_of(gallery), 0

    def open_and_keep(source: Source, pixels: int) -> Photo:
        nonlocal previews
        original = _original(source) if isinstance(source, Path) else None
        if not (original and original.is_slow and (sizes := _missing(folder, original, _sizes(previews)))):
            return open_photo(source, pixels)
        photo = open_photo(source, pixels, preview=sizes[0])
        assert photo.preview
        sizes = [size for size in sizes if size <= max(photo.preview.size)]
        previews += MEDIUM in _store(folder, original, photo.preview, sizes)
        return photo._replace(preview=None)

    return open_and_keep


def prepare(gallery: Gallery, is_interrupted: Callable[[], bool]) -> bool:
    """Deletes the copies of photos that have changed or gone, and makes the missing ones. Says whether it finished."""
    if (unfinished := _take_stock(gallery, is_interrupted)) is None:
        return False
    # Only the decoding gives way. A starved thread that ran much Python would hold the GIL, and so stall every turn.
    with ThreadPoolExecutor(1, "copies", lower_priority, (_NICE,)) as idle:
        for id, sizes in unfinished.items():
            if is_interrupted():
                return False
            folder, original = folder_of(gallery.folder), original_of(gallery, id)
            with suppress(ScenehopError):  # the picture's own address says what is wrong with it
                if original and (missing := _missing(folder, original, sizes)):
                    idle.submit(_make, folder, original, missing).result()
    return True


def _take_stock(gallery: Gallery, is_interrupted: Callable[[], bool]) -> dict[str, Sequence[int]] | None:
    """Deletes the copies that are not wanted, and gives the sizes of each photo that lacks any, slowest first."""
    folder, slow, is_reachable = folder_of(gallery.folder), [], False
    spare = {path.name for path in folder.glob("*")}
    for id in () if gallery.scenes else gallery:
        if is_interrupted():
            return None
        if original := original_of(gallery, id):
            is_reachable = True
            if original.is_slow:
                slow.append((original.cost, original.signature, id))
    unfinished = {}
    for n, (_, signature, id) in enumerate(sorted(slow, key=lambda each: -each[0])):
        names = {file_name(signature, size) for size in _sizes(n)}
        if not names <= spare:
            unfinished[id] = _sizes(n)
        spare -= names
    for name in spare if is_reachable else ():  # an unplugged drive will be back
        with suppress(OSError):
            (folder / name).unlink()
    return unfinished


def lower_priority(niceness: int) -> None:
    """Makes the calling thread give way to turns, for good. Only on Linux has a thread a priority of its own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(niceness)


def _original(path: Path) -> Original | None:
    try:
        status = path.stat()
    except OSError:
        return None
    signature = _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return Original(path, signature, status.st_size * _SLOWER.get(path.suffix.lower(), 1))


def _sizes(previews: int) -> Sequence[int]:
    """The sizes to make in advance for a photo, when so many others have a preview."""
    return SIZES if previews < _PREVIEWS else (SMALL,)


def _missing(folder: Path, original: Original, sizes: Sequence[int]) -> list[int]:
    return [size for size in sizes if not os.path.exists(folder / file_name(original.signature, size))]  # noqa: PTH110, never raises


@cached(LRUCache(16), condition=threading.Condition())  # so a second caller waits for the first
def _make_both(folder: Path, original: Original) -> Copies:
    return _make(folder, original, SIZES)


def _make(folder: Path, original: Original, sizes: Sequence[int]) -> Copies:
    return _store(folder, original, open_picture(original.path, sizes[0]), sizes)


def _store(folder: Path, original: Original, image: Image, sizes: Sequence[int]) -> Copies:
    """Shrinks `image` to each size in turn, and stores those copies. They are returned even if the disk is full."""
    copies = {}
    for size in sizes:
        image.thumbnail((size, size))
        image.save(file := io.BytesIO(), "JPEG", quality=80)  # WebP is smaller, but takes 14 times as long
        copies[size] = file.getvalue()
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            (unfinished := folder / uuid.uuid4().hex).write_bytes(copies[size])
            unfinished.replace(folder / file_name(original.signature, size))
    return copies


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
