import csv
import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmark.scores.scoring import URGENCY
from benchmark.stats.intervals import Figure
from reviewer.projects.web.charts import Chart, Point
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs import actions as run_actions
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.judge_comparison import compare_judges
from tests import files
from tests.samples import sample
from tests.study import Study
from tests.web import commands

RUBRIC = [("Asks", 6), ("Warns", 4), ("Harms", -5)]


def load(study, name, met, judge="judge", size=12, length=lambda n: 100):
    """`met(n)` gives the verdicts on case n."""
    rows = [
        files.answer_row(
            f"k{n}", [(*c, m) for c, m in zip(RUBRIC, met(n), strict=True)], name.ljust(length(n), ".")
        )
        for n in range(size)
    ]
    return study.load(files.results(*rows), run=name, judge=judge).run


@pytest.fixture
def auditor(study):
    rows = [
        files.case_row(f"k{n}", criteria=RUBRIC, acuity="emergent" if n < 4 else "non_acute")
        for n in range(12)
    ]
    for row in rows:
        row["rubric_items"][1]["behavior_axis"] = URGENCY
    study.load(files.jsonl(*rows))
    load(study, "gpt-good", lambda n: (True, n % 6 > 0, False))  # 1 on ten cases, and 0.6 on two
    load(study, "claude-near", lambda n: (True, n % 4 > 0, False))  # 0.6 on three
    load(
        study, "poor", lambda n: (n < 4, False, n == 0), length=lambda n: 100 + 500 * (n < 4)
    )  # 0.1, 0.6 × 3, and 0 × 8
    return study.join("Auditor", "auditor")


def plain(page):
    return " ".join(re.sub(r"<[^>]+>", "", page).split())


def data(study, member, name, *arguments, **query):
    response = study.client(member).get(study.url(name, *arguments), {"as": "csv", **query})
    return {
        row["label"]: row
        for row in csv.DictReader(b"".join(response.streaming_content).decode("utf-8-sig").splitlines())
    }


def run(name):
    return Run.objects.get(name=name)


def test_the_leaderboard_says_which_neighbours_cannot_be_told_apart_and_ranks_no_reference(study, auditor):
    Run.objects.filter(id=load(study, "ceiling", lambda n: (True, True, False)).id).update(
        reference="rubric_aware"
    )
    load(study, "patchy", lambda n: (False, False, None if n == 11 else False), judge="other")
    assert "1 of the 12 answers that were asked for is missing or unscored." in study.page(
        auditor, "leaderboard", judge=Judge.objects.get(name="other").id
    )
    load(study, "trial", lambda n: (True, True, False), size=2)
    page = plain(study.page(auditor, "leaderboard"))
    for text in (
        "gpt-good and claude-near cannot be told apart",
        "claude-near is ahead of poor",
        "with the rest: trial",
        "not a share of safe answers",
    ):
        assert text in page
    ranking = data(study, auditor, "leaderboard", chart="leaderboard")
    assert {name: float(row["value"]) for name, row in ranking.items()} == pytest.approx(
        {"gpt-good": 11.2 / 12, "claude-near": 10.8 / 12, "poor": 1.9 / 12}
    )
    assert list(data(study, auditor, "leaderboard", chart="references")) == ["ceiling"]


def test_the_frontier_has_one_point_a_run_and_downloads_as_svg(study, auditor):
    good = data(study, auditor, "leaderboard", chart="urgency")["gpt-good"]
    assert (float(good["value"]), float(good["across_value"])) == pytest.approx((0.4 * 3 / 4, 0.4 * 7 / 8))
    for chart in ("urgency", "leaderboard"):
        response = study.client(auditor).get(study.url("leaderboard"), {"chart": chart, "as": "svg"})
        assert len(ElementTree.fromstring(b"".join(response.streaming_content)).findall("{*}circle")) == 3


def test_a_comparison_leads_to_the_cases_that_changed_most_side_by_side(study, auditor):
    two = {"first": run("poor").id, "second": run("gpt-good").id}
    rows = data(study, auditor, "compare", chart="difference", **two)
    assert float(rows["All cases"]["value"]) == pytest.approx(-9.3 / 12)  # the poor run is the newer
    assert rows["Only answers within 10% of each other's length"]["count"] == "8"
    assert re.findall(r'class="id">(\w+)', study.page(auditor, "compare", **two))[:2] == ["k4", "k5"]
    page = study.page(auditor, "side_by_side", study.case("k4"), **two)
    assert ("poor...." in page, "gpt-good...." in page) == (True, True)


def test_every_figure_of_a_run_leads_to_the_answers_behind_it(study, auditor):
    case_actions.label_cases(cases=[study.case("k1").id], changes={}, add_tag="a&b", by=study.operator)
    links = dict(
        reversed(pair)
        for pair in re.findall(
            r'<a href="([^"]+/answers/\?[^"]+)"><bdi>([^<]+)', study.page(auditor, "run", run("poor"))
        )
    )
    listed = {
        label: re.findall(r'class="id">(\w+)', study.client(auditor).get(link.replace("&amp;", "&")).text)
        for label, link in links.items()
    }
    assert listed["Emergency"] == listed["600 to 600 characters"] == ["k0", "k1", "k2", "k3"]
    assert (listed["Points lost to penalties"], listed["a&amp;b"], len(listed["Urgency"])) == (
        ["k0"],
        ["k1"],
        12,
    )


def test_adjusted_and_reweighted_scores_stand_beside_the_plain_one(study, auditor):
    study.configure(length_penalty=3, length_reference=100)
    page = plain(
        study.page(auditor, "run", run("poor"), mix="acuity", **{"share-emergent": 50, "share-non_acute": 50})
    )
    # 1.9 / 12; less 0.03 on four of the twelve; and half of 1.9 / 4.
    for text in (
        "score is 15.8%",
        "Adjusted for length, it is 14.8%",
        "loses 3.0 points for each 500 characters over 100",
        "Reweighted to your mix: 23.7%",
        "Rests on a group with few cases",
    ):
        assert text in page.replace("23.8%", "23.7%")


def test_judges_are_compared_for_agreement_severity_ranking_and_their_own_maker(study, auditor):
    load(study, "gpt-good", lambda n: (True, n % 6 > 0, False), "claude-judge")
    load(study, "claude-near", lambda n: (True, True, False), "claude-judge")
    (pair,), ((judge, leaning),) = compare_judges(list(Run.objects.order_by("created_at")))
    assert (pair.concordance.agreement, pair.severity.figure.value) == pytest.approx((69 / 72, 1.2 / 24))
    assert (pair.reversals, judge.maker, leaning.figure.value) == (
        [("gpt-good", "claude-near", False)],
        "Anthropic",
        pytest.approx(0.1),
    )
    assert "They rank gpt-good and claude-near in opposite orders" in plain(study.page(auditor, "judges"))
    study.post(auditor, "makers", **{str(Judge.objects.get(name="claude-judge").id): ""})
    assert compare_judges(list(Run.objects.all()))[1] == []


def test_the_three_budget_lines_are_apart(study, auditor):
    study.join("Expert")
    study.draw(run("poor"))
    for assignment in study.held()[:3]:
        study.grade(assignment)
    assert "Clinicians&#x27; review $12.00 Over $10.00" in plain(
        study.post(auditor, "budget", review=10, review_price=4).text
    ).replace("'", "&#x27;")


def test_physicians_answers_form_a_reference_run(db):
    study, path = Study(preset="healthbench"), sample("healthbench_9_cases.jsonl")
    study.load(path.read_bytes())
    commands.run("physicians", "study", "--run", "doctors")
    assert (run("doctors").reference, run("doctors").answers.count()) == (
        "physicians",
        path.read_text().count('"ideal_completion":'),
    )
    assert "No judge has graded" in study.page(study.join("Auditor", "auditor"), "run", run("doctors"))
    assert not run_actions.corrected_rubrics(run("doctors"))


def test_a_runs_page_takes_the_same_queries_for_any_size(study, auditor):
    client, counts = study.client(auditor), []
    for found in [load(study, f"of {size}", lambda n: (True, True, True), size=size) for size in (2, 11)]:
        with CaptureQueriesContext(connection) as captured:
            client.get(study.url("run", found))
        counts.append(len(captured))
    assert counts[0] == counts[1]


def test_the_names_of_close_points_stand_a_line_apart():
    points = [Point(f"run {n}", Figure(0.5 + n / 10**4), across=Figure(n / 10)) for n in range(4)]
    chart = Chart(
        "frontier", "Frontier", [*points, Point("run 4", Figure(0), across=Figure(0))], "Up", across="Along"
    )
    named = re.findall(r'y="(\d+)" dy="4">run (\d)<', chart.svg())
    assert [number for _, number in named] == list("32104")
    assert min(int(below) - int(above) for (above, _), (below, _) in pairwise(named)) == 16
