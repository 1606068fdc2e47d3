"""For a stratified mean the jackknife is the textbook formula, and two strata give Welch's interval."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchmark.stats.intervals import Figure
from benchmark.stats.jackknife import jackknifed


def mean(totals):
    return totals[..., 0] / totals[..., 1]


def table(*values):
    return np.column_stack([values, np.ones(len(values))])


def test_one_stratum_gives_students_interval():
    values = [0.2, 0.9]
    found = jackknifed(mean, [table(*values)], [7])
    assert (found.low, found.high) == approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_two_equal_strata_give_half_of_welchs_interval_for_their_sum():
    one, other = np.array([0.2, 0.9, 0.4]), np.array([0.1, 0.15, 0.3, 0.2, 0.25])
    welch = stats.ttest_ind(one, -other, equal_var=False).confidence_interval()
    found = jackknifed(mean, [table(*one), table(*other)], [30 / 3, 30 / 5])
    assert (found.low, found.high) == approx((welch.low / 2, welch.high / 2))


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        pytest.param([table(0.25, 0.75), table(0.5)], Figure(0.5), id="a stratum of one"),
        pytest.param([table(0.5, 0.5)], Figure(0.5), id="no answer moves it"),
        pytest.param([np.array([[1.0, 2], [0, 0]])], Figure(0.5), id="a replicate is undefined"),
        pytest.param([np.zeros((3, 2))], Figure(), id="it is undefined"),
    ],
)
def test_there_is_no_interval_without_a_variance(tables, expected):
    assert jackknifed(mean, tables, [1] * len(tables)) == expected
