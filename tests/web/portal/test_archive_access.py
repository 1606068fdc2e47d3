"""Who may download an archive, and who may enter a project that has arrived as one."""

import hashlib
import io
import re
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from reviewer.projects import members
from reviewer.projects.auth import accounts
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Event, Member, Notice, User
from reviewer.runs.models import Run
from reviewer.work.assignments import clinician_actions
from reviewer.work.models import Assignment, Exposure
from tests.web.archiving import BOTH, arrive, finish, leave, start_typing


def administrator():
    client = Client()
    client.force_login(
        accounts.create_user(email="admin@site.test", name="Admin", password=None, is_admin=True)
    )
    return client


def test_only_an_administrators_act_gives_people_their_work_back(study):
    first, second = study.join("First"), study.join("Second")
    held = start_typing(study, first)
    long_ago = timezone.now() - timedelta(days=30)
    Assignment.objects.update(expires_at=long_ago, reminded_at=long_ago)
    theirs, password = study.client(first), first.user.password
    data = leave(study)
    User.objects.filter(email=second.email).delete()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        written = b"".join(map(archive.read, archive.namelist())).decode()
    assert "UNFINISHED" in written and password not in written

    assert theirs.post("/archives/", {"file": SimpleUploadedFile("a.zip", data)}).status_code == 404
    admin = administrator()
    page = admin.post("/archives/", {"file": SimpleUploadedFile("a.zip", data)}, follow=True).text
    assert f'value="{second.id}" checked' in page and f'value="{first.id}">' in page
    study.sweep()
    assert not Member.objects.exclude(user=None).exists()
    assert theirs.get(study.url("home")).status_code == admin.get(study.url("home")).status_code == 404

    address, chosen = (
        f"/archives/{study.project.id}/connect/",
        {"member": [first.id, second.id, study.operator.id]},
    )
    assert theirs.post(address, chosen).status_code == 404
    page = admin.post(address, chosen, follow=True).text
    assert len(re.findall(r"\.test&#9;http", page)) == 1 and f"{second.email}&#9;http" in page
    assert sorted(Member.objects.exclude(user=None).values_list("user__name", flat=True)) == [
        "First",
        "Second",
    ]
    assert Notice.objects.get().user == first.user
    assert Assignment.objects.get(id=held.id).is_held and "UNFINISHED" in study.page(first, "draft", held)
    assert Event.objects.filter(action="member.connected", project=study.project).count() == 2


def test_the_administrator_is_shown_the_way_in_and_is_given_no_place(study):
    manager, expert = study.join("Manager", "manager"), study.join("Expert")
    held, admin = start_typing(study, expert), administrator()
    page = admin.post("/archives/", {"file": SimpleUploadedFile("a.zip", leave(study))}, follow=True).text
    for shown in (page, admin.get("/", follow=True).text):
        assert "connect one of its managers" in shown and "Become its manager" not in shown
    admin.post(f"/site/projects/{study.project.id}/manager/", {"user": User.objects.get(is_admin=True).id})
    page = admin.post(f"/archives/{study.project.id}/connect/", {"member": [manager.id]}, follow=True).text
    for shown in (page, admin.get("/", follow=True).text):
        assert "ask a manager for an invitation" in shown and f"({manager.email})" in shown
    for address in (study.url("home"), study.url("draft", held)):
        assert admin.get(address).status_code == 404


def test_an_administrator_who_was_a_member_gets_their_own_place_and_no_more(study):
    study.join("Manager", "manager")
    own = study.join("Own")
    User.objects.filter(id=own.user_id).update(is_admin=True)
    admin = study.client(own)
    page = admin.post("/archives/", {"file": SimpleUploadedFile("a.zip", leave(study))}, follow=True).text
    assert f'value="{own.id}" checked' in page
    assert "One of its members has your e-mail address" in admin.get("/", follow=True).text
    page = admin.post(f"/archives/{study.project.id}/connect/", {"member": [own.id]}, follow=True).text
    assert f'href="{study.url("home")}"' in page.partition("<main")[2]
    assert [admin.get(study.url(name)).status_code for name in ("home", "people")] == [200, 404]


def test_a_project_that_arrives_with_no_manager_can_be_given_one(study):
    page = administrator().post(
        "/archives/", {"file": SimpleUploadedFile("a.zip", leave(study))}, follow=True
    )
    assert "Become its manager" in page.text


def test_the_browser_gives_it_to_a_manager_and_auditor_after_a_warning(study):
    finish(study)
    for name, role in (("Manager", "manager"), ("Auditor", "auditor")):
        assert study.client(study.join(name, role)).get(study.url("archive")).status_code == 404
    lead = study.join("Lead", "manager", "auditor", "expert")
    assert "Show me anyway" in study.page(lead, "archive")
    with zipfile.ZipFile(io.BytesIO(study.post(lead, "archive").getvalue())) as archive:
        fingerprint = hashlib.sha256(archive.read("manifest.json")).hexdigest()
    assert fingerprint in study.page(lead, "export")
    assert (
        Exposure.objects.filter(member=lead, secret="verdicts").count() == Run.objects.get().answers.count()
    )


@pytest.mark.parametrize("secret", ["typing", "draft", "decline", "limits", "own work"])
def test_the_browser_withholds_it_if_it_would_reveal_anything(study, secret):
    first, lead = study.join("First"), study.join("Lead", "manager", "auditor", "expert")
    members.set_paused(member=lead, paused=secret != "own work", by=lead)
    assert "Download the archive" in study.page(lead, "export")
    limits = {"avoided_acuities": ["emergent"], "avoided_themes": [], "emergent_per_day": None}
    {
        "typing": lambda: start_typing(study, first),
        "draft": lambda: study.draft(first, study.add_case(), BOTH),
        "decline": lambda: clinician_actions.decline(
            assignment=study.work(first, study.add_case()), reason="distress", note="", by=first
        ),
        "limits": lambda: members.set_own_limits(**limits, by=first),
        "own work": lambda: study.work(lead, study.add_case()),
    }[secret]()
    assert "Download the archive" not in study.page(lead, "export")
    assert "only be made on the command line" in study.post(lead, "archive").text
    assert not Event.objects.filter(action="archive.exported").exists()


@pytest.mark.parametrize(
    "chosen", [{"avoided_acuities": ["emergent"]}, {"emergent_per_day": 0}, {"content_notices": "more"}]
)
def test_own_limits_withhold_it_only_while_they_are_set_and_cannot_be_guessed_afterwards(study, chosen):
    first, lead = study.join("First"), study.join("Lead", "manager", "auditor", "expert")
    usual = {"content_notices": "usual"}
    study.post(lead, "profile", **usual | chosen)
    for saved, is_offered in ((usual, True), (usual | chosen, False), (usual, True)):
        assert "limits are saved" in study.post(first, "profile", **saved).text
        assert ("Download the archive" in study.page(lead, "export")) == is_offered
    data = study.post(lead, "archive").getvalue()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        written = archive.read("tables/projects.event.jsonl").decode()
    salts = Event.objects.exclude(salt="").values_list("action", "salt")
    assert {action for action, salt in salts if salt not in written} == {"member.limits"}
    leave(study)
    assert first_broken_event(arrive(data).project.id) is None
