"""What an audit of a run would take, from this project's own experience where it has any."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from benchmark import planning, sampling
from benchmark.sampling import Allocation
from benchmark.scoring import Scoring
from reviewer.audits.findings import Evidence
from reviewer.audits.framing import Population
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit
from reviewer.projects.models import Project
from reviewer.runs.models import Judge, Run
from reviewer.work.eligibility import PROFILE, active_clinicians, unmet
from reviewer.work.models import Assignment

USUAL_MINUTES = 3
ENOUGH_TIMES = 20
LONGEST_SITTING = timedelta(minutes=30)  # anything longer was interrupted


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
    reaches_goal: bool
    half_width: float | None
    hours: float
    minutes: float
    is_timed: bool
    pilot: Audit | None
    strata: Sequence[PlannedStratum]


def _pilot(project: Project, judges: Sequence[Judge]) -> tuple[Audit, float, float] | None:
    """The latest audit of the same judges that has an interval, with its residual spread and completion."""
    earlier = (
        Audit.objects.filter(project=project, frame__scoring=project.scoring)
        .select_related("frame")
        .order_by("-number")
    )
    for audit in (
        audit for audit in earlier if set(audit.frame.judges) == {str(judge.id) for judge in judges}
    ):
        found = Evidence(audit).findings
        if found.has_intervals and found.residual_sd is not None:
            return audit, found.residual_sd, found.graded / found.sampled if audit.closed_at else 1
    return None


def _minutes(project: Project) -> float | None:
    done = Assignment.objects.filter(
        project=project, kind=REGRADE.key, state=Assignment.State.SUBMITTED, slot__is_personal=False
    )
    spans = (
        end - start
        for start, end in done.order_by("-ended_at").values_list("opened_at", "ended_at")[:500]
        if start and end
    )
    times = [span / timedelta(minutes=1) for span in spans if timedelta(seconds=5) < span < LONGEST_SITTING]
    return median(times) if len(times) >= ENOUGH_TIMES else None


def plan(
    run: Run, judges: Sequence[Judge], goal: float, allocation: Allocation = Allocation.REVIEW
) -> Plan | None:
    """`goal` is the half-width wanted. `None` if no answer is scored."""
    project = run.project
    population = Population(run, judges, Scoring(project.scoring), seed="")
    if not population.scored:
        return None
    pilot, spread, completion = _pilot(project, judges) or (None, planning.WEAK_JUDGE, 1)
    needed = planning.size_for(population.strata, goal, allocation, spread, completion)
    size, measured = needed or len(population.scored), _minutes(project)

    experts, takers = [m for m in active_clinicians(project) if not m.paused], dict[tuple[str, ...], int]()
    strata = []
    for stratum, drawn in zip(
        population.strata, sampling.allocate(population.strata, size, allocation), strict=True
    ):
        cases = {
            tuple(getattr(case, name) for name in PROFILE): case
            for case in (population.scored[u].case for u in stratum.units)
        }
        for profile in cases.keys() - takers.keys():
            takers[profile] = sum(not unmet(member, cases[profile], REGRADE, project) for member in experts)
        strata.append(
            PlannedStratum(stratum.name, len(stratum.units), drawn, min(takers[profile] for profile in cases))
        )
    minutes = measured or USUAL_MINUTES
    width = planning.half_width(
        population.strata, max(math.ceil(size * completion), min(size, 30)), allocation, spread
    )
    return Plan(
        size, needed is not None, width, size * minutes / 60, minutes, measured is not None, pilot, strata
    )
