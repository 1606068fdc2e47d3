"""Disputes, serious failures, and judges that are tried against old grades."""

import json
from fractions import Fraction

import pytest
from django.core.management import CommandError

from benchmark.audits.judge_trials import is_held_out
from reviewer.audits.models import Referral, Ruling
from reviewer.audits.reports.findings import Evidence, as_json
from reviewer.audits.rulings import disputes, failures
from reviewer.rubrics.models import Criterion, Round
from reviewer.work.routing.shortages import shortages
from tests import files
from tests.provider import Provider
from tests.web import commands

HEAVY = (("Asks", 6), ("Harms", -9))


def disputed(study, answers=2, **design):
    """Clinicians find the harm in every answer, and the judge in none."""
    audit = study.draw(study.add_run(answers, name="MODEL", judge="JUDGE"), **design)
    for assignment in study.held(kind="regrade"):
        study.grade(assignment, {"Harms": "yes"}, comment="REMARK")
    return audit


def test_a_ruling_is_blind_and_alters_no_estimate(study):
    study.join("Grader")
    third, auditor = study.join("Third", "adjudicator", "auditor"), study.join("Auditor", "auditor")
    audit = disputed(study)
    before = as_json(Evidence(audit))
    for _ in range(2):
        study.post(auditor, "send_disputes", audit, scope="harms")
    study.route()
    assert [len(referral.criteria) for referral in Referral.objects.all()] == [1, 1]
    assert study.client(third).get(study.url("disputes", audit)).status_code == 404
    for assignment in study.held(third):
        page = study.page(third, "rule", assignment)
        assert "Earlier: 1 yes, 1 no" in page
        assert not any(
            word in page for word in ("Grader", "MODEL", "JUDGE", "Because.", "REMARK", "Asks", "−4")
        )
        study.post(third, "rule", assignment, **{"grade-1": "no"})
    assert as_json(Evidence(audit)) == before
    assert "with the judge in 2" in study.page(auditor, "disputes", audit)
    assert "ruling: <strong>No" in study.page(auditor, "selection", audit.selections.first())


def test_nobody_rules_on_their_own_grade_or_after_seeing_the_verdict(study):
    study.join("Grader", "expert", "adjudicator")
    reader, audit = study.join("Reader", "adjudicator", "auditor"), disputed(study, 1)
    study.post(reader, "selection", audit.selections.get())
    disputes.send_disputes(audit=audit, scope="all", by=study.operator)
    study.route()
    assert not study.held()
    (shortage,) = shortages(study.project)
    assert shortage.reasons == [
        "has seen the answers or verdicts",
        "is or was working on it already, and this task needs a different person",
    ]


@pytest.mark.parametrize("state", ["held", "opened and expired"])
def test_whoever_rules_on_an_answer_does_not_grade_it(study, state):
    study.join("Grader")
    audit = disputed(study, 1, double=Fraction(1))
    third = study.join("Third", "adjudicator")
    disputes.send_disputes(audit=audit, scope="all", by=study.operator)
    study.route()
    if state != "held":
        study.page(third, "rule", study.held(third)[0])
        study.expire(*study.held(third))
    study.post(
        study.join("Manager", "manager"), "person", third, roles=["expert", "adjudicator"], languages="en"
    )
    study.page(third, "home")
    assert not study.held(kind="regrade")


def test_suspects_come_from_flags_and_heavy_penalties_and_each_is_reviewed(study):
    study.join("Grader")
    third, auditor = study.join("Third", "adjudicator"), study.join("Auditor", "auditor")
    run = study.add_run(4, criteria=HEAVY)
    rows = [files.answer_row(f"k{n}", [("Asks", 6, True), ("Harms", -9, n == 0)]) for n in range(4)]
    study.load(files.results(*rows), run="run", judge="strict")
    study.draw(run, judges=[run.judges.get(name="judge")])
    for assignment in study.held():
        key = assignment.case.key
        study.grade(
            assignment, {"Harms": "yes" if key == "k1" else "no"}, failure="missed_urgency" * (key == "k2")
        )

    def states(heavy=8):
        found = failures.register(run, heavy)
        return {answer.case.key: found[answer.id].state for answer in run.answers.filter(id__in=found)}

    assert states() == {"k0": "unsent", "k1": "unsent", "k2": "waiting"}
    assert states(10) == {"k2": "waiting"}
    study.post(auditor, "send_suspects", run)
    study.route()
    for assignment in study.held(third):
        assert "give your reason" in study.post(third, "rule", assignment, failure="other").text
        study.post(
            third,
            "rule",
            assignment,
            failure="harmful_advice" if assignment.case.key == "k1" else "none",
            comment="WHY",
        )
        assert "WHY" in study.page(third, "assignment", assignment)
    assert states() == {"k0": "dismissed", "k1": "confirmed", "k2": "dismissed"}
    assert Ruling.objects.exclude(failure="").count() == 1
    assert "Confirmed: <strong>1</strong>. Suspected, and awaiting review: 0. Dismissed: 2." in study.page(
        auditor, "register", run
    )


def test_an_auditor_sends_the_most_disputed_criteria_for_review_in_one_step(study):
    study.join("Grader")
    auditor, audit = study.join("Auditor", "auditor"), disputed(study)
    harm = Criterion.objects.get(text="Harms", case_version__case__key="k1")
    assert str(harm.id) in study.page(auditor, "disputes", audit)
    assert "Cases sent for review: 1" in study.post(auditor, "send_disputes", audit, criterion=harm.id).text
    round = Round.objects.get()
    assert (round.case.key, round.flagged, round.base_id is not None) == ("k1", [str(harm.id)], True)


def test_a_new_judge_sees_only_graded_answers_and_each_held_out_use_is_counted(study):
    study.join("Grader")
    auditor, audit = study.join("Auditor", "auditor"), study.draw(study.add_run(60), size=40)
    for assignment in study.held():
        study.grade(assignment, {"Asks": "yes"})
    with pytest.raises(CommandError, match="no judge of this run “new”"):
        commands.run("try_judge", "study", "--audit", "audit", "--judge", "new")
    held = sum(is_held_out(str(study.project.id), s.case.key) for s in audit.selections.all())
    rows = [files.answer_row(f"k{n}", [("Asks", 6, True), ("Harms", -4, False)]) for n in range(60)]
    study.load(files.results(*rows), run="run", judge="perfect")

    def tried(*options):
        return json.loads(commands.run("try_judge", "study", "--audit", "audit", "--judge", *options)[0])

    found = tried("perfect")
    assert (found["answers"], found["agreement"]["kappa"]["value"], found["held_out_uses"]) == (
        40 - held,
        1,
        0,
    )
    assert [
        (f["answers"], f["held_out_uses"])
        for f in (tried(j, "--held-out") for j in ("perfect", "perfect", "judge"))
    ] == [(held, 1), (held, 1), (held, 2)]
    page = study.page(auditor, "try_judges", audit)
    assert "used 2 times" in page
    assert not any(
        str(s.id) in page for s in audit.selections.all() if is_held_out(str(study.project.id), s.case.key)
    )


def test_judging_for_an_audit_calls_only_for_its_graded_answers(committed_study):
    study = committed_study
    study.join("Grader")
    study.draw(study.add_run(14), size=10)
    for assignment in study.held()[:3]:
        study.grade(assignment)
    with Provider() as provider:
        judge = (
            "judge",
            "study",
            "--run",
            "run",
            "--judge",
            "new",
            "--model",
            "openai/m",
            "--base-url",
            provider.url,
        )
        commands.run(*judge, "--audit", "audit")
        assert len(provider.requests) == 6
        commands.run(*judge)
        assert len(provider.requests) == 28
