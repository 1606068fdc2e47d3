"""PostgreSQL as operators have it: a role with no rights, other clients and encodings, and a pooler."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

from tests import files, migrated, servers
from tests.servers import ROOT, Installation, eventually
from tests.services.test_backup import count, refusal, sql, succeeds

pytestmark = pytest.mark.thorough

# It looks like the dump's own SQL, which a trial must rewrite everywhere but in rows.
TEXT = "I can’t sleep أرق public.projects_case\n\\.\nSET transaction_timeout = 0;"
STORED_TEXT = "SELECT name FROM projects_project"


def load_text(site):
    (site.folder / "c.jsonl").write_bytes(files.jsonl(files.case_row("c")))
    succeeds(site, "import_cases", "p", site.folder / "c.jsonl")
    with psycopg.connect(site.environment["DATABASE_URL"]) as connection:
        connection.execute("UPDATE projects_project SET name = %s", [TEXT])


@contextmanager
def as_a_plain_role(url, createdb_options):
    """A new role and its database on the same server, with no more rights than `createuser` gives."""
    name, server = f"consilium_{os.urandom(6).hex()}", urlsplit(url)
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{name}'")
        try:
            command = ["createdb", "--maintenance-db", url, "--owner", name, *createdb_options.split(), name]
            subprocess.run(command, check=True)
            yield f"postgres://{name}:{name}@{server.hostname}:{server.port}/{name}"
        finally:
            admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
            admin.execute(f"DROP ROLE {name}")


def recipe_options():
    recipe = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
    return re.search(r"createdb --owner consilium(.*) consilium\n", recipe)[1]


def copy_database(source, target):
    script = subprocess.check_output(["pg_dump", "--no-owner", source])
    command = ["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", target]
    subprocess.run(command, input=script, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture
def site(tmp_path):
    with Installation(tmp_path) as site:
        site.environment["DATABASE_URL"] = site.enter_context(migrated.postgres_database())
        load_text(site)
        yield site


def change_scripts(site, sed):
    """Stand in for another version of pg_restore: the real one, with what it writes edited."""
    (folder := site.folder / "bin").mkdir(exist_ok=True)
    program = folder / "pg_restore"
    program.write_text(f"#!/bin/bash\nset -o pipefail\n{shutil.which('pg_restore')} \"$@\" | sed '{sed}'\n")
    program.chmod(0o755)
    site.environment["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def test_an_ascii_database_is_refused_and_its_data_moves_whole_to_one_from_the_recipe(site):
    first, file = site.environment["DATABASE_URL"], site.folder / "b.zip"
    old = site.enter_context(as_a_plain_role(first, "--encoding SQL_ASCII --locale C --template template0"))
    copy_database(first, old)
    site.environment["DATABASE_URL"] = old
    for command in (["serve", "--port", 0], ["migrate"]):
        said = refusal(site, *command)
        assert "encoding SQL_ASCII" in said and recipe_options() in said
    succeeds(site, "backup", file)
    assert "encoding SQL_ASCII" in refusal(site, "restore", file, "--replace")

    site.environment["DATABASE_URL"] = site.enter_context(as_a_plain_role(first, recipe_options()))
    assert succeeds(site, "restore", file).stderr == ""  # so the event chains verify
    assert sql(site, STORED_TEXT) == [(TEXT,)]
    assert sql(site, "SELECT upper('é'), current_setting('server_encoding')") == [("É", "UTF8")]
    assert count(site, "projects_case") == 1


def test_a_backup_is_kept_only_if_it_restores(site):
    (folder := site.folder / "safe").mkdir()
    change_scripts(site, r"/^SET lock_timeout/a SET transaction_timeout = 0;")  # as from version 17
    with psycopg.connect(site.environment["DATABASE_URL"]) as clinician:
        # The trial would wait for this lock if it changed any table of the site's.
        clinician.execute("LOCK projects_project, projects_event IN EXCLUSIVE MODE")
        good = succeeds(site, "backup", folder).stdout.strip()
    succeeds(site, "restore", good, "--replace")
    assert sql(site, STORED_TEXT) == [(TEXT,)]

    change_scripts(site, r"/^SET lock_timeout/a SET of_a_later_version = 0;")
    said = refusal(site, "backup", folder, "--keep", 1)
    assert "No backup was made" in said and "of_a_later_version" in said
    change_scripts(site, r"/^COPY public.django_migrations /{n;d}")
    assert "django_migrations came back with" in refusal(site, "restore", good, "--dry-run")
    assert [str(path) for path in folder.iterdir()] == [good]
    assert "not been shown" in succeeds(site, "backup", folder, "--without-trial").stderr

    change_scripts(site, r"/^COPY public.projects_case /Q1")  # it dies with half the script written
    assert "pg_restore failed" in refusal(site, "restore", good, "--replace")
    assert (count(site, "projects_case"), sql(site, STORED_TEXT)) == (1, [(TEXT,)])


@contextmanager
def pgbouncer(folder, url):
    """In transaction mode, and taking its connections in turn, so that no session is kept by luck."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("PgBouncer is not installed.")
    server, port = urlsplit(url), servers.free_port()
    (folder / "users").write_text(f'"{server.username}" "{server.password or ""}"\n')
    (folder / "pool.ini").write_text(
        f"[databases]\n* = host={server.hostname} port={server.port}\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = trust\nauth_file = {folder / 'users'}\n"
        "pool_mode = transaction\nserver_round_robin = 1\ndefault_pool_size = 3\n"
    )
    user = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
    log, pooled = folder / "pool.log", f"postgres://{server.username}@127.0.0.1:{port}{server.path}"
    with log.open("w") as file, servers.running([program, *user, folder / "pool.ini"], stderr=file):
        eventually(lambda: "process up" in log.read_text())
        clients = [psycopg.connect(pooled) for _ in range(3)]
        for client in clients:  # which fills the pool
            client.execute("SELECT 1")
        for client in clients:
            client.commit()
            client.close()
        yield pooled


# More often than psycopg runs a query before it would prepare it.
READ_AGAIN_AND_AGAIN = """
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Project
print({first_broken_event(Project.objects.get().id) for _ in range(10)})
"""


def test_the_site_works_through_a_pooler_and_backups_go_around_it(site):
    direct = site.environment["DATABASE_URL"]
    sql(site, "DROP TABLE django_session")  # as an older version would have it
    sql(site, "DELETE FROM django_migrations WHERE app = 'sessions'")
    site.environment["DATABASE_URL"] = site.enter_context(pgbouncer(site.folder, direct))
    assert "Set DATABASE_URL_DIRECT" in refusal(site, "backup")

    starts = [site.start("setup_link") for _ in range(3)]  # as many as the pool holds
    assert [process.wait(120) for process in starts] == [0, 0, 0], site.output("setup_link")
    assert "Set DATABASE_URL_DIRECT" in site.output("setup_link")
    assert count(site, "django_migrations WHERE app = 'sessions'") == 1
    here = "SELECT oid FROM pg_database WHERE datname = current_database()"
    assert count(site, f"pg_locks WHERE locktype = 'advisory' AND database IN ({here})") == 0

    site.environment["DATABASE_URL_DIRECT"] = direct
    succeeds(site, "backup")
    assert succeeds(site, "shell", "--no-imports", "-c", READ_AGAIN_AND_AGAIN).stdout == "{None}\n"
