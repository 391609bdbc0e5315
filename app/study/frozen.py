"""A study as it is run: its design, tasks, pictures and weights, copied into frozen/ and fixed once it has data."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import filelock
from pydantic import TypeAdapter, ValidationError
from tqdm import tqdm

from scenehop import Gallery, Picture, ScenehopError, __version__
from scenehop.app.portable import copy_gallery
from scenehop.app.study.design import FILE, Condition, Design, Task, read_design
from scenehop.app.study.editors import Found, find_editor
from scenehop.app.study.log import FORMAT, Log, read_record, replace_file
from scenehop.app.study.paperwork import write_data_sheet
from scenehop.app.study.tasks import choose_pictures, draw_tasks
from scenehop.gallery import BUILT_IN, is_photo_folder
from scenehop.gallery.store import MANIFEST, write
from scenehop.scenes import photos

FROZEN, DATA, PILOT = "frozen", "data", "pilot"
RECORD, EDITORS = f"{FROZEN}/study.json", f"{FROZEN}/editors"
DRAWINGS = "the drawings"  # among the keys of the versions
REPORTS = {DATA: "report", PILOT: "report-simulated"}
# What can change in the middle of a study, on the record, and leave its results comparable.
AMENDABLE = ("title", "texts", "recruiting.completion_", "recruiting.decline_link", "assignment.idle_minutes")
_BATCH = 16  # pictures embedded at a time
_SIZE = 336  # the shorter side of a 3:2 picture is then the model's 224 pixels

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Record:
    design: Design
    tasks: tuple[Task, ...]  # the practice first
    pictures: int
    graphs: str  # "given" or "parsed"
    versions: dict[str, str]  # that it began with: of the gallery, its drawings, and each condition's editor
    fingerprint: str  # participants are comparable when they took part under the same one
    amendments: tuple[dict[str, Any], ...] = ()


_RECORD = TypeAdapter(Record)


@dataclass(frozen=True)
class Frozen:
    folder: Path
    record: Record

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not (path := folder / RECORD).is_file():
            raise ScenehopError(f"The study {folder} has not been run yet. Try `scenehop study pilot` or `serve`.")
        try:
            return cls(folder, _RECORD.validate_python(read_record(path.read_bytes(), path)))
        except ValidationError as error:
            raise ScenehopError(f"{path} is damaged. Restore it from a copy.") from error

    @property
    def design(self) -> Design:
        return self.record.design

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery.open(self.folder / FROZEN / "pictures")

    @cached_property
    def embedded(self) -> Gallery:
        """The study's pictures with embeddings. They are kept apart, so as not to change other conditions' hits."""
        return self.gallery if self.gallery.looks is not None else Gallery.open(self.folder / FROZEN / "embedded")

    def kept(self, condition: Condition) -> Path:
        """The path of the study's own copy of a condition's weights, named for the version that it began with."""
        name, _, digest = self.record.versions[editor_of(condition)].rpartition(" ")
        return self.folder / EDITORS / digest / name

    def editor(self, condition: Condition) -> Found:
        """The study's own copy of a condition's weights, or else its module or the weights that it is to copy."""
        kept = self.kept(condition)
        return Found(str(kept), kept) if kept.is_file() else find_editor(self.folder, condition, self.gallery)

    @cached_property
    def _in_use(self) -> dict[str, str]:
        return _versions(self.design, self.gallery, self.editor)

    def versions(self, condition: str) -> dict[str, str]:
        """What each event says of the search that it took place in."""
        keys = {"gallery": "gallery", "drawings": DRAWINGS, "editor": editor_of(self.design.condition(condition))}
        return {"scenehop": __version__} | {name: self._in_use[key] for name, key in keys.items()}

    def check(self) -> None:
        """Refuses a changed gallery or editor. New drawings come with an upgrade, and so are only announced."""
        changed = _changes(began := self.record.versions, self._in_use)
        if refused := [key for key in changed if key != DRAWINGS]:
            raise ScenehopError(
                f"Since this study began, {' and '.join(refused)} changed, so new participants could not be compared "
                f"with the earlier ones. Put back your module or {FROZEN}/ as it was then, or start a new study."
            )
        if changed:
            _logger.warning(
                "Since this study began, %s changed from %s to %s. The events and the report say who met which.",
                *(DRAWINGS, began[DRAWINGS], self._in_use[DRAWINGS]),
            )


def rehearsal(folder: Path) -> Frozen:
    """Opens the study as study.toml has it now, for a preview or a pilot. A study that has data is not changed."""
    if not Log(folder / DATA).ids() or not (folder / RECORD).exists():
        return freeze(folder)
    frozen = Frozen(folder, _amended(Frozen.open(folder).record, read_design(folder, is_new=False), "a rehearsal"))
    frozen.check()
    return frozen


def freeze(folder: Path, amend: str | None = None) -> Frozen:
    """Brings frozen/ up to date with study.toml, as far as the data that the study already has allows."""
    design = read_design(folder, is_new=(is_new := not Log(folder / DATA).ids()))
    old = Frozen.open(folder) if (folder / RECORD).exists() else None
    if is_new:
        record = _prepared(folder, design)
    elif old:
        record = _amended(old.record, design, amend)
    else:
        raise ScenehopError(f"{folder} has data, but {RECORD} is gone. Restore it from a copy.")
    frozen = Frozen(folder, record)
    frozen.check()
    _keep_weights(frozen)
    if not old or old.record != record or not (folder / RECORD).exists():
        _save(frozen)
    for unused in {*(folder / EDITORS).glob("*")} - {frozen.kept(each).parent for each in design.conditions}:
        shutil.rmtree(unused, ignore_errors=True)
    return frozen


def _prepared(folder: Path, design: Design) -> Record:
    source = _source(folder, design)
    ids = choose_pictures(source, design)
    tasks = tuple(draw_tasks(source, ids, design))
    editors = {each: find_editor(folder, each, source) for each in design.conditions}  # a mistake shows before the wait
    gallery = _copied(folder, source, ids)
    if any(each.needs_embeddings for each in design.conditions) and gallery.looks is None:
        _embed(gallery, folder / FROZEN / "embedded")
    versions = _versions(design, gallery, editors.__getitem__)
    fixed = {key: value for key, value in _flat(design).items() if not key.startswith(AMENDABLE)}
    fingerprint = _digest(json.dumps([fixed, [task.model_dump() for task in tasks], versions]).encode())
    return Record(design, tasks, len(ids), gallery.about.get("graphs", "given"), versions, fingerprint)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps a second server, and any change to frozen/, away from a study that is being served."""
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise ScenehopError(f"The study {folder} is being served. Stop that server first.") from None
    try:
        yield
    finally:
        lock.release()


def _amended(old: Record, design: Design, reason: str | None) -> Record:
    before, after = _flat(old.design), _flat(design)
    changed = _changes(before, after)
    if not changed:
        return old
    if fixed := [key for key in changed if not key.startswith(AMENDABLE)]:
        was = "; ".join(f"`{key}` was {json.dumps(before[key]) if key in before else 'not there'}" for key in fixed)
        raise ScenehopError(
            f"This study has data, so its design is fixed, but {FILE} has changed: {was}. Change it back, "
            "or start a new study. If the data is only your own trial, withdraw yourself."
        )
    if not reason:
        raise ScenehopError(
            f"This study has data, and {FILE} has changed in {', '.join(f'`{key}`' for key in changed)}. "
            'Change it back, or add --amend "your reason", which the report will list.'
        )
    amendment = {"time": now(), "reason": reason, "was": {key: before[key] for key in changed}}
    return replace(old, design=design, amendments=(*old.amendments, amendment))


def editor_of(condition: Condition) -> str:
    """The key of a condition's editor or system among the versions."""
    return f"the {'editor' if condition.has_editor else 'system'} of {condition.name}"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def _keep_weights(frozen: Frozen) -> None:
    for condition in frozen.design.conditions:
        found, kept = frozen.editor(condition), frozen.kept(condition)
        if found.weights and found.weights != kept:
            with claimed(frozen.folder):
                replace_file(kept, found.weights.read_bytes())


def _save(frozen: Frozen) -> None:
    """Writes the data sheet and the record. The record comes last, so that after a failure the next run starts over."""
    content = {"format": FORMAT} | _RECORD.dump_python(frozen.record, mode="json")
    with claimed(frozen.folder):
        write_data_sheet(frozen.folder, frozen.design)
        replace_file(frozen.folder / RECORD, json.dumps(content, indent=1).encode())


def open_pictures(where: str | Path) -> Gallery:
    """Opens a gallery, or a plain folder of photos, which is indexed first."""
    if is_photo_folder(where):
        (indexer := photos.Indexer(where)).run()
        where = indexer.gallery
    return Gallery.open(where)


def _source(folder: Path, design: Design) -> Gallery:
    name = design.pictures.gallery
    try:
        return open_pictures(name.lower() if name.lower() in BUILT_IN else folder / Path(name).expanduser())
    except ScenehopError as error:
        raise ScenehopError(f"`pictures.gallery`: {error}") from error


def _copied(folder: Path, source: Gallery, ids: list[str]) -> Gallery:
    copy, origin = folder / FROZEN / "pictures", _digest(json.dumps([source.version, ids]).encode())
    if not _made_from(copy, origin):
        with claimed(folder):
            shutil.rmtree(folder / FROZEN, ignore_errors=True)
            copy_gallery(source, ids, copy, origin=origin)
    return Gallery.open(copy)


def _embed(gallery: Gallery, folder: Path) -> None:
    def pictures() -> Iterator[Picture]:
        for first in range(0, len(gallery), _BATCH):
            ids = gallery.ids[first : first + _BATCH]
            looks = photos.embed_pictures([gallery.picture(id, _SIZE) for id in ids])
            yield from (Picture(id, gallery[id], look=look) for id, look in zip(ids, looks, strict=True))

    origin = f"{gallery.version} {getattr(gallery.scenes, 'VERSION', '')}"
    if not _made_from(folder, origin):
        embedded = tqdm(pictures(), "Embedding the pictures, once", len(gallery), unit=" pictures", mininterval=1)
        write(folder, embedded, {"origin": origin})


def _made_from(gallery: Path, origin: str) -> bool:
    return (gallery / MANIFEST).exists() and Gallery.open(gallery).about.get("origin") == origin


def _versions(design: Design, gallery: Gallery, editor: Callable[[Condition], Found]) -> dict[str, str]:
    versions = {"gallery": gallery.version, DRAWINGS: str(getattr(gallery.scenes, "VERSION", "none"))}
    for condition in design.conditions:
        found = editor(condition)
        versions[editor_of(condition)] = found.spec
        if file := found.file:
            content = file.read_bytes().replace(b"\r\n", b"\n") if found.module else file.read_bytes()
            versions[editor_of(condition)] = f"{file.name} {_digest(content)}"
    return versions


def _flat(design: Design) -> dict[str, Any]:
    """Each value under its key, such as "conditions[2].kind"."""

    def leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, dict):
            for name, each in value.items():
                yield from leaves(f"{key}.{name}".lstrip("."), each)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            for n, each in enumerate(value, 1):
                yield from leaves(f"{key}[{n}]", each)
        else:
            yield key, value

    return dict(leaves("", design.model_dump(mode="json")))


def _changes(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return [key for key in before | after if before.get(key) != after.get(key)]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
