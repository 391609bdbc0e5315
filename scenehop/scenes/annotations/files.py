"""Finds the picture that a record names, below the folder of pictures and never outside it."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from scenehop.errors import ScenehopError
from scenehop.gallery import stays_inside
from scenehop.gallery.store import Picture
from scenehop.graph import Graph
from scenehop.json_input import shown

if TYPE_CHECKING:
    from scenehop.gallery.pictures import Header

Parts = tuple[str, ...]

_URL = re.compile(r"[a-z][a-z0-9+.-]+://[^/]*", re.IGNORECASE)
_SERVED = re.compile(r"/data/local-files/?\?d=")  # by Label Studio
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # Label Studio's
_SPLIT = re.compile(r"(train|val|test)(ing|id|idation)?[-_]?\d*")
_OUTER_FOLDERS = 3  # those that hold the folder of pictures count too, as in val/images


class Files:
    """Finds each record's picture file.

    A reader sets `names` to a call that lists every record's file name, so that none gets another's photo.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.names: Callable[[], Iterable[str]] = tuple
        self._missing: list[str] = []
        self._elsewhere: list[str] = []
        self.find = lru_cache(1)(self._find)
        self._endings = lru_cache(10_000)(self._endings_of)

    def located(self, picture: Picture) -> Picture:
        """Adds the path of a picture's file to its info, where that is not its id."""
        name = picture.info.get("file", picture.id)
        if not isinstance(name, str):
            raise ScenehopError(f"its file is given as {shown(name)}, not as a text")
        found = self.find(name)
        if not found and not stays_inside(name):
            raise ScenehopError(f"{shown(name)} points outside the folder of pictures, and is missing inside it")
        if self.folder and not found:
            self._missing.append(name)
        elif found and found != name and not _ends_alike(_folded(name), _folded(found)):
            self._elsewhere.append(f"{found} for {name}")
        if not found or found == name:
            return picture
        info = {key: value for key, value in picture.info.items() if key != "file"}
        return replace(picture, info=info if found == picture.id else info | {"file": found})

    def named(self, name: str, graph: Graph) -> Picture:
        """Makes a picture with its name as its id. For a URL or another machine's path, it is the path found here."""
        if not _URL.match(name) and stays_inside(name):
            return Picture(name, graph)
        id = self.find(name) or "/".join(_parts(name)) or name
        return Picture(id, graph, {"file": name} if self.folder else {})

    def header(self, name: str) -> "Header | None":
        """The size and rotation of a record's photo, if it is there and is one."""
        if not (self.folder and (found := self.find(name))):
            return None
        from scenehop.gallery.pictures import read_header

        try:
            return read_header(self.folder / found)
        except ScenehopError:
            return None

    def messages(self, pictures: int) -> Iterator[str]:
        if self._elsewhere:
            count, example = len(self._elsewhere), self._elsewhere[0]
            yield f"{count:,} of {pictures:,} pictures were found under other folders or names, such as {example}."
        if self._missing:
            count, example = len(self._missing), shown(self._missing[0])[1:-1]
            where = f"{count:,} of {pictures:,} pictures are not in {self.folder}"
            yield f"{where}, such as {example}. They will be shown as missing."

    def _find(self, name: str) -> str | None:
        """The path below the folder of the one file that a name can mean."""
        if self.folder is None:
            return None
        path = name.replace("\\", "/")
        if stays_inside(path) and os.path.isfile(self.folder / path):  # noqa: PTH113 (Path's raises for a long name)
            return path
        return next(filter(None, map(self._by_ending, _spellings(name))), None)

    def _by_ending(self, parts: Parts) -> str | None:
        """The file whose path shares the longest ending with a name, unless another file or record shares it too."""
        if parts[-1] not in self._files:
            return None
        files, records = self._endings(parts[-1])
        ending = next(parts[start:] for start in range(len(parts)) if parts[start:] in files)
        paths = files[ending] if len(files[ending]) == 1 else [p for p in files[ending] if _folded(p) == ending]
        if len(paths) != 1 or records[ending] > 1:
            return None
        found = _folded(paths[0])
        if found != parts and records["", *found]:  # it is another record's, by its whole name
            return None
        splits = {_split(each) for each in (parts, self._outer + found)} - {None}
        has_own_folder = len(parts) > 1 and parts[:-1] in self._folders and found[: len(parts) - 1] != parts[:-1]
        return None if len(splits) > 1 or (has_own_folder and ending != parts) else paths[0]

    def _endings_of(self, file_name: str) -> tuple[dict[Parts, list[str]], Counter[Parts]]:
        """For each ending of a path with this file name: the files that have it, and how many records do."""
        files = defaultdict(list)
        for path in self._files[file_name]:
            for ending in _endings(self._outer + _folded(path)):
                files[ending].append(path)
        names = self._records.get(file_name, ())
        return dict(files), Counter(ending for parts in names for ending in _endings(("", *parts)))

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for parent, _, names in os.walk(self.folder or ""):
            below = Path(parent).relative_to(self.folder or "")
            for name in names:
                files[_fold(name)].append((below / name).as_posix())
        return dict(files)

    @cached_property
    def _folders(self) -> set[Parts]:
        return set(map(_folded, {path.rpartition("/")[0] for paths in self._files.values() for path in paths}))

    @cached_property
    def _records(self) -> dict[str, list[Parts]]:
        records = defaultdict(list)
        for name in set(self.names()):
            for parts in _spellings(name):
                records[parts[-1]].append(parts)
        return dict(records)

    @cached_property
    def _outer(self) -> Parts:
        return _folded(Path(self.folder or "").resolve().as_posix())[-_OUTER_FOLDERS:]


def _parts(name: str) -> Parts:
    """The folders and the file in a path or a URL, without a host, a drive, or any step upwards."""
    name = name.replace("\\", "/")
    if served := _SERVED.search(name):
        name = unquote(name[served.end() :])
    elif url := _URL.match(name):
        name = unquote(re.split(r"[?#]", name[url.end() :])[0])
    parts = re.sub(r"^/?[A-Za-z]:/", "", name).rpartition("../")[2].split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _spellings(name: str) -> list[Parts]:
    """The paths that a name may stand for, the likeliest first."""
    if not (parts := _folded(name)):
        return []
    plain = tuple(_fold(unquote(part)) for part in parts)
    names = _UPLOAD_PREFIX.sub("", plain[-1]), plain[-1] if "." in plain[-1] else f"{plain[-1]}.jpg"
    return list(dict.fromkeys([parts, plain, *((*plain[:-1], each) for each in names)]))


def _folded(name: str) -> Parts:
    return tuple(map(_fold, _parts(name)))


def _fold(part: str) -> str:
    """Evens out letter case and the storing of accents, in which systems differ."""
    return unicodedata.normalize("NFC", part).casefold()


def _endings(parts: Parts) -> Iterator[Parts]:
    return (parts[start:] for start in range(len(parts)))


def _ends_alike(a: Parts, b: Parts) -> bool:
    return a[-len(b) :] == b[-len(a) :]


def _split(parts: Parts) -> str | None:
    """Whether a file lies in a data set's train, val or test folder, or just below one."""
    return next((found[1] for part in reversed(parts[-3:-1]) if (found := _SPLIT.fullmatch(part))), None)
