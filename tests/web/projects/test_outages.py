"""A database that goes away, a full disk, and workers that die. `tests/faults` does it to real processes."""

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import InterfaceError, OperationalError, connection
from django.db.models import Model
from django.utils import timezone

from benchmark.providers.calls import Settings
from reviewer.audits.models import Grading
from reviewer.projects.models import Event
from reviewer.runs import definitions, endpoints
from reviewer.runs.execution import ledger, operations
from reviewer.runs.execution.retries import PendingResults
from reviewer.runs.models import Shard, Verdict
from reviewer.work import jobs
from reviewer.work.models import Job
from tests.provider import Provider


def failing(start, error=OperationalError):
    """Statements that begin with `start` fail."""

    def execute(run, sql, *more):
        if sql.startswith(start):
            raise error("database or disk is full")
        return run(sql, *more)

    return connection.execute_wrapper(execute)


@pytest.fixture
def grader(committed_study):
    study = committed_study
    expert = study.join("Expert")
    study.draw(study.add_run(1))
    (work,) = study.held(expert)
    client = study.client(expert, raise_request_exception=False)
    fields, session = study.grade_fields(work, {}), client.session
    session[f"after:{work.id}"] = "/"  # so that submitting writes to the session too
    session.save()
    client.submit = lambda: client.post(study.url("regrade", work), fields)
    body = {"content": {"fields": fields}, "revision": 0, "tab": "t"}
    client.autosave = lambda: client.post(study.url("autosave", work), body, "application/json")
    return client


@pytest.mark.parametrize(
    ("start", "error"),
    [
        ("", OperationalError),
        ("", InterfaceError),
        ('INSERT INTO "projects_event"', OperationalError),
        (f'UPDATE "{Session._meta.db_table}"', OperationalError),
    ],
    ids=["lost", "closed", "full at the last write", "full once the grades are in"],
)
def test_a_clinician_is_told_where_their_work_is_and_sending_it_again_counts_once(grader, start, error):
    with failing(start, error):
        page = grader.submit()
    assert page.status_code == 503
    assert "not stored yet" in page.text and "kept in this browser" in page.text
    assert grader.submit().status_code == 302
    assert Grading.objects.count() == 1


def test_an_autosave_is_told_too(grader):
    with failing("UPDATE"):
        reply = grader.autosave()
    assert reply.status_code == 503 and "kept in this browser" in reply.json()["message"]


def test_a_bug_is_not_called_an_outage(grader):
    with failing("", KeyError):
        page = grader.submit()
    assert page.status_code == 500 and "Something went wrong on our side" in page.text


def test_outages_never_use_up_a_jobs_attempts_and_the_first_costs_no_wait(study, monkeypatch):
    def run(job):
        tries.append(job)
        raise OperationalError

    monkeypatch.setattr(jobs, "KINDS", {})
    jobs.JobKind("test", run).schedule(study.project.id, study.project.id)
    tries, id = [], Job.objects.get().id
    jobs.run_if_free(id)
    assert len(tries) == 2
    for _ in range(2 * jobs.MAX_ATTEMPTS):
        assert Job.objects.filter(due_at__lt=timezone.now() + timedelta(seconds=61)).update(
            due_at=timezone.now()
        )
        jobs.run_if_free(id)
    assert (len(tries), Job.objects.get().state) == (2 + 2 * jobs.MAX_ATTEMPTS, "due")


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(jobs, "PAUSE", 0)
    with Provider() as provider:
        yield provider


@pytest.fixture
def judging(committed_study, provider):
    """Starts 12 calls, and returns the operation."""

    def start(**terms):
        by = committed_study.operator
        endpoint = endpoints.for_command(
            provider="openai", base_url=provider.url, concurrency=2, per_minute=None
        )
        operation = definitions.plan_judging(
            run=committed_study.add_run(6),
            name="j",
            settings=Settings("m", 100),
            terms=definitions.Terms(endpoint, **terms),
            by=by,
        )
        operations.start(operation=operation, by=by)
        return operation

    return start


def shard_job():
    return Job.objects.get(kind="lane")


def worker_dies():
    Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize("was_committed", [False, True], ids=["refused", "committed, but the reply is lost"])
def test_replies_outlast_an_outage_and_are_paid_for_once(judging, provider, monkeypatch, was_committed):
    operation, settle, failures = (
        judging(),
        ledger.settle,
        [InterfaceError, OperationalError, OperationalError],
    )

    def flaky(job, shard, pending, **more):
        if not (pending.results and failures):
            return settle(job, shard, pending, **more)
        if was_committed:
            settle(job, shard, pending, **more)
        raise failures.pop()

    monkeypatch.setattr(ledger, "settle", flaky)
    jobs.run_if_free(shard_job().id)
    operation.refresh_from_db()
    assert (failures, operation.state, len(provider.requests)) == ([], "done", 12)
    assert (operation.finished, operation.output_tokens) == (12, 12 * 20)


def test_a_batch_that_was_sent_is_not_forgotten_in_an_outage(judging, provider, monkeypatch):
    operation, failures = judging(in_batches=True), [OperationalError]

    def save(shard, update_fields):
        if "batch" in update_fields and failures:
            raise failures.pop()
        Model.save(shard, update_fields=update_fields)

    monkeypatch.setattr(Shard, "save", save)
    jobs.run_if_free(shard_job().id)
    operation.refresh_from_db()
    assert (failures, operation.state, len(provider.batches)) == ([], "done", 1)


def verdict_takings(operation, n):
    answer = operation.run.answers.order_by("id")[n]
    criterion = Verdict.objects.filter(answer=answer).order_by("criterion")[0].criterion
    verdict = Verdict(
        project=answer.project, judge=operation.judge, answer=answer, criterion=criterion, met=True
    )
    return PendingResults(results=[verdict], replies=1, cost=1)


def test_what_two_workers_both_brought_is_counted_and_logged_once_but_paid_for_twice(judging):
    operation, old = judging(), jobs.claim(shard_job().id)
    worker_dies()
    for job in (jobs.claim(old.id), old):
        ledger.settle(job, Shard.objects.get(), verdict_takings(operation, 0))
    operation.refresh_from_db()
    assert (operation.finished, operation.spent, Event.objects.filter(action="calls.stored").count()) == (
        1,
        2,
        1,
    )


def test_a_run_that_keeps_moving_outlasts_any_number_of_dead_workers(judging):
    operation = judging()
    for n in range(jobs.MAX_ATTEMPTS + 1):
        ledger.settle(jobs.claim(shard_job().id), Shard.objects.get(), verdict_takings(operation, n))
        worker_dies()
    jobs.run_if_free(shard_job().id)
    operation.refresh_from_db()
    assert operation.state == "done"


def test_a_run_whose_job_is_given_up_says_so_and_can_be_resumed(committed_study, judging):
    operation = judging()
    for _ in range(jobs.MAX_ATTEMPTS):
        jobs.claim(shard_job().id)
        worker_dies()
    jobs.run_if_free(shard_job().id)
    operation.refresh_from_db()
    assert (operation.state, shard_job().state) == ("stopped", "failed")
    assert "Resume" in operation.note
    operations.start(operation=operation, by=committed_study.operator)
    jobs.run_if_free(shard_job().id)
    operation.refresh_from_db()
    assert operation.state == "done"
