"""Reading many tables as they stood at one moment, without holding anyone up."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction


@contextmanager
def one_moment() -> Iterator[None]:
    """A transaction that reads one snapshot and takes no lock. The database refuses any write in it."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        connection.ensure_connection()
        sqlite = connection.connection
        usual, connection.transaction_mode = connection.transaction_mode, "DEFERRED"
        sqlite.execute("PRAGMA query_only = ON")
        try:
            with transaction.atomic():
                yield
        finally:
            connection.transaction_mode = usual
            if connection.connection is sqlite:  # or it was lost, and the next one starts afresh
                sqlite.execute("PRAGMA query_only = OFF")
