"""Copying a whole database, and putting a copy back, with each database's own tools."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from django.db import connection, transaction

from reviewer.portal.ops import schema
from reviewer.projects.db import triggers
from reviewer.projects.errors import Refused


def sqlite_file() -> Path:
    return Path(connection.settings_dict["NAME"])


def take(target: Path) -> set[str]:
    """Copy one moment of the database, without holding up writers. Returns that moment's migrations."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SELECT pg_export_snapshot()")
            snapshot = cursor.fetchone()[0]
            _run("pg_dump", "--format=custom", f"--snapshot={snapshot}", f"--file={target}", _database())
            return schema.applied()
    connection.ensure_connection()
    with closing(sqlite3.connect(target)) as copy:
        # Unlike a copy of the pages, this leaves behind the free ones, where erased text may linger.
        connection.connection.execute("VACUUM INTO ?", [str(target)])
        _require_sound(copy, "The database")
        return {f"{app}.{name}" for app, name in copy.execute("SELECT app, name FROM django_migrations")}


def check(source: Path) -> None:
    if connection.vendor == "postgresql":
        _run("pg_restore", "--list", str(source))
        return
    with closing(sqlite3.connect(source)) as copy:
        _require_sound(copy, "The backup")


def put_back(source: Path) -> None:
    """In one transaction, so that a failure leaves what was there."""
    if connection.vendor == "postgresql":
        script = source.with_suffix(".sql")
        _run("pg_restore", "--no-owner", "--no-privileges", f"--file={script}", str(source))
        # Not `pg_restore --clean`, which would leave the tables that a later version has added.
        options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        drops = _drops(connection.introspection.table_names())
        _run("psql", *options, "--set=VERBOSITY=terse", f"--command={drops}", f"--file={script}", _database())
        return
    connection.close()
    with closing(sqlite3.connect(source)) as copy, closing(sqlite3.connect(sqlite_file(), 60)) as live:
        copy.backup(live)


def other_connections() -> int:
    if connection.vendor != "postgresql":
        return 0
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            " AND usename = current_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        return int(cursor.fetchone()[0])


def _require_sound(database: sqlite3.Connection, what: str) -> None:
    if database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError(f"{what} fails SQLite's integrity check")


def _drops(tables: Iterable[str]) -> str:
    drops = [f"DROP TABLE {connection.ops.quote_name(table)} CASCADE" for table in tables]
    function = f"DROP FUNCTION IF EXISTS {triggers.PREFIX}refuse CASCADE"
    return "; ".join(["SET client_min_messages = warning", *drops, function])


def _database() -> str:
    from psycopg import conninfo, pq

    understood = {option.keyword.decode() for option in pq.Conninfo.get_defaults()} - {"password"}
    given = connection.get_connection_params()
    return "--dbname=" + conninfo.make_conninfo(**{k: v for k, v in given.items() if k in understood})


def _run(program: str, *arguments: str) -> None:
    if not (path := shutil.which(program)):
        raise Refused(f"{program} is not installed. It comes with PostgreSQL's client programs.")
    # Anyone on the machine can read a command line, and only its owner its environment.
    password = connection.get_connection_params().get("password")
    done = subprocess.run(
        [path, "--no-password", *arguments],
        env=os.environ | ({"PGPASSWORD": password} if password else {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise Refused(f"{program} failed: {done.stderr.strip()}")
