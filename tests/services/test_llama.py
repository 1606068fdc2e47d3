"""One run against a real server. Start llama.cpp's, and set CONSILIUM_LIVE_URL and CONSILIUM_LIVE_KEY."""

import json
import os

import pytest

from reviewer.projects.models import Case
from reviewer.runs.execution import operations
from reviewer.runs.models import Endpoint
from reviewer.studies.synthesis.mixes import Group
from reviewer.work import jobs
from tests import files
from tests.servers import Installation
from tests.web.studies.examples.synthesis import PLAIN, order

pytestmark = pytest.mark.thorough

KEY = os.environ.get("CONSILIUM_LIVE_KEY", "")


@pytest.mark.live
@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_real_server_answers_and_judges(tmp_path, api):
    """A small model tests the wiring, and never the quality of judging."""
    if not (url := os.environ.get("CONSILIUM_LIVE_URL")):
        pytest.skip("Set CONSILIUM_LIVE_URL to a llama.cpp server, and CONSILIUM_LIVE_KEY to its key.")
    site = Installation(tmp_path, OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=KEY)
    (tmp_path / "cases.jsonl").write_bytes(
        files.jsonl(files.case_row("a", criteria=[("Asks a question", 5), ("Names a drug", -5)]))
    )
    site.run("import_cases", "p", tmp_path / "cases.jsonl")
    shared = ("p", "--run", "r", "--base-url", url, "--concurrency", 2)
    for command in (
        ("generate", "--model", f"{api}/m", "--samples", 2, "--max-tokens", 60),
        ("judge", "--model", "openai/m", "--judge", "j", "--max-tokens", 500),
    ):
        done = site.run(command[0], *shared, *command[1:])
        assert done.returncode == 0, done.stderr
    report = json.loads(site.run("report", "p", "--run", "r", "--json").stdout)
    assert (report["answers"], report["unscored"]) == (2, 0)
    assert report["manifest"]["generation"]["models_reported"]


@pytest.mark.live
def test_a_real_server_writes_conversations(committed_study, monkeypatch):
    """With `-s`, it prints them. A small model may leave some unfinished, and its text is poor."""
    if not (url := os.environ.get("CONSILIUM_LIVE_URL")):
        pytest.skip("Set CONSILIUM_LIVE_URL to a llama.cpp server, and CONSILIUM_LIVE_KEY to its key.")
    monkeypatch.setenv("LIVE_KEY", KEY)
    Endpoint.objects.create(name="writer", provider="openai", base_url=url, key_variable="LIVE_KEY")
    committed_study.configure(features=["synthesis"])
    groups = [
        Group(2, **PLAIN),
        Group(1, **PLAIN | {"persona": "teen", "length": "2–3"}, briefs=["Someone dreads exams."]),
        Group(1, "es", **PLAIN | {"prior_context": "true"}),
    ]
    operation = order(committed_study, *groups, concurrency=1)
    for job in operations.start(operation=operation, here=True, by=committed_study.operator):
        jobs.perform(job)
        jobs.run_if_free(job.id)
    operation.refresh_from_db()
    conversations = [case.current_version().messages for case in Case.objects.filter(stage="checking")]
    print(*conversations, *operation.misses.values_list("detail", "raw"), sep="\n")
    assert (operation.state, len(conversations) + operation.misses.count()) == ("done", 4)
    assert {messages[-1]["role"] for messages in conversations} == {"user"}
