"""When and where each picture of a gallery was taken, as arrays with a row for each.

They are read off the stored JSON in one scan, as parsing each picture's info would take seconds for a million.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery import Gallery
from scenehop.gallery.dates import iso_date
from scenehop.gallery.store import PLACE

_TAKEN = re.compile(rb'"taken": ("\d{4}-\d\d-\d\d)?')
_POSITION = re.compile(rb'"%b": \{"latitude": ([-+.e\d]+), "longitude": ([-+.e\d]+)' % PLACE.encode())


def days_of(gallery: Gallery) -> NDArray[np.datetime64]:
    """The day on which each picture was taken; NaT for one without a date."""
    return gallery.derived(_days)


def positions_of(gallery: Gallery) -> NDArray[np.float64]:
    """Each picture's latitude and longitude; NaN for one without them. They must never leave the owner's machine."""
    return gallery.derived(_positions)


def _days(gallery: Gallery) -> NDArray[np.datetime64]:
    rows, written = _scan(gallery, _TAKEN)
    day = cache(lambda value: int(np.datetime64((iso_date(value) or "NaT")[:10], "D").astype(np.int64)))
    quoted = cache(lambda value: day(value[1:].decode()))
    days = np.full(len(gallery), "NaT", "datetime64[D]")
    days.view(np.int64)[rows] = [
        quoted(iso) if iso else day(str(gallery.info(gallery.ids[row]).get("taken")))
        for row, iso in zip(rows.tolist(), written, strict=True)
    ]
    return days


def _positions(gallery: Gallery) -> NDArray[np.float64]:
    rows, written = _scan(gallery, _POSITION)
    positions = np.full((len(gallery), 2), np.nan)
    positions[rows] = np.array([float(each) for pair in written for each in pair]).reshape(-1, 2)
    return positions


def _scan(gallery: Gallery, pattern: re.Pattern[bytes]) -> tuple[NDArray[np.intp], list]:
    """The row of each match in the pictures' info, and what `findall` gives for it."""
    info = gallery.info_bytes.data
    starts = np.fromiter(map(re.Match.start, pattern.finditer(info)), np.int64)
    return np.searchsorted(gallery.info_ends, starts, side="right"), pattern.findall(info)
