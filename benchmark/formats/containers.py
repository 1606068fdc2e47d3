"""From a file, perhaps gzipped or zipped, to what is in it."""

import gzip
import io
import json
import lzma
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, Any

from benchmark.formats import limits, signatures
from benchmark.formats.json.stream import Cursor
from benchmark.formats.records import FormatError

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:  # Inspect packs with Zstandard, which zipfile reads only from 3.14
    from backports.zstd import ZstdError, zipfile

MAX_BYTES = 1024**3
Source = bytes | str | PathLike[str] | IO[bytes]
# A table's title may start with a bracket too.
_JSON_START = re.compile(r"[\s\ufeff]*(\Z|\{|\[\s*(\Z|[\[\]{\"]))")
_DATA = (".json", ".jsonl", ".ndjson", ".eval", ".csv", ".tsv", ".xlsx", ".gz", ".zip")
_NOT_DATA = re.compile(r"readme|licen[cs]e|notice|changelog", re.IGNORECASE)
_DAMAGED = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    ZstdError,
)


@dataclass(frozen=True)
class JsonText:
    stream: IO[bytes]


@dataclass(frozen=True)
class Table:
    data: bytes


@dataclass(frozen=True)
class InspectLog:
    archive: zipfile.ZipFile

    def header(self) -> Any:
        """A run that was interrupted has none."""
        return self._member("header.json") if "header.json" in self.archive.namelist() else {}

    def samples(self) -> Iterator[Any]:
        """A sample that was run again is in the archive twice, and the later one counts."""
        names = dict.fromkeys(self.archive.namelist())
        return (self._member(n) for n in names if n.startswith("samples/") and n.endswith(".json"))

    def _member(self, name: str) -> Any:
        with _unpacking(), self.archive.open(name) as member:
            try:
                return Cursor(member).value()
            except FormatError as error:
                raise FormatError(f"The archive's {name} cannot be read. {error}") from error


@contextmanager
def _unpacking(start: bytes = b"") -> Iterator[None]:
    try:
        yield
    except FormatError:
        raise
    except _DAMAGED as error:
        if signatures.starts_as_a_workbook(start):
            raise FormatError(signatures.DAMAGED_WORKBOOK) from error
        raise FormatError(f"The archive cannot be unpacked: {error}.") from error


@contextmanager
def opened(source: Source) -> Iterator[JsonText | Table | InspectLog]:
    """A stream is read from its start, and is left open."""
    with ExitStack() as stack:
        stream: IO[bytes]
        if isinstance(source, bytes):
            stream = io.BytesIO(source)
        elif isinstance(source, str | PathLike):
            stream = stack.enter_context(Path(source).open("rb"))
        else:
            stream = source
        yield _content(stream if stream.seekable() else _copy(stream, stack), stack)


def _content(stream: IO[bytes], stack: ExitStack) -> JsonText | Table | InspectLog:
    for layer in range(limits.MAX_LAYERS + 1):
        stream.seek(0, io.SEEK_END)
        if (size := stream.tell()) and not layer:
            _check_size(size, packed=True)
        stream.seek(0)
        start = stream.read(4096)
        stream.seek(0)
        signatures.refuse_by_start(start)
        if start.startswith(b"\x1f\x8b"):
            with _unpacking():
                stream = _copy(gzip.GzipFile(fileobj=stream, mode="rb"), stack)
            continue
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with _unpacking(start):
                archive = stack.enter_context(zipfile.ZipFile(stream))
                if len(names := archive.namelist()) > limits.MAX_MEMBERS:
                    raise FormatError(f"The archive holds more than {limits.MAX_MEMBERS:,} files.")
                _check_size(sum(member.file_size for member in archive.infolist()))
                if "_journal/start.json" in names or {"header.json", "summaries.json"} <= set(names):
                    return InspectLog(archive)
                signatures.refuse_by_members(names)
                if not any(name.startswith(("xl/workbook", "xl/worksheets/")) for name in names):
                    stream = _copy(stack.enter_context(archive.open(_data_member(names))), stack)
                    continue
        elif _JSON_START.match(start.decode(json.detect_encoding(start), errors="replace")):
            return JsonText(stream)
        limits.check_table_size(size)
        stream.seek(0)
        return Table(stream.read())
    raise FormatError(f"The archive is packed more than {limits.MAX_LAYERS} times over. Unpack it first.")


def _check_size(size: int, *, packed: bool = False) -> None:
    if size > MAX_BYTES:
        raise FormatError(
            f"The file is larger than 1 GB{' when unpacked' * (not packed)}. Split it into smaller ones."
        )


def _copy(stream: IO[bytes] | gzip.GzipFile, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(16 * 1024**2))  # noqa: SIM115
    while chunk := stream.read(1024**2):
        _check_size(copy.tell() + len(chunk))
        copy.write(chunk)
    return copy


def _data_member(names: list[str]) -> str:
    files = [
        name for name in names if not (name.endswith("/") or PurePosixPath(name).name.startswith((".", "~$")))
    ]
    found = [name for name in files if name.lower().endswith(_DATA)]
    found = found or [name for name in files if not _NOT_DATA.match(PurePosixPath(name).name)]
    if len(found) != 1:
        listed = f": {', '.join(found[:5])}" if found else ""
        raise FormatError(f"The archive must hold exactly one data file, and holds {len(found)}{listed}.")
    return found[0]
