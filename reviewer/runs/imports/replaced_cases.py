"""Runs are scored on the real cases that replace provisional ones. Audits keep their frames."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.formats.fields import at_most
from benchmark.scores.scoring import JudgedAnswer, Scoring, score_run
from reviewer.projects.long_actions import Changes
from reviewer.projects.models import Member, Project
from reviewer.projects.web.formatting import percent
from reviewer.rubrics.cases import versions
from reviewer.rubrics.cases.import_plan import Arrival, CasesPlan
from reviewer.rubrics.cases.importer import ComingCases
from reviewer.rubrics.editions.actions import Freezer
from reviewer.runs.actions import REPINNED
from reviewer.runs.models import Judge, Run, Verdict
from reviewer.runs.reports.scores import Scored, scored_answers
from reviewer.runs.visibility import sees_results


def _runs_on(project: Project, cases: Collection[UUID]) -> Iterator[tuple[Run, set[UUID]]]:
    """Each run that answers any of these cases, with all the cases that it answers."""
    runs = Run.objects.next_answers().filter(project=project).select_related("edition")
    for run in runs.order_by("created_at") if cases else ():
        answered: set[UUID] = set(run.answers.values_list("case", flat=True))
        if not answered.isdisjoint(cases):
            yield run, answered


def score_changes(plan: CasesPlan, by: Member) -> list[str]:
    """Before the plan is stored: how it will move each run's score."""
    replacing = {one.case.id: one for one in plan.arrivals if not one.is_new}
    scoring, notices = Scoring(by.project.scoring), []
    for run, _answered in _runs_on(by.project, replacing):
        for judge in run.judges.all():
            answers = scored_answers(run, [judge])
            old = score_run([answer.by_judge[0] for answer in answers], scoring)
            new = score_run(list(_rejudged(run, judge, answers, replacing)), scoring)
            if (old.score, old.unscored) != (new.score, new.unscored):
                message = _(
                    "With these rubrics, “%(judge)s” scores the run “%(run)s” %(new)s, and no longer %(old)s."
                    " Unscored answers: %(n)d."
                )
                moved = {"old": percent(old.score.value), "new": percent(new.score.value), "n": new.unscored}
                notices.append(message % {"judge": judge.name, "run": run.name, **moved})
    if notices and not sees_results(by):
        return [_("These rubrics differ from those in the results file, so the scores of runs have changed.")]
    return at_most(notices)


def _rejudged(
    run: Run, judge: Judge, answers: list[Scored], replacing: Mapping[UUID, Arrival]
) -> Iterator[JudgedAnswer]:
    """A verdict stays where its criterion keeps its identity."""
    verdicts = Verdict.objects.filter(judge=judge, answer__run=run, answer__case__is_provisional=True)
    met = {row[:3]: row[3] for row in verdicts.values_list("answer", "criterion", "points_shown", "met")}
    for answer in answers:
        if (arrival := replacing.get(answer.case.id)) is None:
            yield answer.by_judge[0]
            continue
        criteria = arrival.criteria
        kept = versions.same_entries(criteria, arrival.earlier)
        yield replace(
            answer.by_judge[0],
            points=[criterion.points for criterion in criteria],
            axes=[criterion.axis for criterion in criteria],
            met=[
                met.get((answer.id, entry.criterion_id, judge.shown(criterion.points))) if entry else None
                for criterion, entry in zip(criteria, kept, strict=True)
            ],
        )


def repin_runs(changes: Changes, plan: CasesPlan, coming: ComingCases, by: Member) -> None:
    replaced = {case.id for case in plan.outcome.replaced}
    if not (runs := list(_runs_on(by.project, replaced))):
        return
    freezer, newest = Freezer(changes, by, coming), {r.case_id: r.id for r in coming.rows.rubrics}
    for run, answered in runs:
        pinned = dict(run.edition.entries.values_list("case", "rubric"))
        rubrics = {case: (newest if case in replaced else pinned)[case] for case in answered}
        run.edition = freezer.edition(including=rubrics)
        changes.then(run.save, update_fields=["edition"])
        changes.log(REPINNED, by, run.id, edition=run.edition.number)
