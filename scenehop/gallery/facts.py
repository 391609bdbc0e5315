"""When and where a photo was taken, from its own tags and from the sidecar that Google Takeout puts beside it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS

from scenehop.errors import ScenehopError
from scenehop.gallery.ids import composed
from scenehop.gallery.pictures import read_tags
from scenehop.gallery.store import PLACE

Position = tuple[float, float]  # degrees north and east

_ENDING = ".supplemental-metadata"  # follows the photo's name in newer exports
_CUT = 46  # Takeout cuts a sidecar's name to this length, before it adds a copy's number and ".json"
_COPY = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(  # Takeout's mark on an edited copy, in the account's language; the copy has no sidecar of its own
    r"[- ](edited|effects|smile|mix|bearbeitet|bewerkt|modifié|modificato|editado|ha editado|editat|edytowane|redigerad"
    r"|redigeret|redigert|muokattu|upraveno|szerkesztett|изменено|измененный|編集済み|已修改|已編輯|수정됨)$"
)
_LARGEST = 1 << 20  # bytes of a sidecar
_ZONES_APART = timedelta(hours=15)  # the most that a camera's clock differs from UTC


def facts(path: Path) -> dict[str, Any]:
    """What goes into the info of a photo's file: `taken` and the place, where they are known. It never raises."""
    taken, position = _tagged(path)
    noted = _noted(path)
    position = _noted_position(noted, "geoData") or position or _noted_position(noted, "geoDataExif")
    taken = _corrected(taken, noted, position)
    place = position and {"latitude": round(position[0], 4), "longitude": round(position[1], 4)}
    return {key: value for key, value in {"taken": taken, PLACE: place}.items() if value}


def sidecar(path: Path) -> Path | None:
    """The JSON file that Takeout would have written for a photo, if there is one."""
    with suppress(OSError):
        if files := _json_files(path.parent, path.parent.stat().st_mtime_ns):
            return next((path.with_name(files[name]) for name in _sidecar_names(path) if name in files), None)
    return None


@lru_cache(64)
def _json_files(folder: Path, changed: int) -> dict[str, str]:
    """Their names, by the form in which names are compared. `changed` only keeps the cache fresh."""
    return {_compared(name)[:-5]: name for name in os.listdir(folder) if name.lower().endswith(".json")}  # noqa: PTH208


def _sidecar_names(path: Path) -> Iterator[str]:
    """The names, less ".json", that a photo's sidecar may have, the likeliest first."""
    whole, suffix = _compared(path.stem), _compared(path.suffix)
    stem, copy = _COPY.fullmatch(whole).groups("")  # type: ignore[union-attr]
    for own, number in dict.fromkeys([(stem, copy), (whole, ""), (_EDITED.sub("", stem), copy)]):
        name = own + suffix + _ENDING
        cut = len(os.fsencode(name)[:_CUT].decode(errors="ignore"))
        yield from (name[:length] + number for length in range(len(name), min(len(own), cut) - 1, -1))


def _compared(name: str) -> str:
    return composed(name).lower()


def _noted(path: Path) -> Mapping[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        if (file := sidecar(path)) and file.is_file() and file.stat().st_size <= _LARGEST:
            return noted if isinstance(noted := json.loads(file.read_bytes()), dict) else {}
    return {}


def _noted_position(noted: Mapping[str, Any], key: str) -> Position | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        return _checked(float(noted[key]["latitude"]), float(noted[key]["longitude"]))
    return None


def _corrected(taken: str | None, noted: Mapping[str, Any], position: Position | None) -> str | None:
    """The camera's time, which is local, unless it has none or its owner set another in Google Photos."""
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        if not (stamp := int(noted["photoTakenTime"]["timestamp"])):
            return taken
        utc = datetime.fromtimestamp(0, UTC) + timedelta(seconds=stamp)
        if taken and abs(datetime.fromisoformat(taken).replace(tzinfo=UTC) - utc) <= _ZONES_APART:
            return taken
        local = utc + timedelta(hours=round(position[1] / 15)) if position else utc.astimezone()
        return local.replace(tzinfo=None).isoformat()
    return taken


def _tagged(path: Path) -> tuple[str | None, Position | None]:
    taken = None
    with suppress(ScenehopError, KeyError, TypeError, ValueError, ArithmeticError, AttributeError):
        taken, tags = read_tags(path)
        north = _degrees(tags[GPS.GPSLatitude], tags.get(GPS.GPSLatitudeRef))
        return taken, _checked(north, _degrees(tags[GPS.GPSLongitude], tags.get(GPS.GPSLongitudeRef)))
    return taken, None


def _degrees(parts: Any, side: str | bytes | None) -> float:
    """Degrees, minutes and seconds as one number. Some cameras write no seconds as 0/0."""
    whole, *rest = map(float, parts if isinstance(parts, tuple) else [parts])
    degrees = whole + sum(part / 60**n for n, part in enumerate(rest, 1) if part == part)
    return -abs(degrees) if side and side[:1].upper() in ("S", "W", b"S", b"W") else degrees


def _checked(north: float, east: float) -> Position | None:
    """None for 0, 0, which a device with no fix writes, and for what is not on the globe."""
    return (north, east) if abs(north) <= 90 and abs(east) <= 180 and (north or east) else None
