from dataclasses import replace
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from benchmark.retention import Stance
from benchmark.rubrics.consensus import Outlook, Proposal, Protocol, Source, decide, outlook, questions

seats = st.sampled_from("AB")
stances = st.sampled_from([Stance.AGREE, Stance.NONE, Stance.OPPOSE])
points = st.sampled_from([3, 5, 8, -5])
protocols = st.sampled_from([Protocol.CONFIRMED, Protocol.SINGLE_PASS])
replies = st.dictionaries(seats, stances)
sources = st.builds(Source, seats, points, st.sampled_from([False, False, False, True]))
proposals = st.builds(Proposal, points, stances, st.lists(sources, max_size=3).map(tuple)) | st.builds(
    Proposal, points, stances, st.tuples(st.builds(Source, seats, points)), st.just(True)
)
EVERY_REPLY = [
    {seat: stance for seat, stance in zip("AB", pair, strict=True) if stance}
    for pair in product([None, *Stance], repeat=2)
]


@given(proposals, protocols, replies, replies)
def test_silence_is_never_agreement(proposal, protocol, said, opposite):
    authors = {source.seat for source in proposal.sources if not source.dropped}
    views = decide(proposal, protocol, said, opposite).drafters
    agreeing = {seat for seat, view in views.items() if view.stance is Stance.AGREE}
    assert agreeing <= authors | {seat for seat, stance in said.items() if stance is Stance.AGREE}


@given(proposals, protocols, replies, replies)
def test_anyone_who_is_asked_has_a_veto(proposal, protocol, said, opposite):
    assert not decide(replace(proposal, adjudicator=Stance.OPPOSE), protocol, said, opposite).kept
    for seat in questions(proposal, protocol):
        assert not decide(proposal, protocol, {**said, seat: Stance.OPPOSE}, opposite).kept


@given(proposals, protocols, replies)
def test_a_reply_to_a_question_that_was_not_asked_changes_nothing(proposal, protocol, said):
    invited = {seat: stance for seat, stance in said.items() if seat in questions(proposal, protocol)}
    assert decide(proposal, protocol, said) == decide(proposal, protocol, invited)


@given(proposals, protocols, replies, replies)
def test_the_two_seats_are_treated_alike(proposal, protocol, said, opposite):
    other = {"A": "B", "B": "A"}

    def swapped(by_seat):
        return {other[seat]: value for seat, value in by_seat.items()}

    mirror = replace(proposal, sources=tuple(replace(s, seat=other[s.seat]) for s in proposal.sources))
    mirrored = decide(mirror, protocol, swapped(said), swapped(opposite))
    assert mirrored.drafters == swapped(decide(proposal, protocol, said, opposite).drafters)


@given(proposals)
def test_a_single_pass_asks_nothing_that_confirmation_would_not(proposal):
    assert (
        questions(proposal, Protocol.SINGLE_PASS).items() <= questions(proposal, Protocol.CONFIRMED).items()
    )


@given(proposals, replies)
def test_under_confirmation_nothing_is_kept_that_a_drafter_never_saw(proposal, said):
    saw = {source.seat for source in proposal.sources} | set(questions(proposal, Protocol.CONFIRMED))
    assert saw == {"A", "B"} or not decide(proposal, Protocol.CONFIRMED, said).kept


@given(proposals, protocols)
def test_the_outlook_matches_what_the_replies_can_bring(proposal, protocol):
    possible = {decide(proposal, protocol, said).kept for said in EVERY_REPLY}
    in_silence = decide(proposal, protocol, {}).kept
    assert (possible, in_silence) == {
        Outlook.KEPT: ({True}, True),
        Outlook.KEPT_UNLESS_OPPOSED: ({True, False}, True),
        Outlook.NEEDS_SUPPORT: ({True, False}, False),
        Outlook.DROPPED: ({False}, False),
    }[outlook(proposal, protocol)]
