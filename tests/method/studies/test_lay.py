import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmark.stats.intervals import Figure
from benchmark.studies.lay import Aligned, Part, Weight, association, overlap, weights

EXPERTS = [Weight(6, "ask"), Weight(-4, "harm")]
HALF = Aligned("a", [Weight(3), Weight(9, "tone")], EXPERTS, same=[(0, 0)])


def values(shares):
    return [figure.value for figure in shares.parts.values()]


def test_the_manuals_example():
    found = overlap([HALF])
    assert values(found.overall) == pytest.approx([0.425, 0.2, 0.375, 0])
    assert {axis: values(shares) for axis, shares in found.axes.items()} == {
        "ask": [1, 0, 0, 0],
        "harm": [0, 1, 0, 0],
        "tone": [0, 0, 1, 0],
    }
    assert found.overall.parts[Part.AGREES].low is None


def test_a_contradiction_outranks_agreement_and_a_criterion_counts_once():
    pair = Aligned("a", [Weight(5), Weight(-5)], EXPERTS, same=[(0, 0), (0, 1)], contradictory=[(1, 0)])
    assert weights(pair) == {
        ("ask", Part.AGREES): Fraction(1, 8),
        ("harm", Part.AGREES): Fraction(1, 8) + Fraction(2, 10),
        ("ask", Part.CONTRADICTORY): Fraction(1, 4) + Fraction(3, 10),
    }


def test_cases_count_equally_and_the_interval_is_over_them():
    def pair(case, same):
        return Aligned(case, [Weight(1, "ask")], EXPERTS, same)

    found = overlap([HALF, pair("b", [(0, 0)]), pair("b", []), pair("c", [(0, 0), (0, 1)])])
    by_case = [0.425, (0.8 + 0) / 2, 1]
    agrees = found.overall.parts[Part.AGREES]
    assert found.overall.cases == 3 and found.axes["tone"].cases == 1
    assert (agrees.low, agrees.high) == pytest.approx(stats.ttest_1samp(by_case, 0).confidence_interval())
    assert found.overall.parts[Part.CONTRADICTORY] == Figure(0)


def test_nothing_aligned_is_not_estimable():
    assert values(overlap([]).overall) == [None] * 4


RUBRICS = st.lists(st.builds(Weight, st.integers(-10, 10).filter(bool), st.sampled_from("ab")), min_size=1)


@given(RUBRICS, RUBRICS, st.data())
def test_weights_add_up_and_do_not_depend_on_a_rubrics_scale(lay, experts, data):
    links = st.lists(st.tuples(st.integers(0, len(lay) - 1), st.integers(0, len(experts) - 1)))
    same, against = data.draw(links), data.draw(links)
    found = weights(Aligned("a", lay, experts, same, against))
    assert sum(found.values()) == 1
    assert found == weights(Aligned("a", [Weight(3 * p, axis) for p, axis in lay], experts, same, against))


def test_the_association_is_pearsons_with_whole_cases_left_out():
    random = np.random.default_rng(1)
    x, cases = random.integers(1, 6, 16), np.repeat(np.arange(8), 2)
    y = x / 10 + random.random(16) / 2
    r = stats.pearsonr(x, y).statistic
    left_out = [math.atanh(stats.pearsonr(x[cases != c], y[cases != c]).statistic) for c in range(8)]
    margin = stats.t.ppf(0.975, 7) * math.sqrt(7 * np.var(left_out))
    found = association(zip(map(str, cases), x, y, strict=True))
    assert (found.value, found.low, found.high) == pytest.approx(
        (r, math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin))
    )


def test_an_association_needs_three_cases_and_some_spread():
    assert association([("a", 1, 0), ("a", 2, 0.3), ("b", 5, 1)]) == Figure()
    assert association([(case, 3.3, n / 7) for n, case in enumerate("abcd")]) == Figure()
    perfect = association([(case, n, n / 7) for n, case in enumerate("abcd")])
    assert perfect.value == pytest.approx(1) and perfect.low is None
