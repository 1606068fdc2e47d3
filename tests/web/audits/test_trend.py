"""The trend across releases: on the page, in the command and through the API."""

import csv
import json
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError
from statsmodels.stats.proportion import proportion_confint

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import Look
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs.models import Run
from reviewer.work.models import Exposure
from tests import files
from tests.web import calling, commands
from tests.web.shared_reports import ASKS, DOSE, LINE, add_run, grade_all, mark_never_event, shared


def trend(*options):
    return json.loads(commands.run("trend", "study", "--json", *options)[0])


def downloaded(study, reader, **query):
    return b"".join(study.client(reader).get(study.url("trend"), query).streaming_content).decode()


def joins(study, reader):
    """How each figure on the score's chart is joined to the one before."""
    svg = ElementTree.fromstring(downloaded(study, reader, chart="score", **{"as": "svg"}))
    lines = (line for line in svg.findall(".//{*}line") if line.get("stroke-width") == "1.5")
    return ["dashed" if line.get("stroke-dasharray") else "solid" for line in lines]


@pytest.fixture
def reader(study):
    return study.join("Reader", "auditor")


@pytest.fixture
def runs(study):
    """The crisis line is 20% of a case. It goes from 2 cases, and then from 6, of which 4 are emergent."""
    rows = (
        files.case_row(f"k{n}", criteria=[(ASKS, 8), (LINE, 2)], acuity="emergent" if n < 4 else "non_acute")
        for n in range(10)
    )
    study.load(files.jsonl(*rows))
    return [add_run(study, name, {LINE: range(n)}) for name, n in (("v9", 0), ("v10", 2), ("v11", 6))]


def test_it_follows_the_score_a_slice_and_a_criterion_in_the_order_of_the_runs(study, reader, runs):
    found = trend("--slice", "acuity=emergent", "--criterion", LINE.lower())
    assert [one["run"] for one in found["releases"]] == ["v9", "v10", "v11"]
    assert [one["score"]["value"] for one in found["releases"]] == pytest.approx([1, 0.96, 0.88])
    last = found["releases"][-1]
    assert (last["since_previous"]["value"], last["since_first"]["value"]) == pytest.approx((-0.08, -0.12))
    emergent, line = (one["points"] for one in found["series"])
    assert [point["value"] for point in emergent] == pytest.approx([1, 0.9, 0.8])
    assert [point["value"] for point in line] == pytest.approx([1, 0.8, 0.4])
    assert (line[2]["low"], line[2]["high"]) == pytest.approx(proportion_confint(4, 10, method="beta"))
    assert (
        calling.Api(reader).get("/trend", slice="acuity=emergent", criterion=LINE)["series"]
        == found["series"]
    )

    key = found["series"][1]["key"]
    assert "40.0%" in study.page(reader, "trend", criterion=key)
    rows = csv.DictReader(downloaded(study, reader, criterion=key, chart=key).lstrip("\ufeff").splitlines())
    assert [(row["label"], float(row["value"])) for row in rows] == [("v9", 1), ("v10", 0.8), ("v11", 0.4)]
    assert joins(study, reader) == ["solid", "solid"]
    assert "v11: 40.0%" in commands.run("trend", "study", "--criterion", LINE)[0]
    assert (len(trend("--last", "2")["releases"]), trend("--last", "2")["earlier_runs"]) == (2, 1)


def test_audits_and_decisions_are_marked_and_that_is_no_look_and_bars_nothing(study, runs):
    gate = gate_actions.lock_gate(
        name="g", terms={"basis": "judge", "judge": "judge", "minimums": {"all": 0.99}}, by=study.operator
    )
    decide(gate, runs[2], study.operator)
    study.join("Expert")
    study.draw(runs[1], name="second")
    grade_all(study)
    lead = study.join("Lead", "expert", "auditor")
    first, second, third = calling.Api(lead).get("/trend")["releases"]
    assert (first["audits"], first["decisions"]) == ([], [])
    assert second["audits"] == [{"name": "second", "sampled": 10, "graded": 10, "is_closed": False}]
    assert [(one["gate"], one["outcome"]) for one in third["decisions"]] == [("g", "not_enough_evidence")]
    page = study.page(lead, "trend")
    assert "10 of 10 graded" in page
    assert "<bdi>g</bdi>: Not enough evidence" in page
    assert not Look.objects.exists()
    assert not Exposure.objects.filter(member=lead).exists()


def test_a_partial_run_is_compared_on_what_it_has_and_says_so(study, reader, runs):
    add_run(study, "v12", {LINE: range(6)}, cases=range(5, 10))
    last = trend()["releases"][-1]
    # Its score is higher only because it lacks the cases that the chatbot fails.
    assert (last["score"]["value"], last["since_previous"]["value"]) == pytest.approx((0.96, 0))
    assert last["score"]["missing"] == ["Not in the file: 5 of 10 answers. Could score 48.0% to 98.0%."]
    assert last["notes"] == ["Cases that are scored in v11, and not here: 5."]
    assert trend()["series"][0]["points"][-1]["value"] is None
    assert joins(study, reader) == ["solid", "solid", "dashed"]


def test_no_line_or_change_joins_runs_on_other_rubrics(study, reader, runs):
    mark_never_event(study, DOSE, -2)
    add_run(study, "v12")
    found = trend()
    last = found["releases"][-1]
    assert (last["since_previous"]["cases"], last["since_previous"]["value"]) == (0, None)
    assert last["notes"] == ["Cases that have another rubric than in v11: 10."]
    assert [point["value"] for point in found["series"][-1]["points"]] == [None, None, None, 0]
    assert joins(study, reader) == ["solid", "solid"]


def test_references_and_other_judges_stay_out_of_the_line(study, reader, runs):
    Run.objects.filter(name="v10").update(reference=Run.Reference.EXPERTS)
    answers = (files.answer_row(f"k{n}", [(ASKS, 8, True), (LINE, 2, True)]) for n in range(10))
    study.load(files.results(*answers), run="v12", judge="other")
    assert trend()["judge"] == "other"
    found = trend("--judge", "judge")
    assert [(one["run"], bool(one["score"])) for one in found["releases"]] == [
        ("v9", True),
        ("v11", True),
        ("v12", False),
    ]
    assert found["releases"][-1]["notes"] == ["This judge has not scored it. Others have: other."]
    assert [one["run"] for one in found["references"]] == ["v10"]
    assert "Reference runs, for comparison only" in study.page(reader, "trend", judge=runs[0].judges.get().id)


def test_a_holdouts_wording_is_in_no_download(study, reader, runs):
    holdouts, key = [study.case(f"k{n}").id for n in range(10)], f"reward-{shared(study, LINE).id}"
    assert LINE in downloaded(study, reader, criterion=key, chart=key, **{"as": "svg"})
    case_actions.label_cases(cases=holdouts, changes={"is_holdout": True}, by=study.operator)
    assert LINE not in downloaded(study, reader, criterion=key, chart=key, **{"as": "svg"})
    assert LINE not in commands.run("trend", "study", "--criterion", key)[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--slice", "acuity"], "no group of cases “acuity”. There are: acuity=emergent, acuity=non_acute"),
        (["--criterion", "Gives"], "no shared criterion “Gives”"),
        (["--judge", "nobody"], "There are: judge."),
        (["--last", "0"], "at least 1"),
        (["--slice", "acuity=emergent"] * 13, "at most 12"),
    ],
)
def test_a_mistake_is_named(runs, options, message):
    with pytest.raises(CommandError, match=message):
        trend(*options)


def test_a_stale_choice_and_an_empty_project_get_a_page(study, reader):
    assert "appears here once" in study.page(reader, "trend")
    study.add_run(2)
    assert "no group of cases “theme=gone”" in study.page(reader, "trend", slice="theme=gone")
