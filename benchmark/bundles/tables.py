"""A bundle's two spreadsheets, by which a reader follows a score back to its grades."""

from collections.abc import Iterator, Mapping

from benchmark.audits.analysis import VALUES, Analysis, Estimates
from benchmark.audits.graded import SampledAnswer
from benchmark.formats.tabular.tables import write_csv

ANSWER_COLUMNS = ("run", "stratum", "weight", "case_id", "answer_no")
GRADE_COLUMNS = ("criterion_no", "points", "axis", "clinician", "grade")
SCORE_COLUMNS = ("judge_score", "clinician_score", "scale", "slope", "judge_mean", "corrected")
_WORDS = {grade: word for word, grade in VALUES.items()}

Numbers = Mapping[str, int]  # each answer's number within its case, by its id


def _answers(analysis: Analysis, numbers: Numbers) -> Iterator[tuple[list[object], Estimates, SampledAnswer]]:
    design = analysis.design
    for run, estimates in zip(design.runs, analysis.runs, strict=True):
        for stratum in estimates.strata:
            weight = round(stratum.size / max(1, stratum.graded), 9) if design.is_sample else 1
            for answer in (answer for answer in stratum.answers if answer.is_graded):
                cells: list[object] = [
                    design.names[run],
                    stratum.name,
                    weight,
                    answer.case_id,
                    numbers[answer.id],
                ]
                yield cells, estimates, answer


def grade_table(analysis: Analysis, numbers: Numbers) -> bytes:
    judges = [f"judge: {analysis.design.names[id]}" for id in analysis.design.judges]
    rows = (
        [
            *cells,
            *(i + 1, answer.points[i], answer.axes[i], grader, _WORDS[grade]),
            *("yes" if verdicts[i] else "no" for verdicts in answer.verdicts),
        ]
        for cells, _, answer in _answers(analysis, numbers)
        for grader, grades in zip(answer.graders, answer.grades, strict=True)
        for i, grade in enumerate(grades)
    )
    return write_csv([*ANSWER_COLUMNS, *GRADE_COLUMNS, *judges], rows)


def score_table(analysis: Analysis, numbers: Numbers) -> bytes:
    """The weighted mean of a run's `corrected` column is its corrected score, before any clipping."""
    rows = ([*cells, *_scores(estimates, answer)] for cells, estimates, answer in _answers(analysis, numbers))
    return write_csv([*ANSWER_COLUMNS, *SCORE_COLUMNS], rows)


def _scores(estimates: Estimates, answer: SampledAnswer) -> list[float | None]:
    scoring, found = estimates.design.scoring, estimates.findings
    judge, clinician = answer.judge_score(scoring), answer.clinician_score(scoring)
    corrected = None
    if found.slope is not None:
        corrected = found.slope * (found.judge_mean or 0) + answer.scale * (clinician - found.slope * judge)
    cells = (
        judge if answer.verdicts else None,
        clinician,
        answer.scale,
        found.slope,
        found.judge_mean,
        corrected,
    )
    # Few enough digits that every machine writes the same ones, and no minus sign on a zero.
    return [None if cell is None else round(float(cell), 6) + 0.0 for cell in cells]
