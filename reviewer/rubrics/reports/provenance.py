"""How a rubric came to be."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from benchmark.retention import Stance
from benchmark.rubrics.consensus import SEATS, Basis, Decision, View
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import (
    Adjudication,
    Confirmation,
    Draft,
    DraftCriterion,
    DraftReturn,
    Objection,
    Proposal,
    Reply,
    Round,
)
from reviewer.rubrics.rounds import amendments, carried_views, explanations
from reviewer.work.corrections import uncorrected
from reviewer.work.models import Assignment, Submission, Waiver
from reviewer.work.routing import unmet_work


@dataclass(frozen=True)
class Voice:
    """One expert's part in one proposal."""

    seat: str  # "A", "B", or "" for the adjudicator
    stance: Stance
    label: str
    wrote: Sequence[DraftCriterion] = ()
    comment: str = ""


@dataclass(frozen=True)
class Decided:
    proposal: Proposal
    decision: Decision
    voices: Sequence[Voice]
    is_two_person: bool = False

    @property
    def why(self) -> str:
        return explanations.why(self.decision, self.is_two_person)

    @property
    def sources(self) -> list[DraftCriterion]:
        return [criterion for voice in self.voices for criterion in voice.wrote]


@dataclass
class History:
    """`decided` is empty if the round was cancelled. `adjudications` includes any that were voided."""

    round: Round
    drafts: list[Draft] = field(default_factory=list)
    returns: list[DraftReturn] = field(default_factory=list)
    adjudications: list[Adjudication] = field(default_factory=list)
    confirmations: list[Confirmation] = field(default_factory=list)
    objections: list[Objection] = field(default_factory=list)  # those of the drafts that count
    decided: list[Decided] = field(default_factory=list)
    waivers: list[Waiver] = field(default_factory=list)
    originals: amendments.Originals = field(default_factory=dict)
    unmet: list[unmet_work.Unmet] = field(default_factory=list)  # once for each person and requirement

    def seat_label(self, unmet: unmet_work.Unmet) -> str:
        seat = self.round.seat_of(unmet.member)
        return _("Expert %(seat)s") % {"seat": seat} if seat else _("The adjudicator")

    @property
    def carried(self) -> list[DraftCriterion]:
        return carried_views.criteria(self.round, self.originals.values())

    @property
    def kept(self) -> list[Decided]:
        return sorted(
            (item for item in self.decided if item.decision.kept), key=lambda item: item.proposal.points < 0
        )

    @property
    def dropped(self) -> list[Decided]:
        return [item for item in self.decided if not item.decision.kept]

    @property
    def submissions(self) -> list[Submission]:
        return [*self.drafts, *self.adjudications, *self.confirmations]


def histories(rounds: QuerySet[Round]) -> list[History]:
    """Read whole rounds in a fixed number of queries. Pass only those that the reader may see."""
    found = {round.id: History(round) for round in rounds.select_related("case")}
    ids = list(found)
    for draft in (
        Draft.objects.filter(round__in=ids).prefetch_related("criteria").order_by("seat", "submitted_at")
    ):
        found[draft.round_id].drafts.append(draft)
    for returned in DraftReturn.objects.filter(draft__round__in=ids).select_related("draft").order_by("at"):
        found[returned.draft.round_id].returns.append(returned)
    opposed = Objection.objects.filter(uncorrected(Draft, "draft"), draft__round__in=ids)
    for objection in opposed.select_related("draft").order_by("shared__position", "draft__seat"):
        found[objection.draft.round_id].objections.append(objection)
    confirmations = Confirmation.objects.filter(adjudication__round__in=ids).select_related("adjudication")
    replies: dict[UUID, dict[str, Reply]] = defaultdict(dict)
    for confirmation in confirmations.prefetch_related("replies").order_by("seat"):
        found[confirmation.adjudication.round_id].confirmations.append(confirmation)
        for reply in confirmation.replies.all():
            replies[reply.proposal_id][confirmation.seat] = reply
    bases = versions.entries_by_rubric([h.round.base_id for h in found.values() if h.round.base_id])
    for history in found.values():
        if history.round.base_id:
            history.originals = amendments.by_criterion(bases[history.round.base_id])
    for adjudication in (
        Adjudication.objects.filter(round__in=ids)
        .prefetch_related("proposals__outcome")
        .order_by("submitted_at")
    ):
        history = found[adjudication.round_id]
        history.adjudications.append(adjudication)
        criteria = {str(c.id): c for draft in history.drafts for c in draft.criteria.all()}
        criteria |= {str(c.id): c for c in history.carried}
        history.decided += [
            _decided(proposal, [criteria[id] for id in proposal.sources], replies[proposal.id], history)
            for proposal in adjudication.proposals.all()
            if hasattr(proposal, "outcome")
        ]
    _add_unmet(found)
    waivers = defaultdict(list)
    for waiver in Waiver.objects.filter(case__in={history.round.case_id for history in found.values()}):
        waivers[waiver.case_id].append(waiver)
    for history in found.values():
        used = {(work.author_id, requirement) for work in history.submissions for requirement in work.waived}
        used |= {(unmet.member.id, unmet.requirement) for unmet in history.unmet}
        history.waivers = [w for w in waivers[history.round.case_id] if (w.member_id, w.requirement) in used]
    return list(found.values())


def _add_unmet(found: dict[UUID, History]) -> None:
    if not found:
        return
    project = next(iter(found.values())).round.project_id
    work = unmet_work.find(project, Assignment.objects.filter(slot__subject__in=found))
    for unmet in {(one.subject, one.member.id, one.requirement): one for one in work}.values():
        found[unmet.subject].unmet.append(unmet)


def _decided(
    proposal: Proposal, sources: Sequence[DraftCriterion], replies: dict[str, Reply], history: History
) -> Decided:
    stored = proposal.outcome.drafters
    views = {seat: View(Stance(stored[seat][0]), Basis(stored[seat][1])) for seat in SEATS}
    round, matcher = history.round, history.round.matcher_seat
    decision = Decision(Stance.NONE if matcher else Stance(proposal.stance), views)
    voices = []
    for seat, view in views.items():
        own = [source for source in sources if source.draft.seat == seat]
        did = explanations.view_label(view, own, proposal, history.originals, has_replied=seat in replies)
        comment = replies[seat].comment if seat in replies else ""
        if seat == matcher:
            did, comment = did if sources else explanations.added_label(), proposal.reason
        elif round.is_third_review and view.basis is Basis.WROTE and seat not in replies:
            did = explanations.carried_label(own, proposal)
        voices.append(Voice(seat, view.stance, did, own, comment))
    if matcher:
        return Decided(proposal, decision, voices, is_two_person=True)
    label = explanations.stance_label(decision.adjudicator) if sources else explanations.added_label()
    return Decided(
        proposal, decision, [*voices, Voice("", decision.adjudicator, label, comment=proposal.reason)]
    )
