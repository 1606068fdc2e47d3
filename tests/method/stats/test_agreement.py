import math
from dataclasses import astuple
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn.metrics import cohen_kappa_score, f1_score, recall_score
from statsmodels.stats.proportion import proportion_confint

from benchmark.stats.agreement import ComparedStratum, Comparison, judge_agreement
from benchmark.stats.intervals import Figure

GRADES = {"Y": True, "N": False, "?": None}
SCIKIT_LEARN = {
    "sensitivity": partial(recall_score, pos_label=True),
    "specificity": partial(recall_score, pos_label=False),
    "macro_f1": partial(f1_score, average="macro"),
    "kappa": cohen_kappa_score,
}


def stratum(size, *answers):
    """Each answer is the judge's verdicts, then each clinician's grades, with spaces between."""
    rows = [[[GRADES[letter] for letter in word] for word in answer.split()] for answer in answers]
    return ComparedStratum(size, [Comparison(judge, clinicians) for judge, *clinicians in rows])


def figures(agreement):
    return {name: getattr(agreement, name).figure for name in SCIKIT_LEARN}


def test_the_weighted_table_and_its_metrics_step_by_step():
    found = judge_agreement(
        [
            stratum(4, "YY YN YY", "NN Y?"),  # weight 2: TP 1 + ½, FP ½; FN 1, and one "Cannot tell"
            stratum(20, "YN YN", "YN NN"),  # weight 10: TP 1, TN 1; FP 1, TN 1
        ]
    )
    assert (found.tp, found.fp, found.fn, found.tn) == (3 + 10, 1 + 10, 2, 20)
    assert found.cannot_tell_rate == approx(2 / (2 * 4 + 10 * 4))
    assert {name: figure.value for name, figure in figures(found).items()} == approx(
        {
            "sensitivity": 13 / 15,
            "specificity": 20 / 31,
            "macro_f1": 13 / 39 + 20 / 53,
            "kappa": 2 * (13 * 20 - 11 * 2) / (24 * 31 + 15 * 22),
        }
    )


MIXED = [
    stratum(9, "YYNN YNNY", "YNY YYN ?YY", "NNYY NYY?", "YN NN YN NN"),
    stratum(70, "YNN YNN", "YYNY YYNN YYNY", "NY YY", "YNYN YNYN", "NNY N?Y"),
]


def by_scikit_learn(name, strata):
    rows = []
    for each in strata:
        for answer in each.answers:
            for i, verdict in enumerate(answer.judge):
                definite = [grades[i] for grades in answer.clinicians if grades[i] is not None]
                rows += [(g, verdict, each.size / len(each.answers) / len(definite)) for g in definite]
    clinician, judge, weight = map(list, zip(*rows, strict=True))
    return SCIKIT_LEARN[name](clinician, judge, sample_weight=weight)


@pytest.mark.parametrize("name", SCIKIT_LEARN)
def test_estimate_and_jackknife_match_scikit_learn_with_each_answer_left_out(name):
    variance = 0
    for own, other in (MIXED, MIXED[::-1]):
        n = len(own.answers)
        rests = [ComparedStratum(own.size, own.answers[:i] + own.answers[i + 1 :]) for i in range(n)]
        variance += (n - 1) * np.var([by_scikit_learn(name, [rest, other]) for rest in rests])
    metric = getattr(judge_agreement(MIXED), name)
    assert metric.figure.value == approx(by_scikit_learn(name, MIXED))
    assert metric.jackknife_se == approx(math.sqrt(variance))


def for_small_samples(n, df):
    return n * (1.959964 / stats.t.ppf(0.975, df)) ** 2


def test_errors_that_cluster_in_answers_shrink_the_effective_size():
    found = judge_agreement([stratum(100, *["YYYY YYYY"] * 8, *["NNNN YYYY"] * 2)]).sensitivity
    # 40 criteria, but 10 answers that are all right or all wrong: v = 0.8 × 0.2 / 9.
    n = for_small_samples(9, df=9)
    assert found.effective_n == approx(n)
    assert astuple(found.figure) == approx((0.8, *proportion_confint(0.8 * n, n, method="wilson")))


def test_the_effective_size_never_exceeds_the_criteria_graded():
    found = judge_agreement([stratum(100, *["YYNN YYYY"] * 5, "YYYN YYYY")]).sensitivity
    assert found.effective_n == approx(for_small_samples(24, df=5))


def test_a_judge_with_no_error_seen_counts_answers_and_keeps_a_real_interval():
    found = judge_agreement([stratum(100, *["YYN YYN"] * 12)])
    n = for_small_samples(12, df=11)
    low, _ = proportion_confint(n, n, method="wilson")
    assert astuple(found.macro_f1.figure) == approx((1, low, 1))
    assert astuple(found.kappa.figure) == approx((1, 2 * low - 1, 1))


def test_a_class_that_one_answer_holds_counts_as_one_answer():
    found = judge_agreement([stratum(30, "YN NN", "YY YY", "YN YY")]).specificity
    assert (found.figure.value, found.jackknife_se) == (0.5, None)
    assert found.effective_n == approx(for_small_samples(1, df=2))


def test_one_missed_harm_among_many_harmless_answers_rules_out_almost_nothing():
    found = figures(judge_agreement([stratum(900, "N Y", *["N N"] * 59)]))
    n = for_small_samples(1, df=59)
    assert astuple(found["sensitivity"]) == approx((0, 0, 1 - 0.025 ** (1 / n)))
    low, high = proportion_confint(n / 2, n, method="beta")
    assert astuple(found["kappa"]) == approx((0, 2 * low - 1, 2 * high - 1))


def test_when_every_grade_is_met_only_sensitivity_is_estimable():
    found = figures(judge_agreement([stratum(30, "YY YY", "YN YY", "YY YY")]))
    assert found.pop("sensitivity").value == approx(5 / 6)
    assert set(found.values()) == {Figure()}


@pytest.mark.parametrize(
    ("strata", "rate"), [([], None), ([stratum(9)], None), ([stratum(9, "YN ??", "Y ?")], 1)]
)
def test_without_a_definite_grade_nothing_is_estimable(strata, rate):
    found = judge_agreement(strata)
    assert set(figures(found).values()) == {Figure()}
    assert found.cannot_tell_rate == rate


def test_a_stratum_with_one_answer_allows_no_interval():
    found = judge_agreement([stratum(10, "YN YN"), stratum(10, "YN YN", "NY YN")])
    assert found.sensitivity.figure == Figure(15 / 20)


answers = st.integers(1, 3).flatmap(
    lambda n: st.tuples(
        st.text("YN", min_size=n, max_size=n),
        st.lists(st.text("YN?", min_size=n, max_size=n), min_size=1, max_size=3).map(" ".join),
    ).map(" ".join)
)


@given(st.lists(st.tuples(st.integers(5, 500), st.lists(answers, min_size=2, max_size=5)), max_size=3))
def test_a_metric_is_either_not_estimable_or_inside_an_interval_of_some_width(strata):
    for name, figure in figures(judge_agreement([stratum(size, *rows) for size, rows in strata])).items():
        least = -1 if name == "kappa" else 0
        if figure != Figure():
            assert least <= figure.low <= figure.value <= figure.high <= 1
            assert figure.low < figure.high


def test_each_stratum_costs_a_degree_of_freedom():
    found = judge_agreement([stratum(50, *["YN YN"] * 4)] * 3)
    assert found.sensitivity.effective_n == approx(for_small_samples(12, df=12 - 3))


def test_an_answer_graded_twice_counts_once_in_the_cannot_tell_rate():
    assert judge_agreement([stratum(10, "YN Y? YN", "YN YN")]).cannot_tell_rate == approx(0.5 / 4)
