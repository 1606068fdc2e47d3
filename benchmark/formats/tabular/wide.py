"""Tables with a column for each clinician or criterion, brought to a row for each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from benchmark.formats.records import FormatError
from benchmark.formats.tabular.columns import Header
from benchmark.formats.tabular.placeholders import is_placeholder
from benchmark.formats.tabular.tables import Row, plain
from benchmark.notices import some_of

FOR_EACH = {
    "cases": ("criterion", "points", "axis"),
    "results": ("criterion", "criterion_no"),
    "grades": ("clinician", "criterion", "criterion_no"),
}
_NUMBERED = {
    "criterion": re.compile(r"(?:criterion|criteria|rubric|rubricitem)(\d+)(?:text)?"),
    "points": re.compile(r"(?:points|weight)(\d+)|(?:criterion|criteria|rubric)(\d+)(?:points|weight)"),
    "axis": re.compile(r"axis(\d+)|(?:criterion|criteria|rubric)(\d+)axis"),
}


def with_numbered_criteria(header: Header) -> Header:
    """A table of cases may have "Criterion 1", "Points 1", "Criterion 2" and so on."""
    if header.each or {"criterion", "points"} & header.found.keys():
        return header
    columns: dict[str, dict[int, int]] = {name: {} for name in _NUMBERED}
    read = header.read
    for i, text in enumerate(header.names):
        for name, pattern in _NUMBERED.items():
            if i not in read and (found := pattern.fullmatch(plain(text[:40]))):
                columns[name][int(found[found.lastindex or 1])] = i
    numbers = sorted(columns["criterion"])
    each = {name: [at[n] for n in numbers] for name, at in columns.items() if sorted(at) == numbers}
    return replace(header, each=each) if numbers and "points" in each else header


def lengthened(rows: Sequence[Row], header: Header, kind: str) -> tuple[list[Row], list[str]]:
    """The rows, and notices."""
    columns = header.column_for_each
    if not columns:
        return list(rows), []
    if kind == "cases":
        if "criterion" not in columns or len(set(map(len, columns.values()))) > 1:
            raise FormatError(
                "Each column of criteria needs its own column of points, and its own column for the aspect"
                " of care if any of them has one."
            )
        return [one for row in rows for one in _criteria_of(row, columns)], []
    if len(columns) > 1:
        raise FormatError("A table can have a column for each clinician or for each criterion, but not both.")
    ((name, headers),) = columns.items()
    field = "grade" if kind == "grades" else "met"
    values = _values(header, name)
    shapes = {h: {**header.columns, name: h, field: h} for h in headers}
    result, empty = [], 0
    for row in rows:
        filled = [h for h in headers if row.others.get(h, "").strip()]
        empty += len(headers) - len(filled)
        result += [
            replace(row, cells={**row.cells, name: values[h], field: row.others[h]}, headers=shapes[h])
            for h in filled
        ] or [replace(row, headers=shapes[headers[0]])]
    notices = [f"Empty cells in the columns of {'grades' if kind == 'grades' else 'verdicts'}: {empty}."]
    order = some_of(f"{h} is {values[h]}" for h in headers)
    return result, notices * bool(empty) + [f"The criteria's numbers: {order}."] * (name == "criterion_no")


def _values(header: Header, name: str) -> dict[str, str]:
    """What each of the columns stands for."""
    at = header.each[name]
    if name == "criterion_no":
        return {header.names[i]: str(number) for number, i in enumerate(at, 1)}
    # Qualtrics heads a column with a question's code, and has its text below.
    texts = header.descriptions[0] if header.descriptions and name == "criterion" else header.names
    return {header.names[i]: texts[i] if i < len(texts) else header.names[i] for i in at}


def _criteria_of(row: Row, columns: Mapping[str, Sequence[str]]) -> Iterator[Row]:
    has_any = False
    for together in zip(*columns.values(), strict=True):
        headers = dict(zip(columns, together, strict=True))
        cells = {name: row.others.get(header, "") for name, header in headers.items()}
        if any(cell.strip() and not is_placeholder(cell) for cell in cells.values()):
            has_any = True
            yield replace(row, cells={**row.cells, **cells}, headers={**row.headers, **headers})
    if not has_any:
        yield replace(row, headers={**row.headers, **{name: first for name, (first, *_) in columns.items()}})
