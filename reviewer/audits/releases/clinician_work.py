"""Spending a release's minutes: on the audit or blind check that it lacks, and on suspected failures."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.audits import sample_size
from benchmark.audits.sampling import Allocation
from benchmark.gates.policy import Outcome
from reviewer.audits.gates.decisions import Decision, decide
from reviewer.audits.gates.metrics import GatedRun, NoBaseline
from reviewer.audits.gates.validation import Validation
from reviewer.audits.models import Audit, DecisionRecord, Release
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling import plan_text, planner
from reviewer.audits.sampling.choices import Choices
from reviewer.audits.sampling.pace import pace_of
from reviewer.audits.sampling.workload import TooFewMinutes
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.models import MAX_NAME, Judge
from reviewer.work.models import Slot
from reviewer.work.routing import router

ASKED = EventType("release.asked", gettext_lazy("Clinicians' work for a release asked for"))
USUAL_MINUTES = 60
Basis = DecisionRecord.Basis


@dataclass(frozen=True)
class Wanted:
    """The audit that a decision lacks. If it is a blind check, `check_size` counts its answers or pairs."""

    choices: Choices
    check_size: int | None = None

    def is_met_by(self, audit: Audit, judge: Judge | None) -> bool:
        design = audit.frame.design
        has_judge = judge is None or str(judge.id) in design.judges
        if self.check_size:
            return has_judge and design.is_sample
        is_alike = audit.frame.baseline == self.choices.baseline or not self.choices.baseline
        gives_own_score = (
            self.choices.baseline and not self.choices.draws_unchanged
        ) or not design.skips_unchanged
        return bool(has_judge and design.is_sample and is_alike and gives_own_score)

    def fewest(self, audit: Audit) -> int:
        """The size below which it settles nothing."""
        workload = sampling_actions.workload_of(audit)
        policy_size = self.check_size and math.ceil(self.check_size * self._sides / len(audit.frame.run_ids))
        return min(workload.largest, policy_size or sample_size.smallest_with_an_interval(workload.strata))

    @property
    def _sides(self) -> int:
        return 2 if self.choices.baseline else 1


def _as_one_stratum(choices: Choices) -> Choices:
    """Every stratum takes five answers, so a small draw has only one."""
    return replace(choices, rules=[_("Drawn at random") + ":"])


def wanted_by(decision: Decision) -> Wanted | None:
    """`None` if no grading could change it."""
    open_keys = {
        one.key
        for one in decision.requirements
        if one.outcome == Outcome.NOT_ENOUGH_EVIDENCE and not one.position
    }
    open_keys.discard("serious_failures")
    if decision.rests_on == Basis.JUDGE:
        open_keys = {key for key in open_keys if key.startswith("agreement:")}
    if decision.outcome != Outcome.NOT_ENOUGH_EVIDENCE or not open_keys:
        return None
    policy, alone = decision.gate.policy, Choices(allocation=Allocation.PRECISION)
    gated, paired, changed, pairs = GatedRun(decision.run, policy), alone, 0, 0
    with suppress(NoBaseline):
        baseline = gated.baseline
        pairs, changed = (
            len(gated.audited.pairs_with(baseline.audited)),
            len(gated.audited.changed_from(baseline.audited)),
        )
        paired = replace(alone, baseline=baseline.run) if changed else alone
    if policy.validation and decision.rests_on == Basis.VALIDATED_JUDGE:
        if "blind_check" not in open_keys:
            return Wanted(replace(paired, draws_unchanged=decision.needs_own_score))
        # When most answers are the baseline's own, only the others can hold a new error of the judge's.
        if 0 < changed <= pairs / 2:
            return Wanted(_as_one_stratum(paired), math.ceil(policy.validation.blind_check / 2))
        return Wanted(_as_one_stratum(alone), policy.validation.blind_check)
    can_validate = (
        policy.validation
        and decision.rests_on != Basis.OVERTURNED
        and not Validation.of(decision.run.project, policy).is_ruled_out
    )
    if (
        can_validate or decision.rests_on == Basis.JUDGE
    ):  # half the work of pairs, and it serves later releases
        return Wanted(alone)
    return Wanted(replace(paired, draws_unchanged=decision.needs_own_score))


def audit_for(release: Release, wanted: Wanted) -> Audit | None:
    """The latest of the run's audits that would do, whoever drew it. An open one comes first."""
    audits = Audit.objects.filter(frame__run=release.run).select_related("frame").order_by("number")
    suited = [audit for audit in audits if wanted.is_met_by(audit, release.judge)]
    return max(suited, key=lambda audit: (audit.closed_at is None, audit.number), default=None)


def ask(release: Release, by: Member) -> None:
    """Nothing is asked of a release that has passed or failed, or twice for the same minutes."""
    if not release.run.answers.exists():
        raise Refused(_("No answer came back, so there is nothing to check."))
    decision = decide(release.gate, release.run, by)
    if decision.outcome == Outcome.NOT_ENOUGH_EVIDENCE:
        _spend(release, wanted_by(decision), by)
        router.route(release.run.project)


@action
def _spend(release: Release, wanted: Wanted | None, by: Member) -> None:
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=release)
    release.refresh_from_db()
    run, heavy = release.run, release.gate.policy.suspected_from
    each = pace_of(run.project, [run]).minutes
    minutes = USUAL_MINUTES if release.minutes is None else release.minutes
    left, suspects = max(0, minutes - release.asked_minutes), len(failures.to_send(run, heavy))
    # One confirmed failure settles a release, so suspects get up to half of the time before any is drawn.
    set_aside = each * min(suspects, math.floor(left / 2 / each))
    has_more = release.planned_minutes is not None and minutes > release.planned_minutes
    gradings = _draw(release, wanted, left - set_aside, each, has_more, by) if wanted else 0
    room = math.floor(max(set_aside, left - gradings * each) / each + 1e-9)
    rulings = failures.send_suspects(run=run, heavy=heavy, most=room, by=by) if suspects and room else 0
    release.planned_minutes = max(minutes, release.planned_minutes or 0)
    release.asked_minutes += (gradings + rulings) * each
    release.save(update_fields=["planned_minutes", "asked_minutes", "notes"])
    if gradings or rulings:
        ASKED.log(by, release.id, minutes=minutes, gradings=gradings, rulings=rulings)


def _draw(release: Release, wanted: Wanted, minutes: float, each: float, has_more: bool, by: Member) -> int:
    """Returns how many gradings it asked for. Every wave is a look, so one follows only on more minutes."""
    audit = audit_for(release, wanted)
    if audit and not has_more:
        return 0
    if audit is None or audit.closed_at:
        audit = _new_audit(release, wanted, minutes, by)
        return _count_slots(audit) if audit else 0
    workload, before, size = (
        sampling_actions.workload_of(audit),
        _count_slots(audit),
        audit.drawn.filter(side=0).count(),
    )
    larger = workload.size_for(minutes + workload.gradings(size) * each, each) or size
    sampling_actions.top_up(audit=audit, size=max(size, larger), by=by)
    release.notes = []
    return _count_slots(audit) - before


def _new_audit(release: Release, wanted: Wanted, minutes: float, by: Member) -> Audit | None:
    run, judges = release.run, [release.judge] if release.judge else []
    # With no minutes given, a blind check is as large as the policy asks.
    size = wanted.check_size if release.minutes is None else None
    for choices in (wanted.choices, _as_one_stratum(wanted.choices)):
        with suppress(TooFewMinutes):
            plan = None if wanted.check_size else planner.plan_for_minutes(run, judges, minutes, choices)
            drawn = sampling_actions.draw_audit(
                name=_free_name(release),
                run=run,
                judges=judges,
                size=size,
                minutes=minutes,
                choices=choices,
                by=by,
            )
            release.notes = plan_text.as_sentences(plan, run.project) if plan else []
            return drawn.audit
    return None


def _count_slots(audit: Audit) -> int:
    return Slot.objects.filter(subject__in=audit.drawn.values("id")).count()


def _free_name(release: Release) -> str:
    taken = set(Audit.objects.filter(project=release.project_id).values_list("name", flat=True))
    stem = release.run.name[: MAX_NAME - 10].strip()
    return next(
        name for name in (stem, *(f"{stem} ({n})" for n in range(2, len(taken) + 3))) if name not in taken
    )
