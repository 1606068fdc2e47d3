"""Removing a judge with no verdicts, and a run with no answers."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.models import Frame, HeldOutUse
from reviewer.projects.db import triggers
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Event, Project
from reviewer.runs import panels, removal
from reviewer.runs.execution import operations
from reviewer.runs.execution.costs import spent_on
from reviewer.runs.imports.results import imported_judge
from reviewer.runs.models import Judge, Miss, Operation, Run, Shard
from reviewer.work.models import Job
from tests import files
from tests.provider import Provider, Said, usual
from tests.web import calling, commands

PRICES = ("--input-price", 1000, "--output-price", 5000)  # $0.20 a call


@pytest.fixture
def study(committed_study):
    """With the run "run" of two answers, judged by "judge"."""
    committed_study.add_run(2, criteria=[("Asks", 6)])
    return committed_study


@pytest.fixture
def call():
    with Provider() as provider:

        def call(command, *more, model="m", script=usual):
            provider.script = script
            return commands.run(
                command, "study", *more, "--model", f"openai/{model}", "--base-url", provider.url, *PRICES
            )

        yield call


@pytest.fixture
def typo(study, call):
    """A judge whose two calls were each tried three times, for $1.20, and never read."""
    with pytest.raises(CommandError, match="unscored"):
        call("judge", "--run", "run", "--judge", "typo", script=lambda body: "No JSON.")
    return Judge.objects.get(name="typo")


@pytest.fixture
def empty(study, call):
    """A run that cost as much, and has no answer."""
    with pytest.raises(CommandError):
        call("generate", "--run", "empty", "--samples", 1, script=lambda body: Said(""))
    return Run.objects.get(name="empty")


def costs(study):
    return [spent_on(study.project, line)[0] for line in ("generation", "judging")]


def test_a_removed_name_is_free_again_and_its_cost_stays(study, call, typo, empty):
    assert "name is free again" in commands.run("remove_judge", "study", "--judge", "typo", "--run", "run")[0]
    assert "name is free again" in commands.run("remove_run", "study", "--run", "empty")[0]
    assert costs(study) == pytest.approx([1.2, 1.2])
    assert not any(rows.exists() for rows in (Miss.objects, Shard.objects, Job.objects.filter(kind="lane")))
    logged = Event.objects.filter(project=study.project).order_by("number").values_list("action", flat=True)
    assert list(logged)[-3:] == ["judge.detached", "judge.removed", "run.removed"]

    call("judge", "--run", "run", "--judge", "typo", model="other")
    call("generate", "--run", "empty", "--samples", 1, model="other")
    assert costs(study) == pytest.approx([1.6, 1.6])
    assert first_broken_event(study.project.id) is None


def test_archives_and_erasure_work_afterwards(study, typo, empty, tmp_path):
    removal.remove_judge(judge=typo, by=study.operator)
    removal.remove_run(run=empty, by=study.operator)
    commands.run("erase", "study", "--case", "k0")
    commands.run("export", "study", "archive", "--output", tmp_path / "a.zip")
    commands.run("erase", "study", "--everything", "study")
    assert not Operation.objects.exists()
    commands.run("import_archive", tmp_path / "a.zip")
    study.project = Project.objects.get()
    assert costs(study) == pytest.approx([1.2, 1.2])


def test_in_the_browser_each_is_offered_asked_about_and_removed(study, typo, empty):
    auditor, run = study.join("Auditor", "auditor"), Run.objects.get(name="run")
    client, calls = study.client(auditor), Operation.objects.get(judge=typo)
    address = f"{study.url('remove_judge', typo)}?run={run.id}"
    assert address in study.page(auditor, "run", run, judge=typo.id)
    assert address in study.page(auditor, "operation", calls)
    assert "/remove/" not in study.page(auditor, "run", run)
    assert study.page(auditor, "judges").count("/remove/") == 1
    assert study.url("remove_run", empty) in study.page(auditor, "run", empty)
    assert "/remove/" not in study.page(study.join("Observer", "observer"), "run", empty)

    assert "Remove it" in client.get(address).text
    assert "“typo” was removed" in client.post(address, follow=True).text
    assert "“empty” was removed" in study.post(auditor, "remove_run", empty).text
    assert [client.get(a).status_code for a in (address, study.url("operation", calls))] == [404, 404]
    assert "has answers, which stay on record" in study.post(auditor, "remove_run", run).text
    assert study.page(auditor, "budget").count("$1.20") == 2


def test_the_api_removes_once_and_gives_its_reasons(study, typo, empty):
    api = calling.Api(study.join("Auditor", "auditor"))
    body = {"judge": "typo", "run": str(Run.objects.get(name="run").id)}
    for path, sent, repeated in (("/judges/remove", body, 409), (f"/runs/{empty.id}/remove", None, 404)):
        first = api.post(path, sent, key=path)
        assert (first["name_is_free"], api.post(path, sent, key=path)) == (True, first)
        api.post(path, sent, status=repeated)
    assert "has given verdicts" in api.post("/judges/remove", {"judge": "judge"}, 409)["problems"][0]["cause"]


def test_a_judge_with_verdicts_elsewhere_only_leaves_the_run(study):
    judge = Judge.objects.get()
    other = study.load(files.results(files.answer_row("k0", [("Asks", 6, True)])), run="b", judge="b").run
    imported_judge(other, "judge")
    with pytest.raises(Refused, match="has given verdicts on the run “run”"):
        removal.remove_judge(judge=judge, by=study.operator)
    assert removal.remove_judge(judge=judge, run=other, by=study.operator) is False
    assert [run.name for run in judge.runs.all()] == ["run"]
    with pytest.raises(Refused, match="is not a judge of the run"):
        removal.remove_judge(judge=judge, run=other, by=study.operator)


def test_nothing_is_removed_while_calls_are_under_way(study, typo, empty):
    def refused(reason):
        with pytest.raises(Refused, match=reason):
            removal.remove_judge(judge=typo, by=study.operator)
        with pytest.raises(Refused, match=reason):
            removal.remove_run(run=empty, by=study.operator)

    Operation.objects.update(state="running")
    refused("are running")
    Operation.objects.update(state="paused")
    Shard.objects.update(batch="batch0", reserved=0.5)
    refused("still with the provider")
    Shard.objects.update(batch="")
    Job.objects.update(leased_until=timezone.now() + timedelta(minutes=1))
    refused("still coming back")

    Job.objects.update(leased_until=timezone.now())  # the worker has died, with $0.50 in hand
    stale = Operation.objects.get(judge=typo)
    removal.remove_judge(judge=typo, by=study.operator)
    assert costs(study)[1] == pytest.approx(1.7)
    with pytest.raises(Refused, match="has been removed"):
        operations.start(operation=stale, by=study.operator)
    with pytest.raises(Refused, match="removed already"):
        removal.remove_judge(judge=typo, by=study.operator)
    with pytest.raises(Refused, match="just been removed"):
        panels.form_panel(name="p", judges=[typo, Judge.objects.get()], by=study.operator)


def test_a_panel_must_go_before_its_member(study, typo):
    panel = panels.form_panel(name="both", judges=list(Judge.objects.all()), by=study.operator)
    for run in (None, Run.objects.get()):
        with pytest.raises(Refused, match="is on the panel “both”"):
            removal.remove_judge(judge=typo, run=run, by=study.operator)
    assert [removal.remove_judge(judge=judge, by=study.operator) for judge in (panel, typo)] == [True, True]


def test_a_sealed_record_refuses_the_removal(study, typo, empty):
    gate = gate_actions.lock_gate(name="Release", terms={"checks": ["Consent"]}, by=study.operator)
    signer = study.join("Signer", "auditor")
    gate_actions.sign_off(gate=gate, run=empty, position=1, holds=True, evidence="Seen", by=signer)
    with pytest.raises(Refused, match="depends on it: a sign-off"):
        removal.remove_run(run=empty, by=study.operator)
    assert Operation.objects.filter(run=empty).exists()

    run = Run.objects.get(name="run")
    audit = study.draw(run, judges=[Judge.objects.get(name="judge")])
    HeldOutUse.objects.create(project=study.project, audit=audit, judge=typo, figures={}, by=study.operator)
    with pytest.raises(Refused, match="depends on it: a trial"):
        removal.remove_judge(judge=typo, by=study.operator)
    assert removal.remove_judge(judge=typo, run=run, by=study.operator) is False


def test_an_audit_that_names_a_judge_only_in_its_frame_keeps_it(study, typo):
    run = Run.objects.get()
    frame = study.draw(run, judges=[Judge.objects.get(name="judge")]).frame
    triggers.remove()  # a draw needs verdicts, so only an edited frame can name this judge
    Frame.objects.update(terms=frame.terms | {"judges": [str(typo.id)]})
    for place in (None, run):
        with pytest.raises(Refused, match="depends on it: an audit"):
            removal.remove_judge(judge=typo, run=place, by=study.operator)


def test_only_an_auditor_removes(study, typo, empty):
    manager = study.join("Manager", "manager", "observer")
    with pytest.raises(NotPermitted):
        removal.remove_judge(judge=typo, by=manager)
    with pytest.raises(NotPermitted):
        removal.remove_run(run=empty, by=manager)
