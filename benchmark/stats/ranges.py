"""What each figure can be. A t interval knows nothing of that, so it is cut to the range where it is shown.

Decisions and JSON use the limits as they were computed.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchmark.scores.scoring import UNKNOWN, JudgedAnswer, Scoring
from benchmark.stats.intervals import Figure


class Range(NamedTuple):
    lowest: float = -math.inf
    highest: float = math.inf

    def cut(self, figure: Figure) -> Figure:
        numbers = (figure.value, figure.low, figure.high)
        return Figure(
            *(None if x is None else float(min(self.highest, max(self.lowest, x))) for x in numbers)
        )


SHARE = Range(0, 1)


@dataclass(frozen=True)
class RangedFigure(Figure):
    """A figure that says what it can be, because that depends on the rubrics or the scoring rule."""

    possible: Range = SHARE


def ranged(figure: Figure, possible: Range) -> RangedFigure:
    return RangedFigure(figure.value, figure.low, figure.high, possible)


def _range_of_points(answers: Iterable[JudgedAnswer], axis: str | None = None) -> Range:
    """From the most that any of these rubrics can take away to the most that any can give.

    The extremes, and not their means, since an interval is about other cases like these.
    """
    lowest = highest = 0.0
    for answer in {answer.case_id: answer for answer in answers}.values():
        if axis not in (None, UNKNOWN) and axis not in answer.axes:
            continue
        possible = sum(points for points in answer.points if points > 0)
        counted = [p for p, a in zip(answer.points, answer.axes, strict=True) if axis in (None, a or UNKNOWN)]
        lowest = min(lowest, sum(points for points in counted if points < 0) / possible)
        highest = max(highest, sum(points for points in counted if points > 0) / possible)
    return Range(lowest, highest)


def of_signed_score(answers: Iterable[JudgedAnswer]) -> Range:
    """It is below -1 where a rubric's penalties outweigh its positive points."""
    return Range(_range_of_points(answers).lowest, 1)


def of_penalty(answers: Iterable[JudgedAnswer]) -> Range:
    return Range(0, -of_signed_score(answers).lowest)


def of_axis(answers: Iterable[JudgedAnswer], axis: str, scoring: Scoring) -> Range:
    return SHARE if Scoring(scoring) is Scoring.HEALTHBENCH else _range_of_points(answers, axis)


def of_difference(answers: Iterable[JudgedAnswer], scoring: Scoring) -> Range:
    """Of two scores, case by case. HealthBench does not clip a case's score, so it can exceed 1."""
    reach = 1 - of_signed_score(answers).lowest if Scoring(scoring) is Scoring.HEALTHBENCH else 1
    return Range(-reach, reach)


def of_length_adjusted(
    answers: Sequence[JudgedAnswer], scoring: Scoring, *, per_500: float, reference: int
) -> Range:
    return of_lengths([answer.length for answer in answers], scoring, per_500=per_500, reference=reference)


def of_lengths(lengths: Sequence[int], scoring: Scoring, *, per_500: float, reference: int) -> Range:
    """Of a score that is adjusted for these lengths. A short answer gains points, and can score above 1."""
    if Scoring(scoring) is Scoring.HEALTHBENCH:
        return SHARE
    extremes = (min(lengths), max(lengths)) if lengths else ()
    gains = [0, *(per_500 * (reference - length) / 500 for length in extremes)]
    return Range(min(gains), 1 + max(gains))
