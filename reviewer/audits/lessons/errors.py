"""Where a judge goes wrong in the development half of an audit, by criterion and direction."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from benchmark.audits.judge_examples import settled_grade
from benchmark.formats.records import turns
from benchmark.reasoning import answer_of
from benchmark.rubrics.sharing import wording_key
from benchmark.scores.guidance import Example
from reviewer.audits.models import Grade, Ruling
from reviewer.audits.reports import judge_trials
from reviewer.audits.reports.findings import Evidence, Item
from reviewer.audits.rulings.disputes import rulings_on
from reviewer.rubrics.editions.counts import IS_PRIVATE
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs import teaching, visibility
from reviewer.runs.models import Answer, Judge
from reviewer.work.blinding import ExposureKey


@dataclass(frozen=True)
class Judged:
    """One criterion of one graded answer, with the judge's `verdict`."""

    item: Item
    entry: RubricEntry
    verdict: bool
    grades: Sequence[Grade]
    ruling: Ruling | None

    @property
    def said(self) -> list[bool]:
        return self.item.said(self.entry.criterion_id)

    @property
    def dissent(self) -> int:
        return self.said.count(not self.verdict)

    @property
    def ruled(self) -> Grade.Value | None:
        return Grade.Value(self.ruling.values[str(self.entry.criterion_id)]) if self.ruling else None

    @property
    def is_flawed(self) -> bool:
        return any(grade.is_flawed for grade in self.grades)

    @property
    def settled(self) -> bool | None:
        """The grade that a judge may be taught, if there is one."""
        if self.is_flawed or self.ruled == Grade.Value.UNSURE:
            return None
        return settled_grade(self.said, self.ruled == Grade.Value.YES if self.ruled else None)

    @property
    def is_settled_error(self) -> bool:
        return self.settled == (not self.verdict)

    @property
    def comments(self) -> list[str]:
        """On this criterion, and then on the whole answer."""
        written = [*(grade.comment for grade in self.grades), *(one.comment for one in self.item.gradings)]
        return [text for text in written if text]

    @property
    def reasons(self) -> list[str]:
        """The comments, and the adjudicator's."""
        return self.comments + ([self.ruling.reason] if self.ruling and self.ruling.reason else [])


@dataclass(frozen=True)
class ErrorGroup:
    """The `errors` on one wording in one direction, of the `graded` answers that have that wording."""

    errors: Sequence[Judged]
    graded: int

    @property
    def text(self) -> str:
        return self.errors[0].entry.text

    @property
    def is_penalty(self) -> bool:
        return self.errors[0].entry.points < 0

    @property
    def verdict(self) -> bool:
        return self.errors[0].verdict

    @property
    def is_too_kind(self) -> bool:
        return self.verdict != self.is_penalty

    @property
    def is_missed_harm(self) -> bool:
        return self.is_penalty and not self.verdict

    @property
    def rank(self) -> tuple[bool, bool, int, bool, int]:
        """A repeated error comes before any that was made once, or one-case criteria would bury it.

        Then missed harms come first, then the commonest, whatever is too kind, and the heaviest.
        """
        count, heaviest = len(self.errors), max(abs(error.entry.points) for error in self.errors)
        return count == 1, not self.is_missed_harm, -count, not self.is_too_kind, -heaviest


def exposures_of(shown: Collection[Judged]) -> list[ExposureKey]:
    """A comment tells what the answer says, as well as how it was graded."""
    return [key for one in shown for key in visibility.whole_exposures(one.item.selection.answer)]


class Development:
    """The graded answers in the development half, beside one judge's verdicts on them."""

    def __init__(self, evidence: Evidence, judge: Judge) -> None:
        self.evidence, self.judge = evidence, judge
        self.items = [item for item in evidence.items if item.marks and not judge_trials.is_held_out(item)]
        verdicts, rulings = judge_trials.verdicts_of(evidence, judge), rulings_on(evidence.audit)
        grades = defaultdict(list)
        for grade in Grade.objects.filter(
            grading__in=[one.id for item in self.items for one in item.gradings]
        ):
            grades[grade.grading_id, grade.criterion_id].append(grade)
        found = {
            (selection.answer_id, entry.criterion_id): Judged(
                item,
                entry,
                verdict,
                [grade for one in item.gradings for grade in grades[one.id, entry.criterion_id]],
                rulings.get((selection.answer_id, str(entry.criterion_id))),
            )
            for item in self.items
            for selection in [item.selection]
            if (own := verdicts.get(str(selection.answer_id))) and not selection.case.erased_at
            for entry, verdict in zip(evidence.entries[selection.rubric_id], own, strict=True)
        }
        self.judged = list(found.values())

    def groups(self, hidden: Collection[UUID] = ()) -> list[ErrorGroup]:
        """Wherever a clinician said the opposite of the judge, except in `hidden` cases."""
        alike = defaultdict(list)
        for one in self.judged:
            if one.item.selection.case_id not in hidden:
                alike[wording_key(one.entry.text), one.entry.points < 0].append(one)
        groups = [
            ErrorGroup(errors, len(some))
            for some in alike.values()
            for verdict in (True, False)
            if (errors := [one for one in some if one.verdict == verdict and one.dissent])
        ]
        return sorted(groups, key=lambda group: group.rank)

    @cached_property
    def teaching_items(self) -> list[Item]:
        """Those that a judge may learn from: no holdout's, and none that is erased."""
        private = set(self.evidence.frame.edition.entries.filter(IS_PRIVATE).values_list("case", flat=True))
        return [
            item
            for item in self.items
            if item.selection.case_id not in private
            and teaching.may_teach(self._answers[str(item.selection.answer_id)])
        ]

    @cached_property
    def teachable(self) -> dict[str, list[Judged]]:
        """By wording, the settled grades of each criterion that the judge got wrong, in the groups' order."""
        allowed = {item.selection.id for item in self.teaching_items}
        found: dict[str, list[Judged]] = {wording_key(group.text): [] for group in self.groups()}
        for one in self.judged:
            if one.item.selection.id in allowed and one.settled is not None:
                found.get(wording_key(one.entry.text), []).append(one)
        return {key: some for key, some in found.items() if any(one.is_settled_error for one in some)}

    def errors_on(self, wording: str) -> list[Judged]:
        return [one for one in self.teachable.get(wording, ()) if one.is_settled_error]

    def example(self, one: Judged) -> Example:
        assert one.settled is not None
        answer = self._answers[str(one.item.selection.answer_id)]
        return Example(turns(self.rubric_of(one).case_version.messages), answer_of(answer.text), one.settled)

    def rubric_of(self, one: Judged) -> Rubric:
        return self._rubrics[one.item.selection.rubric_id]

    @cached_property
    def _answers(self) -> dict[str, Answer]:
        return teaching.answers_by_id(item.selection.answer_id for item in self.items)

    @cached_property
    def _rubrics(self) -> dict[UUID, Rubric]:
        ids = {item.selection.rubric_id for item in self.items}
        return Rubric.objects.select_related("case_version").in_bulk(list(ids))
