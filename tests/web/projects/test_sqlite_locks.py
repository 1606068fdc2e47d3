"""SQLite has one write lock, and a log that a reader can pin. Each test has a database file of its own."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import DEFAULT_DB_ALIAS, OperationalError, connections, transaction
from django.db.utils import load_backend

from reviewer.projects.db.journal import clear_journal
from reviewer.work import tasks

ENGINE = "reviewer.projects.db.sqlite3"


@pytest.fixture
def database(tmp_path, django_db_blocker):
    """Stands in for the site's own."""
    usual = connections[DEFAULT_DB_ALIAS]
    options = {"transaction_mode": "IMMEDIATE", "timeout": 0.01, "init_command": "PRAGMA journal_mode=WAL"}
    settings = usual.settings_dict | {"ENGINE": ENGINE, "NAME": tmp_path / "db", "OPTIONS": options}
    own = connections[DEFAULT_DB_ALIAS] = load_backend(ENGINE).DatabaseWrapper(settings)
    with django_db_blocker.unblock(), closing(own):
        own.cursor().execute("CREATE TABLE notes (text)").close()
        yield own
    connections[DEFAULT_DB_ALIAS] = usual


def other_process(database):
    return closing(sqlite3.connect(database.settings_dict["NAME"], timeout=0, isolation_level=None))


def test_a_wait_for_the_write_lock_that_times_out_leaves_no_cursor_open(database):
    cursors = []

    def remember(execute, sql, parameters, many, context):
        cursors.append(context["cursor"].cursor)
        return execute(sql, parameters, many, context)

    with other_process(database) as writer, database.execute_wrapper(remember):
        writer.execute("BEGIN IMMEDIATE")
        with pytest.raises(OperationalError, match="locked"), transaction.atomic():
            pytest.fail("The lock was taken twice.")
    with pytest.raises(sqlite3.ProgrammingError, match="closed cursor"):
        cursors[0].fetchone()


def test_the_log_is_not_waited_for_while_someone_reads_and_the_sweep_empties_it(database, monkeypatch):
    log, statements = Path(f"{database.settings_dict['NAME']}-wal"), []
    database.connection.set_trace_callback(statements.append)
    with other_process(database) as exporter, database.cursor() as cursor:
        cursor.execute("INSERT INTO notes VALUES ('a secret')")
        exporter.execute("BEGIN")
        exporter.execute("SELECT * FROM notes").fetchall()
        cursor.execute("DELETE FROM notes")
        clear_journal()
        assert b"a secret" in log.read_bytes()
        assert not [statement for statement in statements if "TRUNCATE" in statement]
        exporter.execute("COMMIT")

        monkeypatch.setattr(tasks.jobs, "sweep", lambda: None)
        monkeypatch.setattr(tasks.Project.objects, "values_list", lambda *names, flat: [])
        tasks.sweep()
        assert log.read_bytes() == b""
        assert cursor.execute("PRAGMA busy_timeout").fetchone() == (10,)
