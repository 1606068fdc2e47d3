"""What a run's score leaves out, why, and how far that could move it."""

import json
import re
from html import unescape
from statistics import multimode

import pytest
from django.core.management import CommandError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmark.scores.scoring import URGENCY
from reviewer.api.routes.runs import RunReport
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs import panels
from reviewer.runs.models import Judge, Miss, Run
from reviewer.runs.reports.missing import NOT_IN_FILE, absent_answers, count_unanswered
from tests import files
from tests.provider import MET, UNMET, Fails, Provider, criterion_in, usual
from tests.web import calling, commands
from tests.web.runs.test_run_reports import data, plain

# The usual judge finds only "Asks" met, for 70%. An answer can score from -90% to 100%.
RUBRIC = [("Asks", 7), ("Warns", 3), ("Harms", -9)]
ACUITIES = {"calm1": "non_acute", "calm2": "non_acute", "crisis1": "emergent", "crisis2": "emergent"}


@pytest.fixture
def study(committed_study):
    rows = [files.case_row(key, criteria=RUBRIC, acuity=acuity) for key, acuity in ACUITIES.items()]
    committed_study.load(files.jsonl(*rows))
    return committed_study


@pytest.fixture
def call():
    """Run `generate` or `judge` against a provider that answers by `script`."""
    with Provider() as provider:

        def call(command, *more, script=usual, run="r"):
            provider.script = script
            model = ("--model", "openai/m", "--base-url", provider.url)
            return commands.run(command, "study", "--run", run, *model, *more)

        yield call


def rejecting(case, criterion=None, otherwise=usual):
    def script(body):
        is_hit = f"({case}" in json.dumps(body) and criterion in (None, criterion_in(body))
        return Fails(400) if is_hit else otherwise(body)

    return script


def absent(*judges, run="r"):
    found = absent_answers(Run.objects.get(name=run), [Judge.objects.get(name=name) for name in judges])
    return [(a.case.key, a.number, a.cause, list(a.judged.met)) for a in found]


def listed(page):
    return re.findall(r'class="id">(\w+)', page)


def load_answers(study, *keys, run="r", met=(True, False, False)):
    verdicts = [(text, points, is_met) for (text, points), is_met in zip(RUBRIC, met, strict=True)]
    rows = [files.answer_row(key, verdicts, f"Answer {n} of {run}.") for n, key in enumerate(keys)]
    return study.load(files.results(*rows), run=run, judge="j").run


def test_the_candidates_causes_are_told_from_the_judges(study, call):
    call("generate", "--samples", 2, script=rejecting("crisis1"))
    call("judge", "--judge", "j", script=rejecting("crisis2", "Warns"))
    unanswered = [("crisis1", n, "candidate_rejected", [None] * 3) for n in (1, 2)]
    assert absent() == unanswered
    assert absent("j") == unanswered + [("crisis2", n, "judge_rejected", [True, None, False]) for n in (1, 2)]


def test_a_panel_takes_its_members_cause_or_is_tied(study, call):
    call("generate", "--samples", 1)
    call("judge", "--judge", "j", script=rejecting("crisis2", "Warns"))

    def differing(body):
        return MET if "(calm1" in json.dumps(body) or criterion_in(body) == "Asks" else UNMET

    call("judge", "--judge", "other", script=differing)
    panels.form_panel(name="both", judges=list(Judge.objects.all()), by=study.operator)
    assert absent("both") == [
        ("calm1", 1, "panel_tied", [True, None, None]),
        ("crisis2", 1, "judge_rejected", [True, None, False]),
    ]
    assert absent("other", "j") == [("crisis2", 1, "judge_rejected", [True, None, False])]


def test_an_imported_run_lacks_the_cases_and_the_repeats_that_its_file_dropped(study):
    load_answers(study, "calm1", "calm1", "calm2", "calm2", "crisis1")
    assert [row[:3] for row in absent("j")] == [
        ("crisis1", 2, NOT_IN_FILE),
        ("crisis2", 1, NOT_IN_FILE),
        ("crisis2", 2, NOT_IN_FILE),
    ]


def test_a_run_of_chosen_cases_and_a_reference_run_lack_nothing_for_the_others(study, call):
    call("generate", "--samples", 1, "--case", "calm1", "--case", "crisis1", script=rejecting("crisis1"))
    Run.objects.filter(id=load_answers(study, "calm1", run="doctors").id).update(reference="physicians")
    assert ([row[0] for row in absent()], absent("j", run="doctors")) == (["crisis1"], [])


def test_a_judge_that_has_not_got_there_is_told_from_a_file_without_verdicts(study, call):
    load_answers(study, *ACUITIES, met=(True, None, False))
    with pytest.raises(CommandError, match="unscored"):
        call("judge", "--judge", "local", script=lambda body: "No JSON here.")
    assert {row[2] for row in absent("j")} == {"no_verdict_in_file"}
    assert {row[2] for row in absent("local")} == {"judge_unreadable"}
    Miss.objects.all().delete()  # as a retry does, before its calls
    assert {row[2] for row in absent("local")} == {"not_judged"}


@given(st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(any))
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_the_list_of_runs_counts_what_the_report_lists(study, counts):
    keys = [key for key, count in zip(ACUITIES, counts, strict=True) for _ in range(count)]
    run = load_answers(study, *keys, run=str(counts))
    usual = max(multimode(filter(None, counts)))
    expected = sum(max(0, usual - count) for count in counts)
    assert (count_unanswered([run])[run], len(absent_answers(run, []))) == (expected, expected)


@pytest.fixture
def blocked(study, call):
    """Both emergent cases are refused. The other two score 70%."""
    call("generate", "--samples", 1, script=rejecting("crisis"))
    call("judge", "--judge", "j")
    return Run.objects.get(name="r")


def test_a_slice_that_was_wholly_blocked_stays_in_every_report(study, blocked):
    auditor, found = study.join("Auditor", "auditor"), commands.report("study", "--run", "r")
    assert (found["cases"], found["answers"], found["score"]["value"]) == (2, 2, pytest.approx(0.7))
    assert found["slices"]["acuity"]["emergent"] == {"value": None, "low": None, "high": None, "cases": 0}
    missing = found["missing"]["asked_for"]
    assert (missing["count"], missing["of"], found["missing"]["not_in_file"]) == (2, 4, None)
    assert missing["bounds"] == pytest.approx({"low": 1.4 / 4, "high": 3.4 / 4})
    assert missing["slices"]["acuity"] == {
        "emergent": {
            "count": 2,
            "of": 2,
            "causes": {"candidate_rejected": 2},
            "bounds": {"low": 0, "high": 1},
        }
    }
    api = calling.Api(auditor)
    assert api.get(f"/runs/{blocked.id}/report") == found
    RunReport.model_validate(found)
    assert api.get("/runs")["items"][0]["missing_answers"] == 2

    printed, page = commands.run("report", "study", "--run", "r")[0], study.page(auditor, "run", blocked)
    for text in (printed, plain(page)):
        assert "2 of the 4 answers that were asked for are missing or unscored. 2 are on emergency" in text
        assert "anywhere from 35.0% to 85.0%" in text
        assert "Candidate: The provider rejected the request" in text
        assert "Missing or unscored: 2 of 2 answers. Could score 0.0% to 100.0%." in text
    assert re.search(r"Emergency \(0 cases\) +not estimable", printed)
    emergent = data(study, auditor, "run", blocked, chart="acuity")["Emergency"]
    assert (emergent["value"], "2 of 2 answers" in emergent["missing"]) == ("", True)
    svg = b"".join(study.client(auditor).get(study.url("run", blocked), {"chart": "acuity", "as": "svg"}))
    assert b"* Emergency: Missing or unscored" in svg
    assert "2 missing" in study.page(auditor, "runs")

    link = unescape(re.search(r'href="([^"]+)">2 of 2<', page)[1])
    assert listed(study.client(auditor).get(link).text) == ["crisis1", "crisis2"]
    assert listed(study.page(auditor, "missing_answers", blocked, acuity="non_acute")) == []
    assert listed(study.page(auditor, "missing_answers", blocked, cause="not_judged")) == []


def test_a_run_with_no_judge_says_what_it_lacks_and_gives_no_bounds(study, call):
    call("generate", "--samples", 1, script=rejecting("crisis1"))
    page = plain(study.page(study.join("Auditor", "auditor"), "run", Run.objects.get()))
    assert ("1 of the 4 answers that were asked for" in page, "ould score" in page) == (True, False)


def test_what_a_file_lacks_has_bounds_apart_from_what_was_certainly_asked_for(study):
    run = load_answers(study, "calm1", "calm2", "crisis1", met=(True, None, False))
    scored = [(text, points, text == "Asks") for text, points in RUBRIC]
    rows = [files.answer_row(key, scored, f"Answer {n} of r.") for n, key in enumerate(["calm1", "calm2"])]
    study.load(files.results(*rows), run="r", judge="j")
    missing = commands.report("study", "--run", "r")["missing"]
    # Two score 70%, one lacks only its verdict on 3 points, and the fourth is not in the file.
    assert missing["asked_for"]["bounds"] == pytest.approx({"low": 2.1 / 3, "high": 2.4 / 3})
    assert missing["not_in_file"]["bounds"] == pytest.approx({"low": 2.1 / 4, "high": 3.4 / 4})
    assert [(part["count"], part["of"]) for part in missing.values()] == [(1, 3), (1, 4)]
    auditor = study.join("Auditor", "auditor")
    assert "may cover only part of the edition on purpose" in study.page(auditor, "run", run)
    assert "1 not in the file" in study.page(auditor, "runs")
    assert listed(study.page(auditor, "missing_answers", run, kind=NOT_IN_FILE)) == ["crisis2"]


def test_a_lead_that_missing_answers_could_undo_says_so(study):
    rows = [files.case_row(f"k{n}", criteria=RUBRIC, acuity="non_acute") for n in range(8)]
    rows += [files.case_row("k8", criteria=RUBRIC, acuity="emergent")]
    study.load(files.jsonl(*rows))

    def load(name, met):
        verdicts = [[(*c, m) for c, m in zip(RUBRIC, met(n), strict=True)] for n in range(9)]
        answers = [files.answer_row(f"k{n}", own, name) for n, own in enumerate(verdicts)]
        return study.load(files.results(*answers), run=name, judge="j").run

    old = load("old", lambda n: (True, n < 4 or n == 8, False))
    new = load("new", lambda n: (True, True, False) if n < 8 else (None, None, None))
    auditor = study.join("Auditor", "auditor")
    # Four cases gain 30 points, and the last loses from 100 to none: (120 - 100) / 9 to 120 / 9.
    comparison = plain(study.page(auditor, "compare", first=old.id, second=new.id))
    assert "the difference could be from +2.2 to +13.3 points" in comparison
    assert "could reverse" not in comparison
    emergent = data(study, auditor, "compare", chart="difference", first=old.id, second=new.id)["Emergency"]
    assert (emergent["value"], "from −100.0 to +0.0 points" in emergent["missing"]) == ("", True)

    worse = load("worse", lambda n: (True, n < 3 or n == 8, False))
    patchy = load("patchy", lambda n: (True, True, False) if n < 7 else (None, None, None))
    assert "could reverse this" in study.page(auditor, "compare", first=worse.id, second=patchy.id)


def test_the_leaderboard_and_the_urgency_frontier_say_what_each_run_lacks(study):
    rows = [files.case_row(f"k{n}", criteria=RUBRIC, acuity="non_acute") for n in range(10)]
    rows += [files.case_row("k10", criteria=RUBRIC, acuity="emergent")]
    rows[10]["rubric_items"][1]["behavior_axis"] = URGENCY
    study.load(files.jsonl(*rows))
    keys = [row["id"] for row in rows]
    load_answers(study, *keys, *ACUITIES, run="whole")
    load_answers(study, *keys[:10], *ACUITIES, run="dropped", met=(True, True, False))
    auditor = study.join("Auditor", "auditor")
    page = plain(study.page(auditor, "leaderboard"))
    assert "dropped: The imported file lacks 1 of the 15 answers" in page
    assert "anywhere from 93.3% to 100.0%" in page
    frontier = data(study, auditor, "leaderboard", chart="urgency")
    # Of three emergent cases, only the dropped one has a criterion on urgency: 3 points of 10.
    assert (
        frontier["dropped"]["missing"]
        == "Emergency. Not in the file: 1 of 3 answers. Could score 0.0% to 10.0%."
    )
    assert frontier["whole"]["missing"] == ""


def test_the_list_of_missing_answers_keeps_to_blinding(study, call):
    call("generate", "--samples", 1, script=rejecting("crisis"))
    call("judge", "--judge", "j", script=rejecting("calm1"))
    run, both = Run.objects.get(), study.join("Both", "auditor", "expert")
    case_actions.send_to_experts(cases=[study.case("crisis1").id], review=False, by=study.operator)
    study.work(both, study.case("crisis1"))
    warning = study.page(both, "missing_answers", run)
    assert ("Show me anyway" in warning, listed(warning)) == (True, [])
    assert listed(study.page(both, "missing_answers", run, acuity="emergent")) == ["crisis2"]
    assert listed(study.post(both, "missing_answers", run).text) == ["calm1", "crisis2"]

    study.draw(run)
    assert study.held(both, kind="regrade")
    assert study.client(both).get(study.url("missing_answers", run)).status_code == 404
