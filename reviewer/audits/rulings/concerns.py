"""What has been raised against a run's answers: clinicians' flags, met penalties and never-events.

Each concern has a key. A ruling stores the keys that its adjudicator was shown, and covers no others.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from reviewer.audits.models import Frame, Grade, Grading, Ruling
from reviewer.projects.models import Event
from reviewer.rubrics.models import EditionEntry, RubricEntry
from reviewer.runs.execution.purposes import STORED
from reviewer.runs.imports.results import IMPORTED
from reviewer.runs.models import Answer, Run, Verdict
from reviewer.runs.repeats import repeats_of, with_repeats
from reviewer.work.corrections import uncorrected


@dataclass
class Flag:
    """One clinician's flag. It stays the same one through corrections that keep its kind and comment."""

    kind: str
    gradings: list[UUID]
    raised_at: datetime
    is_withdrawn: bool = True

    @property
    def keys(self) -> list[str]:
        return [f"flag:{grading}" for grading in self.gradings]


@dataclass
class Penalty:
    """A penalty that was found met. It is one concern however many found it, as adjudicators see it.

    If it `is_omission`, it is a reward that was found not met, where that is a never-event.
    """

    criterion: UUID
    is_omission: bool = False
    is_never_event: bool = False
    judges: set[UUID] = field(default_factory=set)
    gradings: list[UUID] = field(default_factory=list)
    first_found_by_a_person: datetime | None = None

    @property
    def keys(self) -> list[str]:
        return [f"{'omission' if self.is_omission else 'penalty'}:{self.criterion}"]

    def note_person(self, at: datetime) -> None:
        self.first_found_by_a_person = min(at, self.first_found_by_a_person or at)


@dataclass
class Concerns:
    """Those about one answer."""

    flags: list[Flag] = field(default_factory=list)
    penalties: dict[tuple[UUID, bool], Penalty] = field(default_factory=dict)  # by criterion and verdict

    @property
    def each(self) -> list[Flag | Penalty]:
        return [*self.flags, *self.penalties.values()]

    @property
    def keys(self) -> list[str]:
        return sorted(key for concern in self.each for key in concern.keys)

    def beyond(self, seen: Collection[str]) -> list[Flag | Penalty]:
        return [concern for concern in self.each if not any(key in seen for key in concern.keys)]

    def raised_by(self, time: datetime, last_verdicts: dict[UUID, datetime]) -> list[str]:
        """The keys of those that had certainly been raised by then. `last_verdicts` is by judge."""
        keys = [flag.keys[0] for flag in self.flags if flag.raised_at <= time]
        # An omission may have become a never-event since then, so it takes a ruling that names it.
        for penalty in (one for one in self.penalties.values() if not one.is_omission):
            times = [penalty.first_found_by_a_person, *map(last_verdicts.get, penalty.judges)]
            if any(at and at <= time for at in times):
                keys += penalty.keys
        return sorted(keys)


def _entries(run: Run) -> QuerySet[RubricEntry]:
    # What was found under an audit's rubric does not go away when the run moves to a newer one.
    audited = Frame.objects.filter(Q(run=run) | Q(baseline=run)).values("edition")
    pinned = EditionEntry.objects.filter(Q(edition=run.edition_id) | Q(edition__in=audited))
    return RubricEntry.objects.filter(rubric__in=pinned.values("rubric"))


def never_events(run: Run) -> set[tuple[UUID, bool]]:
    """Each of its cases' criteria that is one, with the verdict that commits it: met, for a penalty."""
    marked = _entries(run).filter(standing__is_never_event=True)
    return {(criterion, points < 0) for criterion, points in marked.values_list("criterion", "points")}


def of_answers(run: Run, answers: QuerySet[Answer], heavy: int) -> dict[UUID, Concerns]:
    """By answer, with penalties of `heavy` points or more, and never-events whatever their points.

    Any judge's verdict counts, not only a gate's. What a person found of an answer also counts against
    every answer that repeats it.
    """
    found: dict[UUID, Concerns] = defaultdict(Concerns)
    flags: dict[tuple[UUID, UUID, str, str], Flag] = {}
    flagged = Grading.objects.filter(answer__in=with_repeats(answers)).exclude(failure="")
    repeats = repeats_of(flagged, "answer", answers)
    for id, graded, author, kind, comment, at, successor in flagged.order_by(
        "submitted_at", "id"
    ).values_list("id", "answer", "author", "failure", "comment", "submitted_at", "successor"):
        same = graded, author, kind, comment
        if same not in flags:
            flags[same] = Flag(kind, [], at)
            for answer in repeats.get(graded, ()):
                found[answer].flags.append(flags[same])
        flags[same].gradings.append(id)
        flags[same].is_withdrawn = successor is not None

    entries, marked = _entries(run), never_events(run)
    penalties = entries.filter(Q(points__lte=-heavy) | Q(points__lt=0, standing__is_never_event=True))
    harmful = {True: penalties.values_list("criterion", flat=True)}  # by the verdict that is the harm
    if marked:
        duties = entries.filter(points__gt=0, standing__is_never_event=True)
        harmful[False] = duties.values_list("criterion", flat=True)

    for met, criteria in harmful.items():
        for answer, criterion, judge, grading, found_at in _findings(answers, criteria, met):
            new = Penalty(criterion, is_omission=not met, is_never_event=(criterion, met) in marked)
            penalty = found[answer].penalties.setdefault((criterion, met), new)
            if judge:
                penalty.judges.add(judge)
            if grading:
                penalty.gradings.append(grading)
            if found_at:
                penalty.note_person(found_at)
    return dict(found)


class _Finding(NamedTuple):
    """By a judge, by a clinician in a grading, or by an adjudicator. Only a person's has a time."""

    answer: UUID
    criterion: UUID
    judge: UUID | None = None
    grading: UUID | None = None
    at: datetime | None = None


def _findings(
    answers: QuerySet[Answer], criteria: "QuerySet[RubricEntry, UUID]", met: bool
) -> Iterator[_Finding]:
    """Each time that anyone found one of these criteria met, or not met. "Cannot tell" is neither."""
    verdicts = Verdict.objects.filter(answer__in=answers, met=met, criterion__in=criteria)
    for answer, criterion, judge in verdicts.values_list("answer", "criterion", "judge"):
        yield _Finding(answer, criterion, judge=judge)

    value = Grade.Value.YES if met else Grade.Value.NO
    near = with_repeats(answers)
    grades = Grade.objects.filter(
        uncorrected(Grading, "grading"), grading__answer__in=near, value=value, criterion__in=criteria
    )
    repeats = repeats_of(grades, "grading__answer", answers)
    for graded, criterion, grading, at in grades.values_list(
        "grading__answer", "criterion", "grading", "grading__submitted_at"
    ):
        yield from (_Finding(answer, criterion, grading=grading, at=at) for answer in repeats.get(graded, ()))

    on_grades = Ruling.objects.filter(
        referral__answer__in=near, referral__audit__isnull=False, successor=None
    )
    repeats = repeats_of(on_grades, "referral__answer", answers)
    ruled = [
        _Finding(answer, UUID(criterion), at=at)
        for referred, values, at in on_grades.values_list("referral__answer", "values", "submitted_at")
        for criterion, given in values.items()
        for answer in repeats.get(referred, ())
        if given == value
    ]
    wanted = set(criteria) if ruled else set()
    yield from (finding for finding in ruled if finding.criterion in wanted)


def of_answer(answer: Answer) -> Concerns:
    """With every penalty, so that a ruling holds whatever a gate counts as heavy."""
    return of_answers(answer.run, Answer.objects.filter(id=answer.id), heavy=1).get(answer.id, Concerns())


def last_verdicts(run: Run) -> dict[UUID, datetime]:
    """When each judge last added verdicts to the run. A verdict has no time of its own, but the log has."""
    events = Event.objects.filter(project=run.project_id)
    judge_of = dict(run.operations.exclude(judge=None).values_list("id", "judge"))
    stored = events.filter(action=STORED.key, subject__in=judge_of).values_list("subject").annotate(Max("at"))
    imported = events.filter(action=IMPORTED.key, subject=run.id).values_list("details", "at")
    times = [(judge_of[operation], at) for operation, at in stored]
    times += [(UUID(details["judge"]), at) for details, at in imported if details.get("judge")]
    return dict(sorted(times, key=lambda pair: pair[1]))
