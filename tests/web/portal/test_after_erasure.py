"""What pages say and offer around an erasure."""

import re
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from benchmark.providers.calls import Settings
from reviewer.portal.models import Upload
from reviewer.portal.uploads import actions as upload_actions
from reviewer.projects.auth import accounts, factors
from reviewer.projects.models import Case, Event, Member, Notice, Project, User
from reviewer.runs import definitions, endpoints
from reviewer.runs.execution import operations
from reviewer.runs.models import Operation, Shard
from reviewer.work.assignments import manager_actions
from reviewer.work.models import Concern, Job, Waiver
from tests import files, servers
from tests.web import commands
from tests.web.portal.test_erasure import holding_text, worked_through


def administrator(name):
    user = accounts.create_user(email=f"{name}@site.test", name=name, password=None, is_admin=True)
    client = Client()
    client.force_login(user)
    return user, client


def main_part(page):
    return re.search("<main.*</main>", page, re.DOTALL)[0]


def site_log(client):
    """Each row's what, for and by."""
    row = r"<td>([^<]*)</td><td><bdi>([^<]*)</bdi></td><td><bdi>([^<]*)</bdi></td></tr>"
    return re.findall(row, client.get(reverse("site")).text)


def test_an_erased_administrator_is_neither_named_nor_taken_for_the_command_line(study):
    (gone, _), (_, staying), expert = administrator("Zedname"), administrator("Stays"), study.join("Expert")
    Authenticator.objects.create(user=expert.user, type="totp", data={})
    factors.reset(user=expert.user, by=gone)
    for by in (None, gone):
        accounts.make_reset_link(user=expert.user, by=by)
    assert study.page(expert, "home").count("by Zedname") == 2
    staying.post(reverse("erase_account", args=[gone.id]), {"name": gone.email})
    assert holding_text("Zedname") == []
    assert study.page(expert, "home").count("whose account has since been erased") == 2
    assert site_log(staying)[:3] == [
        ("Account erased", "An erased account", "Stays"),
        ("Password link made", "Expert", "An erased account"),
        ("Password link made", "Expert", "Command line"),
    ]


def test_what_is_erased_in_the_browser_is_not_credited_to_the_command_line(study):
    (admin, client), manager = administrator("Admin"), study.join("Manager", "manager")
    working, former = study.join("Working"), study.join("Former")
    study.work(working, study.add_case())
    manager_actions.remove_member(member=former, by=manager)
    before = Event.objects.filter(project=study.project).count()
    client.post(reverse("erase_account", args=[working.user_id]), {"name": working.email})
    since = Event.objects.filter(project=study.project, number__gt=before)
    assert since.get(action="member.left").actor == admin.id
    assert not since.filter(actor=study.operator.id).exists() and not study.held(working)
    study.post(manager, "erase_member", former, name=former.pseudonym)
    assert site_log(client)[0] == ("Account erased", "An erased account", "Manager")
    refused = client.post(reverse("erase_account", args=[manager.user_id]), {"name": manager.email})
    assert "needs a manager" in refused.text and User.objects.filter(id=manager.user_id).exists()


def test_an_erased_member_has_no_licence_and_takes_no_action(study):
    manager = study.join("Manager", "manager")
    person = study.join("Zedname", licence_issuer="Board", licence_number="1", verified=True)
    manager_actions.remove_member(member=person, by=manager)
    assert "Licence verified" in study.page(manager, "people")
    study.post(manager, "erase_member", person, name=person.pseudonym)
    listed, own = study.page(manager, "people"), study.page(manager, "person", person)
    assert "Licence verified" not in listed and "Identity erased" in listed
    assert "<form" not in main_part(own) and "Verified by" not in own
    assert study.url("erase_member", person) not in own
    stored, events = Member.objects.values().get(id=person.id), Event.objects.count()
    profile = {"roles": ["expert"], "languages": ["en"], "country": "Zedname land", "role": "adjudicator"}
    for name in ("person", "add_role", "pause", "remove_member", "invite_again", "erase_member"):
        assert "identity has been erased" in study.post(manager, name, person, **profile).text
    assert (Member.objects.values().get(id=person.id), Event.objects.count()) == (stored, events)


def test_an_erased_case_offers_nothing_and_pages_left_open_say_why(study):
    manager, trio, case = study.join("Manager", "manager"), study.trio(), study.add_case()
    study.agree(trio, case, ("Asks", 5))
    study.post(manager, "erase_case", case, name=case.key)
    page = main_part(study.page(manager, "case", case))
    assert "<form" not in page and not re.search(f'href="{study.url("case", case)}.', page)
    waiver = {"member": trio[0].id, "requirement": "minors", "reason": "Because"}
    for name in ("erase_case", "waive", "edit_labels", "edit_conversation"):
        assert "text has been erased" in study.page(manager, name, case)
        assert "text has been erased" in study.post(manager, name, case, **waiver).text
    assert not Waiver.objects.exists()


def test_the_managers_home_asks_for_nothing_on_an_erased_case(study):
    manager, (case, *_) = study.join("Manager", "manager"), worked_through(study)
    Case.objects.update(language="ar")  # which its grader does not read
    offers = (study.url("resolve_concern", Concern.objects.get()), "requirement=language")
    assert [offer in study.page(manager, "home") for offer in offers] == [True, True]
    study.post(manager, "erase_case", case, name=case.key)
    assert [offer in study.page(manager, "home") for offer in offers] == [False, False]


def test_waiting_uploads_are_named_before_they_go_and_their_senders_are_told(study):
    manager, auditor = study.join("Manager", "manager"), study.join("Audrey", "auditor")
    case, other = study.add_case(), study.add_case("other")
    assert "waiting to be loaded" not in study.page(manager, "erase_case", case)

    def send(by):
        data = files.results(files.answer_row("n", [("Asks", 1, True)]))
        return upload_actions.receive(file=SimpleUploadedFile("SECRET-MODEL.json", data), choices={}, by=by)

    sent = [send(auditor), send(auditor), send(manager)]
    warning = study.page(manager, "erase_case", case)
    assert "waiting to be loaded" in warning and "Audrey (2), Manager (1)" in warning
    assert "SECRET-MODEL" not in warning
    study.post(manager, "erase_case", case, name=case.key)
    assert not Upload.objects.exists() and Notice.objects.count() == 2
    page = study.page(auditor, "uploaded", sent[0])
    assert "not yet loaded were discarded: 2" in page and "no longer waiting" in page
    send(auditor)
    assert "Audrey (1)" in commands.run("erase", "study", "--case", other.key)[1]


def start_judging(study, *, here):
    """With `here` it is as a command leaves it when it is killed: running, with its jobs held."""
    address = f"http://127.0.0.1:{servers.free_port()}/v1"
    endpoint = endpoints.for_command(provider="openai", base_url=address, concurrency=2, per_minute=None)
    operation = definitions.plan_judging(
        run=study.add_run(2),
        name="j",
        settings=Settings("m", 100),
        terms=definitions.Terms(endpoint),
        by=study.operator,
    )
    operations.start(operation=operation, here=here, by=study.operator)
    operations.attending.discard(operation.id)
    return operation


def let_leases_end():
    Job.objects.exclude(leased_until=None).update(leased_until=timezone.now() - timedelta(seconds=1))


def erase_a_case():
    commands.run("erase", "study", "--case", Case.objects.first().key)


def test_a_killed_command_does_not_stop_an_erasure(study):
    start_judging(study, here=True)
    with pytest.raises(CommandError, match="try again in 15 seconds"):
        erase_a_case()
    assert Operation.objects.get().state == "running"
    let_leases_end()
    erase_a_case()
    assert Operation.objects.get().state == "paused" and Case.objects.exclude(erased_at=None).exists()
    operations.start(operation=Operation.objects.get(), by=study.operator, here=True)
    let_leases_end()
    commands.run("erase", "study", "--everything", "study")
    assert not Project.objects.exists()


def test_calls_that_a_worker_will_take_up_still_stop_it(study):
    start_judging(study, here=False)
    with pytest.raises(CommandError, match="A model is being called"):
        erase_a_case()


def test_a_case_waits_for_replies_that_would_be_stored_after_a_pause(study):
    operations.pause(operation=start_judging(study, here=True), by=study.operator)
    with pytest.raises(CommandError, match="still being stored"):
        erase_a_case()
    let_leases_end()
    Shard.objects.update(batch="batch_1")
    with pytest.raises(CommandError, match="still with the provider"):
        erase_a_case()
    commands.run("erase", "study", "--everything", "study")
    assert not Project.objects.exists()
