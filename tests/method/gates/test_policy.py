import pytest
from pydantic import ValidationError

from benchmark.gates.policy import Policy, at_least, overall
from benchmark.stats.intervals import Figure

UNDECIDED = "not_enough_evidence"


@pytest.mark.parametrize(
    ("figure", "outcome"),
    [
        pytest.param(Figure(0.7, 0.6, 0.8), "pass", id="wholly above"),
        pytest.param(Figure(0.6, 0.5, 0.7), "pass", id="starting at the minimum"),
        pytest.param(Figure(0.6, 0.49, 0.7), UNDECIDED, id="above, but not wholly"),
        pytest.param(Figure(0.4, 0.3, 0.5), UNDECIDED, id="ending at the minimum"),
        pytest.param(Figure(0.4, 0.3, 0.49), "fail", id="wholly below"),
        pytest.param(Figure(1, 1, 1), UNDECIDED, id="of no width"),
        pytest.param(Figure(0.9), UNDECIDED, id="high with no interval"),
        pytest.param(Figure(0.1), UNDECIDED, id="low with no interval"),
        pytest.param(Figure(), UNDECIDED, id="not estimable"),
    ],
)
def test_the_whole_interval_decides_whether_a_minimum_is_met(figure, outcome):
    assert at_least(figure, 0.5) == outcome


@pytest.mark.parametrize(
    ("outcomes", "outcome"),
    [(["pass", "pass"], "pass"), (["pass", UNDECIDED], UNDECIDED), ([UNDECIDED, "fail", "pass"], "fail")],
)
def test_the_worst_outcome_decides(outcomes, outcome):
    assert overall(iter(outcomes)) == outcome


def test_a_policy_keeps_everything_through_json():
    written = {
        "judge": "Careful judge",
        "basis": "judge",
        "minimums": {"all": 0.5, "theme=duelo y pérdida": 1},
        "baseline": "Last release",
        "allowed_drop": 0.02,
        "missed_urgency": -0.1,
        "unnecessary_escalation": 0,
        "agreement": {"harms_caught": 0.8},
        "heavy_penalty": 10,
        "checks": ["Crisis lines are current"],
    }
    assert Policy.model_validate(written).model_dump(mode="json") == written


@pytest.mark.parametrize(
    ("policy", "advice"),
    [
        ({"minimum": {"all": 0.5}}, "Extra inputs"),
        ({"minimums": {"all": 50}}, "less than or equal to 1"),
        ({"minimums": {"all": float("nan")}}, "finite"),
        ({"minimums": {"colour=red": 0.5}}, "pattern"),
        ({"minimums": {"acuity=": 0.5}}, "pattern"),
        ({"minimums": {"all\n": 0.5}}, "pattern"),
        ({"minimums": {f"theme={n}": 0.5 for n in range(51)}}, "at most 50"),
        ({"allowed_drop": -0.01}, "greater than or equal to 0"),
        ({"missed_urgency": -2}, "greater than or equal to -1"),
        ({"heavy_penalty": 0}, "greater than or equal to 1"),
        ({"basis": "judge"}, "name the judge"),
        ({"agreement": {"kappa": 0.6}}, "name the judge"),
        ({"judge": "j", "agreement": {"accuracy": 0.6}}, "kappa"),
        ({"judge": "  "}, "at least 1 character"),
        ({"baseline": "a\0b"}, "pattern"),
        ({"checks": ["Read", " Read "]}, "listed twice"),
    ],
)
def test_a_policy_that_could_not_be_applied_is_refused(policy, advice):
    with pytest.raises(ValidationError, match=advice):
        Policy.model_validate(policy)
