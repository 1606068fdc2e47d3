"""A backup: one zip file with a manifest, the database, and the secret key if the data folder held it."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel

from reviewer import __version__, folders
from reviewer.portal.ops import presence, schema, snapshots
from reviewer.projects.errors import Refused

FORMAT = 1
MANIFEST, DATABASE, KEY = "backup.json", "database", "secret-key"
ENGINES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}


class _Format(BaseModel):
    format: int


class Manifest(_Format):
    version: str
    made_at: AwareDatetime
    engine: str
    migrations: list[str]
    key_mark: str


@dataclass(frozen=True)
class Opened:
    manifest: Manifest
    database: Path
    key: str


def own_folder() -> Path:
    folder = Path(settings.DATA_FOLDER) / "backups"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def new_name(folder: Path, occasion: str = "consilium") -> Path:
    return folder / f"{occasion}-{timezone.now():%Y%m%d-%H%M%S-%f}.zip"


def make(path: Path, *, with_key: bool = True) -> Path:
    if path.exists():
        raise Refused(f"{path} exists, and a backup never replaces a file. Give a new name, or a folder.")
    if (connection.vendor == "sqlite" and not snapshots.sqlite_file().exists()) or not schema.applied():
        raise Refused("There is no database to back up. Check CONSILIUM_DATA, or DATABASE_URL.")
    # Beside the backup, because the system's temporary folder may be small, or in memory.
    with (
        folders.writing_whole(path, mode=0o600) as file,
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as scratch,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        copy, made_at = Path(scratch) / DATABASE, timezone.now()
        try:
            migrations = snapshots.take(copy)
        except sqlite3.OperationalError as error:
            raise Refused(f"The backup {path} was not made: {error}.") from None
        manifest = Manifest(
            format=FORMAT,
            version=__version__,
            made_at=made_at,
            engine=connection.vendor,
            migrations=sorted(migrations),
            key_mark=presence.key_mark(),
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        archive.write(copy, DATABASE)
        if with_key and not os.environ.get("CONSILIUM_SECRET_KEY"):
            archive.writestr(KEY, settings.SECRET_KEY)
    return path


def prune(folder: Path, keep: int) -> None:
    """Only what `new_name` named for a routine backup."""
    pattern = f"consilium-{'[0-9]' * 8}-{'[0-9]' * 6}-{'[0-9]' * 6}.zip"
    for path in sorted(folder.glob(pattern))[:-keep]:
        path.unlink()


@contextmanager
def opened(path: Path) -> Iterator[Opened]:
    """Unpack a backup, or refuse one that is damaged, or that this installation cannot use."""
    with tempfile.TemporaryDirectory(dir=own_folder(), prefix=".restore-") as scratch:
        copy = Path(scratch) / DATABASE
        try:
            with zipfile.ZipFile(path) as archive:
                manifest = _usable(archive.read(MANIFEST), path)
                key = archive.read(KEY).decode("ascii") if KEY in archive.namelist() else ""
                with archive.open(DATABASE) as packed, copy.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            snapshots.check(copy)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, sqlite3.Error):
            raise Refused(f"{path} is damaged, or was not made by `backup`. Nothing was changed.") from None
        yield Opened(manifest, copy, key)


def _usable(text: bytes, path: Path) -> Manifest:
    if _Format.model_validate_json(text).format > FORMAT:
        raise Refused(f"{path} was written by a newer version of Consilium. Nothing was changed.")
    manifest = Manifest.model_validate_json(text)
    schema.refuse_newer(manifest.migrations, str(path))
    if manifest.engine != connection.vendor:
        raise Refused(
            f"{path} is a backup of {ENGINES[manifest.engine]}, and this site uses "
            f"{ENGINES[connection.vendor]}."
            " Move projects between the two with `export PROJECT archive` and `import_archive`."
        )
    return manifest
