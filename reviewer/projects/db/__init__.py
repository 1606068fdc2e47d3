"""What every app needs of the database, on SQLite and on PostgreSQL alike.

Start at `triggers`, which keep submitted work from being changed. `prepared` and `bulk` make queries fast,
`snapshot` reads without a lock, and `outages` recognises a database that is away.
"""
