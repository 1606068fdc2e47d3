"""Opening and closing calibration rounds, by hand or each week."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Feature, Member, Project, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.runs.models import Answer, likeness_of
from reviewer.studies.calibration import candidates
from reviewer.studies.calibration.kinds import KIND_OF, ROUND_JOB
from reviewer.studies.calibration.models import CalibrationRound, Task, WeeklyCalibration
from reviewer.studies.exercises.models import Exercise
from reviewer.studies.features import require_feature
from reviewer.work.assignments import leases
from reviewer.work.jobs import JobKind
from reviewer.work.models import Assignment, Ending, Job, Slot
from reviewer.work.routing import router
from reviewer.work.routing.eligibility import Bar, Roster

OPENED = EventType("calibration.opened", gettext_lazy("Calibration round opened"))
CLOSED = EventType("calibration.closed", gettext_lazy("Calibration round closed"))
SCHEDULED = EventType("calibration.scheduled", gettext_lazy("Weekly calibration started or stopped"))

MOST_CASES, MOST_DAYS = 10, 6
WEEK, LOOK_EVERY = timedelta(weeks=1), timedelta(minutes=10)
# A round closes before its leases end, since someone whose work expires is taken to be away.
GRACE = timedelta(hours=1)


@dataclass(frozen=True)
class Opened:
    round: CalibrationRound
    notices: list[str]


def slots_of(round: CalibrationRound) -> QuerySet[Slot]:
    return Slot.objects.filter(subject__in=round.exercises.values("id"))


def _as_manager(by: Member, on: CalibrationRound | None = None) -> Project:
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER, on=on)
    require_feature(by, Feature.CALIBRATION)
    return by.project


@action
def open_round(
    *, task: str, size: int, days: int, by: Member, weekly: bool = False, at_a_cost: bool = False
) -> Opened:
    project = _as_manager(by)
    if task not in Task.values or not (1 <= size <= MOST_CASES and 1 <= days <= MOST_DAYS):
        message = _("Choose a task, up to %(cases)d cases and up to %(days)d days.")
        raise Refused(message % {"cases": MOST_CASES, "days": MOST_DAYS})
    opened = _open(project, task, size, days, at_a_cost, by)
    if weekly:
        terms = {"task": task, "size": size, "days": days, "at_a_cost": at_a_cost}
        due = {"next_at": opened.round.opened_at + WEEK, "was_missed": False}
        WeeklyCalibration.objects.update_or_create(project=project, defaults=terms | due)
        SCHEDULED.log(by, project.id, terms=terms)
        WEEKLY.wake(project.id, project.id)
    return opened


@action
def stop_weekly(*, by: Member) -> None:
    if WeeklyCalibration.objects.filter(project=_as_manager(by)).delete()[0]:
        SCHEDULED.log(by, by.project_id, terms=None)


def _open(project: Project, task: str, size: int, days: int, at_a_cost: bool, by: Member | None) -> Opened:
    rounds = CalibrationRound.objects.filter(project=project)
    if rounds.filter(closed_at=None).exists():
        raise Refused(_("A round is still open. Close it first."))
    chosen = candidates.choose(project, task, size, at_a_cost=at_a_cost)
    cases = lock_cases(choice.case for choice in chosen)
    round = rounds.create(
        project=project, number=rounds.count() + 1, task=task, closes_at=timezone.now() + timedelta(days=days)
    )
    for position, choice in enumerate(chosen, 1):
        case = cases[choice.case]
        case.require_text()
        Exercise.objects.create(
            project=project,
            series=round.id,
            position=position,
            case=case,
            case_version=case.current_version(),
            rubric=case.rubrics.get(number=case.rubric_number) if choice.answer else None,
            answer_id=choice.answer,
            text=Answer.objects.get(id=choice.answer).text if choice.answer else "",
        )
    OPENED.log(by, round.id, project=project.id, number=round.number, task=task, cases=len(chosen))
    _invite(round, project)
    TEND.wake(project.id, round.id)
    return Opened(round, candidates.notices(chosen, size))


def _invite(round: CalibrationRound, project: Project) -> bool:
    """Ask everyone who can now take part. Returns whether anyone is held back only by their daily limit."""
    exercises = list(round.exercises.select_related("case").filter(case__in=candidates.final_cases(project)))
    roster, pairs, is_awaited = Roster(project, {exercise.case_id for exercise in exercises}), [], False
    for exercise in exercises:
        sight = likeness_of(exercise.case_id, exercise.text) if exercise.rubric_id else None
        for member in roster.members:
            slot = leases.new_slot(
                KIND_OF[round.task],
                exercise.case,
                exercise.id,
                group=exercise.id,
                sight=sight,
                order=exercise.position,
                is_personal=True,
            )
            slot.case = exercise.case
            bar = roster.bar(member, slot)
            is_awaited |= bar == Bar.DAILY_LIMIT
            if bar is None:
                roster.give(member, slot)
                pairs.append((member, slot))
    if pairs:
        Slot.objects.bulk_create(slot for _member, slot in pairs)
        given = [assignment.id for assignment in router.lease(project, roster, pairs)]
        Assignment.objects.filter(id__in=given).update(expires_at=round.closes_at + GRACE)
    return is_awaited


def _close(round: CalibrationRound, by: Member | None) -> None:
    if CalibrationRound.objects.filter(id=round.id, closed_at=None).update(closed_at=timezone.now()):
        leases.cancel(slots_of(round), Ending.NOT_NEEDED, by=by)
        CLOSED.log(by, round.id, project=round.project_id, number=round.number)


@action
def close_round(*, round: CalibrationRound, by: Member) -> None:
    _as_manager(by, round)
    lock_cases(round.exercises.values_list("case", flat=True))
    _close(round, by)


@action
def tend(round: CalibrationRound) -> None:
    """Ask those who have become able to take part, and close it once everyone is in or its time is up."""
    project = lock_project(round.project_id)
    round.refresh_from_db()
    if round.closed_at:
        return
    lock_cases(round.exercises.values_list("case", flat=True))
    # A case that was withdrawn, or sent back to experts, is no longer spare.
    leases.cancel(slots_of(round).exclude(case__in=candidates.final_cases(project)), Ending.CASE_CHANGED)
    is_running = project.uses(Feature.CALIBRATION) and timezone.now() < round.closes_at
    if not (
        is_running and (_invite(round, project) or slots_of(round).filter(state=Slot.State.HELD).exists())
    ):
        _close(round, None)
    round.refresh_from_db()


def _tend(job: Job) -> timedelta | None:
    tend(round := CalibrationRound.objects.get(id=job.subject))
    return None if round.closed_at else min(LOOK_EVERY, round.closes_at - timezone.now())


@action
def _each_week(job: Job) -> timedelta | None:
    """Weeks that passed while the server or the feature was off are not made up for."""
    project, now = lock_project(job.project_id), timezone.now()
    if (weekly := WeeklyCalibration.objects.filter(project=project).first()) is None:
        return None
    if weekly.next_at <= now:
        weekly.next_at += WEEK * ((now - weekly.next_at) // WEEK + 1)
        if project.uses(Feature.CALIBRATION):
            try:
                action(_open)(project, weekly.task, weekly.size, weekly.days, weekly.at_a_cost, None)
                weekly.was_missed = False
            except Refused:
                weekly.was_missed = True
        weekly.save()
    return weekly.next_at - now


TEND, WEEKLY = JobKind(ROUND_JOB, _tend), JobKind("calibration_weekly", _each_week)
