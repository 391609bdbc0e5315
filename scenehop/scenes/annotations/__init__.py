"""Annotation files to pictures' graphs. Tells the formats apart by their content, and streams each."""

import codecs
import os
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any

import ijson

from scenehop.errors import ScenehopError
from scenehop.gallery import stays_inside
from scenehop.gallery.store import Picture
from scenehop.json_input import LONGEST_LINE, TooDeep, check_nesting, parsed
from scenehop.scenes.annotations import formats
from scenehop.scenes.annotations.formats import Records, Source

_KNOWN = "COCO instances, Visual Genome scene graphs, GQA scene graphs, CLEVR scenes or Scenehop's JSON lines"


def read(path: Path, warn: Callable[[str], None], images: Path | None = None) -> Iterator[Picture]:
    """Each good record's picture. A bad record is named through `warn` and skipped; a broken file raises."""
    files, seen = _Files(images), set[str]()
    with path.open("rb") as file:
        start = len(codecs.BOM_UTF8) * file.read(3).startswith(codecs.BOM_UTF8)

        def rewound() -> BufferedReader:
            file.seek(start)
            return file

        try:
            for where, convert in _format(path, rewound)(Source(rewound, warn, files.size)):
                try:
                    picture = convert()
                    if picture.id in seen:
                        raise ValueError(f"an earlier record has the id {picture.id!r}")
                    picture = files.located(picture)
                except formats.BAD_RECORD as error:
                    warn(f"Skipped {where}: {formats.cause(error)}.")
                else:
                    seen.add(picture.id)
                    yield picture
        except TooDeep as error:
            raise ScenehopError(f"{path} cannot be read: {error}. Nothing was written.") from error
        except (ijson.JSONError, UnicodeDecodeError) as error:
            reason = str(error).removeprefix("b'").partition("\\n")[0].splitlines()[0]
            raise ScenehopError(f"{path} is not whole, valid JSON in UTF-8 ({reason}). Nothing was written.") from error
    if files.missing:
        warn(f"{len(files.missing):,} of {len(seen):,} pictures are not in {images}, such as {files.missing[0]}.")


def _format(path: Path, rewound: Callable[[], BufferedReader]) -> Callable[[Source], Records]:
    file = rewound()
    if b"\0" in file.read(4):
        raise ScenehopError(f"{path} is not UTF-8 text. If it is JSON, save it as UTF-8.")
    file = rewound()
    for line in islice(iter(lambda: file.readline(LONGEST_LINE), b""), 8):
        try:
            record = parsed(line)
        except ValueError:
            continue
        if isinstance(record, dict) and "id" in record and record.keys() & {"graph", "objects"}:
            return formats.own_lines
    check_nesting(rewound())
    for place, event, key in ijson.parse(rewound(), multiple_values=True):
        if event == "map_key" and (reader := _told_by(place, key)):
            return reader
    raise ScenehopError(f"{path} is none of the formats that Scenehop reads: {_KNOWN}.")


def _told_by(place: str, key: str) -> Callable[[Source], Records] | None:
    """The format that has this key at this place."""
    own = dict.fromkeys(["id", "graph"], formats.own_documents)
    if place == "":
        return {"annotations": formats.coco, "scenes": formats.clevr, **own}.get(key)
    if place == "item":
        return {"image_id": formats.visual_genome, **own}.get(key)
    return formats.gqa if key == "objects" and place != "info" and not place.endswith(".item") else None


class _Files:
    """Finds pictures in a folder, also in sub-folders that the annotations leave out."""

    def __init__(self, folder: Path | None) -> None:
        self.folder, self.missing = folder, list[str]()

    def located(self, picture: Picture) -> Picture:
        name = picture.info.get("file", picture.id)
        if not stays_inside(name):
            raise ValueError(f"{name!r} points outside the folder of pictures")
        found = self._find(name)
        if self.folder and not found:
            self.missing.append(name)
        return replace(picture, info={**picture.info, "file": found}) if found and found != name else picture

    def size(self, name: str) -> tuple[int, int] | None:
        from PIL import Image

        if not (self.folder and stays_inside(name) and (found := self._find(name))):
            return None
        try:
            with Image.open(self.folder / found) as image:
                return image.size
        except (OSError, Image.DecompressionBombError):
            return None

    def _find(self, name: str) -> str | None:
        if self.folder is None:
            return None
        name = name.replace("\\", "/")
        return name if (self.folder / name).is_file() else self._by_name.get(_folded(name.rpartition("/")[2]))

    @cached_property
    def _by_name(self) -> dict[str, Any]:
        """Only names that stand once: a guess between two files could show the wrong picture."""
        paths: dict[str, str | None] = {}
        for parent, _, names in os.walk(self.folder or ""):
            below = Path(parent).relative_to(self.folder or "")
            for name in names:
                paths[_folded(name)] = None if _folded(name) in paths else (below / name).as_posix()
        return paths


def _folded(name: str) -> str:
    """Systems differ in letter case, and in how they store accents."""
    return unicodedata.normalize("NFC", name).casefold()
