"""Agreement on a few answers. One answer's criteria are not independent, so intervals go by answer."""

import math
from collections.abc import Sequence

import numpy as np

from benchmark.stats.agreement import Grade, krippendorff_alpha
from benchmark.stats.intervals import ALPHA, Figure, t_quantile, wilson_interval, z_quantile
from benchmark.stats.jackknife import Floats, Statistic, jackknife

FEWEST_ANSWERS = 5  # for any interval


def _share(totals: Floats) -> Floats:
    return np.asarray(totals[..., 0] / totals[..., 1])


def clustered_share(answers: Sequence[tuple[int, int]]) -> Figure:
    """From each answer's hits and tries: Wilson's interval, at the size that a jackknife by answer implies.

    If every answer has the same share, nothing shows how alike its criteria are, and each counts as one.
    """
    table = np.array([pair for pair in answers if pair[1]], dtype=float)
    if not len(table):
        return Figure()
    p, variances = jackknife(_share, [table], [1])
    if len(table) < FEWEST_ANSWERS or variances is None:
        return Figure(p)
    size = min(p * (1 - p) / variances[0], table[:, 1].sum()) if variances[0] > 1e-15 else len(table)
    return wilson_interval(p, float(size) * (z_quantile() / t_quantile(len(table) - 1)) ** 2)


def change(before: Figure, after: Figure) -> Figure:
    """The difference of two independent shares, with Newcombe's interval."""
    if before.value is None or after.value is None:
        return Figure()
    moved = after.value - before.value
    if before.low is None or before.high is None or after.low is None or after.high is None:
        return Figure(moved)
    down = math.hypot(after.value - after.low, before.high - before.value)
    return Figure(
        moved, moved - down, moved + math.hypot(after.high - after.value, before.value - before.low)
    )


def _alpha(totals: Floats) -> Floats:
    yes, no, disagreement = totals.T
    return np.where(yes * no > 0, 1 - (yes + no - 1) * disagreement / (yes * no), np.nan)


def clustered_alpha(answers: Sequence[Sequence[Sequence[Grade]]], alpha: float = ALPHA) -> Figure:
    """Krippendorff's alpha, from each answer's grades by criterion, with a jackknife interval by answer.

    There is no interval where leaving out one answer makes alpha undefined, or where none moves it.
    """
    rows = []
    for units in answers:
        counts = [(unit.count(True), unit.count(False)) for unit in units]
        if pairable := [(yes, no, yes * no / (yes + no - 1)) for yes, no in counts if yes + no >= 2]:
            rows.append(np.sum(pairable, axis=0))
    value = krippendorff_alpha(unit for units in answers for unit in units).alpha
    return Figure() if value is None else alpha_with_interval(value, _alpha, np.array(rows), alpha)


def alpha_with_interval(value: float, statistic: Statistic, table: Floats, alpha: float = ALPHA) -> Figure:
    """`table` has a row of counts for each answer, and `statistic` gives the alpha of their sums."""
    if (n := len(table)) < FEWEST_ANSWERS:
        return Figure(value)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = float(np.var(statistic(table.sum(axis=0) - table)))
    if not variance >= 1e-15:  # which is also so if it is NaN
        return Figure(value)
    margin = t_quantile(n - 1, alpha) * math.sqrt((n - 1) * variance)
    return Figure(value, max(-1.0, value - margin), min(1.0, value + margin))
