"""What must stay the same in a stored database, read with SQL and with the commands that a user has."""

import json
import sqlite3
from contextlib import closing

KEY = "only-for-the-stored-databases"
# It opens only the stored backups.
BACKUP_KEY = "AGE-SECRET-KEY-1FRWLSZ9QMMRDQ3T4F8Y0WY3GRTGGS54X6HER987KG2EHA823R8ES9MJZEA"
AUDIT = "Release check"
PASSING = ("django_", "auth_", "sqlite_", "consilium_cache", "portal_process")


def rows_of(path):
    with closing(sqlite3.connect(path)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        counts = {t: database.execute(f'SELECT count(*) FROM "{t}"').fetchone()[0] for t in tables}
        triggers = database.execute("SELECT DISTINCT tbl_name FROM sqlite_master WHERE type = 'trigger'")
        return {
            "rows": {table: n for table, n in counts.items() if n and not table.startswith(PASSING)},
            "sealed": sorted(table for (table,) in triggers if counts[table]),
            "heads": [
                list(row)
                for row in database.execute("SELECT number, hash FROM projects_chainhead ORDER BY id")
            ],
        }


FIGURES = f"""
import io, json
from django.core.management import call_command
def report(**options):
    call_command("report", "demo", json=True, stdout=(out := io.StringIO()), **options)
    return json.loads(out.getvalue())
print(json.dumps(dict(run=report(run="breezy-bot", judge="thorough-judge"), audit=report(audit="{AUDIT}"))))
"""


def _numbers(value, path=""):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(inner, f"{path}/{key}")
    elif isinstance(value, int | float):
        yield path, value


def figures(site):
    """Every number of a run's report and an audit's, by its path. A later version may add to them."""
    done = site.run("shell", "--no-imports", "-c", FIGURES)
    assert done.returncode == 0, done.stderr
    return dict(_numbers(json.loads(done.stdout)))
