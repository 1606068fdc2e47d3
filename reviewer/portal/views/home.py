"""A project's first page: for each of the member's roles, what to do next."""

from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from reviewer.audits.kinds import REGRADE
from reviewer.audits.visibility import with_progress
from reviewer.portal.dashboard.next_steps import next_steps
from reviewer.portal.views.progress import needing_attention, stage_counts
from reviewer.projects.models import WORKERS, Member
from reviewer.projects.permissions import READERS, RESULT_READERS
from reviewer.projects.web.pages import member_page
from reviewer.rubrics.kinds import DRAFT, REVIEW
from reviewer.rubrics.rounds import team_size
from reviewer.runs import visibility
from reviewer.studies.onboarding.progress import to_show_at_home
from reviewer.work.assignments import clinician_actions
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Slot

LISTED = 200


def _own_work(member: Member) -> dict[str, Any]:
    clinician_actions.next_for(member)
    queue = [
        held
        for held in clinician_actions.queue(member)
        if held.case.suits_lay_users or not member.is_contributor
    ]
    drafting = [held.slot.subject for held in queue if held.kind in (DRAFT.key, REVIEW.key)]
    ready = [held for held in queue if not (held.is_parked or held.is_suspended)]
    kinds = [key for key, kind in KINDS.items() if member.has(kind.role)]
    elsewhere = Slot.objects.filter(
        project=member.project, kind__in=kinds, state=Slot.State.HELD, is_personal=False
    )
    return {
        "ready": [(KINDS[key], count) for key, count in Counter(held.kind for held in ready).items()],
        "can_work_offline": any(held.kind == REGRADE.key for held in queue),
        "can_write_offline": bool(drafting),
        "lacks_a_third": bool(drafting) and team_size.lacks_a_third(member.project, drafting),
        "first": KINDS[ready[0].kind] if ready else None,
        "reminded": sum(held.reminded_at is not None for held in queue),
        "worklist": [
            (held, KINDS[held.kind]) for held in queue if not KINDS[held.kind].equal_shares or held.is_parked
        ][:LISTED],
        "has_parked": any(held.is_parked for held in queue),
        "is_new": member.is_clinician
        and not member.assignments.filter(state=Assignment.State.SUBMITTED).exists(),
        "held_elsewhere": 0 if queue else elsewhere.count(),
    }


@member_page()
def home(request: HttpRequest, member: Member) -> HttpResponseBase:
    context = _own_work(member) if member.has(*WORKERS) else {}
    context["standing"] = to_show_at_home(member)
    if member.has(*READERS):
        stages = stage_counts(member)
        context |= {"is_reader": True, "stages": stages, "steps": next_steps(member, dict(stages))}
    if member.is_manager:
        context |= needing_attention(member)
    if member.has(*RESULT_READERS):
        context |= {
            "is_grading": visibility.is_grading(member),
            "runs": visibility.visible_runs(member),
            "audits": with_progress(member)[:5],
        }
    return render(request, "portal/home.html", context)
