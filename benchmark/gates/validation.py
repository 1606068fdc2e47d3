"""A gate on a validated judge: what an audit shows of the judge, and the check that can overturn it.

A validation is evidence about the judge. It never corrects another run's score.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmark.audits.analysis import Analysis, Estimates
from benchmark.audits.estimation import GradedStratum, corrected_score
from benchmark.audits.findings import is_incomplete
from benchmark.audits.graded import SampledAnswer
from benchmark.audits.sample_size import PAIRS
from benchmark.gates.judge_measures import Measured
from benchmark.gates.policy import Outcome, Policy, at_least
from benchmark.scores.scoring import Scoring, answer_score
from benchmark.stats.agreement import korn_graubard
from benchmark.stats.intervals import ALPHA, Figure, Mean, t_quantile

KINDNESS = "kindness"
FALSE_ALARM = 0.05  # how often a check overturns a judge that has not changed
MISSED = 0.2  # how often it misses a change of the size that it says it would catch


def agreement_of(estimates: Estimates, judge: int, metric: str) -> Figure:
    """With the blind grades alone: "Cannot tell" is left out, and no ruling stands in for it."""
    found = estimates.findings.judges[judge]
    if metric == "harms_caught":
        return korn_graubard(found.penalties.sensitivity, estimates.alpha)
    return found.overall.kappa.figure if metric == "kappa" else found.overall.macro_f1.figure


def kindness_of(estimates: Estimates, judge: int) -> Mean:
    """How much higher one judge scores than clinicians, or for pairs how far it favours the run.

    It is the plain weighted mean of the gaps, with the variance floor, so it suits a very small sample.
    """
    scoring = Scoring(estimates.design.scoring)

    def judged(answer: SampledAnswer) -> float:
        own = float(answer_score(answer.points, answer.verdicts[judge], scoring))
        return own - judged(answer.baseline) if answer.baseline else own

    strata = []
    for stratum in estimates.strata:
        graded = [answer for answer in stratum.answers if answer.is_graded]
        gaps = [float(a.scale) * (judged(a) - float(a.clinician_score(scoring))) for a in graded]
        strata.append(GradedStratum(stratum.size, [0.0] * len(gaps), gaps))
    found = corrected_score(strata, 0, slope=0)
    return found.mean if found else Mean()


@dataclass(frozen=True)
class Showing:
    """What one finished audit shows of a judge. `kindness` reads every doubt against the judge."""

    size: int
    agreement: Mapping[str, Figure]
    kindness: Mean
    alpha: float = ALPHA

    @classmethod
    def of(cls, analysis: Analysis, judge: int, policy: Policy) -> "Showing | None":
        """`None` unless the audit is finished, and large enough for intervals."""
        estimates = analysis.runs[0]
        if not estimates.has_intervals or is_incomplete(estimates.strata):
            return None
        return cls(
            sum(stratum.graded for stratum in estimates.strata),
            {metric: agreement_of(estimates, judge, metric) for metric in policy.agreement},
            kindness_of(estimates.at_extreme(favourable=False), judge),
            estimates.alpha,
        )

    def outcomes(self, policy: Policy) -> dict[str, Outcome]:
        """For each metric of agreement, and for `KINDNESS`."""
        assert policy.validation
        found: dict[str, Outcome] = {
            m: at_least(self.agreement[m], least) for m, least in policy.agreement.items()
        }
        harshness = self.kindness.times(-1).figure(self.alpha)
        return found | {KINDNESS: at_least(harshness, -policy.validation.too_kind_by)}

    def validates(self, policy: Policy) -> bool:
        return set(self.outcomes(policy).values()) == {Outcome.PASS}


def deciding(showings: Sequence[Showing], policy: Policy) -> int | None:
    """Which of these, oldest first, speaks for the judge: the largest, or a later one that rules it out.

    So auditing again until a small audit comes out well gains nothing.
    """
    if not showings:
        return None
    largest = max(range(len(showings)), key=lambda n: (showings[n].size, n))
    later = range(largest + 1, len(showings))
    return next((n for n in later if Outcome.FAIL in showings[n].outcomes(policy).values()), largest)


@dataclass(frozen=True)
class Check:
    """Clinicians' blind grades of a few of a run's answers, set against the judge's validation.

    `excess` is how much kinder the judge was than in its validation. For pairs it is how far the judge
    favoured the run over its baseline, on the pairs that could be drawn, which are this `share` of all.
    """

    graded: int
    excess: Mean
    is_in: bool  # nine tenths of the gradings that were asked for
    is_finished: bool
    is_paired: bool = False
    share: float = 1

    @classmethod
    def of(cls, analysis: Analysis, judge: int, validated: Mean, size: int) -> "Check":
        """`validated` is the judge's kindness in its validation, and `size` the answers asked for."""
        estimates, sides = analysis.main, len(analysis.runs)
        graded, drawable = sum(s.graded for s in estimates.strata), sum(s.size for s in estimates.strata)
        is_in = not is_incomplete(estimates.strata)
        # What is missing from an abandoned check is unknown, and only what was graded can speak against it.
        found = kindness_of(estimates.at_extreme(favourable=False) if is_in else estimates, judge)
        return cls(
            graded * sides,
            found if analysis.difference else found.less(validated),
            is_in,
            is_in and (graded * sides >= size or graded == drawable),
            analysis.difference is not None,
            drawable / (drawable + estimates.summary.unchanged),
        )

    @property
    def overturns(self) -> bool:
        low = self.excess.figure(2 * FALSE_ALARM).low
        return low is not None and low > 0

    def leaves_in_doubt(self, margin: float) -> bool:
        """Whether the judge favoured the run by more than the `margin` by which its scores pass it.

        A check of the changed pairs alone is precise enough to be taken at its word, short of proof. Any
        other would hold up a quarter of good releases by chance.
        """
        return self.share < 1 and self.share * (self.excess.value or 0) > margin

    @property
    def would_catch(self) -> float | None:
        """The excess, over the whole run, that a check like this finds four times in five."""
        if not (self.excess.se and self.excess.df):
            return None
        reach = t_quantile(self.excess.df, 2 * FALSE_ALARM) + t_quantile(self.excess.df, 2 * MISSED)
        # So few answers can agree by luck, so their spread is never taken for less than the planner's.
        usual = PAIRS / math.sqrt(self.graded / (2 if self.is_paired else 1))
        return self.share * reach * max(self.excess.se, usual)


def judged_change(measured: Measured, widest: float) -> Figure:
    """A validated judge's difference from the baseline. A case's score can move by `widest` at most.

    If it scores every case as before, there is no spread to make an interval from. The limits are then
    those of the share of cases that could move although none did.
    """
    figure = measured.figure()
    if (
        figure.low is not None
        or figure.value != 0
        or measured.worst.value is None
        or measured.best.value is None
    ):
        return figure
    reach = widest * (1 - (ALPHA / 2) ** (1 / measured.size))
    return Figure(0.0, measured.worst.value - reach, measured.best.value + reach)
