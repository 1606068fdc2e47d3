"""Comparisons that need only judges' scores.

Their intervals reflect the choice of cases, and no judge error.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

from benchmark.scores.scoring import JudgedAnswer, Scoring, families_of, mean_of_cases, mean_over_run
from benchmark.stats import clusters
from benchmark.stats.clusters import NO_FAMILIES, Families
from benchmark.stats.intervals import Figure, t_interval
from benchmark.stats.ranges import Range, ranged

CaseMeans = Mapping[str, float]


def value_of(answer: JudgedAnswer, scoring: Scoring) -> float:
    """What a scored answer adds to the headline."""
    signed = sum(p for p, met in zip(answer.points, answer.met, strict=True) if met) / sum(
        p for p in answer.points if p > 0
    )
    return max(signed, 0) if Scoring(scoring) is Scoring.MENTALHEALTHBENCH else signed


def headline(
    values: Iterable[tuple[str, float]], scoring: Scoring, families: Families = NO_FAMILIES
) -> Figure:
    figure = mean_over_run(values, scoring, families)
    return figure.clipped() if Scoring(scoring) is Scoring.HEALTHBENCH else figure


def score_of(answers: Sequence[JudgedAnswer], scoring: Scoring) -> Figure:
    """The headline of some scored answers."""
    return headline(((a.case_id, value_of(a, scoring)) for a in answers), scoring, families_of(answers))


def case_means(answers: Iterable[JudgedAnswer], scoring: Scoring) -> dict[str, float]:
    by_case = defaultdict(list)
    for answer in answers:
        if answer.is_scored:
            by_case[answer.case_id].append(value_of(answer, scoring))
    return {case: fmean(values) for case, values in by_case.items()}


@dataclass(frozen=True)
class Paired:
    """The mean over cases of a difference, and each case's own."""

    figure: Figure
    by_case: Mapping[str, float]
    clusters: int = 0

    @classmethod
    def of(cls, differences: Mapping[str, float], families: Families = NO_FAMILIES) -> "Paired":
        figure = mean_of_cases(
            {case: (one,) for case, one in differences.items()}, Scoring.MENTALHEALTHBENCH, families
        )
        return cls(figure, differences, clusters.count(differences, families))

    def within(self, possible: Range) -> "Paired":
        """The same, to be shown no wider than it can be."""
        return replace(self, figure=ranged(self.figure, possible))

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out 0. One of no width, from cases that differ alike, shows nothing."""
        low, high = self.figure.low, self.figure.high
        return low is not None and high is not None and high - low > 1e-12 and (low > 0 or high < 0)


def changes_by_case(first: CaseMeans, second: CaseMeans) -> dict[str, float]:
    return {case: second[case] - mean for case, mean in first.items() if case in second}


def difference(first: CaseMeans, second: CaseMeans, families: Families = NO_FAMILIES) -> Paired:
    """The second less the first, on the cases that both have."""
    return Paired.of(changes_by_case(first, second), families)


def reweighted(
    groups: Mapping[str, Sequence[JudgedAnswer]], mix: Mapping[str, float], scoring: Scoring
) -> Figure:
    """The score if the groups had the shares in `mix`.

    It is not estimable if a group with a share has no case. A family can lie in several groups, so its
    errors in them are added up before they are squared.
    """
    total, value = sum(mix.values()), 0.0
    variances, errors, used = [], defaultdict[str, float](float), list[JudgedAnswer]()
    for name, weight in ((name, part / total) for name, part in mix.items() if part > 0):
        scored = [answer for answer in groups.get(name, ()) if answer.is_scored]
        mean = mean_over_run(((a.case_id, value_of(a, scoring)) for a in scored), scoring).value
        if mean is None:
            return Figure()
        means, families = case_means(scored, scoring), families_of(scored)
        own = clusters.errors(means, families)
        value += weight * mean
        used += scored
        for cluster, error in own.items():
            errors[cluster] += weight * error
        variances.append((weight**2 * clusters.variance(own), clusters.effective_count(means, families) - 1))
    if not variances:
        return Figure()
    figure, variance = Figure(value), clusters.variance(errors)
    if variance > 1e-24 and all(df for _, df in variances):
        welch = sum(v for v, _ in variances) ** 2 / sum(v**2 / df for v, df in variances)
        # Welch's rule would count a family once in each group.
        most = clusters.effective_count((a.case_id for a in used), families_of(used)) - 1
        figure = t_interval(value, math.sqrt(variance), min(welch, most))
    return figure.clipped() if Scoring(scoring) is Scoring.HEALTHBENCH else figure


@dataclass(frozen=True)
class Concordance:
    """Two judges on every verdict that both gave. It is a count of them all, so it has no interval."""

    verdicts: int
    agreement: float | None
    kappa: float | None


def concordance(pairs: Iterable[tuple[bool | None, bool | None]]) -> Concordance:
    both = [(one, other) for one, other in pairs if one is not None and other is not None]
    if not both:
        return Concordance(0, None, None)
    agreement, (p, q) = fmean(one == other for one, other in both), map(fmean, zip(*both, strict=True))
    chance = p * q + (1 - p) * (1 - q)
    return Concordance(len(both), agreement, (agreement - chance) / (1 - chance) if chance < 1 else None)


def reversals(
    one: Mapping[str, CaseMeans], other: Mapping[str, CaseMeans], families: Families = NO_FAMILIES
) -> list[tuple[str, str, bool]]:
    """Pairs of runs that two judges rank in opposite orders, and whether each judge's gap is clear."""
    found = []
    for a, b in combinations([run for run in one if run in other], 2):
        cases = one[a].keys() & one[b].keys() & other[a].keys() & other[b].keys()
        gaps = [
            Paired.of({case: by[b][case] - by[a][case] for case in cases}, families) for by in (one, other)
        ]
        if math.prod(round(gap.figure.value or 0, 12) for gap in gaps) < 0:
            found.append((a, b, all(gap.is_clear for gap in gaps)))
    return found


def favouritism(
    judge: Mapping[str, CaseMeans],
    others: Sequence[Mapping[str, CaseMeans]],
    own: Collection[str],
    families: Families = NO_FAMILIES,
) -> Paired | None:
    """How much kinder than `others` a judge is to the runs in `own` than to the rest.

    Its general severity cancels out. It cannot show who is right: the others may be harsh on those runs.
    """
    runs = [run for run in judge if all(run in other for other in others)]
    sides = [[run for run in runs if (run in own) == is_own] for is_own in (True, False)]
    if not (others and all(sides)):
        return None
    cases = set.intersection(*(set(by[run]) for by in (judge, *others) for run in runs))

    def kindness(side: Sequence[str], case: str) -> float:
        return fmean(judge[run][case] - fmean(other[run][case] for other in others) for run in side)

    return Paired.of({case: kindness(sides[0], case) - kindness(sides[1], case) for case in cases}, families)
