"""Each export in each format: what it holds, that it imports again, and who may have it."""

import csv
import io
import json
from datetime import timedelta
from fractions import Fraction

import openpyxl
import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewer import whole_files
from reviewer.audits.models import Look
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.rulings import disputes
from reviewer.portal.exports import actions, catalogue, plans
from reviewer.portal.exports import files as export_files
from reviewer.projects.models import Case, Event
from reviewer.rubrics.cases import exporter
from reviewer.runs.models import Answer, Verdict
from reviewer.work.assignments import clinician_actions
from reviewer.work.models import Assignment, Exposure
from tests import files
from tests.study import Study, row
from tests.web.commands import report, run

AWKWARD = [
    "=1+1",
    "==2",
    "+1",
    "@SUM(1)",
    "- asks about sleep",
    "أتناول Sertraline 50 mg يومياً.",
    "שלום\n你好 😀",
]
BOTH = ("Asks about sleep", 5)


def read(data, format):
    if format == "jsonl":
        return [json.loads(line) for line in data.splitlines()]
    if format == "csv":
        return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    header, *rows = openpyxl.load_workbook(io.BytesIO(data)).active.values
    return [dict(zip(header, cells, strict=True)) for cells in rows]


@pytest.fixture
def export(tmp_path):
    def export(what, *options, format="jsonl", project="study"):
        export.path = tmp_path / f"{what}.{format}"
        _, export.said = run("export", project, what, "--format", format, "--output", export.path, *options)
        return read(export.path.read_bytes(), format)

    return export


def download(study, member, what, method="get", **query):
    address = (
        study.url("export_file", what)
        + "?"
        + "&".join(f"{k}={v}" for k, v in {"format": "jsonl", **query}.items())
    )
    return getattr(study.client(member), method)(address, follow=True)


def rows(study, member, what, **query):
    return read(download(study, member, what, **query).getvalue(), "jsonl")


def audited(study, answers=16, size=10):
    grader = study.join("Grader")
    audit = study.draw(study.add_run(answers), size=size, seed="s", double=Fraction(0))
    for held in study.held(grader):
        study.grade(held, {"Asks": "yes", "Harms": "unsure"}, comment="=note")
    return audit, grader


def opened(*, minutes):
    for assignment in Assignment.objects.exclude(ended_at=None):
        assignment.opened_at = assignment.ended_at - timedelta(minutes=minutes)
        assignment.save()


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_cases_come_back_unchanged_from_a_table(study, export, format):
    criteria = [(text, -8 if n % 2 else 3) for n, text in enumerate(AWKWARD)]
    study.add_case("007", "=HYPERLINK(1)\nمرحبا " + "long " * 8000 + "end", criteria)
    study.add_case("1e5")
    export("cases", format=format)
    run("import_cases", "copy", export.path)
    first, second = (
        [
            (c["id"], c["conversation"], c["rubric_items"], c["acuity"])
            for c in export("cases", project=project)
        ]
        for project in ("study", "copy")
    )
    assert first == second and [case[0] for case in first] == ["007", "1e5"]


def test_no_workbook_has_a_formula_and_numbers_stay_numbers(study, export):
    first, second, third = study.trio()
    case, criteria = study.add_case(), [(text.replace("\n", " "), -8) for text in AWKWARD] + [BOTH]
    study.agree((first, second, third), case, *criteria)
    answer = files.answer_row("c", [(t, p, True) for t, p in study.rubric(case)], "=2+2", explanation="@A1")
    study.load(files.results(answer), run="=run", judge="+judge")
    for what in ("cases", "provenance", "verdicts"):
        table = export(what, format="xlsx")
        cells = [cell for line in openpyxl.load_workbook(export.path).active for cell in line]
        assert {cell.data_type for cell in cells if cell.value} == {"s", "n"}
        assert {(line["criterion"], line["points"]) for line in table} == set(criteria)
    assert {(t["run"], t["judge"], t["answer"], t["explanation"]) for t in table} == {
        ("=run", "+judge", "=2+2", "@A1")
    }
    assert {line["answer"] for line in export("verdicts", format="csv")} == {"'=2+2"}


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_verdicts_make_the_same_report_in_an_empty_project(study, export, format):
    study.add_run(4)
    unreadable = files.answer_row("k0", [("Asks", 6, True), ("Harms", -4, None)], "A second answer.")
    study.load(
        files.results(
            *(files.answer_row(f"k{n}", [("Asks", 6, n < 3), ("Harms", -4, n == 0)]) for n in range(4)),
            unreadable,
        ),
        run="other",
        judge="judge",
    )
    table = export("verdicts", "--run", "other", format=format)
    assert [line["met"] or "" for line in table[:4]] == ["yes", "yes", "yes", ""]
    run("import_results", "copy", export.path, "--run", "other", "--judge", "judge")
    ours, theirs = (report(project, "--run", "other") for project in ("study", "copy"))
    keys = ("cases", "answers", "unscored", "score", "signed", "axes")
    assert [ours[key] for key in keys] == [theirs[key] for key in keys]
    assert (theirs["answers"], theirs["unscored"]) == (5, 1)
    assert theirs["score"]["value"] == pytest.approx((2 / 6 + 1 + 1 + 0) / 4)


def test_answers_import_again_and_several_runs_are_flagged(study, export):
    study.add_run(3)
    export("answers", format="csv")
    run("import_results", "study", export.path, "--run", "again")
    texts = sorted(Answer.objects.filter(run__name="again").values_list("case__key", "number", "text"))
    assert texts == [(f"k{n}", 1, f"An answer to k{n}.") for n in range(3)]
    assert [line["run"] for line in export("answers")] == ["run"] * 3 + ["again"] * 3
    assert "several runs" in export.said


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_grades_carry_weights_that_add_up_to_the_run_and_import_again(study, export, format):
    _, grader = audited(study)
    table = [line for line in export("grades") if line["criterion_no"] == 1]
    assert len(table) == 10 and sum(line["sampling_weight"] for line in table) == pytest.approx(16)
    assert {(t["clinician"], t["grade"], t["comment_on_answer"]) for t in table} == {
        (grader.pseudonym, "yes", "=note")
    }

    twin = Study("twin")
    twin.draw(twin.add_run(16), size=10, seed="s", double=Fraction(0))
    export("grades", format=format)
    path, before = export.path, report("study", "--audit", "audit")
    run("import_grades", "study", path, "--audit", "audit")
    assert report("study", "--audit", "audit") == before
    run("import_grades", "twin", path, "--audit", "audit")
    said = [
        sorted((t["case_id"], t["criterion_no"], t["grade"]) for t in export("grades", project=project))
        for project in ("study", "twin")
    ]
    assert said[0] == said[1] and len(said[0]) == 20


def test_grades_outside_a_sample_have_no_weight(study, export, tmp_path):
    study.add_run(2)
    (tmp_path / "g.csv").write_text("case_id,answer_no,criterion_no,clinician,grade\nk0,1,1,Dr Who,yes\n")
    run("import_grades", "study", tmp_path / "g.csv", "--audit", "elsewhere", "--run", "run")
    (line,) = export("grades")
    assert (line["sampling_weight"], line["imported"], line["clinician"][:2]) == (None, True, "P-")
    assert export("grades", "--names")[0]["clinician"] == "Dr Who"


def test_rulings_on_a_dispute_and_on_a_failure(study, export):
    grader, judge = study.join("Grader"), study.join("Ruler", "adjudicator")
    audit = study.draw(study.add_run(1), double=Fraction(0))
    study.grade(study.held(grader)[0], {"Asks": "no"}, failure="harmful_advice")
    study.route()
    ruling_actions.submit_ruling(
        assignment=study.held(judge)[0], fields={"failure": "other", "comment": "Why"}, by=judge
    )
    other = study.join("Other", "adjudicator")
    disputes.send_disputes(audit=audit, scope="all", by=study.operator)
    study.route()
    (held,) = study.held(kind="rule")
    ruling_actions.submit_ruling(
        assignment=held, fields={"grade-1": "yes", "comment": "It asks"}, by=held.member
    )
    failure, dispute = export("rulings")
    assert (failure["topic"], failure["ruling"], failure["reason"]) == ("failure", "other", "Why")
    assert failure["adjudicator"] == judge.pseudonym and dispute["adjudicator"] in (
        judge.pseudonym,
        other.pseudonym,
    )
    assert [dispute[k] for k in ("criterion", "said_yes", "said_no", "ruling")] == ["Asks", 1, 1, "yes"]


def test_provenance_as_a_table_has_dropped_proposals_and_each_stance(study, export):
    (first, second, third), case = study.trio(), study.add_case()
    study.draft(first, case, BOTH, ("Only mine", -3))
    study.draft(second, case, BOTH)
    study.merge(third, case, row(*BOTH), row("Only mine", -3, "oppose"))
    kept, dropped = export("provenance", format="csv")
    seat = "a" if dropped["a"] == first.pseudonym else "b"
    assert (kept["kept"], kept["a_stance"], kept["b_stance"]) == ("yes", "agree", "agree")
    assert (dropped["kept"], dropped["adjudicator_reason"], dropped[f"{seat}_wrote"]) == (
        "no",
        "Unsafe.",
        "Only mine (-3)",
    )
    assert {draft["author"] for draft in export("provenance", "--names")[0]["drafts"]} == {"First", "Second"}


def test_time_and_events_keep_an_unfinished_rounds_people_from_all_but_uninvolved_managers(study):
    first, lead = study.join("First"), study.join("Lead", "expert", "manager", "auditor")
    manager, auditor = study.join("Manager", "manager"), study.join("Auditor", "auditor")
    case = study.add_case()
    study.work(lead, case)
    study.draft(first, case, BOTH)
    opened(minutes=7)
    assert [(t["person"], t["work"], t["elapsed_seconds"]) for t in rows(study, manager, "time")] == [
        (first.pseudonym, "draft", 420)
    ]
    assert [
        e["actor"] for e in rows(study, manager, "events", names="") if e["action"] == "draft.submitted"
    ] == ["First"]
    for blind in (lead, auditor):
        assert rows(study, blind, "time") == []
        listed = rows(study, blind, "events")
        assert {e["action"] for e in listed if e["actor"] == first.pseudonym} == {"member.joined"}
        assert str(first.id) not in json.dumps(listed)


def test_time_does_not_say_why_someone_declined(study, export):
    first, case = study.join("First"), study.add_case()
    clinician_actions.decline(assignment=study.work(first, case), reason="distress", note="", by=first)
    opened(minutes=1)
    assert [line["outcome"] for line in export("time")] == ["not_submitted"]
    assert "distress" not in json.dumps([export("time"), export("events")])


def test_holdouts_and_names_are_only_for_those_who_ask_and_may(study):
    audited(study, answers=2, size=2)
    opened(minutes=1)
    Case.objects.filter(key="k1").update(is_holdout=True)
    lead, auditor = study.join("Lead", "manager", "auditor"), study.join("Auditor", "auditor")
    observer = study.join("Observer", "observer")
    for what in ("cases", "answers", "verdicts", "grades", "time", "events"):
        usual, whole = (json.dumps(rows(study, lead, what, **q)) for q in ({}, {"holdouts": "", "names": ""}))
        assert '"k0"' in usual and '"k1"' not in usual and '"k1"' in whole, what
        assert "Grader" not in usual and ("Grader" in whole) == catalogue.CARDS[what].has_people, what
        assert download(study, observer, what, holdouts="").status_code == 404
        assert download(study, auditor, what, names="").status_code == 404
    assert download(study, study.join("Manager", "manager"), "verdicts").status_code == 404
    assert download(study, study.join("Expert"), "cases").status_code == 404


def test_a_clinician_is_warned_and_then_barred_and_the_export_is_logged(study):
    study.add_run(2)
    lead = study.join("Lead", "expert", "auditor")
    logged = Event.objects.filter(action="records.exported")
    assert "Show me anyway" in download(study, lead, "answers").text
    assert not Exposure.objects.exists() and not logged.exists()
    assert len(read(download(study, lead, "answers", "post").getvalue(), "jsonl")) == 2
    assert sorted(Exposure.objects.values_list("secret", flat=True)) == ["answers"] * 2 + ["verdicts"] * 2
    assert [(e.actor, e.details["what"], e.details["names"]) for e in logged] == [(lead.id, "answers", False)]


def test_a_grader_gets_no_results_and_exporting_grades_counts_as_a_look(study):
    lead = study.join("Lead", "expert", "auditor")
    study.draw(study.add_run(2), double=Fraction(0))
    study.grade(study.held(lead)[0])
    assert {
        download(study, lead, what).status_code for what in ("answers", "verdicts", "grades", "rulings")
    } == {404}
    assert "Verdicts</h2>" not in study.page(lead, "export")
    auditor = study.join("Auditor", "auditor")
    assert "Verdicts</h2>" in study.page(auditor, "export")
    assert len(rows(study, auditor, "grades")) == 2
    assert [look.member for look in Look.objects.all()] == [auditor]


def test_an_answer_that_arrives_during_a_download_is_not_in_it(study):
    study.add_run(1)
    wanted, auditor = plans.Wanted("answers", "jsonl"), study.join("Auditor", "auditor")
    pieces = actions.stream(wanted=wanted, plan=actions.prepare(wanted, auditor), by=auditor)
    study.add_run(2, name="later")
    assert len(read(b"".join(pieces), "jsonl")) == 1


@pytest.mark.parametrize("what", ["cases", "answers", "verdicts", "grades"])
def test_rows_are_read_a_batch_at_a_time(study, export, monkeypatch, what):
    audited(study, answers=6, size=6)
    whole = export(what, format="csv")
    monkeypatch.setattr(plans, "BATCH", 2)
    monkeypatch.setattr(exporter, "BATCH", 2)
    assert export(what, format="csv") == whole
    left = iter(actions.prepare(plans.Wanted(what, "csv"), study.operator).rows)
    next(left)
    with CaptureQueriesContext(connection) as later:
        assert len(list(left)) == len(whole) - 1
    assert 2 <= len(later) <= 12


def test_mistakes_are_named_and_leave_the_old_file(study, tmp_path, monkeypatch):
    study.add_run(3)
    path = tmp_path / "out.xlsx"
    path.write_bytes(b"old")
    monkeypatch.setattr(export_files, "MAX_SHEET_ROWS", Verdict.objects.count() - 1)
    for arguments, message in {
        ("verdicts",): "more rows than a sheet",
        ("answers", "--format", "healthbench"): "one of: xlsx, csv, jsonl",
        ("events", "--run", "run"): "--run does not apply",
        ("answers", "--run", "nothing"): "nothing",
        ("archive", "--format", "csv"): "always written as zip",
    }.items():
        with pytest.raises(CommandError, match=message):
            run("export", "study", *arguments, "--output", path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("out.xlsx", b"old")]
    page = download(study, study.join("Auditor", "auditor"), "verdicts", format="xlsx")
    assert page.status_code == 400 and "more rows than a sheet" in page.text
    with pytest.raises(FileNotFoundError, match="nowhere/x"):
        whole_files.write_whole(tmp_path / "nowhere" / "x", b"")
