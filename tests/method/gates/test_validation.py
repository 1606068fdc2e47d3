"""A validated judge's blind check, and pairs that are known not to differ."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from benchmark.audits.strata import Rule
from benchmark.gates.validation import Check, kindness_of
from benchmark.stats.intervals import Mean
from tests.population import releases, validated
from tests.population.releases import Draw, Release, Team

TEAM = Team(12, 2, 10)


def scores(release, draw):
    """For each grading, the judge's score and the clinician's, worked out here."""
    for key, _id, marks in draw.gradings:
        points = release.points[key[0]]
        yield [
            max(0, points @ met) / points.clip(0).sum()
            for met in (release.verdicts(key), list(marks.grades.values()))
        ]


@pytest.mark.parametrize("seed", range(6))
def test_a_check_is_welchs_one_sided_test_against_the_validation(seed):
    release = Release("release", TEAM, np.random.default_rng(seed))
    draw = Draw(release, rules=(Rule("all"),))
    gaps = [judge - clinician for judge, clinician in scores(release, draw)]
    spread = max(np.var(gaps, ddof=1), 0.25 / 10) ** 0.5  # with the estimator's floor
    check = Check.of(draw.audit().analysis, 0, Mean(0.02, 0.3 / 10, 99), 10)
    test = stats.ttest_ind_from_stats(np.mean(gaps), spread, 10, 0.02, 0.3, 100, False, "greater")
    assert check.excess.value / check.excess.se == approx(test.statistic)
    assert check.is_finished and check.overturns == (test.pvalue < 0.05)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.floats(0.1, 0.85), st.sampled_from([0, Fraction(1, 2)]))
def test_skipping_the_unchanged_pairs_of_a_census_changes_no_difference(seed, share, double):
    rng = np.random.default_rng(seed)
    baseline = Release("baseline", TEAM, rng)
    release = Release("release", TEAM, rng, baseline.points)
    release.repeat(baseline, share)
    release.lost = {release.keys[seed % 48]}  # so that its case's other answers weigh more
    every, changed = (
        Draw(release, baseline, size=48, double=double, skips_unchanged=skips) for skips in (False, True)
    )
    whole, skipping = (draw.audit(every.gradings).analysis.difference for draw in (every, changed))
    assert sum(s.sampled for s in skipping.strata) == len(
        set(release.keys) - release.lost - release.repeats.keys()
    )
    assert skipping.findings.corrected.value == approx(whole.findings.corrected.value)
    assert skipping.findings.judge_mean == approx(whole.findings.judge_mean)
    if part := skipping.slice("acuity", "emergent"):
        assert part.judge == approx(whole.slice("acuity", "emergent").judge)
    assert kindness_of(whole, 0).value == approx(whole.findings.judge_bias.value)


@pytest.mark.thorough
def test_a_check_overturns_a_judge_that_is_fooled_and_seldom_one_that_is_not():
    honest, fooled = (validated.simulate(validated.CANDIDATES[n], 12) for n in (1, 5))
    assert honest.passes > 0.8 and fooled.judge_alone_passes == 1 and fooled.passes < 0.2


@pytest.mark.thorough
def test_a_quarter_of_the_work_gives_as_narrow_an_interval_when_three_quarters_are_unchanged():
    def width(size, skips):
        trials = (
            releases.mostly_unchanged(
                Release("r", releases.TEAMS[0], np.random.default_rng(n)), 0.75, size, skips
            )
            for n in range(8)
        )
        return np.mean([trial.gate[0].high - trial.gate[0].low for trial in trials])

    assert width(30, skips=True) < 1.2 * width(120, skips=False)
