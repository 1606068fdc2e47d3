"""When to suggest a break. Nothing about it is recorded."""

from datetime import timedelta

from django.utils import timezone

from reviewer.projects.models import EMERGENT, Feature, Member
from reviewer.work.models import Assignment

HEAVY = (EMERGENT, "high_acuity")
REST = timedelta(minutes=5)
LOOK_BACK = 60


def is_due(member: Member) -> bool:
    """After every so many heavy cases in a row, with no rest between them."""
    if not member.project.uses(Feature.CARE):
        return False
    read = Assignment.objects.filter(member=member, opened_at__isnull=False, ended_at__isnull=False)
    run, resumed = 0, timezone.now()
    for acuity, added, opened, ended in read.order_by("-ended_at").values_list(
        "case__acuity", "slot__acuity", "opened_at", "ended_at"
    )[:LOOK_BACK]:
        if not (acuity in HEAVY or added in HEAVY) or not (opened and ended) or resumed - ended >= REST:
            break
        run, resumed = run + 1, opened
    return run > 0 and run % member.project.break_after == 0
