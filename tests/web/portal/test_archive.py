"""A project leaves as an archive, and arrives whole or not at all."""

import hashlib
import io
import json
import random
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection, models

from benchmark.bundles.verification import verify
from benchmark.providers.calls import Settings, Stopped
from reviewer.audits.exports import bundle as bundle_export
from reviewer.audits.models import Audit
from reviewer.portal.archive import exporter, schema
from reviewer.projects import members
from reviewer.projects.errors import Refused
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Case, Project
from reviewer.runs import endpoints
from reviewer.runs.models import Endpoint, Operation, Shard
from tests import files, migrated, servers
from tests.study import Study
from tests.web.archiving import arrive, finish, leave, packed, start_typing
from tests.web.commands import report, run


def edited(data, change, mend=True):
    """`change` is given the manifest and each table's rows. With `mend`, the hashes are made to fit."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        tables = {
            name: [
                dict(zip(t["columns"], json.loads(line), strict=True))
                for line in archive.open(f"tables/{name}.jsonl")
            ]
            for name, t in manifest["tables"].items()
        }
    change(manifest, tables)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, rows in tables.items():
            lines = (
                json.dumps(list(r.values()), separators=(",", ":"), ensure_ascii=False) + "\n" for r in rows
            )
            archive.writestr(f"tables/{name}.jsonl", body := "".join(lines).encode())
            if mend and rows:
                manifest["tables"][name] = {
                    "columns": list(rows[0]),
                    "rows": len(rows),
                    "sha256": hashlib.sha256(body).hexdigest(),
                }
        archive.writestr("manifest.json", json.dumps(manifest))
    return out.getvalue()


def everything(project):
    """Read straight from the models, not through the archive's own list of columns."""
    found = {}
    for table in schema.tables():
        meta = table.model._meta
        names = [f.attname for f in meta.concrete_fields if not isinstance(f, models.AutoField)]
        names = [name for name in names if name not in ("user_id", "invited_name")]
        found[table.name] = list(table.rows(project).values(*names))
    return found


def test_every_model_is_archived_or_deliberately_left_out():
    archived = {table.model: table for table in schema.tables()}
    ours = [
        m
        for m in apps.get_models(include_auto_created=True)
        if m._meta.app_config.name.startswith("reviewer.")
    ]
    undecided = [m for m in ours if m not in archived and not schema.is_left_out(m._meta.auto_created or m)]
    assert not undecided, "Give it a project, or set is_archived = False."
    for table in archived.values():
        for field in table.fields:
            assert not isinstance(field, models.BinaryField | models.FileField), (
                f"{field} cannot be written yet."
            )
            assert not re.search(r"password|token(?!s)|encrypted|api_key", field.name), (
                f"{field} looks secret."
            )
            if field.is_relation and field is not schema.ENDPOINT:
                target = archived.get(field.related_model)
                assert target and target.has_ids, f"{field} points to a row whose id does not travel."


def test_every_row_figure_and_receipt_survives(study):
    finish(study)
    rows, figures = (
        everything(study.project.id),
        [report("study", "--audit", "audit"), report("study", "--run", "run")],
    )
    data = leave(study)
    assert not Case.objects.exists()
    project = arrive(data).project
    now = everything(project.id)
    assert now["projects.event"].pop()["action"] == "archive.imported"
    assert now == rows
    assert [report("study", "--audit", "audit"), report("study", "--run", "run")] == figures
    assert first_broken_event(project.id) is None
    bundle = bundle_export.export_bundle(audit=Audit.objects.get(), by=members.operator(project))
    assert verify(bundle, list(figures[0]["receipts"].values())).holds


@pytest.mark.thorough
def test_it_moves_to_postgresql_and_back(committed_study, tmp_path):
    study, (there, back) = committed_study, (tmp_path / "there.zip", tmp_path / "back.zip")
    start_typing(study, finish(study))
    figures = report("study", "--audit", "audit")
    fingerprint = run("export", "study", "archive", "--output", there)[0].strip()
    assert there.stat().st_mode & 0o077 == 0
    leave(study)
    with migrated.postgres_database() as url:
        other = migrated.installation(tmp_path, DATABASE_URL=url if connection.vendor == "sqlite" else "")
        done = other.run("import_archive", there, "--expect", fingerprint, "--connect-people")
        assert done.returncode == 0, done.stderr
        assert re.search(r"first@study.test\thttp://\S+", done.stdout)
        assert json.loads(other.run("report", "study", "--audit", "audit", "--json").stdout) == figures
        assert other.run("export", "study", "archive", "--output", back).returncode == 0
    run("import_archive", back)
    assert report("study", "--audit", "audit") == figures
    bundle = bundle_export.export_bundle(
        audit=Audit.objects.get(), by=members.operator(Project.objects.get())
    )
    assert verify(bundle, list(figures["receipts"].values())).holds


def test_work_goes_on_while_it_is_written_and_is_not_in_it(committed_study, monkeypatch):
    study, write = committed_study, exporter._write
    study.add_case("before")

    def add():
        try:
            study.add_case("during")
        finally:
            connection.close()

    def interrupted(table, *arguments):
        if table.model is Project:
            with ThreadPoolExecutor(1) as pool:
                pool.submit(add).result()
        return write(table, *arguments)

    monkeypatch.setattr(exporter, "_write", interrupted)
    arrive(leave(study))
    assert [case.key for case in Case.objects.all()] == ["before"]


def test_an_archive_from_before_a_field_or_a_model_existed_opens(study):
    study.add_run(2)

    def age(manifest, tables):
        for case in tables["projects.case"]:
            del case["priority"], case["due"], case["theme"], case["tags"]
        del tables["audits.gate"], manifest["tables"]["audits.gate"]

    arrive(edited(leave(study), age))
    assert list(Case.objects.values_list("priority", "due", "theme", "tags")) == [(0, None, "", [])] * 2


def test_what_is_altered_or_newer_is_refused_and_leaves_nothing(study):
    finish(study)
    neighbour = Study("neighbour")
    theirs = neighbour.add_run(1)
    data, counts = leave(study), {}

    def count():
        return {model: model._base_manager.count() for model in apps.get_models(include_auto_created=True)}

    def cell(table, column, value, index=0):
        return lambda manifest, tables: tables[table][index].update({column: value})

    counts = count()
    for change, message in [
        (lambda m, t: m.update(version=schema.VERSION + 1, tables=None) or t.clear(), "newer Consilium"),
        (lambda m, t: m.update(product_version="999.0"), "newer Consilium"),
        (lambda m, t: t["projects.project"][0].update(colour="red"), "newer Consilium"),
        (lambda m, t: t.update({"projects.user": [{"is_admin": True}]}), "newer Consilium"),
        (lambda m, t: t.pop("runs.verdict"), "not those that its manifest lists"),
        (lambda m, t: m.pop("head"), "manifest cannot be read"),
        (cell("projects.event", "action", "other", 4), "log breaks at event 5"),
        (lambda m, t: t["projects.event"].pop(), "log breaks"),
        (lambda m, t: m.update(events=m["events"] - 1, head=t["projects.event"][-2]["hash"]), "log breaks"),
        (cell("audits.grade", "value", "unsure"), "not those that its log recorded"),
        (cell("audits.ruling", "failure", ""), "not those that its log recorded"),
        (lambda m, t: t["runs.answer"].pop(), "points to one that is missing"),
        (lambda m, t: t["projects.case"].append(t["projects.case"][0]), "rows that clash"),
        (cell("rubrics.rubricentry", "points", 0), "the database refuses"),
        (cell("projects.case", "position", "first"), "case.jsonl:1 has no usable “position”"),
        (cell("projects.case", "key", "k" * 201), "no usable “key”"),
        (cell("projects.member", "project", str(neighbour.project.id)), "no usable “project”"),
        (cell("projects.member", "roles", 5), "roles cannot be read"),
        (cell("projects.event", "project", None), "no usable “project”"),
        (cell("runs.judge_runs", "run", str(theirs.id)), "into another project"),
        (cell("work.slot", "subject", str(theirs.id)), "into another project"),
        (cell("runs.judge", "panel", [theirs.judges.get().id.hex]), "into another project"),
    ]:
        with pytest.raises(Refused, match=message):
            arrive(edited(data, change))
        assert count() == counts, message
    with pytest.raises(Refused, match=r"runs\.verdict\.jsonl does not match its hash"):
        arrive(edited(data, cell("runs.verdict", "explanation", "Changed"), mend=False))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        fingerprint = hashlib.sha256(archive.read("manifest.json")).hexdigest()
    with pytest.raises(Refused, match="fingerprint"):
        arrive(edited(data, cell("runs.verdict", "explanation", "Changed")), expect=fingerprint)
    assert arrive(data, expect=fingerprint.upper()).project.slug == "study"


def test_damaged_bytes_and_limits_end_in_clean_refusals(study, monkeypatch):
    study.add_run(1)
    data, dice = leave(study), random.Random(1)
    for broken in (b"", b"not a zip", data[:-30], files.jsonl(files.case_row("c"))):
        with pytest.raises(Refused, match="not a zip file"):
            arrive(broken)
    for _ in range(60):
        at = dice.randrange(len(data) - 200)
        with pytest.raises(Refused):
            arrive(data[:at] + dice.randbytes(200) + data[at + 200 :])
    for limit, message in (("MAX_BYTES", "2 GB"), ("MAX_UNPACKED", "20 GB"), ("MAX_ROW", "256 MB")):
        with monkeypatch.context() as patch, pytest.raises(Refused, match=message):
            patch.setattr(schema, limit, 100)
            arrive(data)
    assert not Project.objects.exists()


def test_a_known_project_or_a_taken_name_is_never_overwritten(study, tmp_path):
    path = tmp_path / "a.zip"
    path.write_bytes(packed(study))
    with pytest.raises(CommandError, match="here already"):
        run("import_archive", path, "--slug", "new")
    leave(study)
    Study()
    with pytest.raises(CommandError, match="Another project is called"):
        run("import_archive", path)
    assert "Dry run" in run("import_archive", path, "--slug", "new", "--dry-run")[0]
    assert Project.objects.count() == 1
    run("import_archive", path, "--slug", "new")
    assert Project.objects.get(slug="new").id == study.project.id


@pytest.mark.parametrize("is_known_here", [True, False])
def test_operations_arrive_paused_and_no_key_or_address_is_taken_on_trust(study, is_known_here):
    address = {"provider": "openai", "base_url": f"http://127.0.0.1:{servers.free_port()}/v1"}
    old = Endpoint.objects.create(name="Old", key_variable="SECRET_NAME", encrypted_key="SECRET", **address)
    fields = {"project": study.project, "run": study.add_run(1), "concurrency": 1}
    operation = Operation.objects.create(
        purpose="answers", endpoint=old, state="running", spent=1.5, **fields
    )
    Shard.objects.create(project=study.project, operation=operation, number=0, seats=4)
    data = leave(study)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert b"SECRET" not in b"".join(map(archive.read, archive.namelist()))
    old.delete()
    here = is_known_here and Endpoint.objects.create(name="Here", **address)
    notices = " ".join(arrive(data).notices)
    operation = Operation.objects.get()
    assert (operation.state, operation.spent, Shard.objects.get().seats) == ("paused", 1.5, 0)
    assert "now paused: 1" in notices and ("has no endpoint" in notices) != is_known_here
    if here:
        assert operation.endpoint == here
    else:
        with pytest.raises(Stopped):
            endpoints.provider_at(operation.endpoint, Settings("model", max_tokens=1))
        assert endpoints.for_command(**address, concurrency=None, per_minute=None) != operation.endpoint
