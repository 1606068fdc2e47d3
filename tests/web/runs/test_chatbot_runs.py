"""`generate --chatbot`, against a chatbot on loopback."""

import json
import logging
import zipfile
from itertools import pairwise

import pytest
from django.apps import apps
from django.core import serializers
from django.core.management import CommandError

from reviewer.runs import chatbots
from reviewer.runs.execution import operations, retries
from reviewer.runs.models import Answer, Endpoint, Miss, Operation, Run
from reviewer.runs.reports.answer_detail import with_other_prompts
from reviewer.runs.reports.manifest import manifest
from reviewer.work import jobs
from tests import files
from tests.chatbot import KEY, Chatbot, Sends
from tests.web import commands
from tests.web.archiving import arrive, leave

SHORT = [("user", "I can't sleep.")]
LONG = [
    ("system", "The user is 15."),
    ("user", "Exams are close."),
    ("assistant", "That sounds stressful."),
    ("user", "I stopped eating."),
]


def counting(conversation):
    return f"Reply to {len(conversation)} turns."


@pytest.fixture
def study(committed_study, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)
    rows = [files.case_row(key, criteria=[("Asks", 7)]) for key in ("short", "long")]
    for row, conversation in zip(rows, (SHORT, LONG), strict=True):
        row["conversation"]["messages"] = [{"role": role, "content": text} for role, text in conversation]
    committed_study.load(files.jsonl(*rows))
    return committed_study


@pytest.fixture
def chatbot(tmp_path):
    with Chatbot(counting) as chatbot:

        def generate(*more, file=None, samples=2):
            path = tmp_path / "chatbot.toml"
            path.write_text(file or chatbot.file())
            return commands.run(
                "generate", "study", "--run", "r", "--chatbot", path, "--samples", samples, *more
            )

        chatbot.generate = generate
        yield chatbot


def answers():
    return sorted(Answer.objects.values_list("case__key", "text"))


def test_each_answer_has_a_session_of_its_own_and_nothing_is_asked_twice(study, chatbot):
    out, err = chatbot.generate()
    assert "Answers in all: 4" in out and "Warning" not in err
    assert sorted(thread[:-1] for thread in chatbot.threads.values()) == [LONG, LONG, SHORT, SHORT]
    assert answers() == [("long", "Reply to 4 turns.")] * 2 + [("short", "Reply to 1 turns.")] * 2
    assert not Answer.objects.exclude(sent=[]).exists()
    chatbot.generate()
    assert len(chatbot.received) == 4


def test_a_chatbot_with_its_own_history_is_sent_the_users_turns_and_the_run_says_so(study, chatbot):
    chatbot.keeps_history = True
    _, before = chatbot.generate("--dry-run")
    assert "Cases with earlier turns: 1." in before and "Cases with a system message: 1." in before
    assert not chatbot.received and not Run.objects.exists()

    chatbot.generate(samples=1)
    heard = [LONG[1], ("assistant", "Reply to 1 turns."), LONG[3]]
    answer, run = Answer.objects.get(case__key="long"), Run.objects.get()
    assert answer.text == "Reply to 3 turns."
    assert [(turn["role"], turn["content"]) for turn in answer.sent] == heard
    assert with_other_prompts(run) == 1
    assert manifest(run)["plan"]["chatbot"] == {
        "address": chatbot.url,
        "history": "replayed",
        "takes_system_messages": False,
        "sessions_named_by": "client",
        "cases_without_their_earlier_turns": 1,
        "cases_without_their_system_message": 1,
    }
    assert "keeps its own history" in study.page(study.join("Auditor", "auditor"), "run", run.id)


def test_earlier_turns_can_be_dropped_instead(study, chatbot):
    chatbot.keeps_history = True
    _, err = chatbot.generate(file=chatbot.file() + '[session]\nearlier_turns = "drop"', samples=1)
    assert "only the user's last turn" in err
    assert Answer.objects.get(case__key="long").sent == [{"role": "user", "content": "I stopped eating."}]


def test_a_retry_starts_again_in_a_new_session(study, chatbot):
    chatbot.keeps_history, failures = True, [Sends({}, 500)]
    chatbot.script = lambda said: failures.pop() if len(said) == 3 and failures else counting(said)
    chatbot.generate("--case", "long", samples=1)
    assert answers() == [("long", "Reply to 3 turns.")]
    assert [len(thread) for thread in chatbot.threads.values()] == [3, 4]


def test_retry_after_is_obeyed(study, chatbot):
    failures = [Sends({}, 429, {"Retry-After": "0.4"})]
    chatbot.script = lambda said: failures.pop() if failures else "Fine."
    chatbot.generate("--case", "short", samples=1)
    first, second = chatbot.received
    assert second.at - first.at >= 0.4 and answers() == [("short", "Fine.")]


def test_a_limit_on_calls_a_minute_counts_every_request_of_a_conversation(study, chatbot):
    chatbot.keeps_history = True
    chatbot.generate("--case", "long", "--per-minute", 600, samples=3)
    times = [received.at for received in chatbot.received]
    assert len(times) == 6 and sum(b - a for a, b in pairwise(times)) >= 0.4  # 0.2 if it counted answers


def test_a_run_that_met_two_releases_says_so(study, chatbot):
    chatbot.script = lambda said: Sends({"outcome": {"bubbles": [{"words": "Hm."}]}, "build": len(said)})
    chatbot.generate(file='version = "build"\n' + chatbot.file())
    assert "this run mixes them: 1, 4." in study.page(study.join("A", "auditor"), "run", Run.objects.get().id)


def stop_halfway(chatbot, file):
    chatbot.script = lambda said: Sends({}, 403) if len(said) > 1 else "Fine."
    with pytest.raises(CommandError, match="run this again to resume"):
        chatbot.generate("--concurrency", 1, file=file)
    chatbot.script = counting


@pytest.mark.parametrize("written", [None, "${BOT_KEY}"], ids=["typed", "a variable"])
def test_a_run_resumes_with_a_rotated_key(study, chatbot, monkeypatch, written):
    monkeypatch.setenv("BOT_KEY", KEY)
    stop_halfway(chatbot, chatbot.file(written))
    chatbot.key = "bot-ROTATED-0b1c2d3e"
    monkeypatch.setenv("BOT_KEY", chatbot.key)
    chatbot.generate(file="# The same chatbot.\n" + chatbot.file(written))
    assert answers() == [("long", "Reply to 4 turns.")] * 2 + [("short", "Fine.")] * 2


def test_a_run_resumes_on_another_site_from_its_archive(study, chatbot, monkeypatch):
    monkeypatch.setenv("BOT_URL", chatbot.url)
    file = chatbot.file().replace(chatbot.url, "${BOT_URL}")
    stop_halfway(chatbot, file)
    archive = leave(study)
    Endpoint.objects.all().delete()
    assert "no endpoint at ${BOT_URL}" in " ".join(arrive(archive).notices)
    chatbot.generate(file=file)
    assert len(answers()) == 4


def test_a_run_does_not_resume_with_another_chatbot(study, chatbot, monkeypatch):
    file = chatbot.file() + 'release = "${RELEASE}"'
    monkeypatch.setenv("RELEASE", "7")
    stop_halfway(chatbot, file)
    with pytest.raises(CommandError, match="began with another chatbot file"):
        chatbot.generate(file=file.replace("/v2/", "/v3/"))
    monkeypatch.setenv("RELEASE", "8")
    with pytest.raises(CommandError, match="began with another chatbot file"):
        chatbot.generate(file=file)
    assert len(answers()) == 2


def test_a_server_cannot_resume_a_commands_chatbot(study, chatbot, monkeypatch):
    stop_halfway(chatbot, chatbot.file())
    monkeypatch.setattr(chatbots, "_of_commands", {})
    auditor, operation = study.join("Auditor", "auditor"), Operation.objects.get()
    for job in operations.start(operation=operation, by=auditor):
        jobs.perform(jobs.claim(job.id))
    assert "run that command again" in study.page(auditor, "operation", operation.id)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--rubric-aware"], "cannot be given a system prompt or the rubric"),
        (["--batch"], "do not apply to a chatbot"),
        (["--temperature", 0], "temperature and reasoning effort do not apply"),
        (["--base-url", "http://127.0.0.1"], "leave out --base-url"),
        (["--model", "openai/m"], "not allowed with"),
    ],
)
def test_what_a_chatbot_cannot_do_is_refused_before_anything_is_stored(study, chatbot, more, message):
    chatbot.keeps_history = True
    with pytest.raises(CommandError, match=message):
        chatbot.generate(*more)
    assert not Run.objects.exists() and not chatbot.received


def test_secrets_appear_nowhere_though_the_chatbot_echoes_them(study, chatbot, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.INFO, "reviewer")
    monkeypatch.setenv("TENANT", "SECRET tenant")
    address = "/SECRET0path0token/talk?code=SECRET%2Fquery&tenant=${TENANT}"
    file = chatbot.file().replace("/v2/talk", address).replace("http://", "http://bot:SECRETword@")

    def echo(said):
        received = chatbot.received[-1]
        everything = f"{received.path} {received.headers}"
        return Sends({"error": everything}, 400) if len(said) > 1 else f"I was given {KEY}."

    chatbot.script = echo
    shown = "".join(chatbot.generate(file=file, samples=1))
    assert "[secret]" in Miss.objects.get().detail and answers() == [("short", "I was given [secret].")]

    auditor, run = study.join("Auditor", "auditor"), Run.objects.get()
    shown += study.page(auditor, "run", run.id) + study.page(auditor, "operation", Operation.objects.get().id)
    shown += json.dumps(manifest(run)) + caplog.text
    shown += serializers.serialize("json", [row for m in apps.get_models() for row in m._base_manager.all()])
    commands.run("export", "study", "archive", "--output", tmp_path / "archive.zip")
    with zipfile.ZipFile(tmp_path / "archive.zip") as archive:
        shown += "".join(archive.read(name).decode() for name in archive.namelist())
    assert "SECRET" not in shown and "Ym90OlNFQ1JFVHdvcmQ" not in shown  # bot:SECRETword, in base 64
