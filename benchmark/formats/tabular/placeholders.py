"""Cells that stand for a missing value, such as the NA that R writes."""

from collections.abc import Sequence
from dataclasses import replace

from benchmark.formats.tabular.tables import TEXT, Meanings, Row

_BY_PROGRAMS = frozenset({"NA", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "NaT"})
# Someone who is asked about their medicines may well answer "None".
_BY_PEOPLE = frozenset(
    {
        "na",
        "n/a",
        "n.a.",
        "none",
        "null",
        "nan",
        "nil",
        "-",
        "--",
        "–",
        "—",
        "tbd",
        "tbc",
        "todo",
        "undefined",
    }
)
_WORDS_OF_A_CHAT = ("conversation", "text", "answer")
_MAY_BE_NAMES = ("clinician", "name", "country")  # initials, and Namibia
# Their readers know these words, which say nothing that an empty cell does not.
_UNDERSTOOD = ("met", "grade", "serious_failure", "applies_to", "role")


def is_placeholder(text: str) -> bool:
    return len(text) < 20 and (text.strip() in _BY_PROGRAMS or text.strip().casefold() in _BY_PEOPLE)


def cleared(rows: Sequence[Row], meanings: Meanings, *, is_export: bool) -> tuple[list[Row], list[str]]:
    """The rows with placeholders made empty where they can be nothing else, and warnings about them all."""
    result = []
    places: dict[tuple[str, str, str], list[str]] = {}
    for row in rows:
        emptied = {}
        for name, cell in row.cells.items():
            if not is_placeholder(cell) or meanings.of(word := cell.strip(), [TEXT]):
                continue
            if name in _UNDERSTOOD and not (
                word in _BY_PROGRAMS and name in ("serious_failure", "applies_to")
            ):
                continue
            if is_export and (word not in ("NA", "NULL", "NaN") or name == "case_id"):
                continue
            done = "kept as text, though it may stand for a missing value"
            if _is_empty(row, name, word):
                emptied[name], done = word, "read as empty"
                if _goes_on(row, name):
                    done += ", so its row may count as part of the one above"
            places.setdefault((done, row.headers[name], word), []).append(row.place)
        if emptied:
            row = replace(row, cells={**row.cells, **dict.fromkeys(emptied, "")}, placeholders=emptied)
        result.append(row)
    return result, [_warning(*key, found) for key, found in places.items()]


def _is_empty(row: Row, name: str, word: str) -> bool:
    if name in _WORDS_OF_A_CHAT:
        return word in _BY_PROGRAMS
    points = row.cells.get("points", "")
    has_points = name == "criterion" and points.strip() and not is_placeholder(points)
    return not (has_points or name in _MAY_BE_NAMES)


def _goes_on(row: Row, name: str) -> bool:
    """R writes NA for the later rows of merged cells, but also for an answer that failed."""
    is_of_a_criterion = any(row.cells.get(one, "").strip() for one in ("criterion", "criterion_no"))
    return is_of_a_criterion and name in ("case_id", "conversation", "answer")


def _warning(done: str, header: str, word: str, places: Sequence[str]) -> str:
    return f"In the column {header}, “{word}” was {done}. Cells: {len(places)}. The first: {places[0]}."
