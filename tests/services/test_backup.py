"""`backup`, `restore` and upgrades, as real commands on both databases."""

import json
import shutil
import sqlite3
import stat
import subprocess
import zipfile
from contextlib import closing

import psycopg
import pytest

from tests import files, migrated, servers
from tests.servers import Installation, eventually

pytestmark = pytest.mark.thorough

# Each account is written with its event, so a copy that is not of one moment would show.
KEEP_WRITING = """
import itertools, time
from reviewer.projects import events
from reviewer.projects.auth import accounts
for n in itertools.count():
    events.action(accounts.create_user)(email=f"{n}@site.test", name="N", password=None)
    time.sleep(0.01)
"""
NEWER = "INSERT INTO django_migrations (app, name, applied) VALUES ('projects', '9999_later', '2040-01-01')"


def sql(site, statement):
    url, path = site.environment.get("DATABASE_URL"), site.folder / "data" / "consilium.sqlite3"
    connection = (
        psycopg.connect(url, autocommit=True) if url else sqlite3.connect(path, 60, isolation_level=None)
    )
    with closing(connection):
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def count(site, table):
    return sql(site, f"SELECT count(*) FROM {table}")[0][0]


def succeeds(site, *arguments):
    done = site.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done


def refusal(site, *arguments):
    done = site.run(*arguments)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


def load_a_case(site):
    (site.folder / "c.jsonl").write_bytes(files.jsonl(files.case_row("c")))
    succeeds(site, "import_cases", "p", site.folder / "c.jsonl")


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_a_backup_made_during_writes_restores_one_moment_elsewhere_or_in_place(engine, tmp_path):
    (tmp_path / "new").mkdir()
    site = migrated.installation(tmp_path) if engine == "sqlite" else Installation(tmp_path)
    new, file = Installation(tmp_path / "new"), tmp_path / "b.zip"
    with site:
        if engine == "postgres":
            server = site.enter_context(servers.postgres())
            for each, template in ((site, migrated.postgres_template(server)), (new, "template1")):
                each.environment["DATABASE_URL"] = site.enter_context(
                    servers.empty_database(server, template)
                )
        load_a_case(site)
        web, writer = site.start("serve", "--port", 0), site.start("shell", "-c", KEEP_WRITING)
        eventually(lambda: count(site, "projects_user") > 3 and count(site, "portal_process") == 3)
        before = count(site, "projects_user")
        succeeds(site, "backup", file)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert "Still running: beat" in refusal(site, "restore", file, "--replace")
        for process in (web, writer):
            assert process.poll() is None
            process.terminate()
            process.wait()
        last = count(site, "projects_user")

        assert succeeds(new, "restore", file).stderr == ""  # so the event chains verify
        copied = count(new, "projects_user")
        assert before <= copied < last
        assert count(new, "projects_event WHERE project_id IS NULL") == copied
        assert (count(new, "projects_case"), count(new, "portal_process")) == (1, 0)
        assert len({(each.folder / "data" / "secret-key").read_text() for each in (site, new)}) == 1
        with pytest.raises((sqlite3.Error, psycopg.Error), match="sealed"):
            sql(new, "DELETE FROM projects_event")

        sql(site, NEWER)
        sql(site, "CREATE TABLE later (id integer)")
        assert "newer version" in refusal(site, "serve", "--port", 0)
        assert "--replace" in refusal(site, "restore", file)
        assert count(site, "projects_user") == last
        kept = succeeds(site, "restore", file, "--replace").stdout.split()[-1]
        assert count(site, "projects_user") == copied
        with pytest.raises((sqlite3.Error, psycopg.Error), match="later"):
            count(site, "later")
        assert "9999_later" in refusal(site, "restore", kept, "--replace")


def test_an_upgrade_is_backed_up_first_and_a_damaged_database_is_replaced(tmp_path):
    site, backups = Installation(tmp_path), tmp_path / "data" / "backups"
    assert "no database" in refusal(site, "backup")
    load_a_case(site)
    assert not list(backups.iterdir())
    sql(site, "DROP TABLE django_session")  # as an older version would have it
    sql(site, "DELETE FROM django_migrations WHERE app = 'sessions'")

    upgrade = succeeds(site, "setup_link")
    (file,) = backups.iterdir()
    assert str(file) in upgrade.stderr
    assert count(site, "django_session") == 0
    with zipfile.ZipFile(file) as backup:
        assert "sessions.0001_initial" not in json.loads(backup.read("backup.json"))["migrations"]

    (tmp_path / "data" / "consilium.sqlite3").write_bytes(b"damaged" * 1000)
    assert "cannot be used" in refusal(site, "setup_link")
    succeeds(site, "restore", file, "--replace")
    assert (count(site, "projects_case"), count(site, "django_session")) == (1, 0)
    assert next(backups.glob("damaged-*/consilium.sqlite3")).read_bytes() == b"damaged" * 1000


def test_an_encrypted_backup_opens_only_with_its_key_and_also_with_age_itself(tmp_path):
    if not shutil.which("age"):
        pytest.skip("age is not installed.")
    site = migrated.installation(tmp_path)
    load_a_case(site)
    for name in ("key", "other"):
        subprocess.run(["age-keygen", "-o", tmp_path / name], check=True, capture_output=True)
    key, file = tmp_path / "key", tmp_path / "b.zip.age"
    public = subprocess.check_output(["age-keygen", "-y", key], text=True).strip()
    succeeds(site, "backup", file, "--encrypt-to", public)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    subprocess.run(["age", "--decrypt", "-i", key, "-o", tmp_path / "b.zip", file], check=True)
    succeeds(site, "restore", tmp_path / "b.zip", "--dry-run")

    succeeds(site, "erase", "p", "--everything", "p")
    assert "another key" in refusal(site, "restore", file, "--identity", tmp_path / "other")
    succeeds(site, "restore", file, "--identity", key)
    assert count(site, "projects_case") == 1

    site.environment["CONSILIUM_BACKUP_RECIPIENTS"] = public
    kept = succeeds(site, "restore", file, "--identity", key, "--replace").stdout.split()[-1]
    for made in (kept, succeeds(site, "backup").stdout.strip()):
        assert made.endswith(".zip.age")
        assert subprocess.check_output(["age", "--decrypt", "-i", key, made]).startswith(b"PK")
