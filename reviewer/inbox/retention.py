"""Deleting sessions: on request, when their time is up, and when a case that came from one is erased."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import takewhile
from uuid import UUID

from django.db.models import Min, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.inbox import visibility
from reviewer.inbox.models import DEFAULT_DAYS, MAX_DAYS, Origin, Period, Session
from reviewer.projects.db.bulk import batches
from reviewer.projects.db.journal import clear_journal
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.work.jobs import JobKind
from reviewer.work.models import Job

DELETED = EventType("inbox.deleted", gettext_lazy("Sessions deleted from the inbox"))
EXPIRED = EventType("inbox.expired", gettext_lazy("Sessions deleted from the inbox when their time was up"))
PERIOD_SET = EventType("inbox.period_set", gettext_lazy("Inbox's period set"))


def days_kept(project: UUID) -> int:
    return Period.objects.filter(project=project).values_list("days", flat=True).first() or DEFAULT_DAYS


def older_than(project: UUID, days: int) -> QuerySet[Session]:
    return Session.objects.filter(project=project, loaded_at__lte=timezone.now() - timedelta(days=days))


def _delete(sessions: QuerySet[Session]) -> int:
    if count := sessions.delete()[0]:
        clear_journal()
    return count


@action
def delete_sessions(*, sessions: Iterable[UUID] | None, by: Member) -> int:
    """With `None`, empty the inbox. Cases that were made from them stay."""
    lock_project(by.project_id)
    require(by, Role.MANAGER)
    own = Session.objects.filter(project=by.project_id)
    parts = [own] if sessions is None else [own.filter(id__in=some) for some in batches(list(sessions))]
    if count := sum(map(_delete, parts)):
        DELETED.log(by, sessions=count)
    return count


@action
def set_period(*, days: int, by: Member) -> None:
    lock_project(by.project_id)
    require(by, Role.MANAGER)
    if not 1 <= days <= MAX_DAYS:
        raise Refused(_("Keep sessions for 1 to %(n)d days.") % {"n": MAX_DAYS})
    Period.objects.update_or_create(project_id=by.project_id, defaults={"days": days})
    PERIOD_SET.log(by, days=days)
    expire(project=by.project_id)
    EXPIRY.wake(by.project_id, by.project_id)


@action
def expire(*, project: UUID) -> None:
    lock_project(project)
    days = days_kept(project)
    if count := _delete(older_than(project, days)):
        EXPIRED.log(None, project=project, sessions=count, days=days)


def _run(job: Job) -> timedelta | None:
    """The sweep starts it again when the oldest session's time is up."""
    expire(project=job.project_id)
    oldest = Session.objects.filter(project=job.project_id).aggregate(at=Min("loaded_at"))["at"]
    return oldest + timedelta(days=days_kept(job.project_id)) - timezone.now() if oldest else None


EXPIRY = JobKind("inbox", _run)


def forget_case(case: Case) -> None:
    """Inside the action that erases it. Any session that holds its conversation goes.

    Who has seen its replies is remembered, since the log may be loaded again and redacted better.
    """
    origins = Origin.objects.filter(case=case)
    if not (erased := set(origins.values_list("fingerprint", flat=True))):
        return
    sessions = Session.objects.filter(project=case.project_id)
    holding = [s for s in sessions.only("project", "messages").iterator() if erased & set(s.fingerprints)]
    visibility.remember(case.project_id, erased, visibility.who_saw_answers([case.id]))
    earlier = {
        one
        for s in holding
        for one in takewhile(lambda fingerprint: fingerprint not in erased, s.fingerprints)
    }
    visibility.remember(case.project_id, earlier, visibility.who_opened([case.id]))
    for some in batches([session.id for session in holding]):
        sessions.filter(id__in=some).delete()
    origins.delete()
