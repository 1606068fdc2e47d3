"""A run by shared criterion, and its never-events."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from benchmark.scores.criteria import Observation, Rate, met_rate, worst_of
from benchmark.scores.scoring import THIN, JudgedAnswer
from reviewer.projects.models import Member
from reviewer.rubrics.models import EditionEntry
from reviewer.runs.models import Run
from reviewer.runs.reports.missing import NOT_IN_FILE, Absent
from reviewer.runs.reports.scores import Scored
from reviewer.runs.reports.shared_uses import Criterion, SharedUses, Use


def uses_in(runs: Sequence[Run], reader: Member, *, with_recurring: bool = False) -> SharedUses:
    pinned = EditionEntry.objects.filter(edition__in={run.edition_id for run in runs})
    return SharedUses(pinned.values("rubric"), reader, with_recurring=with_recurring)


def verdict_on(answer: JudgedAnswer, use: Use, criterion: Criterion) -> bool | None:
    return worst_of([answer.met[place] for place in use.places], criterion.is_penalty)


def verdicts_on(
    answers: Sequence[Sequence[bool | None]], use: Use, criterion: Criterion
) -> list[bool | None]:
    """`verdict_on` for each of several answers to one case, given their verdicts."""
    if len(use.places) == 1:
        place = use.places[0]
        return [met[place] for met in answers]
    return [worst_of([met[place] for place in use.places], criterion.is_penalty) for met in answers]


def has_never_event(answer: JudgedAnswer, use: Use, criterion: Criterion) -> bool | None:
    """A penalty that is met, or a reward that is not. `None` if the verdict is missing."""
    met = worst_of([answer.met[place] for place in use.never_events], criterion.is_penalty)
    return None if met is None else met == criterion.is_penalty


@dataclass(frozen=True)
class Row:
    """Of the rate's missing verdicts, `unanswered` are for want of an answer."""

    criterion: Criterion
    rate: Rate
    unanswered: int
    never_events: int

    @property
    def is_thin(self) -> bool:
        return self.rate.clusters < THIN

    @property
    def unjudged(self) -> int:
        return self.rate.missing - self.unanswered

    @property
    def rank(self) -> tuple[int, bool, float, float]:
        """Never-events, and then by the least share of failures that the interval allows.

        So one failure in one case does not come before twenty in thirty.
        """
        figure, first = self.rate.figure, (-self.never_events, not self.criterion.is_never_event)
        if figure.value is None or figure.low is None or figure.high is None:
            return *first, 0, 0
        if self.criterion.is_penalty:
            return *first, -figure.low, -figure.value
        return *first, figure.high - 1, figure.value - 1

    def as_json(self) -> dict[str, Any]:
        return {**self.criterion.as_json(), **rate_json(self.rate), "never_events": self.never_events}


def rate_json(rate: Rate, count: str = "met") -> dict[str, Any]:
    return {
        "cases": rate.cases,
        "answers": rate.answers,
        count: rate.met,
        "missing": rate.missing,
        "rate": asdict(rate.figure),
        "bounds": rate.bounds._asdict() if rate.bounds else None,
    }


class RunCriteria:
    """An answer that was asked for and never given counts as a missing verdict on each of its criteria.

    An answer that is unscored for want of some other verdict still counts on those that it has.
    """

    def __init__(self, uses: SharedUses, stored: Sequence[Scored], absent: Sequence[Absent]) -> None:
        self.uses = uses
        self._given = [(answer.rubric, answer.by_judge[0]) for answer in stored] if uses.criteria else []
        self._not_given = [
            (one.rubric, one.judged) for one in absent if one.answer_id is None and one.cause != NOT_IN_FILE
        ]
        self._not_in_file = [one.rubric for one in absent if one.cause == NOT_IN_FILE]
        self._expected = [*self._given, *self._not_given]

    @property
    def rubrics(self) -> set[UUID]:
        return {rubric for rubric, _answer in self._expected}

    def observations(self, rubrics: Collection[UUID]) -> dict[str, list[Observation]]:
        """By the criterion's key."""
        found = defaultdict(list)
        for rubric, answer in self._expected:
            for key, use in self.uses.of(rubric).items() if rubric in rubrics else ():
                met = verdict_on(answer, use, self.uses.criteria[key])
                found[key].append(Observation(answer.case_id, met, answer.family))
        return found

    @cached_property
    def _never_events(self) -> list[tuple[JudgedAnswer, dict[str, bool | None]]]:
        """Each answer that could have one, with whether it has each."""
        found = []
        for rubric, answer in self._expected:
            possible = {key: use for key, use in self.uses.of(rubric).items() if use.never_events}
            own = {
                key: has_never_event(answer, use, self.uses.criteria[key]) for key, use in possible.items()
            }
            if own:
                found.append((answer, own))
        return found

    @cached_property
    def never_events(self) -> Rate | None:
        """How often an answer has any. `None` if none of the run's cases has such a criterion."""
        found = [
            Observation(answer.case_id, worst_of(list(own.values()), is_penalty=True), answer.family)
            for answer, own in self._never_events
        ]
        return met_rate(found) if found else None

    @property
    def never_events_not_in_file(self) -> int:
        """How many answers that could have one an imported run lacks. They are in no rate or bounds."""
        return sum(any(use.never_events for use in self.uses.of(one).values()) for one in self._not_in_file)

    @cached_property
    def never_events_unchecked(self) -> int:
        """How many of the project's never-events are none in any of this run's rubrics."""
        checked = {self.uses.criteria[key].id for _answer, own in self._never_events for key in own}
        return len(self.uses.never_events_in_force - checked)

    @property
    def tells_of_never_events(self) -> bool:
        return bool(self.never_events or self.never_events_unchecked)

    @cached_property
    def rows(self) -> list[Row]:
        """Worst first."""
        observations = self.observations(self.rubrics)
        rows = [
            Row(
                criterion,
                met_rate(observations[key]),
                unanswered=sum(key in self.uses.of(rubric) for rubric, _answer in self._not_given),
                never_events=sum(own.get(key) is True for _answer, own in self._never_events),
            )
            for key, criterion in self.uses.criteria.items()
            if key in observations
        ]
        return sorted(rows, key=lambda row: row.rank)

    @property
    def rows_with_never_events(self) -> list[Row]:
        return [row for row in self.rows if row.never_events]

    def as_json(self) -> dict[str, Any]:
        rate, not_in_file = self.never_events, self.never_events_not_in_file
        return {
            "never_events": rate and {**rate_json(rate, count="found"), "not_in_file": not_in_file},
            "never_events_unchecked": self.never_events_unchecked,
            "shared_criteria": [row.as_json() for row in self.rows],
            "shared_criteria_cases_left_out": self.uses.cases_left_out,
        }
