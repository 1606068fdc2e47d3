"""The job that makes one shard's calls, directly or in the provider's batches."""

import logging
import time
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import islice
from uuid import UUID

from django.conf import settings
from django.db import Error
from django.utils.translation import gettext as _

from benchmark.providers.calls import Provider, Stopped
from reviewer.celery import MODELS_QUEUE
from reviewer.projects.db.outages import OUTAGES
from reviewer.runs.endpoints import provider_at
from reviewer.runs.execution import kept_verdicts, ledger
from reviewer.runs.execution.batches import Batches
from reviewer.runs.execution.calls import Call, Calls, calls_of
from reviewer.runs.execution.pool import GRACE, TICK, ThreadPool
from reviewer.runs.execution.retries import PendingResults, RetryPolicy
from reviewer.runs.models import Operation, Shard
from reviewer.work import jobs
from reviewer.work.models import Job

logger = logging.getLogger(__name__)
attending: set[UUID] = set()  # the operations that a command in this process has started

SILENCE = 30  # seconds without a reply, after which the operation says so


def _run(job: Job) -> timedelta | None:
    shard = Shard.objects.select_related("operation__run", "operation__endpoint").get(id=job.subject)
    operation = shard.operation
    ledger.take_over(shard)
    shard.operation = operation
    if not shard.batch and (shard.is_done or operation.state != Operation.State.RUNNING):
        return None
    if operation.is_attended and operation.id not in attending:
        # A worker spends nothing on a command's behalf. If the command died holding the job, say so.
        if job.attempts > 1:
            _stop(job, shard, _("The command that was making these calls has ended."))
        return None if job.attempts > 1 else timedelta(seconds=settings.SWEEP_SECONDS)
    try:
        return _make_calls(job, shard)
    except Error:
        raise  # the job is tried again
    except Exception as error:
        logger.exception("The calls of operation %s failed.", operation.id)
        stop = _("Something went wrong that Consilium does not know: %(error)s.") % {
            "error": type(error).__name__
        }
        shard.refresh_from_db(fields=["reserved"])
        _stop(job, shard, stop)
        return None


def _stop(job: Job, shard: Shard, why: str) -> None:
    ledger.settle(job, shard, PendingResults(stop=why), reserved=shard.reserved, takes_concurrency=False)


def _make_calls(job: Job, shard: Shard) -> timedelta | None:
    operation = shard.operation
    calls = calls_of(operation)
    if not shard.batch:
        kept_verdicts.keep(shard)
    try:
        provider = provider_at(operation.endpoint, calls.settings)
    except Stopped as error:
        _stop(job, shard, str(error))
        return None
    provider.recall(left_out=operation.left_out, models=operation.models_reported)
    with closing(provider):
        if shard.batch or operation.in_batches:
            return Batches(job, shard, calls, provider).step()
        is_done = _call_directly(job, shard, calls, provider)
    if is_done:
        return ledger.finish(job, shard, calls)
    ledger.leave(job, shard, is_done=False)
    return timedelta() if jobs.stopping.is_set() else None


def _give_up(job: Job) -> None:
    """Or the operation would look as if it were running for ever."""
    shard = Shard.objects.select_related("operation").get(id=job.subject)
    _stop(job, shard, _("The background work kept failing. Resume to try again."))


SHARD = jobs.JobKind("lane", _run, MODELS_QUEUE, _give_up)


def _silence(in_flight: int, *, is_resumed: bool) -> str:
    if is_resumed:
        return _("Waiting for calls from before it was resumed. To give them up, cancel it and resume.")
    return _("Waiting for the provider's replies. Calls under way: %(n)d.") % {"n": in_flight}


def _call_directly(job: Job, shard: Shard, calls: Calls, provider: Provider) -> bool:
    """Return whether nothing is left to do."""
    operation, retries, pool = shard.operation, RetryPolicy(calls), ThreadPool(provider)
    fresh = calls.pending(shard.number, operation.shards.count())
    # Calls are queued ahead, so that no thread waits for the database, unless each must be paid for or timed.
    is_tight = operation.max_cost is not None or bool(operation.endpoint.per_minute)
    waiting: list[Call] = []
    out: dict[str, Call] = {}
    concurrency, goes_on, leave_at, unstored = 0, True, None, PendingResults()
    quiet_since = time.monotonic()
    try:
        while True:
            capacity = max(1, concurrency * (1 if is_tight else 3))
            if goes_on:
                waiting += islice(fresh, max(0, capacity - len(out) - len(waiting)))
            now = time.monotonic()
            due = (
                [call for call in waiting if call.not_before <= now][: max(0, capacity - len(out))]
                if goes_on
                else []
            )
            unstored = retries.hand_over()
            grant = ledger.settle(
                job,
                shard,
                unstored,
                left_out=provider.left_out.copy(),
                in_flight=max(pool.in_flight, min(concurrency, len(out))) if goes_on else len(out),
                reserved=sum(map(retries.worst, out.values())),
                asking=[retries.worst(call) for call in due],
                requests=[provider.requests_in(call.request) for call in due],
            )
            unstored = PendingResults()
            retries.allow_for(grant.hidden_tokens, grant.longest_reply)
            if not out and not (goes_on and waiting):
                return goes_on
            goes_on = goes_on and grant.goes_on and not jobs.stopping.is_set()
            if goes_on:
                granted, now, was = due[: len(grant.delays)], time.monotonic(), concurrency
                calls.starting(granted)
                for call, delay in zip(granted, grant.delays, strict=True):
                    call.not_before, out[call.key] = now + delay, call
                waiting, concurrency = [call for call in waiting if call.key not in out], grant.concurrency
                pool.feed(granted, concurrency=concurrency, hold=grant.hold)
                if concurrency > was:
                    continue
            else:
                calls.not_started([out.pop(call.key) for call in pool.close()])
                if jobs.stopping.is_set() or grant.is_cancelled:
                    leave_at = leave_at or now + GRACE
            back = pool.collect(1 if is_tight else max(1, min(concurrency, len(out))), TICK)
            for call, outcome in back:
                del out[call.key]
                if retries.take(call, outcome):
                    waiting.insert(0, call)
            if leave_at and now > leave_at:
                retries.pending.in_doubt += sum(map(retries.worst, out.values()))
                out.clear()
            if back or not pool.in_flight:
                quiet_since = now
            elif now > quiet_since + SILENCE:
                retries.pending.note, quiet_since = _silence(pool.in_flight, is_resumed=not goes_on), now
    except OUTAGES:
        # Replies have been paid for, so they are held until they can be stored. No more calls start.
        for call in pool.close():
            del out[call.key]
        while out and not jobs.stopping.is_set():
            for call, outcome in pool.collect(len(out), TICK):
                retries.take(out.pop(call.key), outcome)
        last, reserved = retries.hand_over(), sum(map(retries.worst, out.values()))
        for pending, still_out in ((unstored, reserved + last.cost + last.in_doubt), (last, reserved)):
            jobs.patiently(partial(ledger.settle, job, shard, pending, reserved=still_out))
        raise
    finally:
        pool.close()
