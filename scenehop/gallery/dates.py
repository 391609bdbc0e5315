"""The date of a picture, however it is written, to ISO form."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

PLAIN, DAY_FIRST, MONTH_FIRST = "plain", "day first", "month first"

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_FIRST = re.compile(r"(\d{4})[-:/._ ](\d\d?)[-:/._ ](\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_STAMP = re.compile(r"(\d{9,10})(\d{3}|\.\d+)?")  # Unix time, in seconds or milliseconds
_LONGEST = 100  # characters


def iso_date(written: Any) -> str | None:
    """The date in ISO form, with its time if it has one. None if it names no day, or is ambiguous as 7/1/2019 is.

    With full stops the day comes first, as in every country that writes them.
    """
    found = readings(written)
    if len(found) > 1:
        return found[DAY_FIRST] if separator(written) == "." else None
    return next(iter(found.values()), None)


def readings(written: Any) -> dict[str, str]:
    """Each ISO date that a value can mean, by the order of day and month that gives it; PLAIN if that is no matter."""
    if type(written) not in (str, int, float) or len(text := str(written).strip(" \0\t\r\n")) > _LONGEST:
        return {}
    if _ISO.match(text):
        with suppress(ValueError):
            datetime.fromisoformat(text)
            return {PLAIN: text}
    if stamp := _STAMP.fullmatch(text):
        return {PLAIN: datetime.fromtimestamp(int(stamp[1]), UTC).isoformat()}
    if parts := _YEAR_FIRST.match(text):
        found = {PLAIN: _with_time(parts[1], parts[2], parts[3], text[parts.end() :])}
    elif parts := _YEAR_LAST.match(text):
        first, _, second, year = parts.groups()
        year = year if len(year) == 4 else str(datetime.strptime(year, "%y").year)
        orders = (
            {PLAIN: (first, first)}
            if int(first) == int(second)
            else {DAY_FIRST: (second, first), MONTH_FIRST: (first, second)}
        )
        found = {order: _with_time(year, *each, text[parts.end() :]) for order, each in orders.items()}
    else:
        found = {PLAIN: _in_words(text)}
    return {order: each for order, each in found.items() if each}


def separator(written: Any) -> str:
    """What stands between the day and the month, in a date that ends with its year."""
    return parts[2] if (parts := _YEAR_LAST.match(str(written).strip())) else ""


def _with_time(year: str, month: str, day: str, rest: str) -> str | None:
    try:
        iso = date(int(year), int(month), int(day)).isoformat()
    except ValueError:
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(iso + rest).isoformat() if rest else iso
    return timed if (timed := _in_words(iso + rest)) and timed.startswith(iso) else iso


def _in_words(text: str) -> str | None:
    """Reads "1 Jul 2019", "20190701" and the like. Two defaults show which parts the text leaves open."""
    from dateutil import parser

    if not re.search(r"\d{4}|[a-z]{3}", text, re.IGNORECASE) or re.fullmatch(r"\d{6}", text):
        return None
    with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):  # of an unknown time zone
        one, other = (parser.parse(text.replace("_", " "), default=datetime(2000 + n, n, n, n)) for n in (1, 3))
        if one.date() == other.date():
            return one.isoformat() if one == other else one.date().isoformat()
    return None
