"""Every format that was ever released opens whole in this version."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.servers import Installation
from tests.stored.reading import KEY, figures, rows_of

STORED = Path(__file__).parent.parent / "stored"
EVERY_MODEL = """
from django.apps import apps
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Project
for model in apps.get_models():
    list(model._base_manager.all())
print([first_broken_event(id) for id in [None, Project.objects.get().id]])
"""


@pytest.mark.parametrize("name", ["format-1"])
def test_a_stored_database_opens_whole(name, tmp_path):
    expected = json.loads((STORED / f"{name}.json").read_text())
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
    found = figures(site)  # last, because reading a report is itself logged
    assert len(expected["figures"]) > 100
    assert {key: found.get(key) for key in expected["figures"]} == pytest.approx(expected["figures"])
