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
from benchmark.formats.tabular import headers as table_headers
from benchmark.formats.tabular import omissions
from benchmark.formats.tabular.columns import Header, listed
from benchmark.formats.tabular.grids import Book
from benchmark.formats.tabular.json_tables import flattened
from benchmark.formats.tabular.matching import not_found
from benchmark.formats.tabular.tables import Reading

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
    for grid, number in table_headers.possible_rows(book, reading):
        cells = grid.top[number - 1] if number else []
        names = Header(grid, number, cells, {}).names if reading.columns else cells[: limits.MAX_COLUMNS]
        fields = headers.fields_among(names, reading.columns)
        earlier = best.get(grid.sheet)
        if headers.suffices(fields) and (earlier is None or len(fields) > len(earlier.found)):
            header = Header(grid, number, cells, {name: [names.index(h)] for name, h in fields.items()})
            if not table_headers.is_a_row_of_data(header, book, reading):
                best[grid.sheet] = header
    # A sheet of notes may hold one word that is also a header.
    return [header for header in best.values() if len(header.found) > 1] or list(best.values())


def of_table(
    book: Book, reading: Reading, notices: list[str], at_most: int | None = None
) -> Iterator[Record]:
    """What there is to tell about the table goes into `notices`."""
    _check_fields(reading)
    if not (found := find_headers(book, reading)):
        near = table_headers.nearest_header(book, {}, reading)
        has = f" {near.place} has: {listed(near.names)}." if near else ""
        raise FormatError(f"No row is the header of a log.{has} {NO_LAYOUT}")
    header = table_headers.only_sheet(found)
    table_headers.refuse_header(header, not_found(header, reading))
    cells = [cell.strip() for cell in header.cells]
    unchosen = (name for field, name in header.columns.items() if field not in reading.columns)
    if twice := [name for name in unchosen if cells.count(name) > 1]:
        raise FormatError(f"{header.place}: two columns are headed “{twice[0]}”. Remove one.")
    grid = replace(header.grid, lines=lambda: islice(header.grid.lines(), at_most))
    every_column = replace(
        header, grid=grid, found={name: [at] for at, name in enumerate(header.names) if name}
    )
    fields, rows = header.columns, every_column.rows()
    notices += omissions.removal_warnings(rows, are_left_out=False, can_be_left_out=False)
    for row in rows:
        if "session_id" in fields:
            row.identifier(fields["session_id"])  # ids that a spreadsheet has rounded would merge sessions
        yield Record(row.place, dict(row.cells), fields)


def _check_fields(reading: Reading) -> None:
    if unknown := [name for name in reading.columns if name not in headers.FIELDS]:
        raise FormatError(
            f"“{unknown[0]}” is not a field of a log. Its fields are {', '.join(headers.FIELDS)}."
        )


def of_json(stream: IO[bytes], reading: Reading) -> Iterator[Record]:
    _check_fields(reading)
    listed = Cursor(stream).records()
    start = list(islice(listed, 2))
    for place, value in _unwrapped(*start[0], reading) if len(start) == 1 else chain(start, listed):
        yield record_of({"messages": value} if isinstance(value, list) else value, place, reading.columns)


def record_of(value: object, place: str, chosen: Mapping[str, str]) -> Record:
    if not isinstance(value, dict):
        raise FormatError(f"{place}: this is not an object with named fields.")
    values = dict(flattened(value))
    return Record(place, values, _fields(tuple(values), tuple(chosen.items())))


@lru_cache(maxsize=256)
def _fields(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    return headers.fields_among(names, dict(chosen))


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
