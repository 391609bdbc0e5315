"""The reader for COCO's format, in the dialects of data sets and labelling tools."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from scenehop.errors import ScenehopError
from scenehop.gallery.store import Picture
from scenehop.graph import Box, Graph, Object
from scenehop.json_input import shown
from scenehop.scenes.annotations.boxes import (
    Corners,
    Frame,
    Size,
    frame_of,
    is_swapped,
    outline_box,
    stated_box,
    stated_size,
)
from scenehop.scenes.annotations.source import (
    BAD_RECORD,
    Record,
    Records,
    Source,
    cause,
    checked_id,
    checked_record,
    number,
    tidy_label,
    truth,
)

_CROWD = 4  # from this many, instances of one kind become one object with a count
_LONGEST_ATTRIBUTE = 60  # characters; a longer text is somebody's comment
_NO_BOX = (math.nan,) * 4
_NO_CLASSES = {"_background_", "__background__", "__ignore__"}  # labelme's
_NO_VALUES = {"", "__undefined__", "undefined", "unspecified", "unknown", "none", "n/a", "null"}

_FILE_KEYS = "file_name", "filename", "path", "coco_url", "url", "original_url", "image_url", "flickr_url"
_NAME_KEYS = "category_name", "category", "label"
_CROWD_KEYS = "iscrowd", "is_crowd", "IsGroupOf", "isgroupof"
# The keys that are read, or that hold nothing to search by.
_TOP = frozenset({"images", "annotations", "categories", "info", "licenses", "license", "type", "version"})
_IMAGE = frozenset({"id", "width", "height", "depth", "license", "date_captured", "dataset_id", "extra", *_FILE_KEYS})
_GEOMETRY = "bbox", "bbox_mode", "isbbox", "segmentation", "keypoints", "num_keypoints", "area", "width", "height"
_ANNOTATION = frozenset(
    {"id", "image_id", "category_id", "attributes", "ignore", *_GEOMETRY, *_NAME_KEYS, *_CROWD_KEYS}
)
_BOOKKEEPING = {"track_id", "keyframe", "generated", "difficult", "z_order"}  # among the attributes


class _Kind(NamedTuple):
    name: str
    attributes: tuple[str, ...]


class _Image(NamedTuple):
    where: str
    id: str
    name: str
    size: Size | None


def coco(source: Source) -> Records:
    """Reads the lists one after another, as they come in any order."""
    instances = _Instances(source)
    images = list(_images(source))
    for key, (start, stop) in source.file.parts().items():
        if key not in _TOP and stop - start > len("[]"):
            source.note(f"The key {shown(key)} is not read")
    names = defaultdict[str, set[str]](set)
    for image in images:
        names[image.id].add(image.name)
    for id in sorted(instances.rows.keys() - names.keys()):
        source.skip(f"the annotations of image {shown(id)[1:-1]}", "the file does not list it")
    source.files.names = lambda: (image.name for image in images)
    drawn_upright = any(image.size and is_swapped(instances.boxes(image.id), image.size) for image in images)

    def convert(image: _Image) -> Picture:
        if len(names[image.id]) > 1 and image.id in instances.rows:
            sharing = " and ".join(sorted(names[image.id])[:3])
            raise ScenehopError(f"{sharing} have the same id, {image.id}, so their labels cannot be told apart")
        frame: Frame | None = Frame(1, 1)
        if (boxes := instances.boxes(image.id)) and not instances.in_fractions:
            frame = frame_of(boxes, image.size, source.files.header(image.name), drawn_upright)
        if frame is None:
            source.note("Boxes were left out where neither the file nor a photo gives the size", image.name)
        return source.files.named(image.name, instances.graph(image, frame))

    return ((image.where, partial(convert, image)) for image in images)


def _images(source: Source) -> Iterator[_Image]:
    for n, record in source.numbered("images"):
        try:
            source.note_unread(record, _IMAGE, f"image {n}")
            name = checked_id(next(filter(None, map(record.get, _FILE_KEYS)), None) or record["file_name"])
            size = stated_size(record.get("width"), record.get("height"))
            yield _Image(f"image {n}", checked_id(record["id"]), name, size)
        except BAD_RECORD as error:
            source.skip(f"image {n}", cause(error))


def _categories(source: Source) -> dict[str, set[str]]:
    """The names of each id. A file that was merged from several may give one id to more than one."""
    names = defaultdict(set)
    for n, record in source.numbered("categories"):
        try:
            name = checked_record(record)["name"]
            names[checked_id(record["id"])].add(tidy_label(str(name) if type(name) is int else name, "name"))
        except BAD_RECORD as error:
            source.skip(f"category {n}", cause(error))
    return dict(names)


class _Instances:
    """Every annotation of a file, by its image's id. Of each, six numbers are held: its kind, crowd flag and box."""

    def __init__(self, source: Source) -> None:
        self.rows: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._source, self._categories = source, _categories(source)
        self._kinds: list[_Kind] = []
        self._numbers: dict[_Kind, int] = {}
        self._empty: list[tuple[str, str, int]] = []
        self._extent = 0.0  # of all boxes
        for n, record in source.numbered("annotations"):
            self._read(record, f"annotation {n}")
        # Where no box has a size, they are labels of whole pictures. Otherwise they are stray clicks.
        for where, image, kind in self._empty:
            if self._extent:
                source.skip(f"{where}, a {self._kinds[kind].name} in image {image}", "its box is empty")
            else:
                self.rows[image].extend((kind, False, *_NO_BOX))
        self.in_fractions = 0 < self._extent <= 1.001
        if self.in_fractions:
            source.note("No box is larger than a pixel, so all were read as fractions: left, top, width, height")

    def boxes(self, image: str) -> list[Corners]:
        return [box for _, _, box in self._of(image) if box]

    def graph(self, image: _Image, frame: Frame | None) -> Graph:
        boxes, crowds = defaultdict[_Kind, list[Box | None]](list), set()
        for kind, is_crowd, corners in self._of(image.id):
            boxes[kind].append(box := frame.fractions(corners) if frame and corners else None)
            if frame and corners and not box:
                self._source.note("A box lies outside its picture, so its label was kept without it", image.name)
            if is_crowd:
                crowds.add(kind)
        objects: list[Object] = []
        for kind, each in boxes.items():
            if len(each) < _CROWD and kind not in crowds:
                objects += [Object(id, *kind, box) for id, box in enumerate(each, len(objects))]
            else:
                amount = "many" if kind in crowds else str(len(each))
                objects.append(Object(len(objects), kind.name, (amount, *kind.attributes), _around(each)))
        return Graph(tuple(objects))

    def _of(self, image: str) -> Iterator[tuple[_Kind, bool, Corners | None]]:
        numbers = iter(self.rows.get(image, ()))
        for kind, is_crowd, left, top, right, bottom in zip(*[numbers] * 6, strict=True):
            yield self._kinds[int(kind)], bool(is_crowd), None if math.isnan(left) else (left, top, right, bottom)

    def _read(self, record: Any, where: str) -> None:
        is_dict = isinstance(record, dict)
        if is_dict and "caption" in record and not self._categories:
            raise ScenehopError(
                f"{self._source.file.path} holds COCO's captions, which have no labels, so nothing was written. "
                "Index the file of instances."
            )
        if is_dict and "id" in record:
            where = f"{where} (id {record['id']!s:.40})"
        try:
            image = checked_id(checked_record(record)["image_id"])
            if isinstance(record.get("segments_info"), list):  # panoptic
                for n, segment in enumerate(record["segments_info"], 1):
                    self._read(checked_record(segment) | {"image_id": image}, f"segment {n} of {where}")
            else:
                self._add(record, image, where)
        except BAD_RECORD as error:
            self._source.skip(where, cause(error))

    def _add(self, record: Record, image: str, where: str) -> None:
        if (name := self._name(record)) in _NO_CLASSES:
            return
        self._source.note_unread(record, _ANNOTATION, where)
        given = record.get("attributes")
        kind = _Kind(name, tuple(dict.fromkeys(self._attributes(given, where))) if given else ())
        if (kind_number := self._numbers.setdefault(kind, len(self._kinds))) == len(self._kinds):
            self._kinds.append(kind)
        box = stated_box(record.get("bbox"), has_size=record.get("bbox_mode") != 0)  # Detectron2's 0 is for corners
        if is_empty := not box or box[:2] == box[2:]:
            outline = outline_box(record.get("segmentation"), record.get("keypoints"))
            is_empty = bool(box) and not outline and not number(record.get("area"))
            box = outline
            if not (box or is_empty) and record.get("bbox"):
                self._source.note("A box cannot be read, so its label was kept without it", where)
        if is_empty:
            self._empty.append((where, image, kind_number))
        else:
            self._extent = max(self._extent, *box[2:]) if box else self._extent
            self.rows[image].extend((kind_number, _is_crowd(record), *(box or _NO_BOX)))

    def _name(self, record: Record) -> str:
        id = record.get("category_id")
        names = self._categories.get(checked_id(id), ()) if id is not None else ()
        if len(names) == 1:
            return next(iter(names))
        for key in _NAME_KEYS:
            if isinstance(record.get(key), str):
                return tidy_label(record[key], "name")
        if names:
            raise ScenehopError(f"the categories {' and '.join(sorted(names))} have the same id, {id}")
        raise KeyError("category_id") if id is None else ScenehopError(f"there is no category {shown(id)}")

    def _attributes(self, given: Any, where: str) -> Iterator[str]:
        """Each word among CVAT's attributes, and the name of each flag that is set."""
        for key, value in _pairs(given):
            word = " ".join(value.lower().split()) if isinstance(value, str) else ""
            if not value or key in _BOOKKEEPING or key in _CROWD_KEYS or truth(value) is False:
                continue
            if key and (value is True or word in ("true", "yes")):
                yield tidy_label(key.removeprefix("is_").replace("_", " "), "attribute")
            elif not isinstance(value, str) or number(word) is not None or len(word) > _LONGEST_ATTRIBUTE:
                self._source.note(f"The attribute {shown(key or value)} is no word or flag, and is not read", where)
            elif word not in _NO_VALUES:
                yield word


def _pairs(attributes: Any) -> Iterator[tuple[str, Any]]:
    """The names and values of attributes, which are an object, or a list of texts or of {"name", "value"}."""
    if isinstance(attributes, dict):
        for key, value in attributes.items():
            yield from ((key, each) for each in (value if isinstance(value, list) else [value]))
    else:
        for each in attributes if isinstance(attributes, list) else [attributes]:
            is_pair = isinstance(each, dict) and "name" in each
            yield (str(each["name"]), each.get("value", True)) if is_pair else ("", each)


def _is_crowd(record: Record) -> bool:
    attributes = record.get("attributes")
    if isinstance(attributes, dict):
        if "occluded" in attributes and isinstance(record.get("segmentation"), dict):
            return False  # CVAT marks every mask that was drawn with the brush as a crowd
        record = record | attributes
    return any(map(truth, filter(None, map(record.get, _CROWD_KEYS))))


def _around(boxes: list[Box | None]) -> Box | None:
    if not any(boxes):
        return None
    lefts, tops, rights, bottoms = zip(*filter(None, boxes), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
