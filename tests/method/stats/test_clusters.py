"""A family is one cluster. Expected values come from statsmodels and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

import benchmark
from benchmark import formats
from benchmark.audits.estimation import Estimate
from benchmark.formats.records import CaseRecord
from benchmark.scores import comparisons, lengths, variants
from benchmark.scores.scoring import families_of, mean_over_run, score_run
from benchmark.studies import lay
from tests import files
from tests.method import rows
from tests.perf.families import RULE, answers_of, coverage, headline, population


def sample(sizes, seed=3):
    scores, families = population(np.random.default_rng(seed), sizes)
    groups = np.array([int(families.get(case, case)) for case in scores])
    return answers_of(scores, families), np.array(list(scores.values())), groups


def robust(y, groups):
    fit = sm.OLS(y, np.ones(len(y))).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    return approx((y.mean(), *fit.conf_int()[0]))


def limits(figure):
    return figure.value, figure.low, figure.high


def test_every_figure_of_a_run_has_statsmodels_cluster_robust_interval():
    answers, y, groups = sample([4] * 12)
    answers = [replace(a, attributes={"acuity": "high"}, length=1500) for a in answers]
    found = score_run(answers, RULE)
    part = found.slices["acuity"]["high"]
    for figure in (found.score, found.signed, found.positive, found.axes["unknown"], part.score):
        assert limits(figure) == robust(y, groups)
    assert (found.cases, found.clusters, part.cases, part.clusters) == (48, 12, 48, 12)
    assert limits(lengths.adjusted(answers, RULE, per_500=0.1, reference=1000)) == robust(y - 0.1, groups)
    assert limits(lengths.bands(answers, RULE)[0].score) == robust(y, groups)


def test_differences_between_runs_are_clustered_too():
    (first, x, groups), (second, y, _) = sample([3] * 9), sample([3] * 9, seed=4)
    means = [comparisons.case_means(side, RULE) for side in (first, second)]
    gap = comparisons.difference(*means, families_of(first))
    assert (limits(gap.figure), gap.clusters) == (robust(y - x, groups), 9)
    assert limits(lengths.matched_difference(first, second, RULE).figure) == robust(y - x, groups)


def test_families_of_unequal_size_have_the_leverage_corrected_error_and_fewer_degrees_of_freedom():
    sizes = np.array([1] * 15 + [2, 3, 9])
    answers, y, groups = sample(sizes)
    means = [y[groups == group].mean() for group in np.unique(groups)]
    se = sm.WLS(means, np.ones(len(means)), weights=sizes).fit(cov_type="HC2").bse[0]
    expected = stats.t.interval(0.95, 29**2 / (15 + 4 + 9 + 81) - 1, y.mean(), se)
    assert limits(score_run(answers, RULE).score) == approx((y.mean(), *expected))


def test_cases_with_no_relative_in_the_run_have_the_plain_t_interval():
    y = sample([1] * 20)[1]
    values = [(str(n), score) for n, score in enumerate(y)]
    expected = approx((y.mean(), *stats.ttest_1samp(y, 0).confidence_interval()), abs=1e-12)
    assert limits(mean_over_run(values, RULE)) == expected
    assert limits(mean_over_run(values, RULE, {"0": "not in the run"})) == expected


def test_one_family_alone_has_no_interval():
    answers, y, _ = sample([40])
    mixed = comparisons.reweighted({"a": answers[:20], "b": answers[20:]}, {"a": 1, "b": 1}, RULE)
    for figure in (score_run(answers, RULE).score, mixed):
        assert limits(figure) == (approx(y.mean()), None, None)
    assert Estimate(0.5, 1, 0.01, 39, 0.09).cases_like_these(40, effective=1).low is None


def test_a_mix_allows_for_families_that_lie_in_several_of_its_groups():
    answers, y, _ = sample([2] * 15)
    found = comparisons.reweighted({"a": answers[::2], "b": answers[1::2]}, {"a": 3, "b": 1}, RULE)
    by_family = 0.75 * y[::2] + 0.25 * y[1::2]
    assert limits(found) == approx((by_family.mean(), *stats.ttest_1samp(by_family, 0).confidence_interval()))


def test_cases_like_these_divides_the_variance_between_cases_by_the_families():
    found = Estimate(0.5, 1, 0.02, 99, 0.09).cases_like_these(80, effective=20)
    assert (found.low, found.high) == approx(stats.t.interval(0.95, 19, 0.5, (0.02**2 + 0.09 / 20) ** 0.5))


def test_the_rule_restores_the_coverage_that_families_take_away():
    without, with_it = (coverage(headline, [5] * 12, 400, clustered=rule) for rule in (False, True))
    assert without < 0.8 and 0.92 < with_it < 0.98


@pytest.mark.parametrize("count", [9, 10])
def test_variants_are_paired_with_their_originals_and_need_ten_families_for_an_interval(count):
    answers, y, _groups = sample([3] * (count + 1))
    answers[-3] = replace(answers[-3], met=[None] * 10)  # so the last family has nothing to be paired with
    found, table = variants.shift(answers, families_of(answers), RULE), y.reshape(-1, 3)[:-1]
    gaps = (table[:, 1:] - table[:, :1]).ravel()
    assert (found.variants, found.families) == (2 * count, count)
    assert (found.before, found.after) == approx((table[:, 0].mean(), table[:, 1:].mean()))
    expected = robust(gaps, np.repeat(range(count), 2)) if count == 10 else (approx(gaps.mean()), None, None)
    assert limits(found.difference) == expected


def test_a_lay_studys_copies_of_a_case_narrow_nothing():
    def pair(case, points, family=""):
        rubric = [lay.Weight(points), lay.Weight(5)]
        return lay.Aligned(case, rubric, rubric, [(0, 0)], family=family)

    alone = lay.overlap(pair(str(n), n) for n in range(1, 7)).overall
    copied = lay.overlap(pair(f"{n}{copy}", n, str(n)) for n in range(1, 7) for copy in "ab").overall
    assert copied.cases == 12
    assert limits(copied.parts[lay.Part.AGREES]) == approx(limits(alone.parts[lay.Part.AGREES]))


def test_the_library_takes_families_from_the_file_of_cases():
    cases = [
        files.case_row(f"k{n}", criteria=[("Asks", 5)]) | {"variant_of": f"k{n - 1}" if n % 2 else None}
        for n in range(12)
    ]
    y = np.array([1, 1, 0, 0, 1, 0, 1, 1, 0, 0, 1, 1])
    results = files.results(*(files.answer_row(f"k{n}", [("Asks", 5, bool(met))]) for n, met in enumerate(y)))
    found = benchmark.score(benchmark.read(results), cases=benchmark.read(files.jsonl(*cases)))
    assert limits(found.score) == robust(y, np.arange(12) // 2)


def test_every_format_of_cases_keeps_the_family():
    said = [{"role": "user", "content": "Hello"}]
    records = [CaseRecord("a", said), CaseRecord("b", said, variant_of="a")]
    lines = ["".join(formats.write_cases(records, name)).encode() for name in formats.CASE_FORMATS]
    for data in (*lines, *rows.as_tables(records)):
        assert [case.variant_of for case in formats.read(data).cases] == ["", "a"]
    assert all(b"variant_of" not in data.splitlines()[0] for data in lines)


def test_two_cases_are_the_fewest_that_give_an_interval():
    found = mean_over_run([("a", 0.2), ("b", 0.6)], RULE)
    assert (found.low, found.high) == approx(stats.ttest_1samp([0.2, 0.6], 0).confidence_interval())
