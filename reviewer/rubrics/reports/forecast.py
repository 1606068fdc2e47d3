"""How fast rubrics are being finished, and when the rest will be."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Min
from django.utils import timezone

from reviewer.projects.models import Project
from reviewer.rubrics.models import Draft, Round
from reviewer.work.routing.workload import RECENT

WEEKS = 8
ENOUGH = 5


@dataclass(frozen=True)
class Pace:
    """`weeks` has each seven days' last day and count. `finish` leaves out the cases that nobody can take."""

    weeks: list[tuple[date, int]]
    open: int
    recent: int
    days: int
    finish: date | None


def pace(project: Project, stuck: int) -> Pace:
    now, week = timezone.now(), timedelta(days=7)
    rounds = Round.objects.filter(project=project)
    ended = rounds.filter(state=Round.State.FINAL, ended_at__gt=now - WEEKS * week).values_list(
        "ended_at", flat=True
    )
    ages = [now - at for at in ended if at]
    by_week = Counter(age // week for age in ages)
    began = Draft.objects.filter(project=project).aggregate(first=Min("submitted_at", default=now))["first"]
    days = min(RECENT.days, (now - began).days + 1)
    recent, open = sum(age < RECENT for age in ages), rounds.filter(ended_at=None).count()
    left = math.ceil((open - stuck) * days / recent) if recent >= ENOUGH and open > stuck else None
    return Pace(
        weeks=[
            ((now - n * week).date(), by_week[n])
            for n in reversed(range(min(WEEKS, (now - began) // week + 1)))
        ],
        open=open,
        recent=recent,
        days=days,
        finish=None if left is None else now.date() + timedelta(days=left),
    )
