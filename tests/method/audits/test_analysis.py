import math
from dataclasses import astuple, replace

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

from benchmark.audits.analysis import Analysis, DrawnStratum, Marks
from benchmark.audits.design import Design, Frame
from benchmark.scores.scoring import Scoring
from benchmark.stats.intervals import Figure
from tests.population.rows import frame_row

POINTS = (6, 4, -5)
GRADES = {"Y": True, "N": False, "?": None}
SCORES = {"YYN": 1, "YNN": 0.6, "NYN": 0.4, "YNY": 0.1, "NNY": 0}
PLAIN = Design(("run",), ("judge",), Scoring.MENTALHEALTHBENCH, "seed", rules=())
PAIRED = {"runs": ("run", "baseline")}


def case(verdicts, grades=None, **more):
    """A word for each run, and a letter for each of `POINTS`. "-" is a gap. No grades: not drawn."""
    return verdicts, grades, more


def analysis(cases, alpha=0.05, **design):
    design, rows, drawn, marks = replace(PLAIN, **design), [], [], {}
    for number, (verdicts, grades, more) in enumerate(cases):
        said = [[[GRADES[x] for x in word]] * len(design.judges) for word in verdicts.split()]
        rows.append(row := frame_row(str(number), POINTS, *said, **more))
        if grades:
            drawn.append(row | {"scale": "1"})
            for answer, word in zip(row["answers"], grades.split(), strict=True):
                given = {id: GRADES[x] for id, x in zip(row["criteria"], word, strict=True) if x != "-"}
                marks[answer["id"]] = [Marks("Ada", given)] if given else []
    return Analysis(
        design, [DrawnStratum("rest", len(rows), drawn)], Frame(design, rows).summaries(), marks, alpha
    )


def t_figure(values, alpha=0.05):
    """A plain t interval, with the allowance for fitting λ."""
    n, mean = len(values), np.mean(values)
    return mean, *stats.t.interval(1 - alpha, n - 1, mean, stats.sem(values) * math.sqrt((n - 1) / (n - 3)))


def test_a_paired_difference_is_statsmodels_regression_on_the_differences():
    rng = np.random.default_rng(1)
    judged = rng.choice(list(SCORES), (100, 2))
    graded = np.where(rng.random((40, 2)) < 0.4, rng.choice(list(SCORES), (40, 2)), judged[:40])
    x, y = (np.array([SCORES[own] - SCORES[other] for own, other in words]) for words in (judged, graded))
    fit = sm.OLS(y, sm.add_constant(x[:40])).fit()
    expected = t_figure(fit.resid + fit.predict([1, x.mean()]))

    cases = [case(" ".join(judged[i]), " ".join(graded[i]) if i < 40 else None) for i in range(100)]
    found = analysis(cases, **PAIRED).main.findings

    assert astuple(found.corrected_score) == approx(expected)
    assert (found.judge_score.value, found.judge_bias.value) == approx((x.mean(), x.mean() - expected[0]))


def test_each_run_of_a_pair_has_its_own_correction():
    found = analysis([case("YYN YNN", "NYN YNN")] * 5, **PAIRED)
    assert [run.findings.judge_bias.value for run in found.runs] == approx([0.6, 0])
    assert found.difference.findings.corrected_score.value == approx(-0.2)


def test_healthbench_does_not_clip_a_difference():
    found = analysis([case("YNN YNN", "NNY YYN")] * 5, **PAIRED, scoring=Scoring.HEALTHBENCH)
    assert found.main.findings.corrected_score.value == approx(-1.5)


def test_a_pair_with_one_side_graded_is_ungraded_and_is_bounded_by_the_other_sides_range():
    found = analysis([case("YNN YNN", "YNN YNN")] * 4 + [case("YNN YNN", "YNN ---")], **PAIRED).main.findings
    assert (found.graded, found.corrected_score.value) == (4, 0)
    assert found.ungraded_bounds == approx(((0.6 - 1) / 5, (0.6 - 0) / 5))


def test_cannot_tell_bounds_lean_the_two_sides_of_a_pair_opposite_ways():
    found = analysis([case("YNN YNN", "Y?N Y?N")] * 5, **PAIRED).main.findings
    assert found.cannot_tell_bounds == approx((0.6 - 1, 1 - 0.6))


@pytest.mark.parametrize("alpha", [0.05, 0.01])
def test_without_a_judge_the_score_is_the_clinicians_mean(alpha):
    cases = [case("NNN", word) for word in SCORES] * 6 + [case("NNN")] * 70
    found = analysis(cases, alpha, judges=()).main.findings
    assert astuple(found.corrected_score) == approx(t_figure(list(SCORES.values()) * 6, alpha))
    assert (found.judge_score, found.judge_bias, found.judges) == (Figure(), Figure(), [])


def test_without_a_judge_cannot_tell_counts_as_half_met():
    found = analysis([case("NNN", "Y?N")] * 5, judges=()).main.findings
    assert found.corrected_score.value == approx(0.8)


CHOSEN = [case("YYN", "YYN", persona="teen"), case("YNN", "NYN", persona="adult")] * 30
PART_GRADED = [case("NNN", "Y--", persona="teen")] * 10


def test_answers_that_nobody_drew_are_described_with_no_interval():
    found = analysis([*CHOSEN, *PART_GRADED, case("NNN", persona="teen")], is_sample=False).main
    assert found.findings.judge_score == Figure(approx(0.8))
    assert found.findings.corrected_score == Figure(approx(0.7))
    assert found.findings.judge_bias == Figure(approx(0.1))
    assert (found.findings.cases_like_these, found.findings.ungraded_bounds) == (Figure(), None)
    assert found.findings.judges[0].overall.kappa.figure.low is None
    assert found.slice("persona", "teen").corrected == Figure(approx(1))
    assert not found.findings.provisional


@pytest.mark.parametrize(("is_sample", "sensitivity"), [(False, 60 / 100), (True, 60 / 90)])
def test_part_grades_count_for_agreement_alone_and_never_in_a_sample(is_sample, sensitivity):
    found = analysis(CHOSEN + PART_GRADED, is_sample=is_sample).main.findings
    assert found.graded == 60
    assert found.judges[0].overall.sensitivity.figure.value == approx(sensitivity)


def test_a_gap_in_part_grades_is_not_cannot_tell():
    found = analysis(CHOSEN + PART_GRADED, is_sample=False).main.findings
    assert (found.cannot_tell_rate, found.cannot_tell_bounds) == (0, None)


def test_part_grades_alone_still_give_agreement():
    found = analysis(PART_GRADED, is_sample=False).main
    assert (found.findings.corrected_score, found.findings.judge_bias) == (Figure(), Figure())
    assert found.findings.judges[0].overall.sensitivity.figure == Figure(0)


# The judge gives 0.6 to all. For teens, clinicians give 0.4 on average; for adults, 0.55.
TEENS = [case("YNN", word, persona="teen") for word in ("YYN", "YNN", "NNY", "NNY")] * 8
ADULTS = [case("YNN", word, persona="adult") for word in ("YYN", "YNY")] * 16
ASKED = (("persona", "teen"), ("persona", "adult"))


def test_nothing_is_tested_unless_it_was_declared():
    assert analysis(TEENS + ADULTS).confirmatory == []


def test_declared_questions_test_the_judges_bias_under_holms_rule():
    whole, teens, adults = analysis(TEENS + ADULTS, confirmatory=ASKED).confirmatory
    t = stats.ttest_1samp([1, 0.6, 0, 0] * 8 + [1, 0.1] * 16, 0.6).statistic * math.sqrt(61 / 63)
    assert whole.p_value == approx(2 * stats.t.sf(abs(t), 63))
    assert [test.figure.value for test in (whole, teens, adults)] == approx([0.125, 0.2, 0.05])
    assert [test.graded for test in (whole, teens, adults)] == [64, 32, 32]
    assert teens.p_value < whole.p_value < 0.05 < 2 * whole.p_value
    assert (teens.adjusted, whole.adjusted) == approx((3 * teens.p_value, 2 * whole.p_value))
    assert not whole.is_found


def test_a_question_with_too_few_grades_is_not_tested_but_still_counts():
    asked = (("persona", "adult"), ("persona", "nobody"))
    whole, *rest = analysis(TEENS * 2 + ADULTS[:29], confirmatory=asked).confirmatory
    assert [(t.graded, t.p_value, t.adjusted, t.is_found) for t in rest] == [
        (29, None, None, False),
        (0, None, None, False),
    ]
    assert whole.adjusted == approx(3 * whole.p_value)


# Differences of 0.6 and −0.4, whose p-value lies between 0.05 / 2 and 0.05.
BETTER = [case("YNN YNN", "YYN NYN")] * 23 + [case("YNN YNN", "YNN YYN")] * 17


@pytest.mark.parametrize(("points", "is_found"), [(1, True), (2, False)])
def test_a_pair_is_always_tested_at_a_level_that_its_decision_points_share(points, is_found):
    [test] = analysis(BETTER, **PAIRED, decision_points=points).confirmatory
    t = stats.ttest_1samp([0.6] * 23 + [-0.4] * 17, 0).statistic * math.sqrt(37 / 39)
    assert (test.p_value, test.is_found) == (approx(2 * stats.t.sf(t, 39)), is_found)


def test_a_provisional_result_finds_nothing():
    [test] = analysis(BETTER + [case("YNN YNN", "--- ---")] * 10, **PAIRED).confirmatory
    assert test.adjusted < 0.05 and not test.is_found


def test_length_adjustment_moves_the_interval_by_the_whole_runs_excess_length():
    drawn = [case("YNN", word, lengths=[1000]) for word in SCORES] * 6
    found = analysis(drawn + [case("YNN", lengths=[5000])] * 30, length_penalty=0.03).main
    # The run's mean length is 3,000: twice 500 over the reference.
    expected = np.array(t_figure(list(SCORES.values()) * 6))
    assert astuple(found.length_adjusted) == approx(expected - 2 * 0.03)
    assert astuple(found.findings.corrected_score) == approx(expected)


def test_for_a_pair_the_reference_length_cancels():
    found = analysis([case("YNN YNN", "YYN YNN", lengths=[1500, 1000])] * 5, **PAIRED, length_penalty=0.03)
    assert found.main.length_adjusted.value == approx(0.4 - 0.03)


@pytest.mark.parametrize("design", [{}, {"length_penalty": 0.03, "is_sample": False}])
def test_length_is_adjusted_only_in_a_sample_whose_design_asks(design):
    assert analysis(CHOSEN, **design).main.length_adjusted is None
