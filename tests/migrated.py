"""Databases as a first start leaves them. The real migrations take many seconds, so they run once, and
tests get copies. Both originals are named by a digest of the migrations, so neither can go stale."""

import functools
import hashlib
import shutil
import tempfile
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import psycopg
from filelock import FileLock

from tests import servers

KEPT = servers.ROOT / ".pytest_cache" / "migrated"
# Triggers are made from the models, which the digest does not cover. Each copy installs its own.
FIRST_START = """
from django.db import connection
from reviewer.portal.ops import database
from reviewer.projects.db import triggers
database.prepare()
triggers.remove()
connection.close()
"""


@functools.cache
def _name():
    digest = hashlib.sha256()
    for path in sorted(servers.ROOT.glob("reviewer/*/migrations/*.py")):
        digest.update(path.name.encode() + path.read_bytes())
    for package in ("django", "django-allauth"):  # which have migrations of their own
        digest.update(metadata.version(package).encode())
    return f"consilium_migrated_{digest.hexdigest()[:16]}"


@contextmanager
def _first_start(**environment):
    with tempfile.TemporaryDirectory() as folder:
        site = servers.Installation(Path(folder), **environment)
        done = site.run("shell", "--no-imports", "-c", FIRST_START)
        assert done.returncode == 0, done.stderr
        yield site


def copy_sqlite(target):
    KEPT.mkdir(parents=True, exist_ok=True)
    original = KEPT / f"{_name()}.sqlite3"
    with FileLock(KEPT / "lock"):
        if not original.exists():
            with _first_start() as site:
                whole = shutil.copy(site.folder / "data" / "consilium.sqlite3", KEPT / "newest")
            Path(whole).rename(original)
    shutil.copy(original, target)


def postgres_template(server):
    """The name of a database on this server, for CREATE DATABASE … TEMPLATE."""
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("SELECT pg_advisory_lock(hashtext(%s))", [_name()])  # until the connection ends
        if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [_name()]).fetchone():
            with servers.empty_database(server) as url, _first_start(DATABASE_URL=url):
                connection.execute(f"CREATE DATABASE {_name()} TEMPLATE {url.rpartition('/')[2]}")
    return _name()


@contextmanager
def postgres_database():
    """The URL of one that is past its first start."""
    with servers.postgres() as server, servers.empty_database(server, postgres_template(server)) as url:
        yield url


def installation(folder, **environment):
    """One on SQLite that is past its first start."""
    (folder / "data").mkdir(mode=0o700, parents=True)
    copy_sqlite(folder / "data" / "consilium.sqlite3")
    return servers.Installation(folder, **environment)
