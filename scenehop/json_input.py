"""JSON from users' files and pipes, within limits that keep a bad one from taking all the memory."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BufferedIOBase, BytesIO
from itertools import chain
from typing import Any

import numpy as np

LONGEST_LINE = 20_000_000  # bytes
DEEPEST = 100
_CHUNK = 1 << 20
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
_NOT_MARKS = bytes(byte for byte in range(256) if byte not in b'"[]{}')


class TooDeep(ValueError):
    pass


def as_they_come(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """All the whole lines that are there, so that a file comes in batches and a program that waits is answered.

    Of a line that is too long, only enough is kept for `parsed` to refuse it.
    """
    rest = bytearray()
    while chunk := stream.read1(_CHUNK):
        first, *later = chunk.split(b"\n")
        rest += first[: LONGEST_LINE + 1 - len(rest)]
        if later:
            yield [bytes(rest), *later[:-1]]
            rest = bytearray(later[-1])
    if rest:
        yield [bytes(rest)]


def numbered_lines(stream: BufferedIOBase) -> Iterator[tuple[int, bytes]]:
    """Those that are not blank."""
    lines = enumerate(chain.from_iterable(as_they_come(stream)), 1)
    return ((number, line) for number, line in lines if line.removeprefix(BOM_UTF8).strip())


def parsed(line: bytes) -> Any:
    """Raises ValueError, with a cause that is meant for users."""
    if len(line) > LONGEST_LINE:
        raise ValueError(f"it is longer than {LONGEST_LINE // 10**6} MB")
    if line.count(b"[") + line.count(b"{") > DEEPEST:
        check_nesting(BytesIO(line))
    try:
        return json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON ({error.msg} at column {error.colno})") from None


def check_nesting(stream: BufferedIOBase) -> None:
    """Counts the brackets outside strings. A streaming parser's memory grows with the square of the depth."""
    quotes = depth = 0
    rest = b""
    while chunk := stream.read(_CHUNK):
        text = (rest + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        rest = b"\\" * text.endswith(b"\\")
        marks = np.frombuffer(text.translate(None, _NOT_MARKS) + b" ", np.uint8)
        seen = quotes + np.cumsum(marks == ord('"'))
        depths = depth + np.cumsum(_STEPS[marks] * (seen % 2 == 0))
        if depths.max() > DEEPEST:
            raise TooDeep(f"it is nested more than {DEEPEST} deep")
        quotes, depth = seen[-1], depths[-1]
