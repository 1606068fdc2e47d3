"""Figures, money and durations as people read them, on a page or in a sentence."""

from fractions import Fraction

from django.utils.translation import gettext as _

from benchmark.stats.intervals import Figure
from benchmark.stats.ranges import SHARE, Range, RangedFigure

# What a figure in each unit can be, unless it is a `RangedFigure` and says so itself.
UNITS = {
    "share": SHARE,
    "signed": Range(highest=1),  # a share that penalties can take below 0, and even below -100%
    "difference": Range(-1, 1),  # in percentage points
    "slope": Range(),  # percentage points for each step of something else
    "coefficient": Range(-1, 1),
    "number": Range(),
    "count": Range(lowest=0),
}
IN_POINTS = ("difference", "slope")
PLAIN_NUMBERS = ("coefficient", "number", "count")


def _number(value: float, digits: int, sign: str = "") -> str:
    return f"{value:{sign}z.{digits}f}".replace("-", "−")


def points(value: int) -> str:
    return _number(value, 0, "+")


def duration(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def dollars(value: float | None) -> str:
    return "" if value is None else f"${value:,.4f}" if 0 < value < 0.1 else f"${value:,.2f}"


def percent(value: float | Fraction | None, digits: int = 1) -> str:
    return _("not estimable") if value is None else f"{_number(100 * float(value), digits)}%"


def in_range(figure: Figure, unit: str = "share") -> Figure:
    """The figure as it is shown: cut to what it can be."""
    if isinstance(figure, RangedFigure):
        return figure.possible.cut(figure)
    possible = UNITS[unit]
    if unit != "share" and figure.value is not None:
        # These ranges are only the usual ones. A score that is adjusted for length can really be 103%.
        possible = Range(min(possible.lowest, figure.value), max(possible.highest, figure.value))
    return possible.cut(figure)


def shown(figure: Figure, unit: str = "share") -> dict[str, str]:
    """A figure in one of `UNITS` as text: its `value`, and its `interval` if it has one."""

    def text(value: float) -> str:
        if unit in PLAIN_NUMBERS:
            return _number(value, 2)
        return _number(100 * value, 1, "+") if unit in IN_POINTS else percent(value)

    figure = in_range(figure, unit)
    if figure.value is None:
        return {"value": _("not estimable"), "interval": ""}
    # Cases that happen to score alike give an interval of no width, which is no certainty.
    if figure.low is None or figure.high is None or figure.high - figure.low < 1e-12:
        return {"value": text(figure.value), "interval": ""}
    interval = _("%(low)s to %(high)s") % {"low": text(figure.low), "high": text(figure.high)}
    return {"value": text(figure.value), "interval": interval}
