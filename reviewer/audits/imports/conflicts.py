"""A file's grades against those that are here already: what is new, and what conflicts. It only reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviewer.audits.grades import sources
from reviewer.audits.grades.sampled import SAMPLED
from reviewer.audits.imports import held_work
from reviewer.audits.imports.matching import Given, Items, Numbered
from reviewer.audits.kinds import REGRADE
from reviewer.audits.lessons.taught import taught_words
from reviewer.audits.models import Audit, Frame, Grade, Grading
from reviewer.projects.models import Member
from reviewer.work.models import Assignment, Exposure, Requirement, Waiver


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


@dataclass(frozen=True)
class Admitted:
    given: Sequence[Given]
    waived: set[tuple[UUID, UUID]]  # each member and case that needed a waiver


class Merge:
    """Sorts what was given into `held`, which goes through its author's assignment, and `unassigned`.

    It may be stored only if it adds no `problems`, and its authors' work has not changed since.
    """

    def __init__(
        self,
        given: Sequence[Given],
        targets: Items | Numbered,
        result: ImportedGrades,
        by: Member,
        problems: list[str],
    ) -> None:
        self.result, self.by, self.problems = result, by, problems
        self.criteria, self.likenesses = targets.criteria, targets.likenesses
        self.authors = {one.author.id for one in given}
        records = sources.current_records(by.project_id, self.authors)
        self.earlier = {(r.grading.answer_id, r.grading.author_id): r.grading for r in records}
        self.grades = {r.grading.id: {grade.criterion_id: grade for grade in r.grades} for r in records}
        self.counted = {(selection, r.grading.id) for r in records for selection in r.counted_for}
        # A grading of the same words in another run may count here already, and is as fixed as any.
        answers = {one.selection.id: one.selection.answer_id for one in given}
        for record in records:
            for selection in answers.keys() & record.counted_for:
                self.earlier.setdefault((answers[selection], record.grading.author_id), record.grading)

        new = self._without_teaching(self._new(given))
        self.held, self.unassigned = held_work.sort_out(new, by.project_id, problems)
        result.added += sum(len(form.given.rows) for form in self.held if form.is_complete)
        result.note(
            sum(not form.is_complete for form in self.held),
            _("Answers that lack a grade: %(n)d. They are saved, and can be finished on the screen."),
        )

    def earlier_grading(self, one: Given) -> Grading | None:
        return self.earlier.get((one.selection.answer_id, one.author.id))

    def had(self, one: Given) -> dict[UUID, Grade]:
        earlier = self.earlier_grading(one)
        return self.grades[earlier.id] if earlier else {}

    def adds_a_grade(self, one: Given) -> bool:
        return not one.rows.keys() <= self.had(one).keys()

    def is_whole(self, one: Given) -> bool:
        return self.criteria[one.selection.rubric_id] <= {*self.had(one), *one.rows}

    def _new(self, given: Sequence[Given]) -> list[Given]:
        audits = Audit.objects.filter(project=self.by.project_id, closed_at__isnull=False)
        closed, new = set(audits.values_list("id", flat=True)), []
        for one in given:
            self.problems += self._contradictions(one)
            earlier = self.earlier_grading(one)
            if (
                earlier
                and not self.adds_a_grade(one)
                and (earlier.author_id == self.by.id or (one.selection.id, earlier.id) in self.counted)
            ):
                self.result.unchanged += len(one.rows)
            elif one.selection.audit_id in closed and one.author.id != self.by.id:
                self.problems.append(
                    _("%(place)s: the audit is closed, and its grades are fixed.") % {"place": one.place}
                )
            else:
                new.append(one)
        return new

    def _contradictions(self, one: Given) -> list[str]:
        had, earlier = self.had(one), self.earlier_grading(one)
        problems = [
            _(
                "%(place)s: this clinician already graded it “%(had)s”, and a submitted grade"
                " cannot be replaced from a file."
            )
            % {"place": row.place, "had": had[id].get_value_display()}
            for id, row in one.rows.items()
            if id in had and had[id].value != row.grade
        ]
        if earlier and one.failure and one.failure != earlier.failure and not self.adds_a_grade(one):
            message = _(
                "%(place)s: this clinician already graded it without this flag of a serious failure, and"
                " a file cannot add one. They can, with “Correct my grades”."
            )
            problems.append(message % {"place": one.place})
        return problems

    def _without_teaching(self, given: Sequence[Given]) -> list[Given]:
        """A clinician's word on an answer is the same word when it comes again in a file."""
        frames = list(Frame.objects.filter(audit__in={one.selection.audit_id for one in given}))
        if self.result.audit and self.result.audit._state.adding:
            frames.append(self.result.audit.frame)
        taught = {frame.audit_id: taught_words(frame.design.judges) for frame in frames}
        fresh = [
            one
            for one in given
            if (self.likenesses.get(one.selection.answer_id), one.author.id)
            not in taught.get(one.selection.audit_id, ())
        ]
        self.result.note(
            len(given) - len(fresh),
            _("Answers whose grades taught this audit's judge, and so cannot count in it: %(n)d."),
        )
        return fresh

    def admit_unassigned(self) -> Admitted:
        """Those that may count though nobody was asked for them here."""
        # Another source's grades count for nothing, so they are kept only if somebody was asked for them.
        given = [one for one in self.unassigned if SAMPLED.owns(one.selection)]
        from_other_sources = Assignment.objects.filter(kind=REGRADE.key, member__in=self.authors).exclude(
            slot__in=SAMPLED.slots(self.by.project_id)
        )
        asked = set(from_other_sources.exclude(state=Assignment.State.ENDED).values_list("group", "member"))
        message = _("%(place)s: this clinician has been given this answer here, and nobody grades one twice.")
        self.problems += [
            message % {"place": one.place}
            for one in given
            if (one.selection.answer_id, one.author.id) in asked
        ]
        self.result.added += sum(len(one.rows) for one in given)
        self.result.note(
            sum(not self.is_whole(one) for one in given),
            _("Answers on which a clinician left a criterion out: %(n)d. A part-graded answer has no score."),
        )
        return Admitted(given, self._check_blind(given))

    def _check_blind(self, given: Sequence[Given]) -> set[tuple[UUID, UUID]]:
        """A member must not have seen the verdicts. Returns each (member, case) that needs a waiver."""
        members = {one.author for one in given if one.author.status != Member.Status.OUTSIDE}
        exposures = Exposure.objects.filter(member__in=members, secret__in=REGRADE.barred_by)
        seen = set(exposures.values_list("member", "subject"))
        waivers = Waiver.objects.filter(member__in=members, requirement=Requirement.EXPOSURE)
        waived = set(waivers.values_list("member", "case"))
        exposed = [
            one
            for one in given
            if self.adds_a_grade(one) and (one.author.id, self.likenesses[one.selection.answer_id]) in seen
        ]
        message = _(
            "%(place)s: %(name)s has seen how this answer was judged, so the grade may not be blind. A"
            " manager can waive that."
        )
        self.problems += [
            message % {"place": one.place, "name": one.author.name}
            for one in exposed
            if (one.author.id, one.selection.case_id) not in waived
        ]
        return {(one.author.id, one.selection.case_id) for one in exposed}
