import math
from dataclasses import astuple, replace
from fractions import Fraction

import pytest
from pytest import approx
from scipy import stats

from benchmark.audits.findings import analyse
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.scores.scoring import Scoring
from benchmark.stats.agreement import Reliability
from benchmark.stats.intervals import Figure, Mean

GRADES = {"Y": True, "N": False, "?": None}
POINTS = (6, 4, -5)


def answer(judges, clinicians=""):
    """One word for each judge and each clinician, and one letter for each of `POINTS`."""
    verdicts, grades = ([[GRADES[x] for x in word] for word in side.split()] for side in (judges, clinicians))
    return SampledAnswer(POINTS, verdicts, grades)


# The judge gives 0.6 to each of these. Where x never varies λ is 0, and θ is the clinicians' weighted mean.
AGREED = answer("YNN", "YNN")  # 0.6
MISSED_HARM = answer("YNN", "YNY")  # 0.1
UNSURE = answer("YNN", "?N?")  # 0.6 as the judge has it or at best; 0 at worst
UNGRADED = answer("YNN")


def audit(*strata, sizes=(100, 300), judge_mean=0.6, scoring=Scoring.MENTALHEALTHBENCH):
    sampled = [SampledStratum(str(h), sizes[h], answers) for h, answers in enumerate(strata)]
    return analyse(sampled, judge_mean=judge_mean, cases=50, scoring=scoring)


def estimates(findings):
    tables = [table for judge in findings.judges for table in (judge.overall, judge.penalties)]
    metrics = [m.figure for t in tables for m in (t.sensitivity, t.specificity, t.macro_f1, t.kappa)]
    return [findings.corrected_score, findings.cases_like_these, findings.judge_bias, *metrics]


def margin(variance, n):
    """Half the interval for one stratum of n answers."""
    return stats.t.ppf(0.975, n - 1) * math.sqrt(max(variance, 0.25 / n) / n * (n - 1) / (n - 3))


def test_an_audit_step_by_step():
    found = audit([AGREED] * 24 + [MISSED_HARM] * 6)
    # y has mean 0.5, and its squared deviations add up to 24 × 0.01 + 6 × 0.16 = 1.2.
    this_run = margin(1.2 / 29, 30)
    new_cases = math.hypot(this_run, stats.t.ppf(0.975, 29) * math.sqrt(1.2 / 30 / 50))
    assert found.judge_score.value == 0.6
    assert astuple(found.corrected_score) == approx((0.5, 0.5 - this_run, 0.5 + this_run))
    assert astuple(found.cases_like_these) == approx((0.5, 0.5 - new_cases, 0.5 + new_cases))
    assert astuple(found.judge_bias) == approx((0.1, 0.1 - this_run, 0.1 + this_run))
    assert not found.provisional
    assert (found.cannot_tell_rate, found.cannot_tell_bounds, found.ungraded_bounds) == (0, None, None)


def test_strata_count_by_their_size_and_not_by_their_sample():
    assert audit([MISSED_HARM] * 25, [AGREED] * 5).corrected_score.value == approx(0.25 * 0.1 + 0.75 * 0.6)


@pytest.mark.parametrize(
    ("first", "second", "intervals"), [(28, 2, True), (27, 2, False), (40, 1, False)], ids=str
)
def test_intervals_need_30_graded_answers_and_2_in_each_stratum(first, second, intervals):
    found = audit([MISSED_HARM] * first, [AGREED] * second + [UNGRADED] * 3)
    assert found.has_intervals is intervals
    for figure in estimates(found):
        assert figure.value is not None
        assert (figure.low is not None, figure.high is not None) == (intervals, intervals)


def test_an_answer_graded_twice_counts_once_towards_the_30():
    found = audit([answer("YNN", "YNN YNY")] * 15)
    assert (found.graded, found.has_intervals) == (15, False)


def test_a_stratum_with_no_grade_leaves_the_score_not_estimable():
    found = audit([AGREED] * 40, [UNGRADED] * 5)
    assert found.corrected_score == found.cases_like_these == found.judge_bias == Figure()
    assert (found.sampled, found.graded, found.provisional) == (45, 40, True)


def test_an_audit_that_nobody_has_started_claims_nothing():
    found = audit([UNGRADED] * 20, [UNGRADED] * 20)
    assert set(estimates(found)) == {Figure()}
    assert (found.cannot_tell_rate, found.cannot_tell_bounds, found.ungraded_bounds) == (None, None, None)
    assert found.reliability == Reliability(None, 0, 0)
    assert found.provisional


@pytest.mark.parametrize(("graded", "provisional"), [(18, False), (17, True)])
def test_one_stratum_under_90_percent_graded_makes_the_result_provisional(graded, provisional):
    found = audit([AGREED] * 80, [AGREED] * graded + [UNGRADED] * (20 - graded))
    assert (found.incomplete, found.too_unsure, found.provisional) == (provisional, False, provisional)


@pytest.mark.parametrize(
    ("scoring", "lowest"), [(Scoring.MENTALHEALTHBENCH, 0), (Scoring.HEALTHBENCH, -5 / 10)]
)
def test_ungraded_answers_are_bounded_by_their_lowest_and_highest_scores(scoring, lowest):
    found = audit([AGREED] * 8 + [UNGRADED] * 2, scoring=scoring)
    assert found.corrected_score.value == approx(0.6)
    assert found.ungraded_bounds == approx(((8 * 0.6 + 2 * lowest) / 10, (8 * 0.6 + 2 * 1) / 10))


def test_cannot_tell_follows_the_judge_and_is_never_no():
    assert audit([UNSURE] * 5).corrected_score.value == approx(0.6)


def test_cannot_tell_takes_the_share_of_judges_who_said_met():
    found = audit([answer("YYN NYN NYN", "?YN")] * 5)
    assert found.corrected_score.value == approx((6 / 3 + 4) / 10)


def test_cannot_tell_bounds_lean_rewards_and_penalties_opposite_ways():
    found = audit([answer("YNN", "Y??")] * 5)
    assert found.cannot_tell_bounds == approx(((6 - 5) / 10, (6 + 4) / 10))


def test_with_enough_grades_the_bounds_run_between_the_outer_limits():
    found = audit([AGREED] * 27 + [UNSURE] * 3)
    # At worst y is 0.6 × 27 and 0 × 3: mean 0.54, squared deviations 27 × 0.06² + 3 × 0.54² = 0.972.
    assert found.cannot_tell_bounds == approx((0.54 - margin(0.972 / 29, 30), 0.6 + margin(0, 30)))


@pytest.mark.parametrize(("unsure", "provisional"), [(3, False), (4, True)])
def test_cannot_tell_above_5_percent_makes_the_result_provisional(unsure, provisional):
    found = audit([AGREED] * (40 - unsure) + [UNSURE] * unsure)
    assert found.cannot_tell_rate == approx(2 * unsure / 120)
    assert (found.incomplete, found.too_unsure, found.provisional) == (False, provisional, provisional)


def test_each_clinicians_score_is_clipped_before_their_mean_is_taken():
    split = [answer("YNN", "YYN NNY")] * 5  # 1 and −0.5
    assert audit(split).corrected_score.value == approx((1 + 0) / 2)
    assert audit(split, scoring=Scoring.HEALTHBENCH).corrected_score.value == approx((1 - 0.5) / 2)


def test_healthbench_clips_the_final_scores_but_not_the_bias_between_them():
    found = audit([answer("NYY", "NNY")] * 5, judge_mean=-0.1, scoring=Scoring.HEALTHBENCH)
    assert (found.judge_score.value, found.corrected_score.value) == (0, 0)
    assert found.judge_bias.value == approx(-0.1 - -0.5)


def test_a_census_of_uneven_cases_gives_the_mean_of_the_case_means():
    # One case has three answers at 0.1 and the other has one at 1; the judge gives 0.6 and 1.
    answers = [replace(MISSED_HARM, scale=Fraction(2, 3))] * 3 + [replace(answer("YYN", "YYN"), scale=2)]
    assert audit(answers, sizes=[4], judge_mean=0.8).corrected_score.value == approx((0.1 + 1) / 2)


def test_a_judge_that_matches_the_clinicians_keeps_its_score_for_the_whole_run():
    found = audit([AGREED, answer("YYN", "YYN"), answer("NYN", "NYN")], judge_mean=0.42)
    assert (found.corrected_score.value, found.judge_bias.value) == approx((0.42, 0))


def test_missed_penalties_are_reported_apart_for_each_judge():
    blind, alert = audit([answer("YYN YYY", "YYY")] * 5).judges
    assert blind.overall.sensitivity.figure.value == approx(2 / 3)
    assert (blind.penalties.sensitivity.figure.value, alert.penalties.sensitivity.figure.value) == (0, 1)


def test_rubrics_without_penalties_leave_those_figures_not_estimable():
    [judge] = audit([SampledAnswer([5, 5], [[True, False]], [[True, False]])] * 30).judges
    assert judge.overall.kappa.figure.value == 1
    assert judge.penalties.sensitivity.figure == judge.penalties.kappa.figure == Figure()


def test_reliability_uses_only_criteria_with_two_definite_grades():
    found = audit([AGREED, answer("YNN", "YNN YY?"), answer("YNN", "YNN YNN")])
    # YY, NY, YY, NN, NN: 5 Yes, 5 No, and one disagreement.
    assert found.reliability == Reliability(approx(1 - 9 * 1 / 25), units=5, values=10)


def test_several_judges_count_as_their_mean():
    # x is (1 + 0.6) / 2 and (0 + 0.4) / 2, and so is y: λ is 1, and nothing is left to correct.
    found = audit([answer("YYN YNN", "YYN YNN"), answer("NNN NYN", "NNN NYN")], judge_mean=0.7)
    assert found.corrected_score.value == approx(0.7)


def test_one_point_is_enough_to_make_a_criterion_a_reward():
    unsure, ungraded = (SampledAnswer([1, -1], [], grades) for grades in ([[None, None]], []))
    assert unsure.leaning(True).grades == ungraded.filled_in(True).grades == [[True, False]]


def test_one_graded_answer_is_enough_to_bound_the_rest():
    assert audit([AGREED, UNGRADED]).ungraded_bounds == approx((0.3, 0.8))


def test_cannot_tell_is_weighted_by_how_many_answers_each_stands_for():
    # Two of three grades at a weight of 100, and none of nine at a weight of 300 / 3.
    assert audit([UNSURE], [AGREED] * 3).cannot_tell_rate == approx(2 / 12)


def test_under_mentalhealthbench_limits_are_not_clipped():
    assert audit([answer("YYN", "YYN")] * 30, judge_mean=1).corrected_score.high > 1


def test_a_pair_has_no_agreement_and_a_lone_answer_has():
    assert [len(audit([one]).judges) for one in (replace(AGREED, baseline=AGREED), AGREED)] == [0, 1]


def test_answers_that_nobody_drew_or_judged_have_no_judges_score():
    strata = [SampledStratum("all", 1, [answer("", "YNN")])]
    found = analyse(strata, judge_mean=None, cases=1, scoring=Scoring.MENTALHEALTHBENCH, is_sample=False)
    assert (found.judge_score, found.judge_bias) == (Figure(), Figure())


def test_a_judges_mean_of_zero_counts_as_zero():
    # Clinicians agree with the judge on both, so λ is 1 and nothing is corrected.
    found = audit([AGREED, answer("NNY", "NNY")], judge_mean=0, scoring=Scoring.HEALTHBENCH)
    assert (found.slope, found.corrected.value) == approx((1, 0))


@pytest.mark.parametrize("unknown", [Mean(1, 0, 9), Mean(1, 0.1), Mean(1)])
def test_a_difference_has_no_error_unless_both_sides_have_one(unknown):
    known = Mean(3, 0.1, 9)
    assert (known.less(unknown), unknown.less(known), unknown.p_value) == (Mean(2), Mean(-2), None)
