import json
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from typing import Any

from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.projects.web.formatting import percent, shown
from reviewer.runs.names import named
from reviewer.runs.reports.changed_cases import ChangedCases
from reviewer.runs.reports.comparison_rows import Row
from reviewer.runs.reports.regressions import Comparison, judge_of_both
from reviewer.runs.visibility import visible_runs

CASES_PRINTED = 10
UNCLEAR_PRINTED = 3


def _row_lines(rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        text = shown(row.change.points, "slope")
        interval = f" ({text['interval']})" if text["interval"] else ""
        yield f"  {row.sentence}"
        yield f"    Effect on the net score, in points: {text['value']}{interval}"


def _lines(comparison: Comparison, worse_cases: Sequence[dict[str, Any]]) -> Iterator[str]:
    yield f"From {comparison.baseline.name} to {comparison.run.name}\n"
    yield comparison.summary
    yield from _row_lines(comparison.worse)
    if comparison.new_never_events:
        yield comparison.new_never_events
    yield f"\n{comparison.conclusion}"
    yield comparison.basis
    if comparison.better:
        yield "\nClearly better"
        yield from _row_lines(comparison.better)
    if comparison.unclear:
        yield f"\nNo clear change, or too few cases to tell: {len(comparison.unclear)}. --json has them all."
        fallen = [row for row in comparison.unclear if (row.change.points.value or 0) < 0]
        yield from (f"  Could be chance: {row.sentence}" for row in fallen[:UNCLEAR_PRINTED])
    if comparison.newly_met:
        yield "\nNewly met penalties and never-events. Some come and go by chance."
        yield from (f"  {row.heading}. {row.newly_in_words}" for row in comparison.newly_met)
    yield f"\nCases whose score fell: {comparison.cases_worse}. Rose: {comparison.cases_better}."
    for one in worse_cases[:CASES_PRINTED]:
        yield f"  {one['case']}: {percent(one['before'], 0)}, now {percent(one['after'], 0)}"
    if worse_cases:
        yield f"Read their answers side by side at {comparison.link}"


class Command(ConsiliumCommand):
    help = "Say what got worse from a baseline to a run, by a judge."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--run", required=True, metavar="NAME")
        parser.add_argument("--baseline", required=True, metavar="RUN", help="usually the last release")
        parser.add_argument("--judge", metavar="NAME", help="it may be left out if one has scored both runs")
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        run, baseline = (named(visible_runs(operator), options[name], "run") for name in ("run", "baseline"))
        comparison = Comparison(run, baseline, judge_of_both(run, baseline, options["judge"]), operator)
        # The output is often kept in a log, so it names no holdout, and has no case's own words.
        before, after = comparison.before.case_means, comparison.after.case_means
        worse_cases = [
            {"case": key, "before": before[key], "after": after[key]}
            for key in ChangedCases(comparison, with_holdouts=False).by_score()
        ]
        self.warn(comparison.cautions)
        if options["json"]:
            data = {**comparison.as_json(), "worse_cases": worse_cases}
            self.stdout.write(json.dumps(data, indent=2, allow_nan=False))
        else:
            self.stdout.write("\n".join(_lines(comparison, worse_cases)))
