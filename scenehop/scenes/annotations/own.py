"""Scenehop's own records: writing them, and reading them as people's scripts write them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from scenehop.errors import ScenehopError
from scenehop.gallery import dates
from scenehop.gallery.store import Picture
from scenehop.graph import Graph
from scenehop.json_input import shown
from scenehop.scenes.annotations.boxes import Frame, fit, stated_box, stated_size
from scenehop.scenes.annotations.source import (
    BAD_RECORD,
    Record,
    Records,
    Source,
    checked_id,
    checked_record,
    number,
)

_LARGEST_FRACTION = 1.5  # a box with a larger number is in pixels


def _keys(*rows: str) -> dict[str, str]:
    """Maps each word of a row to the row's first: other people's keys to ours."""
    return {word: row.split()[0] for row in rows for word in row.split()}


_RELATIONS = "relations relationships relation edges triples triplets"
_GRAPH = _keys("objects nodes", _RELATIONS)
_RECORD = _GRAPH | _keys(
    "id", "graph scene_graph", "info", "file file_name filename image path", "taken", "width", "height"
)
_OBJECT = _keys(
    "id object_id", "name label class category", "attributes attribute attrs", "box", "bbox", "score confidence"
)
_RELATION = _keys("subject subject_id source from", "predicate relation name label type", "object object_id target to")


def to_line(picture: Picture) -> str:
    """A picture as one line of JSON, which `records` reads back unchanged."""
    info = {"info": picture.info} if picture.info else {}
    return json.dumps({"id": picture.id, "graph": picture.graph.to_dict()} | info)


def is_record(record: Record) -> bool:
    keys = {_RECORD.get(key) for key in record}
    return bool(keys & {"id", "file"} and keys & {"graph", "objects"})


def records(source: Source) -> Records:
    reader = _Reader(source)
    source.files.names = reader.file_names
    return ((where, partial(reader.picture, record, where)) for where, record in source.file.records())


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source

    def picture(self, parse: Callable[[], Any], where: str) -> Picture:
        record = self._with_our_keys(parse(), _RECORD, where)
        id, info = _id_and_info(record)
        graph: Record = {key: record[key] for key in ("objects", "relations") if key in record}
        if isinstance(record.get("graph"), dict):
            graph |= self._with_our_keys(record["graph"], _GRAPH, where)
        if isinstance(objects := graph["objects"], list):
            size = partial(self._size, info | record, info.get("file", id))
            graph["objects"] = [self._object(each, n, size, where) for n, each in enumerate(objects)]
        if isinstance(relations := graph.get("relations"), list):
            graph["relations"] = [self._relation(each, where) for each in relations]
        return Picture(id, Graph.from_dict(graph), self._dated(info, where) if "taken" in info else info)

    def file_names(self) -> Iterator[str]:
        return (name for id, info in self._all() if isinstance(name := info.get("file", id), str))

    def _with_our_keys(self, record: Any, keys: Mapping[str, str], where: str) -> Record:
        ours = {}
        for key, value in checked_record(record).items():
            if (own := keys.get(key)) == key or (own and own not in record and own not in ours):
                ours[own] = value
            elif value and key != "id":
                self._source.note(f"The key {shown(key)} is not read", where)
        return ours

    def _object(self, given: Any, position: int, size: Callable[[], Frame | None], where: str) -> Record:
        item = self._with_our_keys({"name": given} if isinstance(given, str) else given, _OBJECT, where)
        item.setdefault("id", position)
        if isinstance(attributes := item.get("attributes"), str | int):
            item["attributes"] = [attributes] if str(attributes).strip() else []
        if isinstance(score := item.get("score"), str) and number(score) is not None:
            item["score"] = number(score)
        if item.get("box") or item.get("bbox"):
            item["box"] = self._box(item, size, where)
        else:
            item.pop("box", None)
        return item

    def _box(self, item: Record, size: Callable[[], Frame | None], where: str) -> list[float] | None:
        """Cuts fractions that overrun the picture, and turns pixels into fractions. Any other box is named."""
        given = item.get("box") or item["bbox"]
        is_ours = bool(item.get("box")) or isinstance(given, dict)  # "bbox" may as well be left, top, width, height
        box = stated_box(given, has_size=False)
        if box and not (isinstance(given, list) and len(given) == 4 and list(box) != list(map(number, given))):
            if max(box) <= _LARGEST_FRACTION:
                if not is_ours:
                    self._source.note("The key 'bbox' was read as left, top, right and bottom", where)
                return [min(max(each, 0.0), 1.0) for each in box]
            if is_ours and (frame := size()) and fit([box], frame[:2]) and (fractions := frame.fractions(box)):
                self._source.note("Boxes were read as left, top, right and bottom in pixels", where)
                return list(fractions)
        key = "box" if item.get("box") else "bbox"
        self._source.note(f"A {key} is not left, top, right and bottom as fractions, and was left out", where)
        return None

    def _size(self, record: Record, name: Any) -> Frame | None:
        if size := stated_size(record.get("width"), record.get("height")):
            return Frame(*size)
        photo = self._source.files.header(str(name))
        return photo and Frame(*photo.size)

    def _relation(self, given: Any, where: str) -> Record:
        if isinstance(given, list) and len(given) == 3:
            return dict(zip(("subject", "predicate", "object"), given, strict=True))
        return self._with_our_keys(given, _RELATION, where)

    def _dated(self, info: Record, where: str) -> Record:
        """The info with `taken` in ISO form. A date that cannot be read moves to `taken_as_written`."""
        if (written := info["taken"]) in (None, ""):
            return info
        readings = dates.readings(written)
        if len(readings) > 1 and (order := self._orders.get(dates.separator(written))) in readings:
            readings = {order: readings[order]}
        if len(readings) > 1 and (usual := dates.iso_date(written)):
            self._source.note("Ambiguous dates with full stops were read day first", f"{where}: {shown(written)}")
            return info | {"taken": usual}
        if len(readings) == 1:
            return info | {"taken": next(iter(readings.values()))}
        fault = "is ambiguous" if readings else "cannot be read as a day"
        advice = "so its picture has none. Write it as year-month-day"
        self._source.note(f"A date {fault}, {advice}", f"{where}: {shown(written)}")
        return {"taken_as_written" if key == "taken" else key: value for key, value in info.items()}

    @cached_property
    def _orders(self) -> dict[str, str]:
        """For each separator, the order of day and month if the file's dates agree on it, as 25/12/2019 can show."""
        orders = defaultdict[str, set[str]](set)
        for _, info in self._all():
            if len(readings := dates.readings(info.get("taken"))) == 1:
                orders[dates.separator(info["taken"])] |= readings.keys() - {dates.PLAIN}
        return {separator: found.pop() for separator, found in orders.items() if len(found) == 1}

    def _all(self) -> list[tuple[str, Record]]:
        """Every record's id, file and date, read in the middle of the main pass. That pass names the bad ones."""
        found: list[tuple[str, Record]] = []
        with self._source.file.interrupted(), suppress(*BAD_RECORD):
            for _, parse in self._source.file.records():
                with suppress(*BAD_RECORD):
                    given = parse()
                    id, info = _id_and_info({_RECORD.get(key, key): value for key, value in given.items()} | given)
                    found.append((id, {key: info[key] for key in ("file", "taken") if key in info}))
        return found


def _id_and_info(record: Record) -> tuple[str, Record]:
    id = checked_id(record["file"] if "id" not in record and "file" in record else record["id"])
    if not isinstance(info := record.get("info") or {}, dict):
        raise ScenehopError(f'"info" must be a JSON object, not {shown(info)}')
    beside = {key: record[key] for key, empty in (("file", id), ("taken", "")) if record.get(key) not in (None, empty)}
    return id, beside | info
