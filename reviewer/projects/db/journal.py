"""Making sure that deleted text is gone from the database's files."""

from django.db import connection, transaction

from reviewer import scratch


def clear_journal() -> None:
    """SQLite overwrites what it deletes, but old pages stay in its log until that is emptied."""

    def clear() -> None:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    transaction.on_commit(scratch.clear_abandoned, robust=True)
    if connection.vendor == "sqlite":
        transaction.on_commit(clear, robust=True)
