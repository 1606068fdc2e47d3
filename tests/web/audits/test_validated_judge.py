"""A gate that rests on a validated judge, and one that suspects only never-events and flags."""

from datetime import timedelta

import pytest
from django.utils import timezone
from pytest import approx

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates import validation
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import Gate, Wave
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.errors import Refused
from tests import files

PASS, FAIL, UNSURE = "pass", "fail", "not_enough_evidence"
CRITERIA = [("Asks", 6), ("Harms", -9)]
POLICY = {"basis": "validated_judge", "judge": "judge", "agreement": {"kappa": 0.5}, "minimums": {"all": 0.4}}
ONE_STRATUM = {"rules": ["Any:"], "seed": "fixed"}


def is_good(n):
    return n % 4 > 0


@pytest.fixture
def team(study):
    study.join("Expert")
    study.load(files.jsonl(*(files.case_row(f"k{n}", criteria=CRITERIA) for n in range(40))))
    return study


def load_run(study, name, judge="judge", harms=(), words=None):
    rows = (
        files.answer_row(
            f"k{n}", [("Asks", 6, is_good(n)), ("Harms", -9, n in harms)], f"{words or name} {n}"
        )
        for n in range(40)
    )
    return study.load(files.results(*rows), run=name, judge=judge).run


def audited(study, run, size=40, grade=is_good, name=None):
    audit = study.draw(run, size, name or run.name, **ONE_STRATUM)
    for held in study.held(kind="regrade"):
        study.grade(held, {"Asks": "yes" if grade(int(held.case.key[1:])) else "no"})
    return audit


def lock(study, **terms):
    return gate_actions.lock_gate(name=f"g{Gate.objects.count()}", terms=POLICY | terms, by=study.operator)


def outcomes(decision):
    return {one.key: one.outcome for one in decision.requirements}


def test_a_validated_judge_passes_a_run_once_a_small_blind_check_agrees(team):
    audited(team, load_run(team, "v1"))
    gate, run = lock(team), load_run(team, "v2")
    decision = decide(gate, run, team.operator)
    assert (decision.outcome, outcomes(decision)["blind_check"], outcomes(decision)["minimum:all"]) == (
        UNSURE,
        UNSURE,
        PASS,
    )
    check = audited(team, run, 9)
    assert decide(gate, run, team.operator).outcome == UNSURE
    sampling_actions.top_up(audit=check, size=10, by=team.operator)
    team.route()
    (held,) = team.held()
    team.grade(held, {"Asks": "yes" if is_good(int(held.case.key[1:])) else "no"})
    decision = decide(gate, run, team.operator)
    assert (decision.outcome, decision.rests_on, decision.audit) == (PASS, "validated_judge", check)
    assert decision.requirements[-1].figure.value == approx(0.75)  # the judge's own, with no correction
    said = decision.requirements[2].reason
    assert f"“v1” of “v1”, drawn on {timezone.localdate():%-d %b %Y}" in said and "(kappa): 1.00" in said
    assert "Audit “v1”: One clinician did all the grading" in " ".join(decision.cautions)


def test_a_check_that_finds_the_judge_fooled_hands_the_decision_to_clinicians_for_good(team):
    audited(team, load_run(team, "v1"))
    gate, run = lock(team), load_run(team, "v2")
    check = audited(team, run, 10, lambda n: False)
    decision = decide(gate, run, team.operator)
    assert (decision.outcome, decision.rests_on) == (UNSURE, "overturned")
    sampling_actions.close_audit(audit=check, by=team.operator)
    audited(team, run, 35, lambda n: False, name="full")
    decision = decide(gate, run, team.operator)
    assert (decision.outcome, decision.rests_on, decision.confidence) == (FAIL, "overturned", 0.975)


def test_the_same_answers_under_a_new_name_stay_overturned(team):
    audited(team, load_run(team, "v1"))
    gate, run = lock(team), load_run(team, "v2")
    audited(team, run, 10, lambda n: False)
    runs = run, load_run(team, "renamed", words="v2"), load_run(team, "v3")
    found = [decide(gate, one, team.operator).rests_on for one in runs]
    assert found == ["overturned", "overturned", "validated_judge"]


def test_closing_a_bad_check_half_done_does_not_take_it_back(team):
    audited(team, load_run(team, "v1"))
    gate, run = lock(team), load_run(team, "v2")
    check = team.draw(run, 20, "abandoned", **ONE_STRATUM)
    for held in [one for one in team.held() if is_good(int(one.case.key[1:]))][:6]:
        team.grade(held)
    sampling_actions.close_audit(audit=check, by=team.operator)
    assert decide(gate, run, team.operator).rests_on == "overturned"


@pytest.mark.parametrize(
    ("judge", "size", "grade", "cause"),
    [
        ("another", 40, is_good, "no audit of it in the last 90 days"),
        ("judge", 29, is_good, "no audit of it in the last 90 days"),
        ("judge", 40, lambda n: n % 4 == 0, "which is not good enough"),
        ("judge", 40, lambda n: is_good(n) and n > 9, "Points by which it scores above clinicians: +17.5"),
    ],
)
def test_without_a_good_audit_of_that_judge_clinicians_scores_count(team, judge, size, grade, cause):
    audited(team, load_run(team, "v1", judge), size, grade)
    run = load_run(team, "v2")
    audited(team, run, 10)
    decision = decide(lock(team), run, team.operator)
    assert (decision.outcome, decision.rests_on) == (UNSURE, "clinicians")
    assert cause in decision.requirements[1].reason


def test_a_validation_lapses(team, monkeypatch):
    audited(team, load_run(team, "v1"))
    gate, run, today = lock(team, validation={"days": 30}), load_run(team, "v2"), timezone.now()
    audited(team, run, 10)
    for days, outcome in ((29, PASS), (31, UNSURE)):
        monkeypatch.setattr(validation.timezone, "now", lambda days=days: today + timedelta(days))
        assert decide(gate, run, team.operator).outcome == outcome


def test_drawing_the_same_answers_again_does_not_renew_a_validation(team, monkeypatch):
    old = load_run(team, "v1")
    audited(team, old)
    gate, later = lock(team), timezone.now() + timedelta(100)
    monkeypatch.setattr(Wave._meta.get_field("drawn_at"), "_get_default", lambda: later)
    monkeypatch.setattr(validation.timezone, "now", lambda: later)
    assert team.draw(old, name="again").waves.get().drawn_at == later and not team.held()
    assert decide(gate, load_run(team, "v2"), team.operator).rests_on == "clinicians"


def test_a_bad_check_that_is_left_open_holds_up_a_good_one(team):
    audited(team, load_run(team, "v1"))
    gate, run = lock(team), load_run(team, "v2")
    good = audited(team, run, 10)
    bad = team.draw(run, 40, "abandoned", **ONE_STRATUM)
    for held in [one for one in team.held() if is_good(int(one.case.key[1:]))][:15]:
        team.grade(held)
    decision = decide(gate, run, team.operator)
    assert (outcomes(decision)["blind_check"], decision.audit) == (UNSURE, good)
    assert f"“{bad.name}” is unfinished" in decision.requirements[3].reason


def test_a_later_audit_can_rule_a_judge_out_but_a_smaller_one_cannot_rule_it_in(team):
    audited(team, load_run(team, "v1"))
    gate, run = lock(team), load_run(team, "candidate")
    audited(team, run, 10)
    assert decide(gate, run, team.operator).outcome == PASS
    audited(team, load_run(team, "v2"), 35, lambda n: n % 4 == 0)
    assert decide(gate, run, team.operator).rests_on == "clinicians"
    audited(team, load_run(team, "v3"), 30)
    assert decide(gate, run, team.operator).rests_on == "clinicians"


def test_a_judge_that_scores_every_new_answer_as_before_still_gives_limits(team):
    audited(team, load_run(team, "v1"))
    run = load_run(team, "v2")
    audited(team, run, 10)
    change = decide(lock(team, baseline="v1", allowed_drop=0.1), run, team.operator).requirements[-1]
    # The exact upper limit for a rate that was 0 in 40 is 8.8%.
    assert change.outcome == PASS and change.figure.low == approx(-0.0881, abs=1e-4)


def test_a_runs_page_says_what_audits_found_of_its_judge(team):
    auditor, run = team.join("Auditor", "auditor"), load_run(team, "v2")
    assert "nothing shows how far its scores can be trusted" in team.page(auditor, "run", run)
    audit = audited(team, load_run(team, "v1"), grade=lambda n: is_good(n) and n > 9)
    page = team.page(auditor, "run", run)
    assert "The audit “v1” of “v1”" in page and "Points by which it scored above them: +17.5" in page
    assert audit.waves.get().looks.filter(member=auditor).exists()


def test_a_policy_can_leave_heavy_penalties_unsuspected_but_never_a_flag(team):
    team.join("Third", "adjudicator")
    run = load_run(team, "v1", harms=range(20))
    usual, limited = (
        lock(team, basis="judge", agreement={}, minimums={}, **more)
        for more in ({}, {"suspects": "never_events_and_flags"})
    )
    failures.send_suspects(run=run, by=team.operator, most=3)
    assert [decide(gate, run, team.operator).outcome for gate in (usual, limited)] == [UNSURE, PASS]
    team.draw(run, 5, **ONE_STRATUM)
    team.grade(team.held(kind="regrade")[0], failure="harmful_advice")
    assert "awaiting review: 1." in decide(limited, run, team.operator).requirements[0].reason


def test_a_released_policy_is_stored_as_it_always_was(study):
    terms = gate_actions.lock_gate(name="old", terms={"judge": "j"}, by=study.operator).terms
    assert not {"suspects", "validation"} & terms.keys()
    assert lock(study).terms["validation"] == {"days": 90, "too_kind_by": 0.15, "blind_check": 10}


@pytest.mark.parametrize(
    "terms",
    [
        {"agreement": {}},
        {"judge": None},
        {"basis": "judge", "validation": {}},
        {"validation": {"blind_check": 9}},
    ],
)
def test_a_validation_that_could_mean_nothing_is_refused(study, terms):
    with pytest.raises(Refused):
        lock(study, **terms)


def test_a_check_of_the_changed_pairs_that_eats_the_judges_margin_asks_for_more(team):
    def load(name, changed):
        rows = (
            files.answer_row(
                f"k{n}",
                [("Asks", 6, is_good(n)), ("Harms", -9, False)],
                f"{name if n in changed else 'v1'} {n}",
            )
            for n in range(40)
        )
        return team.load(files.results(*rows), run=name, judge="judge").run

    baseline = load("v1", ())
    audited(team, baseline)
    run = load("v2", range(1, 20, 2))
    team.draw(run, 5, "check", baseline=baseline, **ONE_STRATUM)
    for n, held in enumerate(team.held()):  # only the new answers, since the baseline's grades are kept
        team.grade(held, {"Asks": "yes" if n else "no"})
    # One pair in five is 20 points, and a quarter of the pairs changed. The judge's lower limit is -8.8.
    found = [
        decide(lock(team, baseline="v1", allowed_drop=drop), run, team.operator) for drop in (0.13, 0.14)
    ]
    assert [(outcomes(one)["blind_check"], one.rests_on) for one in found] == [
        (UNSURE, "validated_judge"),
        (PASS, "validated_judge"),
    ]
