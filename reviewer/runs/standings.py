"""Several runs side by side.

They are compared only on cases that all were scored on, with the same rubric.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Any

from benchmark import comparing, ranges
from benchmark.figures import Figure
from benchmark.scoring import URGENCY, JudgedAnswer, Scoring, axis_score, clusters_in, families_of
from reviewer.projects.models import Case
from reviewer.runs.models import Judge, Run
from reviewer.runs.scores import Scored, asked_for, labelled_cases, scored_runs

COVERAGE = 0.9  # a run that has less of the cases than this would shrink everyone's comparison


@dataclass(frozen=True)
class Entrant:
    run: Run
    scored: Sequence[Scored]
    scoring: Scoring
    absent: int = 0  # answers of the whole run that are unscored, or were never given

    @cached_property
    def answers(self) -> list[JudgedAnswer]:
        return [answer.by_judge[0] for answer in self.scored]

    @cached_property
    def score(self) -> Figure:
        return comparing.score_of(self.answers, self.scoring)

    @cached_property
    def case_means(self) -> dict[str, float]:
        return comparing.case_means(self.answers, self.scoring)

    @cached_property
    def families(self) -> dict[str, str]:
        return families_of(self.answers)

    @cached_property
    def clusters(self) -> int:
        return clusters_in(self.answers)

    def less(self, other: "Entrant") -> comparing.Paired:
        gap = comparing.difference(other.case_means, self.case_means, self.families)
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
        return Entrant(
            self.run,
            [answer for answer in self.scored if answer.raw_ids[2] in rubrics],
            self.scoring,
            self.absent,
        )


def entrants(runs: Sequence[Run], judge: Judge, cases: dict[Any, Case] | None = None) -> list[Entrant]:
    cases = cases or labelled_cases(judge.project_id)
    found, asked = [], asked_for(runs)
    by_run = scored_runs({run: [judge] for run in runs}, cases)
    for run in runs:
        scored = [answer for answer in by_run[run] if answer.by_judge[0].is_scored]
        absent = asked.get(run, len(by_run[run])) - len(scored)
        found.append(Entrant(run, scored, Scoring(run.project.scoring), absent))
    return found


def on_shared_cases(some: Sequence[Entrant]) -> list[Entrant]:
    shared = set.intersection(*(entrant.rubrics for entrant in some)) if some else set()
    return [entrant.only_on(shared) for entrant in some]


@dataclass(frozen=True)
class Standings:
    """`gaps` has each ranked run's lead over the next.

    References are never ranked, and keep their own cases.
    """

    ranked: list[Entrant]
    gaps: list[comparing.Paired]
    references: list[Entrant]
    left_out: list[Run]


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
        left_out=[entrant.run for entrant in candidates if all(entrant is not other for other in comparable)],
    )
