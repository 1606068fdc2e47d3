"""How many answers an audit needs, and what precision a given number can have."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from benchmark.audits.estimation import VARIANCE_FLOOR
from benchmark.audits.findings import fewest_for_an_interval
from benchmark.audits.sampling import MINIMUM_PER_STRATUM, Allocation, Stratum, allocate
from benchmark.stats.intervals import t_quantile

# The residual standard deviations to assume without a pilot.
WEAK_JUDGE, PAIRS = 0.39, 0.34
DETECTABLE = 2.80 / 1.96  # the difference that is found four times in five, in half-widths


def drawable_in(strata: Sequence[Stratum]) -> int:
    return sum(len(stratum.units) for stratum in strata if not stratum.is_known)


def smallest_draw(strata: Sequence[Stratum]) -> int:
    return sum(min(MINIMUM_PER_STRATUM, len(stratum.units)) for stratum in strata if not stratum.is_known)


def smallest_with_an_interval(strata: Sequence[Stratum]) -> int:
    drawable = drawable_in(strata)
    unchanged = sum(len(stratum.units) for stratum in strata) - drawable
    return max(fewest_for_an_interval(drawable, unchanged), smallest_draw(strata))


def half_width(
    strata: Sequence[Stratum], size: int, allocation: Allocation, residual_sd: float = WEAK_JUDGE
) -> float | None:
    """Of the corrected score's interval, by the estimator's own formula. `None` if it would have none."""
    total, drawable = sum(len(stratum.units) for stratum in strata), drawable_in(strata)
    strata = [stratum for stratum in strata if not stratum.is_known]
    counts = allocate(strata, size, allocation)
    if sum(counts) < fewest_for_an_interval(drawable, total - drawable) or min(counts) < 2:
        return None
    parts = [
        (len(s.units) / total) ** 2 * max(residual_sd**2, VARIANCE_FLOOR / n) / n
        for s, n in zip(strata, counts, strict=True)
    ]
    free, df = (
        sum(counts) - len(strata),
        sum(parts) ** 2 / sum(v**2 / (n - 1) for v, n in zip(parts, counts, strict=True)),
    )
    return t_quantile(df) * math.sqrt(sum(parts) * free / (free - 2))


def size_for(
    strata: Sequence[Stratum],
    goal: float,
    allocation: Allocation,
    residual_sd: float = WEAK_JUDGE,
    completion: float = 1,
) -> int | None:
    """The answers to draw for a half-width of `goal`, or `None` if grading every one would not reach it."""
    total = drawable_in(strata)
    sizes = range(smallest_with_an_interval(strata), total + 1)
    at = bisect_left(
        sizes, True, key=lambda size: (half_width(strata, size, allocation, residual_sd) or math.inf) <= goal
    )
    return min(total, math.ceil(sizes[at] / completion)) if at < len(sizes) else None
