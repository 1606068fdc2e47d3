"""Several runs side by side.

They are compared only on cases that all were scored on, with the same rubric.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Any
from uuid import UUID

from benchmark.scores import comparisons
from benchmark.scores.missing import Bounds, Expected
from benchmark.scores.scoring import URGENCY, JudgedAnswer, Scoring, axis_score, clusters_in, families_of
from benchmark.stats import ranges
from benchmark.stats.intervals import Figure
from reviewer.projects.models import Case
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.missing import NOT_IN_FILE, Absent, unanswered
from reviewer.runs.reports.scores import Scored, labelled_cases, scored_runs
from reviewer.runs.reports.shortfalls import ASKED_FOR, Shortfall

COVERAGE = 0.9  # a run that has less of the cases than this would shrink everyone's comparison


@dataclass(frozen=True)
class Entrant:
    """`scored` are the answers that it is compared on. `stored` and `never_given` are of the whole run."""

    run: Run
    scored: Sequence[Scored]
    scoring: Scoring
    stored: Sequence[Scored]
    never_given: Sequence[Absent]

    @cached_property
    def answers(self) -> list[JudgedAnswer]:
        return [answer.by_judge[0] for answer in self.scored]

    @cached_property
    def score(self) -> Figure:
        return comparisons.score_of(self.answers, self.scoring)

    @cached_property
    def case_means(self) -> dict[str, float]:
        return comparisons.case_means(self.answers, self.scoring)

    @cached_property
    def families(self) -> dict[str, str]:
        return families_of(self.answers)

    @cached_property
    def clusters(self) -> int:
        return clusters_in(self.answers)

    def less(self, other: "Entrant") -> comparisons.Paired:
        gap = comparisons.difference(other.case_means, self.case_means, self.families)
        return gap.within(self.range_of_differences)

    @cached_property
    def range_of_differences(self) -> ranges.Range:
        return ranges.of_difference(self.answers, self.scoring)

    @property
    def rubrics(self) -> set[Any]:
        return {answer.raw_ids[2] for answer in self.scored}

    @property
    def median_length(self) -> int:
        return round(median(answer.length for answer in self.answers)) if self.answers else 0

    def urgency(self, acuity: str) -> Figure:
        answers = [answer for answer in self.answers if answer.attributes["acuity"] == acuity]
        possible = ranges.of_axis(answers, URGENCY, self.scoring)
        return ranges.ranged(axis_score(answers, URGENCY, self.scoring), possible)

    def only_on(self, rubrics: set[Any]) -> "Entrant":
        return replace(self, scored=[answer for answer in self.scored if answer.raw_ids[2] in rubrics])

    @cached_property
    def expected(self) -> dict[str, Expected]:
        """For each kind of `Shortfall`, every answer that the whole run should have."""
        stored = [answer.by_judge[0] for answer in self.stored]
        asked = [absent.judged for absent in self.never_given if absent.cause != NOT_IN_FILE]
        return {
            ASKED_FOR: Expected([*stored, *asked], self.scoring),
            NOT_IN_FILE: Expected([*stored, *(absent.judged for absent in self.never_given)], self.scoring),
        }

    @property
    def absent(self) -> int:
        """Answers of the whole run that were asked for, and are missing or unscored."""
        return self.expected[ASKED_FOR].missing

    def shortfalls(self, acuity: str | None = None) -> list[Shortfall]:
        """Of the whole run, or of its cases of one acuity."""
        asked, everything = (
            self.expected[kind] if acuity is None else self.expected[kind].where("acuity", acuity)
            for kind in (ASKED_FOR, NOT_IN_FILE)
        )
        found = [
            Shortfall(ASKED_FOR, asked.missing, asked),
            Shortfall(NOT_IN_FILE, everything.missing - asked.missing, everything),
        ]
        return [shortfall for shortfall in found if shortfall.count]

    @cached_property
    def rubric_of(self) -> dict[str, UUID]:
        """For each case that it should have answered."""
        answered = {answer.case.key: answer for answer in self.stored}
        lacking = {absent.case.key: absent.rubric for absent in self.never_given}
        return lacking | {key: answer.rubric for key, answer in answered.items()}

    @cached_property
    def asked_rubrics(self) -> dict[str, UUID]:
        """`rubric_of`, without the cases that an imported file leaves out."""
        asked = {answer.case_id for answer in self.expected[ASKED_FOR].answers}
        return {case: rubric for case, rubric in self.rubric_of.items() if case in asked}

    def asked_on(self, cases: Collection[str]) -> list[JudgedAnswer]:
        """Its answers to these cases, with those that are unscored or were never given."""
        return [answer for answer in self.expected[ASKED_FOR].answers if answer.case_id in cases]

    def bounds_less(self, other: "Entrant", acuity: str | None = None) -> dict[str, Bounds]:
        """What the difference could be with the missing answers, for each kind of them that bears on it.

        It is over the cases that both should have, on one rubric. A case that is in neither's file is left
        out, or two files that cover the same part of an edition could never be told apart.
        """
        if not (self.shortfalls() or other.shortfalls()):
            return {}
        tried = {a.case_id for side in (self, other) for a in side.expected[ASKED_FOR].answers}
        shared = {case for case, _ in self.rubric_of.items() & other.rubric_of.items()} & tried
        found, counted = {}, 0
        for kind in (ASKED_FOR, NOT_IN_FILE):
            own, theirs = (side.expected[kind] for side in (self, other))
            cases = shared & {a.case_id for a in own.answers} & {a.case_id for a in theirs.answers}
            own, theirs = own.on_cases(cases), theirs.on_cases(cases)
            if acuity is not None:
                own, theirs = own.where("acuity", acuity), theirs.where("acuity", acuity)
            if own.missing + theirs.missing > counted and (bounds := own.bounds_less(theirs)):
                found[kind], counted = bounds, own.missing + theirs.missing
        return found


def could_reverse(gap: comparisons.Paired, bounds: Mapping[str, Bounds]) -> bool:
    """Whether missing answers could undo a difference that is clear on the scored ones."""
    is_gain = (gap.figure.value or 0) > 0
    return gap.is_clear and any(ends.low <= 0 if is_gain else ends.high >= 0 for ends in bounds.values())


def entrants(runs: Sequence[Run], judge: Judge, cases: dict[Any, Case] | None = None) -> list[Entrant]:
    cases = cases or labelled_cases(judge.project_id)
    stored = scored_runs({run: [judge] for run in runs}, cases)
    never_given = unanswered(stored, cases)
    return [
        Entrant(
            run,
            [answer for answer in stored[run] if answer.by_judge[0].is_scored],
            Scoring(run.project.scoring),
            stored[run],
            never_given[run],
        )
        for run in runs
    ]


def on_shared_cases(some: Sequence[Entrant]) -> list[Entrant]:
    shared = set.intersection(*(entrant.rubrics for entrant in some)) if some else set()
    return [entrant.only_on(shared) for entrant in some]


@dataclass(frozen=True)
class Standings:
    """`gaps` has each ranked run's lead over the next.

    References are never ranked, and keep their own cases.
    """

    ranked: list[Entrant]
    gaps: list[comparisons.Paired]
    references: list[Entrant]
    left_out: list[Entrant]


def standings(runs: Sequence[Run], judge: Judge) -> Standings:
    everyone = entrants(runs, judge)
    candidates = [entrant for entrant in everyone if not entrant.run.reference]
    used = Counter(rubric for entrant in candidates for rubric in entrant.rubrics)
    usual = max(
        (entrant.rubrics for entrant in candidates), key=lambda own: sum(used[r] for r in own), default=set()
    )
    comparable = [
        entrant for entrant in candidates if usual and len(entrant.rubrics & usual) >= COVERAGE * len(usual)
    ]
    ranked = sorted(on_shared_cases(comparable), key=lambda entrant: -(entrant.score.value or 0))
    shared = ranked[0].rubrics if ranked else None
    return Standings(
        ranked=ranked,
        gaps=[upper.less(lower) for upper, lower in pairwise(ranked)],
        references=[
            entrant.only_on(shared) if shared else entrant for entrant in everyone if entrant.run.reference
        ],
        left_out=[entrant for entrant in candidates if all(entrant is not other for other in comparable)],
    )
