"""From what a round's experts did to their stances on a proposal, and who must still be asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import product

from benchmark.retention import Stance, is_retained

SEATS = ("A", "B")
TWO_PERSON_LABEL = "Two clinicians, no third-party adjudication"


class Protocol(StrEnum):
    CONFIRMED = "confirmed"
    SINGLE_PASS = "single_pass"
    TWO_PERSON = "two_person"  # there is no adjudicator, and one of the drafters matches the drafts


class Question(StrEnum):
    """Why a drafter is asked about a proposal."""

    NOT_THEIRS = "not_theirs"
    POINTS = "points"
    CONFLICT = "conflict"
    AMENDED = "amended"


class Basis(StrEnum):
    """How a drafter came to their stance."""

    WROTE = "wrote"
    DROPPED = "dropped"
    REPLIED = "replied"
    WROTE_OPPOSITE = "wrote_opposite"
    WITHDREW = "withdrew"
    NO_REPLY = "no_reply"
    REQUEST_WITHDRAWN = "request_withdrawn"  # they were to be asked, but could no longer be given the case
    NOT_ASKED = "not_asked"


@dataclass(frozen=True)
class Source:
    """A draft criterion behind a proposal. In a review, `dropped` marks one that the drafter struck out."""

    seat: str
    points: int
    dropped: bool = False


@dataclass(frozen=True)
class Proposal:
    """A merged item. With no sources, the adjudicator added it.

    `in_conflict` says that the other drafter gave the same behaviour the opposite sign. In a review,
    `unseen_by` has the seats that agreed to the criterion, but have not seen this wording or these points.

    Between two clinicians, `matcher` is the seat that matched the drafts and `adjudicator` is the stance that
    they gave while doing so. `unseen_by` then has every author who did not write it just as it now stands.
    """

    points: int
    adjudicator: Stance
    sources: tuple[Source, ...] = ()
    in_conflict: bool = False
    unseen_by: tuple[str, ...] = ()
    matcher: str = ""

    def written_by(self, seat: str) -> bool:
        return any(source.seat == seat and not source.dropped for source in self.sources)

    def dropped_by(self, seat: str) -> bool:
        return any(source.seat == seat and source.dropped for source in self.sources)

    @property
    def points_outside_range(self) -> bool:
        # Sizes, not signed values: mirror wordings ("asks" +8, "fails to ask" -6) span 6 to 8.
        sizes = [abs(source.points) for source in self.sources if not source.dropped]
        return bool(sizes) and not min(sizes) <= abs(self.points) <= max(sizes)


@dataclass(frozen=True)
class View:
    stance: Stance
    basis: Basis


@dataclass(frozen=True)
class Decision:
    adjudicator: Stance
    drafters: Mapping[str, View] = field(default_factory=dict)

    @property
    def stances(self) -> list[Stance]:
        return [*(view.stance for view in self.drafters.values()), self.adjudicator]

    @property
    def kept(self) -> bool:
        return is_retained(self.stances)


# A drafter's view of their own criterion, given their reply on the one that contradicts it.
_OWN_GIVEN_OPPOSITE = {
    Stance.OPPOSE: View(Stance.AGREE, Basis.WROTE),
    Stance.NONE: View(Stance.NONE, Basis.WITHDREW),
    Stance.AGREE: View(Stance.OPPOSE, Basis.WITHDREW),
}


def questions(proposal: Proposal, protocol: Protocol) -> dict[str, Question]:
    """Which drafters are asked about this proposal, and why."""
    if Protocol(protocol) is Protocol.TWO_PERSON:
        return _questions_between_two(proposal)
    if proposal.adjudicator is Stance.OPPOSE or any(proposal.dropped_by(seat) for seat in SEATS):
        return {}
    confirmed = Protocol(protocol) is Protocol.CONFIRMED
    asked = {}
    for seat in SEATS:
        if proposal.written_by(seat):
            if confirmed and proposal.points_outside_range:
                asked[seat] = Question.POINTS
            elif confirmed and seat in proposal.unseen_by:
                asked[seat] = Question.AMENDED
        elif proposal.in_conflict:
            asked[seat] = Question.CONFLICT
        elif confirmed or not proposal.sources:
            asked[seat] = Question.NOT_THEIRS
    return asked


def decide(
    proposal: Proposal,
    protocol: Protocol,
    replies: Mapping[str, Stance],
    replies_on_opposite: Mapping[str, Stance] | None = None,
) -> Decision:
    """Work out the three stances. A drafter who was asked and is missing from `replies` stayed silent.

    In a sign conflict each drafter is asked about the other's proposal. Any reply but "oppose"
    withdraws their own, which is why the replies on the opposite proposal count here.
    """
    opposite = replies_on_opposite or {}
    if Protocol(protocol) is Protocol.TWO_PERSON:
        return _decide_between_two(proposal, replies, opposite)
    return Decision(proposal.adjudicator, _views(proposal, questions(proposal, protocol), replies, opposite))


def _views(
    proposal: Proposal,
    asked: Mapping[str, Question],
    replies: Mapping[str, Stance],
    opposite: Mapping[str, Stance],
) -> dict[str, View]:
    views = {}
    for seat in SEATS:
        reply = replies.get(seat) if seat in asked else None
        if proposal.dropped_by(seat):
            views[seat] = View(Stance.OPPOSE, Basis.DROPPED)
        elif reply is Stance.OPPOSE:
            views[seat] = View(Stance.OPPOSE, Basis.REPLIED)
        elif proposal.written_by(seat):
            on_opposite = opposite.get(seat, Stance.OPPOSE) if proposal.in_conflict else Stance.OPPOSE
            views[seat] = _OWN_GIVEN_OPPOSITE[on_opposite]
        elif reply is not None:
            views[seat] = View(reply, Basis.REPLIED)
        elif proposal.in_conflict:
            views[seat] = View(Stance.OPPOSE, Basis.WROTE_OPPOSITE)
        else:
            views[seat] = View(Stance.NONE, Basis.NO_REPLY if seat in asked else Basis.NOT_ASKED)
    return views


def _other_than_matcher(proposal: Proposal) -> str:
    if proposal.matcher not in SEATS:
        raise ValueError("Between two clinicians, a proposal must say which of them matched the drafts.")
    return next(seat for seat in SEATS if seat != proposal.matcher)


def _questions_between_two(proposal: Proposal) -> dict[str, Question]:
    """The matcher has answered already. Their colleague is asked only where a reply could keep it."""
    other = _other_than_matcher(proposal)
    if proposal.adjudicator is not Stance.AGREE or any(proposal.dropped_by(seat) for seat in SEATS):
        return {}
    if proposal.written_by(other):
        return {other: Question.AMENDED} if other in proposal.unseen_by else {}
    return {other: Question.CONFLICT if proposal.in_conflict else Question.NOT_THEIRS}


def _decide_between_two(
    proposal: Proposal, replies: Mapping[str, Stance], opposite: Mapping[str, Stance]
) -> Decision:
    """The matcher's stance fills their own seat, and the adjudicator's is empty: so both must agree."""
    asked = _questions_between_two(proposal)
    views = _views(proposal, asked, replies, opposite)
    for seat in asked:
        # Nobody impartial vouches that a change kept the meaning, so writing the original is not enough.
        if views[seat].basis is Basis.WROTE and replies.get(seat) is not Stance.AGREE:
            views[seat] = View(Stance.NONE, Basis.REPLIED if seat in replies else Basis.NO_REPLY)
    views[proposal.matcher] = _matchers_view(proposal)
    return Decision(Stance.NONE, views)


def _matchers_view(proposal: Proposal) -> View:
    stance = proposal.adjudicator
    if proposal.dropped_by(proposal.matcher):
        return View(Stance.OPPOSE, Basis.DROPPED)
    if proposal.written_by(proposal.matcher):
        return View(stance, Basis.WROTE if stance is Stance.AGREE else Basis.WITHDREW)
    return View(stance, Basis.REPLIED)


@dataclass(frozen=True)
class Ballot:
    """A proposal with the drafters' replies. `opposite` is the key of the one that contradicts it."""

    proposal: Proposal
    replies: Mapping[str, Stance]
    opposite: str = ""


def decide_all(ballots: Mapping[str, Ballot], protocol: Protocol) -> dict[str, Decision]:
    return {
        key: decide(b.proposal, protocol, b.replies, ballots[b.opposite].replies if b.opposite else None)
        for key, b in ballots.items()
    }


class Outlook(StrEnum):
    """What the rule will do with a proposal, as far as can be told before the drafters reply."""

    KEPT = "kept"
    KEPT_UNLESS_OPPOSED = "kept_unless_opposed"
    NEEDS_SUPPORT = "needs_support"
    DROPPED = "dropped"


def outlook(proposal: Proposal, protocol: Protocol) -> Outlook:
    asked = questions(proposal, protocol)
    if decide(proposal, protocol, {}).kept:
        return Outlook.KEPT_UNLESS_OPPOSED if asked else Outlook.KEPT
    possible = (dict(zip(asked, replies, strict=True)) for replies in product(Stance, repeat=len(asked)))
    if any(decide(proposal, protocol, replies).kept for replies in possible):
        return Outlook.NEEDS_SUPPORT
    return Outlook.DROPPED
