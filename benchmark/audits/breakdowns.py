"""An audit's findings for parts of a run. None has an interval below 30 graded answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from benchmark.audits.estimation import domain_mean
from benchmark.audits.findings import (
    MINIMUM_GRADED,
    CriterionTest,
    compared,
    every_criterion,
    is_penalty,
    without_intervals,
)
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.scores.scoring import UNKNOWN, Scoring, answer_score
from benchmark.stats.agreement import Agreement, judge_agreement
from benchmark.stats.ceiling import Ceiling, Yardstick, against_ceiling, yardstick
from benchmark.stats.intervals import ALPHA, Figure, Mean
from benchmark.stats.jackknife import Floats, jackknifed


@dataclass(frozen=True)
class FrameSlice:
    """The means, over all of a slice's answers in the frame, of the judge's scaled score and of the scale.

    Where unchanged pairs were not drawn, they are of the changed ones, which are this `share` of the slice.
    """

    judge_mean: float | None
    scale: float = 1
    share: float = 1


@dataclass(frozen=True)
class SliceScore:
    """`mean` is `corrected` before any clipping, and `error` is `bias`."""

    graded: int
    judge: float | None
    corrected: Figure
    bias: Figure
    mean: Mean
    error: Mean


def is_in(answer: SampledAnswer, attribute: str, value: str) -> bool:
    return (answer.attributes.get(attribute) or UNKNOWN) == value


class Breakdowns:
    """`slope` is the λ of the whole run. With none, a stratum is ungraded, and no score can be estimated."""

    def __init__(
        self,
        strata: Sequence[SampledStratum],
        scoring: Scoring,
        slope: float | None,
        *,
        alpha: float = ALPHA,
        is_sample: bool = True,
    ) -> None:
        self.strata, self.scoring, self.slope, self.alpha = strata, Scoring(scoring), slope, alpha
        self.sizes = [stratum.size for stratum in strata]
        self.graded = [[answer for answer in stratum.answers if answer.is_graded] for stratum in strata]
        self.scores = [
            [(float(a.judge_score(scoring)), float(a.clinician_score(scoring))) for a in some]
            for some in self.graded
        ]
        self.is_sample = is_sample
        self.clips = self.scoring is Scoring.HEALTHBENCH and strata[0].answers[0].baseline is None

    def _is_enough(self, count: int) -> bool:
        return self.is_sample and count >= MINIMUM_GRADED and all(len(some) >= 2 for some in self.graded)

    def _reported(self, figure: Figure, count: int) -> Figure:
        return figure if self._is_enough(count) else figure.without_interval()

    def _mean(self, value: Callable[[SampledAnswer, float, float], float | None]) -> tuple[Mean, int]:
        """The weighted mean of a value over the answers that have one, and how many do."""
        values = [
            [value(a, *xy) for a, xy in zip(some, scores, strict=True)]
            for some, scores in zip(self.graded, self.scores, strict=True)
        ]
        count, mean = sum(v is not None for some in values for v in some), domain_mean(self.sizes, values)
        return mean if self._is_enough(count) else mean.without_error(), count

    def slice_score(self, attribute: str, value: str, frame: FrameSlice) -> SliceScore:
        """Dividing by the slice's own mean scale makes its cases count equally, as the run's do."""
        slope, judge = self.slope or 0, None if frame.judge_mean is None else frame.judge_mean / frame.scale
        if not self.is_sample and judge is not None:
            judge = self._mean(lambda a, x, y: x if is_in(a, attribute, value) else None)[0].value
        residual, count = self._mean(
            lambda a, x, y: (
                float(a.scale) * (y - slope * x) / frame.scale if is_in(a, attribute, value) else None
            )
        )
        mean, judge = residual.plus(slope * (judge or 0)).times(frame.share), judge and judge * frame.share
        corrected, error = mean.figure(self.alpha), mean.taken_from(judge)
        if self.clips:
            judge, corrected = Figure(judge).clipped().value, corrected.clipped()
        return SliceScore(count, judge, corrected, error.figure(self.alpha), mean, error)

    def axis_score(self, axis: str, attribute: str, value: str, frame: FrameSlice) -> tuple[Figure, int]:
        """Clinicians' score on one axis in a slice, with no help from the judge."""
        mean, count = self.axis_mean(axis, attribute, value, frame)
        return mean.figure(self.alpha).clipped() if self.clips else mean.figure(self.alpha), count

    def axis_mean(self, axis: str, attribute: str, value: str, frame: FrameSlice) -> tuple[Mean, int]:
        """The same before any clipping."""

        def on_axis(answer: SampledAnswer, x: float, y: float) -> float | None:
            own = [i for i, name in enumerate(answer.axes) if name == axis]
            counted = own if self.clips else range(len(answer.points))
            possible = sum(max(0, answer.points[i]) for i in counted)
            if not (possible and is_in(answer, attribute, value)):
                return None
            earned = fmean(float(sum(answer.points[i] * row[i] for i in own)) for row in answer.readings())
            return float(answer.scale) / frame.scale * earned / possible

        return self._mean(on_axis)

    def severity(self, grader: str) -> tuple[Figure, int]:
        """A clinician's score less the judge's, on the answers that they graded. Compare it between them."""

        def gap(answer: SampledAnswer, x: float, y: float) -> float | None:
            if grader not in answer.graders:
                return None
            own = replace(answer, grades=[answer.grades[answer.graders.index(grader)]])
            return float(own.clinician_score(self.scoring)) - x

        mean, count = self._mean(gap)
        return mean.figure(self.alpha), count

    def agreement(self, judge: int, wanted: CriterionTest) -> tuple[Agreement, int]:
        """On the wanted criteria, and how many graded answers have one."""
        strata = compared(self.strata, judge, wanted)
        count = sum(bool(answer.judge) for stratum in strata for answer in stratum.answers)
        found = judge_agreement(strata, self.alpha)
        return found if self._is_enough(count) else without_intervals(found), count

    def ceiling(self, judge: int) -> Ceiling:
        found = against_ceiling(compared(self.strata, judge, every_criterion))
        return replace(found, gap=self._reported(found.gap, found.answers))

    def bias(self, judge: int) -> Mean:
        """One of several judges' score less the clinicians'."""
        return self._mean(
            lambda a, x, y: float(a.scale * (answer_score(a.points, a.verdicts[judge], self.scoring) - y))
        )[0]

    def harms_yardstick(self, judge: int) -> Yardstick:
        strata = compared(self.strata, judge, is_penalty)
        found = yardstick(strata)
        if self._is_enough(sum(len(a.clinicians) >= 2 for stratum in strata for a in stratum.answers)):
            return found
        return replace(
            found, judge=found.judge.without_interval(), colleague=found.colleague.without_interval()
        )

    def length_bias(self, judge: int) -> Figure:
        """How much kinder than clinicians the judge is for each doubling of length. It is an association.

        Unless the graded lengths span a doubling, the slope would be read far outside its data.
        """
        lengths = [max(1, answer.length) for some in self.graded for answer in some]
        if not all(self.graded) or max(lengths, default=0) < 2 * min(lengths, default=1):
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
