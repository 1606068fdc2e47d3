"""The zip around a bundle's files.

A zip has room for bytes that no file accounts for: comments, extra fields, gaps, a second copy of each
header. Programs also disagree on which copy counts, so a reader could be shown other files than were
verified. A bundle therefore has one layout, and is checked by being laid out again and compared.

`zipfile` reads a bundle but does not write one, because it does not promise the same bytes in every version
of Python. The records are those of section 4.3 of PKWARE's APPNOTE.TXT.
"""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchmark.formats.records import FormatError

MAX_UNPACKED = 1024**3
_ZIP_VERSION = 20
_UNIX, _WINDOWS = 3, 0
_OWNER_READS_AND_WRITES = 0o600 << 16
_LOCAL_HEADER_SIZE = 30


@dataclass(frozen=True)
class _Entry:
    """`stored` is the `content` as it lies in the zip. The defaults are the layout since format 2."""

    name: str
    content: bytes
    stored: bytes
    method: int = zipfile.ZIP_STORED  # since libraries differ in the bytes that they compress to
    modified: tuple[int, ...] = (1980, 1, 1, 0, 0, 0)
    system: int = _UNIX


def _laid_out(entries: Sequence[_Entry]) -> bytes:
    body, directory = bytearray(), bytearray()
    for entry in entries:
        name = entry.name.encode()
        year, month, day, hour, minute, second = entry.modified
        time, date = hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day
        header = struct.pack("<5H", _ZIP_VERSION, 0, entry.method, time, date)
        header += struct.pack("<3L", zlib.crc32(entry.content), len(entry.stored), len(entry.content))
        header += struct.pack("<2H", len(name), 0)
        directory += b"PK\x01\x02" + bytes([_ZIP_VERSION, entry.system]) + header
        directory += struct.pack("<3H2L", 0, 0, 0, _OWNER_READS_AND_WRITES, len(body)) + name
        body += b"PK\x03\x04" + header + name + entry.stored
    end = struct.pack("<4H2LH", 0, 0, len(entries), len(entries), len(directory), len(body), 0)
    return b"".join([body, directory, b"PK\x05\x06", end])


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files in the same order always give the same bytes."""
    return _laid_out([_Entry(name, content, content) for name, content in files.items()])


def unzipped(data: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            require_small(member.file_size for member in members)
            if len({member.filename for member in members}) < len(members):
                raise FormatError("The bundle holds two files of one name.")
            return {member.filename: _content(archive, member) for member in members}
    except FormatError:
        raise
    except (
        zipfile.BadZipFile,
        ValueError,
        RuntimeError,
        OSError,
        EOFError,
        OverflowError,
        zlib.error,
    ) as error:
        raise FormatError(f"This is not a bundle, or it is damaged: {error}.") from error


def require_small(sizes: Iterable[int]) -> None:
    if sum(sizes) > MAX_UNPACKED:
        raise FormatError("The bundle is larger than 1 GB when unpacked.")


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FormatError(
            "This zip is compressed as no bundle is. If it was unzipped and zipped again, ask for the"
            " original, or unzip it and verify the folder."
        )
    with archive.open(member) as file:
        return file.read(member.file_size)  # and no more, whatever it would unpack to


def has_format_1_layout(data: bytes, files: Mapping[str, bytes]) -> bool:
    """Format 1 was compressed and dated, so those two are taken as found. Nothing else may differ."""
    entries = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name, content in files.items():
            member = archive.getinfo(name)
            start = member.header_offset + _LOCAL_HEADER_SIZE + len(name)
            stored = data[start : start + member.compress_size]
            if not _inflates_exactly(stored, content) or member.create_system not in (_UNIX, _WINDOWS):
                return False
            entries.append(
                _Entry(name, content, stored, zipfile.ZIP_DEFLATED, member.date_time, member.create_system)
            )
    return data == _laid_out(entries)


def _inflates_exactly(stored: bytes, content: bytes) -> bool:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        inflated = inflater.decompress(stored, len(content) + 1)
    except zlib.error:
        return False
    return inflated == content and inflater.eof and not inflater.unused_data
