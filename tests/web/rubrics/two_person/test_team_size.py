"""Warning a team that is too small, and what the choice does to rounds under way."""

import re

import pytest

from reviewer.projects.errors import NotPermitted
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.models import Draft, Round
from reviewer.rubrics.rounds import team_size
from reviewer.work.assignments import clinician_actions
from tests import files
from tests.study import row, sheet
from tests.web import commands

BOTH = ("Asks about sleep", 5)
LABEL = "Two clinicians, no third-party adjudication"


@pytest.fixture
def two(study):
    """A team of two, in a project that still asks for three."""
    return study.join("Lead", "expert", "manager"), study.join("Colleague")


def open_protocols():
    return dict(Round.objects.filter(ended_at=None).values_list("case__key", "protocol"))


def ways_out(study, page):
    return [f'href="{study.url(name)}"' in page for name in ("invite", "team_size")]


def test_a_manager_is_offered_both_ways_out_before_anyone_drafts(study, two):
    lead, colleague = two
    shortage, advice = study.load(files.jsonl(files.case_row("c"))).notices
    assert shortage == "1 English case needs a third qualified clinician; 2 qualify."
    assert "invite a third, or choose" in advice
    study.route()
    for page in (
        study.page(lead, "home"),
        study.page(lead, "progress"),
        study.page(lead, "case", study.case()),
    ):
        assert ways_out(study, page) == [True, True]
    assert "until a third clinician joins" in study.page(colleague, "home")


@pytest.mark.parametrize("way", ["invite", "choose"])
def test_either_way_out_ends_the_warning(study, two, way):
    lead, colleague = two
    study.add_case()
    if way == "invite":
        study.join("Third", "adjudicator")
    else:
        study.post(lead, "team_size", clinicians="2")
    study.sweep()
    assert not re.search(
        "third (qualified )?clinician", study.page(lead, "home") + study.page(colleague, "home")
    )
    assert open_protocols() == {"c": "confirmed" if way == "invite" else "two_person"}


def test_a_larger_team_is_warned_of_the_cases_that_only_two_can_take(study):
    lead = study.join("Lead", "manager")
    study.join("Third", "adjudicator")
    for name in "AB":
        study.join(name, languages=["en", "ar"])
    study.add_case("en")
    assert ways_out(study, study.page(lead, "progress"))[1] is False
    study.add_case("ar", language="ar")
    assert ways_out(study, study.page(lead, "progress")) == [True, True]


def test_the_choice_reaches_loaded_cases_and_keeps_what_was_typed(study, two):
    case = study.add_case()
    held = study.work(two[1], case)
    clinician_actions.autosave(assignment=held, content=sheet(BOTH), revision=0, tab="t", by=two[1])
    study.use_two()
    assert study.work(two[1], case).content["lines"][0]["text"] == BOTH[0]
    study.agree_as_pair(two, case, BOTH)
    assert (study.rubric(case), Round.objects.count()) == ([BOTH], 1)


def test_a_round_with_a_submitted_draft_keeps_its_protocol(study, two):
    begun, _ = study.add_case("begun"), study.add_case("fresh")
    study.draft(two[1], begun, BOTH)
    page = study.post(two[0], "team_size", clinicians="2").text
    assert open_protocols() == {"begun": "confirmed", "fresh": "two_person"}
    assert "keep their number of clinicians: 1." in page
    assert "Start them again with two" in page
    study.draft(two[0], begun, BOTH)
    study.merge(study.join("Third", "adjudicator"), begun, row(*BOTH))
    assert not begun.rubrics.get().is_two_person


def test_starting_again_hands_each_drafter_their_own_text(study, two):
    case = study.add_case()
    for drafter in two:
        study.draft(drafter, case, BOTH, (f"By {drafter.name}", 2))
    study.post(two[0], "team_size", clinicians="2", restart="on")
    assert {held.member.name: held.content["lines"][1]["text"] for held in study.held(kind="draft")} == {
        "Lead": "By Lead",
        "Colleague": "By Colleague",
    }
    assert (open_protocols(), Draft.objects.count()) == ({"c": "two_person"}, 2)
    study.agree_as_pair(two, case, BOTH)
    assert study.rubric(case) == [BOTH]


def test_drafts_that_have_been_read_finish_as_they_began(study):
    pair, case = study.pair(), study.add_case()
    for drafter in pair:
        study.draft(drafter, case, BOTH)
    matcher, _ = study.lot(case)
    study.page(matcher, "match", study.work(matcher, case))
    study.add_case("fresh")
    study.use_two(False, restart=True)
    assert open_protocols() == {"c": "two_person", "fresh": "confirmed"}
    study.merge(matcher, case, row(*BOTH))
    assert case.rubrics.get().is_two_person


def test_going_back_to_three_needs_an_adjudicator_again(study):
    pair, case = study.pair(), study.add_case()
    study.use_two(False)
    study.agree((*pair, study.join("Third", "adjudicator")), case, BOTH)
    assert not case.rubrics.get().is_two_person


def test_a_case_that_was_withdrawn_meanwhile_follows_the_choice_when_restored(study, two):
    case = study.add_case()
    case_actions.withdraw_case(case=case, reason="Later", by=study.operator)
    study.use_two()
    case_actions.restore_case(case=case, by=study.operator)
    study.agree_as_pair(two, case, BOTH)
    assert study.rubric(case) == [BOTH]


def test_saving_other_settings_leaves_the_choice_alone(study, two):
    study.use_two()
    form = study.client(two[0]).get(study.url("settings")).context["form"]
    fields = {field.name: field.value() for field in form if field.value() not in (None, False)}
    assert "Settings saved." in study.post(two[0], "settings", **fields, protocol="confirmed").text
    study.project.refresh_from_db()
    assert study.project.protocol == "two_person"


def test_only_a_manager_chooses_and_only_two_or_three(study, two):
    with pytest.raises(NotPermitted):
        team_size.choose_team_size(two_person=True, by=two[1])
    assert "Choose two clinicians or three." in study.post(two[0], "team_size", clinicians="1").text


def test_a_command_can_choose_two(study, two, tmp_path):
    (path := tmp_path / "cases.jsonl").write_bytes(files.jsonl(files.case_row("c")))
    assert LABEL in commands.run("import_cases", "study", path)[1]
    commands.run("import_cases", "study", path, "--two-clinicians", "--dry-run")
    assert open_protocols() == {"c": "confirmed"}
    assert "third" not in commands.run("import_cases", "study", path, "--two-clinicians")[1]
    assert open_protocols() == {"c": "two_person"}


def test_a_third_is_asked_for_only_when_there_are_two(study):
    manager = study.join("Manager", "manager")
    study.add_case()
    for name in ("One", "Two"):
        assert "Invite a third clinician" not in study.page(manager, "home")
        study.join(name, "expert", "adjudicator")
    assert "Invite a third clinician" in study.page(manager, "home")
