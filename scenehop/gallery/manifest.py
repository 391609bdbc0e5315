"""A gallery's folder: the manifest that says what it holds, and the lock that admits one writer."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from scenehop.errors import ScenehopError

FORMAT = 2  # in format 1, no array's file is longer than the manifest says and the words are one line
MANIFEST = "gallery.json"
DATA = "data-" + "[0-9a-f]" * 32  # the folders of arrays
_LOCK = "writer.lock"


class Busy(ScenehopError):
    """Another program is writing the gallery."""


class Damaged(ScenehopError):
    """The gallery's files are not as they were written."""


def is_gallery(folder: Path) -> bool:
    """Whether a folder holds a gallery, whole or damaged. Other programs write files named gallery.json too."""
    if not (folder / MANIFEST).is_file():
        return False
    if (folder / _LOCK).exists() or any(folder.glob(DATA)):
        return True
    try:
        return {"format", "data", "about", "arrays"} <= json.loads((folder / MANIFEST).read_bytes()).keys()
    except (ValueError, AttributeError, RecursionError):
        return False


def read_manifest(folder: Path) -> dict[str, Any]:
    if not folder.exists():
        raise ScenehopError(f"There is no gallery or folder {folder}.")
    if not is_gallery(folder):
        raise ScenehopError(f"{folder} is not a gallery. `scenehop index` makes one from photos or annotations.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise Damaged(f"The gallery {folder} is damaged ({MANIFEST} is unreadable). Index it again.") from error
    if newer:
        raise ScenehopError(
            f"The gallery {folder} has format {manifest['format']}, from a newer Scenehop; this one reads up to "
            f"{FORMAT}. Upgrade Scenehop."
        )
    return manifest


def about_of(folder: Path) -> dict[str, Any]:
    """What a gallery's manifest says about it. It is empty if there is no gallery, or none that can be read."""
    try:
        return read_manifest(folder).get("about", {}) if is_gallery(folder) else {}
    except Damaged:
        return {}


def pictures_in(folder: Path) -> int:
    """Counts a gallery's pictures without opening it."""
    return read_manifest(folder)["arrays"]["info_ends"]["shape"][0]


@contextmanager
def writing(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Claims `folder` for one writer, who may write any number of times. A new folder left unwritten is removed."""
    is_new = not folder.exists()
    if is_gallery(folder):
        about_of(folder)  # refuses a newer format
    elif not is_new and not (folder / _LOCK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise ScenehopError(f"{folder} holds something that is not a gallery. Choose a new or an empty folder.")
    lock = filelock.FileLock(folder.resolve() / _LOCK, is_singleton=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=-1 if wait else 0)
    except filelock.Timeout:
        raise Busy(f"Another program is writing the gallery {folder}. Try again when it has ended.") from None
    except OSError as error:
        raise ScenehopError(f"The gallery {folder} cannot be written: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
        if is_new and not wait and all(path.name == _LOCK for path in folder.glob("*")):
            shutil.rmtree(folder, ignore_errors=True)
