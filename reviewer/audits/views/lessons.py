"""Pages that make a new version of a judge, and show what it was taught and how it compared."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from benchmark.audits.findings import MINIMUM_GRADED
from reviewer.audits.access import looked_at
from reviewer.audits.lessons import actions, comparison, drafts
from reviewer.audits.lessons.errors import Development
from reviewer.audits.lessons.forms import ImprovementForm, note_offers
from reviewer.audits.models import Lesson
from reviewer.audits.reports.findings import Evidence
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.projects.web.pages import go, member_page, problems_shown_on
from reviewer.runs import visibility
from reviewer.runs.execution import operations
from reviewer.runs.teaching import Teaching
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before, withheld

TOPICS_A_PAGE = 10


@member_page(Role.AUDITOR)
def improve(request: HttpRequest, member: Member, id: UUID, judge: UUID) -> HttpResponseBase:
    evidence = looked_at(member, id)
    audit, old = evidence.audit, get_object_or_404(evidence.frame.run.judges, id=judge)
    development, context = Development(evidence, old), {"audit": audit, "judge": old}
    try:
        drafts.require_errors(development)
    except Refused as refusal:
        return render(request, "audits/lessons/improve.html", {**context, "why_not": refusal})

    offers = note_offers(development, set(blinding.hidden_cases(member)))
    exposures, is_sent = [key for offer in offers for key in offer.exposures], "name" in request.POST
    if is_sent:
        blinding.show(exposures=exposures, to=member)
    elif warning := warning_before(request, member, exposures):
        return warning
    form = ImprovementForm(
        request.POST if is_sent else None,
        development=development,
        offers=offers,
        to_draft="draft" in request.POST,
    )
    if form.is_valid():
        with problems_shown_on(form):
            asked = {**form.arguments(), "audit": audit, "judge": old, "by": member}
            name = asked.pop("name")
            if form.to_draft:
                operation = drafts.plan_drafts(**asked)
            else:
                operation = actions.improve_judge(**asked, name=name, notes=form.notes)
            operations.measure(operation)
            return go(member, "operation", operation.id)
    counts = {
        "criteria": len(development.teachable),
        "errors": sum(len(development.errors_on(wording)) for wording in development.teachable),
        "held_out": len(comparison.held_out(evidence, old)),
        "fewest": MINIMUM_GRADED,
    }
    return render(request, "audits/lessons/improve.html", {**context, **counts, "form": form})


def _the_lesson(member: Member, judge: UUID) -> Lesson:
    lessons = Lesson.objects.filter(judge__in=visibility.visible_judges(member))
    return get_object_or_404(lessons.select_related("judge", "parent", "audit__frame"), judge=judge)


@member_page(*RESULT_READERS)
def lesson(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    found, hidden = _the_lesson(member, id), set(blinding.hidden_cases(member))
    teaching, result = Teaching(found.judge), comparison.result_of(found)
    topics = [t for t in teaching.topics.values() if hidden.isdisjoint(one.case_id for one in t.sources)]
    topics.sort(key=lambda topic: (-len(topic.examples), topic.text))
    page = Paginator(topics, TOPICS_A_PAGE).get_page(request.GET.get("page"))
    barring = withheld(request, member, [key for topic in page for key in topic.exposures])
    context = {
        "lesson": found,
        "maker": name_for(member, found.by),
        "teaching": teaching,
        "result": result,
        "cautions": [*(comparison.cautions(found, result) if result else ()), *teaching.cautions],
        "left_out": len(teaching.topics) - len(topics),
        "secrets": barring,
        "page": None if barring else page,
    }
    if result:
        context["conclusion"] = comparison.conclusion(found, result)
    else:
        judged, held_out = comparison.progress(Evidence(found.audit), found)
        context |= {
            "judged": judged,
            "held_out": held_out,
            "is_ready": comparison.is_enough(judged, held_out),
            "operation": comparison.operation_of(found),
        }
    return render(request, "audits/lessons/lesson.html", context)


@member_page(Role.AUDITOR)
@require_POST
def compare(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    comparison.compare(lesson=_the_lesson(member, id), by=member)
    return go(member, "lesson", id)
