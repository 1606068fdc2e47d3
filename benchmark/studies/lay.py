"""How far lay users' rubrics overlap with experts', and how their ratings go with rubric scores.

Cases are the unit throughout: each counts once. Every interval is over cases, with a family as one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from benchmark.scores.scoring import UNKNOWN
from benchmark.stats.intervals import Figure
from benchmark.stats.jackknife import Floats, jackknifed

FEWEST_FOR_CORRELATION = 3  # cases; two points always lie on a line


class Part(StrEnum):
    AGREES = "agrees"
    EXPERT_ONLY = "expert_only"
    USER_ONLY = "user_only"
    CONTRADICTORY = "contradictory"


class Weight(NamedTuple):
    points: int
    axis: str = ""


@dataclass(frozen=True)
class Aligned:
    """One lay rubric beside the experts'. A link is a position in `lay` and a position in `experts`."""

    case: str
    lay: Sequence[Weight]
    experts: Sequence[Weight]
    same: Sequence[tuple[int, int]] = ()
    contradictory: Sequence[tuple[int, int]] = ()
    family: str = ""  # the same for the cases of one family


@dataclass(frozen=True)
class Shares:
    cases: int
    parts: Mapping[Part, Figure]


@dataclass(frozen=True)
class Overlap:
    overall: Shares
    axes: Mapping[str, Shares] = field(default_factory=dict)


def weights(pair: Aligned) -> dict[tuple[str, Part], Fraction]:
    """By axis and part, adding up to 1. Each rubric has half, however many points its author hands out.

    A contradiction outranks an agreement. A linked lay criterion shares out over its counterparts' axes.
    """
    found: dict[tuple[str, Part], Fraction] = defaultdict(Fraction)
    for side, rubric, alone in ((0, pair.lay, Part.USER_ONLY), (1, pair.experts, Part.EXPERT_ONLY)):
        if not (total := sum(abs(criterion.points) for criterion in rubric)):
            raise ValueError(f"Case {pair.case} has a rubric with no points.")
        for position, criterion in enumerate(rubric):
            against, same = (
                {link[1] for link in links if link[side] == position}
                for links in (pair.contradictory, pair.same)
            )
            part = Part.CONTRADICTORY if against else Part.AGREES if same else alone
            axes = [pair.experts[n].axis for n in against or same] or [criterion.axis]
            for axis in axes:
                found[axis or UNKNOWN, part] += Fraction(abs(criterion.points), 2 * total * len(axes))
    return dict(found)


def _shares(by_case: Floats, cluster_of: Sequence[int]) -> Shares:
    """`by_case` has a row for each case, and a column for each part."""
    if not (cases := int((by_case.sum(axis=1) > 0).sum())):
        return Shares(0, dict.fromkeys(Part, Figure()))
    table = np.zeros_like(by_case)
    np.add.at(table, list(cluster_of), by_case)
    table = table[table.sum(axis=1) > 0]

    def share(n: int) -> Figure:
        return jackknifed(lambda totals: totals[..., n] / totals.sum(axis=-1), [table], [1.0])

    return Shares(cases, {part: share(n) for n, part in enumerate(Part)})


def overlap(pairs: Iterable[Aligned]) -> Overlap:
    """A case's lay rubrics are averaged first. An axis's shares are of the weight that lies on it."""
    by_case, numbers = defaultdict(list), dict[str, int]()
    for pair in pairs:
        by_case[numbers.setdefault(pair.family or pair.case, len(numbers)), pair.case].append(weights(pair))
    cluster_of = [cluster for cluster, _ in by_case]
    tables: dict[str, Floats] = defaultdict(lambda: np.zeros((len(by_case), len(Part))))
    for row, rubrics in enumerate(by_case.values()):
        for rubric in rubrics:
            for (axis, part), weight in rubric.items():
                tables[axis][row, list(Part).index(part)] += float(weight / len(rubrics))
    whole = sum(tables.values(), np.zeros((len(by_case), len(Part))))
    return Overlap(
        _shares(whole, cluster_of), {axis: _shares(table, cluster_of) for axis, table in tables.items()}
    )


def association(answers: Iterable[tuple[str, float, float]]) -> Figure:
    """Pearson's r over (case, rating, score), with a jackknife by case on Fisher's scale."""
    rows = list(answers)
    cases = {case: n for n, case in enumerate(dict.fromkeys(row[0] for row in rows))}
    if len(cases) < FEWEST_FOR_CORRELATION:
        return Figure()
    table = np.zeros((len(cases), 6))
    for case, x, y in rows:
        table[cases[case]] += (1, x, y, x * x, y * y, x * y)

    def correlation(totals: Floats) -> Floats:
        n, x, y, xx, yy, xy = np.moveaxis(totals, -1, 0)
        across, up = xx / n - (x / n) ** 2, yy / n - (y / n) ** 2
        varies = (across > 1e-12) & (up > 1e-12)
        return np.where(varies, (xy / n - x * y / n**2) / np.sqrt(np.where(varies, across * up, 1)), np.nan)

    def fisher(totals: Floats) -> Floats:
        r = correlation(totals)
        return np.arctanh(np.where(np.abs(r) < 1 - 1e-9, r, np.nan))

    if math.isnan(value := float(correlation(table.sum(axis=0)))):
        return Figure()
    z = jackknifed(fisher, [table], [1.0])
    if z.low is None or z.high is None:
        return Figure(max(-1.0, min(1.0, value)))
    return Figure(value, math.tanh(z.low), math.tanh(z.high))
