"""Raw agreement, kappa and AC1, against irrCAC, scikit-learn and a simulated truth."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, cohen_kappa_score

from benchmark.audits.rater_pairs import ALL, NoInterval, Pair, RatedAnswer, pair_agreements
from benchmark.stats.raters import RatedStratum, cells_of_group, cells_of_pair, rater_agreement


def grades(seed, answers, criteria, raters, rate=0.75):
    """By answer, rater and criterion. Some answers are hard, so their errors come together."""
    chance = np.random.default_rng(seed)
    truth = chance.random((answers, 1, criteria)) < rate
    error = np.where(chance.random((answers, 1, 1)) < 0.25, 0.4, 0.04)
    return truth ^ (chance.random((answers, raters, criteria)) < error)


def stratum(size, answers):
    return RatedStratum(size, len(answers), [cells_of_pair(*answer.tolist()) for answer in answers])


def of_peers(*strata, with_intervals=True):
    return rater_agreement(strata, are_peers=True, with_intervals=with_intervals)


def irrcac(rows):
    raw, pandas = pytest.importorskip("irrCAC.raw"), pytest.importorskip("pandas")
    return raw.CAC(pandas.DataFrame(rows, dtype=float), categories=[0, 1], digits=12)


def test_where_nearly_all_is_yes_kappa_falls_to_nothing_and_ac1_does_not():
    # By hand: 118/125 agree. Chance is 0.9453 for kappa, and 2 × 0.972 × 0.028 = 0.0544 for AC1.
    found = of_peers(RatedStratum(1, 1, [[118, 5, 2, 0]]), with_intervals=False)
    values = [metric.figure.value for metric in (found.raw, found.kappa, found.ac1)]
    assert values == pytest.approx([0.944, -0.0234, 0.9408], abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_weighted_figures_are_those_of_each_answer_repeated_by_its_weight(seed):
    few, many = grades(seed, 20, 4, 2, rate=0.3), grades(seed + 10, 15, 4, 2)
    found = of_peers(stratum(20, few), stratum(60, many))
    repeated = np.concatenate([few, *[many] * 4]).transpose(0, 2, 1).reshape(-1, 2)

    assert found.raw.figure.value == pytest.approx(accuracy_score(*repeated.T))
    assert found.kappa.figure.value == pytest.approx(cohen_kappa_score(*repeated.T))
    assert found.kappa.figure.value == pytest.approx(irrcac(repeated).conger()["est"]["coefficient_value"])
    assert found.ac1.figure.value == pytest.approx(irrcac(repeated).gwet()["est"]["coefficient_value"])


@pytest.mark.parametrize("seed", range(5))
def test_pooled_clinicians_have_fleiss_kappa_and_gwets_ac1_with_gaps_in_their_grades(seed):
    given = grades(seed, 30, 3, 3).astype(object)
    given[np.random.default_rng(seed).random(given.shape) < 0.2] = None
    found = of_peers(RatedStratum(30, 30, [cells_of_group(answer.tolist()) for answer in given]))
    rows = [row for row in given.transpose(0, 2, 1).reshape(-1, 3).tolist() if row.count(None) < 2]

    assert found.raw.figure.value == pytest.approx(irrcac(rows).gwet()["est"]["pa"])
    assert found.kappa.figure.value == pytest.approx(irrcac(rows).fleiss()["est"]["coefficient_value"])
    assert found.ac1.figure.value == pytest.approx(irrcac(rows).gwet()["est"]["coefficient_value"])


@pytest.mark.parametrize("seed", range(3))
def test_with_one_criterion_an_answer_the_intervals_are_close_to_irrcacs(seed):
    given = grades(seed, 400, 1, 2)
    found, theirs = of_peers(stratum(400, given)), irrcac(given[:, :, 0])
    for ours, expected in ((found.ac1, theirs.gwet()["est"]), (found.kappa, theirs.conger()["est"])):
        assert ours.jackknife_se == pytest.approx(expected["se"], rel=0.02)
        assert (ours.figure.low, ours.figure.high) == pytest.approx(
            expected["confidence_interval"], abs=0.015
        )


def test_repeating_an_answers_criteria_adds_no_evidence():
    once = grades(0, 60, 1, 2)
    short, long = (of_peers(stratum(60, given)) for given in (once, once.repeat(8, axis=2)))
    assert long.ac1.jackknife_se == pytest.approx(short.ac1.jackknife_se)


def test_intervals_hold_the_truth_in_a_sample_that_favours_one_stratum():
    rare, common = grades(1, 2000, 5, 2, rate=0.4), grades(2, 18_000, 5, 2, rate=0.85)
    truth = of_peers(stratum(2000, rare), stratum(18_000, common), with_intervals=False)
    chance, held = np.random.default_rng(0), np.zeros(3)
    for _ in range(400):
        found = of_peers(stratum(2000, chance.choice(rare, 25)), stratum(18_000, chance.choice(common, 35)))
        for place, name in enumerate(("raw", "kappa", "ac1")):
            figure = getattr(found, name).figure
            held[place] += figure.low <= getattr(truth, name).figure.value <= figure.high
    assert all(0.92 <= share <= 0.99 for share in held / 400), held / 400


def test_perfect_agreement_on_one_grade_has_no_kappa_and_no_certainty():
    found = of_peers(RatedStratum(40, 40, [[3, 0, 0, 0]] * 40))
    assert found.kappa.figure.value is None
    assert found.ac1.figure.value == 1 and found.ac1.figure.low < 0.9


@pytest.mark.parametrize("cells", [[5, 3, 0, 0], [5, 0, 3, 0]])
def test_kappa_between_clinicians_does_not_depend_on_who_is_named_first(cells):
    assert of_peers(RatedStratum(1, 1, [cells]), with_intervals=False).kappa.figure.value is None


def rated(count, *names, seed=0):
    return [
        RatedAnswer([judge], dict(zip(names, rows, strict=True)))
        for judge, *rows in grades(seed, count, 3, len(names) + 1).tolist()
    ]


def by_pair(*strata, has_intervals=True):
    return {found.pair: found for found in pair_agreements(strata, has_intervals=has_intervals)}


def test_each_pair_needs_30_answers_of_its_own_for_an_interval():
    found = by_pair((500, [*rated(30, "A", "B"), *rated(29, "A", "C"), *rated(5, "D")]))
    with_intervals = {pair for pair, one in found.items() if one.agreement.ac1.figure.low is not None}

    assert with_intervals == {Pair(None, ALL), Pair(None, "A", "B"), Pair(0, ALL), Pair(0, "A"), Pair(0, "B")}
    assert found[Pair(None, "A", "C")].no_interval is NoInterval.FEW_ANSWERS
    assert (found[Pair(None, ALL)].answers, found[Pair(None, ALL)].criteria) == (59, 177)
    assert Pair(None, "B", "C") not in found


def test_clinicians_are_weighted_by_the_answers_that_were_graded_twice():
    alike = RatedAnswer([], {"A": [True], "B": [True]})
    unlike = RatedAnswer([], {"A": [True], "B": [False]})
    once = RatedAnswer([], {"A": [True]})
    found = by_pair((90, [alike] * 2 + [once] * 20), (10, [unlike] * 10))
    assert found[Pair(None, ALL)].agreement.raw.figure.value == pytest.approx(0.9)


def test_no_interval_is_given_without_a_random_sample_or_with_a_stratum_unseen():
    thin = by_pair((100, rated(40, "A", "B")), (900, rated(10, "A")))
    assert thin[Pair(None, ALL)].no_interval is NoInterval.THIN_STRATUM
    assert thin[Pair(0, ALL)].no_interval is None
    chosen = by_pair((100, rated(40, "A", "B")), has_intervals=False)
    assert {one.agreement.raw.figure.low for one in chosen.values()} == {None}
