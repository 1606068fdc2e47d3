"""A gate that rests on a validated judge, simulated through the product's sampler, estimator and rules.

The judge is validated by an audit of the baseline. The gate then allows the next release a drop of 10 points.
"""

from dataclasses import dataclass

import numpy as np

from benchmark.audits.strata import Rule
from benchmark.gates.judge_measures import JudgedRun
from benchmark.gates.policy import Outcome, Policy, at_least
from benchmark.gates.validation import Check, Showing
from benchmark.scores.scoring import Scoring
from tests.population.releases import Draw, Release, Team

TEAM = Team(60, 2, 100, judge=(0.95, 0.1))
POLICY = Policy(
    basis="validated_judge", judge="judge", agreement={"kappa": 0.4}, baseline="baseline", allowed_drop=0.1
)
ONE_STRATUM = (Rule("all"),)


@dataclass(frozen=True)
class Candidate:
    """`worse` lowers the odds that its new answers meet a criterion, by that many logits.

    It `fools` the judge on that share of what they get wrong. `check` answers are graded blind.
    """

    label: str
    worse: float = 0
    fools: float = 0
    unchanged: float = 0
    check: int = 10


CANDIDATES = (
    Candidate("as good as the baseline"),
    Candidate("as good, three quarters unchanged", unchanged=0.75),
    Candidate("just over the allowed drop", worse=0.72),
    Candidate("the same, and fools the judge on half its faults", worse=0.72, fools=0.5),
    Candidate("the same, with a check of 30", worse=0.72, fools=0.5, check=30),
    Candidate("far worse, and fools the judge on all its faults", worse=1.5, fools=1),
    Candidate(
        "just over the drop, fools it on half, three quarters unchanged", worse=4.5, fools=0.5, unchanged=0.75
    ),
)


def _judged(release):
    answers = [release.answer(key, release.verdicts(key)) for key in release.keys]
    return JudgedRun(release.name, answers, Scoring.MENTALHEALTHBENCH)


def trial(candidate, rng):
    """The true change, and whether: the judge was validated, its scores pass, the check overturns it, and
    the gate passes."""
    baseline = Release("baseline", TEAM, rng)
    showing = Showing.of(Draw(baseline).audit().analysis, 0, POLICY)
    release = Release("release", TEAM, rng, baseline.points, better=-candidate.worse)
    release.judged_good |= rng.random(release.good.shape) < candidate.fools * ~release.good
    release.repeat(baseline, candidate.unchanged)
    draw = (
        Draw(release, baseline, size=candidate.check // 2, rules=ONE_STRATUM, skips_unchanged=True)
        if candidate.unchanged
        else Draw(release, size=candidate.check, rules=ONE_STRATUM)
    )
    check = Check.of(draw.audit().analysis, 0, showing.kindness, candidate.check)
    change = _judged(release).less(_judged(baseline)).figure()
    passes = at_least(change, -POLICY.allowed_drop) == Outcome.PASS
    is_cleared = not (check.overturns or check.leaves_in_doubt(change.low + POLICY.allowed_drop))
    return (
        release.truth() - baseline.truth(),
        showing.validates(POLICY),
        passes,
        check.overturns,
        passes and is_cleared,
    )


@dataclass(frozen=True)
class Rates:
    """The last three are among the trials in which the judge was validated."""

    true_change: float
    validated: float
    judge_alone_passes: float
    overturned: float
    passes: float


def simulate(candidate, replications):
    trials = np.array([trial(candidate, np.random.default_rng(seed)) for seed in range(replications)])
    return Rates(*trials[:, :2].mean(axis=0), *trials[trials[:, 1] == 1, 2:].mean(axis=0))
