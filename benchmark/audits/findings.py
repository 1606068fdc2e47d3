"""An audit's findings, with the rules on what a report may claim from how much data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import fmean

from benchmark.audits.estimation import Estimate, GradedStratum, corrected_score
from benchmark.audits.graded import SampledAnswer, SampledStratum, each
from benchmark.audits.sampling import MINIMUM_PER_STRATUM
from benchmark.scores.scoring import Scoring
from benchmark.stats.agreement import (
    Agreement,
    ComparedStratum,
    Metric,
    Reliability,
    cannot_tell_rate,
    judge_agreement,
    krippendorff_alpha,
)
from benchmark.stats.concordance import clustered_alpha
from benchmark.stats.intervals import ALPHA, Figure, Mean

MINIMUM_GRADED = 30
MINIMUM_COMPLETION = Fraction(9, 10)
MAXIMUM_CANNOT_TELL = 0.05
FEWEST_GRADED_TWICE = 10  # for an interval on agreement between clinicians

CriterionTest = Callable[[SampledAnswer, int], bool]


def every_criterion(answer: SampledAnswer, criterion: int) -> bool:
    return True


def is_penalty(answer: SampledAnswer, criterion: int) -> bool:
    return answer.points[criterion] < 0


@dataclass(frozen=True)
class JudgeFindings:
    overall: Agreement
    penalties: Agreement


@dataclass(frozen=True)
class Findings:
    """The bounds are `None` where nothing is missing. They have limits only if `has_intervals`.

    `corrected` and `judge_mean` are the two scores before any clipping. For pairs, each is a difference.
    """

    strata: Sequence[SampledStratum]
    sampled: int
    graded: int
    has_intervals: bool
    incomplete: bool
    too_unsure: bool
    corrected: Mean
    judge_score: Figure
    corrected_score: Figure
    cases_like_these: Figure
    judge_bias: Figure
    cannot_tell_rate: float | None
    cannot_tell_bounds: tuple[float, float] | None
    ungraded_bounds: tuple[float, float] | None
    judges: Sequence[JudgeFindings]
    reliability: Reliability
    judge_mean: float | None
    slope: float | None
    residual_sd: float | None

    @property
    def provisional(self) -> bool:
        return self.incomplete or self.too_unsure


def fewest_for_an_interval(drawable: int, unchanged: int = 0) -> int:
    """Unchanged pairs count towards the 30 only once every other pair is graded.

    Nothing is then left to the luck of the draw, and the interval need only cover clinicians' disagreement.
    """
    if MINIMUM_PER_STRATUM <= drawable < MINIMUM_GRADED <= drawable + unchanged:
        return drawable
    return MINIMUM_GRADED


def has_intervals(strata: Sequence[SampledStratum], unchanged: int = 0) -> bool:
    fewest = fewest_for_an_interval(sum(s.size for s in strata), unchanged)
    return sum(s.graded for s in strata) >= fewest and all(s.graded >= 2 for s in strata)


def changed_share(strata: Sequence[SampledStratum], unchanged: int) -> float:
    return 1 - unchanged / (unchanged + sum(s.size for s in strata)) if unchanged else 1


def is_incomplete(strata: Sequence[SampledStratum]) -> bool:
    return any(stratum.received < MINIMUM_COMPLETION * stratum.planned for stratum in strata)


def estimate_of(
    strata: Sequence[SampledStratum], scoring: Scoring, judge_mean: float | None, unchanged: int = 0
) -> Estimate | None:
    """For pairs, so many `unchanged` ones are outside the `strata` and `judge_mean`, and differ by 0."""
    rows = []
    for stratum in strata:
        done = [answer for answer in stratum.answers if answer.is_graded]
        x = [float(a.scale * a.judge_score(scoring)) for a in done]
        rows.append(
            GradedStratum(stratum.size, x, [float(a.scale * a.clinician_score(scoring)) for a in done])
        )
    found = corrected_score(rows, judge_mean or 0)
    return found.among_zeros(changed_share(strata, unchanged)) if found and unchanged else found


def analyse(
    strata: Sequence[SampledStratum],
    *,
    judge_mean: float | None,
    cases: int,
    scoring: Scoring,
    alpha: float = ALPHA,
    is_sample: bool = True,
    effective_cases: float | None = None,
    unchanged: int = 0,
) -> Findings:
    """`judge_mean`, which is not clipped, and `cases` describe the whole frame. With no judge, it is `None`.

    Unless `is_sample`, nobody drew these answers, and the figures describe them alone. `effective_cases`
    is how many independent cases the frame is worth, if it has families. `unchanged` is as for `estimate_of`.
    """
    answers = [answer for stratum in strata for answer in stratum.answers]
    graded, is_paired = sum(stratum.graded for stratum in strata), answers[0].baseline is not None
    is_enough = is_sample and has_intervals(strata, unchanged)
    is_awaited = any(stratum.received < stratum.planned for stratum in strata)
    if not is_sample:
        judged = [float(a.judge_score(scoring)) for a in answers if a.is_graded and a.verdicts]
        judge_mean = fmean(judged) if judged else None

    judged_in_strata, judge_mean = judge_mean, judge_mean and judge_mean * changed_share(strata, unchanged)

    def estimate(some: Sequence[SampledStratum]) -> Estimate | None:
        return estimate_of(some, scoring, judged_in_strata, unchanged)

    def supported(found: Estimate | None) -> Mean:
        return Mean() if found is None else found.mean if is_enough else Mean(found.value)

    def reported(figure: Figure) -> Figure:
        figure = figure if is_enough else figure.without_interval()
        return figure.clipped() if Scoring(scoring) is Scoring.HEALTHBENCH and not is_paired else figure

    def bounds(change: Callable[[SampledAnswer, bool], SampledAnswer]) -> tuple[float, float] | None:
        worst = reported(supported(estimate(each(strata, lambda a: change(a, False)))).figure(alpha))
        best = reported(supported(estimate(each(strata, lambda a: change(a, True)))).figure(alpha))
        low, high = (worst.low, best.high) if is_enough else (worst.value, best.value)
        return None if low is None or high is None else (low, high)

    found = estimate(strata)
    unsure = cannot_tell_rate(
        (stratum.size / count, part.grades)
        for stratum, count in ((stratum, stratum.graded) for stratum in strata)
        for answer in stratum.answers
        for part in (answer, answer.baseline)
        if part and answer.is_graded
    )
    judges = [
        JudgeFindings(
            *(agreement(strata, judge, wanted, is_enough, alpha) for wanted in (every_criterion, is_penalty))
        )
        for judge in range(0 if is_paired else len(answers[0].verdicts))
    ]
    return Findings(
        strata=strata,
        sampled=len(answers),
        graded=graded,
        has_intervals=is_enough,
        incomplete=is_sample and is_incomplete(strata),
        too_unsure=unsure is not None and round(unsure, 12) > MAXIMUM_CANNOT_TELL,
        corrected=supported(found),
        # The judge graded every answer, so for this run its score is known and not estimated.
        judge_score=reported(Figure(judge_mean, judge_mean, judge_mean)),
        corrected_score=reported(supported(found).figure(alpha)),
        cases_like_these=reported(found.cases_like_these(cases, alpha, effective_cases))
        if found and is_sample
        else Figure(),
        judge_bias=supported(found).taken_from(judge_mean).figure(alpha),
        cannot_tell_rate=unsure,
        cannot_tell_bounds=bounds(SampledAnswer.leaning) if unsure else None,
        ungraded_bounds=bounds(SampledAnswer.filled_in) if is_sample and graded and is_awaited else None,
        judges=judges,
        judge_mean=judge_mean,
        slope=found.slope if found else None,
        residual_sd=found.residual_sd if found else None,
        reliability=_reliability(answers, is_enough, alpha),
    )


def _reliability(answers: Sequence[SampledAnswer], is_enough: bool, alpha: float) -> Reliability:
    units = [list(zip(*answer.grades, *answer.part_grades, strict=True)) for answer in answers]
    found = krippendorff_alpha(unit for own in units for unit in own)
    graded_twice = sum(bool(krippendorff_alpha(own).units) for own in units)
    if not is_enough or graded_twice < FEWEST_GRADED_TWICE:
        return found
    figure = clustered_alpha(units, alpha)
    return replace(found, low=figure.low, high=figure.high)


def compared(strata: Sequence[SampledStratum], judge: int, wanted: CriterionTest) -> list[ComparedStratum]:
    """A graded answer with no wanted criterion stays in as an empty row, so that the weights hold."""
    return [
        ComparedStratum(
            stratum.size,
            [
                answer.compared(judge, [i for i in range(len(answer.points)) if wanted(answer, i)])
                for answer in stratum.answers
                if answer.grades or answer.part_grades
            ],
        )
        for stratum in strata
    ]


def agreement(
    strata: Sequence[SampledStratum],
    judge: int,
    wanted: CriterionTest,
    is_enough: bool,
    alpha: float = ALPHA,
) -> Agreement:
    found = judge_agreement(compared(strata, judge, wanted), alpha)
    return found if is_enough else without_intervals(found)


def without_intervals(found: Agreement) -> Agreement:
    return replace(
        found,
        sensitivity=Metric(found.sensitivity.figure.without_interval()),
        specificity=Metric(found.specificity.figure.without_interval()),
        macro_f1=Metric(found.macro_f1.figure.without_interval()),
        kappa=Metric(found.kappa.figure.without_interval()),
    )
