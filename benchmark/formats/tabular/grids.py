"""The cells of a CSV file or a workbook, as text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from benchmark.formats import limits, signatures
from benchmark.formats.records import FormatError
from benchmark.formats.tabular import xlsx
from benchmark.formats.tabular.encodings import decode
from benchmark.formats.tabular.workbooks import CONTINUED, CONTINUES, continues
from benchmark.notices import some_of

HEADER_WITHIN = 30
# The limit is the whole process's. Ours is checked by cell, where the column can be named.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TABLE_BYTES))


@dataclass(frozen=True)
class Grid:
    """A sheet, or a CSV file as one separator splits it. `top` is enough to find the header and show it.

    A grid that was made from JSON has its header in row 1, and the `places` of the records under it.
    """

    sheet: str
    top: list[list[str]]
    lines: Callable[[], Iterable[list[str]]]
    places: Sequence[str] = ()
    may_be_too_long: bool = False

    def place(self, number: int) -> str:
        if self.places:
            return self.places[max(number - 2, 0)]
        return f"Sheet “{self.sheet}”, row {number}" if self.sheet else f"Row {number}"

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """By number, with a text that goes on in the next row made whole."""
        # Told at once, and not after the caller has worked through all the rows that are allowed.
        if self.may_be_too_long and any(map(any, islice(self.lines(), limits.MAX_ROWS, None))):
            raise limits.too_many_rows()
        lines = enumerate(self.lines(), 1)
        for number, cells in lines:
            if number > limits.MAX_ROWS and any(cells):
                raise limits.too_many_rows()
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
    limits.check_table_size(len(data))
    signatures.refuse_by_start(data[:4096])
    if data.startswith(b"PK\x03\x04"):
        return _workbook(data)
    text, encoding, notices = decode(data, encoding, lenient=lenient)
    text = text.lstrip("\ufeff").rstrip("\x1a")
    grids, is_long = [], max(text.count("\n"), text.count("\r")) >= limits.MAX_ROWS
    for separator in ",;\t|":
        top = list(islice(_reader(text[: 4 * limits.MAX_TEXT], separator, strict=False), 2 * HEADER_WITHIN))
        grids.append(Grid("", top, partial(_lines, text, separator), may_be_too_long=is_long))
    return Book(grids, encoding, notices)


def _workbook(data: bytes) -> Book:
    book = xlsx.Workbook(data)
    grids = [
        Grid(name, list(islice(book.glance(name), 2 * HEADER_WITHIN)), partial(book.rows, name))
        for name in book.visible
    ]
    hidden = some_of(book.hidden)
    return Book(grids, notices=[f"These sheets are hidden, and were not read: {hidden}."] * bool(hidden))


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
