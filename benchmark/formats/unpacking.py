"""From a file's bytes to the JSON values in it."""

import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any

from benchmark.formats.records import FormatError

MAX_BYTES = 1024**3
_SPACE = re.compile(r"[\s\ufeff]*")  # files joined end to end bring their byte-order marks along
_JSON_START = re.compile(r'[\s\ufeff]*(\[\s*)?\{\s*"')
_DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpack(data: bytes) -> bytes:
    try:
        if data.startswith(b"\x1f\x8b"):
            return _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)))
        if data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                return _bounded(archive.open(_data_member(archive)))
    except FormatError:
        raise
    except _DAMAGED as error:
        raise FormatError(f"The archive cannot be unpacked: {error}.") from error
    return data


def _bounded(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    unpacked = io.BytesIO()
    while chunk := stream.read(1024**2):
        if unpacked.tell() + len(chunk) > MAX_BYTES:
            raise FormatError("The file is larger than 1 GB when unpacked. Split it into smaller ones.")
        unpacked.write(chunk)
    return unpacked.getvalue()


def _data_member(archive: zipfile.ZipFile) -> str:
    files = [n for n in archive.namelist() if not (n.endswith("/") or PurePosixPath(n).name.startswith("."))]
    found = [name for name in files if name.lower().endswith((".json", ".jsonl"))]
    found = found or [name for name in files if _starts_like_json(archive, name)]
    if len(found) != 1:
        raise FormatError(f"The archive holds {len(found)} JSON or JSONL files, and must hold exactly one.")
    return found[0]


def _starts_like_json(archive: zipfile.ZipFile, name: str) -> bool:
    with archive.open(name) as member:
        start = member.read(1024)
    return bool(_JSON_START.match(start.decode(json.detect_encoding(start), errors="replace")))


def decode(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(f"Line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error


class _RepeatedKeyError(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        keys = [key for key, _ in pairs]
        raise _RepeatedKeyError(next(key for key in keys if keys.count(key) > 1))
    return fields


def json_values(text: str) -> Iterator[tuple[str, Any]]:
    """Each record with its place: one a line, indented over several lines, or in one array."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, counted, end = 1, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise FormatError(
                f"Line {line}: this is not valid JSON ({error.msg.removesuffix(' at')} "
                f"at line {error.lineno}, column {error.colno})."
            ) from error
        except _RepeatedKeyError as error:
            raise FormatError(f"Line {line}: the field {error.args[0]!r} is given twice.") from error
        except (RecursionError, ValueError) as error:
            raise FormatError(
                f"Line {line}: a value is nested too deeply, or a number is too long."
            ) from error
        if isinstance(value, list):
            yield from ((f"Line {line}, record {n}", item) for n, item in enumerate(value, 1))
        else:
            yield f"Line {line}", value
