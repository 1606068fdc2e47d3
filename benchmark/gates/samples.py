"""One audit's grades, set against all that a run should have, with every doubt at its worst and best."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from statistics import fmean

from benchmark.audits import leniency
from benchmark.audits.analysis import Analysis, Estimates
from benchmark.audits.design import Frame, Row, of_difference
from benchmark.audits.findings import is_incomplete
from benchmark.audits.graded import SampledAnswer, each
from benchmark.audits.sampling import MINIMUM_PER_STRATUM
from benchmark.gates.judge_measures import (
    WHOLE,
    Lacking,
    Measured,
    NothingOnAxis,
    Part,
    TooManyMissing,
    require_most,
)
from benchmark.scores.scoring import JudgedAnswer, Scoring
from benchmark.stats.intervals import ALPHA, Mean

Key = tuple[str, int]  # a case's id, and an answer's number


@dataclass(frozen=True)
class ExpectedAnswer:
    """An answer that a run should have. `blank` has its case's labels and criteria, and no verdict."""

    rubric: str
    blank: JudgedAnswer
    likeness: str = ""  # of its words, if it was given

    def span(self, scoring: Scoring) -> float:
        """From its lowest possible score to its highest."""
        points, axes = self.blank.points, self.blank.axes
        worst, best = (
            WHOLE.score(points, axes, [(p > 0) == good for p in points], scoring) or 0
            for good in (False, True)
        )
        return best - worst


@dataclass(frozen=True, eq=False)
class RunAudit:
    """An audit that was drawn, with all the `rows` of its frame. In a pair, `side` 1 is the baseline.

    It never counts the grades of a `barred` answer and grader, which taught one of its judges.
    """

    name: str
    analysis: Analysis
    rows: Sequence[Row]
    waves: int = 1
    is_closed: bool = False
    side: int = 0
    barred: frozenset[tuple[str, str]] = frozenset()

    @property
    def size(self) -> int:
        return sum(stratum.sampled for stratum in self.analysis.main.strata)

    @property
    def is_void(self) -> bool:
        """It was closed before it had an estimate, so nobody can have closed it for its result."""
        estimates = [*self.analysis.runs, self.analysis.main]
        return self.is_closed and not any(all(s.graded for s in one.strata) for one in estimates)

    @property
    def scores_runs(self) -> bool:
        """One that skipped the unchanged pairs knows only their difference."""
        return not self.analysis.design.skips_unchanged


@dataclass
class Unfinished(Lacking):
    sample: "Sample"


class Sample:
    """One audit's grades on a run, or on pairs, set against all the answers or pairs that are `expected`."""

    def __init__(
        self, run: str, audit: RunAudit, estimates: Estimates, expected: Mapping[Key, ExpectedAnswer]
    ) -> None:
        self.run, self.audit, self.estimates, self.expected = run, audit, estimates, expected
        self.scoring = Scoring(estimates.design.scoring)
        self.is_difference = estimates is audit.analysis.difference
        framed = {(row["case_id"], row["answer_no"]) for row in audit.rows}
        self.missing = {key: one.blank for key, one in expected.items() if key not in framed}

    @property
    def terms(self) -> object:
        """Two samples can be subtracted only if these are equal."""
        rubrics = {key[0]: self.expected[key].rubric for key in self.missing}
        return self.scoring, rubrics | {row["case_id"]: row["rubric"] for row in self.audit.rows}

    def _require_most(self, part: Part) -> None:
        present = sum(part.holds(row["attributes"]) for row in self.audit.rows)
        require_most(self.run, part, present, [a for a in self.missing.values() if part.holds(a.attributes)])

    def covers(self, part: Part) -> bool:
        try:
            self._require_most(part)
        except TooManyMissing:
            return False
        return True

    @property
    def is_complete(self) -> bool:
        strata = self.estimates.strata
        # So few pairs changed that no interval could be had. `bounds_of_change` then stands in for one.
        are_few = self.estimates.summary.unchanged > 0 and sum(s.size for s in strata) < MINIMUM_PER_STRATUM
        return (self.estimates.has_intervals or are_few) and not is_incomplete(strata)

    @property
    def draws_on_other_audits(self) -> bool:
        """Whether they have, or await, gradings of its answers that its own audit does not."""

        def counts(estimates: Estimates) -> list[tuple[int, int]]:
            return [(len(a.grades), a.planned) for stratum in estimates.strata for a in stratum.answers]

        return not self.is_difference and counts(self.estimates) != counts(
            self.audit.analysis.runs[self.audit.side]
        )

    def finished(self) -> "Sample":
        self._require_most(WHOLE)
        if not self.is_complete:
            raise Unfinished(self)
        return self

    @cached_property
    def _weights(self) -> dict[str, Fraction]:
        """By case, what each of its answers would count for if the run were whole."""
        counts = Counter([*(row["case_id"] for row in self.audit.rows), *(case for case, _ in self.missing)])
        is_by_case = self.scoring is Scoring.MENTALHEALTHBENCH
        return {case: Fraction(1, count if is_by_case else 1) for case, count in counts.items()}

    @cached_property
    def _of_present(self) -> Estimates:
        """In a report, a case's scored answers stand in for its missing ones. Here they must not."""
        if not self.missing:
            return self.estimates
        rows, design = self.audit.rows, self.estimates.design
        mean_weight = Fraction(sum(self._weights[row["case_id"]] for row in rows), len(rows))
        scales = {row["case_id"]: self._weights[row["case_id"]] / mean_weight for row in rows}
        summaries = Frame(design, rows, scales).summaries()
        summary = of_difference(summaries) if self.is_difference else summaries[self.audit.side]
        strata = each(self.estimates.strata, lambda answer: replace(answer, scale=scales[answer.case_id]))
        return Estimates(design, strata, summary)

    @cached_property
    def _extremes(self) -> list[Estimates]:
        """With every "Cannot tell" and every grading that never came at its worst, and then at its best."""
        present = self._of_present
        is_certain = all(answer.is_certain for stratum in present.strata for answer in stratum.answers)
        return [present if is_certain else present.at_extreme(favourable) for favourable in (False, True)]

    def measure(self, part: Part, *, with_leniency: bool = True) -> Measured:
        self._require_most(part)
        inside = [row for row in self.audit.rows if part.holds(row["attributes"])]
        if part.axis and not any(part.axis in row["axes"] for row in inside):
            raise NothingOnAxis
        usual, graded = _mean(self.estimates, part)
        worst, best = (
            self._with_missing(_mean(estimates, part)[0], part, inside, favourable)
            for estimates, favourable in zip(self._extremes, (False, True), strict=True)
        )
        clips = self.scoring is Scoring.HEALTHBENCH and not self.is_difference
        found = Measured(usual, worst, best, graded, clips)
        return self._with_leniency(found, part, inside) if with_leniency and usual.se else found

    def _range(self, part: Part, points: Sequence[int], axes: Sequence[str]) -> tuple[float, float] | None:
        """The lowest and highest that an answer or a pair could add, if it counts in the part at all."""
        lowest, highest = (
            part.score(points, axes, [(p > 0) == favourable for p in points], self.scoring)
            for favourable in (False, True)
        )
        if lowest is None or highest is None:
            return None
        return (lowest - highest, highest - lowest) if self.is_difference else (lowest, highest)

    def _with_missing(self, mean: Mean, part: Part, inside: Sequence[Row], favourable: bool) -> Mean:
        """The mean of the whole part, with each missing answer at its highest or lowest possible score."""
        absent = known = 0.0
        for answer in self.missing.values():
            if part.holds(answer.attributes) and (extremes := self._range(part, answer.points, answer.axes)):
                absent += self._weights[answer.case_id]
                known += self._weights[answer.case_id] * extremes[favourable]
        if not absent:
            return mean
        counted = (row for row in inside if not part.axis or self._range(part, row["points"], row["axes"]))
        present = math.fsum(self._weights[row["case_id"]] for row in counted)
        return mean.times(present / (present + absent)).plus(known / (present + absent))

    def _with_leniency(self, found: Measured, part: Part, inside: Sequence[Row]) -> Measured:
        """Allow for how far the score may be from the whole panel's, if a few of them graded most of it."""
        strata, slope = self.estimates.strata, self.estimates.slope or 0
        readers = leniency.readers_of(strata, _is_in(part), leniency.equal_shares(strata))
        if readers is None:
            return found

        def beyond_judge(answer: SampledAnswer, place: int) -> float | None:
            score = part.score(answer.points, answer.axes, answer.readings()[place], self.scoring)
            return score if score is None or part.axis else score - slope * answer.judge_score(self.scoring)

        lead = leniency.lead_over_colleagues(strata, readers.graders, beyond_judge)
        if lead.value is not None:
            return replace(found, leniency=lead.times(readers.excess))
        # An axis has only part of the points, and so leaves less room for leniency.
        extremes = [self._range(part, row["points"], row["axes"]) for row in inside]
        room = min(1, fmean(highest - lowest for lowest, highest in filter(None, extremes)))
        most = leniency.UNKNOWN_LEAD * room * readers.excess
        return replace(
            found, worst=found.worst.plus(-most), best=found.best.plus(most), assumed_leniency=most
        )

    def failure_rate(self) -> float | None:
        """The one-sided 95% upper limit for the rate of a failure that no graded answer showed.

        For a difference that skipped the unchanged pairs, it is of the answers that changed.
        """
        strata = self.estimates.strata
        if not all(stratum.graded for stratum in strata):
            return None
        effective = sum(s.size for s in strata) ** 2 / sum(s.size**2 / s.graded for s in strata)
        return float(1 - ALPHA ** (1 / effective))


def _is_in(part: Part) -> Callable[[SampledAnswer], bool]:
    return lambda answer: part.holds(answer.attributes)


def _mean(estimates: Estimates, part: Part) -> tuple[Mean, int]:
    """Before any clipping, with the number of graded answers that it rests on."""
    if not part.attribute:
        return estimates.estimate.mean if estimates.estimate else Mean(), sum(
            s.graded for s in estimates.strata
        )
    frame = estimates.summary.slices.get(part.attribute, {}).get(part.value)
    if frame is None:
        return Mean(), 0
    if part.axis:
        return estimates.breakdowns.axis_mean(part.axis, part.attribute, part.value, frame)
    found = estimates.breakdowns.slice_score(part.attribute, part.value, frame)
    return found.mean, found.graded
