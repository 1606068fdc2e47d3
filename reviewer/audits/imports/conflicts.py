"""A file's grades against those that are here already: what is new is stored, and a conflict refused."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from benchmark.formats.fields import at_most
from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.grades import seals, sources
from reviewer.audits.grades.sampled import SAMPLED, unchanged_halves
from reviewer.audits.imports.matching import Given
from reviewer.audits.kinds import REGRADE
from reviewer.audits.lessons.taught import taught_words
from reviewer.audits.models import Audit, Counted, Frame, Grade, Grading, Selection
from reviewer.audits.rulings import failures
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType
from reviewer.projects.models import Member
from reviewer.projects.permissions import lock_cases
from reviewer.projects.protocol import current_guidelines
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Answer
from reviewer.work import blinding
from reviewer.work.assignments import clinician_actions, leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Ending, Exposure, Requirement, Secret, Slot, Waiver

IMPORTED = EventType("grades.imported", gettext_lazy("Grades loaded"))


@dataclass
class ImportedGrades:
    audit: Audit | None = None
    added: int = 0
    unchanged: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        said = ngettext("%(n)d grade added", "%(n)d grades added", self.added) % {"n": self.added}
        return said + (_(", %(n)d already here.") % {"n": self.unchanged} if self.unchanged else ".")

    def note(self, count: int, message: str) -> None:
        self.notices += [message % {"n": count}] if count else []


def keep(assignment: Assignment, given: Given) -> dict[str, str]:
    """Save the rows as the assignment's unfinished text, over what it had, and return its fields."""
    assignment.member = given.author
    fields = FormContent.read(assignment.content or {}).fields | (
        {"failure": given.failure} if given.failure else {}
    )
    for n, criterion in enumerate(grade_actions.criteria_for(given.selection, given.author), 1):
        if row := given.rows.get(criterion.id):
            typed = {
                f"grade-{n}": row.grade,
                f"comment-{n}": row.comment,
                f"flawed-{n}": "on" * row.is_flawed,
            }
            fields |= {name: value for name, value in typed.items() if value}
    clinician_actions.autosave(
        assignment=assignment,
        content={"fields": fields},
        revision=assignment.revision,
        tab="",
        by=given.author,
    )
    return fields


def _likenesses(given: Sequence[Given]) -> dict[UUID, UUID]:
    return {
        id: likeness
        for some in bulk.batches([one.selection.answer_id for one in given])
        for id, likeness in Answer.objects.filter(id__in=some).values_list("id", "likeness")
    }


class Merge:
    def __init__(self, given: Sequence[Given], result: ImportedGrades, by: Member) -> None:
        self.result, self.by, project = result, by, by.project_id
        self.cases = lock_cases(one.selection.case_id for one in given)
        self.authors = {one.author.id for one in given}
        records = sources.current_records(project, self.authors)
        self.earlier = {(r.grading.answer_id, r.grading.author_id): r.grading for r in records}
        self.grades = {r.grading.id: {grade.criterion_id: grade for grade in r.grades} for r in records}
        counted = {(selection, r.grading.id) for r in records for selection in r.counted_for}
        # A grading of the same words in another run may count here already, and is as fixed as any.
        answers = {one.selection.id: one.selection.answer_id for one in given}
        for record in records:
            for selection in answers.keys() & record.counted_for:
                self.earlier.setdefault((answers[selection], record.grading.author_id), record.grading)
        self.criteria: dict[UUID, set[UUID]] = defaultdict(set)
        for some in bulk.batches(list({one.selection.rubric_id for one in given})):
            for rubric, criterion in RubricEntry.objects.filter(rubric__in=some).values_list(
                "rubric", "criterion"
            ):
                self.criteria[rubric].add(criterion)
        closed = set(
            Audit.objects.filter(project=project, closed_at__isnull=False).values_list("id", flat=True)
        )
        self.new, problems = [], []
        for one in given:
            had, earlier = self._had(one), self.earlier.get((one.selection.answer_id, one.author.id))
            problems += [
                _(
                    "%(place)s: this clinician already graded it “%(had)s”, and a submitted grade"
                    " cannot be replaced from a file."
                )
                % {"place": row.place, "had": had[id].get_value_display()}
                for id, row in one.rows.items()
                if id in had and had[id].value != row.grade
            ]
            if earlier and one.failure and one.failure != earlier.failure and one.rows.keys() <= had.keys():
                message = _(
                    "%(place)s: this clinician already graded it without this flag of a serious failure, and"
                    " a file cannot add one. They can, with “Correct my grades”."
                )
                problems.append(message % {"place": one.place})
            if (
                earlier
                and one.rows.keys() <= had.keys()
                and (earlier.author_id == by.id or (one.selection.id, earlier.id) in counted)
            ):
                result.unchanged += len(one.rows)
            elif one.selection.audit_id in closed and one.author.id != by.id:
                problems.append(
                    _("%(place)s: the audit is closed, and its grades are fixed.") % {"place": one.place}
                )
            else:
                self.new.append(one)
        if problems:
            raise Refused(*at_most(problems))
        self.new = self._without_teaching(self.new)

    def _without_teaching(self, given: Sequence[Given]) -> list[Given]:
        """A clinician's word on an answer is the same word when it comes again in a file."""
        frames = Frame.objects.filter(audit__in={one.selection.audit_id for one in given})
        taught = {frame.audit_id: words for frame in frames if (words := taught_words(frame.design.judges))}
        likeness = _likenesses(given) if taught else {}
        fresh = [
            one
            for one in given
            if (likeness.get(one.selection.answer_id), one.author.id)
            not in taught.get(one.selection.audit_id, ())
        ]
        self.result.note(
            len(given) - len(fresh),
            _("Answers whose grades taught this audit's judge, and so cannot count in it: %(n)d."),
        )
        return fresh

    def _had(self, one: Given) -> dict[UUID, Grade]:
        earlier = self.earlier.get((one.selection.answer_id, one.author.id))
        return self.grades[earlier.id] if earlier else {}

    def through_assignments(self) -> list[Given]:
        """Submit what its author holds, as they would have on the screen. Returns the rest."""
        held = Assignment.objects.filter(
            project=self.by.project_id, kind=REGRADE.key, state=Assignment.State.HELD, slot__is_personal=False
        )
        by_answer = sources.by_answer(self.by.project_id, held)
        rest, unfinished = [], 0
        for one in self.new:
            assignment = by_answer.get((one.selection.answer_id, one.author.id))
            # A grading of the same words, further up the file, may just have taken its place.
            if assignment is None or not held.filter(id=assignment.id).exists():
                rest.append(one)
                continue
            one.selection = sources.selection_of(assignment)
            fields = keep(assignment, one)
            if all(
                f"grade-{n + 1}" in fields
                for n in range(RubricEntry.objects.filter(rubric=one.selection.rubric_id).count())
            ):
                grade_actions.submit_grades(
                    assignment=assignment, fields=fields, by=one.author, imported_by=self.by
                )
                self.result.added += len(one.rows)
            else:
                unfinished += 1
        self.result.note(
            unfinished,
            _("Answers that lack a grade: %(n)d. They are saved, and can be finished on the screen."),
        )
        return rest

    def store(self, given: Sequence[Given]) -> None:
        """Grades with no assignment get one that is done, so that nobody is asked for that answer again."""
        # Another source's grades count for nothing, so they are kept only if somebody was asked for them.
        given = [one for one in given if SAMPLED.owns(one.selection)]
        if not given:
            return
        from_other_sources = Assignment.objects.filter(kind=REGRADE.key, member__in=self.authors).exclude(
            slot__in=SAMPLED.slots(self.by.project_id)
        )
        asked = set(from_other_sources.exclude(state=Assignment.State.ENDED).values_list("group", "member"))
        if twice := [one for one in given if (one.selection.answer_id, one.author.id) in asked]:
            message = _(
                "%(place)s: this clinician has been given this answer here, and nobody grades one twice."
            )
            raise Refused(*at_most([message % {"place": one.place} for one in twice]))
        project, now = self.by.project_id, timezone.now()
        likeness = _likenesses(given)
        waived, guidelines = self._check_blind(given, likeness), current_guidelines(self.by.project).number
        slots, assignments, gradings, grades, counted = [], [], [], [], []
        sealed: dict[UUID, list[tuple[Grading, list[Grade]]]] = defaultdict(list)
        for one in given:
            selection, had = one.selection, self._had(one)
            found = earlier = self.earlier.get((selection.answer_id, one.author.id))
            if found is None or not one.rows.keys() <= had.keys():
                fields = {
                    "group": None if earlier else selection.answer_id,
                    "sight": likeness[selection.answer_id],
                    "is_personal": bool(earlier),
                }
                slots.append(
                    leases.new_slot(
                        REGRADE, self.cases[selection.case_id], selection.id, state=Slot.State.DONE, **fields
                    )
                )
                done = leases.new_assignment(one.author, slots[-1], now)
                done.state, done.is_blind, done.ended_at = Assignment.State.SUBMITTED, False, now
                assignments.append(done)
                found = Grading(
                    project_id=project,
                    assignment=done,
                    author=one.author,
                    selection_id=selection.id,
                    answer_id=selection.answer_id,
                    supersedes=earlier,
                    failure=one.failure or (earlier.failure if earlier else ""),
                    comment=earlier.comment if earlier else "",
                    imported_by=self.by,
                    guidelines_number=guidelines,
                    waived=[Requirement.EXPOSURE.value]
                    if (one.author.id, selection.case_id) in waived
                    else [],
                )
                values = {id: (row.grade, row.is_flawed, row.comment) for id, row in one.rows.items()}
                values |= {id: (grade.value, grade.is_flawed, grade.comment) for id, grade in had.items()}
                own = [
                    Grade(
                        project_id=project,
                        grading_id=found.id,
                        criterion_id=id,
                        value=value,
                        is_flawed=flawed,
                        comment=comment,
                    )
                    for id, (value, flawed, comment) in values.items()
                ]
                gradings.append(found)
                grades += own
                sealed[selection.audit_id].append((found, own))
            needed = self.criteria[selection.rubric_id]
            counted.append(
                Counted(
                    project_id=project,
                    selection_id=selection.id,
                    grading_id=found.id,
                    is_whole=needed <= {*had, *one.rows},
                )
            )
            self.result.added += len(one.rows)
        counted += self._for_other_halves(given, counted)
        for rows in (slots, assignments, gradings, grades, counted):
            bulk.insert(rows)
        for audit in {one.selection.audit_id for one in given}:
            content = [seals.comments(*pair) for pair in sealed[audit]]
            IMPORTED.log(
                self.by,
                audit,
                content=content,
                audit=audit,
                seals=[seals.of_grading(*pair) for pair in sealed[audit]],
            )
        self.result.note(
            sum(not row.is_whole for row in counted),
            _("Answers on which a clinician left a criterion out: %(n)d. A part-graded answer has no score."),
        )
        self._withdraw_surplus([row.selection_id for row in counted if row.is_whole])
        failures.refer_flagged(
            {one.selection.answer_id: one.selection.rubric_id for one in given if one.failure},
            project=project,
        )

    def _for_other_halves(self, given: Sequence[Given], counted: Sequence[Counted]) -> list[Counted]:
        """A whole grading of an unchanged pair counts for both halves, unless its author graded each."""
        audits = {one.selection.audit_id for one in given}
        halves = unchanged_halves(Selection.objects.filter(audit__in=audits))
        graded = {(one.selection.answer_id, one.author.id) for one in given} | self.earlier.keys()
        return [
            Counted(project_id=row.project_id, selection_id=other.id, grading_id=row.grading_id)
            for one, row in zip(given, counted, strict=True)
            if row.is_whole and (other := halves.get(row.selection_id))
            if (other.answer_id, one.author.id) not in graded
        ]

    def _check_blind(self, given: Sequence[Given], likeness: dict[UUID, UUID]) -> set[tuple[UUID, UUID]]:
        """Refuse a member who has seen the verdicts. Returns each (member, case) that needed a waiver."""
        members = {one.author for one in given if one.author.status != Member.Status.OUTSIDE}
        seen = set(
            Exposure.objects.filter(member__in=members, secret__in=REGRADE.barred_by).values_list(
                "member", "subject"
            )
        )
        waivers = set(
            Waiver.objects.filter(member__in=members, requirement=Requirement.EXPOSURE).values_list(
                "member", "case"
            )
        )
        fresh = [one for one in given if not one.rows.keys() <= self._had(one).keys()]
        exposed = [one for one in fresh if (one.author.id, likeness[one.selection.answer_id]) in seen]
        message = _(
            "%(place)s: %(name)s has seen how this answer was judged, so the grade may not be blind. A"
            " manager can waive that."
        )
        if barred := [one for one in exposed if (one.author.id, one.selection.case_id) not in waivers]:
            raise Refused(
                *at_most([message % {"place": one.place, "name": one.author.name} for one in barred])
            )
        for member in members:
            cases = [one.selection.case_id for one in given if one.author == member]
            blinding.record(member, blinding.unseen(member, blinding.of_cases(Secret.ANSWERS, cases)))
        return {(one.author.id, one.selection.case_id) for one in exposed}

    def _withdraw_surplus(self, graded: Sequence[UUID]) -> None:
        """Each imported grading takes the place of one that nobody has begun."""
        begun = Count(
            "assignments",
            filter=Q(assignments__state=Assignment.State.HELD, assignments__opened_at__isnull=False),
        )
        slots = Slot.objects.filter(
            project=self.by.project_id,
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
