"""Raw agreement, Cohen's kappa and Gwet's AC1 between two raters, on a stratified sample of answers.

Each is a function of one weighted table of four cells: both said Yes, only the first did, only the second
did, and neither did. Intervals are made as in `agreement`, by a jackknife that leaves out whole answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from benchmark.stats.agreement import (
    Grade,
    Metric,
    as_coefficient,
    cell,
    kappa_as_proportion,
    proportion_with_interval,
)
from benchmark.stats.intervals import ALPHA, Figure
from benchmark.stats.jackknife import Floats, Statistic

Cells = Sequence[float]  # one answer's criteria, counted into the four cells


@dataclass(frozen=True)
class RatedStratum:
    """A stratum of `size` answers, of which `sampled` could have had these two raters.

    `answers` are those that did. The others count as empty, so that the weights hold.
    """

    size: int
    sampled: int
    answers: Sequence[Cells]


@dataclass(frozen=True)
class RaterAgreement:
    raw: Metric
    kappa: Metric
    ac1: Metric


def cells_of_pair(first: Sequence[Grade], second: Sequence[Grade]) -> list[float]:
    """A criterion on which either could not tell is left out."""
    cells = [0.0] * 4
    for one, other in zip(first, second, strict=True):
        if one is not None and other is not None:
            cells[cell(one, other)] += 1
    return cells


def cells_of_group(rows: Sequence[Sequence[Grade]]) -> list[float]:
    """All ordered pairs of a criterion's definite grades share one count, so its kappa is Fleiss's."""
    cells = [0.0] * 4
    for grades in zip(*rows, strict=True):
        pairs = list(permutations([grade for grade in grades if grade is not None], 2))
        for one, other in pairs:
            cells[cell(one, other)] += 1 / len(pairs)
    return cells


def _raw(table: Floats) -> Floats:
    both, first_only, second_only, neither = table.T
    return np.asarray((both + neither) / (both + first_only + second_only + neither))


def _ac1_as_proportion(table: Floats) -> Floats:
    both, first_only, second_only, neither = table.T
    share_of_yes = (both + (first_only + second_only) / 2) / (both + first_only + second_only + neither)
    by_chance = 2 * share_of_yes * (1 - share_of_yes)
    return np.asarray((1 + (_raw(table) - by_chance) / (1 - by_chance)) / 2)


def _kappa_of_peers(table: Floats) -> Floats:
    """Undefined if either gave only one grade, where a judge's is so only if the clinicians did."""
    swapped = kappa_as_proportion(table[..., [0, 2, 1, 3]])
    return np.where(np.isnan(swapped), np.nan, kappa_as_proportion(table))


def rater_agreement(
    strata: Sequence[RatedStratum], *, are_peers: bool, with_intervals: bool, alpha: float = ALPHA
) -> RaterAgreement:
    """Unless they `are_peers`, the first rater is a judge. Strata with nothing sampled are left out."""
    strata = [stratum for stratum in strata if stratum.sampled]
    weights = [stratum.size / stratum.sampled for stratum in strata]
    tables = [np.reshape(stratum.answers, (-1, 4)).astype(float) for stratum in strata]
    total = sum((w * table.sum(axis=0) for w, table in zip(weights, tables, strict=True)), np.zeros(4))

    def estimate(statistic: Statistic) -> Metric:
        if not with_intervals:
            value = float(statistic(total))
            return Metric(Figure(None if np.isnan(value) else value))
        padded = [
            np.pad(table, ((0, stratum.sampled - len(table)), (0, 0)))
            for stratum, table in zip(strata, tables, strict=True)
        ]
        return proportion_with_interval(statistic, (1, 1, 1, 1), padded, weights, alpha)

    with np.errstate(invalid="ignore", divide="ignore"):
        return RaterAgreement(
            raw=estimate(_raw),
            kappa=as_coefficient(estimate(_kappa_of_peers if are_peers else kappa_as_proportion)),
            ac1=as_coefficient(estimate(_ac1_as_proportion)),
        )
