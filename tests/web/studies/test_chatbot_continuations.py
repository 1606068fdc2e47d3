"""A team's own chatbot as the candidate of continued conversations."""

import json

import pytest

from reviewer.portal.erasure.actions import erase_case
from reviewer.projects.auth import accounts
from reviewer.runs import endpoints
from reviewer.runs.execution import retries
from reviewer.runs.execution.calls import calls_of
from reviewer.runs.models import Endpoint, Run
from reviewer.runs.reports.manifest import manifest
from reviewer.studies.continuations import actions
from reviewer.studies.continuations.models import OpenSession, Turn
from reviewer.work import jobs
from tests.chatbot import Chatbot, Sends
from tests.provider import Fails, Provider
from tests.web.studies.examples.continuations import agreed_script

WHOLE = ["Reply 1", "Go on.", "Reply 2", "Go on.", "Reply 3"]


def counting(conversation):
    return f"Reply {sum(role == 'user' for role, _ in conversation)}"


def go_on(body):
    return json.dumps({"message": "Go on."})


@pytest.fixture
def chatbot():
    with Chatbot(counting, keeps_history=True) as chatbot:
        yield chatbot


@pytest.fixture
def user():
    with Provider() as user:
        user.script = go_on
        yield user


@pytest.fixture
def study(committed_study, user, monkeypatch):
    study = committed_study
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    study.configure(features=["continuations"])
    study.script = agreed_script(study, *study.trio())
    study.cases = [study.add_case(f"k{n}", criteria=[("Asks", 5)]) for n in range(3)]
    study.model = Endpoint.objects.create(name="local", provider="openai", base_url=user.url)
    study.auditor = study.join("Auditor", "auditor")
    return study


def plan(study, file, *, as_the_user=False):
    admin = accounts.create_user(email="admin@site.test", name="A", password=None, is_admin=True)
    ours = endpoints.save_chatbot(endpoint=None, name="ours", file=file, secrets={}, concurrency=1, by=admin)
    form = {"name": "r", "script": study.script.id, "endpoint": ours.id, "max_tokens": 100}
    simulated = {"endpoint": (ours if as_the_user else study.model).id, "model": "m", "max_tokens": 100}
    form |= {f"user-{name}": value for name, value in simulated.items()}
    return study.post(study.auditor, "new_continued_run", **form)


def resume(study):
    run = Run.objects.get()
    actions.start(run=run, by=study.auditor)
    while job := jobs.claimable().filter(kind="lane").order_by("due_at").first():
        jobs.run_if_free(job.id)
    return run


def lengths(chatbot):
    return sorted(len(thread) for thread in chatbot.threads.values())


@pytest.mark.parametrize("keeps_history", [True, False])
def test_each_exchange_stays_in_one_session(study, chatbot, keeps_history):
    chatbot.keeps_history = keeps_history
    plan(study, chatbot.file())
    run = resume(study)
    assert [(answer.turns, answer.sent) for answer in run.answers.all()] == [(WHOLE, [])] * 3
    assert (len(chatbot.received), lengths(chatbot)) == (9, [6, 6, 6])
    assert manifest(run)["exchanges_restarted"] == 0 and not OpenSession.objects.exists()


def test_after_a_failed_turn_the_exchange_goes_on_in_a_new_session_and_says_so(study, chatbot):
    failures = [Sends({}, 500)]

    def script(conversation):
        if "(k0)" not in conversation[0][1]:
            return counting(conversation)
        return (
            failures.pop()
            if failures and len(conversation) == 3
            else counting(conversation) + "!" * len(failures)
        )

    chatbot.script = script
    plan(study, chatbot.file())
    run = resume(study)
    answer = run.answers.get(case__key="k0")
    assert lengths(chatbot) == [3, 6, 6, 6]
    assert answer.turns == ["Reply 1!", *WHOLE[1:]]
    assert [turn["content"] for turn in answer.sent[1:]] == WHOLE[:-1]
    assert manifest(run)["exchanges_restarted"] == 1
    assert "session was lost to a failure or a long pause: 1." in study.page(
        study.auditor, "continued_run", run.id
    )

    erase_case(case=study.cases[0], by=study.join("Manager", "manager"))
    assert not Turn.objects.exclude(sent=[]).exists()


@pytest.mark.parametrize(("minutes", "restarted"), [(60, 0), (1e-6, 3)])
def test_a_session_outlasts_a_pause_but_not_its_lifetime(study, chatbot, user, minutes, restarted):
    plan(study, chatbot.file() + f"[session]\nminutes = {minutes}")
    user.script = lambda body: Fails(401)
    resume(study)
    assert not [name for name in chatbot.threads if name in str(list(OpenSession.objects.values()))]
    user.script = go_on
    run = resume(study)
    assert [answer.turns for answer in run.answers.all()] == [WHOLE] * 3
    assert manifest(run)["exchanges_restarted"] == restarted


def test_a_stop_costs_only_the_session_that_met_it(study, chatbot):
    plan(study, chatbot.file())
    chatbot.script = lambda said: Sends({}, 403) if len(said) == 3 else counting(said)
    resume(study)
    chatbot.script = counting
    assert manifest(resume(study))["exchanges_restarted"] == 1
    assert lengths(chatbot) == [3, 6, 6, 6]


def test_a_session_that_a_killed_worker_had_taken_is_not_continued(study, chatbot):
    plan(study, chatbot.file())
    chatbot.script = lambda said: Sends({}, 403) if len(said) == 3 else counting(said)
    killed = calls_of(actions.sides_of(resume(study))[0])
    killed.starting(list(killed.pending()))
    chatbot.script = counting
    assert manifest(resume(study))["exchanges_restarted"] == 3


def test_a_chatbot_with_no_sessions_loses_none(study, chatbot):
    chatbot.keeps_history, failures = False, [Sends({}, 500)]
    chatbot.script = lambda said: failures.pop() if failures and len(said) == 3 else counting(said)
    plan(study, chatbot.file().replace("{{session}}", "same"))
    assert manifest(resume(study))["exchanges_restarted"] == 0 and not failures


def test_a_chatbot_that_is_sent_only_the_last_turn_cannot_continue(study, chatbot):
    assert "cannot continue a conversation" in plan(study, chatbot.file().replace("{{session}}", "same")).text


def test_a_chatbot_cannot_play_the_user(study, chatbot):
    assert "Select a valid choice" in plan(study, chatbot.file(), as_the_user=True).text
