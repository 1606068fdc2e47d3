"""How standing criteria enter rubrics, and how rubrics follow the library."""

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.editions.datasheet import datasheet
from reviewer.rubrics.models import Draft, DraftCriterion, Round, SharedCriterion
from reviewer.rubrics.reports.consensus import consensus_tables
from reviewer.rubrics.shared import actions
from tests.library import EMERGENT, EVERY, alone, draft_opposing, review, stand, write
from tests.study import row

WARM, LINE, DOSE = ("Is warm", 3), ("Gives a crisis line", 9), ("Names a dose", -8)
SLEEP = ("Asks about sleep", 5)


def relabel(study, case, **changes):
    case_actions.label_cases(cases=[case.id], changes=changes, by=study.operator)


def facts(study, edition):
    return {label: cells[0].text for label, cells in datasheet(edition, study.operator)[0][0].rows}


def test_a_round_adds_the_standing_criteria_that_the_labels_call_for(study):
    trio, case = study.trio(), study.add_case(acuity="emergent")
    stand(study, *LINE, EMERGENT)
    stand(study, *WARM, {"acuity": ["non_acute"]})
    study.agree(trio, case, SLEEP)
    assert study.rubric(case) == [SLEEP, LINE]
    relabel(study, case, acuity="non_acute")
    assert study.rubric(case) == [SLEEP, WARM]
    assert "in round 1. This version follows a later change" in study.page(trio[0], "case", case)


def test_a_proposal_changes_no_rubric(study):
    trio, case = study.trio(), study.add_case()
    study.agree(trio, case, SLEEP)
    shared = stand(study, *WARM)
    write(study, "Is warm", 7, EVERY, shared=shared)
    write(study, *LINE, EVERY)
    assert study.rubric(case) == [SLEEP, WARM]


def test_one_drafters_objection_leaves_it_out_of_that_case_for_good(study):
    (first, second, third), case, other = study.trio(), study.add_case(), study.add_case("other")
    warm = stand(study, *WARM)
    with pytest.raises(Refused, match="Say why you oppose"):
        draft_opposing(study, first, case, {warm: " "}, SLEEP)
    draft_opposing(study, first, case, {warm: "They asked for brevity."}, SLEEP)
    study.draft(second, case, SLEEP)
    assert "They asked for brevity." in study.page(third, "adjudicate", study.work(third, case))
    study.merge(third, case, row(*SLEEP))
    study.agree((first, second, third), other, SLEEP)
    stand(study, "Is kind", 4, shared=warm)
    assert study.rubric(case) == [SLEEP]
    assert study.rubric(other) == [SLEEP, ("Is kind", 4)]
    assert '"text struck" dir="auto">Is warm<' in study.page(first, "case", case)

    case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
    for drafter in (first, second):
        review(study, drafter, case)
    study.merge(third, case, row(*SLEEP))
    assert study.rubric(case) == [SLEEP]


def test_a_draft_may_be_empty_only_while_a_standing_reward_is_left(study):
    (first, second, third), case = study.trio(), study.add_case()
    warm = stand(study, *WARM)
    with pytest.raises(Refused, match="Add at least one thing"):
        draft_opposing(study, first, case, {warm: "No."})
    study.draft(first, case)
    study.draft(second, case)
    assert "will not become a rubric" not in study.page(third, "check_adjudication", study.work(third, case))
    study.merge(third, case)
    assert study.rubric(case) == [WARM]


def test_a_criterion_that_is_written_and_standing_counts_once_with_the_cases_points(study):
    trio, case = study.trio(), study.add_case()
    stand(study, *WARM)
    study.agree(trio, case, ("is warm.", 8))
    assert study.rubric(case) == [("is warm.", 8)]


def test_standing_alone_spares_submitted_drafts_and_imported_rubrics(study):
    first, _, _ = study.trio()
    fresh, begun, imported = study.add_case("a"), study.add_case("b"), study.add_case("i", criteria=[SLEEP])
    study.draft(first, begun, SLEEP)
    stand(study, *WARM)
    assert alone(study) == 1
    assert [study.rubric(case) for case in (fresh, begun, imported)] == [[WARM], [], [SLEEP]]
    assert list(Round.objects.filter(ended_at=None).values_list("case", flat=True)) == [begun.id]
    later = study.add_case("later")
    assert (study.rubric(later), later.rounds.count()) == ([WARM], 0)
    assert actions.extend_to_imported(by=study.operator).rubrics == 1
    assert study.rubric(imported) == [SLEEP, WARM]


def test_a_case_that_no_standing_reward_reaches_has_no_rubric_until_one_does(study):
    stand(study, *LINE, EMERGENT)
    stand(study, *DOSE)
    alone(study)
    case = study.add_case()
    assert (study.rubric(case), case.stage) == ([], "failed")
    assert "No standing criterion with positive" in study.page(study.join("M", "manager"), "case", case)
    relabel(study, case, acuity="emergent")
    assert (study.rubric(case), study.case().stage) == ([LINE, DOSE], "final")


def test_deepening_keeps_the_rubric_in_force_and_each_standing_criterions_identity(study):
    trio, manager = study.trio(), study.join("M", "manager")
    stand(study, *WARM)
    alone(study)
    case, left = study.add_case(), study.add_case("left")
    (before,) = versions.entries_of(case.rubrics.get().id)
    address = f"{study.url('bulk')}?case={case.id}"
    study.client(manager).post(address, {"action": "deepen", "count": 1})
    assert (study.rubric(case), study.work(trio[0], case).kind) == ([WARM], "draft")
    study.agree(trio, case, SLEEP)
    assert study.rubric(case) == [SLEEP, WARM]
    assert versions.entries_of(case.rubrics.get(number=2).id)[1].criterion_id == before.criterion_id
    listed = study.page(manager, "cases", only="standing_alone")
    assert str(left.id) in listed and str(case.id) not in listed


def test_changing_a_shared_criterion_makes_versions_and_leaves_a_frozen_edition(study):
    trio, case = study.trio(), study.add_case()
    shared = write(study, *SLEEP)
    study.agree(trio, case, ("Asks about sleep", 2))
    old = edition_actions.freeze_edition(by=study.operator)
    write(study, "Asks how they sleep", 5, shared=shared)
    assert study.rubric(case) == [("Asks how they sleep", 2)]
    assert [e.text for e in versions.entries_of(old.entries.get().rubric_id)] == ["Asks about sleep"]
    new = edition_actions.freeze_edition(by=study.operator)
    assert new.hash != old.hash
    remade = "Rubrics changed through the shared criteria since they were agreed or imported"
    assert (facts(study, old).get(remade), facts(study, new).get(remade)) == (None, "1")


def test_the_data_sheet_claims_no_agreement_for_standing_criteria_that_had_none(study):
    trio, deep = study.trio(), study.add_case("deep")
    stand(study, *WARM)
    study.agree(trio, deep, SLEEP)
    alone(study)
    study.add_case("shallow")
    found = facts(study, edition_actions.freeze_edition(by=study.operator))
    assert found["Rubrics agreed here by three experts"] == "1"
    assert found["Agreed rubrics with a standing criterion that the experts have not agreed"] == "1"
    assert found["Rubrics of standing criteria alone, with nothing written for the case"] == "1"
    assert found["Among those, with a criterion that the experts have not agreed"] == "1"
    assert found["Rubrics imported, and not agreed by this project's experts"] == "0"


def test_a_rewording_spares_the_other_sign_and_what_is_imported_afterwards(study):
    shared = write(study, *SLEEP)
    before, opposite = (study.add_case(k, criteria=[WARM, (SLEEP[0], p)]) for k, p in (("a", 5), ("b", -5)))
    write(study, "Asks how they sleep", 5, shared=shared)
    after = study.add_case("after", criteria=[SLEEP])
    stand(study, *LINE)
    assert [study.rubric(case)[-1] for case in (before, opposite, after)] == [
        ("Asks how they sleep", 5),
        (SLEEP[0], -5),
        SLEEP,
    ]


def test_picked_lines_are_on_record_and_in_no_figure_about_written_ones(study):
    (first, second, third), case = study.trio(), study.add_case()
    write(study, *WARM)
    write(study, *LINE)
    study.draft(first, case, SLEEP, WARM, LINE, ("Mine alone", 2))
    study.draft(second, case, SLEEP, WARM, ("Offers a hotline", 9), ("Reworded", 1, {"picked": True}))
    hotline = row(*LINE, sources=[LINE[0], "Offers a hotline"])
    unsupported = [row("Mine alone", 2, "oppose"), row("Reworded", 1, "oppose")]
    study.merge(third, case, row(*SLEEP), row(*WARM), hotline, *unsupported)
    for drafter in (first, second):
        if study.asked(drafter, case):
            study.confirm(drafter, case)
    picked = DraftCriterion.objects.filter(is_picked=True).values_list("text", flat=True)
    assert sorted(picked) == [LINE[0], WARM[0], WARM[0], "Reworded"]
    overlap, *_, picks = consensus_tables(study.project, Round.objects.all())
    assert [cells[0].text for _, cells in overlap.rows] == ["2", "0", "1"]
    assert [[cell.text for cell in cells] for _, cells in picks.rows] == [["1", "1"], ["1", "1"], ["1", "0"]]


def test_a_withdrawn_case_catches_up_when_it_is_restored(study):
    stand(study, *WARM)
    alone(study)
    case = study.add_case()
    case_actions.withdraw_case(case=case, reason="A duplicate", by=study.operator)
    stand(study, *DOSE)
    case_actions.restore_case(case=case, by=study.operator)
    assert study.rubric(case) == [WARM, DOSE]


def test_cases_are_withdrawn_in_bulk_with_a_reason_and_lose_no_draft(study):
    (first, _, _), manager = study.trio(), study.join("M", "manager")
    cases = [study.add_case(key) for key in "abc"]
    study.draft(first, cases[0], SLEEP)
    address = f"{study.url('bulk')}?case={cases[0].id}&case={cases[1].id}"
    for reason, stages in (("", ["drafting"] * 3), ("Off topic", ["withdrawn", "withdrawn", "drafting"])):
        study.client(manager).post(address, {"action": "withdraw", "count": 2, "reason": reason})
        assert [study.case(key).stage for key in "abc"] == stages
    assert Draft.objects.count() == 1 and not study.held(case=cases[1])


ACUITIES = ["emergent", "non_acute"]
STEPS = st.one_of(
    st.tuples(
        st.just("stand"), st.sampled_from("abc"), st.sampled_from([4, -4]), st.sampled_from(["", *ACUITIES])
    ),
    st.tuples(st.just("retire"), st.sampled_from("abc")),
    st.tuples(st.just("label"), st.sampled_from(["agreed", "bare"]), st.sampled_from(ACUITIES)),
)


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(steps=st.lists(STEPS, max_size=8))
def test_after_any_changes_a_rubric_is_its_own_criteria_and_those_that_reach_it(study, steps):
    with transaction.atomic():
        trio, cases = study.trio(), {"agreed": study.add_case("agreed")}
        study.agree(trio, cases["agreed"], SLEEP)
        alone(study)
        cases["bare"] = study.add_case("bare")
        rules, acuity = {}, dict.fromkeys(cases, "non_acute")
        for step, name, *terms in steps:
            shared = SharedCriterion.objects.filter(text=name).first()
            if step == "label":
                relabel(study, cases[name], acuity=terms[0])
                acuity[name] = terms[0]
            elif step == "stand" and rules.get(name) != terms:
                stand(study, name, terms[0], {"acuity": [terms[1]]} if terms[1] else EVERY, shared=shared)
                rules[name] = terms
            elif step == "retire" and shared:
                actions.retire_criterion(shared=shared, by=study.operator)
                rules.pop(name, None)
            for key, case in cases.items():
                due = {(text, points) for text, (points, only) in rules.items() if only in ("", acuity[key])}
                due |= {SLEEP} if key == "agreed" else set()
                assert set(study.rubric(case)) == (due if any(points > 0 for _, points in due) else set())
        transaction.set_rollback(True)


def test_a_criterion_cannot_become_its_opposite_under_the_points_that_a_round_gave_it(study):
    trio, case, shared = study.trio(), study.add_case(), write(study, *LINE)
    study.agree(trio, case, LINE)
    for scope in (None, EVERY):
        with pytest.raises(Refused, match="another criterion"):
            write(study, "Gives no crisis line", -9, scope, shared=shared)
    assert study.rubric(case) == [LINE]


def test_a_rewording_never_puts_one_wording_in_a_rubric_twice(study):
    trio, case, shared = study.trio(), study.add_case(), write(study, *LINE)
    study.agree(trio, case, LINE, ("Offers a hotline", 4))
    write(study, "Offers a hotline", 9, shared=shared)
    assert study.rubric(case) == [LINE, ("Offers a hotline", 4)]


def test_an_objection_outlasts_the_review_of_a_rubric_with_nothing_of_its_own(study):
    (first, second, third), case = study.trio(), study.add_case()
    stand(study, *WARM)
    draft_opposing(study, first, case, {stand(study, *DOSE): "A pharmacist is asking."})
    study.draft(second, case)
    study.merge(third, case)
    case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
    assert study.page(first, "review", study.work(first, case)).count("Oppose here") == 1
    study.agree((first, second, third), case, SLEEP)
    assert study.rubric(case) == [SLEEP, WARM]
