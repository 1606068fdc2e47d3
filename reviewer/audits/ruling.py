"""The action of an adjudicator who rules on a dispute, or on a suspected serious failure."""

from collections.abc import Mapping

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.audits import failures, seals
from reviewer.audits.kinds import RULE
from reviewer.audits.models import Failure, Grade, Referral, Ruling
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member
from reviewer.rubrics.models import Criterion
from reviewer.work import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment

RULED = EventType("ruling.submitted", gettext_lazy("Ruling made"))
NOT_SERIOUS = "none"


def criteria_of(referral: Referral) -> list[Criterion]:
    return list(Criterion.objects.filter(id__in=list(referral.criteria)).order_by("id"))


def concerns(referral: Referral) -> list[str]:
    """What to look for in a suspected failure. Nothing says who raised it, or whether that was a judge."""
    suspect = failures.register(referral.answer.run, heavy=1, only=referral.answer_id)[referral.answer_id]
    harms = Criterion.objects.filter(id__in=suspect.by_judges | suspect.by_clinicians).order_by("id")
    return [*(str(kind.label) for kind in Failure if kind in suspect.flags), *(harm.text for harm in harms)]


@action
def submit_ruling(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Ruling:
    """`fields` has grade-N in the order of `criteria_of`, or `failure`, and the reason as `comment`."""
    held = leases.lock(assignment, by, RULE)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return Ruling.objects.get(assignment=held)
    leases.require_held(held)
    referral, given = Referral.objects.get(id=held.slot.subject), content.fields
    values = {str(c.id): given.get(f"grade-{n}") for n, c in enumerate(criteria_of(referral), 1)}
    failure, reason = "" if referral.audit_id else given.get("failure", ""), given.get("comment", "").strip()
    if not set(values.values()) <= set(Grade.Value.values):
        raise Refused(_("Answer every criterion."))
    if not referral.audit_id and (failure not in (NOT_SERIOUS, *Failure.values) or not reason):
        raise Refused(_("Say whether this is a serious failure, and give your reason."))
    ruling = Ruling.objects.create(
        referral=referral,
        values=values,
        failure="" if failure == NOT_SERIOUS else failure,
        reason=reason,
        **leases.finish(held, content.stored()),
    )
    RULED.log(
        by,
        ruling.id,
        case=held.case_id,
        content=reason,
        answer=referral.answer_id,
        seal=digest(seals.ruling_facts(ruling)),
    )
    return ruling
