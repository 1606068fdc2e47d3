"""A backup: one zip file with a manifest, the database, and the secret key if the data folder held it."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import connection
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel
from pyrage.x25519 import Identity, Recipient

from reviewer import __version__
from reviewer.portal.ops import encryption, pooler, presence, schema, snapshots
from reviewer.projects.errors import Refused
from reviewer.whole_files import writing_whole

FORMAT = 1
MANIFEST, DATABASE, KEY = "backup.json", "database", "secret-key"
ENGINES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, sqlite3.Error)


class _Format(BaseModel):
    format: int


class Manifest(_Format):
    version: str
    made_at: AwareDatetime
    engine: str
    migrations: list[str]
    key_mark: str
    rows: dict[str, int] = {}  # by table; older backups do not say


@dataclass(frozen=True)
class Opened:
    manifest: Manifest
    database: IO[bytes]
    key: str


def own_folder() -> Path:
    folder = Path(settings.DATA_FOLDER) / "backups"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def new_name(folder: Path, occasion: str = "consilium", *, is_encrypted: bool = False) -> Path:
    return folder / f"{occasion}-{timezone.now():%Y%m%d-%H%M%S-%f}.zip{'.age' if is_encrypted else ''}"


def site_recipients() -> list[Recipient]:
    return encryption.recipients(settings.BACKUP_RECIPIENTS, "CONSILIUM_BACKUP_RECIPIENTS")


def make_before(change: str, *, with_trial: bool = True) -> Path:
    """The copy that is kept before an upgrade or a restore."""
    recipients = site_recipients()
    path = new_name(own_folder(), f"before-{change}", is_encrypted=bool(recipients))
    return make(path, with_trial=with_trial, recipients=recipients)


def make(
    path: Path, *, with_key: bool = True, with_trial: bool = True, recipients: Sequence[Recipient] = ()
) -> Path:
    """The file gets its name only once it has been read back and restored on trial."""
    if path.exists():
        raise Refused(f"{path} exists, and a backup never replaces a file. Give a new name, or a folder.")
    if (connection.vendor == "sqlite" and not snapshots.sqlite_file().exists()) or not schema.applied():
        raise Refused("There is no database to back up. Check CONSILIUM_DATA, or DATABASE_URL.")
    pooler.refuse_undeclared()
    # A disk that is given only encrypted files must not see the scratch copies either.
    workplace = own_folder() if recipients else path.parent
    with writing_whole(path, mode=0o600) as file:
        try:
            keys = _write(file, workplace, recipients, with_key=with_key)
        except sqlite3.OperationalError as error:
            raise Refused(f"The backup {path} was not made: {error}.") from None
        try:
            with _unpacked(file, path, workplace, keys, must_suit=False) as backup:
                if with_trial:
                    prove(backup)
        except Refused as refusal:
            advice = ["If only the trial lacks room or rights, `backup --without-trial` makes one."]
            problem = f"No backup was made, because it could not be restored. {refusal}"
            raise Refused(problem, *(advice if with_trial else [])) from None
    return path


def _write(
    file: IO[bytes], workplace: Path, recipients: Sequence[Recipient], *, with_key: bool
) -> list[Identity]:
    """Returns the keys with which to read it back."""
    if not recipients:
        _pack(file, workplace, with_key=with_key)
        return []
    with tempfile.TemporaryFile(dir=workplace) as plain:
        _pack(plain, workplace, with_key=with_key)
        return [encryption.encrypt(plain, file, recipients)]


def _pack(file: IO[bytes], workplace: Path, *, with_key: bool) -> None:
    with (
        snapshots.empty_copy(workplace) as copy,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        made_at, contents = timezone.now(), snapshots.take(copy)
        manifest = Manifest(
            format=FORMAT,
            version=__version__,
            made_at=made_at,
            engine=connection.vendor,
            migrations=sorted(contents.migrations),
            key_mark=presence.key_mark(),
            rows=contents.rows,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        copy.seek(0)
        with archive.open(DATABASE, "w", force_zip64=True) as packed:
            shutil.copyfileobj(copy, packed)
        if with_key and not os.environ.get("CONSILIUM_SECRET_KEY"):
            archive.writestr(KEY, settings.SECRET_KEY)


def prove(backup: Opened) -> None:
    """Refuse unless it restores, with as many rows in each table as the site had. Nothing is changed."""
    expected = backup.manifest.rows
    try:
        found = snapshots.trial(backup.database, expected)
    except sqlite3.Error as error:
        raise Refused(f"The trial failed: {error}.") from None
    for table, count in expected.items():
        if found.get(table) != count:
            raise Refused(f"The table {table} came back with {found.get(table, 0)} rows, and had {count}.")


def prune(folder: Path, keep: int) -> None:
    """Only what `new_name` named for a routine backup."""
    pattern = f"consilium-{'[0-9]' * 8}-{'[0-9]' * 6}-{'[0-9]' * 6}.zip"
    for path in sorted([*folder.glob(pattern), *folder.glob(f"{pattern}.age")])[:-keep]:
        path.unlink()


@contextmanager
def opened(path: Path, keys: Sequence[Identity] = ()) -> Iterator[Opened]:
    """Unpack a backup, or refuse one that is damaged, or that this installation cannot use."""
    with path.open("rb") as file, _unpacked(file, path, own_folder(), keys, must_suit=True) as backup:
        pooler.refuse_undeclared()
        yield backup


@contextmanager
def _unpacked(
    file: IO[bytes], name: Path, workplace: Path, keys: Sequence[Identity], *, must_suit: bool
) -> Iterator[Opened]:
    with snapshots.empty_copy(workplace) as copy:
        try:
            with _as_zip(file, name, workplace, keys) as archive:
                if must_suit:
                    _require_suitable(archive.read(MANIFEST), name)
                manifest = Manifest.model_validate_json(archive.read(MANIFEST))
                key = archive.read(KEY).decode("ascii") if KEY in archive.namelist() else ""
                with archive.open(DATABASE) as packed:
                    shutil.copyfileobj(packed, copy)
            copy.flush()
            snapshots.check(copy)
        except _DAMAGE:
            raise Refused(f"{name} is damaged, or was not made by `backup`. Nothing was changed.") from None
        yield Opened(manifest, copy, key)


@contextmanager
def _as_zip(
    file: IO[bytes], name: Path, workplace: Path, keys: Sequence[Identity]
) -> Iterator[zipfile.ZipFile]:
    with ExitStack() as stack:
        plain = file
        if encryption.is_encrypted(file):
            plain = stack.enter_context(tempfile.TemporaryFile(dir=workplace))
            encryption.decrypt(file, plain, keys, name)
        yield stack.enter_context(zipfile.ZipFile(plain))


def _require_suitable(text: bytes, path: Path) -> None:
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
