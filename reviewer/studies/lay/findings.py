"""A lay study's stored work, laid out for `benchmark.studies.lay`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Avg, Count, QuerySet
from django.db.models.functions import Coalesce

from benchmark.scores.scoring import JudgedAnswer, Scoring, answer_score, mean_over_run
from benchmark.stats.intervals import Figure
from benchmark.studies import lay
from reviewer.rubrics.cases import versions
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports import scores
from reviewer.studies.exercises.models import Exercise
from reviewer.studies.lay.models import QUALITIES, SCALE, LayStudy, Match, Rating, Relation


def matches_of(study: LayStudy) -> QuerySet[Match]:
    return Match.objects.filter(alignment__sketch__exercise__series=study.id)


def aligned(study: LayStudy) -> list[lay.Aligned]:
    pinned = dict(study.cases.values_list("exercise", "rubric"))
    families = dict(study.cases.values_list("exercise", Coalesce("rubric__case__family", "rubric__case")))
    entries = versions.entries_by_rubric(study.cases.values_list("rubric", flat=True))
    by_sketch = defaultdict(list)
    for match in matches_of(study).select_related("line__sketch").order_by("line__position"):
        by_sketch[match.line.sketch].append(match)
    found = []
    for sketch, matches in by_sketch.items():
        experts = entries[pinned[sketch.exercise_id]]
        lines = {match.line_id: lay.Weight(match.line.points, match.axis) for match in matches}
        places = {id: n for ids in (lines, [e.criterion_id for e in experts]) for n, id in enumerate(ids)}
        same, contradictory = (
            [
                (places[m.line_id], places[m.criterion_id])
                for m in matches
                if m.criterion_id and m.relation == r
            ]
            for r in (Relation.SAME, Relation.CONTRADICTORY)
        )
        weights = [lay.Weight(entry.points, entry.axis) for entry in experts]
        case, family = str(sketch.exercise_id), str(families[sketch.exercise_id])
        found.append(lay.Aligned(case, list(lines.values()), weights, same, contradictory, family))
    return found


def runs_of(study: LayStudy) -> QuerySet[Run]:
    rated = Exercise.objects.filter(series=study.id).values("answer__run")
    return Run.objects.filter(id__in=rated).order_by("created_at")


@dataclass(frozen=True)
class Rated:
    """One answer, with the mean of its ratings on each quality."""

    run: UUID
    case: str
    ratings: int
    means: dict[str, float]
    score: float | None
    family: str  # its original, or else the case itself


def rated_answers(study: LayStudy, runs: Sequence[Run], judge: Judge | None) -> list[Rated]:
    scoring = Scoring(study.project.scoring)
    judged: dict[UUID, JudgedAnswer] = {}
    if judge:
        cases = scores.labelled_cases(study.project_id)
        for answers in scores.scored_runs({run: [judge] for run in runs}, cases).values():
            judged |= {answer.id: answer.by_judge[0] for answer in answers}

    def score(answer: UUID) -> float | None:
        if (found := judged.get(answer)) is None or not found.is_scored:
            return None
        return float(answer_score(found.points, [bool(met) for met in found.met], scoring))

    rows = (
        Rating.objects.filter(exercise__series=study.id)
        .values_list("exercise__answer", "exercise__answer__run", "exercise__case", "exercise__case__family")
        .annotate(Count("id"), *(Avg(quality) for quality in QUALITIES))
    )
    return [
        Rated(
            run,
            str(case),
            count,
            dict(zip(QUALITIES, means, strict=True)),
            score(answer),
            str(family or case),
        )
        for answer, run, case, family, count, *means in rows
    ]


@dataclass(frozen=True)
class RunRatings:
    """`score` is over the `scored` among the same `answers`, and so is not the run's benchmark score."""

    run: Run
    answers: int
    ratings: int
    scored: int
    qualities: list[Figure]
    score: Figure


def by_run(run: Run, rated: Sequence[Rated], scoring: Scoring) -> RunRatings:
    own = [answer for answer in rated if answer.run == run.id]
    families = {answer.case: answer.family for answer in own}
    scored = [(answer.case, answer.score) for answer in own if answer.score is not None]

    def mean(quality: str) -> Figure:
        # A run has one answer a case here, so either rule gives the plain mean.
        found = mean_over_run(((answer.case, answer.means[quality]) for answer in own), scoring, families)
        low, high = (None if x is None else min(SCALE[-1], max(SCALE[0], x)) for x in (found.low, found.high))
        return Figure(found.value, low, high)

    return RunRatings(
        run,
        len(own),
        sum(answer.ratings for answer in own),
        len(scored),
        [mean(quality) for quality in QUALITIES],
        mean_over_run(scored, scoring, families).clipped(),
    )


def associations(rated: Sequence[Rated]) -> dict[str, Figure]:
    return {
        quality: lay.association((a.family, a.means[quality], a.score) for a in rated if a.score is not None)
        for quality in QUALITIES
    }
