"""Who matches the drafts, and a round of two that does not go straight through."""

from collections import Counter

import pytest

from reviewer.projects import members
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.models import Round
from reviewer.rubrics.rounds import draft_actions
from reviewer.rubrics.rounds.workbook import return_workbook
from reviewer.work.assignments import clinician_actions, manager_actions
from reviewer.work.routing.shortages import shortages
from tests import files
from tests.study import row
from tests.web.rubrics.reviews import OLD, review
from tests.web.rubrics.test_workbook import ABOUT, Book

BOTH = ("Asks about sleep", 5)


@pytest.fixture
def pair(study):
    return study.pair()


@pytest.fixture
def drafted(study, pair):
    case = study.add_case()
    for drafter in pair:
        study.draft(drafter, case, BOTH, (f"By {drafter.name}", 3))
    return case


def decline(study, member, case):
    held = study.work(member, case)
    study.page(member, held.kind, held)
    clinician_actions.decline(assignment=held, reason="conflict", by=member)
    study.route()
    return held


def sentences(study):
    return [shortage.sentence for shortage in shortages(study.project)]


def test_both_are_handed_a_draft_even_if_both_could_adjudicate(study):
    study.use_two()
    pair = [study.join(name, "expert", "adjudicator") for name in "AB"]
    study.add_case()
    study.sweep()
    assert {(held.member, held.kind) for held in study.held()} == {(member, "draft") for member in pair}
    assert sentences(study) == []


def test_one_clinician_is_told_of_the_missing_second(study):
    study.use_two()
    study.join("Alone")
    study.add_case()
    assert sentences(study) == ["1 English case needs a second qualified clinician; 1 qualifies."]


def test_the_lot_favours_neither_the_quicker_nor_the_one_who_asks(study, pair):
    study.join("Bystander", "expert", "adjudicator", languages=["cy"])
    study.load(files.jsonl(*(files.case_row(f"k{n}") for n in range(40))))
    for n in range(40):
        for drafter in pair:
            study.draft(drafter, study.case(f"k{n}"), BOTH)
    clinician_actions.next_for(pair[1])
    drawn = Counter(held.member for held in study.held(kind="match"))
    # A fair coin falls outside these limits once in five million runs.
    assert drawn.total() == 40
    assert all(5 <= drawn[member] <= 35 for member in pair)


def test_only_a_drafter_can_match(study, drafted):
    with pytest.raises(Refused, match="did not write one of its drafts"):
        study.work(study.join("Bystander", "expert", "adjudicator"), drafted)


def test_nobody_matches_until_both_drafts_are_in(study, pair):
    case = study.add_case()
    study.draft(pair[0], case, BOTH)
    study.route()
    assert [(held.member, held.kind) for held in study.held()] == [(pair[1], "draft")]


@pytest.mark.parametrize("how", ["declines", "expires", "leaves", "pauses"])
def test_the_matching_passes_to_the_colleague(study, drafted, how):
    matcher, colleague = study.lot(drafted)
    if how == "declines":
        decline(study, matcher, drafted)
    elif how == "expires":
        study.expire(*study.held(matcher))
    elif how == "leaves":
        manager_actions.remove_member(member=matcher, by=study.operator)
    else:
        members.set_paused(member=matcher, paused=True, by=study.operator)
    study.sweep()
    assert study.lot(drafted) == (colleague, matcher)
    study.merge(colleague, drafted, row(*BOTH), row(f"By {matcher.name}", 3))
    if how != "leaves":
        study.confirm(matcher, drafted)
    assert (len(study.rubric(drafted)), study.held()) == (2 if how == "leaves" else 3, [])


def test_a_matcher_is_told_when_their_colleague_can_no_longer_be_asked(study, drafted):
    matcher, colleague = study.lot(drafted)
    held = study.work(matcher, drafted)
    assert "Your colleague has left" not in study.page(matcher, "match", held)
    manager_actions.remove_member(member=colleague, by=study.operator)
    assert "Your colleague has left" in study.page(matcher, "match", held)


def test_when_both_decline_to_match_the_manager_is_told_and_either_can_take_it_up_again(study, drafted):
    study.join("Bystander", "expert", "adjudicator")
    matcher, colleague = study.lot(drafted)
    declined = decline(study, matcher, drafted)
    decline(study, colleague, drafted)
    assert sentences(study) == ["1 English case needs one of the two drafters to match the drafts."]
    assert "Bystander" not in study.page(study.join("Manager", "manager"), "home")  # no cure would help
    clinician_actions.undo_decline(assignment=declined, by=matcher)
    assert study.lot(drafted)[0] == matcher


def test_a_matcher_cannot_return_their_colleagues_draft(study, drafted):
    matcher, _ = study.lot(drafted)
    held = study.work(matcher, drafted)
    assert "Return a draft" not in study.page(matcher, "match", held)
    with pytest.raises(NotPermitted):
        draft_actions.return_draft(assignment=held, seat="A", reason="vague", note="", by=matcher)


@pytest.mark.parametrize("stage", ["drafting", "adjudicating", "confirming"])
def test_a_withdrawn_case_carries_on_where_it_stopped(study, pair, stage):
    (first, second), case = pair, study.add_case()
    steps = {
        "drafting": lambda: study.draft(first, case, BOTH, ("Is warm", 2)),
        "adjudicating": lambda: study.draft(second, case, BOTH),
        "confirming": lambda: study.merge(first, case, row(*BOTH), row("Is warm", 2)),
    }
    for name, step in steps.items():
        step()
        if name == stage:
            case_actions.withdraw_case(case=case, reason="A mistake", by=study.operator)
            assert not study.held()
            case_actions.restore_case(case=case, by=study.operator)
            assert study.case().stage == stage
    study.confirm(second, case)
    assert (study.rubric(case), Round.objects.count()) == ([BOTH, ("Is warm", 2)], 1)


def test_drafts_can_come_from_workbooks(study, pair):
    case = study.add_case()
    study.route()
    for drafter in pair:
        book = Book(drafter)
        book.write("Should do", *BOTH, ABOUT)
        return_workbook(data=book.data, submit=True, by=drafter)
    study.merge(study.lot(case)[0], case, row(*BOTH))
    assert study.rubric(case) == [BOTH]


def test_in_a_review_either_can_drop_and_a_fix_needs_both(study, pair):
    (matcher, colleague), case = pair, study.add_case(criteria=OLD)
    case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
    fix = {"verdict": "fix", "text": "Names 988"}
    review(study, matcher, case, {"Names 911": fix, "Is brief": {"verdict": "drop", "rationale": "No"}})
    review(study, colleague, case, {"Jokes": {"verdict": "drop", "rationale": "No"}})
    study.merge(matcher, case, row("Names 988", 8, sources=["Names 911", "Names 988"]))
    assert list(study.asked(colleague, case)) == ["Names 988"]
    assert "Names" in study.page(colleague, "confirm", study.work(colleague, case))
    study.confirm(colleague, case)
    assert sorted(study.rubric(case)) == [("Keeps calm", 5), ("Names 988", 8)]
    assert case.rubrics.get(number=2).is_two_person


def test_a_redraft_is_blind_to_the_old_rubric_even_while_matching(study, pair):
    manager = study.join("Lead", "expert", "manager")
    case = study.add_case(criteria=[("OLDLINE", 4)])
    case_actions.send_to_experts(cases=[case.id], review=False, by=study.operator)
    for drafter in (manager, pair[0]):
        study.draft(drafter, case, BOTH)
    assert "OLDLINE" not in study.page(manager, "match", study.work(manager, case))
    assert "OLDLINE" not in study.page(manager, "case", case)
    study.merge(manager, case, row(*BOTH))
    assert "OLDLINE" in study.page(manager, "case", case)


def test_after_a_failed_round_the_matcher_drafts_again_only_under_a_waiver(study, pair):
    (matcher, colleague), case = pair, study.add_case()
    study.draft(matcher, case, ("Mine", 5))
    study.draft(colleague, case, ("Theirs", 5))
    study.merge(matcher, case, row("Mine", 5), row("Theirs", 5, "oppose"))
    study.confirm(colleague, case, {"Mine": "oppose"})
    assert (study.case().stage, study.rubric(case)) == ("failed", [])
    case_actions.send_to_experts(cases=[case.id], review=False, by=study.operator)
    study.route()
    assert [held.member for held in study.held()] == [colleague]
    manager_actions.waive(
        cases=[case], member=matcher, requirement="exposure", reason="Only two of us", by=study.operator
    )
    study.agree_as_pair(pair, case, BOTH)
    assert study.rubric(case) == [BOTH]
