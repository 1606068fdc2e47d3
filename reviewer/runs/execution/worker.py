"""The job that makes one shard's calls, directly or in the provider's batches."""

import logging
import time
from contextlib import closing, suppress
from datetime import timedelta
from functools import partial
from itertools import islice
from uuid import UUID

from django.conf import settings
from django.db import Error
from django.utils.translation import gettext as _

from benchmark.providers.calls import Busy, Outcome, Provider, ProviderError, Reply, Request, Stopped
from reviewer.celery import MODELS_QUEUE
from reviewer.projects.db.outages import OUTAGES
from reviewer.projects.events import action
from reviewer.runs.endpoints import provider_at
from reviewer.runs.execution import ledger
from reviewer.runs.execution.calls import Call, Calls, calls_of
from reviewer.runs.execution.pool import ThreadPool
from reviewer.runs.execution.retries import PendingResults, RetryPolicy
from reviewer.runs.models import Operation, Shard
from reviewer.work import jobs
from reviewer.work.models import Job

logger = logging.getLogger(__name__)
attending: set[UUID] = set()  # the operations that a command in this process has started

TICK = 0.25  # the longest that a reply waits to be stored
GRACE = 10  # how long a stopping process waits for calls under way
BATCH_CALLS, BATCH_BYTES = 10_000, 50 * 1024**2  # well inside both providers' limits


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
    try:
        provider = provider_at(operation.endpoint, calls.settings)
    except Stopped as error:
        _stop(job, shard, str(error))
        return None
    provider.left_out |= set(operation.left_out)
    with closing(provider):
        if shard.batch or operation.in_batches:
            return Batches(job, shard, calls, provider).step()
        is_done = _call_directly(job, shard, calls, provider)
    if is_done:
        return _finish(job, shard, calls)
    ledger.leave(job, shard, is_done=False)
    return timedelta() if jobs.stopping.is_set() else None


def _finish(job: Job, shard: Shard, calls: Calls) -> timedelta | None:
    """Every call that was pending has been made."""
    again = calls.again_in(shard.number, shard.operation.shards.count())
    ledger.leave(job, shard, is_done=again is None)
    return again


def _give_up(job: Job) -> None:
    """Or the operation would look as if it were running for ever."""
    shard = Shard.objects.select_related("operation").get(id=job.subject)
    _stop(job, shard, _("The background work kept failing. Resume to try again."))


SHARD = jobs.JobKind("lane", _run, MODELS_QUEUE, _give_up)


def _call_directly(job: Job, shard: Shard, calls: Calls, provider: Provider) -> bool:
    """Return whether nothing is left to do."""
    operation, retries, pool = shard.operation, RetryPolicy(calls), ThreadPool(provider)
    fresh = calls.pending(shard.number, operation.shards.count())
    # Calls are queued ahead, so that no thread waits for the database, unless each must be paid for or timed.
    is_tight = operation.max_cost is not None or bool(operation.endpoint.per_minute)
    waiting: list[Call] = []
    out: dict[str, Call] = {}
    concurrency, goes_on, leave_at, unstored = 0, True, None, PendingResults()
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
                leave_at = leave_at or (now + GRACE if jobs.stopping.is_set() else None)
                if leave_at and now > leave_at:
                    return False
            for call, outcome in pool.collect(1 if is_tight else max(1, min(concurrency, len(out))), TICK):
                del out[call.key]
                if retries.take(call, outcome):
                    waiting.insert(0, call)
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


class Batches:
    """Each step collects the batch that is out, or sends the next.

    Its id is stored, so a restart finds it.
    """

    def __init__(self, job: Job, shard: Shard, calls: Calls, provider: Provider) -> None:
        self.job, self.shard, self.calls, self.provider = job, shard, calls, provider
        self.retries, self.later = RetryPolicy(calls), timedelta(seconds=settings.SWEEP_SECONDS / 2)

    def _settle(self, reserved: float = 0, asking: list[float] | None = None) -> ledger.Grant:
        pending, left_out = self.retries.hand_over(), self.provider.left_out
        return ledger.settle(
            self.job,
            self.shard,
            pending,
            left_out=left_out,
            reserved=reserved,
            asking=asking or (),
            takes_concurrency=False,
        )

    def step(self) -> timedelta | None:
        try:
            return self._collect() if self.shard.batch else self._send()
        except ProviderError as error:
            if isinstance(error, Busy) and self.shard.batch:
                self.retries.pending.note = _(
                    "The batch could not be checked, and will be again. %(why)s"
                ) % {"why": error}
            else:
                self.retries.pending.stop = _(
                    "The batch could not be sent or read. If it is lost, abandon it (--abandon-batch)."
                    " %(why)s"
                ) % {"why": error}
                # If the provider took it and only its reply was lost, it will be billed.
                self.retries.pending.in_doubt = (
                    self.shard.reserved if isinstance(error, Busy) and error.may_be_billed else 0
                )
            goes_on = self._settle(self.shard.reserved if self.shard.batch else 0).goes_on
            return self.later if goes_on else None

    def _send(self) -> timedelta | None:
        shard, chosen, size = self.shard, list[Call](), 0
        for call in self.calls.pending(shard.number, shard.operation.shards.count()):
            chosen.append(call)
            size += call.request.size
            if len(chosen) == BATCH_CALLS or size > BATCH_BYTES:
                break
        if not chosen:
            return _finish(self.job, shard, self.calls)
        if not shard.operation.models_reported and not shard.tries:
            return self._probe(chosen[0])
        grant = self._settle(asking=[self.retries.worst(call, in_batch=True) for call in chosen])
        if not (chosen := chosen[: len(grant.delays)]):
            return self.later if grant.goes_on else None
        shard.batch = self.provider.submit_batch({call.key: call.request for call in chosen})
        shard.in_batch = {call.key: [call.about, call.request.size] for call in chosen}
        jobs.patiently(partial(shard.save, update_fields=["batch", "in_batch"]))  # or it would be sent again
        self.retries.pending.note = _("Waiting for the provider's batch, which can take up to 24 hours.")
        self._settle(shard.reserved)
        return timedelta()

    def _probe(self, call: Call) -> timedelta | None:
        """One direct call first finds a wrong key or a refused option now, and not in a day."""
        grant = self._settle(asking=[self.retries.worst(call)])
        if not grant.delays:
            return self.later if grant.goes_on else None
        outcome: Outcome
        try:
            outcome = self.provider.send(call.request)
        except ProviderError as error:
            outcome = error
        self.retries.take(call, outcome)
        if self._settle().goes_on:
            Shard.objects.filter(id=self.shard.id).update(tries={call.key: 1})
            return timedelta()
        return None

    def _collect(self) -> timedelta | None:
        shard, batch = self.shard, self.shard.batch
        if (results := self.provider.batch_results(batch)) is None:
            if shard.operation.state == Operation.State.CANCELLED:
                with suppress(ProviderError):  # it may be ending already
                    self.provider.cancel_batch(batch)
            return self.later
        outcomes = dict(results)
        whole = outcomes.get("", Busy(_("The batch ended without it.")))
        failed = self._requests({key for key in shard.in_batch if not isinstance(outcomes.get(key), Reply)})
        for key, (about, size) in shard.in_batch.items():
            request = failed.get(key) or Request([("user", " " * size)])
            call = Call(key, about, request, shard.tries.get(key, 0))
            if self.retries.take(call, outcomes.get(key, whole), in_batch=True):
                shard.tries[key] = call.tries
        self._close_batch()
        with suppress(ProviderError):
            self.provider.forget_batch(batch)
        return timedelta()

    def _requests(self, keys: set[str]) -> dict[str, Request]:
        """A batch keeps only their sizes, and an error can be cleared of quotations only with their words."""
        if not keys:
            return {}
        pending = self.calls.pending(self.shard.number, self.shard.operation.shards.count())
        return {call.key: call.request for call in pending if call.key in keys}

    @action
    def _close_batch(self) -> None:
        self.retries.pending.hold = 0
        self._settle()
        self.shard.batch, self.shard.in_batch = "", {}
        self.shard.save(update_fields=["batch", "in_batch", "tries"])
