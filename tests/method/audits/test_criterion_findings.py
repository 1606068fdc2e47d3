"""An audit's figures on one shared criterion, by hand and against statsmodels."""

import numpy as np
import pytest
from scipy.stats import norm, t
from statsmodels.stats.proportion import proportion_confint

from benchmark.audits.criteria import Finding, Reading, criterion_findings
from benchmark.audits.graded import SampledAnswer, SampledStratum
from tests.perf import shared_criteria as simulation


def findings(*strata, points=5, **options):
    """A stratum is its size and its answers, each a verdict with its grades."""
    built = [
        SampledStratum(
            "",
            size,
            [
                SampledAnswer([points], [[verdict]], [[grade] for grade in grades], id=f"{h} {n}")
                for n, (verdict, *grades) in enumerate(answers)
            ],
        )
        for h, (size, answers) in enumerate(strata)
    ]
    readings = {a.id: Reading.of(a, [0], 0, points < 0) for stratum in built for a in stratum.answers}
    return criterion_findings(built, readings, list(Finding), **options)


def test_a_stratum_counts_by_its_size_and_not_by_its_draws():
    found = findings((100, [(True, False)] * 10 + [(True, True)] * 10), (900, [(True, True)] * 20))
    kind = found.shares[Finding.TOO_KIND]
    assert (kind.count, found.grades, kind.figure.value) == (10, 40, pytest.approx(0.05))
    assert found.shares[Finding.MET].figure.value == pytest.approx(0.95)


@pytest.mark.parametrize(("points", "kind", "harsh"), [(5, 1, 2), (-5, 2, 1)])
def test_too_kind_is_a_reward_given_or_a_penalty_spared(points, kind, harsh):
    shares = findings((9, [(True, False), (False, True), (False, True), (True, True)]), points=points).shares
    assert [shares[one].count for one in Finding] == [3, 3, kind, harsh]


def test_two_clinicians_share_an_answer_and_cannot_tell_is_in_no_figure():
    found = findings((40, [(True, True, False), (True, None, True), (True, None), (True,)]))
    assert (found.answers, found.grades, found.cannot_tell) == (2, 3, 2)
    assert found.shares[Finding.DIFFER].figure.value == pytest.approx((0.5 + 0) / 2)


def test_seeing_no_difference_is_not_certainty():
    figure = findings((1000, [(True, True)] * 30)).shares[Finding.DIFFER].figure
    effective = 30 * (norm.ppf(0.975) / t.ppf(0.975, 29)) ** 2
    assert (figure.low, figure.high) == pytest.approx(proportion_confint(0, effective, method="beta"))


def test_too_little_evidence_gives_no_interval_or_no_estimate():
    def met(*strata, **options):
        return findings(*strata, **options).shares[Finding.MET].figure

    enough = (1000, [(True, True)] * 30)
    assert met((1000, [(True, True)] * 29)).low is None
    assert met(enough, is_sample=False).low is None
    assert met(enough, (50, [(True, False)])).low is None
    assert met(enough, (50, [(True,), (True,)])).value is None


@pytest.mark.thorough
def test_the_intervals_hold_the_truth_under_unequal_weights_and_clustered_errors():
    random = np.random.default_rng(1)
    coverage, bias = simulation.audit_coverage(random, 300, 150, (0.4, 0.05))
    assert coverage > 0.93
    assert abs(bias) < 0.01
    assert min(simulation.drawn_coverage(random, 400, "weak", 150)) > 0.92
