"""Leaving rows out of a table: those that its author removed, and those that its reader does not want."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from benchmark.formats.fields import refuse_if_any
from benchmark.formats.records import FormatError
from benchmark.formats.tabular.tables import Row
from benchmark.formats.tabular.xlsx import Removal

_OF_A_CASE = (
    "case_id", "conversation", "system", "acuity", "persona", "language", "theme", "prior_context", "tags",
    "canary", "variant_of",
)  # fmt: skip
_OF_AN_ANSWER = ("answer", "answer_no")
_NAMED = 30  # rows in one warning


def with_column(rows: Sequence[Row], header: str) -> Iterator[tuple[Row, str]]:
    """Each row, with what it has under a header. A row that goes on from the one above has what that had."""
    if not rows:
        return
    name = next((name for name, its_header in rows[0].headers.items() if its_header == header), "")
    value = ""
    for above, row in zip([None, *rows], rows, strict=False):
        cell = (row.cells.get(name) if name else row.others.get(header)) or ""
        if cell.strip() or above is None or not _same_answer(row, above):
            value = cell.strip()
        yield row, value


def only(rows: Sequence[Row], header: str, wanted: str, *, keeps_answers: bool) -> list[Row]:
    """With `keeps_answers`, the values are judges, and a row may take its answer from another's row."""
    values = [value for _, value in with_column(rows, header)]
    alike = {value for value in values if value.casefold() == wanted.strip().casefold()}
    if not alike:
        there = ", ".join(value[:40] for value in list(dict.fromkeys(filter(None, values)))[:20])
        raise FormatError(f"No row has “{wanted}” in the column {header}. Choose which to load: {there}.")
    kept = {wanted.strip()} & alike or alike
    left_out = {id(row) for row, value in zip(rows, values, strict=True) if value not in kept}
    return _without(rows, lambda row: id(row) in left_out, keeps_answers)


def without_removed(rows: Sequence[Row]) -> list[Row]:
    refuse_if_any(
        [
            f"{row.place}: this goes on from the row above, which is struck out. Strike this out too, or give"
            " it its own case."
            for above, row in pairwise(rows)
            if above.removal == Removal.STRUCK_WHOLE
            and not _is_removed(row)
            and _needs(row, above, ("conversation", "answer"))
        ]
    )
    return _without(rows, _is_removed, keeps_answers=True)


def removal_warnings(rows: Sequence[Row], *, are_left_out: bool, can_be_left_out: bool = True) -> list[str]:
    def those(*removals: Removal) -> str:
        numbers = [row.place.rpartition(" ")[2] for row in rows if row.removal in removals]
        more = f", and {len(numbers) - _NAMED} more" if len(numbers) > _NAMED else ""
        return ", ".join(numbers[:_NAMED]) + more

    removed = {"Hidden": those(Removal.HIDDEN), "Struck-out": those(Removal.STRUCK, Removal.STRUCK_WHOLE)}
    warnings = []
    if named := " ".join(f"{how} rows: {numbers}." for how, numbers in removed.items() if numbers):
        how = "delete them, or choose to leave them out" if can_be_left_out else "delete them"
        counted = f"They count like any others. If they should not, {how}."
        warnings.append(f"{named} {'They were left out.' if are_left_out else counted}")
    if numbers := those(Removal.STRUCK_WORDS):
        warnings.append(f"Rows in which some words are struck out: {numbers}. Those words were read too.")
    return warnings


def _is_removed(row: Row) -> bool:
    return row.removal in (Removal.HIDDEN, Removal.STRUCK, Removal.STRUCK_WHOLE)


def _cell(row: Row, name: str) -> str:
    return row.cells.get(name, "").strip()


def _same_case(row: Row, above: Row) -> bool:
    if not {"case_id", "conversation"} & row.headers.keys():
        return False
    if _cell(row, "case_id"):
        return _cell(row, "case_id") == _cell(above, "case_id")
    return "role" in row.headers or _cell(row, "conversation") in ("", _cell(above, "conversation"))


def _same_answer(row: Row, above: Row) -> bool:
    return _same_case(row, above) and not any(_cell(row, name) for name in _OF_AN_ANSWER)


def _needs(row: Row, above: Row, names: Sequence[str]) -> bool:
    is_a_turn = "role" in row.headers
    return (
        _same_case(row, above) and not is_a_turn and any(_cell(above, n) and not _cell(row, n) for n in names)
    )


def _without(rows: Sequence[Row], is_left_out: Callable[[Row], bool], keeps_answers: bool) -> list[Row]:
    """A row that goes takes only its own part along.

    A case's cells may be on its first row alone. Without them, its other rows would join the case above.
    """
    kept, gone = [], None
    for row in rows:
        whole = row
        if gone is not None and _same_case(row, gone):
            names = [name for name in _OF_A_CASE if name != "conversation" or "role" not in row.headers]
            names += _OF_AN_ANSWER if keeps_answers and _same_answer(row, gone) else ()
            inherited = {
                name: gone.cells[name] for name in names if _cell(gone, name) and not _cell(row, name)
            }
            whole = replace(row, cells={**row.cells, **inherited})
        gone = whole if is_left_out(row) else None
        if gone is None:
            kept.append(whole)
    return kept
