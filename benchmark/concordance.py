"""Agreement on a few answers. One answer's criteria are not independent, so intervals go by answer."""

import math
from collections.abc import Sequence

import numpy as np

from benchmark.agreement import Grade, krippendorff_alpha
from benchmark.figures import Figure, t_quantile, wilson_interval, z_quantile
from benchmark.jackknife import Floats, jackknife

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


def clustered_alpha(answers: Sequence[Sequence[Sequence[Grade]]]) -> Figure:
    """Krippendorff's alpha, from each answer's grades by criterion, with a jackknife interval by answer.

    There is no interval where leaving out one answer makes alpha undefined, or where none moves it.
    """
    paired = [units for units in answers if krippendorff_alpha(units).units]

    def without(left_out: int | None) -> float | None:
        return krippendorff_alpha(u for n, units in enumerate(paired) if n != left_out for u in units).alpha

    value, n = without(None), len(paired)
    replicates = [found for i in range(n) if (found := without(i)) is not None]
    if value is None or n < FEWEST_ANSWERS or len(replicates) < n or np.var(replicates) < 1e-15:
        return Figure(value)
    margin = t_quantile(n - 1) * math.sqrt((n - 1) * np.var(replicates))
    return Figure(value, max(-1.0, value - margin), min(1.0, value + margin))
