"""Filters and tags that every template has."""

from collections.abc import Sequence
from typing import Any

from django import template

from benchmark.scores.scoring import Scoring
from benchmark.stats.intervals import Figure
from reviewer.projects import taxonomy
from reviewer.projects.models import Project
from reviewer.projects.models.case_kinds import kind_of_messages
from reviewer.projects.web import formatting
from reviewer.projects.web.markdown import markdown_on_page

register = template.Library()

register.filter("markdown", markdown_on_page)
register.filter(formatting.points)
register.filter(formatting.duration)
register.filter(formatting.dollars)
register.filter(formatting.percent)
register.filter(formatting.in_range)
register.filter(formatting.shown)
register.filter(kind_of_messages)
register.filter("label_title", taxonomy.title)


@register.simple_tag
def term(project: Project, kind: str, key: str) -> str:
    return taxonomy.label(project, kind, key)


@register.filter
def language_names(codes: Sequence[str]) -> str:
    return ", ".join(map(taxonomy.language_name, codes))


@register.filter
def scoring_rule(key: str) -> str:
    return {Scoring.MENTALHEALTHBENCH: "MentalHealthBench", Scoring.HEALTHBENCH: "HealthBench"}[Scoring(key)]


@register.filter
def size(value: int) -> int:
    return abs(value)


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
