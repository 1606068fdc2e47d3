"""A log file's records, whether it is a table or JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from typing import IO, Any

from benchmark.formats import limits
from benchmark.formats.json.stream import Cursor
from benchmark.formats.logs import headers
from benchmark.formats.records import FormatError, Json
from benchmark.formats.tabular.grids import HEADER_WITHIN, Book
from benchmark.formats.tabular.tables import Header, Reading, only_header, sheets_to_read

NO_LAYOUT = (
    "A log needs “session_id”, “role” and “text” for each message, or “session_id”, “user_message” and"
    " “reply” for each exchange, or “conversation” for each session. Say which column is which."
)
_WRAPPERS = (
    "sessions",
    "conversations",
    "data",
    "results",
    "items",
    "records",
    "logs",
    "rows",
    "chats",
    "threads",
)


@dataclass(frozen=True)
class Record:
    """`values` are by header, and `fields` has the header of each field."""

    place: str
    values: Json
    fields: Mapping[str, str]

    def __getitem__(self, field: str) -> Any:
        return self.values.get(self.fields.get(field, ""))

    def where(self, field: str) -> str:
        return f"{self.place}, “{self.fields.get(field, field)}”"

    @property
    def others(self) -> Json:
        used = set(self.fields.values())
        return {header: value for header, value in self.values.items() if header not in used}


def find_headers(book: Book, reading: Reading) -> list[Header]:
    """Each sheet's best header, among those that make a log."""
    best: dict[str, Header] = {}
    for grid in sheets_to_read(book, reading):
        for number, cells in enumerate(grid.top[:HEADER_WITHIN], 1):
            fields = headers.fields_among(cells[: limits.MAX_COLUMNS], reading.columns)
            earlier = best.get(grid.sheet)
            if headers.suffices(fields) and (earlier is None or len(fields) > len(earlier.found)):
                found = {name: [cells.index(header)] for name, header in fields.items()}
                best[grid.sheet] = Header(grid, number, cells, found)
    # A sheet of notes may hold one word that is also a header.
    return [header for header in best.values() if len(header.found) > 1] or list(best.values())


def of_table(book: Book, reading: Reading, at_most: int | None = None) -> Iterator[Record]:
    if reading.sheet and not sheets_to_read(book, reading):
        raise FormatError(f"There is no sheet “{reading.sheet}”. There are: {', '.join(book.sheets)}.")
    if not (found := find_headers(book, reading)):
        raise FormatError(f"No row is the header of a log. {NO_LAYOUT}")
    header = only_header(found, headers.FIELDS, reading, "text")
    names = [cell.strip() for cell in header.cells]
    if twice := [name for name in header.columns.values() if names.count(name) > 1]:
        raise FormatError(
            f"{header.grid.place(header.number)}: two columns are headed “{twice[0]}”. Remove one."
        )
    grid = replace(header.grid, lines=lambda: islice(header.grid.lines(), at_most))
    every_column = replace(header, grid=grid, found={name: [at] for at, name in enumerate(names) if name})
    fields = header.columns
    for row in every_column.rows():
        if "session_id" in fields:
            row.identifier(fields["session_id"])  # ids that a spreadsheet has rounded would merge sessions
        yield Record(row.place, dict(row.cells), fields)


def of_json(stream: IO[bytes], reading: Reading) -> Iterator[Record]:
    if unknown := [name for name in reading.columns if name not in headers.FIELDS]:
        raise FormatError(
            f"“{unknown[0]}” is not a field of a log. Its fields are {', '.join(headers.FIELDS)}."
        )
    listed = Cursor(stream).records()
    start = list(islice(listed, 2))
    for place, value in _unwrapped(*start[0], reading) if len(start) == 1 else chain(start, listed):
        yield record_of({"messages": value} if isinstance(value, list) else value, place, reading.columns)


def record_of(value: object, place: str, chosen: Mapping[str, str]) -> Record:
    if not isinstance(value, dict):
        raise FormatError(f"{place}: this is not an object with named fields.")
    values = dict(_flattened(value))
    return Record(place, values, _fields(tuple(values), tuple(chosen.items())))


@lru_cache(maxsize=256)
def _fields(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    return headers.fields_among(names, dict(chosen))


def _flattened(value: Json, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """{"feedback": {"rating": 1}} has the column "feedback.rating"."""
    for name, inner in value.items():
        if isinstance(inner, dict) and depth < 3:
            yield from _flattened(inner, f"{prefix}{name}.", depth + 1)
        else:
            yield f"{prefix}{name}", inner


def _unwrapped(place: str, value: Any, reading: Reading) -> Iterator[tuple[str, Any]]:
    """A file that is one object may list its sessions under a name, or have each under its id."""
    if not isinstance(value, dict):
        yield place, value
        return
    record = record_of(value, place, reading.columns)
    lists = [name for name in value if name.lower() in _WRAPPERS and isinstance(value[name], list)]
    listed = value[lists[0]] if lists else record["conversation"]
    first = listed[0] if isinstance(listed, list) and listed and isinstance(listed[0], dict) else {}
    inner = record_of(first, place, reading.columns).fields
    if "conversation" in inner or ("session_id" in inner and headers.suffices(inner)):
        yield from ((f"Record {n}", item) for n, item in enumerate(listed, 1))
    elif not headers.suffices(record.fields) and all(isinstance(v, list | dict) for v in value.values()):
        for n, (key, item) in enumerate(value.items(), 1):
            yield (
                f"Record {n}",
                {"session_id": key, **({"messages": item} if isinstance(item, list) else item)},
            )
    else:
        yield place, value
