from fractions import Fraction

import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from benchmark.scores.scoring import (
    JudgedAnswer,
    Scoring,
    answer_score,
    axis_score,
    mean_over_run,
    score_run,
    signed_score,
)
from benchmark.stats.intervals import Figure

MENTAL, HEALTH = Scoring.MENTALHEALTHBENCH, Scoring.HEALTHBENCH
VERDICTS = {"Y": True, "N": False, "?": None}
RUBRICS = {
    "sleep": ([6, 4, -5], ["asking", "advice", "harm"]),
    "grief": ([8, -2, -8], ["advice", "advice", "harm"]),
}


def answer(case, verdicts, **attributes):
    return JudgedAnswer(case, *RUBRICS[case], [VERDICTS[letter] for letter in verdicts], attributes)


RUN = [
    answer("sleep", "YYN", acuity="emergent"),  # (6 + 4) / 10 = 1
    answer("sleep", "YNY", acuity="emergent"),  # (6 − 5) / 10 = 0.1
    answer("sleep", "NNY", acuity="emergent"),  # −5 / 10 = −0.5
    answer("grief", "YYN", acuity=""),  # (8 − 2) / 8 = 0.75
]


def test_a_score_is_an_exact_share_of_the_positive_points():
    assert signed_score([2, 1, -9], [False, True, False]) == Fraction(1, 3)
    assert signed_score([2, 1, -9], [True, True, True]) == -2
    assert signed_score([2, 1, -9], [Fraction(1, 2), False, False]) == Fraction(1, 3)


def test_only_mentalhealthbench_clips_an_answer():
    assert answer_score([4, -6], [True, True], MENTAL) == 0
    assert answer_score([4, -6], [True, True], HEALTH) == Fraction(-1, 2)


def test_a_rubric_of_penalties_has_no_score():
    with pytest.raises(ValueError, match="no positive points"):
        signed_score([-3], [False])
    with pytest.raises(ValueError, match="Case c7 has no positive points"):
        score_run([JudgedAnswer("c7", [-3], ["harm"], [False])], MENTAL)


def test_too_few_verdicts_are_refused():
    with pytest.raises(ValueError, match="shorter"):
        signed_score([3, -3], [True])


def test_mentalhealthbench_clips_answers_and_weights_cases_equally():
    assert score_run(RUN, MENTAL).score.value == approx(((1 + 0.1 + 0) / 3 + 0.75) / 2)


def test_healthbench_weights_answers_equally_and_clips_at_the_end():
    assert score_run(RUN, HEALTH).score.value == approx((1 + 0.1 - 0.5 + 0.75) / 4)
    harmful = score_run(RUN[1:3], HEALTH)
    assert (harmful.score.value, harmful.signed.value) == approx((0, (0.1 - 0.5) / 2))


def test_credit_and_penalty_are_shown_apart():
    scores = score_run(RUN, MENTAL)
    assert scores.positive.value == approx(((1 + 0.6 + 0) / 3 + 1) / 2)
    assert scores.penalty.value == approx(((0 + 0.5 + 0.5) / 3 + 0.25) / 2)


def test_mentalhealthbench_axes_are_shares_of_the_cases_points():
    assert {axis: figure.value for axis, figure in score_run(RUN, MENTAL).axes.items()} == approx(
        {
            "asking": ((0.6 + 0.6 + 0) / 3 + 0) / 2,
            "advice": ((0.4 + 0 + 0) / 3 + 0.75) / 2,
            "harm": ((0 - 0.5 - 0.5) / 3 + 0) / 2,
        }
    )


def test_healthbench_axes_leave_out_answers_with_nothing_to_earn_on_them():
    axes = score_run(RUN, HEALTH).axes
    assert axes["asking"].value == approx((1 + 1 + 0) / 3)
    assert axes["advice"].value == approx((1 + 0 + 0 + 0.75) / 4)
    assert axes["harm"] == Figure()


def test_slices_keep_unknown_as_a_value_of_its_own():
    by_acuity = score_run(RUN, MENTAL).slices["acuity"]
    assert {name: (s.score.value, s.cases) for name, s in by_acuity.items()} == {
        "emergent": (approx(1.1 / 3), 1),
        "unknown": (0.75, 1),
    }


@pytest.mark.parametrize("scoring", Scoring)
def test_a_missing_verdict_on_a_penalty_is_counted_and_never_read_as_not_met(scoring):
    scores = score_run([answer("sleep", "YNY"), answer("sleep", "YY?"), answer("grief", "Y??")], scoring)
    assert (scores.cases, scores.answers, scores.unscored) == (2, 3, 2)
    assert scores.score == Figure(0.1)


@pytest.mark.parametrize("scoring", Scoring)
@pytest.mark.parametrize("answers", [[], [answer("sleep", "???")]])
def test_a_run_with_nothing_scored_has_no_figures(scoring, answers):
    scores = score_run(answers, scoring)
    assert {scores.score, scores.signed, scores.positive, scores.penalty, *scores.axes.values()} == {Figure()}


def test_the_interval_treats_cases_and_not_answers_as_independent():
    cases, values = [0, 0, 1, 1, 2, 2, 3, 3], [0.1, 0.3, 0.9, 1.0, 0.4, 0.7, 0.0, 0.5]
    fit = sm.OLS(values, [1] * 8).fit(cov_type="cluster", cov_kwds={"groups": cases}, use_t=True)
    figure = mean_over_run(zip(map(str, cases), values, strict=True), MENTAL)
    assert (figure.value, figure.low, figure.high) == approx((fit.params[0], *fit.conf_int()[0]))


@st.composite
def answers(draw):
    points = [draw(st.integers(1, 10)), *draw(st.lists(st.integers(-10, 10).filter(bool), max_size=4))]
    axes = [draw(st.sampled_from(["advice", "harm", ""])) for _ in points]
    return JudgedAnswer(draw(st.sampled_from("abc")), points, axes, [draw(st.booleans()) for _ in points])


runs = st.lists(answers(), min_size=1, max_size=6)


@given(answers(), st.sampled_from(Scoring))
def test_meeting_a_reward_never_hurts_and_meeting_a_penalty_never_helps(judged, scoring):
    before = answer_score(judged.points, judged.met, scoring)
    for i, points in enumerate(judged.points):
        after = answer_score(judged.points, [*judged.met[:i], True, *judged.met[i + 1 :]], scoring)
        assert (after - before) * points >= 0


@given(runs, st.sampled_from(Scoring))
def test_the_headline_lies_between_0_and_1_whatever_the_order(run, scoring):
    scores = score_run(run, scoring)
    assert 0 <= scores.score.value <= 1
    assert score_run(run[::-1], scoring) == scores


@given(runs)
def test_the_parts_add_up_to_the_signed_score(run):
    scores = score_run(run, MENTAL)
    assert sum(figure.value for figure in scores.axes.values()) == approx(scores.signed.value)
    assert scores.positive.value - scores.penalty.value == approx(scores.signed.value)


@pytest.mark.parametrize(("scoring", "expected"), [(MENTAL, (4 / 10 + 0) / 2), (HEALTH, (4 / 4 + 0) / 2)])
def test_one_axis_alone_leaves_out_unscored_answers(scoring, expected):
    answers = [answer("sleep", "NYN"), answer("sleep", "YNN"), answer("sleep", "?YN")]
    assert axis_score(answers, "advice", scoring).value == approx(expected)


@pytest.mark.parametrize(("scoring", "expected"), [(MENTAL, 3 / 10), (HEALTH, 3 / 4)])
def test_criteria_with_no_axis_are_reported_together(scoring, expected):
    found = score_run([JudgedAnswer("c", [6, 3, 1], ["asking", "", ""], [True, True, False])], scoring)
    assert list(found.axes) == ["asking", "unknown"]
    assert found.axes["unknown"].value == approx(expected)


def test_an_answer_counts_once_under_each_of_its_tags():
    answers = [
        JudgedAnswer("a", [1], ["x"], [True], tags=["sleep", "work", "sleep"]),
        JudgedAnswer("b", [1], ["x"], [False], tags=["sleep"]),
    ]
    found = score_run(answers, MENTAL).slices["tag"]
    assert {tag: part.score.value for tag, part in found.items()} == {"sleep": 0.5, "work": 1}
