"""Which groups of cases score lower than the rest of their run, by more than chance explains.

Among many groups one is always the lowest, so a group is named only if it passes a test that allows for
their number. Like every figure from a judge's verdicts, this leaves out the judge's errors.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmark.scores.comparisons import value_of
from benchmark.scores.scoring import (
    UNKNOWN,
    JudgedAnswer,
    Scoring,
    case_means_of,
    families_of,
    mean_value,
    slices_of,
)
from benchmark.stats import clusters
from benchmark.stats.clusters import Families
from benchmark.stats.intervals import ALPHA, Mean
from benchmark.stats.multiplicity import holm

FEWEST_CASES = 10  # in a group and outside it, with a family counted once

Label = tuple[str, str]  # an attribute and its value, such as ("persona", "teen")


@dataclass(frozen=True)
class LowGroup:
    label: Label
    score: float
    others_score: float


@dataclass(frozen=True)
class GroupFindings:
    """`low` has the lowest score first. `tested` counts the groups that were large enough to test."""

    low: Sequence[LowGroup]
    tested: int
    too_small: Sequence[Label]


def _variance(values: Collection[float]) -> float:
    mean = fmean(values)
    return math.fsum([(value - mean) ** 2 for value in values]) / (len(values) - 1)


def _gap(
    inside: Mapping[str, float], outside: Mapping[str, float], run_variance: float, families: Families
) -> Mean:
    """The group's mean over cases less that of the others.

    Scores pile up at 0 and at 100%, where a few cases that happen to score alike would look like certainty.
    So neither side is taken to vary less than the whole run does.
    """
    counts = [clusters.effective_count(side, families) for side in (inside, outside)]
    variances = [max(_variance(side.values()), run_variance) for side in (inside, outside)]
    error = math.sqrt(sum(variance / count for variance, count in zip(variances, counts, strict=True)))
    return Mean(fmean(inside.values()) - fmean(outside.values()), error, min(counts) - 1)


def find_low_groups(answers: Sequence[JudgedAnswer], scoring: Scoring) -> GroupFindings:
    """If no group truly differs, the chance that any is named is at most 5%."""
    values: dict[str, list[float]] = defaultdict(list)
    groups: dict[Label, set[str]] = defaultdict(set)
    for answer in answers:
        if not answer.is_scored:
            continue
        if answer.case_id not in values:
            for attribute, value in slices_of(answer):
                if value != UNKNOWN:
                    groups[attribute, value].add(answer.case_id)
        values[answer.case_id].append(value_of(answer, scoring))
    means, families = case_means_of(values), families_of(answers)
    run_variance = _variance(means.values()) if len(means) > 1 else 0

    gaps: dict[Label, Mean] = {}
    too_small = []
    for label, cases in groups.items():
        if len(cases) == len(means):
            continue  # it is the whole run
        if clusters.count(cases, families) < FEWEST_CASES:
            too_small.append(label)
            continue
        outside = {case: mean for case, mean in means.items() if case not in cases}
        if clusters.count(outside, families) >= FEWEST_CASES:
            gaps[label] = _gap({case: means[case] for case in cases}, outside, run_variance, families)

    def score(cases: Collection[str]) -> float:
        return max(mean_value({case: values[case] for case in cases}, scoring) or 0, 0)

    adjusted = holm([1 if gap.p_value is None else gap.p_value for gap in gaps.values()])
    clearly_lower = [
        LowGroup(label, score(groups[label]), score(means.keys() - groups[label]))
        for (label, gap), p_value in zip(gaps.items(), adjusted, strict=True)
        if p_value < ALPHA and (gap.value or 0) < 0
    ]
    # Under HealthBench's rule, two means that are both below 0 are the same score.
    low = [group for group in clearly_lower if group.score < group.others_score]
    return GroupFindings(sorted(low, key=lambda group: group.score), len(gaps), too_small)
