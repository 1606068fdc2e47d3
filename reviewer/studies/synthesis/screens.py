"""A clinician's pages."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from reviewer.projects import taxonomy
from reviewer.projects.models import Case, Member
from reviewer.projects.web.pages import member_page
from reviewer.rubrics.cases import screening
from reviewer.studies.synthesis import clinician_actions
from reviewer.studies.synthesis.kinds import CHECK
from reviewer.studies.synthesis.models import Vetting
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment
from reviewer.work.pages import after_submitting, own_assignment, posted_form, screen, work_page
from reviewer.work.routing.eligibility import unmet


def _lookalike(case: Case, member: Member) -> dict[str, Any]:
    """They read the other case only if it is no holdout, and could have been given to them."""
    if (key := screening.lookalikes(case.project_id).get(case.key)) is None:
        return {}
    other = Case.objects.get(project=case.project_id, key=key)
    may_read = not (other.is_holdout or unmet(member, other, CHECK, member.project))
    return {"has_lookalike": True, "lookalike": other.current_version().messages if may_read else None}


@work_page(CHECK)
def check(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    case, member = assignment.case, assignment.member
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            clinician_actions.submit_check(assignment=assignment, fields=fields, by=member)
        return after_submitting(request, assignment, _("Your decision is in. Thank you."))
    version = case.current_version()
    texts = {f"message-{number}": message["content"] for number, message in enumerate(version.messages)}
    saved = FormContent.read(assignment.content or {"fields": {"theme": case.theme, **texts}})
    context = {
        "given": saved.fields,
        "has_edits": clinician_actions.has_edits(case, saved.fields),
        "editable": [
            (name, message["role"], saved.fields.get(name, ""))
            for name, message in zip(texts, version.messages, strict=True)
        ],
        "details": [(screening.DETAILS[d.kind], d.text) for d in screening.details_in(version.messages)],
        "acuities": taxonomy.terms(member.project, "acuity"),
        "themes": taxonomy.choices(member.project, "theme"),
        "reasons": Vetting.Reason.choices,
        **_lookalike(case, member),
    }
    return render(
        request, "studies/synthesis/check.html", screen(assignment, version, saved.stored(), **context)
    )


@member_page()
def checked(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    vetting = get_object_or_404(Vetting, assignment=own_assignment(member, id, CHECK))
    version = vetting.case.versions.get(number=2 if vetting.decision == Vetting.Decision.EDITED else 1)
    context = {"assignment": vetting.assignment, "kind": CHECK, "conversation": version.messages}
    return render(request, "studies/synthesis/checked.html", {**context, "vetting": vetting, "answer": None})
