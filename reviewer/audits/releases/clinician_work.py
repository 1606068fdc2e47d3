"""Spending a release's minutes: on the audit or blind check that it lacks, and on suspected failures."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.gates.policy import Outcome
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import Audit, Release
from reviewer.audits.releases.lacking import Wanted, as_one_stratum, audit_for, wanted_by
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling import plan_text, planner
from reviewer.audits.sampling.pace import pace_of
from reviewer.audits.sampling.workload import TooFewMinutes
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes, plan_then_store
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import require
from reviewer.runs.models import MAX_NAME
from reviewer.work.models import Slot
from reviewer.work.routing import router

ASKED = EventType("release.asked", gettext_lazy("Clinicians' work for a release asked for"))
USUAL_MINUTES = 60
Draw = Callable[[], int]  # to call with the project locked; it returns how many gradings it asked for


def minutes_of(release: Release) -> float:
    return USUAL_MINUTES if release.minutes is None else release.minutes


def ask(release: Release, by: Member) -> None:
    """Nothing is asked of a release that has passed or failed, or twice for the same minutes."""
    if not release.run.answers.exists():
        raise Refused(_("No answer came back, so there is nothing to check."))
    decision = decide(release.gate, release.run, by)
    if decision.outcome == Outcome.NOT_ENOUGH_EVIDENCE:
        plan_then_store(by, partial(_plan_spending, release, wanted_by(decision, release.judge)))
        router.route(release.run.project)


def _plan_spending(release: Release, wanted: Wanted | None, changes: Changes, by: Member) -> None:
    require(by, Role.AUDITOR, on=release)
    release.refresh_from_db()
    run, heavy = release.run, release.gate.policy.suspected_from
    each = pace_of(run.project, [run]).minutes
    minutes = minutes_of(release)
    left, suspects = max(0, minutes - release.asked_minutes), len(failures.to_send(run, heavy))
    # One confirmed failure settles a release, so suspects get up to half of the time before any is drawn.
    set_aside = each * min(suspects, math.floor(left / 2 / each))
    has_more = release.planned_minutes is not None and (release.minutes or 0) > release.planned_minutes
    draw = _plan_draw(changes, release, wanted, left - set_aside, each, has_more, by) if wanted else None

    def spend() -> None:
        gradings = draw() if draw else 0
        room = math.floor(max(set_aside, left - gradings * each) / each + 1e-9)
        rulings = failures.send_suspects(run=run, heavy=heavy, most=room, by=by) if suspects and room else 0
        release.asked_minutes += (gradings + rulings) * each
        release.planned_minutes = max(release.minutes or 0, release.planned_minutes or 0)
        release.save(update_fields=["planned_minutes", "asked_minutes", "notes"])
        if gradings or rulings:
            ASKED.log(by, release.id, minutes=minutes, gradings=gradings, rulings=rulings)

    changes.then(spend)


def _plan_draw(
    changes: Changes,
    release: Release,
    wanted: Wanted,
    minutes: float,
    each: float,
    has_more: bool,
    by: Member,
) -> Draw | None:
    """Every wave is a look. So one follows only on more minutes, or to reach a size that can decide."""
    audit = audit_for(release, wanted)
    if audit and audit.closed_at and not has_more:
        return None
    if audit is None or audit.closed_at:
        return _plan_audit(changes, release, wanted, minutes, by)
    workload, size = sampling_actions.workload_of(audit), audit.drawn.filter(side=0).count()
    larger = workload.size_for(minutes + workload.gradings(size) * each, each) or size
    if not has_more:
        larger = wanted.fewest(audit) if wanted.fewest(audit) <= larger else size
    if larger <= size:
        return None
    release.notes = []
    return partial(_top_up, audit, larger, by)


def _top_up(audit: Audit, size: int, by: Member) -> int:
    before = _count_slots(audit)
    sampling_actions.top_up(audit=audit, size=size, by=by)
    return _count_slots(audit) - before


def _plan_audit(
    changes: Changes, release: Release, wanted: Wanted, minutes: float, by: Member
) -> Draw | None:
    run, judges = release.run, [release.judge] if release.judge else []
    # With no minutes given, a blind check is as large as the policy asks.
    asked = wanted.check_size if release.minutes is None else None
    for choices in (wanted.choices, as_one_stratum(wanted.choices)):
        with suppress(TooFewMinutes):
            plan = None if wanted.check_size else planner.plan_for_minutes(run, judges, minutes, choices)
            designed = sampling_actions.design_audit(by.project, _free_name(release), run, judges, choices)
            size = sampling_actions.size_for(designed, minutes, by) if asked is None else asked
            sampling_actions.add_design(changes, designed, by)
            release.notes = plan_text.as_sentences(plan, run.project) if plan else []
            sampling_actions.add_wave(changes, designed.audit, designed.strata, size, by)
            return partial(_count_slots, designed.audit)
    return None


def _count_slots(audit: Audit) -> int:
    return Slot.objects.filter(subject__in=audit.drawn.values("id")).count()


def _free_name(release: Release) -> str:
    taken = set(Audit.objects.filter(project=release.project_id).values_list("name", flat=True))
    stem = release.run.name[: MAX_NAME - 10].strip()
    return next(
        name for name in (stem, *(f"{stem} ({n})" for n in range(2, len(taken) + 3))) if name not in taken
    )
