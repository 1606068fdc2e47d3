"""A titled table of figures, which a page shows and a download holds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from reviewer.projects.web.formatting import percent


@dataclass(frozen=True)
class Cell:
    """`bar` is a share to draw beside the text."""

    text: str
    is_thin: bool = False
    bar: float | None = None


@dataclass(frozen=True)
class Table:
    """The first of `columns` heads the rows' labels."""

    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Cell]]]
    note: str = ""


def share(part: float, whole: float) -> Cell:
    return Cell(percent(part / whole, 0), bar=part / whole) if whole else Cell(percent(None))


def as_markdown(title: str, tables: Iterable[Table]) -> str:
    def text(value: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&#])", r"\\\1", " ".join(value.split()))

    def lines(table: Table) -> Iterator[str]:
        yield f"\n## {text(table.title)}\n"
        if table.note:
            yield f"{text(table.note)}\n"
        yield f"| {' | '.join(map(text, table.columns))} |\n|{'---|' * len(table.columns)}"
        for label, cells in table.rows:
            yield f"| {' | '.join([text(label), *(text(c.text) + ' †' * c.is_thin for c in cells)])} |"

    return "\n".join([f"# {text(title)}", *(line for table in tables for line in lines(table))]) + "\n"
