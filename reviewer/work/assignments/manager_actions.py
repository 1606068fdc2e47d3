"""A manager's actions on people's work."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.celery import enqueue
from reviewer.projects import members
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import lock_case, lock_cases, lock_project, require
from reviewer.work import blinding
from reviewer.work.assignments import leases
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Concern, Ending, Requirement, Waiver

WAIVED = EventType("waiver.granted", gettext_lazy("Requirement waived"))
CONCERN_RESOLVED = EventType("concern.resolved", gettext_lazy("Concern about a case resolved"))


@action
def remove_member(*, member: Member, by: Member) -> None:
    """End someone's access at once. What they submitted stands, and what they hold goes to others."""
    members.end_membership(member=member, by=by)
    take_back_work(member, by=by)


def take_back_work(member: Member, *, by: Member | None) -> None:
    """Inside an action, with the project locked, once their membership has ended."""
    unsettled = Assignment.objects.filter(member=member, is_blind=True).select_related("slot")
    lock_cases(unsettled.values_list("case", flat=True))
    for assignment in unsettled.filter(state=Assignment.State.SUBMITTED):
        KINDS[assignment.kind].abandoned(assignment)
    leases.end(list(unsettled.filter(state=Assignment.State.HELD)), Ending.LEFT, by=by)


@action
def waive(*, cases: Sequence[Case], member: Member, requirement: Requirement, reason: str, by: Member) -> int:
    """Return the number of new waivers.

    A round's number of people and a person's own limits are no `Requirement`.
    """
    lock_project(by.project_id)
    require(by, Role.MANAGER, on=member)
    if any(case.project_id != by.project_id for case in cases):
        raise NotPermitted
    if not reason.strip():
        raise Refused(_("Give a reason. It is shown wherever this work is reported."))
    requirement = Requirement(requirement)
    if Role.CONTRIBUTOR in member.roles and requirement != Requirement.LANGUAGE:
        raise Refused(_("For a contributor, only the language can be waived."))
    had = set(Waiver.objects.filter(member=member, requirement=requirement).values_list("case", flat=True))
    new = [case for case in cases if case.id not in had]
    Waiver.objects.bulk_create(
        Waiver(
            project_id=by.project_id,
            case=case,
            member=member,
            requirement=requirement,
            reason=reason,
            granted_by=by,
        )
        for case in new
    )
    if new:
        WAIVED.log(by, member.id, content=reason, requirement=requirement, cases=[case.id for case in new])
        enqueue("reconsider", by.project_id)
    return len(new)


def open_concerns(member: Member) -> QuerySet[Concern]:
    concerns = Concern.objects.filter(project=member.project, resolved_at=None).select_related("case")
    concerns = concerns.filter(case__erased_at=None).exclude(case__in=blinding.hidden_cases(member))
    return concerns.order_by("raised_at") if member.is_manager else concerns.none()


@action
def resolve_concern(*, concern: Concern, by: Member) -> None:
    """Someone who declined the case because of this problem can now be given it again."""
    lock_case(concern.case_id)
    require(by, Role.MANAGER, on=concern)
    if Concern.objects.filter(id=concern.id, resolved_at=None).update(resolved_at=timezone.now()):
        Assignment.objects.filter(id=concern.assignment_id, ending=Ending.PROBLEM).update(is_declined=False)
        CONCERN_RESOLVED.log(by, concern.id, case=concern.case_id)
        enqueue("route", by.project_id)
