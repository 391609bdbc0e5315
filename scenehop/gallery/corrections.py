"""What a user has corrected in a gallery. It is kept beside the arrays, and laid over each later indexing."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scenehop.errors import ScenehopError
from scenehop.gallery.confidences import Confidences
from scenehop.gallery.store import Picture
from scenehop.graph import Graph

FILE = "corrections.jsonl"


@dataclass(frozen=True, slots=True)
class Correction:
    id: str  # as the picture was written to the gallery
    graph: Graph
    was: Graph  # before any correction
    info: Mapping[str, Any] = field(default_factory=dict)  # the entries that were changed
    digest: str | None = None  # of a parsed photo's file, by which the correction follows it when it moves
    pixels: str | None = None  # of its pixels, which stay the same when a program edits its tags

    def over(self, picture: Picture, confidences: Confidences) -> Picture:
        if self.graph != self.was:
            picture = confidences.corrected(picture, self.graph, self.was)
        return replace(picture, info={**picture.info, **self.info})

    def to_line(self) -> str:
        graphs = {"graph": self.graph.to_dict(), "was": self.was.to_dict()}
        return json.dumps({"id": self.id, **graphs, "info": self.info, "digest": self.digest, "pixels": self.pixels})


def load(gallery: Path) -> list[Correction]:
    if not (gallery / FILE).exists():
        return []
    try:
        lines = map(json.loads, (gallery / FILE).read_bytes().splitlines())
        return [Correction(**line | {key: Graph.from_dict(line[key]) for key in ("graph", "was")}) for line in lines]
    except (ValueError, KeyError, TypeError) as error:
        raise ScenehopError(f"{gallery / FILE} is damaged ({error}). Mend it, or delete it to lose them.") from error


def save(gallery: Path, corrections: Iterable[Correction]) -> None:
    """Replaces the stored corrections at one stroke. The caller holds the gallery's lock."""
    if not (text := "".join(f"{each.to_line()}\n" for each in corrections)):
        (gallery / FILE).unlink(missing_ok=True)
        return
    with (new := gallery / f"{FILE}.new").open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    new.replace(gallery / FILE)


def over_source(
    pictures: Iterable[Picture], stored: dict[str, Correction], confidences: Confidences, warn: Callable[[str], None]
) -> Iterator[Picture]:
    """An annotation file's pictures, corrected. A graph that the file has changed since stands, and leaves `stored`."""
    for picture in pictures:
        if (correction := stored.get(picture.id)) and picture.graph not in (correction.was, correction.graph):
            warn(f"{picture.id!r} has changed in its source since it was corrected, so the source's graph stands.")
            del stored[picture.id]
        yield stored[picture.id].over(picture, confidences) if picture.id in stored else picture


def follow(corrections: list[Correction], digests: Mapping[str, str], folder: Path) -> list[Correction]:
    """The corrections, each with the id and the digest that its photo has now. One whose photo is gone is unchanged."""
    taken = by_id(corrections, digests)
    free = {digest: id for id, digest in digests.items() if id not in taken} if len(taken) < len(corrections) else {}

    def followed(old: Correction) -> Correction:
        if taken.get(old.id) is old:
            return old
        if old.digest in free:
            return replace(old, id=free.pop(old.digest))
        if old.id in digests and old.id not in taken and old.pixels and old.pixels == pixel_digest(folder / old.id):
            return replace(old, digest=digests[old.id])
        return old

    return list(map(followed, corrections))


def by_id(corrections: Iterable[Correction], digests: Mapping[str, str]) -> dict[str, Correction]:
    """The corrections that apply: another photo under the same name does not inherit one."""
    return {each.id: each for each in corrections if each.digest in (None, digests.get(each.id))}


def pixel_digest(path: Path) -> str | None:
    """A digest of what a photo shows, without its metadata. It is None if the file cannot be read."""
    from scenehop.gallery.pictures import open_picture

    try:
        return hashlib.sha256(open_picture(path, 64).tobytes()).hexdigest()[:32]
    except ScenehopError:
        return None
