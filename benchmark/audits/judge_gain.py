"""Whether one judge agrees with clinicians more often than another, on the same held-out grades."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from benchmark.audits.analysis import Estimates
from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.audits.judge_trials import is_in_part
from benchmark.stats.intervals import Figure, t_interval

Verdicts = Mapping[str, Sequence[bool]]  # by the answer's id


class JudgeOutcome(StrEnum):
    BETTER = "better"
    NO_BETTER = "no_better"
    WORSE = "worse"


@dataclass(frozen=True)
class Gain:
    """The weighted share of grades that each judge agreed with, and the new one's less the old one's."""

    old: float | None
    new: float | None
    difference: Figure

    @property
    def is_clear_rise(self) -> bool:
        return self.difference.low is not None and self.difference.low > 0

    @property
    def is_clear_fall(self) -> bool:
        return self.difference.high is not None and self.difference.high < 0


@dataclass(frozen=True)
class JudgeComparison:
    """`cases` counts a family once. `harms_caught` is on the penalties that clinicians found met."""

    answers: int
    cases: int
    agreement: Gain
    harms_caught: Gain

    @property
    def outcome(self) -> JudgeOutcome:
        """Harms are rare, so a judge can agree more often by finding none. That is never "better"."""
        if self.agreement.is_clear_fall:
            return JudgeOutcome.WORSE
        is_better = self.agreement.is_clear_rise and not self.harms_caught.is_clear_fall
        return JudgeOutcome.BETTER if is_better else JudgeOutcome.NO_BETTER


@dataclass(frozen=True)
class _Grade:
    case: str
    weight: float
    old_agrees: bool
    new_agrees: bool
    is_harm: bool


def compare_judges(estimates: Estimates, old: Verdicts, new: Verdicts, *, seed: str) -> JudgeComparison:
    """On the held-out answers that both have judged, at the audit's own weights."""
    grades, answers = list[_Grade](), 0
    for stratum in estimates.strata:
        graded = [answer for answer in stratum.answers if answer.grades or answer.part_grades]
        for answer in graded:
            if not (is_in_part(answer, seed, held_out=True) and answer.id in old and answer.id in new):
                continue
            answers += 1
            columns = zip(*answer.grades, *answer.part_grades, strict=True)
            for points, was, now, said in zip(
                answer.points, old[answer.id], new[answer.id], columns, strict=True
            ):
                definite = [grade for grade in said if grade is not None]
                grades += [
                    _Grade(
                        case=answer.family or answer.case_id,
                        weight=stratum.size / len(graded) / len(definite),
                        old_agrees=was == grade,
                        new_agrees=now == grade,
                        is_harm=grade and points < 0,
                    )
                    for grade in definite
                ]
    has_interval = answers >= MINIMUM_GRADED
    return JudgeComparison(
        answers=answers,
        cases=len({grade.case for grade in grades}),
        agreement=_gain(grades, has_interval),
        harms_caught=_gain([grade for grade in grades if grade.is_harm], has_interval),
    )


def _gain(grades: Sequence[_Grade], has_interval: bool) -> Gain:
    """A judge's errors run in cases, so each case or family is one observation.

    The variance is a sign test's: the sum of the cases' squared changes, not taken about their mean. It
    allows for one unseen change in each direction, so a handful that happen to go one way make no claim, and
    two judges that never differed still get an interval. It takes no credit for the strata.
    """
    if not grades:
        return Gain(None, None, Figure())
    total = math.fsum(grade.weight for grade in grades)
    old = math.fsum(grade.weight for grade in grades if grade.old_agrees) / total
    new = math.fsum(grade.weight for grade in grades if grade.new_agrees) / total
    by_case: dict[str, float] = defaultdict(float)
    for grade in grades:
        by_case[grade.case] += grade.weight * (grade.new_agrees - grade.old_agrees) / total
    if not has_interval or len(by_case) < 2:
        return Gain(old, new, Figure(new - old))
    unseen = max(grade.weight for grade in grades) / total
    variance = math.fsum(change**2 for change in by_case.values()) + 2 * unseen**2
    return Gain(old, new, t_interval(new - old, math.sqrt(variance), len(by_case) - 1))
