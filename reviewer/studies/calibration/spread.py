"""How a closed round's work was divided. Nothing here says who did what, or which model answered."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.rubrics import matching
from benchmark.stats.agreement import Grade
from benchmark.stats.intervals import Figure
from benchmark.studies import calibration
from reviewer.rubrics.models import Criterion
from reviewer.studies.calibration.models import CalibrationRound
from reviewer.studies.exercises.models import Exercise, Marking, SketchLine
from reviewer.work.models import Assignment


def _division(one_way: int, other_way: int, neither: int = 0) -> float:
    """The share of pairs of people who differ."""
    n = one_way + other_way + neither
    return (one_way * other_way + neither * (one_way + other_way)) / (n * (n - 1) / 2) if n > 1 else 0.0


@dataclass(frozen=True)
class Tally:
    criterion: Criterion
    yes: int
    no: int
    unsure: int
    comments: list[str]

    @property
    def division(self) -> float:
        pairs = comb(self.yes + self.no + self.unsure, 2)
        return calibration.differing_pairs(self.yes, self.no, self.unsure) / pairs if pairs else 0.0

    @property
    def unanimous(self) -> str:
        """The grade that all of two or more people gave, if there is one."""
        return "" if self.division else "yes" if self.yes > 1 else "no" if self.no > 1 else ""


@dataclass(frozen=True)
class Theme:
    """Criteria that are worded alike, at most one from each of `people`."""

    lines: list[SketchLine]
    people: int

    @property
    def is_contested(self) -> bool:
        return len({line.points < 0 for line in self.lines}) > 1

    @property
    def division(self) -> float:
        rewards = sum(line.points > 0 for line in self.lines)
        return _division(rewards, len(self.lines) - rewards, self.people - len(self.lines))

    @property
    def range(self) -> int:
        return max(line.points for line in self.lines) - min(line.points for line in self.lines)


@dataclass(frozen=True)
class Item:
    exercise: Exercise
    people: int
    rows: Sequence[Tally] | Sequence[Theme]

    @property
    def division(self) -> float:
        return sum(row.division for row in self.rows) / len(self.rows) if self.rows else 0.0


def _graded(exercise: Exercise) -> Item:
    markings, tallies = list(exercise.markings.all()), []
    for criterion in Criterion.objects.filter(entries__rubric=exercise.rubric_id).order_by("id"):
        id = str(criterion.id)
        given = Counter(marking.values[id] for marking in markings)
        comments = sorted(marking.comments[id] for marking in markings if id in marking.comments)
        tallies.append(Tally(criterion, given["yes"], given["no"], given["unsure"], comments))
    return Item(exercise, len(markings), sorted(tallies, key=lambda tally: -tally.division))


def _drafted(exercise: Exercise) -> Item:
    sketches = list(exercise.sketches.order_by("id").prefetch_related("lines"))
    groups: list[list[SketchLine]] = []
    for sketch in sketches:
        lines = list(sketch.lines.all())
        new, known = (
            [matching.Criterion(x.text, x.axis) for x in side] for side in (lines, [g[0] for g in groups])
        )
        matched = dict(matching.suggest(new, known))
        for n, line in enumerate(lines):
            if n in matched:
                groups[matched[n]].append(line)
            else:
                groups.append([line])
    # By points and wording, so that no order shows which criteria are one person's.
    themes = [Theme(sorted(g, key=lambda line: (-line.points, line.text)), len(sketches)) for g in groups]
    themes.sort(
        key=lambda theme: (not theme.is_contested, -theme.division, -theme.range, theme.lines[0].text)
    )
    return Item(exercise, len(sketches), themes)


def items(exercises: Sequence[Exercise]) -> list[Item]:
    """The most divided first."""
    found = [_graded(exercise) if exercise.rubric_id else _drafted(exercise) for exercise in exercises]
    return sorted(found, key=lambda item: -item.division)


@dataclass(frozen=True)
class Agreement:
    """A round's `alpha` is over the `answers` that two or more people graded, which have so many `grades`.

    `asked` and `done` count each person once for each case.
    """

    alpha: Figure
    answers: int
    grades: int
    unsure: int
    asked: int
    done: int

    @property
    def basis(self) -> str:
        return _(
            "Answers graded by two or more people: %(answers)d. “Cannot tell”: %(unsure)d of their %(grades)d"
            " grades. Pieces of work done: %(done)d of the %(asked)d asked for."
        ) % vars(self)


def agreements(rounds: Sequence[CalibrationRound]) -> dict[UUID, Agreement]:
    exercises = Exercise.objects.filter(series__in=[round.id for round in rounds])
    given: dict[UUID, dict[UUID, list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    markings = Marking.objects.filter(exercise__in=exercises)
    for series, exercise, values in markings.values_list("exercise__series", "exercise", "values"):
        given[series][exercise].append(values)
    round_of = dict(exercises.values_list("id", "series"))
    work = Assignment.objects.filter(slot__subject__in=exercises.values("id"))
    asked, done = (
        Counter(round_of[exercise] for exercise, _member in set(some.values_list("slot__subject", "member")))
        for some in (work, work.filter(state=Assignment.State.SUBMITTED))
    )
    meaning: dict[str, Grade] = {"yes": True, "no": False, "unsure": None}
    found = {}
    for round in rounds:
        shared = [rows for rows in given[round.id].values() if len(rows) > 1]
        answers = [[[meaning[row[id]] for row in rows] for id in rows[0]] for rows in shared]
        grades = [grade for criteria in answers for of_one in criteria for grade in of_one]
        found[round.id] = Agreement(
            alpha=calibration.agreement(answers),
            answers=len(answers),
            grades=len(grades),
            unsure=grades.count(None),
            asked=asked[round.id],
            done=done[round.id],
        )
    return found
