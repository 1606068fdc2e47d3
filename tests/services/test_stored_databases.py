"""Every format that was ever released opens whole in this version."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from benchmark.bundles.verification import verify
from tests import migrated
from tests.servers import Installation
from tests.stored.reading import BACKUP_KEY, KEY, figures, rows_of

STORED = Path(__file__).parent.parent / "stored"
EVERY_MODEL = """
from django.apps import apps
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Project
for model in apps.get_models():
    list(model._base_manager.all())
print([first_broken_event(id) for id in [None, Project.objects.get().id]])
"""


each_format = pytest.mark.parametrize("name", [f"format-{number}" for number in range(1, 9)])


def expected_of(name):
    return json.loads((STORED / f"{name}.json").read_text())


def assert_same_figures(site, name):
    found, expected = figures(site), expected_of(name)["figures"]
    assert len(expected) > 100
    assert {key: found.get(key) for key in expected} == pytest.approx(expected)


@each_format
def test_a_stored_database_opens_whole(name, tmp_path):
    expected = expected_of(name)
    site, path = Installation(tmp_path, CONSILIUM_SECRET_KEY=KEY), tmp_path / "data" / "consilium.sqlite3"
    with zipfile.ZipFile(STORED / f"{name}.zip") as backup:
        Path(backup.extract("database", path.parent)).rename(path)

    assert site.run("migrate").returncode == 0
    now = rows_of(path)
    assert {table: now["rows"].get(table) for table in expected["rows"]} == expected["rows"]
    assert now["heads"] == expected["heads"]
    read = site.run("shell", "--no-imports", "-c", EVERY_MODEL)
    assert read.stdout == "[None, None]\n", read.stderr
    assert "projects_event" in expected["sealed"]
    with closing(sqlite3.connect(path)) as database:
        for table in expected["sealed"]:
            with pytest.raises(sqlite3.IntegrityError, match="sealed"):
                database.execute(f"DELETE FROM {table}")
    assert_same_figures(site, name)  # last, because reading a report is itself logged


def test_a_stored_encrypted_backup_restores(tmp_path):
    site = Installation(tmp_path, CONSILIUM_SECRET_KEY=KEY)
    (tmp_path / "key.txt").write_text(BACKUP_KEY)
    done = site.run("restore", STORED / "format-7.zip.age", "--identity", tmp_path / "key.txt")
    assert done.returncode == 0, done.stderr
    assert_same_figures(site, "format-7")


@each_format
def test_a_stored_archive_opens_with_the_same_figures(name, tmp_path):
    site = migrated.installation(tmp_path)
    done = site.run("import_archive", STORED / f"{name}-archive.zip")
    assert done.returncode == 0, done.stderr
    assert_same_figures(site, name)


@each_format
def test_a_stored_bundle_still_verifies(name):
    checks = verify((STORED / f"{name}-bundle.zip").read_bytes()).checks
    assert [check for check in checks if not check.holds] == []
    score = expected_of(name)["figures"]["/audit/corrected_score/value"]
    assert any(f"the corrected score is {score:.3f}" in check.detail for check in checks)


@pytest.mark.parametrize(
    ("name", "said"),
    [("kept", "Kept from answers with the same words"), ("pairs", "which were not drawn")],
)
@pytest.mark.parametrize("number", [5, 8])
def test_a_stored_bundle_with_repeated_answers_still_verifies(number, name, said):
    found = verify((STORED / f"format-{number}-{name}-bundle.zip").read_bytes())
    assert found.holds and said in " ".join([*found.notes, *found.limits])
