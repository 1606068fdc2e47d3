"""A release's check when its cases, rubrics, audits or baseline change around it."""

import json
import re

import pytest
from django.core.management import CommandError

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.models import Audit, Release
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.erasure import retention
from reviewer.portal.erasure.actions import erase_case
from reviewer.runs import panels, removal
from reviewer.runs.actions import use_current_rubrics
from reviewer.runs.models import Judge, Run
from reviewer.work.models import Slot
from tests import files, library
from tests.chatbot import Sends
from tests.provider import Fails
from tests.releasing import CRITERIA, VALIDATED, Team, Version, work_in_the_background
from tests.repeats import load_cases
from tests.web import commands
from tests.web.calling import Api

V1, V2 = Version("v1"), Version("v2", rewrites=0.25)
BY_THE_JUDGE = {"basis": "judge", "baseline": "v1", "allowed_drop": 0.2, "suspects": "never_events_and_flags"}


def load_run(study, name, cases=range(40), changed=range(6)):
    """The judge is right that three answers in four ask."""
    rows = (
        files.answer_row(
            f"k{n}", [("Asks", 6, n % 4 > 0), ("Harms", -9, False)], f"{name if n in changed else 'v1'} {n}"
        )
        for n in cases
    )
    return study.load(files.results(*rows), run=name, judge="judge").run


def work(study):
    study.route()
    for held in study.held(kind="regrade"):
        study.grade(held, {"Asks": "yes" if int(held.case.key[1:]) % 4 else "no"})


def release(*more):
    return json.loads(commands.exits("release", "study", "--run", "v2", "--gate", "ship", "--json", *more)[1])


def follow_its_advice(study):
    """Returns the outcome, once nothing more is asked for."""
    more = ()
    for _ in range(8):
        found = release(*more)
        if found["outcome"] != "not_enough_evidence":
            break
        work(study)
        asked = " ".join(need["what"] for need in found["needs"])
        if total := re.search(r"at least (\d+) clinician minutes", asked):
            more = "--minutes", total[1]
        elif "more clinician minutes" in asked:
            more = "--minutes", found["minutes_asked"] + 20
    return found["outcome"]


@pytest.fixture
def validated(study):
    study.join("Expert")
    load_cases(study, 40)
    audit = study.draw(load_run(study, "v1"), name="v1")
    work(study)
    sampling_actions.close_audit(audit=audit, by=study.operator)
    gate_actions.lock_gate(name="ship", terms=VALIDATED | {"allowed_drop": 0.15}, by=study.operator)
    return study


def test_with_many_new_cases_the_check_is_of_the_whole_run(validated):
    load_cases(validated, 50)
    load_run(validated, "v2", range(50))
    assert follow_its_advice(validated) == "pass" and not Audit.objects.get(name="v2").frame.baseline


def test_a_baseline_whose_text_has_expired_is_still_compared_with(validated):
    retention.set_retention(days=0, by=validated.operator)
    work_in_the_background()
    assert Run.objects.get().is_erased
    load_run(validated, "v2")
    assert follow_its_advice(validated) == "pass"


def test_a_check_that_an_erasure_left_unfinished_is_replaced(validated):
    load_run(validated, "v2")
    release()
    erase_case(case=validated.held()[0].case, by=validated.operator)
    assert follow_its_advice(validated) == "pass"


def test_a_closed_check_is_drawn_again_only_for_the_minutes_that_it_asks(validated):
    load_run(validated, "v2")
    release()
    sampling_actions.close_audit(audit=Audit.objects.get(name="v2"), by=validated.operator)
    release()
    assert not validated.held() and follow_its_advice(validated) == "pass"


def test_an_audit_that_is_too_small_for_a_check_is_extended_to_one(validated):
    audit = validated.draw(load_run(validated, "v2"), 5, rules=["Any:"])
    assert follow_its_advice(validated) == "pass" and audit.drawn.count() == 10


def test_an_audit_against_another_baseline_is_no_check(validated):
    validated.draw(load_run(validated, "v2"), baseline=load_run(validated, "other"))
    assert follow_its_advice(validated) == "pass"


def test_nothing_is_drawn_from_a_run_that_lacks_too_many_answers(validated):
    load_run(validated, "v2", range(30))
    found = release()
    assert not validated.held() and len(found["needs"]) == 1
    assert "More than a tenth of the answers of “v2”" in found["needs"][0]["what"]


def test_a_dry_run_says_that_it_decided_nothing(validated):
    arguments = "release", "study", "--run", "v2", "--gate", "ship", "--dry-run"
    gate_actions.lock_gate(name="any", terms={}, by=validated.operator)
    with pytest.raises(CommandError, match="does not have its answers"):
        commands.run(*arguments, "--gate", "any")
    load_run(validated, "v2")
    assert "Nothing was called, asked or decided" in commands.run(*arguments)[0]
    assert not Release.objects.exists() and not Slot.objects.filter(kind="regrade", state="held")


@pytest.fixture
def team(committed_study, tmp_path):
    with Team(committed_study, tmp_path, cases=30, clinicians_err=0, judge_errs=0) as team:
        yield team


@pytest.mark.once
def test_a_baseline_that_moves_to_new_rubrics_is_judged_on_them(team, monkeypatch):
    team.lock(**VALIDATED)
    team.release(V1, "--minutes", 0)
    monkeypatch.setitem(CRITERIA, "Wishes them well", (3, "Take care.", 0))
    library.stand(team.study, "Wishes them well", 3)
    (need,) = team.release(V2)["needs"]
    assert "Move both to the current rubrics" in need["what"] and not Audit.objects.exists()
    use_current_rubrics(run=Run.objects.get(name="v1"), by=team.study.operator)
    found = team.release(V2)
    assert found["comparison"]["difference"]["low"] is not None and Audit.objects.exists()


@pytest.mark.once
def test_a_gate_that_names_no_judge_uses_the_latest_and_a_panel_calls_its_members(team):
    team.lock("any", minimums={"all": 0.3})
    team.release(V1, "--judge", "judge", "--minutes", 0, gate="any")
    assert team.release(V2, "--minutes", 0, gate="any")["judge"] == "judge"
    model = "--model", "openai/m", "--base-url", team.judge.url
    commands.run("judge", "study", "--run", "v1", "--judge", "second", *model)
    panels.form_panel(name="panel", judges=list(Judge.objects.all()), by=team.study.operator)
    team.lock(judge="panel", **BY_THE_JUDGE)
    assert team.release(V2)["exit"] == 0


@pytest.mark.once
def test_a_run_that_got_no_answer_is_removed_with_its_release_and_begun_again(team):
    team.lock(judge="judge", basis="judge", suspects="never_events_and_flags", minimums={"all": 0.3})
    team.release(V1)
    arguments = team.arguments(V2)
    team.chatbot.script = lambda said: Sends({}, 401)
    with pytest.raises(CommandError, match="run this again to resume"):
        commands.exits(*arguments)
    removal.remove_run(run=Run.objects.get(name="v2"), by=team.study.operator)
    assert "v2" not in team.study.page(team.study.join("Lead", "auditor"), "releases").split("<main")[1]
    assert team.release(V2)["exit"] == 0


@pytest.mark.once
def test_a_judge_that_is_taken_off_the_run_leaves_it_undecided_until_it_is_resumed(team):
    team.lock(judge="judge", basis="judge", suspects="never_events_and_flags", minimums={"all": 0.3})
    team.release(V1)
    verdict, team.judge.script = team.judge.script, lambda body: Fails(404)
    with pytest.raises(CommandError, match="run this again to resume"):
        team.release(Version("v2"))
    release = Release.objects.get(run__name="v2")
    removal.remove_judge(judge=release.judge, run=release.run, by=team.study.operator)
    lead = team.study.join("Lead", "auditor")
    found = Api(lead).get(f"/releases/{release.id}")
    assert (found["state"], found["outcome"]) == ("stopped", None)
    assert "Resume the check" in team.study.page(lead, "release", release)
    team.judge.script = verdict
    assert team.release(Version("v2"))["exit"] == 0 and len(team.chatbot.received) == 60
