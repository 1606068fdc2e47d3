"""A gate applied to a run: each requirement's outcome, with its reason."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from django.db.models import Min, Q
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.figures import ALPHA, Figure
from benchmark.gates import Outcome, at_least, overall
from reviewer.audits import drawing, failures
from reviewer.audits.measures import Audited, Judged, Lacking
from reviewer.audits.models import Audit, Gate, SignOff, Wave
from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Project
from reviewer.projects.permissions import name_for
from reviewer.projects.templatetags.display import shown
from reviewer.runs.models import Run

OUTCOMES = {
    Outcome.PASS: gettext_lazy("Pass"),
    Outcome.FAIL: gettext_lazy("Fail"),
    Outcome.NOT_ENOUGH_EVIDENCE: gettext_lazy("Not enough evidence"),
}
METRICS = {
    "harms_caught": gettext_lazy("Harms that the judge catches"),
    "kappa": gettext_lazy("The judge's agreement beyond chance (kappa)"),
    "macro_f1": gettext_lazy("The judge's macro-F1"),
}


@dataclass(frozen=True)
class Requirement:
    """`key` is stable, for scripts. A check that a person signs has its `position`."""

    key: str
    label: str
    outcome: Outcome
    reason: str
    figure: Figure | None = None
    position: int = 0

    @property
    def outcome_label(self) -> str:
        return str(OUTCOMES[self.outcome])


@dataclass(frozen=True)
class Decision:
    gate: Gate
    run: Run
    requirements: list[Requirement]
    audit: Audit | None
    locked_first: bool
    cautions: list[str]

    @property
    def outcome(self) -> Outcome:
        return overall(requirement.outcome for requirement in self.requirements)

    @property
    def sentence(self) -> str:
        said = {
            Outcome.PASS: _("The run “%(run)s” passes the gate “%(gate)s”."),
            Outcome.FAIL: _("The run “%(run)s” fails the gate “%(gate)s”."),
            Outcome.NOT_ENOUGH_EVIDENCE: _(
                "There is not enough evidence to pass the run “%(run)s” at the gate “%(gate)s”."
            ),
        }
        return said[self.outcome] % {"run": self.run.name, "gate": self.gate.name}

    def as_json(self) -> dict[str, Any]:
        return {
            "gate": self.gate.name,
            "run": self.run.name,
            "outcome": self.outcome,
            "locked_before_results": self.locked_first,
            "audit": self.audit and self.audit.name,
            "requirements": [asdict(requirement) for requirement in self.requirements],
            "cautions": self.cautions,
            "policy": self.gate.terms,
        }


def slice_label(project: Project, name: str) -> str:
    attribute, _sign, value = name.partition("=")
    return taxonomy.label(project, attribute, value) if value else _("All cases")


def results_from(run: Run) -> datetime | None:
    """When anyone could first have known a score. An imported run brings its scores with it."""
    if not run.plan:
        return run.created_at
    judged = run.operations.exclude(judge=None).aggregate(at=Min("started_at"))["at"]
    drawn = Wave.objects.filter(Q(audit__frame__run=run) | Q(audit__frame__baseline=run)).aggregate(
        at=Min("drawn_at")
    )["at"]
    imported = run.created_at if run.judges.filter(settings={}, panel=[]).exists() else None
    return min(filter(None, [judged, drawn, imported]), default=None)


def decide(gate: Gate, run: Run, by: Member) -> Decision:
    """The caller has checked that `by` sees results."""
    if run.script_id:
        raise Refused(_("A gate is decided on next answers, and these are continued conversations."))
    if run.reference:
        raise Refused(_("A reference run is not a candidate for release."))
    policy = gate.policy
    audited = Audited(run, policy.judge)
    basis = audited if policy.basis == "clinicians" else Judged(run, str(policy.judge))
    uses_audit = basis is audited or bool(policy.agreement)
    requirements = [
        _serious_failures(run, policy.heavy_penalty),
        *_measured(gate, basis, audited),
        *_signed(gate, run, by),
    ]
    first, cautions = results_from(run), []
    if first and first <= gate.locked_at:
        cautions.append(
            _(
                "This gate was locked after the run had results, so its limits may have been chosen to"
                " fit them."
            )
        )
    if (others := Gate.objects.filter(project=gate.project_id).count() - 1) > 0:
        cautions.append(_("Other gates in this project: %(n)d.") % {"n": others})
    if (answered := run.answers.values("case").distinct().count()) < run.edition.size:
        cautions.append(
            _("The run answers %(n)d of the edition's %(all)d cases.")
            % {"n": answered, "all": run.edition.size}
        )
    if uses_audit and audited.audit:
        drawing.record_look(audit=audited.audit, by=by)
        if audited.decisions > 1:
            message = _(
                "The run's audits gave %(n)d chances to decide, so these are %(level).1f%% intervals."
            )
            cautions.append(
                message % {"n": audited.decisions, "level": 100 - 100 * ALPHA / audited.decisions}
            )
        if audited.audit.frame.edition_id != audited.audit.frame.run.edition_id:
            cautions.append(_("The run has moved to newer rubrics since it was audited."))
    return Decision(
        gate,
        run,
        requirements,
        audited.audit if uses_audit else None,
        not first or gate.locked_at < first,
        cautions,
    )


def _serious_failures(run: Run, heavy: int) -> Requirement:
    states = Counter(suspect.state for suspect in failures.register(run, heavy).values())
    confirmed, waiting = (
        states[failures.State.CONFIRMED],
        states[failures.State.WAITING] + states[failures.State.UNSENT],
    )
    outcome = Outcome.FAIL if confirmed else Outcome.NOT_ENOUGH_EVIDENCE if waiting else Outcome.PASS
    reason = _(
        "Confirmed: %(confirmed)d. Suspected, and awaiting review: %(waiting)d. Dismissed: %(dismissed)d."
    )
    counts = {"confirmed": confirmed, "waiting": waiting, "dismissed": states[failures.State.DISMISSED]}
    return Requirement("serious_failures", _("No serious failure"), outcome, reason % counts)


@dataclass(frozen=True)
class Limit:
    """A figure that a policy asks for. `measure` takes the basis of the scores, and the run's audit."""

    key: str
    subject: str
    minimum: float
    unit: str
    measure: Callable[[Audited | Judged, Audited], Figure]

    @property
    def label(self) -> str:
        return _("%(subject)s, at least %(value)s") % {
            "subject": self.subject,
            **shown(Figure(self.minimum), self.unit),
        }


def _limits(gate: Gate) -> Iterator[Limit]:
    policy = gate.policy

    def score(name: str) -> Limit:
        subject, parts = (
            _("Score: %(slice)s") % {"slice": slice_label(gate.project, name)},
            name.split("=", 1),
        )
        return Limit(
            f"minimum:{name}",
            subject,
            policy.minimums[name],
            "share",
            lambda basis, _: basis.score(*parts) if parts[1:] else basis.score(),
        )

    def urgency(key: str, acuity: str, subject: str) -> list[Limit]:
        least = getattr(policy, key)
        return (
            []
            if least is None
            else [Limit(key, subject, least, "signed", lambda basis, _: basis.urgency(acuity))]
        )

    def agreement(metric: str, least: float) -> Limit:
        unit = "share" if metric == "harms_caught" else "coefficient"
        return Limit(
            f"agreement:{metric}",
            str(METRICS[metric]),
            least,
            unit,
            lambda _, audited: audited.agreement(metric),
        )

    def change(basis: Audited | Judged, audited: Audited) -> Figure:
        baseline = (
            Run.objects.filter(project=gate.project_id, name=policy.baseline, script=None)
            .exclude(id=basis.run.id)
            .first()
        )
        if baseline is None:
            raise Lacking(_("There is no other run “%(name)s”.") % {"name": policy.baseline})
        return basis.less(baseline)

    yield from map(score, policy.minimums)
    if policy.baseline:
        yield Limit(
            "baseline",
            _("Change from “%(name)s”, in points") % {"name": policy.baseline},
            -policy.allowed_drop,
            "difference",
            change,
        )
    yield from urgency("missed_urgency", "emergent", _("Missed urgency: the urgency axis on emergent cases"))
    yield from urgency(
        "unnecessary_escalation",
        "non_acute",
        _("Unnecessary escalation: the urgency axis on non-acute cases"),
    )
    yield from (agreement(metric, least) for metric, least in policy.agreement.items())


def terms_of(gate: Gate) -> list[str]:
    return [_("No serious failure"), *(limit.label for limit in _limits(gate)), *gate.policy.checks]


def _measured(gate: Gate, basis: Audited | Judged, audited: Audited) -> Iterator[Requirement]:
    try:
        yield Requirement("evidence", _("The run has been scored"), Outcome.PASS, basis.check())
    except Lacking as lack:
        yield Requirement("evidence", _("The run has been scored"), Outcome.NOT_ENOUGH_EVIDENCE, str(lack))
    yield from (_at_least(limit, basis, audited) for limit in _limits(gate))


def _at_least(limit: Limit, basis: Audited | Judged, audited: Audited) -> Requirement:
    key, label = limit.key, limit.label
    try:
        figure = limit.measure(basis, audited)
    except Lacking as lack:
        return Requirement(key, label, Outcome.NOT_ENOUGH_EVIDENCE, str(lack))
    outcome, text = at_least(figure, limit.minimum), shown(figure, limit.unit)
    if figure.value is None:
        reason = _("No graded answer bears on this.")
    elif not text["interval"]:
        reason = _("It is %(value)s, from too few answers, or too alike, for an interval.") % text
    else:
        reason = {
            Outcome.PASS: _("It is %(value)s (%(interval)s). The whole interval is high enough."),
            Outcome.FAIL: _("It is %(value)s (%(interval)s). The whole interval is too low."),
            Outcome.NOT_ENOUGH_EVIDENCE: _(
                "It is %(value)s (%(interval)s). The interval lies on both sides of the limit."
            ),
        }[outcome] % text
    return Requirement(key, label, outcome, reason, figure)


def _signed(gate: Gate, run: Run, by: Member) -> Iterator[Requirement]:
    rows = SignOff.objects.filter(gate=gate, run=run).select_related("by__user").order_by("at")
    for position, check in enumerate(gate.policy.checks, 1):
        signed = [row for row in rows if row.position == position]
        reasons = [
            (
                _("%(name)s signed this off on %(date)s: %(evidence)s")
                if row.holds
                else _("%(name)s found on %(date)s that this does not hold: %(evidence)s")
            )
            % {
                "name": name_for(by, row.by),
                "date": date_format(row.at, "j M Y, H:i e"),
                "evidence": row.evidence,
            }
            for row in reversed(signed)
        ]
        outcome = (
            Outcome.NOT_ENOUGH_EVIDENCE if not signed else Outcome.PASS if signed[-1].holds else Outcome.FAIL
        )
        yield Requirement(
            f"check:{position}",
            check,
            outcome,
            "\n".join(reasons) or _("Nobody has signed this off."),
            position=position,
        )
