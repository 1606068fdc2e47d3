"""Flat JSON records, as a table whose header is their fields."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from benchmark.formats import limits
from benchmark.formats.json.stream import Cursor
from benchmark.formats.records import FormatError, Json
from benchmark.formats.tabular.cases import FIELDS
from benchmark.formats.tabular.grids import HEADER_WITHIN, Book, Grid
from benchmark.formats.tabular.names import LOOSE
from benchmark.formats.tabular.tables import plain
from benchmark.notices import some_of


def open_records(stream: IO[bytes]) -> Book:
    limits.check_table_size(stream.seek(0, 2))
    stream.seek(0)
    records, notices = Cursor(stream).records(), list[str]()
    start = list(islice(records, 2))
    names: dict[str, None] = {}
    places, rows = [], []
    for place, record in _unwrapped(*start[0], notices) if len(start) == 1 else chain(start, records):
        if not isinstance(record, dict):
            raise FormatError(f"{place}: this is not an object with named fields.")
        cells = {name: _cell(value) for name, value in flattened(record)}
        names |= dict.fromkeys(cells)
        if len(names) > limits.MAX_COLUMNS:
            raise FormatError(f"{place}: the records have more than {limits.MAX_COLUMNS} fields.")
        places.append(place)
        rows.append(cells)
    if not names:
        raise FormatError("The file holds no records.")

    def lines() -> Iterator[list[str]]:
        return chain([list(names)], ([cells.get(name, "") for name in names] for cells in rows))

    return Book([Grid("", list(islice(lines(), 2 * HEADER_WITHIN)), lines, places)], notices=notices)


def flattened(record: Json, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """{"feedback": {"rating": 1}} has the column "feedback.rating"."""
    for name, inner in record.items():
        if isinstance(inner, dict) and depth < 3:
            yield from flattened(inner, f"{prefix}{name}.", depth + 1)
        else:
            yield f"{prefix}{name}", inner


def _cell(value: Any) -> str:
    if value is None or value == [] or value != value:  # Python writes NaN for what is missing
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _unwrapped(place: str, value: Any, notices: list[str]) -> list[tuple[str, Any]]:
    """A file that is one object may list its records under a name, or hold columns, as pandas writes them."""
    if not isinstance(value, dict) or not value:
        return [(place, value)]
    inner = list(value.values())
    lists = [name for name, item in value.items() if _lists_records(name, item)]
    if value.keys() - {"index"} == {"columns", "data"} and _are_rows(value["columns"], value["data"]):
        records = [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
    elif len(lists) == 1 and not _has_a_conversation(value):
        records = value[lists[0]]
        if others := some_of(name[:40] for name in value if name != lists[0]):
            notices.append(f"The records under “{lists[0]}” were read, and these fields were not: {others}.")
    elif all(isinstance(item, dict) and item.keys() == inner[0].keys() for item in inner) and _are_numbers(
        inner[0]
    ):
        records = [{name: column[key] for name, column in value.items()} for key in inner[0]]
    elif len(inner) > 1 and all(isinstance(item, list) and len(item) == len(inner[0]) for item in inner):
        records = [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)]
    else:
        return [(place, value)]
    if len(records) > limits.MAX_ROWS:
        raise FormatError(f"The file has more than {limits.MAX_ROWS:,} records. Split it.")
    return [(f"Record {number}", record) for number, record in enumerate(records, 1)]


def _lists_records(name: str, value: Any) -> bool:
    """A record's own messages or criteria are a list of objects too."""
    if not (isinstance(value, list) and value and all(isinstance(item, dict) for item in value)):
        return False
    is_its_own = any(word in name.lower() for word in ("rubric", "criteri", "message", "turn", "prompt"))
    return not is_its_own and not value[0].keys() & {"role", "speaker", "from"}


def _has_a_conversation(value: Json) -> bool:
    """Then it is the file's only record, whatever it lists."""
    names = {*map(plain, ["conversation", *FIELDS["conversation"], *LOOSE["conversation"]])}
    return any(plain(name) in names and isinstance(item, str) and item for name, item in value.items())


def _are_rows(columns: Any, rows: Any) -> bool:
    are_lists = isinstance(columns, list) and isinstance(rows, list)
    return are_lists and all(isinstance(row, list) and len(row) == len(columns) for row in rows)


def _are_numbers(keys: Json) -> bool:
    return bool(keys) and all(key.isdigit() for key in keys)
