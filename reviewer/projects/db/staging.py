"""New rows that are made ready before any lock is taken, and then inserted as fast as the database can."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Model

from reviewer.projects.db import bulk, table_order

CACHE = 256 * 1024  # KiB. With less, SQLite writes an index's pages to its log many times over.


class StagedRows:
    def __init__(self) -> None:
        self._values: dict[type[Model], list[bulk.Values]] = defaultdict(list)
        self._counts: dict[type[Model], int] = {}
        self._are_in_scratch = self._are_inserted = False

    @property
    def are_many(self) -> bool:
        return sum(self._counts.values()) >= bulk.MANY

    def add(self, rows: Iterable[Model]) -> None:
        """They are stored as they are now, so later changes to them are not."""
        for table, alike in groupby(rows, type):
            self._values[table] += bulk.values_of(table, _as_stored(alike))
            self._counts[table] = len(self._values[table])

    @contextmanager
    def in_scratch(self) -> Iterator[None]:
        """On SQLite, move them to a temporary database, from which it copies them
        without Python. That file has no name, so not even a crash leaves it behind."""
        if connection.vendor != "sqlite" or connection.in_atomic_block or not self.are_many:
            yield
            return
        with connection.cursor() as cursor:
            (usual_cache,) = cursor.execute("PRAGMA cache_size").fetchone()
            cursor.execute("ATTACH '' AS scratch")
            try:
                cursor.execute(f"PRAGMA cache_size = -{CACHE}")
                self._fill_scratch(cursor)
                yield
            finally:
                cursor.execute("DETACH scratch")
                cursor.execute(f"PRAGMA cache_size = {usual_cache}")

    def _fill_scratch(self, cursor: Any) -> None:
        cursor.execute("BEGIN DEFERRED")  # which locks only the database that is written to
        try:
            while self._values:
                table, values = self._values.popitem()
                cursor.execute(f"CREATE TABLE {_scratch(table)} ({bulk.column_list(table)})")
                cursor.executemany(bulk.insert_statement(table, into=_scratch(table)), values)
            cursor.execute("COMMIT")
        finally:
            connection.connection.rollback()  # if that failed
        self._are_in_scratch = True

    def insert(self) -> None:
        """Once, however often it is called."""
        if self._are_inserted:
            return
        self._are_inserted = True
        with connection.cursor() as cursor:
            for group in table_order.in_groups(self._counts):
                for table in group:
                    if self._are_in_scratch:
                        into = f'"{table._meta.db_table}" ({bulk.column_list(table)})'
                        cursor.execute(f"INSERT INTO {into} SELECT * FROM {_scratch(table)} ORDER BY rowid")
                    else:
                        cursor.executemany(bulk.insert_statement(table), self._values[table])

    def analyse(self) -> None:
        bulk.analyse_tables(*(table for table, count in self._counts.items() if count >= bulk.MANY))


def _scratch(table: type[Model]) -> str:
    return f'scratch."new_{table._meta.db_table}"'


def _as_stored(rows: Iterable[Model]) -> Iterator[Model]:
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
        yield row
