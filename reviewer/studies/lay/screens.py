"""The screens for rating and for aligning, and the records of both."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from reviewer.projects.models import Member
from reviewer.projects.web.pages import member_page
from reviewer.studies.exercises.actions import exercise_of
from reviewer.studies.lay import alignments, ratings
from reviewer.studies.lay.kinds import ALIGN, RATE
from reviewer.studies.lay.models import SCALE, Alignment, Rating, Relation
from reviewer.work import blinding
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment
from reviewer.work.pages import after_submitting, own_assignment, posted_form, screen, work_page


@work_page(RATE)
def rate(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            ratings.submit_rating(assignment=assignment, fields=fields, by=assignment.member)
        return after_submitting(request, assignment, _("Your rating is in. Thank you."))
    exercise, saved = exercise_of(assignment), FormContent.read(assignment.content or {})
    context = screen(
        assignment,
        exercise.case_version,
        saved.stored(),
        answer=exercise.text,
        questions=[(name, text, saved.fields.get(name)) for name, text in ratings.QUESTIONS.items()],
        scale=list(zip(map(str, SCALE), ratings.WORDS, strict=True)),
    )
    return render(request, "studies/lay/rate.html", context)


@member_page()
def rated(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = get_object_or_404(Rating, assignment=own_assignment(member, id, RATE))
    blinding.refuse_hidden(member, [(s, own.exercise.case_id, own.exercise.case_id) for s in RATE.shows])
    context = {
        "assignment": own.assignment,
        "kind": RATE,
        "conversation": own.exercise.case_version.messages,
        "answer": own.exercise.text,
        "given": [(text, ratings.WORDS[getattr(own, name) - 1]) for name, text in ratings.QUESTIONS.items()],
        "comment": own.comment,
    }
    return render(request, "studies/lay/rated.html", context)


@work_page(ALIGN)
def align(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            alignments.submit_alignment(assignment=assignment, fields=fields, by=assignment.member)
        return after_submitting(request, assignment, _("Your comparison is in. Thank you."))
    desk, saved = alignments.Desk(assignment), FormContent.read(assignment.content or {})
    suggestions = desk.suggestions()
    context = screen(
        assignment,
        desk.sketch.exercise.case_version,
        saved.stored(),
        rows=[(row, suggestions.get(row.line)) for row in desk.rows(saved.fields)],
        entries=desk.entries,
        axes=desk.axes,
        relations=Relation.choices,
    )
    return render(request, "studies/lay/align.html", context)


@member_page()
def aligned(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = own_assignment(member, id, ALIGN)
    alignment = get_object_or_404(Alignment, assignment=own)
    blinding.refuse_hidden(member, [(secret, own.case_id, own.case_id) for secret in ALIGN.shows])
    context = {
        "assignment": own,
        "kind": ALIGN,
        "conversation": alignment.sketch.exercise.case_version.messages,
        "answer": None,
        "matches": alignment.matches.select_related("line", "criterion").order_by("line__position"),
    }
    return render(request, "studies/lay/aligned.html", context)
