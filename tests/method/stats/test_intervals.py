import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from benchmark.stats.intervals import Figure, Mean, t_interval, wilson_interval


@pytest.mark.parametrize("p", [0, 0.03, 0.5, 0.91, 1])
@pytest.mark.parametrize("n", [0.7, 12.4, 3000])
def test_wilson_limits_match_statsmodels_and_hold_the_estimate(p, n):
    figure = wilson_interval(p, n)
    assert (figure.low, figure.high) == approx(proportion_confint(p * n, n, method="wilson"), abs=1e-7)
    assert 0 <= figure.low <= p <= figure.high <= 1


@pytest.mark.parametrize(("df", "tabled"), [(1, 12.706), (10, 2.228), (120, 1.980)])
def test_t_limits_match_the_printed_table(df, tabled):
    figure = t_interval(3, 1, df)
    assert (figure.low, figure.high) == approx((3 - tabled, 3 + tabled), abs=5e-4)


def test_clipping_keeps_what_is_unknown_unknown():
    assert Figure(0.4, -0.2, 1.1).clipped() == Figure(0.4, 0, 1)
    assert Figure(-0.1).clipped() == Figure(0, None, None)


ONE, OTHER = [0.2, 0.9, 0.4, 0.0, 0.7], [0.8, 0.7, 0.9, 0.75, 0.6, 0.95, 0.85, 0.7]


def mean_of(values):
    return Mean(sum(values) / len(values), stats.sem(values), len(values) - 1)


@pytest.mark.parametrize("known", [0, 0.44, 0.9])
def test_a_mean_is_tested_as_in_scipys_t_test(known):
    expected = stats.ttest_1samp(ONE, known).pvalue
    assert mean_of(ONE).plus(-known).p_value == approx(expected)
    assert mean_of(ONE).taken_from(known).p_value == approx(expected)


@pytest.mark.parametrize("alpha", [0.05, 0.0125])
def test_the_difference_of_independent_means_is_welchs(alpha):
    found, expected = mean_of(ONE).less(mean_of(OTHER)), stats.ttest_ind(ONE, OTHER, equal_var=False)
    assert (found.value / found.se, found.df, found.p_value) == approx(
        (expected.statistic, expected.df, expected.pvalue)
    )
    assert (found.figure(alpha).low, found.figure(alpha).high) == approx(
        expected.confidence_interval(1 - alpha)
    )


def test_a_difference_knows_no_more_than_its_weaker_side():
    assert mean_of(ONE).less(Mean()) == Mean().less(mean_of(ONE)) == Mean()
    assert mean_of(ONE).less(Mean(0.4)).figure() == Figure(approx(0.04))


@pytest.mark.parametrize("mean", [Mean(), Mean(0.4), Mean(0.4, 0, 9)])
def test_a_mean_without_an_error_is_not_tested(mean):
    assert mean.p_value is None
