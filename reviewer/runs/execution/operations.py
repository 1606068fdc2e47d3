"""Starting, pausing and cancelling an operation, and how it stands."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import NoReturn

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.providers.prices import ListedPrices
from reviewer.projects.db.snapshot import one_moment
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action, afterwards
from reviewer.projects.models import Member
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.execution import kept_verdicts
from reviewer.runs.execution.calls import PURPOSES, Call, calls_of
from reviewer.runs.execution.worker import SHARD, attending
from reviewer.runs.models import Miss, Operation
from reviewer.work import jobs
from reviewer.work.models import Job

STARTED = EventType("operation.started", gettext_lazy("Generation or judging started or resumed"))
HALTED = EventType("operation.halted", gettext_lazy("Generation or judging paused or cancelled"))
BYTES_A_TOKEN = 4
Prices = tuple[float | None, float | None]  # of input and of output


def _lock(operation: Operation, by: Member) -> Operation:
    lock_project(by.project_id)
    require(by, PURPOSES[operation.purpose].role, on=operation)
    locked = Operation.objects.select_for_update(no_key=True).get(id=operation.id)
    if locked.purpose != operation.purpose:
        raise Refused(_("The run or the judge that these calls were for has been removed."))
    return locked


class PricesMissing(Refused):
    def __init__(self, listed: ListedPrices | None) -> None:
        problem = _("Costs are worked out from the model's prices. Give both: for input and for output.")
        super().__init__(f"{problem} {described(listed)}" if listed else problem)
        self.are_listed = listed is not None


def check_prices(operation: Operation) -> None:
    has_prices = [price is not None for price in (operation.input_price, operation.output_price)]
    if not all(has_prices) and (any(has_prices) or operation.max_cost is not None):
        raise PricesMissing(operation.listed_prices)


def described(listed: ListedPrices) -> str:
    message = _(
        "The price list has %(model)s from %(seller)s at %(sent)s a million tokens in, and %(written)s out."
        " It may be out of date, or differ from what you pay."
    )
    prices = {"sent": as_price(listed.input_price), "written": as_price(listed.output_price)}
    return message % {"model": listed.model, "seller": listed.seller, **prices}


def as_price(dollars: float) -> str:
    """In cents, unless that would round it."""
    return f"${dollars:.2f}" if round(dollars, 2) == dollars else f"${dollars:g}"


@action
def measure(operation: Operation, holding: Sequence[Job] = ()) -> None:
    """Count what is left to do once the outermost action has ended, since that reads the whole run.

    The leases of the jobs that the caller is `holding` are kept up meanwhile.
    """
    operation.finished = 0
    operation.save(update_fields=["finished"])
    afterwards(partial(_measure, operation, holding))


def _measure(operation: Operation, holding: Sequence[Job]) -> None:
    with ExitStack() as leases, one_moment():
        for job in holding:
            leases.enter_context(jobs.heartbeat(job))
        # Workers may have begun, and what they have finished is no longer pending.
        stored = Operation.objects.get(id=operation.id)
        calls = calls_of(stored)
        _count(stored, calls.to_come(), calls.pending())
    operation.to_do, operation.bytes_to_send = stored.to_do + stored.finished, stored.bytes_to_send
    same_start = Operation.objects.filter(id=operation.id, resumed_at=stored.resumed_at)
    same_start.update(to_do=operation.to_do, bytes_to_send=operation.bytes_to_send)


def _count(operation: Operation, to_come: tuple[int, int], pending: Iterable[Call]) -> None:
    operation.to_do, operation.bytes_to_send = to_come
    kept = kept_verdicts.not_to_ask(operation)
    for call in pending:
        if not (kept and tuple(call.about) in kept):
            operation.to_do += 1
            operation.bytes_to_send += call.request.size


class _Rehearsed(Exception):
    """Raised to undo what was begun."""

    def __init__(self, operation: Operation) -> None:
        calls = calls_of(operation)
        self.operation, self.to_come = operation, calls.to_come()
        self.pending = calls.pending() if calls.reads_only_earlier_rows else list(calls.pending())


def rehearse(begin: Callable[[], Operation]) -> Operation:
    """For a dry run: the operation that `begin` starts, measured, and with nothing of it stored."""

    @action
    def begin_and_undo() -> NoReturn:
        raise _Rehearsed(begin())

    try:
        begin_and_undo()
    except _Rehearsed as undone:
        with one_moment():
            _count(undone.operation, undone.to_come, undone.pending)
        return undone.operation


@dataclass(frozen=True)
class Estimate:
    """The costs are `None` without prices. `likely` assumes a usual length of reply, and no reasoning."""

    calls: int
    input_tokens: int
    output_tokens: int
    likely: float | None
    most: float | None


def estimate(operation: Operation) -> Estimate:
    """Of what `measure` last counted."""
    calls, count, sent = calls_of(operation), operation.to_do, operation.bytes_to_send
    tokens = (sent // BYTES_A_TOKEN, count * min(calls.expected_output, calls.settings.max_tokens))
    if operation.input_price is None:
        return Estimate(count, *tokens, None, None)
    likely, most = (
        operation.cost(*some, in_batch=operation.in_batches)
        for some in (tokens, (sent, count * calls.settings.max_tokens))
    )
    return Estimate(count, *tokens, likely, most)


def listed_estimate(operation: Operation) -> tuple[ListedPrices, Estimate] | None:
    """For one that has no prices: the list's, and what it would cost at them."""
    listed = operation.suggested_prices
    if listed is None:
        return None
    priced = copy(operation)
    priced.input_price, priced.output_price = listed.input_price, listed.output_price
    return listed, estimate(priced)


@action
def start(
    *,
    operation: Operation,
    by: Member,
    retry: bool = False,
    max_cost: float | None = None,
    here: bool = False,
    uncapped: bool = False,
    abandon: bool = False,
    prices: Prices = (None, None),
) -> list[Job]:
    """Start or resume. Calls that met an outage are tried again, and with `retry` every other miss too.

    With `here`, no worker is woken: the caller runs the jobs that are returned. With `abandon`, a batch
    that is out is forgotten, and its cost counted as in doubt. `prices` are for an operation that has none.
    """
    operation = _lock(operation, by)
    operation.max_cost = operation.max_cost if max_cost is None and not uncapped else max_cost
    if operation.input_price is None:
        operation.input_price, operation.output_price = prices
    operation.is_attended = here
    if here:
        attending.add(operation.id)
    if abandon:
        lost = operation.shards.exclude(batch="")
        operation.in_doubt += sum(lost.values_list("reserved", flat=True))
        lost.update(batch="", in_batch={}, reserved=0)
    check_prices(operation)
    (operation.misses.all() if retry else operation.misses.filter(cause=Miss.Cause.UNAVAILABLE)).delete()
    route = {
        "provider": operation.endpoint.provider,
        "base_url": operation.endpoint.base_url,
        "batches": operation.in_batches,
    }
    operation.routes += [] if route in operation.routes else [route]
    operation.state, operation.note, operation.ended_at = Operation.State.RUNNING, "", None
    operation.resumed_at = timezone.now()
    operation.started_at = operation.started_at or operation.resumed_at
    operation.save()
    operation.shards.update(is_done=False, tries={}, batch_limit=None)
    STARTED.log(by, operation.id, max_cost=operation.max_cost)
    shards = operation.shards.values_list("id", flat=True)
    woken = [SHARD.wake(operation.project_id, shard, here=here) for shard in shards]
    measure(operation, holding=[job for job in woken if job.holder])
    return woken


@action
def pause(*, operation: Operation, by: Member, cancel: bool = False) -> None:
    """After a pause, calls under way finish and are stored, and a provider's batch goes on.

    Cancelling frees the endpoint at once, cancels the batch, and gives calls only a few seconds more.
    """
    operation = _lock(operation, by)
    state = Operation.State.CANCELLED if cancel else Operation.State.PAUSED
    if operation.state == Operation.State.RUNNING or (
        cancel and operation.state not in (state, Operation.State.DONE)
    ):
        operation.state, operation.note = state, ""
        operation.is_attended &= not cancel  # so that a worker cancels its batch
        operation.save(update_fields=["state", "note", "is_attended"])
        if cancel:
            operation.shards.update(seats=0)
        HALTED.log(by, operation.id, state=state)
        for shard in operation.shards.exclude(batch="").values_list("id", flat=True):
            SHARD.wake(operation.project_id, shard)


def time_left(operation: Operation) -> timedelta | None:
    if (
        operation.state != Operation.State.RUNNING
        or operation.in_batches
        or not (operation.finished and operation.resumed_at)
    ):
        return None
    return (
        (timezone.now() - operation.resumed_at)
        * max(0, operation.to_do - operation.finished)
        / operation.finished
    )
