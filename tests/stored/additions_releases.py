"""A release that mostly repeats an audited run, with a paired audit that keeps grades and skips the rest."""

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.models import Audit
from reviewer.audits.releases import clinician_work
from reviewer.audits.releases.actions import record_release
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.choices import Choices
from reviewer.runs.models import Answer, Run, Verdict
from tests.stored.reading import AUDIT


def _repeat(earlier, name, by):
    """Every fourth answer is reworded."""
    run = Run.objects.create(project=by.project, name=name, edition=earlier.edition, created_by=by)
    run.judges.set(earlier.judges.all())
    for n, old in enumerate(earlier.answers.order_by("case__position", "number")):
        new = Answer.new(
            run, old.case_id, old.case_version_id, old.number, old.text + " Take care." * (n % 4 == 0)
        )
        new.save()
        copied = old.verdicts.values("project_id", "judge_id", "criterion_id", "points_shown", "met")
        Verdict.objects.bulk_create(Verdict(answer=new, **one) for one in copied)
    return run


def add(operator):
    audited = Audit.objects.get(project=operator.project, name=AUDIT)
    baseline, judge = audited.frame.run, Evidence(audited).judges[0]
    run = _repeat(baseline, "repeated", operator)
    draw = {"run": run, "judges": [judge], "size": None, "by": operator}
    assert Evidence(sampling_actions.draw_audit(name="Kept grades", **draw).audit).kept
    paired = sampling_actions.draw_audit(name="Changed pairs", choices=Choices(baseline=baseline), **draw)
    assert paired.audit.frame.design.skips_unchanged
    terms = {
        "basis": "validated_judge",
        "judge": judge.name,
        "agreement": {"kappa": 0.2},
        "suspects": "never_events_and_flags",
        "baseline": baseline.name,
    }
    gate = gate_actions.lock_gate(name="Validated", terms=terms, by=operator)
    clinician_work.ask(record_release(gate=gate, run=run, judge=judge, minutes=30, by=operator), operator)
