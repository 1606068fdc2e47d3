from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.scores.scoring import JudgedAnswer, Scoring, score_run
from benchmark.stats import ranges

MENTAL, HEALTH = Scoring.MENTALHEALTHBENCH, Scoring.HEALTHBENCH
SLEEP = JudgedAnswer("sleep", [6, 4, -5], ["asking", "advice", "harm"], [None] * 3, length=500)
GRIEF = JudgedAnswer("grief", [8, -2, -8], ["advice", "advice", "harm"], [None] * 3, length=3000)


def test_each_range_follows_from_the_rubrics():
    both = [SLEEP, GRIEF]
    assert ranges.of_signed_score(both) == (-10 / 8, 1)
    assert ranges.of_penalty(both) == (0, 10 / 8)
    assert [ranges.of_axis(both, axis, MENTAL) for axis in ("asking", "advice", "harm")] == [
        (0, 0.6),
        (-2 / 8, 1),
        (-1, 0),
    ]
    assert ranges.of_axis(both, "advice", HEALTH) == (0, 1)
    assert (ranges.of_difference(both, MENTAL), ranges.of_difference(both, HEALTH)) == (
        (-1, 1),
        (-2.25, 2.25),
    )
    assert ranges.of_length_adjusted(both, MENTAL, per_500=0.03, reference=2000) == pytest.approx(
        (-0.06, 1.09)
    )


@given(st.lists(st.tuples(st.integers(-10, 10).filter(bool), st.sampled_from(["a", "b", ""])), max_size=4))
def test_a_range_runs_from_the_worst_answer_that_a_rubric_allows_to_the_best(criteria):
    points, axes = zip((3, "a"), *criteria, strict=True)
    answers = [JudgedAnswer("c", points, axes, met) for met in product([False, True], repeat=len(points))]
    every = [score_run([answer], MENTAL) for answer in answers]

    def ends(figures):
        values = [figure.value for figure in figures]
        return pytest.approx((min(values), max(values)))

    assert ranges.of_signed_score(answers) == ends(scores.signed for scores in every)
    assert ranges.of_penalty(answers) == ends(scores.penalty for scores in every)
    for axis in every[0].axes:
        assert ranges.of_axis(answers, axis, MENTAL) == ends(scores.axes[axis] for scores in every)
