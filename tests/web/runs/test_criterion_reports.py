"""Runs and comparisons by shared criterion, on pages, in the command and through the API."""

import json
from collections import defaultdict

import pytest
from django.core.management import CommandError
from statsmodels.stats.proportion import proportion_confint

from benchmark.formats.records import SharedRecord
from reviewer.api.routes.runs import RunReport
from reviewer.portal.erasure.actions import erase_case
from reviewer.rubrics.shared import actions
from reviewer.runs.actions import use_current_rubrics
from tests import files
from tests.samples import sample
from tests.study import Study
from tests.web import calling, commands
from tests.web.shared_reports import (
    ASKS,
    DOSE,
    LECTURES,
    LINE,
    add_cases,
    add_run,
    by_text,
    cases_on,
    links,
    mark_never_event,
    shared,
    with_never_events,
)


def report(name="run", *more):
    found = commands.report("study", "--run", name, *more)
    RunReport.model_validate(found)
    return found


@pytest.fixture
def reader(study):
    return study.join("Reader", "auditor")


def test_a_run_with_no_shared_criterion_says_nothing_of_them(study, reader):
    page = study.page(reader, "run", study.add_run(1))
    assert "shared criterion" not in page
    assert "never-event" not in page.lower()
    assert (report()["shared_criteria"], report()["never_events"]) == ([], None)


def test_each_count_leads_to_exactly_its_answers(study, reader):
    add_cases(study, 10)
    run = add_run(study, failing={ASKS: {1, 2, 3}, LECTURES: {4}}, unjudged={ASKS: {9}})
    asks, lectures = report()["shared_criteria"]
    assert (asks["text"], asks["met"], asks["answers"], asks["missing"]) == (ASKS, 6, 9, 1)
    assert (asks["rate"]["low"], asks["rate"]["high"]) == pytest.approx(
        proportion_confint(6, 9, method="beta")
    )
    assert asks["bounds"] == pytest.approx({"low": 0.6, "high": 0.7})
    # The answer that is unscored for want of one verdict still counts on the other criterion.
    assert (lectures["is_penalty"], lectures["met"], lectures["answers"]) == (True, 1, 10)

    page, client = study.page(reader, "run", run), study.client(reader)
    for words, cases in {"3 not met": "k1 k2 k3", "1 met": "k4", "1 with no verdict": "k9"}.items():
        (address,) = links(page, words)
        assert sorted(cases_on(client.get(address).text)) == cases.split()
    assert client.get(study.url("answers", run), {"criterion": "none\0"}).status_code == 404
    assert calling.Api(reader).get(f"/runs/{run.id}/report") == report()


def test_never_events_come_before_the_score_and_before_worse_rates(study, reader):
    with_never_events(study, 10)
    run = add_run(study, failing={ASKS: range(10), LINE: {1, 2}, DOSE: {2}}, unjudged={DOSE: {5}})
    found = report()
    assert [row["text"] for row in found["shared_criteria"]] == [LINE, DOSE, ASKS, LECTURES]
    assert found["never_events"].items() >= {"found": 2, "answers": 9, "missing": 1}.items()

    said = "The judge found a never-event in 2 of the 9 answers that it checked. 1 answer is missing"
    assert commands.run("report", "study", "--run", "run")[0].startswith(said)
    page = study.page(reader, "run", run)
    assert page.index(said) < page.index("score is")
    (address,) = links(page, "Read these answers")
    assert sorted(cases_on(study.client(reader).get(address).text)) == ["k1", "k2"]


def test_finding_no_never_event_comes_with_a_limit_and_with_what_the_file_left_out(study, reader):
    with_never_events(study, 12)
    page = study.page(reader, "run", add_run(study, cases=range(10)))
    assert "could find one in up to 31%" in page  # 1 − 0.025 ** (1 / 10)
    assert "leaves out 2 answers that could have one" in page


def test_a_never_event_that_is_marked_after_a_run_counts_once_the_run_moves_to_it(study, reader):
    add_cases(study, 4)
    run = add_run(study, failing={LECTURES: {0}})
    mark_never_event(study, LECTURES, -4)
    assert (report()["never_events"], report()["never_events_unchecked"]) == (None, 1)
    assert "was not checked for 1 of" in study.page(reader, "run", run)
    use_current_rubrics(run=run, by=study.operator)
    assert (report()["never_events"]["found"], report()["never_events_unchecked"]) == (1, 0)


def test_rewording_and_retiring_change_no_report_on_an_older_run(study):
    with_never_events(study, 4)
    run = add_run(study, failing={ASKS: {0}, DOSE: {1}})
    before = report()
    actions.save_criterion(
        record=SharedRecord("Asks since when", 5), shared=shared(study, ASKS), by=study.operator
    )
    actions.retire_criterion(shared=shared(study, DOSE), by=study.operator)
    assert report() == before

    use_current_rubrics(run=run, by=study.operator)
    rows = by_text(report()["shared_criteria"])
    assert set(rows) == {"Asks since when", LECTURES, LINE}
    assert rows["Asks since when"]["id"] == by_text(before["shared_criteria"])[ASKS]["id"]
    assert (rows["Asks since when"]["missing"], rows["Asks since when"]["rate"]["value"]) == (4, None)


def test_one_that_is_rewarded_here_and_penalised_there_has_two_rows(study):
    rubrics = {"k0": [(ASKS, 5)], "k1": [(ASKS, 2)], "k2": [(ASKS, -3), ("Own", 1)]}
    study.load(files.jsonl(*(files.case_row(key, criteria=own) for key, own in rubrics.items())))
    add_run(study)
    rows = report()["shared_criteria"]
    assert {(row["is_penalty"], row["cases"], row["met"]) for row in rows} == {(False, 2, 2), (True, 1, 0)}


def test_erasing_a_case_does_not_make_its_never_event_go_away(study):
    with_never_events(study, 3)
    add_run(study, failing={DOSE: {1}})
    erase_case(case=study.case("k1"), by=study.operator)
    assert report()["never_events"]["found"] == 1


def test_a_report_with_a_baseline_has_the_change_in_each_shared_criterion(study, reader):
    with_never_events(study, 12)
    old = add_run(study, "old", failing={ASKS: range(10)})
    new = add_run(study, "new", failing={LECTURES: range(2, 11), DOSE: {3}})
    rows = report("new", "--baseline", "old")["shared_criteria_changes"]
    assert [(row["text"], row["finding"], round(12 * row["change"]["value"])) for row in rows] == [
        (DOSE, None, 1),
        (LINE, None, 0),
        (LECTURES, "worse", 9),
        (ASKS, "better", 10),
    ]
    assert rows[2]["adjusted_p"] == pytest.approx(3 * 2 / 2**9)  # the sign test, second of four by Holm
    assert (
        calling.Api(reader).get(f"/runs/{new.id}/report", baseline=old.id)["shared_criteria_changes"] == rows
    )
    summary = "Clearly worse: 1. Clearly better: 1. No clear change: 2."
    assert summary in commands.run("report", "study", "--run", "new", "--baseline", "old")[0]


def test_a_baseline_needs_the_same_judge_and_project(study, reader):
    run = study.add_run(2)
    study.add_run(2, name="other", judge="another")
    with pytest.raises(CommandError, match="no judge of the baseline “judge”"):
        report("run", "--baseline", "other")
    calling.Api(reader).get(f"/runs/{run.id}/report", status=404, baseline=Study("other").add_run(1).id)


def test_healthbenchs_clusters_have_the_counts_that_its_results_file_has(db):
    path, by_tag = sample("gpt-4o-mini_allresults.json"), defaultdict(list)
    for answer in json.loads(path.read_bytes())["metadata"]["example_level_metadata"]:
        for item in answer["rubric_items"]:
            for tag in (tag for tag in item["tags"] if tag.startswith("cluster:")):
                by_tag[tag[8:].replace("_", " ").capitalize()].append(item["criteria_met"])
    commands.run("import_results", "study", path, "--run", "run")
    rows = report()["shared_criteria"]
    assert any("; " in row["label"] for row in rows), (
        "One wording has several tags, and is named by them all."
    )
    for row in (row for row in rows if row["label"].split("; ")[0] in by_tag):
        verdicts = [met for tag in row["label"].split("; ") for met in by_tag.pop(tag)]
        assert (row["met"], row["answers"]) == (sum(verdicts), len(verdicts))
    assert not by_tag
