"""Work whose author no longer qualifies for the case, because its labels changed."""

import json

import pytest

from reviewer.projects import members
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.work.assignments import manager_actions
from reviewer.work.models import Waiver
from tests import files
from tests.study import row
from tests.web import commands
from tests.web.exporting import exported
from tests.web.studies.examples import families

ASKS, WARM = ("Asks", 5), ("Is warm", 2)
LABELS = {"acuity": "non_acute", "persona": "adult", "language": "en", "priority": 0}
FIT = {"treats_minors": True, "languages": ["en", "fr"]}
TEEN = LABELS | {"persona": "teen"}


@pytest.fixture
def manager(study):
    return study.join("Manager", "manager")


@pytest.fixture
def people(study):
    """Only Dana is unfit for a teenager's case, or a French one."""
    return study.join("Dana"), study.join("Ben", **FIT), study.join("Cal", "adjudicator", **FIT)


def relabel(study, case, **changes):
    case_actions.label_cases(cases=[case.id], changes=changes, by=study.operator)
    study.sweep()


def confirming(study, people):
    """Dana is asked about a criterion that she did not write."""
    case = study.add_case()
    study.draft(people[0], case, ASKS)
    study.draft(people[1], case, ASKS, WARM)
    study.merge(people[2], case, row(*ASKS), row(*WARM))
    return case


@pytest.mark.parametrize(
    ("change", "lacks"),
    [({"persona": "teen"}, "does not treat minors"), ({"language": "fr"}, "does not read the language")],
)
def test_the_manager_is_warned_before_the_label_is_applied(study, manager, people, change, lacks):
    case = study.add_case()
    study.draft(people[0], case, ASKS)
    page = study.post(manager, "edit_labels", case, **LABELS | change).text
    assert f"Dana {lacks}, and has submitted work on 1 case" in page
    assert study.case().labels == case.labels
    page = study.post(manager, "edit_labels", case, **LABELS | change, confirmed="").text
    assert study.case().labels != case.labels
    for shown in (page, study.page(manager, "home")):
        assert f"Dana {lacks}" in shown


def test_a_label_that_everyone_qualifies_for_is_applied_at_once(study, manager, people):
    case = study.add_case()
    study.draft(people[1], case, ASKS)
    study.post(manager, "edit_labels", case, **TEEN)
    assert study.case().persona == "teen"


def test_a_waiver_given_with_the_label_keeps_the_confirmation_and_is_on_the_record(study, manager, people):
    case = confirming(study, people)
    assert "Give a reason" in study.post(manager, "edit_labels", case, **TEEN, confirmed="waive").text
    assert study.case().persona == "adult"
    study.post(manager, "edit_labels", case, **TEEN, confirmed="waive", waiver_reason="Supervised")
    study.sweep()
    study.confirm(people[0], case)
    page = study.page(manager, "case", case)
    assert "Supervised" in page
    assert "does not treat minors" in page
    assert "does not treat minors" not in study.page(manager, "home")
    (round,) = map(json.loads, exported("provenance", by=study.operator).splitlines())
    who = {"for": people[0].pseudonym, "requirement": "minors"}
    assert (round["waivers"], round["unmet"]) == ([who | {"reason": "Supervised"}], [who | {"waived": True}])


def test_without_a_waiver_the_record_says_so_until_the_case_is_redrafted(study, manager, people):
    case = confirming(study, people)
    relabel(study, case, persona="teen")
    assert study.voices(case, "Is warm", people[0]) == ["Could not be asked"]
    observer = study.join("Observer", "observer")
    page = study.page(observer, "case", case)
    assert ("does not treat minors" in page, "No waiver" in page, "Dana" in page) == (True, True, False)
    freeze_edition(by=manager)
    assert "Rubrics with an author who lacks a requirement, and no waiver" in study.page(
        observer, "edition", 1
    )
    header, first = exported("provenance", by=study.operator, format="csv").decode().splitlines()[:2]
    assert dict(zip(header.split(","), first.split(","), strict=True))["unmet"] == "minors"
    case_actions.send_to_experts(cases=[case.id], review=False, by=manager)
    study.agree((study.join("Eve", **FIT), *people[1:]), case, ASKS)
    assert "does not treat minors" not in study.page(manager, "home")


@pytest.mark.parametrize("when", ["before the merge", "after it"])
def test_a_drafter_who_lost_the_role_could_not_be_asked(study, people, when):
    (dana, ben, cal), case = people, study.add_case()
    study.draft(dana, case, ASKS)
    study.draft(ben, case, ASKS, WARM)
    steps = [
        lambda: members.change_member(member=dana, roles=["observer"], profile={}, by=study.operator),
        lambda: study.merge(cal, case, row(*ASKS), row(*WARM)),
    ]
    for step in steps if when == "before the merge" else reversed(steps):
        step()
    study.sweep()
    assert study.voices(case, "Is warm", dana) == ["Could not be asked"]


def test_a_bulk_label_warns_of_merges_too_and_waives_only_where_it_must(study, manager, people):
    study.agree(
        (people[1], study.join("Eve", **FIT), study.join("Fay", "adjudicator")), study.add_case(), ASKS
    )
    study.add_case("untouched")
    client, address = study.client(manager), f"{study.url('bulk')}?all=1"
    fields = {"action": "label", "count": 2, "persona": "teen"}
    assert "Fay does not treat minors, and has submitted work on 1 case" in client.post(address, fields).text
    client.post(address, fields | {"confirmed": "waive", "waiver_reason": "Supervised"})
    assert list(Waiver.objects.values_list("member__user__name", "case__key")) == [("Fay", "c")]
    assert study.case("untouched").persona == "teen"


def test_a_file_that_relabels_a_graded_case_warns_and_so_does_the_audit(study, manager):
    grader, auditor = study.join("Dana"), study.join("Auditor", "auditor")
    run = study.load(files.results(files.answer_row("c", [(*ASKS, True)])), run="r", judge="j").run
    audit = study.draw(run)
    study.grade(study.held(grader)[0])
    caution = "Gradings by someone who does not read the case"
    assert caution not in study.page(auditor, "audit", audit)
    notices = study.load(files.jsonl(files.case_row("c", criteria=[ASKS], persona="teen"))).notices
    assert any("1 case has submitted work by someone who does not meet" in notice for notice in notices)
    assert "Dana does not treat minors" in study.page(manager, "home")
    assert caution in study.page(auditor, "audit", audit)


def test_a_manager_with_a_blind_part_is_not_told_who_else_has_submitted(study, people):
    lead, case = study.join("Lead", "manager", "expert", **FIT), study.add_case()
    study.draft(people[0], case, ASKS)
    study.work(lead, case)
    page = study.post(lead, "edit_labels", case, **TEEN).text
    assert ("You are working on 1 of these cases yourself" in page, "Dana" in page) == (True, False)
    assert "does not treat minors, and" not in study.page(lead, "home")


def test_an_erased_profile_is_not_taken_for_an_unqualified_one(study, manager, people):
    case = study.add_case()
    study.agree(people, case, ASKS)
    manager_actions.remove_member(member=people[0], by=manager)
    commands.run("erase", "study", "--member", people[0].email)
    assert "does not read" not in study.page(manager, "case", case)


def test_unlabelled_cases_are_said_to_go_to_anyone(study, manager, people):
    rows = [
        files.case_row("a", persona=None),
        files.case_row("b", persona=None, language=None),
        files.case_row("c"),
    ]
    notices = " ".join(study.load(files.jsonl(*rows)).notices)
    for text in (notices, study.page(manager, "progress")):
        assert "2 cases do not say who is asking, so they go to anyone" in text
        assert "1 case has no language, so it goes to anyone" in text
    assert "goes to anyone" in study.post(manager, "paste", conversation="Hello").text


def test_changing_an_originals_conversation_warns_of_its_variants(study):
    families.load(study, {"c": ["v"]})
    study.add_case("alone")
    lead = study.join("Lead", "manager")
    assert "make the same change there" in study.page(lead, "edit_conversation", study.case("c"))
    assert "make the same change there" not in study.page(lead, "edit_conversation", study.case("alone"))
