"""The stratified jackknife by answer, for any statistic of weighted column totals."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from benchmark.stats.intervals import Figure, t_interval

Floats = NDArray[np.float64]
Statistic = Callable[[Floats], Floats]  # of one row of totals, or of each of several


def jackknife(
    statistic: Statistic, tables: Sequence[Floats], weights: Sequence[float]
) -> tuple[float, list[float] | None]:
    """The statistic, and each stratum's part of its variance. `tables` have a row for each answer.

    The parts are `None` if a stratum has one answer, and NaN where a replicate is undefined.
    """
    parts = [w * table.sum(axis=0) for w, table in zip(weights, tables, strict=True)]
    nothing = np.zeros(tables[0].shape[1])
    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(sum(parts, nothing)))
        if min(map(len, tables)) < 2:
            return value, None
        variances = []
        for h, (w, table) in enumerate(zip(weights, tables, strict=True)):
            n = len(table)
            # The others are added up, not subtracted from a total, so that an empty cell is exactly 0.
            others = sum(parts[:h] + parts[h + 1 :], nothing)
            replicates = statistic(others + w * n / (n - 1) * (table.sum(axis=0) - table))
            variances.append((n - 1) / n * float(((replicates - replicates.mean()) ** 2).sum()))
    return value, variances


def jackknifed(statistic: Statistic, tables: Sequence[Floats], weights: Sequence[float]) -> Figure:
    """With a t interval.

    There is none if no answer moves the statistic, which would only show too small a sample.
    """
    value, variances = jackknife(statistic, tables, weights)
    if not math.isfinite(value):
        return Figure()
    if variances is None or not 1e-15 < sum(variances) < math.inf:
        return Figure(value)
    df = sum(variances) ** 2 / sum(
        v**2 / (len(table) - 1) for v, table in zip(variances, tables, strict=True)
    )
    return t_interval(value, math.sqrt(sum(variances)), df)
