"""What an audit of a run would take, from this project's own experience where it has any."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, QuerySet
from django.utils import timezone

from benchmark.audits import sample_size, sampling
from benchmark.audits.design import Design
from benchmark.audits.findings import MINIMUM_GRADED, has_intervals
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit, Counted
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling.choices import Choices
from reviewer.audits.sampling.pace import pace_of
from reviewer.audits.sampling.population import Population
from reviewer.audits.sampling.workload import Workload, size_within
from reviewer.projects.models import Feature, Project
from reviewer.runs.models import Judge, Run
from reviewer.work.models import Slot
from reviewer.work.people import pay
from reviewer.work.routing.eligibility import PROFILE, active_clinicians, not_admitted, unmet


@dataclass(frozen=True)
class PlannedStratum:
    """`fewest` is the number of experts who qualify for its hardest case to staff."""

    name: str
    size: int
    drawn: int
    fewest: int


@dataclass(frozen=True)
class Plan:
    """If the goal cannot be reached, `size` is every answer. `pilot` is the audit whose spread was used."""

    size: int
    everything: int
    reaches_goal: bool
    half_width: float | None
    hours: float
    minutes: float
    why_minutes: str
    pilot: Audit | None
    graders: int
    strata: Sequence[PlannedStratum]
    cost: tuple[Decimal, str] | None
    gradings: int  # that clinicians would be asked for
    kept: int  # that they would not, since earlier grades or one half of an unchanged pair count
    unchanged: int  # pairs that are not drawn
    is_paired: bool
    minutes_for_an_interval: float | None
    slices: dict[tuple[str, str], float]  # how many of the drawn answers each would be expected to have

    @property
    def detectable(self) -> float | None:
        return self.half_width and self.half_width * sample_size.DETECTABLE


def graded_enough(project: Project) -> QuerySet[Audit]:
    """The audits with enough graded answers for an interval, the latest first."""
    counts = Counted.objects.filter(project=project).values("selection__audit")
    enough = counts.annotate(graded=Count("selection", distinct=True)).filter(graded__gte=MINIMUM_GRADED)
    audits = Audit.objects.filter(id__in=enough.values("selection__audit"))
    return audits.select_related("frame").order_by("-number")


def _pilot(project: Project, design: Design) -> tuple[Audit, float, float] | None:
    """The latest audit of the same kind that has an interval, with its residual spread and completion."""

    def kind(design: Design) -> object:
        return set(design.judges), design.scoring, design.is_paired

    for audit in graded_enough(project):
        if kind(audit.frame.design) == kind(design):
            found = Evidence(audit).analysis.main.findings
            if found.has_intervals and found.residual_sd is not None:
                return audit, found.residual_sd, found.graded / found.sampled if audit.closed_at else 1
    return None


def has_strong_judges(project: Project, judges: Sequence[Judge]) -> bool:
    """Whether the latest graded audit of these judges showed that they at least halve clinicians' work.

    With weaker ones, the review allocation can cost more grading than using no judge at all.
    """
    wanted = {str(judge.id) for judge in judges}
    for audit in graded_enough(project):
        if wanted and set(audit.frame.design.judges) == wanted and audit.frame.design.is_sample:
            estimates = Evidence(audit).analysis.runs[0]
            found = estimates.estimate if has_intervals(estimates.strata) else None
            return bool(found and found.residual_sd and found.residual_sd**2 <= found.clinician_variance / 2)
    return False


def plan(
    run: Run, judges: Sequence[Judge], goal: float, choices: Choices, minutes: float | None = None
) -> Plan:
    """`goal` is the half-width wanted, unless the size is to be what clinicians can grade in `minutes`.

    Without a chosen seed, how many earlier grades the real draw meets is a matter of luck.
    """
    project, population = run.project, Population(run, judges, choices, choices.seed)
    frame, design = population.frame, population.frame.design
    usual = (
        sample_size.PAIRS
        if design.is_paired and judges
        else sample_size.WEAK_JUDGE * math.sqrt(len(design.runs))
    )
    pilot, spread, completion = _pilot(project, design) or (None, usual, 1)
    needed = sample_size.size_for(frame.strata, goal, design.allocation, spread, completion)
    workload, pace = Workload(design, frame.strata, frame.ordered), pace_of(project, population.runs)
    size = (needed or workload.largest) if minutes is None else size_within(workload, minutes, pace.minutes)

    experts, takers = [m for m in active_clinicians(project) if not m.paused], dict[tuple[str, ...], int]()
    strata, like, slices = [], Slot(**run.slot_fields), defaultdict[tuple[str, str], float](float)
    for stratum, drawn in zip(
        frame.strata, sampling.allocate(frame.strata, size, design.allocation), strict=True
    ):
        if stratum.is_known:
            continue
        for label in (label for unit in stratum.units for label in unit.attributes.items() if label[1]):
            slices[label] += drawn / len(stratum.units)
        cases = {
            tuple(getattr(case, name) for name in PROFILE): case
            for case in (population.cases[unit.case_id] for unit in stratum.units)
        }
        for profile in cases.keys() - takers.keys():
            takers[profile] = sum(
                not (unmet(m, cases[profile], REGRADE, project, like) or not_admitted(m, REGRADE, project))
                for m in experts
            )
        strata.append(
            PlannedStratum(stratum.name, len(stratum.units), drawn, min(takers[profile] for profile in cases))
        )
    gradings, fewest = workload.gradings(size), sample_size.smallest_with_an_interval(frame.strata)
    planned = len(design.runs) * sum(
        design.graders_for(n + 1, s.drawn) for s in strata for n in range(s.drawn)
    )
    completed = max(math.ceil(size * completion), min(size, MINIMUM_GRADED))
    least = sum(min(sampling.MINIMUM_PER_STRATUM, s.size) for s in strata)
    rate = pay.Rates(project).on(timezone.now().date(), REGRADE.key) if project.uses(Feature.PAY) else None
    return Plan(
        size=size,
        everything=workload.largest,
        reaches_goal=needed is not None,
        half_width=sample_size.half_width(frame.strata, max(completed, least), design.allocation, spread),
        hours=gradings * pace.minutes / 60,
        minutes=pace.minutes,
        why_minutes=pace.explanation,
        pilot=pilot,
        graders=design.graders if design.double else 1,
        strata=strata,
        cost=(pay.price(rate, gradings, gradings * pace.minutes * 60), rate.currency) if rate else None,
        gradings=gradings,
        kept=planned - gradings,
        unchanged=len(frame.rows) - workload.largest,
        is_paired=design.is_paired,
        minutes_for_an_interval=workload.gradings(fewest) * pace.minutes
        if fewest <= workload.largest
        else None,
        slices=dict(slices),
    )


def plan_for_minutes(run: Run, judges: Sequence[Judge], minutes: float, choices: Choices) -> Plan:
    return plan(run, judges, 0, choices, minutes)


def workload_for(run: Run, judges: Sequence[Judge], choices: Choices) -> Workload:
    frame = Population(run, judges, choices, choices.seed).frame
    return Workload(frame.design, frame.strata, frame.ordered)
