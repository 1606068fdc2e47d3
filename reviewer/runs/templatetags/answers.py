"""`{% load answers %}`, for pages that show a model's answers or their scores."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from benchmark.reasoning import answer_of
from benchmark.stats.intervals import Figure
from reviewer.projects.models import Member
from reviewer.projects.web.formatting import shown
from reviewer.runs.explanations import Explanations
from reviewer.runs.models import Answer, Run
from reviewer.runs.reports import shared_text
from reviewer.runs.reports.cautions import cautions, two_person_share
from reviewer.runs.reports.shared_uses import fold_after

register = template.Library()
register.filter("without_reasoning", answer_of)
register.simple_tag(cautions, name="answer_cautions")
register.filter("never_events", shared_text.never_events)
register.simple_tag(Explanations.of, name="explanation")


@register.simple_tag
def explanations_for(reader: Member) -> Explanations:
    """A judge's own words reach a page only through this, and the tag `explanation`."""
    return Explanations(reader)


@register.filter
def folded(rows: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
    """The rows of shared criteria that a page shows at once, and the rest."""
    shown_at_once = fold_after([row.criterion for row in rows])
    return rows[:shown_at_once], rows[shown_at_once:]


@register.filter
def in_points(difference: float) -> str:
    return shown(Figure(difference), "difference")["value"]


@register.simple_tag
def answer_title(answer: Answer) -> SafeString:
    case = format_html("<bdi>{}</bdi>", answer.case.key)
    return SafeString(escape(answer.kind.answer_title) % {"n": answer.number, "case": case})


@register.inclusion_tag("parts/cautions.html")
def two_person_label(run: Run) -> dict[str, list[str]]:
    """For a report on the run that does not list all of its `answer_cautions`."""
    return {"cautions": two_person_share(run).cautions}
