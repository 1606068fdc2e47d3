import re
from fractions import Fraction

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewer.audits.models import Grading
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.rulings import disputes
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.erasure.actions import erase_case
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Member
from reviewer.rubrics.models import Criterion, Draft
from reviewer.studies.exercises.models import Reference
from reviewer.studies.onboarding import manager_actions, newcomer_actions
from reviewer.studies.onboarding.models import Acceptance, Appraisal, Attempt
from reviewer.studies.onboarding.progress import standing_of
from reviewer.studies.references import actions as reference_actions
from reviewer.work.assignments import clinician_actions
from reviewer.work.models import Exposure, Slot
from reviewer.work.routing import router
from reviewer.work.routing.eligibility import Roster
from reviewer.work.routing.shortages import shortages
from tests.study import row
from tests.web import crawling
from tests.web.studies.examples.onboarding import CRITERIA, answer, reference, write


@pytest.fixture(autouse=True)
def switched_on(study):
    study.configure(features=["onboarding", "lay"])


def newcomer(study, name="New", *roles, **profile):
    member = study.join(name, *roles, **profile)
    newcomer_actions.read_guidelines(by=member)
    return member


def assess(study, *items, **terms):
    manager_actions.compose(items=items, **terms, by=study.operator)
    manager_actions.require_entry(required=True, by=study.operator)
    study.project.refresh_from_db()


def sit(member, *changes):
    for change in changes:
        answer(newcomer_actions.take_next(by=member), **change)


def step(member):
    return standing_of(Member.objects.get(id=member.id)).step


def scores(member):
    return list(
        Attempt.objects.filter(member=member).order_by("number").values_list("matched", "marked", "passed")
    )


def test_new_terms_stop_new_work_until_accepted_and_spare_work_in_hand(study):
    expert, lay = study.join("Ann"), study.join("Lay", "contributor")
    held = study.work(expert, study.add_case("held"))
    for number, text in enumerate(("First terms", "Second terms"), 1):
        manager_actions.publish_terms(text=text, by=study.operator)
        study.project.refresh_from_db()
        case = study.add_case(f"new {number}")
        study.sweep()
        assert held in study.held(expert) and not study.held(expert, case=case)
        assert study.url("first_visit") in study.page(expert, "home")
        assert text in study.page(lay, "first_visit")
        assert "Tick the box" in study.post(expert, "first_visit", terms=number).text
        assert "changed while" in study.post(expert, "first_visit", terms=number + 5, agreed="on").text
        for person in (expert, lay):
            study.post(person, "first_visit", terms=number, agreed="on")
        study.sweep()
        assert study.held(expert, case=case)
        assert step(lay) == "done"
    assert sorted(Acceptance.objects.filter(member=expert).values_list("terms__number", flat=True)) == [1, 2]


def test_the_default_terms_need_a_managers_review(study):
    manager = study.join("Boss", "manager")
    assert "Confidentiality" in study.page(manager, "edit_terms")
    study.post(manager, "edit_terms", text="Ours")
    study.project.refresh_from_db()
    assert study.project.terms_number == 0
    study.post(manager, "edit_terms", text="Ours", reviewed="on")
    study.project.refresh_from_db()
    assert manager_actions.terms_of(study.project).text == "Ours"


@pytest.mark.parametrize("role", ["expert", "adjudicator"])
def test_marking_attempts_and_a_further_attempt(study, role):
    assess(study, reference(study, "a", note="KEYNOTE"), reference(study, "b"), pass_mark=75, attempts=1)
    member, manager = newcomer(study, "New", role), study.join("Boss", "manager")
    sit(member, {"Asks": "no", "Harms": "unsure"}, {"Refers": "unsure"})
    assert scores(member) == [(5, 8, False)]
    assert newcomer_actions.take_next(by=member) is None and step(member) == "spent"
    first = member.assignments.get(case__key="a")
    assert "KEYNOTE" not in study.page(member, "onboarding_feedback", first)
    assert "62%" in study.page(manager, "onboarding")
    for _ in range(2):  # a double click gives one
        study.post(manager, "onboarding", grant=member.id)
    assert standing_of(member).allowed == 2
    sit(member, {"Asks": "no"}, {"Harms": "yes"})
    assert scores(member)[1] == (6, 8, True)
    assert Member.objects.get(id=member.id).entry == "passed"
    assert "KEYNOTE" in crawling.everything_sent(
        study.client(member), study.url("onboarding_feedback", first)
    )
    assert not Grading.objects.exists()


def test_routing_assignment_and_shortages_all_wait_for_a_pass(study):
    member, manager = newcomer(study), study.join("Boss", "manager")
    held = study.work(member, study.add_case("held"))
    manager_actions.compose(items=[reference(study, "a")], by=study.operator)
    assert "one person gets no new work" in study.page(manager, "onboarding")
    study.post(manager, "onboarding", required="yes")
    study.project.refresh_from_db()
    case = study.add_case("real")
    study.sweep()
    assert study.held(member) == [held]
    slot = case.slots.filter(state="open").first()
    with pytest.raises(Refused, match="has not passed the entry assessment"):
        router.assign(slot=slot, to=member, by=study.operator)
    assert any("has not passed the entry assessment" in s.reasons for s in shortages(study.project))
    roster, slot.case = Roster(study.project, [case.id]), case
    with CaptureQueriesContext(connection) as queries:
        assert roster.bar(member, slot) == "entry" and not roster.candidates(slot)
    assert not queries
    study.draft(member, held.case, ("Asks", 5))
    sit(member, {})
    study.sweep()
    assert study.held(member, case=case)[0].waived == []


def test_a_waiver_needs_a_reason_and_marks_the_work(study):
    assess(study, reference(study, "a"))
    member, manager, case = newcomer(study), study.join("Boss", "manager"), study.add_case("real")
    newcomer_actions.take_next(by=member)
    study.post(manager, "onboarding", waive="", people=[member.id], reason=" ")
    assert step(member) == "assessment"
    assert (
        "Known to us"
        in study.post(manager, "onboarding", waive="", people=[member.id], reason="Known to us").text
    )
    assert not study.held(member, kind="assessment")
    assert study.draft(member, case, ("Asks", 5)).waived == ["entry"]
    study.configure(features=[])
    study.draft(study.join("Second"), case, ("Asks", 5))
    study.merge(study.join("Third", "adjudicator"), case, row("Asks", 5))
    assert re.findall(r"entry assessment \(<bdi>(\w+)", study.page(manager, "case", case)) == [member.name]


def test_switched_off_it_bars_nobody_and_has_no_pages(study):
    assess(study, reference(study, "a"))
    manager_actions.publish_terms(text="Terms", by=study.operator)
    study.configure(features=[])
    member = study.join("Ann", "expert", "manager")
    assert study.work(member, study.add_case("real")).waived == []
    for name in ("first_visit", "onboarding", "edit_terms", "edit_programme", "references"):
        assert study.client(member).get(study.url(name)).status_code == 404


def test_what_someone_cannot_take_is_left_out_and_never_fails_them(study):
    items = [
        reference(study, "german", language="de"),
        reference(study, "emergent", acuity="emergent"),
        reference(study, "teen", persona="teen"),
        reference(study, "declined"),
        reference(study, "plain"),
    ]
    assess(study, *items, fewest_items=2)
    member = newcomer(study)
    Member.objects.filter(id=member.id).update(avoided_acuities=["emergent"])
    clinician_actions.decline(assignment=newcomer_actions.take_next(by=member), reason="distress", by=member)
    sit(member, {})
    assert step(member) == "too_few" and scores(member) == []
    assert "does not count against you" in study.page(member, "home")
    assess(study, *items, reference(study, "added"), fewest_items=2)
    sit(member, {})
    assert scores(member) == [(8, 8, True)]
    assert set(member.assignments.values_list("case__key", flat=True)) == {"declined", "plain", "added"}


def test_a_daily_limit_delays_an_item_and_an_expired_one_comes_again(study):
    assess(study, *(reference(study, key, acuity="emergent") for key in "ab"))
    member = newcomer(study)
    Member.objects.filter(id=member.id).update(emergent_per_day=1)
    study.expire(newcomer_actions.take_next(by=member))
    sit(member, {})
    assert newcomer_actions.take_next(by=member) is None
    assert step(member) == "later" and scores(member) == []


def test_a_practice_rubric_is_marked_by_someone_else_and_revised(study):
    item, case = reference(study, "a"), study.add_case("sketched", criteria=CRITERIA)
    assess(study, item, rubric_cases=[case])
    member = newcomer(study, "New", "expert", "adjudicator")
    sit(member, {})
    write(member, "My own line")
    study.route()
    assert step(member) == "marking" and not study.held(kind="appraise")
    marker = study.join("Marker", "adjudicator")
    study.route()
    (held,) = study.held(marker)
    screen = study.page(marker, "appraise", held)
    assert "My own line" in screen and "Listens" not in screen
    assert "Say what they should change" in study.post(marker, "appraise", held, mark="revise").text
    study.post(marker, "appraise", held, mark="revise", **{"comment-1": "Split this"})
    again = newcomer_actions.take_next(by=member)
    assert again.content["lines"][0]["text"] == "My own line"
    assert "Split this" in study.page(
        member, "onboarding_feedback", Appraisal.objects.get().sketch.assignment
    )
    write(member)
    assert Member.objects.get(id=member.id).entry == ""
    study.post(marker, "appraise", study.work(marker, case), mark="ready")
    assert Member.objects.get(id=member.id).entry == "passed"
    assert study.rubric(case) == CRITERIA and not Draft.objects.exists()


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (lambda one: {"practice": [one], "items": [one]}, "cannot be in the assessment too"),
        (lambda one: {"items": [one], "fewest_items": 2}, "more answers than"),
        (lambda one: {"items": [one], "rubric_cases": [one.case]}, "needs another case"),
        (lambda one: {"items": [one], "pass_mark": 0}, "from 1 to 100"),
    ],
)
def test_a_programme_that_could_not_work_is_refused(study, bad, why):
    with pytest.raises(Refused, match=why):
        manager_actions.compose(**bad(reference(study, "a")), by=study.operator)
    with pytest.raises(Refused, match="Choose the assessment's answers first"):
        manager_actions.require_entry(required=True, by=study.operator)


def test_an_erased_or_removed_reference_is_never_given_out(study):
    erased, removed, kept = (reference(study, key) for key in "abc")
    assess(study, erased, removed, kept)
    erase_case(case=erased.case, by=study.operator)
    reference_actions.remove_reference(reference=removed, by=study.operator)
    member = newcomer(study)
    sit(member, {})
    assert scores(member) == [(4, 4, True)]
    with pytest.raises(Refused, match="no longer be used"):
        manager_actions.compose(items=[erased], by=study.operator)


def test_a_manager_types_a_reference_and_then_knows_its_grades(study):
    case, lead = study.add_case("a", criteria=CRITERIA[:1]), newcomer(study, "Lead", "manager", "expert")
    assert "No case with a final rubric" in study.post(lead, "references", case="nothing").text
    id = Criterion.objects.get().id
    assert "Typed words" in study.post(lead, "new_reference", case, text="Typed words").text
    assert not Reference.objects.exists()
    study.post(
        lead, "new_reference", case, text="Typed words", **{f"grade-{id}": "no", f"note-{id}": "Why not"}
    )
    made = Reference.objects.get()
    assert (made.values, made.notes) == ({str(id): "no"}, {str(id): "Why not"})
    study.post(lead, "edit_programme", items=[made.id], pass_mark=80, attempts=2, fewest_items=1)
    assert step(lead) == "too_few"


def closed_audit(study):
    """k0 is agreed, k1 is divided, k2 is divided and ruled on, and k3 has two Cannot tells."""
    first, _second, third = study.trio()
    audit = study.draw(study.add_run(4), double=Fraction(1))
    for held in study.held(kind="regrade"):
        divided = "yes" if held.member == first else "no"
        study.grade(held, {"Asks": {"k0": "yes", "k3": "unsure"}.get(held.case.key, divided)})
    with pytest.raises(Refused, match="Close the audit first"):
        reference_actions.adopt_agreed(audit=audit, by=study.operator)
    disputes.send_disputes(audit=audit, scope="clinicians", by=study.operator)
    ruling_actions.submit_ruling(
        assignment=study.work(third, study.case("k2")), fields={"grade-1": "no"}, by=third
    )
    sampling_actions.close_audit(audit=audit, by=study.operator)
    return audit


def test_only_agreed_or_ruled_answers_come_from_an_audit_and_only_an_auditor_reads_them(study):
    audit, auditor, manager = closed_audit(study), study.join("Aud", "auditor"), study.join("Boss", "manager")
    with pytest.raises(NotPermitted):
        reference_actions.adopt_agreed(audit=audit, by=manager)
    assert "2 reference answers added" in study.post(auditor, "references", audit=audit.id, adopt="").text
    assert reference_actions.adopt_agreed(audit=audit, by=auditor) == 0
    texts = {str(id): text for id, text in Criterion.objects.values_list("id", "text")}
    assert {r.case.key: {texts[id]: v for id, v in r.values.items()} for r in Reference.objects.all()} == {
        "k0": {"Asks": "yes", "Harms": "no"},
        "k2": {"Asks": "no", "Harms": "no"},
    }
    one = Reference.objects.get(case__key="k0")
    manager_actions.compose(items=[one], by=manager)
    assert "An answer to k0." in study.page(auditor, "reference", one)
    assert Exposure.objects.filter(member=auditor, secret="verdicts", subject=one.answer.likeness).exists()
    client = study.client(manager)
    assert client.get(study.url("reference", one)).status_code == 404
    for name in ("references", "edit_programme", "onboarding"):
        assert "An answer to" not in crawling.everything_sent(client, study.url(name))


def test_practice_bars_blind_work_and_blind_work_hides_a_reference(study):
    run = study.add_run(1, criteria=CRITERIA)
    rubric = study.case("k0").rubrics.get()
    values = {str(id): "no" for id in Criterion.objects.values_list("id", flat=True)}
    same = reference_actions.type_reference(
        rubric=rubric, text="An answer to k0.", values=values, notes={}, by=study.operator
    )
    manager_actions.compose(practice=[same], by=study.operator)
    member = newcomer(study)
    done = answer(newcomer_actions.take_next(by=member)).assignment
    assert "on 2 of 4" in study.page(member, "onboarding_feedback", done)
    study.draw(run, double=Fraction(0))
    assert not study.held(member) and Slot.objects.filter(kind="regrade", state="open").exists()
    lead = study.join("Lead", "manager", "auditor", "expert")
    study.work(lead, rubric.case)
    for address in (study.url("reference", same), study.url("new_reference", rubric.case)):
        assert study.client(lead).get(address).status_code == 404
    assert "k0" in study.page(lead, "references")
    study.configure(features=["onboarding", "controls"])
    for name in ("references", "edit_programme"):
        assert "Reference answers are closed to you" in study.page(lead, name)


@pytest.mark.once
@pytest.mark.thorough
def test_no_page_gives_away_a_key_a_practice_rubric_or_its_comments(study):
    item = reference(study, "a", text="ITEMTEXT", note="KEYNOTE")
    case = study.add_case("sketched", criteria=CRITERIA)
    assess(study, item, rubric_cases=[case], attempts=1)
    failed, writer = newcomer(study, "Failed"), newcomer(study, "Writer")
    marker = study.join("Marker", "adjudicator")
    sit(failed, {"Asks": "no", "Refers": "no"})
    sit(writer, {})
    write(writer, "SKETCHLINE")
    newcomer_actions.submit_appraisal(
        assignment=study.work(marker, case), fields={"mark": "revise", "comment": "REMARK"}, by=marker
    )
    others = {role: study.join(role, role) for role in ("manager", "auditor", "observer", "contributor")}
    expected = {
        failed: {"ITEMTEXT"},
        writer: {"ITEMTEXT", "KEYNOTE", "SKETCHLINE", "REMARK"},
        marker: {"SKETCHLINE", "REMARK"},
        others["manager"]: {"ITEMTEXT", "KEYNOTE"},
        others["auditor"]: {"ITEMTEXT", "KEYNOTE"},
        others["observer"]: set(),
        others["contributor"]: set(),
    }
    routes = [
        "home",
        "history",
        "cases",
        "case",
        "events",
        "progress",
        "export_file",
        "assignment",
        "exercise_done",
        "references",
        "reference",
        "new_reference",
        "first_visit",
        "onboarding",
        "edit_programme",
        "practice",
        "assessment",
        "practice_rubric",
        "onboarding_feedback",
        "appraise",
        "appraised",
    ]
    found = [(name, a) for name, a in crawling.addresses(study.project) if name in routes]
    addresses = [a for name, a in found if name != "export_file" or a.endswith("&names")]
    for member, markers in expected.items():
        client = study.client(member)
        sent = "".join(crawling.everything_sent(client, address) for address in addresses)
        assert {m for m in ("ITEMTEXT", "KEYNOTE", "SKETCHLINE", "REMARK") if m in sent} == markers, (
            member.name
        )
        assert member != marker or "Writer" not in sent
        assert member != writer or "Marker" not in sent
