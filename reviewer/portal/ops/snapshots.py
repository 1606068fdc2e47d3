"""Copying a whole database, trying a copy, and putting one back. `dumps` does PostgreSQL's part."""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from django.db import connection

from reviewer import scratch
from reviewer.portal.ops import dumps, schema
from reviewer.projects.db.snapshot import one_moment


@dataclass(frozen=True)
class Contents:
    migrations: set[str]
    rows: dict[str, int]  # by table


def sqlite_file() -> Path:
    return Path(connection.settings_dict["NAME"])


@contextmanager
def empty_copy(folder: Path) -> Iterator[IO[bytes]]:
    """A scratch file for a copy. It is not in the system's temporary folder, which may be in memory."""
    if connection.vendor == "postgresql":
        with tempfile.TemporaryFile(dir=folder) as file:
            yield file
        return
    with scratch.path_in(folder) as place:  # SQLite opens a file by its name, and makes others beside it
        place.mkdir(mode=0o700)
        with (place / "database").open("w+b") as file:
            yield file


def take(target: IO[bytes]) -> Contents:
    """Copy one moment of the database, without holding up writers."""
    if connection.vendor == "postgresql":
        with one_moment(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_export_snapshot()")
            dumps.dump(target, snapshot=cursor.fetchone()[0])
            return Contents(schema.applied(), _rows(cursor, connection.introspection.table_names()))
    connection.ensure_connection()
    # Unlike a copy of the pages, this leaves behind the free ones, where erased text may linger.
    connection.connection.execute("VACUUM INTO ?", [target.name])
    with closing(sqlite3.connect(target.name)) as copy:
        _require_sound(copy, "The database")
        migrations = {
            f"{app}.{name}" for app, name in copy.execute("SELECT app, name FROM django_migrations")
        }
        tables = [name for (name,) in copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return Contents(migrations, _rows(copy.cursor(), tables))


def check(source: IO[bytes]) -> None:
    """Whether it can be read. This does not touch the site's database."""
    if connection.vendor == "postgresql":
        dumps.schema_in(source)
        return
    with closing(sqlite3.connect(source.name)) as copy:
        _require_sound(copy, "The backup")


def trial(source: IO[bytes], tables: Iterable[str]) -> dict[str, int]:
    """Restore it as `put_back` would, but where nobody sees it, and count the rows of `tables` there."""
    if connection.vendor == "postgresql":
        return dumps.trial(source, tables)
    with closing(sqlite3.connect(Path(source.name).with_name("trial"))) as restored:
        _copy_pages(source, restored)
        return _rows(restored.cursor(), tables)


def put_back(source: IO[bytes]) -> None:
    """In one transaction, so that a failure leaves what was there."""
    if connection.vendor == "postgresql":
        dumps.put_back(source)
        return
    connection.close()
    with closing(sqlite3.connect(sqlite_file(), 60)) as live:
        _copy_pages(source, live)


def _copy_pages(source: IO[bytes], target: sqlite3.Connection) -> None:
    with closing(sqlite3.connect(source.name)) as copy:
        copy.backup(target)


def _rows(cursor: Any, tables: Iterable[str]) -> dict[str, int]:
    rows = {}
    for table in tables:
        cursor.execute(f"SELECT count(*) FROM {connection.ops.quote_name(table)}")
        (rows[table],) = cursor.fetchone()
    return rows


def _require_sound(database: sqlite3.Connection, what: str) -> None:
    if database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError(f"{what} fails SQLite's integrity check")
