"""A table whose columns explain themselves, so that the codebook cannot leave one out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from benchmark.formats.tabular.tables import write_csv
from benchmark.stats.intervals import Figure
from reviewer.projects.web.formatting import in_range, shown

YES_OR_NO = "yes, no"


@dataclass(frozen=True)
class Column:
    """`name` heads it in the CSV file. Only one with a `heading` is in the Word document too."""

    name: str
    meaning: str
    values: str
    heading: str = ""

    def in_file(self) -> list["Column"]:
        return [self]


class FigureColumn(Column):
    """One column in the document, and in the file three: the estimate and its two limits."""

    def in_file(self) -> list[Column]:
        limit = f"limit of the 95% interval of {self.name}"
        values = f"on the scale of {self.name}; empty if the data support no interval"
        return [
            Column(self.name, self.meaning, f"{self.values}; empty if it cannot be estimated"),
            Column(f"{self.name}_low", f"The lower {limit}.", values),
            Column(f"{self.name}_high", f"The upper {limit}.", values),
        ]


@dataclass(frozen=True)
class Measured:
    """A cell of a `FigureColumn`, in one of `formatting.UNITS`. Both forms are cut to what it can be."""

    figure: Figure
    unit: str = "share"
    if_empty: str = "not estimable"

    @property
    def numbers(self) -> list[float | None]:
        cut = in_range(self.figure, self.unit)
        has_interval = bool(shown(self.figure, self.unit)["interval"])
        return [cut.value, cut.low, cut.high] if has_interval else [cut.value, None, None]

    def __str__(self) -> str:
        if self.figure.value is None:
            return self.if_empty
        text = shown(self.figure, self.unit)
        return f"{text['value']} ({text['interval']})" if text["interval"] else text["value"]


Cell = str | int | float | bool | Measured | None


@dataclass(frozen=True)
class Table:
    """With `printed`, the document has only so many of its first rows."""

    path: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    printed: int | None = None

    @property
    def file_columns(self) -> list[Column]:
        return [part for column in self.columns for part in column.in_file()]

    def as_csv(self) -> bytes:
        return write_csv([column.name for column in self.file_columns], map(_in_file, self.rows))

    def as_text(self) -> Iterator[list[str]]:
        """For the document: the headings, and then each row."""
        yield [column.heading for column in self.columns if column.heading]
        for row in self.rows[: self.printed]:
            yield [_in_words(cell) for column, cell in zip(self.columns, row, strict=True) if column.heading]


def _in_file(row: Sequence[Cell]) -> list[object]:
    cells: list[object] = []
    for cell in row:
        if isinstance(cell, Measured):
            cells += cell.numbers
        else:
            cells.append(_in_words(cell) if isinstance(cell, bool) else cell)
    return cells


def _in_words(cell: Cell) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int | float):
        return f"{cell:,}" if isinstance(cell, int) else f"{cell:,.2f}"
    return "" if cell is None else str(cell)


def codebook(tables: Iterable[Table]) -> Table:
    columns = [
        Column("file", "The file that has the column.", "a path in this pack"),
        Column("column", "The column's name.", "text"),
        Column("meaning", "What it holds.", "text"),
        Column("values", "What its cells can be, and what an empty one means.", "text"),
    ]
    path = "codebook.csv"
    described = [*((table.path, table.file_columns) for table in tables), (path, columns)]
    rows = [(file, one.name, one.meaning, one.values) for file, own in described for one in own]
    return Table(path, "Every column of every table", columns, rows)
