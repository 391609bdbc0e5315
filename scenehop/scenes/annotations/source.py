"""What every reader works with: the open file, a way to tell the user of losses, and checks of single values.

A reader yields, for each record, where it stands and a call that converts it.
"""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from functools import lru_cache
from typing import Any

from scenehop.errors import ScenehopError
from scenehop.gallery.store import Picture
from scenehop.graph.model import GraphError, checked_label
from scenehop.json_input import JsonFile, shown
from scenehop.scenes.annotations.files import Files

Record = dict[str, Any]
Records = Iterator[tuple[str, Callable[[], Picture]]]

BAD_RECORD = ValueError, KeyError, TypeError, AttributeError, IndexError, ArithmeticError
_NAMED = 5  # records that a note names
_MOST_NOTES = 50  # a file whose keys are all different must not fill the screen


class Source:
    def __init__(self, file: JsonFile, warn: Callable[[str], None], files: Files) -> None:
        self.file, self.files, self._warn = file, files, warn
        self.first_skip = ""
        self._places, self._counts = defaultdict[str, list[str]](list), Counter[str]()

    def numbered(self, key: str) -> Iterator[tuple[int, Any]]:
        return enumerate(self.file.list_at(key), 1)

    def skip(self, where: str, why: str) -> None:
        """Tells the user at once that a record was left out."""
        self._warn(message := f"Skipped {where}: {why}.")
        self.first_skip = self.first_skip or message

    def note(self, what: str, where: str = "") -> None:
        """Remembers something that may hold for many records, to be told once at the end."""
        has_room = what in self._places or len(self._places) < _MOST_NOTES
        if has_room and where not in self._places[what][-1:]:
            self._counts[what] += 1
            self._places[what][_NAMED:] = [where]  # the first few, and the latest

    def note_unread(self, record: Record, known: Set[str], where: str) -> None:
        """Notes each key that is not among the known ones and holds something."""
        if not checked_record(record).keys() <= known:
            for key, value in record.items():
                if value and key not in known:
                    self.note(f"The key {shown(key)} is not read", where)

    def tell_notes(self) -> None:
        for what, places in self._places.items():
            more = f" and {self._counts[what] - _NAMED:,} more" * (self._counts[what] > _NAMED)
            self._warn(f"{what} ({', '.join(places[:_NAMED])}{more})." if places[0] else f"{what}.")


def cause(error: Exception) -> str:
    """Why a record is bad, in words for its owner."""
    if isinstance(error, ScenehopError | GraphError):
        return str(error)
    return f"{error} is missing" if isinstance(error, KeyError) else "it is not laid out as this format's records are"


def checked_record(value: Any) -> Record:
    if not isinstance(value, dict):
        raise ScenehopError(f"it is {shown(value)}, not a JSON object")
    return value


def checked_id(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in (str, int) or not (text := str(value).strip()):
        raise ScenehopError(f"an id or a file name is a text or a whole number, not {shown(value)}")
    return text


def number(value: Any) -> float | None:
    """The value if it is a finite number, also one written as a text; otherwise None."""
    with suppress(ValueError, TypeError, OverflowError):
        if math.isfinite(found := float(value)):
            return found
    return None


def truth(value: Any) -> bool | None:
    """What a flag says, however it is written; None for a value that is no flag."""
    word = str(value).strip().lower()
    return True if word in ("true", "yes", "1", "1.0") else False if word in ("false", "no", "0", "0.0") else None


def tidy_label(text: Any, what: str) -> str:
    """A checked label, in lower case and with single spaces."""
    return _tidy(text, what) if type(text) is str else checked_label(text, what)


@lru_cache(100_000)
def _tidy(text: str, what: str) -> str:
    return unicodedata.normalize("NFC", " ".join(checked_label(text, what).lower().split()))
