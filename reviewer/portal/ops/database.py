"""Bringing the database up to date, which every command does first."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from reviewer.portal.ops import schema
from reviewer.projects.db import triggers
from reviewer.projects.errors import Refused

_MIGRATION_LOCK = 0x436F6E73


@contextmanager
def alone() -> Iterator[None]:
    if connection.vendor != "postgresql":
        with FileLock(settings.DATA_FOLDER / "setup.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


def prepare() -> None:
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
