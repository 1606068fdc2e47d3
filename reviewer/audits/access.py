"""Which audit, gate, run and judge a page is about."""

from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from reviewer.audits.models import Audit, Gate
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.visibility import visible_audits
from reviewer.projects.models import Member
from reviewer.runs.access import chosen_judge, require_results


def the_audit(member: Member, id: UUID) -> Audit:
    return get_object_or_404(visible_audits(member), id=id)


def the_gate(member: Member, id: UUID) -> Gate:
    require_results(member)  # a policy names runs and judges
    return get_object_or_404(Gate.objects.select_related("project"), project=member.project, id=id)


def looked_at(member: Member, id: UUID) -> Evidence:
    """For a page that shows findings, since each look at them is logged."""
    audit = the_audit(member, id)
    sampling_actions.record_look(audit=audit, by=member)
    return Evidence(audit)


def side_and_judge(request: HttpRequest, evidence: Evidence) -> tuple[int, int | None]:
    judge = chosen_judge(request, evidence.judges)
    side = int(evidence.design.is_paired and request.GET.get("side") == "1")
    return side, evidence.judges.index(judge) if judge else None
