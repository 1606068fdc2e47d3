"""A shared criterion's rate in one run, and its change between two, against statsmodels and by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from benchmark.scores.criteria import Observation, changes, met_rate, worst_of
from tests.perf import shared_criteria as simulation

MET = {"y": True, "n": False, "?": None}


def run(text, family=1):
    """A word for each case, and a letter for each of its answers."""
    return [
        Observation(str(n), MET[letter], str(n - n % family) if n % family else "")
        for n, word in enumerate(text.split())
        for letter in word
    ]


def paired(fell, rose, same):
    return run("y " * fell + "n " * rose + "y " * same), run("n " * fell + "y " * rose + "y " * same)


def limits(figure):
    return pytest.approx((figure.low, figure.high))


@pytest.mark.parametrize(("met", "cases"), [(0, 1), (0, 20), (3, 10), (12, 12)])
def test_the_limits_are_clopper_and_pearsons(met, cases):
    figure = met_rate(run("y " * met + "n " * (cases - met))).figure
    assert proportion_confint(met, cases, method="beta") == limits(figure)


def test_more_answers_to_the_same_cases_and_variants_of_them_narrow_nothing():
    expected = proportion_confint(1, 3, method="beta")
    assert expected == limits(met_rate(run("yyyy nnnn nnnn")).figure)
    assert expected == limits(met_rate(run("y y n n n n", family=2)).figure)


def test_cases_count_equally_and_a_missing_verdict_is_only_in_the_bounds():
    rate = met_rate(run("yyyn n y? ?"))
    assert (rate.cases, rate.answers, rate.met, rate.missing) == (3, 6, 4, 2)
    assert rate.figure.value == pytest.approx((0.75 + 0 + 1) / 3)
    assert rate.bounds == pytest.approx(((0.75 + 0 + 0.5 + 0) / 4, (0.75 + 0 + 1 + 1) / 4))
    assert met_rate(run("? ?")).figure.value is None


def test_a_criterion_that_a_rubric_repeats_takes_its_worst_verdict():
    assert [worst_of(each, True) for each in ([False, True], [None, True], [False, None])] == [
        True,
        True,
        None,
    ]
    assert [worst_of(each, False) for each in ([True, False], [True, True], [True, None])] == [
        False,
        True,
        None,
    ]


def test_a_change_has_the_t_interval_of_its_cases_and_two_more():
    (change,) = changes([paired(9, 2, 29)])
    assert change.figure.value == pytest.approx(-7 / 40)
    assert DescrStatsW([-1] * 10 + [1] * 3 + [0] * 29).tconfint_mean() == limits(change.figure)


@given(st.integers(0, 25), st.integers(0, 25), st.integers(6, 40))
def test_no_change_is_surer_than_mcnemars_exact_test(fell, rose, same):
    (change,) = changes([paired(fell, rose, same)])
    assert change.p_value >= mcnemar([[same, fell], [rose, 0]], exact=True).pvalue - 1e-12
    assert change.figure.low <= change.figure.value <= change.figure.high


def test_five_cases_that_all_fall_are_what_a_coin_can_do():
    assert [changes([paired(n, 0, 0)])[0].is_clear for n in (5, 6)] == [False, True]


def test_holms_rule_covers_every_criterion_that_has_cases_enough_to_test():
    counts = [(12, 0, 0), (7, 0, 0), (6, 0, 0), (1, 1, 9)]
    exact = [mcnemar([[same, fell], [rose, 0]], exact=True).pvalue for fell, rose, same in counts]
    *found, too_few = changes([paired(*one) for one in [*counts, (5, 0, 0)]])
    assert too_few.p_value is None
    assert [one.p_value for one in found] == pytest.approx(multipletests(exact, method="holm")[1])
    assert [one.is_clear for one in found] == [True, True, False, False]


def test_missing_verdicts_bound_a_change_and_can_undo_it():
    (change,) = changes([(run("n " * 8 + "y " * 9), run("y " * 8 + "? " * 9))])
    assert (change.figure.value, change.missing, change.is_clear) == (1, 9, True)
    assert change.bounds == pytest.approx((-1 / 17, 8 / 17))
    assert change.could_reverse


@pytest.mark.thorough
def test_the_intervals_hold_the_truth_and_false_alarms_are_rare():
    random = np.random.default_rng(1)
    assert simulation.rate_coverage(random, 400, 10, 0.2, answers=4, family=4) > 0.93
    assert simulation.change_coverage(random, 400, 20, (0.8, 0.4), answers=(1, 4)) > 0.93
    false_alarms, planted = simulation.alarms(random, 100, 60, (1, 1), planted=(0.8, 0.4))
    assert false_alarms <= 0.05
    assert planted > 0.9
