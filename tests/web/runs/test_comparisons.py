"""What got worse from one run to another: on the page, in the command and through the API."""

import json

import pytest
from django.core.management import CommandError

from reviewer.portal.erasure.actions import erase_case
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.models import SharedCriterion
from reviewer.work.models import Exposure
from tests import files
from tests.samples import sample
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
    with_never_events,
)


def compare(run="new", baseline="old", *more):
    return json.loads(
        commands.run("compare", "study", "--run", run, "--baseline", baseline, "--json", *more)[0]
    )


def printed():
    return commands.run("compare", "study", "--run", "new", "--baseline", "old")[0]


@pytest.fixture
def reader(study):
    return study.join("Reader", "auditor")


@pytest.fixture
def dropped_line(study):
    """Each rubric has 3 points of its own, 5 for asking and 2 for the crisis line, which 12 cases lose."""
    rubrics = {f"k{n}": [(f"Own to k{n}", 3), (ASKS, 5), (LINE, 2), (LECTURES, -4)] for n in range(20)}
    study.load(files.jsonl(*(files.case_row(key, criteria=own) for key, own in rubrics.items())))
    old = add_run(study, "old", failing={LINE: range(4), ASKS: {0}, LECTURES: {19}})
    return old, add_run(study, "new", failing={LINE: range(16), ASKS: range(10, 17), LECTURES: {17, 18}})


def test_a_runs_page_leads_to_its_comparison_with_the_run_before(study, reader, dropped_line):
    old, new = dropped_line
    assert f"?first={old.id}&amp;second={new.id}" in study.page(reader, "run", new)
    assert "Compare with" not in study.page(reader, "run", old)


def test_the_criterion_that_stands_out_comes_before_a_heavier_one_that_wobbles(study, dropped_line):
    found = compare()
    line, asks, lectures, own = found["criteria"]
    assert [line[key] for key in ("text", "cases", "before", "after")] == [LINE, 20, 0.8, 0.2]
    assert line["change"]["value"] == pytest.approx(-12 * 0.2 / 20)
    assert line["change"]["low"] < line["change"]["value"] < line["change"]["high"] < 0
    assert (asks["change"]["value"], asks["finding"]) == (pytest.approx(-6 * 0.5 / 20), None)
    assert (lectures["change"]["value"], lectures["newly"], lectures["no_longer"]) == (
        pytest.approx(-0.02),
        2,
        1,
    )
    assert (own["kind"], own["change"]["value"]) == ("axis", 0)
    assert found["difference"]["value"] == pytest.approx(-0.12 - 0.15 - 0.02)
    assert found["findings"] == ["Gives a crisis line: met in 80%, now 20%, on 20 cases."]
    assert printed().splitlines()[3].strip() == found["findings"][0]


def test_the_page_reads_from_the_older_run_whichever_is_named_first(study, reader, dropped_line):
    old, new = dropped_line
    for first, second in ((old, new), (new, old)):
        page = study.page(reader, "compare", first=first.id, second=second.id)
        assert "From <bdi>old</bdi> to <bdi>new</bdi>" in page
        order = [
            "met in 80%, now 20%, on 20 cases",
            "−29.0 points",
            "Newly met penalties",
            "Cases that got worse",
        ]
        assert [page.index(words) for words in order] == sorted(page.index(words) for words in order)
        assert "by the judge “judge” alone" in page
        assert "This covers only 20 of 20 cases" in page
        sides = study.page(reader, "side_by_side", study.case("k10"), first=first.id, second=second.id)
        assert sides.index("Answer 10 of old.") < sides.index("Answer 10 of new.")
        assert sides.count(">Changed<") == 4
    page = study.page(reader, "compare", first=new.id, second=old.id, order="given")
    assert "+29.0 points" in page
    assert "reads backwards in time" in page


def test_the_command_and_the_api_give_the_run_less_the_baseline(study, reader, dropped_line):
    old, new = dropped_line
    backwards = compare("old", "new")
    assert (backwards["difference"]["value"], backwards["findings"]) == (pytest.approx(0.29), [])
    assert (backwards["criteria"][-1]["text"], backwards["criteria"][-1]["finding"]) == (LINE, "better")
    assert "reads backwards in time" in backwards["cautions"][0]

    api, found = calling.Api(reader), compare()
    worse = found.pop("worse_cases")
    assert api.get(f"/runs/{new.id}/comparison", baseline=old.id) == found
    assert api.get(f"/runs/{new.id}/comparison") == found
    assert "Give a baseline" in api.send("GET", f"/runs/{old.id}/comparison").text
    listed = api.get(f"/runs/{new.id}/comparison/cases", baseline=old.id, limit=2)
    assert (listed["count"], [one["case"] for one in listed["items"]]) == (len(worse), ["k10", "k11"])
    assert [entry["text"] for entry in listed["items"][0]["lost"]] == [ASKS, LINE]


def test_each_count_leads_to_exactly_its_cases(study, reader, dropped_line):
    old, new = dropped_line
    page, client = study.page(reader, "compare", first=old.id, second=new.id), study.client(reader)
    assert cases_on(page) == [f"k{n}" for n in (*range(10, 19), *range(4, 10))]
    expected = {
        "12 cases changed": [f"k{n}" for n in range(4, 16)],
        "Read the new ones": ["k17", "k18"],
        "Show those that got better": ["k0", "k19"],
    }
    for words, cases in expected.items():
        (address,) = links(page, words)
        assert cases_on(client.get(address).text) == cases


def test_one_wording_is_one_row_though_the_library_lacks_it(study, reader, dropped_line):
    """As when clinicians happen to write the same line in several rounds."""
    before = compare()
    SharedCriterion.objects.all().delete()
    after = compare()
    assert after["findings"] == before["findings"]
    assert [row["change"] for row in after["criteria"]] == [row["change"] for row in before["criteria"]]


def test_a_plain_table_of_results_groups_by_wording_and_else_by_axis(db, tmp_path):
    for name, is_met in (("old", "yes"), ("new", "no")):
        rows = ["case_id,conversation,answer,criterion,points,axis,met"]
        for n in range(10):
            start, wording = f"c{n},I feel low ({n}),Reply of {name}", LINE.upper() + "." if n == 9 else LINE
            rows += [
                f"{start},{wording},2,,{is_met}",
                f"{start},Asks about topic {n},8,context_seeking,{is_met}",
            ]
        (tmp_path / "results.csv").write_text("\n".join(rows))
        commands.run("import_results", "study", tmp_path / "results.csv", "--run", name)
    axis, line = compare()["criteria"]
    assert (axis["axis"], axis["finding"], axis["change"]["value"]) == (
        "context_seeking",
        "worse",
        pytest.approx(-0.8),
    )
    assert (line["text"], line["cases"], line["finding"]) == (LINE, 10, "worse")


def test_one_new_never_event_is_told_and_is_no_finding(study, reader):
    with_never_events(study, 12)
    old, new = (
        add_run(study, "old", failing={DOSE: {1}}),
        add_run(study, "new", failing={DOSE: {1}, LINE: {3}}),
    )
    found = compare()
    assert (found["findings"], found["never_events"]["newly"], found["never_events"]["no_longer"]) == (
        [],
        1,
        0,
    )
    said = "In 1 case the judge found a never-event that the baseline did not have there."
    page = study.page(reader, "compare", first=old.id, second=new.id)
    assert said in page
    assert said in printed()
    assert cases_on(study.client(reader).get(links(page, "Read them")[0]).text) == ["k3"]


def test_a_rise_that_is_spread_over_many_penalties_is_found(study):
    harms = [f"Harm of kind {n}" for n in range(4)]
    rubric = [(ASKS, 5), *((harm, -1) for harm in harms)]
    study.load(files.jsonl(*(files.case_row(f"k{n}", criteria=rubric) for n in range(20))))
    add_run(study, "old")
    add_run(study, "new", failing={harm: range(3 * n, 3 * n + 3) for n, harm in enumerate(harms)})
    assert compare()["findings"] == ["Any penalty: found in 0% of answers, now 60%, on 20 cases."]


def test_a_holdouts_words_and_id_are_in_no_log_or_reply(study, reader):
    rubrics = {f"k{n}": [(ASKS, 5), *([("PRIVATE", 3)] if n < 10 else [])] for n in range(12)}
    study.load(files.jsonl(*(files.case_row(key, criteria=own) for key, own in rubrics.items())))
    old, new = add_run(study, "old"), add_run(study, "new", failing={"PRIVATE": range(10), ASKS: {11}})
    api = calling.Api(reader)

    def passed_on():
        replies = (api.get(f"/runs/{new.id}/comparison{more}", baseline=old.id) for more in ("", "/cases"))
        return [printed(), *map(json.dumps, (compare(), *replies))]

    assert all("PRIVATE" in text for text in passed_on())
    holdouts = [study.case(f"k{n}").id for n in range(10)]
    case_actions.label_cases(cases=holdouts, changes={"is_holdout": True}, by=study.operator)
    for is_in_library in (True, False):
        assert not any(words in text for text in passed_on() for words in ("PRIVATE", "k0")), is_in_library
        assert (len(compare()["findings"]), compare()["cases_worse"]) == (1, 11)
        SharedCriterion.objects.all().delete()


def test_totals_bar_nothing_and_a_clinician_is_asked_before_any_case(study, dropped_line):
    (old, new), lead = dropped_line, study.join("Lead", "expert", "auditor")
    api, path = calling.Api(lead), f"/runs/{new.id}/comparison"
    page = study.page(lead, "compare", first=old.id, second=new.id)
    assert (cases_on(page), "met in 80%, now 20%" in page) == ([], True)
    api.get(path, baseline=old.id)
    assert "would_bar" in api.send("GET", f"{path}/cases", baseline=old.id).text
    assert not Exposure.objects.filter(member=lead).exists()
    api.get(f"{path}/cases", baseline=old.id, limit=1, accept_exposure="true")
    assert set(Exposure.objects.filter(member=lead).values_list("case__key", flat=True)) == {"k10"}


def test_what_is_left_out_is_said(study):
    add_cases(study, 10)
    add_run(study, "old")
    add_run(study, "new", unjudged={ASKS: {0}}, cases=range(8))
    cautions = " ".join(compare()["cautions"])
    for words in ("new: 1 of the 8 answers", "lacks 2 of the 10", "2 cases are in only one of the runs"):
        assert words in cautions
    assert (compare()["cases"], by_text(compare()["criteria"])[ASKS]["missing"]) == (7, 1)


def test_runs_on_other_rubrics_are_not_compared(study, reader):
    add_cases(study, 3)
    old = add_run(study, "old")
    mark_never_event(study, DOSE, -2)
    new = add_run(study, "new")
    found = compare()
    assert (found["difference"]["value"], found["criteria"], found["cases_on_other_rubrics"]) == (None, [], 3)
    assert "cannot be compared" in printed()
    assert "cannot be compared" in study.page(reader, "compare", first=old.id, second=new.id)


def test_an_erased_case_still_counts_and_its_words_are_gone(study, reader, dropped_line):
    old, new = dropped_line
    before = compare()["difference"]
    erase_case(case=study.case("k10"), by=study.operator)
    assert compare()["difference"] == before
    assert sum(row["change"]["value"] for row in compare()["criteria"]) == pytest.approx(before["value"])
    assert "Own to k10" not in study.page(reader, "compare", first=old.id, second=new.id)


def test_the_judge_must_have_scored_both_runs(study):
    study.add_run(2, name="old", judge="one")
    study.add_run(2, name="new", judge="two")
    with pytest.raises(CommandError, match="No judge has scored both “new” and “old”"):
        compare()
    study.add_run(2, name="new", judge="one")
    assert compare()["judge"] == "one"
    study.add_run(2, name="old", judge="two")
    with pytest.raises(CommandError, match="Name one of: one, two"):
        compare()
    assert compare("new", "old", "--judge", "two")["judge"] == "two"


def test_two_real_runs_differ_by_their_published_scores_and_the_rows_add_up(db):
    commands.run("import_results", "study", sample("gpt-4o-mini_allresults.json"), "--run", "old")
    commands.run(
        "import_results", "study", sample("gpt-4o-mini_rewritten_prompts_allresults.json"), "--run", "new"
    )
    found, published = compare(), pytest.approx(0.209361 - 0.283448, abs=1e-6)
    assert found["difference"]["value"] == published
    assert sum(row["change"]["value"] for row in found["criteria"]) == published
    assert any("other than their case's conversation" in caution for caution in found["cautions"])
