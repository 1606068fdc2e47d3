"""Backups that cannot be used, and the choice of which to delete."""

import json
import zipfile
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from pyrage import encrypt, x25519

from reviewer.portal.ops import backups

STORED = Path(__file__).parents[2] / "stored" / "format-1.zip"


def altered(path, database=None, **changes):
    with zipfile.ZipFile(STORED) as old, zipfile.ZipFile(path, "w") as new:
        manifest = json.loads(old.read("backup.json")) | {"engine": connection.vendor} | changes
        new.writestr("backup.json", json.dumps(manifest))
        new.writestr("database", database or old.read("database"))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_bytes(STORED.read_bytes()[:-200]), "damaged"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "not made by `backup`"),
        (lambda path: altered(path, database=b"something else" * 100), "damaged|pg_restore failed"),
        (lambda path: altered(path, format=2), "newer version"),
        (lambda path: altered(path, migrations=["a_new_app.0001_initial"]), "newer version"),
        (
            lambda path: altered(path, engine="postgresql" if connection.vendor == "sqlite" else "sqlite"),
            "import_archive",
        ),
    ],
)
def test_a_backup_that_cannot_be_used_is_refused_before_the_database_is_touched(make, message, tmp_path):
    make(tmp_path / "b.zip")
    with pytest.raises(CommandError, match=message):  # this test has no database to touch
        call_command("restore", tmp_path / "b.zip", "--replace")


def test_mistakes_with_keys_are_named_and_no_key_is_repeated(tmp_path):
    secret, key, file = x25519.Identity.generate(), tmp_path / "key", tmp_path / "b.zip.age"
    key.write_text(f"# a comment\n{secret}\n")
    (tmp_path / "public").write_text(str(secret.to_public()))
    file.write_bytes(encrypt(STORED.read_bytes(), [secret.to_public()])[:-1])
    for arguments, message in [
        (["backup", "--encrypt-to", str(secret)], "takes public keys"),
        (["restore", file], "Give --identity"),
        (["restore", file, "--identity", tmp_path / "public"], "takes a file from `age-keygen`"),
        (["restore", file, "--identity", key], "is damaged"),
    ]:
        with pytest.raises(CommandError, match=message) as refusal:
            call_command(*arguments)
        assert str(secret) not in str(refusal.value)


def test_a_backup_replaces_no_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(CommandError, match="never replaces"):
        call_command("backup", tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_only_the_oldest_routine_backups_are_deleted(tmp_path):
    routine = [
        f"consilium-2030010{n}-020000-000000.zip{end}" for n, end in enumerate([".age", "", ".age"], 1)
    ]
    others = ["before-upgrade-20200101-020000-000000.zip", "consilium-mine.zip"]
    for name in routine + others:
        (tmp_path / name).touch()
    backups.prune(tmp_path, 2)
    assert {path.name for path in tmp_path.iterdir()} == {*routine[1:], *others}
