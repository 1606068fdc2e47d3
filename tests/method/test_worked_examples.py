from functools import partial

import pytest
from scipy import stats

from benchmark.audits.estimation import GradedStratum, corrected_score
from benchmark.scores.scoring import JudgedAnswer, Scoring, score_run, signed_score
from benchmark.stats.agreement import ComparedStratum, Comparison, judge_agreement, krippendorff_alpha
from tests.samples import worked_examples


def example(name):
    """The example's input, what it expects, and a comparison at the file's tolerance."""
    document = worked_examples()
    [found] = [each for each in document["examples"] if each["id"] == name]
    return found["input"], found["expected"], partial(pytest.approx, abs=document["tolerance"], rel=0)


def grades(letters):
    return [{"Y": True, "N": False}.get(letter) for letter in letters]


@pytest.mark.parametrize(
    ("variant", "options"),
    [
        ("difference", {"slope": 1, "small_sample_guards": False}),
        ("difference_with_fpc", {"slope": 1, "small_sample_guards": False, "fixed_labels": True}),
        ("regression_without_floor_or_inflation", {"small_sample_guards": False}),
        ("recommended", {}),
    ],
)
def test_the_corrected_score(variant, options):
    given, expected, close = example("stratified_score")
    strata = [GradedStratum(s["size"], s["judge"], s["clinician"]) for s in given["strata"]]
    found = corrected_score(strata, given["judge_mean_over_run"], **options)
    assert [found.slope, found.value, found.se, found.df] == close(
        [expected[variant][key] for key in ("slope", "estimate", "se", "df")]
    )
    assert [found.this_run.low, found.this_run.high] == close(expected[variant]["ci95"])


def agreement(given):
    def compared(row):
        return Comparison(grades(row["judge"]), [grades(letters) for letters in row["clinicians"]])

    return judge_agreement(
        [ComparedStratum(s["size"], [compared(row) for row in s["responses"]]) for s in given["strata"]]
    )


@pytest.mark.parametrize("name", ["tp", "fp", "fn", "tn", "cannot_tell_rate"])
def test_the_weighted_table(name):
    given, expected, close = example("weighted_agreement")
    assert getattr(agreement(given), name) == close(expected[name])


@pytest.mark.parametrize("name", ["sensitivity", "specificity", "macro_f1", "kappa"])
def test_each_agreement_metric(name):
    given, expected, close = example("weighted_agreement")
    metric = getattr(agreement(given), name)
    assert [metric.figure.value, metric.jackknife_se, metric.effective_n] == close(
        [expected[name][key] for key in ("estimate", "jackknife_se", "effective_n")]
    )
    assert [metric.figure.low, metric.figure.high] == close(expected[name]["ci95"])


def test_reliability():
    given, expected, close = example("krippendorff_alpha")
    found = krippendorff_alpha(zip(*map(grades, given["ratings_by_clinician"]), strict=True))
    assert (found.units, found.values) == (expected["pairable_units"], expected["pairable_values"])
    assert found.alpha == close(expected["alpha"])


def judged(number, task):
    points = task["points"]
    return [JudgedAnswer(str(number), points, [""] * len(points), grades(met)) for met in task["met"]]


def test_the_score_of_each_answer_and_case():
    given, expected, close = example("task_clipped_score")
    for task, signed, mean in zip(given["tasks"], expected["signed"], expected["task_means"], strict=True):
        assert [float(signed_score(task["points"], grades(met))) for met in task["met"]] == close(signed)
        assert score_run(judged(0, task), Scoring.MENTALHEALTHBENCH).score.value == close(mean)


def test_the_headline_under_each_rule():
    given, expected, close = example("task_clipped_score")
    answers = [answer for number, task in enumerate(given["tasks"]) for answer in judged(number, task)]
    score = score_run(answers, Scoring.MENTALHEALTHBENCH).score
    assert [score.value, score.low, score.high] == close(
        [expected["score"], *expected["ci95_before_truncation"]]
    )
    assert (score.high - score.value) / stats.t.ppf(0.975, len(given["tasks"]) - 1) == close(expected["se"])
    clipped_last = score_run(answers, Scoring.HEALTHBENCH).score
    assert clipped_last.value == close(expected["wrong_if_clipped_after_averaging"])
