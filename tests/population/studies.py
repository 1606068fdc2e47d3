"""What is simulated.

A study takes a way to make cases and returns one replication, which takes a random generator and yields
(row, sample size, whether the interval held the truth, its width).
"""

from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.audits.judge_trials import is_held_out, trial
from benchmark.audits.sampling import Allocation
from benchmark.audits.strata import FOR_PAIRS
from benchmark.stats.intervals import ALPHA, Figure, t_interval
from tests.population.audits import Audits
from tests.population.runs import Cases, Run

SIZES = (60, 150, 300, 600)


class Cell(NamedTuple):
    coverage: float
    width: float
    count: int


def simulate(study, replications, *, populations=8, cases=1215, **options):
    """A `Cell` for each (row, sample size)."""
    found = defaultdict(list)
    for seed in range(populations):
        replicate = study(lambda seed=seed, **more: Cases(seed, cases, **more), **options)
        for number in range(replications // populations):
            for row, size, *outcome in replicate(np.random.default_rng([seed, 2, number])):
                found[row, size].append(outcome)
    return {key: Cell(*np.mean(rows, axis=0), len(rows)) for key, rows in found.items()}


def held(figure, truth):
    return figure.low <= truth <= figure.high, figure.high - figure.low


def clinicians_only(x, chosen, y):
    return t_interval(y.mean(), y.std(ddof=1) / len(y) ** 0.5, len(y) - 1)


def score(cases, judge, sizes=SIZES, peers=(clinicians_only,)):
    """Both allocations, beside methods that take a simple random sample."""
    audits = Audits(run := Run(cases(), judge))

    def replicate(rng):
        draw, simple = audits.start(rng, hashed=True), rng.permutation(len(run.x))
        for size in sizes:
            for allocation in Allocation:
                yield allocation.value, size, *held(draw.sample(size, allocation).score.this_run, run.truth)
            chosen = simple[:size]
            for peer in peers:
                yield (
                    peer.__name__,
                    size,
                    *held(peer(run.x, chosen, run.y[draw.first[chosen], chosen]), run.truth),
                )

    return replicate


def uneven(cases, sizes=SIZES):
    audits = Audits(run := Run(cases(unscored=0.25), "strong"))

    def replicate(rng):
        draw = audits.start(rng)
        for size in sizes:
            yield "unequal answers a case", size, *held(draw.sample(size).score.this_run, run.truth)

    return replicate


def designs(cases, sizes=SIZES):
    """Several clinicians, two audits that were drawn apart, and a decision at each of the sizes."""
    run = Run(cases(), "strong")
    other = Run(run.cases, "partial", model=1, skill=0.7)
    audits, others = Audits(run), Audits(other)

    def replicate(rng):
        draw, apart, looks = audits.start(rng), others.start(rng), []
        for size in sizes:
            twice = draw.sample(size, double=Fraction(3, 10)).score.this_run
            yield "30% graded twice", size, *held(twice, run.truth)
            looks.append(draw.sample(size).score.mean)
            gap = looks[-1].less(apart.sample(size).score.mean)
            yield "two independent audits", size, *held(gap.figure(), run.truth - other.truth)
        for row, alpha in (("every look, at 0.05/K", ALPHA / len(sizes)), ("every look, at 0.05", ALPHA)):
            outcomes = [held(look.figure(alpha), run.truth) for look in looks]
            yield row, sizes[-1], all(holds for holds, _ in outcomes), outcomes[-1][1]

    return replicate


def parts(cases, judge, sizes=SIZES):
    """One slice cuts across the strata, and the other is a stratum. Only intervals that are shown count."""
    audits = Audits(run := Run(cases(), judge))
    y, slices = run.y.mean(axis=0), {"teen slice": run.cases.teen, "emergent slice": run.cases.emergent}
    truths = {row: run.cases.headline(y, inside) for row, inside in slices.items()}
    slope = np.polyfit(np.log2(run.length), run.x - y, 1)[0]

    def replicate(rng):
        draw = audits.start(rng)
        for size in sizes:
            sample = draw.sample(size)
            yield "length bias", size, *held(sample.length_bias(), slope)
            for row, inside in slices.items():
                if sample.count(inside) >= MINIMUM_GRADED:
                    yield row, size, *held(sample.slice(inside).figure(), truths[row])

    return replicate


def skips(cases, sizes=(150,)):
    """Clinicians skip half of the answers that the judge overrates, and one in fifty of the rest."""
    audits = Audits(run := Run(cases(), "strong"))

    def replicate(rng):
        draw, skipped = audits.start(rng), rng.random(len(run.x)) < np.where(run.x - run.y > 0.1, 0.5, 0.02)
        for size in sizes:
            found = draw.sample(size).analysis(lambda i, clinician: skipped[clinician, i]).main.findings
            usual = found.corrected_score
            yield "skips ignored", size, *held(usual, run.truth)
            yield (
                "bounds for skips",
                size,
                *held(Figure(None, *found.ungraded_bounds or (usual.low, usual.high)), run.truth),
            )

    return replicate


def agreement(cases, judge, sizes=(60, 300), **options):
    audits = Audits(run := Run(cases(), judge, **options))
    truth = run.agreement()["kappa"]

    def replicate(rng):
        draw = audits.start(rng)
        for size in sizes:
            [found] = draw.sample(size).analysis().main.findings.judges
            yield "kappa", size, *held(found.overall.kappa.figure, truth)

    return replicate


def rare_harm(cases, sizes=(60,)):
    """Agreement on penalties, in samples with one harmful answer: a replicate without it is undefined."""
    audits = Audits(run := Run(cases(), "strong", noise=0, harm=0.02))
    truths, harmful = run.agreement(penalties=True), (run.grades[0] & (run.cases.points < 0)).any(axis=1)

    def replicate(rng):
        for size in sizes:
            while (sample := audits.start(rng).sample(size)).count(harmful) != 1:
                pass
            [found] = sample.analysis().main.findings.judges
            for name in ("sensitivity", "kappa"):
                yield (
                    f"{name}, one harm seen",
                    size,
                    *held(getattr(found.penalties, name).figure, truths[name]),
                )

    return replicate


def pairs(cases, sizes=(60, 150)):
    """The judge favours the worse model."""
    baseline = Run(cases(), "strong")
    run = Run(baseline.cases, "partial", model=1, skill=0.7)
    audits, truth = Audits(run, baseline, rules=FOR_PAIRS), run.truth - baseline.truth

    def replicate(rng):
        draw = audits.start(rng)
        for size in sizes:
            yield (
                "paired difference",
                size,
                *held(draw.sample(size).analysis().main.findings.corrected_score, truth),
            )

    return replicate


def family(cases, sizes=(300,)):
    """Five declared questions about two models that clinicians score alike. The judge favours one."""
    baseline = Run(cases(), "strong")
    asked = (("acuity", "emergent"), ("persona", "teen"), ("persona", "adult"), ("language", "es"))
    audits = Audits(
        Run(baseline.cases, "partial", model=1, twin=baseline), baseline, rules=FOR_PAIRS, confirmatory=asked
    )

    def replicate(rng):
        draw = audits.start(rng)
        for size in sizes:
            tests = draw.sample(size).analysis().confirmatory
            yield "paired difference", size, *held(tests[0].figure, 0)
            yield "no false finding, Holm", size, not any(test.is_found for test in tests), np.nan
            yield "no false finding, unadjusted", size, all((t.p_value or 1) >= ALPHA for t in tests), np.nan

    return replicate


def held_out(cases, sizes=(150,)):
    """A tuned judge knows the cases that it saw by heart, and is no better than before on any other."""
    audits = Audits(run := Run(cases(), "strong"))
    truth = run.agreement()["kappa"]

    def replicate(rng):
        draw, seed = audits.start(rng), str(rng.integers(2**63))
        for size in sizes:
            estimates = draw.sample(size).analysis().main
            tuned = {
                a.id: a.verdicts[0] if is_held_out(seed, a.case_id) else a.grades[0]
                for stratum in estimates.strata
                for a in stratum.answers
            }
            for row, part in (("kappa, held-out cases", True), ("kappa, development cases", False)):
                yield (
                    row,
                    size,
                    *held(trial(estimates, tuned, seed=seed, held_out=part).agreement.kappa.figure, truth),
                )

    return replicate
