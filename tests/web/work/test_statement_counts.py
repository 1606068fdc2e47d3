"""What a clinician's commonest actions send to the database.

BEGIN and COMMIT are counted, as the savepoints that stand for them in a test.
"""

import json
from contextlib import contextmanager

import pytest
from django.db import connection

from reviewer.projects.models import Notice
from tests import files


@contextmanager
def statements():
    sent = []

    def note(execute, sql, parameters, many, context):
        parameters = list(parameters) if many else parameters
        sent.extend([sql] * (len(parameters) if many else 1))
        return execute(sql, parameters, many, context)

    with connection.execute_wrapper(note):
        yield sent


def first_of_two(study, acuity, size):
    """A signed-in client, and the work that it has open."""
    expert, criteria = study.join("Expert"), [(f"Asks {n}", 5) for n in range(size)]
    study.load(files.jsonl(*(files.case_row(key, criteria=criteria, acuity=acuity) for key in "ab")))
    verdicts = [(*criterion, True) for criterion in criteria]
    answers = files.results(*(files.answer_row(key, verdicts, f"Answer {key}") for key in "ab"))
    study.draw(study.load(answers, run="run").run)
    client, work = study.client(expert), study.held(expert)[0]
    client.post(study.url("open_work", work))
    return client, work, {f"grade-{n + 1}": "yes" for n in range(size)}


def test_an_autosave(study):
    client, work, fields = first_of_two(study, "non_acute", 2)
    body = json.dumps({"content": {"fields": fields}, "revision": 0, "tab": "a"})

    with statements() as sent:
        reply = client.post(study.url("autosave", work), body, content_type="application/json")

    assert (reply.json()["revision"], len(sent)) == (1, 7)


@pytest.mark.parametrize("size", [2, 20])
@pytest.mark.parametrize(("acuity", "expected"), [("non_acute", 33), ("emergent", 39)])
def test_submitting_and_opening_the_next_answer(study, acuity, size, expected):
    client, work, fields = first_of_two(study, acuity, size)
    (following,) = set(study.held(work.member)) - {work}

    with statements() as sent:
        page = client.post(study.url("regrade", work), fields, follow=True)
        if acuity == "emergent":  # past its content notice
            page = client.post(study.url("open_work", following), follow=True)

    assert page.context["saved"]["id"] == following.id
    assert "This is your last answer." in page.text
    assert len(sent) == expected


def test_a_work_page_shows_its_readers_notices_and_nobody_elses(study):
    client, work, _ = first_of_two(study, "non_acute", 2)
    Notice.objects.create(user=study.join("Other").user, text="For another")
    Notice.objects.create(user=work.member.user, text="For the reader")

    page = client.get(study.url("regrade", work)).text

    assert ("For the reader" in page, "For another" in page) == (True, False)
