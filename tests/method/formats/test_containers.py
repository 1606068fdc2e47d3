import gzip
import json
import zipfile

import pytest

from benchmark.formats import FormatError, containers, read
from tests.method.rows import jsonl, mental_row, written, zipped

ROWS = [mental_row(id="müde"), mental_row(id="قلق")]
PLAIN = jsonl(*ROWS)
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
PACKINGS = {
    "blank lines and CRLF": "\r\n\r\n".join(LINES).encode(),
    "files joined with their byte-order marks": b"\n".join(line.encode("utf-8-sig") for line in LINES),
    "UTF-16": "\n".join(LINES).encode("utf-16"),
    "one array": json.dumps(ROWS, indent=2).encode(),
    "indented records": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "gzip": gzip.compress(PLAIN),
    "zip with a readme": zipped({"README.md": "# Cases", "LICENSE": "MIT", "data/cases.JSONL": PLAIN}),
    "zip from macOS": zipped({"cases.jsonl": PLAIN, "__MACOSX/._cases.jsonl": b"\x00\x05"}),
    "zip with relative names": zipped({"./": "", "./cases.jsonl": PLAIN}),
    "zip of a folder named like its file": zipped({"cases.jsonl/": "", "cases.jsonl/cases.jsonl": PLAIN}),
    "zip with another extension": zipped({"README.md": "[![badge](b.svg)](x)", "cases.ndjson": PLAIN}),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_every_packing_gives_the_same_records(packing):
    assert written(read(PACKINGS[packing]).cases, "mentalhealthbench") == ROWS


@pytest.mark.parametrize(
    ("members", "count"), [({"README.md": "# Cases"}, 0), ({"a.jsonl": PLAIN, "b.json": PLAIN}, 2)]
)
def test_a_zip_must_hold_exactly_one_data_file(members, count):
    with pytest.raises(FormatError, match=f"exactly one data file, and holds {count}"):
        read(zipped(members))


ARCHIVES = {
    "gzip": gzip.compress(PLAIN, mtime=0),
    "deflate": zipped({"fälle.jsonl": PLAIN}),
    "bzip2": zipped({"cases.jsonl": PLAIN}, zipfile.ZIP_BZIP2),
    "lzma": zipped({"cases.jsonl": PLAIN}, zipfile.ZIP_LZMA),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_download_that_was_cut_off_is_refused(kind):
    with pytest.raises(FormatError, match="The archive cannot be unpacked"):
        read(ARCHIVES[kind][:-30])


@pytest.mark.parametrize("kind", ARCHIVES)
def test_one_damaged_byte_is_refused_or_harmless(kind):
    for position in range(len(ARCHIVES[kind])):
        damaged = bytearray(ARCHIVES[kind])
        damaged[position] ^= 0x81
        try:
            cases = read(bytes(damaged)).cases
        except FormatError as error:
            assert str(error).startswith(("The archive", "Line 1", "Line 2", "The file"))
        else:
            assert written(cases, "mentalhealthbench") == ROWS


@pytest.mark.parametrize("kind", ARCHIVES)
def test_unpacking_stops_at_the_size_limit(kind, monkeypatch):
    monkeypatch.setattr(containers, "MAX_BYTES", len(PLAIN))
    assert len(read(ARCHIVES[kind]).cases) == 2
    monkeypatch.setattr(containers, "MAX_BYTES", len(PLAIN) - 1)
    with pytest.raises(FormatError, match=r"^The file is larger than"):
        read(ARCHIVES[kind])
