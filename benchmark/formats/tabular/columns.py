"""A table under one header: its columns' names, which are read, and its rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import eq

from benchmark.formats import limits
from benchmark.formats.fields import UNSTORABLE, refuse_if_any
from benchmark.formats.records import FormatError
from benchmark.formats.tabular.grids import Grid
from benchmark.formats.tabular.tables import EDGES, Row, plain
from benchmark.formats.tabular.xlsx import MarkedCells

_SHORT = 40  # characters. A longer cell may be a reply, in a table that has no header.
# With a column for each of these, the fields that the columns give.
GIVES = {
    "clinician": ("clinician", "grade"),
    "criterion": ("criterion", "grade", "met"),
    "criterion_no": ("criterion_no", "grade", "met"),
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
        return {*self.found, *(given for name in self.each for given in GIVES.get(name, [name]))}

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
        return [row for row in self.grid.top[self.number + len(self.descriptions) :] if filled_cells(row)]

    def values(self, name: str) -> list[str]:
        """What the first rows have under a header."""
        i = self.names.index(name)
        return [row[i].strip() for row in self.first_rows if i < len(row) and row[i].strip()]

    def named(self, wanted: str) -> str | None:
        """The header that a person means by what they typed."""
        at = position(wanted, self.names)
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
        headings = [heading.lower() for heading in filled_cells(self.cells)]
        last_above = self.number + len(self.descriptions)
        for number, cells in self.grid.rows():
            filled = filled_cells(cells)
            is_header_again = len(filled) == len(headings) and all(map(eq, map(str.lower, filled), headings))
            if number <= last_above or is_header_again or filled in ([], ["```"]):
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
        numbers, width = [], len(filled_cells(self.cells))
        for number in range(self.number - 1, 0, -1):
            if not (filled := filled_cells(self.grid.top[number - 1])):
                break
            if len(filled) >= max(width, 2):
                numbers.append(number)
        return numbers[::-1]


def unheaded(position: int) -> str:
    """The name of a column that has no header."""
    return f"Column {position + 1}"


def filled_cells(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip().strip(EDGES))]


def listed(headers: Iterable[str], at_most: int = 40) -> str:
    names = [name if len(name) <= _SHORT else "…" for name in headers if name]
    more = f", and {len(names) - at_most} more" if len(names) > at_most else ""
    return ", ".join(names[:at_most]) + more


def position(wanted: str, names: Sequence[str]) -> int | None:
    if wanted.strip() in names:
        return names.index(wanted.strip())
    return next((i for i, name in enumerate(names) if plain(name[:200]) == plain(wanted) != ""), None)
