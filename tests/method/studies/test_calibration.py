import krippendorff
import numpy as np
import pytest
from scipy import stats

from benchmark.stats.intervals import Figure
from benchmark.studies.calibration import agreement


@pytest.mark.parametrize("unsure", [0, 0.3])
def test_agreement_is_the_reference_librarys_alpha_with_each_cannot_tell_a_category_of_its_own(unsure):
    rng = np.random.default_rng(5)
    grades = (rng.random((8, 6, 1)) < 0.5) ^ (rng.random((8, 6, 3)) < 0.15)
    is_unsure = rng.random(grades.shape) < unsure
    coded = np.where(is_unsure, 2 + np.arange(grades.size).reshape(grades.shape), grades)

    def alpha(some):
        return krippendorff.alpha(some.reshape(-1, 3).T.astype(float), level_of_measurement="nominal")

    pseudovalues = [8 * alpha(coded) - 7 * alpha(np.delete(coded, i, axis=0)) for i in range(8)]
    found = agreement(np.where(is_unsure, None, grades.astype(object)).tolist())
    assert found.value == pytest.approx(alpha(coded))
    assert found.value - found.low == pytest.approx(stats.t.ppf(0.975, 7) * stats.sem(pseudovalues))


def test_nothing_to_compare_gives_no_figure_and_cannot_tell_throughout_is_no_agreement():
    assert agreement([]) == agreement([[[True]]] * 9) == agreement([[[True, True]]] * 9) == Figure()
    assert agreement([[[None, None]]] * 9) == Figure(0)
