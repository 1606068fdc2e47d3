"""The answers that a run's score leaves out: those that it lacks, and those that are not wholly judged."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count

from benchmark.scores.scoring import JudgedAnswer
from reviewer.projects.models import Case
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.execution.purposes import verdict_key
from reviewer.runs.models import Answer, Judge, Miss, Run
from reviewer.runs.reports import causes
from reviewer.runs.reports.causes import NOT_IN_FILE, Cause
from reviewer.runs.reports.pinned import Pinned, usual_count
from reviewer.runs.reports.scores import Scored, asked_for, labelled_cases, scored_answers

__all__ = ["NOT_IN_FILE", "Absent", "absent_among", "absent_answers", "count_unanswered", "unanswered"]


@dataclass(frozen=True)
class Absent:
    """`answer_id` is `None` if there is no answer, and then so is every verdict of `judged`.

    With several judges, `judged` has only the verdicts that they all gave alike.
    """

    case: Case
    number: int
    answer_id: UUID | None
    rubric: UUID
    judged: JudgedAnswer
    cause: str
    cause_label: str


class _Entry(NamedTuple):
    criterion: UUID
    points: int
    axis: str


def absent_answers(run: Run, judges: Sequence[Judge]) -> list[Absent]:
    """Each answer that the run should have and lacks, and each that one of `judges` has not wholly scored."""
    cases = labelled_cases(run.project_id)
    return absent_among(run, judges, scored_answers(run, judges, cases), cases)


def absent_among(
    run: Run, judges: Sequence[Judge], answers: Sequence[Scored], cases: dict[UUID, Case]
) -> list[Absent]:
    """`absent_answers`, for a caller that has read the run's `scored_answers` under these judges."""
    found = [*unanswered({run: answers}, cases)[run], *_unscored(run, judges, answers, cases)]
    return sorted(found, key=lambda absent: (absent.case.position, absent.number))


def unanswered(
    stored: Mapping[Run, Sequence[Scored]], cases: dict[UUID, Case], pinned: Pinned | None = None
) -> dict[Run, list[Absent]]:
    """The answers that each run lacks, given those that it has, in three queries however many they are."""
    rubrics = pinned or Pinned(list(stored), cases)
    gaps = {run: rubrics.gaps(run, _numbers(answers)) for run, answers in stored.items()}
    failed = _failed_generations([run for run in stored if gaps[run] and run.plan])
    named, of_candidate = cache(causes.named), cache(causes.of_candidate)

    def absent(run: Run, case: Case, number: int) -> Absent:
        if not run.plan:
            cause = named(NOT_IN_FILE)
        elif miss_cause := failed.get((run.id, case.id, number)):
            cause = of_candidate(miss_cause)
        else:
            cause = named(causes.CASE_ERASED if case.erased_at else causes.NOT_GENERATED)
        rubric = rubrics.rubric(run, case.id)
        return Absent(case, number, None, rubric, rubrics.blank(case.id, rubric), cause.key, cause.label)

    return {
        run: [absent(run, cases[case], number) for case, numbers in gaps[run].items() for number in numbers]
        for run in stored
    }


def _numbers(answers: Sequence[Scored]) -> dict[UUID, list[int]]:
    numbers = defaultdict(list)
    for answer in answers:
        numbers[answer.case.id].append(answer.number)
    return numbers


def count_unanswered(runs: Sequence[Run]) -> dict[Run, int]:
    """How many of `unanswered` each of these next-answer runs has, without reading their answers."""
    # Answers are numbered from 1 in each case, so those numbered n are as many as the cases with n or more.
    numbered: dict[UUID, Counter[int]] = defaultdict(Counter)
    rows = Answer.objects.filter(run__in=[run.id for run in runs]).values_list("run", "number")
    for run_id, number, count in rows.annotate(Count("id")):
        numbered[run_id][number] = count
    asked = asked_for(runs)

    def lacking(run: Run) -> int:
        own = numbered[run.id]
        if run.plan:
            return asked[run] - own.total()
        if run.reference:
            return 0
        usual = usual_count({n: own[n] - own[n + 1] for n in own})
        return sum(run.edition.size - own[n] for n in range(1, usual + 1))

    return {run: lacking(run) for run in runs}


def _entries(rubrics: Collection[UUID]) -> dict[UUID, list[_Entry]]:
    found = defaultdict(list)
    rows = RubricEntry.objects.filter(rubric__in=rubrics).order_by("position")
    for rubric, criterion, points, axis in rows.values_list("rubric", "criterion", "points", "axis"):
        found[rubric].append(_Entry(criterion, points, axis))
    return found


def _failed_generations(runs: Sequence[Run]) -> dict[tuple[UUID, UUID, int], str]:
    """The cause of each call for an answer that was given up on, by (run, case, number)."""
    answered_once = {run.id for run in runs if run.kind.answers_per_case == 1}
    found = {}
    misses = Miss.objects.filter(operation__run__in=runs, operation__judge=None)
    for run, key, cause in misses.values_list("operation__run", "key", "cause"):
        case, _, number = key.rpartition("-")
        # One answer may take several calls, and the number is then the call's.
        found[run, UUID(case), 1 if run in answered_once else int(number)] = cause
    return found


def _unscored(
    run: Run, judges: Sequence[Judge], answers: Sequence[Scored], cases: dict[UUID, Case]
) -> Iterator[Absent]:
    unscored = [answer for answer in answers if not all(judged.is_scored for judged in answer.by_judge)]
    if not unscored:
        return
    entries, why = _entries({answer.rubric for answer in unscored}), _VerdictCauses(run, judges, cases)
    for answer in unscored:
        found = Counter(
            cause
            for judge, judged in zip(judges, answer.by_judge, strict=True)
            for place, entry in enumerate(entries[answer.rubric])
            if judged.met[place] is None
            for cause in why.of(judge, answer, place, entry.criterion)
        )
        # A failed call says more than a call that is still to be made.
        cause = max(sorted(found), key=lambda cause: (cause.is_failed_call, found[cause]))
        votes = zip(*(judged.met for judged in answer.by_judge), strict=True)
        judged = replace(answer.by_judge[0], met=[own[0] if len(set(own)) == 1 else None for own in votes])
        yield Absent(answer.case, answer.number, answer.id, answer.rubric, judged, cause.key, cause.label)


class _VerdictCauses:
    """Why these judges lack verdicts on a run."""

    def __init__(self, run: Run, judges: Sequence[Judge], cases: dict[UUID, Case]) -> None:
        self.members = list(Judge.objects.filter(id__in=[id for judge in judges for id in judge.panel]))
        voted = scored_answers(run, self.members, cases) if self.members else []
        self.votes = {answer.id: answer.by_judge for answer in voted}
        misses = Miss.objects.filter(operation__run=run, operation__judge__in=[*judges, *self.members])
        rows = list(misses.values_list("operation__judge", "key", "cause"))
        worded = {cause: causes.of_judge(cause) for cause in {row[2] for row in rows}}
        self.failed = {(judge, key): worded[cause] for judge, key, cause in rows}
        self.named = {
            key: causes.named(key)
            for key in (causes.PANEL_TIED, causes.NO_VERDICT_IN_FILE, causes.CASE_ERASED, causes.NOT_JUDGED)
        }

    def of(self, judge: Judge, answer: Scored, place: int, criterion: UUID) -> list[Cause]:
        """One cause, or for a panel that of each member who has not voted."""
        if judge.panel:
            silent = [
                member
                for member, judged in zip(self.members, self.votes[answer.id], strict=True)
                if str(member.id) in judge.panel and judged.met[place] is None
            ]
            theirs = [cause for member in silent for cause in self.of(member, answer, place, criterion)]
            return theirs or [self.named[causes.PANEL_TIED]]
        if self.failed and (failed := self.failed.get((judge.id, verdict_key(answer.id, criterion)))):
            return [failed]
        if not judge.settings:
            return [self.named[causes.NO_VERDICT_IN_FILE]]
        return [self.named[causes.CASE_ERASED if answer.case.erased_at else causes.NOT_JUDGED]]
