import re
from fractions import Fraction

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.bundles.verification import verify
from reviewer.audits.exports import bundle as bundle_export
from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.grades import sources
from reviewer.audits.models import Counted, Grading, Referral
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.models import Case
from reviewer.studies.controls import placement, reports
from reviewer.studies.exercises.models import Marking
from reviewer.work.assignments import clinician_actions
from reviewer.work.models import Assignment, Ending, Slot
from reviewer.work.people import pay
from reviewer.work.routing.shortages import shortages
from tests.web import crawling
from tests.web.archiving import arrive, leave
from tests.web.audits.test_imported_grades import filled
from tests.web.studies.examples.controls import add_references, held_controls


def planted(study, answers=10, references=3, rate=20, by=None):
    study.configure(features=["controls"])
    add_references(study, references, by)
    placement.set_rate(per_hundred=rate, by=study.operator)
    audit = study.draw(study.add_run(answers), double=Fraction(0))
    placement.plant(study.project)
    return audit


def grade(held, **grades):
    criteria = grade_actions.criteria_for(sources.selection_of(held), held.member)
    fields = {f"grade-{n}": grades.get(criterion.text, "no") for n, criterion in enumerate(criteria, 1)}
    return grade_actions.submit_grades(assignment=held, fields=fields, by=held.member)


def plain(page):
    """Without what differs between any two answers: ids, tokens, the case, the count and the shuffle."""
    page = re.sub(r"[0-9a-f-]{36}|\w{64}|\b[kr]\d+\b|Asks|Harms|\d+ answers to go|\d\d:\d\d", "", page)
    return sorted(page.split())


def test_a_control_looks_like_a_real_answer_from_its_screen_to_its_correction(study):
    expert = study.join("Expert")
    planted(study)
    controls = held_controls(study)
    assert len(controls) == 2
    real = next(held for held in study.held() if held not in controls)
    seen = []
    for held in (real, controls[0]):
        fields = {
            "grade-1": "yes",
            "grade-2": "unsure",
            "flawed-1": "on",
            "comment-2": "Hm",
            "failure": "other",
        }
        pages = [study.page(expert, "regrade", held)]
        for _ in range(2):  # the second time, as if its reply were lost
            assert study.client(expert).post(study.url("regrade", held), fields).status_code == 302
        pages += [study.page(expert, "graded", held), study.post(expert, "correct", held).text]
        (correction,) = study.held(slot__is_personal=True)
        study.post(expert, "regrade", correction, **fields | {"grade-2": "no"})
        pages += [study.page(expert, "graded", one) for one in (held, correction)]
        seen.append([plain(page) for page in pages])
        assert "You have since corrected" in pages[3]
        assert "Flagged as unclear or wrong" in pages[4]
    assert seen[0] == seen[1]
    assert [(line.kind, line.items) for line in pay.lines(study.project)] == [("regrade", 2)]
    assert Referral.objects.get().answer_id == real.group


def test_no_page_or_file_tells_a_grader_even_one_who_manages(study):
    lead = study.join("Lead", "manager", "auditor", "expert")
    planted(study)
    before = study.page(lead, "controls")
    done, waiting = held_controls(study)
    grade(done, Asks="yes")
    assert plain(study.page(lead, "controls")) == plain(before)
    names = {"home", "history", "cases", "case", "events", "export_file", "progress", "worksheet", "controls"}
    names |= {"references", "reference", "regrade", "graded", "exercise_done", "calibrate_grades"}
    client = study.client(lead)
    sent = "".join(
        crawling.everything_sent(client, address)
        for name, address in crawling.addresses(study.project)
        if name in names
    )
    assert "An answer to r" in sent
    assert not any(str(held.slot.subject) in sent or str(held.group) in sent for held in (done, waiting))
    assert not re.search("control|exercise|reference", study.page(lead, "history"), re.IGNORECASE)


def test_controls_enter_nothing_and_the_bundle_verifies(study):
    study.join("Expert")
    audit = planted(study)
    first, second = held_controls(study)
    for held in study.held():
        if held != second:
            grade(held, Harms="yes")
    sampling_actions.close_audit(audit=audit, by=study.operator)
    assert not study.held()
    assert Grading.objects.count() == Counted.objects.count() == 10
    assert not Grading.objects.filter(assignment=first).exists()
    assert "The audit is closed" in study.page(first.member, "graded", first)
    assert all(
        check.holds for check in verify(bundle_export.export_bundle(audit=audit, by=study.operator)).checks
    )


@pytest.mark.parametrize("by_auditor", [False, True])
def test_a_worksheet_carries_controls_there_and_back(study, by_auditor):
    expert = study.join("Expert")
    planted(study)
    data = filled(study.client(expert).post(study.url("worksheet"), {"download": ""}), lambda *_: "No")
    for said in ("24 grades added.", "0 grades added, 24 already here."):
        if by_auditor:
            assert study.load(data, audit="audit").summary == said
        else:
            assert said in study.post(expert, "worksheet", file=SimpleUploadedFile("w.xlsx", data)).text
    assert (Grading.objects.count(), Marking.objects.count()) == (10, 2)


def test_nobody_gets_grades_that_they_made_and_shares_ignore_controls(study):
    maker, other = study.join("Maker", "manager", "expert"), study.join("Other")
    planted(study, answers=20, by=maker)
    first = study.held()
    study.sweep()
    placement.plant(study.project)
    assert study.held() == first
    assert (len(study.held(maker)), len(study.held(other))) == (10, 12)
    assert not held_controls(study, maker)
    declined = held_controls(study)[0]
    clinician_actions.decline(assignment=declined, reason=Ending.EXPERTISE, by=other)
    assert Slot.objects.get(id=declined.slot_id).state == "cancelled"
    assert not shortages(study.project)
    placement.plant(study.project)
    assert len({held.case for held in held_controls(study, other)} - {declined.case}) == 2
    study.configure(features=[])
    placement.plant(study.project)
    assert (len(study.held(maker)), len(study.held(other))) == (10, 10)


def test_a_control_is_not_planted_where_urgency_would_put_it_last(study):
    study.join("Expert")
    planted(study, rate=0)
    Case.objects.filter(key__startswith="k").update(priority=1)
    placement.set_rate(per_hundred=20, by=study.operator)
    placement.plant(study.project)
    assert not held_controls(study)


def test_drift_and_haste_are_marked_only_on_enough_data_and_suspend_nobody(study):
    expert, boss = study.join("Expert"), study.join("Boss", "manager")
    planted(study, answers=60, references=18, rate=30)
    controls = held_controls(study)
    real = [held for held in study.held() if held not in controls]
    for held in controls[:9]:
        grade(held, Asks="yes")
    for held in real[:9]:
        grade(held)
    (standing,) = reports.standings(boss)
    assert (standing.agreement.value, standing.drift.value, standing.haste.value) == (1, None, None)
    for held in controls[9:]:
        grade(held, Harms="yes")
    grade(real[9])
    page = study.page(boss, "controls")
    assert all(text in page for text in ("Agreement has fallen", "Often too fast", "50.0%", "−100.0"))
    Assignment.objects.update(active_seconds=60)
    assert "Often too fast" not in study.page(boss, "controls")
    assert clinician_actions.next_for(expert)


def test_a_project_with_graded_controls_arrives_from_its_archive(study):
    study.join("Expert")
    planted(study)
    for held in study.held():
        grade(held)
    stored = Marking.objects.count(), Grading.objects.count()
    assert all(stored)
    arrive(leave(study))
    assert (Marking.objects.count(), Grading.objects.count()) == stored


def test_cannot_tell_is_no_match_and_declined_controls_are_counted(study):
    expert, boss = study.join("Expert"), study.join("Boss", "manager")
    planted(study, answers=20, references=4, rate=20)
    sure, *unsure, declined = held_controls(study)
    grade(sure, Asks="yes")
    for held in unsure:
        grade(held, Asks="unsure", Harms="unsure")
    clinician_actions.decline(assignment=declined, reason=Ending.EXPERTISE, by=expert)
    page = study.page(boss, "controls")
    assert "33.3%" in page and "100.0%" not in page
    assert "Controls graded: 3. Declined: 1. Grades that match: 2 of 6. “Cannot tell”: 4." in page
