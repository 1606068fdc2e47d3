"""Charts, drawn on the server. A page shows each with its numbers, and gives it as SVG or as data."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.template.loader import render_to_string

from benchmark.formats.tabular.tables import write_csv
from benchmark.stats.intervals import Figure
from reviewer.projects.web.formatting import IN_POINTS, PLAIN_NUMBERS, in_range, shown
from reviewer.projects.web.pages import download


@dataclass(frozen=True)
class Point:
    """`across` places it on a scatter plot's other axis. `link` leads to what lies behind it.

    `missing` says which answers its figure leaves out.
    """

    label: str
    figure: Figure
    link: str = ""
    note: str = ""
    count: int | None = None
    is_thin: bool = False
    across: Figure | None = None
    missing: Sequence[str] = ()


@dataclass(frozen=True)
class Scale:
    """Round numbers that span the values, and where they fall between two pixels."""

    ticks: Sequence[float]
    start: float
    end: float

    @classmethod
    def over(
        cls, figures: Iterable[Figure], start: float, end: float, *, including: Sequence[float] = ()
    ) -> "Scale":
        values = [*including, *(x for f in figures for x in (f.value, f.low, f.high) if x is not None)] or [0]
        if min(values) == max(values):
            values.append(0)  # or a lone 100% would get a scale that runs on to 120%
        rough = (max(values) - min(values) or 1) / 5
        step = next(s for n in (1, 2, 5, 10) if (s := n * 10 ** math.floor(math.log10(rough))) >= rough)
        first = math.floor(min(values) / step + 1e-9)
        return cls(
            [n * step for n in range(first, max(first + 1, math.ceil(max(values) / step - 1e-9)) + 1)],
            start,
            end,
        )

    def at(self, value: float | None) -> str | None:
        if value is None:
            return None
        part = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{self.start + (self.end - self.start) * part:.1f}"

    def marks(self, figure: Figure) -> dict[str, str | None]:
        return {"at": self.at(figure.value), "low": self.at(figure.low), "high": self.at(figure.high)}

    def labels(self, unit: str) -> list[tuple[str | None, str]]:
        factor, sign = (1, "") if unit in PLAIN_NUMBERS else (100, "" if unit in IN_POINTS else "%")
        return [
            (self.at(tick), f"{round(factor * tick, 6):zg}{sign}".replace("-", "−")) for tick in self.ticks
        ]


@dataclass(frozen=True)
class Chart:
    """With `across`, the title of a second axis, it is a scatter plot. Units are `formatting.UNITS`."""

    key: str
    title: str
    points: Sequence[Point]
    measure: str
    unit: str = "share"
    note: str = ""
    across: str = ""
    across_unit: str = "share"

    @property
    def span(self) -> tuple[float, float]:
        """The ends of the scale in a table of its points."""
        including = (0, 1) if self.unit == "share" else (0,)
        ticks = Scale.over(
            (in_range(p.figure, self.unit) for p in self.points), 0, 1, including=including
        ).ticks
        return ticks[0], ticks[-1]

    def svg(self, *, is_file: bool = False) -> str:
        layout = self._scatter() if self.across else self._rows()
        # The file travels without its page, so it must say itself what its figures leave out.
        footnotes = []
        for point in self.points if is_file else ():
            for note in point.missing:
                footnotes.append((layout["height"] + 12, f"* {point.label}: {note}"))
                layout["height"] += 18
        return render_to_string("parts/chart.svg", {"chart": self, "footnotes": footnotes, **layout})

    def _rows(self) -> dict[str, Any]:
        scale, bottom = Scale.over([], 280, 560, including=self.span), 44 + 26 * len(self.points)
        rows = [
            {
                "point": p,
                "x": scale.marks(in_range(p.figure, self.unit)),
                "y": {"at": 56 + 26 * n},
                "text": shown(p.figure, self.unit),
            }
            for n, p in enumerate(self.points)
        ]
        return {
            "width": 780,
            "height": bottom + 48,
            "bottom": bottom,
            "rows": rows,
            "xs": scale.labels(self.unit),
            "middle": 420,
        }

    def _scatter(self) -> dict[str, Any]:
        drawn = [
            (p, in_range(p.across or Figure(), self.across_unit), in_range(p.figure, self.unit))
            for p in self.points
        ]
        drawn = [(p, x, y) for p, x, y in drawn if x.value is not None and y.value is not None]
        across, up = (
            Scale.over((x for _, x, _ in drawn), 70, 520),
            Scale.over((y for _, _, y in drawn), 320, 44),
        )
        rows, name_at = [], 0
        # Names stand in a column beside the plot, a line apart, since close points would pile them up.
        for point, x, y in sorted(drawn, key=lambda one: -(one[2].value or 0)):
            name_at = max(name_at + 16, round(float(up.at(y.value) or 0)))
            rows.append({"point": point, "x": across.marks(x), "y": up.marks(y), "name_at": name_at})
        axes = {"xs": across.labels(self.across_unit), "ys": up.labels(self.unit)}
        height = max(368, name_at + 16)
        return {"width": 700, "height": height, "bottom": 320, "rows": rows, "middle": 295, **axes}

    def csv(self) -> bytes:
        names = ["value", "low", "high"]
        columns = ["label", "count", *names, *(f"across_{name}" for name in names if self.across)]
        rows: list[list[object]] = []
        for point in self.points:
            figures = [in_range(point.figure, self.unit)]
            if self.across:
                figures.append(in_range(point.across or Figure(), self.across_unit))
            rows.append([point.label, point.count, *(getattr(f, name) for f in figures for name in names)])
        if any(point.missing for point in self.points):
            columns.append("missing")
            for row, point in zip(rows, self.points, strict=True):
                row.append(" ".join(point.missing))
        return write_csv(columns, rows)


def chart_file(request: HttpRequest, charts: Iterable[Chart | None]) -> HttpResponseBase | None:
    """The file that was asked for, if any. It comes from its page's own view, so the same rules guard it."""
    if "chart" not in request.GET:
        return None
    chart = next((chart for chart in charts if chart and chart.key == request.GET["chart"]), None)
    if chart is None:
        raise Http404
    if request.GET.get("as") == "svg":
        return download(chart.svg(is_file=True).encode(), f"{chart.key}.svg")
    return download(chart.csv(), f"{chart.key}.csv")
