"""The statements of time and pay that have been downloaded.

The log says when each was made, and neither finished work nor a rate is ever rewritten. So what a statement
said can always be worked out again.
"""

from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID

from django.utils.translation import gettext_lazy

from reviewer.projects.events import EventType
from reviewer.projects.models import Event, Member, Project

STATED = EventType("statement.exported", gettext_lazy("Statement of time and pay made"))


@dataclass(frozen=True)
class Statement:
    member: UUID
    made_at: datetime
    first: date
    last: date

    def covers(self, member: UUID, day: date) -> bool:
        return member == self.member and self.first <= day <= min(self.last, self.made_at.date())


def record(person: Member, first: date, last: date, by: Member) -> None:
    """Inside an action."""
    STATED.log(by, person.id, first=first.isoformat(), last=last.isoformat())


def downloaded(project: Project, member: Member | None = None) -> list[Statement]:
    """Oldest first. Older versions logged no period, so such a statement may hold any earlier work."""
    events = Event.objects.filter(project=project, action=STATED.key).order_by("number")
    return [
        Statement(
            person,
            at,
            date.fromisoformat(period.get("first", date.min.isoformat())),
            date.fromisoformat(period.get("last", date.max.isoformat())),
        )
        for person, at, period in (events.filter(subject=member.id) if member else events).values_list(
            "subject", "at", "details"
        )
        if person
    ]
