"""An audit's findings, with the rules on what a report may claim from how much data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from benchmark.agreement import (
    Agreement,
    ComparedStratum,
    Comparison,
    Grade,
    Metric,
    Reliability,
    judge_agreement,
    krippendorff_alpha,
)
from benchmark.estimation import Estimate, GradedStratum, corrected_score
from benchmark.figures import Figure
from benchmark.scoring import Scoring, answer_score

MINIMUM_GRADED = 30
MINIMUM_COMPLETION = Fraction(9, 10)
MAXIMUM_CANNOT_TELL = 0.05


@dataclass(frozen=True)
class SampledAnswer:
    """One row of `verdicts` for each judge, and one of `grades` for each clinician who graded it whole."""

    points: Sequence[int]
    verdicts: Sequence[Sequence[bool]]
    grades: Sequence[Sequence[Grade]] = ()
    scale: Fraction = Fraction(1)
    attributes: Mapping[str, str] = field(default_factory=dict)
    axes: Sequence[str] = ()
    length: int = 0
    graders: Sequence[str] = ()

    def judge_score(self, scoring: Scoring) -> Fraction:
        return _mean([answer_score(self.points, verdicts, scoring) for verdicts in self.verdicts])

    def clinician_score(self, scoring: Scoring) -> Fraction:
        return _clinician_score(self, scoring)


@dataclass(frozen=True)
class SampledStratum:
    name: str
    size: int
    answers: Sequence[SampledAnswer]

    @property
    def sampled(self) -> int:
        return len(self.answers)

    @property
    def graded(self) -> int:
        return sum(1 for answer in self.answers if answer.grades)


@dataclass(frozen=True)
class JudgeFindings:
    overall: Agreement
    penalties: Agreement


@dataclass(frozen=True)
class Findings:
    """The bounds are `None` where nothing is missing. They have limits only if `has_intervals`."""

    strata: Sequence[SampledStratum]
    sampled: int
    graded: int
    has_intervals: bool
    incomplete: bool
    too_unsure: bool
    judge_score: Figure
    corrected_score: Figure
    cases_like_these: Figure
    judge_bias: Figure
    cannot_tell_rate: float | None
    cannot_tell_bounds: tuple[float, float] | None
    ungraded_bounds: tuple[float, float] | None
    judges: Sequence[JudgeFindings]
    reliability: Reliability
    slope: float | None
    residual_sd: float | None

    @property
    def provisional(self) -> bool:
        return self.incomplete or self.too_unsure


def analyse(strata: Sequence[SampledStratum], *, judge_mean: float, cases: int, scoring: Scoring) -> Findings:
    """`judge_mean` and `cases` describe the whole frame; `judge_mean` is not clipped."""
    graded = sum(stratum.graded for stratum in strata)
    sampled = sum(stratum.sampled for stratum in strata)
    has_intervals = graded >= MINIMUM_GRADED and all(stratum.graded >= 2 for stratum in strata)

    def estimate(
        clinician: Callable[[SampledAnswer], Fraction], *, everyone: bool = False
    ) -> Estimate | None:
        rows = []
        for stratum in strata:
            answers = [answer for answer in stratum.answers if everyone or answer.grades]
            x = [float(a.scale * a.judge_score(scoring)) for a in answers]
            rows.append(GradedStratum(stratum.size, x, [float(a.scale * clinician(a)) for a in answers]))
        return corrected_score(rows, judge_mean)

    def reported(figure: Figure) -> Figure:
        figure = figure if has_intervals else figure.without_interval()
        return figure.clipped() if Scoring(scoring) is Scoring.HEALTHBENCH else figure

    def bounds(worst: Estimate | None, best: Estimate | None) -> tuple[float, float] | None:
        if worst is None or best is None:
            return None
        lower, upper = reported(worst.this_run), reported(best.this_run)
        low, high = (lower.low, upper.high) if has_intervals else (lower.value, upper.value)
        return None if low is None or high is None else (low, high)

    def filled_in(favourable: bool) -> Estimate | None:
        def score(answer: SampledAnswer) -> Fraction:
            if answer.grades:
                return _clinician_score(answer, scoring)
            return answer_score(answer.points, [(p > 0) == favourable for p in answer.points], scoring)

        return estimate(score, everyone=True)

    def leaning(favourable: bool) -> Estimate | None:
        return estimate(lambda answer: _clinician_score(answer, scoring, favourable=favourable))

    best = estimate(lambda answer: _clinician_score(answer, scoring))
    bias = Figure() if best is None else replace(best, value=judge_mean - best.value).this_run
    judges = [
        JudgeFindings(*(_agreement(strata, judge, only, has_intervals) for only in (False, True)))
        for judge in range(len(strata[0].answers[0].verdicts))
    ]
    unsure = judges[0].overall.cannot_tell_rate
    return Findings(
        strata=strata,
        sampled=sampled,
        graded=graded,
        has_intervals=has_intervals,
        incomplete=any(stratum.graded < MINIMUM_COMPLETION * stratum.sampled for stratum in strata),
        too_unsure=unsure is not None and round(unsure, 12) > MAXIMUM_CANNOT_TELL,
        # The judge graded every answer, so for this run its score is known and not estimated.
        judge_score=reported(Figure(judge_mean, judge_mean, judge_mean)),
        corrected_score=reported(best.this_run) if best else Figure(),
        cases_like_these=reported(best.cases_like_these(cases)) if best else Figure(),
        judge_bias=bias if has_intervals else bias.without_interval(),
        cannot_tell_rate=unsure,
        cannot_tell_bounds=bounds(leaning(False), leaning(True)) if unsure else None,
        ungraded_bounds=bounds(filled_in(False), filled_in(True)) if 0 < graded < sampled else None,
        judges=judges,
        slope=best.slope if best else None,
        residual_sd=best.residual_sd if best else None,
        reliability=krippendorff_alpha(
            unit
            for stratum in strata
            for answer in stratum.answers
            for unit in zip(*answer.grades, strict=True)
        ),
    )


def _mean(values: Sequence[Fraction]) -> Fraction:
    return sum(values, Fraction(0)) / len(values)


def _clinician_score(answer: SampledAnswer, scoring: Scoring, *, favourable: bool | None = None) -> Fraction:
    """The mean of each clinician's own score. "Cannot tell" follows the judges, unless told to lean."""

    def read(criterion: int, grade: Grade) -> bool | Fraction:
        if grade is not None:
            return grade
        if favourable is not None:
            return (answer.points[criterion] > 0) == favourable
        return Fraction(sum(verdicts[criterion] for verdicts in answer.verdicts), len(answer.verdicts))

    rows = ([read(criterion, grade) for criterion, grade in enumerate(grades)] for grades in answer.grades)
    return _mean([answer_score(answer.points, row, scoring) for row in rows])


def _agreement(
    strata: Sequence[SampledStratum], judge: int, penalties: bool, has_intervals: bool
) -> Agreement:
    def compare(answer: SampledAnswer) -> Comparison:
        chosen = [i for i, points in enumerate(answer.points) if points < 0 or not penalties]
        return Comparison(
            [answer.verdicts[judge][i] for i in chosen],
            [[grades[i] for i in chosen] for grades in answer.grades],
        )

    found = judge_agreement(
        [ComparedStratum(s.size, [compare(a) for a in s.answers if a.grades]) for s in strata]
    )
    return found if has_intervals else without_intervals(found)


def without_intervals(found: Agreement) -> Agreement:
    return replace(
        found,
        sensitivity=Metric(found.sensitivity.figure.without_interval()),
        specificity=Metric(found.specificity.figure.without_interval()),
        macro_f1=Metric(found.macro_f1.figure.without_interval()),
        kappa=Metric(found.kappa.figure.without_interval()),
    )
