"""A gallery on disk: a manifest that names one folder of flat arrays, which are opened by memory map.

A write fills a new folder and then swaps the manifest, so a reader sees the old gallery or the new one, never a mix.
"""

import json
import math
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from numpy.typing import NDArray

from scenehop.errors import ScenehopError
from scenehop.graph import Graph, Object, Relation
from scenehop.graph.packed import Packed, Packer

FORMAT = 1
MANIFEST = "gallery.json"
UNKNOWN_AREA = 0.1  # of an object without a box
PLACE = "geo"  # the key of a picture's info that holds all that is known of where it was taken
_EXTRA = "extra-"  # before the name of one of `Picture.arrays`, in the manifest
_LOCK = "writer.lock"
_PIECE = 500  # pictures held in memory while writing


@dataclass(frozen=True, slots=True)
class Picture:
    """Either every picture of a gallery has a look, or none has; the same goes for presence and for each array."""

    id: str
    graph: Graph
    info: Mapping[str, Any] = field(default_factory=dict)  # anything that JSON holds
    look: NDArray[np.floating] | None = None  # the picture's embedding, of unit length
    presence: NDArray[np.floating] | None = None  # the probability of each name in about["vocabulary"]
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # each has one shape and dtype in a gallery

    def without_place(self) -> "Picture":
        """A copy that may leave its owner's machine, as in a Space or a study: it has no coordinates or place names."""
        return replace(self, info={key: value for key, value in self.info.items() if key != PLACE})


class Store(Mapping[str, Graph]):
    """Each picture's graph by its id, and the arrays that ranking reads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        while True:
            manifest = _read_manifest(folder)
            try:
                self._load(manifest)
                return
            except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
                if _read_manifest(folder) == manifest:  # else a writer swapped it meanwhile
                    raise ScenehopError(f"The gallery {folder} is damaged ({error}). Index it again.") from error

    def _load(self, manifest: dict[str, Any]) -> None:
        self.about: dict[str, Any] = manifest["about"]
        self.version: str = f"{zlib.crc32(json.dumps([self.about, manifest['arrays']]).encode()):08x}"
        arrays = {
            name: _map(self.folder / manifest["data"] / name, **form) for name, form in manifest["arrays"].items()
        }
        self.packed = Packed(*(arrays[name] for name in Packed._fields))
        self.sizes, self.scores = arrays["sizes"], arrays["scores"]
        self.looks, self.presence = arrays.get("looks"), arrays.get("presence")
        self.arrays = {name.removeprefix(_EXTRA): each for name, each in arrays.items() if name.startswith(_EXTRA)}
        self._object_ids, self._boxes = arrays["object_ids"], arrays["boxes"]
        self._info, self._info_ends = arrays["info"], arrays["info_ends"]
        words: dict[str, list[str]] = json.loads(arrays["words"].tobytes())
        self.ids, self.names, self.attributes, self.predicates = (
            words[key] for key in ("ids", "names", "attributes", "predicates")
        )
        self._rows = dict(zip(self.ids, range(len(self.ids)), strict=True))
        self._data = manifest["data"]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __contains__(self, id: object) -> bool:
        return id in self._rows

    def __getitem__(self, id: str) -> Graph:
        row, packed = self.row(id), self.packed
        first, last = packed.object_starts[row : row + 2].tolist()
        ids, starts = self._object_ids[first:last].tolist(), packed.attribute_starts[first : last + 1].tolist()
        labels = [self.attributes[each] for each in packed.attributes[starts[0] : starts[-1]].tolist()]
        columns = packed.names[first:last].tolist(), self._boxes[first:last].tolist(), self.scores[first:last].tolist()
        objects = tuple(
            Object(
                ids[n],
                self.names[name],
                tuple(labels[starts[n] - starts[0] : starts[n + 1] - starts[0]]),
                None if math.isnan(box[0]) else tuple(box),
                None if math.isnan(score) else score,
            )
            for n, (name, box, score) in enumerate(zip(*columns, strict=True))
        )
        relations = packed.relations[packed.relation_starts[row] : packed.relation_starts[row + 1]].tolist()
        return Graph(objects, tuple(Relation(ids[s], self.predicates[p], ids[o]) for s, p, o in relations))

    __hash__ = object.__hash__
    __eq__ = object.__eq__  # Mapping's would read every graph

    def row(self, id: str) -> int:
        if id not in self._rows:
            raise UnknownPicture(f"This gallery has no picture {id!r}. Its ids look like {self.ids[0]!r}.")
        return self._rows[id]

    def info(self, id: str) -> dict[str, Any]:
        row = self.row(id)
        return json.loads(self._info[self._info_ends[row - 1] if row else 0 : self._info_ends[row]].tobytes() or "{}")

    def record(self, id: str) -> Picture:
        """All that is stored of a picture, ready to be written into another gallery."""
        row = self.row(id)
        look, presence = (None if each is None else each[row] for each in (self.looks, self.presence))
        return Picture(id, self[id], self.info(id), look, presence, {k: v[row] for k, v in self.arrays.items()})

    def is_stale(self) -> bool:
        """Whether the folder has been written since it was opened. This store goes on showing what it opened."""
        return _read_manifest(self.folder).get("data") != self._data


class UnknownPicture(ScenehopError, KeyError):
    __str__ = Exception.__str__  # KeyError's would quote the message


def pictures_in(folder: Path) -> int:
    """From the manifest alone, as opening a gallery reads all of it."""
    return _read_manifest(folder)["arrays"]["info_ends"]["shape"][0]


def size(item: Object) -> float:
    """How much an object's area counts: a thing sixteen times as large matters twice as much."""
    area = (item.box[2] - item.box[0]) * (item.box[3] - item.box[1]) if item.box else UNKNOWN_AREA
    return max(area, 1e-4) ** 0.25


@contextmanager
def writing(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Claims `folder` for one writer. Its holder may call `write` any number of times."""
    if (folder / MANIFEST).exists():
        _read_manifest(folder, damaged_is_fine=True)
    elif folder.exists() and not (folder / _LOCK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise ScenehopError(f"{folder} holds something that is not a gallery. Choose a new or an empty folder.")
    lock = filelock.FileLock(folder.resolve() / _LOCK, is_singleton=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=-1 if wait else 0)
    except filelock.Timeout:
        raise ScenehopError(f"Another program is writing the gallery {folder}. Try again when it has ended.") from None
    except OSError as error:
        raise ScenehopError(f"The gallery {folder} cannot be written: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def write(folder: Path, pictures: Iterable[Picture], about: Mapping[str, Any]) -> int:
    """Replaces the gallery in `folder` with these pictures, and counts them. A failure leaves the old one whole."""
    with writing(folder):
        data = folder / f"data-{uuid.uuid4().hex}"
        data.mkdir()
        try:
            arrays = _Arrays(data)
            count = _fill(arrays, iter(pictures))
            manifest = {"format": FORMAT, "data": data.name, "about": about, "arrays": arrays.forms}
            (data / MANIFEST).write_text(json.dumps(manifest, indent=1), "utf-8")
            for path in data.iterdir():
                with path.open("ab") as file:
                    os.fsync(file.fileno())
        except BaseException:
            shutil.rmtree(data, ignore_errors=True)
            raise
        (data / MANIFEST).replace(folder / MANIFEST)
        for old in set(folder.glob("data-" + "[0-9a-f]" * 32)) - {data}:
            shutil.rmtree(old, ignore_errors=True)  # Windows refuses while a reader maps it; the next write tries again
    return count


class _Arrays:
    """Array files that grow piece by piece."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.forms: dict[str, dict[str, Any]] = {}

    def extend(self, **pieces: NDArray[Any]) -> None:
        for name, piece in pieces.items():
            form = self.forms.setdefault(name, {"dtype": piece.dtype.str, "shape": [0, *piece.shape[1:]], "crc": 0})
            if (piece.dtype.str, list(piece.shape[1:])) != (form["dtype"], form["shape"][1:]):
                raise ScenehopError(f"The pictures' {name.removeprefix(_EXTRA)} differ in shape or in type.")
            content = piece.tobytes()
            form["shape"][0] += len(piece)
            form["crc"] = zlib.crc32(content, form["crc"])
            with (self.folder / name).open("ab") as file:
                file.write(content)


def _fill(arrays: _Arrays, pictures: Iterator[Picture]) -> int:
    packer, ids, info_length = Packer(), dict[str, None](), 0
    while piece := list(islice(pictures, _PIECE)):
        for picture in piece:
            if picture.id in ids:
                raise ScenehopError(f"Two pictures have the id {picture.id!r}.")
            ids[picture.id] = None
            packer.add(picture.graph)
        objects = [item for picture in piece for item in picture.graph.objects]
        info = [json.dumps(picture.info).encode() if picture.info else b"" for picture in piece]
        info_ends = info_length + np.cumsum([len(each) for each in info], dtype=np.int64)
        info_length = info_ends[-1]
        arrays.extend(
            **packer.take()._asdict(),
            object_ids=np.array([item.id for item in objects], np.int64),
            boxes=np.array([item.box or (np.nan,) * 4 for item in objects], np.float64).reshape(-1, 4),
            scores=np.array([np.nan if item.score is None else item.score for item in objects], np.float64),
            sizes=np.array([size(item) for item in objects], np.float32),
            info=np.frombuffer(b"".join(info), np.uint8),
            info_ends=info_ends,
        )
        if looks := [picture.look for picture in piece if picture.look is not None]:
            arrays.extend(looks=np.array(looks, np.float32))
        if presence := [picture.presence for picture in piece if picture.presence is not None]:
            arrays.extend(presence=np.array(presence, np.float16))
        for name in dict.fromkeys(name for picture in piece for name in picture.arrays):
            if not name.isidentifier():
                raise ScenehopError(f"An array's name must be one word, not {name!r}.")
            arrays.extend(**{_EXTRA + name: np.array([each.arrays[name] for each in piece if name in each.arrays])})
    if not ids:
        raise ScenehopError("There is no picture to index, so nothing was written.")
    for name, form in arrays.forms.items():
        if name.startswith(("looks", "presence", _EXTRA)) and form["shape"][0] != len(ids):
            raise ScenehopError(f"Some pictures have {name.removeprefix(_EXTRA)} and others have none.")
    words: dict[str, Iterable[str]] = {
        "ids": ids,
        "names": packer.names,
        "attributes": packer.attributes,
        "predicates": packer.predicates,
    }
    arrays.extend(words=np.frombuffer(json.dumps({key: [*each] for key, each in words.items()}).encode(), np.uint8))
    return len(ids)


def _read_manifest(folder: Path, *, damaged_is_fine: bool = False) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise ScenehopError(f"{folder} is not a gallery: it has no {MANIFEST}. `scenehop index` makes one.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        if damaged_is_fine and (folder / _LOCK).exists():
            return {}
        raise ScenehopError(f"The gallery {folder} is damaged ({MANIFEST} is unreadable). Index it again.") from error
    if newer:
        raise ScenehopError(
            f"The gallery {folder} has format {manifest['format']}, from a newer Scenehop; this one reads up to "
            f"{FORMAT}. Upgrade Scenehop."
        )
    return manifest


def _map(path: Path, dtype: str, shape: list[int], crc: int) -> NDArray[Any]:
    """Compiled code trusts these numbers as indices, so they are checked first."""
    content = np.memmap(path, np.uint8, "r") if path.stat().st_size else np.frombuffer(b"", np.uint8)
    if zlib.crc32(content.data) != crc:
        raise ValueError(f"{path.name} is not as it was written")
    return np.asarray(content).view(dtype).reshape(shape)
