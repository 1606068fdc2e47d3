"""Real processes on loopback: PostgreSQL, Redis, and the product itself.

`python -m tests.servers COMMAND…` runs a command with PostgreSQL started, so that the tests use it.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

ROOT = Path(__file__).resolve().parent.parent
# For a server whose data need not outlive a crash. Tests roll back, so autovacuum would find every table
# empty, and mislead the query planner.
THROWAWAY = ["fsync=off", "synchronous_commit=off", "full_page_writes=off", "autovacuum=off", "jit=off"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=60):
    """Wait for something that another process is doing."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.05)
    return found


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, **options):
    process = subprocess.Popen([str(part) for part in command], **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            raise


@contextmanager
def postgres(durable=False):
    if url := os.environ.get("CONSILIUM_TEST_POSTGRES"):
        yield url
        return
    with own_postgres(durable) as server:
        yield server.url


@contextmanager
def own_postgres(durable):
    """A server that nothing else uses, so that it can be crashed and started again."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed, and CONSILIUM_TEST_POSTGRES is not set.")
    control, port = Path(initdb).resolve().with_name("pg_ctl"), free_port()
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(*command):
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        call(initdb, "-D", "data", "-U", "consilium", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        settings += "" if durable else "".join(f" -c {setting}" for setting in THROWAWAY)
        server = SimpleNamespace(
            url=f"postgres://consilium@127.0.0.1:{port}/postgres",
            start=lambda: call(control, "-D", "data", "-l", "log", "-o", settings, "-w", "start"),
            crash=lambda: call(control, "-D", "data", "-m", "immediate", "-w", "stop"),
        )
        server.start()
        try:
            yield server
        finally:
            if Path(folder, "data", "postmaster.pid").exists():
                server.crash()


@contextmanager
def empty_database(server, template="template1"):
    name = f"consilium_{os.urandom(6).hex()}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield f"{server.rpartition('/')[0]}/{name}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def redis(port=None):
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed.")
    port = port or free_port()
    with running(
        ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], stdout=subprocess.DEVNULL
    ):
        eventually(lambda: _listens(port))
        yield f"redis://127.0.0.1:{port}/0"


class Installation(ExitStack):
    """The product with a data folder of its own, run as a user runs it. Leaving it stops its processes."""

    def __init__(self, folder, **environment):
        super().__init__()
        self.folder = folder
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("CONSILIUM_", "DJANGO_", "DATABASE_URL"))
        }
        self.environment = inherited | {"CONSILIUM_DATA": str(folder / "data")} | environment

    def _command(self, arguments):
        return [sys.executable, "-c", "from reviewer.cli import main; main()", *map(str, arguments)]

    def run(self, *arguments):
        return subprocess.run(
            self._command(arguments), cwd=ROOT, env=self.environment, capture_output=True, text=True
        )

    def start(self, *arguments):
        with (self.folder / f"{arguments[0]}.log").open("w") as log:
            return self.enter_context(
                running(self._command(arguments), cwd=ROOT, env=self.environment, stdout=log, stderr=log)
            )

    def output(self, command):
        return (self.folder / f"{command}.log").read_text()

    def serve(self, command="serve", *arguments):
        """Return the server's address once it has announced it."""
        process = self.start(command, "--port", 0, *arguments)

        def address():
            assert process.poll() is None, self.output(command)
            return re.search(r"http://127\.0\.0\.1:\d+", self.output(command))

        return eventually(address)[0]


if __name__ == "__main__":
    with postgres() as database:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"CONSILIUM_TEST_POSTGRES": database}))
