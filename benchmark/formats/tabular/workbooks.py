"""Workbooks in which text stays text, in any script and at any length."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import IO, Any

MAX_CELL = 32_767
# XML cannot hold these, and readers change a carriage return. The format's own escape is _xHHHH_.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
CONTINUES, CONTINUED = "[continues in the next row]", "[continued]"
_SHORTEST_PIECE = 4000  # fits in a cell even if every character is escaped
# Text that already starts with apostrophes before such a sign gets one more, so that it can be undone.
LIKE_A_FORMULA = re.compile(r"'*[=+\-@\t\r\n＝＋－＠]")


def as_text_cell(text: str) -> str:
    return f"'{text}" if LIKE_A_FORMULA.match(text) else text


@dataclass(frozen=True)
class Strong:
    """A cell in bold, on a tint."""

    text: str


@dataclass(frozen=True)
class Sheet:
    """`widths` and `choices` are by column. A column with a width wraps its text."""

    title: str
    columns: Sequence[str]
    rows: Iterable[Sequence[object]]
    widths: Mapping[str, int] = field(default_factory=dict)
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)


def escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def continues(text: str) -> bool:
    return len(text) > _SHORTEST_PIECE and text.endswith(CONTINUES)


def _fits(text: str) -> bool:
    """Excel counts UTF-16 units, and openpyxl cuts the escaped text."""
    return len(text) <= _SHORTEST_PIECE or len(escaped(text).encode("utf-16-le", "replace")) <= 2 * MAX_CELL


def _pieces(value: object) -> list[object]:
    text = value.text if isinstance(value, Strong) else value
    if not isinstance(text, str):
        return [value]
    if text.startswith("'") and (text := as_text_cell(text)) and not isinstance(value, Strong):
        value = text  # the reader takes one apostrophe off
    pieces: list[object] = []
    while not _fits(text) or continues(text):
        size = next(n for n in (32_000, 16_000, _SHORTEST_PIECE) if _fits(text[:n] + CONTINUES))
        pieces.append(text[:size] + CONTINUES)
        text = CONTINUED + text[size:]
    return [*pieces, text] if pieces else [value]


def write_workbook(sheets: Iterable[Sheet], file: IO[bytes]) -> None:
    """Rows are written as they come, so memory does not grow with them.

    A text too long for a cell goes on in the cell below, in a row of its own. Reading joins them again.
    """
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    from benchmark.formats.tabular.unnamed_sheets import UnnamedSheets

    book, wrapped = Workbook(write_only=True), Alignment(wrap_text=True, vertical="top")
    bold, tint = Font(bold=True), PatternFill("solid", fgColor="E2F0ED")

    def cell(page: Any, value: object, wraps: bool) -> object:
        text = value.text if isinstance(value, Strong) else value
        if not isinstance(text, str):
            return text
        made = WriteOnlyCell(page, escaped(text))
        made.data_type = "s"  # never a formula or an error, whatever it starts with
        if wraps:
            made.alignment = wrapped
        if isinstance(value, Strong):
            made.font, made.fill = bold, tint
        return made

    with UnnamedSheets() as unnamed:
        for sheet in sheets:
            page = book.create_sheet(sheet.title)
            page.freeze_panes = "A2"
            for letter, name in ((get_column_letter(n), name) for n, name in enumerate(sheet.columns, 1)):
                page.column_dimensions[letter].width = sheet.widths.get(name, max(12, len(name) + 3))
                if name in sheet.choices:
                    listed = '"' + ",".join(sheet.choices[name]) + '"'
                    page.data_validations.append(
                        DataValidation("list", listed, allow_blank=True, sqref=f"{letter}2:{letter}1048576")
                    )
            unnamed.begin(page)
            wraps = [name in sheet.widths for name in sheet.columns]
            page.append([cell(page, Strong(name), False) for name in sheet.columns])
            widths = [sheet.widths.get(name) for name in sheet.columns]
            for number, row in enumerate(sheet.rows, 2):
                lines = [
                    sum(len(line) * 5 // (4 * width) + 1 for line in value.split("\n"))
                    for value, width in zip(row, widths, strict=False)
                    if width and isinstance(value, str)
                ]
                if max(lines, default=1) > 1:  # LibreOffice does not fit rows to their text
                    page.row_dimensions[number].height = min(15 * max(lines), 409)
                for line in zip_longest(*map(_pieces, row)) if row else [()]:
                    page.append([cell(page, value, wrap) for value, wrap in zip(line, wraps, strict=False)])
                page.row_dimensions.pop(number, None)
        unnamed.save(book, file)


def workbook(*sheets: Sheet) -> bytes:
    file = io.BytesIO()
    write_workbook(sheets, file)
    return file.getvalue()


def readable_parts(text: str, size: int = 900) -> list[str]:
    """A text in pieces that each fit on a screen, since a spreadsheet scrolls by whole rows."""
    parts = [""]
    for line in (
        whole[at : at + size] for whole in text.splitlines(True) for at in range(0, len(whole), size)
    ):
        if len(parts[-1]) + len(line) > size or parts[-1].count("\n") >= 14:
            parts.append("")
        parts[-1] += line
    return [part.strip() for part in parts if part.strip()] or [""]
