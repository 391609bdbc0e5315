"""Tables as CSV in which text stays text."""

import csv
import re

import pandas as pd

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_MISREAD = re.compile(
    rf"""[\t\r\n'] | \s*[=+\-@＝＋－＠\#] | \s*(true|false)\s*\Z
    | (?=\D*\d) ([\d\s.,:/%$€£()e+\-] | [ap]m | {_MONTH}\b){{1,40}} \Z""",
    re.IGNORECASE | re.VERBOSE,
)


def as_csv(table: pd.DataFrame) -> bytes:
    """Writes a table as CSV, with an apostrophe before any text that a spreadsheet would read as something else.

    Text that begins with an apostrophe gets one too, so dropping the first always undoes this.
    """
    guarded = table.astype(object).map(lambda cell: _as_text(cell) if isinstance(cell, str) else cell)
    return guarded.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n").encode("utf-8-sig")


def _as_text(text: str) -> str:
    text = text.encode(errors="replace").decode().replace("\0", "\ufffd")
    return f"'{text}" if _MISREAD.match(text) else text
