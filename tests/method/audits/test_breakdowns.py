import math
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.metrics import f1_score
from statsmodels.stats.proportion import proportion_confint

from benchmark.audits import sample_size
from benchmark.audits.breakdowns import Breakdowns, FrameSlice, weighted_slope
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.audits.sampling import Allocation, Stratum
from benchmark.stats.agreement import ComparedStratum, Comparison, Metric, korn_graubard, pairwise_f1
from benchmark.stats.ceiling import Ceiling, against_ceiling
from benchmark.stats.intervals import Figure


def graded(chance, count, graders):
    truths = [[chance.random() < 0.6 for _ in range(3)] for _ in range(count)]
    return [
        Comparison(
            [t != (chance.random() < 0.2) for t in truth],
            [[t != (chance.random() < 0.1) for t in truth] for _ in range(graders)],
        )
        for truth in truths
    ]


def test_the_ceiling_is_two_of_scikit_learns_weighted_macro_f1s():
    chance = random.Random(1)
    strata = [
        ComparedStratum(100, graded(chance, 10, 2) + graded(chance, 7, 1)),
        ComparedStratum(40, graded(chance, 20, 2)),
    ]
    rows = [
        (v, a, b, w)
        for s, w in zip(strata, (10, 2), strict=True)
        for c in s.answers
        if len(c.clinicians) == 2
        for v, a, b in zip(c.judge, *c.clinicians, strict=True)
    ]
    verdicts, one, other, weights = zip(*rows, strict=True)
    judge, clinicians = (
        f1_score(one + other, said, average="macro", sample_weight=weights * 2)
        for said in (verdicts * 2, other + one)
    )
    found = against_ceiling(strata)
    assert (found.answers, found.judge, found.clinicians, found.gap.value) == pytest.approx(
        (30, judge, clinicians, judge - clinicians)
    )
    assert against_ceiling([strata[0], ComparedStratum(5, graded(chance, 5, 1))]) == Ceiling(10)


def test_a_judge_is_within_the_margin_only_if_its_whole_interval_is():
    gaps = (Figure(0, -0.04, 0.04), Figure(0, -0.06, 0.06), Figure(-0.1, -0.14, -0.06), Figure(0.2))
    assert [Ceiling(50, gap=gap).standing() for gap in gaps] == ["within", "undecided", "worse", "undecided"]


def test_pairwise_f1_counts_each_label_once():
    chance = random.Random(2)
    answers = graded(chance, 9, 1) + graded(chance, 9, 3)
    pairs = [
        (grade, verdict)
        for a in answers
        for row in a.clinicians
        for verdict, grade in zip(a.judge, row, strict=True)
    ]
    assert pairwise_f1(answers) == pytest.approx(f1_score(*zip(*pairs, strict=True), average="macro"))
    assert pairwise_f1([]) is None


@pytest.mark.parametrize("successes", [0, 17, 20])
def test_korn_graubard_limits_are_clopper_pearsons_at_the_effective_size(successes):
    found = korn_graubard(Metric(Figure(successes / 20, 0, 1), effective_n=20))
    assert (found.low, found.high) == pytest.approx(proportion_confint(successes, 20, method="beta"))


def test_the_slope_is_statsmodels_weighted_least_squares():
    chance = random.Random(3)
    points = [[(x := chance.random(), 2 * x + chance.random()) for _ in range(n)] for n in (10, 20)]
    x, y = np.array(points[0] + points[1]).T
    expected = sm.WLS(y, sm.add_constant(x), weights=[9] * 10 + [1] * 20).fit().params[1]
    found = weighted_slope([90, 20], points)
    assert found.low < found.value == pytest.approx(expected)
    assert weighted_slope([9], [[(1, 0), (1, 1)]]) == Figure()


def answer(judge, clinician, persona, scale=1, grader="a"):
    return SampledAnswer(
        [1], [[judge]], [[clinician]], Fraction(scale), {"persona": persona}, graders=[grader]
    )


def test_a_slice_and_a_clinicians_severity_step_by_step():
    strata = [
        SampledStratum(
            "one",
            30,
            [
                answer(True, False, "teen"),
                answer(True, True, "teen", grader="b"),
                answer(True, True, "adult"),
            ],
        ),
        SampledStratum("two", 10, [answer(False, True, "teen", grader="b"), answer(False, False, "adult")]),
    ]
    parts = Breakdowns(strata, "mentalhealthbench", slope=0.5)
    # Residuals -0.5 and 0.5 at weight 10, and 1 at weight 5, have the mean 0.2.
    found = parts.slice_score("persona", "teen", FrameSlice(0.8))
    assert (found.graded, found.corrected, found.bias) == (
        3,
        Figure(pytest.approx(0.6)),
        Figure(pytest.approx(0.2)),
    )
    assert parts.slice_score("persona", "nobody", FrameSlice(0.8)).corrected == Figure()
    assert parts.severity("a") == (Figure(pytest.approx(-10 / 25)), 3)
    assert parts.severity("b") == (Figure(pytest.approx(5 / 15)), 2)


def on_axes(points, grades, acuity="emergent", scale=1):
    """The first two criteria are on the urgency axis. The judge says that everything is met."""
    axes = ["urgency", "urgency", "empathy"]
    return SampledAnswer(points, [[True] * 3], grades, Fraction(scale), {"acuity": acuity}, axes)


AXES = [
    SampledStratum(
        "one",
        30,
        [
            on_axes([4, -2, 6], [[True, True, True]]),
            on_axes([4, -2, 6], [[True, False, True], [False, False, False]]),
            on_axes([4, -2, 6], [[True, False, True]], "non_acute"),
        ],
    ),
    SampledStratum(
        "two", 10, [on_axes([-3, -2, 5], [[True, False, True]]), on_axes([5, 5, 10], [[None, False, False]])]
    ),
]


def axis_score(strata, scoring, axis="urgency", scale=1):
    return Breakdowns(strata, scoring, 1).axis_score(axis, "acuity", "emergent", FrameSlice(0.9, scale))


def test_under_mentalhealthbench_an_axis_is_over_the_cases_points_and_may_be_negative():
    expected = np.average([2 / 10, 2 / 10, -3 / 5, 5 / 20], weights=[10, 10, 5, 5])
    assert axis_score(AXES, "mentalhealthbench") == (Figure(pytest.approx(expected)), 4)
    harmful = [SampledStratum("one", 9, AXES[1].answers[:1])]
    assert axis_score(harmful, "mentalhealthbench") == (Figure(pytest.approx(-0.6)), 1)


def test_under_healthbench_an_axis_is_over_its_own_points_where_it_has_any():
    expected = np.average([2 / 4, 2 / 4, 5 / 10], weights=[10, 10, 5])
    assert axis_score(AXES, "healthbench") == (Figure(pytest.approx(expected)), 3)
    assert axis_score(AXES, "healthbench", "absent") == (Figure(), 0)


@pytest.mark.parametrize(("harmful", "expected"), [(1, (3 - 2) / 4), (3, 0)])
def test_under_healthbench_an_axis_is_clipped_after_its_mean_is_taken(harmful, expected):
    good, bad = (on_axes([4, -8, 6], [[met, not met, True]]) for met in (True, False))  # 1 and −2
    strata = [SampledStratum("one", 9, [good] * 3 + [bad] * harmful)]
    assert axis_score(strata, "healthbench")[0].value == pytest.approx(expected)


def test_an_axis_counts_a_slices_cases_equally():
    # One case has three answers at 0.4, and the other has one at 0.
    answers = [on_axes([4, -2, 6], [[True, False, True]])] * 3 + [on_axes([4, -2, 6], [[False] * 3], scale=3)]
    found, _ = axis_score([SampledStratum("one", 4, answers)], "mentalhealthbench", scale=6 / 4)
    assert found.value == pytest.approx(0.2)


def test_the_planner_starts_from_the_textbook_size_and_says_what_cannot_be_had():
    whole = [Stratum("rest", Fraction(0), (None,) * 4860)]
    for spread in (0.39, 0.255):
        textbook = math.ceil((1.96 * spread / 0.03) ** 2)  # 650 and 278
        assert textbook <= sample_size.size_for(whole, 0.03, Allocation.PRECISION, spread) <= textbook + 6
    small = [Stratum("rest", Fraction(0), (None,) * 100)]
    assert sample_size.size_for(small, 0.03, Allocation.REVIEW) is None
    assert sample_size.half_width(small, 100, Allocation.REVIEW) == pytest.approx(
        1.984 * 0.039 * math.sqrt(99 / 97), rel=1e-3
    )
    assert sample_size.half_width(small, 29, Allocation.REVIEW) is None


@pytest.mark.parametrize(("longest", "slope"), [(199, None), (200, 1), (400, 0.5)])
def test_length_bias_is_given_only_where_the_lengths_span_a_doubling(longest, slope):
    right, too_kind = (
        replace(answer(True, met, "adult"), length=n) for met, n in ((True, 100), (False, longest))
    )
    parts = Breakdowns([SampledStratum("all", 9, [right, too_kind])], "mentalhealthbench", slope=1)
    assert parts.length_bias(0).value == pytest.approx(slope)


def teens(*answers, scoring="mentalhealthbench", slope=0.5, frame=(0.8,), **options):
    parts = Breakdowns([SampledStratum("all", 90, answers)], scoring, slope, **options)
    return parts.slice_score("persona", "teen", FrameSlice(*frame))


def test_a_slice_leans_on_the_judges_mean_over_its_whole_frame():
    # The judge's mean is 0.8 / 2. The residuals are 0.5 and -0.5, times a scale of 3 or 1, over 2.
    found = teens(answer(True, True, "teen", scale=3), answer(True, False, "teen"), frame=(0.8, 2))
    assert (found.judge, found.corrected.value) == pytest.approx((0.4, 0.5 * 0.4 + (0.75 - 0.25) / 2))


def test_a_slice_with_no_judge_is_the_clinicians_mean():
    answers = [replace(answer(True, met, "teen"), verdicts=[]) for met in (True, False)]
    for is_sample in (True, False):
        found = teens(*answers, slope=None, frame=(None,), is_sample=is_sample)
        assert (found.judge, found.corrected, found.bias) == (None, Figure(0.5), Figure())


def test_a_slice_of_answers_that_nobody_drew_describes_only_them():
    found = teens(
        answer(True, True, "teen"), answer(False, True, "teen"), answer(True, True, "adult"), is_sample=False
    )
    assert (found.judge, found.corrected, found.bias) == (0.5, Figure(1), Figure(-0.5))


def test_under_healthbench_a_slices_score_is_clipped_and_a_difference_is_not():
    harm = SampledAnswer([1, -2], [[False, True]], [[False, True]], attributes={"persona": "teen"})
    alone = teens(harm, scoring="healthbench", frame=(-2,))
    assert (alone.judge, alone.corrected.value, alone.mean.value) == (0, 0, -2)
    pair = teens(replace(harm, baseline=answer(True, True, "teen")), scoring="healthbench", frame=(-3,))
    assert (pair.judge, pair.corrected.value) == (-3, -3)


def test_answers_without_a_label_are_the_unknown_slice():
    parts = Breakdowns([SampledStratum("all", 9, [answer(True, True, "")])], "mentalhealthbench", 0)
    assert parts.slice_score("persona", "unknown", FrameSlice(1)).graded == 1


@pytest.mark.parametrize(("sizes", "has_interval"), [((28, 2), True), ((27, 2), False), ((40, 1), False)])
def test_a_part_has_an_interval_from_30_answers_with_2_in_every_stratum(sizes, has_interval):
    strata = [
        SampledStratum("s", 99, [answer(n % 3 > 0, n % 2 > 0, "teen") for n in range(size)]) for size in sizes
    ]
    parts = Breakdowns(strata, "mentalhealthbench", 0.5)
    figures = (
        parts.slice_score("persona", "teen", FrameSlice(0.5)).corrected,
        parts.agreement(0, lambda *_: True)[0].sensitivity.figure,
    )
    assert [figure.low is not None for figure in figures] == [has_interval] * 2


def test_length_bias_counts_an_empty_answer_as_one_character_and_needs_every_stratum():
    right, too_kind = (replace(answer(True, met, "adult"), length=n) for met, n in ((True, 0), (False, 2)))
    whole = SampledStratum("all", 9, [right, too_kind])
    ungraded = SampledStratum("rest", 9, [replace(right, grades=[])])
    assert Breakdowns([whole], "mentalhealthbench", 1).length_bias(0).value == pytest.approx(1)
    assert Breakdowns([whole, ungraded], "mentalhealthbench", None).length_bias(0) == Figure()


def test_rounding_gives_no_slope_to_points_with_one_x():
    assert weighted_slope([7], [[(0.1, 0), (0.1, 1), (0.1, 0.3)]]) == Figure()


@pytest.mark.parametrize(("slope", "judge_mean", "expected"), [(0, 0.8, 1), (0.5, 0, 0.5)])
def test_a_slope_or_a_judges_mean_of_zero_counts_as_zero(slope, judge_mean, expected):
    assert teens(answer(True, True, "teen"), slope=slope, frame=(judge_mean,)).corrected.value == expected
