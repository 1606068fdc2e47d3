"""Putting a backup in place of the database. What was there is kept."""

import os
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import DatabaseError, OperationalError, connection
from pyrage.x25519 import Identity

from reviewer import folders
from reviewer.portal.models import Process
from reviewer.portal.ops import backups, database, presence, schema, snapshots
from reviewer.projects.errors import Refused
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Project, User
from reviewer.whole_files import writing_whole


@dataclass(frozen=True)
class Restored:
    manifest: backups.Manifest
    kept: Path | None
    warnings: list[str]


def restore(path: Path, *, replace: bool, keys: Sequence[Identity] = ()) -> Restored:
    with backups.opened(path, keys) as backup, database.alone():
        database.require_unicode()
        kept = _make_way(replace)
        snapshots.put_back(backup.database)
        if backup.key and not os.environ.get("CONSILIUM_SECRET_KEY"):
            with writing_whole(settings.DATA_FOLDER / backups.KEY, mode=0o600) as file:
                file.write(backup.key.encode("ascii"))
            settings.SECRET_KEY = backup.key
    database.prepare()
    Process.objects.all().delete()
    Session.objects.all().delete()  # or whoever has signed out since would be signed in again
    warnings = [
        f"The event log of {name} does not verify from event {number}."
        for id, name in [(None, "the site"), *Project.objects.values_list("id", "slug")]
        if (number := first_broken_event(id))
    ]
    if backup.manifest.key_mark != presence.key_mark():
        warnings.append(
            "The backup was made under another secret key. Set CONSILIUM_SECRET_KEY to that one, or stored"
            " model keys and second factors cannot be read."
        )
    return Restored(backup.manifest, kept, warnings)


def _make_way(replace: bool) -> Path | None:
    try:
        tables = set(connection.introspection.table_names())
        if not tables:
            return None
        if not any(name.startswith("projects.") for name in schema.applied()):
            raise Refused("The database holds tables that are not Consilium's. Restore into an empty one.")
        _require_stopped(tables)
        if tables <= _own_tables() and not (Project.objects.exists() or User.objects.exists()):
            return None
        _require(replace)
        # With no trial, since data that would fail one must not stand in the way of its replacement.
        return backups.make_before("restore", with_trial=False)
    except (DatabaseError, sqlite3.DatabaseError) as error:
        if connection.vendor != "sqlite" or isinstance(error, OperationalError):  # busy or full, not damaged
            raise
    _require(replace)
    return _set_aside()


def _own_tables() -> set[str]:
    models = apps.get_models(include_auto_created=True)
    return {"django_migrations", "consilium_cache", *(model._meta.db_table for model in models)}


def _require(replace: bool) -> None:
    if not replace:
        raise Refused(
            "This site already holds data, and all that was done since the backup would leave it. Add "
            "--replace"
            " to go on: a copy of it is kept."
        )


def _require_stopped(tables: set[str]) -> None:
    """A running server would acknowledge work that the restore then removes."""
    rows = presence.running().values_list("role", "pid", "host") if Process._meta.db_table in tables else []
    if alive := [f"{role} (process {pid} on {host})" for role, pid, host in rows]:
        raise Refused(
            f"Stop Consilium first. Still running: {', '.join(sorted(alive))}. One that was killed counts for"
            f" {presence.SILENCE.seconds} seconds more."
        )
    if others := database.other_connections():
        raise Refused(f"Stop Consilium first, and any pooler. Other connections to the database: {others}.")


def _set_aside() -> Path:
    """A damaged SQLite file cannot be backed up, though some of it might yet be recovered."""
    connection.close()
    folder, file = backups.new_name(backups.own_folder(), "damaged").with_suffix(""), snapshots.sqlite_file()
    folder.mkdir(mode=0o700)
    for part in [file, file.with_name(f"{file.name}-wal"), file.with_name(f"{file.name}-shm")]:
        if part.exists():
            part.replace(folder / part.name)
    if key := folders.stored_secret_key():
        with writing_whole(folder / backups.KEY, mode=0o600) as copy:
            copy.write(key.encode("ascii"))
    return folder
