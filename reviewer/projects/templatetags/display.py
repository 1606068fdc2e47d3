"""Filters that every template has: Markdown, labels and figures."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from django import template
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from benchmark.scores.scoring import Scoring
from benchmark.stats.intervals import Figure
from benchmark.stats.ranges import SHARE, Range, RangedFigure
from reviewer.projects import taxonomy
from reviewer.projects.models import Project

register = template.Library()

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


class _Renderer(RendererHTML):
    def renderToken(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        if token.type.startswith("heading"):  # a quoted heading is not a heading of our page
            token.tag = "p"
            token.attrs = {"class": "heading"} if token.nesting == 1 else {}
        token.attrs.pop("style", None)
        # Each paragraph takes its direction from its own text, and a list from its first item.
        if token.nesting == 1 and token.block and token.level == 0:
            token.attrs["dir"] = "auto"
        return super().renderToken(tokens, idx, options, env)


# Links and images stay as they were typed: nothing loads, and a grader sees the real address.
_markdown = MarkdownIt("js-default", {"breaks": True}, renderer_cls=_Renderer).disable(
    ["link", "image", "autolink", "reference"]
)


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(_markdown.render(text))


@register.simple_tag
def term(project: Project, kind: str, key: str) -> str:
    return taxonomy.label(project, kind, key)


@register.filter
def language_names(codes: Sequence[str]) -> str:
    return ", ".join(map(taxonomy.language_name, codes))


@register.filter
def scoring_rule(key: str) -> str:
    return {Scoring.MENTALHEALTHBENCH: "MentalHealthBench", Scoring.HEALTHBENCH: "HealthBench"}[Scoring(key)]


def _number(value: float, digits: int, sign: str = "") -> str:
    return f"{value:{sign}z.{digits}f}".replace("-", "−")


@register.filter
def points(value: int) -> str:
    return _number(value, 0, "+")


@register.filter
def size(value: int) -> int:
    return abs(value)


@register.filter
def duration(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


@register.filter
def dollars(value: float | None) -> str:
    return "" if value is None else f"${value:,.4f}" if 0 < value < 0.1 else f"${value:,.2f}"


@register.filter
def percent(value: float | Fraction | None, digits: int = 1) -> str:
    return _("not estimable") if value is None else f"{_number(100 * float(value), digits)}%"


@register.filter
def in_range(figure: Figure, unit: str = "share") -> Figure:
    """The figure as it is shown: cut to what it can be."""
    if isinstance(figure, RangedFigure):
        return figure.possible.cut(figure)
    possible = UNITS[unit]
    if unit != "share" and figure.value is not None:
        # These ranges are only the usual ones. A score that is adjusted for length can really be 103%.
        possible = Range(min(possible.lowest, figure.value), max(possible.highest, figure.value))
    return possible.cut(figure)


@register.filter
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


@register.filter
def around_zero(figure: Figure, other: Figure) -> tuple[float, float]:
    """The ends of a scale for differences, with room for both figures."""
    reach = 1.5 * max(abs(x or 0.01) for x in (figure.value, figure.low, figure.high, other.value))
    return -reach, reach


@register.inclusion_tag("parts/interval.html")
def interval_plot(
    figure: Figure, lowest: float = 0.0, tone: str = "", highest: float = 1.0
) -> dict[str, Any]:
    """A dot with its interval on a scale from `lowest` to `highest`. It always stands beside its numbers."""

    def x(value: float | None) -> str | None:
        return (
            None
            if value is None
            else f"{100 * (min(highest, max(lowest, value)) - lowest) / (highest - lowest):.2f}%"
        )

    return {
        "value": x(figure.value),
        "low": x(figure.low),
        "high": x(figure.high),
        "zero": x(0),
        "tone": tone,
    }
