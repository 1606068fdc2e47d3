"""The score that clinicians would have given, from a stratified sample and the judge's scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmark.stats.intervals import ALPHA, Figure, Mean, t_interval

# One unseen error of half the scale. Without it, a stratum where the judge happened to make
# no mistake would claim to be known exactly.
VARIANCE_FLOOR = 0.25


@dataclass(frozen=True)
class GradedStratum:
    """A stratum of `size` answers, and the two scores of each one that was graded."""

    size: int
    judge: Sequence[float]
    clinician: Sequence[float]


@dataclass(frozen=True)
class Estimate:
    """`se` and `df` are `None` when the sample is too small to give a variance."""

    value: float
    slope: float
    se: float | None
    df: float | None
    clinician_variance: float
    residual_sd: float | None = None

    @property
    def mean(self) -> Mean:
        return Mean(self.value, self.se, self.df)

    @property
    def this_run(self) -> Figure:
        return self.mean.figure()

    def among_zeros(self, share: float) -> "Estimate":
        """For a whole of which it covers this `share`, and whose other values are known to be 0."""
        variance = share * self.clinician_variance + share * (1 - share) * self.value**2
        return replace(
            self, value=share * self.value, se=self.se and share * self.se, clinician_variance=variance
        )

    def cases_like_these(self, cases: int, alpha: float = ALPHA, effective: float | None = None) -> Figure:
        """Where there are families, `effective` is how many independent cases the `cases` are worth."""
        if self.se is None or self.df is None or (effective is not None and effective <= 1):
            return Figure(self.value)
        se = math.sqrt(self.se**2 + self.clinician_variance / (effective or cases))
        return t_interval(self.value, se, min(self.df, effective - 1) if effective else self.df, alpha)


def corrected_score(
    strata: Sequence[GradedStratum],
    judge_mean: float,
    *,
    slope: float | None = None,
    small_sample_guards: bool = True,
    fixed_labels: bool = False,
) -> Estimate | None:
    """The stratified regression estimate, or `None` if a stratum has no grade.

    `slope` fixes λ instead of fitting it. `small_sample_guards` are the variance floor and the
    allowance for fitting λ. `fixed_labels` adds the finite population correction, which is right
    only if each answer has one reference label: clinicians' disagreement remains in a census.
    """
    if not strata or not all(len(stratum.clinician) for stratum in strata):
        return None
    sizes = np.array([stratum.size for stratum in strata])
    weight = sizes / sizes.sum()
    x = [np.asarray(stratum.judge, dtype=float) for stratum in strata]
    y = [np.asarray(stratum.clinician, dtype=float) for stratum in strata]
    n = np.array([len(scores) for scores in y])

    fitted = slope is None
    if slope is None:
        a = weight**2 / (n * np.maximum(n - 1, 1))
        spread = a @ [((xh - xh.mean()) ** 2).sum() for xh in x]
        together = a @ [((xh - xh.mean()) * (yh - yh.mean())).sum() for xh, yh in zip(x, y, strict=True)]
        slope = float(np.clip(together / spread, 0, 1)) if any(np.ptp(xh) for xh in x) else 0.0

    residuals = [yh - slope * xh for xh, yh in zip(x, y, strict=True)]
    value = float(slope * judge_mean + weight @ [e.mean() for e in residuals])
    y_mean = weight @ [yh.mean() for yh in y]
    y_variance = float(weight @ [((yh - y_mean) ** 2).mean() for yh in y])

    free = int(n.sum()) - len(strata)
    inflate = small_sample_guards and fitted
    if n.min() < 2 or (inflate and free <= 2):
        return Estimate(value, slope, None, None, y_variance)
    s2 = np.array([e.var(ddof=1) for e in residuals])
    if small_sample_guards:
        s2 = np.maximum(s2, VARIANCE_FLOOR / n)
    v = weight**2 * s2 / n * (1 - n / sizes if fixed_labels else 1)
    variance = v.sum() * (free / (free - 2) if inflate else 1)
    df = v.sum() ** 2 / (v**2 / (n - 1)).sum() if variance else free
    return Estimate(value, slope, math.sqrt(variance), float(df), y_variance, math.sqrt(weight @ s2))


def domain_mean(sizes: Sequence[int], values: Sequence[Sequence[float | None]]) -> Mean:
    """The weighted mean of the values that are not `None`.

    How many those are varies too, so all count in its variance.
    """
    if not all(values) or not any(v is not None for some in values for v in some):
        return Mean()
    inside = [
        (size / len(some), v) for size, some in zip(sizes, values, strict=True) for v in some if v is not None
    ]
    weight = sum(w for w, _ in inside)
    mean, stretch = sum(w * v for w, v in inside) / weight, sum(sizes) / weight
    linear = [[0.0 if v is None else (v - mean) * stretch for v in some] for some in values]
    found = corrected_score(
        [GradedStratum(size, [0.0] * len(u), u) for size, u in zip(sizes, linear, strict=True)], 0
    )
    if found is None or found.se is None or found.df is None or len(inside) < 2:
        return Mean(mean)
    # The mean was fitted to the domain's own answers, and its strata's zeros add no information. Without
    # this allowance, intervals on about 35 answers held the truth 92% of the time.
    free = len(inside) - 1
    return Mean(mean, found.se * math.sqrt(len(inside) / free), min(found.df, free))
