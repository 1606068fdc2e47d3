"""A provider that never replies, and the work that waits behind it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from benchmark.providers.calls import Settings
from reviewer.runs import definitions, endpoints
from reviewer.runs.execution import batches, operations, waits, worker
from reviewer.runs.models import Answer, Operation
from reviewer.work import jobs
from reviewer.work.models import Job
from tests import files
from tests.provider import SILENCE
from tests.servers import eventually
from tests.study import Study
from tests.web.runs.test_generating_and_judging import provider, study

__all__ = ["provider", "study"]


def planned(study, provider, model, **terms):
    endpoint = endpoints.for_command(provider="openai", base_url=provider.url, concurrency=1, per_minute=None)
    terms = definitions.Terms(endpoint, input_price=0, output_price=1000, **terms)
    return definitions.plan_run(name=model, settings=Settings(model, 100), terms=terms, by=study.operator)


def closing_its_connection(work, *arguments, **options):
    try:
        return work(*arguments, **options)
    finally:
        connection.close()


@contextmanager
def hanging(study, provider, **terms):
    """An operation whose one call has no reply, and the future of its job."""
    provider.script = lambda body: SILENCE if body["model"] == "stuck" else "Hi"
    operation = planned(study, provider, "stuck", **terms)
    (job,) = operations.start(operation=operation, here=True, by=study.operator)
    with ThreadPoolExecutor(2) as threads:
        try:
            running = threads.submit(closing_its_connection, jobs.perform, job)
            eventually(lambda: provider.silent)
            yield operation, running, threads
        finally:
            jobs.stopping.set()
            provider.is_closed = True
    jobs.stopping.clear()


@pytest.mark.parametrize("in_batches", [False, True])
@pytest.mark.parametrize("how", ["cancelled", "process stops"])
def test_a_call_that_hangs_is_hung_up_on_and_its_cost_is_in_doubt(
    study, provider, monkeypatch, how, in_batches
):
    for module in (worker, batches):
        monkeypatch.setattr(module, "GRACE", 0)
    with hanging(study, provider, in_batches=in_batches) as (operation, running, _):
        if how == "cancelled":
            operations.pause(operation=operation, cancel=True, by=study.operator)
        else:
            jobs.stopping.set()
        running.result(60)
        eventually(lambda: provider.hung_up)
    operation.refresh_from_db()
    assert operation.state == ("cancelled" if how == "cancelled" else "running")
    assert (operation.in_doubt, operation.shards.get().reserved) == (pytest.approx(0.1), 0)


def test_work_says_what_it_waits_for_and_goes_on_as_soon_as_that_is_cancelled(study, provider, monkeypatch):
    monkeypatch.setattr(worker, "GRACE", 600)  # so the endpoint is free while the call is still awaited
    auditor, told, note_on = study.join("A", "auditor"), [], waits.note_on
    with hanging(study, provider) as (stuck, running, threads):
        with monkeypatch.context() as patch:
            patch.setattr(waits, "note_on", lambda *arguments: told.append(note_on(*arguments)) or told[-1])
            command = threads.submit(closing_its_connection, provider.call, "generate")
            eventually(lambda: any(told))
        words = "taken up by: Generation for “stuck”."
        assert words in study.page(auditor, "operation", Operation.objects.get(run__name="r"))

        other = Study("other")
        other.load(files.jsonl(files.case_row("k", criteria=[("Asks", 5)])))
        elsewhere = planned(other, provider, "theirs")
        operations.start(operation=elsewhere, by=other.operator)
        page = other.page(other.join("B", "auditor"), "operation", elsewhere)
        assert "other work on this site" in page and "stuck" not in page

        operations.pause(operation=stuck, cancel=True, by=study.operator)
        assert words in command.result(60)[1]
        assert (Answer.objects.count(), running.done()) == (6, False)


def test_a_reply_that_comes_just_after_a_cancellation_is_kept(study, provider):
    operation = planned(study, provider, "m")

    def cancel_and_answer(body):
        closing_its_connection(operations.pause, operation=operation, cancel=True, by=study.operator)
        return "Hi"

    provider.script, provider.delay = cancel_and_answer, 0.6
    jobs.perform(*operations.start(operation=operation, here=True, by=study.operator))
    assert (Answer.objects.count(), Operation.objects.get().in_doubt) == (1, 0)


def test_a_long_silence_is_said(study, provider, monkeypatch):
    monkeypatch.setattr(worker, "SILENCE", 0)
    with hanging(study, provider):
        assert "Waiting for the provider's replies" in eventually(lambda: Operation.objects.get().note)


def test_work_that_no_worker_has_taken_says_so(study, provider):
    operation, auditor = planned(study, provider, "m"), study.join("A", "auditor")
    operations.start(operation=operation, by=study.operator)
    Job.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    assert "Waiting for a background worker" in study.page(auditor, "operation", operation)
