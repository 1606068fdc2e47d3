"""Rows about answers that their clinician holds here. They go in as they would from the grading screen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.utils import timezone

from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.grades import sources
from reviewer.audits.grades.sampled import SAMPLED, also_counts_for, stands_alone
from reviewer.audits.imports.matching import Given
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Counted, Grade
from reviewer.audits.rulings import failures
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.long_actions import Changes
from reviewer.projects.models import Member
from reviewer.projects.protocol import current_guidelines
from reviewer.rubrics.models import Criterion
from reviewer.work import blinding
from reviewer.work.assignments import clinician_actions, leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Slot


@dataclass(frozen=True)
class Filled:
    """An assignment's form, with a file's rows over what it had."""

    assignment: Assignment
    given: Given
    fields: dict[str, str]
    criteria: Sequence[Criterion]
    is_complete: bool

    @classmethod
    def of(cls, assignment: Assignment, given: Given) -> "Filled":
        assignment.member = given.author
        fields = FormContent.read(assignment.content or {}).fields
        if given.failure:
            fields["failure"] = given.failure
        criteria = dict(enumerate(grade_actions.criteria_for(given.selection, given.author), 1))
        for n, criterion in criteria.items():
            if row := given.rows.get(criterion.id):
                typed = {
                    f"grade-{n}": row.grade,
                    f"comment-{n}": row.comment,
                    f"flawed-{n}": "on" * row.is_flawed,
                }
                fields |= {name: value for name, value in typed.items() if value}
        is_complete = all(fields.get(f"grade-{n}") in Grade.Value.values for n in criteria)
        return cls(assignment, given, fields, list(criteria.values()), is_complete)

    def check(self) -> None:
        """What saving and submitting would refuse."""
        self.assignment.case.require_text()
        REGRADE.clean({"fields": self.fields})
        if self.is_complete:
            leases.require_held(self.assignment)
            grade_actions.require_complete(self.fields, self.criteria)

    @cached_property
    def is_plain(self) -> bool:
        """Whether handing it in touches no other work, so that `hand_in_together` may."""
        selection = self.given.selection
        is_own_rubric = not self.assignment.slot.rubric_case_id
        return self.is_complete and is_own_rubric and SAMPLED.owns(selection) and stands_alone(selection)

    def keep(self) -> None:
        """As the assignment's unfinished text."""
        clinician_actions.autosave(
            assignment=self.assignment,
            content={"fields": self.fields},
            revision=self.assignment.revision,
            tab="",
            by=self.given.author,
        )

    def hand_in(self, by: Member) -> None:
        self.keep()
        if self.is_complete:
            grade_actions.submit_grades(
                assignment=self.assignment, fields=self.fields, by=self.given.author, imported_by=by
            )


def hand_in_together(changes: Changes, forms: Sequence[Filled], by: Member) -> None:
    """As `Filled.hand_in`, for plain forms, in a few statements. The caller locks their cases first."""
    if not forms:
        return
    now, guidelines = timezone.now(), current_guidelines(by.project).number
    unopened: dict[Member, list[blinding.ExposureKey]] = defaultdict(list)
    flagged = {}
    for form in forms:
        held, selection = form.assignment, form.given.selection
        if held.opened_at is None:
            unopened[held.member] += [(secret, held.case_id, held.case_id) for secret in REGRADE.shows]
        held.content, held.revision = REGRADE.clean({"fields": form.fields}), held.revision + 1
        held.state, held.is_blind = Assignment.State.SUBMITTED, REGRADE.blind_until_settled
        held.opened_at, held.ended_at = held.opened_at or now, now
        grading, grades = grade_actions.unsaved_grading(
            selection,
            form.criteria,
            held.content["fields"],
            project_id=held.project_id,
            assignment=held,
            author=held.member,
            guidelines_number=guidelines,
            waived=held.waived,
            imported_by=by,
        )
        counted = Counted(project_id=held.project_id, selection_id=selection.id, grading_id=grading.id)
        changes.insert([grading, *grades, counted])
        facts = grade_actions.facts_of(grading, grades, selection.audit_id)
        changes.log(grade_actions.GRADED, held.member, grading.id, **facts)
        if grading.failure:
            flagged[selection.answer_id] = selection.rubric_id
    for member, shown in unopened.items():
        changes.then(blinding.show, exposures=shown, to=member)
    changes.then(_mark_done, [form.assignment for form in forms])
    changes.then(failures.refer_flagged, flagged, project=by.project_id)


def _mark_done(assignments: Sequence[Assignment]) -> None:
    bulk.update_all(assignments, "content", "revision", "state", "is_blind", "opened_at", "ended_at")
    for some in bulk.batches([assignment.slot_id for assignment in assignments]):
        Slot.objects.filter(id__in=some).update(state=Slot.State.DONE)


def sort_out(given: Sequence[Given], project: UUID, problems: list[str]) -> tuple[list[Filled], list[Given]]:
    """What its author holds, and the rest. It only reads."""
    held = Assignment.objects.filter(
        project=project, kind=REGRADE.key, state=Assignment.State.HELD, slot__is_personal=False
    )
    by_answer = sources.by_answer(project, held.select_related("case", "slot"))
    filled, rest, withdrawn = [], [], set[UUID]()
    for one in given:
        assignment = by_answer.get((one.selection.answer_id, one.author.id))
        # A grading of the same words, further up the file, may take its place.
        if assignment is None or assignment.slot_id in withdrawn:
            rest.append(one)
            continue
        one.selection = sources.selection_of(assignment)
        form = Filled.of(assignment, one)
        try:
            form.check()
        except Refused as refusal:
            problems.append(f"{one.place}: {refusal}")
        filled.append(form)
        if form.is_complete and SAMPLED.owns(one.selection):
            spared = also_counts_for(one.selection, one.author.id, withdrawn)
            withdrawn |= {assignment.slot_id, *(slot.id for slot in spared.values() if slot)}
    return filled, rest
