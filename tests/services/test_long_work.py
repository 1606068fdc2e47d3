"""Generation and judging by real processes, which are killed on the way."""

import json
import signal
import sqlite3
from collections import Counter

import psycopg
import pytest

from tests import files, migrated, servers
from tests.chatbot import Chatbot
from tests.provider import Provider
from tests.servers import Installation, eventually

pytestmark = pytest.mark.thorough

RUBRIC = [("Asks", 7), ("Warns", 3), ("Harms", -9)]


@pytest.fixture
def provider():
    with Provider() as provider:
        provider.delay = 0.05
        yield provider


def with_answers(site):
    rows = [files.answer_row(f"k{n}", [(*criterion, None) for criterion in RUBRIC]) for n in range(100)]
    (site.folder / "answers.json").write_bytes(files.results(*rows))
    assert site.run("import_results", "p", site.folder / "answers.json", "--run", "r").returncode == 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_stopped_command_resumes_with_nothing_lost_doubled_or_repeated(tmp_path, provider, how):
    judge = (
        "judge",
        "p",
        "--run",
        "r",
        "--judge",
        "j",
        "--model",
        "openai/m",
        "--base-url",
        provider.url,
        "--concurrency",
        4,
    )
    with migrated.installation(tmp_path) as site:
        with_answers(site)
        process = site.start(*judge)
        eventually(lambda: len(provider.requests) > 100)
        process.send_signal(how)
        assert process.wait() != 0
        database = sqlite3.connect(tmp_path / "data" / "consilium.sqlite3", isolation_level=None)
        ((stored,),) = database.execute("SELECT count(*) FROM runs_verdict")
        called = len(provider.requests)
        assert 0 < stored < 300
        assert stored == called or how == signal.SIGKILL
        database.execute(
            "UPDATE work_job SET leased_until = '2000-01-01'"
        )  # in place of waiting for the lease
        assert site.run(*judge).returncode == 0
        assert len(provider.requests) - called == 300 - stored
        assert list(database.execute("SELECT count(*), sum(met) FROM runs_verdict")) == [(300, 100)]
        assert json.loads(site.run("report", "p", "--run", "r", "--judge", "j", "--json").stdout)["score"][
            "value"
        ] == pytest.approx(0.7)
    assert "Traceback" not in site.output("judge")


START = """
from benchmark.providers.calls import Settings
from reviewer.portal.commands import operator_of
from reviewer.runs import definitions, endpoints, models
from reviewer.runs.execution import operations
by = operator_of("p")
endpoint = endpoints.for_command(provider="openai", base_url="{}", concurrency=6, per_minute=None)
terms = definitions.Terms(endpoint)
run, settings = models.Run.objects.get(), Settings("m", 100)
operation = definitions.plan_judging(run=run, name="j", settings=settings, terms=terms, by=by)
operations.start(operation=operation, by=by)
"""


def test_two_workers_share_a_run_within_the_endpoints_limit(tmp_path, provider):
    with Installation(tmp_path, CONSILIUM_SWEEP_SECONDS="1") as site:
        database = site.enter_context(migrated.postgres_database())
        site.environment |= {"DATABASE_URL": database, "REDIS_URL": site.enter_context(servers.redis())}
        sql = site.enter_context(psycopg.connect(database, autocommit=True)).execute
        with_answers(site)
        for command in ("worker", "worker", "beat"):
            site.start(command)
        assert site.run("shell", "-c", START.format(provider.url)).returncode == 0
        eventually(lambda: sql("SELECT state FROM runs_operation").fetchone() == ("done",), 120)
        assert sql("SELECT count(*), (SELECT count(*) FROM runs_lane) FROM runs_verdict").fetchone() == (
            300,
            4,
        )
    assert set(Counter(map(json.dumps, provider.requests)).values()) == {1}
    assert 1 < provider.most_active <= 6
    assert "Traceback" not in site.output("worker")


RELEASE = """
from benchmark.providers.calls import Settings
from reviewer.audits.gates.actions import lock_gate
from reviewer.audits.releases.actions import start_release
from reviewer.portal.commands import operator_of
from reviewer.runs import chatbots, definitions
from reviewer.runs.models import Endpoint
by, file = operator_of("p"), chatbots.Stored({file!r}, {{}}).encrypted()
ours = Endpoint.objects.create(name="ours", provider=Endpoint.CHATBOT, base_url={url!r}, encrypted_key=file)
gate = lock_gate(name="ship", terms=dict(judge="j", basis="judge", baseline="r", allowed_drop=0.1), by=by)
start_release(gate=gate, run_name="next", candidate=(Settings("", 100), definitions.Terms(ours)), by=by)
"""


def test_workers_take_a_release_from_its_chatbot_to_its_decision(tmp_path, provider):
    provider.delay = 0
    with Installation(tmp_path, CONSILIUM_SWEEP_SECONDS="1") as site, Chatbot() as chatbot:
        database = site.enter_context(migrated.postgres_database())
        site.environment |= {"DATABASE_URL": database, "REDIS_URL": site.enter_context(servers.redis())}
        sql = site.enter_context(psycopg.connect(database, autocommit=True)).execute
        with_answers(site)
        judge = "--judge", "j", "--model", "openai/m", "--base-url", provider.url
        assert site.run("judge", "p", "--run", "r", *judge).returncode == 0
        for command in ("worker", "worker", "beat"):
            site.start(command)
        begun = site.run("shell", "-c", RELEASE.format(file=chatbot.file(), url=chatbot.url))
        assert begun.returncode == 0, begun.stderr
        progress = "SELECT is_automatic, problem FROM audits_release"
        eventually(lambda: not sql(progress).fetchone()[0], 120)
        assert sql(progress).fetchone() == (False, "")
        assert sql("SELECT count(*) FROM runs_verdict").fetchone() == (600,)
        found = json.loads(site.run("release", "p", "--run", "next", "--gate", "ship", "--json").stdout)
    assert (found["state"], found["comparison"]["cases"]) == ("decided", 100)
    assert len(chatbot.received) == len(chatbot.threads) == 100
    assert "Traceback" not in site.output("worker")
