"""Single sign-on through Microsoft Entra ID, which verifies an address in the ID token alone."""

import pytest
import requests
from django.test import Client
from django.urls import reverse

from reviewer.projects import members
from reviewer.projects.auth import configuration
from reviewer.projects.models import User
from tests.entra import Entra
from tests.web.projects.test_second_factors import is_in

ADDRESS = "new@site.test"


@pytest.fixture
def entra(study, settings):
    members.invite(email=ADDRESS, roles=["expert"], profile={}, by=study.operator)
    with Entra() as entra:
        settings.SOCIALACCOUNT_PROVIDERS = configuration.providers(entra.environment)
        entra.person = {"sub": "pairwise", "name": "Dr Doe", "email": "New@Site.test"}
        yield entra


def sign_in():
    client = Client(HTTP_HOST="127.0.0.1")
    away = client.post(reverse("single_sign_on"))["Refresh"].partition("url=")[2]
    back = requests.get(away, allow_redirects=False).headers["Location"]
    return client, client.get(back.removeprefix("http://127.0.0.1"))


def refusal(status=403):
    client, response = sign_in()
    assert (response.status_code, is_in(client), User.objects.exists()) == (status, False, False)
    return response.text


@pytest.mark.parametrize("in_token", [{}, {"xms_edov": "1"}, {"xms_edov": "true"}])
def test_an_address_in_a_verified_domain_joins_and_comes_back(study, entra, in_token):
    entra.in_token = in_token
    for _ in range(2):
        assert sign_in()[0].get(study.url("home")).status_code == 200
    assert list(User.objects.values_list("email", "name")) == [(ADDRESS, "Dr Doe")]


@pytest.mark.parametrize(
    "in_token",
    [
        {},
        {"xms_edov": "0"},
        {"xms_edov": "false"},
        {"xms_edov": True, "email_verified": False},
        {"verified_primary_email": [ADDRESS], "preferred_username": ADDRESS, "upn": ADDRESS},
    ],
)
def test_an_address_in_any_other_domain_opens_nothing(entra, in_token):
    entra.verified_domains, entra.in_token = set(), in_token
    assert "has not verified" in refusal()


def test_without_the_optional_claim_the_log_says_what_to_add(entra, caplog):
    entra.optional_claims = set()
    assert "did not say whether" in refusal()
    assert "add xms_edov" in caplog.text


def test_a_name_to_sign_in_with_is_no_address(entra):
    entra.person = {"sub": "pairwise", "preferred_username": ADDRESS}
    assert "did not give your e-mail address" in refusal()


def test_the_tokens_verification_does_not_vouch_for_another_address_in_user_info(entra):
    entra.in_token = {"email": "other@site.test"}
    assert "other@site.test has no invitation" in refusal()


@pytest.mark.parametrize("claim", ["iss", "aud"])
def test_a_token_of_another_tenant_or_application_opens_nothing(entra, claim):
    entra.in_token = {claim: f"{entra.url}/another/v2.0"}
    assert "did not answer as expected" in refusal(502)
