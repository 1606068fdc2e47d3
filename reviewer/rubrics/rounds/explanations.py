"""The retention rule's workings, in sentences."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from benchmark.retention import Stance
from benchmark.rubrics.consensus import (
    Basis,
    Decision,
    Outlook,
    Proposal,
    Protocol,
    Question,
    View,
    decide,
    outlook,
    questions,
)
from reviewer.rubrics.models import DraftCriterion
from reviewer.rubrics.models import Proposal as Submitted
from reviewer.rubrics.rounds.amendments import Amendment, Originals, amendments


def stance_label(stance: Stance) -> str:
    return {Stance.AGREE: _("Agreed"), Stance.OPPOSE: _("Opposed"), Stance.NONE: _("No view")}[stance]


def added_label() -> str:
    return _("Added it")


def carried_label(own: Sequence[DraftCriterion], proposal: Submitted) -> str:
    """In a third review, for one of the first two who has said nothing new."""
    is_unchanged = any((line.text, line.points) == (proposal.text, proposal.points) for line in own)
    return _("Agreed earlier") if is_unchanged else _("Agreed to the earlier version")


def _what_they_wrote(own: Sequence[DraftCriterion], proposal: Submitted, originals: Originals) -> str:
    reviewed = next((criterion for criterion in own if criterion.original_id), None)
    if reviewed is None:
        return _("Picked it") if any(criterion.is_picked for criterion in own) else _("Wrote it")
    if not reviewed.text:  # erased, so that a fix can no longer be told
        return _("Kept or fixed it")
    changed = amendments(reviewed, originals)
    if Amendment.WORDING in changed and reviewed.text != proposal.text:
        return _("Proposed a wording that was not used")
    if Amendment.WORDING in changed:
        return _("Fixed its wording and points") if Amendment.POINTS in changed else _("Fixed its wording")
    if Amendment.POINTS in changed:
        return _("Changed its points") if reviewed.points == proposal.points else _("Proposed other points")
    if changed:
        return (
            _("Changed its aspect of care")
            if reviewed.axis == proposal.axis
            else _("Proposed another aspect of care")
        )
    is_unchanged = (reviewed.text, reviewed.points) == (proposal.text, proposal.points)
    return _("Kept it") if is_unchanged else _("Kept the earlier version")


def view_label(
    view: View, own: Sequence[DraftCriterion], proposal: Submitted, originals: Originals, has_replied: bool
) -> str:
    """A drafter's part in a proposal, for the record. `own` is what they wrote of it."""
    if view.basis is Basis.WROTE:
        did = _what_they_wrote(own, proposal, originals)
        return _("%(did)s, then agreed to the change") % {"did": did} if has_replied else did
    return {
        Basis.DROPPED: _("Dropped it"),
        Basis.REPLIED: stance_label(view.stance),
        Basis.WROTE_OPPOSITE: _("Wrote the opposite"),
        Basis.WITHDREW: _("Withdrew it"),
        Basis.NO_REPLY: _("No reply"),
        Basis.REQUEST_WITHDRAWN: _("Could not be asked"),
        Basis.NOT_ASKED: _("Not asked"),
    }[view.basis]


def why(decision: Decision, is_two_person: bool = False) -> str:
    agreeing = decision.stances.count(Stance.AGREE)
    if decision.kept and is_two_person:
        return _("Both agreed.")
    if decision.kept:
        return _("All three agreed.") if agreeing == 3 else _("Two agreed, and nobody opposed.")
    if decision.adjudicator is Stance.OPPOSE:
        return _("The adjudicator opposed it.")
    if Stance.OPPOSE in decision.stances:
        return _("A drafter opposed it.")
    return _("Only one expert supported it.") if agreeing else _("Nobody supported it.")


def forecast(proposal: Proposal, protocol: Protocol) -> tuple[Outlook, str]:
    """What will happen to a proposal, as its adjudicator is told."""
    expected, asked = outlook(proposal, protocol), questions(proposal, protocol)
    if protocol is Protocol.TWO_PERSON:
        return expected, _forecast_between_two(proposal, expected)
    who = {"who": _("A or B") if len(asked) == 2 else "".join(asked)}
    if expected is Outlook.KEPT:
        return expected, _("Kept: at least two agree, and nobody opposes.")
    if expected is Outlook.KEPT_UNLESS_OPPOSED:
        if proposal.points_outside_range:
            return expected, _(
                "Kept, unless %(who)s opposes: your importance is outside the drafters' range."
            ) % who
        if proposal.unseen_by:
            return expected, _("Kept, unless %(who)s opposes the change when asked.") % who
        return expected, _("Kept, unless %(who)s opposes when asked.") % who
    if expected is Outlook.NEEDS_SUPPORT:
        if proposal.in_conflict:
            return expected, _("Dropped, unless %(who)s withdraws the opposite criterion when asked.") % who
        if len(asked) == 2 and not proposal.sources:
            return expected, _("Kept if one drafter agrees when asked, and neither opposes.")
        missing = [seat for seat in asked if not proposal.written_by(seat)]
        return expected, _("Kept only if %(who)s agrees when asked.") % {"who": "".join(missing)}
    if proposal.adjudicator is Stance.OPPOSE:
        return expected, _("Dropped: you oppose it.")
    if Stance.OPPOSE in decide(proposal, protocol, {}).stances:
        return expected, _("Dropped: a drafter opposes it.")
    return expected, _("Dropped: only one expert supports it.")


def _forecast_between_two(proposal: Proposal, expected: Outlook) -> str:
    if expected is Outlook.KEPT:
        return _("Kept: you both agree.")
    for question in questions(proposal, Protocol.TWO_PERSON).values():
        if question is Question.CONFLICT:
            return _("Dropped, unless your colleague withdraws the opposite criterion when asked.")
        if question is Question.AMENDED:
            return _("Kept only if your colleague agrees to this wording and importance when asked.")
        return _("Kept only if your colleague agrees when asked.")
    if any(source.dropped for source in proposal.sources):
        return _("Dropped: one of you dropped it in your review.")
    return _("Dropped: you do not agree with it.")
