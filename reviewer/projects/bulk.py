"""Writing many rows at once."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import AutoField, Model

MANY = 500


def batches(ids: Sequence[UUID]) -> Iterator[Sequence[UUID]]:
    """Few enough at a time for one statement."""
    return (ids[first : first + 5000] for first in range(0, len(ids), 5000))


def insert(rows: Sequence[Model]) -> None:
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
        cursor.executemany(
            f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})", values
        )  # type: ignore[arg-type]
        if len(rows) >= MANY:
            cursor.execute(f"ANALYZE {table}")
    for row in rows:
        row._state.adding = False


def refresh_statistics() -> None:
    """For tables that grow a row at a time. PostgreSQL does this by itself."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA optimize")
