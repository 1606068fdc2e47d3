"""Making sure that deleted text is gone from the database's files.

SQLite overwrites what it deletes, but old pages stay in its log until that is emptied. It cannot be emptied
while someone reads an older snapshot, as an export does, and to wait for them would keep every writer out.
"""

from django.db import connection, transaction

from reviewer import scratch

PATIENCE = 100  # milliseconds


def clear_journal() -> None:
    """Once the transaction commits. If that is not possible yet, the sweep does it later."""
    transaction.on_commit(scratch.clear_abandoned, robust=True)
    if connection.vendor == "sqlite":
        transaction.on_commit(_try_to_empty, robust=True)


def _try_to_empty() -> None:
    with connection.cursor() as cursor:
        # This does the copying, and takes no write lock.
        is_busy, pages, copied = cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if is_busy or copied < pages:
            return
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {PATIENCE}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
