"""Tables as people keep them, in CSV or XLSX, and tables that a spreadsheet opens as they were meant."""

import csv
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import FormatError

MAX_UNPACKED = 200 * 1024**2
HEADER_WITHIN = 20
YES = frozenset({"yes", "y", "true", "1", "x"})
NO = frozenset({"no", "n", "false", "0", ""})
# Text that already starts with apostrophes before such a sign gets one more, so that it can be undone.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@\t\r\n＝＋－＠]")

Grid = tuple[str, Iterable[Sequence[str]]]  # a sheet's name, and its rows


def as_text_cell(text: str) -> str:
    return f"'{text}" if _LIKE_A_FORMULA.match(text) else text


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8. Unless all is ASCII it has a byte-order mark, without which Excel garbles other scripts."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    writer.writerows([as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    text = out.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def plain(text: str) -> str:
    """For comparing words as typed: without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


@dataclass(frozen=True)
class Row:
    """`cells` and `headers` are by field. A column that the table lacks reads as empty."""

    place: str
    cells: Mapping[str, str]
    headers: Mapping[str, str]

    def refuse(self, field: str, cause: str) -> NoReturn:
        raise FormatError(f"{self.place}, column {self.headers.get(field, field)}: {cause}")

    def text(self, field: str, limit: int | None = None) -> str:
        text = self.cells.get(field, "").strip()
        if found := UNSTORABLE.search(text):
            self.refuse(field, f"this holds the broken character U+{ord(found[0]):04X}.")
        if limit and len(text) > limit:
            self.refuse(field, f"this is longer than {limit} characters.")
        return text[1:] if text.startswith("'") and _LIKE_A_FORMULA.match(text) else text

    def word(self, field: str) -> str:
        """For looking up. A number keeps its sign and its point, so that -1 and 0.1 are not read as 1."""
        text = self.text(field)
        return re.sub(r"[.,]0+$", "", text) if any(map(str.isdigit, text)) else plain(text) or text

    def flag(self, field: str) -> bool:
        if (word := self.word(field)) not in YES | NO:
            self.refuse(field, f"“{self.text(field)}” is not yes or no.")
        return word in YES

    def whole(self, field: str, lowest: int | None = None) -> int:
        text = unicodedata.normalize("NFKC", self.text(field))
        if not (found := re.fullmatch(r"([-+−–—‐‑]?) ?(\d{1,9})(?:[.,]0{1,2})?", text)):
            self.refuse(field, f"“{text}” is not a whole number." if text else "this is empty.")
        number = int(found[2]) * (1 if found[1] in "+" else -1)
        if lowest is not None and number < lowest:
            self.refuse(field, f"{number} is too low: this counts from {lowest}.")
        return number

    def items(self, field: str) -> list[str]:
        return [item.strip() for item in re.split(r"[,;/|\n،、，]", self.text(field)) if item.strip()]

    def date(self, field: str) -> datetime.date | None:
        """Year first only, since 01/02/2027 is two different days."""
        if not (text := self.text(field)):
            return None
        try:
            year, month, day = map(int, re.split(r"[-/.]", re.split(r"[T ]\d\d?:", text)[0]))
            return datetime.date(year if year > 1000 else 0, month, day)
        except (ValueError, OverflowError):
            self.refuse(field, f"write “{text}” with the year first, as in 2027-03-31.")


@dataclass(frozen=True)
class Reading:
    """What a person may have to say about a table. `columns` maps fields to their headers."""

    sheet: str = ""
    encoding: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)


def read_table(
    data: bytes, fields: Mapping[str, Collection[str]], *, required: str, reading: Reading
) -> list[Row]:
    """The rows under the header that names `required`. `fields` lists other names for each field."""
    if unknown := [name for name in reading.columns if name not in fields]:
        raise FormatError(f"“{unknown[0]}” is not a field of this table. Its fields are {', '.join(fields)}.")
    names = {
        plain(name): key
        for key, others in fields.items()
        if key not in reading.columns
        for name in (key, *others)
    }
    names |= {plain(header): key for key, header in reading.columns.items()}
    is_workbook = data.startswith(b"PK\x03\x04")
    found = []
    for sheet, grid in _sheets(data) if is_workbook else _separated(data, reading.encoding):
        rows = enumerate(grid if reading.sheet in ("", sheet) else (), 1)
        for number, header in rows:
            if required in (names.get(plain(cell)) for cell in header):
                place = f"Sheet “{sheet}”, row" if sheet else "Row"
                found.append((sum(plain(cell) in names for cell in header), place, number, header, rows))
                break
            if number == HEADER_WITHIN:
                break
    if not found:
        raise FormatError(
            f"No column is headed “{required}”. Check the header row, or start from the template."
        )
    if is_workbook and len(found) > 1:
        raise FormatError(f"More than one sheet has a column “{required}”. Choose the one that you mean.")
    _, place, number, header, rows = max(found, key=lambda candidate: candidate[0])
    return list(_rows(place, number, header, rows, names))


def _rows(
    place: str,
    first: int,
    header: Sequence[str],
    rows: Iterable[tuple[int, Sequence[str]]],
    names: Mapping[str, str],
) -> Iterator[Row]:
    columns: dict[str, int] = {}
    for i, cell in enumerate(header):
        if (field := names.get(plain(cell))) and columns.setdefault(field, i) != i:
            raise FormatError(
                f"{place} {first}: the columns “{header[columns[field]]}” and “{cell}” mean the same. Remove"
                " one."
            )
    headers = {field: header[i].strip() for field, i in columns.items()}
    for number, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise FormatError(
                f"{place} {number}: it has more cells than the header. Put quotes around a cell that holds"
                " the separator."
            )
        if any(cell.strip() for cell in cells) and list(cells) != list(header):
            yield Row(
                f"{place} {number}",
                {field: cells[i] for field, i in columns.items() if i < len(cells)},
                headers,
            )


def _separated(data: bytes, encoding: str) -> Iterator[Grid]:
    """The file as each separator would split it. The one that finds most known columns is then used."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FormatError("This is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    try:
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(
            f"Line {line}: this is not {encoding or 'UTF-8'} text. Choose its encoding, or save it as .xlsx."
        ) from error

    def rows(separator: str) -> Iterator[list[str]]:
        reader = csv.reader(
            io.StringIO(text.lstrip("\ufeff"), newline=""), delimiter=separator, skipinitialspace=True
        )
        try:
            yield from reader
        except csv.Error as error:
            raise FormatError(f"Line {reader.line_num}: {error}.") from error

    return (("", rows(separator)) for separator in ",;\t|")


def _sheets(data: bytes) -> list[Grid]:
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_UNPACKED:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
                book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except Exception as error:  # openpyxl passes on whatever a damaged part makes its parsers raise
        raise FormatError(
            "This is not a workbook that can be read. Save it again as .xlsx or CSV."
        ) from error
    if size > MAX_UNPACKED:
        raise FormatError("The workbook is larger than 200 MB when unpacked. Split it, or save it as CSV.")
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return [
        (s.title, (["" if v is None else str(v) for v in row] for row in s.iter_rows(values_only=True)))
        for s in visible
    ]
