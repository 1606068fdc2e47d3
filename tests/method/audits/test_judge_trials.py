from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score, f1_score, recall_score

from benchmark.audits.analysis import Estimates
from benchmark.audits.design import Design, Summary
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.audits.judge_trials import is_held_out, trial
from benchmark.scores.scoring import Scoring

DESIGN = Design(("run",), ("judge",), Scoring.MENTALHEALTHBENCH, "seed")
RANDOM = np.random.default_rng(5)
GRADES = RANDOM.random((120, 3)) < 0.5
SAID = GRADES ^ (RANDOM.random((120, 3)) < 0.2)
VERDICTS = {str(i): said.tolist() for i, said in enumerate(SAID)}
# The audit's own judge is always wrong, and each case has answers in both strata.
ANSWERS = [
    SampledAnswer((6, 4, -5), [(~row).tolist()], [row.tolist()], id=str(i), case_id=f"case {i % 40}")
    for i, row in enumerate(GRADES)
]
WEIGHTS = np.repeat([100 / 50, 700 / 70], [50, 70])
HELD_OUT = np.array([is_held_out("split", answer.case_id) for answer in ANSWERS])


def tried(verdicts=VERDICTS, held_out=True, answers=ANSWERS):
    strata = [SampledStratum("one", 100, answers[:50]), SampledStratum("two", 700, answers[50:])]
    return trial(
        Estimates(DESIGN, strata, Summary(200, 0.5, 0, {})), verdicts, seed="split", held_out=held_out
    )


def kappa(inside):
    return cohen_kappa_score(
        GRADES[inside].ravel(), SAID[inside].ravel(), sample_weight=WEIGHTS[inside].repeat(3)
    )


@pytest.mark.parametrize("held_out", [True, False])
def test_a_trial_matches_scikit_learn_at_the_audits_own_weights(held_out):
    inside = HELD_OUT if held_out else ~HELD_OUT
    grades, said, weights = GRADES[inside], SAID[inside], WEIGHTS[inside]
    found = tried(held_out=held_out)
    assert (found.answers, found.unjudged) == (inside.sum(), 0)
    assert found.agreement.kappa.figure.value == approx(kappa(inside))
    assert found.agreement.macro_f1.figure.value == approx(
        f1_score(grades.ravel(), said.ravel(), average="macro", sample_weight=weights.repeat(3))
    )
    assert found.harms_caught.value == approx(recall_score(grades[:, 2], said[:, 2], sample_weight=weights))
    assert found.harms_caught.low < found.harms_caught.value < found.harms_caught.high
    assert found.pairwise_f1 == approx(f1_score(grades.ravel(), said.ravel(), average="macro"))


def test_a_cases_answers_all_fall_in_one_part():
    for case in range(6):
        own = {answer.id: VERDICTS[answer.id] for answer in ANSWERS if answer.case_id == f"case {case}"}
        assert sorted(tried(own, held_out).answers for held_out in (True, False)) == [0, 3]


def test_the_seed_deals_half_of_the_cases_to_each_part():
    one, other = (np.array([is_held_out(seed, str(case)) for case in range(2000)]) for seed in "ab")
    assert (one.mean(), other.mean(), (one == other).mean()) == approx((0.5, 0.5, 0.5), abs=0.04)


def test_an_answer_that_the_judge_missed_is_counted_and_left_out():
    judged = np.arange(120) % 7 > 0
    found = tried({id: said for id, said in VERDICTS.items() if judged[int(id)]})
    assert (found.answers, found.unjudged) == ((HELD_OUT & judged).sum(), (HELD_OUT & ~judged).sum())
    assert found.agreement.kappa.figure.value == approx(kappa(HELD_OUT & judged))


def test_a_part_with_under_30_graded_answers_has_no_interval():
    found = tried(answers=[a if i % 4 == 0 else replace(a, grades=[]) for i, a in enumerate(ANSWERS)])
    assert (found.answers, found.unjudged) == (HELD_OUT[::4].sum(), 0)
    assert (found.agreement.kappa.figure.low, found.harms_caught.low) == (None, None)
