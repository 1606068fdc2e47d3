"""How far the clinicians of a calibration round agreed."""

from collections.abc import Sequence
from math import comb

import numpy as np

from benchmark.stats.agreement import Grade
from benchmark.stats.concordance import alpha_with_interval
from benchmark.stats.intervals import Figure
from benchmark.stats.jackknife import Floats


def differing_pairs(yes: int, no: int, unsure: int) -> int:
    """Pairs of people who did not both say Yes, or both say No."""
    return comb(yes + no + unsure, 2) - comb(yes, 2) - comb(no, 2)


def _alpha(totals: Floats) -> Floats:
    yes, no, unsure, disagreement = totals.T
    n = yes + no + unsure
    by_chance = (n * (n - 1) - yes * (yes - 1) - no * (no - 1)) / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(1 - (n - 1) * disagreement / by_chance)


def agreement(answers: Sequence[Sequence[Sequence[Grade]]]) -> Figure:
    """Krippendorff's alpha, from each answer's grades by criterion, with a jackknife interval by answer.

    Each "Cannot tell" (`None`) is a category of its own, and so agrees with nothing. Left out as missing, it
    would let people who graded only the easy criteria agree in full.
    """
    rows = []
    for criteria in answers:
        counts = [(grades.count(True), grades.count(False), grades.count(None)) for grades in criteria]
        if shared := [
            (*count, differing_pairs(*count) / (sum(count) - 1)) for count in counts if sum(count) > 1
        ]:
            rows.append(np.sum(shared, axis=0))
    table = np.array(rows)
    if not rows or np.isnan(value := float(_alpha(table.sum(axis=0)))):
        return Figure()
    return alpha_with_interval(value, _alpha, table)
