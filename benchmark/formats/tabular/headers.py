"""Finding a table's header, and which column holds which field."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from benchmark.formats import limits
from benchmark.formats.fields import UNSTORABLE, refuse_if_any
from benchmark.formats.records import FormatError
from benchmark.formats.tabular import names as loose_names
from benchmark.formats.tabular.grids import HEADER_WITHIN, Book, Grid, open_book
from benchmark.formats.tabular.tables import EDGES, Reading, Row, plain
from benchmark.formats.tabular.xlsx import MarkedCells

Fields = Mapping[str, Collection[str]]  # each field's other names
Suffices = Callable[[Collection[str]], bool]
_OWN, _FIRM, _LOOSE = range(3)  # how well a header names a field
_SHORT = 40  # characters. A longer cell may be a reply, in a table that has no header.
# With a column for each of these, the fields that the columns give, and those that fit no one of them.
_GIVES = {
    "clinician": ("clinician", "grade"),
    "criterion": ("criterion", "grade", "met"),
    "criterion_no": ("criterion_no", "grade", "met"),
}
_OF_ONE_CRITERION = ("criterion", "criterion_no", "points", "axis", "explanation", "comment", "flawed")
_UNCLEAR = {
    "clinician": ("comment", "flawed", "serious_failure"),
    "criterion": _OF_ONE_CRITERION,
    "criterion_no": _OF_ONE_CRITERION,
}


@dataclass(frozen=True)
class Header:
    """A row that may be a table's header, or with the number 0 the lack of one.

    `found` has the columns that could be each field, and `each` those of a field that has a column for each
    of its values. `loose` has the fields that were found by a loose name.
    """

    grid: Grid
    number: int
    cells: Sequence[str]
    found: Mapping[str, Sequence[int]]
    each: Mapping[str, Sequence[int]] = field(default_factory=dict)
    loose: Collection[str] = ()

    @cached_property
    def names(self) -> list[str]:
        """No two are the same, and a column that holds something has one."""
        below = self.grid.top[self.number :]
        # In a CSV file, cells past the header come from a separator that was not quoted.
        rows = [self.cells, *below] if self.grid.sheet or not self.number else [self.cells]
        names, seen = [], Counter[str]()
        for i in range(min(max(map(len, rows)), limits.MAX_COLUMNS + 1)):
            name = UNSTORABLE.sub("\ufffd", self.cells[i].strip()) if i < len(self.cells) else ""
            if not name and any(i < len(row) and row[i].strip() for row in below):
                name = unheaded(i)
            seen[name] += 1
            names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
        return names

    @property
    def place(self) -> str:
        return self.grid.place(max(self.number, 1))

    @property
    def has(self) -> set[str]:
        return {*self.found, *(given for name in self.each for given in _GIVES.get(name, [name]))}

    @property
    def columns(self) -> dict[str, str]:
        return {name: self.names[at[0]] for name, at in self.found.items()}

    @property
    def column_for_each(self) -> dict[str, list[str]]:
        return {name: [self.names[i] for i in at] for name, at in self.each.items()}

    @property
    def read(self) -> set[int]:
        return {at[0] for at in self.found.values()}.union(*self.each.values())

    @property
    def unread(self) -> list[str]:
        read = self.read
        return [name for i, name in enumerate(self.names) if name and i not in read]

    @cached_property
    def descriptions(self) -> list[list[str]]:
        """The rows that Qualtrics puts under its header: each question's text, and then its id."""
        below = self.grid.top[self.number : self.number + 2]
        if len(below) == 2 and below[1] and below[1][0].startswith('{"ImportId"'):
            return below
        return below[:1] if below and [*self.cells[:1], *below[0][:1]] == ["StartDate", "Start Date"] else []

    @cached_property
    def first_rows(self) -> list[list[str]]:
        return [row for row in self.grid.top[self.number + len(self.descriptions) :] if _filled(row)]

    def values(self, name: str) -> list[str]:
        """What the first rows have under a header."""
        i = self.names.index(name)
        return [row[i].strip() for row in self.first_rows if i < len(row) and row[i].strip()]

    def named(self, wanted: str) -> str | None:
        """The header that a person means by what they typed."""
        at = _position(wanted, self.names)
        return None if at is None else self.names[at]

    def ties(self) -> list[str]:
        return [
            f"{self.place}: the columns “{self.names[at[0]]}” and “{self.names[at[1]]}” mean the same. Remove"
            f" one, or say which column is “{name}”."
            for name, at in self.found.items()
            if len(at) > 1
        ]

    def rows(self, others: Iterable[str] = ()) -> list[Row]:
        """`others` are the headers of further columns to keep."""
        if any(self.names[limits.MAX_COLUMNS :]):
            raise FormatError(f"{self.place}: the table has more than {limits.MAX_COLUMNS} columns.")
        problems, rows, headers, read = self.ties(), [], self.columns, self.read
        kept = {name: self.names.index(name) for name in others}
        kept |= {self.names[i]: i for at in self.each.values() for i in at}
        repeated, last_above = [*map(str.lower, _filled(self.cells))], self.number + len(self.descriptions)
        for number, cells in self.grid.rows():
            if number <= last_above or [*map(str.lower, _filled(cells))] in ([], repeated, ["```"]):
                continue
            if not self.grid.sheet and any(cell.strip() for cell in cells[len(self.names) :]):
                problems.append(
                    f"{self.grid.place(number)}: it has more cells than the header. Put quotes around a cell"
                    " that holds the separator."
                )
            if any(cells[i].strip() for i in read if i < len(cells)):
                rows.append(
                    Row(
                        self.grid.place(number),
                        {name: cells[at[0]] for name, at in self.found.items() if at[0] < len(cells)},
                        headers,
                        {name: cells[i] for name, i in kept.items() if i < len(cells)},
                        removal=cells.removal(read) if isinstance(cells, MarkedCells) else "",
                    )
                )
        refuse_if_any(problems)
        return rows

    def rows_above(self) -> list[int]:
        """The numbers of the rows just above that are as full as this one, and so are no mere title."""
        numbers, width = [], len(_filled(self.cells))
        for number in range(self.number - 1, 0, -1):
            if not (filled := _filled(self.grid.top[number - 1])):
                break
            if len(filled) >= max(width, 2):
                numbers.append(number)
        return numbers[::-1]


def unheaded(position: int) -> str:
    """The name of a column that has no header."""
    return f"Column {position + 1}"


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip().strip(EDGES))]


def listed(headers: Iterable[str], at_most: int = 40) -> str:
    names = [name if len(name) <= _SHORT else "…" for name in headers if name]
    more = f", and {len(names) - at_most} more" if len(names) > at_most else ""
    return ", ".join(names[:at_most]) + more


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    """ "Answer #" is not "Answer", and "Points (1 to 10)" is "Points"."""
    return plain(re.sub(r"(?<=\w)\s*\([^()]*\)\W*$", "", text).replace("#", "no"))


def _position(wanted: str, names: Sequence[str]) -> int | None:
    if wanted.strip() in names:
        return names.index(wanted.strip())
    return next((i for i, name in enumerate(names) if plain(name[:200]) == plain(wanted) != ""), None)


def _positions(patterns: Iterable[str], names: Sequence[str]) -> list[int]:
    """In the order of the patterns, in which "*" stands for any text."""
    found: list[int] = []
    for pattern in patterns:
        if "*" in pattern and pattern.strip() not in names:
            escaped = re.sub(r"[\[?]", r"[\g<0>]", pattern.strip().casefold())
            found += [i for i, name in enumerate(names) if name and fnmatchcase(name.casefold(), escaped)]
        elif (at := _position(pattern, names)) is not None:
            found.append(at)
    return list(dict.fromkeys(found))


class _Matcher:
    """Tells which of a row's cells name which fields."""

    def __init__(self, fields: Fields, reading: Reading) -> None:
        self.fields, self.reading = fields, reading
        self.each = {name: headers for name, headers in reading.column_for_each.items() if headers}
        given = {other for name in self.each for other in (name, *_GIVES.get(name, ()))}
        if "met" in fields or "grade" in fields:
            given |= {other for name in self.each for other in _UNCLEAR.get(name, ())}
        self.chosen = {name: h for name, h in reading.columns.items() if h and name not in given}
        free = [name for name in fields if name not in reading.columns and name not in given]
        self.known = {
            _key(other): (name, _LOOSE) for name in free for other in loose_names.LOOSE.get(name, ())
        }
        self.known |= {_key(other): (name, _FIRM) for name in free for other in fields[name]}
        self.known |= {_key(name): (name, _OWN) for name in free}

    def header(self, grid: Grid, number: int) -> Header:
        cells = grid.top[number - 1] if number else []
        names = Header(grid, number, cells, {}).names if self.chosen or self.each else []
        chosen = {name: at for name, h in self.chosen.items() if (at := _position(h, names)) is not None}
        each = {name: _positions(patterns, names) for name, patterns in self.each.items()}
        each = {name: columns for name, columns in each.items() if columns}
        ranked = {name: [(_OWN, at)] for name, at in chosen.items() if name in self.fields}
        taken = set(chosen.values()).union(*each.values())
        for i, cell in enumerate(cells[: limits.MAX_COLUMNS]):
            if i not in taken and (named := self._named_by(cell[:200])):
                ranked.setdefault(named[0], []).append((named[1], i))
        found = {name: [i for rank, i in at if rank == min(at)[0]] for name, at in ranked.items()}
        loose = {name for name, at in ranked.items() if min(at)[0] == _LOOSE}
        unsure = {name for name in loose if len(found[name]) > 1}
        unsure |= loose_names.out_of_place(found.keys() - loose, loose - unsure, self.fields)
        in_order = sorted(found.keys() - unsure, key=lambda name: found[name][0])
        return Header(grid, number, cells, {name: found[name] for name in in_order}, each, loose - unsure)

    def _named_by(self, cell: str) -> tuple[str, int] | None:
        wrapper, _, inner = cell.partition(".")
        if inner and wrapper.lower() in loose_names.WRAPPERS and _key(inner) in self.known:
            return self.known[_key(inner)][0], _LOOSE
        return self.known.get(_key(cell))


def header_at(grid: Grid, number: int, fields: Fields, reading: Reading) -> Header:
    return _Matcher(fields, reading).header(grid, number)


def possible_rows(book: Book, reading: Reading) -> Iterator[tuple[Grid, int]]:
    """Where the header may be, by grid and row number."""
    if reading.sheet and book.sheets and not sheets_to_read(book, reading):
        raise FormatError(f"There is no sheet “{reading.sheet}”. There are: {', '.join(book.sheets)}.")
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
    if len(_filled(header.cells)) == 1:  # perhaps a line of a longer cell, in a file that is split wrongly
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
    matcher, best = _Matcher(fields, reading), dict[str, Header]()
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
    return header_at(*max(places, key=lambda place: _like_a_header(*place)), fields, reading)


def _like_a_header(grid: Grid, number: int) -> tuple[int, bool, int]:
    """Prose has commas too, but only the true separator splits row after row alike.

    Of the rows that are so split, the header is the first that is about as full as the others.
    """
    cells = grid.top[number - 1] if number else []
    filled = len(_filled(cells))
    if grid.sheet:
        fullest = max((len(_filled(row)) for row in grid.top), default=0)
        return (len(grid.top) if filled > 1 else filled), 2 * filled > fullest, -number
    alike = [row for row in grid.top if len(row) == len(cells)]
    fullest = max((len(_filled(row)) for row in alike), default=0)
    is_split = filled > 1 and 3 * len(alike) >= sum(map(bool, grid.top[number - 1 :]))
    return (len(alike) + 1 if is_split else min(filled, 1)), 2 * filled > fullest, -number


def sheets_to_read(book: Book, reading: Reading) -> list[Grid]:
    exact = [grid for grid in book.grids if not reading.sheet or grid.sheet in ("", reading.sheet)]
    return exact or [grid for grid in book.grids if plain(grid.sheet) == plain(reading.sheet)]


def not_found(header: Header, reading: Reading) -> list[str]:
    """The headers that a person has named, and that the table lacks."""
    named = [*filter(None, reading.columns.values()), *reading.only]
    missing = [wanted for wanted in named if header.named(wanted) is None]
    patterns = (pattern for patterns in reading.column_for_each.values() for pattern in patterns)
    missing += [pattern for pattern in patterns if not _positions([pattern], header.names)]
    return [f"No column is headed “{wanted}”." for wanted in dict.fromkeys(missing)]


def refuse_header(header: Header | None, problems: Sequence[str], advice: str = "") -> None:
    """All that is wrong with a header, and what it has."""
    if not problems:
        return
    has = f"{header.place} has: {listed(header.names)}. " if header and any(header.names) else ""
    how = "Say which column is which, or which row is the header, or start from a template."
    raise FormatError(*problems, f"{has}{how} {advice}".strip())


def only_sheet(headers: Sequence[Header]) -> Header:
    if len(headers) > 1:
        sheets = ", ".join(f"“{header.grid.sheet}”" for header in headers)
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
