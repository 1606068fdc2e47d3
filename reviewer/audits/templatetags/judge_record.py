"""What audits have found of a judge, for a run's page. The runs app itself knows nothing of audits."""

from itertools import islice
from typing import Any

from django import template

from reviewer.audits.reports.judge_record import audits_of
from reviewer.audits.sampling.actions import record_look
from reviewer.projects.models import Member
from reviewer.runs.models import Judge

register = template.Library()
LISTED = 3


@register.inclusion_tag("audits/judge_record.html")
def judge_record(judge: Judge, member: Member) -> dict[str, Any]:
    """The page has checked that the member sees results."""
    audits = list(islice(audits_of(judge, member.project.scoring), LISTED))
    for one in audits:
        record_look(audit=one.evidence.audit, by=member)
    return {"judge": judge, "audits": audits, "slug": member.project.slug}
