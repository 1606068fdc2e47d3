"""A judge against the ceiling that clinicians set by their agreement with each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import permutations

import numpy as np

from benchmark.agreement import ComparedStratum, Comparison, cell, macro_f1
from benchmark.figures import Figure
from benchmark.jackknife import jackknifed

MARGIN = 0.05


class Standing(StrEnum):
    WITHIN = "within"
    WORSE = "worse"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Ceiling:
    """Macro-F1s on the same criteria of the `answers` that two or more clinicians graded, and their `gap`."""

    answers: int
    judge: float | None = None
    clinicians: float | None = None
    gap: Figure = field(default_factory=Figure)

    def standing(self, margin: float = MARGIN) -> Standing:
        """An interval that holds 0 does not show equivalence: only one that lies above the margin does."""
        if self.gap.low is None or self.gap.high is None:
            return Standing.UNDECIDED
        return (
            Standing.WITHIN
            if self.gap.low > -margin
            else Standing.WORSE
            if self.gap.high < -margin
            else Standing.UNDECIDED
        )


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
