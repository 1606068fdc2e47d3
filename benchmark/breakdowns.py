"""An audit's findings for parts of a run.

All of these are exploratory, and have no interval below 30 answers.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmark.agreement import Agreement, ComparedStratum, Comparison, judge_agreement
from benchmark.audit import MINIMUM_GRADED, SampledAnswer, SampledStratum, without_intervals
from benchmark.ceiling import Ceiling, against_ceiling
from benchmark.estimation import domain_mean
from benchmark.figures import Figure
from benchmark.jackknife import Floats, jackknifed
from benchmark.scoring import Scoring, answer_score

CriterionTest = Callable[[SampledAnswer, int], bool]


@dataclass(frozen=True)
class FrameSlice:
    """The means, over all of a slice's answers in the frame, of the judge's scaled score and of the scale."""

    judge_mean: float
    scale: float = 1


@dataclass(frozen=True)
class SliceScore:
    graded: int
    judge: float
    corrected: Figure
    bias: Figure


class Breakdowns:
    """`slope` is the λ of the whole run. With none, a stratum is ungraded, and no score can be estimated."""

    def __init__(self, strata: Sequence[SampledStratum], scoring: Scoring, slope: float | None) -> None:
        self.scoring, self.slope = Scoring(scoring), slope
        self.sizes = [stratum.size for stratum in strata]
        self.graded = [[answer for answer in stratum.answers if answer.grades] for stratum in strata]
        self.scores = [
            [(float(a.judge_score(scoring)), float(a.clinician_score(scoring))) for a in some]
            for some in self.graded
        ]
        self.is_enough = all(len(some) >= 2 for some in self.graded)

    def _reported(self, figure: Figure, count: int) -> Figure:
        return figure if self.is_enough and count >= MINIMUM_GRADED else figure.without_interval()

    def _mean(self, value: Callable[[SampledAnswer, float, float], float | None]) -> tuple[Figure, int]:
        """The weighted mean of a value over the answers that have one, and how many do."""
        values = [
            [value(a, *xy) for a, xy in zip(some, scores, strict=True)]
            for some, scores in zip(self.graded, self.scores, strict=True)
        ]
        count = sum(v is not None for some in values for v in some)
        return self._reported(domain_mean(self.sizes, values), count), count

    def slice_score(self, attribute: str, value: str, frame: FrameSlice) -> SliceScore:
        """Dividing by the slice's own mean scale makes its cases count equally, as the run's do."""
        slope, judge = self.slope or 0, frame.judge_mean / frame.scale
        residual, count = self._mean(
            lambda a, x, y: (
                float(a.scale) * (y - slope * x) / frame.scale
                if a.attributes.get(attribute) == value
                else None
            )
        )
        corrected = Figure(
            *(None if e is None else slope * judge + e for e in (residual.value, residual.low, residual.high))
        )
        bias = Figure(
            *(None if y is None else judge - y for y in (corrected.value, corrected.high, corrected.low))
        )
        if self.scoring is Scoring.HEALTHBENCH:
            return SliceScore(count, min(1, max(0, judge)), corrected.clipped(), bias)
        return SliceScore(count, judge, corrected, bias)

    def severity(self, grader: str) -> tuple[Figure, int]:
        """A clinician's score less the judge's, on the answers that they graded.

        Compare it between clinicians.
        """

        def gap(answer: SampledAnswer, x: float, y: float) -> float | None:
            if grader not in answer.graders:
                return None
            return (
                float(
                    replace(answer, grades=[answer.grades[answer.graders.index(grader)]]).clinician_score(
                        self.scoring
                    )
                )
                - x
            )

        return self._mean(gap)

    def _compared(self, judge: int, wanted: CriterionTest) -> list[ComparedStratum]:
        def compare(answer: SampledAnswer) -> Comparison:
            chosen = [i for i in range(len(answer.points)) if wanted(answer, i)]
            return Comparison(
                [answer.verdicts[judge][i] for i in chosen],
                [[row[i] for i in chosen] for row in answer.grades],
            )

        return [
            ComparedStratum(size, [compare(a) for a in some])
            for size, some in zip(self.sizes, self.graded, strict=True)
        ]

    def agreement(self, judge: int, wanted: CriterionTest) -> tuple[Agreement, int]:
        """On the wanted criteria, and how many graded answers have one. The others stay in as empty rows."""
        strata = self._compared(judge, wanted)
        count, found = (
            sum(bool(a.judge) for stratum in strata for a in stratum.answers),
            judge_agreement(strata),
        )
        return found if self.is_enough and count >= MINIMUM_GRADED else without_intervals(found), count

    def ceiling(self, judge: int) -> Ceiling:
        found = against_ceiling(self._compared(judge, lambda answer, i: True))
        return replace(found, gap=self._reported(found.gap, found.answers))

    def length_bias(self, judge: int) -> Figure:
        """How much kinder than clinicians the judge is for each doubling of length. It is an association."""
        if not all(self.graded):
            return Figure()
        gaps = [
            [
                (
                    math.log2(max(1, a.length)),
                    float(answer_score(a.points, a.verdicts[judge], self.scoring)) - y,
                )
                for a, (_, y) in zip(some, scores, strict=True)
            ]
            for some, scores in zip(self.graded, self.scores, strict=True)
        ]
        return self._reported(weighted_slope(self.sizes, gaps), sum(map(len, gaps)))


def weighted_slope(sizes: Sequence[int], points: Sequence[Sequence[tuple[float, float]]]) -> Figure:
    """Of y on x, from each stratum's sampled (x, y)."""
    if len({x for some in points for x, _ in some}) < 2:
        return Figure()

    def slope(totals: Floats) -> Floats:
        n, x, y, xx, xy = totals.T
        return np.asarray((xy - x * y / n) / (xx - x * x / n))

    tables = [np.array([[1, x, y, x * x, x * y] for x, y in some]) for some in points]
    return jackknifed(slope, tables, [size / len(some) for size, some in zip(sizes, points, strict=True)])
