"""A figure with its interval, and the two ways in which intervals are made.

`alpha` is the chance that an interval misses. It is 0.05 unless several decisions share it.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

ALPHA = 0.05


@dataclass(frozen=True)
class Figure:
    """`None` stands for what the data cannot support."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def clipped(self) -> "Figure":
        return Figure(
            *(None if x is None else min(1.0, max(0.0, x)) for x in (self.value, self.low, self.high))
        )

    def without_interval(self) -> "Figure":
        return Figure(self.value)


def z_quantile(alpha: float = ALPHA) -> float:
    return round(NormalDist().inv_cdf(1 - alpha / 2), 6)


def t_quantile(df: float, alpha: float = ALPHA) -> float:
    from scipy.special import stdtrit  # slow to import, and most pages never need it

    return float(stdtrit(df, 1 - alpha / 2))


def t_interval(value: float, se: float | None, df: float | None, alpha: float = ALPHA) -> Figure:
    if se is None or df is None:
        return Figure(value)
    margin = t_quantile(df, alpha) * se
    return Figure(value, value - margin, value + margin)


def wilson_interval(p: float, n: float, alpha: float = ALPHA) -> Figure:
    z = z_quantile(alpha)
    centre = (n * p + z**2 / 2) / (n + z**2)
    margin = z * math.sqrt(n * p * (1 - p) + z**2 / 4) / (n + z**2)
    # At p = 0 or 1, rounding would otherwise leave the estimate just outside its own interval.
    return Figure(p, max(0.0, min(p, centre - margin)), min(1.0, max(p, centre + margin)))


@dataclass(frozen=True)
class Mean:
    """An estimate with its standard error, from which an interval at any level or a test can be had."""

    value: float | None = None
    se: float | None = None
    df: float | None = None

    def figure(self, alpha: float = ALPHA) -> Figure:
        return Figure() if self.value is None else t_interval(self.value, self.se, self.df, alpha)

    def without_error(self) -> "Mean":
        return Mean(self.value)

    def plus(self, known: float) -> "Mean":
        return self if self.value is None else replace(self, value=self.value + known)

    def times(self, factor: float) -> "Mean":
        if self.value is None:
            return self
        return Mean(factor * self.value, None if self.se is None else abs(factor) * self.se, self.df)

    def taken_from(self, known: float | None) -> "Mean":
        return Mean() if self.value is None or known is None else replace(self, value=known - self.value)

    def less(self, other: "Mean") -> "Mean":
        """The difference from an independent estimate, with Welch's degrees of freedom."""
        if self.value is None or other.value is None:
            return Mean()
        if not (self.se and self.df and other.se and other.df):
            return Mean(self.value - other.value)
        variance = self.se**2 + other.se**2
        df = variance**2 / (self.se**4 / self.df + other.se**4 / other.df)
        return Mean(self.value - other.value, math.sqrt(variance), df)

    @property
    def p_value(self) -> float | None:
        """Two-sided, against 0."""
        from scipy.special import stdtr

        if self.value is None or not (self.se and self.df):
            return None
        return float(2 * stdtr(self.df, -abs(self.value) / self.se))
