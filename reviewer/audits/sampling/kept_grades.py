"""Blind grades from earlier audits that count in a new one, on the same answer or on one that repeats it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from reviewer.audits.grades.sampled import covers
from reviewer.audits.lessons.taught import teaching_gradings
from reviewer.audits.models import Grading, Selection
from reviewer.runs.models import Answer, Run
from reviewer.runs.repeats import SAME, with_repeats
from reviewer.work.corrections import uncorrected

Words = tuple[Any, ...]  # the values of `SAME`


@dataclass(frozen=True)
class _Place:
    run: UUID
    number: int
    words: Words


class KeptGrades:
    """The standing blind gradings that an audit of these `runs` and `judges` could take over.

    The estimators take each drawn answer's grades as a separate piece of evidence. So an earlier answer lends
    its gradings to one answer of a run, even if the run has those words several times.
    """

    def __init__(self, runs: Sequence[UUID], judges: Collection[str]) -> None:
        same_words = Answer.objects.filter(
            run__in=runs, case=OuterRef("answer__case"), likeness=OuterRef("answer__likeness")
        )
        of_project = Grading.objects.filter(project__in=Run.objects.filter(id__in=runs).values("project"))
        # Imported grades are not taken over, since nothing shows that they were blind.
        was_blind = Q(imported_by=None) | Q(assignment__opened_at__isnull=False)
        blind = of_project.filter(uncorrected(Grading), was_blind, Exists(same_words))
        gradings = list(
            blind.select_related("selection").defer("selection__row").order_by("submitted_at", "id")
        )
        taught = teaching_gradings(judges) if gradings else set()
        self._gradings: dict[UUID, list[Grading]] = defaultdict(list)
        for grading in (grading for grading in gradings if grading.id not in taught):
            self._gradings[grading.answer_id].append(grading)

        near = with_repeats(Answer.objects.filter(id__in=blind.values("answer")))
        rows = near.values_list("id", "run", "number", *SAME) if gradings else []
        self._places = {id: _Place(run, number, tuple(words)) for id, run, number, *words in rows}
        self._taught = {self._places[grading.answer_id].words for grading in gradings if grading.id in taught}
        self._graded: dict[Words, list[UUID]] = defaultdict(list)
        for answer in self._gradings:
            self._graded[self._places[answer].words].append(answer)
        self._borrower: dict[tuple[UUID, UUID], UUID] = {}  # by the borrower's run, and the lender

    def __bool__(self) -> bool:
        return bool(self._gradings)

    def has_taught(self, answer: UUID) -> bool:
        """Whether someone's grades of its words taught one of the judges. They must not grade it again."""
        return answer in self._places and self._places[answer].words in self._taught

    def start_again(self) -> None:
        self._borrower.clear()

    def note_lent(self, lender: UUID, to: UUID) -> None:
        if place := self._places.get(to):
            self._borrower[place.run, lender] = to

    def share_out(self, answers: Sequence[UUID]) -> None:
        """An answer of the same number is served first. Any other gets a lender only if it has none."""
        places = {id: self._places[id] for id in answers if id in self._places}
        for id, place in places.items():
            for lender in self._free_for(place):
                if self._places[lender].number == place.number:
                    self.note_lent(lender, id)
        for id, place in places.items():
            if not self._lenders(id) and (free := self._free_for(place)):
                self.note_lent(free[0], id)

    def _free_for(self, place: _Place) -> list[UUID]:
        """Not one of its own run, which a later wave may draw for itself."""
        return [
            lender
            for lender in self._graded[place.words]
            if self._places[lender].run != place.run and (place.run, lender) not in self._borrower
        ]

    def _lenders(self, answer: UUID) -> list[UUID]:
        if (place := self._places.get(answer)) is None:
            return []
        graded = self._graded[place.words]
        return [id for id in graded if id == answer or self._borrower.get((place.run, id)) == answer]

    def of(self, selection: Selection) -> dict[UUID, Grading]:
        """By author. Someone who graded the words more than once counts by their latest grading."""
        found = [grading for id in self._lenders(selection.answer_id) for grading in self._gradings[id]]
        in_order = sorted(found, key=lambda grading: grading.submitted_at)
        return {grading.author_id: grading for grading in in_order if covers(grading, selection)}
