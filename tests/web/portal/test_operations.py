"""The operator's page, the probes, and what pages say when no worker is running."""

import uuid
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from reviewer.portal.models import Process
from reviewer.portal.ops import presence
from reviewer.projects.models import Event, User
from reviewer.work import jobs
from reviewer.work.models import Job

PAGE = "/site/operations/"
BOTH = {"celery": 4, "models": 2}


def ago(**time):
    return timezone.now() - timedelta(**time)


def process(role, **fields):
    usual = {"host": "one", "pid": 1, "version": "1", "key_mark": "k", "started_at": ago(), "seen_at": ago()}
    return Process.objects.create(id=uuid.uuid4(), role=role, **usual | fields)


def job(study, kind="digest", **fields):
    return Job.objects.create(project=study.project, kind=kind, subject=uuid.uuid4(), **fields)


@pytest.fixture
def admin(study):
    member = study.join("admin", "manager")
    User.objects.filter(id=member.user_id).update(is_admin=True)
    return study.client(member)


def test_queues_count_what_waits_runs_and_is_due_later(study, admin):
    process("worker", threads=BOTH)
    process("worker", threads=BOTH, seen_at=ago(minutes=5))
    oldest = job(study, due_at=ago(minutes=90), leased_until=ago(seconds=1))
    job(study, "upload")
    job(study, due_at=ago(hours=-1))
    job(study, state="done", due_at=ago(days=2))
    job(study, "lane", due_at=ago(days=1), leased_until=ago(minutes=-9))
    page = admin.get(PAGE)
    assert [(q.waiting, q.running, q.later, q.oldest, q.threads) for q in page.context["queues"]] == [
        (2, 0, 1, oldest.due_at, 4),
        (0, 1, 0, None, 2),
    ]
    assert "1\xa0hour, 30\xa0minutes" in page.text
    assert "Silent for 5\xa0minutes" in page.text


def test_only_an_administrator_retries_and_a_job_under_way_is_left_alone(study, admin):
    first, second = (job(study, state="failed", attempts=5, error="SMTPError") for _ in range(2))
    held = job(study, attempts=2, error="OSError", leased_until=ago(minutes=-9))
    outsider = study.client(study.join("manager", "manager"))
    assert (outsider.get(PAGE).status_code, outsider.post(PAGE, {"job": "all"}).status_code) == (404, 404)
    assert admin.get(PAGE).text.count("SMTPError") == 2
    assert admin.post(PAGE, {"job": "nonsense"}).status_code == 404
    assert "nothing to try again" in admin.post(PAGE, {"job": held.id}, follow=True).text
    admin.post(PAGE, {"job": first.id})
    assert list(jobs.claimable()) == [first]
    admin.post(PAGE, {"job": "all"})
    assert jobs.claim(second.id).attempts == 1
    assert Event.objects.filter(action="job.retried").count() == 2


def test_the_work_probe_names_each_trouble(db, client):
    def said():
        response = client.get("/health/work", headers={"Host": "10.0.0.7"})
        return response.status_code, response.json()["status"]

    assert said() == (503, "no_worker no_beat")
    process("beat")
    worker = process("worker", threads={"celery": 1}, started_at=ago(hours=1))
    assert said() == (503, "no_lanes")
    process("worker", threads={"models": 1})
    assert said() == (503, "sweep_overdue")
    Process.objects.filter(id=worker.id).update(swept_at=ago(seconds=50))
    assert said() == (200, "ok")
    process("web", version="2", key_mark="other")
    assert said() == (503, "keys_differ versions_differ")


def test_a_process_is_live_but_not_ready_without_its_database_or_with_a_newer_one(db, client):
    def down(*arguments):
        raise OperationalError

    assert client.get("/health").status_code == 200
    with connection.execute_wrapper(down):
        assert [client.get(f"/health{end}").status_code for end in ("", "/work", "/live")] == [503, 503, 200]
    MigrationRecorder(connection).record_applied("projects", "9999_later")
    assert client.get("/health").json() == {"status": "newer_database"}


def test_pages_say_when_no_worker_runs_and_ask_only_now_and_then(study, monkeypatch):
    monkeypatch.setattr(presence, "watch", watch := presence.Watch())
    watch.is_on, watch.SECONDS = True, 3600
    client = study.client(study.join("expert", "expert"))
    process("worker", threads=BOTH, seen_at=ago(minutes=1))
    asked = []
    with connection.execute_wrapper(lambda run, sql, *rest: asked.append(sql) or run(sql, *rest)):
        for _ in range(3):
            assert "No worker is running." in client.get(study.url("home")).text
    assert sum("portal_process" in sql for sql in asked) == 1
    for threads, is_said in (({"celery": 1}, True), ({"models": 1}, False)):
        process("worker", threads=threads)
        watch._until = 0
        text = client.get(study.url("home")).text
        assert ("No worker is running model calls" in text, "No worker" in text) == (is_said, is_said)
