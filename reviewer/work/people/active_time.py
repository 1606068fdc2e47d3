"""Active time. The page counts the seconds in which someone is at work, and the server bounds them."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from reviewer.projects.models import Feature, Member
from reviewer.work.models import Assignment

LONGEST = timedelta(hours=1)  # that a page may report at once, after a lost connection
LATE = timedelta(minutes=1)  # a page's last report can arrive after its submission


def add_time(*, assignment: Assignment, seconds: int, by: Member) -> None:
    """Never more than has passed since the work was opened, or than is still uncounted for this person."""
    now = timezone.now()
    is_over = assignment.ended_at is not None and now > assignment.ended_at + LATE
    if not by.project.uses(Feature.PAY) or assignment.opened_at is None or is_over or seconds <= 0:
        return
    with transaction.atomic():
        counted = (
            Member.objects.select_for_update(no_key=True).values_list("timed_until", flat=True).get(id=by.id)
        )
        claimed = timedelta(seconds=min(seconds, LONGEST.total_seconds()))
        # A little slack, because reports do not arrive at exactly the pace at which they are sent.
        start = max(
            now - claimed - timedelta(seconds=5), assignment.opened_at, counted or assignment.opened_at
        )
        granted = max(0, int(min(claimed, now - start).total_seconds()))
        Member.objects.filter(id=by.id).update(timed_until=start + timedelta(seconds=granted))
    # Apart from the member's row, since other actions lock the two in the opposite order.
    Assignment.objects.filter(id=assignment.id, member=by).update(
        active_seconds=F("active_seconds") + granted
    )
