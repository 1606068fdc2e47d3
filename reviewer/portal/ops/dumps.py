"""PostgreSQL's side of a backup: making a dump, trying it, and putting it back, with its own programs."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from django.db import connection

from reviewer.projects.db import triggers
from reviewer.projects.errors import Refused

_COUNT = "rows of "  # begins each line in which a trial reports on a table


def dump(target: IO[bytes], snapshot: str) -> None:
    with _running("pg_dump", "--format=custom", f"--snapshot={snapshot}", _database(), stdout=target):
        pass


def schema_in(source: IO[bytes]) -> str:
    """The schema that holds Consilium's tables. Nothing outside it is restored."""
    _rewind(source)
    with _running("pg_restore", "--list", stdin=source, stdout=subprocess.PIPE) as process:
        listing = process.communicate()[0].decode(errors="replace")
    if not (found := re.search(r"^\d+; \d+ \d+ TABLE DATA (.+) django_migrations ", listing, re.MULTILINE)):
        raise ValueError("The dump does not hold Consilium's tables.")
    return found[1]


def trial(source: IO[bytes], tables: Iterable[str]) -> dict[str, int]:
    """Restore it as temporary tables, count the rows of `tables`, and roll back.

    That needs no right to create a database, locks none of the site's tables, and leaves nothing if killed.
    """
    literal, name = connection.ops.compose_sql, connection.ops.quote_name  # type: ignore[attr-defined]
    counts = [
        literal("SELECT %s, count(*) FROM ", [_COUNT + table]) + f"pg_temp.{name(table)}" for table in tables
    ]
    printed = _restore(source, into="pg_temp", before=[], after=[*counts, "ROLLBACK"])
    return {table: int(n) for table, n in re.findall(rf"^{_COUNT}(.+)\|(\d+)\s*$", printed, re.MULTILINE)}


def put_back(source: IO[bytes]) -> None:
    # Not `pg_restore --clean`, which would leave the tables that a later version has added.
    tables = map(connection.ops.quote_name, connection.introspection.table_names())
    drops = [f"DROP TABLE {table} CASCADE" for table in tables]
    drops.append(f"DROP FUNCTION IF EXISTS {triggers.PREFIX}refuse CASCADE")
    _restore(source, into=_ask("SELECT quote_ident(current_schema())"), before=drops, after=["COMMIT"])


def _restore(source: IO[bytes], *, into: str, before: list[str], after: list[str]) -> str:
    """Run the dump's SQL in one transaction, which only `after` can commit. Returns what was printed."""
    schema = schema_in(source)
    quoted = _ask("SELECT quote_ident(%s)", schema)
    wanted = [f"--schema={schema}", "--no-owner", "--no-privileges", "--no-publications", "--file=-"]
    # Terse, or an error would quote a row.
    options = ["--no-psqlrc", "--quiet", "--no-align", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
    _rewind(source)
    with tempfile.TemporaryFile() as printed:
        with _running("psql", *options, _database(), stdin=subprocess.PIPE, stdout=printed) as psql:
            assert psql.stdin
            with suppress(BrokenPipeError):  # psql has stopped at an error, and says which
                psql.stdin.write(_joined(["BEGIN", "SET client_min_messages = warning", *before]))
                with _running("pg_restore", *wanted, stdin=source, stdout=subprocess.PIPE) as script:
                    assert script.stdout
                    psql.stdin.writelines(_adapted(script.stdout, quoted, into))
                psql.stdin.write(_joined(after))
        printed.seek(0)
        return printed.read().decode(errors="replace")


def _adapted(script: Iterable[bytes], schema: str, into: str) -> Iterator[bytes]:
    """The script, for this server and for the schema `into`. The rows in it pass unchanged."""
    qualifier = re.compile(rb'(?<![\w."])' + re.escape(schema.encode()) + rb"(?=\.)")
    # From version 17, pg_restore writes this setting for any server, and an older one stops at it.
    lacks_setting = _ask("SELECT current_setting('transaction_timeout', true)") is None
    is_in_rows = False
    for line in script:
        if is_in_rows:
            is_in_rows = line.rstrip(b"\r\n") != b"\\."
            yield line
        elif not (lacks_setting and line.startswith(b"SET transaction_timeout ")):
            is_in_rows = line.startswith(b"COPY ") and line.rstrip().endswith(b" FROM stdin;")
            yield qualifier.sub(lambda _: into.encode(), line)


def _joined(statements: Iterable[str]) -> bytes:
    return "".join(f"{statement};\n" for statement in statements).encode()


def _ask(query: str, *values: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return cursor.fetchone()[0]


def _rewind(file: IO[bytes]) -> None:
    """A child process reads from the descriptor's position, which a buffered `seek` may not move."""
    file.flush()
    os.lseek(file.fileno(), 0, os.SEEK_SET)


def _database() -> str:
    from psycopg import conninfo, pq

    understood = {option.keyword.decode() for option in pq.Conninfo.get_defaults()} - {"password"}
    given = connection.get_connection_params()
    return "--dbname=" + conninfo.make_conninfo(**{k: v for k, v in given.items() if k in understood})


@contextmanager
def _running(
    program: str, *arguments: str, stdout: IO[bytes] | int, stdin: IO[bytes] | int = subprocess.DEVNULL
) -> Iterator["subprocess.Popen[bytes]"]:
    """At the end of the block, wait for the program, and refuse if it failed. An error kills it."""
    if not (path := shutil.which(program)):
        raise Refused(f"{program} is not installed. It comes with PostgreSQL's client programs.")
    # Anyone on the machine can read a command line, and only its owner its environment.
    password = connection.get_connection_params().get("password")
    variables = os.environ | ({"PGPASSWORD": password} if password else {})
    with tempfile.TemporaryFile() as errors:
        command = [path, "--no-password", *arguments]
        process = subprocess.Popen(command, env=variables, stdin=stdin, stdout=stdout, stderr=errors)
        try:
            yield process
        except BaseException:
            process.kill()
            raise
        finally:
            for pipe in filter(None, [process.stdin, process.stdout]):
                with suppress(BrokenPipeError):
                    pipe.close()
            process.wait()
        if process.returncode:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()
            if "unsupported version" in said:
                said += ". It must be no older than the pg_dump that made the backup."
            raise Refused(f"{program} failed: {said}")
