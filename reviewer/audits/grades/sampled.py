"""The answers that audits have selected, as a source of regrading work. Only their grades enter figures."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import permutations
from typing import Any
from uuid import UUID

from django.db.models import Case as Switch
from django.db.models import Exists, F, OuterRef, Q, QuerySet, When

from reviewer.audits.grades.sources import Record, Source
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit, Counted, Grade, Grading, Selection
from reviewer.audits.rulings import failures
from reviewer.projects.db import bulk
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import Member
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Answer
from reviewer.work.assignments import leases
from reviewer.work.corrections import uncorrected
from reviewer.work.models import Assignment, Ending, Slot


@Prepared
def _selection(id: UUID) -> QuerySet[Selection]:
    """Most answers' words were selected only once, and `_with_same_words` then needs no query."""
    others = Selection.objects.filter(case=OuterRef("case"), answer__likeness=OuterRef("answer__likeness"))
    return Selection.objects.defer("row").filter(id=id).annotate(is_only_one=~Exists(others.exclude(id=id)))


@Prepared
def _selection_with_text(id: UUID) -> QuerySet[Selection]:
    found = Selection.objects.filter(id=id).select_related("answer", "rubric__case_version")
    return found.only(*(f"answer__{name}" for name in Answer.SHOWN_FIELDS), "rubric__case_version__messages")


@Prepared
def _same_words_in_open_audits(case: UUID, answer: UUID, selection: UUID) -> QuerySet[Selection]:
    """The other selections of this answer, and of any that repeats it."""
    same = Answer.objects.filter(
        id=answer, likeness=OuterRef("answer__likeness"), case_version=OuterRef("answer__case_version")
    )
    found = Selection.objects.filter(Exists(same), case=case, audit__closed_at=None).exclude(id=selection)
    return found.defer("row").order_by("side", "position")


def covers(grading: Grading, selection: Selection) -> bool:
    """Whether a grading made for one audit has every criterion that another needs."""
    return _has_all(grading.selection, grading.grades.all(), selection)


def _has_all(graded: Selection, given: QuerySet[Any], other: Selection) -> bool:
    if graded.rubric_id == other.rubric_id:
        return True
    needed = RubricEntry.objects.filter(rubric=other.rubric_id)
    return not needed.exclude(criterion__in=given.values("criterion")).exists()


def unchanged_halves(selections: QuerySet[Selection]) -> dict[UUID, Selection]:
    """For each of these that is half of a pair with the same words, the other half. One grading does both."""
    paired = selections.filter(audit__frame__baseline__isnull=False, stratum__isnull=False)
    halves = defaultdict(list)
    for one in paired.annotate(likeness=F("answer__likeness")).defer("row"):
        halves[one.stratum_id, one.position, one.likeness].append(one)
    return {one.id: other for pair in halves.values() for one, other in permutations(pair, 2)}


class SampledAnswers(Source):
    def owns(self, selection: Selection) -> bool:
        """A selection that is never saved has no answer's row either, and uses one id for both."""
        return selection.id != selection.answer_id

    def selections(self, subjects: Collection[UUID]) -> list[Selection]:
        found = Selection.objects.select_related("answer", "case", "rubric__case_version").defer("row")
        return list(found.in_bulk(list(subjects)).values())

    def selection(self, subject: UUID, with_text: bool) -> Selection | None:
        return (_selection_with_text if with_text else _selection).first(subject)

    def on_worksheets(self, by: Member, audit: Audit | None) -> list[Selection]:
        """Where several have one answer, the one that the file means comes last."""
        found = Selection.objects.filter(project=by.project_id).defer("row")
        if audit is None:
            opened = Assignment.objects.filter(member=by, kind=REGRADE.key, opened_at__isnull=False)
            return list(found.filter(id__in=opened.values("slot__subject")))
        # A clinician's queue mixes audits, and so does their worksheet.
        order = Switch(When(audit=audit, then=2), When(audit__closed_at=None, then=1), default=0)
        return list(found.order_by(order))

    def slots(self, project: UUID, audit: Audit | None = None) -> QuerySet[Slot]:
        selections = audit.selections if audit else Selection.objects.filter(project=project)
        return Slot.objects.filter(subject__in=selections.values("id"))

    def record(self, assignment: Assignment) -> Record | None:
        grading = Grading.objects.filter(assignment=assignment).first()
        if grading is None:
            return None
        return Record(grading, list(grading.grades.all()), is_superseded=hasattr(grading, "successor"))

    def current_records(self, project: UUID, authors: Collection[UUID]) -> list[Record]:
        gradings = Grading.objects.filter(uncorrected(Grading), project=project, author__in=authors)
        grades, counted_for = defaultdict(list), defaultdict(list)
        for grade in Grade.objects.filter(grading__in=gradings):
            grades[grade.grading_id].append(grade)
        counted = Counted.objects.filter(grading__in=gradings)
        for selection_id, grading_id in counted.values_list("selection", "grading"):
            counted_for[grading_id].append(selection_id)
        return [Record(one, grades[one.id], counted_for=counted_for[one.id]) for one in gradings]

    def current_grading(self, selection: Selection, author: Member) -> Grading:
        return Grading.objects.get(answer=selection.answer_id, author=author, successor=None)

    def store(self, grading: Grading, grades: Sequence[Grade], is_correction: bool) -> None:
        if is_correction:
            grading.supersedes = self.current_grading(grading.selection, grading.author)
        bulk.insert([grading])
        bulk.insert(grades, analyse=False)
        _count(grading)

    def counting_audit(self, selection: Selection) -> UUID:
        return selection.audit_id

    def after_storing(self, grading: Grading) -> None:
        if grading.failure:
            flagged = {grading.answer_id: grading.selection.rubric_id}
            failures.refer_flagged(flagged, project=grading.project_id)


def _count(grading: Grading) -> None:
    """In its own audit, and in any other open one that counted its predecessor or still lacks a grader."""
    counted = [grading.selection]
    if grading.supersedes_id:
        others = _with_same_words(grading.selection)
        counted += [other for other in others if other.counted.filter(grading=grading.supersedes_id).exists()]
    else:
        for other, slot in also_counts_for(grading.selection, grading.author_id).items():
            counted.append(other)
            if slot:
                leases.cancel(Slot.objects.filter(id=slot.id), Ending.NOT_NEEDED)
    bulk.insert([Counted(project_id=grading.project_id, selection=s, grading=grading) for s in counted])
    # Where the same words await a second grader, that must now be someone else.
    if repeats := [one.id for one in counted if one.answer_id != grading.answer_id]:
        Slot.objects.filter(case=grading.selection.case_id, subject__in=repeats).update(is_repeat=True)


def stands_alone(selection: Selection) -> bool:
    """Whether a grading of it can count for nothing else."""
    return not _with_same_words(selection)


def _with_same_words(selection: Selection) -> list[Selection]:
    if getattr(selection, "is_only_one", False):
        return []
    return _same_words_in_open_audits.all(selection.case_id, selection.answer_id, selection.id)


def also_counts_for(
    selection: Selection, author: UUID, withdrawn: Collection[UUID] = ()
) -> dict[Selection, Slot | None]:
    """The other selections that a whole grading of this one does for, each with the slot that it spares.

    It only reads. Slots that are `withdrawn` count as gone already.
    """
    spared: dict[Selection, Slot | None] = {}
    for other in _with_same_words(selection):
        counted = [selection, *spared]
        if _is_partner(other, counted):
            if not other.counted.filter(grading__author=author).exists():
                spared[other] = _spare_slot(other, author, withdrawn)
        elif _may_count(selection, author, other, counted) and (
            slot := _spare_slot(other, author, withdrawn)
        ):
            spared[other] = slot
    return spared


def _is_partner(other: Selection, counted: Sequence[Selection]) -> bool:
    """Whether it is the other half of a pair with the same words, which one grading does for."""
    place = other.stratum_id, other.position
    return bool(other.stratum_id) and any((one.stratum_id, one.position) == place for one in counted)


def _may_count(graded: Selection, author: UUID, other: Selection, counted: Sequence[Selection]) -> bool:
    """A grading stands for one answer of a run, as `sampling.kept_grades` explains."""
    if other.answer_id != graded.answer_id:
        if any((one.audit_id, one.side) == (other.audit_id, other.side) for one in counted):
            return False
        runs = set(Answer.objects.filter(id__in=[other.answer_id, graded.answer_id]).values_list("run"))
        if len(runs) == 1 or other.counted.filter(grading__author=author).exists():
            return False
    whole = RubricEntry.objects.filter(rubric=graded.rubric_id)
    return _has_all(graded, whole, other) and (author, other.id) not in REGRADE.repeaters([other.case_id])


def _spare_slot(selection: Selection, author: UUID, withdrawn: Collection[UUID]) -> Slot | None:
    """One that the author holds, or else one that nobody does."""
    theirs = Assignment.objects.filter(member=author, state=Assignment.State.HELD).values("slot")
    slots = Slot.objects.filter(
        Q(state=Slot.State.OPEN) | Q(id__in=theirs), subject=selection.id, is_personal=False
    )
    left = (slot for slot in slots if slot.id not in withdrawn)
    return min(left, key=lambda slot: slot.state == Slot.State.OPEN, default=None)


SAMPLED = SampledAnswers()
