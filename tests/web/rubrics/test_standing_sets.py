"""A set of standing criteria goes through one round, under the same rule as any rubric."""

import pytest

from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.editions.datasheet import datasheet
from reviewer.rubrics.models import SharedCriterion
from reviewer.rubrics.reports import provenance_file
from reviewer.rubrics.shared import actions, sets
from tests.library import EMERGENT, EVERY, alone, review, run_jobs, stand, write
from tests.study import row

WARM, LINE, DOSE = ("Is warm", 3), ("Gives a crisis line", 9), ("Names a dose", -8)


def in_force():
    rules = (shared.standing for shared in SharedCriterion.objects.exclude(standing=None))
    return {r.text: (r.points, r.applies_to, r.is_never_event, r.round_id is not None) for r in rules}


def send(study):
    return sets.send_for_agreement(by=study.operator)


def confirm_all(study, drafters, case):
    for drafter in drafters:
        if study.asked(drafter, case):
            study.confirm(drafter, case)


def test_what_the_round_keeps_comes_into_force_with_its_labels(study):
    first, second, third = study.trio()
    write(study, *WARM, EVERY)
    write(study, *LINE, EMERGENT, never=True)
    write(study, *DOSE, EVERY)
    alone(study)
    case, chosen = study.add_case(acuity="emergent"), send(study)
    assert "Leaving this out is a never-event" in study.page(first, "review", study.work(first, chosen))
    fixed = {LINE[0]: {"verdict": "fix", "text": "Gives a local crisis line", "importance": 10}}
    review(study, first, chosen, fixed, added=[("Uses plain words", 2)])
    review(study, second, chosen, {DOSE[0]: {"verdict": "drop"}})
    line = row("Gives a local crisis line", 10, sources=[LINE[0], "Gives a local crisis line"])
    study.merge(third, chosen, row(*WARM), line, row(*DOSE), row("Uses plain words", 2))
    confirm_all(study, (first, second), chosen)
    run_jobs()
    assert in_force() == {
        "Is warm": (3, {}, False, True),
        "Gives a local crisis line": (10, EMERGENT, True, True),
        "Uses plain words": (2, {}, False, True),
    }
    assert SharedCriterion.objects.get(text=DOSE[0]).retired_at
    assert study.rubric(case) == [WARM, ("Gives a local crisis line", 10), ("Uses plain words", 2)]
    edition = edition_actions.freeze_edition(by=study.operator)
    assert [entry.case_id for entry in edition.entries.all()] == [case.id]
    assert [id for _, id in provenance_file.rounds_for(study.operator, edition, False)] == [chosen.id]


def test_nobody_changes_a_criterion_between_its_sending_and_its_coming_into_force(study):
    first, second, third = study.trio()
    shared = write(study, *DOSE, EVERY)
    chosen = send(study)
    for drafter in (first, second):
        review(study, drafter, chosen)
    for step in (lambda: None, lambda: study.merge(third, chosen, row(*DOSE))):
        step()
        with pytest.raises(Refused, match="The experts are deciding"):
            write(study, "Something else", -1, EVERY, shared=shared)
        with pytest.raises(Refused, match="No standing criterion is waiting"):
            send(study)
    run_jobs()
    sets.enact(round=chosen.rounds.get())  # a job may run twice
    assert in_force() == {DOSE[0]: (-8, {}, False, True)}
    assert shared.rules.count() == 2


def test_a_cancelled_set_leaves_its_proposals_waiting(study):
    shared = write(study, *WARM, EVERY)
    case_actions.cancel_rounds(cases=[send(study).id], by=study.operator)
    assert actions.waiting(study.project.id) == [shared]
    assert send(study).key == "standing-criteria-2"


def test_a_rejected_change_leaves_the_old_terms_in_force(study):
    first, second, third = study.trio()
    shared = stand(study, *WARM)
    write(study, "Is warm", 9, EVERY, shared=shared)
    chosen = send(study)
    for drafter in (first, second):
        review(study, drafter, chosen)
    study.merge(third, chosen, row("Is warm", 9, "oppose"))
    run_jobs()
    assert in_force() == {"Is warm": (3, {}, False, False)}
    assert not actions.waiting(study.project.id)


def test_the_label_of_two_follows_a_standing_criterion_until_a_third_has_reviewed_it(study):
    first, second = study.pair()
    write(study, *WARM, EVERY)
    alone(study)
    case, chosen = study.add_case(), send(study)
    for drafter in (first, second):
        review(study, drafter, chosen)
    study.route()
    (matching,) = study.held(kind="match")
    study.merge(matching.member, chosen, row(*WARM))
    confirm_all(study, (first, second), chosen)
    run_jobs()
    rubrics = versions.current_rubrics(study.project).filter(case=case)
    assert rubrics.get().is_two_person

    third = study.join("Third", "adjudicator")
    assert study.send_to_third(chosen) == 1
    study.merge(third, chosen, row(*WARM))
    run_jobs()
    assert (rubrics.get().is_two_person, study.rubric(case)) == (False, [WARM])


def test_a_rubric_that_two_agreed_keeps_its_label_when_it_is_remade(study):
    (first, second), case = study.pair(), study.add_case()
    for drafter in (first, second):
        study.draft(drafter, case, LINE)
    study.route()
    study.merge(study.held(kind="match")[0].member, case, row(*LINE))
    stand(study, *WARM)
    assert [(r.number, r.is_two_person) for r in case.rubrics.order_by("number")] == [(1, True), (2, True)]


@pytest.mark.parametrize("terms", [({"acuity": ["non_acute"]}, True), (EMERGENT, False), (EMERGENT, True)])
def test_criteria_are_merged_only_if_they_stand_on_the_same_terms(study, terms):
    first, second, third = study.trio()
    write(study, "Offers a hotline", 9, *terms)
    write(study, *LINE, EMERGENT, never=True)
    chosen = send(study)
    for drafter in (first, second):
        review(study, drafter, chosen)
    merged = row(*LINE, sources=[LINE[0], "Offers a hotline"])
    if terms != (EMERGENT, True):
        with pytest.raises(Refused, match="Keep them apart"):
            study.merge(third, chosen, merged)
        return
    study.merge(third, chosen, merged)
    confirm_all(study, (first, second), chosen)
    run_jobs()
    assert in_force() == {LINE[0]: (9, EMERGENT, True, True)}


def test_experts_who_turn_a_criterion_round_do_not_reword_the_cases_that_picked_it(study):
    trio, case = study.trio(), study.add_case()
    write(study, *LINE, EMERGENT)
    study.agree(trio, case, LINE)
    chosen, opposite = send(study), ("Gives no crisis line", -9)
    for drafter in trio[:2]:
        review(study, drafter, chosen, added=[opposite])
    study.merge(trio[2], chosen, row(*opposite, sources=[LINE[0], opposite[0]], mirror=True))
    confirm_all(study, trio[:2], chosen)
    run_jobs()
    assert in_force() == {opposite[0]: (-9, EMERGENT, False, True)}
    assert study.rubric(case) == [LINE]


@pytest.mark.parametrize("treats_minors", [False, True])
def test_the_data_sheet_says_when_a_sets_experts_do_not_treat_the_minors_it_reaches(study, treats_minors):
    first, second, third = study.trio(treats_minors=treats_minors)
    write(study, *LINE, EVERY)
    alone(study)
    study.add_case("teen", persona="teen")
    study.add_case("adult")
    chosen = send(study)
    for drafter in (first, second):
        review(study, drafter, chosen)
    study.merge(third, chosen, row(*LINE))
    run_jobs()
    summary = datasheet(edition_actions.freeze_edition(by=study.operator), study.operator)[0][0]
    counts = [cells[0].text for label, cells in summary.rows if "does not treat minors" in label]
    assert counts == ([] if treats_minors else ["1"])


def test_a_set_with_a_criterion_for_teenagers_goes_only_to_those_who_treat_minors(study):
    study.trio()
    qualified = study.join("Fourth", treats_minors=True)
    write(study, "Suggests a trusted adult", 6, {"persona": ["teen"]})
    chosen = send(study)
    study.route()
    assert [held.member for held in study.held(case=chosen)] == [qualified]
