"""`{% load answers %}`, for pages that show a model's answers or their scores."""

from django import template

from benchmark.reasoning import answer_of
from reviewer.runs.reports.cautions import cautions

register = template.Library()
register.filter("without_reasoning", answer_of)
register.simple_tag(cautions, name="answer_cautions")
