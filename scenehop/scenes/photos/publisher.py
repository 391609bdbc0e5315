"""Writes the gallery from the ledger, with the user's own models' results and their corrections laid over it."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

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


def about_parsed(folder: Path) -> dict[str, Any]:
    """What a gallery says of itself when the built-in parser has seen the pictures in `folder`."""
    about = {"pictures": str(folder), "graphs": "parsed", "costs": "photos", "parser": vocabulary.version()}
    return about | {"vocabulary": list(vocabulary.columns())}


class Publisher:
    def __init__(
        self, gallery: Path, folder: Path, name: str | None, ledger: Ledger, steps: Sequence[Step], *, thorough: bool
    ) -> None:
        """With `thorough` every byte of the old gallery is checked, so that a damaged one is written again."""
        self._gallery, self._folder, self._ledger, self._steps = gallery, folder, ledger, steps
        self._about = about_parsed(folder) | {"name": name} | {k: v for step in steps for k, v in step.about.items()}
        self._corrections, self._thorough, self._next = corrections.load(gallery), thorough, 0.0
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
        """Publishes now and then. Until all that was moved or is parsed anew is back, the old gallery is the better."""
        if (now or time.monotonic() > self._next) and len(self.searchable()) >= max(self.count, 1):
            started = time.monotonic()
            self.publish()
            self._next = time.monotonic() + max(_PAUSE, (time.monotonic() - started) / _SHARE)

    def publish(self) -> None:
        """Brings the gallery up to date. If photos were only added, only they are written."""
        digests = self.searchable()
        unread = (id for id in digests if id not in self._ledger.facts and os.access(self._folder / id, os.R_OK))
        self._ledger.record_facts({id: facts(self._folder / id) for id in unread})
        if (followed := corrections.follow(self._corrections, digests, self._folder)) != self._corrections:
            corrections.save(self._gallery, followed)
            self._corrections = followed
        corrected = corrections.by_id(followed, digests)

        def about(ids: Iterable[str]) -> dict[str, Any]:
            """Its `state` differs whenever a gallery of these photos would."""
            refined, dated = self._ledger.refined, self._ledger.facts
            photos = [(id, digest := digests.get(id, ""), refined.get(digest), dated.get(id)) for id in ids]
            lines = [corrected[id].to_line() for id, *_ in photos if id in corrected]
            return self._about | {"state": hashlib.sha256(json.dumps(photos + lines).encode()).hexdigest()[:16]}

        old, whole = self._opened(), about(digests)
        if old is not None and old.about == whole:
            return
        if old is not None and old.about == about(sorted(old.written_ids)) and old.can_grow():
            new = sorted(digests.keys() - old.written_ids)
            self.count = store.append(old, self._pictures(new, digests, corrected), whole)
        else:
            del old  # Windows cannot remove what is mapped
            self.count = store.write(self._gallery, self._pictures(digests, digests, corrected), whole)

    def set_aside(self) -> list[str]:
        """The ids whose correction was made for another picture than the one that is there now."""
        digests = self.searchable() if self._corrections else {}
        corrected = corrections.by_id(self._corrections, digests)
        return sorted({each.id for each in self._corrections if each.id in digests} - corrected.keys())

    def _opened(self) -> store.Store | None:
        thorough, self._thorough = self._thorough, False
        try:
            return store.Store(self._gallery, thorough=thorough)
        except ScenehopError:
            return None

    def _pictures(
        self, ids: Iterable[str], digests: Mapping[str, str], corrected: Mapping[str, Correction]
    ) -> Iterator[store.Picture]:
        for id in ids:
            picture = self._ledger.picture(id)
            for step in self._steps:
                picture = step.apply(picture, self._ledger.result(step.key, digests[id]))
            yield corrected[id].over(picture, self._confidences) if id in corrected else picture

    @cached_property
    def _confidences(self) -> Confidences:
        return Confidences(list(vocabulary.columns()))
