"""No interval is shown running past what its figure can be."""

import re

import pytest

from benchmark.stats.intervals import Figure
from reviewer.projects.web.charts import Chart, Point
from reviewer.projects.web.formatting import shown
from reviewer.rubrics.models import SharedCriterion
from tests import files
from tests.study import Study
from tests.web import commands
from tests.web.runs.test_run_reports import RUBRIC, data, load, plain


@pytest.mark.parametrize(
    ("unit", "figure", "value", "interval"),
    [
        ("share", Figure(0.5, -0.26, 1.247), "50.0%", "0.0% to 100.0%"),
        ("share", Figure(1.04, 0.9, 1.18), "100.0%", "90.0% to 100.0%"),
        ("signed", Figure(0.5, -0.26, 1.247), "50.0%", "−26.0% to 100.0%"),
        ("signed", Figure(1.03, 0.9, 1.16), "103.0%", "90.0% to 103.0%"),
        ("difference", Figure(0.1, -1.3, 1.5), "+10.0", "−100.0 to +100.0"),
        ("slope", Figure(0.1, -1.3, 1.5), "+10.0", "−130.0 to +150.0"),
        ("coefficient", Figure(0.1, -1.3, 1.5), "0.10", "−1.00 to 1.00"),
        ("number", Figure(4, 3.5, 4.5), "4.00", "3.50 to 4.50"),
    ],
)
def test_each_unit_has_its_range(unit, figure, value, interval):
    assert shown(figure, unit) == {"value": value, "interval": interval}


def three_cases(study):
    """Signed scores of 100%, 100% and -50%, on a rubric that allows -50% to 100%."""
    study.load(files.jsonl(*(files.case_row(f"k{n}", criteria=RUBRIC) for n in range(3))))
    return load(study, "r", lambda n: (n > 0, n > 0, n == 0), size=3), study.join("Auditor", "auditor")


def test_a_run_is_shown_within_what_its_rubrics_allow_and_its_json_is_not_cut(study):
    run, auditor = three_cases(study)
    SharedCriterion.objects.all().delete()  # their rows say "Penalty" too, and are rates
    svg = b"".join(study.client(auditor).get(study.url("run", run), {"chart": "parts", "as": "svg"}))
    for text in (
        study.page(auditor, "run", run),
        commands.run("report", "study", "--run", "r")[0],
        svg.decode(),
    ):
        for label, interval in [
            ("Points earned", "0.0% to 100.0%"),
            ("Points lost to penalties", "0.0% to 50.0%"),
            ("Net score", "−50.0% to 100.0%"),
        ]:
            assert (
                re.search(
                    rf"{label}.*?(\S?[\d.]+% to \S+%)", plain(text.replace("<", " <").replace("(", ""))
                )[1]
                == interval
            )
    rows = data(study, auditor, "run", run, chart="parts").values()
    assert [(float(row["low"]), float(row["high"])) for row in rows] == [(0, 1), (0, 0.5), (-0.5, 1)]
    # The mean is 0.5 and its standard error 0.5, and t is 4.3027 with 2 degrees of freedom.
    assert commands.report("study", "--run", "r")["signed"] == pytest.approx(
        {"value": 0.5, "low": -1.6513, "high": 2.6513}, abs=1e-4
    )


@pytest.mark.parametrize(("rule", "reach"), [("mentalhealthbench", 100), ("healthbench", 150)])
def test_a_difference_has_the_range_of_its_scoring_rule(db, rule, reach):
    study = Study(preset=rule)
    first, auditor = three_cases(study)
    second = load(study, "s", lambda n: (n != 1, n != 1, n == 1), size=3)
    interval = f"−{reach}.0 to +{reach}.0"
    page = study.page(auditor, "compare", first=first.id, second=second.id)
    # The change in each of the three shared criteria is one of rates, under either rule.
    assert page.count(interval) == (4 + 3 if reach == 100 else 4)
    assert page.count("−100.0 to +100.0") >= 3
    assert interval in study.page(auditor, "leaderboard")


def test_the_scale_of_a_lone_full_score_ends_at_100():
    chart = Chart("c", "C", [Point("p", Figure(1), across=Figure(1))], "Up", across="Along")
    assert max(map(int, re.findall(r">(\d+)%<", chart.svg()))) == 100
