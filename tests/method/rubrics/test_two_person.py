"""The rule between two clinicians. A matches the drafts, unless a test says otherwise."""

from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
TWO = Protocol.TWO_PERSON
A, B = Source("A", 5), Source("B", 5)
REPLIES = [AGREE, NONE, OPPOSE, None]  # the last is silence
OTHER = {"A": "B", "B": "A"}


def matched(stance, *sources, **more):
    return Proposal(5, stance, sources, matcher="A", **more)


def from_b(reply):
    return {"B": reply} if reply else {}


@pytest.mark.parametrize(("stance", "reply"), list(product(Stance, REPLIES)))
@pytest.mark.parametrize(
    ("sources", "unseen_by", "question"),
    [
        ((A, B), (), None),
        ((B,), (), None),
        ((A, B), ("A",), None),
        ((A, B), ("B",), Question.AMENDED),
        ((B,), ("B",), Question.AMENDED),
        ((A,), (), Question.NOT_THEIRS),
        ((), (), Question.NOT_THEIRS),
    ],
    ids=["alike", "B's", "in B's words", "in A's words", "B's, changed", "A's", "added"],
)
def test_a_criterion_is_kept_only_if_both_agree(sources, unseen_by, question, stance, reply):
    proposal = matched(stance, *sources, unseen_by=unseen_by)
    assert questions(proposal, TWO) == ({"B": question} if question and stance is AGREE else {})
    assert decide(proposal, TWO, from_b(reply)).kept == (stance is AGREE and (not question or reply is AGREE))


def test_the_matcher_has_one_vote_and_nobody_adjudicates():
    decision = decide(matched(AGREE, A), TWO, {})
    assert decision.stances == [AGREE, NONE, NONE]
    assert decision.drafters == {"A": View(AGREE, Basis.WROTE), "B": View(NONE, Basis.NO_REPLY)}


@pytest.mark.parametrize("seat", "AB")
def test_what_either_dropped_in_a_review_goes_unasked(seat):
    proposal = matched(AGREE, Source(seat, 5, dropped=True), Source(OTHER[seat], 5))
    assert (questions(proposal, TWO), outlook(proposal, TWO)) == ({}, Outlook.DROPPED)
    assert decide(proposal, TWO, {}).drafters[seat] == View(OPPOSE, Basis.DROPPED)


@pytest.mark.parametrize(
    ("on_own", "on_theirs", "reply", "kept"),
    [
        (AGREE, OPPOSE, OPPOSE, []),
        (AGREE, OPPOSE, None, []),
        (AGREE, OPPOSE, AGREE, ["reward"]),
        (OPPOSE, AGREE, None, ["penalty"]),
        (OPPOSE, OPPOSE, None, []),
    ],
)
def test_both_sides_of_a_contradiction_drop_unless_one_comes_round(on_own, on_theirs, reply, kept):
    penalty = Proposal(-5, on_theirs, (Source("B", -5),), in_conflict=True, matcher="A")
    ballots = {
        "reward": Ballot(matched(on_own, A, in_conflict=True), from_b(reply), "penalty"),
        "penalty": Ballot(penalty, {}, "reward"),
    }
    assert [key for key, decision in decide_all(ballots, TWO).items() if decision.kept] == kept


def test_a_proposal_must_name_its_matcher():
    with pytest.raises(ValueError, match="which of them matched"):
        decide(Proposal(5, AGREE, (A, B)), TWO, {})


seats, stances, points = st.sampled_from("AB"), st.sampled_from(Stance), st.sampled_from([3, 8, -5])
replies = st.dictionaries(seats, stances)
sources = st.lists(st.builds(Source, seats, points, st.sampled_from([False, False, True])), max_size=3)
likely_agreed = st.sampled_from([AGREE, AGREE, AGREE, NONE, OPPOSE])
proposals = st.builds(
    Proposal, points, likely_agreed, sources.map(tuple), st.booleans(), st.sets(seats).map(tuple), seats
)


@given(proposals, replies, replies)
def test_nothing_is_kept_without_a_yes_from_each_to_it_as_it_stands(proposal, said, opposite):
    other = OTHER[proposal.matcher]
    wrote_it_so = other not in proposal.unseen_by and any(s.seat == other for s in proposal.sources)
    both_agree = proposal.adjudicator is AGREE and (wrote_it_so or said.get(other) is AGREE)
    is_struck_out = any(source.dropped for source in proposal.sources)
    assert not decide(proposal, TWO, said, opposite).kept or (both_agree and not is_struck_out)


@given(proposals, replies)
def test_the_matcher_is_never_asked_and_cannot_vote_twice(proposal, said):
    assert proposal.matcher not in questions(proposal, TWO)
    colleagues = {seat: stance for seat, stance in said.items() if seat != proposal.matcher}
    assert decide(proposal, TWO, said) == decide(proposal, TWO, colleagues)


@given(proposals, replies, replies)
def test_the_two_seats_are_treated_alike(proposal, said, opposite):
    def swapped(by_seat):
        return {OTHER[seat]: value for seat, value in by_seat.items()}

    mirror = replace(
        proposal,
        sources=tuple(replace(source, seat=OTHER[source.seat]) for source in proposal.sources),
        unseen_by=tuple(OTHER[seat] for seat in proposal.unseen_by),
        matcher=OTHER[proposal.matcher],
    )
    mirrored = decide(mirror, TWO, swapped(said), swapped(opposite))
    assert mirrored.drafters == swapped(decide(proposal, TWO, said, opposite).drafters)


@given(proposals)
def test_a_question_is_asked_only_where_a_yes_keeps_it_and_silence_drops_it(proposal):
    asked = questions(proposal, TWO)
    assert (outlook(proposal, TWO) is Outlook.NEEDS_SUPPORT) == bool(asked)
    assert not asked or decide(proposal, TWO, dict.fromkeys(asked, AGREE)).kept
