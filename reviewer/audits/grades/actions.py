"""Actions of a clinician who regrades an answer."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from benchmark.notices import some_of
from reviewer.audits.grades import seals, sources
from reviewer.audits.kinds import REGRADE, RULE
from reviewer.audits.models import Failure, Grade, Grading, Selection
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.rubrics.models import Criterion
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Ending, Exposure, Requirement, Secret

GRADED = EventType("grading.submitted", gettext_lazy("Answer graded"))


@Prepared
def _criteria(rubric: UUID) -> QuerySet[Criterion]:
    return Criterion.objects.filter(entries__rubric=rubric)


def criteria_for(selection: Selection, member: Member) -> list[Criterion]:
    """Shuffled for each grader, since a rubric's own order tells rewards from penalties."""
    criteria = _criteria.all(selection.rubric_id)
    return sorted(criteria, key=lambda criterion: digest([member.id, selection.answer_id, criterion.id]))


@action
def submit_grades(
    *, assignment: Assignment, fields: Mapping[str, str], by: Member, imported_by: Member | None = None
) -> Grading:
    """`fields` has grade-N, and may have comment-N and flawed-N, in the order of `criteria_for`."""
    held = leases.lock(assignment, by, REGRADE)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return sources.record_of(held).grading
    leases.require_held(held)
    selection = sources.selection_of(held)
    criteria = criteria_for(selection, by)
    require_complete(content.fields, criteria)
    submission = leases.finish(held, content.stored())
    grading, grades = unsaved_grading(
        selection, criteria, content.fields, imported_by=imported_by, **submission
    )
    source = sources.source_of(selection)
    source.store(grading, grades, is_correction=held.slot.is_personal)
    GRADED.log(by, grading.id, **facts_of(grading, grades, source.counting_audit(selection)))
    source.after_storing(grading)
    return grading


def require_complete(given: Mapping[str, str], criteria: Sequence[Criterion]) -> None:
    numbers = range(1, len(criteria) + 1)
    if missing := [str(n) for n in numbers if given.get(f"grade-{n}") not in Grade.Value.values]:
        raise Refused(_("Answer every criterion. Still open: %(numbers)s.") % {"numbers": some_of(missing)})
    if given.get("failure", "") not in ("", *Failure.values):
        raise Refused(_("Choose a kind of serious failure from the list."))


def unsaved_grading(
    selection: Selection, criteria: Sequence[Criterion], given: Mapping[str, str], **submission: Any
) -> tuple[Grading, list[Grade]]:
    """From a form that is complete."""
    grading = Grading(
        selection=selection,
        answer_id=selection.answer_id,
        failure=given.get("failure", ""),
        comment=given.get("comment", "").strip(),
        **submission,
    )
    grades = [
        Grade(
            project_id=grading.project_id,
            grading=grading,
            criterion=criterion,
            value=given[f"grade-{n}"],
            is_flawed=f"flawed-{n}" in given,
            comment=given.get(f"comment-{n}", "").strip(),
        )
        for n, criterion in enumerate(criteria, 1)
    ]
    return grading, grades


def facts_of(grading: Grading, grades: Sequence[Grade], audit: UUID | None) -> dict[str, Any]:
    """For its event."""
    return {
        "case": grading.assignment.case_id,
        "content": seals.comments(grading, grades),
        "audit": audit,
        "seals": [seals.of_grading(grading, grades)],
    }


def why_not_correctable(grading: Grading) -> str:
    if grading.selection.audit.closed_at:
        return _("The audit is closed, so these grades are fixed.")
    seen = Exposure.objects.filter(
        member=grading.author_id, secret=Secret.VERDICTS, subject=grading.answer.likeness
    )
    if Requirement.EXPOSURE not in grading.waived and seen.exists():
        return _("You have since seen how this answer was judged, so a correction would not be blind.")
    return ""


@action
def start_correction(*, assignment: Assignment, by: Member) -> Assignment:
    """Open the grader's own grades again. The earlier ones count until the new ones are submitted."""
    done = leases.lock(assignment, by, REGRADE)
    if done.state != Assignment.State.SUBMITTED or not by.has(Role.EXPERT):
        raise NotPermitted
    selection = sources.selection_of(done)
    grading = sources.source_of(selection).current_grading(selection, by)
    if why := why_not_correctable(grading):
        raise Refused(why)
    begun = Assignment.objects.filter(
        member=by, slot__subject=grading.selection_id, state=Assignment.State.HELD
    )
    return begun.first() or leases.request(
        REGRADE,
        done.case,
        grading.selection_id,
        of=by,
        days=by.project.lease_days,
        content=grading.assignment.content,
        **done.slot.borrowed_fields,
    )


@action
def drop_correction(*, assignment: Assignment, by: Member) -> None:
    """Of grades, or of a ruling."""
    held = leases.lock(assignment, by, REGRADE, RULE)
    if held.is_held and held.slot.is_personal:
        leases.end([held], Ending.NOT_NEEDED, by=by)
