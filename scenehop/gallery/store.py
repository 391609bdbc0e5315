"""A gallery on disk: a manifest that names one folder of flat arrays, which are opened by memory map.

A write fills a new folder, or adds to the ends of the arrays, and then swaps the manifest. So a reader sees the old
gallery or the new one, never a mix.
"""

import json
import math
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenehop.errors import ScenehopError
from scenehop.gallery.ids import composed, text_ids
from scenehop.gallery.manifest import DATA, FORMAT, MANIFEST, Damaged, read_manifest, writing
from scenehop.graph import Graph, Object, Relation
from scenehop.graph.packed import Packed, Packer

UNKNOWN_AREA = 0.1  # of an object without a box
PLACE = "geo"  # the key of a picture's info that holds all that is known of where it was taken
_EXTRA = "extra-"  # before the name of one of `Picture.arrays`, in the manifest
_OPTIONAL = "looks", "presence", _EXTRA  # how the names of the arrays with a row for each picture start
_MEASURES = *_OPTIONAL, "boxes"  # no code uses their numbers as indices
_QUICKLY_READ = 32 << 20  # bytes
_LARGEST_MAPPED = 512 << 20  # bytes of an array of measurements, past which `take` reads its rows from the file
_WORDS = "ids", "names", "attributes", "predicates"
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


class Store(Mapping[str, Graph]):
    """Each picture's graph by its id, and the arrays that ranking reads."""

    def __init__(self, folder: Path, *, thorough: bool = False) -> None:
        """Large arrays of measurements, such as the embeddings, are checked by length alone unless `thorough`."""
        self.folder = folder
        while True:
            self._manifest = read_manifest(folder)
            try:
                self._load(self._manifest, thorough)
                return
            except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
                if not self.is_stale():  # else a writer swapped it meanwhile
                    raise Damaged(f"The gallery {folder} is damaged ({error}). Index it again.") from error

    def _load(self, manifest: dict[str, Any], thorough: bool) -> None:
        self.about: dict[str, Any] = manifest["about"]
        self.version: str = f"{zlib.crc32(json.dumps([self.about, manifest['arrays']]).encode()):08x}"
        self.data = data = self.folder / manifest["data"]
        arrays = {name: _map(data / name, form, thorough) for name, form in manifest["arrays"].items()}
        self.packed = Packed(*(arrays[name] for name in Packed._fields))
        self.sizes, self.scores = arrays["sizes"], arrays["scores"]
        self.looks, self.presence = arrays.get("looks"), arrays.get("presence")
        self.arrays = {name.removeprefix(_EXTRA): each for name, each in arrays.items() if name.startswith(_EXTRA)}
        self._unmapped = {}  # by the array's identity
        for name, each in arrays.items():
            if name.startswith(_OPTIONAL) and each.nbytes > _LARGEST_MAPPED and hasattr(os, "pread"):
                from scenehop.gallery.unmapped import Unmapped  # numba is slow to import

                self._unmapped[id(each)] = Unmapped(data / name, each)
        self._object_ids, self.boxes = arrays["object_ids"], arrays["boxes"]
        self.info_bytes, self.info_ends = arrays["info"], arrays["info_ends"]
        words = arrays["words"].tobytes()
        lines: list[dict[str, list[str]]] = list(map(json.loads, words.splitlines()))
        self.ids, self.names, self.attributes, self.predicates = (
            [word for line in lines for word in line[key]] for key in _WORDS
        )
        self.written_ids = self.ids  # as they were given to `write`, where a file's name need not be text
        self._rows = dict(zip(self.ids, range(len(self.ids)), strict=True))
        if b"\\ud" in words and (as_text := text_ids(self.ids)):
            self.ids = [as_text.get(id, id) for id in self.ids]
            self._rows |= {id: self._rows[name] for name, id in as_text.items()}

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and self._find(id) is not None

    def __getitem__(self, id: str) -> Graph:
        row, packed = self.row(id), self.packed
        first, last = packed.object_starts[row : row + 2].tolist()
        ids, starts = self._object_ids[first:last].tolist(), packed.attribute_starts[first : last + 1].tolist()
        labels = [self.attributes[each] for each in packed.attributes[starts[0] : starts[-1]].tolist()]
        columns = packed.names[first:last].tolist(), self.boxes[first:last].tolist(), self.scores[first:last].tolist()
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
        if (row := self._find(id)) is None:
            raise UnknownPicture(f"This gallery has no picture {id!r}. Its ids look like {self.ids[0]!r}.")
        return row

    def own_id(self, id: str) -> str:
        """An id as this gallery spells it. Every method also takes it with its accents composed or decomposed."""
        return self.ids[self.row(id)]

    def _find(self, id: str) -> int | None:
        if (row := self._rows.get(id)) is not None or not isinstance(id, str) or id.isascii():
            return row
        return self._composed_rows.get(composed(id))

    @cached_property
    def _composed_rows(self) -> dict[str, int]:
        return {composed(id): row for row, id in enumerate(self.ids) if not id.isascii()}

    def take(self, array: NDArray[Any], rows: NDArray[np.int64]) -> NDArray[Any]:
        """`array[rows]` for the looks, the presence or one of `arrays`, without a huge one staying in memory."""
        return self._unmapped[id(array)].take(rows) if id(array) in self._unmapped else array.take(rows, axis=0)

    def info(self, id: str) -> dict[str, Any]:
        row = self.row(id)
        return json.loads(
            self.info_bytes[self.info_ends[row - 1] if row else 0 : self.info_ends[row]].tobytes() or "{}"
        )

    def file(self, id: str) -> str:
        """The path of a picture's file, below the folder of pictures."""
        return self.info(id).get("file", self.written_ids[self.row(id)])

    def record(self, id: str) -> Picture:
        """All that is stored of a picture, ready to be written into another gallery."""
        row = self.row(id)
        rows = np.array([row])
        look, presence = (None if each is None else self.take(each, rows)[0] for each in (self.looks, self.presence))
        arrays = {name: self.take(each, rows)[0] for name, each in self.arrays.items()}
        file = {} if self.ids[row] == self.written_ids[row] else {"file": self.written_ids[row]}
        return Picture(self.ids[row], self[id], file | self.info(id), look, presence, arrays)

    def is_stale(self) -> bool:
        """Whether the folder has been written since it was opened. This store goes on showing what it opened."""
        return read_manifest(self.folder) != self._manifest

    def can_grow(self) -> bool:
        """Whether `append` may add to its files: they are the newest, and no copy shares them through links."""
        data = self.data
        if self.is_stale() or data not in self.folder.glob(DATA) or data.is_symlink():
            return False
        return all(path.stat().st_nlink == 1 and not path.is_symlink() for path in data.iterdir())


class Stored(NamedTuple):
    """A picture in an open store. `write` copies it from the arrays, which is far quicker than writing a Picture."""

    store: Store
    row: int


class UnknownPicture(ScenehopError, KeyError):
    __str__ = Exception.__str__  # KeyError's would quote the message


def size(item: Object) -> float:
    """How much an object's area counts: a thing sixteen times as large matters twice as much."""
    area = (item.box[2] - item.box[0]) * (item.box[3] - item.box[1]) if item.box else UNKNOWN_AREA
    return max(area, 1e-4) ** 0.25


def write(folder: Path, pictures: Iterable[Picture | Stored], about: Mapping[str, Any]) -> int:
    """Replaces the gallery in `folder` with these pictures, and counts them. A failure leaves the old one whole."""
    with writing(folder):
        data = folder / f"data-{uuid.uuid4().hex}"
        data.mkdir()
        try:
            count = (writer := _Writer(data)).add(pictures)
            manifest = writer.finish(about)
        except BaseException:
            shutil.rmtree(data, ignore_errors=True)
            raise
        manifest.replace(folder / MANIFEST)
        for old in set(folder.glob(DATA)) - {data}:
            shutil.rmtree(old, ignore_errors=True)  # Windows refuses while a reader maps it; the next write tries again
    return count


def append(store: Store, pictures: Iterable[Picture], about: Mapping[str, Any]) -> int:
    """Adds pictures to the gallery that `store` has open, and counts them all. What it holds is not written again."""
    with writing(store.folder):
        if not store.can_grow():
            raise ScenehopError(f"The gallery {store.folder} has changed, or shares its files. Index it again.")
        writer = _Writer(store.data, store)
        count = writer.add(pictures)
        writer.finish(about).replace(store.folder / MANIFEST)
    return count


class _Writer:
    """Fills the array files of one data folder piece by piece, from their start or after what `store` holds."""

    def __init__(self, data: Path, store: Store | None = None) -> None:
        self._data, self._packer = data, Packer()
        self._forms: dict[str, dict[str, Any]] = deepcopy(store._manifest["arrays"]) if store else {}
        self._ids = dict.fromkeys(store.written_ids if store else ())
        packer = self._packer
        self._words: list[Mapping[str, object]] = [self._ids, packer.names, packer.attributes, packer.predicates]
        if store:
            self._packer.take()  # the zeros that the `starts` begin with are there already
            for key in _WORDS[1:]:
                getattr(self._packer, key).update({word: n for n, word in enumerate(getattr(store, key))})
        self._old_words = [len(each) for each in self._words]
        self._old = {name: self._length(name) for name in ("names", "attributes", "relations")}

    def add(self, pictures: Iterable[Picture | Stored]) -> int:
        def run(numbered: tuple[int, Picture | Stored]) -> tuple[Store, int] | None:
            """The same for neighbours that were neighbours in one gallery, and None for new pictures."""
            n, picture = numbered
            return (picture.store, picture.row - n) if isinstance(picture, Stored) else None

        for source, neighbours in groupby(enumerate(pictures), run):
            while piece := list(islice(neighbours, _PIECE)):
                self._add_graphs(new := [each for _, each in piece if isinstance(each, Picture)])
                self._add_measures(new)
                if source:
                    self._copy(source[0], first := piece[0][0] + source[1], first + len(piece))
        if not self._ids:
            raise ScenehopError("There is no picture to index, so nothing was written.")
        for name in self._forms:
            if name.startswith(_OPTIONAL) and self._length(name) != len(self._ids):
                raise ScenehopError(f"Some pictures have {name.removeprefix(_EXTRA)} and others have none.")
        return len(self._ids)

    def finish(self, about: Mapping[str, Any]) -> Path:
        """Puts everything on the disk, and returns the manifest, which the caller moves into place."""
        new = {key: [*words][old:] for key, words, old in zip(_WORDS, self._words, self._old_words, strict=True)}
        line = "\n" * bool(self._length("words")) + json.dumps(new)
        self._extend(words=np.frombuffer(line.encode(), np.uint8))
        manifest = {"format": FORMAT, "data": self._data.name, "about": about, "arrays": self._forms}
        (self._data / MANIFEST).write_text(json.dumps(manifest, indent=1), "utf-8")
        for path in self._data.iterdir():
            with path.open("ab") as file:
                os.fsync(file.fileno())
        return self._data / MANIFEST

    def _add_graphs(self, piece: list[Picture]) -> None:
        for picture in piece:
            self._add_id(picture.id)
            self._packer.add(picture.graph)
        packed = self._packer.take()
        packed = packed._replace(
            object_starts=packed.object_starts + self._old["names"],
            attribute_starts=packed.attribute_starts + self._old["attributes"],
            relation_starts=packed.relation_starts + self._old["relations"],
        )
        objects = [item for picture in piece for item in picture.graph.objects]
        info = [json.dumps(picture.info).encode() if picture.info else b"" for picture in piece]
        self._extend(
            **packed._asdict(),
            object_ids=np.array([item.id for item in objects], np.int64),
            boxes=np.array([item.box or (np.nan,) * 4 for item in objects], np.float64).reshape(-1, 4),
            scores=np.array([np.nan if item.score is None else item.score for item in objects], np.float64),
            sizes=np.array([size(item) for item in objects], np.float32),
            info=np.frombuffer(b"".join(info), np.uint8),
            info_ends=self._length("info") + np.cumsum([len(each) for each in info], dtype=np.int64),
        )

    def _add_measures(self, piece: list[Picture]) -> None:
        if looks := [picture.look for picture in piece if picture.look is not None]:
            self._extend(looks=np.array(looks, np.float32))
        if presence := [picture.presence for picture in piece if picture.presence is not None]:
            self._extend(presence=np.array(presence, np.float16))
        for name in dict.fromkeys(name for picture in piece for name in picture.arrays):
            if not name.isidentifier():
                raise ScenehopError(f"An array's name must be one word, not {name!r}.")
            self._extend(**{_EXTRA + name: np.array([each.arrays[name] for each in piece if name in each.arrays])})

    def _add_id(self, id: str) -> None:
        if id in self._ids:
            raise ScenehopError(f"Two pictures have the id {id!r}.")
        self._ids[id] = None

    def _copy(self, store: Store, first: int, last: int) -> None:
        """Adds the rows `first:last` of a store, as the same bytes that their Pictures would give."""
        for id in store.written_ids[first:last]:
            self._add_id(id)

        def span(starts: NDArray[np.int64], name: str) -> tuple[slice, NDArray[np.int64]]:
            """What these starts cover of the store's array `name`, and where each item will end in ours."""
            return slice(starts[0], starts[-1]), starts[1:] - starts[0] + self._length(name)

        def renumbered(labels: NDArray[np.int32], kind: str) -> NDArray[np.int32]:
            theirs, ours = getattr(store, kind), getattr(self._packer, kind)
            return np.array([ours[theirs[label]] for label in labels.tolist()], np.int32)

        packed = store.packed
        objects, object_ends = span(packed.object_starts[first : last + 1], "names")
        attributes, attribute_ends = span(packed.attribute_starts[objects.start : objects.stop + 1], "attributes")
        relations, relation_ends = span(packed.relation_starts[first : last + 1], "relations")
        info, info_ends = span(np.r_[store.info_ends[first - 1] if first else 0, store.info_ends[first:last]], "info")
        triples = packed.relations[relations].copy()
        triples[:, 1] = renumbered(triples[:, 1], "predicates")
        names = renumbered(packed.names[objects], "names")
        labels = renumbered(packed.attributes[attributes], "attributes")
        measures = {"looks": store.looks, "presence": store.presence} | {_EXTRA + k: v for k, v in store.arrays.items()}
        self._extend(
            **Packed(object_ends, names, attribute_ends, labels, relation_ends, triples)._asdict(),
            object_ids=store._object_ids[objects],
            boxes=store.boxes[objects],
            scores=store.scores[objects],
            sizes=store.sizes[objects],
            info=store.info_bytes[info],
            info_ends=info_ends,
            **{name: each[first:last] for name, each in measures.items() if each is not None},
        )
        for name, copied in ("names", names), ("attributes", labels), ("relations", triples):
            self._old[name] += len(copied)  # the packer has not counted these

    def _length(self, name: str) -> int:
        return self._forms[name]["shape"][0] if name in self._forms else 0

    def _extend(self, **pieces: NDArray[Any]) -> None:
        for name, piece in pieces.items():
            form = self._forms.setdefault(name, {"dtype": piece.dtype.str, "shape": [0, *piece.shape[1:]], "crc": 0})
            if (piece.dtype.str, list(piece.shape[1:])) != (form["dtype"], form["shape"][1:]):
                raise ScenehopError(f"The pictures' {name.removeprefix(_EXTRA)} differ in shape or in type.")
            content = piece.tobytes()
            (self._data / name).touch()
            with (self._data / name).open("r+b") as file:
                file.seek(_bytes(form))  # over whatever an append that failed has left
                file.write(content)
            form["shape"][0] += len(piece)
            form["crc"] = zlib.crc32(content, form["crc"])


def _bytes(form: Mapping[str, Any]) -> int:
    return math.prod(form["shape"]) * np.dtype(form["dtype"]).itemsize


def _map(path: Path, form: Mapping[str, Any], thorough: bool) -> NDArray[Any]:
    """Opens one array. Compiled code trusts the graphs' numbers as indices, so those are always checked."""
    length = _bytes(form)
    is_checked = thorough or length <= _QUICKLY_READ or not path.name.startswith(_MEASURES)
    if path.stat().st_size < length or (is_checked and _crc(path, length) != form["crc"]):
        raise ValueError(f"{path.name} is not as it was written")
    content = np.memmap(path, np.uint8, "r", shape=length) if length else np.frombuffer(b"", np.uint8)
    return np.asarray(content).view(form["dtype"]).reshape(form["shape"])


def _crc(path: Path, length: int) -> int:
    """The checksum of a file's first bytes. They are read and not mapped, so that they do not stay in memory."""
    crc = 0
    with path.open("rb") as file:
        while piece := file.read(min(length - file.tell(), 1 << 20)):
            crc = zlib.crc32(piece, crc)
    return crc
