"""Making a shard's calls in the provider's batches."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.conf import settings
from django.utils.translation import gettext as _

from benchmark.providers.calls import (
    BatchTooLarge,
    Busy,
    Outcome,
    Provider,
    ProviderError,
    QueueFull,
    Rejected,
    Reply,
    Request,
    as_meant,
)
from reviewer.projects.db.outages import OUTAGES
from reviewer.projects.events import action
from reviewer.runs.execution import ledger
from reviewer.runs.execution.calls import Call, Calls
from reviewer.runs.execution.pool import GRACE, TICK
from reviewer.runs.execution.retries import RetryPolicy
from reviewer.runs.models import Operation, Shard
from reviewer.work import jobs
from reviewer.work.models import Job

T = TypeVar("T")
BATCH_CALLS, BATCH_BYTES = 10_000, 50 * 1024**2  # well inside both providers' limits
GROWTH = 1.25  # of a batch after one that was taken, since a queue that was full may have emptied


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
                    "The batch could not be sent or read. If it is lost, abandon it. %(why)s"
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
            if len(chosen) >= min(BATCH_CALLS, shard.batch_limit or BATCH_CALLS) or size > BATCH_BYTES:
                break
        if not chosen:
            return ledger.finish(self.job, shard, self.calls)
        if not shard.operation.models_reported and not shard.tries:
            return self._probe(chosen[0])
        grant = self._settle(asking=[self.retries.worst(call, in_batch=True) for call in chosen])
        if not (chosen := chosen[: len(grant.delays)]):
            return self.later if grant.goes_on else None
        try:
            requests = {call.key: call.request for call in chosen}
            shard.batch = self._unless_halted(partial(self.provider.submit_batch, requests))
        except BatchTooLarge as error:
            self._shrink(chosen, error)
            self._close_batch()
            return timedelta()
        shard.in_batch = {call.key: [call.about, call.request.size] for call in chosen}
        jobs.patiently(partial(shard.save, update_fields=["batch", "in_batch"]))  # or it would be sent again
        self.retries.pending.note = _("Waiting for the provider's batch, which can take up to 24 hours.")
        self._settle(shard.reserved)
        return timedelta()

    def _shrink(self, refused: list[Call], error: BatchTooLarge) -> None:
        self.shard.batch_limit = len(refused) // 2 or None
        pending = self.retries.pending
        if len(refused) > 1:
            message = _("The provider refused a batch of %(n)d calls, so smaller ones are being sent.")
            pending.note = message % {"n": len(refused)}
        elif isinstance(error, QueueFull):
            pending.stop = _(
                "The provider's queue has no room even for a batch of one call. Resume when the account's"
                " other batches have ended, or do without batches. %(why)s"
            ) % {"why": error}
        else:
            self.retries.take(refused[0], Rejected(str(error)))

    def _unless_halted(self, ask: Callable[[], T]) -> T:
        """Ask the provider on another thread, so that its silence cannot keep a worker or the process."""
        answer: Future[T] = Future()

        def run() -> None:
            try:
                answer.set_result(ask())
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        leave_at = math.inf
        while not wait([answer], TICK).done:
            if leave_at == math.inf and (jobs.stopping.is_set() or self._is_newly_cancelled()):
                leave_at = time.monotonic() + GRACE
            if time.monotonic() > leave_at:
                raise Busy(_("The provider had not answered when the work was halted."), may_be_billed=True)
        return answer.result()

    def _is_newly_cancelled(self) -> bool:
        """A batch that is out is still collected after a cancellation, since it has been paid for."""
        if self.shard.batch:
            return False
        try:
            return Operation.objects.filter(
                id=self.shard.operation_id, state=Operation.State.CANCELLED
            ).exists()
        except OUTAGES:  # no reason to lose the answer
            return False

    def _probe(self, call: Call) -> timedelta | None:
        """One direct call first finds a wrong key or a refused option now, and not in a day."""
        grant = self._settle(asking=[self.retries.worst(call)])
        if not grant.delays:
            return self.later if grant.goes_on else None
        outcome: Outcome
        try:
            outcome = self._unless_halted(partial(self.provider.send, call.request))
        except ProviderError as error:
            outcome = as_meant(error, call.request)
        self.retries.take(call, outcome)
        if self._settle().goes_on:
            Shard.objects.filter(id=self.shard.id).update(tries={call.key: 1})
            return timedelta()
        return None

    def _collect(self) -> timedelta | None:
        shard, batch = self.shard, self.shard.batch
        if (results := self._unless_halted(partial(self.provider.batch_results, batch))) is None:
            if shard.operation.state == Operation.State.CANCELLED:
                with suppress(ProviderError):  # it may be ending already
                    self._unless_halted(partial(self.provider.cancel_batch, batch))
            return self.later
        outcomes = dict(results)
        failed = self._requests({key for key in shard.in_batch if not isinstance(outcomes.get(key), Reply)})
        calls = [
            Call(key, about, failed.get(key) or Request([("user", " " * size)]), shard.tries.get(key, 0))
            for key, (about, size) in shard.in_batch.items()
        ]
        if isinstance(refusal := outcomes.get(""), BatchTooLarge):
            self._shrink(calls, refusal)
        else:
            self._take(calls, outcomes)
            shard.batch_limit = shard.batch_limit and min(BATCH_CALLS, math.ceil(shard.batch_limit * GROWTH))
        self._close_batch()
        with suppress(ProviderError):
            self._unless_halted(partial(self.provider.forget_batch, batch))
        return timedelta()

    def _take(self, calls: list[Call], outcomes: Mapping[str, Outcome]) -> None:
        whole, refused = outcomes.get("", Busy(_("The batch ended with no reply to this call."))), set()
        for call in calls:
            outcome = outcomes.get(call.key, whole)
            if isinstance(outcome, ProviderError):
                outcome = as_meant(outcome, call.request)
                option = self.provider.refused_by(outcome, call.request, self.provider.body(call.request))
                if option:
                    refused.add(option)  # the call stays due, and goes in the next batch without it
                    continue
            if self.retries.take(call, outcome, in_batch=True):
                self.shard.tries[call.key] = call.tries
        self.provider.left_out |= refused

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
        self.shard.save(update_fields=["batch", "in_batch", "tries", "batch_limit"])
