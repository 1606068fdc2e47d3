"""Where lanes meet: each stores what it has, and is granted seats, start times and money for more.

One short transaction does all of it under the endpoint's lock, which is how the limits hold across workers.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.events import EventType, action
from reviewer.projects.web.formatting import dollars
from reviewer.runs import panels
from reviewer.runs.execution.calls import calls_of, insert_new
from reviewer.runs.execution.retries import Takings
from reviewer.runs.models import Endpoint, Lane, Miss, Operation
from reviewer.work import jobs
from reviewer.work.models import Job

ENDED = EventType("operation.ended", gettext_lazy("Generation or judging finished or stopped"))
HORIZON = timedelta(seconds=1)  # how far ahead calls are given a start under a rate limit


@dataclass(frozen=True)
class Grant:
    """`delays` has the seconds until each granted call may start, and `hold` those until any may."""

    goes_on: bool
    seats: int = 0
    delays: Sequence[float] = field(default_factory=list)
    hold: float = 0


def _lock(lane: Lane) -> Operation:
    return Operation.objects.select_for_update(no_key=True).get(id=lane.operation_id)


@action
def take_over(lane: Lane) -> None:
    """Money that a dead worker held may have been spent, so from now on it counts against the cap."""
    operation = _lock(lane)
    lane.refresh_from_db()
    if lane.reserved and not lane.batch:
        operation.in_doubt += lane.reserved
        operation.save(update_fields=["in_doubt"])
        lane.reserved = 0
        lane.save(update_fields=["reserved"])


@action
def settle(
    job: Job,
    lane: Lane,
    takings: Takings,
    *,
    left_out: Collection[str] = (),
    in_flight: int = 0,
    reserved: float = 0,
    asking: Sequence[float] = (),
    takes_seats: bool = True,
) -> Grant:
    """`reserved` covers the calls that were granted and are not back.

    `asking` has the worst cost of each new one.
    """
    endpoint = Endpoint.objects.select_for_update(no_key=True).get(id=lane.operation.endpoint_id)
    operation, now = _lock(lane), timezone.now()
    was = operation.state
    # A commit can succeed and its reply be lost. The lane then bears the time of that try.
    if not (takings.offered and Lane.objects.filter(id=lane.id, seen_at__in=takings.offered).exists()):
        _store(operation, lane, takings, left_out)
    takings.offered.append(now)
    if takings.hold:
        endpoint.held_until = max(endpoint.held_until, now + timedelta(seconds=takings.hold))
    is_current = operation.resumed_at == lane.operation.resumed_at
    if takings.stop and is_current:
        _end(operation, Operation.State.STOPPED, takings.stop)

    grant = Grant(goes_on=False)
    if jobs.held(job).exists():
        if is_current and operation.state == Operation.State.RUNNING:
            count = _affordable(operation, lane, reserved, asking)
            delays = _starts(endpoint, count) if takes_seats else [0.0] * count
            seats = _seats(endpoint, operation, lane) if takes_seats else 0
            grant = Grant(
                operation.state == Operation.State.RUNNING,
                seats,
                delays,
                (endpoint.held_until - now).total_seconds(),
            )
        lane.seats, lane.reserved = max(grant.seats, in_flight), reserved + sum(asking[: len(grant.delays)])
        lane.seen_at = now if takes_seats else None
        lane.save(update_fields=["seats", "reserved", "seen_at"])
        if takings.results:
            jobs.made_progress(job)
    if takings.hold or endpoint.per_minute:
        endpoint.save(update_fields=["held_until", "next_call_at"])
    if takings.replies or takings.misses or takings.note:
        operation.save()
    if takings.results or takings.misses or operation.state != was:
        calls_of(lane.operation).moved_on()
    return grant


def _store(operation: Operation, lane: Lane, takings: Takings, left_out: Collection[str]) -> None:
    stored = calls_of(lane.operation).store(takings.results) if takings.results else 0
    operation.finished += stored + len(insert_new(takings.misses, "key", "operation"))
    operation.spent += takings.cost
    operation.hidden_tokens = max(operation.hidden_tokens, takings.hidden_tokens)
    operation.in_doubt += takings.in_doubt
    operation.input_tokens += takings.input_tokens
    operation.output_tokens += takings.output_tokens
    operation.unpriced_calls += takings.replies if operation.input_price is None else 0
    operation.models_reported = sorted({*operation.models_reported, *takings.models} - {""})[:20]
    operation.left_out = sorted({*operation.left_out, *left_out})
    if operation.state == Operation.State.RUNNING and (takings.note or takings.results):
        operation.note = takings.note


def _affordable(operation: Operation, lane: Lane, reserved: float, asking: Sequence[float]) -> int:
    """A call starts only if the cap holds even when it, and every call under way, costs the most that it
    can."""
    if operation.max_cost is None or not asking:
        return len(asking)
    reserved += operation.lanes.exclude(id=lane.id).aggregate(all=Sum("reserved", default=0))["all"]
    if not operation.input_tokens and not operation.in_batches:
        # One call goes alone, to learn whether the server bills for a prompt of its own.
        asking = asking[: 0 if reserved else 1]
    room, count = operation.max_cost - operation.spent - operation.in_doubt - reserved, 0
    while count < len(asking) and asking[count] <= room:
        room, count = room - asking[count], count + 1
    if not count and not reserved:
        message = _(
            "The next call could pass the cost cap of %(cap)s, with %(spent)s used. Raise the cap to go on."
        )
        _end(
            operation,
            Operation.State.STOPPED,
            message
            % {"cap": dollars(operation.max_cost), "spent": dollars(operation.spent + operation.in_doubt)},
        )
    return count


def _starts(endpoint: Endpoint, count: int) -> list[float]:
    if not endpoint.per_minute:
        return [0.0] * count
    now, delays = timezone.now(), list[float]()
    endpoint.next_call_at = max(endpoint.next_call_at, endpoint.held_until, now)
    while len(delays) < count and endpoint.next_call_at < now + HORIZON:
        delays.append((endpoint.next_call_at - now).total_seconds())
        endpoint.next_call_at += timedelta(minutes=1) / endpoint.per_minute
    return delays


def _seats(endpoint: Endpoint, operation: Operation, lane: Lane) -> int:
    """An equal share of the endpoint's limit and of the operation's, as far as others have left it free."""
    live = Lane.objects.filter(operation__endpoint=endpoint, seen_at__gt=timezone.now() - jobs.LEASE)
    others = list(live.exclude(id=lane.id).values_list("operation", "seats"))
    siblings = [seats for owner, seats in others if owner == operation.id]
    limits = ((endpoint.concurrency, [seats for _, seats in others]), (operation.concurrency, siblings))
    return max(0, min(min(-(-limit // (len(held) + 1)), limit - sum(held)) for limit, held in limits))


@action
def leave(job: Job, lane: Lane, *, is_done: bool) -> None:
    """Give up the lane's seats. The last lane to finish ends the operation."""
    operation = _lock(lane)
    if not jobs.held(job).exists():
        return
    is_done = is_done and operation.resumed_at == lane.operation.resumed_at
    Lane.objects.filter(id=lane.id).update(seats=0, seen_at=None, is_done=is_done)
    if not operation.lanes.filter(is_done=False).exists():
        if outage := operation.misses.filter(cause=Miss.Cause.UNAVAILABLE).first():
            _end(
                operation,
                Operation.State.STOPPED,
                _("The provider kept failing on some calls. Resume to try them again. %(why)s")
                % {"why": outage.detail},
            )
        _end(operation, Operation.State.DONE, "")
    if operation.judge_id and operation.run:
        panels.count_votes(operation.run)


def _end(operation: Operation, state: Operation.State, note: str) -> None:
    if operation.state == Operation.State.RUNNING:
        operation.state, operation.note, operation.ended_at = state, note, timezone.now()
        operation.save(update_fields=["state", "note", "ended_at"])
        ENDED.log(None, operation.id, project=operation.project_id, state=state)
