"""A gate's measures from clinicians' grades: which audit decides, at what level, and within what limits."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from benchmark.audits import leniency
from benchmark.audits.analysis import Analysis, Estimates, Marks
from benchmark.audits.graded import each
from benchmark.audits.sampling import MINIMUM_PER_STRATUM
from benchmark.gates.judge_measures import (
    WHOLE,
    Lacking,
    Measured,
    Part,
)
from benchmark.gates.samples import ExpectedAnswer, Key, RunAudit, Sample
from benchmark.scores.scoring import THIN, Scoring
from benchmark.stats.intervals import ALPHA, Figure


@dataclass
class NoAudit(Lacking):
    run: str


class OtherCases(Lacking):
    """Two runs were audited apart, on other cases, rubrics or scoring rules."""


@dataclass
class OtherPanel(Lacking):
    """A `share` of the grading changed hands between the two runs."""

    share: float


class AuditedRun:
    """`audits` are the run's, oldest first. Only those with the `judge`, if one is named, can decide.

    `parts` are those that the gate measures. The choice of audit never depends on a result.
    """

    def __init__(
        self,
        name: str,
        expected: Mapping[Key, ExpectedAnswer],
        audits: Sequence[RunAudit],
        judge: str | None = None,
        parts: Collection[Part] = (),
    ) -> None:
        self.name, self.expected, self.judge, self.parts = name, expected, judge, {WHOLE, *parts}
        standing = [audit for audit in audits if not audit.is_void]
        # Serving as a later run's baseline is no new chance for this run to pass.
        last_own = max((n for n, audit in enumerate(standing) if audit.side == 0), default=len(standing))
        self.audits = standing[: last_own + 1]
        self.usable = [
            audit
            for audit in self.audits
            for design in [audit.analysis.design]
            if judge is None or judge in (design.names[id] for id in design.judges)
        ]

    @property
    def looks(self) -> int:
        """The chances to decide on its scores. The gate's level is shared between them."""
        return self._looks_in([audit for audit in self.audits if audit.scores_runs])

    @property
    def looks_at_change(self) -> int:
        return self._looks_in(self.audits)

    def _looks_in(self, audits: Sequence[RunAudit]) -> int:
        planned = (audit.analysis.design.decision_points for audit in audits if audit in self.usable)
        return max(1, sum(audit.waves for audit in audits), *planned)

    @property
    def alpha(self) -> float:
        return ALPHA / self.looks

    def _sample(self, audit: RunAudit) -> Sample:
        """With what the run's other audits have, or still await, on the same answers.

        Otherwise a second audit that asked one clinician for each answer could drop the stricter of two.
        """
        own, others = audit.analysis, [other for other in self.audits if other is not audit]
        if not others:
            return Sample(self.name, audit, own.runs[audit.side], self.expected)
        marks: dict[str, dict[str, Marks]] = defaultdict(dict)
        planned: dict[str, int] = defaultdict(int)
        for one in [*others, audit]:
            for answer in (a for stratum in one.analysis.runs[one.side].strata for a in stratum.answers):
                marks[answer.id] |= {given.grader: given for given in one.analysis.marks.get(answer.id, ())}
                planned[answer.id] = max(planned[answer.id], 0 if one.is_closed else answer.planned)
        pooled = {
            answer: [given for grader, given in by_grader.items() if (answer, grader) not in audit.barred]
            for answer, by_grader in marks.items()
        }
        found = Analysis(own.design, own.drawn, own.summaries, pooled).runs[audit.side]
        strata = each(found.strata, lambda a: replace(a, planned=max(a.planned, planned[a.id])))
        return Sample(self.name, audit, Estimates(own.design, strata, found.summary), self.expected)

    def _best(self, samples: Sequence[Sample], parts: Collection[Part]) -> Sample | None:
        """The largest that is complete and covers the run. Failing that, the one nearest to being so."""

        def rank(sample: Sample) -> tuple[bool, bool, bool, int, int]:
            audit = sample.audit
            can_finish = sample.is_complete or not audit.is_closed
            covers = all(map(sample.covers, parts))
            return can_finish and covers, sample.is_complete, can_finish, audit.size, -len(sample.missing)

        return max(samples, key=rank, default=None)

    @cached_property
    def sample(self) -> Sample | None:
        return self._best([self._sample(audit) for audit in self.usable if audit.scores_runs], self.parts)

    def finished(self) -> Sample:
        if self.sample is None:
            raise NoAudit(self.name)
        return self.sample.finished()

    def measure(self, part: Part = WHOLE) -> Measured:
        return self.finished().measure(part)

    def _alone(self) -> Sample | None:
        unpaired = [audit for audit in self.usable if not audit.analysis.design.is_paired]
        return self._best(list(map(self._sample, unpaired)), [WHOLE])

    def pairs_with(self, baseline: "AuditedRun") -> dict[Key, ExpectedAnswer]:
        return {
            key: one
            for key, one in self.expected.items()
            if key in baseline.expected and baseline.expected[key].rubric == one.rubric
        }

    def changed_from(self, baseline: "AuditedRun") -> set[Key]:
        """The pairs that are not known to have the same words."""
        pairs = self.pairs_with(baseline).items()
        return {
            key for key, one in pairs if not one.likeness or one.likeness != baseline.expected[key].likeness
        }

    def paired_sample(self, baseline: "AuditedRun") -> Sample | None:
        pairs = self.pairs_with(baseline)
        samples = [
            Sample(self.name, audit, audit.analysis.difference, pairs)
            for audit in self.usable
            for design in [audit.analysis.design]
            if audit.analysis.difference and not audit.side and design.names[design.runs[1]] == baseline.name
        ]
        sound = [
            sample
            for sample in samples
            if not sample.is_complete
            or leniency.is_same_panel(*(r.strata for r in sample.audit.analysis.runs))
        ]
        return self._best(sound or samples, [WHOLE])

    def less(self, baseline: "AuditedRun") -> "Change":
        """From a paired audit if one is complete, and otherwise from each run's own."""
        paired, own, theirs = self.paired_sample(baseline), self._alone(), baseline._alone()
        both_alone = own and theirs and own.is_complete and theirs.is_complete
        if paired and (paired.is_complete or not both_alone):
            _require_same_panel(*paired.finished().audit.analysis.runs)
            return Change(paired.measure(WHOLE, with_leniency=False), self.looks_at_change, [paired])
        if own is None or theirs is None:
            is_unaudited = not self.usable or not baseline.usable
            raise NoAudit(baseline.name if self.usable else self.name) if is_unaudited else OtherCases()
        # With the same panel on both sides, leniency cancels.
        after, before = (one.finished().measure(WHOLE, with_leniency=False) for one in (own, theirs))
        if own.terms != theirs.terms:
            raise OtherCases
        _require_same_panel(own.estimates, theirs.estimates)
        difference = Measured(
            after.usual.less(before.usual),
            after.worst.less(before.best),
            after.best.less(before.worst),
            min(after.size, before.size),
        )
        # Auditing the baseline again, until it comes out low, is a chance to pass too.
        return Change(difference, self.looks_at_change + baseline.looks - 1, [own, theirs])


@dataclass(frozen=True)
class Change:
    """A run less its baseline, from these `samples`, with the chances to decide that they gave."""

    measured: Measured
    looks: int
    samples: Sequence[Sample]


def bounds_of_change(run: AuditedRun, baseline: AuditedRun, scoring: Scoring) -> Figure | None:
    """The most that a run can have lost or gained, if too few answers changed for an interval.

    It rests on no grade or verdict: each changed pair is taken at its worst, and then at its best.
    """
    pairs, changed = run.pairs_with(baseline), run.changed_from(baseline)
    sizes = Counter(case for case, _number in pairs)
    # An answer with no partner may have changed too, and a few shared cases cannot speak for a run.
    has_unpaired = any(key[0] in sizes and key not in pairs for key in run.expected)
    are_too_few = len(sizes) < THIN and len(pairs) < len(run.expected)
    if has_unpaired or are_too_few or len(changed) >= min(MINIMUM_PER_STRATUM, len(pairs)):
        return None
    weights = {key: 1 / sizes[key[0]] if scoring is Scoring.MENTALHEALTHBENCH else 1 for key in pairs}
    reach = math.fsum(weights[key] * pairs[key].span(scoring) for key in changed) / math.fsum(
        weights.values()
    )
    return Figure(None if changed else 0.0, 0 - reach, reach)


def _require_same_panel(one: Estimates, other: Estimates) -> None:
    if not leniency.is_same_panel(one.strata, other.strata):
        raise OtherPanel(leniency.panel_change(leniency.shares(one.strata), leniency.shares(other.strata)))
