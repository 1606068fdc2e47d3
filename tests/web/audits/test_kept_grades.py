"""Kept grades and unchanged pairs, when work comes in out of order or from a file."""

from fractions import Fraction

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.bundles.verification import verify
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.models import Grading
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.work.models import Slot
from tests import files
from tests.repeats import CRITERIA, decided, grade_all, load_cases, load_run
from tests.web import commands
from tests.web.audits.test_imported_grades import HEADER, filled, table


def work_through(study, member=None):
    study.route()
    while held := study.held(member, kind="regrade"):
        study.grade(held[0], {"Asks": "yes"})
        study.route()


def verifies(study, audit):
    return verify(export_bundle(audit=audit, by=study.operator, with_text=True)).holds


def test_a_grading_that_arrives_from_another_open_audit_bars_its_author_from_the_second_seat(study):
    first = study.join("First")
    load_cases(study, 5)
    study.draw(load_run(study, "v1", 5), name="a1")
    of_v1 = study.held(first)
    audit = study.draw(load_run(study, "v2", 5), name="a2", double=Fraction(1))
    for assignment in of_v1:
        study.grade(assignment)
    study.route()
    assert not study.held(first)
    study.join("Second")
    work_through(study)
    assert [len(item.marks) for item in Evidence(audit).items] == [2] * 5 and verifies(study, audit)


def test_a_worksheet_with_the_same_words_from_two_audits_comes_back(study):
    expert = study.join("Expert")
    load_cases(study, 5)
    audits = [study.draw(load_run(study, name, 5), name=name) for name in ("v1", "v2")]
    data = filled(study.client(expert).post(study.url("worksheet"), {"download": ""}), lambda *_: "Yes")
    for _ in range(2):
        page = study.post(expert, "worksheet", file=SimpleUploadedFile("w.xlsx", data)).text
        assert "grades added" in page
    assert [Evidence(audit).analysis.main.findings.graded for audit in audits] == [5, 5]
    assert all(verifies(study, audit) for audit in audits)


@pytest.mark.parametrize("run", ["v1", "v2"])
def test_an_imported_grade_of_an_unchanged_pair_counts_for_both_halves(study, tmp_path, run):
    load_cases(study, 6)
    baseline = load_run(study, "v1", 6)
    audit = study.draw(load_run(study, "v2", 6), baseline=baseline)
    (tmp_path / "file").write_text(HEADER + table(range(6)))
    for _ in range(2):
        commands.run("import_grades", "study", tmp_path / "file", "--audit", "audit", "--run", run)
    difference = commands.report("study", "--audit", "audit")["difference"]
    assert (difference["graded"], difference["corrected_score"]["value"]) == (6, 0)
    assert not Slot.objects.filter(kind="regrade", state="open") and verifies(study, audit)


def test_an_outside_worksheet_has_an_unchanged_pair_once(study, tmp_path):
    load_cases(study, 6)
    baseline, auditor = load_run(study, "v1", 6), study.join("Auditor", "auditor")
    audit = study.draw(load_run(study, "v2", 6, changed=[0]), baseline=baseline, draws_unchanged=True)
    sheet = study.client(auditor).get(study.url("outside_worksheet", audit))
    (tmp_path / "w.xlsx").write_bytes(filled(sheet, lambda *_: "No", "Dr Z"))
    assert (
        "14 grades added"
        in commands.run("import_grades", "study", tmp_path / "w.xlsx", "--audit", "audit")[0]
    )
    assert commands.report("study", "--audit", "audit")["difference"]["graded"] == 6
    assert verifies(study, audit)


@pytest.mark.once
def test_top_ups_corrections_and_picks_keep_a_bundle_whole(study):
    first, _second = study.join("First"), study.join("Second")
    load_cases(study, 30)
    baseline = load_run(study, "v1", 30, copies=2)
    one = study.draw(baseline, 30, name="a1", double=Fraction(1, 2))
    work_through(study)
    run = load_run(study, "v2", 30, changed=range(10), copies=2)
    audits = [
        study.draw(run, 12, name="alone", double=Fraction(1, 2)),
        study.draw(run, 12, name="pairs", baseline=baseline, draws_unchanged=True, double=Fraction(1, 2)),
        study.draw(run, 10, name="changed", baseline=baseline),
    ]
    for audit in audits:
        for answer in run.answers.filter(case__key__in=["k0", "k20", "k21", "k22"]):
            sampling_actions.pick(audit=audit, answer=answer, by=study.operator)
    work_through(study)
    for grading in Grading.objects.filter(author=first, selection__audit=one)[:5]:
        study.grade(grade_actions.start_correction(assignment=grading.assignment, by=first))
    assert all(verifies(study, audit) for audit in [one, *audits])
    for audit in audits:
        sampling_actions.top_up(audit=audit, size=60, by=study.operator)
    work_through(study)
    assert not Slot.objects.filter(kind="regrade", state="open")
    for audit in [one, *audits]:
        assert not Evidence(audit).analysis.main.findings.ungraded_bounds
        sampling_actions.close_audit(audit=audit, by=study.operator)
        assert verifies(study, audit)


def test_kept_grades_alone_are_no_random_part_of_an_unfinished_audit(study):
    study.join("Expert")
    load_cases(study, 40)
    study.draw(load_run(study, "v1", 40), name="a1")
    grade_all(study)
    run = load_run(study, "v2", 40, changed=range(4))
    study.draw(run, name="a2")
    for is_finished in (False, True):
        assert (
            "may hide what has changed" in commands.run("report", "study", "--audit", "a2")[0]
        ) != is_finished
        assert ("could be in up to" in decided(study, run).requirements[0].reason) == is_finished
        grade_all(study)


@pytest.mark.parametrize(("cases", "copies"), [(2, 1), (40, 2)])
def test_a_run_is_not_called_unchanged_for_the_few_answers_that_have_a_partner(study, cases, copies):
    study.join("Expert")
    load_cases(study, 40)
    load_run(study, "v1", cases)
    verdicts = [(text, points, False) for text, points in CRITERIA]
    rows = [
        files.answer_row(f"k{n}", verdicts, f"{'Worse' if copy or n >= cases else 'Same'} {n}")
        for n in range(40)
        for copy in range(copies)
    ]
    run = study.load(files.results(*rows), run="v2", judge="judge").run
    study.draw(run, 30)
    grade_all(study)
    assert decided(study, run, baseline="v1", allow_partial_run=True).outcome == "not_enough_evidence"


def test_the_second_seat_is_open_to_whoever_graded_another_copy_of_the_words(study):
    first, second = study.join("First"), study.join("Second")
    load_cases(study, 10)
    study.draw(load_run(study, "v1", 10, copies=4), name="a1")
    work_through(study)
    audit = study.draw(load_run(study, "v2", 10, copies=4), name="a2", double=Fraction(1))
    work_through(study)
    assert Evidence(audit).graders == {first.id: 40, second.id: 40}
