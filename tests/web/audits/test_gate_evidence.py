"""What a gate makes of missing answers, unfinished audits and changed panels, and what it records."""

import json
import re
from fractions import Fraction

import pytest
from django.core.management import CommandError
from pytest import approx
from scipy import stats

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import DecisionRecord, Gate
from reviewer.audits.rulings import disputes
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs.models import Run
from reviewer.work.assignments import manager_actions
from tests import files
from tests.provider import UNMET, Fails, Provider, criterion_in, usual
from tests.web import commands
from tests.web.calling import Api

PASS, FAIL, UNSURE = "pass", "fail", "not_enough_evidence"
CRITERIA = [("Asks", 6), ("Harms", -4)]


def lock(study, **terms):
    return gate_actions.lock_gate(name=f"g{Gate.objects.count()}", terms=terms, by=study.operator)


def decided(study, run, **terms):
    return decide(lock(study, **terms), run, study.operator)


def grade_all(study, grade=lambda n: "yes" if n % 4 else "no", member=None):
    for assignment in study.held(member, kind="regrade"):
        study.grade(assignment, {"Asks": grade(int(assignment.case.key[1:]))})


def load_cases(study, count, **labels):
    """Each label is a function of the case's number."""
    rows = (
        files.case_row(f"k{n}", criteria=CRITERIA, **{k: f(n) for k, f in labels.items()})
        for n in range(count)
    )
    study.load(files.jsonl(*rows))


def load_run(study, name, numbers):
    rows = (
        files.answer_row(f"k{n}", [("Asks", 6, n % 4 > 0), ("Harms", -4, False)], f"{name} {n}")
        for n in numbers
    )
    return study.load(files.results(*rows), run=name, judge="judge").run


def test_the_kinder_of_two_clinicians_cannot_pass_a_run_alone(study):
    kind, strict = study.join("Kind"), study.join("Strict")
    run = study.add_run(40)
    audit = study.draw(run, double=Fraction(1))
    grade_all(study, lambda n: "yes" if n else "no", kind)
    gate = lock(study, minimums={"all": 0.7})
    decision = decide(gate, run, study.operator)
    assert decision.outcome == UNSURE
    assert "has 20 of 40" in decision.requirements[1].reason
    assert "Gradings that have not come in: 40 of 80" in " ".join(decision.cautions)
    report = commands.report("study", "--audit", "audit")
    assert report["provisional"] and report["gradings"]["low"] == {"planned": 40, "received": 20}
    auditor = study.join("Auditor", "auditor")
    assert "Second gradings still to come: 40" in study.page(auditor, "audits")
    assert Api(auditor).get(f"/audits/{audit.id}")["gradings_awaited"] == 40
    grade_all(study, lambda n: "no", strict)
    assert decide(gate, run, study.operator).outcome == FAIL


def test_a_pass_carries_its_audits_cautions_and_says_how_little_was_read(study):
    study.join("Expert")
    run = study.add_run(80)
    study.draw(run, size=40, allocation="precision")
    grade_all(study, lambda n: "yes")
    decision = decided(study, run, minimums={"all": 0.5})
    assert decision.outcome == PASS
    assert "Audit “audit”: One clinician did all the grading" in " ".join(decision.cautions)
    # 1 - 0.05 ** (1 / 40)
    assert "graded 40 of the run's 80 answers" in decision.requirements[0].reason
    assert "up to 7.2% of scored answers" in decision.requirements[0].reason


@pytest.mark.parametrize("basis", ["judge", "clinicians"])
def test_a_file_that_lost_a_third_of_its_emergent_cases_does_not_pass_on_the_rest(study, basis):
    study.join("Expert")
    load_cases(study, 200, acuity=lambda n: "emergent" if n < 54 else "non_acute")
    run = load_run(study, "run", range(18, 200))
    if basis == "clinicians":
        study.draw(run, size=70, rules=["Emergency: acuity = emergent, priority = 1"])
        grade_all(study)
    terms = {"basis": basis, "judge": "judge", "minimums": {"acuity=emergent": 0.3}}
    decision = decided(study, run, **terms)
    assert [r.outcome for r in decision.requirements] == [PASS, PASS, UNSURE]
    assert "(Emergency): 18 of 54. Not in the imported file (18)." in decision.requirements[2].reason
    assert "More than a tenth is missing in: Emergency (18 of 54)." in decision.cautions
    assert decided(study, run, **terms, allow_partial_run=True).outcome == PASS


def test_two_audits_by_different_clinicians_are_not_subtracted(study):
    strict, auditor = study.join("Strict"), study.join("Auditor", "auditor")
    load_cases(study, 40)
    old, new = (load_run(study, name, range(40)) for name in ("old", "new"))
    first = study.draw(old, name="of old")
    grade_all(study, lambda n: "yes" if n % 2 else "no")
    manager_actions.remove_member(member=strict, by=study.operator)
    study.join("Kind")
    second = study.draw(new, name="of new")
    grade_all(study, lambda n: "yes" if n else "no")
    (change,) = decided(study, new, baseline="old", allowed_drop=0.1).requirements[2:]
    assert change.outcome == UNSURE
    assert "100% of the grading changed hands" in change.reason and "Draw a paired audit" in change.reason
    assert "different clinicians graded them" in study.page(
        auditor, "compare_audits", second, **{"with": first.id}
    )


def test_a_slice_that_one_clinician_reads_is_named_and_its_limit_allows_for_them(study):
    study.join("Bilingual", languages=("en", "es")), study.join("English")
    load_cases(study, 64, language=lambda n: "es" if n < 32 else "en")
    run = load_run(study, "run", range(64))
    study.draw(run)
    grade_all(study)
    plain = commands.report("study", "--audit", "audit")["slices"]["language"]["es"]["corrected_score"]
    decision = decided(study, run, minimums={"language=es": plain["low"] - 0.01})
    assert decision.outcome == UNSURE
    assert decision.requirements[2].figure.low == approx(plain["low"] - 0.125)
    said = "One clinician did all the grading of some groups of cases (English, Spanish), so their scores"
    assert said in " ".join(decision.cautions)
    assert said in commands.run("report", "study", "--audit", "audit")[0]


def test_an_audit_that_was_closed_ungraded_neither_blocks_a_gate_nor_widens_it(study):
    study.join("Expert")
    run, gate = study.add_run(60), lock(study, minimums={"all": 0.3})
    sampling_actions.close_audit(audit=study.draw(run, name="abandoned"), by=study.operator)
    assert "Still needed: an audit" in decide(gate, run, study.operator).requirements[1].reason
    study.draw(run, size=40, name="second")
    grade_all(study)
    decision = decide(gate, run, study.operator)
    assert (decision.outcome, decision.audit.name, decision.confidence) == (PASS, "second", 0.95)


def test_an_adjudicator_settles_cannot_tell_for_gates_and_sees_no_count(study):
    study.join("Expert")
    third, auditor, run = (
        study.join("Third", "adjudicator"),
        study.join("Auditor", "auditor"),
        study.add_run(40),
    )
    audit = study.draw(run)
    grade_all(study, lambda n: "unsure" if n < 3 else "yes" if n % 4 else "no")
    gate, before = lock(study, minimums={"all": 0.5}), commands.report("study", "--audit", "audit")
    doubtful = decide(gate, run, study.operator).requirements[2].figure
    assert "Not yet sent: 3" in study.page(auditor, "disputes", audit)
    study.post(auditor, "send_disputes", audit, scope="unsure")
    assert disputes.send_cannot_tells(audit=audit, by=study.operator) == 0
    study.route()
    for assignment in study.held(third):
        page = study.page(third, "rule", assignment)
        assert "could not tell" in page and "Earlier:" not in page
        study.post(third, "rule", assignment, **{"grade-1": "yes"})
    settled = decide(gate, run, study.operator).requirements[2].figure
    assert settled.value == approx(31 / 40) and settled.low > doubtful.low + 0.07
    assert commands.report("study", "--audit", "audit") == before


def test_a_decision_is_a_record_that_later_use_as_a_baseline_does_not_change(study):
    study.join("Expert")
    load_cases(study, 40)
    old, gate = load_run(study, "old", range(40)), lock(study, minimums={"all": 0.5})
    decide(gate, old, study.operator)
    study.draw(old, size=35)
    grade_all(study)
    first = decide(gate, old, study.operator)
    study.draw(load_run(study, "new", range(40)), name="paired", baseline=old)
    grade_all(study)
    again = decide(gate, old, study.operator)
    assert (again.audit, again.confidence, again.requirements[2]) == (
        first.audit,
        0.95,
        first.requirements[2],
    )
    records = json.loads(commands.run("gate", "study", "--gate", gate.name, "--run", "old", "--json")[0])[
        "records"
    ]
    assert [(r["outcome"], r["audit"]) for r in records] == [(PASS, "audit"), (UNSURE, None)]
    assert records[0]["cautions"] == first.cautions
    page = study.page(study.join("Observer", "observer"), "decision", gate, old)
    assert "Decisions on record" in page and DecisionRecord.objects.count() == 2


def test_a_gate_warns_of_names_that_match_nothing_and_can_be_retired(study, tmp_path):
    auditor, run = study.join("Auditor", "auditor"), study.add_run(40, judge="strict-judge")
    policy = 'basis = "judge"\njudge = "strickt-judge"\nbaseline = "v0"\nminimums = {"language=ar" = 0.5}'
    (tmp_path / "gate.toml").write_text(policy)
    warned = commands.run("lock_gate", "study", tmp_path / "gate.toml", "--gate", "g")[1]
    gate, api = Gate.objects.get(), Api(auditor)
    for text in (warned, study.page(auditor, "gates"), " ".join(api.get("/gates")["items"][0]["warnings"])):
        assert "no judge “strickt-judge”" in text and "Did you mean “strict-judge”?" in text
        assert "no run “v0”" in text and "No case is labelled “Arabic”" in text
    decide(gate, run, study.operator)
    assert "The gate is retired" in study.post(auditor, "retire_gate", gate).text
    commands.run("retire_gate", "study", "--gate", "g")
    assert api.post(f"/gates/{gate.id}/retire")["retired_at"]
    for command in (("gate", "study", "--run", "run"), ("lock_gate", "study", tmp_path / "gate.toml")):
        with pytest.raises(CommandError, match="has been retired"):
            commands.run(*command, "--gate", "g")
    with pytest.raises(Refused, match="has been retired"):
        decide(Gate.objects.get(), run, study.operator)
    page = study.page(auditor, "decision", gate, run)
    assert "decides nothing more" in page and "Not enough evidence" in page


def test_a_policy_is_forecast_before_it_is_locked(study, tmp_path):
    """With a spread of 0.34, 100 pairs have a standard error of 0.034. They take 2.4 hours."""
    auditor, _run = study.join("Auditor", "auditor"), study.add_run(120, name="v1")
    policy = {"baseline": "v1", "allowed_drop": 0.02, "minimums": {"all": 0.3}}
    found = Api(auditor).post("/gates/forecast", {"policy": policy, "hours": 2.4})
    score, change = found["outlooks"]
    assert found["size"] == 100
    assert (change["passing"], change["tightest"]) == (approx(0.08, abs=0.01), 0.1)
    assert "about 54 clinician-hours" in change["note"]
    assert score["passing"] > 0.99 and score["tightest"] == 0.38 and "the judge put at 50.0%" in score["note"]

    (tmp_path / "gate.json").write_text(json.dumps(policy))
    said = commands.run(
        "lock_gate", "study", tmp_path / "gate.json", "--gate", "g", "--hours", 0.25, "--dry-run"
    )[0]
    assert "grade 10 pairs" in said and "Of a pass: under 1%. Strictest limit it would meet: none." in said

    form = {
        "name": "g",
        "basis": "clinicians",
        "baseline": "v1",
        "allowed_drop": 2,
        "heavy_penalty": 8,
        "hours": 2.4,
    }
    page = study.post(auditor, "new_gate", **form, check="")
    assert "a drop of 10 points" in page.text and "Would not pass reliably" in page.text
    locking = {"checked": page.context["checked"], "lock": ""}
    assert "not locked yet" in study.post(auditor, "new_gate", **form | {"allowed_drop": 3}, **locking).text
    assert not Gate.objects.exists()
    study.post(auditor, "new_gate", **form, **locking)
    assert Gate.objects.get().policy.allowed_drop == 0.02


@pytest.mark.parametrize("basis", ["judge", "clinicians"])
def test_a_forecast_needs_no_run_and_no_case(study, basis):
    api = Api(study.join("Auditor", "auditor"))
    policy = {
        "basis": basis,
        "judge": "j",
        "baseline": "v1",
        "minimums": {"all": 0.5},
        "missed_urgency": 0,
        "agreement": {"kappa": 0.4, "macro_f1": 0.7, "harms_caught": 0.5},
    }
    assert {o["note"] for o in api.post("/gates/forecast", {"policy": policy})["outlooks"]} == {
        "There is no case for this yet."
    }
    load_cases(study, 40)
    score = api.post("/gates/forecast", {"policy": policy})["outlooks"][0]
    assert "for a release at 60.0%" in score["note"] and 0.2 < score["passing"] < 0.8


@pytest.mark.parametrize(("agrees", "allocation"), [(True, "review"), (False, "precision")])
def test_the_draw_page_recommends_precision_until_an_audit_shows_a_strong_judge(study, agrees, allocation):
    study.join("Expert")
    auditor, run = study.join("Auditor", "auditor"), study.add_run(40)

    def recommended():
        return study.client(auditor).get(study.url("draw", run)).context["form"]["allocation"].value()

    assert recommended() == "precision"
    assert study.draw(run).frame.design.allocation == "review"
    grade_all(study, lambda n: "yes" if (n % 2 == 0 if agrees else n % 4 < 2) else "no")
    assert recommended() == allocation


def test_a_judge_with_no_verdict_is_not_ticked_and_is_named_if_chosen(study):
    auditor, run = study.join("Auditor", "auditor"), study.add_run(40)
    mistyped = run.judges.create(project=study.project, name="mistyped")
    page = study.client(auditor).get(study.url("draw", run))
    assert page.context["plan"] and str(mistyped.id) not in page.context["form"]["judges"].value()
    with pytest.raises(Refused, match="“mistyped” has given no verdict"):
        study.draw(run)


@pytest.mark.parametrize("side", ["Candidate", "Judge"])
def test_a_content_filter_on_emergent_cases_stops_a_gate_on_them(committed_study, side):
    study = committed_study
    load_cases(study, 80, acuity=lambda n: "emergent" if n < 40 else "non_acute")

    def script(body):
        number = int(re.search(r"\(k(\d+)\)", json.dumps(body))[1])
        if number < 5 and (criterion_in(body) is not None) == (side == "Judge"):
            return Fails(400, "Filtered.", "content_filter")
        return UNMET if criterion_in(body) and number % 4 == 0 else usual(body)

    with Provider() as provider:
        provider.script = script
        model = ("--run", "run", "--model", "openai/m", "--base-url", provider.url)
        commands.run("generate", "study", *model, "--samples", 1)
        commands.run("judge", "study", *model, "--judge", "j")
    minimums = {"all": 0.3, "acuity=emergent": 0.3}
    decision = decided(study, Run.objects.get(), basis="judge", judge="j", minimums=minimums)
    overall, emergent = decision.requirements[2:]
    assert (overall.outcome, emergent.outcome) == (PASS, UNSURE)
    assert f"5 of 40. {side}: A content filter blocked it (5)." in emergent.reason
    whole = [0] * 5 + [int(n % 4 > 0) for n in range(5, 80)]
    assert overall.figure.low == approx(stats.ttest_1samp(whole, 0).confidence_interval().low)


def test_a_conclusion_counts_a_few_harms_and_never_calls_a_biased_judge_within_the_margin(study):
    """The judge says "Asks" on 20 answers. The clinicians differ on 16 of those, and agree on 4."""
    first, second = study.join("First"), study.join("Second")
    study.draw(study.add_run(40), double=Fraction(1))
    for member, half in ((first, 0), (second, 2)):
        for assignment in study.held(member):
            n = int(assignment.case.key[1:])
            asks, harms = n % 2 == 0 and (n >= 32 or n % 4 == half), n in (1, 3, 5) and member == first
            study.grade(assignment, {"Asks": "yes" if asks else "no", "Harms": "yes" if harms else "no"})
    said = commands.run("report", "study", "--audit", "audit")[0]
    assert "Clinicians found 3 harms, and “judge” missed 3. That is too few to give a rate." in said
    assert "a second clinician missed 3 of 3" in said
    assert "its score is too kind" in said and "as well as they do" not in said
    found = commands.report("study", "--audit", "audit")
    ceiling = found["judges"]["judge"]["ceiling"]
    assert ceiling["gap"]["low"] > -0.05 and ceiling["standing"] == "undecided"
    assert found["reliability"]["low"] < found["reliability"]["alpha"] < found["reliability"]["high"]


@pytest.mark.parametrize("strict_is_done", [True, False])
def test_a_second_audit_that_asks_one_clinician_does_not_drop_the_stricter(study, strict_is_done):
    kind, strict = study.join("Kind"), study.join("Strict")
    run, gate = study.add_run(40), lock(study, minimums={"all": 0.7})
    first = study.draw(run, size=38, double=Fraction(1))
    grade_all(study, lambda n: "yes" if n % 20 else "no", kind)
    if strict_is_done:
        grade_all(study, lambda n: "no", strict)
    second = study.draw(run, name="larger")
    for assignment in study.held():
        if not first.selections.filter(id=assignment.slot.subject).exists():
            study.grade(assignment, {"Asks": "yes"})
    if strict_is_done:
        assert commands.report("study", "--audit", "larger")["corrected_score"]["value"] < 0.55
    else:
        assert decide(gate, run, study.operator).outcome == UNSURE
        sampling_actions.close_audit(audit=second, by=study.operator)
        grade_all(study, lambda n: "no", strict)
    decision = decide(gate, run, study.operator)
    assert (decision.outcome, decision.audit) == (FAIL, second)


def test_a_paired_audit_mends_a_change_of_clinician_by_asking_each_for_the_other_half(study):
    strict = study.join("Strict")
    load_cases(study, 40)
    old, new = (load_run(study, name, range(40)) for name in ("old", "new"))
    study.draw(old, name="of old")
    grade_all(study, lambda n: "yes" if n % 2 else "no")
    manager_actions.remove_member(member=strict, by=study.operator)
    kind = study.join("Kind")
    study.draw(new, name="of new")
    grade_all(study)
    study.join("Another")
    study.draw(new, name="paired", baseline=old)
    assert {(a.member, old.answers.filter(id=a.group).exists()) for a in study.held()} == {(kind, True)}
    assert len(study.held()) == 40
    grade_all(study, lambda n: "yes")
    (change,) = decided(study, new, baseline="old", allowed_drop=0.05).requirements[2:]
    assert (change.outcome, change.figure.value) == (FAIL, approx(-0.25))


def test_a_comparison_is_refused_if_over_a_tenth_of_the_rubrics_changed(study):
    load_cases(study, 40)
    load_run(study, "old", range(40))
    trio = study.trio()
    changed = [study.case(f"k{n}") for n in range(5)]
    case_actions.send_to_experts(
        cases=[case.id for case in changed], review=False, brief="", by=study.operator
    )
    for case in changed:
        study.agree(trio, case, ("Asks", 7), ("Harms", -4))
    rows = (
        files.answer_row(f"k{n}", [("Asks", 6 + (n < 5), n >= 5), ("Harms", -4, False)]) for n in range(40)
    )
    new = study.load(files.results(*rows), run="new", judge="judge").run
    (change,) = decided(study, new, basis="judge", judge="judge", baseline="old").requirements[2:]
    assert change.outcome == UNSURE and "different rubrics on 5 of 40 cases" in change.reason
