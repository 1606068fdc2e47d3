"""Agreement is given beside what clinicians achieve, and as counts where a rate would say nothing."""

import krippendorff
import numpy as np
import pytest
from pytest import approx

from benchmark.audits.findings import analyse
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.scores.scoring import Scoring
from benchmark.stats.agreement import ComparedStratum, Comparison, Tally, judge_agreement, says_nothing
from benchmark.stats.ceiling import Ceiling, yardstick
from benchmark.stats.intervals import Figure

Y, N = True, False


def test_a_second_clinicians_misses_are_counted_on_the_same_criteria_as_the_judges():
    """Yes was said 4 times beside a colleague's grade. The colleague agreed twice, and the judge 3 times."""
    answers = [
        Comparison([Y, N], [[Y, Y], [Y, N]]),
        Comparison([Y, N], [[N, Y], [Y, None]]),
        Comparison([N, N], [[Y, Y]]),
    ]
    found = yardstick([ComparedStratum(30, answers)])
    assert (found.found, found.colleague_agreed, found.judge_agreed) == (4, 2, 3)
    assert (found.colleague.value, found.judge.value) == approx((2 / 4, 3 / 4))
    table = judge_agreement([ComparedStratum(30, answers)])
    assert (table.met, table.unmet) == (Tally(found=6, agreed=2), Tally(found=2, agreed=1))


@pytest.mark.parametrize(
    ("bias", "standing"),
    [
        (Figure(0.26, 0.2, 0.32), "undecided"),
        (Figure(-0.1, -0.15, -0.05), "undecided"),
        (Figure(0.02, -0.01, 0.05), "within"),
    ],
)
def test_a_judge_whose_bias_is_shown_is_never_within_the_margin(bias, standing):
    assert Ceiling(150, gap=Figure(0, -0.02, 0.02), bias=bias).standing() == standing
    assert Ceiling(150, gap=Figure(-0.2, -0.3, -0.1), bias=bias).standing() == "worse"


def test_a_rate_says_nothing_with_no_interval_or_one_over_half_the_scale():
    rates = [Figure(0.3), Figure(0.31, 0, 1), Figure(0.5, 0.25, 0.75)]
    assert [says_nothing(rate) for rate in rates] == [True, True, False]


def reliability(rng, twice, answers=40):
    """Each of two clinicians errs 14% of the time, on criteria that are met as often as not."""
    truth = rng.random((answers, 1, 6)) < rng.beta(2, 2, (answers, 1, 1))
    grades = (truth ^ (rng.random((answers, 2, 6)) < 0.14)).tolist()
    drawn = [SampledAnswer([1] * 6, [], own[: 1 + (n < twice)]) for n, own in enumerate(grades)]
    found = analyse(
        [SampledStratum("all", 400, drawn)], judge_mean=None, cases=400, scoring=Scoring.HEALTHBENCH
    )
    return found.reliability, np.array(grades[:twice], float).transpose(1, 0, 2).reshape(2, -1)


def test_alpha_has_an_interval_only_with_enough_answers_graded_twice():
    rng = np.random.default_rng(0)
    found, table = reliability(rng, twice=10)
    assert found.low < found.alpha < found.high
    assert found.alpha == approx(krippendorff.alpha(table, level_of_measurement="nominal"))
    assert reliability(rng, twice=9)[0].low is reliability(rng, twice=20, answers=29)[0].low is None


@pytest.mark.thorough
@pytest.mark.parametrize("twice", [10, 40])
def test_alphas_interval_holds_the_truth(twice):
    rng, truth = np.random.default_rng(twice), (1 - 2 * 0.14) ** 2
    found = [reliability(rng, twice)[0] for _ in range(300)]
    assert 0.91 <= np.mean([one.low <= truth <= one.high for one in found]) <= 0.99
