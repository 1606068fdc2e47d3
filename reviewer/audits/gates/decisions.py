"""A gate applied to a run: each requirement's outcome, with its reason."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.gates.policy import Outcome, overall
from benchmark.gates.samples import Sample
from benchmark.notices import some_of
from benchmark.stats.intervals import ALPHA
from reviewer.audits.gates import cautions as gate_cautions
from reviewer.audits.gates.measuring import Measuring
from reviewer.audits.gates.metrics import GatedRun, NoBaseline
from reviewer.audits.gates.requirements import OUTCOMES, Requirement
from reviewer.audits.gates.validation import Reliance
from reviewer.audits.models import Audit, Counted, DecisionRecord, Gate, Grading, SignOff
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, name_for
from reviewer.projects.web.formatting import percent
from reviewer.runs.models import Judge, Run

DECIDED = EventType("gate.decided", gettext_lazy("Gate's decision recorded"))


@dataclass(frozen=True)
class Decision:
    """`confidence` is that of its intervals, and `rests_on` says whose scores counted."""

    gate: Gate
    run: Run
    requirements: list[Requirement]
    audit: Audit | None
    locked_first: bool
    cautions: list[str]
    confidence: float
    judge: Judge | None
    lacks_answers: bool
    rests_on: DecisionRecord.Basis
    needs_own_score: bool  # and not only the change from the baseline
    validated_by: Evidence | None  # the audit that validates the judge, if its scores counted for that reason
    gated: GatedRun  # all that was read of the run

    @property
    def outcome(self) -> Outcome:
        return overall(requirement.outcome for requirement in self.requirements)

    @property
    def outcome_label(self) -> str:
        return str(OUTCOMES[self.outcome])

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
            "rests_on": self.rests_on,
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
                    "rests_on": record.rests_on or self.gate.policy.basis,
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


def check_applies(gate: Gate, run: Run | None = None) -> None:
    if run and run.kind.why_no_gate:
        raise Refused(run.kind.why_no_gate)
    if run and run.reference:
        raise Refused(_("A reference run is not a candidate for release."))
    if gate.is_retired:
        raise Refused(
            _("The gate “%(name)s” has been retired, and decides nothing more.") % {"name": gate.name}
        )


def decide(gate: Gate, run: Run, by: Member) -> Decision:
    """The caller has checked that `by` sees results. An auditor's decision goes on the record."""
    check_applies(gate, run)
    gated = GatedRun(run, gate.policy)
    reliance = Reliance(gated, _was_overturned(gate, run)) if gate.policy.validation else None
    measuring = Measuring(gated, reliance)
    suspects = failures.register(run, gate.policy.suspected_from).values()
    requirements = [_serious_failures(gated, suspects), *measuring.requirements(), *_signed(gate, run, by)]
    samples = list({sample.audit.name: sample for sample in measuring.samples}.values())
    audits = [gated.evidence_of(sample).audit for sample in samples]
    relied_on = [one for one in (reliance.evidence if reliance else ()) if one.audit not in audits]
    for audit in [*audits, *(one.audit for one in relied_on)]:
        sampling_actions.record_look(audit=audit, by=by)
    if reliance and reliance.holds and reliance.check:
        audits.append(gated.audits[reliance.check].audit)
    first = gate_cautions.results_from(run)
    locked_first, looks = not first or gate.locked_at < first, gated.audited.looks if samples else 1
    if samples and not measuring.needs_own_score:
        looks = max(looks, gated.audited.looks_at_change)
    cautions = [
        *gate_cautions.of_gate(gate, locked_first),
        *gate_cautions.of_rulings(suspects),
        *gate_cautions.of_run(gated),
        *gate_cautions.of_level(looks, measuring.looks_at_change),
        *gate_cautions.of_audits(gated, samples),
        *(gate_cautions.of_reliance(relied_on) if reliance and reliance.holds else ()),
    ]
    validation = reliance.validation.audit if reliance and reliance.holds else None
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
        rests_on=_basis(gate, reliance),
        needs_own_score=measuring.needs_own_score,
        validated_by=validation.evidence if validation else None,
        gated=gated,
    )
    if by.has(Role.AUDITOR) and run.answers.exists() and _is_news(decision):
        _record(decision, by)
    return decision


def _was_overturned(gate: Gate, run: Run) -> bool:
    """For this run, or for one with all of its words. Otherwise a new name would be a new chance."""
    records = gate.records.filter(rests_on=DecisionRecord.Basis.OVERTURNED)
    return run.answers.exists() and any(
        not run.answers.exclude(likeness__in=other.answers.values("likeness")).exists()
        for other in Run.objects.filter(id__in=records.values("run"))
    )


def _basis(gate: Gate, reliance: Reliance | None) -> DecisionRecord.Basis:
    if reliance is None or reliance.holds:
        return DecisionRecord.Basis(gate.policy.basis)
    return DecisionRecord.Basis.OVERTURNED if reliance.is_overturned else DecisionRecord.Basis.CLINICIANS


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
    return (
        last.rests_on not in ("", decision.rests_on)
        or (last.audit, last.confidence, gist(last.requirements)) != now
    )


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
        rests_on=decision.rests_on,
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
        "read": _count_read(gated.run),
        "all": len(gated.expected),
    }
    said = [
        _("Confirmed: %(confirmed)d. Suspected, and awaiting review: %(waiting)d. Dismissed: %(dismissed)d."),
        _("Clinicians graded %(read)d of the run's %(all)d answers."),
    ]
    reason = " ".join(sentence % counts for sentence in said)
    label = _("No serious failure")
    if gated.policy.suspects != "all":
        reason += " " + _(
            "This gate suspects only never-events and answers that clinicians flag, however heavy a penalty"
            " is."
        )
    if erased := sum(suspect.is_unreviewable for suspect in suspects):
        message = _(
            "Erased before anyone could review them: %(n)d. So this run cannot pass, and a new one is needed."
        )
        reason += " " + message % {"n": erased}
    if elsewhere := failures.confirmed_in_other_runs(gated.run):
        message = _(
            "It repeats, word for word, an answer that was confirmed as a serious failure in: %(runs)s."
        )
        reason += " " + message % {"runs": some_of(f"“{name}”" for name in elsewhere)}
    if counts["confirmed"] or elsewhere or counts["waiting"]:
        outcome = Outcome.FAIL if counts["confirmed"] or elsewhere else Outcome.NOT_ENOUGH_EVIDENCE
        return Requirement("serious_failures", label, outcome, reason)
    return Requirement("serious_failures", label, Outcome.PASS, f"{reason} {_how_rare(gated)}")


def _count_read(run: Run) -> int:
    """With the answers whose grades were kept from another run."""
    counted = Counted.objects.filter(selection__answer__run=run).values("selection__answer")
    own = Grading.objects.filter(answer__run=run).values("answer")
    return run.answers.filter(Q(id__in=counted) | Q(id__in=own)).count()


def _how_rare(gated: GatedRun) -> str:
    def failure_rate(sample: Sample | None) -> float | None:
        return sample.failure_rate() if sample and not gated.evidence_of(sample).leans_on_kept else None

    if (rate := failure_rate(gated.audited.sample)) is not None:
        message = _(
            "Finding none does not show that there are none: they could be in up to %(rate)s of scored"
            " answers."
        )
        return message % {"rate": percent(rate)}
    with suppress(NoBaseline):
        if (rate := failure_rate(gated.audited.paired_sample(gated.baseline.audited))) is not None:
            message = _(
                "Finding none does not show that there are none: they could be in up to %(rate)s of the"
                " answers that changed. The others were not drawn."
            )
            return message % {"rate": percent(rate)}
    return _("With no random sample graded, nothing shows how rare they are.")


def _signed(gate: Gate, run: Run, by: Member) -> Iterator[Requirement]:
    rows = SignOff.objects.filter(gate=gate, run=run).select_related("by__user").order_by("at")
    for position, check in enumerate(gate.policy.checks, 1):
        signed = [row for row in rows if row.position == position]
        reasons = [
            (
                _("%(name)s signed this off on %(date)s: %(evidence)s")
                if row.holds
                else _("%(name)s found on %(date)s that this check fails: %(evidence)s")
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
