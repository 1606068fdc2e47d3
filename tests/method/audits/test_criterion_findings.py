"""An audit's figures on one shared criterion, by hand and against statsmodels."""

import numpy as np
import pytest
from scipy.stats import norm, t
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from benchmark.audits.criteria import Finding, Reading, criterion_findings, paired_change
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


def change(*strata):
    """A stratum is its size and its pairs' differences."""
    built, differences = [], {}
    for h, (size, own) in enumerate(strata):
        by_id = {f"{h} {n}": difference for n, difference in enumerate(own)}
        built.append(SampledStratum("", size, [SampledAnswer([1], [], [[True]], id=id) for id in by_id]))
        differences |= by_id
    return paired_change(built, differences)


def test_a_paired_change_is_weighted_and_needs_thirty_pairs():
    assert change((100, [1] * 10 + [0] * 10), (900, [-1] * 2 + [0] * 18)).value == pytest.approx(0.05 - 0.09)
    assert change((100, [1] * 29)).low is None


def test_pairs_that_never_differ_could_still_hide_a_change_either_way():
    _, most = proportion_confint(0, 30 * (norm.ppf(0.975) / t.ppf(0.975, 29)) ** 2, method="beta")
    figure = change((1000, [0] * 30))
    assert (figure.low, figure.high) == pytest.approx((-most, most))


def test_with_many_pairs_the_change_has_the_usual_paired_interval():
    differences = [1] * 1200 + [-1] * 800 + [0] * 2000
    figure = change((10**6, differences))
    assert (figure.low, figure.high) == pytest.approx(DescrStatsW(differences).tconfint_mean(), abs=0.0005)


@pytest.mark.thorough
def test_the_intervals_hold_the_truth_under_unequal_weights_and_clustered_errors():
    random = np.random.default_rng(1)
    coverage, bias = simulation.audit_coverage(random, 300, 150, (0.4, 0.05))
    assert coverage > 0.93
    assert abs(bias) < 0.01
    assert min(simulation.drawn_coverage(random, 400, "weak", 150)) > 0.92
    assert simulation.paired_coverage(random, 300, 60, skill=0.5) > 0.92
