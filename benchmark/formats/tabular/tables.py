"""Tables as people keep them, in CSV or XLSX, and tables that a spreadsheet opens as they were meant."""

import codecs
import csv
import datetime
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NoReturn

from benchmark.formats import limits
from benchmark.formats.fields import GIVE_UP, Field, broken_character, refuse_if_any
from benchmark.formats.records import FormatError
from benchmark.formats.tabular.grids import HEADER_WITHIN, UNCALCULATED, Book, Grid, open_book
from benchmark.formats.tabular.workbooks import LIKE_A_FORMULA, as_text_cell

# A spreadsheet saves TRUE and FALSE in its user's language.
YES = frozenset(
    [
        "yes",
        "y",
        "true",
        "t",
        "1",
        "x",
        "✓",
        "✔",
        "ja",
        "wahr",
        "oui",
        "vrai",
        "sí",
        "si",
        "sì",
        "verdadero",
        "sim",
        "verdadeiro",
        "vero",
    ]
)
NO = frozenset(
    ["", *["no", "n", "false", "f", "0", "✗", "✘", "nein", "falsch", "non", "faux", "falso", "não"]]
)
_ERRORS = frozenset({"#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#ERROR!", "#N/A", UNCALCULATED})
_EDGES = "\ufeff\u200b\u200e\u200f"  # invisible, and picked up by copying

Fields = Mapping[str, Collection[str]]  # each field's other names


def csv_chunks(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """UTF-8 with a byte-order mark, without which Excel garbles other scripts."""
    out = io.StringIO()
    out.write("\ufeff")
    usual, quoting = csv.writer(out), csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([columns], rows):
        cells = [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row]
        # Readers drop the spaces that start an unquoted cell.
        is_padded = any(isinstance(cell, str) and cell.startswith(" ") for cell in cells)
        (quoting if is_padded else usual).writerow(cells)
        if out.tell() > 2**16:
            yield out.getvalue().encode()
            out.seek(0)
            out.truncate()
    yield out.getvalue().encode()


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """As `csv_chunks`, but with no byte-order mark if all is ASCII."""
    data = b"".join(csv_chunks(columns, rows))
    bare = data.removeprefix(codecs.BOM_UTF8)
    return bare if bare.isascii() else data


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

    def field(self, field: str, value: object) -> Field:
        """A value from this cell, for the checks that JSON files get."""
        return Field(value, self.place, f"column {self.headers.get(field, field)}")

    def text(self, field: str, limit: int | None = None, *, exact: bool = False) -> str:
        """Unless `exact`, without padding and with plain line ends."""
        if not (text := self.cells.get(field, "")):
            return ""
        if not exact:
            text = text.strip().strip(_EDGES).strip().replace("\r\n", "\n").replace("\r", "\n")
        if len(text) > (limit := limit or limits.MAX_TEXT):
            self.refuse(field, f"this is longer than {limit:,} characters.")
        if code := broken_character(text):
            self.refuse(field, f"this holds the broken character {code}.")
        if text in _ERRORS:
            self.refuse(field, f"a formula left {text} here, and no value. Type the text or number itself.")
        return text[1:] if text.startswith("'") and LIKE_A_FORMULA.match(text) else text

    def identifier(self, field: str) -> str:
        if re.fullmatch(r"\d[.,]\d+[Ee]\+\d+", text := self.text(field)):
            self.refuse(field, f"a spreadsheet has rounded this id to {text}. Format the column as text.")
        return text and self.field(field, text).identifier()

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
        text = re.sub(r"^(\D?)1(?:[.,]0+)?[Ee]\+?0?1$", r"\g<1>10", text)  # 10, in scientific format
        if not (found := re.fullmatch(r"([-+−–—‐‑]?) ?(\d{1,9})(?:[.,]0{1,2})?(?:[Ee]\+?0{1,2})?", text)):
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
    """What a person may have to say about a file.

    `columns` maps fields to their headers, and an empty header leaves its field unread. `kind` is the kind
    of table: "cases", "results", "grades", "members", "criteria", or "" to recognise it. A table or JSON
    is read as a chatbot's logs only if it is "logs". With `last_turn_is_answer`, conversations that end with
    the assistant are read as answers that have not been judged.

    `only` keeps the rows that have a value under a header, and the value "*" keeps them all, on purpose.
    """

    sheet: str = ""
    encoding: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    kind: str = ""
    last_turn_is_answer: bool = False
    only: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Header:
    """A row that may be a table's header. `found` has the columns that could be each field."""

    grid: Grid
    number: int
    cells: Sequence[str]
    found: Mapping[str, Sequence[int]]

    @property
    def columns(self) -> dict[str, str]:
        return {name: self.cells[at[0]].strip() for name, at in self.found.items()}

    @property
    def unread(self) -> list[str]:
        read = {at[0] for at in self.found.values()}
        return [cell.strip() for i, cell in enumerate(self.cells) if cell.strip() and i not in read]

    def rows(self) -> list[Row]:
        place, header = self.grid.place(self.number), [cell.strip() for cell in self.cells]
        if any(header[limits.MAX_COLUMNS :]):
            raise FormatError(f"{place}: the table has more than {limits.MAX_COLUMNS} columns.")
        problems = [
            f"{place}: the columns “{header[at[0]]}” and “{header[at[1]]}” mean the same. Remove one, or say"
            f" which is “{name}”."
            for name, at in self.found.items()
            if len(at) > 1
        ]
        rows, headers, named = [], self.columns, [cell for cell in header if cell]
        for number, cells in self.grid.rows():
            filled = [text for cell in cells if (text := cell.strip().strip(_EDGES))]
            if number <= self.number or not filled or filled in (named, ["```"]):
                continue
            if not self.grid.sheet and any(cell.strip() for cell in cells[len(header) :]):
                problems.append(
                    f"{self.grid.place(number)}: it has more cells than the header. Put quotes around a cell"
                    " that holds the separator."
                )
            read = {name: cells[at[0]] for name, at in self.found.items() if at[0] < len(cells)}
            if any(cell.strip() for cell in read.values()):
                rows.append(Row(self.grid.place(number), read, headers))
        refuse_if_any(problems)
        return rows


def _header_key(text: str) -> str:
    """ "Answer #" is not "Answer", and "Points (1 to 10)" is "Points"."""
    return plain(re.sub(r"(?<=\w)\s*\([^()]*\)\W*$", "", text[:200]).replace("#", "no"))


def find_headers(
    book: Book, fields: Fields, reading: Reading, suffices: Callable[[Collection[str]], bool]
) -> list[Header]:
    """Each sheet's best header among those whose fields suffice. A CSV file has one at most."""
    if reading.sheet and book.sheets and plain(reading.sheet) not in map(plain, book.sheets):
        raise FormatError(f"There is no sheet “{reading.sheet}”. There are: {', '.join(book.sheets)}.")
    chosen = {plain(header) or header: name for name, header in reading.columns.items() if header}
    free = {name: others for name, others in fields.items() if name not in reading.columns}
    # A field's own name outranks its other names.
    names = {_header_key(other): (name, 1) for name, others in free.items() for other in others}
    names |= {_header_key(name): (name, 0) for name in free}
    best: dict[str, Header] = {}
    for grid in sheets_to_read(book, reading):
        for number, cells in enumerate(grid.top[:HEADER_WITHIN], 1):
            ranked: dict[str, list[tuple[int, int]]] = {}
            for i, cell in enumerate(cells[: limits.MAX_COLUMNS]):
                mapped = chosen.get(plain(cell[:200]) or cell.strip())
                name, rank = (mapped, 0) if mapped else names.get(_header_key(cell), ("", 0))
                if name in fields:
                    ranked.setdefault(name, []).append((rank, i))
            found = {name: [i for rank, i in at if rank == min(at)[0]] for name, at in ranked.items()}
            if suffices(found) and (grid.sheet not in best or len(found) > len(best[grid.sheet].found)):
                best[grid.sheet] = Header(grid, number, cells, found)
    return list(best.values())


def sheets_to_read(book: Book, reading: Reading) -> list[Grid]:
    exact = [grid for grid in book.grids if not reading.sheet or grid.sheet in ("", reading.sheet)]
    return exact or [grid for grid in book.grids if plain(grid.sheet) == plain(reading.sheet)]


def only_header(headers: Sequence[Header], fields: Fields, reading: Reading, required: str) -> Header:
    if unknown := [name for name in reading.columns if name not in fields]:
        raise FormatError(f"“{unknown[0]}” is not a field of this table. Its fields are {', '.join(fields)}.")
    if not headers:
        raise FormatError(
            f"No column is headed “{reading.columns.get(required) or required}”. Check the header row, say"
            " which column it is, or start from the template."
        )
    if len(headers) > 1:
        sheets = ", ".join(f"“{header.grid.sheet}”" for header in headers)
        raise FormatError(f"More than one sheet has such a table: {sheets}. Choose the one that you mean.")
    for name, wanted in reading.columns.items():
        if wanted and name not in headers[0].found:
            there = ", ".join(cell.strip() for cell in headers[0].cells if cell.strip())
            raise FormatError(f"No column is headed “{wanted}” and free to be “{name}”. There are: {there}.")
    return headers[0]


def read_table(data: bytes, fields: Fields, *, required: str, reading: Reading) -> list[Row]:
    """The rows under the header that names `required`. `fields` lists other names for each field."""
    headers = find_headers(open_book(data, reading.encoding), fields, reading, lambda has: required in has)
    return only_header(headers, fields, reading, required).rows()


class Problems:
    """Gathers what each `with` block refuses, so that a table's errors are listed together."""

    def __init__(self) -> None:
        self.found: dict[str, None] = {}

    def __enter__(self) -> None:
        if len(self.found) > GIVE_UP:
            self.refuse_if_any()

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, FormatError):
            self.found |= dict.fromkeys(error.problems)
        return isinstance(error, FormatError)

    def refuse_if_any(self) -> None:
        def row(problem: str) -> int:
            return int(found[1]) if (found := re.search(r"(?:^R|”, r)ow (\d+)", problem)) else 0

        refuse_if_any(sorted(self.found, key=row))
