"""Actions of a clinician who regrades an answer."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.audits.grades import seals, sources
from reviewer.audits.kinds import REGRADE, RULE
from reviewer.audits.models import Counted, Failure, Grade, Grading, Selection
from reviewer.audits.rulings import failures
from reviewer.projects.db import bulk
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.rubrics.models import Criterion, RubricEntry
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Ending, Exposure, Requirement, Secret, Slot

GRADED = EventType("grading.submitted", gettext_lazy("Answer graded"))


@Prepared
def _criteria(rubric: UUID) -> QuerySet[Criterion]:
    return Criterion.objects.filter(entries__rubric=rubric)


@Prepared
def _selection(id: UUID) -> QuerySet[Selection]:
    return Selection.objects.defer("row").filter(id=id)


@Prepared
def _in_other_open_audits(answer: UUID, selection: UUID) -> QuerySet[Selection]:
    return Selection.objects.filter(answer=answer, audit__closed_at=None).exclude(id=selection)


def selection_of(assignment: Assignment) -> Selection:
    return _selection.first(assignment.slot.subject) or sources.selection(assignment.slot.subject)


def record_of(assignment: Assignment) -> sources.Record:
    """What a submitted assignment gave."""
    if found := Grading.objects.filter(assignment=assignment).first():
        return sources.Record(found, list(found.grades.all()), hasattr(found, "successor"))
    return sources.source().records(Assignment.objects.filter(id=assignment.id))[0]


def criteria_for(selection: Selection, member: Member) -> list[Criterion]:
    """Shuffled for each grader, since a rubric's own order tells rewards from penalties."""
    criteria = _criteria.all(selection.rubric_id)
    return sorted(criteria, key=lambda criterion: digest([member.id, selection.answer_id, criterion.id]))


def covers(grading: Grading, selection: Selection) -> bool:
    """Whether a grading made for one audit has every criterion that another needs."""
    if grading.selection.rubric_id == selection.rubric_id:
        return True
    return (
        not RubricEntry.objects.filter(rubric=selection.rubric_id)
        .exclude(criterion__in=grading.grades.values("criterion"))
        .exists()
    )


@action
def submit_grades(
    *, assignment: Assignment, fields: Mapping[str, str], by: Member, imported_by: Member | None = None
) -> Grading:
    """`fields` has grade-N, and may have comment-N and flawed-N, in the order of `criteria_for`."""
    held = leases.lock(assignment, by, REGRADE)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return record_of(held).grading
    leases.require_held(held)
    selection = selection_of(held)
    criteria, given = dict(enumerate(criteria_for(selection, by), 1)), content.fields
    if missing := [str(n) for n in criteria if given.get(f"grade-{n}") not in Grade.Value.values]:
        raise Refused(_("Answer every criterion. Still open: %(numbers)s.") % {"numbers": ", ".join(missing)})
    if given.get("failure", "") not in ("", *Failure.values):
        raise Refused(_("Choose a kind of serious failure from the list."))

    is_real = not sources.is_stand_in(selection)
    grading = Grading(
        selection=selection,
        answer_id=selection.answer_id,
        supersedes=standing(selection.answer_id, by) if held.slot.is_personal and is_real else None,
        failure=given.get("failure", ""),
        comment=given.get("comment", "").strip(),
        imported_by=imported_by,
        **leases.finish(held, content.stored()),
    )
    grades = [
        Grade(
            project_id=by.project_id,
            grading=grading,
            criterion=criterion,
            value=given[f"grade-{n}"],
            is_flawed=f"flawed-{n}" in given,
            comment=given.get(f"comment-{n}", "").strip(),
        )
        for n, criterion in criteria.items()
    ]
    if is_real:
        grading.save(force_insert=True)
        bulk.insert(grades, analyse=False)
        _count(grading)
    else:
        sources.source().store(grading, grades)
    GRADED.log(
        by,
        grading.id,
        case=held.case_id,
        content=seals.comments(grading, grades),
        audit=selection.audit_id if is_real else None,
        seals=[seals.of_grading(grading, grades)],
    )
    if grading.failure and is_real:
        failures.refer_flagged({selection.answer_id: selection.rubric_id}, project=by.project_id)
    return grading


def standing(answer: UUID, author: Member) -> Grading:
    return Grading.objects.get(answer=answer, author=author, successor=None)


def _count(grading: Grading) -> None:
    """In its own audit, and in any other open one that counted its predecessor or still lacks a grader."""
    counted = [grading.selection]
    for other in _in_other_open_audits.all(grading.answer_id, grading.selection_id):
        if grading.supersedes_id:
            counted += [other] if other.counted.filter(grading=grading.supersedes_id).exists() else []
        elif covers(grading, other) and (
            slot := Slot.objects.filter(subject=other.id, state=Slot.State.OPEN).first()
        ):
            leases.cancel(Slot.objects.filter(id=slot.id), Ending.NOT_NEEDED)
            counted.append(other)
    bulk.insert([Counted(project_id=grading.project_id, selection=s, grading=grading) for s in counted])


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
    selection = selection_of(done)
    if sources.is_stand_in(selection):
        records = sources.source().records(by.assignments.filter(slot__subject=selection.id))
        grading = next(record.grading for record in records if not record.is_superseded)
    else:
        grading = standing(selection.answer_id, by)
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
        **(grading.answer.run.slot_fields if done.slot.script_id else {}),
    )


@action
def drop_correction(*, assignment: Assignment, by: Member) -> None:
    """Of grades, or of a ruling."""
    held = leases.lock(assignment, by, REGRADE, RULE)
    if held.is_held and held.slot.is_personal:
        leases.end([held], Ending.NOT_NEEDED, by=by)
