"""Narrows a gallery to a folder and to a span of days."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from scenehop import Gallery, ScenehopError
from scenehop.gallery.whereabouts import days_of


@dataclass(frozen=True, slots=True)
class Facets:
    """What a gallery can be narrowed by."""

    folders: tuple[str, ...]
    days: tuple[str, ...]  # the first and the last, if any picture has a date


def facets(gallery: Gallery) -> Facets:
    return gallery.derived(_facets)


def _facets(gallery: Gallery) -> Facets:
    ids = [] if gallery.scenes else gallery.ids  # a drawn picture has neither folder nor date
    innermost = {tuple(id.split("/")[:-1]) for id in ids}
    folders = {parts[: n + 1] for parts in innermost for n in range(len(parts))}
    days = days_of(gallery)[~np.isnat(days_of(gallery))]
    span = (str(days.min()), str(days.max())) if len(days) else ()
    return Facets(tuple("/".join(parts) for parts in sorted(folders)), span)


@dataclass(frozen=True, slots=True)
class Narrowing:
    folder: str = ""  # with all below it
    first: str = ""  # ISO dates, both included; a picture with no date lies in no span
    last: str = ""

    def __post_init__(self) -> None:
        if any(day != date.fromisoformat(day).isoformat() for day in (self.first, self.last) if day):
            raise ValueError("A narrowing's days are ISO dates.")

    @classmethod
    def parse(cls, folder: str, first: str, last: str) -> Self:
        try:
            first, last = (day and date.fromisoformat(day).isoformat() for day in (first, last))
        except ValueError:
            raise ScenehopError("Give a date as year, month and day, such as 2019-07-31.") from None
        if first and last and first > last:
            raise ScenehopError("The first day comes after the last.")
        return cls(folder, first, last)

    def ids(self, gallery: Gallery) -> list[str] | None:
        """Lists the pictures in this folder and span of days. Gives None if nothing is narrowed."""
        if not self:
            return None
        ids = gallery.ids
        if self.first or self.last:
            days, first, last = days_of(gallery), self.first or "0001-01-01", self.last or "9999-12-31"
            ids = [ids[row] for row in np.flatnonzero((days >= np.datetime64(first)) & (days <= np.datetime64(last)))]
        ids = [id for id in ids if not self.folder or id.startswith(f"{self.folder}/")]
        if not ids:
            raise ScenehopError(f"There is no picture {self}.")
        return ids

    def __bool__(self) -> bool:
        return bool(self.folder or self.first or self.last)

    def __str__(self) -> str:
        limits = {"in": self.folder, "from": self.first, "until": self.last}
        return " ".join(f"{word} {limit}" for word, limit in limits.items() if limit)
