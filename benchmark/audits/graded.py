"""A drawn answer with its verdicts and grades, and the strata that such answers stand for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from benchmark.scores.scoring import Scoring, answer_score
from benchmark.stats.agreement import Comparison, Grade


@dataclass(frozen=True)
class SampledAnswer:
    """One row of `verdicts` for each judge, and one of `grades` for each clinician who graded it whole.

    `part_grades` are rows with gaps, which count for agreement alone. With a `baseline`, this is a
    pair, and its scores are its own less the baseline's. The design sends it to `planned` clinicians.
    """

    points: Sequence[int]
    verdicts: Sequence[Sequence[bool]]
    grades: Sequence[Sequence[Grade]] = ()
    scale: Fraction = Fraction(1)
    attributes: Mapping[str, str] = field(default_factory=dict)
    axes: Sequence[str] = ()
    length: int = 0
    graders: Sequence[str] = ()
    part_grades: Sequence[Sequence[Grade]] = ()
    baseline: "SampledAnswer | None" = None
    id: str = ""
    case_id: str = ""
    family: str = ""  # for a variant, the id of its original
    planned: int = 1

    @property
    def is_graded(self) -> bool:
        return bool(self.grades) and (self.baseline is None or self.baseline.is_graded)

    @property
    def received(self) -> int:
        """How many of its planned gradings are in."""
        return min(self.planned, len(self.grades), self.baseline.received if self.baseline else self.planned)

    @property
    def is_certain(self) -> bool:
        """Every planned grading is in, with no "Cannot tell"."""
        is_whole = self.received == self.planned and not any(None in row for row in self.grades)
        return is_whole and (self.baseline is None or self.baseline.is_certain)

    def judge_score(self, scoring: Scoring) -> Fraction:
        own = _mean([answer_score(self.points, verdicts, scoring) for verdicts in self.verdicts])
        return own - self.baseline.judge_score(scoring) if self.baseline else own

    def clinician_score(self, scoring: Scoring) -> Fraction:
        """The mean of each clinician's own score."""
        own = _mean([answer_score(self.points, row, scoring) for row in self.readings()])
        return own - self.baseline.clinician_score(scoring) if self.baseline else own

    def readings(self) -> list[list[bool | Fraction]]:
        """The grades, with "Cannot tell" as the share of judges who said met, or with none as a half."""

        def stand_in(criterion: int) -> Fraction:
            said = [verdicts[criterion] for verdicts in self.verdicts]
            return Fraction(sum(said), len(said)) if said else Fraction(1, 2)

        return [
            [stand_in(i) if grade is None else grade for i, grade in enumerate(row)] for row in self.grades
        ]

    def leaning(self, favourable: bool) -> "SampledAnswer":
        """With every "Cannot tell" read for the answer, or against it."""
        grades = [
            [
                (points > 0) == favourable if g is None else g
                for points, g in zip(self.points, row, strict=True)
            ]
            for row in self.grades
        ]
        return replace(self, grades=grades, baseline=self.baseline and self.baseline.leaning(not favourable))

    def filled_in(self, favourable: bool) -> "SampledAnswer":
        """With the best or the worst grades possible from each clinician who has yet to grade it."""
        extreme = [(points > 0) == favourable for points in self.points]
        grades = [*self.grades, *[extreme] * (self.planned - len(self.grades))]
        return replace(
            self, grades=grades, baseline=self.baseline and self.baseline.filled_in(not favourable)
        )

    def compared(self, judge: int, criteria: Sequence[int]) -> Comparison:
        rows = [*self.grades, *self.part_grades]
        return Comparison(
            [self.verdicts[judge][i] for i in criteria], [[row[i] for i in criteria] for row in rows]
        )


def _mean(values: Sequence[Fraction]) -> Fraction:
    return sum(values, Fraction(0)) / max(1, len(values))


@dataclass(frozen=True)
class SampledStratum:
    name: str
    size: int
    answers: Sequence[SampledAnswer]

    @property
    def sampled(self) -> int:
        return len(self.answers)

    @property
    def graded(self) -> int:
        return sum(answer.is_graded for answer in self.answers)

    @property
    def planned(self) -> int:
        """This and `received` count gradings: an answer that awaits its second clinician is half done."""
        return sum(answer.planned for answer in self.answers)

    @property
    def received(self) -> int:
        return sum(answer.received for answer in self.answers)


def each(
    strata: Sequence[SampledStratum], change: Callable[[SampledAnswer], SampledAnswer]
) -> list[SampledStratum]:
    return [replace(stratum, answers=list(map(change, stratum.answers))) for stratum in strata]
