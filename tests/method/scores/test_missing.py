from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from benchmark.scores.missing import Expected, filled_in
from benchmark.scores.scoring import Scoring, Slice, score_run
from benchmark.stats.intervals import Figure
from tests.method.scores.test_scoring import HEALTH, MENTAL, RUBRICS, answer

# "sleep" has 6, 4 and -5 points, and "grief" 8, -2 and -8.
RUN = [
    answer("sleep", "YYN", acuity="non_acute"),  # 1
    answer("sleep", "Y??", acuity="non_acute"),  # 0.1 to 1
    answer("sleep", "???", acuity="non_acute"),  # -0.5 to 1
    answer("grief", "???", acuity="emergent"),  # -1.25 to 1
]


def test_only_the_missing_verdicts_are_filled_in():
    assert filled_in(answer("grief", "?Y?"), True).met == [True, True, False]
    assert filled_in(answer("grief", "?N?"), False).met == [False, False, True]


def test_a_case_that_lost_some_answers_keeps_its_weight_under_each_rule():
    assert Expected(RUN, MENTAL).bounds == approx((((1 + 0.1 + 0) / 3 + 0) / 2, 1))
    assert Expected(RUN[:3], HEALTH).bounds == approx(((1 + 0.1 - 0.5) / 3, 1))
    assert Expected([*RUN, *RUN[:1] * 4], HEALTH).bounds == approx(((5 + 0.1 - 0.5 - 1.25) / 8, 1))
    assert Expected(RUN, HEALTH).bounds == (0, 1)  # the mean is clipped, once
    assert Expected([], MENTAL).bounds is None


def test_a_difference_is_bounded_by_ones_best_against_the_others_worst():
    before = Expected([answer("sleep", "Y?N"), answer("grief", "YYN")], MENTAL)  # 0.6 to 1, and 0.75
    after = Expected([answer("sleep", "YYN"), answer("grief", "???")], MENTAL)  # 1, and 0 to 1
    assert after.bounds_less(before) == approx(((0 - 0.75) / 2, (0.4 + 0.25) / 2))


def test_a_slice_with_nothing_scored_stays_and_nothing_else_changes():
    unscored, never_given = score_run(RUN, MENTAL), score_run(RUN[:3], MENTAL, RUN[3:])
    assert (
        unscored.slices["acuity"]["emergent"]
        == never_given.slices["acuity"]["emergent"]
        == Slice(Figure(), 0)
    )
    assert (never_given.cases, never_given.answers, never_given.score) == (1, 3, Figure(1))


def completions(one):
    options = [(False, True) if met is None else (met,) for met in one.met]
    return [replace(one, met=met) for met in product(*options)]


@pytest.mark.parametrize("scoring", Scoring)
@given(
    st.lists(
        st.builds(answer, st.sampled_from(list(RUBRICS)), st.text("YN?", min_size=3, max_size=3)),
        min_size=1,
        max_size=4,
    ).filter(lambda run: sum(one.met.count(None) for one in run) <= 5)
)
def test_the_bounds_are_the_least_and_the_most_of_every_way_to_complete_the_run(scoring, run):
    every = [score_run(whole, scoring) for whole in product(*map(completions, run))]
    scores, advice = [found.score.value for found in every], [found.axes["advice"].value for found in every]
    assert Expected(run, scoring).bounds == approx((min(scores), max(scores)))
    assert Expected(run, scoring).axis_bounds("advice") == approx((min(advice), max(advice)))
