"""After an erasure the marked text is nowhere in the database, and the figures and the chain still hold."""

from datetime import timedelta
from fractions import Fraction
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from benchmark.bundles.verification import verify
from reviewer.api import tokens
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.erasure import actions as erasure_actions
from reviewer.projects import members
from reviewer.projects.auth import accounts
from reviewer.projects.errors import Refused
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import ChainHead, Event, User
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs.models import Run
from reviewer.work import jobs
from reviewer.work.assignments import clinician_actions, manager_actions
from reviewer.work.models import Job
from tests import files
from tests.provider import Provider
from tests.study import Study, row, sheet
from tests.web import commands, crawling


def holding_text(marker):
    return sorted(
        model._meta.label
        for model in apps.get_models(include_auto_created=True)
        if marker.lower() in str(list(model._base_manager.values_list())).lower()
    )


def worked_through(study):
    """A case on which every kind of text has been written, each with the word HUSHED."""
    (first, second, third), case = study.trio(), study.add_case(text="HUSHED conversation")
    clinician_actions.raise_concern(
        assignment=study.work(first, case), topic="acuity", note="HUSHED", by=first
    )
    manager_actions.waive(
        cases=[case], member=first, requirement="minors", reason="HUSHED", by=study.operator
    )
    study.draft(first, case, ("HUSHED one", 5, {"rationale": "HUSHED"}), ("HUSHED two", 2))
    study.draft(second, case, ("HUSHED three", 3))
    study.merge(
        third,
        case,
        row("HUSHED one", 5),
        row("HUSHED two", 2, "oppose", reason="HUSHED"),
        row("HUSHED three", 3, "oppose"),
    )
    study.confirm(second, case, comment="HUSHED")
    answer = files.answer_row("c", [("HUSHED one", 5, True)], "HUSHED answer", "HUSHED prompt", "HUSHED why")
    run = study.load(files.results(answer), run="run", judge="judge").run
    audit = study.draw(run, double=Fraction(1))
    study.grade(study.work(first, case), comment="HUSHED", failure="other", **{"comment-1": "HUSHED"})
    referral = study.work(third, case)
    ruling_actions.submit_ruling(
        assignment=referral, fields={"failure": "other", "comment": "HUSHED"}, by=third
    )
    held = study.work(second, case)
    clinician_actions.autosave(
        assignment=held, content={"fields": {"comment": "HUSHED"}}, revision=0, tab="t", by=second
    )
    return case, run, audit, held


def figures():
    found = (
        commands.report("study", "--audit", "audit"),
        commands.report("study", "--run", "run", "--judge", "judge"),
    )
    return found[0], found[1]["score"]


@pytest.mark.thorough
def test_a_cases_text_goes_from_every_table_and_nothing_else_does(committed_study):
    study = committed_study
    case, run, audit, held = worked_through(study)
    with Provider() as provider, pytest.raises(CommandError, match="unscored"):
        provider.script = lambda body: "HUSHED prose"
        commands.run(
            "judge",
            "study",
            "--run",
            "run",
            "--judge",
            "j",
            "--model",
            "openai/m",
            "--base-url",
            provider.url,
        )
    case_actions.send_to_experts(cases=[case.id], review=True, brief="HUSHED", by=study.operator)
    study.add_case("other", "KEPT conversation")
    reader, before = study.join("Reader", "manager", "auditor"), figures()
    assert "runs.Miss" in holding_text("HUSHED")
    assert "Nothing was erased" in study.post(reader, "erase_case", case, name="C").text
    assert "This conversation has been erased" in study.post(reader, "erase_case", case, name="c").text

    assert (holding_text("HUSHED"), holding_text("KEPT conv")) == (
        [],
        ["projects.Case", "projects.CaseVersion"],
    )
    assert (figures(), first_broken_event(study.project.id), study.held(case=case)) == (before, None, [])
    assert verify(export_bundle(audit=audit, with_text=True, by=study.operator)).holds
    for refused in (
        lambda: clinician_actions.autosave(
            assignment=held, content={"fields": {"comment": "x"}}, revision=1, tab="t", by=held.member
        ),
        lambda: case_actions.restore_case(case=case, by=study.operator),
        lambda: study.add_case(text="HUSHED conversation"),
    ):
        with pytest.raises(Refused, match="erased"):
            refused()
    study.draw(run, name="again", double=Fraction(1), judges=[run.judges.get(name="judge")])
    assert not case.slots.filter(state__in=["open", "held"]).exists()
    for member in (reader, held.member):
        client = study.client(member)
        for _, address in crawling.open_to(member):
            assert "HUSHED" not in crawling.everything_sent(client, address)


def test_nothing_stays_in_the_databases_files(committed_study):
    case = committed_study.add_case(text="HUSHED " * 2000)
    erasure_actions.erase_case(case=case, by=committed_study.operator)
    assert holding_text("HUSHED") == []
    if connection.vendor == "sqlite":
        path = Path(connection.settings_dict["NAME"])
        assert not any(
            b"HUSHED HUSHED HUSHED" in file.read_bytes() for file in path.parent.glob(f"{path.name}*")
        )


def test_an_identity_goes_and_the_work_stays_under_its_pseudonym(study):
    person = study.join(
        "Zedname", licence_issuer="Zedname board", licence_number="Zedname 1", country="Zedname land"
    )
    tokens.issue(name="Zedname's laptop", days=1, read_only=True, by=person)
    audit, manager = study.draw(study.add_run(2)), study.join("Manager", "manager")
    study.grade(study.held()[0])
    clinician_actions.autosave(
        assignment=study.work(person, study.add_case()),
        content=sheet(("Zedname", 1)),
        revision=0,
        tab="",
        by=person,
    )
    assert (
        "Remove them from the project first"
        in study.post(manager, "erase_member", person, name=person.pseudonym).text
    )
    manager_actions.remove_member(member=person, by=manager)
    before = figures()
    study.post(manager, "erase_member", person, name=person.pseudonym)
    assert (holding_text("Zedname"), figures()) == ([], before)
    assert (first_broken_event(study.project.id), first_broken_event(None)) == (None, None)
    assert verify(export_bundle(audit=audit, by=study.operator)).holds
    assert person.pseudonym in study.page(manager, "person", person)


def test_a_manager_cannot_erase_an_account_that_another_project_uses_and_an_administrator_can(study, client):
    person, other = study.join("Zedname"), Study("other")
    _, token = members.invite(email=person.email, roles=["auditor"], profile={}, by=other.operator)
    members.accept_invitation(token=token, user=person.user)
    manager_actions.remove_member(member=person, by=study.operator)
    commands.run("erase", "study", "--member", person.email)
    assert [member.project.slug for member in person.user.memberships.all()] == ["other"]
    admin = accounts.create_user(email="a@site.test", name="A", password=None, is_admin=True)
    client.force_login(admin)
    client.post(reverse("erase_account", args=[person.user_id]), {"name": person.email})
    assert (holding_text("Zedname"), first_broken_event(other.project.id)) == ([], None)
    assert (
        "only administrator"
        in client.post(reverse("erase_account", args=[admin.id]), {"name": admin.email}).text
    )


def test_a_project_goes_whole_and_the_site_keeps_its_last_hash(study):
    other = Study("other")
    other.draw(other.add_run(2))
    counts = {model: model._base_manager.count() for model in apps.get_models(include_auto_created=True)}
    doomed = Study("doomed")
    worked_through(doomed)
    tokens.issue(name="t", days=1, read_only=True, by=doomed.join("Manager", "manager"))
    head = ChainHead.objects.get(id=doomed.project.id).hash
    with pytest.raises(CommandError, match="give its short name"):
        commands.run("erase", "doomed", "--everything", "other")
    commands.run("erase", "doomed", "--everything", "doomed")
    connection.check_constraints()
    grown = {model.__name__ for model, count in counts.items() if model._base_manager.count() != count}
    assert grown <= {"User", "EmailAddress", "Event", "ChainHead"}
    assert (holding_text("HUSHED"), User.objects.count()) == ([], 4)
    assert Event.objects.get(action="project.erased").details["head"] == head
    assert (first_broken_event(None), first_broken_event(other.project.id)) == (None, None)


def test_answers_expire_once_nothing_needs_them(study):
    manager, _expert = study.join("Manager", "manager", "auditor"), study.join("Expert")
    run, fresh = (
        study.add_run(2),
        study.load(files.results(files.answer_row("n", [("Asks", 1, True)], "FRESH")), run="new").run,
    )
    audit = study.draw(run)
    study.grade(study.held()[0])
    Run.objects.filter(id=run.id).update(created_at=F("created_at") - timedelta(days=31))

    def expire():
        Job.objects.update(due_at=timezone.now())
        jobs.run_if_free(Job.objects.get(kind="retention").id)

    study.post(manager, "keeping", days=30)
    expire()
    assert holding_text("An answer to") == ["runs.Answer"]
    sampling_actions.close_audit(audit=audit, by=manager)
    assert "would erase at once: 1" in study.post(manager, "keeping", days=29).text
    before = figures()
    expire()
    assert (holding_text("An answer to"), holding_text("FRESH"), figures()) == ([], ["runs.Answer"], before)
    assert not run.answers.filter(verdicts__explanation="Because.").exists()
    assert fresh.answers.filter(verdicts__explanation="Because.").exists()
    assert first_broken_event(study.project.id) is None
    assert "has been erased" in study.page(manager, "answer", run.answers.first())
    with pytest.raises(Refused, match="retention period"):
        study.draw(run, name="late")
