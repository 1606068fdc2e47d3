"""A table of clinicians' grades, or a blind worksheet that has been filled in."""

from benchmark.formats.fields import refuse_if_any
from benchmark.formats.records import FormatError, GradeRecord, GradesFile
from benchmark.formats.tabular.tables import NO, YES, Row, plain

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
}
GRADES = {
    **dict.fromkeys([*YES, "met"], "yes"),
    **dict.fromkeys([*(NO - {""}), "notmet", "unmet"], "no"),
    **dict.fromkeys(["cannottell", "canttell", "unsure", "unclear", "unknown"], "unsure"),
}


def read(rows: list[Row]) -> GradesFile:
    """A row with no grade is left out: it is a part of a worksheet's text, or has not been graded yet."""
    if not rows:
        raise FormatError("There are no grades under the header.")
    needed = (
        ("item",)
        if "item" in rows[0].headers and "case_id" not in rows[0].headers
        else ("case_id", "criterion_no", "clinician")
    )
    if missing := [name for name in needed if name not in rows[0].headers]:
        raise FormatError(f"No column is headed “{missing[0]}”. Add it, or say which column it is.")
    grades, problems, blank = [], list[str](), 0
    for row in rows:
        try:
            if row.text("grade"):
                grades.append(_grade(row, needed))
            elif row.text(needed[0]):
                blank += 1
            elif any(row.text(name) for name in ("comment", "serious_failure")):
                row.refuse(
                    "grade", "this row has a comment or a flag, and no grade. Move it to a criterion's row."
                )
        except FormatError as error:
            problems += error.problems
    refuse_if_any(problems)
    if not grades:
        raise FormatError("No row has a grade.")
    return GradesFile(
        "mentalhealthbench",
        grades,
        notices=[f"Rows with no grade, which were left out: {blank}."] * bool(blank),
    )


def _grade(row: Row, needed: tuple[str, ...]) -> GradeRecord:
    for name in (name for name in needed if not row.text(name)):
        row.refuse(name, "this is empty.")
    text = row.text("grade")
    grade = "unsure" if text == "?" else GRADES.get(row.word("grade"))
    if grade is None:
        row.refuse("grade", f"“{text}” is not Yes, No or Cannot tell.")
    by_item = needed == ("item",)
    return GradeRecord(
        place=row.place,
        clinician=row.text("clinician", 150),
        grade=grade,
        item=row.text("item").lower() if by_item else "",
        case_id=row.text("case_id"),
        answer=row.whole("answer_no", 1) if "answer_no" in row.headers else 0,
        criterion=0 if by_item else row.whole("criterion_no", 1),
        comment=row.text("comment", 10_000),
        is_flawed=row.flag("flawed"),
        failure=plain(row.text("serious_failure")),
    )
