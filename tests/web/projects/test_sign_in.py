"""The idle time-out, limits on guessing, and the settings for both."""

import pytest
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reviewer.projects.auth import accounts, configuration
from tests.study import PASSWORD


def wait(client, seconds):
    session = client.session
    session["active_at"] -= seconds
    session.save()


def attempt(email, password="a wrong password", **request):
    return (
        Client().post(reverse("account_login"), {"login": email, "password": password}, **request).status_code
    )


def test_an_idle_sign_in_ends_and_an_active_one_does_not(study):
    client = study.client(study.join("Expert"))
    for _ in range(3):
        wait(client, 50 * 60)
        assert client.get(study.url("home")).status_code == 200
    wait(client, 61 * 60)
    assert "signed out after a time" in client.get(study.url("home"), follow=True).text
    assert client.get(reverse("session")).json()["user"] is None


def test_a_page_that_refreshes_itself_keeps_nobody_signed_in(study):
    client, statuses = study.client(study.join("Expert")), []
    for _ in range(2):
        wait(client, 40 * 60)
        statuses.append(client.get(study.url("home"), headers={"Sec-Fetch-Dest": "empty"}).status_code)
    assert statuses == [200, 302]


def test_the_checks_cost_no_query_and_one_write_a_minute(study, settings):
    member = study.join("Expert")

    def queries(client):
        with CaptureQueriesContext(connection) as made:
            assert client.get(study.url("profile")).status_code == 200
        return [query["sql"].split()[0] for query in made]

    settings.REQUIRE_SECOND_FACTOR = True
    client = study.client(member)
    session = client.session
    session["second_factor_of"] = str(member.user_id)
    session.save()
    queries(client)
    wait(client, 61)
    assert queries(client).count("UPDATE") == 1
    gated = queries(client)
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if not name.endswith(".Gate")]
    assert gated == queries(study.client(member))
    assert "UPDATE" not in gated


def test_five_guesses_lock_one_account_however_they_are_spread(study):
    victim, colleague = study.join("Victim"), study.join("Colleague")
    spread = [
        attempt(victim.email.title(), HTTP_HOST=f"localhost:{n}", REMOTE_ADDR=f"192.0.2.{n}")
        for n in range(1, 7)
    ]
    assert spread == [200] * 5 + [429]
    for n in range(400):  # what guesses at other accounts leave behind
        cache.set(f"z{n}", n)
    assert (attempt(victim.email, PASSWORD), attempt(colleague.email, PASSWORD)) == (429, 302)
    link = reverse("set_password", args=[accounts.make_reset_link(user=victim.user, by=None)])
    Client().post(link, {"password": PASSWORD})
    assert attempt(victim.email, PASSWORD) == 302


def test_a_ward_behind_one_address_can_all_mistype_and_then_sign_in(db):
    staff = [accounts.create_user(email=f"{n}@ward.test", name="N", password=PASSWORD) for n in range(40)]
    assert {(attempt(user.email), attempt(user.email, PASSWORD)) for user in staff} == {(200, 302)}


OIDC = {"CONSILIUM_OIDC_CLIENT_ID": "c", "CONSILIUM_OIDC_CLIENT_SECRET": "s"}
ENTRA = "https://login.microsoftonline.com"  # only parsed, and never called


@pytest.mark.parametrize(
    ("read", "environment", "named"),
    [
        (configuration.requires_second_factor, {"CONSILIUM_REQUIRE_SECOND_FACTOR": "yes"}, "1 or 0"),
        (configuration.idle_seconds, {"CONSILIUM_IDLE_MINUTES": "0"}, "from 5"),
        (configuration.idle_seconds, {"CONSILIUM_IDLE_MINUTES": "1h"}, "whole number"),
        (configuration.providers, OIDC, "needs CONSILIUM_OIDC_ISSUER"),
        (configuration.providers, OIDC | {"CONSILIUM_OIDC_ISSUER": "http://id.example.test"}, "https"),
        (configuration.providers, OIDC | {"CONSILIUM_OIDC_ISSUER": "https://[::1"}, "ISSUER is not a URL"),
        (configuration.providers, OIDC | {"CONSILIUM_OIDC_ISSUER": "https://id.test:x"}, "is not a URL"),
        (configuration.providers, OIDC | {"CONSILIUM_OIDC_ISSUER": f"{ENTRA}/common/v2.0"}, "own tenant"),
        (configuration.providers, OIDC | {"CONSILIUM_OIDC_ISSUER": f"{ENTRA}/organizations"}, "own tenant"),
    ],
)
def test_a_mistyped_setting_stops_the_start(read, environment, named):
    with pytest.raises(ImproperlyConfigured, match=named):
        read(environment)
