"""A clinician's pages. Nothing here may read a verdict, a run, a stratum or a criterion's points."""

from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark import formats
from benchmark.formats.containers import MAX_BYTES
from reviewer.audits.exports import worksheets
from reviewer.audits.forms import WorksheetForm
from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.grades import sources
from reviewer.audits.imports.grades import import_own_worksheet
from reviewer.audits.kinds import REGRADE, RULE
from reviewer.audits.models import Failure, Grading
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import download, go, member_page, posted, problems_shown_on
from reviewer.rubrics.models import Criterion
from reviewer.work import blinding
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Secret
from reviewer.work.pages import after_submitting, own_assignment, posted_form, screen, work_page


def questions(criteria: Sequence[Criterion], saved: FormContent) -> list[dict[str, str]]:
    fields = ("grade", "comment", "flawed")
    return [
        {"text": criterion.text, **{name: saved.fields.get(f"{name}-{n}", "") for name in fields}}
        for n, criterion in enumerate(criteria, 1)
    ]


@work_page(REGRADE)
def regrade(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    member = assignment.member
    if "keep" in request.POST:
        grade_actions.drop_correction(assignment=assignment, by=member)
        return go(member, "history")
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            grade_actions.submit_grades(assignment=assignment, fields=fields, by=member)
        return after_submitting(request, assignment, _("Your grades are in."))
    selection = sources.selection_of(assignment, with_text=True)
    saved = FormContent.read(assignment.content or {})
    criteria = questions(grade_actions.criteria_for(selection, member), saved)
    answer = selection.answer
    context = screen(
        assignment, answer.follows(selection.rubric), saved.stored(), answer=answer.text, turns=answer.turns
    )
    context |= {"criteria": criteria, "failures": Failure.choices}
    return render(request, "audits/regrade.html", context)


@member_page()
def graded(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    done = own_assignment(member, id, REGRADE)
    if done.state != Assignment.State.SUBMITTED:
        raise Http404
    record = sources.record_of(done)
    own = record.grading
    selection, case = own.selection, own.selection.case_id
    blinding.refuse_hidden(member, [(s, c, c) for s in REGRADE.shows for c in own.answer.case_ids])
    others = Grading.objects.filter(counted__selection=selection.id, successor=None).exclude(author=member)
    others = (
        others
        if selection.audit.closed_at and not blinding.is_hidden(member, case, Secret.VERDICTS)
        else others.none()
    )
    if others:
        blinding.show(exposures=[(Secret.VERDICTS, case, own.answer.likeness)], to=member)
    given = [record.grades, *(list(found.grades.all()) for found in others.order_by("id"))]
    grades = [{g.criterion_id: g for g in some} for some in given]
    context = {
        "assignment": own.assignment,
        "grading": own,
        "conversation": own.answer.follows(selection.rubric).messages,
        "answer": own.answer.text,
        "turns": own.answer.turns,
        "rows": [
            (c.text, grades[0][c.id], [row[c.id] for row in grades[1:] if c.id in row])
            for c in grade_actions.criteria_for(selection, member)
            if c.id in grades[0]
        ],
        "is_superseded": record.is_superseded,
        "why_fixed": grade_actions.why_not_correctable(own),
    }
    return render(request, "audits/graded.html", context)


@member_page()
@require_POST
def correct(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    done = own_assignment(member, id, REGRADE, RULE)
    start = ruling_actions.start_correction if done.kind == RULE.key else grade_actions.start_correction
    return go(member, done.kind, start(assignment=done, by=member).id)


@member_page(Role.EXPERT)
def worksheet(request: HttpRequest, member: Member) -> HttpResponseBase:
    if "download" in request.POST:
        return download(worksheets.own_worksheet(by=member), "worksheet.xlsx")
    form = WorksheetForm(posted(request), request.FILES or None)
    if form.is_valid():
        with problems_shown_on(form):
            file = formats.read(form.cleaned_data["file"].read(MAX_BYTES))
            if not isinstance(file, formats.GradesFile):
                raise Refused(_("This is not a worksheet from here."))
            loaded = import_own_worksheet(file=file, by=member)
            messages.success(request, loaded.summary)
            for notice in loaded.notices:
                messages.warning(request, notice)
            return go(member, "home")
    held = Assignment.objects.filter(
        member=member, kind=REGRADE.key, state=Assignment.State.HELD, slot__is_personal=False
    )
    return render(request, "audits/worksheet.html", {"form": form, "held": held.count()})
