"""What a clinician does with their own work, short of submitting it."""

from datetime import date
from uuid import UUID

from django.db.models import Case as Switch
from django.db.models import F, QuerySet, When
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.celery import enqueue
from reviewer.projects.db import bulk
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member
from reviewer.work.assignments import case_order, leases
from reviewer.work.kinds import KINDS
from reviewer.work.models import DECLINE_REASONS, Assignment, Concern, Ending, Slot
from reviewer.work.routing import router
from reviewer.work.routing.eligibility import PROFILE, Roster, unmet

PARKED = EventType("work.parked", gettext_lazy("Work parked or resumed"))
DECLINE_UNDONE = EventType("work.decline_undone", gettext_lazy("Declined work offered to be taken again"))
CONCERN_RAISED = EventType("concern.raised", gettext_lazy("Concern about a case raised"))


def queue(member: Member | UUID) -> QuerySet[Assignment]:
    """The member's work, most urgent first. `case_order` may bring some of it forward."""
    precedence = Switch(*(When(kind=key, then=kind.precedence) for key, kind in KINDS.items()))
    return (
        Assignment.objects.filter(member=member, state=Assignment.State.HELD)
        .select_related("slot", "case")
        .defer("content")
        .order_by(
            "is_suspended",
            "is_parked",
            "-slot__is_personal",
            precedence,
            "-case__priority",
            Coalesce(F("case__due"), date.max),
            "slot__order",
        )
    )


def next_for(member: Member) -> Assignment | None:
    """Their next piece of work. If they hold none, route now, so that a stopped worker stops nobody."""
    come_back(member)
    if assignment := _first_ready(member):
        return assignment
    router.route(member.project, asking=member)
    return _first_ready(member)


def _ready(member: UUID) -> QuerySet[Assignment]:
    """With only the columns that decide its turn, whether it still suits them, and its content notice."""
    of_case = (f"case__{name}" for name in (*PROFILE, "is_unchecked", "priority", "due"))
    of_slot = (f"slot__{name}" for name in ("is_personal", "acuity", "theme", "other_case", Slot.RUBRIC_CASE))
    return (
        queue(member).filter(is_suspended=False, is_parked=False).only("kind", "member", *of_case, *of_slot)
    )


@Prepared
def _head_of_queue(member: UUID) -> QuerySet[Assignment]:
    return _ready(member)[:1]


@Prepared
def _front_of_queue(member: UUID) -> QuerySet[Assignment]:
    return case_order.front(_ready(member), member)


def _next_in_line(member: Member) -> Assignment | None:
    if any(kind.groups_by_case(member.project) for kind in KINDS.values()):
        return case_order.choose(_front_of_queue.all(member.id), member)
    return _head_of_queue.first(member.id)


def _first_ready(member: Member) -> Assignment | None:
    while assignment := _next_in_line(member):
        assignment.member = member
        if keep_if_suited(assignment):
            return assignment
    return None


def come_back(member: Member) -> None:
    if member.absent:
        member.absent = False
        member.save(update_fields=["absent"])
        enqueue("reconsider", member.project_id)


def keep_if_suited(assignment: Assignment) -> bool:
    """Take work back at once if its holder has stopped qualifying, without waiting for the sweep."""
    member = assignment.member
    if not unmet(member, assignment.case, KINDS[assignment.kind], member.project, assignment.slot):
        return True
    return _keep_if_waived(assignment)


@action
def _keep_if_waived(assignment: Assignment) -> bool:
    member = assignment.member
    held = leases.lock(assignment, member)
    held.slot.case = held.case
    if held.is_held and Roster(member.project, [held.case_id]).lacks(member, held.slot):
        leases.end([held], Ending.UNSUITED)
        return False
    return held.is_held


@action
def take_back(assignment: Assignment) -> None:
    """Of work that its kind may no longer show."""
    held = leases.lock(assignment, assignment.member)
    if held.is_held and not KINDS[held.kind].may_show(held):
        leases.end([held], Ending.UNSUITED)


@action
def open_work(*, assignment: Assignment, by: Member) -> None:
    held = leases.lock(assignment, by)
    leases.require_held(held)
    leases.mark_opened(held)
    assignment.opened_at = held.opened_at


@action
def autosave(*, assignment: Assignment, content: object, revision: int, tab: str, by: Member) -> Assignment:
    """Keep unfinished text, even if the lease has just ended. `revision` is the one that the tab last saw.

    A tab whose last reply was lost is behind by its own save, and that is no conflict.
    """
    held = leases.lock(assignment, by)
    if held.state == Assignment.State.SUBMITTED:
        return held
    held.case.require_text()
    content = KINDS[held.kind].clean(content)
    if content == held.content:
        return held
    if revision != held.revision and not (tab and tab == held.saved_from):
        raise leases.Stale(_("This work was changed in another tab or on another device."))
    held.content, held.revision, held.saved_from = content, held.revision + 1, tab[:40]
    if held.is_held:
        leases.renew(held)
    bulk.update(held, "content", "revision", "saved_from", "expires_at", "reminded_at")
    return held


@action
def park(*, assignment: Assignment, parked: bool, by: Member) -> None:
    held = leases.lock(assignment, by)
    leases.require_held(held)
    if held.is_parked != parked:
        held.is_parked = parked
        held.save(update_fields=["is_parked"])
        PARKED.log(by, held.id, case=held.case_id, parked=parked)
        enqueue("route", held.project_id)


@action
def decline(*, assignment: Assignment, reason: Ending, note: str = "", by: Member) -> None:
    held = leases.lock(assignment, by)
    if reason not in DECLINE_REASONS:
        raise Refused(_("Choose a reason."))
    if held.is_declined:
        return
    if not held.is_held:
        leases.require_held(held)
    if reason == Ending.PROBLEM:
        raise_concern(assignment=held, topic=Concern.Topic.PROBLEM, note=note, by=by)
    leases.end([held], reason, by=by)


@action
def undo_decline(*, assignment: Assignment, by: Member) -> None:
    held = leases.lock(assignment, by)
    if Assignment.objects.filter(id=held.id, is_declined=True).update(is_declined=False):
        DECLINE_UNDONE.log(by, held.id, case=held.case_id)
        enqueue("route", held.project_id)


@action
def raise_concern(*, assignment: Assignment, topic: Concern.Topic, note: str, by: Member) -> Concern:
    held = leases.lock(assignment, by)
    concern, created = Concern.objects.get_or_create(
        project_id=held.project_id, case=held.case, assignment=held, topic=topic, note=note, resolved_at=None
    )
    if created:
        CONCERN_RAISED.log(by, concern.id, case=held.case_id, content=note, topic=topic)
    return concern
