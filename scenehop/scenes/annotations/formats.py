"""Readers for the scene graphs of GQA, Visual Genome and CLEVR."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from scenehop.gallery.store import Picture
from scenehop.graph import Box, Graph, Object, Relation
from scenehop.scenes.annotations.boxes import Frame, checked_size, frame_of, stated_box
from scenehop.scenes.annotations.source import Record, Records, Source, checked_id, tidy_label

_CLEVR_PREDICATES = {"left": "left of", "right": "right of", "front": "in front of", "behind": "behind"}
# The keys that are read, or that hold nothing to search by.
_GQA_IMAGE = frozenset({"width", "height", "objects"})
_GQA_OBJECT = frozenset({"name", "attributes", "relations", *"xywh"})
_GENOME_IMAGE = frozenset({"image_id", "image_url", "url", "width", "height", "objects", "relationships"})
_GENOME_OBJECT = frozenset({"object_id", "merged_object_ids", "name", "names", "synsets", "attributes", *"xywh"})


def gqa(source: Source) -> Records:
    def convert(id: str, record: Record) -> Picture:
        source.note_unread(record, _GQA_IMAGE, f"image {id}")
        frame, items = Frame(*checked_size(record["width"], record["height"])), record["objects"]
        objects = {}
        for key, item in items.items():
            source.note_unread(item, _GQA_OBJECT, f"image {id}")
            objects[key] = item["name"], item.get("attributes"), (box := stated_box(item)) and frame.fractions(box)
        relations = ((key, r["name"], r["object"]) for key, item in items.items() for r in item.get("relations") or ())
        return Picture(f"{id}.jpg", _graph(objects, relations, f"image {id}", source))

    return ((f"image {id}", partial(convert, id, record)) for id, record in source.file.pairs())


def visual_genome(source: Source) -> Records:
    def convert(record: Record) -> Picture:
        id = checked_id(record["image_id"])
        source.note_unread(record, _GENOME_IMAGE, f"image {id}")
        boxes = [stated_box(item) for item in record["objects"]]
        known = [box for box in boxes if box]
        # The file gives no size. Without the picture, the boxes' extent stands in: then only their areas are used.
        extent = Frame(max([1, *(box[2] for box in known)]), max([1, *(box[3] for box in known)]))
        frame = frame_of(known, None, source.files.header(f"{id}.jpg")) or extent
        objects = {}
        for item, box in zip(record["objects"], boxes, strict=True):
            source.note_unread(item, _GENOME_OBJECT, f"image {id}")
            name = item.get("name") or item["names"]
            name = name[0] if isinstance(name, list) and name else name
            objects[checked_id(item["object_id"])] = name, item.get("attributes"), box and frame.fractions(box)
        relations = ((r["subject_id"], r["predicate"], r["object_id"]) for r in record.get("relationships") or ())
        return Picture(f"{id}.jpg", _graph(objects, relations, f"image {id}", source))

    return ((f"record {n}", partial(convert, record)) for n, record in enumerate(source.file.items("item"), 1))


def clevr(source: Source) -> Records:
    def convert(record: Record) -> Picture:
        id = checked_id(record["image_filename"])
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

    return ((f"scene {n}", partial(convert, record)) for n, record in source.numbered("scenes"))


def _graph(
    objects: Mapping[str, tuple[Any, Any, Box | None]],
    relations: Iterable[tuple[Any, Any, Any]],
    where: str,
    source: Source,
) -> Graph:
    """Makes a graph whose objects are numbered from 0. Crowd-sourced graphs repeat labels; each is kept once."""
    ids = {key: id for id, key in enumerate(objects)}
    items = []
    for id, (name, attributes, box) in enumerate(objects.values()):
        labels = [attributes] if isinstance(attributes, str) else attributes or ()
        labels = dict.fromkeys(tidy_label(label, "attribute") for label in labels if str(label).strip())
        items.append(Object(id, tidy_label(name, "name"), tuple(labels), box))
    triples: dict[tuple[int, str, int], None] = {}
    for subject, predicate, far in relations:
        a, b = ids.get(str(subject)), ids.get(str(far))
        if a is None or b is None or not str(predicate).strip():
            source.skip(f"a relation of {where}", "it lacks its predicate or one of its objects")
        else:
            triples[a, tidy_label(predicate, "predicate"), b] = None
    return Graph(tuple(items), tuple(Relation(*triple) for triple in triples))
