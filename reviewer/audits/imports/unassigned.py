"""Storing grades that nobody was asked for here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID

from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy

from reviewer.audits.grades import seals
from reviewer.audits.grades.sampled import unchanged_halves
from reviewer.audits.imports.conflicts import Admitted, Merge
from reviewer.audits.imports.matching import Given
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Counted, Grade, Grading, Selection
from reviewer.audits.rulings import failures
from reviewer.projects.db import bulk
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes
from reviewer.projects.models import Case, Member
from reviewer.projects.protocol import current_guidelines
from reviewer.work import blinding
from reviewer.work.assignments import leases
from reviewer.work.models import Assignment, Ending, Requirement, Secret, Slot

IMPORTED = EventType("grades.imported", gettext_lazy("Grades loaded"))


def add(changes: Changes, admitted: Admitted, merge: Merge, cases: Mapping[UUID, Case]) -> None:
    """Each grading gets an assignment that is done, so that nobody is asked for that answer again."""
    given, by = admitted.given, merge.by
    if not given:
        return
    changes.then(_record_exposures, given)
    project, now, guidelines = by.project_id, timezone.now(), current_guidelines(by.project).number
    slots, assignments, gradings, grades, counted = [], [], [], [], []
    sealed: dict[UUID, list[tuple[Grading, list[Grade]]]] = defaultdict(list)
    for one in given:
        selection = one.selection
        found = earlier = merge.earlier_grading(one)
        if found is None or merge.adds_a_grade(one):
            fields = {
                "group": None if earlier else selection.answer_id,
                "sight": merge.likenesses[selection.answer_id],
                "is_personal": bool(earlier),
            }
            slots.append(
                leases.new_slot(
                    REGRADE, cases[selection.case_id], selection.id, state=Slot.State.DONE, **fields
                )
            )
            done = leases.new_assignment(one.author, slots[-1], now)
            done.state, done.is_blind, done.ended_at = Assignment.State.SUBMITTED, False, now
            assignments.append(done)
            is_waived = (one.author.id, selection.case_id) in admitted.waived
            found = Grading(
                project_id=project,
                assignment=done,
                author=one.author,
                selection_id=selection.id,
                answer_id=selection.answer_id,
                supersedes=earlier,
                failure=one.failure or (earlier.failure if earlier else ""),
                comment=earlier.comment if earlier else "",
                imported_by=by,
                guidelines_number=guidelines,
                waived=[Requirement.EXPOSURE.value] if is_waived else [],
            )
            own = _grades(found, one, merge.had(one))
            gradings.append(found)
            grades += own
            sealed[selection.audit_id].append((found, own))
        counted.append(
            Counted(
                project_id=project,
                selection_id=selection.id,
                grading_id=found.id,
                is_whole=merge.is_whole(one),
            )
        )
    counted += _for_other_halves(given, counted, merge)
    changes.insert([*slots, *assignments, *gradings, *grades, *counted])
    for audit in {one.selection.audit_id for one in given}:
        content = [seals.comments(*pair) for pair in sealed[audit]]
        sealing = [seals.of_grading(*pair) for pair in sealed[audit]]
        changes.log(IMPORTED, by, audit, content=content, audit=audit, seals=sealing)
    changes.then(_withdraw_surplus, project, [row.selection_id for row in counted if row.is_whole])
    flagged = {one.selection.answer_id: one.selection.rubric_id for one in given if one.failure}
    changes.then(failures.refer_flagged, flagged, project=project)


def _grades(grading: Grading, one: Given, had: Mapping[UUID, Grade]) -> list[Grade]:
    values = {id: (row.grade, row.is_flawed, row.comment) for id, row in one.rows.items()}
    values |= {id: (grade.value, grade.is_flawed, grade.comment) for id, grade in had.items()}
    ids = {"project_id": grading.project_id, "grading_id": grading.id}
    return [
        Grade(criterion_id=id, value=value, is_flawed=flawed, comment=comment, **ids)
        for id, (value, flawed, comment) in values.items()
    ]


def _record_exposures(given: Sequence[Given]) -> None:
    """A member who graded an answer elsewhere has seen it."""
    for member in {one.author for one in given if one.author.status != Member.Status.OUTSIDE}:
        cases = [one.selection.case_id for one in given if one.author == member]
        blinding.record(member, blinding.unseen(member, blinding.of_cases(Secret.ANSWERS, cases)))


def _for_other_halves(given: Sequence[Given], counted: Sequence[Counted], merge: Merge) -> list[Counted]:
    """A whole grading of an unchanged pair counts for both halves, unless its author graded each."""
    audits = {one.selection.audit_id for one in given}
    halves = unchanged_halves(Selection.objects.filter(audit__in=audits))
    graded = {(one.selection.answer_id, one.author.id) for one in given} | merge.earlier.keys()
    return [
        Counted(project_id=row.project_id, selection_id=other.id, grading_id=row.grading_id)
        for one, row in zip(given, counted, strict=True)
        if row.is_whole and (other := halves.get(row.selection_id))
        if (other.answer_id, one.author.id) not in graded
    ]


def _withdraw_surplus(project: UUID, graded: Sequence[UUID]) -> None:
    """Each imported grading takes the place of one that nobody has begun."""
    begun = Count(
        "assignments",
        filter=Q(assignments__state=Assignment.State.HELD, assignments__opened_at__isnull=False),
    )
    slots = Slot.objects.filter(
        project=project,
        kind=REGRADE.key,
        state__in=[Slot.State.OPEN, Slot.State.HELD],
        is_personal=False,
    )
    spare = defaultdict(list)
    for id, subject in (
        slots.annotate(begun=begun).filter(begun=0).order_by("state").values_list("id", "subject")
    ):
        spare[subject].append(id)
    for some in bulk.batches([spare[subject].pop() for subject in graded if spare[subject]]):
        leases.cancel(Slot.objects.filter(id__in=some), Ending.NOT_NEEDED)
