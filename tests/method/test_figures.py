import pytest
from pytest import approx
from statsmodels.stats.proportion import proportion_confint

from benchmark.figures import Figure, t_interval, wilson_interval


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
