"""A run under one judge, as it is set beside others."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from statistics import median
from typing import Self, TypeVar
from uuid import UUID

from benchmark.scores import comparisons
from benchmark.scores.by_case import CaseAnswers, Marking, RunByCase
from benchmark.scores.missing import Bounds
from benchmark.scores.scoring import URGENCY, JudgedAnswer, Scoring
from benchmark.stats import ranges
from benchmark.stats.intervals import Figure
from reviewer.projects.models import Case
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.missing import NOT_IN_FILE, Absent, unanswered
from reviewer.runs.reports.packed import Packed, packed, packed_runs, unpacked
from reviewer.runs.reports.pinned import Pinned
from reviewer.runs.reports.scores import Scored, labelled_cases, scored_runs
from reviewer.runs.reports.shortfalls import ASKED_FOR, Shortfall


@dataclass(frozen=True)
class Entrant:
    """`compared` has the cases that it is compared on. The other fields are of the whole run.

    `expected` has, for each kind of `Shortfall`, every answer that it should have. `rubric_of` is for each
    case that it should have answered.
    """

    run: Run
    compared: RunByCase
    expected: Mapping[str, RunByCase]
    rubric_of: Mapping[str, UUID]

    @property
    def scoring(self) -> Scoring:
        return self.compared.scoring

    @property
    def score(self) -> Figure:
        return self.compared.score

    @property
    def case_means(self) -> dict[str, float]:
        return self.compared.case_means

    @property
    def families(self) -> dict[str, str]:
        return self.compared.families

    @property
    def range_of_differences(self) -> ranges.Range:
        return self.compared.range_of_differences

    def less(self, other: "Entrant") -> comparisons.Paired:
        gap = comparisons.difference(other.case_means, self.case_means, self.families)
        return gap.within(self.range_of_differences)

    @cached_property
    def rubrics(self) -> frozenset[UUID]:
        """Of the cases that it is compared on, and has a scored answer to."""
        return frozenset(map(self.rubric_of.__getitem__, self.compared.values))

    @cached_property
    def median_length(self) -> int:
        lengths = self.compared.lengths
        return round(median(lengths)) if lengths else 0

    def urgency(self, acuity: str) -> Figure:
        return self.compared.where("acuity", acuity).axis_score(URGENCY)

    def only_on(self, rubrics: frozenset[UUID]) -> Self:
        if self.rubrics <= rubrics:
            return self
        cases = {case for case, rubric in self.rubric_of.items() if rubric in rubrics}
        return replace(self, compared=self.compared.on_cases(cases))

    def shortfalls(self, acuity: str | None = None) -> list[Shortfall]:
        """Of the whole run, or of its cases of one acuity."""
        asked, everything = self.expected[ASKED_FOR], self.expected[NOT_IN_FILE]
        if acuity is not None and everything.missing:
            asked, everything = asked.where("acuity", acuity), everything.where("acuity", acuity)
        found = [
            Shortfall(ASKED_FOR, asked.missing, asked),
            Shortfall(NOT_IN_FILE, everything.missing - asked.missing, everything),
        ]
        return [shortfall for shortfall in found if shortfall.count]

    @cached_property
    def asked_rubrics(self) -> dict[str, UUID]:
        """`rubric_of`, without the cases that an imported file leaves out."""
        asked = self.expected[ASKED_FOR].cases
        return {case: rubric for case, rubric in self.rubric_of.items() if case in asked}

    def on_same_rubric_as(self, other: "Entrant") -> set[str]:
        """The cases that both should have answered, on one rubric."""
        theirs = other.rubric_of.get
        return {case for case, rubric in self.rubric_of.items() if theirs(case) == rubric}

    def bounds_less(self, other: "Entrant", acuity: str | None = None) -> dict[str, Bounds]:
        """What the difference could be with the missing answers, for each kind of them that bears on it.

        It is over the cases that both should have, on one rubric. A case that is in neither's file is left
        out, or two files that cover the same part of an edition could never be told apart.
        """
        if not (self.shortfalls() or other.shortfalls()):
            return {}
        tried = self.expected[ASKED_FOR].cases.keys() | other.expected[ASKED_FOR].cases.keys()
        shared = self.on_same_rubric_as(other) & tried
        found, counted = {}, 0
        for kind in (ASKED_FOR, NOT_IN_FILE):
            own, theirs = (side.expected[kind] for side in (self, other))
            if not (own.missing or theirs.missing):
                continue
            cases = shared.intersection(own.cases, theirs.cases)
            own, theirs = own.on_cases(cases), theirs.on_cases(cases)
            if acuity is not None:
                own, theirs = own.where("acuity", acuity), theirs.where("acuity", acuity)
            if own.missing + theirs.missing > counted and (bounds := own.bounds_less(theirs)):
                found[kind], counted = bounds, own.missing + theirs.missing
        return found


@dataclass(frozen=True)
class Side(Entrant):
    """One of two that are compared answer by answer. `stored` and `never_given` are of the whole run."""

    stored: Sequence[Scored]
    never_given: Sequence[Absent]

    @cached_property
    def scored(self) -> list[Scored]:
        """The answers that it is compared on."""
        cases = self.compared.cases
        return [answer for answer in self.stored if answer.case.key in cases and answer.by_judge[0].is_scored]

    @cached_property
    def answers(self) -> list[JudgedAnswer]:
        return [answer.by_judge[0] for answer in self.scored]

    def asked_on(self, cases: Collection[str]) -> list[JudgedAnswer]:
        """Its answers to these cases, with those that are unscored or were never given."""
        stored = [answer.by_judge[0] for answer in self.stored]
        asked = [absent.judged for absent in self.never_given if absent.cause != NOT_IN_FILE]
        return [answer for answer in (*stored, *asked) if answer.case_id in cases]


E = TypeVar("E", bound=Entrant)


def on_shared_cases(some: Sequence[E]) -> list[E]:
    shared = frozenset.intersection(*(entrant.rubrics for entrant in some)) if some else frozenset()
    return [entrant.only_on(shared) for entrant in some]


def could_reverse(gap: comparisons.Paired, bounds: Mapping[str, Bounds]) -> bool:
    """Whether missing answers could undo a difference that is clear on the scored ones."""
    is_gain = (gap.figure.value or 0) > 0
    return gap.is_clear and any(ends.low <= 0 if is_gain else ends.high >= 0 for ends in bounds.values())


def entrants(runs: Sequence[Run], judge: Judge) -> list[Entrant]:
    cases = labelled_cases(judge.project_id)
    return _entrants_of(packed_runs(runs, judge, cases), Pinned(runs, cases))


def sides(baseline: Run, run: Run, judge: Judge) -> list[Side]:
    cases = labelled_cases(judge.project_id)
    stored = scored_runs({baseline: [judge], run: [judge]}, cases)
    pinned = Pinned(list(stored), cases)
    never_given = unanswered(stored, cases, pinned)
    found = {
        one.run: Side(
            one.run, one.compared, one.expected, one.rubric_of, stored[one.run], never_given[one.run]
        )
        for one in _entrants_of({one: packed(answers) for one, answers in stored.items()}, pinned)
    }
    return [found[baseline], found[run]]


def _entrants_of(runs: Mapping[Run, Packed], pinned: Pinned) -> list[Entrant]:
    @cache
    def marking(case: UUID, rubric: UUID, scoring: Scoring) -> Marking:
        return Marking(pinned.blank(case, rubric), scoring)

    @cache
    def cases_by_hex(edition: UUID, scoring: Scoring) -> dict[str, tuple[Case, UUID, Marking]]:
        return {
            case.hex: (pinned.cases[case], rubric, marking(case, rubric, scoring))
            for case, rubric in pinned.editions[edition].items()
        }

    def entrant(run: Run, content: Packed) -> Entrant:
        scoring = Scoring(run.project.scoring)
        cases = cases_by_hex(run.edition_id, scoring)
        given, rubric_of, numbers = {}, {}, {}
        for case_hex, own_numbers, lengths, verdicts in unpacked(content):
            case, rubric, own_marking = cases[case_hex]
            given[case.key] = CaseAnswers.of(own_marking, verdicts, lengths)
            rubric_of[case.key], numbers[case.id] = rubric, own_numbers

        with_gaps = {}
        for case_id, absent in pinned.gaps(run, numbers).items():
            key, rubric = pinned.cases[case_id].key, pinned.rubric(run, case_id)
            answers = given.get(key) or CaseAnswers.of(marking(case_id, rubric, scoring), [], [])
            with_gaps[key], rubric_of[key] = answers.lacking(len(absent)), rubric
        whole = RunByCase(given | with_gaps, scoring)
        # An imported run has no plan, so nobody here asked for the answers that it lacks.
        asked = whole if run.plan or not with_gaps else RunByCase(given, scoring)
        return Entrant(run, asked, {ASKED_FOR: asked, NOT_IN_FILE: whole}, rubric_of)

    return [entrant(run, content) for run, content in runs.items()]
