"""Installations that hold a generated study, and what can be read from their processes. Needs Linux."""

import hashlib
import json
import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from tests import servers
from tests.perf.rig.clinician import Clinician


class Site(servers.Installation):
    def step(self, *arguments):
        command = [sys.executable, "-m", "tests.perf.rig.studies", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, cwd=servers.ROOT, env=self.environment))

    def start(self, *arguments):
        self.latest = super().start(*arguments)
        return self.latest

    def open_to_clinicians(self):
        cookies = self.step("sign_in")
        address = self.serve()
        self.server = self.latest
        return [Clinician(address, own) for own in cookies]

    def count(self, table):
        url, file = self.environment.get("DATABASE_URL"), self.folder / "data" / "consilium.sqlite3"
        with closing(psycopg.connect(url) if url else sqlite3.connect(file, timeout=60)) as connection:
            return connection.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]


@contextmanager
def empty(**environment):
    settings = {"REDIS_URL": "", "OPENAI_API_KEY": "benchmark", "CONSILIUM_SECRET_KEY": secrets.token_hex(32)}
    with (
        tempfile.TemporaryDirectory(prefix="consilium-benchmark-") as folder,
        Site(Path(folder), **settings | environment) as site,
    ):
        yield site


@contextmanager
def embedded(cases, cache, **environment):
    """The study is generated once for each size and schema, and every measure has a copy of its own."""
    sources = [*servers.ROOT.glob("reviewer/*/migrations/0*.py")]
    sources += [Path(__file__).with_name(name) for name in ("studies.py", "full_size.py")]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:12]
    if not (kept := cache / f"{cases}-{version}").exists():
        with empty() as site:
            site.step("generate", cases)
            shutil.copytree(site.folder / "data", part := kept.with_suffix(".part"), dirs_exist_ok=True)
            part.rename(kept)
    with empty(**environment) as site:
        shutil.copytree(kept, site.folder / "data")
        os.sync()  # or the first commits would wait for the copy to reach the disk
        yield site


@contextmanager
def postgres(cases):
    """The address of a database that holds the study."""
    with servers.postgres(durable=True) as server, servers.empty_database(server) as url:
        with empty(DATABASE_URL=url) as site:
            site.step("generate", cases)
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("ANALYZE")  # as autovacuum would within a minute
        yield url


@contextmanager
def provider(concurrency):
    port = servers.free_port()
    with servers.running(
        [sys.executable, "-m", "tests.perf.rig.slow_provider", port, concurrency], cwd=servers.ROOT
    ):
        servers.eventually(lambda: servers._listens(port))
        yield f"http://127.0.0.1:{port}/v1"


def memory(process):
    """Resident, in MiB."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) / 1024


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle_seconds():
    """Of the average core, since the machine started."""
    return int(Path("/proc/stat").read_text().split()[4]) / os.sysconf("SC_CLK_TCK") / os.cpu_count()
