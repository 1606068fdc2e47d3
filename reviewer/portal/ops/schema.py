"""How the data's format stands to this version's. The applied migrations are the format's name."""

import functools
from collections.abc import Iterable

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from reviewer import __version__
from reviewer.projects.errors import Refused


def applied() -> set[str]:
    return {f"{app}.{name}" for app, name in MigrationRecorder(connection).applied_migrations()}


@functools.cache
def known() -> frozenset[str]:
    found = MigrationLoader(None).disk_migrations
    replaced = [key for migration in found.values() for key in migration.replaces]
    return frozenset(f"{app}.{name}" for app, name in [*found, *replaced])


def refuse_newer(migrations: Iterable[str], what: str = "The database") -> None:
    if unknown := sorted(set(migrations) - known()):
        raise Refused(
            f"{what} was written by a newer version of Consilium than this one, {__version__}: it has the"
            f" migration {unknown[-1]}. Nothing was changed. Install the newer version, or restore a backup"
            " from before the upgrade."
        )
