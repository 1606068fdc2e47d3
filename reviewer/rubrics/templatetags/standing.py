"""A standing criterion's terms, for templates."""

from django import template

from reviewer.rubrics.shared import wording

register = template.Library()
register.simple_tag(wording.scope_in_words)
register.filter(wording.never_event_in_words)
register.filter(wording.agreement_in_words)


@register.filter
def paragraphs(text: str) -> list[str]:
    return text.split("\n\n")
