import random

import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from benchmark.scores import comparisons, lengths
from benchmark.scores.scoring import JudgedAnswer, Scoring
from benchmark.stats.intervals import Figure

MHB, HB = Scoring.MENTALHEALTHBENCH, Scoring.HEALTHBENCH


def answer(case, tenths, length=0):
    """An answer that scores so many tenths, which may be negative."""
    return JudgedAnswer(
        case,
        [1] * 10 + [-1] * 10,
        [""] * 20,
        [n < tenths for n in range(10)] + [n < -tenths for n in range(10)],
        length=length,
    )


def test_a_paired_difference_is_scipys_paired_t_interval():
    chance = random.Random(1)
    first, second = ({str(n): chance.random() for n in range(30)} for _ in range(2))
    expected = stats.ttest_rel(list(second.values()), list(first.values())).confidence_interval()
    found = comparisons.difference(first | {"only here": 1}, second).figure
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_a_difference_is_clear_only_with_an_interval_that_leaves_out_zero():
    gaps = ([0.2, 0.21, 0.19], [0.2, -0.2, 0.1], [0.5], [0.5, 0.5])
    assert [comparisons.Paired.of(dict(enumerate(some))).is_clear for some in gaps] == [
        True,
        False,
        False,
        False,
    ]


def test_reweighting_two_slices_is_welchs_interval():
    groups = {
        "a": [answer(f"a{n}", t) for n, t in enumerate([2, 4, 9])],
        "b": [answer(f"b{n}", t) for n, t in enumerate([5, 6, 6, 8])],
    }
    welch = stats.ttest_ind(
        [0.75 * x for x in (0.2, 0.4, 0.9)], [-0.25 * x for x in (0.5, 0.6, 0.6, 0.8)], equal_var=False
    )
    found = comparisons.reweighted(groups, {"a": 30, "b": 10}, MHB)
    assert (found.value, found.low, found.high) == pytest.approx(
        (0.75 * 0.5 + 0.25 * 0.625, *welch.confidence_interval())
    )


def test_a_mix_claims_nothing_about_a_slice_with_one_case_or_none():
    groups = {"a": [answer("1", 2), answer("2", 4)], "b": [answer("3", 8)]}
    assert comparisons.reweighted(groups, {"a": 1, "b": 1}, MHB) == Figure(pytest.approx(0.55))
    assert (
        comparisons.reweighted(groups, {"a": 1, "c": 1}, MHB)
        == comparisons.reweighted(groups, {"a": 0}, MHB)
        == Figure()
    )


def test_concordance_is_scikit_learns_kappa():
    chance = random.Random(2)
    pairs = [(met := chance.random() < 0.6, met != (chance.random() < 0.2)) for _ in range(200)]
    found = comparisons.concordance([*pairs, (True, None)])
    assert (found.verdicts, found.kappa) == (200, pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True))))
    assert comparisons.concordance([(True, True)]).kappa is None


def means(**runs):
    return {run: {str(n): level + 0.01 * n * (1 + level) for n in range(5)} for run, level in runs.items()}


def test_favouritism_is_what_remains_once_severity_is_allowed_for():
    other = means(own=0.4, rival=0.5)
    assert comparisons.favouritism(means(own=0.6, rival=0.7), [other], ["own"]).figure.value == pytest.approx(
        0, abs=1e-12
    )
    assert comparisons.favouritism(means(own=0.7, rival=0.7), [other], ["own"]).figure.value == pytest.approx(
        0.102
    )
    assert comparisons.favouritism(means(own=0.7), [other], ["own"]) is None


def test_reversals_name_the_runs_that_swap():
    assert comparisons.reversals(means(a=0.1, b=0.2, c=0.9), means(a=0.3, b=0.2, c=0.8)) == [("a", "b", True)]


def test_length_adjustment_follows_each_rules_clipping():
    answers = [answer("1", 8, 3000), answer("2", -2, 2000)]
    # 1,000 characters over the reference cost 2 × 0.0299.
    assert lengths.adjusted(answers, MHB, per_500=0.0299, reference=2000).value == pytest.approx(
        (0.8 - 0.0598 + 0) / 2
    )
    assert lengths.adjusted(answers, HB, per_500=0.0299, reference=2000).value == pytest.approx(
        (0.8 - 0.0598 - 0.2) / 2
    )


def test_a_length_matched_difference_uses_only_answers_of_like_length():
    first = [answer("1", 2, 1000), answer("2", 2, 1000), answer("3", 2, 1000)]
    second = [answer("1", 3, 1100), answer("1", 9, 1101), answer("2", 9, 3000), answer("3", 5, 950)]
    assert lengths.matched_difference(first, second, MHB).by_case == pytest.approx({"1": 0.1, "3": 0.3})


def test_bands_keep_equal_lengths_together():
    answers = [answer(str(n), n, length) for n, length in enumerate([5, 5, 5, 7, 9, 9])]
    found = [
        (band.shortest, band.longest, band.answers, band.score.value)
        for band in lengths.bands(answers, MHB, 2)
    ]
    assert found == [(5, 5, 3, pytest.approx(0.1)), (7, 9, 3, pytest.approx(0.4))]
