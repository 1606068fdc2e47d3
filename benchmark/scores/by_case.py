"""A run's answers gathered by case, for reports that set many runs side by side.

The figures are those of `scoring`, `comparisons` and `missing`, to the last digit. Those go through the
answers one at a time. Here each case's are added up once, and every part of a run is a choice of its cases.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress
from statistics import fmean
from typing import NamedTuple

from benchmark.scores import comparisons, lengths
from benchmark.scores.missing import Bounds, bounds_of, filled_verdicts
from benchmark.scores.scoring import UNKNOWN, JudgedAnswer, Scoring, case_means_of, mean_of_cases, mean_value
from benchmark.stats import clusters, ranges
from benchmark.stats.intervals import Figure

Verdicts = Sequence[bool | None]  # of one answer, in rubric order
Values = Mapping[str, Sequence[float]]  # of each case's answers


class Marking:
    """How answers to one case are scored on one rubric. `blank` is an answer to it that has no verdict."""

    def __init__(self, blank: JudgedAnswer, scoring: Scoring) -> None:
        self.blank, self.scoring = blank, Scoring(scoring)
        self._possible = sum(points for points in blank.points if points > 0)
        self._clips = self.scoring is Scoring.MENTALHEALTHBENCH
        self._axes: dict[str, tuple[list[int], int]] = {}

    def values(self, answers: Sequence[Verdicts]) -> Sequence[float]:
        """What each scored answer adds to the headline."""
        points, possible = self.blank.points, self._possible
        signed = [sum(compress(points, met)) / possible for met in answers]
        return tuple([value if value > 0 else 0 for value in signed] if self._clips else signed)

    def axis_values(self, answers: Sequence[Verdicts], axis: str) -> Sequence[float]:
        """There are none under HealthBench's rule, if the axis has no positive points here."""
        if axis not in self._axes:
            entries = zip(self.blank.points, self.blank.axes, strict=True)
            own = [points if (name or UNKNOWN) == axis else 0 for points, name in entries]
            self._axes[axis] = own, self._possible if self._clips else sum(p for p in own if p > 0)
        points, possible = self._axes[axis]
        if not possible:
            return ()
        if not any(points):
            return (0.0,) * len(answers)
        return [sum(compress(points, met)) / possible for met in answers]


class CaseAnswers(NamedTuple):
    """`values` and `lengths` are of the `scored` answers. `unscored` includes any that were never given."""

    marking: Marking
    scored: Sequence[Verdicts]
    values: Sequence[float]
    lengths: Sequence[int]
    unscored: Sequence[Verdicts]

    @classmethod
    def of(cls, marking: Marking, answers: Sequence[Verdicts], lengths: Sequence[int]) -> "CaseAnswers":
        unscored: Sequence[Verdicts] = [met for met in answers if None in met] or ()
        if unscored:
            lengths = [length for met, length in zip(answers, lengths, strict=True) if None not in met]
            answers = [met for met in answers if None not in met]
        return cls(marking, answers, marking.values(answers), lengths, unscored)

    def lacking(self, count: int) -> "CaseAnswers":
        """With this many more, that were never given."""
        return self._replace(unscored=[*self.unscored, *[self.marking.blank.met] * count])

    def filled_in(self, favourable: bool) -> list[Verdicts]:
        """The unscored answers, at their highest possible scores or at their lowest."""
        return [filled_verdicts(self.marking.blank.points, met, favourable) for met in self.unscored]


@dataclass(frozen=True)
class RunByCase:
    """Every answer that a run should have, by its case's id. Figures are of the scored ones."""

    cases: Mapping[str, CaseAnswers]
    scoring: Scoring
    _slices: dict[tuple[str, str], "RunByCase"] = field(default_factory=dict, repr=False, compare=False)

    def on_cases(self, cases: Collection[str]) -> "RunByCase":
        inside = {case: own for case, own in self.cases.items() if case in cases}
        return self if len(inside) == len(self.cases) else RunByCase(inside, self.scoring)

    def where(self, attribute: str, value: str) -> "RunByCase":
        if (attribute, value) not in self._slices:
            cases = self.cases.items()
            inside = {
                case: own for case, own in cases if own.marking.blank.attributes.get(attribute) == value
            }
            self._slices[attribute, value] = RunByCase(inside, self.scoring)
        return self._slices[attribute, value]

    @cached_property
    def _with_gaps(self) -> dict[str, CaseAnswers]:
        return {case: own for case, own in self.cases.items() if own.unscored}

    @cached_property
    def missing(self) -> int:
        return sum(len(own.unscored) for own in self._with_gaps.values())

    @cached_property
    def total(self) -> int:
        return self.missing + sum(map(len, self.values.values()))

    @cached_property
    def values(self) -> Values:
        """Of the cases that have a scored answer."""
        return {case: own.values for case, own in self.cases.items() if own.values}

    @property
    def _blanks(self) -> list[JudgedAnswer]:
        return [own.marking.blank for own in self.cases.values() if own.values]

    @cached_property
    def families(self) -> dict[str, str]:
        return {blank.case_id: blank.family for blank in self._blanks if blank.family}

    @cached_property
    def clusters(self) -> int:
        return clusters.count(self.values, self.families)

    @cached_property
    def case_means(self) -> dict[str, float]:
        return case_means_of(self.values)

    @property
    def lengths(self) -> list[int]:
        return list(chain.from_iterable([own.lengths for own in self.cases.values()]))

    def _clipped(self, figure: Figure) -> Figure:
        return figure.clipped() if Scoring(self.scoring) is Scoring.HEALTHBENCH else figure

    def _figure(self, values: Values) -> Figure:
        return self._clipped(mean_of_cases(values, self.scoring, self.families))

    def _value(self, values: Values) -> float | None:
        return self._clipped(Figure(mean_value(values, self.scoring))).value

    @cached_property
    def score(self) -> Figure:
        return self._figure(self.values)

    def _on_axis(self, axis: str) -> dict[str, Sequence[float]]:
        cases = self.cases.items()
        return {case: values for case, own in cases if (values := own.marking.axis_values(own.scored, axis))}

    def axis_score(self, axis: str) -> ranges.RangedFigure:
        figure = self._figure(self._on_axis(axis))
        return ranges.ranged(figure, ranges.of_axis(self._blanks, axis, self.scoring))

    def length_adjusted(self, *, per_500: float, reference: int) -> ranges.RangedFigure:
        values = {
            case: lengths.adjusted_values(own.values, own.lengths, per_500, reference)
            for case, own in self.cases.items()
            if own.values
        }
        possible = ranges.of_lengths(self.lengths, self.scoring, per_500=per_500, reference=reference)
        return ranges.ranged(self._figure(values), possible)

    @cached_property
    def range_of_differences(self) -> ranges.Range:
        return ranges.of_difference(self._blanks, self.scoring)

    def _filled(self, favourable: bool) -> dict[str, Sequence[float]]:
        """Of the cases with gaps alone. No other changes."""
        cases = self._with_gaps.items()
        return {case: [*own.values, *own.marking.values(own.filled_in(favourable))] for case, own in cases}

    @cached_property
    def bounds(self) -> Bounds | None:
        """Of the headline."""
        return bounds_of(lambda favourable: self._value({**self.values, **self._filled(favourable)}))

    def axis_bounds(self, axis: str) -> Bounds | None:
        as_scored = self._on_axis(axis)

        def score(favourable: bool) -> float | None:
            filled = {
                case: own.marking.axis_values([*own.scored, *own.filled_in(favourable)], axis)
                for case, own in self._with_gaps.items()
            }
            return self._value(as_scored | {case: values for case, values in filled.items() if values})

        return bounds_of(score)

    def bounds_less(self, baseline: "RunByCase") -> Bounds | None:
        """Of the mean difference, over the cases that both have. One's best meets the other's worst."""

        def difference(favourable: bool) -> float | None:
            before = baseline.case_means | case_means_of(baseline._filled(not favourable))
            after = self.case_means | case_means_of(self._filled(favourable))
            changes = comparisons.changes_by_case(before, after).values()
            return fmean(changes) if changes else None

        return bounds_of(difference)
