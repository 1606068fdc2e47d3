"""Bringing every case into line with a change to the library, without locking them all at once.

A small project is done in the action that made the change. A larger one follows it in turns, and a job
finishes them if the process dies. Until then nothing can be frozen, so no edition holds half of a change.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from benchmark.rubrics import scopes
from reviewer.projects.errors import Refused
from reviewer.projects.long_actions import FIRST_TURN, in_turns
from reviewer.projects.members import operator
from reviewer.projects.models import OF_CONVERSATION, Case, Member, Project, Stage
from reviewer.projects.permissions import lock_cases, lock_project
from reviewer.rubrics.models import Round, Rubric
from reviewer.rubrics.rounds import lifecycle
from reviewer.rubrics.shared import following
from reviewer.rubrics.shared.library import Library
from reviewer.work import jobs
from reviewer.work.models import Job

Step = Callable[[Project, Sequence[Case], Member | None], int]  # for locked cases; it counts new rubrics


@dataclass
class Remade:
    """The count is whole once the outermost action has returned."""

    rubrics: int = 0


class CatchingUp:
    def __init__(self, key: str, step: Step) -> None:
        self.step = step
        self.job = jobs.JobKind(key, lambda job: self._take_turns(job.project_id, None, Remade()))

    def begin(self, by: Member | None, project: UUID, among: Sequence[UUID] | None = None) -> Remade:
        """Inside the action that made the change, with the project locked."""
        remade, ids = Remade(), _conversations(project) if among is None else among
        if len(ids) <= FIRST_TURN:
            remade.rubrics = self._turn(project, by, ids)
        else:
            self.job.see_through(project, project, partial(self._take_turns, project, by, remade))
        return remade

    def _take_turns(self, project: UUID, by: Member | None, remade: Remade) -> None:
        turn = partial(self._turn, project, by)
        remade.rubrics = sum(in_turns(_conversations(project), turn, are_alike=False))

    def _turn(self, project: UUID, by: Member | None, ids: Sequence[UUID]) -> int:
        # Even cases with no rubric, so that a round that ends meanwhile is either seen or sees the change.
        return self.step(lock_project(project), list(lock_cases(ids).values()), by)


def _conversations(project: UUID) -> list[UUID]:
    return list(Case.objects.conversations().filter(project=project).values_list("id", flat=True))


def undrafted(project: UUID) -> QuerySet[Case]:
    """Cases with no rubric, and no submitted draft."""
    cases = Case.objects.conversations().filter(~following.has_draft(), project=project, rubric_number=0)
    return cases.filter(stage__in=(Stage.DRAFTING, Stage.FAILED))


def imported_rubrics(project: UUID) -> QuerySet[Rubric]:
    """Those in force that take no standing criteria, but could."""
    rubrics = Rubric.objects.filter(project=project, round=None, follows_standing=False)
    rubrics = rubrics.filter(OF_CONVERSATION, number=F("case__rubric_number"), case__is_provisional=False)
    return rubrics.exclude(case__stage=Stage.WITHDRAWN)


def _follow(project: Project, cases: Sequence[Case], by: Member | None) -> int:
    return following.follow(project.id, cases, by=by)


def _call_off_and_follow(project: Project, cases: Sequence[Case], by: Member | None) -> int:
    """Call off the rounds that nobody has submitted to, where a standing or a proposed reward reaches."""
    if not project.standing_alone:  # it was switched off again
        return _follow(project, cases, by)
    library, ids = Library(project.id), [case.id for case in cases]
    rules = [*library.rules, *(shared.proposed for shared in library.criteria if shared.proposed)]
    reached = [
        case.id
        for case in undrafted(project.id).filter(id__in=ids)
        if any(rule.points > 0 and scopes.reaches(rule.applies_to, case.labels) for rule in rules)
    ]
    for round in Round.objects.filter(case__in=reached, ended_at=None):
        lifecycle.call_off(round, by=by or operator(project))
    return _follow(project, list(lock_cases(ids).values()), by)  # as calling off has left them


def _adopt(project: Project, cases: Sequence[Case], by: Member | None) -> int:
    imported = set(imported_rubrics(project.id).filter(case__in=cases).values_list("case", flat=True))
    return following.follow(project.id, [c for c in cases if c.id in imported], by=by, adopting=True)


FOLLOW = CatchingUp("follow_library", _follow)
STAND_ALONE = CatchingUp("stand_alone", _call_off_and_follow)
ADOPT = CatchingUp("adopt_standing", _adopt)


def _unfinished(project: UUID) -> QuerySet[Job]:
    kinds = [one.job.key for one in (FOLLOW, STAND_ALONE, ADOPT)]
    return Job.objects.filter(subject=project, kind__in=kinds).exclude(state=Job.State.DONE)


def finish(project: UUID) -> None:
    """Before a plan that may freeze an edition. With no server running, nothing else would."""
    for job in _unfinished(project):
        jobs.finish(job, partial(jobs.KINDS[job.kind].run, job))


def require_finished(project: UUID) -> None:
    if _unfinished(project).exists():
        raise Refused(
            _(
                "The shared criteria have just changed, and the rubrics are still being updated. Try again"
                " in a minute."
            )
        )
