import math

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.weightstats import DescrStatsW

from benchmark.audits.estimation import Estimate, GradedStratum, corrected_score, domain_mean
from benchmark.stats.intervals import Figure, Mean

# Equal halves of a run. In each, x lies −0.2, 0 and 0.2 from its mean: a sum of squares of 0.08.
# The sums of products with y are 0.2 × 0.2 = 0.04 and 0.2 × 0.2 = 0.04, so λ = 0.08 / 0.16 = 0.5.
STEADY = GradedStratum(50, [0.0, 0.2, 0.4], [0.1, 0.2, 0.3])  # e = 0.1, 0.1, 0.1: variance 0
NOISY = GradedStratum(50, [0.6, 0.8, 1.0], [0.8, 0.0, 1.0])  # e = 0.5, −0.4, 0.5: mean 0.2, variance 0.27


def test_the_corrected_score_step_by_step():
    v = [0.5**2 * (0.25 / 3) / 3, 0.5**2 * 0.27 / 3]  # the floor, 0.25 / 3, replaces the variance of 0
    se = math.sqrt(sum(v) * (6 - 2) / (6 - 2 - 2))
    df = sum(v) ** 2 / (v[0] ** 2 / 2 + v[1] ** 2 / 2)
    theta = 0.5 * 0.6 + 0.5 * 0.1 + 0.5 * 0.2

    found = corrected_score([STEADY, NOISY], judge_mean=0.6)

    assert (found.slope, found.value, found.se, found.df) == approx((0.5, theta, se, df))
    assert found.residual_sd == approx(math.sqrt(0.5 * 0.25 / 3 + 0.5 * 0.27))
    assert (found.this_run.low, found.this_run.high) == approx(stats.t.interval(0.95, df, theta, se))


def test_cases_like_these_add_the_weighted_spread_of_clinicians_scores():
    found = corrected_score([GradedStratum(150, STEADY.judge, STEADY.clinician), NOISY], judge_mean=0.6)
    spread = DescrStatsW([*STEADY.clinician, *NOISY.clinician], weights=[150 / 3] * 3 + [50 / 3] * 3).var
    wider = stats.t.interval(0.95, found.df, found.value, math.sqrt(found.se**2 + spread / 25))
    figure = found.cases_like_these(25)
    assert (figure.low, figure.high) == approx(wider)


def test_the_slope_is_that_of_a_weighted_regression_within_strata():
    random = np.random.default_rng(3)
    sizes, counts = np.array([30, 120, 450]), np.array([14, 9, 20])
    group = np.repeat([0, 1, 2], counts)
    x = random.random(len(group))
    y = 0.6 * x + 0.1 * group + random.normal(0, 0.1, len(group))
    weights = (sizes**2 / (counts * (counts - 1)))[group]
    fit = sm.WLS(y, np.column_stack([x, np.eye(3)[group]]), weights=weights).fit()

    found = corrected_score([GradedStratum(sizes[h], x[group == h], y[group == h]) for h in range(3)], 0.45)

    assert found.slope == approx(fit.params[0])
    assert found.value == approx(fit.predict([0.45, *sizes / 600])[0])


def test_one_stratum_without_the_judge_gives_the_textbook_t_interval():
    y = [0.2, 0.9, 0.4, 0.0, 0.7]
    figure = corrected_score([GradedStratum(99, [1] * 5, y)], 1, slope=0, small_sample_guards=False).this_run
    assert (figure.low, figure.high) == approx(DescrStatsW(y).tconfint_mean())


@pytest.mark.parametrize(
    ("judge", "clinician", "slope"),
    [
        pytest.param([0.0, 0.5, 1.0], [1.0, 0.5, 0.0], 0, id="a contrary judge"),
        pytest.param([0.4, 0.5, 0.6], [0.0, 0.5, 1.0], 1, id="a timid judge"),
        pytest.param([0.1, 0.1, 0.1], [0.0, 0.5, 1.0], 0, id="a constant whose mean is not exact"),
    ],
)
def test_the_slope_stays_between_0_and_1(judge, clinician, slope):
    assert corrected_score([GradedStratum(30, judge, clinician)], 0.5).slope == slope


def test_a_judge_with_no_error_in_the_sample_is_not_declared_exact():
    scores = [i / 10 for i in range(10)]
    found = corrected_score([GradedStratum(100, scores, scores)], 0.37)
    assert (found.value, found.se) == approx((0.37, math.sqrt(0.25 / 10 / 10 * 9 / 7)))


def test_grading_every_answer_leaves_no_doubt_only_if_labels_are_fixed():
    census = [GradedStratum(4, [0.5] * 4, [0, 0, 1, 1])]
    assert corrected_score(census, 0.5, slope=0).se == approx(math.sqrt(1 / 3 / 4))
    assert corrected_score(census, 0.5, slope=0, fixed_labels=True).this_run == Figure(0.5, 0.5, 0.5)


@pytest.mark.parametrize("strata", [[], [STEADY, GradedStratum(10, [], [])]])
def test_a_stratum_with_no_grade_leaves_the_score_not_estimable(strata):
    assert corrected_score(strata, 0.5) is None


@pytest.mark.parametrize("strata", [[NOISY], [STEADY, NOISY, GradedStratum(10, [0.5], [0.5])]])
def test_too_few_grades_for_a_variance_give_an_estimate_alone(strata):
    found = corrected_score(strata, 0.5)
    assert found.this_run == found.cases_like_these(10) == Figure(found.value)


def test_an_enriched_sample_of_a_lenient_judge_still_covers_the_truth():
    random = np.random.default_rng(11)
    y = random.beta(2, 2, 3000)
    x = np.clip(y + random.normal(0.1, 0.25, 3000), 0, 1)
    strata = [np.flatnonzero(members) for members in (x <= 0.2, x >= 0.8, (x > 0.2) & (x < 0.8))]

    def audit():
        drawn = [(len(members), random.choice(members, 40, replace=False)) for members in strata]
        return corrected_score([GradedStratum(size, x[i], y[i]) for size, i in drawn], x.mean()).this_run

    figures = [audit() for _ in range(500)]
    assert np.mean([figure.value for figure in figures]) == approx(y.mean(), abs=0.003)
    assert 0.93 <= np.mean([figure.low <= y.mean() <= figure.high for figure in figures]) <= 0.98


def test_the_slope_comes_from_the_strata_in_which_the_judge_varies():
    flat, lone = GradedStratum(50, [0.5] * 3, [0.0, 0.5, 1.0]), GradedStratum(50, [0.9], [0.1])
    assert corrected_score([STEADY, flat], 0.5).slope == approx(0.5)
    assert corrected_score([STEADY, lone], 0.5).slope == approx(0.5)


def test_a_stratum_of_two_weighs_in_the_slope_by_its_own_size():
    # Weights are 1 / (n (n − 1)). This pair has a sum of squares of 0.5, and of products 0.4.
    pair = GradedStratum(50, [0.0, 1.0], [0.1, 0.9])
    assert corrected_score([STEADY, pair], 0.5).slope == approx((0.04 / 6 + 0.4 / 2) / (0.08 / 6 + 0.5 / 2))


def test_fitting_the_slope_takes_three_spare_answers_and_a_fixed_one_takes_one():
    y = [0.0, 1.0, 1.0, 0.0]
    assert corrected_score([GradedStratum(99, [0.5] * 4, y)], 0.5).se == approx(stats.sem(y) * math.sqrt(3))
    assert corrected_score([GradedStratum(99, [0.5] * 2, y[:2])], 0.5, slope=0).se == approx(0.5)


def test_a_part_graded_stratum_is_corrected_for_its_finite_size_if_labels_are_fixed():
    y = [0.0, 1.0, 1.0, 0.0]
    found = corrected_score([GradedStratum(16, [0.5] * 4, y)], 0.5, slope=0, fixed_labels=True)
    assert found.se == approx(stats.sem(y) * math.sqrt(1 - 4 / 16))


def test_cases_like_these_need_more_than_one_independent_case():
    found = Estimate(0.5, slope=1, se=0.3, df=20, clinician_variance=0.32)
    assert found.cases_like_these(40, effective=1) == Figure(0.5)
    assert found.cases_like_these(40, effective=2).high == approx(stats.t.interval(0.95, 1, 0.5, 0.5)[1])


def test_a_domains_mean_step_by_step():
    # Weights of 10 and 20 give the mean (10 × (0 + 4) + 20 × (1 + 3 + 5 + 9)) / 100 = 4. The domain is
    # 100 of 140, and an answer outside it has the error 0.
    errors = [np.array([-4, 0, 0, 0]) * 1.4, np.array([-3, -1, 1, 5, 0]) * 1.4]
    v = [(40 / 140) ** 2 * stats.sem(errors[0]) ** 2, (100 / 140) ** 2 * stats.sem(errors[1]) ** 2]
    se = math.sqrt(sum(v) * 7 / 5 * 6 / 5)  # 7 spare answers, of which 6 are in the domain
    df = sum(v) ** 2 / (v[0] ** 2 / 3 + v[1] ** 2 / 4)

    found = domain_mean([40, 100], [[0, 4, None, None], [1, 3, 5, 9, None]])

    assert (found.value, found.se, found.df) == approx((4, se, df))


def test_a_small_domain_has_its_own_degrees_of_freedom():
    assert domain_mean([90], [[0, 1, *[None] * 7]]).df == 1


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        pytest.param([[0.5, 1, 0], []], Mean(), id="an ungraded stratum"),
        pytest.param([[None] * 3, [None] * 3], Mean(), id="nothing inside"),
        pytest.param([[0.5, None, None], [None] * 3], Mean(0.5), id="one answer inside"),
        pytest.param([[0, 0.5, 1, 0.5], [0.5]], Mean(0.5), id="a stratum of one"),
    ],
)
def test_a_domain_claims_no_more_than_its_answers_support(values, expected):
    assert domain_mean([12, 12], values) == expected
