"""A run's stored verdicts, laid out for the scoring rules."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Case as Switch
from django.db.models import QuerySet, When

from benchmark.scores import lengths
from benchmark.scores.scoring import JudgedAnswer, RunScores, Scoring, score_run
from benchmark.stats import ranges
from benchmark.stats.intervals import Figure
from reviewer.projects.db.bulk import as_uuid, raw_rows
from reviewer.projects.models import Case, Project
from reviewer.rubrics.models import Edition, EditionEntry
from reviewer.runs.models import Answer, Judge, Run, Verdict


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
    return scored_runs({run: judges}, cases or labelled_cases(run.project_id))[run]


def scored_runs(wanted: Mapping[Run, Sequence[Judge]], cases: dict[UUID, Case]) -> dict[Run, list[Scored]]:
    """`scored_answers` for each run and its judges, in three queries however many they are."""
    editions = list({run.edition_id for run in wanted})
    judges = list({judge.id for some in wanted.values() for judge in some})
    runs = [run.id for run in wanted]

    rubrics: list[dict[Any, list[Any]]] = [defaultdict(list) for _ in editions]
    entries = EditionEntry.objects.filter(edition__in=editions).order_by("rubric__entries__position")
    columns = (f"rubric__entries__{name}" for name in ("criterion", "points", "axis"))
    for row in _numbered(entries, "edition", editions, "case", "rubric", *columns):
        rubrics[row[0]][row[1]].append(row[2:])

    # By answer, so that each is looked up in a small table and its id is kept once.
    met: list[dict[Any, dict[tuple[Any, int], bool]]] = [defaultdict(dict) for _ in judges]
    verdicts = Verdict.objects.filter(judge__in=judges, answer__run__in=runs)
    for judge, answer, criterion, shown, is_met in _numbered(
        verdicts, "judge", judges, "answer", "criterion", "points_shown", "met"
    ):
        met[judge][answer][criterion, shown] = bool(is_met)

    by_case: list[dict[Any, list[Any]]] = [defaultdict(list) for _ in runs]
    answers = Answer.objects.filter(run__in=runs).order_by("run", "case", "number")
    for row in _numbered(answers, "run", runs, "case", "id", "likeness", "number", "ending", "length"):
        by_case[row[0]][row[1]].append(row[2:])

    return {
        run: _laid_out(
            by_case[n],
            rubrics[editions.index(run.edition_id)],
            [(judge, met[judges.index(judge.id)]) for judge in some],
            cases,
        )
        for n, (run, some) in enumerate(wanted.items())
    }


def _numbered(rows: QuerySet[Any], field: str, ids: Sequence[UUID], *columns: str) -> list[Any]:
    """Raw rows that each begin with the place of their `field` among `ids`, which is less to read than it."""
    place = Switch(*(When(**{field: id}, then=n) for n, id in enumerate(ids)))
    return raw_rows(rows.annotate(place=place).values_list("place", *columns)) if ids else []


def _laid_out(
    by_case: Mapping[Any, list[Any]],
    rubrics: Mapping[Any, list[Any]],
    judges: Sequence[tuple[Judge, Mapping[Any, dict[tuple[Any, int], bool]]]],
    cases: dict[UUID, Case],
) -> list[Scored]:
    found = []
    for case_id, case in sorted(
        ((id, cases[as_uuid(id)]) for id in by_case), key=lambda pair: pair[1].position
    ):
        (rubric, *_), criteria, points, axes = zip(*rubrics[case_id], strict=True)
        keys = [list(zip(criteria, map(judge.shown, points), strict=True)) for judge, _ in judges]
        attributes, family = case.attributes, cases[case.family_id].key if case.family_id else ""
        for id, likeness, number, ending, length in by_case[case_id]:
            judged = [
                JudgedAnswer(
                    case.key,
                    points,
                    axes,
                    list(map(verdicts[id].get, wanted)),
                    attributes,
                    case.tags,
                    length,
                    family,
                )
                for (_, verdicts), wanted in zip(judges, keys, strict=True)
            ]
            found.append(Scored((id, likeness, rubric), number, ending, length, case, judged))
    return found


def labelled_cases(project: UUID) -> dict[UUID, Case]:
    fields = ("key", "position", "preview", "acuity", "persona", "language", "theme", "prior_context", "tags")
    states = ("family", *Case.KIND_FIELDS, "is_unchecked", "erased_at")
    return Case.objects.filter(project=project).only(*fields, *states).in_bulk()


def judged_answers(run: Run, judge: Judge) -> list[JudgedAnswer]:
    return [answer.by_judge[0] for answer in scored_answers(run, [judge])]


def run_scores(run: Run, judge: Judge) -> RunScores:
    return score_run(judged_answers(run, judge), Scoring(run.project.scoring))


def length_adjusted(project: Project, answers: Sequence[JudgedAnswer]) -> Figure | None:
    if project.length_penalty is None:
        return None
    scoring, per_500, reference = (
        Scoring(project.scoring),
        project.length_penalty / 100,
        project.length_reference,
    )
    return ranges.ranged(
        lengths.adjusted(answers, scoring, per_500=per_500, reference=reference),
        ranges.of_length_adjusted(answers, scoring, per_500=per_500, reference=reference),
    )


def missing_answers(run: Run) -> int:
    """How many of those that were asked for were never given."""
    return asked_for([run])[run] - run.answers.count() if run.plan else 0


def asked_for(runs: Sequence[Run]) -> dict[Run, int]:
    """How many answers each was to have. An imported run has no plan, and is left out."""
    planned = [run for run in runs if run.plan]
    editions = Edition.objects.in_bulk({run.plan["edition"] for run in planned})
    return {
        run: (len(run.plan["cases"]) or editions[UUID(run.plan["edition"])].size) * run.plan["samples"]
        for run in planned
    }
