"""What an undecided release still needs, and from whom."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.audits import sample_size
from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.gates.policy import Outcome
from reviewer.audits.gates.decisions import Decision
from reviewer.audits.kinds import REGRADE, RULE
from reviewer.audits.models import Audit, DecisionRecord, Referral, Release, Selection
from reviewer.audits.releases import clinician_work, lacking
from reviewer.audits.releases.lacking import Wanted
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling import planner
from reviewer.audits.sampling.pace import pace_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.projects.permissions import name_for
from reviewer.runs.repeats import with_repeats
from reviewer.work.models import Assignment, Slot
from reviewer.work.routing.shortages import shortages


@dataclass(frozen=True)
class Need:
    """`minutes` are clinicians', where that is what it takes."""

    who: str
    what: str
    minutes: int | None = None


def open_work(release: Release) -> QuerySet[Slot]:
    selections = Selection.objects.filter(audit__frame__run=release.run)
    referrals = Referral.objects.filter(answer__in=with_repeats(release.run.answers.all()), audit=None)
    about = Q(subject__in=selections.values("id")) | Q(subject__in=referrals.values("id"))
    return Slot.objects.filter(about, state__in=[Slot.State.OPEN, Slot.State.HELD])


def needs_of(release: Release, decision: Decision, reader: Member) -> list[Need]:
    if decision.outcome != Outcome.NOT_ENOUGH_EVIDENCE:
        return []
    each, slots = pace_of(release.run.project, [release.run]).minutes, open_work(release)
    found = [Need(_("An auditor"), obstacle) for obstacle in lacking.obstacles(decision, release.judge)]
    found += [Need(_("A manager"), lack) for lack in _more_cases(decision)]
    found += [*_from_clinicians(slots, each, reader), *_more_minutes(release, decision, each, slots)]
    unsigned = (one for one in decision.requirements if one.position and one.outcome != Outcome.PASS)
    found += [
        Need(_("An auditor"), _("Sign off: %(check)s.") % {"check": one.label.rstrip(".")})
        for one in unsigned
    ]
    if not found:  # so it lacks cases, or the like
        reasons = (one.reason for one in decision.requirements if one.outcome != Outcome.PASS)
        found = [Need(_("An auditor"), reason) for reason in dict.fromkeys(reasons)]
    return found


def _more_cases(decision: Decision) -> Iterator[str]:
    """Said beside any other need, so that nobody grades such a run in the hope of a pass."""
    size = len(decision.gated.expected)
    lacks_audit = any(one.key == "evidence" and one.outcome != Outcome.PASS for one in decision.requirements)
    if lacks_audit and decision.rests_on != DecisionRecord.Basis.JUDGE and 0 < size < MINIMUM_GRADED:
        message = _(
            "Add cases, or ask for more answers to each. This run has only %(n)d answers, and a pass on"
            " clinicians' scores needs %(least)d."
        )
        yield message % {"n": size, "least": MINIMUM_GRADED}


def _work(kind: str, count: int, each: float) -> tuple[str, int]:
    message = (
        ngettext(
            "Grade %(n)d answer (about %(minutes)d min).",
            "Grade %(n)d answers (about %(minutes)d min).",
            count,
        )
        if kind == REGRADE.key
        else ngettext(
            "Rule on %(n)d suspected serious failure (about %(minutes)d min).",
            "Rule on %(n)d suspected serious failures (about %(minutes)d min).",
            count,
        )
    )
    minutes = math.ceil(count * each)
    return message % {"n": count, "minutes": minutes}, minutes


def _from_clinicians(slots: QuerySet[Slot], each: float, reader: Member) -> Iterator[Need]:
    held = Assignment.objects.filter(slot__in=slots, state=Assignment.State.HELD).select_related(
        "member__user"
    )
    counts = Counter((name_for(reader, one.member), one.kind) for one in held.defer("content"))
    for (name, kind), count in sorted(counts.items()):
        yield Need(name, *_work(kind, count, each))
    waiting = Counter(slots.filter(state=Slot.State.OPEN).values_list("kind", flat=True))
    for kind, count in sorted(waiting.items()):
        yield Need(
            _("The next free adjudicator") if kind == RULE.key else _("The next free expert"),
            *_work(kind, count, each),
        )
    for shortage in shortages(reader.project) if waiting else ():
        if shortage.cause.about_answers:
            yield Need(_("A manager"), shortage.sentence)


def _more_minutes(release: Release, decision: Decision, each: float, slots: QuerySet[Slot]) -> Iterator[Need]:
    """Work that has not been asked for yet."""
    suspects = len(failures.to_send(release.run, release.gate.policy.suspected_from))
    wanted = lacking.wanted_by(decision, release.judge)
    audit = lacking.audit_for(release, wanted) if wanted else None
    short = _gradings_short(release, wanted, audit) if wanted else 0
    if suspects or short:
        gradings = (
            _("%(n)d more gradings for the blind check")
            if wanted and wanted.check_size
            else _("%(n)d more gradings, the fewest that give a score with an interval")
        )
        purposes = (_("%(n)d suspected serious failures"), suspects), (gradings, short)
        total = math.ceil(release.asked_minutes + (suspects + short) * each)
        is_closed = bool(short and audit and audit.closed_at)
        if is_closed:  # another is drawn only for more minutes than it had
            total = max(total, math.floor(release.planned_minutes or 0) + 1)
        message = (
            _("Give the release at least %(total)d clinician minutes in all, to cover: %(what)s.")
            if is_closed or total > clinician_work.minutes_of(release)
            else _("Run the release's check again. The minutes that it has left cover: %(what)s.")
        )
        what = "; ".join(purpose % {"n": count} for purpose, count in purposes if count)
        yield Need(
            _("An auditor"), message % {"total": total, "what": what}, math.ceil((suspects + short) * each)
        )
    elif wanted and not slots.filter(kind=REGRADE.key).exists() and _can_grow(audit, decision):
        yield Need(
            _("An auditor"),
            _(
                "Give the release more clinician minutes. The grades so far show neither a pass nor a fail,"
                " and it takes four times as many to halve an interval's width."
            ),
        )


def _gradings_short(release: Release, wanted: Wanted, audit: Audit | None) -> int:
    """Beyond those that have been asked for, to reach the smallest audit that can settle anything."""
    if audit and not audit.closed_at:
        workload, size = sampling_actions.workload_of(audit), audit.drawn.filter(side=0).count()
        return max(0, workload.gradings(max(size, wanted.fewest(audit))) - workload.gradings(size))
    try:
        workload = planner.workload_for(release.run, [release.judge] if release.judge else [], wanted.choices)
    except Refused:  # there is nothing to draw from, which the decision says
        return 0
    fewest = wanted.check_size or sample_size.smallest_with_an_interval(workload.strata)
    return workload.gradings(min(workload.largest, max(workload.smallest, fewest)))


def _can_grow(audit: Audit | None, decision: Decision) -> bool:
    unsure = (one for one in decision.requirements if one.outcome == Outcome.NOT_ENOUGH_EVIDENCE)
    is_too_wide = any(one.figure or one.key == "blind_check" for one in unsure)
    is_whole = audit and audit.drawn.filter(side=0).count() >= sampling_actions.workload_of(audit).largest
    return is_too_wide and not is_whole
