import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from benchmark.stats.multiplicity import holm


@pytest.mark.parametrize(
    "p_values",
    [
        [0.03],
        [0.04, 0.01, 0.03],
        [0.02, 0.02, 0.02],
        [1, 0, 0.6],
        list(np.random.default_rng(1).random(20) ** 4),
    ],
    ids=["one", "unsorted", "tied", "capped", "many"],
)
def test_adjusted_p_values_match_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_no_question_needs_no_adjustment():
    assert holm([]) == []
