"""A series as a line across the releases, with their audits and decisions beneath it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from benchmark.scores.scoring import THIN
from benchmark.stats.intervals import Figure
from reviewer.audits.gates.requirements import WORST_FIRST
from reviewer.audits.trend.releases import Release
from reviewer.audits.trend.series import Series
from reviewer.projects.web.charts import Chart, Point, Scale
from reviewer.projects.web.formatting import in_range, shown
from reviewer.runs.reports.charts import cases_note

TOP, BOTTOM = 12, 172  # of the plot, in pixels
NAME_LENGTH = 14


def shortened(name: str, length: int) -> str:
    """Releases' names tend to begin alike, so it is the end that is kept."""
    return name if len(name) <= length else f"…{name[1 - length :]}"


@dataclass(frozen=True, kw_only=True)
class TrendChart(Chart):
    series: Series
    releases: Sequence[Release]

    @classmethod
    def of(cls, series: Series, releases: Sequence[Release]) -> "TrendChart":
        points, previous = [], None
        for release, reading in zip(releases, series.readings, strict=True):
            if reading is None:
                points.append(Point(release.run.name, Figure(), missing=release.notes))
                continue
            notes = list(reading.missing)
            if previous and reading.cases and reading.rubrics != previous.rubrics:
                notes.append(_("Not on the same cases and rubrics as the figure before."))
            count, is_thin = reading.cases, 0 < reading.clusters < THIN
            points.append(
                Point(release.run.name, reading.figure, "", cases_note(count), count, is_thin, None, notes)
            )
            previous = reading if reading.cases else previous
        measure = _("Met") if series.criterion else _("Score")
        # Its title goes into the files that it is saved as.
        return cls(series.key, series.public_title, points, measure, series=series, releases=releases)

    def svg(self, *, is_file: bool = False) -> str:
        scale = Scale.over((in_range(point.figure) for point in self.points), BOTTOM, TOP)
        columns: list[dict[str, Any]] = []
        previous: dict[str, Any] | None = None
        for n, (release, reading) in enumerate(zip(self.releases, self.series.readings, strict=True)):
            outcomes = {decided.record.outcome for decided in release.decisions}
            column: dict[str, Any] = {
                "release": release,
                "name": shortened(release.run.name, NAME_LENGTH),
                "x": f"{100 * (n + 0.5) / len(self.releases):.2f}%",  # so that it fits any screen
                "outcome": next((one.value for one in WORST_FIRST if one.value in outcomes), ""),
            }
            if reading and reading.cases:
                column |= {
                    "reading": reading,
                    "y": scale.marks(in_range(reading.figure)),
                    "text": shown(reading.figure),
                }
                # No line joins two figures that have nothing in common.
                if previous and previous["reading"].rubrics & reading.rubrics:
                    column |= {"from": previous, "is_alike": previous["reading"].rubrics == reading.rubrics}
                previous = column
            columns.append(column)
        context = {"chart": self, "columns": columns, "ys": scale.labels(self.unit), "is_file": is_file}
        return render_to_string("audits/trend/chart.svg", context)
