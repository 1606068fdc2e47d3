"""A clinician's pages. Nothing here may read a verdict, a run, a stratum or a criterion's points."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.audits import grading
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Failure, Grade, Grading, Selection
from reviewer.projects.models import Member
from reviewer.projects.pages import go, member_page
from reviewer.work import blinding
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Secret
from reviewer.work.pages import after_submitting, own_assignment, posted_form, screen, work_page


@work_page(REGRADE)
def regrade(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    member = assignment.member
    if "keep" in request.POST:
        grading.drop_correction(assignment=assignment, by=member)
        return go(member, "history")
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            grading.submit_grades(assignment=assignment, fields=fields, by=member)
        return after_submitting(request, assignment, _("Your grades are in."))
    selection = Selection.objects.select_related("answer", "rubric__case_version").get(
        id=assignment.slot.subject
    )
    saved = FormContent.read(assignment.content or {})
    criteria = [
        {
            "text": criterion.text,
            **{name: saved.fields.get(f"{name}-{n}", "") for name in ("grade", "comment", "flawed")},
        }
        for n, criterion in enumerate(grading.criteria_for(selection, member), 1)
    ]
    context = screen(assignment, selection.rubric.case_version, saved.stored(), answer=selection.answer.text)
    left = Assignment.objects.filter(member=member, kind=REGRADE.key, state=Assignment.State.HELD).count()
    context |= {
        "criteria": criteria,
        "values": Grade.Value.choices,
        "failures": Failure.choices,
        "left": left,
    }
    return render(request, "audits/regrade.html", context)


@member_page()
def graded(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = get_object_or_404(Grading, assignment=own_assignment(member, id, REGRADE))
    selection, case = own.selection, own.selection.case_id
    blinding.refuse_hidden(member, [(secret, case, case) for secret in REGRADE.shows])
    others = Grading.objects.filter(counted__selection=selection, successor=None).exclude(author=member)
    others = (
        others
        if selection.audit.closed_at and not blinding.is_hidden(member, case, Secret.VERDICTS)
        else others.none()
    )
    if others:
        blinding.show(sights=[(Secret.VERDICTS, case, own.answer.likeness)], to=member)
    grades = [{g.criterion_id: g for g in found.grades.all()} for found in [own, *others.order_by("id")]]
    context = {
        "assignment": own.assignment,
        "grading": own,
        "conversation": selection.rubric.case_version.messages,
        "answer": own.answer.text,
        "rows": [
            (c.text, grades[0][c.id], [row[c.id] for row in grades[1:]])
            for c in grading.criteria_for(selection, member)
        ],
        "is_superseded": hasattr(own, "successor"),
        "why_fixed": grading.why_not_correctable(own),
    }
    return render(request, "audits/graded.html", context)


@member_page()
@require_POST
def correct(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    correction = grading.start_correction(assignment=own_assignment(member, id, REGRADE), by=member)
    return go(member, "regrade", correction.id)
