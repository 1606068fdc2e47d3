"""What a reader must know beside a gate's decision. It includes every caution of the audits that it used."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from django.db.models import Min, Q
from django.utils.translation import gettext as _

from benchmark.gates.judge_measures import MOST_MISSING
from benchmark.gates.samples import Sample
from benchmark.stats.intervals import ALPHA
from reviewer.audits.gates import evidence_gaps
from reviewer.audits.gates.metrics import GatedRun, NoBaseline
from reviewer.audits.models import Gate, Wave
from reviewer.audits.reports import cautions
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.rulings.failures import State, Suspect
from reviewer.projects import taxonomy
from reviewer.runs.models import Run
from reviewer.runs.reports.cautions import cautions as of_stored_answers
from reviewer.runs.reports.cautions import two_person_share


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


def of_gate(gate: Gate, locked_first: bool) -> Iterator[str]:
    if not locked_first:
        yield _(
            "This gate was locked after the run had results, so its limits may have been chosen to fit them."
        )
    if (others := Gate.objects.filter(project=gate.project_id).count() - 1) > 0:
        yield _("Other gates in this project, retired or not: %(n)d.") % {"n": others}


def of_rulings(suspects: Collection[Suspect]) -> Iterator[str]:
    dismissed = [suspect for suspect in suspects if suspect.state == State.DISMISSED]
    if reversals := sum(any(ruling.failure for ruling in suspect.history) for suspect in dismissed):
        message = _(
            "Serious failures that an adjudicator confirmed, and later corrected to dismissed: %(n)d."
        )
        yield message % {"n": reversals}
    if waived := sum(any(ruling.waived for ruling in suspect.standing) for suspect in dismissed):
        yield _("Suspected failures that were dismissed under a manager's waiver: %(n)d.") % {"n": waived}


def of_run(gated: GatedRun) -> Iterator[str]:
    run = gated.run
    yield from of_stored_answers(run, gated.judge)
    if (answered := run.answers.values("case").distinct().count()) < run.edition.size:
        message = _("The run answers %(n)d of the edition's %(all)d cases.")
        yield message % {"n": answered, "all": run.edition.size}
    if gated.absent:
        message = _(
            "Missing or unscored answers: %(n)d of %(all)d. %(causes)s. To pass, the run must meet each"
            " limit even if these had their lowest possible score."
        )
        facts = {"n": len(gated.absent), "all": len(gated.expected)}
        yield message % {**facts, "causes": evidence_gaps.causes(gated.absent)}
        if struck := _worst_struck(gated):
            yield _("More than a tenth is missing in: %(slices)s.") % {"slices": struck}
    try:
        shared = len(gated.shared_cases) if gated.policy.baseline else len(gated.rubrics)
    except NoBaseline:
        return
    if gated.policy.baseline and shared and not gated.audited.changed_from(gated.baseline.audited):
        yield _(
            "Every answer that can be compared is the baseline's, word for word. Check that the new version"
            " was really the one that answered."
        )
    if shared < len(gated.rubrics):
        message = _(
            "The comparison with the baseline covers %(n)d of the run's %(all)d cases. The baseline lacks the"
            " others, or has other rubrics for them."
        )
        yield message % {"n": shared, "all": len(gated.rubrics)}


def _worst_struck(gated: GatedRun) -> str:
    sizes = Counter(label for one in gated.expected.values() for label in one.blank.attributes.items())
    missing = Counter(label for one in gated.absent for label in one.judged.attributes.items())
    struck = [
        label
        for label, count in missing.items()
        if label[1] and sizes[label] < len(gated.expected) and count > MOST_MISSING * sizes[label]
    ]
    return "; ".join(
        _("%(slice)s (%(n)d of %(all)d)")
        % {"slice": taxonomy.label(gated.run.project, *label), "n": missing[label], "all": sizes[label]}
        for label in sorted(struck, key=lambda label: -missing[label] / sizes[label])[:5]
    )


def of_level(looks: int, looks_at_change: int) -> Iterator[str]:
    def level(count: int) -> dict[str, float]:
        return {"n": count, "level": 100 - 100 * ALPHA / count}

    if looks > 1:
        yield _(
            "The run's audits gave %(n)d chances to decide. Each is a chance of passing by luck, so these"
            " are wider, %(level).1f%% intervals."
        ) % level(looks)
    if looks_at_change > looks:
        message = _(
            "With the baseline's audits there were %(n)d chances, so the change has a %(level).1f%% interval."
        )
        yield message % level(looks_at_change)


def of_audits(gated: GatedRun, samples: Sequence[Sample]) -> Iterator[str]:
    """`samples` are those that the decision used, one for each audit."""
    labels = {case.key: case.attributes for case in gated.cases.values()}
    said_of_run = two_person_share(gated.run).cautions if samples else []
    for sample in samples:
        evidence = gated.evidence_of(sample)
        own = cautions.of_audit(evidence)
        if evidence.frame.edition_id != evidence.frame.run.edition_id:
            own.append(_("The run has moved to newer rubrics since it was audited."))
        if changed := {
            row["case_id"] for row in sample.audit.rows if row["attributes"] != labels[row["case_id"]]
        }:
            message = _("Cases relabelled since the draw, which count under their old labels: %(n)d.")
            own.append(message % {"n": len(changed)})
        if sample.draws_on_other_audits:
            own.append(
                _(
                    "The gate also counts other audits' gradings of the same answers, so its figures may"
                    " differ from this audit's."
                )
            )
        for caution in own:
            if caution in said_of_run:
                continue
            yield _("Audit “%(name)s”: %(caution)s") % {"name": sample.audit.name, "caution": caution}
    used = [sample.audit for sample in samples]
    for audit in gated.audited.usable if used else ():
        if audit not in used and audit.size > used[0].size and audit.scores_runs == used[0].scores_runs:
            message = _(
                "The larger audit “%(name)s” was not used: it is unfinished, or covers too little of the run."
            )
            yield message % {"name": audit.name}


def of_reliance(audits: Sequence[Evidence]) -> Iterator[str]:
    """`audits` are the judge's validation and the run's blind check."""
    yield _(
        "This decision rests on a validated judge's scores. Their intervals leave out the judge's errors, so"
        " clinicians could score the run lower by as much as the judge is too kind."
    )
    for evidence in audits:
        for caution in cautions.of_audit(evidence):
            yield _("Audit “%(name)s”: %(caution)s") % {"name": evidence.audit.name, "caution": caution}
