"""What is said of a run that is too small for an interval, or that has not changed at all."""

import pytest

from reviewer.audits.gates.decisions import decide
from reviewer.audits.releases.actions import record_release
from reviewer.audits.releases.report import ReleaseReport
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.choices import Choices
from tests import files
from tests.printed import lock, release
from tests.web.audits.test_gate_evidence import decided, grade_all


@pytest.mark.parametrize(("answers", "is_too_small"), [(20, True), (30, False)])
def test_another_audit_is_advised_only_if_one_could_be_enough(study, answers, is_too_small):
    study.join("Expert")
    run = study.add_run(answers)
    audit = study.draw(run, size=20)
    grade_all(study)
    sampling_actions.close_audit(audit=audit, by=study.operator)
    reason = decided(study, run, minimums={"all": 0.3}).requirements[1].reason
    assert ("only 20 to draw from" in reason) is is_too_small
    assert ("draw another" in reason) is not is_too_small


@pytest.mark.parametrize(("answers", "is_too_small"), [(29, True), (30, False)])
def test_a_release_says_that_it_lacks_cases_beside_its_other_needs(study, answers, is_too_small):
    run, gate = study.add_run(answers), lock(study, judge="judge", minimums={"all": 0.3}, checks=["Consent"])
    record = record_release(gate=gate, run=run, judge=run.judges.get(), minutes=None, by=study.operator)
    needs = " ".join(need.what for need in ReleaseReport(record, study.operator).needs)
    assert "Sign off" in needs and ("This run has only 29 answers" in needs) is is_too_small


def test_a_small_paired_draw_counts_pairs(study):
    baseline, run = release(study, "v1", 2, cases=20), release(study, "v2", 4, cases=20)
    drawn = sampling_actions.draw_audit(
        name="a",
        run=run,
        judges=list(run.judges.all()),
        size=20,
        choices=Choices(baseline=baseline),
        by=study.operator,
    )
    assert any("fewer than 30 pairs" in notice for notice in drawn.notices)


def test_a_run_that_repeats_its_baseline_is_questioned(study):
    study.add_run(name="v1")
    same = study.add_run(name="v2")
    rows = [files.answer_row(f"k{n}", [("Asks", 6, True), ("Harms", -4, False)], "New.") for n in range(6)]
    changed = study.load(files.results(*rows), run="v3", judge="judge").run
    gate = lock(study, judge="judge", baseline="v1", allowed_drop=0.1)
    is_questioned = [
        any("word for word" in caution for caution in decide(gate, run, study.operator).cautions)
        for run in (same, changed)
    ]
    assert is_questioned == [True, False]
