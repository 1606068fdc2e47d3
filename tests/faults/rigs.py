"""An installation in each way of running, with the means to break it. All of it is the drill's own."""

import errno
import json
import os
import resource
import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime

import psycopg

from tests import servers
from tests.servers import Installation, eventually

SWEEP_SECONDS = 5
DISK_SIZE = "64m"


class Rig(Installation):
    def __init__(self, folder):
        super().__init__(folder, CONSILIUM_SWEEP_SECONDS=str(SWEEP_SECONDS))
        self.environment.pop("REDIS_URL", None)
        self.port, self.processes, self.acknowledged = servers.free_port(), {}, {}
        self.address = f"http://127.0.0.1:{self.port}"

    def ask(self, *question):
        code = f"from tests.faults.inside import answer; answer({json.dumps(question)!r})"
        done = self.run("shell", "-v", 0, "-c", code)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    def stage(self):
        prepared = self.run("shell", "-c", "from reviewer.portal.ops.database import prepare; prepare()")
        assert prepared.returncode == 0, prepared.stderr
        self.cookies = self.ask("stage")

    def launch(self, name):
        """`name` is a command, and may end in a number."""
        arguments = ["serve", "--port", self.port] if name == "serve" else [name.rstrip("12")]
        with (self.folder / f"{name}.log").open("a") as log:
            process = servers.running(
                self._command(arguments), cwd=servers.ROOT, env=self.environment, stdout=log, stderr=log
            )
            self.processes[name] = self.enter_context(process)

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def await_pages(self):
        eventually(lambda: "is running" in self.output("serve"))


class Production(Rig):
    def open(self):
        self.postgres = self.enter_context(servers.own_postgres(durable=True))
        self.redis_port, self.redis = servers.free_port(), self.enter_context(ExitStack())
        self.environment |= {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.start_redis()}
        self.stage()
        for name in ("serve", "worker1", "worker2", "beat"):
            self.launch(name)
        self.await_pages()

    def start_redis(self):
        return self.redis.enter_context(servers.redis(self.redis_port))

    def now(self):
        return datetime.now(UTC)

    def sql(self, query, *values):
        with psycopg.connect(self.postgres.url, autocommit=True) as connection:
            cursor = connection.execute(query.replace("?", "%s"), values)
            return cursor.fetchall() if cursor.description else []


class Embedded(Rig):
    def open(self):
        self.data = self.folder / "data"
        self.data.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_SIZE}", "tmpfs", self.data]
        self.has_own_disk = subprocess.run(mount, capture_output=True).returncode == 0
        if self.has_own_disk:
            self.callback(subprocess.run, ["umount", self.data], check=True)
        self.stage()
        self.launch("serve")
        self.await_pages()

    def now(self):
        return str(datetime.now(UTC).replace(tzinfo=None))

    def sql(self, query, *values):
        # A connection that stayed open would spare the server its own recovery.
        database = sqlite3.connect(self.data / "consilium.sqlite3", timeout=30, isolation_level=None)
        with closing(database):
            return database.execute(query, values).fetchall()

    @contextmanager
    def full_disk(self):
        """Without the right to mount a disk, a limit on the size of the server's files stands in."""
        if not self.has_own_disk:
            pid = self.processes["serve"].pid
            before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, before[1]))
            try:
                yield
            finally:
                resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
            return
        assert os.path.ismount(self.data)
        # Or the write-ahead log would have room of its own for a while.
        self.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        with (self.data / "filler").open("wb", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1 << 16))
            except OSError as error:
                assert error.errno == errno.ENOSPC
        try:
            yield
        finally:
            (self.data / "filler").unlink()
