"""What a score could be, had every missing answer been given and judged.

An answer that was never given is a `JudgedAnswer` with no verdict at all. Bounds assume nothing about why
answers are missing. They are not an interval: they say nothing of the choice of cases.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from benchmark.scores import comparisons
from benchmark.scores.scoring import JudgedAnswer, Scoring, axis_score, slices_of


class Bounds(NamedTuple):
    low: float
    high: float


def filled_verdicts(points: Sequence[int], met: Sequence[bool | None], favourable: bool) -> list[bool]:
    """Those that give the highest possible score, or the lowest. The verdicts that there are, are kept."""
    return [
        (p > 0) == favourable if verdict is None else verdict for p, verdict in zip(points, met, strict=True)
    ]


def filled_in(answer: JudgedAnswer, favourable: bool) -> JudgedAnswer:
    if answer.is_scored:
        return answer
    return replace(answer, met=filled_verdicts(answer.points, answer.met, favourable))


def _of_one(answer: JudgedAnswer, scoring: Scoring) -> Bounds:
    low = comparisons.value_of(filled_in(answer, False), scoring)
    return Bounds(low, low if answer.is_scored else comparisons.value_of(filled_in(answer, True), scoring))


def bounds_of(measure: Callable[[bool], float | None]) -> Bounds | None:
    """`measure` is told whether to fill the missing verdicts in favourably."""
    low, high = measure(False), measure(True)
    return None if low is None or high is None else Bounds(low, high)


@dataclass(frozen=True)
class Expected:
    """Every answer that a run should have, scored or not.

    The missing ones are filled in before anything is averaged, so each has the weight that it would have had.
    """

    answers: Sequence[JudgedAnswer]
    scoring: Scoring
    # Each answer's own bounds. A slice takes them from its run, or they would be added up once an attribute.
    _known: Sequence[Bounds] | None = field(default=None, repr=False, compare=False)

    @property
    def total(self) -> int:
        return len(self.answers)

    @cached_property
    def missing(self) -> int:
        return sum(not answer.is_scored for answer in self.answers)

    def _filled(self, favourable: bool) -> list[JudgedAnswer]:
        return [filled_in(answer, favourable) for answer in self.answers]

    @cached_property
    def _of_each(self) -> Sequence[Bounds]:
        return self._known or [_of_one(answer, self.scoring) for answer in self.answers]

    @cached_property
    def bounds(self) -> Bounds | None:
        """Of the headline."""
        cases = [answer.case_id for answer in self.answers]

        def score(favourable: bool) -> float | None:
            values = (own.high if favourable else own.low for own in self._of_each)
            return comparisons.headline(zip(cases, values, strict=True), self.scoring).value

        return bounds_of(score)

    def axis_bounds(self, axis: str) -> Bounds | None:
        return bounds_of(lambda favourable: axis_score(self._filled(favourable), axis, self.scoring).value)

    def bounds_less(self, baseline: "Expected") -> Bounds | None:
        """Of the mean difference, over the cases that both have. One's best meets the other's worst."""

        def difference(favourable: bool) -> float | None:
            before = comparisons.case_means(baseline._filled(not favourable), self.scoring)
            after = comparisons.case_means(self._filled(favourable), self.scoring)
            return comparisons.difference(before, after).figure.value

        return bounds_of(difference)

    def on_cases(self, cases: Collection[str]) -> "Expected":
        return Expected([answer for answer in self.answers if answer.case_id in cases], self.scoring)

    def where(self, attribute: str, value: str) -> "Expected":
        return Expected([a for a in self.answers if a.attributes.get(attribute) == value], self.scoring)

    def slices(self) -> dict[tuple[str, str], "Expected"]:
        """By attribute and value."""
        answers, known = defaultdict(list), defaultdict(list)
        for answer, own in zip(self.answers, self._of_each, strict=True):
            for key in slices_of(answer):
                answers[key].append(answer)
                known[key].append(own)
        return {key: Expected(answers[key], self.scoring, known[key]) for key in sorted(answers)}
