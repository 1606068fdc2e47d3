"""Every figure of an audit, from its design, its drawn rows and their grades. Pages and `verify` share it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from benchmark.audits.breakdowns import Breakdowns, SliceScore, is_in
from benchmark.audits.design import Design, Row, Summary, of_difference
from benchmark.audits.estimation import Estimate
from benchmark.audits.findings import (
    CriterionTest,
    Findings,
    analyse,
    changed_share,
    compared,
    estimate_of,
    every_criterion,
    has_intervals,
)
from benchmark.audits.graded import SampledAnswer, SampledStratum, each
from benchmark.audits.sampling import UNCHANGED
from benchmark.scores.scoring import UNKNOWN
from benchmark.stats.agreement import Agreement, Grade, pairwise_f1
from benchmark.stats.ceiling import Ceiling
from benchmark.stats.intervals import ALPHA, Figure, Mean
from benchmark.stats.multiplicity import holm

VALUES: dict[str, Grade] = {"yes": True, "no": False, "unsure": None}
SLICES = ("acuity", "persona", "language", "theme", "prior_context")


@dataclass(frozen=True)
class Marks:
    """One clinician's grades on one answer, by criterion."""

    grader: str
    grades: Mapping[str, Grade]


@dataclass(frozen=True)
class DrawnStratum:
    name: str
    size: int
    rows: Sequence[Row]


class Estimates:
    """Of one run, or of the difference between two."""

    def __init__(
        self, design: Design, strata: Sequence[SampledStratum], summary: Summary, alpha: float = ALPHA
    ) -> None:
        self.design, self.strata, self.summary, self.alpha = design, strata, summary, alpha

    @cached_property
    def findings(self) -> Findings:
        summary, design = self.summary, self.design
        return analyse(
            self.strata,
            judge_mean=summary.judge_mean,
            cases=summary.cases,
            effective_cases=summary.effective_cases,
            scoring=design.scoring,
            alpha=self.alpha,
            is_sample=design.is_sample,
            unchanged=summary.unchanged,
        )

    @property
    def has_intervals(self) -> bool:
        return has_intervals(self.strata, self.summary.unchanged)

    @cached_property
    def estimate(self) -> Estimate | None:
        """A sample's corrected score alone, which is far quicker to find than all its `findings`."""
        return estimate_of(self.strata, self.design.scoring, self.summary.judge_mean, self.summary.unchanged)

    @property
    def slope(self) -> float | None:
        return self.estimate.slope if self.estimate else None

    @cached_property
    def breakdowns(self) -> Breakdowns:
        return Breakdowns(
            self.strata,
            self.design.scoring,
            self.slope,
            alpha=self.alpha,
            is_sample=self.design.is_sample,
        )

    def at_extreme(self, favourable: bool) -> "Estimates":
        """With every "Cannot tell", and every grading that is still awaited, for the run or against it."""
        strata = each(self.strata, lambda answer: answer.leaning(favourable).filled_in(favourable))
        return Estimates(self.design, strata, self.summary, self.alpha)

    def ceiling(self, judge: int) -> Ceiling:
        is_alone = len(self.design.judges) == 1
        bias = self.findings.judge_bias if is_alone else self.breakdowns.bias(judge).figure(self.alpha)
        return replace(self.breakdowns.ceiling(judge), bias=bias)

    def slice(self, attribute: str, value: str) -> SliceScore | None:
        part = self.summary.slices.get(attribute, {}).get(value)
        return self.breakdowns.slice_score(attribute, value, part) if part else None

    def labels(self, attributes: Sequence[str] = SLICES) -> list[tuple[str, str]]:
        """The slices that are less than the whole run."""
        varied = (name for name in attributes if len(self.summary.slices.get(name, ())) > 1)
        return [(name, value) for name in varied for value in sorted(self.summary.slices[name])]

    def agreement_by_part(self, judge: int) -> Iterator[tuple[str, str, Agreement, int]]:
        def on(name: str, value: str) -> CriterionTest:
            if name == "axis":
                return lambda answer, i: (answer.axes[i] or UNKNOWN) == value
            return lambda answer, i: is_in(answer, name, value)

        axes = sorted({axis or UNKNOWN for s in self.strata for answer in s.answers for axis in answer.axes})
        for name, value in [*(("axis", axis) for axis in axes), *self.labels(SLICES[:3])]:
            yield name, value, *self.breakdowns.agreement(judge, on(name, value))

    def pairwise_f1(self, judge: int) -> float | None:
        return pairwise_f1(
            a for stratum in compared(self.strata, judge, every_criterion) for a in stratum.answers
        )

    @property
    def graders(self) -> list[str]:
        return sorted(
            {name for stratum in self.strata for answer in stratum.answers for name in answer.graders}
        )

    @property
    def length_adjusted(self) -> Figure | None:
        """The adjustment is known for every answer, so it moves the estimate and adds no error."""
        if self.design.length_penalty is None or not self.design.is_sample:
            return None
        reference = 0 if self.strata[0].answers[0].baseline else self.design.length_reference
        shift = -self.design.length_penalty * (self.summary.length - reference) / 500
        shift *= changed_share(self.strata, self.summary.unchanged)
        figure = self.findings.corrected.plus(shift).figure(self.alpha)
        return figure.clipped() if self.breakdowns.clips else figure


@dataclass(frozen=True)
class Test:
    """A question that was declared before the draw. `attribute` is empty for the whole run."""

    attribute: str
    value: str
    figure: Figure
    graded: int
    p_value: float | None
    adjusted: float | None = None
    is_found: bool = False


class Analysis:
    """`marks` are by the answer's id. With `alpha`, every interval is at another level than 95%.

    Where unchanged pairs were skipped, each run has a stratum with no grade, so only the difference is known.
    """

    def __init__(
        self,
        design: Design,
        strata: Sequence[DrawnStratum],
        summaries: Sequence[Summary],
        marks: Mapping[str, Sequence[Marks]],
        alpha: float = ALPHA,
    ) -> None:
        self.design, self.drawn, self.summaries, self.marks = design, strata, summaries, marks
        self.runs = [
            Estimates(design, [self._stratum(stratum, side) for stratum in strata], summary, alpha)
            for side, summary in enumerate(summaries[: len(design.runs)])
        ]
        self.difference = None
        if design.is_paired:
            pairs = [
                replace(
                    own,
                    answers=[replace(a, baseline=b) for a, b in zip(own.answers, other.answers, strict=True)],
                )
                for own, other in zip(self.runs[0].strata, self.runs[1].strata, strict=True)
                if own.name != UNCHANGED
            ]
            self.difference = Estimates(design, pairs, of_difference(summaries), alpha)

    def _stratum(self, stratum: DrawnStratum, side: int) -> SampledStratum:
        size = stratum.size if self.design.is_sample else len(stratum.rows)
        answers = [
            self._answer(row, side, self.design.graders_for(position, len(stratum.rows)))
            for position, row in enumerate(stratum.rows, 1)
        ]
        return SampledStratum(stratum.name, size, answers)

    def _answer(self, row: Row, side: int, planned: int) -> SampledAnswer:
        """In a sample, a part-graded answer is ungraded."""
        answer, criteria = row["answers"][side], row["criteria"]
        marks = sorted(self.marks.get(answer["id"], ()), key=lambda found: found.grader)
        whole = [found for found in marks if found.grades.keys() >= set(criteria)]
        partial = [] if self.design.is_sample else [found for found in marks if found not in whole]
        return SampledAnswer(
            points=row["points"],
            verdicts=answer["verdicts"],
            grades=[[found.grades[id] for id in criteria] for found in whole],
            part_grades=[[found.grades.get(id) for id in criteria] for found in partial],
            graders=[found.grader for found in whole],
            scale=Fraction(row["scale"]),
            attributes=row["attributes"],
            axes=row["axes"],
            length=answer["length"],
            id=answer["id"],
            case_id=row["case_id"],
            family=row.get("family", ""),
            planned=planned,
        )

    @property
    def main(self) -> Estimates:
        return self.difference or self.runs[0]

    @cached_property
    def confirmatory(self) -> list[Test]:
        """Whether the runs of a pair differ, or else whether the judge is biased: overall, then by slice.

        Holm's rule covers them all, at a level that is shared between the planned decision points. A
        question with too few grades to be tested still counts as one that was asked.
        """
        if not (self.design.confirmatory or self.difference):
            return []
        found = self.main.findings
        whole = (
            found.corrected if self.difference else found.corrected.taken_from(self.main.summary.judge_mean)
        )
        asked = [("", "", whole, found.graded)]
        for attribute, value in self.design.confirmatory:
            part = self.main.slice(attribute, value)
            mean = Mean() if part is None else part.mean if self.difference else part.error
            asked.append((attribute, value, mean, part.graded if part else 0))
        tests = [
            Test(attribute, value, mean.figure(), count, mean.p_value)
            for attribute, value, mean, count in asked
        ]
        adjusted = holm([1 if test.p_value is None else test.p_value for test in tests])
        level = ALPHA / self.design.decision_points
        return [
            test
            if test.p_value is None
            else replace(test, adjusted=p, is_found=p < level and not found.provisional)
            for test, p in zip(tests, adjusted, strict=True)
        ]
