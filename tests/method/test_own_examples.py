"""Scoring and the estimators, on examples that need no sample folder.

Each expected value is arithmetic that is written out here, or comes from SciPy, statsmodels or scikit-learn.
"""

import math
from functools import partial

import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import cohen_kappa_score, f1_score, recall_score
from statsmodels.stats.proportion import proportion_confint

from benchmark import score
from benchmark.audits.estimation import GradedStratum, corrected_score
from benchmark.formats import read
from benchmark.scores import comparisons, lengths
from benchmark.scores.scoring import JudgedAnswer, Scoring, score_run, signed_score
from benchmark.stats.agreement import ComparedStratum, Comparison, judge_agreement, krippendorff_alpha
from tests.method import example_run
from tests.method.example_run import ANSWERS, AXES, CLIPPED_CASE_MEANS, RUBRICS, SCORE


def grades(letters):
    """A question mark is "Cannot tell"."""
    return [{"Y": True, "N": False, "?": None}[letter] for letter in letters]


def judged(answers):
    return [
        JudgedAnswer(case, *zip(*RUBRICS[case], strict=True), grades(verdicts), length=length)
        for case, verdicts, length in answers
    ]


def limits(figure):
    return figure.low, figure.high


# Scores. The run is set out in example_run.py.


def test_each_answers_signed_score():
    found = [float(signed_score(answer.points, answer.met)) for answer in judged(ANSWERS)]
    assert found == approx([1, -0.3, 0.75, 1, -0.4, 0.6])


@pytest.mark.parametrize("scoring", SCORE)
@pytest.mark.parametrize("written", [example_run.as_simple_evals, example_run.as_inspect_log])
def test_a_results_file_gives_its_score_and_axes_under_each_rule(written, scoring):
    found = score(read(written()), scoring=scoring)
    assert (found.cases, found.answers, found.unscored) == (3, 6, 0)
    assert found.score.value == approx(SCORE[scoring])
    assert {axis: figure.value for axis, figure in found.axes.items()} == approx(AXES[scoring])


def test_an_answer_with_an_unreadable_verdict_is_left_out_of_the_score():
    found = score(read(example_run.as_inspect_log(unreadable=2)))  # the only answer to "panic"
    assert (found.answers, found.unscored) == (6, 1)
    assert found.score.value == approx((1 - 0.3 + 1 - 0.4 + 0.6) / 5)


def test_the_mentalhealthbench_interval_is_over_clipped_case_means():
    found = score_run(judged(ANSWERS), Scoring.MENTALHEALTHBENCH).score
    assert limits(found) == approx(tuple(stats.ttest_1samp(CLIPPED_CASE_MEANS, 0).confidence_interval()))


def test_the_healthbench_interval_is_over_signed_case_means_and_is_clipped():
    se = stats.sem([(1 - 0.3) / 2, 0.75, (1 - 0.4 + 0.6) / 3])
    low, high = stats.t.interval(0.95, 3 - 1, SCORE["healthbench"], se)
    assert low < 0 < high < 1
    assert limits(score_run(judged(ANSWERS), Scoring.HEALTHBENCH).score) == approx((0, high))


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        # At 0.05 for each 500 characters over 2,000, the answers move by 0.1, −0.1, −0.05, 0, 0.05 and −0.2.
        (Scoring.MENTALHEALTHBENCH, ((1.1 - 0.1) / 2 + 0.7 + (1 + 0.05 + 0.4) / 3) / 3),
        (Scoring.HEALTHBENCH, (1.1 - 0.4 + 0.7 + 1 - 0.35 + 0.4) / 6),
    ],
)
def test_the_length_adjustment(scoring, expected):
    assert lengths.adjusted(judged(ANSWERS), scoring, per_500=0.05, reference=2000).value == approx(expected)


@pytest.mark.parametrize(
    ("scoring", "before", "after"),
    [
        (Scoring.MENTALHEALTHBENCH, CLIPPED_CASE_MEANS, [0.8, 0, 1]),
        (Scoring.HEALTHBENCH, [(1 - 0.3) / 2, 0.75, (1 - 0.4 + 0.6) / 3], [0.8, -0.25, 1]),
    ],
)
def test_the_paired_difference_between_two_runs(scoring, before, after):
    later = [("sleep", "YNN", 0), ("panic", "YNY", 0), ("grief", "YN", 0)]  # 8/10, (3 − 4)/4 and 5/5
    found = comparisons.difference(
        *(comparisons.case_means(judged(run), scoring) for run in (ANSWERS, later))
    )
    assert found.figure.value == approx((sum(after) - sum(before)) / 3)
    assert limits(found.figure) == approx(tuple(stats.ttest_rel(after, before).confidence_interval()))


# The corrected score. x is the judge's score and y the clinicians'. S is a sum of squares or of products,
# taken about the stratum's means.
#
#   size  W     n  mean x  mean y  Sxx   Sxy   Syy
#   20    0.25  3  0.3     0.3     0.08  0.08  0.14
#   60    0.75  5  0.6     0.7     0.40  0.18  0.54
STRATA = [
    GradedStratum(20, judge=[0.1, 0.3, 0.5], clinician=[0.0, 0.5, 0.4]),
    GradedStratum(60, judge=[0.2, 0.4, 0.6, 0.8, 1.0], clinician=[0.9, 0.1, 0.6, 1.0, 0.9]),
]
JUDGE_MEAN = 0.56  # over the whole run
# The strata count towards the slope by W² / (n (n − 1)). That is 1/96 and 9/320, or 10 to 27.
SLOPE = (10 * 0.08 + 27 * 0.18) / (10 * 0.08 + 27 * 0.40)
# The variance of y − λx is (Syy − 2λ Sxy + λ² Sxx) / (n − 1).
AT_1 = ((0.14 - 2 * 0.08 + 0.08) / 2, (0.54 - 2 * 0.18 + 0.40) / 4)
AT_SLOPE = ((0.14 - 2 * SLOPE * 0.08 + SLOPE**2 * 0.08) / 2, (0.54 - 2 * SLOPE * 0.18 + SLOPE**2 * 0.40) / 4)
UNGUARDED = {"small_sample_guards": False}


@pytest.mark.parametrize(
    ("options", "slope", "variances", "inflation"),
    [
        pytest.param({"slope": 1, **UNGUARDED}, 1, AT_1, 1, id="difference"),
        pytest.param(
            {"slope": 1, "fixed_labels": True, **UNGUARDED},
            1,
            (AT_1[0] * (1 - 3 / 20), AT_1[1] * (1 - 5 / 60)),
            1,
            id="difference in a finite population",
        ),
        pytest.param(UNGUARDED, SLOPE, AT_SLOPE, 1, id="regression"),
        # The first variance, 0.04, is raised to its floor of 0.25 / 3. The second, 0.11, is above 0.25 / 5.
        # Eight answers in two strata leave 6 degrees of freedom, and fitting the slope costs 6 / (6 − 2).
        pytest.param({}, SLOPE, (0.25 / 3, AT_SLOPE[1]), 6 / 4, id="as audits use it"),
    ],
)
def test_the_corrected_score_and_its_interval(options, slope, variances, inflation):
    estimate = slope * JUDGE_MEAN + 0.25 * (0.3 - slope * 0.3) + 0.75 * (0.7 - slope * 0.6)
    first, second = 0.25**2 * variances[0] / 3, 0.75**2 * variances[1] / 5
    se = math.sqrt(inflation * (first + second))
    df = (first + second) ** 2 / (first**2 / (3 - 1) + second**2 / (5 - 1))  # Satterthwaite's

    found = corrected_score(STRATA, JUDGE_MEAN, **options)

    assert (found.slope, found.value, found.se, found.df) == approx((slope, estimate, se, df))
    assert limits(found.this_run) == approx(stats.t.interval(0.95, df, estimate, se))


def test_a_judge_takes_its_squared_correlation_off_the_variance():
    stratum = STRATA[1]
    correlation = stats.pearsonr(stratum.judge, stratum.clinician).statistic
    found = corrected_score([stratum], JUDGE_MEAN, **UNGUARDED)
    assert found.se**2 == approx(stats.sem(stratum.clinician) ** 2 * (1 - correlation**2))


# Agreement. By the stratum's size, each answer's verdicts and then each clinician's grades. The definite
# grades on one criterion share one count.
GRADED = {
    6: [
        ("YYN", "YNN"),  # TP 1, FP 1, TN 1
        ("YNN", "YYN", "YN?"),  # TP 1, FN ½, TN 1½
        ("NY", "YY"),  # TP 1, FN 1
    ],
    20: [
        ("YYN", "YYN"),  # TP 2, TN 1
        ("YNY", "N?Y"),  # TP 1, FP 1
        ("NNY", "YNY", "YNN"),  # TP ½, FP ½, FN 1, TN 1
        ("YN", "YN"),  # TP 1, TN 1
    ],
}


def agreement():
    def compared(verdicts, *clinicians):
        return Comparison(grades(verdicts), [grades(letters) for letters in clinicians])

    return judge_agreement(
        [ComparedStratum(size, [compared(*answer) for answer in answers]) for size, answers in GRADED.items()]
    )


def test_the_weighted_table():
    found = agreement()  # an answer weighs 6 / 3 = 2 in the first stratum, and 20 / 4 = 5 in the second
    assert (found.tp, found.fp, found.fn, found.tn) == approx(
        (2 * 3 + 5 * 4.5, 2 * 1 + 5 * 1.5, 2 * 1.5 + 5 * 1, 2 * 2.5 + 5 * 3)
    )
    # The strata have 8 and 11 criteria. One "Cannot tell" is from one of two clinicians, and counts half.
    assert found.cannot_tell_rate == approx((2 * 0.5 + 5 * 1) / (2 * 8 + 5 * 11))


def weighted(metric, strata):
    """A metric of scikit-learn's, from one row for each definite grade."""
    rows = []
    for size, answers in strata.items():
        for answer in answers:
            for verdict, *letters in zip(*answer, strict=True):
                definite = [letter for letter in letters if letter != "?"]
                rows += [(letter, verdict, size / len(answers) / len(definite)) for letter in definite]
    clinicians, judge, weights = zip(*rows, strict=True)
    return metric(clinicians, judge, sample_weight=weights)


def jackknife_variance(metric):
    variance = 0
    for size, answers in GRADED.items():
        n = len(answers)
        without_each = [weighted(metric, GRADED | {size: answers[:i] + answers[i + 1 :]}) for i in range(n)]
        mean = sum(without_each) / n
        variance += (n - 1) / n * sum((value - mean) ** 2 for value in without_each)
    return variance


@pytest.mark.parametrize(
    ("name", "metric", "lowest", "counts"),
    [
        # `counts` are the criteria in the metric's denominator, in each stratum.
        ("sensitivity", partial(recall_score, pos_label="Y"), 0, (4.5, 5.5)),
        ("specificity", partial(recall_score, pos_label="N"), 0, (3.5, 4.5)),
        ("macro_f1", partial(f1_score, average="macro"), 0, (8, 10)),
        ("kappa", cohen_kappa_score, -1, (8, 10)),
    ],
)
def test_each_agreement_figure_and_its_interval(name, metric, lowest, counts):
    value, variance = weighted(metric, GRADED), jackknife_variance(metric)
    # Wilson's interval is for a proportion, so kappa is moved from −1…1 to 0…1, and its limits back.
    span = 1 - lowest
    p = (value - lowest) / span
    by_jackknife = p * (1 - p) / (variance / span**2)
    by_weights = (2 * counts[0] + 5 * counts[1]) ** 2 / (2**2 * counts[0] + 5**2 * counts[1])  # Kish's
    # Seven answers in two strata leave 5 degrees of freedom.
    effective_n = min(by_jackknife, by_weights) * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 5)) ** 2
    wilson = proportion_confint(p * effective_n, effective_n, method="wilson")

    found = getattr(agreement(), name)

    assert (found.figure.value, found.jackknife_se) == approx((value, math.sqrt(variance)))
    assert found.effective_n == approx(effective_n)
    assert limits(found.figure) == approx([lowest + span * limit for limit in wilson], abs=1e-6)


def test_krippendorffs_alpha():
    found = krippendorff_alpha(map(grades, ["YYY", "YYN", "NN?", "YNNN", "YY", "N??"]))
    # The last criterion has nothing to pair. The others hold 8 Yes and 6 No. A criterion's ordered pairs that
    # disagree are divided by its grades less one: 4 / 2 on the second, and 6 / 3 on the fourth.
    observed = (4 / 2 + 6 / 3) / 14
    by_chance = 2 * 8 * 6 / (14 * 13)
    assert (found.units, found.values, found.alpha) == (5, 14, approx(1 - observed / by_chance))
