"""Separate worker and beat processes on Redis and PostgreSQL."""

import uuid

import psycopg
import pytest
import redis
from celery import Celery

from tests import files, migrated, servers
from tests.servers import Installation, eventually

pytestmark = pytest.mark.thorough

JOIN = """
from reviewer.projects import members
from reviewer.portal.commands import operator_of
operator = operator_of("p")
_, token = members.invite(email="{0}@site.test", roles=["expert"], profile={{}}, by=operator)
members.accept_invitation(token=token, name="{0}", password="a long enough password")
"""


@pytest.fixture
def site(tmp_path):
    with Installation(tmp_path, CONSILIUM_SWEEP_SECONDS="0.5") as site:
        database = site.enter_context(migrated.postgres_database())
        site.environment |= {"DATABASE_URL": database, "REDIS_URL": site.enter_context(servers.redis())}
        site.sql = site.enter_context(psycopg.connect(database, autocommit=True)).execute
        yield site


def test_beat_and_a_worker_take_back_an_expired_lease_and_route_it_again(site, tmp_path):
    def holder():
        held = (
            "SELECT email FROM work_assignment a JOIN projects_member m ON m.id = member_id WHERE state ="
            " 'held'"
        )
        return site.sql(held).fetchall()

    (tmp_path / "r.json").write_bytes(files.results(files.answer_row("c", [("Asks", 5, True)])))
    site.start("worker")
    assert site.run("import_results", "p", tmp_path / "r.json", "--run", "r").returncode == 0
    assert (
        site.run("sample", "p", "--audit", "a", "--run", "r", "--judge", "imported", "--size", 1).returncode
        == 0
    )
    assert site.run("shell", "-c", JOIN.format("slow")).returncode == 0
    assert eventually(holder) == [("slow@site.test",)]

    assert site.run("shell", "-c", JOIN.format("next")).returncode == 0
    site.sql("UPDATE work_assignment SET expires_at = now(), reminded_at = now()")
    site.start("beat")
    eventually(lambda: holder() == [("next@site.test",)])
    assert "Traceback" not in site.output("worker") + site.output("beat")


def test_a_command_works_when_the_broker_is_down(tmp_path):
    (tmp_path / "c.jsonl").write_bytes(files.jsonl(files.case_row("c")))
    done = migrated.installation(tmp_path, REDIS_URL=f"redis://127.0.0.1:{servers.free_port()}/0").run(
        "import_cases", "p", tmp_path / "c.jsonl"
    )
    assert (done.returncode, done.stdout) == (0, "1 case added, 1 to be drafted.\n")
    assert "Traceback" not in done.stderr


def test_after_losing_redis_each_pool_of_a_worker_returns_to_its_own_queue(tmp_path):
    port = servers.free_port()
    client = redis.Redis("127.0.0.1", port)

    def both_are_served():
        for queue in ("celery", "models"):
            with Celery(broker=site.environment["REDIS_URL"], set_as_current=False, fixups=[]) as sender:
                sender.send_task("run_job", [str(uuid.uuid4())], queue=queue)
        eventually(lambda: not client.exists("celery", "models"))

    with migrated.installation(tmp_path, REDIS_URL=f"redis://127.0.0.1:{port}/0") as site:
        with servers.redis(port):
            site.start("worker")
            both_are_served()
        with servers.redis(port):
            both_are_served()
