"""The search for leaks, where criteria are shared: in the library, in suggestions and in objections."""

import re

import pytest

from reviewer.projects import members
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.shared import sets
from tests import files
from tests.library import EVERY, draft_opposing, review, run_jobs, stand, write
from tests.study import row
from tests.web import calling, crawling

pytestmark = pytest.mark.once

BOTH = ("Asks about sleep", 5)


def seen_by(study, member, *markers):
    client = study.client(member)
    sent = " ".join(crawling.everything_sent(client, address) for _, address in crawling.open_to(member))
    return {marker for marker in markers if marker in sent}


def test_a_drafter_is_offered_the_library_and_their_own_lines_and_nothing_else(study):
    first, second, third = study.trio()
    newcomer = study.join("Newcomer")
    warm = stand(study, "STANDING", 3)
    write(study, "SHARED", 4)
    study.agree((first, second, third), study.add_case("done"), ("OTHERRUBRIC", 5))
    study.add_case("imported", criteria=[("IMPORTED", 5)])
    study.draft(newcomer, study.add_case("earlier"), ("OWNLINE", 2))
    case = study.add_case()
    draft_opposing(study, first, case, {warm: "OBJECTION"}, ("COLLEAGUE", 5))
    study.work(newcomer, case)
    markers = ("STANDING", "SHARED", "OWNLINE", "OTHERRUBRIC", "IMPORTED", "COLLEAGUE", "OBJECTION")
    assert seen_by(study, newcomer, *markers) == {"STANDING", "SHARED", "OWNLINE"}


def test_an_objection_and_a_recurring_draft_line_stay_hidden_until_the_rubric_is_final(study):
    first, second, third = study.trio()
    manager = study.join("Manager", "manager", "auditor")
    warm, case = stand(study, "Is warm", 3), study.add_case()
    draft_opposing(study, first, case, {warm: "OBJECTION"}, BOTH, ("Also asks", 2))
    study.draft(second, case, BOTH)
    for key in "ab":
        study.draft(first, study.add_case(key), ("RECURS", 5))
    study.work(third, case)
    assert seen_by(study, third, "OBJECTION") == {"OBJECTION"}
    study.merge(third, case, row(*BOTH), row("Also asks", 2))
    for member in (second, manager):
        assert seen_by(study, member, "OBJECTION", "RECURS", "so left out") == set()
    study.confirm(second, case)
    assert seen_by(study, manager, "OBJECTION", "RECURS") == {"OBJECTION"}


def test_a_manager_who_redrafts_a_case_cannot_read_its_old_rubric_through_the_library(study):
    lead = study.join("Lead", "manager", "expert")
    case = study.add_case(criteria=[("PROMOTED", 5), ("UNSHARED", 4)])
    write(study, "PROMOTED", 5, source=case)
    assert seen_by(study, lead, "PROMOTED", "UNSHARED") == {"PROMOTED", "UNSHARED"}
    case_actions.send_to_experts(cases=[case.id], review=False, by=study.operator)
    study.work(lead, case)
    study.work(lead, study.add_case("other"))
    assert seen_by(study, lead, "PROMOTED", "UNSHARED") == set()


def test_a_grader_finds_a_standing_criterions_points_on_no_page(study):
    lead = study.join("Lead", "manager", "auditor", "expert")
    second, third = study.join("Second"), study.join("Third", "adjudicator")
    write(study, "Names a dose", -7, EVERY)
    chosen = sets.send_for_agreement(by=study.operator)
    for drafter in (lead, second):
        review(study, drafter, chosen)
    study.merge(third, chosen, row("Names a dose", -7))
    run_jobs()
    graded = study.add_case("graded")
    for case in (graded, study.add_case("other")):
        study.agree((lead, second, third), case, BOTH)
    study.work(lead, study.add_case("drafting"))

    api = calling.Api(lead)

    def pages_with_the_points():
        client, points = study.client(lead), re.compile(r'>[-−]7<|"points": ?-7|,-7,|"importance": 7')
        sent = [(name, crawling.everything_sent(client, address)) for name, address in crawling.open_to(lead)]
        sent += [(call[0], calling.everything_sent(api, *call)[1]) for call in calling.calls(study.project)]
        return {name for name, text in sent if points.search(text)}

    assert {
        "shared_criteria",
        "case",
        "draft",
        "submitted",
        "provenance",
        "list_cases",
    } <= pages_with_the_points()
    answer = files.answer_row("graded", [(*BOTH, True), ("Names a dose", -7, False)])
    members.set_paused(member=second, paused=True, by=study.operator)
    study.draw(study.load(files.results(answer), run="run", judge="judge").run)
    assert study.held(lead, kind="regrade")
    assert pages_with_the_points() == set()
