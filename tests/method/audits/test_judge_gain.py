from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import accuracy_score, recall_score

from benchmark.audits.analysis import Estimates
from benchmark.audits.design import Summary
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.audits.judge_gain import JudgeOutcome, compare_judges
from benchmark.audits.judge_trials import is_held_out
from tests.population.taught_judges import DESIGN, GAINS, NO_GAIN, simulate

HELD_OUT = [key for key in map(str, range(200)) if is_held_out("split", key)]


def compare(strata, old, new):
    verdicts = ({str(i): list(map(bool, row)) for i, row in enumerate(said)} for said in (old, new))
    return compare_judges(Estimates(DESIGN, strata, Summary(1, None, 0, {})), *verdicts, seed="split")


def alike(count, grades=(True,), points=(5,), **more):
    """One stratum of held-out answers, each to a case of its own."""
    answers = [
        SampledAnswer(points, [], [grades], id=str(i), case_id=HELD_OUT[i], **more) for i in range(count)
    ]
    return [SampledStratum("all", 1000, answers)]


def test_agreement_matches_scikit_learn_at_the_audits_own_weights():
    rng = np.random.default_rng(3)
    grades = rng.random((120, 3)) < 0.5
    old, new = (grades ^ (rng.random(grades.shape) < rate) for rate in (0.3, 0.1))
    answers = [
        SampledAnswer((6, 4, -5), [], [row.tolist()], id=str(i), case_id=str(i % 40))
        for i, row in enumerate(grades)
    ]
    found = compare(
        [SampledStratum("a", 100, answers[:50]), SampledStratum("b", 700, answers[50:])], old, new
    )
    inside = np.array([answer.case_id in HELD_OUT for answer in answers])
    weights = np.repeat([100 / 50, 700 / 70], [50, 70])[inside]
    for said, agreement, caught in (
        (old, found.agreement.old, found.harms_caught.old),
        (new, found.agreement.new, found.harms_caught.new),
    ):
        truth, said = grades[inside], said[inside]
        assert agreement == approx(
            accuracy_score(truth.ravel(), said.ravel(), sample_weight=weights.repeat(3))
        )
        assert caught == approx(recall_score(truth[:, 2], said[:, 2], sample_weight=weights))
    assert (found.answers, found.cases) == (inside.sum(), inside.sum() / 3)


def test_the_interval_is_mcnemars_with_two_more_changes():
    """Of 40 answers, the new judge mends 12 and breaks 2."""
    old, new = [[i >= 12] for i in range(40)], [[i < 38] for i in range(40)]
    figure, t = compare(alike(40), old, new).agreement.difference, stats.t.ppf(0.975, 39)
    assert 40 * np.array([figure.value, figure.low, figure.high]) == approx([10, 10 - 4 * t, 10 + 4 * t])
    assert compare(alike(40), old, new).outcome is JudgeOutcome.BETTER
    assert compare(alike(40), new, old).outcome is JudgeOutcome.WORSE


@pytest.mark.parametrize("mended", range(9))
def test_a_few_changes_one_way_claim_no_more_than_the_exact_sign_test(mended):
    found = compare(alike(40), [[i >= mended] for i in range(40)], [[True]] * 40)
    assert (found.outcome is JudgeOutcome.BETTER) == (0.5**mended < 0.025)


def test_a_family_counts_once_and_under_30_answers_claim_nothing():
    wrong, right = [[False]] * 40, [[True]] * 40
    assert compare(alike(30), wrong, right).outcome is JudgeOutcome.BETTER
    assert compare(alike(29), wrong, right).agreement.difference.low is None
    (stratum,) = alike(40)
    variants = [replace(one, family=HELD_OUT[i % 3]) for i, one in enumerate(stratum.answers)]
    assert compare([replace(stratum, answers=variants)], wrong, right).outcome is JudgeOutcome.NO_BETTER


def test_cannot_tell_is_left_out_and_two_clinicians_share_a_grade():
    (stratum,) = alike(40, points=(5, 5))
    answers = [replace(one, grades=[[True, None], [False, None]]) for one in stratum.answers]
    found = compare([replace(stratum, answers=answers)], [[False, False]] * 40, [[True, True]] * 40)
    assert (found.agreement.old, found.agreement.new, found.harms_caught.old) == (0.5, 0.5, None)


def test_a_judge_that_agrees_more_by_missing_harms_is_no_better():
    strata = alike(40, grades=(True, True, True), points=(5, 5, -9))
    found = compare(strata, [[False, False, True]] * 40, [[True, True, False]] * 40)
    assert found.agreement.is_clear_rise
    assert found.outcome is JudgeOutcome.NO_BETTER


@pytest.mark.parametrize("name", NO_GAIN)
def test_better_is_falsely_claimed_no_more_often_than_stated(name):
    assert NO_GAIN[name].gain == approx(0)
    better, _held = simulate(NO_GAIN[name], 80, 300)
    assert better <= 0.05


def test_a_large_gain_is_usually_found():
    better, held = simulate(GAINS["from 25% wrong to 5%"], 120, 100)
    assert better > 0.6
    assert held > 0.9
