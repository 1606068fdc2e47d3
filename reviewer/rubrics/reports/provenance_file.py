"""Every finished round as a line of JSON. `portal.exports` says who may have it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q

from benchmark.rubrics.consensus import TWO_PERSON_LABEL
from reviewer.projects.db.bulk import batches
from reviewer.projects.models import Member
from reviewer.rubrics.cases import origins
from reviewer.rubrics.models import Adjudication, Edition, Round, RubricEntry
from reviewer.rubrics.reports import provenance
from reviewer.rubrics.rounds.amendments import amendments
from reviewer.rubrics.visibility import visible_rounds
from reviewer.work.models import Submission

BATCH = 200


def rounds_for(by: Member, edition: Edition | None, holdouts: bool) -> list[tuple[UUID, UUID]]:
    """Each round with its case. An edition's are those that led up to its rubrics."""
    rounds = visible_rounds(by)
    if edition:
        entries = edition.entries.all() if holdouts else edition.entries.filter(is_holdout=False)
        standing = RubricEntry.objects.filter(rubric__in=entries.values("rubric"), standing__isnull=False)
        behind = Q(case__in=entries.values("case")) | Q(case__in=standing.values("standing__round__case"))
        rounds = rounds.filter(behind, ended_at__lte=edition.frozen_at)
    rounds = rounds if holdouts else rounds.filter(case__is_holdout=False)
    return list(rounds.order_by("case__position", "number").values_list("id", "case"))


def histories(listed: Sequence[tuple[UUID, UUID]]) -> Iterator[provenance.History]:
    for some in batches(listed, BATCH):
        rounds = Round.objects.filter(id__in=[id for id, _ in some])
        yield from provenance.histories(rounds.order_by("case__position", "number"))


def lines(listed: Sequence[tuple[UUID, UUID]], names: Mapping[UUID, str], canary: str) -> Iterator[bytes]:
    for some in batches(listed, BATCH):
        made = origins.of_cases([case for _, case in some], names)
        for history in histories(some):
            row = {**_round(history, names), **made[history.round.case_id], "canary": canary}
            yield (json.dumps(row, default=str) + "\n").encode()


def _fields(row: object, names: str) -> dict[str, Any]:
    return {name.removesuffix("_id"): getattr(row, name) for name in names.split()}


def _signed(work: Submission, names: Mapping[UUID, str]) -> dict[str, Any]:
    return {
        "author": names[work.author_id],
        "date": work.submitted_at.date(),
        "guidelines": work.guidelines_number,
        "waived": work.waived,
    }


def _round(history: provenance.History, names: Mapping[UUID, str]) -> dict[str, Any]:
    round = history.round
    return {
        "case_id": round.case.key,
        "round": round.number,
        "kind": round.kind,
        **_fields(round, "state protocol brief"),
        **_between_two(history, names),
        "drafts": [
            {
                **_fields(draft, "id seat supersedes_id"),
                **_signed(draft, names),
                "criteria": [
                    _fields(c, "id text points axis rationale original_id dropped")
                    | {"amended": amendments(c, history.originals), "picked": c.is_picked}
                    for c in draft.criteria.all()
                ],
                "opposed_standing": [
                    {"text": objection.text, "reason": objection.reason}
                    for objection in history.objections
                    if objection.draft_id == draft.id
                ],
                "returned": [_fields(r, "reason note") for r in history.returns if r.draft_id == draft.id],
            }
            for draft in history.drafts
        ],
        "adjudications": [_adjudication(found, history, names) for found in history.adjudications],
        "waivers": [{"for": names[w.member_id], **_fields(w, "requirement reason")} for w in history.waivers],
        "unmet": [
            {"for": names[unmet.member.id], "requirement": unmet.requirement, "waived": unmet.is_waived}
            for unmet in history.unmet
        ],
    }


def _between_two(history: provenance.History, names: Mapping[UUID, str]) -> dict[str, Any]:
    """What a two-person round adds to the record, and what a third review has in place of drafts."""
    round = history.round
    if round.is_two_person:
        return {"label": TWO_PERSON_LABEL, "matched_by": round.matcher_seat or None}
    if not round.is_third_review:
        return {}
    carried = [
        {
            "seat": seat,
            "author": names[author],
            "criteria": [
                _fields(c, "id text points axis original_id") for c in history.carried if c.draft.seat == seat
            ],
        }
        for seat, author in round.drafter_ids.items()
        if author
    ]
    return {"carried": carried}


def _adjudication(
    adjudication: Adjudication, history: provenance.History, names: Mapping[UUID, str]
) -> dict[str, Any]:
    decisions = {item.proposal.id: item for item in history.decided}
    proposals = []
    for proposal in adjudication.proposals.all():
        outcome = None
        if item := decisions.get(proposal.id):
            drafters = {seat: _fields(view, "stance basis") for seat, view in item.decision.drafters.items()}
            outcome = {
                "drafters": drafters,
                "kept": item.decision.kept,
                "criterion": proposal.outcome.criterion_id,
            }
        proposals.append(
            {
                **_fields(proposal, "id text points axis sources stance reason opposite replaces"),
                "outcome": outcome,
            }
        )
    return {
        **_signed(adjudication, names),
        "void": adjudication.author_id != history.round.adjudicator_id
        or history.round.state == Round.State.CANCELLED,
        "proposals": proposals,
        "confirmations": [
            {
                "seat": c.seat,
                **_signed(c, names),
                "replies": [_fields(r, "proposal_id stance comment") for r in c.replies.all()],
            }
            for c in history.confirmations
            if c.adjudication_id == adjudication.id
        ],
    }
