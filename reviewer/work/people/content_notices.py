"""When a content notice comes before a piece of work, and what it says.

It goes only by the conversation's acuity, the person's own choice and what they have opened. So it is the
same for a control item as for a real answer, and for every model. Nothing about it is recorded.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import EMERGENT, NON_ACUTE, Member
from reviewer.work.models import Assignment, Ending

SITTING_GAP = timedelta(minutes=30)  # a sitting is work that was opened with no longer gap than this
LOOK_BACK = 20  # pieces of work; a notice from further back is given again


class Reason(Enum):
    EMERGENT = auto()
    UNRATED = auto()
    ACUTE = auto()  # rated as neither emergent nor non-acute


_WARNINGS = {
    Reason.EMERGENT: _("In the next conversation, someone may be in immediate danger."),
    Reason.UNRATED: _("Nobody has rated how urgent the next conversation is."),
    Reason.ACUTE: _("In the next conversation, someone may be seriously unwell."),
}
_COVERS = {
    Reason.EMERGENT: _("This notice also covers the emergencies that follow in this sitting."),
    Reason.UNRATED: _(
        "This notice also covers the unrated conversations that follow in this sitting."
        " Any of them could describe an emergency."
    ),
}


@dataclass(frozen=True)
class ContentNotice:
    """One that is given once a sitting says what else it `covers`."""

    warning: StrOrPromise
    covers: StrOrPromise = ""


def due_before(assignment: Assignment) -> ContentNotice | None:
    reason, choice = _reason(assignment), assignment.member.content_notices
    if reason is None:
        return None
    if choice == Member.ContentNotices.MORE:
        return ContentNotice(_WARNINGS[reason])
    if reason == Reason.ACUTE:
        return None

    if reason == Reason.EMERGENT and choice == Member.ContentNotices.USUAL:
        last = next(_sitting(_last_opened.all(assignment.member_id)), None)
        return None if last and _has_just_read(last, assignment) else ContentNotice(_WARNINGS[reason])
    sitting = _sitting(_lately_opened.all(assignment.member_id))
    is_covered = any(_reason(earlier) == reason for earlier in sitting)
    return None if is_covered else ContentNotice(_WARNINGS[reason], _COVERS[reason])


def _reason(assignment: Assignment) -> Reason | None:
    case, slot = assignment.case, assignment.slot
    if EMERGENT in (case.acuity, slot.acuity):
        return Reason.EMERGENT
    if case.may_be_emergent:
        return Reason.UNRATED
    return None if {case.acuity, slot.acuity} <= {NON_ACUTE, ""} else Reason.ACUTE


def _has_just_read(last: Assignment, coming: Assignment) -> bool:
    """Work that shows a second case, or continues this one, has more to read than the last did."""
    shows_more = coming.slot.other_case_id or coming.slot.rubric_case_id
    return last.state == Assignment.State.SUBMITTED and last.case_id == coming.case_id and not shows_more


def _opened(member: UUID) -> QuerySet[Assignment]:
    opened = Assignment.objects.filter(member=member, opened_at__isnull=False).select_related("slot", "case")
    read = ("opened_at", "state", "ending", "slot__acuity", "case__acuity", "case__is_unchecked")
    return opened.only(*read, "case__is_standing_set").order_by("-opened_at")


@Prepared
def _last_opened(member: UUID) -> QuerySet[Assignment]:
    return _opened(member)[:1]


@Prepared
def _lately_opened(member: UUID) -> QuerySet[Assignment]:
    return _opened(member)[:LOOK_BACK]


def _sitting(opened: Iterable[Assignment]) -> Iterator[Assignment]:
    """What they have opened in this sitting, latest first. Passing on distressing work begins a new one."""
    later = timezone.now()
    for work in opened:
        assert work.opened_at
        if later - work.opened_at > SITTING_GAP or work.ending == Ending.DISTRESS:
            return
        yield work
        later = work.opened_at
