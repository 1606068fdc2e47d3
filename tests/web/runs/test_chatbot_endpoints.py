"""An administrator's chatbot: its page, its Test button, and where auditors may choose it."""

import html

import pytest
from django.core import serializers
from django.core.management import CommandError
from django.test import Client
from django.urls import reverse

from benchmark.providers.calls import Settings
from reviewer.projects.auth import accounts
from reviewer.projects.errors import Refused
from reviewer.projects.models import Event
from reviewer.runs import definitions
from reviewer.runs.models import Endpoint, Operation, Run
from reviewer.work import jobs
from tests import files
from tests.chatbot import KEY, Chatbot, Sends
from tests.web import commands
from tests.web.calling import Api


@pytest.fixture
def chatbot():
    with Chatbot(lambda said: f"You first said: {said[0][1]}", keeps_history=True) as chatbot:
        yield chatbot


@pytest.fixture
def admin(db):
    client = Client()
    client.force_login(accounts.create_user(email="admin@site.test", name="A", password=None, is_admin=True))
    return client


def save(client, file, **fields):
    saved = Endpoint.objects.filter(name="ours").first()
    address = reverse("endpoint", args=[saved.id]) if saved else reverse("endpoints") + "?chatbot"
    fields = {"name": "ours", "file": file.replace("\n", "\r\n"), "concurrency": 4, **fields}
    return html.unescape(client.post(address, fields, follow=True).text)


def tried(client):
    return html.unescape(
        client.post(reverse("try_endpoint", args=[Endpoint.objects.get().id]), follow=True).text
    )


def work():
    while job := jobs.claimable().filter(kind="lane").first():
        jobs.run_if_free(job.id)


def test_the_test_button_shows_what_was_sent_and_read_and_no_secret(admin, chatbot):
    file = chatbot.file("${BOT_TOKEN}")
    refused = save(admin, file, secrets=f"BOT_TOKEN={KEY}", concurrency=0)
    saved = save(admin, file, secrets=f'export BOT_TOKEN="{KEY}"')
    page = tried(admin)
    assert (
        'X-Bot-Key = "${BOT_TOKEN}"' in saved and "cannot be given a case's earlier assistant turns" in saved
    )
    assert "It works." in page and "X-Bot-Key: [secret]" in page
    assert '"words":"What did I say my name is?"' in page and page.count("You first said: Hello.") == 4
    stored = serializers.serialize("json", [*Endpoint.objects.all(), *Event.objects.all()])
    assert "SECRET" not in refused + saved + page + stored


def test_a_file_with_a_key_typed_into_it_is_kept_but_not_shown_again(admin, chatbot):
    pages = save(admin, chatbot.file()) + save(admin, "", concurrency=2)
    chatbot.key = "rotated"
    failed = tried(admin)
    assert (
        "not shown again" in pages and "did not accept the key" in failed and "Unknown key [secret]" in failed
    )
    assert "SECRET" not in pages + failed and Endpoint.objects.get().concurrency == 2


def test_stored_secrets_stay_when_the_file_is_edited_but_never_follow_it_to_another_host(admin, chatbot):
    file = chatbot.file("${BOT_TOKEN}")
    save(admin, file, secrets=f"BOT_TOKEN={KEY}")
    save(admin, file.replace("/v2/", "/v3/"))
    assert "It works." in tried(admin) and chatbot.received[-1].path == "/v3/talk"
    with Chatbot() as other:
        for moved in (other.file("${BOT_TOKEN}"), file + f'[session.open]\nurl = "{other.url}"'):
            assert "Give its value under Secrets" in save(admin, moved)
        file = file.replace(chatbot.url, "${HOST}")
        save(admin, file, secrets=f"BOT_TOKEN={KEY}\nHOST={chatbot.url}")
        assert "Give its value under Secrets" in save(admin, file, secrets=f"HOST={other.url}")


def test_only_a_keys_variable_is_read_from_the_servers_environment(admin, chatbot, monkeypatch):
    for name in ("CONSILIUM_SECRET_KEY", "DATABASE_URL", "BOT_KEY"):
        monkeypatch.setenv(name, KEY)
        assert ("Give its value" in save(admin, chatbot.file(f"${{{name}}}"))) == (name != "BOT_KEY")
    assert "It works." in tried(admin)


def test_no_project_role_sets_a_chatbot(study, chatbot):
    save(study.client(study.join("Auditor", "auditor", "manager")), chatbot.file())
    assert not Endpoint.objects.exists()


def generate(study, auditor, **more):
    form = {"endpoint": Endpoint.objects.get().id, "name": "v1", "samples": 2, "max_tokens": 8192, **more}
    return study.post(auditor, "generate", **form)


def test_an_auditor_can_have_it_answer_but_never_judge(study, admin, chatbot):
    save(admin, chatbot.file())
    study.add_case(criteria=[("Asks", 5)])
    auditor = study.join("Auditor", "auditor")
    assert "ours (chatbot)" in study.page(auditor, "generate")
    assert "Name the run" in generate(study, auditor, name="").text
    generate(study, auditor, model="left over", temperature=1)
    study.post(auditor, "operation", Operation.objects.get().id)
    work()
    run = Run.objects.get()
    assert run.answers.count() == len(chatbot.threads) == 2
    assert "ours" not in study.page(auditor, "judge", run.id).split("<main")[1]
    terms = definitions.Terms(Endpoint.objects.get())
    with pytest.raises(Refused, match="can only answer cases"):
        definitions.plan_judging(run=run, name="j", settings=Settings("m", 99), terms=terms, by=auditor)


def test_a_run_stops_if_the_file_changes_under_it_but_not_for_a_new_key(study, admin, chatbot):
    save(admin, chatbot.file())
    study.add_case(criteria=[("Asks", 5)])
    auditor = study.join("Auditor", "auditor")
    generate(study, auditor)
    operation = Operation.objects.get()

    save(admin, chatbot.file().replace("/v2/", "/v3/"))
    study.post(auditor, "operation", operation.id)
    work()
    assert "has changed since this run began" in study.page(auditor, "operation", operation.id)
    assert "began with another chatbot file" in generate(study, auditor).text and not chatbot.received

    chatbot.key = "rotated-key"
    save(admin, chatbot.file())
    study.post(auditor, "operation", operation.id)
    work()
    assert Run.objects.get().answers.count() == 2


def test_the_api_offers_it_for_answers_and_says_beforehand_what_it_cannot_be_given(study, admin, chatbot):
    save(admin, chatbot.file())
    row = files.case_row("k", criteria=[("Asks", 5)])
    row["conversation"]["messages"][:0] = [{"role": role, "content": "Hi"} for role in ("user", "assistant")]
    study.load(files.jsonl(row))
    api = Api(study.join("Auditor", "auditor"))
    assert [(one["name"], one["provider"]) for one in api.get("/endpoints")["items"]] == [("ours", "chatbot")]
    api.post("/generations", {"endpoint": "ours", "run": "v1", "model": "m"}, 409)
    planned = api.post("/generations", {"endpoint": "ours", "run": "v1", "samples": 1, "start": False})
    assert planned["cautions"][0].startswith("Cases with earlier turns: 1.") and not chatbot.received
    api.post(f"/operations/{planned['id']}/resume")
    work()
    assert Run.objects.get().answers.get().text == "You first said: Hi"
    refused = api.post(
        f"/runs/{planned['run']}/judgings", {"endpoint": "ours", "model": "m", "judge": "j"}, 409
    )
    assert "can only answer cases" in str(refused)


def test_a_command_takes_it_by_name_for_answers_only(committed_study, admin, chatbot):
    save(admin, chatbot.file())
    committed_study.add_case(criteria=[("Asks", 5)])
    assert "Answers in all: 4" in commands.run("generate", "study", "--run", "v1", "--model", "ours")[0]
    with pytest.raises(CommandError, match="can only answer cases"):
        commands.run("judge", "study", "--run", "v1", "--judge", "j", "--model", "ours/m")


def test_the_command_line_can_test_a_file(chatbot, tmp_path):
    out, _ = commands.run("try_chatbot", chatbot.write_file(tmp_path), "--message", "A", "--message", "B")
    assert out.count("Read:\n    You first said: A") == 2 and "keeps its own history" in out
    assert "X-Bot-Key: [secret]" in out and "SECRET" not in out
    chatbot.script = lambda said: Sends({"words": "Hello"})
    with pytest.raises(CommandError, match=r"no text at .* Its fields are: words"):
        commands.run("try_chatbot", chatbot.write_file(tmp_path))
