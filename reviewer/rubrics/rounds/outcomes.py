"""The end of a round: the rule is applied to every proposal, and what it keeps becomes the rubric."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from uuid import UUID

from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from benchmark.formats.records import CriterionRecord
from benchmark.retention import Stance
from benchmark.rubrics import consensus
from reviewer.celery import enqueue
from reviewer.projects.events import EventType
from reviewer.projects.models import Case
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Adjudication, Outcome, Proposal, Reply, Round
from reviewer.rubrics.rounds import states
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.rubrics.shared import following, in_rounds
from reviewer.rubrics.shared.library import Library
from reviewer.work.assignments import leases
from reviewer.work.models import DECLINE_REASONS, Assignment, Ending, Slot

FINAL = EventType("round.final", gettext_lazy("Rubric became final"))
FAILED = EventType("round.failed", gettext_lazy("Round ended without a rubric"))


def adjudication_of(round: Round) -> Adjudication:
    return round.adjudications.get(author=round.adjudicator_id)


def rule_inputs(round: Round, proposals: Sequence[Proposal]) -> dict[UUID, consensus.Proposal]:
    desk = Desk(round)
    return {p.id: desk.rule_input(p.text, p.points, p.stance, p.sources, bool(p.opposite)) for p in proposals}


def conclude_if_answered(round: Round) -> None:
    """End the round, unless a drafter can still reply. The case must be locked."""
    if (
        round.state != Round.State.CONFIRMING
        or Slot.objects.filter(subject=round.id, state=Slot.State.HELD).exists()
    ):
        return
    proposals = list(adjudication_of(round).proposals.all())
    ballots = _ballots(round, proposals)
    decisions = consensus.decide_all(ballots, consensus.Protocol(round.protocol))
    # As on the Write screen: what an answer should do comes first.
    kept = sorted((p for p in proposals if decisions[str(p.id)].kept), key=lambda p: p.points < 0)
    case = Case.objects.get(id=round.case_id)
    criteria: dict[str, str] = {}
    seal = None
    left_out = in_rounds.left_out_by(round)
    own = [CriterionRecord(proposal.text, proposal.points, proposal.axis) for proposal in kept]
    records = Library(round.project_id).with_standing(own, case, left_out)
    if any(record.points > 0 or not case.kind.needs_reward for record in records):
        criteria, seal = _make_rubric(round, case, kept, ballots, records, left_out)
    unreached = _not_reached(round)
    outcomes = Outcome.objects.bulk_create(
        Outcome(
            project_id=round.project_id,
            proposal_id=id,
            drafters={seat: _recorded(view, seat in unreached) for seat, view in decision.drafters.items()},
            kept=decision.kept,
            criterion_id=criteria.get(id),
        )
        for id, decision in decisions.items()
    )
    states.move(round, Round.State.FINAL if seal else Round.State.FAILED)
    case.save(update_fields=["rubric_number"])
    leases.settle(round.id)
    content = [[outcome.proposal_id, outcome.drafters, outcome.kept] for outcome in outcomes]
    (FINAL if seal else FAILED).log(
        None, round.id, project=round.project_id, case=case.id, content=content, seal=seal
    )
    following.follow_ids(round.project_id, [case.id], by=None)  # a kept wording may have changed meanwhile
    case.kind.round_ended(round.project_id, round.id)
    enqueue("route", round.project_id)


def _not_reached(round: Round) -> set[str]:
    """The seats whose request to confirm was taken back, or never sent. Their silence was not their own."""
    requests = Assignment.objects.filter(
        slot__subject=round.id, assigned_at__gte=adjudication_of(round).submitted_at
    )
    last_ending = dict(requests.order_by("assigned_at").values_list("member", "ending"))
    own_silence = (Ending.EXPIRED, *DECLINE_REASONS)
    return {seat for seat, id in round.drafter_ids.items() if id and last_ending.get(id) not in own_silence}


def _recorded(view: consensus.View, is_unreached: bool) -> list[str]:
    is_withdrawn = is_unreached and view.basis is consensus.Basis.NO_REPLY
    return [view.stance, consensus.Basis.REQUEST_WITHDRAWN if is_withdrawn else view.basis]


def _ballots(round: Round, proposals: Sequence[Proposal]) -> dict[str, consensus.Ballot]:
    replies: dict[UUID, dict[str, Stance]] = defaultdict(dict)
    rows = Reply.objects.filter(proposal__in=proposals).values_list(
        "proposal", "confirmation__seat", "stance"
    )
    for proposal, seat, stance in rows:
        replies[proposal][seat] = Stance(stance)
    inputs = rule_inputs(round, proposals)
    return {
        str(p.id): consensus.Ballot(inputs[p.id], replies[p.id], str(p.opposite or "")) for p in proposals
    }


def _make_rubric(
    round: Round,
    case: Case,
    kept: Sequence[Proposal],
    ballots: dict[str, consensus.Ballot],
    records: Sequence[CriterionRecord],
    left_out: list[str],
) -> tuple[dict[str, str], str]:
    """Return each kept proposal's criterion, and the digest of the rubric's `basis`.

    `records` are the kept proposals, and after them the case's other standing criteria.
    """
    previous = case.rubrics.filter(case_version=round.case_version_id).order_by("number").last()
    case.rubric_number = versions.next_rubric_number(case)
    rows = versions.NewRows()
    entries = rows.add_rubric(
        case,
        round.case_version,
        records,
        earlier=versions.entries_of(previous.id if previous else None),
        round=round,
        left_out=left_out,
        is_two_person=round.is_two_person,
    )
    criteria = {str(p.id): str(entry.criterion_id) for p, entry in zip(kept, entries, strict=False)}
    (rubric,) = rows.rubrics
    rubric.basis = {
        "rubric": str(rubric.id),
        "protocol": round.protocol,
        "ballots": {id: asdict(ballot) for id, ballot in ballots.items()},
        "kept": criteria,
    }
    if standing := {str(entry.criterion_id): entry.points for entry in entries if not entry.is_own}:
        rubric.basis["standing"] = standing
    rows.save()
    return criteria, digest(rubric.basis)
