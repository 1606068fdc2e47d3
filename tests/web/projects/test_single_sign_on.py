import json
from datetime import timedelta

import pytest
import requests
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from reviewer.projects import members
from reviewer.projects.auth import accounts, configuration
from reviewer.projects.models import Event, Link, Member, User
from reviewer.work.assignments import manager_actions
from tests import identity_provider
from tests.authenticator import code
from tests.servers import free_port
from tests.study import PASSWORD
from tests.web.projects.test_second_factors import ASK, ENROL, enrol, is_in


@pytest.fixture(scope="module")
def environment():
    with identity_provider.provider() as environment:
        yield environment


@pytest.fixture(autouse=True)
def configured(environment, settings, db):
    settings.SOCIALACCOUNT_PROVIDERS = configuration.providers(environment)


def browser():
    return Client(HTTP_HOST="127.0.0.1")


def way_back(client, email, next="", **claims):
    """Go to the provider and sign in there. Returns the address to which it sends the person back."""
    away = client.post(reverse("single_sign_on"), {"next": next})["Refresh"].partition("url=")[2]
    claims = {"sub": email, "email": email, "email_verified": True, "name": "Dr Doe"} | claims
    with requests.Session() as there:
        signed_in = there.post(there.get(away).url, {"claims": json.dumps(claims)}, allow_redirects=False)
        back = there.get(requests.compat.urljoin(away, signed_in.headers["Location"]), allow_redirects=False)
    return back.headers["Location"].removeprefix("http://127.0.0.1")


def sign_in(email, **claims):
    client = browser()
    return client, client.get(way_back(client, email, **claims))


def invite(study, email="new@site.test"):
    return members.invite(email=email, roles=["expert"], profile={}, by=study.operator)[0]


def test_an_invited_person_joins_without_a_password_and_can_come_back(study):
    invited = invite(study)
    client, _ = sign_in("New@Site.test")
    assert client.get(study.url("home")).status_code == 200
    user = Member.objects.get(id=invited.id, status="active", roles=["expert"]).user
    assert (user.email, user.name, user.has_usable_password()) == ("new@site.test", "Dr Doe", False)
    assert not Link.objects.exists()
    assert sign_in("New@Site.test", next=study.url("profile"))[1].url == study.url("profile")
    assert sign_in("New@Site.test", next="https://elsewhere.test/")[1].url == "/"
    assert Event.objects.filter(action="account.single_sign_on").count() == 1


def test_nobody_comes_in_without_an_open_invitation(study):
    invite(study, "expired@site.test")
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    manager_actions.remove_member(member=invite(study, "withdrawn@site.test"), by=study.operator)
    invite(study, "kim@site.test")
    for name in ("stranger", "expired", "withdrawn", "\N{KELVIN SIGN}im"):
        assert "has no invitation" in sign_in(f"{name}@site.test")[1].text
    assert not User.objects.exists()


@pytest.mark.parametrize("verified", [False, "false", None])
def test_an_unverified_address_opens_nothing(study, verified):
    for email in (study.join("Expert").email, invite(study).email):
        client, response = sign_in(email, email_verified=verified)
        assert (response.status_code, is_in(client)) == (403, False)


def test_whoever_held_the_invitation_loses_the_account_to_the_addresss_owner(study):
    member = study.join("Expert")
    squatter = study.client(member)
    assert is_in(sign_in(member.email)[0])
    assert not is_in(squatter)
    assert not User.objects.get().check_password(PASSWORD)


def test_an_administrator_keeps_a_password_and_a_closed_account_stays_closed():
    admin = accounts.create_user(email="admin@site.test", name="A", password=PASSWORD, is_admin=True)
    assert is_in(sign_in(admin.email)[0])
    assert User.objects.get().check_password(PASSWORD)
    User.objects.update(is_active=False)
    assert "closed" in sign_in(admin.email)[1].text


def test_an_address_that_passes_to_someone_else_is_refused_until_an_administrator_helps(study):
    member = study.join("Expert")
    sign_in(member.email, sub="first")
    assert "Another person" in sign_in(member.email, sub="second")[1].text
    accounts.set_password(token=accounts.make_reset_link(user=member.user, by=None), password=PASSWORD)
    assert is_in(sign_in(member.email, sub="second")[0])


def test_it_is_no_way_round_a_second_factor(study, settings):
    settings.REQUIRE_SECOND_FACTOR = True
    client, _ = sign_in(invite(study).email)
    assert client.get(study.url("home")).url == ENROL
    key, _ = enrol(client)
    client, response = sign_in("new@site.test")
    assert (response.url, is_in(client)) == (ASK, False)
    client.post(ASK, {"code": code(key, 30)})
    assert is_in(client)


def test_the_way_back_works_once_and_only_in_the_browser_that_set_out(study):
    client = browser()
    back = way_back(client, invite(study).email)
    assert [each.get(back).status_code for each in (browser(), client, client)] == [401, 302, 401]


def test_a_provider_that_is_down_or_refuses_us_gets_a_plain_page(study, settings, environment):
    wrong = environment | {"CONSILIUM_OIDC_CLIENT_SECRET": "wrong"}
    settings.SOCIALACCOUNT_PROVIDERS = configuration.providers(wrong)
    assert sign_in(invite(study).email)[1].status_code == 502
    client = browser()
    back = way_back(client, "new@site.test")
    down = environment | {"CONSILIUM_OIDC_ISSUER": f"http://127.0.0.1:{free_port()}"}
    settings.SOCIALACCOUNT_PROVIDERS = configuration.providers(down)
    for response in (client.get(back), client.post(reverse("single_sign_on"))):
        assert "did not answer" in response.text
    assert not User.objects.exists()
