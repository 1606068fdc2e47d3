"""A first start makes its tables from the models. They must be the ones that the migrations make."""

import sqlite3
from contextlib import closing

import pytest

from tests.servers import Installation

pytestmark = pytest.mark.thorough

INDEX = "SELECT group_concat(coalesce(name, '?')) FROM pragma_index_info(i.name)"
LAYOUT = [
    'SELECT t.name, c.name, c.type, c."notnull", c.pk FROM sqlite_master t, pragma_table_info(t.name) c',
    'SELECT t.name, k."from", k."table", k."to" FROM sqlite_master t, pragma_foreign_key_list(t.name) k',
    f'SELECT t.name, i."unique", i.partial, ({INDEX}) FROM sqlite_master t, pragma_index_list(t.name) i',
    "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'",
    "SELECT app, name FROM django_migrations",
    "SELECT app_label, model FROM django_content_type",
]


def layout(folder, *commands):
    folder.mkdir()
    for command in commands:
        done = Installation(folder).run(*command)
        assert done.returncode == 0, done.stderr
    with closing(sqlite3.connect(folder / "data" / "consilium.sqlite3")) as database:
        return [set(database.execute(query)) for query in LAYOUT]


def test_a_first_start_makes_the_tables_that_the_migrations_make(tmp_path):
    start = ["shell", "-c", "from reviewer.portal import database; database.prepare()"]
    direct, replayed = layout(tmp_path / "direct", start), layout(tmp_path / "replayed", ["migrate"], start)

    assert all(replayed)
    assert [a ^ b for a, b in zip(direct, replayed, strict=True)] == [set()] * len(LAYOUT)
