"""The screen on which a clinician compares two answers, and their record of it."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from benchmark.reasoning import answer_of
from benchmark.rubrics import diff
from reviewer.projects.models import Member
from reviewer.projects.web.pages import member_page
from reviewer.studies.families import contrasts
from reviewer.studies.families.contrasts import CONTRAST
from reviewer.studies.families.models import Contrast, Finding, Opinion
from reviewer.work import blinding
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Secret
from reviewer.work.pages import after_submitting, own_assignment, posted_form, screen, work_page


def _contrast(assignment: Assignment) -> Contrast:
    found = Contrast.objects.select_related("answer__case_version", "original__case_version")
    return found.get(id=assignment.slot.subject)


def _shown(contrast: Contrast) -> dict[str, Any]:
    """Only text, so that nothing of the run can reach the page."""
    before, after = contrast.original.case_version.messages, contrast.answer.case_version.messages
    return {
        "marked": diff.marked(before, after) if before and after else [],
        "texts": [
            (_("Answer to the original"), answer_of(contrast.original.text)),
            (_("Answer to the variant"), answer_of(contrast.answer.text)),
        ],
    }


@work_page(CONTRAST)
def contrast(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            contrasts.submit_opinion(assignment=assignment, fields=fields, by=assignment.member)
        return after_submitting(request, assignment, _("Your comparison is in. Thank you."))
    found, saved = _contrast(assignment), FormContent.read(assignment.content or {}).stored()
    context = screen(assignment, found.answer.case_version, saved, findings=Finding.choices, **_shown(found))
    return render(request, "studies/families/contrast.html", context)


@member_page()
def contrasted(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = own_assignment(member, id, CONTRAST)
    opinion = get_object_or_404(Opinion, assignment=own)
    blinding.refuse_hidden(member, blinding.of_cases(Secret.ANSWERS, [own.case_id]))
    context = {"assignment": own, "kind": CONTRAST, "opinion": opinion, **_shown(_contrast(own))}
    return render(request, "studies/families/contrasted.html", context)
