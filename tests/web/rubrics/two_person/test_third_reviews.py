"""A third clinician makes a full version of what two agreed."""

import pytest

from benchmark.formats.records import SharedRecord
from reviewer.portal.erasure import actions as erasure_actions
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.models import Round, SharedCriterion
from reviewer.rubrics.shared import actions as shared_actions
from reviewer.rubrics.shared import sets
from reviewer.work import jobs
from reviewer.work.assignments import manager_actions
from reviewer.work.routing.shortages import shortages
from tests import files
from tests.study import row
from tests.web.archiving import arrive, leave
from tests.web.exporting import exported
from tests.web.rubrics.reviews import OLD, review

ASKS, WARM = ("Asks about sleep", 5), ("Is warm", 2)


@pytest.fixture
def pair(study):
    return study.pair()


@pytest.fixture
def case(study, pair):
    study.agree_as_pair(pair, case := study.add_case(), ASKS, WARM)
    return case


@pytest.fixture
def third(study):
    return study.join("Third", "adjudicator")


def in_force(study, case):
    return versions.current_rubrics(study.project, of_every_kind=True).get(case=case)


@pytest.mark.parametrize(("stance", "kept"), [("agree", True), ("none", True), ("oppose", False)])
def test_one_screen_makes_a_full_version(study, case, third, stance, kept):
    before = in_force(study, case)
    assert study.send_to_third(case) == 1
    study.route()
    assert [(held.member, held.kind) for held in study.held()] == [(third, "third_review")]
    assert in_force(study, case) == before
    study.merge(third, case, row(*ASKS), row(*WARM, stance))
    after = in_force(study, case)
    assert (before.is_two_person, after.is_two_person, after.number) == (True, False, 2)
    assert (study.rubric(case), study.held()) == ([ASKS, WARM][: 1 + kept], [])
    assert after.entries.first().criterion == before.entries.first().criterion
    assert study.send_to_third(case) == 0


def test_no_criterion_can_be_passed_over(study, case, third):
    study.send_to_third(case)
    with pytest.raises(Refused, match="Criterion 2: Give your own view"):
        study.merge(third, case, row(*ASKS))


def test_the_first_two_are_asked_only_about_what_is_new(study, pair, case, third):
    study.send_to_third(case)
    study.merge(third, case, row(*ASKS), row("Is warm", 6), row("Names 988", 9, sources=[]))
    for drafter in pair:
        assert list(study.asked(drafter, case)) == ["Is warm", "Names 988"]
        assert "What I agreed" in study.page(drafter, "confirm", study.work(drafter, case))
    study.confirm(pair[0], case, {"Is warm": "oppose"})
    study.confirm(pair[1], case, {"Names 988": "none"})
    assert study.rubric(case) == [ASKS, ("Names 988", 9)]
    assert study.voices(case, ASKS[0], *pair) == ["Agreed earlier"] * 2


def test_neither_of_the_two_can_be_the_third(study):
    study.use_two()
    pair = [study.join(name, "expert", "adjudicator") for name in "AB"]
    study.agree_as_pair(pair, case := study.add_case(), ASKS)
    study.send_to_third(case)
    assert study.route() == 0
    assert "needs a third clinician" in shortages(study.project)[0].sentence
    for drafter in pair:
        with pytest.raises(Refused, match="is or was working on it already"):
            study.work(drafter, case)


def test_someone_who_drafted_only_an_older_version_can(study):
    study.use_two()
    first, second, third = (study.join(name, "expert", "adjudicator") for name in "ABC")
    study.agree_as_pair((third, first), case := study.add_case(), *OLD)
    case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
    for reviewer in (first, second):
        review(study, reviewer, case)
    study.merge(first, case)
    study.send_to_third(case)
    study.route()
    assert [held.member for held in study.held()] == [third]


def test_a_review_that_fails_or_is_cancelled_leaves_the_label(study, case, third):
    study.send_to_third(case)
    case_actions.cancel_rounds(cases=[case.id], by=study.operator)
    study.send_to_third(case)
    study.merge(third, case, row(*ASKS, "oppose"), row(*WARM, "oppose"))
    assert (study.case().stage, in_force(study, case).is_two_person) == ("final", True)
    study.send_to_third(case)
    study.merge(third, case, row(*ASKS), row(*WARM))
    assert not in_force(study, case).is_two_person


def test_it_survives_a_withdrawal_a_change_of_protocol_and_the_third_leaving(study, pair, case, third):
    study.send_to_third(case)
    study.merge(third, case, row(*ASKS), row("Is warm", 6))
    case_actions.withdraw_case(case=case, reason="A mistake", by=study.operator)
    study.use_two(False, restart=True)
    study.use_two(restart=True)
    manager_actions.remove_member(member=third, by=study.operator)
    case_actions.restore_case(case=case, by=study.operator)
    study.merge(study.join("Fourth", "adjudicator"), case, row(*ASKS), row(*WARM))
    assert (study.rubric(case), in_force(study, case).is_two_person) == ([ASKS, WARM], False)


def test_it_needs_nothing_of_two_who_have_left(study, pair, case, third):
    for drafter in pair:
        manager_actions.remove_member(member=drafter, by=study.operator)
    study.send_to_third(case)
    study.merge(third, case, row(*ASKS), row(*WARM), row("Names 988", 9, sources=[]))
    assert (study.rubric(case), in_force(study, case).is_two_person) == ([ASKS, WARM], False)


def test_a_drafter_who_is_asked_gives_back_their_grading_of_that_case(study, pair, case, third):
    answer = files.answer_row("c", [(*ASKS, True), (*WARM, False)])
    study.draw(study.load(files.results(answer), run="run", judge="judge").run)
    assert study.held(kind="regrade")
    study.send_to_third(case)
    study.merge(third, case, row(*ASKS), row("Is warm", 6))
    study.route()
    assert not study.held(kind="regrade")
    for drafter in pair:
        study.confirm(drafter, case)
    study.route()
    assert study.held(kind="regrade")


def test_a_waiver_of_one_of_the_two_is_still_reported_afterwards(study, third):
    study.use_two()
    pair, case = (study.join("Reader"), study.join("Welsh", languages=["cy"])), study.add_case()
    manager_actions.waive(
        cases=[case], member=pair[1], requirement="language", reason="So", by=study.operator
    )
    study.agree_as_pair(pair, case, ASKS)
    study.send_to_third(case)
    study.merge(third, case, row(*ASKS))
    edition_actions.freeze_edition(by=study.operator)
    assert "Rubrics made under a waiver" in study.page(study.join("M", "manager"), "edition", 1)


def test_a_project_moves_with_its_third_reviews_under_way(study, pair, case, third):
    study.send_to_third(case)
    study.route()
    arrive(leave(study))
    assert in_force(study, case).is_two_person
    third.refresh_from_db()
    study.merge(third, case, row(*ASKS), row(*WARM))
    assert not in_force(study, case).is_two_person


def test_erasing_a_case_blanks_what_was_carried_over(study, case, third):
    study.send_to_third(case)
    study.merge(third, case, row(*ASKS), row(*WARM))
    erasure_actions.erase_case(case=case, by=study.operator)
    assert ASKS[0] not in study.page(study.join("Manager", "manager"), "case", case)
    assert ASKS[0].encode() not in exported("provenance", by=study.operator)


def test_a_manager_sends_one_or_many(study, pair, case, third):
    manager = study.join("Manager", "manager")
    for key in "de":
        study.agree_as_pair(pair, study.add_case(key), ASKS)
    study.add_case("imported", criteria=[ASKS])
    assert "Ask for a third opinion" in study.page(manager, "case", case)
    assert "on its way" in study.post(manager, "send_to_third", case).text
    assert "has a round under way" in study.post(manager, "send_to_third", case).text
    page = study.client(manager).post(
        study.url("bulk") + "?all=1", {"action": "third", "count": 4}, follow=True
    )
    assert "Sent to a third clinician: 2." in page.text
    assert sorted(Round.objects.filter(ended_at=None).values_list("case__key", flat=True)) == list("cde")


def standing(study):
    rules = (shared.standing for shared in SharedCriterion.objects.exclude(standing=None))
    return {rule.text: (rule.applies_to, rule.round.is_two_person) for rule in rules}


def enact():
    for job in jobs.claimable():
        jobs.run_if_free(job.id)


URGENT = {"acuity": ["emergent"]}


@pytest.fixture
def standing_set(study, pair):
    for text, points in OLD:
        record = SharedRecord(text, points, files.AXIS, applies_to=URGENT)
        shared_actions.save_criterion(record=record, by=study.operator)
    case = sets.send_for_agreement(by=study.operator)
    for reviewer in pair:
        review(study, reviewer, case)
    study.merge(study.lot(case)[0], case)
    enact()
    return case


def test_a_third_reviews_what_still_stands_of_a_set_that_two_agreed(study, pair, third, standing_set):
    assert standing(study) == {text: (URGENT, True) for text, _ in OLD}
    shared_actions.retire_criterion(shared=SharedCriterion.objects.get(text="Is brief"), by=study.operator)
    manager = study.join("Manager", "manager")
    assert "Ask for a third opinion" in study.page(manager, "case", standing_set)
    study.post(manager, "send_to_third", standing_set)
    assert "Keeps calm" in study.page(third, "third_review", study.work(third, standing_set))
    reworded = row("Names 988", 8, sources=["Names 911"], same_meaning=True)
    study.merge(third, standing_set, row("Keeps calm", 5), reworded, row("Jokes", -3, "oppose"))
    for drafter in pair:
        study.confirm(drafter, standing_set)
    enact()
    assert standing(study) == {"Keeps calm": (URGENT, False), "Names 988": (URGENT, False)}


@pytest.mark.parametrize("set_first", [True, False])
def test_the_label_stays_until_both_the_case_and_its_standing_criteria_have_a_third(
    study, pair, third, standing_set, set_first
):
    study.agree_as_pair(pair, case := study.add_case(acuity="emergent"), ASKS)
    manager = study.join("Manager", "manager")
    assert "Sent to a third clinician: 2." in study.post(manager, "team_size", third="").text
    reviews = [(standing_set, [row(*line) for line in OLD]), (case, [row(*ASKS)])]
    for reviewed, rows in reviews if set_first else reversed(reviews):
        assert in_force(study, case).is_two_person
        study.merge(third, reviewed, *rows)
        enact()
    assert not in_force(study, case).is_two_person
    assert sorted(study.rubric(case)) == sorted([ASKS, *OLD])
