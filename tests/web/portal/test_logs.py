"""Planted markers stand for case text and secrets. None may reach a log line."""

import errno
import io
import json
import logging
import uuid

import pytest
from django.db import IntegrityError, transaction

from reviewer.portal.ops import logs
from reviewer.projects.auth import accounts, links
from reviewer.projects.events import action
from reviewer.work import jobs, tasks
from reviewer.work.models import Job


@pytest.fixture
def logged(caplog):
    """Returns the JSON lines so far, having searched them and their text form for the marker."""
    caplog.set_level(logging.INFO, "reviewer")
    handlers = {kind: logging.StreamHandler(io.StringIO()) for kind in (logs.Json, logs.Text)}
    for kind, handler in handlers.items():
        handler.setFormatter(kind())
        logging.getLogger().addHandler(handler)

    def lines():
        for handler in handlers.values():
            assert handler.stream.getvalue()
            assert "planted" not in handler.stream.getvalue().lower()
        return [json.loads(line) for line in handlers[logs.Json].stream.getvalue().splitlines()]

    yield lines
    for handler in handlers.values():
        logging.getLogger().removeHandler(handler)


def fail(*arguments, **more):
    try:
        raise OSError(errno.EACCES, "PLANTED", "PLANTED")
    except OSError as error:
        raise ValueError("PLANTED") from error


def test_a_failed_page_is_logged_by_its_route_and_frames(db, client, logged, monkeypatch):
    monkeypatch.setattr(links, "find", fail)
    client.raise_request_exception = False
    response = client.get("/join/PLANTED/?q=PLANTED", headers={"Referer": "/PLANTED"})
    failure, answer = logged()
    assert failure["request"] == answer["request"] == response["X-Request-ID"]
    assert (answer["route"], answer["status_code"]) == ("/join/<slug:token>/", 500)
    assert [error["type"] for error in failure["traceback"]] == ["ValueError", "PermissionError (EACCES)"]
    assert failure["traceback"][0]["frames"][-1].endswith("in fail")


def test_refused_requests_are_logged_without_what_they_sent(db, client, logged):
    client.get("/PLANTED")
    client.get("/accounts/login/", headers={"Host": "planted.test"})
    client.generic("PLANTED", "/accounts/login/")
    client.post("/accounts/login/", {"login": "planted@site.test", "password": "PLANTED"})
    assert [line["status_code"] for line in logged() if "milliseconds" in line] == [404, 400, 405, 200]


def test_failed_jobs_tasks_and_statements_are_logged_without_their_messages(study, logged, monkeypatch):
    monkeypatch.setitem(jobs.KINDS, "digest", type("Kind", (), {"run": fail}))
    job = Job.objects.create(project=study.project, kind="digest", subject=uuid.uuid4())
    jobs.perform(jobs.claim(job.id))
    monkeypatch.setattr(jobs, "run_if_free", fail)
    tasks.run_job.apply([str(job.id)])
    user = action(accounts.create_user)(email="planted@site.test", name="PLANTED", password=None)
    user.id = uuid.uuid4()
    with pytest.raises(IntegrityError) as raised, transaction.atomic():
        user.save(force_insert=True)
    jobs.logger.warning("Not saved: %s", raised.value)
    logging.getLogger("waitress").error("Exception while serving /join/PLANTED/")
    assert [line["message"][:200] for line in logged()] == [
        f"The digest job {job.id} failed.",
        "Task [withheld][[withheld]] [withheld]: [withheld]",
        "Not saved: django.db.utils.IntegrityError",
        "[withheld]",
    ]
