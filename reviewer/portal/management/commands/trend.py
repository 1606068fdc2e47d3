import json
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from typing import Any

from benchmark.formats.labels import stored_condition
from benchmark.stats.intervals import Figure
from reviewer.audits.trend.chart import TrendChart
from reviewer.audits.trend.releases import USUAL_LAST, Release, Trend, judge_named
from reviewer.audits.trend.series import Series
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.projects.errors import Refused
from reviewer.projects.web.formatting import shown
from reviewer.runs.reports.charts import cases_note


def _text(figure: Figure, unit: str = "share") -> str:
    text = shown(figure, unit)
    return f"{text['value']} ({text['interval']})" if text["interval"] else text["value"]


def _release_lines(release: Release) -> Iterator[str]:
    score, step = release.score, release.since_previous
    yield f"  {release.run.name}" + (
        f": {_text(score.figure)}, on {cases_note(score.cases)}" if score else ""
    )
    if step and step.gap.by_case:
        shared = cases_note(len(step.gap.by_case))
        yield f"    Since {step.since.name}: {_text(step.gap.figure, 'difference')} points, on {shared}"
    yield from (f"    {note}" for note in (*(score.missing if score else ()), *release.notes))
    yield from (
        f"    Audit {audit.name}: {audit.graded} of {audit.sampled} graded" for audit in release.audits
    )
    yield from (f"    Gate {decided.record.gate.name}: {decided.label}" for decided in release.decisions)


def _lines(trend: Trend, series: Sequence[Series]) -> Iterator[str]:
    yield trend.basis
    if trend.earlier_runs:
        yield f"Earlier runs that --last leaves out: {trend.earlier_runs}."
    yield "\nScore"
    for release in trend.releases:
        yield from _release_lines(release)
    for one in series:
        chart = TrendChart.of(one, trend.releases)
        kind = ": how often this penalty is met" if one.criterion and one.criterion.is_penalty else ""
        yield f"\n{chart.title}{kind}"
        for point in chart.points:
            yield f"  {point.label}" + (f": {_text(point.figure)}, on {point.note}" if point.note else "")
            yield from (f"    {note}" for note in point.missing)
    if trend.references:
        yield "\nReference runs, for comparison only"
    for run, reading in trend.references:
        yield f"  {run.name}: {_text(reading.figure)}, on {cases_note(reading.cases)}"


class Command(ConsiliumCommand):
    help = "Print the score, and chosen groups of cases and criteria, across releases."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "--judge", metavar="NAME", help="whose verdicts to use; by default, the judge of the latest run"
        )
        parser.add_argument(
            "--slice",
            action="append",
            default=[],
            metavar="LABEL=VALUE",
            help="a group of cases to follow, such as urgency=emergency; may be repeated",
        )
        parser.add_argument(
            "--criterion",
            action="append",
            default=[],
            metavar="TEXT",
            help="a shared criterion to follow, by its wording or its key; may be repeated",
        )
        parser.add_argument(
            "--last", type=int, default=USUAL_LAST, metavar="N", help="how many of the latest runs to show"
        )
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        if options["last"] < 1:
            raise Refused("--last is a number of runs, and at least 1.")
        operator = operator_of(options["project"])
        trend = Trend(judge_named(operator, options["judge"]), operator, options["last"])
        series = trend.series(list(map(stored_condition, options["slice"])), options["criterion"])
        self.warn(trend.cautions)
        if options["json"]:
            self.stdout.write(json.dumps(trend.as_json(series), indent=2, allow_nan=False))
        else:
            self.stdout.write("\n".join(_lines(trend, series)))
