"""A newcomer's pages, and the screen on which their practice rubric is marked."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from reviewer.audits.models import Grade
from reviewer.projects.errors import Refused
from reviewer.projects.models import Feature, Member
from reviewer.projects.protocol import current_guidelines
from reviewer.projects.web.pages import go, member_page
from reviewer.studies.exercises.actions import criteria_for
from reviewer.studies.exercises.models import Marking, Reference, Sketch
from reviewer.studies.features import feature_page
from reviewer.studies.onboarding import newcomer_actions
from reviewer.studies.onboarding.kinds import APPRAISE, ASSESS, SKETCH, STEPS
from reviewer.studies.onboarding.manager_actions import terms_of
from reviewer.studies.onboarding.models import Appraisal, Attempt
from reviewer.studies.onboarding.progress import Course, series_of
from reviewer.studies.references.corrections import Corrections
from reviewer.studies.references.visibility import exposures_of
from reviewer.work import blinding
from reviewer.work.content import FormContent
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Secret
from reviewer.work.pages import after_submitting, own_assignment, posted_form, screen, work_page


@feature_page(Feature.ONBOARDING)
def first_visit(request: HttpRequest, member: Member) -> HttpResponseBase:
    if request.method == "POST":
        if number := request.POST.get("terms"):
            if "agreed" not in request.POST:
                raise Refused(_("Tick the box to accept the terms."))
            is_current = number == str(member.project.terms_number)
            newcomer_actions.accept_terms(number=member.project.terms_number if is_current else 0, by=member)
        elif "read" in request.POST:
            newcomer_actions.read_guidelines(by=member)
        elif held := newcomer_actions.take_next(by=member):
            return redirect(KINDS[held.kind].url(held))
        return go(member, "first_visit")
    course = Course(member.project, [member])
    (standing,) = course.standings
    passed = standing.passed and series_of(member, standing.passed.number)
    context = {
        "standing": standing,
        "programme": course.programme,
        "course": course,
        "terms": terms_of(member.project),
        "guidelines": current_guidelines(member.project),
        "attempt": len(standing.attempts) + 1,
        "keys": [marking for marking in standing.markings if marking.exercise.series == passed],
    }
    return render(request, "studies/onboarding/first_visit.html", context)


def _appraised(sketch: Sketch) -> dict[str, Any]:
    appraisal = Appraisal.objects.filter(sketch=sketch).first()
    comments = appraisal.comments if appraisal else {}
    return {
        "conversation": sketch.exercise.case_version.messages,
        "answer": None,
        "appraisal": appraisal,
        "comment": comments.get("", ""),
        "lines": [(line, comments.get(str(line.position), "")) for line in sketch.lines.all()],
    }


@feature_page(Feature.ONBOARDING)
def feedback(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = own_assignment(member, id, *STEPS)
    context: dict[str, Any] = {"assignment": own, "kind": KINDS[own.kind], "is_newcomer": True}
    if own.kind == SKETCH.key:
        sketch = get_object_or_404(Sketch, assignment=own)
        if blinding.blinding(member, Secret.RUBRIC).filter(case=own.case).exclude(kind=SKETCH.key).exists():
            raise Http404
        return render(request, "studies/onboarding/appraised.html", context | _appraised(sketch))
    marking = get_object_or_404(Marking, assignment=own)
    standing = Corrections(member.project).standing(marking.exercise.reference_id)
    reference = Reference.objects.get(id=standing) if standing else None
    # Not after a last failure either, since the manager can grant another attempt.
    has_key = own.kind != ASSESS.key or Attempt.objects.filter(member=member, passed=True).exists()
    if not has_key:
        return go(member, "first_visit")
    if reference is None or not reference.text:
        return go(member, "exercise_done", own.id)
    exposures = exposures_of(reference)
    if blinding.is_hidden(member, own.case_id, *(secret for secret, _case, _subject in exposures)):
        raise Refused(_("You can see these grades once you have finished your other work on that case."))
    if own.kind != ASSESS.key:  # the practice screen gave the warning
        blinding.show(exposures=exposures, to=member)
    elif warning := warning_before(request, member, exposures):
        return warning
    rows = [
        {
            "text": criterion.text,
            "theirs": Grade.Value(marking.values[key]).label,
            "known": Grade.Value(reference.values[key]).label,
            "is_same": marking.values[key] == reference.values[key],
            "note": reference.notes.get(key, ""),
        }
        for criterion in criteria_for(marking.exercise, member)
        if (key := str(criterion.id)) in reference.values
    ]
    context |= {
        "conversation": marking.exercise.case_version.messages,
        "answer": reference.text,
        "rows": rows,
        "same": sum(bool(row["is_same"]) for row in rows),
    }
    return render(request, "studies/onboarding/feedback.html", context)


@work_page(APPRAISE)
def appraise(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            newcomer_actions.submit_appraisal(assignment=assignment, fields=fields, by=assignment.member)
        return after_submitting(request, assignment, _("Your mark is in. Thank you."))
    sketch, saved = Sketch.objects.get(id=assignment.slot.subject), FormContent.read(assignment.content or {})
    lines = [(line, saved.fields.get(f"comment-{line.position}", "")) for line in sketch.lines.all()]
    context = screen(assignment, sketch.exercise.case_version, saved.stored(), lines=lines)
    return render(request, "studies/onboarding/appraise.html", context)


@member_page()
def appraised(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = own_assignment(member, id, APPRAISE)
    sketch = get_object_or_404(Appraisal, assignment=own).sketch
    blinding.refuse_hidden(member, blinding.of_cases(Secret.RUBRIC, [own.case_id]))
    context = {"assignment": own, "kind": APPRAISE, **_appraised(sketch)}
    return render(request, "studies/onboarding/appraised.html", context)
