"""A project's events, as one member may read them."""

from django.db.models import Q, QuerySet

from reviewer.projects.models import Event, Member
from reviewer.projects.permissions import READERS
from reviewer.rubrics.models import Round
from reviewer.runs.execution.purposes import STORED
from reviewer.work import blinding


def visible_events(member: Member, *, routine: bool = True) -> QuerySet[Event]:
    """Who has done what on a case is hidden from anyone with a blind part in it, and until its round ends
    from everyone but managers."""
    events = Event.objects.filter(project=member.project).order_by("-number").defer("details")
    if not member.has(*READERS):
        return events.none()
    if not routine:
        events = events.exclude(action=STORED.key)
    hidden = Q(case__in=blinding.hidden_cases(member))
    if not member.is_manager:
        hidden |= Q(case__in=Round.objects.filter(project=member.project, ended_at=None).values("case"))
    return events.filter(Q(case=None) | ~hidden)
