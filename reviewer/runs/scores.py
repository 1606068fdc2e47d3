"""A run's stored verdicts, laid out for the scoring rules."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from benchmark.scoring import JudgedAnswer, RunScores, Scoring, score_run
from reviewer.projects.models import Case
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Judge, Run, Verdict


@dataclass(frozen=True)
class Scored:
    """One answer, with each judge's verdicts on its rubric."""

    id: UUID
    likeness: UUID
    number: int
    case: Case
    rubric: UUID
    by_judge: Sequence[JudgedAnswer]


def scored_answers(run: Run, judges: Sequence[Judge]) -> list[Scored]:
    """In the order of the cases. Labels are the cases' present ones, since they may be filled in later."""
    rubric_of = dict(run.edition.entries.values_list("case", "rubric"))
    entries = RubricEntry.objects.filter(rubric__edition_entries__edition=run.edition_id)
    rubrics = defaultdict(list)
    for rubric, *entry in entries.values_list("rubric", "criterion", "points", "axis"):
        rubrics[rubric].append(entry)
    met: list[dict[tuple[UUID, UUID], bool]] = []
    for judge in judges:
        rows = Verdict.objects.filter(judge=judge, answer__run=run).values_list("answer", "criterion", "met")
        met.append({(answer, criterion): value for answer, criterion, value in rows})
    cases = {case.id: case for case in Case.objects.filter(id__in=run.answers.values("case"))}
    found = []
    for id, likeness, case_id, number in run.answers.values_list("id", "likeness", "case", "number"):
        case, rubric = cases[case_id], rubric_of[case_id]
        criteria, points, axes = zip(*rubrics[rubric], strict=True)
        judged = [
            JudgedAnswer(case.key, points, axes, [verdicts.get((id, c)) for c in criteria], case.attributes)
            for verdicts in met
        ]
        found.append(Scored(id, likeness, number, case, rubric, judged))
    return sorted(found, key=lambda answer: (answer.case.position, answer.number))


def run_scores(run: Run, judge: Judge) -> RunScores:
    return score_run(
        [answer.by_judge[0] for answer in scored_answers(run, [judge])], Scoring(run.project.scoring)
    )


def as_json(scores: RunScores) -> dict[str, Any]:
    slices = {
        attribute: {value: {**asdict(part.score), "cases": part.cases} for value, part in parts.items()}
        for attribute, parts in scores.slices.items()
    }
    return {**asdict(scores), "slices": slices}
