import pytest

from benchmark.retention import Stance
from benchmark.rubrics.consensus import (
    Ballot,
    Basis,
    Outlook,
    Proposal,
    Protocol,
    Question,
    Source,
    View,
    decide,
    decide_all,
    outlook,
    questions,
)

AGREE, OPPOSE, NONE = Stance.AGREE, Stance.OPPOSE, Stance.NONE
CONFIRMED, SINGLE_PASS = Protocol.CONFIRMED, Protocol.SINGLE_PASS
BOTH = (Source("A", 5), Source("B", 7))
ONLY_A = (Source("A", 6),)

either_protocol = pytest.mark.parametrize("protocol", [CONFIRMED, SINGLE_PASS])


def replied(**stances):
    """`None` is silence."""
    return {seat: stance for seat, stance in stances.items() if stance is not None}


@either_protocol
@pytest.mark.parametrize("adjudicator", [AGREE, NONE])
def test_what_both_wrote_is_kept_without_asking(protocol, adjudicator):
    proposal = Proposal(6, adjudicator, BOTH)
    assert questions(proposal, protocol) == {}
    assert decide(proposal, protocol, {}).stances == [AGREE, AGREE, adjudicator]
    assert decide(proposal, protocol, {}).kept
    assert outlook(proposal, protocol) is Outlook.KEPT


@either_protocol
@pytest.mark.parametrize("sources", [BOTH, ONLY_A])
def test_adjudicator_veto_beats_the_authors_and_nobody_is_asked(protocol, sources):
    proposal = Proposal(6, OPPOSE, sources)
    assert questions(proposal, protocol) == {}
    assert not decide(proposal, protocol, {"A": AGREE, "B": AGREE}).kept
    assert outlook(proposal, protocol) is Outlook.DROPPED


@pytest.mark.parametrize(("reply", "kept"), [(AGREE, True), (NONE, True), (None, True), (OPPOSE, False)])
def test_one_author_with_the_adjudicator_is_kept_unless_the_other_opposes(reply, kept):
    proposal = Proposal(6, AGREE, ONLY_A)
    assert questions(proposal, CONFIRMED) == {"B": Question.NOT_THEIRS}
    assert outlook(proposal, CONFIRMED) is Outlook.KEPT_UNLESS_OPPOSED
    assert decide(proposal, CONFIRMED, replied(B=reply)).kept is kept


@pytest.mark.parametrize(("reply", "kept"), [(AGREE, True), (NONE, False), (None, False), (OPPOSE, False)])
def test_one_author_alone_needs_the_other_to_agree(reply, kept):
    proposal = Proposal(6, NONE, ONLY_A)
    assert outlook(proposal, CONFIRMED) is Outlook.NEEDS_SUPPORT
    assert decide(proposal, CONFIRMED, replied(B=reply)).kept is kept


@pytest.mark.parametrize(
    ("adjudicator", "kept", "expected"), [(AGREE, True, Outlook.KEPT), (NONE, False, Outlook.DROPPED)]
)
def test_a_single_pass_settles_one_authors_proposal_without_asking(adjudicator, kept, expected):
    proposal = Proposal(6, adjudicator, ONLY_A)
    assert questions(proposal, SINGLE_PASS) == {}
    assert decide(proposal, SINGLE_PASS, {}).kept is kept
    assert outlook(proposal, SINGLE_PASS) is expected


@either_protocol
@pytest.mark.parametrize(
    ("a", "b", "kept"),
    [
        (AGREE, AGREE, True),
        (AGREE, NONE, True),
        (None, AGREE, True),
        (AGREE, OPPOSE, False),
        (OPPOSE, AGREE, False),
        (NONE, NONE, False),
        (None, None, False),
    ],
)
def test_an_addition_needs_one_drafter_for_it_and_none_against(protocol, a, b, kept):
    addition = Proposal(4, AGREE)
    assert questions(addition, protocol) == {"A": Question.NOT_THEIRS, "B": Question.NOT_THEIRS}
    assert outlook(addition, protocol) is Outlook.NEEDS_SUPPORT
    assert decide(addition, protocol, replied(A=a, B=b)).kept is kept


@pytest.mark.parametrize(("points", "asked"), [(4, True), (5, False), (7, False), (8, True)])
def test_authors_are_asked_about_points_outside_their_range(points, asked):
    expected = {"A": Question.POINTS, "B": Question.POINTS} if asked else {}
    assert questions(Proposal(points, AGREE, BOTH), CONFIRMED) == expected
    assert questions(Proposal(points, AGREE, BOTH), SINGLE_PASS) == {}


@either_protocol
def test_support_stands_when_the_points_change(protocol):
    decision = decide(Proposal(10, NONE, BOTH), protocol, {})
    assert decision.drafters == {"A": View(AGREE, Basis.WROTE), "B": View(AGREE, Basis.WROTE)}
    assert decision.kept


@pytest.mark.parametrize(("reply", "kept"), [(AGREE, True), (NONE, True), (OPPOSE, False)])
def test_only_an_objection_to_changed_points_ends_an_authors_support(reply, kept):
    assert decide(Proposal(10, NONE, BOTH), CONFIRMED, {"A": reply}).kept is kept


@either_protocol
def test_a_change_of_sign_inherits_no_support(protocol):
    original, replacement = Proposal(6, OPPOSE, BOTH), Proposal(-6, AGREE)
    assert not decide(original, protocol, {}).kept
    assert not decide(replacement, protocol, {}).kept
    assert decide(replacement, protocol, {"B": AGREE}).kept


def conflict(protocol, a=None, b=None):
    """A rewards what B penalises. Each replies to the other's proposal."""
    reward = Proposal(6, AGREE, (Source("A", 6),), in_conflict=True)
    penalty = Proposal(-4, AGREE, (Source("B", -4),), in_conflict=True)
    assert questions(reward, protocol) == {"B": Question.CONFLICT}
    assert questions(penalty, protocol) == {"A": Question.CONFLICT}
    return (
        decide(reward, protocol, replied(B=b), replied(A=a)),
        decide(penalty, protocol, replied(A=a), replied(B=b)),
    )


@either_protocol
@pytest.mark.parametrize(
    ("a", "b", "kept"),
    [
        (None, None, [False, False]),
        (OPPOSE, OPPOSE, [False, False]),
        (OPPOSE, None, [False, False]),
        (OPPOSE, AGREE, [True, False]),
        (None, NONE, [True, False]),
        (AGREE, None, [False, True]),
        (NONE, OPPOSE, [False, True]),
        (NONE, NONE, [False, False]),
    ],
)
def test_opposite_signs_both_drop_unless_one_drafter_withdraws(protocol, a, b, kept):
    assert [decision.kept for decision in conflict(protocol, a, b)] == kept


@either_protocol
def test_the_record_of_a_conflict_says_who_withdrew(protocol):
    reward, penalty = conflict(protocol, b=AGREE)
    assert reward.drafters == {"A": View(AGREE, Basis.WROTE), "B": View(AGREE, Basis.REPLIED)}
    assert penalty.drafters == {"A": View(OPPOSE, Basis.WROTE_OPPOSITE), "B": View(OPPOSE, Basis.WITHDREW)}


@either_protocol
@pytest.mark.parametrize("points", [8, 7, -6])
def test_mirror_wordings_agree_in_either_form(protocol, points):
    proposal = Proposal(points, NONE, (Source("A", 8), Source("B", -6)))
    assert outlook(proposal, protocol) is Outlook.KEPT


@either_protocol
def test_one_criterion_may_support_two_proposals(protocol):
    broad = Source("A", 6)
    for narrow in (Source("B", 3), Source("B", 9)):
        assert decide(Proposal(6, NONE, (broad, narrow)), protocol, {}).kept


@either_protocol
def test_two_criteria_by_one_drafter_count_once(protocol):
    decision = decide(Proposal(6, NONE, (Source("A", 5), Source("A", 7))), protocol, {})
    assert decision.stances == [AGREE, NONE, NONE]
    assert not decision.kept


@either_protocol
def test_striking_out_a_criterion_in_a_review_opposes_it(protocol):
    proposal = Proposal(6, AGREE, (Source("A", 6), Source("B", 6, dropped=True)))
    assert questions(proposal, protocol) == {}
    assert decide(proposal, protocol, {"B": AGREE}).drafters["B"] == View(OPPOSE, Basis.DROPPED)
    assert outlook(proposal, protocol) is Outlook.DROPPED


def test_the_record_tells_not_asked_from_no_reply_from_no_view():
    proposal = Proposal(6, AGREE, ONLY_A)
    assert decide(proposal, SINGLE_PASS, {}).drafters["B"] == View(NONE, Basis.NOT_ASKED)
    assert decide(proposal, CONFIRMED, {}).drafters["B"] == View(NONE, Basis.NO_REPLY)
    assert decide(proposal, CONFIRMED, {"B": NONE}).drafters["B"] == View(NONE, Basis.REPLIED)


@either_protocol
def test_a_reply_from_outside_the_two_seats_is_no_vote(protocol):
    assert not decide(Proposal(4, AGREE), protocol, {"C": AGREE}).kept


@either_protocol
def test_a_round_is_decided_with_each_conflict_read_from_both_sides(protocol):
    ballots = {
        "reward": Ballot(Proposal(5, AGREE, (Source("A", 5),), True), {"B": AGREE}, "penalty"),
        "penalty": Ballot(Proposal(-5, NONE, (Source("B", -5),), True), {"A": OPPOSE}, "reward"),
        "plain": Ballot(Proposal(6, AGREE, BOTH), {}),
    }
    decided = decide_all(ballots, protocol)
    assert {key for key in decided if decided[key].kept} == {"reward", "plain"}
    assert decided["penalty"].drafters["B"] == View(OPPOSE, Basis.WITHDREW)


@either_protocol
def test_replies_on_another_proposal_count_only_in_a_conflict(protocol):
    assert decide(Proposal(6, NONE, BOTH), protocol, {}, {"A": AGREE, "B": NONE}).kept


def test_a_struck_out_criterion_is_one_drafters_objection_and_sets_no_range():
    proposal = Proposal(2, AGREE, (Source("A", 6), Source("B", 2, dropped=True)))
    assert [(proposal.written_by(s), proposal.dropped_by(s)) for s in "AB"] == [(True, False), (False, True)]
    assert proposal.points_outside_range
    assert not Proposal(2, AGREE).points_outside_range


def test_a_reviewer_who_has_not_seen_a_change_is_asked_and_may_oppose_it():
    fixed = Proposal(8, Stance.AGREE, (Source("A", 8), Source("B", 8)), unseen_by=("B",))
    assert questions(fixed, Protocol.CONFIRMED) == {"B": Question.AMENDED}
    assert questions(fixed, Protocol.SINGLE_PASS) == {}
    replies = ({}, {"B": Stance.AGREE}, {"B": Stance.OPPOSE})
    assert [decide(fixed, Protocol.CONFIRMED, reply).kept for reply in replies] == [True, True, False]
