"""A table of clinicians' grades, or a blind worksheet that has been filled in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmark.formats.records import FormatError, GradeRecord, GradesFile
from benchmark.formats.tabular.tables import BLANK, Meanings, Problems, Reading, Row, plain
from benchmark.formats.tabular.verdict_words import Words

COLUMNS = {
    "case_id": ("case", "prompt id", "conversation id"),
    "answer_no": ("answer number", "answer #", "response no", "sample no"),
    "criterion_no": ("criterion number", "criterion #", "item no"),
    "clinician": ("grader", "rater", "reviewer", "physician", "annotator", "expert"),
    "grade": ("rating", "label", "clinician grade"),
    "comment": ("comments", "note", "notes"),
    "flawed": ("criterion is flawed", "unclear or wrong"),
    "serious_failure": ("failure",),
    "item": ("item code", "token"),
    "criterion": ("criteria", "criterion text", "rubric item"),
    "run": ("model", "model name"),
}


def read(rows: list[Row], reading: Reading, problems: Problems) -> GradesFile:
    """A row with no grade is left out: it is a part of a worksheet's text, or has not been graded yet."""
    if not rows:
        raise FormatError("There are no grades under the header.")
    has = rows[0].headers
    by_item = "item" in has and "case_id" not in has
    criterion = "criterion_no" if "criterion_no" in has else "criterion"
    needed = ("item",) if by_item else ("case_id", criterion, "clinician")
    words = Words(rows, "grade", ("yes", "no", "unsure"), Meanings(reading.meanings))
    grades, blank = [], 0
    for row in rows if by_item else _with_their_answers(rows):
        with problems:
            if (grade := words.meaning(row)) != BLANK:
                grades.append(_grade(row, grade, needed))
            elif row.text(needed[0]):
                blank += 1
            elif any(row.text(name) for name in ("comment", "serious_failure")):
                row.refuse(
                    "grade", "this row has a comment or a flag, and no grade. Move it to a criterion's row."
                )
    problems.refuse_if_any()
    if not grades:
        raise FormatError("No row has a grade.")
    notices = [f"Empty grades, which were left out: {blank}."] * bool(blank)
    # Each row of a survey is a form of its own, on which the case may have been left unanswered.
    unnamed = list(dict.fromkeys(row.place for row in rows if not row.cells.get("case_id", "").strip()))
    if unnamed and not by_item and reading.column_for_each.keys() - {"clinician"}:
        notices.append(
            f"Rows that name no case, and were given the one above: {len(unnamed)}. The first: {unnamed[0]}."
        )
    return GradesFile("mentalhealthbench", grades, notices=notices)


def _with_their_answers(rows: Sequence[Row]) -> Iterator[Row]:
    """A row that names no case goes on with the one above, and with its answer unless it names another."""
    above: dict[str, str] = {}
    for row in rows:
        own = {name: cell for name in ("case_id", "answer_no") if (cell := row.cells.get(name, "")).strip()}
        above = own if "case_id" in own else above | own
        yield row if "case_id" in own else replace(row, cells={**row.cells, **above})


def _grade(row: Row, grade: str, needed: tuple[str, ...]) -> GradeRecord:
    for name in (name for name in needed if not row.text(name)):
        row.refuse(name, "this is empty.")
    criterion: int | str = 0
    if "criterion_no" in needed:
        criterion = row.whole("criterion_no", 1)
    elif "criterion" in needed:
        is_a_number = row.word("criterion").isdecimal()
        criterion = row.whole("criterion", 1) if is_a_number else row.text("criterion")
    return GradeRecord(
        place=row.place,
        clinician=row.text("clinician", 150),
        grade=grade,
        item=row.text("item").lower() if "item" in needed else "",
        case_id=row.text("case_id"),
        answer=row.whole("answer_no", 1) if "answer_no" in row.headers else 0,
        criterion=criterion,
        comment=row.text("comment", 10_000),
        is_flawed=row.flag("flawed"),
        failure=plain(row.text("serious_failure")),
    )
