"""What a running operation is waiting for, where that lies outside it."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark.notices import some_of
from reviewer.projects.models import Member
from reviewer.runs.execution.calls import PURPOSES
from reviewer.runs.execution.worker import SHARD
from reviewer.runs.models import Operation, Shard
from reviewer.runs.visibility import visible_operations
from reviewer.work import jobs
from reviewer.work.models import Job

NOTICEABLE = timedelta(seconds=3)  # a shorter wait is not worth a word


def note_on(operation: Operation, reader: Member) -> str:
    """Why it stopped, or what it is waiting for."""
    if operation.state != Operation.State.RUNNING:
        return operation.note
    return _for_seats(operation, reader) or operation.note or _for_hold(operation) or _for_worker(operation)


def _for_seats(operation: Operation, reader: Member) -> str:
    seated = Shard.objects.filter(
        operation__endpoint=operation.endpoint_id, seats__gt=0, seen_at__gt=timezone.now() - jobs.LEASE
    )
    seats = list(seated.values_list("operation", "seats"))
    holders = {holder for holder, _count in seats}
    limit = operation.endpoint.concurrency
    if operation.in_batches or operation.id in holders or sum(count for _id, count in seats) < limit:
        return ""
    # An endpoint serves every project, and the reader may be blind to some runs of their own.
    visible = visible_operations(reader).filter(id__in=holders).select_related("run", "judge")
    names = sorted(map(_described, visible))
    if len(names) < len(holders):
        names.append(_("other work on this site"))
    message = _("Waiting for the endpoint. Its limit on calls at once (%(n)d) is taken up by: %(work)s.")
    return message % {"n": limit, "work": some_of(names, "; ")}


def _described(operation: Operation) -> str:
    title = PURPOSES[operation.purpose].title(operation)
    if operation.run:
        title = _("%(work)s for “%(run)s”") % {"work": title, "run": operation.run.name}
    if operation.state == Operation.State.RUNNING:
        return title
    return _("%(work)s (halted with calls under way, which cancelling it would give up)") % {"work": title}


def _for_hold(operation: Operation) -> str:
    if operation.in_batches or operation.endpoint.held_until < timezone.now() + NOTICEABLE:
        return ""
    return _("Waiting for the provider, which is busy or has asked for a pause in all calls to it.")


def _for_worker(operation: Operation) -> str:
    shards = operation.shards.filter(is_done=False).values("id")
    own = Job.objects.filter(kind=SHARD.key, subject__in=shards)
    now = timezone.now()
    is_in_hand = own.filter(Q(leased_until__gt=now) | Q(due_at__gt=now - NOTICEABLE)).exists()
    if operation.is_attended or is_in_hand:
        return ""
    return _("Waiting for a background worker. They are all busy with other calls, or none is running.")
