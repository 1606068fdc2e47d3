"""What a killed backup, restore or export leaves is gone by the time that anything has been erased."""

import signal

import pytest

from tests import migrated
from tests.services.test_backup import load_a_case, succeeds

pytestmark = pytest.mark.thorough

KILL_AT = """
import os, signal, {module}
from django.core.management import call_command
{module}.{name} = lambda *arguments, **options: os.kill(os.getpid(), signal.SIGKILL)
call_command(*{command!r})
"""


def kill_at(site, function, *command):
    module, _, name = function.partition(":")
    code = KILL_AT.format(module=module, name=name, command=[str(part) for part in command])
    done = site.run("shell", "--no-imports", "-c", code)
    assert done.returncode == -signal.SIGKILL, done.stderr


def test_erasure_reaches_what_killed_commands_left(tmp_path):
    site = migrated.installation(tmp_path, TMPDIR=str(tmp_path / "tmp"))
    for name in ("tmp", "safe"):
        (tmp_path / name).mkdir()
    load_a_case(site)
    backup = tmp_path / "safe" / "b.zip"
    succeeds(site, "backup", backup)

    def everything():
        found = (path for path in tmp_path.rglob("*") if path.is_file())
        return {path for path in found if not path.name.startswith("consilium.sqlite3")}

    before = everything()
    export = "export", "p"
    for function, *command in [
        ("reviewer.portal.ops.snapshots:trial", "backup", tmp_path / "safe"),
        ("os:fsync", *export, "archive", "--output", tmp_path / "safe" / "p.zip"),
        ("openpyxl.writer.excel:ExcelWriter.save", *export, "cases", "--output", tmp_path / "c.xlsx"),
        ("reviewer.portal.ops.snapshots:check", "restore", backup, "--replace"),
    ]:
        left = everything() - before
        kill_at(site, function, *command)
        assert everything() - before and not everything() & left  # each clears up after the last
    succeeds(site, "erase", "p", "--everything", "p")
    assert everything() == before
