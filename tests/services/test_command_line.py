import socket
import stat
import urllib.request

import pytest

from tests import migrated


@pytest.mark.thorough
def test_serve_answers_health_keeps_its_key_private_and_stops_cleanly(tmp_path):
    with migrated.installation(tmp_path) as site:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{site.serve()}/health"
        ) as response:
            assert response.status == 200
        assert stat.S_IMODE((tmp_path / "data" / "secret-key").stat().st_mode) == 0o600
    assert "Traceback" not in site.output("serve")


def test_a_mistake_exits_non_zero_with_a_message_and_no_traceback(tmp_path):
    site = migrated.installation(tmp_path)
    (tmp_path / "bad.jsonl").write_text("{not json")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in (
            (["import_cases", "p", tmp_path / "bad.jsonl"], "Line 1: this is not valid JSON"),
            (["serve", "--port", taken.getsockname()[1]], "Choose another with --port"),
            (["nonsense"], "Unknown command"),
        ):
            done = site.run(*arguments)
            assert (done.returncode, done.stdout) == (1, "")
            assert message in done.stderr
            assert "Traceback" not in done.stderr
