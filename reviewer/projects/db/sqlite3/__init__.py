"""Django's backend for SQLite, with one change: see `base`."""
