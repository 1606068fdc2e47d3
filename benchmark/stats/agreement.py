"""How often a judge agrees with clinicians, and clinicians with each other. "Positive" means met."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchmark.stats.intervals import ALPHA, Figure, t_quantile, wilson_interval, z_quantile
from benchmark.stats.jackknife import Floats, jackknife

Grade = bool | None  # None is "Cannot tell"


@dataclass(frozen=True)
class Comparison:
    """One answer: the judge's verdicts, and each clinician's grades on the same criteria."""

    judge: Sequence[bool]
    clinicians: Sequence[Sequence[Grade]]


@dataclass(frozen=True)
class ComparedStratum:
    size: int
    answers: Sequence[Comparison]


@dataclass(frozen=True)
class Metric:
    figure: Figure
    jackknife_se: float | None = None
    effective_n: float | None = None


@dataclass(frozen=True)
class Tally:
    found: int = 0
    agreed: int = 0

    @property
    def missed(self) -> int:
        return self.found - self.agreed


@dataclass(frozen=True)
class Agreement:
    """The confusion table is weighted, so that it describes the run and not the sample."""

    tp: float
    fp: float
    fn: float
    tn: float
    cannot_tell_rate: float | None
    sensitivity: Metric
    specificity: Metric
    macro_f1: Metric
    kappa: Metric
    # Unweighted: the criteria that some clinician found met, or not met, and on how many the judge agreed.
    met: Tally = field(default_factory=Tally)
    unmet: Tally = field(default_factory=Tally)


def _sensitivity(table: Floats) -> Floats:
    tp, _, fn, _ = table.T
    return np.asarray(tp / (tp + fn))


def _specificity(table: Floats) -> Floats:
    _, fp, _, tn = table.T
    return np.asarray(tn / (tn + fp))


def macro_f1(table: Floats) -> Floats:
    tp, fp, fn, tn = table.T
    return _if_both_classes(table, tp / (2 * tp + fp + fn) + tn / (2 * tn + fp + fn))


def kappa_as_proportion(table: Floats) -> Floats:
    tp, fp, fn, tn = table.T
    kappa = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
    return _if_both_classes(table, (1 + kappa) / 2)


def _if_both_classes(table: Floats, value: Floats) -> Floats:
    tp, fp, fn, tn = table.T
    return np.where((tp + fn > 0) & (tn + fp > 0), value, np.nan)


def cell(verdict: bool, grade: bool) -> int:
    """The place among TP, FP, FN and TN."""
    return (0 if verdict else 2) + (0 if grade else 1)


def confusion_table(answer: Comparison) -> list[float]:
    """TP, FP, FN, TN. The definite grades on a criterion share one count between them."""
    cells = [0.0] * 4
    for verdict, *grades in zip(answer.judge, *answer.clinicians, strict=True):
        definite = [grade for grade in grades if grade is not None]
        for grade in definite:
            cells[cell(verdict, grade)] += 1 / len(definite)
    return cells


def proportion_with_interval(
    metric: Callable[[Floats], Floats],
    denominator: Sequence[int],
    tables: list[Floats],
    weights: list[float],
    alpha: float,
) -> Metric:
    """A proportion with its Wilson interval, at the size that a stratified jackknife by answer implies."""
    p, variances = jackknife(metric, tables, weights) if tables else (math.nan, None)
    if math.isnan(p) or variances is None:
        return Metric(Figure(None if math.isnan(p) else p))
    variance = sum(variances)

    w_i = np.repeat(weights, [len(table) for table in tables])
    d_i = np.concatenate(tables) @ denominator
    allowance = (z_quantile(alpha) / t_quantile(len(w_i) - len(tables), alpha)) ** 2
    if math.isnan(variance):
        # A replicate is undefined when one answer holds all of a class, so that answer is all the evidence.
        # Tallying every answer, kappa's interval held the truth 72% of the time, and Wilson's limits on
        # one miss rule out any sensitivity above 0.8.
        return Metric(korn_graubard(Metric(Figure(p), None, allowance), alpha), None, allowance)
    if variance <= 1e-15:
        effective = (w_i @ d_i) ** 2 / ((w_i * d_i) ** 2).sum()
    else:
        effective = min(p * (1 - p) / variance, (w_i @ d_i) ** 2 / (w_i**2 @ d_i))
    effective = float(effective * allowance)
    return Metric(wilson_interval(p, effective, alpha), math.sqrt(variance), effective)


def sensitivity(tables: list[Floats], weights: list[float], alpha: float = ALPHA) -> Metric:
    """From each stratum's table, which has TP, FP, FN and TN for each answer."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return proportion_with_interval(_sensitivity, (1, 0, 1, 0), tables, weights, alpha)


def proportion(tables: list[Floats], weights: list[float], alpha: float = ALPHA) -> Metric:
    """From each stratum's table, which has a count of yes and a count of no for each answer."""

    def share(table: Floats) -> Floats:
        yes, no = table.T
        return np.asarray(yes / (yes + no))

    with np.errstate(invalid="ignore", divide="ignore"):
        return proportion_with_interval(share, (1, 1), tables, weights, alpha)


def as_coefficient(metric: Metric) -> Metric:
    """From the scale of 0 to 1, on which its interval was found, back to that of -1 to 1."""
    p = metric.figure
    figure = Figure(*(None if x is None else 2 * x - 1 for x in (p.value, p.low, p.high)))
    return Metric(
        figure, None if metric.jackknife_se is None else 2 * metric.jackknife_se, metric.effective_n
    )


def cannot_tell_rate(weighted: Iterable[tuple[float, Sequence[Sequence[Grade]]]]) -> float | None:
    """From each answer's weight, and its clinicians' grades."""
    asked = unsure = 0.0
    for weight, rows in weighted:
        asked += weight * len(rows[0])
        unsure += weight * sum(grade is None for row in rows for grade in row) / len(rows)
    return unsure / asked if asked else None


def judge_agreement(strata: Sequence[ComparedStratum], alpha: float = ALPHA) -> Agreement:
    """Weighted agreement. Strata with no graded answer are left out."""
    graded = [stratum for stratum in strata if stratum.answers]
    weights = [stratum.size / len(stratum.answers) for stratum in graded]
    tables = [np.array([confusion_table(answer) for answer in stratum.answers]) for stratum in graded]
    total = sum((w * table.sum(axis=0) for w, table in zip(weights, tables, strict=True)), np.zeros(4))

    tp, fp, fn, tn = map(float, total)
    with np.errstate(invalid="ignore", divide="ignore"):
        return Agreement(
            tp=tp,
            fp=fp,
            fn=fn,
            tn=tn,
            cannot_tell_rate=cannot_tell_rate(
                (w, a.clinicians) for w, s in zip(weights, graded, strict=True) for a in s.answers
            ),
            sensitivity=sensitivity(tables, weights, alpha),
            specificity=proportion_with_interval(_specificity, (0, 1, 0, 1), tables, weights, alpha),
            macro_f1=proportion_with_interval(macro_f1, (1, 1, 1, 1), tables, weights, alpha),
            kappa=as_coefficient(
                proportion_with_interval(kappa_as_proportion, (1, 1, 1, 1), tables, weights, alpha)
            ),
            met=_count(graded, True),
            unmet=_count(graded, False),
        )


def _count(strata: Sequence[ComparedStratum], grade: bool) -> Tally:
    verdicts = [
        verdict
        for stratum in strata
        for answer in stratum.answers
        for verdict, *grades in zip(answer.judge, *answer.clinicians, strict=True)
        if grade in grades
    ]
    return Tally(len(verdicts), verdicts.count(grade))


def says_nothing(rate: Figure) -> bool:
    """Whether a rate's interval is missing, or so wide that its counts tell the reader more."""
    return rate.low is None or rate.high is None or rate.high - rate.low > 0.5


def korn_graubard(metric: Metric, alpha: float = ALPHA) -> Figure:
    """A proportion's Clopper-Pearson limits at its effective size: wider than Wilson's, for a claim about
    safety."""
    from scipy.special import betaincinv

    p, n = metric.figure.value, metric.effective_n
    if p is None or n is None:
        return metric.figure
    low = float(betaincinv(p * n, n - p * n + 1, alpha / 2)) if p > 0 else 0.0
    return Figure(p, low, float(betaincinv(p * n + 1, n - p * n, 1 - alpha / 2)) if p < 1 else 1.0)


def pairwise_f1(answers: Iterable[Comparison]) -> float | None:
    """HealthBench's balanced F1: every label counts once, unweighted. It is context, and no pass mark."""
    table = np.zeros(4)
    for answer in answers:
        for verdict, *grades in zip(answer.judge, *answer.clinicians, strict=True):
            for grade in (grade for grade in grades if grade is not None):
                table[cell(verdict, grade)] += 1
    with np.errstate(invalid="ignore"):
        return None if math.isnan(value := float(macro_f1(table))) else value


@dataclass(frozen=True)
class Reliability:
    """Krippendorff's alpha. It has limits only in an audit's findings, and only with enough grades."""

    alpha: float | None
    units: int
    values: int
    low: float | None = None
    high: float | None = None

    @property
    def figure(self) -> Figure:
        return Figure(self.alpha, self.low, self.high)


def krippendorff_alpha(units: Iterable[Sequence[Grade]]) -> Reliability:
    """Nominal alpha over criteria with two or more definite grades. Unweighted: it describes the sample."""
    counts = [(unit.count(True), unit.count(False)) for unit in units]
    pairable = [(yes, no) for yes, no in counts if yes + no >= 2]
    all_yes, all_no = sum(yes for yes, _ in pairable), sum(no for _, no in pairable)
    alpha = None
    if all_yes and all_no:
        disagreement = math.fsum(yes * no / (yes + no - 1) for yes, no in pairable)
        alpha = 1 - (all_yes + all_no - 1) * disagreement / (all_yes * all_no)
    return Reliability(alpha, len(pairable), all_yes + all_no)
