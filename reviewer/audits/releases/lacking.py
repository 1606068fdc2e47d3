"""What keeps a release undecided: an obstacle that no grading removes, or else the audit that it lacks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from django.utils.translation import gettext as _

from benchmark.audits import sample_size
from benchmark.audits.findings import is_incomplete
from benchmark.audits.sampling import Allocation
from benchmark.gates.judge_measures import MOST_MISSING, WHOLE, Lacking, Part, require_most
from benchmark.gates.policy import Outcome
from benchmark.gates.samples import Key
from reviewer.audits.gates import evidence_gaps
from reviewer.audits.gates.decisions import Decision
from reviewer.audits.gates.limits import BASELINE, limits_of
from reviewer.audits.gates.metrics import GatedRun, NotJudged
from reviewer.audits.gates.validation import Validation
from reviewer.audits.grades import sources
from reviewer.audits.models import Audit, DecisionRecord, Release
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.choices import Choices
from reviewer.runs.models import Judge, Run
from reviewer.work.models import Slot

Basis = DecisionRecord.Basis
ALONE = Choices(allocation=Allocation.PRECISION)
ENOUGH = 1 - MOST_MISSING  # of what there is, that an audit's frame must have for a gate to use it


def _open_keys(decision: Decision) -> set[str]:
    """Of the undecided requirements on scores and on the judge."""
    unsure = (one for one in decision.requirements if one.outcome == Outcome.NOT_ENOUGH_EVIDENCE)
    return {one.key for one in unsure if not one.position} - {"serious_failures"}


def _is_compared(gated: GatedRun) -> bool:
    return gated.policy.baseline not in (None, gated.run.name)


def _require_answers(gated: GatedRun, judge: Judge | None, part: Part) -> None:
    missing = [one.judged for one in gated.absent_under(judge) if part.holds(one.judged.attributes)]
    expected = sum(part.holds(one.blank.attributes) for one in gated.expected.values())
    require_most(gated.run.name, part, expected - len(missing), missing)


def obstacles(decision: Decision, judge: Judge | None) -> Iterator[str]:
    """Clinicians' time would be wasted until these are put right."""
    gated, open_keys = decision.gated, _open_keys(decision)
    if not open_keys:
        return
    try:
        for part in (WHOLE, *(limit.part for limit in limits_of(gated.run.project, gated.policy))):
            _require_answers(gated, judge, part)
    except Lacking as lack:
        yield evidence_gaps.explained(lack, gated)
    try:
        if BASELINE in open_keys and _is_compared(gated):
            gated.require_same_rubrics()
            if gated.policy.judge and gated.baseline.judge is None:
                raise NotJudged(gated.baseline.run.name, gated.policy.judge)
            _require_answers(gated.baseline, gated.baseline.judge, WHOLE)
    except Lacking as lack:
        yield evidence_gaps.explained(lack, gated)


@dataclass(frozen=True)
class Wanted:
    """The audit that a decision lacks. If it is a blind check, `check_size` counts its answers or pairs.

    Its frame needs `least_rows`. A paired one must be against the gate's `baseline` to be a blind check.
    """

    choices: Choices
    least_rows: Fraction
    check_size: int | None = None
    baseline: str | None = None

    def is_met_by(self, audit: Audit, judge: Judge | None) -> bool:
        design, baseline = audit.frame.design, audit.frame.baseline
        has_judge = judge is None or str(judge.id) in design.judges
        rows = sum(audit.strata.values_list("size", flat=True))
        if not (has_judge and design.is_sample and rows >= self.least_rows):
            return False
        if self.check_size:
            return (baseline is None or baseline.name == self.baseline) and not _is_stranded(audit)
        wants_own_score = self.choices.draws_unchanged or not self.choices.baseline
        return self.choices.baseline in (None, baseline) and not (wants_own_score and design.skips_unchanged)

    def fewest(self, audit: Audit) -> int:
        """The size below which it settles nothing."""
        workload = sampling_actions.workload_of(audit)
        policy_size = self.check_size and math.ceil(self.check_size * self._sides / len(audit.frame.run_ids))
        return min(workload.largest, policy_size or sample_size.smallest_with_an_interval(workload.strata))

    @property
    def _sides(self) -> int:
        return 2 if self.choices.baseline else 1


def _is_stranded(audit: Audit) -> bool:
    """It is open, but too many of its gradings will never come, as when a case was erased."""
    awaited = sources.slots_of(audit).filter(state__in=[Slot.State.OPEN, Slot.State.HELD])
    return not (audit.closed_at or awaited.exists()) and is_incomplete(Evidence(audit).analysis.main.strata)


@dataclass(frozen=True)
class _Pairs:
    """Of `all` that a run has with its `baseline`, so many are `scored` on both sides, and `changed`."""

    baseline: Run
    all: int
    scored: int
    changed: int

    @classmethod
    def of(cls, gated: GatedRun, judge: Judge | None) -> "_Pairs | None":
        """`None` unless there are changed pairs, and clinicians could grade them."""
        try:
            baseline = gated.baseline
        except Lacking:
            return None
        if baseline.run.is_erased or (judge and not baseline.run.judges.contains(judge)):
            return None
        absent = {(one.case.key, one.number) for run in (gated, baseline) for one in run.absent_under(judge)}
        pairs: set[Key] = set(gated.audited.pairs_with(baseline.audited))
        changed = gated.audited.changed_from(baseline.audited) - absent
        found = cls(baseline.run, len(pairs), len(pairs - absent), len(changed))
        return found if changed and found.scored >= ENOUGH * found.all else None


def as_one_stratum(choices: Choices) -> Choices:
    """Every stratum takes five answers, so a small draw has only one."""
    return replace(choices, rules=[_("Drawn at random") + ":"])


def wanted_by(decision: Decision, judge: Judge | None) -> Wanted | None:
    """`None` if no grading could change it. `judge` is the one that the audit would have."""
    gated, policy, open_keys = decision.gated, decision.gate.policy, _open_keys(decision)
    if decision.rests_on == Basis.JUDGE:
        open_keys = {key for key in open_keys if key.startswith("agreement:")}
    if decision.outcome != Outcome.NOT_ENOUGH_EVIDENCE or not open_keys or any(obstacles(decision, judge)):
        return None
    alone, pairs = Wanted(ALONE, ENOUGH * len(gated.expected)), _Pairs.of(gated, judge)
    # New cases have no partner, and if they are many the pairs cannot stand for the run.
    whole_pairs = pairs if pairs and pairs.scored >= alone.least_rows else None
    if policy.validation and "blind_check" in open_keys:
        return _blind_check(gated, policy.validation.blind_check, whole_pairs, alone.least_rows)
    # The run's own answers are half the work of pairs, and a validation serves later releases.
    if pairs is None or decision.rests_on == Basis.JUDGE or _could_validate(decision):
        return alone
    paired = replace(ALONE, baseline=pairs.baseline)
    if decision.needs_own_score and whole_pairs:
        return Wanted(replace(paired, draws_unchanged=True), alone.least_rows)
    if decision.needs_own_score and open_keys != {BASELINE}:
        return alone
    return Wanted(paired, ENOUGH * pairs.all)


def _blind_check(gated: GatedRun, size: int, pairs: _Pairs | None, least_rows: Fraction) -> Wanted:
    # When most answers are the baseline's own, only the others can hold a new error of the judge's.
    has_erased = gated.run.answers.filter(case__erased_at__isnull=False).exists()
    if pairs and pairs.changed <= pairs.scored / 2 and not has_erased:
        choices, size = replace(ALONE, baseline=pairs.baseline), math.ceil(size / 2)
    else:
        choices = ALONE
    return Wanted(as_one_stratum(choices), least_rows, size, gated.policy.baseline)


def _could_validate(decision: Decision) -> bool:
    """Whether more of this run's answers could still validate the gate's judge."""
    policy, sample = decision.gate.policy, decision.gated.audited.sample
    if policy.validation is None or decision.rests_on != Basis.CLINICIANS:
        return False
    is_all_graded = sample and sample.is_complete and sample.audit.size == len(sample.audit.rows)
    return not (is_all_graded or Validation.of(decision.run.project, policy).is_ruled_out)


def audit_for(release: Release, wanted: Wanted) -> Audit | None:
    """The latest of the run's audits that would do, whoever drew it. An open one comes first."""
    audits = Audit.objects.filter(frame__run=release.run).select_related("frame").order_by("number")
    suited = [audit for audit in audits if wanted.is_met_by(audit, release.judge)]
    return max(suited, key=lambda audit: (audit.closed_at is None, audit.number), default=None)
