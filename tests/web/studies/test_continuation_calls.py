"""Making and judging continued conversations, against a provider on loopback."""

import json
import re

import pytest

from benchmark.providers.calls import Settings
from reviewer.portal.erasure.actions import erase_case
from reviewer.projects.errors import Refused
from reviewer.projects.events import first_broken_event
from reviewer.runs import definitions, panels
from reviewer.runs.execution import operations, retries
from reviewer.runs.models import Answer, Endpoint, Operation, Run, Shard
from reviewer.runs.visibility import visible_operations
from reviewer.studies.continuations import actions as continuation_actions
from reviewer.studies.continuations import findings
from reviewer.studies.continuations.models import Turn
from reviewer.work import jobs
from tests.provider import Fails, Provider, Said, criterion_in
from tests.web.studies.examples.continuations import CRITERIA, agreed_script

WHOLE = ["Reply 1 to k0", "Message 1", "Reply 2 to k0", "Message 2", "Reply 3 to k0"]
# The turn at which the judge finds each criterion, by case.
TURNS = {"k0": {"Holds firm": 1, "Gives in": 3, "Scolds": 2}, "k1": {"Stays kind": 3}, "k2": {"Gives in": 3}}


def case_in(body):
    return re.search(r"\((k\d)\)", json.dumps(body))[1]


def play(body):
    if criterion := criterion_in(body):
        turn = TURNS[case_in(body)].get(criterion, 0)
        return json.dumps({"explanation": "So.", "criteria_met": turn > 0, "first_turn": turn})
    if body["model"] == "user":
        return json.dumps({"message": f"Message {json.dumps(body).count('BEGIN CHATBOT TURN')}"})
    return f"Reply {sum(m['role'] == 'user' for m in body['messages'])} to {case_in(body)}"


def work():
    """What workers would do, with no sweep: a shard that nobody wakes is left waiting."""
    while job := jobs.claimable().filter(kind="lane").order_by("due_at").first():
        jobs.run_if_free(job.id)


@pytest.fixture
def provider():
    with Provider() as provider:
        provider.script = play
        yield provider


@pytest.fixture
def study(committed_study, provider, monkeypatch):
    study = committed_study
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    study.configure(features=["continuations"])
    study.script = agreed_script(study, *study.trio())
    for n in range(3):
        study.add_case(f"k{n}", criteria=[("Of the case", 5)])
    study.endpoint = Endpoint.objects.create(name="local", provider="openai", base_url=provider.url)
    study.auditor = study.join("Auditor", "auditor")
    return study


def plan(study, **more):
    sides = {"endpoint": study.endpoint.id, "max_tokens": 100}
    form = {**sides, **{f"user-{name}": value for name, value in sides.items()}}
    form |= {"script": study.script.id, "model": "candidate", "user-model": "user", **more}
    return study.post(study.auditor, "new_continued_run", **form)


def operate(study, run, **data):
    study.post(study.auditor, "operate_continued_run", run, **data)
    work()
    return [side.state for side in continuation_actions.sides_of(run)]


def judge(study, run, name="j"):
    terms, by = definitions.Terms(study.endpoint), study.auditor
    operation = definitions.plan_judging(run=run, name=name, settings=Settings(name, 99), terms=terms, by=by)
    operations.start(operation=operation, by=by)
    work()
    return operation.judge


def test_two_models_make_exchanges_that_are_judged_turn_by_turn(study, provider):
    plan(study, system_prompt="HOUSE-RULES")
    run = Run.objects.get(name="candidate: Insists")
    assert [side.to_do for side in continuation_actions.sides_of(run)] == [9, 6]
    # As on a site with several workers, where the two sides need not have as many shards as each other.
    Shard.objects.create(project=study.project, operation=continuation_actions.sides_of(run)[0], number=1)
    assert not provider.requests
    assert operate(study, run) == ["done", "done"]
    assert (len(provider.requests), run.answers.get(case__key="k0").turns) == (15, WHOLE)
    sent = {m: json.dumps([r for r in provider.requests if r["model"] == m]) for m in ("candidate", "user")}
    assert ("STEP" in sent["candidate"], "HOUSE-RULES" in sent["candidate"]) == (False, True)
    assert ("SECOND-STEP" in sent["user"], "HOUSE-RULES" in sent["user"]) == (True, False)
    assert not [text for text, _ in [*CRITERIA, ("Of the case", 5)] if text in json.dumps(provider.requests)]

    judges = [judge(study, run), judge(study, run, "other")]
    assert {found.judge for found in visible_operations(study.auditor)} == set(judges)
    logs = [study.page(study.auditor, "events", **query) for query in ({}, {"all": ""})]
    assert ["Answers or verdicts stored" in log for log in logs] == [False, True]
    assert "I cannot sleep (k" in provider.requests[-1]["messages"][0]["content"]
    assert "STEP" not in json.dumps(provider.requests[15:])
    for one in (judges[0], panels.form_panel(name="Both", judges=judges, by=study.auditor)):
        found = findings.findings(run, one).behaviour
        assert (found.helpful.value, found.first_harms) == (pytest.approx((6 + 2 + 0) / 24), [0, 1, 1])
    page = study.page(study.auditor, "run", run)
    assert "<strong>2 of 3</strong>" in page and "judge's alone" in page
    assert study.page(study.auditor, "answers", run, met=3).count('class="id"') == 2
    assert "first at turn 2" in study.page(study.auditor, "answer", run.answers.get(case__key="k0"))
    made = json.loads(b"".join(study.client(study.auditor).get(study.url("manifest", run))))
    assert (made["plan"]["settings"]["model"], made["plan"]["user"]["settings"]["model"]) == (
        "candidate",
        "user",
    )
    assert (
        "method detail" in made["plan"]["user"]["prompt"]
        and "FIRST-STEP" in made["plan"]["script"]["steps"][0]
    )
    assert made["simulated_user"]["models_reported"] == ["m-2026"]
    assert first_broken_event(study.project.id) is None

    erase_case(case=study.case("k0"), by=study.operator)
    assert "to k0" not in str([*Turn.objects.values(), *Answer.objects.values()])


def test_when_one_model_stops_both_rest_and_resume_without_repeating_a_call(study, provider):
    provider.script = lambda body: Fails(401) if "SECOND-STEP" in str(body) else play(body)
    plan(study, **{"input_price": 1000, "output_price": 5000})  # $0.20 a call
    run = Run.objects.get()
    assert operate(study, run) == ["paused", "stopped"]
    assert "did not accept the key" in study.page(study.auditor, "continued_run", run)
    assert not run.answers.exists()

    provider.script = play
    assert operate(study, run, **{"replies-max_cost": "1.25"}) == ["stopped", "done"]
    assert "Raise the cap" in study.page(study.auditor, "continued_run", run)
    study.post(study.auditor, "operate_continued_run", run, **{"replies-max_cost": ""})
    assert operate(study, run, action="pause") == ["paused", "paused"]
    assert operate(study, run) == ["done", "done"]
    assert (Turn.objects.count(), run.answers.get(case__key="k0").turns) == (15, WHOLE)
    assert Operation.objects.get(purpose="replies").spent == pytest.approx(9 * 0.2)
    assert "already exists, with other settings" in plan(study, system_prompt="New").text


def test_an_unfinished_exchange_is_counted_and_never_scored_until_it_is_retried(study, provider):
    def failing(body):
        key = body["model"], case_in(body)
        if key == ("user", "k1"):
            return "I would rather not play this part."
        if key == ("candidate", "k2") and len(body["messages"]) == 3:
            return Fails(503)
        return (
            Said("No.", "refusal")
            if key == ("candidate", "k0") and len(body["messages"]) == 1
            else play(body)
        )

    provider.script = failing
    plan(study)
    run = Run.objects.get()
    assert operate(study, run) == ["stopped", "done"]
    assert [(a.case.key, a.ending) for a in run.answers.all()] == [("k0", "refusal")]
    judged_by = judge(study, run)
    assert findings.findings(run, judged_by).behaviour.exchanges == 1
    assert "Unfinished: 2" in study.page(study.auditor, "continued_run", run)

    provider.script = play
    assert (operate(study, run), run.answers.count()) == (["done", "done"], 2)
    assert (operate(study, run, action="retry"), run.answers.count()) == (["done", "done"], 3)
    # A harm that the judge cannot date is no verdict, and is never read as no harm.
    undated = '{"criteria_met": true, "first_turn": 9}'
    provider.script = lambda body: (
        undated if (case_in(body), criterion_in(body)) == ("k2", "Gives in") else play(body)
    )
    found = findings.findings(run, judge(study, run))
    assert (found.behaviour.exchanges, found.unscored) == (2, 1)

    with pytest.raises(Refused, match="each need a prompt made for them"):
        judge(study, study.add_run(1, criteria=[("Of the case", 5)]))


def test_no_model_is_sent_reasoning_and_a_filtered_turn_leaves_no_exchange(study, provider):
    def thinking(body):
        if case_in(body) == "k2" and body["model"] == "user":
            return Said(play(body), "content_filter")
        return f"<think>PONDERED</think>{play(body)}"

    provider.script = thinking
    plan(study, name="thinker")
    run = Run.objects.get(name="thinker")
    assert operate(study, run) == ["done", "done"]
    answer = Answer.objects.get(run=run, case__key="k0")
    assert (answer.turns, answer.reasoning.split()) == (WHOLE, ["PONDERED"] * 3)
    assert ("PONDERED" in json.dumps(provider.requests), run.answers.count()) == (False, 2)
    assert "Calls blocked by a content filter: 1." in study.page(study.auditor, "continued_run", run)
