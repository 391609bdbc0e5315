"""Writes the gallery from the ledger, with the user's own models' results and their corrections laid over it."""

import hashlib
import json
import os
import time
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from scenehop.errors import ScenehopError
from scenehop.gallery import corrections, store
from scenehop.gallery.confidences import Confidences
from scenehop.gallery.corrections import Correction
from scenehop.gallery.facts import facts
from scenehop.gallery.manifest import pictures_in
from scenehop.scenes.photos import vocabulary
from scenehop.scenes.photos.ledger import Ledger
from scenehop.scenes.photos.steps import Step

_SHARE = 0.05  # of the time, that may go into writing the gallery while photos are being parsed
_PAUSE = 5.0  # seconds between two such writes, at least


class _Entry(NamedTuple):
    """All that decides what the gallery holds of one photo, besides the gallery's own `about`."""

    digest: str
    refined: int | None
    facts: str | None
    correction: str | None


def about_parsed(folder: Path) -> dict[str, Any]:
    """What a gallery says of itself when the built-in parser has seen the pictures in `folder`."""
    about = {"pictures": str(folder), "graphs": "parsed", "costs": "photos", "parser": vocabulary.version()}
    return about | {"vocabulary": list(vocabulary.columns())}


class Publisher:
    def __init__(
        self, gallery: Path, folder: Path, name: str | None, ledger: Ledger, steps: Sequence[Step], *, thorough: bool
    ) -> None:
        """Make it before the ledger changes, so that it knows what the old gallery was written from.

        With `thorough` every byte of that gallery is checked, and a damaged one is written again.
        """
        self._gallery, self._folder, self._ledger, self._steps = gallery, folder, ledger, steps
        self._about = about_parsed(folder) | {"name": name} | {k: v for step in steps for k, v in step.about.items()}
        self._corrections, self._thorough, self._next = corrections.load(gallery), thorough, 0.0
        self._written = self._entries(self.searchable())
        try:
            self.count = pictures_in(gallery)  # photos in the gallery as it stands
        except (ScenehopError, KeyError):
            self.count = 0

    def searchable(self) -> dict[str, str]:
        """The digest of each photo that has been through every step, by its id."""
        digests = self._ledger.ready()
        for step in self._steps:
            digests = {id: digest for id, digest in digests.items() if digest in self._ledger.taken[step.key]}
        return digests

    def publish_so_far(self, *, now: bool = False) -> None:
        """Publishes now and then during a run, but never a gallery with fewer photos than the old one has."""
        if (now or time.monotonic() > self._next) and len(self.searchable()) >= max(self.count, 1):
            started = time.monotonic()
            self.publish()
            self._next = time.monotonic() + max(_PAUSE, (time.monotonic() - started) / _SHARE)

    def publish(self) -> None:
        """Brings the gallery up to date. New photos are added at its end; any other change makes a new copy of it."""
        digests = self.searchable()
        unread = (id for id in digests if id not in self._ledger.facts and os.access(self._folder / id, os.R_OK))
        self._ledger.record_facts({id: facts(self._folder / id) for id in unread})
        if (followed := corrections.follow(self._corrections, digests, self._folder)) != self._corrections:
            corrections.save(self._gallery, followed)
            self._corrections = followed
        old, entries, written = self._opened(), self._entries(digests), self._written
        about, self._written = self._about_of(entries), entries
        if old is not None and old.about == about:
            return
        rows = self._unchanged(old, written, entries) if old is not None else {}
        picture = partial(self._picture, corrected=corrections.by_id(followed, digests))
        if old is not None and len(rows) == len(old) and old.can_grow():
            self.count = store.append(old, map(picture, sorted(entries.keys() - rows.keys())), about)
        else:
            del old  # Windows cannot remove what is mapped, so `rows` lets go of it too
            pictures = (rows.pop(id) if id in rows else picture(id) for id in entries)
            self.count = store.write(self._gallery, pictures, about)

    def drop_corrections_by_name(self) -> None:
        """Deletes the corrections that know their photo by name alone. In another folder they would hit a stranger."""
        self._corrections = [each for each in self._corrections if each.digest]
        corrections.save(self._gallery, self._corrections)

    def set_aside(self) -> list[str]:
        """Lists the ids whose correction was made for another picture than the one that is there now."""
        digests = self.searchable() if self._corrections else {}
        corrected = corrections.by_id(self._corrections, digests)
        return sorted({each.id for each in self._corrections if each.id in digests} - corrected.keys())

    def _opened(self) -> store.Store | None:
        thorough, self._thorough = self._thorough, False
        try:
            return store.Store(self._gallery, thorough=thorough)
        except ScenehopError:
            return None

    def _entries(self, digests: Mapping[str, str]) -> dict[str, _Entry]:
        refined, facts = self._ledger.refined, self._ledger.facts
        lines = {id: each.to_line() for id, each in corrections.by_id(self._corrections, digests).items()}
        return {id: _Entry(digest, refined.get(digest), facts.get(id), lines.get(id)) for id, digest in digests.items()}

    def _about_of(self, entries: Mapping[str, _Entry]) -> dict[str, Any]:
        """What a gallery of these photos says of itself. Its `state` differs whenever its content would."""
        photos = [(id, each.digest, each.refined, each.facts) for id, each in entries.items()]
        lines = [each.correction for each in entries.values() if each.correction]
        return self._about | {"state": hashlib.sha256(json.dumps([*photos, *lines]).encode()).hexdigest()[:16]}

    def _unchanged(
        self, old: store.Store, written: Mapping[str, _Entry], entries: Mapping[str, _Entry]
    ) -> dict[str, store.Stored]:
        """The photos that the old gallery holds as they should be. It is trusted only if it was `written` as noted."""
        held = {id: written[id] for id in sorted(old.written_ids) if id in written}
        if len(held) < len(old) or old.about != self._about_of(held):
            return {}
        return {id: store.Stored(old, row) for row, id in enumerate(old.written_ids) if held[id] == entries.get(id)}

    def _picture(self, id: str, corrected: Mapping[str, Correction]) -> store.Picture:
        picture, digest = self._ledger.picture(id), str(self._ledger.files[id].digest)
        for step in self._steps:
            picture = step.apply(picture, self._ledger.result(step.key, digest))
        return corrected[id].over(picture, self._confidences) if id in corrected else picture

    @cached_property
    def _confidences(self) -> Confidences:
        return Confidences(list(vocabulary.columns()))
