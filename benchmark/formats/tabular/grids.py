"""The cells of a CSV file or a workbook, as text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import IO, Any
from xml.etree import ElementTree

from benchmark.formats import limits
from benchmark.formats.records import FormatError
from benchmark.formats.tabular.encodings import decode
from benchmark.formats.tabular.workbooks import CONTINUED, CONTINUES, continues, unescaped

HEADER_WITHIN = 30
UNCALCULATED = "#FORMULA!"  # stands for a formula whose result was never saved
_DAMAGED = "This is not a workbook that can be read. Save it again as .xlsx or CSV."
_XML = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
# The limit is the whole process's. Ours is checked by cell, where the column can be named.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TABLE_BYTES))


@dataclass(frozen=True)
class Grid:
    """A sheet, or a CSV file as one separator splits it. `top` is enough to find the header and show it."""

    sheet: str
    top: list[list[str]]
    lines: Callable[[], Iterable[list[str]]]

    def place(self, number: int) -> str:
        return f"Sheet “{self.sheet}”, row {number}" if self.sheet else f"Row {number}"

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """By number, with a text that goes on in the next row made whole."""
        lines = enumerate(self.lines(), 1)
        for number, cells in lines:
            if number > limits.MAX_ROWS and any(cells):
                raise FormatError(f"The table has more than {limits.MAX_ROWS:,} rows. Split it.")
            cut = [i for i, cell in enumerate(cells) if continues(cell)]
            while cut:
                _, below = next(lines, (0, []))
                if not all(i < len(below) and below[i].startswith(CONTINUED) for i in cut):
                    raise FormatError(
                        f"{self.place(number)}: a long text goes on in the next row, and that row has been"
                        " moved or removed."
                    )
                for i in cut:
                    cells[i] = cells[i].removesuffix(CONTINUES) + below[i].removeprefix(CONTINUED)
                cut = [i for i in cut if continues(below[i])]
            yield number, cells


@dataclass(frozen=True)
class Book:
    grids: list[Grid]
    encoding: str = ""
    notices: list[str] = field(default_factory=list)

    @property
    def sheets(self) -> list[str]:
        return [grid.sheet for grid in self.grids if grid.sheet]


def open_book(data: bytes, encoding: str, *, lenient: bool = False) -> Book:
    """If `lenient`, what the encoding cannot read becomes replacement characters."""
    check_size(len(data))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FormatError("This is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    if data.startswith(b"PK\x03\x04"):
        return Book(_sheets(data))
    text, encoding, notices = decode(data, encoding, lenient=lenient)
    text = text.lstrip("\ufeff").rstrip("\x1a")
    grids = []
    for separator in ",;\t|":
        top = list(islice(_reader(text[: 4 * limits.MAX_TEXT], separator, strict=False), 2 * HEADER_WITHIN))
        grids.append(Grid("", top, partial(_lines, text, separator)))
    return Book(grids, encoding, notices)


def check_size(size: int) -> None:
    if size > limits.MAX_TABLE_BYTES:
        raise FormatError(f"The table is larger than {limits.MAX_TABLE_BYTES // 1024**2} MB. Split it.")


def _reader(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    lines = (found[0] for found in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _lines(text: str, separator: str) -> Iterator[list[str]]:
    """Strictly, since one stray quotation mark would otherwise swallow the rows after it.

    Strict reading also refuses the spaces that people type after a closing quote, and `csv` has no option
    for those alone. So a file that fails is read on without them, and a valid one is never altered.
    """
    padded_quote = rf'(?<!")("(?:"")*) +(?=[{separator}\r\n]|\Z)'
    rows_read = 0
    for drop_padding in (False, True):
        source = re.sub(padded_quote, r"\1", text) if drop_padding else text
        with suppress(csv.Error):
            for cells in islice(_reader(source, separator, strict=True), rows_read, None):
                rows_read += 1
                yield cells
            return
    raise FormatError(
        f"Row {rows_read + 1}: a cell starts with a quotation mark and does not end with one. The file may"
        " be cut off. If not, save it again from a spreadsheet."
    )


def _sheets(data: bytes) -> list[Grid]:
    import openpyxl  # slow to import

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except FormatError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part makes its parsers raise
        raise FormatError(_DAMAGED) from error
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [
        Grid(s.title, list(islice(_cells(s, None), 2 * HEADER_WITHIN)), partial(_cells, s, archive))
        for s in visible
    ]


@dataclass
class _Layout:
    """What openpyxl leaves out of a streamed sheet, by row. To tell it, it would load every cell at once."""

    merges: dict[int, list[tuple[int, int]]] = field(default_factory=dict)  # the column, and the last row
    uncalculated: dict[int, list[int]] = field(default_factory=dict)  # the columns


def _layout(xml: IO[bytes]) -> _Layout:
    from openpyxl.utils.cell import coordinate_to_tuple
    from openpyxl.worksheet.cell_range import CellRange

    layout = _Layout()
    # openpyxl has opened this part through defusedxml already, which refuses entities.
    for _, element in ElementTree.iterparse(xml):
        if element.tag == f"{_XML}row":
            for cell in filter(_is_uncalculated, element):
                row, column = coordinate_to_tuple(cell.attrib["r"])
                layout.uncalculated.setdefault(row, []).append(column - 1)
            element.clear()
        elif element.tag == f"{_XML}mergeCell":
            area = CellRange(element.attrib["ref"])
            layout.merges.setdefault(area.min_row, []).append((area.min_col - 1, area.max_row))
    return layout


def _is_uncalculated(cell: ElementTree.Element) -> bool:
    """A formula whose result is text may have an empty one."""
    if cell.find(f"{_XML}f") is None or "r" not in cell.attrib:
        return False
    return cell.get("t") not in ("str", "inlineStr") and not cell.findtext(f"{_XML}v")


def _cells(sheet: Any, archive: zipfile.ZipFile | None) -> Iterator[list[str]]:
    """With the `archive`, a merged cell's text is in each of its rows."""
    try:
        layout = _layout(archive.open(sheet._worksheet_path)) if archive else _Layout()
        sheet.reset_dimensions()  # some programs record them wrongly
        merged: dict[int, tuple[str, int]] = {}
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > 2**20:
                raise FormatError(_DAMAGED)
            cells = [_text(cell) for cell in row[: limits.MAX_COLUMNS + 1]]
            merged = {i: (text, last) for i, (text, last) in merged.items() if last >= number}
            filled = {i: text for i, (text, _) in merged.items() if any(cells)}
            filled |= dict.fromkeys(layout.uncalculated.get(number, ()), UNCALCULATED)
            for i, text in filled.items():
                cells += [""] * (i + 1 - len(cells))
                cells[i] = text
            merged |= {i: (cells[i], last) for i, last in layout.merges.get(number, ()) if i < len(cells)}
            yield cells
    except Exception as error:
        raise FormatError(_DAMAGED) from error


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return unescaped(value or "")
    if type(value) in (int, float) and value % 1 == 0 and abs(value) < 1e15:
        shown = cell.number_format or ""  # 7 in the format 000 is seen as 007
        return str(int(value)).zfill(0 if shown.strip("0") else len(shown))
    return str(value)
