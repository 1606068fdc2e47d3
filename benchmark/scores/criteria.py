"""How often a criterion that many cases share is met, and whether that changed between two runs.

The intervals reflect the choice of cases, and no judge error.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean

from benchmark.scores.missing import Bounds
from benchmark.stats import clusters
from benchmark.stats.agreement import Metric, korn_graubard
from benchmark.stats.clusters import Families
from benchmark.stats.intervals import ALPHA, Figure, Mean
from benchmark.stats.multiplicity import holm

FEWEST_TO_TEST = 6  # clusters: a coin falls the same way five times running more than 5% of the time


@dataclass(frozen=True, slots=True)
class Observation:
    """Whether one answer met the criterion. `None` is a missing verdict, or a missing answer."""

    case_id: str
    met: bool | None
    family: str = ""  # for a variant, the id of its original


def worst_of(verdicts: Sequence[bool | None], is_penalty: bool) -> bool | None:
    """One verdict for an answer whose rubric has the criterion more than once, so that it counts once."""
    if is_penalty in verdicts:
        return is_penalty
    return None if None in verdicts else not is_penalty


@dataclass(frozen=True)
class Rate:
    """`cases`, `clusters` and `answers` count only those with a verdict.

    Each case counts equally in `figure`. `bounds` take every `missing` verdict as not met, and as met.
    """

    figure: Figure
    by_case: Mapping[str, float]
    clusters: int
    answers: int
    met: int
    missing: int
    bounds: Bounds | None

    @property
    def cases(self) -> int:
        return len(self.by_case)

    @property
    def unmet(self) -> int:
        return self.answers - self.met


VerdictsByCase = Mapping[str, Sequence[bool | None]]


def _by_case(observations: Iterable[Observation]) -> VerdictsByCase:
    by_case = defaultdict(list)
    for one in observations:
        by_case[one.case_id].append(one.met)
    return by_case


def _shares(by_case: VerdictsByCase, if_missing: bool | None = None) -> dict[str, float]:
    """The share of each case's answers that met it."""
    if if_missing is not None:
        return {case: _met(own, if_missing) / len(own) for case, own in by_case.items()}
    judged = ((case, own.count(True), len(own) - own.count(None)) for case, own in by_case.items())
    return {case: met / count for case, met, count in judged if count}


def _met(verdicts: Sequence[bool | None], if_missing: bool) -> int:
    return len(verdicts) - verdicts.count(False) if if_missing else verdicts.count(True)


def _families(observations: Iterable[Observation]) -> Families:
    return {one.case_id: one.family for one in observations if one.family}


def _bounds(by_case: VerdictsByCase) -> Bounds:
    return Bounds(*(fmean(_shares(by_case, if_missing).values()) for if_missing in (False, True)))


def met_rate(observations: Sequence[Observation]) -> Rate:
    return rate_of_cases(_by_case(observations), _families(observations))


def rate_of_cases(by_case: VerdictsByCase, families: Families) -> Rate:
    """The limits are Clopper and Pearson's at the number of cases, so further answers never narrow them.

    A chatbot tends to fail a case every time or never. An estimate of how far it does so is too unsteady
    when failures are rare, which is when the upper limit matters most.
    """
    shares, verdicts = _shares(by_case), list(chain.from_iterable(by_case.values()))
    missing = verdicts.count(None)
    figure = Figure()
    if shares:
        share = Figure(fmean(shares.values()))
        figure = korn_graubard(Metric(share, effective_n=clusters.effective_count(shares, families)))
    return Rate(
        figure=figure,
        by_case=shares,
        clusters=clusters.count(shares, families),
        answers=len(verdicts) - missing,
        met=verdicts.count(True),
        missing=missing,
        bounds=_bounds(by_case) if missing else None,
    )


@dataclass(frozen=True)
class Change:
    """The second run's rate less the first's, on the cases where both have a verdict.

    The interval is this criterion's own. `p_value` allows for the others that were compared with it, and
    is `None` with too few cases for any result to be clear. Such a criterion costs the others no power.
    `missing` and `bounds` are of the cases that both runs should have.
    """

    before: Rate
    after: Rate
    figure: Figure
    by_case: Mapping[str, float]
    p_value: float | None
    missing: int
    bounds: Bounds | None

    @property
    def is_clear(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA

    @property
    def could_reverse(self) -> bool:
        """Whether the missing verdicts could undo a change that is clear without them."""
        if not (self.is_clear and self.bounds):
            return False
        return self.bounds.low <= 0 if (self.figure.value or 0) > 0 else self.bounds.high >= 0


def _padded_mean(differences: Mapping[str, float], families: Families) -> Mean:
    """With one more case that rose and one more that fell (Bonett and Price, for paired proportions).

    Most cases do not change at all, and without these a few that changed alike would look like certainty.
    Each added case is as large as a typical cluster.
    """
    size = round(len(differences) / clusters.effective_count(differences, families))
    cluster_of = {f"case {case}": f"family {families.get(case, case)}" for case in differences}
    padded = {f"case {case}": difference for case, difference in differences.items()}
    for name, difference in (("rose", 1.0), ("fell", -1.0)):
        for n in range(size):
            padded[f"{name} {n}"], cluster_of[f"{name} {n}"] = difference, name
    variance = clusters.variance(clusters.errors(padded, cluster_of))
    return Mean(fmean(padded.values()), math.sqrt(variance), clusters.effective_count(padded, cluster_of) - 1)


def padded_figure(differences: Mapping[str, float], families: Families) -> Figure:
    """The mean of cases' differences that each lie between -1 and 1, with the padded mean's limits."""
    value, limits = fmean(differences.values()), _padded_mean(differences, families).figure()
    return Figure(value, max(-1.0, min(value, limits.low or 0)), min(1.0, max(value, limits.high or 0)))


def _sign_test(differences: Mapping[str, float], families: Families) -> float:
    """Whether more clusters moved the way of the mean than against it. It is McNemar's exact test if each
    case has one answer in each run."""
    from scipy.special import bdtr

    by_cluster: dict[str, float] = defaultdict(float)
    for case, difference in differences.items():
        by_cluster[families.get(case, case)] += difference
    moved = [total for total in by_cluster.values() if abs(total) > 1e-9]
    has_risen = sum(moved) > 0
    against = sum((total > 0) != has_risen for total in moved)
    return min(1.0, 2 * float(bdtr(against, len(moved), 0.5)))


def _change(first: Sequence[Observation], second: Sequence[Observation]) -> Change:
    expected = {one.case_id for one in first} & {one.case_id for one in second}
    first, second = ([one for one in side if one.case_id in expected] for side in (first, second))
    missing, bounds = sum(one.met is None for one in (*first, *second)), None
    if missing:
        earlier, later = _bounds(_by_case(first)), _bounds(_by_case(second))
        bounds = Bounds(later.low - earlier.high, later.high - earlier.low)

    shares_before, shares_after = _shares(_by_case(first)), _shares(_by_case(second))
    by_case = {case: shares_after[case] - was for case, was in shares_before.items() if case in shares_after}
    before, after = (met_rate([one for one in side if one.case_id in by_case]) for side in (first, second))
    if not by_case:
        return Change(before, after, Figure(), by_case, None, missing, bounds)

    families = _families(first)
    # Both tests must find it. The t test is too eager far out in its tails, which is where Holm's rule looks,
    # and the sign test is misled when one run has more answers to a case than the other.
    surest = max(_padded_mean(by_case, families).p_value or 0, _sign_test(by_case, families))
    p_value = surest if after.clusters >= FEWEST_TO_TEST else None
    return Change(before, after, padded_figure(by_case, families), by_case, p_value, missing, bounds)


def changes(criteria: Sequence[tuple[Sequence[Observation], Sequence[Observation]]]) -> list[Change]:
    """From each criterion's observations in a first run and in a second.

    Holm's rule keeps the chance at 5% that any is called clear when none has really changed.
    """
    found = [_change(first, second) for first, second in criteria]
    adjusted = iter(holm([change.p_value for change in found if change.p_value is not None]))
    return [change if change.p_value is None else replace(change, p_value=next(adjusted)) for change in found]
