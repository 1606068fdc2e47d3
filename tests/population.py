"""A synthetic run with known truth, and audits of it through the product's own sampler and estimators.

A judge's errors cluster by case and by answer, are lenient, and are worse on emergent cases and penalties.
Four clinicians of differing strictness each err on one grade in twenty.
"""

from collections import defaultdict
from fractions import Fraction

import numpy as np

from benchmark import sampling
from benchmark.breakdowns import weighted_slope
from benchmark.estimation import GradedStratum, corrected_score, domain_mean
from benchmark.sampling import Allocation, Unit
from benchmark.scoring import Scoring

# How often a favourable truth is judged unfavourable, and the reverse.
JUDGES = {"weak": (0.18, 0.55), "strong": (0.05, 0.105)}
POINTS = np.array([8, 6, 4, -7, 3])


class Population:
    def __init__(self, judge, seed, cases=1215, unscored=0.0):
        rng = np.random.default_rng(seed)
        counts = 4 - rng.binomial(3, unscored, cases)
        case = np.repeat(np.arange(cases), counts)
        n, self.emergent = len(case), (rng.random(cases) < 0.2)[case]
        self.teen = (rng.random(cases) < 0.25)[case]
        points = POINTS * np.where((np.arange(5) == 4) & (rng.random(cases) > 0.33)[case, None], 0, 1)

        def odds(p, *shifts):
            return 1 / (1 + np.exp(-(np.log(p / (1 - p)) + sum(shifts))))

        # Cases that lose answers are the harder ones, so that leaving them unscaled would bias the score.
        quality = (
            rng.normal(0, 0.9, cases)[case, None]
            + rng.normal(0, 0.6, (n, 1))
            + 0.5 * (counts[case, None] - 4)
        )
        good = rng.random((n, 5)) < odds(0.68, quality)
        self.length = rng.normal(11, 0.7, n)
        trouble = (
            rng.normal(0, 0.4, cases)[case, None]
            + rng.normal(0, 0.4, (n, 1))
            + 0.3 * self.emergent[:, None]
            + 0.3 * (points < 0)
        )
        harsh, kind = JUDGES[judge]
        judged = good ^ (
            rng.random((n, 5))
            < odds(
                np.where(good, harsh, kind),
                trouble - 0.2,
                np.where(good, -0.3, 0.3) * (self.length[:, None] - 11),
            )
        )
        panel = [
            good ^ (rng.random((n, 5)) < np.where(good, 0.05 + lean, 0.05 - lean))
            for lean in (-0.02, -0.01, 0.01, 0.02)
        ]
        self.accuracy = np.mean([(judged == grades)[points != 0].mean() for grades in panel])

        possible = points.clip(0).sum(axis=1)
        earned = [
            (points * (favourable == (points > 0))).sum(axis=1).clip(0) for favourable in (judged, *panel)
        ]
        numbers = np.concatenate([np.arange(1, count + 1) for count in counts])
        self.units = [
            Unit(
                str(case[i]),
                int(numbers[i]),
                (Fraction(int(earned[0][i]), int(possible[i])),),
                bool(self.emergent[i]),
            )
            for i in range(n)
        ]
        self.index = {(unit.case_id, unit.answer_no): i for i, unit in enumerate(self.units)}
        scales = sampling.case_scales(self.units, Scoring.MENTALHEALTHBENCH)
        self.scale = np.array([float(scales[unit.case_id]) for unit in self.units])
        self.x, self.y = earned[0] / possible, np.array(earned[1:]) / possible

        def headline(inside):
            mean = self.y.mean(axis=0)
            return np.mean([mean[case == c].mean() for c in np.unique(case[inside])])

        self.truth, self.teen_truth = headline(np.ones(n, bool)), headline(self.teen)
        self.length_truth = np.polyfit(self.length, self.x - self.y.mean(axis=0), 1)[0]

    def grade(self, rng, chosen, twice=0):
        """A random clinician's score for each, or for the first `twice` the mean of two."""
        first = rng.integers(4, size=len(chosen))
        second = np.where(
            np.arange(len(chosen)) < twice, (first + rng.integers(1, 4, len(chosen))) % 4, first
        )
        return (self.y[first, chosen] + self.y[second, chosen]) / 2

    def audits(self, seed, sizes, double, allocation):
        """For each size: the corrected score, that of the teen slice, and the length bias."""
        rng, strata = np.random.default_rng(seed), sampling.stratify(self.units, str(seed))
        whole = [len(stratum.units) for stratum in strata]
        for size in sizes:
            counts = sampling.allocate(strata, size, allocation)
            drawn = [
                np.array([self.index[u.case_id, u.answer_no] for u in s.units[:n]])
                for s, n in zip(strata, counts, strict=True)
            ]
            ys = [self.grade(rng, i, sampling.multiply_graded(len(i), double)) for i in drawn]
            rows = list(zip(whole, drawn, ys, strict=True))
            found = corrected_score(
                [GradedStratum(n, (self.scale * self.x)[i], self.scale[i] * y) for n, i, y in rows],
                (self.scale * self.x).mean(),
            )
            own = self.scale[self.teen].mean()
            residuals = [
                [
                    e if inside else None
                    for e, inside in zip(
                        self.scale[i] * (y - found.slope * self.x[i]) / own, self.teen[i], strict=True
                    )
                ]
                for _, i, y in rows
            ]
            teen = domain_mean(whole, residuals)
            shift = found.slope * (self.scale * self.x)[self.teen].mean() / own
            slope = weighted_slope(
                whole, [list(zip(self.length[i], self.x[i] - y, strict=True)) for _, i, y in rows]
            )
            intervals = {
                "score": (found.this_run.low, found.this_run.high, self.truth),
                "length": (slope.low, slope.high, self.length_truth),
            }
            if sum(self.teen[i].sum() for i in drawn) >= 30:
                intervals["slice"] = (shift + teen.low, shift + teen.high, self.teen_truth)
            yield size, intervals


def coverage(
    judge,
    sizes,
    replications,
    *,
    populations=4,
    double=Fraction(0),
    allocation=Allocation.REVIEW,
    peers=None,
    **options,
):
    """{(method, size): (share of intervals that hold the truth, mean width)}, and the judge's accuracy."""
    found = defaultdict(list)
    for p in range(populations):
        population = Population(judge, p, **options)
        for seed in range(p * replications, p * replications + replications // populations):
            for size, intervals in population.audits(seed, sizes, double, allocation):
                rng = np.random.default_rng([seed, size])
                chosen = rng.choice(len(population.units), size, replace=False)
                y = population.grade(rng, chosen)
                for name, interval in (peers or {}).items():
                    intervals[name] = (*interval(population.x, chosen, y), population.truth)
                for name, (low, high, truth) in intervals.items():
                    found[name, size].append((low <= truth <= high, high - low))
    return {
        key: tuple(np.mean(rows, axis=0)) for key, rows in found.items() if len(rows) > replications / 2
    }, population.accuracy


def clinicians_only(x, chosen, y):
    from scipy import stats

    return stats.t.interval(0.95, len(y) - 1, y.mean(), stats.sem(y))
