"""Refusing a JSON file of too many records, before minutes are spent on reading the first million."""

import re
from typing import IO

from benchmark.formats import limits
from benchmark.formats.json.stream import CHUNK, Cursor, TooManyRecords
from benchmark.formats.records import FormatError

# In valid JSON this is found only between two records: a text has no line break, and a list has commas.
_BETWEEN_LINES = re.compile(rb"\}\r?\n\{")
_DEPTH_OF_LISTS = 3  # as in promptfoo's {"results": {"results": [...]}}


def refuse_too_many(stream: IO[bytes]) -> None:
    """Any other fault is left for the file's reader to tell. The stream is left at its start."""
    stream.seek(0)
    openings = lines = 0
    while chunk := stream.read(CHUNK):
        chunk += stream.readline(CHUNK) + stream.read(1)  # so that it does not end between two lines
        openings += chunk.count(b"{") + chunk.count(b"[")
        lines += len(_BETWEEN_LINES.findall(chunk))
        if lines >= limits.MAX_ROWS:
            raise TooManyRecords(f"The file has more than {limits.MAX_ROWS:,} records. Split it.")
    stream.seek(0)
    if openings > limits.MAX_ROWS:  # they may be laid out in any other way, and must be parsed to be counted
        try:
            _pass_over_all(Cursor(stream))
        except TooManyRecords:
            raise
        except FormatError:
            pass
        stream.seek(0)


def _pass_over_all(cursor: Cursor) -> None:
    starts_with_object = cursor.peek() == "{"
    if starts_with_object:  # it may be the whole file
        _pass_over(cursor, _DEPTH_OF_LISTS)
    for _ in cursor.records(already_read=starts_with_object):
        pass


def _pass_over(cursor: Cursor, depth: int) -> None:
    sign = cursor.peek()
    if sign == "[":
        for _ in cursor.items():
            pass
    elif sign == "{" and depth:
        for _ in cursor.keys():  # noqa: SIM118
            _pass_over(cursor, depth - 1)
    else:
        cursor.value()
