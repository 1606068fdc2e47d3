"""The strip above a page that is a step of the walk."""

from typing import Any

from django import template

from reviewer.demo import steps, walk
from reviewer.demo.steps import STEPS
from reviewer.demo.views import walk_under_way
from reviewer.runs.visibility import sees_results

register = template.Library()


@register.inclusion_tag("demo/guide.html", takes_context=True)
def walk_guide(context: template.Context) -> dict[str, Any]:
    request, member = context["request"], context.get("member")
    if member is None or member.project != walk.projects().last():
        return {}
    route = request.resolver_match
    step = next((step for step in STEPS if route.url_name in step.pages), None)
    current = walk_under_way(request)
    if step is None or (step.kind is None and member != current.people.get(step.who)):
        return {}
    # The visitor may wander to another case, or draw an audit of their own.
    if step in (steps.RUBRIC, steps.AUDIT) and request.path != current.page_of(step, member):
        return {}
    return {
        "step": step,
        "count": len(STEPS),
        "why": step.why % {"name": member.name},
        "next": current.next_step,
        "movement": current.movement() if step == steps.AUDIT and sees_results(member) else None,
    }
