import krippendorff
import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmark.stats.concordance import change, clustered_alpha, clustered_share
from benchmark.stats.intervals import Figure


def test_alpha_and_its_interval_are_the_jackknife_of_the_reference_librarys():
    rng = np.random.default_rng(3)
    grades = (rng.random((8, 6, 1)) < 0.5) ^ (rng.random((8, 6, 3)) < 0.15)

    def alpha(some):
        return krippendorff.alpha(some.reshape(-1, 3).T.astype(float), level_of_measurement="nominal")

    pseudovalues = [8 * alpha(grades) - 7 * alpha(np.delete(grades, i, axis=0)) for i in range(8)]
    found = clustered_alpha(grades.tolist())
    assert found.value == pytest.approx(alpha(grades))
    assert found.value - found.low == pytest.approx(stats.t.ppf(0.975, 7) * stats.sem(pseudovalues))


def test_thin_data_gives_no_interval_or_no_figure():
    agreed = [[True, True], [False, False]]
    assert clustered_alpha([[[True, True]]] * 9) == Figure()
    assert clustered_alpha([[[True, None], [False]]] * 9) == Figure()
    assert clustered_alpha([agreed] * 9) == Figure(1)
    assert clustered_alpha([agreed] * 3 + [[[True, False]]]).low is None
    assert clustered_share([(3, 4)] * 4 + [(0, 0)]) == Figure(0.75)
    assert clustered_share([]) == Figure()


def test_a_shares_interval_holds_when_errors_come_by_the_answer():
    rng = np.random.default_rng(1)
    hits = rng.binomial(10, rng.beta(1.6, 0.4, (600, 10)))  # the mean is 0.8
    found = [clustered_share([(int(hit), 10) for hit in row]) for row in hits]
    assert np.mean([f.low <= 0.8 <= f.high for f in found]) > 0.92
    low, high = proportion_confint(hits.sum(axis=1), 100, method="wilson")
    assert np.mean((low <= 0.8) & (high >= 0.8)) < 0.8  # as if criteria were independent


def test_a_change_has_newcombes_interval():
    before, after = (
        Figure(k / n, *proportion_confint(k, n, method="wilson")) for k, n in ((48, 80), (56, 70))
    )
    found = change(before, after)
    assert (found.low, found.high) == pytest.approx(
        confint_proportions_2indep(56, 70, 48, 80, method="newcomb")
    )
