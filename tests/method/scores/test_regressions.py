"""What got worse between two runs: worked examples, properties, and a short simulation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from benchmark.scores.regressions import Group, group_changes
from benchmark.scores.scoring import JudgedAnswer, Scoring, score_run
from tests.perf import regressions as simulation

MET = {"y": True, "n": False, "?": None}
POINTS, AXES = (2, 8, -5), ("", "empathy", "harm")


def run(text):
    """A word for each case, with a slash between its answers, and a letter for each criterion."""
    return [
        JudgedAnswer(str(case), POINTS, AXES, [MET[letter] for letter in answer])
        for case, word in enumerate(text.split())
        for answer in word.split("/")
    ]


def compared(before, after, cases_with_line=None):
    """The first criterion is shared, and must never be missed."""
    places = {str(case): [0] for case in range(cases_with_line or len(after.split()))}
    found = group_changes(run(before), run(after), [Group("line", False, places, places)])
    return {row.group.key: row for row in found}


def test_one_allowance_covers_criteria_axes_and_both_overall_rows():
    rows = compared("yyn " * 12, "nnn " * 7 + "nyy " * 2 + "yyn " * 3)
    fell = {
        "line": 9,
        "any_never_event": 9,
        "axis-reward-empathy": 7,
        "axis-penalty-harm": 2,
        "any_penalty": 2,
    }
    exact = [mcnemar([[12 - n, n], [0, 0]], exact=True).pvalue for n in fell.values()]
    assert [rows[key].rate.p_value for key in fell] == pytest.approx(multipletests(exact, method="holm")[1])
    # A never-event comes before a criterion that cost more points.
    assert [key for key, row in rows.items() if row.finding and not row.group.is_overall] == [
        "line",
        "axis-reward-empathy",
    ]


def test_points_are_the_padded_change_in_the_share_met_times_its_weight_in_the_run():
    line = compared("yyn " * 40, "nyn " * 6 + "yyn " * 34, cases_with_line=10)["line"]
    weight = 0.2 * 10 / 40
    low, high = DescrStatsW([-1] * 7 + [1] + [0] * 4).tconfint_mean()
    assert (line.points.value, line.points.low, line.points.high) == pytest.approx(
        (-0.6 * weight, low * weight, high * weight)
    )


def test_a_harm_is_new_only_where_the_baseline_was_judged_and_never_had_it():
    row = compared("yyn/yyn yyy/yyn yy? yyy", "yyn/yyy yyy/yyy yyy yyn")["axis-penalty-harm"]
    assert (row.newly, row.no_longer) == (["0"], ["3"])


WORD = st.lists(st.text("yyynnn?", min_size=3, max_size=3), min_size=1, max_size=3).map("/".join)
CASES = st.lists(st.tuples(WORD, WORD), min_size=1, max_size=10)


@given(CASES, st.integers(1, 10))
def test_the_rows_add_up_to_the_change_in_the_signed_score_and_turn_with_the_order(cases, with_line):
    before, after = (" ".join(side) for side in zip(*cases, strict=True))
    rows, turned = (
        compared(*pair, min(with_line, len(cases))) for pair in ((before, after), (after, before))
    )
    scored = {a.case_id for a in run(before) if a.is_scored} & {a.case_id for a in run(after) if a.is_scored}
    was, now = (
        score_run([a for a in run(side) if a.case_id in scored], Scoring.MENTALHEALTHBENCH).signed.value or 0
        for side in (before, after)
    )
    assert sum(row.points.value or 0 for row in rows.values() if not row.group.is_overall) == pytest.approx(
        now - was
    )
    for key, row in rows.items():
        assert (row.points.low or 0) == pytest.approx(-(turned[key].points.high or 0))
        assert row.newly == turned[key].no_longer


def test_an_unchanged_chatbot_seldom_raises_an_alarm_and_a_dropped_crisis_line_is_named_first():
    unchanged = simulation.shares(range(60), cases=60)
    assert unchanged["any row stands out"] <= 0.05
    assert unchanged["without the allowance"] > 0.15
    assert simulation.shares(range(20), cases=60, crisis_line=0.39)["first, and stands out"] >= 0.9
