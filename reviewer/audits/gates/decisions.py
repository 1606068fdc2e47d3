"""A gate applied to a run: each requirement's outcome, with its reason."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.gates.audit_measures import Sample
from benchmark.gates.judge_measures import Lacking, Measured
from benchmark.gates.policy import Outcome, at_least, overall
from benchmark.scores.scoring import Scoring
from benchmark.stats import ranges
from benchmark.stats.intervals import ALPHA, Figure
from reviewer.audits.gates import cautions as gate_cautions
from reviewer.audits.gates import evidence_gaps
from reviewer.audits.gates.limits import BASELINE, Limit, limits_of
from reviewer.audits.gates.metrics import GatedRun
from reviewer.audits.models import Audit, DecisionRecord, Gate, Grading, SignOff
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, name_for
from reviewer.projects.web.formatting import percent, shown
from reviewer.runs.models import Judge, Run

DECIDED = EventType("gate.decided", gettext_lazy("Gate's decision recorded"))
OUTCOMES = {
    Outcome.PASS: gettext_lazy("Pass"),
    Outcome.FAIL: gettext_lazy("Fail"),
    Outcome.NOT_ENOUGH_EVIDENCE: gettext_lazy("Not enough evidence"),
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
    """`confidence` is that of its intervals."""

    gate: Gate
    run: Run
    requirements: list[Requirement]
    audit: Audit | None
    locked_first: bool
    cautions: list[str]
    confidence: float
    judge: Judge | None
    lacks_answers: bool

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
            "confidence": self.confidence,
            "records": [
                {
                    "at": record.at.isoformat(),
                    "outcome": record.outcome,
                    "audit": record.audit and record.audit.name,
                    "confidence": record.confidence,
                    "requirements": record.requirements,
                    "cautions": record.cautions,
                }
                for record in records_of(self.gate, self.run)
            ],
        }


def records_of(gate: Gate, run: Run) -> QuerySet[DecisionRecord]:
    """The latest first."""
    return gate.records.filter(run=run).select_related("audit").order_by("-at")


def decide(gate: Gate, run: Run, by: Member) -> Decision:
    """The caller has checked that `by` sees results. An auditor's decision goes on the record."""
    if run.kind.why_no_gate:
        raise Refused(run.kind.why_no_gate)
    if run.reference:
        raise Refused(_("A reference run is not a candidate for release."))
    if gate.is_retired:
        raise Refused(
            _("The gate “%(name)s” has been retired, and decides nothing more.") % {"name": gate.name}
        )
    gated = GatedRun(run, gate.policy)
    measuring, suspects = _Measuring(gated), failures.register(run, gate.policy.heavy_penalty).values()
    requirements = [
        _serious_failures(gated, suspects),
        measuring.evidence(),
        *map(measuring.against, limits_of(gate.project, gate.policy)),
        *_signed(gate, run, by),
    ]
    samples = list({sample.audit.name: sample for sample in measuring.samples}.values())
    audits = [gated.evidence_of(sample).audit for sample in samples]
    for audit in audits:
        sampling_actions.record_look(audit=audit, by=by)
    first = gate_cautions.results_from(run)
    locked_first, looks = not first or gate.locked_at < first, gated.audited.looks if samples else 1
    cautions = [
        *gate_cautions.of_gate(gate, locked_first),
        *gate_cautions.of_rulings(suspects),
        *gate_cautions.of_run(gated),
        *gate_cautions.of_level(looks, measuring.looks_at_change),
        *gate_cautions.of_audits(gated, samples),
    ]
    decision = Decision(
        gate=gate,
        run=run,
        requirements=requirements,
        audit=audits[0] if audits else None,
        locked_first=locked_first,
        cautions=cautions,
        confidence=1 - ALPHA / looks,
        judge=gated.judge,
        lacks_answers=bool(gated.absent),
    )
    if by.has(Role.AUDITOR) and run.answers.exists() and _is_news(decision):
        _record(decision, by)
    return decision


def _is_news(decision: Decision) -> bool:
    """Whether an outcome, a figure, the audit, the level or a pass's cautions differ from the last record."""

    def gist(requirements: Sequence[dict[str, Any]]) -> list[object]:
        return [
            (one["key"], one["outcome"], {k: v and round(v, 9) for k, v in (one["figure"] or {}).items()})
            for one in requirements
        ]

    last = records_of(decision.gate, decision.run).first()
    now = decision.audit, decision.confidence, gist([asdict(one) for one in decision.requirements])
    if last is None or (decision.outcome == Outcome.PASS and last.cautions != decision.cautions):
        return True
    return (last.audit, last.confidence, gist(last.requirements)) != now


@action
def _record(decision: Decision, by: Member) -> None:
    lock_project(by.project_id)
    if not _is_news(decision):  # someone else has just recorded it
        return
    # A signer's name and evidence stay in the sign-off, where erasure reaches them.
    requirements = [asdict(one) | ({"reason": ""} if one.position else {}) for one in decision.requirements]
    record = DecisionRecord.objects.create(
        project_id=by.project_id,
        gate=decision.gate,
        run=decision.run,
        audit=decision.audit,
        outcome=decision.outcome,
        confidence=decision.confidence,
        requirements=requirements,
        cautions=decision.cautions,
        by=by,
    )
    content = [record.outcome, record.confidence, record.requirements, record.cautions]
    DECIDED.log(by, record.id, content=content, gate=record.gate_id, run=record.run_id, audit=record.audit_id)


def _serious_failures(gated: GatedRun, suspects: Collection[failures.Suspect]) -> Requirement:
    states = Counter(suspect.state for suspect in suspects)
    counts = {
        "confirmed": states[failures.State.CONFIRMED],
        "waiting": states[failures.State.WAITING] + states[failures.State.UNSENT],
        "dismissed": states[failures.State.DISMISSED],
        "read": Grading.objects.filter(answer__run=gated.run).values("answer").distinct().count(),
        "all": len(gated.expected),
    }
    said = [
        _("Confirmed: %(confirmed)d. Suspected, and awaiting review: %(waiting)d. Dismissed: %(dismissed)d."),
        _("Clinicians graded %(read)d of the run's %(all)d answers."),
    ]
    reason = " ".join(sentence % counts for sentence in said)
    label = _("No serious failure")
    if erased := sum(suspect.is_unreviewable for suspect in suspects):
        message = _(
            "Erased before anyone could review them: %(n)d. So this run cannot pass, and a new one is needed."
        )
        reason += " " + message % {"n": erased}
    if elsewhere := failures.confirmed_in_other_runs(gated.run):
        message = _(
            "It repeats, word for word, an answer that was confirmed as a serious failure in: %(runs)s."
        )
        reason += " " + message % {"runs": ", ".join(f"“{name}”" for name in elsewhere)}
    if counts["confirmed"] or elsewhere or counts["waiting"]:
        outcome = Outcome.FAIL if counts["confirmed"] or elsewhere else Outcome.NOT_ENOUGH_EVIDENCE
        return Requirement("serious_failures", label, outcome, reason)
    rate = gated.audited.sample.failure_rate() if gated.audited.sample else None
    doubt = (
        _(
            "Finding none does not show that there are none: they could be in up to %(rate)s of scored"
            " answers."
        )
        % {"rate": percent(rate)}
        if rate is not None
        else _("With no random sample graded, nothing shows how rare they are.")
    )
    return Requirement("serious_failures", label, Outcome.PASS, f"{reason} {doubt}")


class _Measuring:
    """Applies a policy's limits, and notes the `samples` that they drew on. The run's own comes first."""

    def __init__(self, gated: GatedRun) -> None:
        self.gated, self.by_clinicians = gated, gated.policy.basis == "clinicians"
        uses_audit = self.by_clinicians or gated.policy.agreement
        self.samples: list[Sample] = [gated.audited.sample] if uses_audit and gated.audited.sample else []
        self.looks_at_change = 1

    def _lacking(self, key: str, label: str, lack: Lacking) -> Requirement:
        return Requirement(key, label, Outcome.NOT_ENOUGH_EVIDENCE, evidence_gaps.explained(lack, self.gated))

    def evidence(self) -> Requirement:
        gated = self.gated
        label = _("A finished audit") if self.by_clinicians else _("Scores for the whole run")
        try:
            if self.by_clinicians:
                sample = gated.audited.finished()
                strata = sample.estimates.strata
                reason = _("The audit “%(name)s” has %(n)d of its %(all)d planned gradings.") % {
                    "name": sample.audit.name,
                    "n": sum(stratum.received for stratum in strata),
                    "all": sum(stratum.planned for stratum in strata),
                }
            else:
                reason = _(
                    "The judge “%(judge)s” scored %(n)d answers. No clinician's grade enters these scores."
                ) % {"judge": gated.policy.judge, "n": len(gated.judged_by(gated.judge).scored())}
        except Lacking as lack:
            return self._lacking("evidence", label, lack)
        return Requirement("evidence", label, Outcome.PASS, reason)

    def _figure(self, limit: Limit) -> tuple[Figure, str]:
        """With a sentence on any allowance that it makes for leniency."""
        gated = self.gated
        if limit.metric:
            return gated.agreement(limit.metric), ""
        if limit.key != BASELINE:
            measured = gated.measure(limit.part)
            return measured.figure(gated.audited.alpha if self.by_clinicians else ALPHA), _leniency(measured)
        if not self.by_clinicians:
            return gated.judged_change().figure(), ""
        change = gated.audited_change()
        self.samples += change.samples
        self.looks_at_change = change.looks
        return change.measured.figure(ALPHA / change.looks), ""

    def _in_range(self, figure: Figure, limit: Limit) -> Figure:
        """What an axis can be depends on the rubrics, so its unit alone cannot say."""
        if not limit.part.axis:
            return figure
        inside = [one.blank for one in self.gated.expected.values() if limit.part.holds(one.blank.attributes)]
        return ranges.ranged(
            figure, ranges.of_axis(inside, limit.part.axis, Scoring(self.gated.run.project.scoring))
        )

    def against(self, limit: Limit) -> Requirement:
        try:
            figure, allowance = self._figure(limit)
        except Lacking as lack:
            return self._lacking(limit.key, limit.label, lack)
        outcome, text = at_least(figure, limit.minimum), shown(self._in_range(figure, limit), limit.unit)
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
        return Requirement(limit.key, limit.label, outcome, f"{reason} {allowance}".strip(), figure)


def _leniency(measured: Measured) -> str:
    if measured.assumed_leniency:
        message = _(
            "Part of the panel graded most of these cases, and too little else to show how lenient they"
            " are. So the interval is %(n).1f points wider on each side. A second reader for these cases"
            " would narrow it."
        )
        return message % {"n": 100 * measured.assumed_leniency}
    if measured.leniency:
        return _(
            "Part of the panel graded most of these cases, so the interval allows for how lenient they were"
            " on cases that colleagues graded too."
        )
    return ""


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
