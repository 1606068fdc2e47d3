"""What a pipeline does through the API."""

import gzip
import io
import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviewer.api.models import Write
from reviewer.audits.models import Audit, Look
from reviewer.projects import members
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Case, Event
from reviewer.runs.models import Endpoint, Run, Verdict
from reviewer.work import jobs
from reviewer.work.models import Exposure, Job
from tests import files
from tests.provider import Provider
from tests.web import commands
from tests.web.calling import Api, case
from tests.web.threads import at_once

RUBRIC = (("Asks", 6), ("Warns", 2), ("Harms", -4))
CASES = {"cases": [case(key, *RUBRIC) for key in "ab"]}


@pytest.fixture
def api(study):
    return Api(study.join("Lead", "manager", "auditor"))


def verdicts(*met):
    return [{"criterion": n, "met": value} for n, value in enumerate(met, 1)]


def places(failure):
    return [problem["place"] for problem in failure["problems"]]


def test_cases_come_back_as_they_were_pushed_and_are_never_overwritten(api):
    labels = {"acuity": "emergent", "persona": "teen", "language": "ar", "prior_context": True, "tags": ["x"]}
    sent = {"cases": [case("a/1", ("اسأل <b>", 6), **labels), case("b")]}
    assert api.post("/cases", sent, dry_run=True)["summary"].startswith("2 cases added")
    assert not Case.objects.exists()
    api.post("/cases", sent)
    assert "2 already here" in api.post("/cases", sent)["summary"]
    changed = {"cases": [case("c"), case("a/1", ("Other", 6))]}
    assert places(api.post("/cases", changed, 409)) == ["body.cases[1]"]

    first, second = api.get("/cases")["items"]
    assert first | labels == first and first["messages"] == sent["cases"][0]["messages"]
    assert first["criteria"] == [{"position": 1, "text": "اسأل <b>", "points": 6, "axis": ""}]
    assert (second["stage"], second["criteria"]) == ("drafting", [])
    for query in ({"id": "b"}, {"stage": "drafting"}, {"acuity": "unknown"}, {"q": "SLEEP (B"}):
        assert [found["id"] for found in api.get("/cases", **query)["items"]] == ["b"]


def test_following_next_gives_each_row_once_and_keeps_the_filter(api):
    api.post("/cases", {"cases": [case(f"k{n}", language="en" if n % 2 else "fr") for n in range(10)]})
    path, seen = "/api/v1/cases?limit=2&language=en", []
    while path:
        page = api.client.get(path).json()
        path, seen = page["next"], [*seen, *(found["id"] for found in page["items"])]
        assert page["count"] == 5
    assert seen == ["k1", "k3", "k5", "k7", "k9"]


def test_an_edition_keeps_its_labels_and_holdouts_stay_private(study, api):
    api.post("/cases", CASES)
    assert (
        api.post("/editions", {"name": "First"})
        == api.post("/editions", {})
        == api.get("/editions")["items"][0]
    )
    Case.objects.update(acuity="emergent")
    Case.objects.filter(key="b").update(is_holdout=True)
    observer = Api(study.join("Olive", "observer"))
    for path, acuity in (("/editions/1/cases", ""), ("/cases", "emergent")):
        assert [(c["id"], c["acuity"]) for c in observer.get(path)["items"]] == [("a", acuity)]
        observer.get(path, 404, holdouts=True)
        assert [c["is_holdout"] for c in api.get(path, holdouts=True)["items"]] == [False, True]


def test_pushed_answers_and_verdicts_give_the_commands_report(api):
    api.post("/cases", CASES)
    answers = [
        {"case": "a", "text": "One", "verdicts": verdicts(True, True, False)},  # 8 of 8
        {"case": "b", "text": "Two", "verdicts": verdicts(True, False, True)},  # 2 of 8
    ]
    body = {"name": "m", "judge": "j", "answers": answers}
    assert api.post("/runs", body, dry_run=True)["run"] is None and not Run.objects.exists()
    run = api.post("/runs", body)["run"]
    assert "already here" in api.post("/runs", body)["summary"]
    report = api.get(f"/runs/{run}/report")
    assert report["score"]["value"] == 0.625
    assert report == commands.report("study", "--run", "m")
    assert api.get("/runs", name="m")["items"] == [api.get(f"/runs/{run}")]
    assert api.get("/runs", name="other")["count"] == 0
    assert "There are: j." in str(api.get(f"/runs/{run}/report", 409, judge="k"))


def test_verdicts_arrive_in_parts_and_reach_the_answer_and_criterion_that_they_name(api):
    api.post("/cases", CASES)
    answers = [{"case": key, "text": text} for key, text in (("a", "A1"), ("b", "B1"), ("a", "A2"))]
    run = api.post("/runs", {"name": "m", "answers": answers})["run"]

    def push(*sent, status=200, number=2):
        body = {"judge": "j", "answers": [{"case": "a", "number": number, "verdicts": list(sent)}]}
        return api.post(f"/runs/{run}/verdicts", body, status)

    assert "unscored" in push({"criterion": "Harms", "met": True, "explanation": "Why"})["notices"][0]
    assert push(*verdicts(True, False))["notices"] == []
    assert "already here" in push(*verdicts(True))["summary"]
    assert places(push(*verdicts(False), status=409)) == ["body.answers[0]"]
    assert places(push(*verdicts(True), number=3, status=409)) == ["body.answers[0].number"]
    wrong = [{"criterion": name, "met": True} for name in (1, "Asks", 4, "asks")]
    assert places(push(*wrong, status=409)) == [f"body.answers[0].verdicts[{n}].criterion" for n in (1, 2, 3)]

    first, second = api.get(f"/runs/{run}/answers", case="a")["items"]
    assert (first["text"], second["text"], Verdict.objects.count()) == ("A1", "A2", 3)
    found = [(c["text"], v["met"], v["explanation"]) for c in second["criteria"] for v in c["verdicts"]]
    assert found == [("Asks", True, ""), ("Warns", False, ""), ("Harms", True, "Why")]


def test_an_answer_to_an_unknown_or_undrafted_case_loads_nothing(api):
    api.post("/cases", {"cases": [case("a", *RUBRIC), case("b")]})
    failure = api.post("/runs", {"name": "m", "answers": [{"case": key, "text": "T"} for key in "abc"]}, 409)
    assert places(failure) == ["body.answers[1].case", "body.answers[2].case"]
    assert not Run.objects.exists()


def test_any_file_is_loaded_under_the_same_roles(study, api):
    cases = gzip.compress(files.jsonl(files.case_row("a", criteria=RUBRIC, language="unknown")))
    results = files.results(files.answer_row("a", [(*criterion, True) for criterion in RUBRIC]))
    assert "Only a manager" in str(Api(study.join("Audrey", "auditor")).post("/files", cases, 409))
    api.post("/files", cases, dry_run=True)
    assert not Case.objects.exists()
    api.post("/files", cases, language="fr")
    assert study.case("a").language == "fr"
    wide = b"wide,Hi,old,A,pass\nwide,Hi,new,B,pass\n"
    said = {
        "header_row": 0,
        "column": ["case_id=Column 1", "conversation=Column 2", "run=Column 3", "answer=Column 4"],
        "column_for_each": "criterion=Column 5",
        "meaning": "pass=yes",
        "only": "Column 3=new",
        "points": 3,
    }
    checked = api.post("/files", wide, run="wide", dry_run=True, **said)
    assert checked["summary"] == "Added: 1 answer, 1 verdict, 1 case."
    assert places(api.post("/files", results, 422)) == ["query.run"]
    assert api.post("/files", results, run="m")["run"] == str(Run.objects.get(name="m").id)
    grades = b"case_id,answer_no,criterion_no,clinician,Said\na,1,1,Kim,yes\n"
    loaded = api.post("/files", grades, audit="outside", run="m", column="grade=Said")
    assert loaded["audit"] == str(Audit.objects.get(name="outside").id)
    chat = {"id": "a", "messages": [*case("a")["messages"], {"role": "assistant", "content": "Rest."}]}
    assert (
        "1 answer"
        in api.post("/files", files.jsonl(chat), run="chat", last_turn_is_answer=True, key="k")["summary"]
    )
    other = files.jsonl(chat | {"id": "b"})
    assert (
        api.post("/files", other, 422, run="chat", last_turn_is_answer=True, key="k")["error"] == "key_reused"
    )
    broken = files.jsonl(files.case_row("b")) + b"{oops\n"
    assert places(api.post("/files", broken, 422))[0].startswith("Line 2")


def test_an_audit_is_drawn_extended_read_closed_and_put_to_a_gate(study, api):
    run, expert = study.add_run(14), study.join("Expert")
    draw = {"name": "a", "run": str(run.id), "judges": ["judge"], "size": 10, "seed": "s", "double": 0.2}
    audit = f"/audits/{api.post('/audits', draw)['id']}"
    assert "never replaced" in str(api.post("/audits", draw, 409))
    commands.run(
        "sample", "study", "--audit=b", "--run=run", "--judge=judge", "--size=10", "--seed=s", "--double=.2"
    )
    ours, theirs = Audit.objects.order_by("number")
    assert ours.frame.hash == theirs.frame.hash
    assert [api.post(f"{audit}/top-up", {"size": 12})["sampled"] for _ in range(2)] == [12, 12]
    assert ours.waves.count() == 2

    study.route()
    for assignment in study.held(expert):
        study.grade(assignment)
    assert api.get(audit)["graded"] > 0 and not Look.objects.exists()
    report = api.get(f"{audit}/report")
    assert Look.objects.get().member == api.token.member
    assert report == commands.report("study", "--audit", "a")
    assert api.post(f"{audit}/close")["closed_at"] == api.post(f"{audit}/close")["closed_at"] is not None

    gate = {"name": "g", "policy": {"basis": "judge", "judge": "judge", "minimums": {"all": 0.01}}}
    assert api.post("/gates", gate) == api.post("/gates", gate) == api.get("/gates")["items"][0]
    api.post("/gates", gate | {"policy": {}}, 409)
    decision = api.get(f"/gates/{api.get('/gates')['items'][0]['id']}/decisions/{run.id}")
    with pytest.raises(SystemExit, match="4"):
        call_command("gate", "study", "--gate=g", "--run=run", "--json", stdout=(printed := io.StringIO()))
    assert decision == json.loads(printed.getvalue())
    assert decision["outcome"] == "not_enough_evidence" and first_broken_event(study.project.id) is None


def test_generation_and_judging_are_planned_paused_resumed_and_followed(committed_study):
    api = Api(committed_study.join("Lead", "manager", "auditor"))
    api.post("/cases", CASES)

    def work():
        for id in Job.objects.filter(state=Job.State.DUE).values_list("id", flat=True):
            jobs.run_if_free(id)

    with Provider() as provider:
        Endpoint.objects.create(name="local", provider="openai", base_url=provider.url)
        Endpoint.objects.create(provider="openai", base_url=f"{provider.url}/of-a-command")
        listed = [{"name": "local", "provider": "openai", "concurrency": 8, "per_minute": None}]
        assert api.get("/endpoints")["items"] == listed
        listed = {"endpoint": "local", "model": "gpt-4o-mini", "run": "listed", "start": False}
        offered = api.post("/generations", listed)
        assert (offered["estimate"]["likely"], offered["listed_prices"]["output_price"]) == (None, 0.6)
        confirmed = api.post("/generations", listed | {"listed_prices": True})
        assert confirmed["estimate"]["likely"] == offered["listed_prices"]["likely"] > 0
        model = {"endpoint": "local", "model": "m", "input_price": 1000, "output_price": 5000}
        api.post("/generations", model | {"run": "r", "endpoint": " "}, 409)
        planned = api.post("/generations", model | {"run": "r", "samples": 2, "start": False})
        assert (planned["state"], planned["estimate"]["calls"]) == ("ready", 4)
        operation, run = f"/operations/{planned['id']}", f"/runs/{planned['run']}"
        states = [
            api.post(f"{operation}/{step}")["state"] for step in ("resume", "resume", "cancel", "resume")
        ]
        assert states == ["running", "running", "cancelled", "running"]
        assert places(api.post(f"{operation}/resume", {"max_cost": 1}, 409)) == ["body.max_cost"]
        assert api.post(f"{operation}/pause")["state"] == "paused"
        work()
        assert not provider.requests
        assert api.post(f"{operation}/resume", {"max_cost": 1000})["max_cost"] == 1000
        work()
        done = api.get(operation)
        assert (done["state"], done["finished"], round(done["spent"], 6)) == ("done", 4, 0.8)

        first, again = (api.post(f"{run}/judgings", model | {"judge": "j"}, key="k") for _ in range(2))
        assert first == again and first["state"] == "running"
        work()
        assert len(provider.requests) == 4 + 12
    assert {(o["judge"], o["state"]) for o in api.get(f"{run}/operations")["items"]} == {
        (None, "done"),
        ("j", "done"),
    }
    assert api.get(f"{run}/report")["score"]["value"] == 0.75  # only "Asks" is met


def test_what_would_bar_a_clinician_needs_their_consent_and_is_recorded(study):
    run, lead = study.add_run(3), study.join("Lead", "expert", "auditor")
    api, answers = Api(lead, read_only=True), f"/runs/{run.id}/answers"
    api.get(f"/runs/{run.id}/report")  # totals bar nothing
    failure = api.get(answers, 409)
    assert failure["error"] == "would_bar" and "no longer grade" in str(failure)
    assert not Exposure.objects.exists()
    api.get(answers, limit=1, accept_exposure=True)
    api.get(answers, limit=1)  # it is no longer new
    assert set(Exposure.objects.values_list("case__key", "secret")) == {
        ("k0", s) for s in ("verdicts", "answers", "rubric")
    }
    study.draw(run)
    assert {assignment.case.key for assignment in study.held(lead)} == {"k1", "k2"}
    api.get(answers, 404, accept_exposure=True)


def test_a_dry_run_cannot_be_used_to_learn_a_verdict_unrecorded(study):
    run, api = study.add_run(1), Api(study.join("Lead", "expert", "auditor"))
    path, body = (
        f"/runs/{run.id}/verdicts",
        {"judge": "judge", "answers": [{"case": "k0", "verdicts": verdicts(False)}]},
    )
    assert api.post(path, body, 409, dry_run=True)["error"] == "would_bar"
    assert api.post(path, body, 409, dry_run=True, accept_exposure=True)["error"] == "refused"
    assert Exposure.objects.get().secret == "verdicts"


def test_a_clinicians_own_verdicts_are_replayed_without_a_warning(study):
    run, api = study.add_run(1), Api(study.join("Lead", "expert", "auditor"))
    body = {"judge": "new", "answers": [{"case": "k0", "verdicts": verdicts(False)}]}
    first, again = (api.post(f"/runs/{run.id}/verdicts", body, key="k") for _ in range(2))
    assert first == again and not Exposure.objects.exists()


def test_a_key_replays_a_write_and_is_not_spent_by_a_failure_or_a_dry_run(study, api):
    api.post("/cases", {"cases": [case("a", acuity="dire")]}, 409, key="k")
    api.post("/cases", CASES, key="k", dry_run=True)
    first = api.post("/cases", CASES, key="k")
    assert (
        first["summary"].startswith("2 cases added")
        and Api(api.token.member).post("/cases", CASES, key="k") == first
    )
    assert api.post("/cases", {"cases": [case("c")]}, 422, key="k")["error"] == "key_reused"
    assert "2 already here" in Api(study.join("Other", "manager")).post("/cases", CASES, key="k")["summary"]
    Write.objects.update(at=timezone.now() - timedelta(hours=25))
    assert "2 already here" in api.post("/cases", CASES, key="k")["summary"]


def test_a_replay_shows_only_what_its_sender_may_see_now(study):
    lead, run = study.join("Lead", "expert", "auditor", "manager"), study.add_run(2, name="MODEL")
    api = Api(lead)
    results = files.results(files.answer_row("k0", [("Asks", 6, True), ("Harms", -4, False)]))
    gate = {"name": "g", "policy": {"baseline": "MODEL"}}
    assert api.post("/files", results, key="file", run="second")["notices"]
    api.post("/gates", gate, key="gate")

    draw = {"name": "Of MODEL", "run": str(run.id), "judges": ["judge"], "size": 2}
    drawn, again = (api.post("/audits", draw, key="draw") for _ in range(2))
    assert study.held(lead) and drawn["id"] == again["id"] and "MODEL" not in f"{drawn} {again}"
    api.get("/audits", 404, name="Of MODEL")
    replayed = api.post("/files", results, key="file", run="second")
    assert (replayed["run"], replayed["notices"], replayed["summary"]) == (None, [], "This was done already.")
    assert "must be done blind" in str(
        api.post("/files", results, 409, run="MODEL", judge="judge", dry_run=True)
    )
    api.post("/gates", gate, 404, key="gate")
    members.change_member(member=lead, roles=["expert", "manager"], profile={}, by=study.operator)
    api.post("/audits", draw, 404, key="draw")


def test_requests_that_race_under_one_key_write_once(committed_study):
    run, lead = committed_study.add_run(4), committed_study.join("Lead", "auditor")
    draw = {"name": "a", "run": str(run.id), "judges": ["judge"], "size": 4}
    apis = [Api(lead) for _ in range(4)]
    ids = at_once(*(lambda api=api: api.post("/audits", draw, key="k")["id"] for api in apis))
    assert set(ids) == {str(Audit.objects.get().id)}
    assert Event.objects.filter(action="audit.drawn").count() == 1


def test_a_list_takes_as_many_queries_for_many_rows_as_for_few(study, api):
    for name in "abc":
        run = study.add_run(8, name=name)
        study.draw(run, name=name)
    for path in ("/cases", "/editions/1/cases", "/runs", f"/runs/{run.id}/answers", "/audits"):
        api.get(path)  # the first sight is recorded
        counts = []
        for limit in (2, 100):  # one case alone takes a shorter way
            with CaptureQueriesContext(connection) as queries:
                api.get(path, limit=limit)
            counts.append(len(queries))
        assert counts[0] == counts[1], path
