import re

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from reviewer.projects import members
from reviewer.projects.auth import accounts, links
from reviewer.projects.models import Event, Link, Notice
from tests.authenticator import code
from tests.study import PASSWORD
from tests.web import calling, crawling

ENROL, ASK, LOGIN = "/accounts/second-factor/set-up/", "/accounts/code/", "/accounts/login/"


def key_in(page):
    return re.search(r'id="key">([^<]+)', page.text)[1]


def codes_in(page):
    return re.findall(r"\b\d{12}\b", page.text.partition("<textarea")[2].partition("</textarea")[0])


def enrol(client):
    key = key_in(client.get(ENROL))
    return key, codes_in(client.post(ENROL, {"code": code(key)}, follow=True))


def with_password(member):
    client = Client()
    client.post(LOGIN, {"login": member.email, "password": PASSWORD})
    return client


def is_in(client):
    return client.get(reverse("projects")).status_code == 200


def logged(action):
    return list(Event.objects.filter(project=None, action=action).values_list("actor", "subject"))


@pytest.fixture
def expert(study):
    return study.join("Expert")


@pytest.fixture
def required(settings):
    settings.REQUIRE_SECOND_FACTOR = True


def test_a_password_alone_stops_working_and_each_code_works_once(study, expert):
    elsewhere, here = with_password(expert), with_password(expert)
    key, _ = enrol(here)
    assert (is_in(here), is_in(elsewhere)) == (True, False)
    assert logged("account.factor_added") == [(expert.user_id, expert.user_id)]

    client, following = with_password(expert), code(key, 30)
    assert not is_in(client)
    for wrong in ({}, {"code": "12345"}, {"code": "é٣"}, {"code": code(key, 300)}):
        assert client.post(ASK, wrong).status_code == 200
    assert not is_in(client)
    client.post(ASK, {"code": following})
    assert is_in(client)
    assert "used already" in with_password(expert).post(ASK, {"code": following}).text


def test_a_half_made_sign_in_can_be_cancelled(expert):
    key, _ = enrol(with_password(expert))
    client = with_password(expert)
    client.post(reverse("account_logout"))
    assert client.post(ASK, {"code": code(key, 30)}).url == LOGIN
    assert not is_in(client)


def test_the_code_that_turned_it_on_is_spent(expert):
    client = with_password(expert)
    first = code(key_in(client.get(ENROL)))
    client.post(ENROL, {"code": first})
    assert "used already" in with_password(expert).post(ASK, {"code": first}).text


def test_a_wrong_code_turns_nothing_on_and_keeps_the_picture(expert):
    client = with_password(expert)
    key = key_in(client.get(ENROL))
    assert key_in(client.post(ENROL, {"code": "1"})) == key_in(client.get(ENROL)) == key
    assert not Authenticator.objects.exists()


def test_recovery_codes_are_shown_once_work_once_and_can_be_replaced(expert):
    here = with_password(expert)
    _, codes = enrol(here)
    assert len(set(codes)) == 10
    assert codes[0] not in here.get(reverse("mfa_view_recovery_codes")).text
    assert "Codes left: 9" in with_password(expert).post(ASK, {"code": codes[0]}, follow=True).text
    assert with_password(expert).post(ASK, {"code": codes[0]}).status_code == 200
    new = codes_in(here.post(reverse("mfa_generate_recovery_codes"), follow=True))
    assert [with_password(expert).post(ASK, {"code": c}).status_code for c in (codes[1], new[1])] == [
        200,
        302,
    ]
    assert (len(logged("account.recovery_code_used")), len(logged("account.recovery_codes"))) == (2, 1)


def test_the_database_never_holds_a_readable_secret(expert, settings):
    client = with_password(expert)
    key = key_in(client.get(ENROL)).replace(" ", "")
    assert key not in str([session.get_decoded() for session in Session.objects.all()])
    enrol(client)
    stored = {found.type: found.data for found in Authenticator.objects.all()}
    assert key not in str(stored)
    assert not re.fullmatch("[0-9a-f]+", stored["recovery_codes"]["seed"])
    settings.SECRET_KEY = "another"
    assert "secret key has changed" in with_password(expert).post(ASK, {"code": code(key, 30)}).text


def test_guessing_codes_is_limited_whatever_the_number_of_sign_ins(expert):
    key, _ = enrol(with_password(expert))
    assert [with_password(expert).post(ASK, {"code": "1"}).status_code for _ in range(6)] == [200] * 5 + [429]
    assert with_password(expert).post(ASK, {"code": code(key, 30)}).status_code == 429


def test_changing_it_needs_a_recent_sign_in(expert):
    client = with_password(expert)
    enrol(client)
    session = client.session
    session["signed_in_at"] -= 16 * 60
    session.save()
    before = list(Authenticator.objects.values_list("id", "data"))
    for name in ("mfa_deactivate_totp", "mfa_generate_recovery_codes"):
        assert "Sign in again first" in client.post(reverse(name), follow=True).text
    assert list(Authenticator.objects.values_list("id", "data")) == before


def test_where_it_is_required_no_route_opens_without_it(study, required):
    member = study.join("Lead", "expert", "manager", "auditor")
    study.add_run(1)
    client, opened = with_password(member), set()
    for name, address in dict(crawling.addresses(study.project)).items():
        for method in ("GET", "POST") if name != "account_logout" else ():
            if client.generic(method, address).get("Location") != ENROL:
                opened.add(name)
    assert {name for name in opened if not name.startswith("health")} == {
        "mfa_activate_totp",
        "account_reauthenticate",
        "session",
    }
    enrol(client)
    assert is_in(client)
    client.post(reverse("mfa_deactivate_totp"))
    assert client.get(study.url("home")).url == ENROL
    assert len(logged("account.factor_removed")) == 1


def test_no_link_leads_round_it(study, expert, required):
    new = {"name": "New", "email": "admin@site.test", "password": PASSWORD}
    _, token = members.invite(email="new@site.test", roles=["expert"], profile={}, by=study.operator)
    for name, link in (("invitation", token), ("setup", links.issue(Link.Purpose.SETUP))):
        assert Client().post(reverse(name, args=[link]), new, follow=True).request["PATH_INFO"] == ENROL

    enrol(with_password(expert))
    client = Client()
    client.post(reverse("set_password", args=[accounts.make_reset_link(user=expert.user, by=None)]), new)
    assert client.post(LOGIN, {"login": expert.email, "password": PASSWORD}).url == ASK
    assert not is_in(client)
    # As any view would that signed someone in by itself.
    expert.user.refresh_from_db()
    assert study.client(expert).get(study.url("home")).url.startswith(LOGIN)


def test_a_token_counts_only_if_it_was_made_after_the_second_factor(expert, settings):
    early = calling.Api(expert)
    early.get("/me")
    settings.REQUIRE_SECOND_FACTOR = True
    early.get("/me", 401)
    enrol(with_password(expert))
    late = calling.Api(expert)
    early.get("/me", 401)
    late.get("/me")
    call_command("reset_second_factor", expert.email)
    late.get("/me", 401)


@pytest.mark.parametrize("by_command", [False, True])
def test_a_reset_is_logged_signs_its_owner_out_and_tells_them(expert, client, by_command):
    theirs = with_password(expert)
    enrol(theirs)
    admin = accounts.create_user(email="admin@site.test", name="Admin", password=None, is_admin=True)
    client.force_login(admin)
    address = reverse("reset_second_factor", args=[expert.user_id])
    assert address in client.get(reverse("site")).text
    call_command("reset_second_factor", expert.email) if by_command else client.post(address)
    assert (is_in(theirs), is_in(with_password(expert)), is_in(client)) == (False, True, True)
    assert logged("account.factor_reset") == [(None if by_command else admin.id, expert.user_id)]
    assert "second factor was removed" in Notice.objects.get(user=expert.user).text
    assert "has no second factor" in client.post(address, follow=True).text

    enrol(client)
    client.post(reverse("reset_second_factor", args=[admin.id]))
    assert Authenticator.objects.filter(user=admin).exists()
