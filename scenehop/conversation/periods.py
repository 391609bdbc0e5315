"""Reads words such as "last summer" or "between 2015 and 2018" as spans of days.

A name that comes round, such as "July" or "Christmas", is a list of all its spans. Other words choose among them.
"""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

from scenehop.gallery.dates import iso_date, readings
from scenehop.language.spelling import respell
from scenehop.language.words import NUMBERS


class Span(NamedTuple):
    first: date
    last: date  # included


_YEARS = range(1826, 2101)  # from the first photograph
_DAY = timedelta(1)
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {form: n for n, name in enumerate(_NAMES.split(), 1) for form in (name, name[:3])} | {"sept": 9}
_WEEKDAYS = {name: n for n, name in enumerate("monday tuesday wednesday thursday friday saturday sunday".split())}  # noqa: SIM905
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # their first months, in the north
_FEASTS: dict[str, Callable[[int], tuple[date, int]]] = {  # the first day in a year, and how many days
    "christmas": lambda year: (date(year, 12, 23), 5),
    "christmas eve": lambda year: (date(year, 12, 24), 1),
    "christmas day": lambda year: (date(year, 12, 25), 1),
    "boxing day": lambda year: (date(year, 12, 26), 1),
    "new year": lambda year: (date(year, 12, 31), 2),
    "new year eve": lambda year: (date(year, 12, 31), 2),  # its party goes on past midnight
    "new year day": lambda year: (date(year, 1, 1), 1),
    "valentine day": lambda year: (date(year, 2, 14), 1),
    "easter": lambda year: (easter(year) - 2 * _DAY, 4),
    "easter sunday": lambda year: (easter(year), 1),
    "halloween": lambda year: (date(year, 10, 31), 1),
    "thanksgiving": lambda year: (date(year, 11, 1) + relativedelta(weekday=TH(4)), 4),
}
_COUNTS = {word: n for n, word in enumerate([*NUMBERS, "ten", "eleven", "twelve"], 1)} | {"fifteen": 15, "twenty": 20}
_VAGUE = {"a": (1, 1), "couple": (2, 3), "few": (2, 5), "several": (3, 7)}  # the least and the most
_UNITS = {
    "day": relativedelta(days=1), "week": relativedelta(weeks=1), "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1), "year": relativedelta(years=1), "decade": relativedelta(years=10),
}  # fmt: skip
_DECADES = {word: 10 * n for n, word in enumerate("twen thir for fif six seven eigh nine".split(), 2)}  # noqa: SIM905
_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_RESPELLED = [*_NAMES.split(), *_WEEKDAYS, *_SEASONS, "christmas", "yesterday", "between", "before", "weekend"]
_SPELLINGS = {
    r"(?<=\d0)['’](?=s\b)|(?<!\d0)['’]s\b|(?<=\d)(st|nd|rd|th)\b": "",
    r"\b(\d{4}) ?[-–/] ?(\d{4})\b": r"\1 to \2",
    r"(?<=[a-z])-(?=\w)|[,!?]|\.(?!\d)": " ",
    r"['’](\d\d)\b": lambda match: str(_century(int(match[1]))),
    r"['’]": "",
    r"\bxmas\b": "christmas",
    r"\b(year|valentine|day|week|month|fortnight|decade|weekend)s\b": r"\1",
    r"\b(spring|summer|winter|christmas)time\b": r"\1",
    r"\b(the|of|in|on|at|during|around|about|taken|sometime|time|holidays?|vacation)\b|^back\b": " ",
}  # fmt: skip


class Calendar:
    def __init__(self, today: date, southern: bool = False) -> None:
        """In the `southern` hemisphere, summer begins in December."""
        self._today, self._southern = today, southern

    def spans(self, words: str) -> list[Span]:
        """The days that the words mean. Empty if they are not understood."""
        text = words.lower()
        for written, plain in _SPELLINGS.items():
            text = re.sub(written, plain, text)  # type: ignore[call-overload]
        with suppress(ValueError, OverflowError):  # no such day
            return self._range(" ".join(respell(word, among=_RESPELLED) for word in text.split()))
        return []

    def _range(self, text: str) -> list[Span]:
        ends = re.fullmatch(r"between (.+) and (.+)|(?:from |between )?(.+) (?:to|until|till|through|-|–) (.+)", text)
        if ends and (spans := self._between(ends[1] or ends[3], ends[2] or ends[4])):
            return spans
        if limit := re.fullmatch(r"(before|prior to|older than|until|till|up to|by|after|newer than|since) (.+)", text):
            if not (span := self._latest(self._period(limit[2]))):
                return []
            firsts = {"after": span.last + _DAY, "newer than": span.last + _DAY, "since": span.first}
            last = span.first - _DAY if limit[1] in ("before", "prior to", "older than") else span.last
            return [Span(firsts[limit[1]], date.max) if limit[1] in firsts else Span(date.min, last)]
        if onwards := re.fullmatch(r"(?:from )?(.+) (?:onwards?|or later|and later|(or earlier|and earlier))", text):
            return self._range(f"{'until' if onwards[2] else 'since'} {onwards[1]}")
        if spans := self._period(text := text.removeprefix("from ")):
            return spans
        *others, final = re.split(" or | and ", text)
        year = re.search(r" \d{4}$", final)  # "June or July 2019"
        each = [self._period(other + year[0] if year and not re.search(r"\d{4}", other) else other) for other in others]
        each.append(self._period(final))
        return [span for spans in each for span in spans] if all(each) else []

    def _between(self, start: str, end: str) -> list[Span]:
        """From each start to the next end. An end that names its year settles which start is meant."""
        starts, ends = self._period(start), self._period(end)
        if start.isdecimal() and len(start) <= 2:  # "3 to 10 July 2019"
            starts = self._period(re.sub(r"^\d+", start, end))
        if len(ends) == 1:
            starts = [span for span in starts if span.first <= ends[0].last][-1:] or starts[:1]
            return [Span(min(span.first, ends[0].first), max(span.last, ends[0].last)) for span in starts]
        pairs = ((span, next((each for each in ends if each.last >= span.first), None)) for span in starts)
        return [Span(span.first, end.last) for span, end in pairs if end]

    def _period(self, text: str) -> list[Span]:
        first, _, rest = text.partition(" ")
        if first in _THIRDS:
            return [_third(span, _THIRDS[first]) for span in self._period(rest)]
        if spans := self._from_today(text) or self._recurring(text) or _dated(text):
            return spans
        if first in ("last", "past", "previous") and (spans := self._recurring(rest)):
            return [span for span in spans if span.last < self._today][-1:]
        if first == "this" and (spans := self._recurring(rest.removeprefix("past "))):
            return [span for span in spans if span.first <= self._today][-1:]
        if rest.endswith("before last") and (spans := self._recurring(text.removesuffix(" before last"))):
            return [span for span in spans if span.last < self._today][-2:-1]
        if (ago := re.fullmatch(r"(.+) (\w+?)(?:s|es) ago", text)) and (count := _count(ago[1])):  # "two summers ago"
            return [span for span in self._recurring(ago[2]) if span.last < self._today][::-1][count[0] - 1 : count[1]]
        return self._in_a_year(text.split())

    def _in_a_year(self, words: list[str]) -> list[Span]:
        """Reads "July 2019", "2019 summer" and "Christmas two years ago". A winter counts for both of its years."""
        for n in range(1, len(words)):
            for name, year in (words[:n], words[n:]), (words[n:], words[:n]):
                if (spans := self._recurring(" ".join(name))) and (years := self._period(" ".join(year))):
                    first, last = years[0]
                    first += _DAY * (name[-1] == "eve")  # the last one's party ran into this year
                    return [each for each in spans if each.last >= first and each.first <= last]
        return []

    def _from_today(self, text: str) -> list[Span]:
        today, units = self._today, "|".join(_UNITS)
        text = {"today": "this day", "yesterday": "last day", "day before yesterday": "2 day ago"}.get(text, text)
        text = {"recent": "past 3 month", "recently": "past 3 month", "earlier this year": "this year"}.get(text, text)
        if re.fullmatch("this (morning|afternoon|evening)|tonight|last night", text):
            return [Span(today - _DAY * (text == "last night"), today)]
        if named := re.fullmatch(f"(this|last|previous) ({units})|({units}) before last", text):
            unit, back = named[2] or named[3], {"this": 0, None: 2}.get(named[1], 1)
            return [self._whole(unit, today - back * _UNITS[unit])]
        if (rolling := re.fullmatch(f"(?:this )?(?:last|past) (?:(.+) )?({units})", text)) and (
            count := _count(rolling[1] or "a")
        ):
            return [Span(today - count[1] * _UNITS[rolling[2]], today)]
        if (ago := re.fullmatch(f"(.+) ({units}) (?:ago|back)", text)) and (count := _count(ago[1])):
            # People round: "two years ago" is that calendar year, and half a year to either side of the day.
            unit, (least, most) = ago[2], count
            early, late = (today - n * _UNITS[unit] for n in (most, least))
            half = (today - (today - _UNITS[unit])) / 2
            first, last = self._whole(unit, early).first, self._whole(unit, late).last
            return [Span(min(first, early - half), max(last, late + half))]
        return []

    def _whole(self, unit: str, day: date) -> Span:
        """The calendar's day, week, month, year or decade that holds a day."""
        monday, decade = day - day.weekday() * _DAY, date(day.year // 10 * 10, 1, 1)
        firsts = {"day": day, "month": day.replace(day=1), "year": date(day.year, 1, 1), "decade": decade}
        first = firsts.get(unit, monday)
        return Span(first, first + _UNITS[unit] - _DAY)

    def _recurring(self, text: str) -> list[Span]:
        """Every span of a month, a season, a feast, a day of the year or a day of the week."""
        if text in _MONTHS:
            return [_months(year, _MONTHS[text], 1) for year in _YEARS]
        if text in _SEASONS:
            return [_months(year, (_SEASONS[text] + 6 * self._southern - 1) % 12 + 1, 3) for year in _YEARS]
        if text in _FEASTS:
            return [Span(first, first + (days - 1) * _DAY) for first, days in map(_FEASTS[text], _YEARS)]
        if text in _WEEKDAYS or text == "weekend":
            ordinals = range(date(1970, 1, 5).toordinal() + _WEEKDAYS.get(text, 5), self._today.toordinal() + 7, 7)
            return [Span(date.fromordinal(day), date.fromordinal(day + (text == "weekend"))) for day in ordinals]
        if (day := re.fullmatch(r"(\d\d?) (\w+)|(\w+) (\d\d?)", text)) and (month := _MONTHS.get(day[2] or day[3])):
            number = int(day[1] or day[4])
            days = (date(year, month, number) for year in _YEARS if number <= calendar.monthrange(year, month)[1])
            return [Span(each, each) for each in days]
        return []

    def _latest(self, spans: list[Span]) -> Span | None:
        """The span that "since March" means: the last that has begun."""
        return next((span for span in reversed(spans) if span.first <= self._today), spans[0] if spans else None)


def _dated(text: str) -> list[Span]:
    """A year, a decade, or a month or a day in figures."""
    if year := re.fullmatch(r"(?:year )?((?:18|19|20)\d\d)", text):
        return [_months(int(year[1]), 1, 12)]
    if decade := re.fullmatch(r"(\d\d)?(\d0)s|(\w+)ties", text):
        tens = int(decade[2]) if decade[2] else _DECADES.get(decade[3])
        return [] if tens is None else [_months(100 * int(decade[1]) + tens if decade[1] else _century(tens), 1, 120)]
    if month := re.fullmatch(r"(\d{4})[-/.](\d\d?)|(\d\d?)[-/.](\d{4})", text):
        return [_months(int(month[1] or month[4]), int(month[2] or month[3]), 1)]
    if re.fullmatch(r"[\d./:-]{6,10}", text):  # 7/1/2019 is either day
        meant = filter(None, [iso_date(text)]) if iso_date(text) else readings(text).values()
        days = [date.fromisoformat(each[:10]) for each in meant]
        return [Span(day, day) for day in days]
    return []


def _century(year: int) -> int:
    """The year that two digits mean."""
    return year + (2000 if year < 40 else 1900)


def _count(words: str) -> tuple[int, int] | None:
    """The least and the most that "3", "a few" or "two or three" can mean."""
    if vague := _VAGUE.get(words.split()[-1]):
        return vague
    numbers = [int(each) if each.isdecimal() else _COUNTS.get(each, 0) for each in re.split(" or | to ", words)]
    return (min(numbers), max(numbers)) if all(numbers) else None


def _months(year: int, month: int, count: int) -> Span:
    later, last = divmod(month - 1 + count, 12)
    return Span(date(year, month, 1), date(year + later, last + 1, 1) - _DAY)


def _third(span: Span, which: int) -> Span:
    """The early, middle or late part of a span. The parts overlap, as people's ideas of them do."""
    fifth = (span.last - span.first) / 5
    return Span(span.first + which * 1.5 * fifth, span.last - (2 - which) * 1.5 * fifth)
