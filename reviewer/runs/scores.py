"""A run's stored verdicts, laid out for the scoring rules."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from benchmark import lengths
from benchmark.figures import Figure
from benchmark.scoring import JudgedAnswer, RunScores, Scoring, score_run
from reviewer.projects.bulk import as_uuid, raw_rows
from reviewer.projects.models import Case, Project
from reviewer.rubrics.models import Edition, RubricEntry
from reviewer.runs.manifest import manifest
from reviewer.runs.models import Judge, Run, Verdict


@dataclass(frozen=True, slots=True)
class Scored:
    """One answer, with each judge's verdicts on its rubric. Its ids are parsed only when asked for."""

    raw_ids: tuple[Any, Any, Any]
    number: int
    ending: str
    length: int
    case: Case
    by_judge: Sequence[JudgedAnswer]

    @property
    def id(self) -> UUID:
        return as_uuid(self.raw_ids[0])

    @property
    def likeness(self) -> UUID:
        return as_uuid(self.raw_ids[1])

    @property
    def rubric(self) -> UUID:
        return as_uuid(self.raw_ids[2])


def scored_answers(run: Run, judges: Sequence[Judge], cases: dict[UUID, Case] | None = None) -> list[Scored]:
    """In the order of the cases. Labels are the cases' present ones, since they may be filled in later."""
    cases = cases or labelled_cases(run.project_id)
    entries = RubricEntry.objects.filter(rubric__edition_entries__edition=run.edition_id)
    rubrics = defaultdict(list)
    for case_id, *entry in raw_rows(
        entries.values_list("rubric__case", "rubric", "criterion", "points", "axis")
    ):
        rubrics[case_id].append(entry)
    met = []
    for judge in judges:
        rows = Verdict.objects.filter(judge=judge, answer__run=run).values_list(
            "answer", "criterion", "points_shown", "met"
        )
        met.append({row[:3]: bool(row[3]) for row in raw_rows(rows)})
    by_case = defaultdict(list)
    for case_id, *answer in raw_rows(
        run.answers.order_by("case", "number").values_list(
            "case", "id", "likeness", "number", "ending", "length"
        )
    ):
        by_case[case_id].append(answer)

    found = []
    for case_id, case in sorted(
        ((id, cases[as_uuid(id)]) for id in by_case), key=lambda pair: pair[1].position
    ):
        (rubric, *_), criteria, points, axes = zip(*rubrics[case_id], strict=True)
        keys = [list(zip(criteria, map(judge.shown, points), strict=True)) for judge in judges]
        attributes = case.attributes
        for id, likeness, number, ending, length in by_case[case_id]:
            judged = [
                JudgedAnswer(
                    case.key,
                    points,
                    axes,
                    [verdicts.get((id, c, shown)) for c, shown in wanted],
                    attributes,
                    case.tags,
                    length,
                )
                for verdicts, wanted in zip(met, keys, strict=True)
            ]
            found.append(Scored((id, likeness, rubric), number, ending, length, case, judged))
    return found


def labelled_cases(project: UUID) -> dict[UUID, Case]:
    fields = ("key", "position", "preview", "acuity", "persona", "language", "theme", "prior_context", "tags")
    return Case.objects.filter(project=project).only(*fields).in_bulk()


def judged_answers(run: Run, judge: Judge) -> list[JudgedAnswer]:
    return [answer.by_judge[0] for answer in scored_answers(run, [judge])]


def run_scores(run: Run, judge: Judge) -> RunScores:
    return score_run(judged_answers(run, judge), Scoring(run.project.scoring))


def length_adjusted(project: Project, answers: Sequence[JudgedAnswer]) -> Figure | None:
    if project.length_penalty is None:
        return None
    return lengths.adjusted(
        answers,
        Scoring(project.scoring),
        per_500=project.length_penalty / 100,
        reference=project.length_reference,
    )


def missing_answers(run: Run) -> int:
    """How many of those that were asked for were never given."""
    if not run.plan:
        return 0
    cases = len(run.plan["cases"]) or Edition.objects.get(id=run.plan["edition"]).size
    return int(cases * run.plan["samples"]) - run.answers.count()


def as_json(run: Run, answers: Sequence[JudgedAnswer], scores: RunScores) -> dict[str, Any]:
    slices = {
        attribute: {value: {**asdict(part.score), "cases": part.cases} for value, part in parts.items()}
        for attribute, parts in scores.slices.items()
    }
    adjusted = length_adjusted(run.project, answers)
    return {
        **asdict(scores),
        "slices": slices,
        "length_adjusted": adjusted and asdict(adjusted),
        "missing_answers": missing_answers(run),
        "reference": run.reference or None,
        "manifest": manifest(run),
    }
