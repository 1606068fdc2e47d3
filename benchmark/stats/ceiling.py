"""A judge against the ceiling that clinicians set by their agreement with each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import permutations

import numpy as np

from benchmark.stats.agreement import (
    ComparedStratum,
    Comparison,
    Metric,
    cell,
    korn_graubard,
    macro_f1,
    sensitivity,
)
from benchmark.stats.intervals import Figure
from benchmark.stats.jackknife import jackknifed

MARGIN = 0.05


class Standing(StrEnum):
    WITHIN = "within"
    WORSE = "worse"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Ceiling:
    """Macro-F1s on the same criteria of the `answers` that two or more clinicians graded, and their `gap`.

    `bias` is the judge's score less the clinicians', over the whole run.
    """

    answers: int
    judge: float | None = None
    clinicians: float | None = None
    gap: Figure = field(default_factory=Figure)
    bias: Figure = field(default_factory=Figure)

    @property
    def is_biased(self) -> bool:
        low, high = self.bias.low, self.bias.high
        return low is not None and high is not None and (low > 0 or high < 0)

    def standing(self, margin: float = MARGIN) -> Standing:
        """An interval that holds 0 does not show equivalence: only one that lies above the margin does.

        Beside noisy clinicians, a judge whose errors all run one way can match their agreement. It is
        never said to be within the margin.
        """
        if self.gap.low is None or self.gap.high is None:
            return Standing.UNDECIDED
        if self.gap.high < -margin:
            return Standing.WORSE
        return Standing.WITHIN if self.gap.low > -margin and not self.is_biased else Standing.UNDECIDED


def _tables(answer: Comparison) -> list[float]:
    """The judge against each clinician, then each ordered pair of clinicians."""
    cells = [0.0] * 8
    for verdict, *grades in zip(answer.judge, *answer.clinicians, strict=True):
        if (k := len(definite := [grade for grade in grades if grade is not None])) >= 2:
            for grade in definite:
                cells[cell(verdict, grade)] += 1 / k
            for one, other in permutations(definite, 2):
                cells[4 + cell(one, other)] += 1 / (k * (k - 1))
    return cells


def against_ceiling(strata: Sequence[ComparedStratum]) -> Ceiling:
    """It is not estimable unless every stratum has an answer that was graded twice."""
    tables = [np.array([_tables(a) for a in stratum.answers if len(a.clinicians) >= 2]) for stratum in strata]
    count = sum(map(len, tables))
    if not (tables and all(map(len, tables))):
        return Ceiling(count)
    weights = [stratum.size / len(table) for stratum, table in zip(strata, tables, strict=True)]
    judge, clinicians = (
        jackknifed(macro_f1, [t[:, at : at + 4] for t in tables], weights).value for at in (0, 4)
    )
    gap = jackknifed(lambda totals: macro_f1(totals[..., :4]) - macro_f1(totals[..., 4:]), tables, weights)
    return Ceiling(count, judge, clinicians, gap)


@dataclass(frozen=True)
class Yardstick:
    """Of the `found` times that a clinician said Yes on a criterion that a colleague graded too, how often
    the judge said Yes, and how often the colleague did. The rates are weighted, and the counts are not."""

    found: int
    judge_agreed: int
    colleague_agreed: int
    judge: Figure
    colleague: Figure


def yardstick(strata: Sequence[ComparedStratum]) -> Yardstick:
    """Against noisy clinicians even a perfect judge "misses" harms, and so does a second clinician."""
    twice = [[a for a in stratum.answers if len(a.clinicians) >= 2] for stratum in strata]
    said_yes = [
        (verdict, other)
        for answer in (answer for some in twice for answer in some)
        for verdict, *grades in zip(answer.judge, *answer.clinicians, strict=True)
        for one, other in permutations([grade for grade in grades if grade is not None], 2)
        if one
    ]
    judge = colleague = Metric(Figure())
    if twice and all(twice):
        tables = [np.array([_tables(answer) for answer in some]) for some in twice]
        weights = [stratum.size / len(some) for stratum, some in zip(strata, twice, strict=True)]
        judge, colleague = (sensitivity([t[:, at : at + 4] for t in tables], weights) for at in (0, 4))
    agreed = sum(verdict for verdict, _ in said_yes), sum(other for _, other in said_yes)
    return Yardstick(len(said_yes), *agreed, korn_graubard(judge), korn_graubard(colleague))
