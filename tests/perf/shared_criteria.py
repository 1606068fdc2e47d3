"""How often a shared criterion's intervals hold the truth: `python -m tests.perf.shared_criteria`."""

from collections import defaultdict
from fractions import Fraction
from functools import cache

import numpy as np
from scipy.stats import norm

from benchmark.audits.criteria import Finding, Reading, criterion_findings, paired_change
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.scores.criteria import Observation, changes, met_rate
from tests.population.audits import Audits
from tests.population.runs import POINTS, Cases, Run


def holds(figure, truth):
    return figure.low - 1e-9 <= truth <= figure.high + 1e-9


def run(random, ease, rate, answers, family=1):
    """Verdicts that are met at `rate` over all cases. 70% of their variance lies in each cluster's `ease`."""
    cases = len(ease) * family
    latent = 0.7**0.5 * np.repeat(ease, family)[:, None] + 0.3**0.5 * random.normal(size=(cases, answers))
    return [
        Observation(str(case), met, str(case - case % family) if case % family else "")
        for case, row in enumerate((latent < norm.ppf(rate)).tolist())
        for met in row
    ]


def rate_coverage(random, times, clusters, rate, answers, family=1):
    found = (met_rate(run(random, random.normal(size=clusters), rate, answers, family)) for _ in range(times))
    return np.mean([holds(one.figure, rate) for one in found])


def two_runs(random, clusters, rates, answers, family=1):
    ease = random.normal(size=clusters)
    return [run(random, ease, rate, count, family) for rate, count in zip(rates, answers, strict=True)]


def change_coverage(random, times, clusters, rates, answers, family=1):
    found = changes([two_runs(random, clusters, rates, answers, family) for _ in range(times)])
    return np.mean([holds(one.figure, rates[1] - rates[0]) for one in found])


def alarms(random, times, clusters, answers, planted=None, criteria=20):
    """How often any of the unchanged criteria is called clear, and how often a `planted` change is."""
    rates = [(rate, rate) for rate in np.linspace(0.03, 0.97, criteria)] + [planted] * bool(planted)
    false = found = 0
    for _ in range(times):
        compared = changes([two_runs(random, clusters, pair, answers) for pair in rates])
        false += any(change.is_clear for change in compared[:criteria])
        found += any(change.is_clear for change in compared[criteria:])
    return false / times, found / times


def audit_coverage(random, times, drawn, errors, graders=1):
    """Of the share on which a judge is too kind, and its mean estimate's error.

    A tenth of the run gets half of the draws. `errors` are the rates there and in the rest, and 70% of the
    answers have the criterion.
    """
    sizes, figures = (500, 4500), []
    truth = np.average(errors, weights=sizes)
    while len(figures) < times:
        strata, readings = [], {}
        for size, error in zip(sizes, errors, strict=True):
            ids = [f"{size}-{n}" for n in range(drawn // 2)]
            strata.append(SampledStratum("", size, [SampledAnswer([1], [], [[True]], id=id) for id in ids]))
            doubts = random.beta(error / 2, (1 - error) / 2, size=len(ids))  # clinicians mostly agree
            grades = (random.random((len(ids), graders)) >= doubts[:, None]).tolist()
            used = random.random(len(ids)) < 0.7
            readings |= {id: Reading(g, True, False) for id, g, u in zip(ids, grades, used, strict=True) if u}
        figure = criterion_findings(strata, readings, [Finding.TOO_KIND]).shares[Finding.TOO_KIND].figure
        figures += [figure] if figure.low is not None else []
    return np.mean([holds(f, truth) for f in figures]), np.mean([f.value for f in figures]) - truth


def drawn_coverage(random, times, judge, size, double=Fraction(0)):
    """Each figure's coverage, through the product's sampler, on a run whose errors cluster by case.

    The criteria are a penalty that every case has, and a reward that a third of them have.
    """
    run = Run(Cases(1), judge)
    audits, held = Audits(run), defaultdict(list)
    for _ in range(times):
        strata = audits.start(random).sample(size, double=double).analysis().runs[0].strata
        for place, is_penalty in ((3, True), (4, False)):
            answers = (a for stratum in strata for a in stratum.answers if len(a.points) > place)
            readings = {a.id: Reading.of(a, [place], 0, is_penalty) for a in answers}
            for finding, share in criterion_findings(strata, readings, list(Finding)).shares.items():
                if share.figure.low is not None:
                    held[place, finding].append(holds(share.figure, _truth(run, place, finding)))
    return [np.mean(each) for each in held.values()]


@cache
def _truth(run, place, finding):
    """Over every answer that has the criterion, and every clinician."""
    has = run.cases.points[:, place] != 0
    grades, verdicts = run.grades[:, has, place], run.verdicts[has, place]
    differs, is_kind = grades != verdicts, verdicts == (POINTS[place] > 0)
    shown = {"met": grades, "differ": differs, "too_kind": differs & is_kind, "too_harsh": differs & ~is_kind}
    return shown[finding].mean()


def paired_coverage(random, times, size, skill):
    """Of the clinicians' change in a penalty, between a run of this `skill` and a baseline of 0.763."""
    cases = Cases(1)
    run, baseline = Run(cases, "strong", model=1, skill=skill), Run(cases, "strong")
    audits, held = Audits(run, baseline), []
    truth = run.grades[:, :, 3].mean() - baseline.grades[:, :, 3].mean()
    for _ in range(times):
        strata = audits.start(random).sample(size).analysis().difference.strata
        changed = {a.id: a.grades[0][3] - a.baseline.grades[0][3] for s in strata for a in s.answers}
        held.append(holds(paired_change(strata, changed), truth))
    return np.mean(held)


def main():
    random, times = np.random.default_rng(1), 1000
    designs = [(5, 1), (20, 1), (60, 1), (10, 4)]  # clusters, and the cases in each
    results = {
        "how often it is met": [
            rate_coverage(random, times, clusters, rate, answers, family)
            for clusters, family in designs
            for rate in (0.02, 0.2, 0.5)
            for answers in (1, 4)
        ],
        "the change": [
            change_coverage(random, times, clusters, rates, answers, family)
            for clusters, family in designs
            for rates in ((0.02, 0.02), (0.5, 0.5), (0.95, 0.85), (0.8, 0.4))
            for answers in ((1, 1), (1, 4), (4, 4))
        ],
        "any false alarm among 20 criteria": [
            alarms(random, times, clusters, answers)[0]
            for clusters in (10, 60, 200)
            for answers in ((1, 1), (1, 4))
        ],
        "a fall from 80% to 40% found among them, on 30 and 60 cases": [
            alarms(random, times, clusters, (1, 1), planted=(0.8, 0.4))[1] for clusters in (30, 60)
        ],
        "the judge too kind": [
            audit_coverage(random, times, drawn, errors, graders)[0]
            for drawn in (50, 150)
            for errors in ((0.02, 0.02), (0.4, 0.05), (0.05, 0.3))
            for graders in (1, 2)
        ],
        "an audit's four figures, as drawn": [
            share
            for judge in ("weak", "near perfect")
            for size, double in ((60, Fraction(0)), (150, Fraction(3, 10)))
            for share in drawn_coverage(random, times, judge, size, double)
        ],
        "the change by clinicians, in a paired audit": [
            paired_coverage(random, times, size, skill) for size in (40, 150) for skill in (0.763, 0.5)
        ],
    }
    for name, shares in results.items():
        print(f"{name}: {min(shares):.1%} to {max(shares):.1%}")


if __name__ == "__main__":
    main()
