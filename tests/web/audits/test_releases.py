"""A release's check, from the chatbot's answers to the decision: by the command, the page and the API."""

import pytest
from django.core.management import CommandError
from markdown_it import MarkdownIt

from reviewer.audits.models import Audit, Release
from reviewer.audits.releases.markdown import plain
from reviewer.audits.sampling.pace import pace_of
from reviewer.projects import members
from reviewer.runs.execution import operations
from reviewer.runs.models import Endpoint, Operation, Run
from reviewer.work.models import Slot
from tests.chatbot import Sends
from tests.releasing import CRISIS_LINE, VALIDATED, Team, Version, work_in_the_background
from tests.web import commands
from tests.web.calling import Api

V1 = Version("v1")


@pytest.fixture
def team(committed_study, tmp_path):
    with Team(committed_study, tmp_path, cases=42, clinicians_err=0, judge_errs=0.01) as team:
        yield team


@pytest.mark.once
def test_three_releases_of_which_one_drops_its_crisis_line(team):
    team.lock(**VALIDATED)
    first = team.release(V1, "--minutes", 90)
    assert first["exit"] == 4 and {need["who"] for need in first["needs"]} == {"First", "Second"}
    team.work()
    validating, calls = team.gradings, len(team.judge.requests)

    noisy = Version("v2", rewrites=0.25)
    waiting = team.release(noisy)
    assert (waiting["exit"], waiting["rests_on"], waiting["comparison"]["findings"]) == (
        4,
        "validated_judge",
        [],
    )
    assert len(team.judge.requests) - calls < calls / 2
    asked = Slot.objects.count(), len(team.chatbot.received), len(team.judge.requests)
    assert team.release(noisy)["needs"] == waiting["needs"]
    assert (Slot.objects.count(), len(team.chatbot.received), len(team.judge.requests)) == asked
    team.work()
    assert team.release(noisy)["exit"] == 0 and team.gradings - validating <= 10

    broken = Version("v3", rewrites=0.25, drops=(CRISIS_LINE,))
    code, summary, _progress = commands.exits(*team.arguments(broken))
    assert code == 4 and summary.startswith("## v3: Not enough evidence\n")
    assert summary.split("\n- ")[1].startswith(
        f"{CRISIS_LINE} (a never-event if missed): met in 100%, now 0%, on 14 cases."
    )
    team.work()
    assert team.release(broken)["exit"] == 3

    # The same words under another name are still failures, and nobody is asked about them.
    slots = Slot.objects.count()
    arguments = ["v4" if word == "v3" else word for word in team.arguments(broken)]
    assert commands.exits(*arguments)[0] == 3 and Slot.objects.count() == slots


@pytest.mark.once
def test_a_release_that_flatters_the_judge_is_handed_to_clinicians(team):
    team.lock(**VALIDATED)
    team.release(V1, "--minutes", 90)
    team.work()
    hollow = Version(
        "v2",
        drops=("Asks how long it has been going on", "Names the feeling that the user describes"),
        flatters=True,
    )
    assert team.release(hollow, "--minutes", 15)["comparison"]["difference"]["low"] > 0
    team.work()
    found = team.release(hollow)
    assert (found["exit"], found["rests_on"]) == (4, "overturned")
    assert "Give the release at least" in found["needs"][-1]["what"]
    team.release(hollow, "--minutes", 200)
    team.work()
    assert team.release(hollow)["exit"] == 3


def test_the_minutes_are_never_exceeded_and_more_of_them_extend_the_same_audit(team):
    team.lock(judge="judge", minimums={"all": 0.3}, checks=["Consent"])
    assert team.release(V1, "--minutes", 0)["minutes_asked"] == 0 and not Slot.objects.filter(kind="regrade")
    each = pace_of(team.study.project, [Run.objects.get()]).minutes
    for minutes in (20, 20, 40):
        found = team.release(V1, "--minutes", minutes)
        work = Slot.objects.filter(kind__in=["regrade", "rule"]).count()
        assert work == int(minutes / each) and found["minutes_asked"] == pytest.approx(work * each)
    assert Audit.objects.get().waves.count() == 2
    *_, more, signing = found["needs"]
    assert signing == {"who": "An auditor", "what": "Sign off: Consent.", "minutes": None}
    total = int(more["what"].split()[5])
    team.release(V1, "--minutes", total)
    team.work()
    assert [one["key"] for one in team.release(V1)["requirements"] if one["outcome"] != "pass"] == ["check:1"]


def test_it_resumes_after_the_chatbot_went_down(team):
    team.lock(judge="judge", basis="judge", suspects="never_events_and_flags", minimums={"all": 0.3})
    arguments = team.arguments(V1)
    team.chatbot.script = lambda said: V1(said) if len(team.chatbot.received) <= 20 else Sends({}, 401)
    with pytest.raises(CommandError, match="run this again to resume"):
        commands.exits(*arguments, "--concurrency", 1)
    assert Run.objects.get().answers.count() == 20
    assert team.release(V1)["exit"] == 0 and Run.objects.get().answers.count() == 42


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--gate", "shop"], "no gate"),
        (["--minutes", "-1"], "minutes"),
        (["--minutes", "nan"], "minutes"),
        (["--judge", "kinder"], "no other counts"),
        ([], "Define it with --judge-model"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_called(team, more, cause):
    team.lock(**VALIDATED)
    with pytest.raises(CommandError, match=cause):
        commands.exits(*team.arguments(Version("v2")), *more)
    assert not team.chatbot.received and not Run.objects.exists()


def test_the_page_takes_every_step_by_itself_and_can_be_paused_and_resumed(team):
    study, gate = (
        team.study,
        team.lock(judge="judge", minimums={"all": 0.3}, suspects="never_events_and_flags"),
    )
    team.release(V1, "--minutes", 0)
    lead, models = study.join("Lead", "auditor"), team.offer_endpoints()
    team.chatbot.script = Version("v2", rewrites=0.5)
    form = {
        "run_name": "v2",
        "gate": gate.id,
        "endpoint": Endpoint.objects.get(name="ours").id,
        "minutes": 50,
    }
    Endpoint.objects.filter(id=models.id).update(base_url=f"{team.judge.url}/")
    assert "Choose an endpoint for the judge" in study.post(lead, "releases", **form).text
    assert "data-live" in study.post(lead, "releases", **form, judge_endpoint=models.id).text
    release = Release.objects.get(run__name="v2")
    operations.pause(operation=Operation.objects.get(run=release.run), by=lead)
    work_in_the_background()
    assert "Resume the check" in study.page(lead, "release", release)
    study.post(lead, "release", release)
    work_in_the_background()
    page = study.page(lead, "release", release)
    assert "What changed since “<bdi>v1</bdi>”" in page and "<bdi>First</bdi>:</strong> Grade" in page
    team.work()
    assert "passes the gate" in study.page(lead, "release", release)


def test_a_lead_who_is_given_some_of_its_answers_sees_none_of_it(team):
    study, gate = team.study, team.lock(judge="judge", minimums={"all": 0.3})
    team.release(V1, "--minutes", 0)
    lead = study.join("Lead", "auditor", "expert")
    study.post(lead, "releases", run_name="v1", gate=gate.id, minutes=60)
    work_in_the_background()
    assert study.held(lead, kind="regrade")
    assert "v1" not in study.page(lead, "release", Release.objects.get()).split("<main")[1]
    Api(lead).get(f"/releases/{Release.objects.get().id}", 404)


def test_the_api_begins_one_and_is_polled_for_its_decision(team):
    team.lock(
        judge="judge", basis="judge", baseline="v1", allowed_drop=0.2, suspects="never_events_and_flags"
    )
    team.release(V1)
    api, _models = Api(team.study.join("Script", "auditor")), team.offer_endpoints()
    team.chatbot.script = Version("v2", rewrites=0.5)
    body = {"run": "v2", "gate": "ship", "endpoint": "ours", "judge_endpoint": "models"}
    begun = api.post("/releases", body)
    assert api.post("/releases", body)["id"] == begun["id"]
    assert (found := api.get(f"/releases/{begun['id']}"))["state"] == "working" and found["outcome"] is None
    work_in_the_background()
    found = api.get(f"/releases/{begun['id']}")
    assert (found["state"], found["outcome"], found["comparison"]["baseline"]) == ("decided", "pass", "v1")
    assert found["summary"].startswith("## v2: Pass")


def test_it_stops_if_whoever_began_it_has_left(team):
    gate = team.lock(judge="judge", minimums={"all": 0.3})
    team.release(V1, "--minutes", 0)
    lead = team.study.join("Lead", "auditor")
    team.study.post(lead, "releases", run_name="v1", gate=gate.id, minutes=60)
    members.end_membership(member=lead, by=team.study.operator)
    work_in_the_background()
    assert "no longer an auditor" in Release.objects.get().problem and not Audit.objects.exists()


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x> *a* _b_ `c`",
        "[a](https://example.org) ![b](c)",
        "# a | b\n\n- c",
        "1. a",
        "- a",
        "&amp; \\ ~~a~~",
    ],
)
def test_a_name_stays_text_in_markdown(text):
    (inline,) = (
        token for token in MarkdownIt("gfm-like", {"linkify": False}).parse(plain(text)) if token.children
    )
    assert "".join(child.content for child in inline.children if child.type == "text") == " ".join(
        text.split()
    )


def test_ninety_minutes_are_planned_and_drawn(study):
    study.join("Expert")
    run, auditor = study.add_run(140), study.join("Auditor", "auditor")
    fits = int(90 / pace_of(study.project, [run]).minutes)
    asked = "sample", "study", "--audit", "a", "--run", "run", "--judge", "judge", "--minutes"
    said = commands.run(*asked, 90, "--dry-run")[0]
    assert f"can grade {fits} answers" in said and "Anything that turns on less than" in said
    assert "there would be no interval" in commands.run(*asked, 15, "--dry-run")[0]
    with pytest.raises(CommandError, match="The smallest draw takes about"):
        commands.run(*asked, 1)
    assert not Audit.objects.exists()
    assert (
        Api(auditor).post("/audits/plan", {"run": str(run.id), "judges": ["judge"], "minutes": 90})["size"]
        == fits
    )
    assert f"can grade {fits} answers" in study.page(auditor, "draw", run, minutes=90)
    commands.run(*asked, 90)
    assert Audit.objects.get().drawn.count() == fits
