"""Finding the row that is a table's header."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from benchmark.formats.records import FormatError
from benchmark.formats.tabular.columns import Header, filled_cells, listed
from benchmark.formats.tabular.grids import HEADER_WITHIN, Book, Grid, open_book
from benchmark.formats.tabular.matching import Fields, Matcher
from benchmark.formats.tabular.tables import Reading, Row, plain
from benchmark.notices import some_of

Suffices = Callable[[Collection[str]], bool]


def possible_rows(book: Book, reading: Reading) -> Iterator[tuple[Grid, int]]:
    """Where the header may be, by grid and row number."""
    if reading.sheet and book.sheets and not sheets_to_read(book, reading):
        raise FormatError(f"There is no sheet “{reading.sheet}”. There are: {some_of(book.sheets)}.")
    grids = sheets_to_read(book, reading)
    if reading.header_row is not None and not book.sheets:
        grids = sorted(grids, key=_evenness, reverse=True)[:1]  # no header tells the separator
    for grid in grids:
        last = 1 if grid.places else min(len(grid.top), HEADER_WITHIN)
        if reading.header_row is None or grid.places:
            yield from ((grid, number) for number in range(1, last + 1))
        elif grid.top and 0 <= reading.header_row <= len(grid.top):
            yield grid, reading.header_row


def _evenness(grid: Grid) -> float:
    """The share of rows with the usual number of cells, which is high only for the true separator."""
    widths = Counter(len(row) for row in grid.top if row)
    return max((n for width, n in widths.items() if width > 1), default=0) / max(widths.total(), 1)


def is_a_row_of_data(header: Header, book: Book, reading: Reading) -> bool:
    """A cell of the data may happen to be a field's name, such as "question" in a column of moves."""
    if header.number <= 1 or reading.header_row is not None:
        return False
    if (
        len(filled_cells(header.cells)) == 1
    ):  # perhaps a line of a longer cell, in a file that is split wrongly
        is_csv = not header.grid.sheet
        return is_csv and not _evenness(header.grid) > 0.5 and any(_evenness(g) == 1 for g in book.grids)
    if not header.rows_above():
        return False
    others = [row for row in header.grid.top if row != header.cells]
    recurs = any(
        row[i : i + 1] == [header.cells[i]]
        for i in header.read
        if i < len(header.cells)
        for row in others[1:]
    )
    return len(header.read) == 1 or recurs


def find_headers(book: Book, fields: Fields, reading: Reading, suffices: Suffices) -> list[Header]:
    """Each sheet's best header among those whose fields suffice. A CSV file has one at most."""
    matcher, best = Matcher(fields, reading), dict[str, Header]()
    for grid, number in possible_rows(book, reading):
        header, earlier = matcher.header(grid, number), best.get(grid.sheet)
        is_better = earlier is None or len(header.read) > len(earlier.read)
        if is_better and suffices(header.has) and not is_a_row_of_data(header, book, reading):
            best[grid.sheet] = header
    return list(best.values())


def nearest_header(book: Book, fields: Fields, reading: Reading) -> Header | None:
    """The likeliest header of a table that was not understood."""
    if some := find_headers(book, fields, reading, lambda has: len(has) > 1):
        return max(some, key=lambda header: len(header.read))
    if not (places := list(possible_rows(book, reading))):
        return None
    return Matcher(fields, reading).header(*max(places, key=lambda place: _like_a_header(*place)))


def _like_a_header(grid: Grid, number: int) -> tuple[int, bool, int]:
    """Prose has commas too, but only the true separator splits row after row alike.

    Of the rows that are so split, the header is the first that is about as full as the others.
    """
    cells = grid.top[number - 1] if number else []
    filled = len(filled_cells(cells))
    if grid.sheet:
        fullest = max((len(filled_cells(row)) for row in grid.top), default=0)
        return (len(grid.top) if filled > 1 else filled), 2 * filled > fullest, -number
    alike = [row for row in grid.top if len(row) == len(cells)]
    fullest = max((len(filled_cells(row)) for row in alike), default=0)
    is_split = filled > 1 and 3 * len(alike) >= sum(map(bool, grid.top[number - 1 :]))
    return (len(alike) + 1 if is_split else min(filled, 1)), 2 * filled > fullest, -number


def sheets_to_read(book: Book, reading: Reading) -> list[Grid]:
    exact = [grid for grid in book.grids if not reading.sheet or grid.sheet in ("", reading.sheet)]
    return exact or [grid for grid in book.grids if plain(grid.sheet) == plain(reading.sheet)]


def refuse_header(header: Header | None, problems: Sequence[str], advice: str = "") -> None:
    """All that is wrong with a header, and what it has."""
    if not problems:
        return
    has = f"{header.place} has: {listed(header.names)}. " if header and any(header.names) else ""
    how = "Say which column is which, or which row is the header, or start from a template."
    raise FormatError(*problems, f"{has}{how} {advice}".strip())


def only_sheet(headers: Sequence[Header]) -> Header:
    if len(headers) > 1:
        sheets = some_of(f"“{header.grid.sheet}”" for header in headers)
        raise FormatError(f"More than one sheet has such a table: {sheets}. Choose a sheet.")
    return headers[0]


def read_table(data: bytes, fields: Fields, *, required: str, reading: Reading) -> list[Row]:
    """The rows under the header that names `required`. `fields` lists other names for each field."""
    headers = find_headers(open_book(data, reading.encoding), fields, reading, lambda has: required in has)
    if not headers:
        raise FormatError(
            f"No column is headed “{required}”. Check the header row, or start from the template."
        )
    return only_sheet(headers).rows()
