"""One run against a real server. Start llama.cpp's, and set CONSILIUM_LIVE_URL and CONSILIUM_LIVE_KEY."""

import json
import os

import pytest

from tests import files
from tests.servers import Installation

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
