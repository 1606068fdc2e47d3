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
from collections import namedtuple
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg

from tests import servers
from tests.perf.rig.clinician import Clinician

# A generated study has four answers to each case.
Design = namedtuple("Design", "cases clinicians drawn")


class Site(servers.Installation):
    def step(self, *arguments):
        command = [sys.executable, "-m", "tests.perf.rig.studies", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, cwd=servers.ROOT, env=self.environment))

    def start(self, *arguments):
        self.latest = super().start(*arguments)
        return self.latest

    def open_to_clinicians(self, kind=Clinician):
        cookies = self.step("sign_in")
        address = self.serve()
        self.server = self.latest
        return [kind(address, own) for own in cookies]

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


def _kept(design, cache):
    """A study is generated once. Every measure has its own copy, and migrates it if the schema has moved."""
    sources = [Path(__file__).with_name(name) for name in ("studies.py", "full_size.py")]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:12]
    cache.mkdir(parents=True, exist_ok=True)
    return cache / "-".join(map(str, [*design, version]))


@contextmanager
def embedded(design, cache, **environment):
    if not (kept := _kept(design, cache)).exists():
        with empty() as site:
            site.step("generate", *design)
            shutil.copytree(site.folder / "data", part := kept.with_suffix(".part"), dirs_exist_ok=True)
            part.rename(kept)
    with empty(**environment) as site:
        shutil.copytree(kept, site.folder / "data")
        os.sync()  # or the first commits would wait for the copy to reach the disk
        yield site


@contextmanager
def postgres(design, cache):
    """The address of a database that holds the study."""
    kept = _kept(design, cache).with_suffix(".dump")
    with servers.postgres(durable=True) as server, servers.empty_database(server) as url:
        if kept.exists():
            subprocess.run(["pg_restore", "--exit-on-error", "--dbname", url, kept], check=True)
        else:
            with empty(DATABASE_URL=url) as site:
                site.step("generate", *design)
            part = kept.with_suffix(".dumping")
            subprocess.run(["pg_dump", "--format", "custom", "--file", part, url], check=True)
            part.rename(kept)
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")  # as autovacuum would within a minute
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
    """With that of the processes that it has started."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has just ended
            fields = path.read_text().rpartition(")")[2].split()
            if str(process.pid) in (path.parent.name, fields[1]):
                ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def idle_seconds():
    """Of the average core, since the machine started."""
    return int(Path("/proc/stat").read_text().split()[4]) / os.sysconf("SC_CLK_TCK") / os.cpu_count()
