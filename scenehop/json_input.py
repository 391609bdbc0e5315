"""JSON from users' files and pipes, within limits that keep a bad one from taking all the memory."""

import json
import mmap
import re
import reprlib
import tempfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BufferedIOBase, BytesIO
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import ijson
import numpy as np
from numpy.typing import NDArray

from scenehop.errors import ScenehopError

LONGEST_LINE = 20_000_000  # bytes
DEEPEST = 100
_CHUNK = 1 << 20
_LONGEST_KEY = 1000  # bytes
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
_MARKS = b'"[]{}'
_NOT_MARKS = bytes(byte for byte in range(256) if byte not in _MARKS)
_TEXT_OR_ODD_NUMBER = re.compile(
    rb'"(?:[^"\\]++|\\.)*+"?|(?P<void>NaN|-?Infinity)|(?<![\d.eE+-])(?P<long>-?\d{19,}+)(?![.eE])', re.DOTALL
)
_LAST_KEY = re.compile(rb'"([^"]*)"\s*:\s*$')
_PARSER_ERRORS = ijson.JSONError, UnicodeDecodeError, SystemError  # the last is how ijson reports some overflows
_SHORT = reprlib.Repr()
_SHORT.maxstring = 120


class TooDeep(ScenehopError):
    pass


class JsonFile:
    """A file of JSON that is streamed, as often as needed. It raises ScenehopError, with the place of the fault."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._open_files = ExitStack()
        self._file: BufferedIOBase = self._open_files.enter_context(path.open("rb"))
        if not self._file.seekable():  # a pipe
            self._file = self._copy(iter(partial(self._file.read, _CHUNK), b""))
        self._start = 0
        head = self._rewound().read(4)
        self._start = len(BOM_UTF8) * head.startswith(BOM_UTF8)
        self._nesting_checked = self._mended = False
        self._parts: dict[str, tuple[int, int]] | None = None
        if b"\0" in head:
            self._open_files.close()
            raise ScenehopError(f"{path} is not UTF-8 text. If it is JSON, save it as UTF-8.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open_files.close()

    def records(self) -> Iterator[tuple[str, Callable[[], Any]]]:
        """Yields each record's place and a call that gives it, from JSON lines, one list, or indented records.

        For a bad line the call raises ScenehopError, and the lines after it can still be read.
        """
        if self.first_lines() or self.first_character() not in (b"[", b"{"):
            return ((f"line {n}", partial(parsed, line)) for n, line in numbered_lines(self._rewound()))
        records = self.items("item" if self.first_character() == b"[" else "")
        return ((f"record {n}", partial(lambda each: each, record)) for n, record in enumerate(records, 1))

    def first_lines(self) -> list[dict[str, Any]]:
        """The objects among the first lines, if the file holds one to a line; otherwise nothing."""
        file = self._rewound()
        lines = list(islice(filter(bytes.strip, iter(partial(file.readline, LONGEST_LINE), b"")), 8))
        values = [_parsed_or_none(line) for line in lines]
        if lines and values[0] is None and (lines[0].lstrip().startswith(b"[") or lines[0].strip() == b"{"):
            return []
        objects = zip(lines, values, strict=True)
        return [each for line, each in objects if isinstance(each, dict) and (values[0] or line.startswith(b"{"))]

    def first_character(self) -> bytes:
        return self._rewound().read(_CHUNK).lstrip()[:1]

    def items(self, place: str) -> Iterator[Any]:
        """The values at a place, which is written as ijson writes it: "images.item"."""
        return self._streamed(partial(ijson.items, prefix=place))

    def pairs(self) -> Iterator[tuple[str, Any]]:
        """The keys and values of the outermost object."""
        return self._streamed(partial(ijson.kvitems, prefix=""))

    def keys(self) -> Iterator[tuple[str, str]]:
        """Every key at any depth, after its place."""
        return ((place, key) for place, event, key in self._streamed(ijson.parse) if event == "map_key")

    def parts(self) -> dict[str, tuple[int, int]]:
        """The keys of the outermost object that hold a list or an object, each with where that starts and stops."""
        if self._parts is None:
            brackets = list(_outer_brackets(self._checked()))
            if [level for _, level in brackets].count(0) != 2:  # it is cut short, or another document follows
                for _ in self._streamed(ijson.basic_parse):
                    pass
                raise ScenehopError(f"{self.path} holds several JSON documents, one after another. Give one.")
            edges = [at for at, level in brackets if level == 1]
            self._parts, stop = {}, self._start
            for start, last in zip(edges[::2], edges[1::2], strict=False):
                self._file.seek(max(stop, self._start + start - _LONGEST_KEY))
                key = _LAST_KEY.search(self._file.read(self._start + start - self._file.tell()))
                stop = self._start + last + 1
                self._parts[key[1].decode(errors="replace") if key else ""] = self._start + start, stop
        return self._parts

    def list_at(self, key: str) -> Iterator[Any]:
        """The items of the list under a key of the outermost object. The rest of the file is not parsed."""

        def parser(file: BufferedIOBase, **options: bool) -> Iterator[Any]:
            start, stop = self.parts().get(key, (0, 0))
            file.seek(start)
            part = SimpleNamespace(read=lambda size: file.read(min(size, stop - file.tell())))
            return ijson.items(part, "item", **options) if stop else iter(())

        return self._streamed(parser)

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """Lets the file be read from its start in the middle of another reading, which then goes on."""
        file, position = self._file, self._file.tell()
        try:
            yield
        finally:
            file.seek(position)

    def _streamed(self, parser: Callable[..., Iterator[Any]]) -> Iterator[Any]:
        done = 0
        while True:
            try:
                for value in islice(parser(self._checked(), use_float=True, multiple_values=True), done, None):
                    done += 1
                    yield value
                return
            except _PARSER_ERRORS as error:
                if self._mended or not self.first_character():
                    raise ScenehopError(f"{self.path} is not whole, valid JSON in UTF-8: {self._fault()}.") from error
                self._file, self._mended, self._parts = self._copy(self._with_plain_numbers()), True, None

    def _checked(self) -> BufferedIOBase:
        """The file from its start, once it is known not to be nested too deep."""
        if not self._nesting_checked:
            try:
                check_nesting(self._rewound())
            except TooDeep as error:
                raise ScenehopError(f"{self.path} cannot be read: {error}.") from error
            self._nesting_checked = True
        return self._rewound()

    def _with_plain_numbers(self) -> Iterator[bytes]:
        """The file with null for NaN and Infinity, and quotes around numbers past 64 bits.

        Python writes all three, and the streaming parser takes none.
        """
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            odd = [(each.span(), each["long"]) for each in _TEXT_OR_ODD_NUMBER.finditer(content) if each.lastgroup]
            done = 0
            for (start, end), digits in [*odd, ((len(content), 0), None)]:
                yield from (content[at : min(at + _CHUNK, start)] for at in range(done, start, _CHUNK))
                yield b'"%s"' % digits if digits else b"null" * bool(end)
                done = end

    def _copy(self, pieces: Iterator[bytes]) -> BufferedIOBase:
        copy = self._open_files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.writelines(pieces)
        copy.flush()
        return copy

    def _fault(self) -> str:
        """Says where the JSON goes wrong. The parser does not, so it is fed the bad stretch again, byte by byte."""
        good = self._bytes_accepted(iter(partial(self._rewound().read, 1 << 14), b""))
        file = self._rewound()
        whole = (file.read(min(_CHUNK, good - at)) for at in range(0, good, _CHUNK))
        good = self._bytes_accepted(chain(whole, iter(partial(file.read, 1), b"")))
        file, line, recent = self._rewound(), 1, b""
        for at in range(0, good, _CHUNK):
            piece = file.read(min(_CHUNK, good - at))
            line, recent = line + piece.count(b"\n"), (recent + piece)[-50:]
        if not (rest := file.read(10)):
            return f"it is cut short on line {line:,}" if self.first_character() else "it is empty"
        near = " ".join((recent + rest).decode(errors="replace").split())
        return f"it goes wrong on line {line:,}, at byte {self._start + good + 1:,}, near {near!r}"

    @staticmethod
    def _bytes_accepted(pieces: Iterator[bytes]) -> int:
        events, length = ijson.sendable_list(), 0
        parser = ijson.basic_parse_coro(events, use_float=True, multiple_values=True)
        try:
            for piece in pieces:
                parser.send(piece)
                events.clear()
                length += len(piece)
            parser.close()
        except _PARSER_ERRORS:
            pass
        return length

    def _rewound(self) -> BufferedIOBase:
        self._file.seek(self._start)
        return self._file


def shown(value: Any) -> str:
    """A value from a file, quoted and short enough for a message."""
    return _SHORT.repr(value)


def _parsed_or_none(line: bytes) -> Any:
    try:
        return parsed(line)
    except ValueError:
        return None


def as_they_come(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """Yields the whole lines that have arrived, so that a file comes in batches and a waiting program is answered.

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
    """The lines that are not blank, each after its number."""
    lines = enumerate(chain.from_iterable(as_they_come(stream)), 1)
    return ((number, line) for number, line in lines if line.removeprefix(BOM_UTF8).strip())


def parsed(line: bytes) -> Any:
    """Parses one line. Raises ScenehopError with the cause alone, for the caller to name the line."""
    if len(line) > LONGEST_LINE:
        raise ScenehopError(f"it is longer than {LONGEST_LINE // 10**6} MB")
    if line.count(b"[") + line.count(b"{") > DEEPEST:
        check_nesting(BytesIO(line))
    try:
        return json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ScenehopError("it is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise ScenehopError(f"it is not valid JSON ({error.msg} at column {error.colno})") from None
    except ValueError:
        raise ScenehopError("it holds a number with thousands of digits") from None


def check_nesting(stream: BufferedIOBase) -> None:
    """Refuses JSON that is nested too deep, since a streaming parser's memory grows with the square of the depth."""
    if any(depths.max() > DEEPEST for _, _, depths in _depths(stream)):
        raise TooDeep(f"it is nested more than {DEEPEST} deep")


def _outer_brackets(stream: BufferedIOBase) -> Iterator[tuple[int, int]]:
    """The position and level of each bracket of the outermost value (0) and of the values directly in it (1)."""
    done = 0
    for text, steps, depths in _depths(stream):
        levels = depths - (steps > 0)
        if len(outer := np.flatnonzero((steps != 0) & (levels < 2))):
            positions = np.flatnonzero(np.isin(np.frombuffer(text, np.uint8), list(_MARKS)))
            yield from zip((done + positions[outer]).tolist(), levels[outer].tolist(), strict=True)
        done += len(text)


def _depths(stream: BufferedIOBase) -> Iterator[tuple[bytes, NDArray[np.integer], NDArray[np.integer]]]:
    """Each chunk with its escapes blanked, with the change in depth and the depth at each quote and bracket."""
    quotes = depth = 0
    rest = b""
    while chunk := stream.read(_CHUNK):
        text = (rest + chunk).replace(b"\\\\", b"  ").replace(b'\\"', b"  ")[len(rest) :]
        rest = b"\\" * text.endswith(b"\\")
        marks = np.frombuffer(text.translate(None, _NOT_MARKS) + b" ", np.uint8)
        seen = quotes + np.cumsum(marks == ord('"'))
        steps = _STEPS[marks] * (seen % 2 == 0)
        depths = depth + np.cumsum(steps)
        yield text, steps, depths
        quotes, depth = seen[-1], depths[-1]
