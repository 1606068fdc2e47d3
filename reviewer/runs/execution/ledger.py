"""Where shards meet: each stores what it has, and is granted concurrency, start times and money for more.

One short transaction does all of it under the endpoint's lock, which is how the limits hold across workers.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.events import EventType, action
from reviewer.projects.web.formatting import dollars
from reviewer.runs import panels
from reviewer.runs.execution.calls import Calls, calls_of, insert_new
from reviewer.runs.execution.retries import PendingResults
from reviewer.runs.models import Endpoint, Miss, Operation, Run, Shard
from reviewer.work import jobs
from reviewer.work.models import Job

ENDED = EventType("operation.ended", gettext_lazy("Generation or judging finished or stopped"))
# What later apps do when an operation has finished or stopped, inside the same transaction.
AFTER_ENDING: dict[str, Callable[[Operation], None]] = {}
HORIZON = timedelta(seconds=1)  # how far ahead calls are given a start under a rate limit


@dataclass(frozen=True)
class Grant:
    """`delays` has the seconds until each granted call may start, and `hold` those until any may.

    `hidden_tokens` and `longest_reply` are the most that any shard has been billed for.
    """

    goes_on: bool
    concurrency: int = 0
    delays: Sequence[float] = field(default_factory=list)
    hold: float = 0
    hidden_tokens: int = 0
    longest_reply: int = 0
    is_cancelled: bool = False


def _lock(shard: Shard) -> Operation:
    return Operation.objects.select_for_update(no_key=True).get(id=shard.operation_id)


@action
def take_over(shard: Shard) -> None:
    """Money that a dead worker held may have been spent, so from now on it counts against the cap."""
    operation = _lock(shard)
    shard.refresh_from_db()
    if shard.reserved and not shard.batch:
        operation.in_doubt += shard.reserved
        operation.save(update_fields=["in_doubt"])
        shard.reserved = 0
        shard.save(update_fields=["reserved"])


@action
def settle(
    job: Job,
    shard: Shard,
    pending: PendingResults,
    *,
    left_out: Collection[str] = (),
    in_flight: int = 0,
    reserved: float = 0,
    asking: Sequence[float] = (),
    requests: Sequence[int] = (),
    takes_concurrency: bool = True,
) -> Grant:
    """`reserved` covers the calls that were granted and are not back.

    `asking` has the worst cost of each new one, and `requests` how many HTTP requests it takes, if not one.
    """
    endpoint = Endpoint.objects.select_for_update(no_key=True).get(id=shard.operation.endpoint_id)
    operation, now = _lock(shard), timezone.now()
    was, is_learning = operation.state, not set(left_out) <= set(operation.left_out)
    # A commit can succeed and its reply be lost. The shard then bears the time of that try.
    if not (pending.offered and Shard.objects.filter(id=shard.id, seen_at__in=pending.offered).exists()):
        _store(operation, shard, pending, left_out)
    pending.offered.append(now)
    if pending.hold:
        endpoint.held_until = max(endpoint.held_until, now + timedelta(seconds=pending.hold))
    is_current = operation.resumed_at == shard.operation.resumed_at
    if pending.stop and is_current:
        _end(operation, Operation.State.STOPPED, pending.stop)

    grant = Grant(goes_on=False, is_cancelled=operation.state == Operation.State.CANCELLED)
    if jobs.held(job).exists():
        if is_current and operation.state == Operation.State.RUNNING:
            # If another shard has learnt that calls cost more, this one must ask again at that price.
            is_outdated = operation.max_cost is not None and (
                pending.hidden_tokens < operation.hidden_tokens
                or pending.longest_reply < operation.longest_reply
            )
            count = 0 if is_outdated else _affordable(operation, shard, reserved, asking)
            delays = (
                _starts(endpoint, requests[:count] or [1] * count) if takes_concurrency else [0.0] * count
            )
            concurrency = _concurrency(endpoint, operation, shard) if takes_concurrency else 0
            grant = Grant(
                operation.state == Operation.State.RUNNING,
                concurrency,
                delays,
                (endpoint.held_until - now).total_seconds(),
                operation.hidden_tokens,
                operation.longest_reply,
            )
        shard.seats, shard.reserved = (
            0 if grant.is_cancelled else max(grant.concurrency, in_flight),
            reserved + sum(asking[: len(grant.delays)]),
        )
        shard.seen_at = now if takes_concurrency else None
        shard.save(update_fields=["seats", "reserved", "seen_at"])
        if pending.results:
            jobs.made_progress(job)
    if pending.hold or endpoint.per_minute:
        endpoint.save(update_fields=["held_until", "next_call_at"])
    if pending.replies or pending.misses or pending.note or pending.in_doubt or is_learning:
        operation.save()
    if pending.results or pending.misses or operation.state != was:
        calls_of(shard.operation).moved_on()
    return grant


def _store(operation: Operation, shard: Shard, pending: PendingResults, left_out: Collection[str]) -> None:
    stored = calls_of(shard.operation).store(pending.results) if pending.results else 0
    operation.finished += stored + len(insert_new(pending.misses, "key", "operation"))
    operation.spent += pending.cost
    operation.hidden_tokens = max(operation.hidden_tokens, pending.hidden_tokens)
    operation.longest_reply = max(operation.longest_reply, pending.longest_reply)
    operation.cache_read_tokens += pending.cache_read_tokens
    operation.cache_write_tokens += pending.cache_write_tokens
    operation.in_doubt += pending.in_doubt
    operation.input_tokens += pending.input_tokens
    operation.output_tokens += pending.output_tokens
    operation.unpriced_calls += pending.replies if operation.input_price is None else 0
    operation.models_reported = sorted({*operation.models_reported, *pending.models} - {""})[:20]
    operation.left_out = sorted({*operation.left_out, *left_out})
    if operation.state == Operation.State.RUNNING and (pending.note or pending.results):
        operation.note = pending.note


def _affordable(operation: Operation, shard: Shard, reserved: float, asking: Sequence[float]) -> int:
    """A call starts only if the cap holds even when it, and every call under way, costs the most that it
    can."""
    if operation.max_cost is None or not asking:
        return len(asking)
    reserved += operation.shards.exclude(id=shard.id).aggregate(all=Sum("reserved", default=0))["all"]
    if not operation.input_tokens and not operation.in_batches:
        # One call goes alone, to learn whether the server bills for a prompt of its own.
        asking = asking[: 0 if reserved else 1]
    room, count = operation.max_cost - operation.spent - operation.in_doubt - reserved, 0
    while count < len(asking) and asking[count] <= room:
        room, count = room - asking[count], count + 1
    if not count and not reserved:
        message = _(
            "The next call could exceed the cost cap of %(cap)s, with %(spent)s used. Raise the cap to go on."
        )
        _end(
            operation,
            Operation.State.STOPPED,
            message
            % {"cap": dollars(operation.max_cost), "spent": dollars(operation.spent + operation.in_doubt)},
        )
    return count


def _starts(endpoint: Endpoint, requests: Sequence[int]) -> list[float]:
    if not endpoint.per_minute:
        return [0.0] * len(requests)
    now, delays = timezone.now(), list[float]()
    endpoint.next_call_at = max(endpoint.next_call_at, endpoint.held_until, now)
    for count in requests:
        if endpoint.next_call_at >= now + HORIZON:
            break
        delays.append((endpoint.next_call_at - now).total_seconds())
        endpoint.next_call_at += count * timedelta(minutes=1) / endpoint.per_minute
    return delays


def _concurrency(endpoint: Endpoint, operation: Operation, shard: Shard) -> int:
    """An equal share of the endpoint's limit and of the operation's, as far as others have left it free."""
    live = Shard.objects.filter(operation__endpoint=endpoint, seen_at__gt=timezone.now() - jobs.LEASE)
    others = list(live.exclude(id=shard.id).values_list("operation", "seats"))
    siblings = [held for owner, held in others if owner == operation.id]
    limits = (
        (endpoint.concurrency, [held for _, held in others]),
        (operation.concurrency, siblings),
    )
    return max(0, min(min(-(-limit // (len(held) + 1)), limit - sum(held)) for limit, held in limits))


def leave(job: Job, shard: Shard, *, is_done: bool) -> None:
    """Give up the shard's share of the concurrency. The last shard to finish ends the operation."""
    # First, so that whatever waits for the end finds them counted.
    for run in Run.objects.filter(operations=shard.operation_id, operations__judge__isnull=False):
        panels.count_votes(run)
    _leave(job, shard, is_done)


@action
def _leave(job: Job, shard: Shard, is_done: bool) -> None:
    operation = _lock(shard)
    if not jobs.held(job).exists():
        return
    is_done = is_done and operation.resumed_at == shard.operation.resumed_at
    Shard.objects.filter(id=shard.id).update(seats=0, seen_at=None, is_done=is_done)
    if not operation.shards.filter(is_done=False).exists():
        if outage := operation.misses.filter(cause=Miss.Cause.UNAVAILABLE).first():
            _end(
                operation,
                Operation.State.STOPPED,
                _("The provider kept failing on some calls. Resume to try them again. %(why)s")
                % {"why": outage.detail},
            )
        _end(operation, Operation.State.DONE, "")


def finish(job: Job, shard: Shard, calls: Calls) -> timedelta | None:
    """Every call that was pending has been made. Returns when the shard should look again."""
    again = calls.again_in(shard.number, shard.operation.shards.count())
    leave(job, shard, is_done=again is None)
    return again


def _end(operation: Operation, state: Operation.State, note: str) -> None:
    if operation.state == Operation.State.RUNNING:
        operation.state, operation.note, operation.ended_at = state, note, timezone.now()
        operation.save(update_fields=["state", "note", "ended_at"])
        ENDED.log(None, operation.id, project=operation.project_id, state=state)
        for follow in AFTER_ENDING.values():
            follow(operation)
