"""How much each clinician holds, against the pace at which they work."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Min, Q
from django.utils import timezone

from reviewer.projects.models import Member, Project
from reviewer.work.models import Assignment
from reviewer.work.routing.eligibility import active_clinicians

RECENT = timedelta(days=14)


@dataclass(frozen=True)
class Load:
    """`days` is how long what they hold would take at their recent pace, if they have one."""

    member: Member
    held: int = 0
    due_soon: int = 0
    done: int = 0
    days: float | None = None
    is_overloaded: bool = False


def loads(project: Project) -> list[Load]:
    """Someone is overloaded if, at their own pace, their work would outlast its lease. They come first."""
    now = timezone.now()
    held, recent = (
        Q(state=Assignment.State.HELD),
        Q(state=Assignment.State.SUBMITTED, ended_at__gt=now - RECENT),
    )
    rows = (
        Assignment.objects.filter(held | recent, project=project)
        .values("member")
        .annotate(
            held=Count("id", filter=held),
            due_soon=Count("id", filter=held & Q(reminded_at__isnull=False)),
            done=Count("id", filter=recent),
            since=Min("assigned_at"),
        )
    )
    by_member = {row["member"]: row for row in rows}
    found = []
    for member in active_clinicians(project):
        if (row := by_member.get(member.id)) is None:
            found.append(Load(member))
            continue
        span = max(min(now - row["since"], RECENT), timedelta(days=1))
        days = row["held"] * (span / timedelta(days=1)) / row["done"] if row["done"] else None
        found.append(
            Load(member, row["held"], row["due_soon"], row["done"], days, (days or 0) > project.lease_days)
        )
    return sorted(
        found, key=lambda load: (not load.is_overloaded, -load.due_soon, -load.held, load.member.name)
    )
