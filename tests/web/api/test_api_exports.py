"""The API hands out the catalogue's exports, under the rules of the pages."""

import json
from fractions import Fraction

import pytest

from benchmark.bundles.verification import verify
from reviewer.projects.models import Case, Event
from reviewer.work.models import Exposure
from tests import files
from tests.study import Study
from tests.web.calling import Api


@pytest.fixture
def audit(study):
    grader = study.join("Grader")
    audit = study.draw(study.add_run(3), double=Fraction(0))
    for assignment in study.held(grader):
        study.grade(assignment, comment="Seen")
    return audit


def download(api, what, **query):
    response = api.send("GET", f"/exports/{what}", **query)
    assert response.status_code == 200, response.text
    return response.getvalue()


@pytest.mark.parametrize("what", ["cases", "answers", "verdicts", "grades", "time"])
def test_a_table_is_the_file_that_the_page_gives(study, audit, what):
    auditor = study.join("Auditor", "auditor")
    from_page = study.client(auditor).get(f"/p/study/export/{what}/", {"format": "csv"}).getvalue()

    assert download(Api(auditor, read_only=True), what, format="csv") == from_page
    assert from_page.count(b"\n") > 3
    assert Event.objects.filter(action__endswith=".exported").count() == 2


def test_records_come_as_jsonl_under_pseudonyms(study, audit):
    grades = download(Api(study.join("Lead", "manager", "auditor")), "grades", audit=audit.id)

    assert len([json.loads(line) for line in grades.splitlines()]) == 6  # 3 answers, with 2 criteria each
    assert b"Seen" in grades and b"Grader" not in grades


def test_an_audits_bundle_verifies(study, audit):
    assert verify(download(Api(study.join("Observer", "observer")), "bundle", audit=audit.id)).holds


def test_holdouts_are_left_out_unless_a_role_that_may_asks(study):
    study.load(files.jsonl(files.case_row("open"), files.case_row("private")))
    Case.objects.filter(key="private").update(is_holdout=True)
    auditor, observer = (Api(study.join(role, role)) for role in ("auditor", "observer"))

    assert b"private" not in download(auditor, "cases")
    assert b"private" in download(auditor, "cases", holdouts=True)
    observer.get("/exports/cases", 404, holdouts=True)


def test_a_clinician_must_accept_what_an_export_costs_them(study):
    study.add_run(2)
    clinician = study.join("Both", "expert", "auditor")
    api, seen = Api(clinician), Exposure.objects.filter(member=clinician)

    assert api.get("/exports/verdicts", 409)["error"] == "would_bar"
    assert not seen.exists() and not Event.objects.filter(action="records.exported").exists()
    assert download(api, "verdicts", judge="judge", accept_exposure=True)
    assert seen.filter(secret="verdicts").count() == 2


def test_another_projects_audit_is_not_found(study, audit):
    Api(Study("other").join("Outsider", "auditor")).get("/exports/grades", 404, audit=audit.id)


@pytest.mark.parametrize(
    ("what", "query", "status", "cause"),
    [
        ("archive", {}, 422, "Input should be 'cases'"),
        ("grades", {"names": True}, 422, "no such parameter"),
        ("grades", {"format": "pdf"}, 409, "xlsx, csv, jsonl"),
        ("grades", {"text": True}, 409, "does not take text"),
        ("events", {"judge": "judge"}, 409, "cannot be narrowed by judge"),
        ("verdicts", {"judge": "nobody"}, 409, "judge"),
        ("bundle", {}, 409, "Say which audit"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_its_cause(study, audit, what, query, status, cause):
    failure = Api(study.join("Lead", "manager", "auditor")).get(f"/exports/{what}", status, **query)

    assert cause in failure["problems"][0]["cause"]
    assert not Event.objects.filter(action="records.exported").exists()
