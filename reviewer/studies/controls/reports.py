"""Each clinician's agreement with known grades, and pace. Nothing acts on these figures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby
from uuid import UUID

from django.db.models import Count

from benchmark.stats.concordance import change, clustered_share
from benchmark.stats.intervals import Figure, wilson_interval
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Grade, Grading
from reviewer.projects.models import Member
from reviewer.studies.controls import placement
from reviewer.studies.exercises.models import Marking, Reference
from reviewer.studies.references.corrections import Corrections
from reviewer.work.models import DECLINE_REASONS, Assignment

CHARACTERS_A_SECOND = 100  # about 1,000 English words a minute
SECONDS_A_CRITERION = 1
FEWEST_TIMED = 10
TOLERATED = 0.1  # the share of fast work that says nothing: short answers, and slips of the clock


@dataclass(frozen=True)
class Checked:
    """One control. `tries` are its criteria with a known grade.

    "Cannot tell" is a try and no hit. Otherwise someone who graded only the easy ones would agree in full.
    """

    at: datetime
    hits: int
    tries: int
    unsure: int


def agreement(some: Sequence[Checked]) -> Figure:
    return clustered_share([(one.hits, one.tries) for one in some])


@dataclass
class Standing:
    member: Member
    checked: list[Checked] = field(default_factory=list)  # oldest first
    declined: int = 0
    timed: int = 0
    fast: int = 0

    @property
    def agreement(self) -> Figure:
        return agreement(self.checked)

    @property
    def hits(self) -> int:
        return sum(one.hits for one in self.checked)

    @property
    def tries(self) -> int:
        return sum(one.tries for one in self.checked)

    @property
    def unsure(self) -> int:
        return sum(one.unsure for one in self.checked)

    @property
    def drift(self) -> Figure:
        """From the earlier half of their controls to the later. With no interval, there is no figure."""
        half = len(self.checked) // 2
        moved = change(agreement(self.checked[:half]), agreement(self.checked[half:]))
        return moved if moved.low is not None else Figure()

    @property
    def has_fallen(self) -> bool:
        return (self.drift.high or 0) < 0

    @property
    def months(self) -> list[tuple[date, int, Figure]]:
        grouped = groupby(self.checked, lambda one: one.at.date().replace(day=1))
        listed = [(month, list(some)) for month, some in grouped]
        return [(month, len(some), agreement(some)) for month, some in listed]

    @property
    def haste(self) -> Figure:
        return wilson_interval(self.fast / self.timed, self.timed) if self.timed >= FEWEST_TIMED else Figure()

    @property
    def is_hasty(self) -> bool:
        return (self.haste.low or 0) > TOLERATED


def standings(viewer: Member) -> list[Standing]:
    """Never the viewer's own: a count that went up would tell them that their last answer was a control."""
    others = Member.objects.filter(project=viewer.project).exclude(id=viewer.id).select_related("user")
    found = {member.id: Standing(member) for member in others}
    markings = Marking.objects.filter(author__in=others, assignment__kind=REGRADE.key)
    latest: dict[UUID, dict[UUID, Checked]] = defaultdict(dict)
    corrections = Corrections(viewer.project)
    keys = dict(Reference.objects.filter(project=viewer.project).values_list("id", "values"))
    for author, exercise, at, given, reference in markings.order_by("submitted_at").values_list(
        "author", "exercise", "submitted_at", "values", "exercise__reference"
    ):
        if (standing := corrections.standing(reference)) is None:
            continue  # a meeting took its known grades back
        known = keys[standing]
        pairs = [(given[id], value) for id, value in known.items() if id in given]
        unsure = sum(own == Grade.Value.UNSURE for own, _ in pairs)
        at = latest[author][exercise].at if exercise in latest[author] else at
        latest[author][exercise] = Checked(at, sum(a == b for a, b in pairs), len(pairs), unsure)
    for author, checked in latest.items():
        found[author].checked = list(checked.values())
    declined = Assignment.objects.filter(
        slot__in=placement.slots(viewer.project_id), member__in=others, ending__in=DECLINE_REASONS
    )
    for author, count in declined.values_list("member").annotate(Count("id")):
        found[author].declined = count

    first = {"assignment__slot__is_personal": False, "assignment__opened_at__isnull": False}
    clock = ("author", "assignment__active_seconds", "assignment__opened_at", "assignment__ended_at")
    real = Grading.objects.filter(author__in=others, imported_by=None, **first)
    rows = real.values("id").annotate(n=Count("grades")).values_list(*clock, "answer__length", "n")
    for author, active, opened, ended, length, criteria in rows:
        seconds = active or (ended - opened).total_seconds()
        found[author].timed += 1
        found[author].fast += seconds < length / CHARACTERS_A_SECOND + criteria * SECONDS_A_CRITERION
    return sorted(
        (one for one in found.values() if one.checked or one.declined or one.timed),
        key=lambda one: one.member.name,
    )
