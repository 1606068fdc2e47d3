"""Rows about answers that their clinician holds here. They go in as they would from the grading screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.grades import sources
from reviewer.audits.grades.sampled import SAMPLED, also_counts_for
from reviewer.audits.imports.matching import Given
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Grade
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.work.assignments import clinician_actions, leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment


@dataclass(frozen=True)
class Filled:
    """An assignment's form, with a file's rows over what it had."""

    assignment: Assignment
    given: Given
    fields: dict[str, str]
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
        return cls(assignment, given, fields, is_complete)

    def check(self) -> None:
        """What saving and submitting would refuse."""
        self.assignment.case.require_text()
        REGRADE.clean({"fields": self.fields})
        if self.is_complete:
            leases.require_held(self.assignment)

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


def sort_out(given: Sequence[Given], project: UUID, problems: list[str]) -> tuple[list[Filled], list[Given]]:
    """What its author holds, and the rest. It only reads."""
    held = Assignment.objects.filter(
        project=project, kind=REGRADE.key, state=Assignment.State.HELD, slot__is_personal=False
    )
    by_answer = sources.by_answer(project, held.select_related("case"))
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
