"""Comparisons of two judges on the held-out half of synthetic audits, through the product's own code.

Every audit is of new cases, with four answers each. A judge's errors cluster by case, clinicians err on one
grade in twenty, and the answers that the old judge scores lowest are drawn at several times the others' rate.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from benchmark.audits.analysis import Estimates
from benchmark.audits.design import Design, Summary
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.audits.judge_gain import JudgeOutcome, compare_judges
from benchmark.scores.scoring import Scoring

POINTS, CLINICIANS_ERR = (8, 6, 4, -7, 3), 0.05
DESIGN = Design(("run",), ("judge",), Scoring.MENTALHEALTHBENCH, "")


def _errs(rng, case, rate):
    """Each case has its own rate, and the mean of those is `rate`."""
    by_case = rng.beta(2 * rate, 2 * (1 - rate), case.max() + 1)
    return rng.random((len(case), len(POINTS))) < by_case[case, None]


@dataclass(frozen=True)
class Judges:
    """Each errs at its own rate, apart from the other. The new one `wrecks` a share of cases altogether."""

    old: float
    new: float
    wrecks: float = 0

    @property
    def gain(self):
        return (1 - 2 * CLINICIANS_ERR) * (self.old - self.wrecks - (1 - self.wrecks) * self.new)

    def errors(self, rng, case):
        is_wrecked = (rng.random(case.max() + 1) < self.wrecks)[case, None]
        return _errs(rng, case, self.old), _errs(rng, case, self.new) | is_wrecked


NO_GAIN = {
    "two weak judges": Judges(0.25, 0.25),
    "two strong judges": Judges(0.03, 0.03),
    "fewer slips, but a few cases wholly wrong": Judges(0.145, 0.1, wrecks=0.05),
}
GAINS = {"from 25% wrong to 15%": Judges(0.25, 0.15), "from 25% wrong to 5%": Judges(0.25, 0.05)}


def compared(judges, rng, graded, cases=60):
    case = np.repeat(np.arange(cases), 4)
    truth = rng.random((len(case), len(POINTS))) < np.where(np.array(POINTS) > 0, 0.65, 0.15)
    old, new = (truth ^ errors for errors in judges.errors(rng, case))
    grades = truth ^ (rng.random(truth.shape) < CLINICIANS_ERR)
    by_score = np.argsort(old @ POINTS, kind="stable")
    strata = []
    for members, share in zip(np.split(by_score, [len(case) // 5]), (0.4, 0.6), strict=True):
        drawn = rng.choice(members, round(share * graded), replace=False)
        answers = [
            SampledAnswer(POINTS, [], [grades[i].tolist()], id=str(i), case_id=str(case[i])) for i in drawn
        ]
        strata.append(SampledStratum("", len(members), answers))
    verdicts = ({str(i): row for i, row in enumerate(said.tolist())} for said in (old, new))
    estimates = Estimates(DESIGN, strata, Summary(cases, None, 0, {}))
    return compare_judges(estimates, *verdicts, seed=str(rng.integers(2**63)))


def simulate(judges, graded, replications, cases=60):
    """Of the comparisons that have an interval, the shares that say "better", and that hold the truth."""
    rng, counts = np.random.default_rng(graded), Counter()
    for _ in range(replications):
        found = compared(judges, rng, graded, cases)
        if (figure := found.agreement.difference).low is not None:
            counts["all"] += 1
            counts["better"] += found.outcome is JudgeOutcome.BETTER
            counts["held"] += figure.low <= judges.gain <= figure.high
    return counts["better"] / counts["all"], counts["held"] / counts["all"]
