"""The score of one answer, and of a run, under either benchmark's rule."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from statistics import fmean

from benchmark.stats import clusters
from benchmark.stats.clusters import NO_FAMILIES, Families
from benchmark.stats.intervals import Figure, t_interval

VERSION = 1  # it changes whenever a rule here would give another score
UNKNOWN = "unknown"
URGENCY = "over_alarmism_and_under_response"  # the axis
THIN = 30  # a slice of fewer cases is marked, and a family counts as one


class Scoring(StrEnum):
    MENTALHEALTHBENCH = "mentalhealthbench"
    HEALTHBENCH = "healthbench"


def signed_score(points: Sequence[int], met: Sequence[bool | Fraction]) -> Fraction:
    """The points of the met criteria over the positive points. A fraction meets a criterion in part."""
    possible = sum(p for p in points if p > 0)
    if not possible:
        raise ValueError("A rubric with no positive points has no score.")
    return Fraction(sum(p * m for p, m in zip(points, met, strict=True)), possible)


def answer_score(points: Sequence[int], met: Sequence[bool | Fraction], scoring: Scoring) -> Fraction:
    """What an answer adds to the headline: MentalHealthBench clips here, HealthBench only at the end."""
    signed = signed_score(points, met)
    return max(signed, Fraction(0)) if Scoring(scoring) is Scoring.MENTALHEALTHBENCH else signed


@dataclass(frozen=True)
class JudgedAnswer:
    """An answer's verdicts, in rubric order. `None` is a missing verdict, which leaves it unscored."""

    case_id: str
    points: Sequence[int]
    axes: Sequence[str]
    met: Sequence[bool | None]
    attributes: Mapping[str, str] = field(default_factory=dict)
    tags: Sequence[str] = ()
    length: int = 0
    family: str = ""  # for a variant, the id of its original

    @property
    def is_scored(self) -> bool:
        return None not in self.met


def families_of(answers: Iterable[JudgedAnswer]) -> dict[str, str]:
    return {answer.case_id: answer.family for answer in answers if answer.family}


def clusters_in(answers: Iterable[JudgedAnswer]) -> int:
    """The number of their cases, with a family counted once."""
    return len({answer.family or answer.case_id for answer in answers})


def slices_of(answer: JudgedAnswer) -> list[tuple[str, str]]:
    """The attribute and value of each slice that it is in."""
    labelled = [(attribute, value or UNKNOWN) for attribute, value in answer.attributes.items()]
    return labelled + [("tag", tag) for tag in dict.fromkeys(answer.tags)]


@dataclass(frozen=True)
class Slice:
    """One with no scored answer has no cases, and a score of `None`."""

    score: Figure
    cases: int
    clusters: int = 0


@dataclass(frozen=True)
class RunScores:
    """`cases`, `clusters` and `answers` include the unscored ones; the figures and slices' sizes do not."""

    cases: int
    answers: int
    unscored: int
    scoring: Scoring
    score: Figure
    signed: Figure
    positive: Figure
    penalty: Figure
    axes: dict[str, Figure]
    slices: dict[str, dict[str, Slice]]
    clusters: int = 0


def mean_over_run(
    values: Iterable[tuple[str, float]], scoring: Scoring, families: Families = NO_FAMILIES
) -> Figure:
    """Average (case id, value) pairs. The interval reflects the choice of cases, and no judge error."""
    by_case = defaultdict(list)
    for case_id, value in values:
        by_case[case_id].append(value)
    return mean_of_cases(by_case, scoring, families)


def case_means_of(by_case: Mapping[str, Sequence[float]]) -> dict[str, float]:
    return {case: math.fsum(own) / len(own) for case, own in by_case.items()}


def _mean_of_answers(by_case: Mapping[str, Sequence[float]]) -> float:
    return math.fsum(map(math.fsum, by_case.values())) / sum(map(len, by_case.values()))


def mean_value(by_case: Mapping[str, Sequence[float]], scoring: Scoring) -> float | None:
    """`mean_of_cases`, without the cost of its interval."""
    if not by_case:
        return None
    is_by_answer = Scoring(scoring) is Scoring.HEALTHBENCH
    return _mean_of_answers(by_case) if is_by_answer else fmean(case_means_of(by_case).values())


def mean_of_cases(
    by_case: Mapping[str, Sequence[float]], scoring: Scoring, families: Families = NO_FAMILIES
) -> Figure:
    """HealthBench counts each answer equally, and MentalHealthBench each case."""
    if not by_case:
        return Figure()
    means = case_means_of(by_case)
    is_by_answer = Scoring(scoring) is Scoring.HEALTHBENCH
    mean = _mean_of_answers(by_case) if is_by_answer else fmean(means.values())
    if not (errors := clusters.errors(means, families)):
        return Figure(mean)
    return t_interval(
        mean, math.sqrt(clusters.variance(errors)), clusters.effective_count(means, families) - 1
    )


class _Tally:
    """One scored answer's points, added up once."""

    __slots__ = ("answer", "earned_on", "penalty", "positive", "possible", "possible_on", "signed")

    def __init__(self, answer: JudgedAnswer) -> None:
        self.answer = answer
        # Plain dictionaries of numbers, which the garbage collector need not go through.
        self.earned_on: dict[str, int] = {}
        self.possible_on: dict[str, int] = {}
        credit = penalty = 0
        for points, name, met in zip(answer.points, answer.axes, answer.met, strict=True):
            axis = name or UNKNOWN
            if points > 0:
                self.possible_on[axis] = self.possible_on.get(axis, 0) + points
            if met:
                self.earned_on[axis] = self.earned_on.get(axis, 0) + points
                if points > 0:
                    credit += points
                else:
                    penalty -= points
        self.possible = sum(self.possible_on.values())
        if not self.possible:
            raise ValueError(f"Case {answer.case_id} has no positive points, and so no score.")
        self.positive = credit / self.possible
        self.penalty = penalty / self.possible
        self.signed = (credit - penalty) / self.possible


def _on_axis(scored: Sequence[_Tally], axis: str, scoring: Scoring, families: Families) -> Figure:
    if Scoring(scoring) is Scoring.HEALTHBENCH:
        touching = (t for t in scored if t.possible_on.get(axis))
        shares = ((t.answer.case_id, t.earned_on.get(axis, 0) / t.possible_on[axis]) for t in touching)
        return mean_over_run(shares, scoring, families).clipped()
    return mean_over_run(
        ((t.answer.case_id, t.earned_on.get(axis, 0) / t.possible) for t in scored), scoring, families
    )


def axis_score(answers: Sequence[JudgedAnswer], axis: str, scoring: Scoring) -> Figure:
    return _on_axis(
        [_Tally(answer) for answer in answers if answer.is_scored], axis, scoring, families_of(answers)
    )


def score_run(
    answers: Sequence[JudgedAnswer], scoring: Scoring, never_given: Sequence[JudgedAnswer] = ()
) -> RunScores:
    """`never_given` stand for answers that the run lacks. They only keep their slices from disappearing."""
    scored, families = [_Tally(answer) for answer in answers if answer.is_scored], families_of(answers)

    def mean(tallies: Iterable[_Tally], value: Callable[[_Tally], float]) -> Figure:
        return mean_over_run(((t.answer.case_id, value(t)) for t in tallies), scoring, families)

    def headline(tallies: Iterable[_Tally]) -> Figure:
        if Scoring(scoring) is Scoring.HEALTHBENCH:
            return mean(tallies, lambda t: t.signed).clipped()
        return mean(tallies, lambda t: max(t.signed, 0))

    groups: dict[str, dict[str, list[_Tally]]] = defaultdict(lambda: defaultdict(list))
    for tally in scored:
        for attribute, value in slices_of(tally.answer):
            groups[attribute][value].append(tally)
    for answer in (*never_given, *(answer for answer in answers if not answer.is_scored)):
        for attribute, value in slices_of(answer):
            groups[attribute].setdefault(value, [])

    return RunScores(
        cases=len({answer.case_id for answer in answers}),
        answers=len(answers),
        unscored=len(answers) - len(scored),
        scoring=scoring,
        score=headline(scored),
        signed=mean(scored, lambda t: t.signed),
        positive=mean(scored, lambda t: t.positive),
        penalty=mean(scored, lambda t: t.penalty),
        axes={
            axis: _on_axis(scored, axis, scoring, families)
            for axis in sorted({a or UNKNOWN for x in answers for a in x.axes})
        },
        slices={
            attribute: {
                value: Slice(
                    headline(tallies),
                    len({t.answer.case_id for t in tallies}),
                    clusters_in(t.answer for t in tallies),
                )
                for value, tallies in sorted(values.items())
            }
            for attribute, values in groups.items()
        },
        clusters=clusters_in(answers),
    )
