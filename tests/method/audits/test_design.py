import json
from dataclasses import astuple, fields, replace
from fractions import Fraction

import pytest
from pytest import approx

from benchmark.audits.design import SUMMARIES, Design, Frame
from benchmark.audits.sampling import Allocation
from benchmark.audits.strata import read_rule
from benchmark.scores.scoring import Scoring
from tests.population.rows import frame_row

POINTS = (6, 4, -5)
FULL, PART, HARM = [True, True, False], [True, False, False], [False, False, True]  # 1, 0.6 and −0.5
PLAIN = Design(("run",), ("judge",), Scoring.MENTALHEALTHBENCH, "seed")
ROWS = [
    frame_row("a", POINTS, [FULL], lengths=[100], persona="teen"),
    frame_row("a", POINTS, [HARM], lengths=[300], persona="teen", answer_no=2),
    frame_row("b", POINTS, [PART], lengths=[800], persona="teen"),
    frame_row("c", POINTS, [FULL], lengths=[2000], persona=""),
]
OTHER_DESIGN = {
    "skips_unchanged": True,
    "runs": ("another",),
    "judges": ("another",),
    "scoring": Scoring.HEALTHBENCH,
    "seed": "another",
    "names": {"run": "Modèle"},
    "rules": (read_rule("Teens: persona = teen | child, score < -0.1, priority = 0.333333333"),),
    "allocation": Allocation.PRECISION,
    "double": Fraction(1, 3),
    "graders": 3,
    "margin": 0.1,
    "confirmatory": (("persona", "teen"),),
    "decision_points": 2,
    "length_penalty": 0.03,
    "length_reference": 1000,
    "is_sample": False,
}
OTHER_ROW = {
    **dict.fromkeys(("case", "case_id", "rubric", "rubric_digest"), "another"),
    "answer_no": 9,
    "agreed": True,
    "criteria": ["a", "b", "z"],
    "points": [6, 4, -6],
    "axes": ["", "", "harm"],
    "attributes": {"persona": "adult"},
    "tags": ["new"],
}
OTHER_ANSWER = {"id": "another", "likeness": "another", "length": 101, "verdicts": [PART]}


def test_under_mentalhealthbench_a_summary_counts_cases_equally():
    [found] = Frame(PLAIN, ROWS).summaries()
    assert (found.cases, found.judge_mean, found.length) == approx((3, (0.5 + 0.6 + 1) / 3, 1000))
    by_persona = {value: part.judge_mean / part.scale for value, part in found.slices["persona"].items()}
    assert by_persona == approx({"teen": (0.5 + 0.6) / 2, "unknown": 1})


def test_under_healthbench_a_summary_counts_answers_equally_and_clips_nothing():
    [found] = Frame(replace(PLAIN, scoring=Scoring.HEALTHBENCH), ROWS).summaries()
    assert (found.judge_mean, found.length) == approx((2.1 / 4, 800))
    assert astuple(found.slices["persona"]["teen"]) == approx((1.1 / 3, 1, 1))


def test_several_judges_count_as_the_mean_of_their_clipped_scores():
    frame = Frame(replace(PLAIN, judges=("one", "two")), [frame_row("a", POINTS, [FULL, HARM])])
    assert frame.summaries()[0].judge_mean == 0.5


def test_without_a_judge_a_summary_has_no_score():
    [found] = Frame(replace(PLAIN, judges=()), [frame_row("a", POINTS, [], persona="teen")]).summaries()
    assert (found.judge_mean, found.slices["persona"]["teen"].judge_mean) == (None, None)


def test_a_pair_is_the_run_less_its_baseline():
    rows = [frame_row("a", POINTS, [PART], [FULL], lengths=[900, 400], persona="teen")]
    frame = Frame(replace(PLAIN, runs=("run", "baseline")), rows)
    own, baseline = frame.summaries()
    gap = own.less(baseline)
    assert (gap.judge_mean, gap.length, gap.slices["persona"]["teen"].judge_mean) == approx((-0.4, 500, -0.4))
    assert frame.strata[0].units[0].score == Fraction(-2, 5)


@pytest.mark.parametrize(("is_sample", "scales"), [(True, ("2/3", "4/3", "4/3")), (False, ("1", "1", "1"))])
def test_rows_carry_their_exact_scale_only_in_a_sample(is_sample, scales):
    [rows] = Frame(replace(PLAIN, is_sample=is_sample), ROWS).ordered
    assert {row["case_id"]: row["scale"] for row in rows} == dict(zip("abc", scales, strict=True))


def test_summaries_come_back_whole_from_json():
    summaries = Frame(PLAIN, ROWS).summaries()
    assert SUMMARIES.validate_json(SUMMARIES.dump_json(summaries)) == summaries


@pytest.mark.parametrize("design", [PLAIN, Design(**OTHER_DESIGN)])
def test_a_design_comes_back_from_json_with_the_same_hash(design):
    back = Design.from_json(json.loads(json.dumps(design.as_json())))
    assert back == design
    assert Frame(back, ROWS).hash == Frame(design, ROWS).hash


def test_the_hash_does_not_depend_on_the_order_of_the_rows():
    assert Frame(PLAIN, ROWS).hash == Frame(PLAIN, ROWS[::-1]).hash


@pytest.mark.parametrize("name", [field.name for field in fields(Design)])
def test_the_hash_changes_with_any_field_of_the_design(name):
    assert Frame(replace(PLAIN, **{name: OTHER_DESIGN[name]}), ROWS).hash != Frame(PLAIN, ROWS).hash


@pytest.mark.parametrize("name", [*sorted(ROWS[0].keys() - {"answers"}), *ROWS[0]["answers"][0]])
def test_the_hash_changes_with_any_field_of_a_row(name):
    [answer] = ROWS[0]["answers"]
    change = (
        {name: OTHER_ROW[name]} if name in ROWS[0] else {"answers": [answer | {name: OTHER_ANSWER[name]}]}
    )
    assert Frame(PLAIN, [ROWS[0] | change, *ROWS[1:]]).hash != Frame(PLAIN, ROWS).hash


def test_the_first_of_a_stratum_go_to_several_clinicians_and_the_undrawn_to_none():
    design = replace(PLAIN, double=Fraction(3, 10), graders=3)
    assert [design.graders_for(place, 5) for place in range(1, 7)] == [3, 3, 1, 1, 1, 0]
