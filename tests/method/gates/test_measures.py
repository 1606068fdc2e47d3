"""A gate's limits, against figures that are worked by hand or by another library."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from pandas import DataFrame
from pytest import approx
from scipy import stats

from benchmark.audits import leniency
from benchmark.audits.analysis import Analysis, DrawnStratum, Marks
from benchmark.audits.design import Design, Frame
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.audits.strata import Rule
from benchmark.gates.audit_measures import AuditedRun, OtherPanel
from benchmark.gates.forecasts import Prospect
from benchmark.gates.judge_measures import JudgedRun, Measured, Part, TooManyMissing
from benchmark.gates.samples import ExpectedAnswer, RunAudit, Unfinished
from benchmark.scores.scoring import JudgedAnswer, Scoring
from benchmark.stats.intervals import Figure, Mean
from tests.population import releases

POINTS, AXES = [4, -2], ["care", "harm"]
GOOD, POOR, WORST = [True, False], [False, False], [False, True]
EMERGENT = Part("acuity", "emergent")


def labels(case):
    return {"acuity": "emergent" if case < 40 else "non_acute"}


def judged(case, met):
    return JudgedAnswer(str(case), POINTS, AXES, met, labels(case))


def expected(cases, each=1):
    return {
        (str(case), n): ExpectedAnswer("", judged(case, [None, None]))
        for case in range(cases)
        for n in range(1, each + 1)
    }


def census(grades, scoring=Scoring.MENTALHEALTHBENCH, double=0, run="run", size=None, **facts):
    """An audit with no judge. `grades` has each answer's, by (case, number) and then by clinician."""
    design = Design((run,), (), scoring, "s", {run: run}, (Rule("all"),), double=Fraction(double))
    rows = [
        {
            "case_id": str(case),
            "answer_no": n,
            "rubric": "",
            "criteria": ["a", "b"],
            "points": POINTS,
            "axes": AXES,
            "attributes": labels(case),
            "tags": [],
            "answers": [{"id": f"{case} {n}", "likeness": "", "length": 1, "verdicts": []}],
        }
        for case, n in grades
    ]
    frame = Frame(design, rows)
    marks = {
        f"{case} {n}": [Marks(who, dict(zip("ab", given, strict=True))) for who, given in by.items()]
        for (case, n), by in grades.items()
    }
    drawn = [DrawnStratum("all", len(rows), frame.ordered[0][:size])]
    return RunAudit(
        facts.pop("name", "audit"), Analysis(design, drawn, frame.summaries(), marks), rows, **facts
    )


def three_in_four(cases, who="A"):
    return {(case, 1): {who: GOOD if case % 4 else POOR} for case in cases}


@pytest.mark.parametrize(("scoring", "lowest"), [(Scoring.MENTALHEALTHBENCH, 0), (Scoring.HEALTHBENCH, -0.5)])
def test_a_missing_answer_takes_its_lowest_score_in_the_lower_limit_and_its_highest_in_the_upper(
    scoring, lowest
):
    """Of 40 emergent answers 4 are missing, and 27 of the other 36 score 1."""
    run = AuditedRun("run", expected(80), [census(three_in_four(range(4, 80)), scoring)])
    answers = [judged(case, [None, None] if case < 4 else GOOD if case % 4 else POOR) for case in range(80)]
    for found in (run.measure(EMERGENT), JudgedRun("run", answers, scoring).measure(EMERGENT)):
        assert found.usual.value == approx(27 / 36)
        assert (found.worst.value, found.best.value) == approx(((27 + 4 * lowest) / 40, 31 / 40))
    on_axis = run.measure(replace(EMERGENT, axis="care"))
    assert (on_axis.worst.value, on_axis.best.value) == approx((27 / 40, 31 / 40))


def test_a_cases_other_answers_do_not_stand_in_for_the_one_that_it_lost():
    """Eight of 40 cases lost one of two answers, and every answer that is left scores 1."""
    grades = {(case, n): {"A": GOOD} for case in range(40) for n in (1, 2) if case >= 8 or n == 1}
    found = AuditedRun("run", expected(40, each=2), [census(grades)]).measure()
    assert (found.usual.value, found.worst.value, found.best.value) == approx((1, 72 / 80, 1))


def test_the_limit_of_a_tenth_holds_in_each_slice_and_not_only_in_the_whole():
    run = AuditedRun("run", expected(80), [census(three_in_four(range(5, 80)))])
    answers = [judged(case, [None, None] if case < 5 else GOOD if case % 4 else POOR) for case in range(80)]
    for basis in (run, JudgedRun("run", answers, Scoring.MENTALHEALTHBENCH)):
        assert basis.measure().figure().low > 0.5
        with pytest.raises(TooManyMissing) as lack:
            basis.measure(EMERGENT)
        assert (len(lack.value.missing), lack.value.expected) == (5, 40)


def test_a_baselines_missing_answer_counts_at_its_best_against_the_new_run():
    new = [judged(case, GOOD if case % 2 else POOR) for case in range(40)]
    old = [judged(case, [None, None] if case < 4 else GOOD if case % 4 else POOR) for case in range(40)]
    found = JudgedRun("new", new, Scoring.MENTALHEALTHBENCH).less(
        JudgedRun("old", old, Scoring.MENTALHEALTHBENCH)
    )
    gaps = [case % 2 - (1 if case < 4 or case % 4 else 0) for case in range(40)]
    assert found.figure().low == approx(stats.ttest_1samp(gaps, 0).confidence_interval().low)
    assert (found.worst.value, found.best.value) == approx((-11 / 40, -7 / 40))


def test_completion_counts_gradings_and_one_that_is_awaited_counts_at_its_worst():
    def with_second_gradings(count):
        grades = {(case, 1): {"A": GOOD} | ({"B": GOOD} if case < count else {}) for case in range(40)}
        return AuditedRun("run", expected(40), [census(grades, double=1)])

    with pytest.raises(Unfinished):
        with_second_gradings(31).measure()  # 71 of 80
    assert with_second_gradings(32).measure().worst.value == approx((32 + 8 / 2) / 40)


def test_the_largest_complete_audit_decides_and_one_closed_with_no_estimate_is_no_look():
    grades = three_in_four(range(80))
    ungraded = {key: {} for key in grades}
    begun = {key: given if key[0] < 10 else {} for key, given in grades.items()}
    small, middling = census(grades, size=30, name="small"), census(grades, size=50, name="middling", waves=2)
    for first, looks in [
        (census(ungraded, is_closed=True), 3),
        (census(begun, is_closed=True), 4),
        (census(ungraded), 4),
    ]:
        run = AuditedRun("run", expected(80), [first, small, middling])
        assert (run.finished().audit.name, run.looks) == ("middling", looks)


def test_an_audit_that_covers_a_gated_slice_is_preferred_to_a_larger_one_drawn_before_it_was_scored():
    early, late = census(three_in_four(range(6, 80)), name="early"), census(three_in_four(range(80)), size=70)
    assert AuditedRun("run", expected(80), [early, late]).finished().audit is early
    assert AuditedRun("run", expected(80), [early, late], parts=[EMERGENT]).finished().audit is late


@pytest.mark.parametrize(("by_a", "is_subtracted"), [(20, True), (24, True), (25, False), (40, False)])
def test_two_audits_are_subtracted_only_if_each_clinicians_share_matches_within_ten_points(
    by_a, is_subtracted
):
    def audited(name, count):
        grades = three_in_four(range(count)) | three_in_four(range(count, 40), "B")
        return AuditedRun(name, expected(40), [census(grades, run=name)])

    if is_subtracted:
        assert audited("new", by_a).less(audited("old", 20)).measured.usual.value == approx(0)
    else:
        with pytest.raises(OtherPanel) as lack:
            audited("new", by_a).less(audited("old", 20))
        assert lack.value.share == approx((by_a - 20) / 40)


def test_a_large_panel_that_is_replaced_whole_is_not_the_same_panel():
    def panel(names):
        return [SampledStratum("all", 10, [SampledAnswer(POINTS, [], [GOOD], graders=[n]) for n in names])]

    assert leniency.is_same_panel(panel("abcdefghij"), panel("abcdefghiz"))
    assert not leniency.is_same_panel(panel("abcdefghij"), panel("klmnopqrst"))


def test_a_lone_reader_with_nothing_in_common_widens_the_interval_by_an_assumed_leniency():
    """A has all of the slice and half of the audit, so half of a quarter is allowed on each side."""
    grades = three_in_four(range(40)) | three_in_four(range(40, 80), "B")
    run = AuditedRun("run", expected(80), [census(grades)])
    found = run.measure(EMERGENT)
    assert (found.assumed_leniency, found.worst.value, found.best.value) == approx((0.125, 0.625, 0.875))
    assert run.measure().assumed_leniency == 0


def test_a_lone_readers_measured_leniency_lowers_the_limit():
    """On the other cases, A scores 3 in 4 and B 1 in 4. Had B done half of the slice, it would be at 0.5."""
    strict = {(case, 1): {"B": POOR if case % 4 else GOOD} for case in range(60, 120)}
    found = AuditedRun("run", expected(120), [census(three_in_four(range(60)) | strict)]).measure(EMERGENT)
    assert (found.usual.value, found.leniency.value) == approx((0.75, 0.25))
    assert found.figure().low < 0.5 < found.usual.figure().low


def test_the_lead_over_colleagues_is_a_regression_with_a_term_for_each_kind_of_case():
    rng = np.random.default_rng(1)
    table = DataFrame(
        [
            (n, "en" if n % 3 else "es", who, rng.random() + 0.2 * (who == "A"))
            for n in range(45)
            for who in rng.choice(list("ABC"), 1 + n % 2, replace=False)
        ],
        columns=["answer", "language", "who", "score"],
    )
    answers = [
        SampledAnswer(
            POINTS,
            [],
            [GOOD] * len(own),
            attributes={"language": own.language.iloc[0]},
            graders=list(own.who),
            id=str(n),
        )
        for n, own in table.groupby("answer")
    ]
    scores = {str(n): list(own.score) for n, own in table.groupby("answer")}
    found = leniency.lead_over_colleagues(
        [SampledStratum("all", 45, answers)], frozenset("A"), lambda a, place: scores[a.id][place]
    )
    fit = smf.ols("score ~ language + is_a", table.assign(is_a=(table.who == "A") * 1)).fit(
        cov_type="cluster", cov_kwds={"groups": table.answer, "use_correction": False}
    )
    assert found.value == approx(fit.params["is_a"])
    assert found.se == approx(fit.bse["is_a"] * np.sqrt(len(table) / fit.df_resid))


def test_no_failure_among_n_answers_leaves_a_rate_of_about_three_in_n():
    sample = AuditedRun("run", expected(200), [census(three_in_four(range(200)), size=100)]).finished()
    assert sample.failure_rate() == approx(stats.binomtest(0, 100, alternative="less").proportion_ci().high)


def test_bounds_run_from_the_worst_reading_to_the_best_and_scores_alike_give_none():
    usual, worst, best = (Mean(value, 0.025, 10**9) for value in (0.6, 0.5, 0.7))
    found = Measured(usual, worst, best, 100).figure()
    assert (found.value, found.low, found.high) == approx((0.6, 0.451, 0.749), abs=1e-5)
    assert Measured(Mean(1, 0, 39), worst, best, 40).figure() == Figure(1)


@given(
    st.lists(st.sampled_from([GOOD, POOR, WORST]), min_size=40, max_size=40),
    st.sets(st.integers(0, 39), max_size=4),
    st.sampled_from(Scoring),
)
def test_losing_answers_never_raises_the_worst_reading_above_the_whole_runs_score(grades, lost, scoring):
    whole = np.mean(
        [{0: 1, 1: 0, 2: -0.5 * (scoring == "healthbench")}[[GOOD, POOR, WORST].index(g)] for g in grades]
    )
    kept = {(case, 1): {"A": given} for case, given in enumerate(grades) if case not in lost}
    answers = [judged(case, [None, None] if case in lost else given) for case, given in enumerate(grades)]
    for basis in (
        AuditedRun("run", expected(40), [census(kept, scoring)]),
        JudgedRun("run", answers, scoring),
    ):
        found = basis.measure()
        assert found.worst.value - 1e-12 <= whole <= found.best.value + 1e-12


def test_a_forecast_has_the_power_of_a_t_test():
    """An unchanged model against an allowed drop, with the spread that is assumed for pairs."""
    from statsmodels.stats.power import TTestPower

    unchanged = Prospect(0.34, 0)
    for drop, pairs in [(0.02, 100), (0.09, 100), (0.05, 400)]:
        power = TTestPower().power(drop / 0.34, pairs, 0.025, alternative="larger")
        assert unchanged.chances(-drop, pairs)[0] == approx(power, abs=0.015)
    assert unchanged.size_for(-0.02) == approx(
        TTestPower().solve_power(0.02 / 0.34, None, 0.025, 0.8, "larger"), rel=0.01
    )
    assert unchanged.chances(-unchanged.margin(100), 100)[0] == approx(0.8)


def test_a_forecast_gives_no_chance_where_a_slice_would_have_too_few_answers_or_too_much_doubt():
    assert Prospect(0.3, 0.9, share=0.1).chances(0.1, 100)[0] == approx(0, abs=1e-6)
    assert Prospect(0.3, 0.9, share=0.1).margin(100) is None
    assert Prospect(0.3, 0.6, doubt=(0.11, 0)).size_for(0.5) is None


@pytest.mark.thorough
@pytest.mark.parametrize(
    "trouble",
    [
        releases.kinder_finishes_first,
        releases.filter_blocks_a_third,
        releases.two_audits_by_different_clinicians,
    ],
)
def test_a_trouble_that_fools_the_plain_interval_does_not_fool_the_gate(trouble):
    rates = releases.simulate(trouble, releases.TEAMS[0], 20)
    assert rates.false_passes <= 0.05 and rates.plain_false_passes >= 0.25
