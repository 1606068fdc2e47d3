"""What a file is called, and a table's rows in each format, a piece at a time."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from benchmark.formats import CASE_FORMATS
from benchmark.formats.tabular import cases as case_tables
from benchmark.formats.tabular.tables import csv_chunks
from benchmark.formats.tabular.workbooks import Sheet, write_workbook
from reviewer.portal.exports.plans import Plan, TablePlan, Wanted
from reviewer.projects.errors import Refused
from reviewer.projects.models import Project

MAX_SHEET_ROWS = 1_000_000  # of 1,048,576, which leaves room for long texts that run on
PIECE = 64 * 1024
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl",
}
_LONG = (
    "conversation",
    "system",
    "answer",
    "criterion",
    "explanation",
    "comment",
    "reason",
    "a_wrote",
    "b_wrote",
)


def extension(format: str) -> str:
    return "jsonl" if format in CASE_FORMATS else format


def file_name(wanted: Wanted, plan: Plan, project: Project) -> str:
    name = plan.name or f"{project.slug}-{wanted.what}"
    if wanted.format in CASE_FORMATS:  # which share an ending
        name = f"{name}-{wanted.format}"
    return f"{name}.{extension(wanted.format)}"


def pieces(wanted: Wanted, plan: TablePlan) -> Iterator[bytes]:
    """A workbook is whole, or has been refused, by the time of its first piece."""
    if extension(wanted.format) == "jsonl" and plan.lines is not None:
        yield from _joined(plan.lines)
        return
    columns, rows = _table(wanted, plan)
    if wanted.format == "jsonl":
        # ASCII, since some readers break lines at U+2028.
        yield from _joined(f"{json.dumps(dict(zip(columns, row, strict=True)))}\n".encode() for row in rows)
    elif wanted.format == "csv":
        yield from csv_chunks(columns, map(_in_words, rows))
    else:
        widths = {name: 60 for name in columns if name in _LONG}
        with tempfile.TemporaryFile() as file:
            left = map(_in_words, rows)
            write_workbook([Sheet(wanted.what, columns, islice(left, MAX_SHEET_ROWS), widths)], file)
            if next(left, None) is not None:
                raise Refused(_("This has more rows than a sheet can hold. Export it as CSV, or in parts."))
            file.seek(0)
            yield from iter(lambda: file.read(PIECE), b"")


def _table(wanted: Wanted, plan: TablePlan) -> tuple[list[str], Iterable[Sequence[Any]]]:
    if wanted.what == "cases":  # the library defines this one, since it writes it without Django too
        return list(case_tables.COLUMNS), (list(row.values()) for row in plan.rows)
    from reviewer.portal.exports.resources import TABLES  # slow to import

    table = TABLES[wanted.what](plan.names, nested=wanted.format == "jsonl")
    return table.get_export_headers(), table.cells(plan.rows)  # type: ignore[no-untyped-call]


def _in_words(row: Sequence[Any]) -> list[Any]:
    return [("yes" if cell else "no") if isinstance(cell, bool) else cell for cell in row]


def _joined(lines: Iterable[bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for line in lines:
        piece += line
        if len(piece) >= PIECE:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
