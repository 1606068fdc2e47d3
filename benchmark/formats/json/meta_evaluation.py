"""HealthBench's meta-evaluation file: physicians' labels on one answer and criterion a row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from benchmark.formats.fields import Field, read_all
from benchmark.formats.json import healthbench, row_labels
from benchmark.formats.records import AnswerRecord, CaseRecord, CriterionRecord, GradeRecord, GradesFile, Json

POINTS = 5  # the file has none, so its criteria weigh the same


def recognises(row: Json) -> bool:
    return "binary_labels" in row


@dataclass(frozen=True)
class _Labelled:
    answer: AnswerRecord
    criterion: CriterionRecord
    grades: list[GradeRecord]


def read(rows: Iterable[Field]) -> GradesFile:
    """Each case gets the criteria that any of its answers was graded on."""
    unread: set[str] = set()
    labelled = read_all(row_labels.watched(rows, unread), _row)
    criteria: dict[str, dict[str, CriterionRecord]] = {}
    answers: dict[tuple[str, str], AnswerRecord] = {}
    for row in labelled:
        criteria.setdefault(row.answer.case.id, {}).setdefault(row.criterion.text.strip(), row.criterion)
        answers.setdefault((row.answer.case.id, row.answer.text.strip()), row.answer)
    whole = [
        replace(a, case=replace(a.case, criteria=list(criteria[a.case.id].values())))
        for a in answers.values()
    ]
    grades = [grade for row in labelled for grade in row.grades]
    return GradesFile(healthbench.NAME, grades, whole, row_labels.notices(unread))


def _row(row: Field) -> _Labelled:
    case = CaseRecord(
        id=row["prompt_id"].identifier(),
        messages=row["prompt"].conversation(),
        labels=healthbench.read_labels(row),
        origin=healthbench.NAME,
        extra={"example_tags": [], "ideal_completions_data": None, "canary": ""},
        canary=row["canary"].text(optional=True),
        place=row.place,
    )
    text, criterion, category = (
        row["completion"].text(blank=True),
        row["rubric"].text(),
        row["category"].text(optional=True),
    )
    labels, physicians = row["binary_labels"].items(), row["anonymized_physician_ids"].items()
    if len(labels) != len(physicians):
        row["binary_labels"].refuse(f"there are {len(labels)} labels for {len(physicians)} physicians.")
    grades = [
        GradeRecord(
            row.place,
            physician.identifier(),
            {True: "yes", False: "no", None: "unsure"}[label.flag()],
            case_id=case.id,
            answer=text,
            criterion=criterion,
        )
        for label, physician in zip(labels, physicians, strict=True)
    ]
    source = row["completion_id"].identifier() if row["completion_id"].value else ""
    tags = {"tags": ["level:cluster", *filter(None, [category])]}
    return _Labelled(
        AnswerRecord(case, text, (), source), CriterionRecord(criterion, POINTS, extra=tags), grades
    )
