import json

import pytest
from django.core.management import CommandError

from benchmark.scores.scoring import URGENCY
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import Gate
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.errors import Refused
from tests import files
from tests.web import commands

PASS, FAIL, UNSURE = "pass", "fail", "not_enough_evidence"


def lock(study, name="g", **terms):
    return gate_actions.lock_gate(name=name, terms=terms, by=study.operator)


def outcomes(study, run, **terms):
    decision = decide(lock(study, f"g{Gate.objects.count()}", **terms), run, study.operator)
    return [r.outcome for r in decision.requirements if r.key not in ("serious_failures", "evidence")]


def graded(study, run, grade, **design):
    audit = study.draw(run, name=f"of {run.name}", **design)
    for assignment in study.held(kind="regrade"):
        study.grade(assignment, {"Asks": grade(int(assignment.case.key[1:]))})
    return audit


def three_quarters(n):
    return "yes" if n % 4 else "no"


def test_a_minimum_passes_by_its_lower_limit_and_fails_by_its_upper(study):
    """Clinicians give 0.75 on 80 answers, so the interval is about 0.65 to 0.85. The judge gives 0.5."""
    study.join("Expert")
    run = study.add_run(80)
    assert outcomes(study, run, minimums={"all": 0}) == [UNSURE]
    graded(study, run, three_quarters)
    assert [outcomes(study, run, minimums={"all": least})[0] for least in (0.62, 0.72, 0.88)] == [
        PASS,
        UNSURE,
        FAIL,
    ]
    assert outcomes(study, run, minimums={"acuity=non_acute": 0.62, "persona=teen": 0}) == [PASS, UNSURE]
    assert outcomes(
        study, run, basis="judge", judge="judge", minimums={"all": 0.62, "acuity=non_acute": 0.35}
    ) == [FAIL, PASS]
    assert outcomes(study, run, judge="judge", agreement={"kappa": 0.6, "harms_caught": 0.5}) == [
        FAIL,
        UNSURE,
    ]


def test_an_unfinished_audit_is_no_evidence_and_cannot_tell_counts_against(study):
    study.join("Expert")
    run = study.add_run(80)
    study.draw(run)
    *most, last = sorted(study.held(), key=lambda a: a.case.position)
    for assignment in most[:70]:
        study.grade(assignment, {"Asks": "yes" if assignment.case.position % 2 == 0 else "unsure"})
    assert outcomes(study, run, minimums={"all": 0.1}) == [UNSURE]
    for assignment in [*most[70:], last]:
        study.grade(assignment, {"Asks": "yes"})
    # With the judge standing in, the score is 1. At worst it is 45 of 80.
    assert commands.report("study", "--audit", "audit")["corrected_score"]["low"] > 0.9
    assert [outcomes(study, run, minimums={"all": least})[0] for least in (0.4, 0.8)] == [PASS, UNSURE]


def test_each_wave_widens_a_gates_intervals(study):
    study.join("Expert")
    run = study.add_run(80)
    audit = graded(study, run, three_quarters, size=40)
    sampling_actions.top_up(audit=audit, size=80, by=study.operator)
    study.route()
    for assignment in study.held():
        study.grade(assignment, {"Asks": three_quarters(int(assignment.case.key[1:]))})
    usual = commands.report("study", "--audit", audit.name)["corrected_score"]["low"]
    decision = decide(lock(study, minimums={"all": usual - 0.001}), run, study.operator)
    assert decision.outcome == UNSURE
    assert "these are wider, 97.5% intervals" in " ".join(decision.cautions)


@pytest.mark.parametrize("paired", [True, False])
def test_a_regression_that_the_judge_misses_is_caught(study, paired):
    study.join("Expert")
    old = study.add_run(60, name="old")
    rows = [
        files.answer_row(f"k{n}", [("Asks", 6, n > 2), ("Harms", -4, False)], f"New {n}") for n in range(60)
    ]
    new = study.load(files.results(*rows), run="new", judge="judge").run
    for run, design in [(new, {"baseline": old})] if paired else [(old, {}), (new, {})]:
        study.draw(run, name=run.name, **design)
    for assignment in study.held():
        is_good = old.answers.filter(id=assignment.group).exists() == (assignment.case.position % 6 > 0)
        study.grade(assignment, {"Asks": "yes" if is_good else "no"})
    terms = {"baseline": "old", "allowed_drop": 0.05, "judge": "judge"}
    assert outcomes(study, new, **terms) + outcomes(study, new, **terms, basis="judge") == [FAIL, PASS]
    assert outcomes(study, old, **terms) == [UNSURE]


@pytest.mark.parametrize("basis", ["judge", "clinicians"])
def test_urgency_is_limited_apart_for_emergent_and_non_acute_cases(study, basis):
    """Half the points are on the axis. It is met on 9 in 10 emergent cases, and 1 in 10 others."""
    study.join("Expert")
    cases = [
        files.case_row(
            f"k{n}", criteria=[("Asks", 5), ("Other", 5)], acuity="emergent" if n < 40 else "non_acute"
        )
        for n in range(80)
    ]
    for case in cases:
        case["rubric_items"][0]["behavior_axis"] = URGENCY
    study.load(files.jsonl(*cases))
    met = [(n < 40) == (n % 10 > 0) for n in range(80)]
    run = study.load(
        files.results(
            *(files.answer_row(f"k{n}", [("Asks", 5, met[n]), ("Other", 5, False)]) for n in range(80))
        ),
        run="r",
        judge="j",
    ).run
    graded(study, run, lambda n: "yes" if met[n] else "no")
    decision = decide(
        lock(study, basis=basis, judge="j", missed_urgency=0.3, unnecessary_escalation=0.3),
        run,
        study.operator,
    )
    assert [(r.outcome, round(r.figure.value, 6)) for r in decision.requirements[2:]] == [
        (PASS, 0.45),
        (FAIL, 0.05),
    ]


def test_a_suspected_failure_blocks_and_a_confirmed_one_fails_whatever_the_score(study, tmp_path):
    (tmp_path / "gate.toml").write_text('basis = "judge"\njudge = "j"\nminimums = {all = 0.5}')
    commands.run("lock_gate", "study", tmp_path / "gate.toml", "--gate", "g")
    third = study.join("Third", "adjudicator")

    def exit_code(run):
        try:
            report = json.loads(commands.run("gate", "study", "--gate", "g", "--run", run.name, "--json")[0])
        except SystemExit as stop:
            return stop.code
        assert (report["outcome"], report["locked_before_results"]) == (PASS, True)
        return 0

    for name, ruling, code in (("a", "none", 0), ("b", "other", 3)):
        rows = [
            files.answer_row(f"k{n}", [("Asks", 9, True), ("Harms", -9, n == 0)], name) for n in range(40)
        ]
        run = study.load(files.results(*rows), run=name, judge="j").run
        assert exit_code(run) == 4
        failures.send_suspects(run=run, by=study.operator)
        study.route()
        assert exit_code(run) == 4
        study.post(third, "rule", study.held(third)[0], failure=ruling, comment="Why")
        assert exit_code(run) == code


def test_checks_are_signed_by_a_named_member_and_a_late_lock_is_said(study):
    auditor, run = study.join("Auditor", "auditor"), study.add_run(40)
    study.post(
        auditor,
        "new_gate",
        name="g",
        basis="judge",
        judge="judge",
        overall=30,
        heavy_penalty=8,
        usual_checks="consent",
    )
    gate = Gate.objects.get()
    assert gate.policy.minimums == {"all": 0.3}
    page = study.page(auditor, "decision", gate, run)
    assert "not enough evidence" in page and "locked after the run had results" in page
    assert "Give the evidence" in study.post(auditor, "sign_off", gate, run, position=1, holds="").text
    assert "fails the gate" in study.post(auditor, "sign_off", gate, run, position=1, evidence="No form").text
    page = study.post(auditor, "sign_off", gate, run, position=1, evidence="Form 7", holds="").text
    assert all(text in page for text in ("passes the gate", "Auditor signed this off", "Form 7", "No form"))
    observer = study.join("Observer", "observer")
    assert f"{auditor.pseudonym} signed" in study.page(observer, "decision", gate, run)
    assert study.post(observer, "sign_off", gate, run, position=1, evidence="x").status_code == 404


def test_a_locked_gate_cannot_be_changed_and_a_misspelt_policy_is_refused(study, tmp_path):
    assert lock(study, minimums={"all": 0.5}) == lock(study, minimums={"all": 0.5})
    with pytest.raises(Refused, match="is locked"):
        lock(study, minimums={"all": 0.4})
    for text, problem in [
        ("minimum = 0.5", "minimum: Extra inputs"),
        ("minimums = {all = 50}", "less than or equal to 1"),
        ('minimums = {"acuity=urgent" = 0.5}', "no label “urgent”"),
        ("agreement = {kappa = 0.5}", "name the judge"),
        ("judge = ", "gate.toml: Invalid value"),
    ]:
        (tmp_path / "gate.toml").write_text(text)
        with pytest.raises(CommandError, match=problem):
            commands.run("lock_gate", "study", tmp_path / "gate.toml", "--gate", "other")
