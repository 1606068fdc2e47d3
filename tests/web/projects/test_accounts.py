import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from reviewer.projects import members
from reviewer.projects.auth import accounts, links
from reviewer.projects.errors import Refused
from reviewer.projects.models import Event, Link, Member, Project, User
from reviewer.work.assignments import manager_actions
from tests.study import PASSWORD, Study

JOIN = {"name": "New", "password": PASSWORD}


def link_in(page):
    return re.search(r'value="http://testserver([^"]+)"', page)[1]


@pytest.fixture
def administrator(db):
    client = Client()
    client.force_login(
        accounts.create_user(email="admin@site.test", name="Admin", password=PASSWORD, is_admin=True)
    )
    return client


@pytest.fixture
def invitation(study):
    fields = {"email": "New@Site.test", "roles": ["expert"], "languages": ["ar"], "treats_minors": "on"}
    return link_in(study.post(study.join("Manager", "manager"), "invite", **fields).text)


def test_the_setup_link_works_once_and_leads_to_a_new_project(db, client):
    address = reverse("setup", args=[links.issue(Link.Purpose.SETUP)])
    assert client.post(address, JOIN | {"email": "a@site.test"}).url == reverse("new_project")
    assert Client().post(address, JOIN | {"email": "b@site.test"}).status_code == 404
    assert list(User.objects.values_list("email", "is_admin")) == [("a@site.test", True)]
    client.post(reverse("new_project"), {"name": "My Study"})
    assert Member.objects.get(project__slug="my-study", user__isnull=False).roles == ["manager", "auditor"]


def test_nobody_signs_up_unasked(db, client):
    assert client.get("/accounts/signup/").status_code == 404
    assert "signup" not in client.get(reverse("account_login")).text


def test_an_invitation_gives_its_roles_and_profile_once(client, invitation):
    assert client.post(invitation, JOIN).url == "/p/study/"
    member = Member.objects.get(email="new@site.test")
    assert (member.roles, member.languages, member.treats_minors, member.status) == (
        ["expert"],
        ["ar"],
        True,
        "active",
    )
    assert Client().get(invitation).status_code == 404
    assert (
        Client().post(reverse("account_login"), {"login": "NEW@site.test", "password": PASSWORD}).url == "/"
    )


def test_an_invitation_expires(client, invitation):
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.post(invitation, JOIN).status_code == 404


def test_a_weak_password_does_not_spend_the_invitation(client, invitation):
    assert "too short" in client.post(invitation, JOIN | {"password": "short"}).text
    assert client.post(invitation, JOIN).status_code == 302


def test_an_invitation_never_opens_an_existing_account(study, client):
    victim = Study("other").join("Victim")
    _, token = members.invite(email=victim.email, roles=["expert"], profile={}, by=study.operator)
    address = reverse("invitation", args=[token])
    assert "has an account already" in client.post(address, JOIN | {"password": "the inviter's choice"}).text
    assert User.objects.get(id=victim.user_id).check_password(PASSWORD)
    assert study.client(victim).post(address).url == "/p/study/"


def test_a_reset_link_sets_a_password_once_is_logged_and_its_owner_is_told(study, client, administrator):
    expert = study.join("Expert")
    signed_in = study.client(expert)
    address = link_in(administrator.post(reverse("reset_link", args=[expert.user_id]), follow=True).text)
    client.post(address, {"password": "another long password"})
    assert client.get(address).status_code == 404
    assert signed_in.get(study.url("home")).status_code == 302
    credentials = {"login": expert.email, "password": "another long password"}
    assert (
        "new password for your account was made by Admin"
        in client.post(reverse("account_login"), credentials, follow=True).text
    )
    assert Event.objects.filter(project=None, action="account.reset_link", subject=expert.user_id).exists()


def test_only_an_administrator_makes_links_and_projects(study):
    manager = study.join("Manager", "manager")
    for address in (reverse("site"), reverse("new_project"), reverse("reset_link", args=[manager.user_id])):
        assert study.client(manager).post(address, {"name": "Mine"}).status_code == 404


def test_an_administrator_appoints_only_a_first_manager(study, administrator):
    appoint = reverse("appoint_manager", args=[study.project.id])
    other = accounts.create_user(email="other@site.test", name="Other", password=None)
    administrator.post(appoint, {"user": other.id})
    assert Member.objects.get(user=other).is_manager
    administrator.post(appoint, {"user": User.objects.get(is_admin=True).id})
    assert administrator.get(study.url("home")).status_code == 404


def test_removal_ends_access_at_once(study):
    expert = study.join("Expert")
    client = study.client(expert)
    assert client.get(study.url("home")).status_code == 200
    study.post(study.join("Manager", "manager"), "remove_member", expert)
    assert client.get(study.url("home")).status_code == 404


def test_the_last_manager_cannot_leave(study):
    manager = study.join("Manager", "manager")
    with pytest.raises(Refused, match="needs a manager"):
        manager_actions.remove_member(member=manager, by=manager)


def test_nobody_qualifies_themselves_or_acts_for_a_colleague(study):
    expert, colleague = study.join("Expert"), study.join("Colleague")
    assert study.post(expert, "person", expert, roles=["expert"], languages=["ar"]).status_code == 404
    study.post(expert, "profile", languages=["ar"], treats_minors="on")
    for name in ("pause", "remove_member"):
        assert study.post(expert, name, colleague).status_code == 404
    expert.refresh_from_db()
    assert (expert.languages, expert.treats_minors) == (["en"], False)


def test_one_click_sign_in_needs_the_demo_its_folder_and_loopback(study, client, settings, tmp_path):
    demo = Study("demo")
    demo.add_case()
    Project.objects.filter(slug="demo").update(is_example=True)
    Member.objects.filter(id=demo.join("Auditor", "auditor").id).update(email="auditor@demo.invalid")

    def status(**request):
        return client.post(reverse("demo_enter"), {"who": "auditor"}, **request).status_code

    settings.DATA_FOLDER, settings.DEMO = tmp_path, True
    assert status() == 404
    (tmp_path / "example-data").touch()
    assert (status(REMOTE_ADDR="192.0.2.1"), status(HTTP_X_FORWARDED_FOR="192.0.2.1"), status()) == (
        404,
        404,
        302,
    )
    settings.DEMO = False
    assert status() == 404
