"""What a clinician submitted in a round, shown back to them."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from reviewer.projects.errors import NotPermitted
from reviewer.projects.models import Member
from reviewer.projects.web.pages import member_page
from reviewer.rubrics.kinds import CONFIRM, DRAFT, MERGING, REVIEW, round_of
from reviewer.rubrics.models import DraftCriterion, Objection, Proposal, Reply
from reviewer.rubrics.shared.visibility import sees_points
from reviewer.rubrics.visibility import visible_rounds
from reviewer.work import blinding
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Secret
from reviewer.work.pages import own_assignment


@member_page()
def submitted(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = own_assignment(member, id, DRAFT, REVIEW, *MERGING, CONFIRM)
    if own.state != Assignment.State.SUBMITTED:
        raise NotPermitted
    round = round_of(own)
    # Their own earlier work would show the points to a grader, or the old rubric to a fresh drafter.
    other_work = blinding.blinding(member, Secret.RUBRIC, Secret.POINTS).exclude(slot__subject=round.id)
    context = {
        "assignment": own,
        "kind": KINDS[own.kind],
        "round": round,
        "conversation": round.case_version.messages,
        "is_open_to_them": visible_rounds(member).filter(id=round.id).exists(),
    }
    has_hidden_points = own.case.is_standing_set and not sees_points(member)
    if not (has_hidden_points or other_work.filter(case=own.case_id).exists()):
        context |= {
            "is_shown": True,
            "criteria": DraftCriterion.objects.filter(draft__assignment=own),
            "objections": Objection.objects.filter(draft__assignment=own),
            "proposals": Proposal.objects.filter(adjudication__assignment=own),
            "replies": Reply.objects.filter(confirmation__assignment=own)
            .select_related("proposal")
            .order_by("proposal__position"),
        }
    return render(request, "rubrics/submitted.html", context)
