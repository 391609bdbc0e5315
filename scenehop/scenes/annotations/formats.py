"""One reader for each format. A reader yields, for each record, where it stands and a call that converts it."""

import json
import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from io import BufferedReader
from typing import Any, NamedTuple

import ijson

from scenehop.gallery.store import Picture
from scenehop.graph import Box, Graph, Object, Relation
from scenehop.graph.model import checked_label
from scenehop.json_input import numbered_lines, parsed

Record = dict[str, Any]
Records = Iterator[tuple[str, Callable[[], Picture]]]

BAD_RECORD = ValueError, KeyError, TypeError, AttributeError, IndexError, ArithmeticError
_CROWD = 4  # from this many, COCO's instances of one class become one object with a count
_CLEVR_PREDICATES = {"left": "left of", "right": "right of", "front": "in front of", "behind": "behind"}


class Source(NamedTuple):
    rewound: Callable[[], BufferedReader]
    warn: Callable[[str], None]
    picture_size: Callable[[str], tuple[int, int] | None]

    def items(self, place: str) -> Iterator[tuple[int, Any]]:
        return enumerate(ijson.items(self.rewound(), place, use_float=True, multiple_values=True), 1)


def cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error) if isinstance(error, ValueError) else f"a field has the wrong form ({error})"


def to_line(picture: Picture) -> str:
    """Scenehop's own format."""
    info = {"info": picture.info} if picture.info else {}
    return json.dumps({"id": picture.id, "graph": picture.graph.to_dict()} | info)


def own_lines(source: Source) -> Records:
    def convert(line: bytes) -> Picture:
        return _own(parsed(line))

    return ((f"line {n}", partial(convert, line)) for n, line in numbered_lines(source.rewound()))


def own_documents(source: Source) -> Records:
    """The same records, indented or gathered in a list."""
    is_list = source.rewound().read(4096).lstrip().startswith(b"[")
    return ((f"record {n}", partial(_own, record)) for n, record in source.items("item" if is_list else ""))


def _own(record: Record) -> Picture:
    return Picture(_id(record["id"]), Graph.from_dict(record.get("graph", record)), dict(record.get("info") or {}))


def gqa(source: Source) -> Records:
    def convert(id: str, record: Record) -> Picture:
        size, items = (record["width"], record["height"]), record["objects"]
        objects = {key: (item["name"], item.get("attributes"), _box(_xywh(item), *size)) for key, item in items.items()}
        relations = ((key, r["name"], r["object"]) for key, item in items.items() for r in item.get("relations") or ())
        return Picture(f"{id}.jpg", _graph(objects, relations, f"image {id}", source))

    records = ijson.kvitems(source.rewound(), "", use_float=True)
    return ((f"image {id}", partial(convert, id, record)) for id, record in records)


def visual_genome(source: Source) -> Records:
    def convert(record: Record) -> Picture:
        id = _id(record["image_id"])
        boxes = [_xywh(item) for item in record["objects"]]
        # The file gives no size. Without the picture, the boxes' extent stands in: then only their areas are used.
        size = source.picture_size(f"{id}.jpg") or [max([1, *(box[n] + box[n + 2] for box in boxes)]) for n in (0, 1)]
        objects = {
            _id(item["object_id"]): (item.get("name") or item["names"][0], item.get("attributes"), _box(box, *size))
            for item, box in zip(record["objects"], boxes, strict=True)
        }
        relations = ((r["subject_id"], r["predicate"], r["object_id"]) for r in record.get("relationships") or ())
        return Picture(f"{id}.jpg", _graph(objects, relations, f"image {id}", source))

    return ((f"record {n}", partial(convert, record)) for n, record in source.items("item"))


def clevr(source: Source) -> Records:
    def convert(record: Record) -> Picture:
        id = _id(record["image_filename"])
        objects = {
            str(n): (item["shape"], [item["size"], item["color"], item["material"]], None)
            for n, item in enumerate(record["objects"])
        }
        relations = (
            (other, _CLEVR_PREDICATES[direction], n)  # "left": [[1], …] says that object 1 is left of object 0
            for direction, lists in record.get("relationships", {}).items()
            for n, others in enumerate(lists)
            for other in others
        )
        return Picture(id, _graph(objects, relations, id, source))

    return ((f"scene {n}", partial(convert, record)) for n, record in source.items("scenes.item"))


def coco(source: Source) -> Records:
    """Three passes, as the lists come in any order. Of each instance only six numbers are held."""
    names, numbers = list[str](), dict[str, int]()
    for n, category in source.items("categories.item"):
        try:
            key, name = _id(category["id"]), _label(category["name"], "name")
        except BAD_RECORD as error:
            source.warn(f"Skipped category {n}: {cause(error)}.")
        else:
            numbers[key] = len(names)
            names.append(name)
    if not names:
        source.warn("This COCO file has no categories: it holds captions, perhaps, and not instances.")
        return
    instances: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for n, each in source.items("annotations.item"):
        try:
            if _id(each["category_id"]) not in numbers:
                raise ValueError(f"there is no category {each['category_id']!r}")
            row = numbers[_id(each["category_id"])], int(each.get("iscrowd") or 0), *_checked(each["bbox"])
            instances[_id(each["image_id"])].extend(row)
        except BAD_RECORD as error:
            source.warn(f"Skipped annotation {n}: {cause(error)}.")

    def convert(image: Record) -> Picture:
        rows, boxes, crowds = instances[_id(image["id"])], defaultdict[str, list[Box]](list), set()
        for start in range(0, len(rows), 6):
            boxes[name := names[int(rows[start])]].append(
                _box(rows[start + 2 : start + 6], image["width"], image["height"])
            )
            crowds |= {name} if rows[start + 1] else set()
        objects: list[Object] = []
        for name, each in boxes.items():
            if len(each) < _CROWD and name not in crowds:
                objects += [Object(id, name, (), box) for id, box in enumerate(each, len(objects))]
            else:
                lefts, tops, rights, bottoms = zip(*each, strict=True)
                amount = "many" if name in crowds else str(len(each))
                objects.append(
                    Object(len(objects), name, (amount,), (min(lefts), min(tops), max(rights), max(bottoms)))
                )
        return Picture(_id(image["file_name"]), Graph(tuple(objects)))

    listed = set()
    for n, image in source.items("images.item"):
        listed.add(str(image.get("id")).removesuffix(".0") if isinstance(image, dict) else "")
        yield f"image {n}", partial(convert, image)
    for id in instances.keys() - listed:
        source.warn(f"Skipped the annotations of image {id}: the file does not list it.")


def _graph(
    objects: Mapping[str, tuple[Any, Any, Box | None]],
    relations: Iterable[tuple[Any, Any, Any]],
    where: str,
    source: Source,
) -> Graph:
    """Numbers the objects from 0. Crowd-sourced graphs repeat themselves, so each label is kept once."""
    ids = {key: id for id, key in enumerate(objects)}
    items = []
    for id, (name, attributes, box) in enumerate(objects.values()):
        labels = [attributes] if isinstance(attributes, str) else attributes or ()
        labels = dict.fromkeys(_label(label, "attribute") for label in labels if str(label).strip())
        items.append(Object(id, _label(name, "name"), tuple(labels), box))
    triples: dict[tuple[int, str, int], None] = {}
    for subject, predicate, far in relations:
        a, b = ids.get(str(subject)), ids.get(str(far))
        if a is None or b is None or not str(predicate).strip():
            source.warn(f"Skipped a relation of {where}: it lacks its predicate or one of its objects.")
        else:
            triples[a, _label(predicate, "predicate"), b] = None
    return Graph(tuple(items), tuple(Relation(*triple) for triple in triples))


def _label(text: Any, what: str) -> str:
    return _tidy(text, what) if type(text) is str else checked_label(text, what)


@lru_cache(100_000)
def _tidy(text: str, what: str) -> str:
    return " ".join(checked_label(text, what).lower().split())


def _id(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in (str, int) or not str(value).strip():
        raise ValueError(f"an id or a file name is a text or a whole number, not {value!r}")
    return str(value).strip()


def _xywh(item: Record) -> tuple[float, ...]:
    return _checked((item["x"], item["y"], item["w"], item["h"]))


def _checked(xywh: Sequence[Any]) -> tuple[float, ...]:
    x, y, width, height = map(float, xywh)
    if not (width >= 0 and height >= 0 and math.isfinite(x + y)):
        raise ValueError(f"{list(xywh)} is not the left, top, width and height of a box")
    return x, y, width, height


def _box(xywh: Sequence[float], width: Any, height: Any) -> Box:
    """Boxes that overrun the picture are cut to it."""
    x, y, w, h = xywh
    width, height = float(width), float(height)
    if not (width > 0 and height > 0):
        raise ValueError(f"the picture's size is given as {width:g} by {height:g}")
    left, top, right, bottom = (
        round(min(max(each, 0.0), 1.0), 4) for each in (x / width, y / height, (x + w) / width, (y + h) / height)
    )
    return left, top, right, bottom
