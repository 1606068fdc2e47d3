"""Families reach the run's page, gates, audits and bundles. The feature is off unless it is named."""

from fractions import Fraction

import numpy as np
from pytest import approx
from scipy import stats

from benchmark.bundles import format as bundle_format
from benchmark.bundles.verification import verify
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.reports import judge_trials
from reviewer.audits.reports.findings import Evidence
from tests.web import commands
from tests.web.studies.examples.families import answer, load

MET = [n % 3 > 0 for n in range(12)]


def test_three_copies_of_each_case_are_worth_one(study):
    load(study, {f"k{n}": [f"k{n}a", f"k{n}b"] for n in range(12)})
    run, other = (
        answer(
            study,
            {f"k{n}{copy}": met and keeps for n, met in enumerate(MET) for copy in ("", "a", "b")},
            name,
        )
        for name, keeps in (("run", True), ("other", False))
    )
    expected = approx(tuple(stats.ttest_1samp(np.array(MET, float), 0).confidence_interval()))
    score = commands.report("study", "--run", "run")["score"]
    assert (score["low"], score["high"]) == expected
    client = study.client(study.join("Auditor", "auditor"))
    assert "Few cases" in client.get(study.url("run", run)).text
    gap = (
        client.get(study.url("compare"), {"first": other.id, "second": run.id, "order": "given"})
        .context["gap"]
        .figure
    )
    assert (gap.low, gap.high) == expected
    terms = {"basis": "judge", "judge": "judge", "minimums": {"all": 0}}
    decision = decide(gate_actions.lock_gate(name="g", terms=terms, by=study.operator), run, study.operator)
    assert "there are 12 when a case and its variants count once" in decision.requirements[-1].reason

    study.join("Grader")
    audit = study.draw(run, double=Fraction(0))
    for held in study.held(kind="regrade"):
        study.grade(held, {"Asks": "yes" if MET[int(held.case.key.strip("kab"))] else "no"})
    evidence = Evidence(audit)
    found = evidence.analysis.main.findings
    se = (found.corrected.se**2 + np.var(MET) / 12) ** 0.5
    assert (found.cases_like_these.low, found.cases_like_these.high) == approx(
        stats.t.interval(0.95, 11, 2 / 3, se)
    )

    sides = {(item.selection.case.key.strip("ab"), judge_trials.is_held_out(item)) for item in evidence.items}
    assert len(sides) == 12
    tried = judge_trials.scored(evidence, run.judges.get(), held_out=False)
    assert tried.answers == 3 * sum(not held_out for _, held_out in sides)

    data = export_bundle(audit=audit, by=study.operator)
    assert verify(data).holds
    bundle, figures, _ = bundle_format.unpacked(data)
    for frozen in bundle.frame:
        frozen.pop("family", None)
    failed = [check.name for check in verify(bundle.packed(figures)).checks if not check.holds]
    assert failed == ["The files", "The design and the frame", "The figures"]


def test_the_family_report_counts_variants_that_have_no_answer(study):
    study.configure(features=["families"])
    load(study, {"kin": ["kin 1", "kin 2", "kin 3"], "other": []})
    run = answer(study, {"kin": True, "kin 1": True})
    assert "2 variants have no answer" in study.page(study.join("Auditor", "auditor"), "family_report", run)
