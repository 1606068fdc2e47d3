"""Bringing the database up to date, which every command does first."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from reviewer import scratch
from reviewer.portal.ops import pooler, schema
from reviewer.projects.db import triggers
from reviewer.projects.errors import Refused

_MIGRATION_LOCK = 0x436F6E73


@contextmanager
def alone() -> Iterator[None]:
    if connection.vendor != "postgresql":
        with FileLock(settings.DATA_FOLDER / "setup.lock"):
            yield
        return
    # A pooler keeps no session, so the lock belongs to a transaction. That has a connection of its own,
    # since each migration commits.
    with closing(connection.copy()) as holder, holder.cursor() as cursor:
        while True:
            cursor.execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0")
            cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
            if cursor.fetchone()[0]:
                break
            cursor.execute("ROLLBACK")  # or those who wait could fill the pool that the holder needs
            time.sleep(0.1)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def other_connections() -> int:
    """Inside `alone`: how many connections the site's role has, besides the two of this process."""
    if connection.vendor != "postgresql":
        return 0
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) - 2 FROM pg_stat_activity WHERE datname = current_database()"
            " AND usename = current_user AND backend_type = 'client backend'"
        )
        return max(0, int(cursor.fetchone()[0]))


def require_unicode() -> None:
    """In any other encoding, PostgreSQL refuses a case at its first curly apostrophe or Arabic letter."""
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('server_encoding'), current_database(), current_user")
        encoding, name, role = cursor.fetchone()
    if encoding != "UTF8":
        raise Refused(
            f"The database {name} has the encoding {encoding}, and Consilium needs UTF8. Nothing was changed."
            " To move to a new database:\n"
            "1. If this one holds data, stop the site, and run `consilium backup`.\n"
            f"2. As postgres, run `createdb --owner {role} --encoding UTF8 --locale C.UTF-8"
            f" --template template0 {name}_utf8`.\n"
            f"3. Put {name}_utf8 in DATABASE_URL, and run `consilium restore FILE` with that backup.\n"
            f"4. Once the site works, run `dropdb {name}`, since erasure would not reach it."
        )


def prepare() -> None:
    scratch.clear_abandoned()
    require_unicode()
    pooler.warn_if_undeclared()
    with alone():
        try:
            schema.refuse_newer(schema.applied())
        except DatabaseError as error:
            raise Refused(f"The database cannot be used: {error}") from None
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)  # which backs SQLite up first
        call_command("createcachetable", verbosity=0)
        if not triggers.are_installed():
            triggers.install()
