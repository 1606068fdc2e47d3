import pytest
from django.core import serializers
from django.test import Client
from django.urls import reverse

from reviewer.projects.auth import accounts
from reviewer.projects.models import Event
from reviewer.runs.models import Endpoint
from tests.provider import Fails, Provider

KEY = "sk-SECRET-0123456789"


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def admin(db):
    client = Client()
    client.force_login(
        accounts.create_user(email="admin@site.test", name="Admin", password=None, is_admin=True)
    )
    return client


def save(client, provider, /, *endpoint, **fields):
    fields = {"name": "team", "provider": "openai", "base_url": provider.url, "concurrency": 4, **fields}
    return client.post(reverse("endpoint" if endpoint else "endpoints", args=endpoint), fields, follow=True)


def tried(client):
    return client.post(
        reverse("try_endpoint", args=[Endpoint.objects.get().id]), {"model": "m"}, follow=True
    ).text


def test_a_key_is_stored_encrypted_used_and_never_shown(admin, provider):
    pages = (
        save(admin, provider, key=KEY, concurrency=0).text
        + save(admin, provider, key=KEY).text
        + tried(admin)
    )
    assert ("It works." in pages, provider.keys) == (True, {KEY})
    assert "SECRET" not in pages + serializers.serialize(
        "json", [*Endpoint.objects.all(), *Event.objects.all()]
    )


@pytest.mark.parametrize(
    ("origin", "is_followed"),
    [("/p/study/generate/", True), ("//elsewhere.example/", False), ("https://elsewhere.example/", False)],
)
def test_saving_returns_to_the_form_that_needed_an_endpoint_if_it_is_on_this_site(admin, origin, is_followed):
    fields = {"name": "team", "provider": "openai", "base_url": "http://127.0.0.1/v1", "concurrency": 4}
    response = admin.post(reverse("endpoints", query={"next": origin}), fields)
    own_page = reverse("endpoint", args=[Endpoint.objects.get().id])
    assert response.url == (origin if is_followed else own_page)


def test_a_stored_key_never_follows_an_endpoint_to_another_address(admin, provider):
    save(admin, provider, key=KEY)
    with Provider() as other:
        save(admin, other, Endpoint.objects.get().id)
        tried(admin)
    assert other.keys == {"none"}


def test_a_key_can_come_from_the_environment_but_not_from_the_sites_own_secrets(admin, provider, monkeypatch):
    assert "own secrets" in save(admin, provider, key_variable="CONSILIUM_SECRET_KEY").text
    monkeypatch.setenv("TEAM_KEY", f" {KEY}\n")
    save(admin, provider, key_variable="TEAM_KEY")
    tried(admin)
    assert provider.keys == {KEY}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Fails(401), "did not accept the key"),
        (Fails(404), "does not know this model"),
        (b"<html>", "not JSON"),
    ],
)
def test_the_connection_test_explains_a_failure(admin, provider, reply, message):
    save(admin, provider, key=KEY)
    provider.script = lambda body: reply
    assert message in tried(admin)


def test_a_changed_secret_key_is_explained(admin, provider, settings):
    save(admin, provider, key=KEY)
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "another"
    assert "Enter it again" in tried(admin)


def test_no_project_role_sets_an_endpoint_or_uses_a_commands(study, provider):
    auditor = study.join("Auditor", "auditor", "manager")
    assert save(study.client(auditor), provider).status_code == 404
    study.add_case(criteria=[("Asks", 5)])
    unnamed = Endpoint.objects.create(provider="openai", base_url=provider.url)
    assert (
        "Select a valid choice"
        in study.post(auditor, "generate", endpoint=unnamed.id, model="m", samples=1, max_tokens=5).text
    )


def test_with_no_endpoint_a_model_form_gives_way_to_what_to_do(study):
    auditor = study.join("Auditor", "auditor")
    page = study.page(auditor, "generate")
    assert "administrator to add an endpoint" in page and "See the estimate" not in page
    Endpoint.objects.create(name="local", provider="openai")
    assert "See the estimate" in study.page(auditor, "generate")
