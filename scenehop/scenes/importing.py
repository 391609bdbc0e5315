"""Indexes an annotation file: as a new gallery, as an update of the one that it made, or as corrections to another."""

import filecmp
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tqdm import tqdm

from scenehop.cache import cache_folder
from scenehop.errors import ScenehopError
from scenehop.gallery import corrections
from scenehop.gallery.confidences import Confidences
from scenehop.gallery.corrections import Correction
from scenehop.gallery.manifest import Damaged, about_of, writing
from scenehop.gallery.sources import OtherSource, is_same, parsed_folder, pictures_folder
from scenehop.gallery.store import Picture, Store, write
from scenehop.graph import Graph
from scenehop.models.embedders import embedder, embedder_for
from scenehop.scenes import annotations
from scenehop.scenes.photos import ledger
from scenehop.scenes.photos.looks import Looks

_ANYWHERE = {(), (0, 0, 1, 1)}  # boxes that any two pictures may share
_NEARLY_ALL = 0.9  # of its pictures must be in a file, for a gallery that records no source to take it as that


@dataclass(slots=True)
class _Likeness:
    """Counts of a file's records, held against a gallery."""

    records: int = 0
    scored: int = 0  # a parser made them
    known: int = 0  # the gallery has their ids
    agreeing: int = 0  # and mostly the same objects
    related: int = 0  # or at least one of their boxes


@dataclass
class Importer:
    file: Path
    gallery: Path
    warn: Callable[[str], None]
    images: Path | None = None
    embed: bool = False
    embed_model: str | None = None
    replace: bool = False

    def run(self) -> int | None:
        """Writes the gallery. If the file held corrections, it returns how many pictures they changed."""
        self.images = self.images and self.images.resolve()
        with writing(self.gallery):
            about, old = ({}, None) if self.replace else (about_of(self.gallery), _opened(self.gallery))
            if self.replace or self._is_source(about, old):
                self._import(about, old)
                return None
            if old is None or not self._corrects(old):
                raise OtherSource(self.gallery, about, self.file.resolve())
            return self._correct(old)

    def _is_source(self, about: Mapping[str, Any], old: Store | None) -> bool:
        """Whether the gallery is new or was made from this file, wherever the file lay then."""
        if not about:
            return not ledger.known_photos(self.gallery)
        source = Path(about["source"]) if "source" in about else None
        if source is None and (about.get("drawn") or about.get("graphs") == "parsed"):
            return False
        if source and not source.is_absolute():  # the name of a download
            return False
        if source and source.exists():
            return source.is_file() and (is_same(source, self.file) or filecmp.cmp(source, self.file, shallow=False))
        if old is None:  # it is damaged, so there is nothing to lose
            return True
        likeness = self._likeness(old)
        is_whole = likeness.records >= len(old) or (source and source.name == self.file.name) or not self._is_own
        keeps_enough = source or likeness.known >= _NEARLY_ALL * len(old)
        return bool(2 * likeness.agreeing > len(old) and is_whole and keeps_enough)

    def _corrects(self, old: Store) -> bool:
        """Whether the file is the gallery's export, or a part of it, after someone has edited it."""
        folder = pictures_folder(self.gallery, old.about)
        of_others = self.images and folder and folder.is_dir() and not is_same(self.images, folder)
        if not self._is_own or of_others or old.about.get("drawn"):
            return False
        likeness = self._likeness(old)
        # Over a parser's graphs someone may write wholly new ones, but those have no scores.
        is_rewritten = old.about.get("graphs") == "parsed" and 2 * likeness.scored <= likeness.records
        is_derived = 2 * likeness.related >= likeness.known or likeness.records == 1 or is_rewritten
        # A folder's photos may have been deleted since the export. Elsewhere a new id means a new source.
        unknown = likeness.records - likeness.known
        return is_derived and (unknown < likeness.known if parsed_folder(self.gallery, old.about) else not unknown)

    def _import(self, about: Mapping[str, Any], old: Store | None) -> None:
        """Writes the file's graphs. The old gallery's pictures, embeddings and corrections are kept."""
        if (images := self._images(about)) and not images.is_dir():
            raise ScenehopError(f"The gallery's pictures are no longer in {images}. Name their folder with --images.")
        stored = {} if self.replace else {each.id: each for each in corrections.load(self.gallery)}
        pictures = annotations.read(self.file, self.warn, images)
        new: dict[str, Any] = {
            "graphs": "given",
            "costs": "labelled",
            "editor": "ise",
            "pictures": images and str(images),
        }
        if self.embed or self.embed_model or (old is not None and old.looks is not None):
            looks = self._looks(images, old)
            pictures, new = looks.added(pictures), new | looks.about
        pictures = corrections.over_source(pictures, stored, Confidences(new.get("vocabulary", ())), self.warn)
        self._write(pictures, new | {"source": str(self.file.resolve())})
        corrections.save(self.gallery, stored.values())
        if self.replace:
            ledger.delete_ledger(self.gallery)

    def _correct(self, old: Store) -> int:
        folder, about = parsed_folder(self.gallery, old.about), dict(old.about)
        digests = {id: str(file.digest) for id, file in ledger.known_photos(self.gallery).items()}
        stored = corrections.load(self.gallery)
        earlier, made = corrections.by_id(stored, digests), dict[str, Correction]()
        for picture in annotations.read(self.file, self.warn, None, allow_empty=True):
            if picture.id not in old:
                self.warn(f"Skipped {picture.id!r}: the gallery has no such picture.")
                continue
            id, now = old.written_ids[old.row(picture.id)], old.record(picture.id)
            info = {key: value for key, value in picture.info.items() if now.info.get(key) != value}
            if picture.graph != now.graph or info:
                first = earlier.get(id, Correction(id, now.graph, now.graph))
                pixels = corrections.pixel_digest(folder / id) if folder else None
                made[id] = Correction(id, picture.graph, first.was, {**first.info, **info}, digests.get(id), pixels)
        confidences = Confidences(about.get("vocabulary", ()))

        def corrected(id: str) -> Picture:
            picture = old.record(id) if old.own_id(id) == id else replace(old.record(id), id=id)
            return replace(made[id], was=picture.graph).over(picture, confidences) if id in made else picture

        pictures: Iterable[Picture] = map(corrected, old.written_ids)
        if not folder and self.images:
            about["pictures"] = str(self.images)
        if self.embed_model and old.looks is not None:
            embedder_for(self.gallery, old.about, self.embed_model)
        elif (self.embed or self.embed_model) and old.looks is None:
            looks = Looks(_needed(self._images(about)), embedder(self.embed_model) if self.embed_model else None)
            pictures, about = looks.added(pictures), about | looks.about
        if made or about != old.about or (self.embed and old.looks is None):
            kept = [each for each in stored if each.id not in made or earlier.get(each.id) is not each]
            corrections.save(self.gallery, kept + [x for x in made.values() if x.graph != x.was or x.info])
            about.pop("state", None)  # the indexer writes it whole from its ledger again
            self._write(pictures, about)
        return len(made)

    def _looks(self, images: Path | None, old: Store | None) -> Looks:
        """Where the file's pictures get their embeddings from."""
        images = _needed(images)
        if old is None or old.looks is None:
            model = embedder(self.embed_model) if self.embed_model else None
        else:
            model = embedder_for(self.gallery, old.about, self.embed_model)
            folder = pictures_folder(self.gallery, old.about)
            has_moved = not (folder and folder.is_dir())
            if not self.embed and (has_moved or is_same(folder, images)):
                return Looks(images, model, parsed=old.presence is not None, kept=old)
        likeness = self._likeness(None) if self._is_own else _Likeness()
        if 2 * likeness.scored <= likeness.records:
            return Looks(images, model)
        return Looks(images, model, parsed=True, kept=None if model else self._exported(images))

    def _exported(self, images: Path) -> Store | None:
        """A gallery that holds these pictures parsed, such as the one that the file was exported from."""
        near = {cache_folder(), self.gallery.resolve().parent, self.file.resolve().parent, Path.cwd()}
        for path in self.gallery, *(each for folder in sorted(near) for each in sorted(folder.glob("*.gallery"))):
            with suppress(ScenehopError):
                about = about_of(path)
                is_parsed = about.get("graphs") == "parsed" and "embedding" not in about
                if is_parsed and is_same(pictures_folder(path, about), images):
                    likeness = self._likeness(found := Store(path))
                    if likeness.known == likeness.records and 2 * likeness.related > likeness.records:
                        return found
        return None

    def _images(self, about: Mapping[str, Any]) -> Path | None:
        return self.images or pictures_folder(self.gallery, about)

    @cached_property
    def _is_own(self) -> bool:
        return annotations.is_own_format(self.file)

    def _likeness(self, old: Store | None) -> _Likeness:
        likeness = _Likeness()
        for picture in annotations.read(self.file, lambda _: None, self.images, allow_empty=True):
            likeness.records += 1
            likeness.scored += any(item.score is not None for item in picture.graph.objects)
            if old is not None and picture.id in old:
                ours, theirs = _objects(old[picture.id]), _objects(picture.graph)
                agrees = not ours or 2 * len(ours & theirs) >= max(len(ours), len(theirs))
                likeness.known += 1
                likeness.agreeing += agrees
                likeness.related += agrees or bool({box for _, box in ours} & {box for _, box in theirs} - _ANYWHERE)
        return likeness

    def _write(self, pictures: Iterable[Picture], about: Mapping[str, Any]) -> None:
        write(self.gallery, tqdm(pictures, "Indexing", unit=" pictures", disable=None), about)


def _objects(graph: Graph) -> set[tuple[str, tuple[float, ...]]]:
    return {(item.name, tuple(round(side, 2) for side in item.box or ())) for item in graph.objects}


def _opened(gallery: Path) -> Store | None:
    try:
        return Store(gallery, thorough=True) if about_of(gallery) else None
    except Damaged:
        return None


def _needed(images: Path | None) -> Path:
    if images is None:
        raise ScenehopError("Name the folder that holds the pictures with --images DIR.")
    return images
