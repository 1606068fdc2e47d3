"""A first start runs every migration, so that one which writes data is never skipped."""

import pytest

from tests.servers import Installation

pytestmark = pytest.mark.thorough

START = """
from django.db.migrations import Migration
from django.db.migrations.loader import MigrationLoader
from reviewer.portal.ops import database

ran, apply = set(), Migration.apply
Migration.apply = lambda self, *a, **k: ran.add((self.app_label, self.name)) or apply(self, *a, **k)
database.prepare()
print(len(ran) > 5, set(MigrationLoader(None).graph.nodes) - ran)
"""


def test_a_first_start_runs_every_migration(tmp_path):
    done = Installation(tmp_path).run("shell", "--no-imports", "-c", START)
    assert done.stdout == "True set()\n", done.stderr
