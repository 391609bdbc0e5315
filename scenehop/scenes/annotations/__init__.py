"""Annotation files to pictures' graphs. Tells the formats apart by their content, and streams each."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from scenehop.errors import ScenehopError
from scenehop.gallery.store import Picture
from scenehop.json_input import JsonFile, shown
from scenehop.scenes.annotations import formats, own
from scenehop.scenes.annotations.coco import coco
from scenehop.scenes.annotations.files import Files
from scenehop.scenes.annotations.source import BAD_RECORD, Records, Source, cause

Reader = Callable[[Source], Records]

_KNOWN = "COCO, Visual Genome scene graphs, GQA scene graphs, CLEVR scenes or Scenehop's JSON lines"
# The keys that tell a file's reader, or why it has none.
_READERS: dict[str, Reader] = {
    "annotations": coco,
    "scenes": formats.clevr,
    "graph": own.records,
    "objects": own.records,
}
_HINTS = {
    "images": 'It has "images" but no "annotations".',
    "shapes": "It looks like labelme's file for one picture: convert the folder to COCO.",
    "_via_img_metadata": "It looks like a VIA project: export it as COCO.",
    "annotations": "It looks like Label Studio's or Create ML's own JSON: export it as COCO.",
    "annotator": "It looks like Label Studio's own JSON: export it as COCO.",
    "category_id": "It looks like a detector's results, which name neither the pictures nor the categories.",
}


def read(
    path: Path, warn: Callable[[str], None], images: Path | None = None, *, allow_empty: bool = False
) -> Iterator[Picture]:
    """Yields the picture of each good record. A bad record is named through `warn` and skipped.

    A broken file raises ScenehopError, and so does, at its end, one without any label, unless `allow_empty`.
    """
    seen, labelled = set[str](), False
    with JsonFile(path) as file:
        source = Source(file, warn, Files(images))
        for where, convert in _reader(file)(source):
            try:
                picture = convert()
                if picture.id in seen:
                    raise ScenehopError(f"an earlier record has the id {shown(picture.id)}")
                picture = source.files.located(picture)
            except BAD_RECORD as error:
                source.skip(where, cause(error))
            else:
                seen.add(picture.id)
                labelled = labelled or bool(picture.graph.objects)
                yield picture
    source.tell_notes()
    for message in source.files.messages(len(seen)):
        warn(message)
    if not (labelled or (allow_empty and seen)):
        why = source.first_skip or ("None of its pictures has an object." if seen else "It lists no picture.")
        raise ScenehopError(f"No label could be read from {path}, so nothing was written. {why}")


def is_own_format(path: Path) -> bool:
    """Whether a file holds Scenehop's own records, as `export` writes them."""
    try:
        with JsonFile(path) as file:
            return _reader(file) is own.records
    except (ScenehopError, OSError):
        return False


def _reader(file: JsonFile) -> Reader:
    if any(map(own.is_record, file.first_lines())):
        return own.records
    unknown = f"{file.path} is none of the formats that Scenehop reads: {_KNOWN}."
    if file.first_character() not in b"[{":
        raise ScenehopError(f"{unknown} It is not valid JSON. Most labelling tools can export COCO.")
    if file.first_character() == b"[":
        keys = {key for record in islice(file.items("item"), 8) if isinstance(record, dict) for key in record}
        if {"image_id", "objects"} <= keys and not keys & {"id", "graph"}:
            return formats.visual_genome
        if keys & {"graph", "objects"} or own.is_record(dict.fromkeys(keys)):
            return own.records
    else:
        keys = set()
        for place, key in file.keys():  # noqa: SIM118
            if place == "":
                keys.add(key)
                if reader := _READERS.get(key):
                    return reader
            elif key == "objects" and place != "info" and not place.endswith(".item"):
                return formats.gqa
    raise ScenehopError(" ".join([unknown, *islice((hint for key, hint in _HINTS.items() if key in keys), 1)]))
