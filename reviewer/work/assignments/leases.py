"""The life of an assignment, as other apps drive it. Each function expects the case to be locked."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.celery import enqueue
from reviewer.projects.db import bulk
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType
from reviewer.projects.models import Case, Guidelines, Member, Role
from reviewer.projects.permissions import lock_case
from reviewer.work import blinding
from reviewer.work.kinds import KINDS, Json, Kind
from reviewer.work.models import DECLINE_REASONS, Assignment, Ending, Slot

ENDED = EventType("work.ended", gettext_lazy("Work taken back, declined or expired"))
REQUESTED = EventType("work.requested", gettext_lazy("Work asked of one person"))


class Stale(Refused):
    """The work was changed in another tab since this one loaded it."""


def new_slot(kind: Kind, case: Case, subject: UUID, **fields: Any) -> Slot:
    return Slot(
        project_id=case.project_id,
        kind=kind.key,
        case_id=case.id,
        subject=subject,
        **{"order": case.position, **fields},
    )


def new_assignment(member: Member, slot: Slot, expires_at: datetime) -> Assignment:
    return Assignment(
        project_id=slot.project_id,
        slot=slot,
        member=member,
        kind=slot.kind,
        case_id=slot.case_id,
        group=slot.group,
        expires_at=expires_at,
    )


def offer(slots: Sequence[Slot]) -> None:
    """Put work in the pool, unless its case has been erased."""
    if slots:
        gone = Case.objects.filter(project=slots[0].project_id, erased_at__isnull=False)
        erased = set(gone.values_list("id", flat=True))
        slots = [slot for slot in slots if slot.case_id not in erased]
    if slots:
        bulk.insert(slots)
        enqueue("route", slots[0].project_id)


def open_waiting(subject: UUID, project: UUID) -> None:
    Slot.objects.filter(subject=subject, state=Slot.State.WAITING).update(state=Slot.State.OPEN)
    enqueue("route", project)


def request(
    kind: Kind,
    case: Case,
    subject: UUID,
    *,
    of: Member,
    days: int,
    content: Json | None = None,
    **fields: Any,
) -> Assignment:
    """Ask one person for something that nobody else could give."""
    case.require_text()
    slot = new_slot(kind, case, subject, state=Slot.State.HELD, is_personal=True, **fields)
    slot.save(force_insert=True)
    assignment = new_assignment(of, slot, timezone.now() + timedelta(days=days))
    assignment.content = content
    earlier = Assignment.objects.filter(slot__subject=subject, member=of, state=Assignment.State.SUBMITTED)
    assignment.waived = earlier.values_list("waived", flat=True).first() or []
    assignment.save(force_insert=True)
    REQUESTED.log(None, assignment.id, project=case.project_id, case=case.id, kind=kind.key, member=of.id)
    return assignment


@Prepared
def _own(assignment: UUID, member: UUID) -> QuerySet[Any]:
    """With its holder's standing, and the number of the guidelines that a submission would come under."""
    guidelines = Guidelines.objects.filter(project=OuterRef("project")).order_by("-number")
    return (
        Assignment.objects.select_related("slot")
        .filter(id=assignment, member=member)
        .annotate(
            holder_status=F("member__status"),
            holder_roles=F("member__roles"),
            latest_guidelines=Subquery(guidelines.values("number")[:1]),
        )
    )


def lock(assignment: Assignment, by: Member, *kinds: Kind) -> Assignment:
    """Lock the case, check that the assignment is an active actor's, and return it as it now stands."""
    case = lock_case(assignment.case_id)
    # Read apart from the lock: a statement that has waited for one sees other rows as they were before.
    row = _own.first(assignment.id, by.id)
    if row is None or (kinds and KINDS[row.kind] not in kinds):
        raise NotPermitted
    by.status, by.roles = row.holder_status, row.holder_roles
    if not by.has(*Role):
        raise NotPermitted
    fresh: Assignment = row
    fresh.case, fresh.member, fresh.guidelines_number = case, by, row.latest_guidelines
    return fresh


def require_held(assignment: Assignment) -> None:
    if assignment.state == Assignment.State.SUBMITTED:
        raise Refused(_("You have already submitted this work, and it cannot be changed here."))
    if not assignment.is_held:
        raise Refused(why_ended(assignment))
    if assignment.is_suspended:
        raise Refused(_("This case is waiting for a colleague."))
    kind = KINDS[assignment.kind]
    if not (kind.is_for(assignment.member) and kind.may_show(assignment)):
        raise Refused(Ending.UNSUITED.label)


def require_revision(assignment: Assignment, revision: int | None) -> None:
    if revision is not None and revision != assignment.revision:
        raise Stale(_("This work was changed in another tab or on another device. Check it again."))


def why_ended(assignment: Assignment) -> str:
    if assignment.ending in DECLINE_REASONS:
        return _("You declined this work.")
    feature = KINDS[assignment.kind].feature or assignment.case.kind.feature
    if assignment.ending == Ending.UNSUITED and feature and not assignment.member.project.uses(feature):
        return _("This work is no longer yours. The manager has switched off the study that it belongs to.")
    return _("This work is no longer yours. %(reason)s") % {"reason": assignment.get_ending_display()}


def is_repeat(assignment: Assignment, content: Json) -> bool:
    """Whether this exact work is already in: its reply was lost, and it was sent again."""
    return assignment.state == Assignment.State.SUBMITTED and assignment.content == content


def mark_opened(assignment: Assignment) -> None:
    if assignment.opened_at is None:
        shown = [(secret, assignment.case_id, assignment.case_id) for secret in KINDS[assignment.kind].shows]
        if sight := assignment.slot.sight:
            shown += [(secret, assignment.case_id, sight) for secret in KINDS[assignment.kind].glimpses]
        if KINDS[assignment.kind].follows:
            # The work that it follows still hides this from their other pages. The router checked the rest.
            blinding.record(assignment.member, blinding.unseen(assignment.member, shown))
        else:
            blinding.show_assigned(assignment.member, shown)
        if other := assignment.slot.rubric_case_id:
            # Locks go by id, so that case's cannot be taken now. The router has kept its drafters away.
            of_other = [(secret, other, other) for secret in KINDS[assignment.kind].shows]
            blinding.refuse_hidden(assignment.member, of_other)
            blinding.record(assignment.member, blinding.unseen(assignment.member, of_other))
        assignment.opened_at = timezone.now()
        bulk.update(assignment, "opened_at")


def finish(assignment: Assignment, content: Json) -> dict[str, Any]:
    """Submit what `lock` returned. Gives the fields of the `Submission` that the caller must now create."""
    require_held(assignment)
    mark_opened(assignment)
    kind = KINDS[assignment.kind]
    assignment.state, assignment.ended_at = Assignment.State.SUBMITTED, timezone.now()
    assignment.content, assignment.is_blind = content, kind.blind_until_settled
    bulk.update(assignment, "state", "ended_at", "content", "is_blind")
    assignment.slot.state = Slot.State.DONE
    bulk.update(assignment.slot, "state")
    if not kind.equal_shares:
        enqueue("route", assignment.project_id)
    return {
        "project_id": assignment.project_id,
        "assignment": assignment,
        "author": assignment.member,
        "guidelines_number": assignment.guidelines_number,
        "waived": assignment.waived,
    }


def end(assignments: Sequence[Assignment], ending: Ending, *, by: Member | None = None) -> None:
    """Take held work back. It returns to the pool, or lapses if it was personal."""
    if not assignments:
        return
    _stop(Assignment.objects.filter(id__in=[a.id for a in assignments]), ending, by)
    slots = Slot.objects.filter(id__in=[a.slot_id for a in assignments])
    pooled = {"is_personal": False, "is_single_use": False}
    slots.filter(**pooled).update(state=Slot.State.OPEN)
    slots.exclude(**pooled).update(state=Slot.State.CANCELLED)
    for assignment in assignments:
        if assignment.slot.is_personal:
            KINDS[assignment.kind].lapsed(assignment)


def cancel(slots: QuerySet[Slot], ending: Ending, *, by: Member | None = None) -> None:
    """Withdraw whatever of this work has not been done."""
    unfinished = slots.exclude(state__in=[Slot.State.DONE, Slot.State.CANCELLED])
    _stop(Assignment.objects.filter(slot__in=unfinished, state=Assignment.State.HELD), ending, by)
    unfinished.update(state=Slot.State.CANCELLED)


def reopen(subject: UUID, project: UUID, *, waiting: Sequence[Kind]) -> None:
    """Undo `cancel` and `settle`. Slots of the `waiting` kinds are not offered yet."""
    done = Assignment.objects.filter(slot__subject=subject, state=Assignment.State.SUBMITTED)
    done.update(is_blind=True)
    slots = Slot.objects.filter(subject=subject, state=Slot.State.CANCELLED, is_personal=False).exclude(
        id__in=done.values("slot")
    )
    slots.filter(kind__in=[kind.key for kind in waiting]).update(state=Slot.State.WAITING)
    slots.update(state=Slot.State.OPEN)
    enqueue("route", project)


def _stop(assignments: QuerySet[Assignment], ending: Ending, by: Member | None) -> None:
    if rows := list(assignments.values_list("id", "project", "case")):
        declined = ending in DECLINE_REASONS
        assignments.update(
            state=Assignment.State.ENDED,
            ending=ending,
            ended_at=timezone.now(),
            is_blind=False,
            is_declined=declined,
        )
        # Why someone declined is their own business.
        ENDED.log(
            by,
            project=rows[0][1],
            case=rows[0][2] if len(rows) == 1 else None,
            assignments=[row[0] for row in rows],
            ending="declined" if declined else ending,
        )
        enqueue("route", rows[0][1])


def suspend(assignment: Assignment) -> None:
    """Its holder keeps it, and cannot go on until `resume`."""
    Assignment.objects.filter(id=assignment.id).update(is_suspended=True, is_parked=False)
    enqueue("route", assignment.project_id)


def resume(subject: UUID) -> None:
    waiting = Assignment.objects.filter(slot__subject=subject, state=Assignment.State.HELD, is_suspended=True)
    for assignment in waiting.select_related("slot", "member__project"):
        assignment.is_suspended = False
        renew(assignment)
        assignment.save(update_fields=["is_suspended", "expires_at", "reminded_at"])


def settle(subject: UUID) -> None:
    """The subject's work is over, so those who did it need no longer be blind."""
    Assignment.objects.filter(slot__subject=subject, is_blind=True).update(is_blind=False)


def renew(assignment: Assignment) -> None:
    """Working on something extends its lease. A personal request has a deadline instead."""
    if not assignment.slot.is_personal:
        assignment.expires_at = timezone.now() + timedelta(days=assignment.member.project.lease_days)
        assignment.reminded_at = None
