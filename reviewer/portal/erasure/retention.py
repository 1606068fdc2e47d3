"""A project's retention period, after which answers and judges' own words are erased."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy

from reviewer.audits.models import Frame
from reviewer.portal.erasure import taught_judges
from reviewer.portal.erasure.tables import blank
from reviewer.projects.db.journal import clear_journal
from reviewer.projects.events import EventType, action
from reviewer.projects.long_actions import in_turns
from reviewer.projects.models import Member, Project, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.models import Answer, Miss, Operation, Run, Verdict, WaitingAnswer
from reviewer.studies.continuations.models import Turn
from reviewer.studies.exercises.models import Exercise, Reference
from reviewer.studies.own_answers.actions import slots_of
from reviewer.studies.own_answers.models import Commission
from reviewer.work.jobs import JobKind
from reviewer.work.models import Assignment, Job, Slot

SET = EventType("retention.set", gettext_lazy("Retention period set"))
EXPIRED = EventType("run.expired", gettext_lazy("Run's answers and judges' explanations erased"))
WAITING_EXPIRED = EventType(
    "answers.expired", gettext_lazy("Answers that were waiting for an edition erased")
)
EVERY = timedelta(hours=6)


def due(project: Project, days: int) -> QuerySet[Run]:
    """Runs that are older than the period, and that no open audit, waiting work or call still needs."""
    before = timezone.now() - timedelta(days=days)
    open_frames = Frame.objects.filter(project=project, audit__closed_at=None)
    waiting = Slot.objects.filter(project=project).exclude(state__in=[Slot.State.DONE, Slot.State.CANCELLED])
    calls = Operation.objects.filter(
        Q(state=Operation.State.RUNNING) | Q(ended_at__gt=before), project=project, run__isnull=False
    )
    copied = Exercise.objects.filter(id__in=waiting.values("subject"))
    return (
        Run.objects.filter(project=project, created_at__lte=before, erased_at=None)
        .exclude(id__in=open_frames.values("run"))
        .exclude(id__in=open_frames.exclude(baseline=None).values("baseline"))
        .exclude(id__in=calls.values("run"))
        .exclude(taught_judges.being_read(project))
        .exclude(id__in=Commission.objects.filter(id__in=waiting.values("subject")).values("run"))
        .exclude(id__in=Answer.objects.filter(id__in=copied.values("answer")).values("run"))
        .exclude(id__in=Answer.objects.filter(likeness__in=waiting.values("sight")).values("run"))
    )


@action
def _close_one(project: Project) -> bool:
    """From now on it counts as erased, and nobody can be asked to read it. `_blank` does the rest."""
    project = lock_project(project.id)
    if project.retention_days is None or not (run := due(project, project.retention_days).first()):
        return False
    taught_judges.forget_answers(project, Answer.objects.filter(run=run))
    blank(Turn.objects.filter(run=run))
    blank(Miss.objects.filter(operation__run=run))
    blank(Assignment.objects.filter(slot__in=slots_of(run)))
    for copies in (Reference, Exercise):
        copies.objects.filter(answer__run=run).update(text="")
    Run.objects.filter(id=run.id).update(erased_at=timezone.now())
    EXPIRED.log(None, run.id, project=project.id, days=project.retention_days)
    clear_journal()
    return True


def _blank(project: Project) -> None:
    """It goes by what is left, and so takes up where a process that died left off."""
    has_words = ~Q(text="") | ~Q(reasoning="") | ~Q(sent=[]) | ~Q(turns=[])
    is_explained = Exists(Verdict.objects.filter(answer=OuterRef("id")).exclude(explanation=""))
    closed = Run.objects.filter(project=project, erased_at__isnull=False)
    left = Answer.objects.filter(has_words | is_explained, run__in=closed)
    if in_turns(list(left.values_list("id", flat=True)), _blank_answers):
        clear_journal()


def _blank_answers(ids: Sequence[UUID]) -> None:
    blank(Answer.objects.filter(id__in=ids))
    blank(Verdict.objects.filter(answer__in=ids))


@action
def _expire_waiting(project: Project) -> None:
    project = lock_project(project.id)
    if project.retention_days is not None:
        before = timezone.now() - timedelta(days=project.retention_days)
        if count := WaitingAnswer.objects.filter(project=project, created_at__lte=before).delete()[0]:
            WAITING_EXPIRED.log(None, project=project.id, days=project.retention_days, answers=count)
            clear_journal()


def _run(job: Job) -> timedelta | None:
    _expire_waiting(job.project)
    while _close_one(job.project):
        pass
    _blank(job.project)
    return None if job.project.retention_days is None else EVERY


RETENTION = JobKind("retention", _run)


@action
def set_retention(*, days: int | None, by: Member) -> None:
    project = by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    project.retention_days = days
    project.save(update_fields=["retention_days"])
    SET.log(by, project.id, days=days)
    RETENTION.wake(project.id, project.id)
