"""`serve` from one process and from several, which must look the same from outside. Needs Linux."""

import json
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import psycopg
import pytest

from reviewer.portal.ops import listener, server
from reviewer.projects.errors import Refused
from tests import migrated, servers
from tests.servers import Installation, eventually

pytestmark = [pytest.mark.thorough, pytest.mark.skipif(sys.platform == "win32", reason="It has no fork.")]

SIGNED_OUT = {"Cookie": "consilium_session=nosuchsession"}  # which makes a page read the database


@pytest.fixture(scope="module")
def services():
    with servers.postgres() as postgres, servers.redis() as redis:
        yield postgres, redis


class Site(Installation):
    def begin(self, processes, port=0):
        self.environment["CONSILIUM_WEB_PROCESSES"] = str(processes)
        self.port = port or servers.free_port()
        self.server = self.start("serve", "--port", self.port)
        eventually(lambda: self.server.poll() is not None or len(self.web_processes()) == processes)
        assert self.server.poll() is None, self.output("serve")

    def connect(self, **options):
        return psycopg.connect(self.environment["DATABASE_URL"], **options)

    def column(self, query):
        with self.connect(autocommit=True) as connection:
            return [row[0] for row in connection.execute(query)]

    def web_processes(self):
        return set(self.column("SELECT pid FROM portal_process WHERE role = 'web'"))

    def status(self, path, headers=(), method="GET", source="127.0.0.1"):
        with closing(HTTPConnection("127.0.0.1", self.port, 30, (source, 0))) as http:
            http.request(method, path, headers=dict(headers))
            return http.getresponse().status

    def log(self):
        return [json.loads(line) for line in self.output("serve").splitlines()]


@pytest.fixture
def site(services, tmp_path):
    postgres, redis = services
    with (
        servers.empty_database(postgres, migrated.postgres_template(postgres)) as database,
        Site(
            tmp_path,
            DATABASE_URL=database,
            REDIS_URL=redis,
            CONSILIUM_PRODUCTION="1",
            CONSILIUM_URL="https://localhost",
            CONSILIUM_SECRET_KEY=os.urandom(32).hex(),
        ) as made,
    ):
        yield made


PROXIED = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "127.0.0.9"}


@pytest.mark.parametrize(("processes", "stop"), [(1, "SIGTERM"), (2, "SIGTERM"), (2, "SIGINT")])
def test_the_proxy_limits_log_and_stopping(site, processes, stop):
    site.begin(processes)

    assert site.status("/accounts/login/", PROXIED) == 200
    assert site.status("/accounts/login/", PROXIED, source="127.0.0.2") == 301
    assert site.status("/accounts/login/", PROXIED | {"Content-Length": str(2**31)}, "POST") == 413
    assert site.status("/health") == 200
    site.server.send_signal(signal.Signals[stop])

    assert site.server.wait(30) == 0
    assert site.web_processes() == set()
    assert {line["client"] for line in site.log() if "client" in line} == {"127.0.0.9"}
    assert sum("is running at" in line["message"] for line in site.log()) == 1
    assert not [line for line in site.log() if line["level"] in ("error", "critical")]


@pytest.mark.parametrize("processes", [1, 2])
def test_the_probe_for_life_answers_while_every_thread_waits_and_a_stop_lets_them_finish(site, processes):
    site.begin(processes)
    threads, pages = processes * listener.THREADS, []

    def every_thread_waits():
        pages.append(pool.submit(site.status, "/projects/", PROXIED | SIGNED_OUT))
        return site.column(
            "SELECT count(*) FROM pg_locks WHERE NOT granted AND mode = 'AccessShareLock'"
        ) >= [threads]

    with ThreadPoolExecutor(200) as pool, site.connect() as holder:
        holder.execute("LOCK TABLE django_session")
        eventually(every_thread_waits)

        assert [site.status("/health/live") for _ in range(5)] == [200] * 5
        assert not any(page.done() for page in pages)
        site.server.terminate()
        holder.rollback()

    assert sum(not page.exception() and page.result() == 302 for page in pages) >= threads
    assert site.server.wait(30) == 0


def test_a_page_outlives_the_loss_of_its_threads_connection(site):
    site.begin(1)

    def pages():
        return {site.status("/projects/", PROXIED | SIGNED_OUT) for _ in range(2 * listener.THREADS)}

    assert pages() == {302}
    assert site.column(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )
    assert pages() == {302}


def test_a_killed_process_is_replaced_and_none_outlives_serve(site):
    site.begin(2)
    killed, other = site.web_processes()

    os.kill(killed, signal.SIGKILL)
    (replacement,) = eventually(lambda: site.web_processes() - {killed, other})
    os.kill(other, signal.SIGSTOP)  # so that only the new one can answer
    try:
        assert site.status("/accounts/login/", PROXIED) == 200
    finally:
        os.kill(other, signal.SIGCONT)
    site.server.kill()

    eventually(lambda: not site.web_processes() & {replacement, other})
    eventually(lambda: not servers._listens(site.port))
    assert killed in site.web_processes()  # for the operator to see


def test_what_cannot_work_is_refused(site):
    def refusal(processes, port=0):
        site.environment["CONSILIUM_WEB_PROCESSES"] = processes
        done = site.run("serve", "--port", port)
        assert done.returncode == 1
        return done.stderr

    assert "5000 web processes need 45000 connections" in refusal("5000")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen on 127.0.0.1" in refusal("2", taken.getsockname()[1])


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        *((bad, "must be auto, or a whole number") for bad in ("0", "-1", "2.5", "all", "²")),
        *((several, "need PostgreSQL and Redis") for several in ("2", "auto")),
    ],
)
def test_the_embedded_server_has_one_process(settings, asked, message):
    settings.WEB_PROCESSES, settings.REDIS_URL = asked, ""
    with pytest.raises(Refused, match=message):
        server.process_count()


def test_windows_has_one_process(settings, monkeypatch):
    monkeypatch.delattr(os, "fork")
    assert server.process_count() == 1
    settings.WEB_PROCESSES = "auto"
    with pytest.raises(Refused, match="must be 1 on Windows"):
        server.process_count()
