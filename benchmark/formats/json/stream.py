"""JSON read a piece at a time, so that a large results file is never in memory whole.

Each value is parsed by `json`. Streaming parsers refuse the NaN that Python's tools write, and do not
notice a field that is given twice.
"""

import codecs
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, Any, NoReturn

from benchmark.formats import limits
from benchmark.formats.records import FormatError

Path = tuple[str, ...]  # the names of the fields that lead to a value
CHUNK = 1024**2
_SPACE = re.compile(r"[\s\ufeff\x1a]*")  # files joined end to end bring their byte-order marks along


class TooManyRecords(FormatError):
    pass


class _RepeatedKeyError(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise _RepeatedKeyError(key)
            seen.add(key)
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


class Cursor:
    """A place in a JSON text. After each step of `keys` or `items`, the caller reads one value."""

    def __init__(self, stream: IO[bytes]) -> None:
        start = stream.read(4)
        # JSON is always Unicode, so nothing is guessed: this is how `json.loads` reads bytes.
        self._decoder = codecs.getincrementaldecoder(json.detect_encoding(start))()
        self._stream, self._waiting, self._ended = stream, start, False
        self._text, self._at, self._line, self._counted = "", 0, 1, 0
        self._passed = 0  # characters before `_text`
        self._record_start: int | None = None  # while a record is read in pieces

    @property
    def offset(self) -> int:
        return self._passed + self._at

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _refuse(self, cause: str) -> NoReturn:
        raise FormatError(f"Line {self.line}: {cause}")

    def check_size(self, size: int) -> None:
        if size > limits.MAX_RECORD:
            self._refuse(f"a record is larger than {limits.MAX_RECORD // 1024**2} MB.")

    def _more(self) -> bool:
        if self._ended:
            return False
        line, rest = self.line, self._text[self._at :]
        self.check_size(len(rest))
        # Twice as much each time, but little more than a record may be.
        wanted = max(CHUNK, min(len(rest), limits.MAX_RECORD - len(rest) + CHUNK))
        data, self._waiting = self._waiting + self._stream.read(wanted), b""
        self._passed += self._at
        self._ended = not data
        try:
            self._text, self._at, self._counted = rest + self._decoder.decode(data, self._ended), 0, 0
        except UnicodeError as error:
            line += rest.count("\n") + data.count(b"\n", 0, getattr(error, "start", 0))
            raise FormatError(f"Line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
        return True

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 20
                line = self.line + self._text.count("\n", self._at, error.pos)
                if not (may_be_cut and self._more()):
                    self._refuse(f"this is not valid JSON ({error.msg.removesuffix(' at')} at line {line}).")
            except _RepeatedKeyError as error:
                self._refuse(f"the field {error.args[0]!r} is given twice.")
            except (RecursionError, ValueError):
                self._refuse("a value is nested too deeply, or a number is too long.")
            else:
                # A number at the end of what has been read may go on.
                if end < len(self._text) - 2 or not self._more():
                    start = self.offset if self._record_start is None else self._record_start
                    self.check_size(self._passed + end - start)
                    self._at = end
                    return value

    def _take(self, signs: str) -> str:
        if not (sign := self.peek()) or sign not in signs:
            self._refuse(f"this is not valid JSON (expecting {' or '.join(signs)}).")
        self._at += 1
        return sign

    def _steps(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def items(self) -> Iterator[Any]:
        for number, _ in enumerate(self._steps("[", "]"), 1):
            self.count(number)
            yield self.value()

    @contextmanager
    def one_record(self) -> Iterator[None]:
        """What is read in here must keep within the size of one record, apart from any `long_list`."""
        self._record_start = self.offset
        yield
        self._record_start = None

    def long_list(self) -> Iterator[Any]:
        """`items`, where each is a record of its own."""
        start, before, self._record_start = self._record_start, self.offset, None
        yield from self.items()
        self._record_start = None if start is None else start + self.offset - before

    def keys(self) -> Iterator[str]:
        seen = set()
        for _ in self._steps("{", "}"):
            if self.peek() != '"':
                self._refuse("this is not valid JSON (expecting a field's name in double quotes).")
            if (key := self.value()) in seen:
                self._refuse(f"the field {key!r} is given twice.")
            seen.add(key)
            self.count(len(seen))
            self._take(":")
            yield key

    def items_at(self, paths: Collection[Path], path: Path = ()) -> Iterator[Any]:
        """Read one value, and give the items of the lists at these paths in it. The rest is not kept."""
        sign = self.peek()
        if sign == "[":
            yield from (item for item in self.items() if path in paths)
        elif sign == "{" and len(path) <= max(map(len, paths)):
            for key in self.keys():
                yield from self.items_at(paths, (*path, key))
        else:
            self.value()

    def count(self, records: int) -> None:
        if records > limits.MAX_ROWS:
            raise TooManyRecords(
                f"Line {self.line}: the file has more than {limits.MAX_ROWS:,} records. Split it."
            )

    def records(self, already_read: int = 0) -> Iterator[tuple[str, Any]]:
        """The rest, each with its place: one a line, indented over several lines, or in one array."""
        number = already_read
        while sign := self.peek():
            line = self.line
            if sign == "[":
                for n, item in enumerate(self.items(), 1):
                    number += 1
                    self.count(number)
                    yield f"Line {line}, record {n}", item
            else:
                number += 1
                self.count(number)
                yield f"Line {line}", self.value()
