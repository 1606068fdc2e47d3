"""A panel is a judge whose verdict is the majority of other judges'."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.scores.judging import majority, majority_turn
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.long_actions import in_turns
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.execution.calls import insert_new
from reviewer.runs.models import Judge, Run, Verdict
from reviewer.runs.names import checked_name
from reviewer.work.jobs import JobKind
from reviewer.work.models import Job

FORMED = EventType("panel.formed", gettext_lazy("Panel of judges formed"))
COUNTED = EventType("panel.counted", gettext_lazy("Panel's verdicts stored"))


@action
def form_panel(*, name: str, judges: Sequence[Judge], by: Member) -> Judge:
    """It judges every run that all its members have."""
    project = lock_project(by.project_id)
    for judge in judges:
        require(by, Role.AUDITOR, on=judge)
    members = sorted({str(judge.id) for judge in judges})
    if len(members) < 2 or any(judge.panel for judge in judges):
        raise Refused(_("A panel is two or more judges that are not panels. An odd number avoids ties."))
    if Judge.objects.filter(id__in=members).count() < len(members):
        raise Refused(_("One of those judges has just been removed."))
    fields = {"panel": members, "sees_points": any(judge.sees_points for judge in judges)}
    panel, created = Judge.objects.get_or_create(project=project, name=checked_name(name), defaults=fields)
    if panel.panel != members:
        raise Refused(_("There is already a judge “%(name)s”.") % {"name": panel.name})
    if created:
        FORMED.log(by, panel.id, members=members)
    for run in judges[0].runs.all():
        count_afterwards(run)
    return panel


def _panels_of(run: Run) -> list[tuple[Judge, list[Judge]]]:
    """Each panel whose members all judge the run, with them."""
    panels = Judge.objects.filter(project=run.project_id).exclude(panel=[])
    judges = {str(judge.id): judge for judge in run.judges.all()} if panels else {}
    return [(p, [judges[id] for id in p.panel]) for p in panels if set(p.panel) <= judges.keys()]


def count_afterwards(run: Run) -> None:
    """Inside an action that may give a panel new majorities."""
    if _panels_of(run):
        COUNT.see_through(run.project_id, run.id, partial(count_votes, run))


def count_votes(run: Run) -> None:
    """Store each verdict on which a panel now has a majority. Later votes cannot overturn one."""
    for panel, members in _panels_of(run):
        panel.runs.add(run)
        in_turns(_majorities(run, panel, members), partial(_store, panel))


def _count_again(job: Job) -> None:
    for run in Run.objects.filter(id=job.subject):
        count_votes(run)


COUNT = JobKind("count_votes", _count_again)


def _store(panel: Judge, verdicts: Sequence[Verdict]) -> None:
    if new := insert_new(list(verdicts), "answer", "judge", "criterion", "points_shown"):
        content = [[v.answer_id, v.criterion_id, v.met] for v in new]
        COUNTED.log(None, panel.id, project=panel.project_id, content=content, count=len(new))


def _majorities(run: Run, panel: Judge, members: Sequence[Judge]) -> list[Verdict]:
    """Those that are not stored yet."""
    rows = Verdict.objects.filter(answer__run=run, judge__in=[panel, *members])
    key = ("answer", "judge", "criterion", "points_shown")
    met = {row[:4]: row[4] for row in rows.values_list(*key, "met")}
    turns = {row[:4]: row[4] for row in rows.exclude(turn=None).values_list(*key, "turn")}
    rubrics: dict[UUID, list[tuple[UUID, int]]] = defaultdict(list)
    entries = RubricEntry.objects.filter(rubric__edition_entries__edition=run.edition_id)
    for case, criterion, points in entries.values_list(
        "rubric__edition_entries__case", "criterion", "points"
    ):
        rubrics[case].append((criterion, points))
    new = []
    for answer, case in run.answers.values_list("id", "case"):
        for criterion, points in rubrics[case]:
            *votes, stored = (
                met.get((answer, judge.id, criterion, judge.shown(points))) for judge in (*members, panel)
            )
            if stored is None and (verdict := majority(votes)) is not None:
                names = ", ".join(
                    judge.name for judge, vote in zip(members, votes, strict=True) if vote == verdict
                )
                ids = {
                    "project_id": run.project_id,
                    "judge_id": panel.id,
                    "answer_id": answer,
                    "criterion_id": criterion,
                }
                new.append(
                    Verdict(
                        points_shown=panel.shown(points),
                        met=verdict,
                        turn=majority_turn(
                            [turns.get((answer, j.id, criterion, j.shown(points))) for j in members]
                        ),
                        explanation=_("The majority: %(names)s.") % {"names": names},
                        **ids,
                    )
                )
    return new
