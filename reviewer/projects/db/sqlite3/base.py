from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    def _start_transaction_under_autocommit(self) -> None:
        """Close the cursor even if the write lock never came.

        Django leaves it in the error's traceback, and so to the garbage collector, which runs in any thread.
        Closing it there waits for this connection, which may by then be waiting for that thread's write lock.
        """
        with self.cursor() as cursor:
            cursor.execute(f"BEGIN {self.transaction_mode or ''}")  # type: ignore[attr-defined]
