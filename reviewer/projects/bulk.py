"""Reading and writing many rows at once."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import AutoField, Model, QuerySet

MANY = 500


def batches(ids: Sequence[UUID]) -> Iterator[Sequence[UUID]]:
    """Few enough at a time for one statement."""
    return (ids[first : first + 5000] for first in range(0, len(ids), 5000))


def insert(rows: Sequence[Model], *, unless_present: bool = False) -> None:
    """As `bulk_create`, but with one prepared statement. Rows with a serial id are not told theirs.

    A large insert also refreshes the table's statistics. Without them the planner reads a whole
    project's rows to find a few cases', and the work that follows grows with the square of its size.
    """
    if not rows:
        return
    connection, meta = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    fields = [field for field in meta.concrete_fields if not isinstance(field, AutoField)]
    table, columns = (
        connection.ops.quote_name(meta.db_table),
        ", ".join(f'"{field.column}"' for field in fields),
    )
    prepare = [(field.attname, field.get_db_prep_save) for field in fields]
    values = ([ready(getattr(row, name), connection) for name, ready in prepare] for row in rows)
    with connection.cursor() as cursor:
        statement = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
        statement += " ON CONFLICT DO NOTHING" if unless_present else ""
        cursor.executemany(statement, values)  # type: ignore[arg-type]
        if len(rows) >= MANY and not unless_present:
            cursor.execute(f"ANALYZE {table}")
    for row in rows:
        row._state.adding = False


def refresh_statistics() -> None:
    """For tables that grow a row at a time. PostgreSQL does this by itself."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "sqlite":
        # In a transaction, which waits for the write lock. By itself it fails at once if another has it.
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("PRAGMA optimize")


def raw_rows(rows: "QuerySet[Any, Any]") -> list[Any]:
    """A `values_list` as the driver gives it. Parsing ids is most of the cost of reading many short rows.

    Ids from here can be compared with each other. `as_uuid` makes one usable elsewhere.
    """
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        return list(cursor.fetchall())


def as_uuid(raw: UUID | str) -> UUID:
    return raw if isinstance(raw, UUID) else UUID(raw)
