"""A figure with its 95% interval, and the two ways in which intervals are made."""

import math
from dataclasses import dataclass

Z = 1.959964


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


def t_quantile(df: float) -> float:
    """The 97.5th percentile of Student's t."""
    from scipy.special import stdtrit  # slow to import, and most pages never need it

    return float(stdtrit(df, 0.975))


def t_interval(value: float, se: float | None, df: float | None) -> Figure:
    if se is None or df is None:
        return Figure(value)
    margin = t_quantile(df) * se
    return Figure(value, value - margin, value + margin)


def wilson_interval(p: float, n: float) -> Figure:
    centre = (n * p + Z**2 / 2) / (n + Z**2)
    margin = Z * math.sqrt(n * p * (1 - p) + Z**2 / 4) / (n + Z**2)
    # At p = 0 or 1, rounding would otherwise leave the estimate just outside its own interval.
    return Figure(p, max(0.0, min(p, centre - margin)), min(1.0, max(p, centre + margin)))
