"""A file past a limit is refused before the work of reading it, and no message grows with a file."""

import gzip
import io
import json
import zipfile

import openpyxl
import pytest

from benchmark.formats import FormatError, Reading, limits, read, survey
from benchmark.formats.fields import Field
from benchmark.formats.tabular import columns, xlsx
from benchmark.notices import shortened, some_of
from tests import files

MB = 1024**2


def chat(n, *texts):
    return {"id": f"c{n}", "messages": [{"role": "user", "content": text} for text in texts or ["Hello"]]}


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.jsonl", data)
    return file.getvalue()


LAYOUTS = {
    "lines": lambda rows: files.jsonl(*rows),
    "gzip": lambda rows: gzip.compress(files.jsonl(*rows)),
    "zip": lambda rows: zipped(files.jsonl(*rows)),
    "utf-16": lambda rows: files.jsonl(*rows).decode().encode("utf-16"),
    "blank lines": lambda rows: files.jsonl(*rows).replace(b"\n", b"\n\n"),
    "array": lambda rows: json.dumps(rows, indent=1).encode(),
    "an array a line": lambda rows: files.jsonl(*([row] for row in rows)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_record_too_many_is_refused_before_any_is_read(layout, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    rows = [chat(n) for n in range(51)]
    assert len(read(LAYOUTS[layout](rows[:50])).cases) == 50
    monkeypatch.delattr(Field, "check_storable")
    for reading in (Reading(), Reading(kind="logs")):
        with pytest.raises(FormatError, match="more than 50 records"):
            read(LAYOUTS[layout](rows), reading)


def test_too_many_answers_in_one_document_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    monkeypatch.delattr(Field, "check_storable")
    with pytest.raises(FormatError, match="more than 50 records"):
        read(files.results(*(files.answer_row(f"k{n}", [("Asks", 1, True)]) for n in range(51))))


def test_a_million_and_one_lines_are_refused():
    data = files.jsonl({"conversation": "Hello"}) * 1_000_001
    for reader in (read, survey):
        with pytest.raises(FormatError, match="The file has more than 1,000,000 records"):
            reader(data)


def test_too_long_a_table_is_refused_before_any_row_is_kept(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    table = b"case_id,conversation\n" + b"".join(b"c%d,Hello\n" % n for n in range(99))
    assert len(read(table + b"\n" * 200).cases) == 99
    monkeypatch.delattr(columns, "Row")
    with pytest.raises(FormatError, match="more than 100 rows"):
        read(table + b"last,Hello\n")


def test_too_long_a_sheet_is_refused_before_it_is_parsed(monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["case_id", "conversation"])
    book.active.append(["first", "Hello"])
    book.active["B1000001"] = "Hello"
    book.save(file := io.BytesIO())
    monkeypatch.delattr(xlsx.Workbook, "_layout")
    with pytest.raises(FormatError, match="more than 1,000,000 rows"):
        read(file.getvalue())


@pytest.mark.parametrize("layout", ["lines", "gzip", "zip", "array"])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("spread_over", ["messages", "fields", "samples"])
def test_a_record_just_over_the_limit_is_refused_wherever_it_is(layout, place, spread_over, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD", 3 * MB)

    def with_pieces(count):
        pieces, rows = ["x" * (MB // 4)] * count, [chat("small")]
        large = {
            "messages": chat("large", *pieces),
            "fields": chat("large") | {f"note{n}": piece for n, piece in enumerate(pieces)},
            "samples": chat("large") | {"samples": pieces},
        }
        rows.insert(place, large[spread_over])
        return LAYOUTS[layout](rows)

    assert len(read(with_pieces(11)).cases) == 2
    with pytest.raises(FormatError, match="a record is larger than 3 MB"):
        read(with_pieces(12))


def test_a_results_file_may_be_larger_than_a_record(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD", MB)
    rows = [files.answer_row(f"k{n}", [("Asks", 1, True)], "x" * (MB // 4)) for n in range(12)]
    document = json.loads(files.results(*rows)) | {"htmls": ["x" * (MB // 4)] * 12, "metrics": {}}
    assert len(read(json.dumps(document, sort_keys=True).encode()).answers) == 12


def with_criteria(kind, count):
    criteria = [(f"Does thing {n}", 1) for n in range(count)]
    if kind == "table":
        return b"case_id,conversation,criterion,points\n" + b"".join(
            b"k,Hello,%s,1\n" % text.encode() for text, _ in criteria
        )
    if kind == "results":
        return files.results(files.answer_row("k", [(*one, True) for one in criteria]))
    return files.jsonl(files.case_row("k", criteria=criteria))


@pytest.mark.parametrize("kind", ["cases", "table", "results"])
def test_a_case_has_at_most_a_thousand_criteria(kind):
    read(with_criteria(kind, 1000))
    with pytest.raises(FormatError, match="the case k has 1,001 criteria, and a case can have at most 1,000"):
        read(with_criteria(kind, 1001))


def test_a_list_names_the_first_and_counts_the_rest():
    assert some_of("abc") == "a, b, c"
    assert some_of(map(str, range(5000))).endswith(", 18, 19, and 4,980 more")
    assert (shortened("abcdefghij", 10), shortened("abcdefghijk", 10)) == ("abcdefghij", "abcde…hijk")


def test_a_notice_of_many_fields_is_short():
    document = {"data": [{"conversation": "Hello"}], **{f"note{n}": n for n in range(5000)}}
    (notice,) = read(json.dumps(document).encode()).notices
    assert notice.endswith("note19, and 4,980 more.")


def test_a_refusal_that_quotes_a_long_cell_keeps_its_place_and_its_cause():
    with pytest.raises(FormatError) as refusal:
        read(b"case_id,conversation,prior_context\nk,Hello," + b"x" * 500_000)
    (problem,) = refusal.value.problems
    assert (problem[:5], problem[-17:], len(problem) <= 3000) == ("Row 2", "is not yes or no.", True)
