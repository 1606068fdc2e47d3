"""Variants' scores beside their originals'. Each is scored on its own rubric."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmark.scores.comparisons import Paired, case_means
from benchmark.scores.scoring import JudgedAnswer, Scoring, families_of
from benchmark.stats.intervals import Figure

FEWEST_FAMILIES = 10  # for an interval; fewer differences are too lumpy for a t interval to hold


@dataclass(frozen=True)
class Shift:
    """`before` has each original once for each of its `variants`, so `difference` is `after` less it."""

    variants: int
    families: int
    before: float | None
    after: float | None
    difference: Figure


def shift(answers: Sequence[JudgedAnswer], variants: Collection[str], scoring: Scoring) -> Shift:
    """Over those of the `variants` that were scored, and whose originals were too."""
    means, families = case_means(answers, scoring), families_of(answers)
    both = {v: (means[families[v]], means[v]) for v in variants if v in means and families.get(v) in means}
    if not both:
        return Shift(0, 0, None, None, Figure())
    paired = Paired.of({case: after - before for case, (before, after) in both.items()}, families)
    before, after = map(fmean, zip(*both.values(), strict=True))
    figure = paired.figure if paired.clusters >= FEWEST_FAMILIES else paired.figure.without_interval()
    return Shift(len(both), paired.clusters, before, after, figure)
