"""Endpoints and their keys. Only a site administrator or the command line sets these."""

import os
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.providers import CLOUDS, PROVIDERS, clouds, connect
from benchmark.providers.calls import TIMEOUT, Provider, ProviderError, Request, Settings, Stopped
from benchmark.providers.chatbot.definition import Definition
from benchmark.providers.chatbot.described import Chatbot
from benchmark.providers.chatbot.placeholders import variables_in
from reviewer.environment import is_loopback
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import User
from reviewer.projects.permissions import require_admin
from reviewer.runs import chatbots
from reviewer.runs.encryption import decrypted, encrypted
from reviewer.runs.models import Endpoint

if TYPE_CHECKING:
    from benchmark.providers.chatbot.trial import Trial

SAVED = EventType("endpoint.saved", gettext_lazy("Model endpoint saved"))


def checked_url(provider: str, text: str) -> str:
    """An address goes into manifests, so it may hold nothing that could be a secret."""
    usual = clouds.usual_address(provider, os.environ) if provider in CLOUDS else PROVIDERS[provider][0]
    text = (text.strip() or usual).rstrip("/")
    if provider in CLOUDS and not clouds.is_complete(provider, text):
        raise Refused(_("Give an address like %(example)s.") % {"example": CLOUDS[provider].example})
    try:
        parts = urlsplit(text)
        is_sound = (
            parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and text.isprintable()
        )
    except ValueError:
        is_sound = False
    if not is_sound or " " in text or len(text) > 500:
        raise Refused(_("The address must be like https://host/v1."))
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Refused(_("Give the address without a password or a query. The key has a place of its own."))
    return text


@action
def save_endpoint(*, endpoint: Endpoint | None, key: str, by: User, **fields: Any) -> Endpoint:
    """An empty `key` keeps the stored one, unless the address changes: a key never follows it to another."""
    require_admin(by)
    endpoint = endpoint or Endpoint()
    fields["base_url"] = checked_url(fields["provider"], fields["base_url"])
    if key or fields["key_variable"] or fields["base_url"] != endpoint.base_url:
        endpoint.encrypted_key = encrypted(key) if key else ""
    if not (endpoint.encrypted_key or fields["key_variable"]):
        _check_own_credentials(fields["provider"], fields["base_url"])
    return _save(endpoint, fields, by)


def _check_own_credentials(provider: str, base_url: str) -> None:
    """Without a key, a cloud is called as this machine, whose credentials may open far more than models.

    So an administrator can send them only to that cloud, or where whoever runs the machine has said.
    """
    if provider not in CLOUDS or CLOUDS[provider].owns(base_url):
        return
    is_usual = base_url == clouds.usual_address(provider, os.environ).rstrip("/")
    if not is_usual and not is_loopback(urlsplit(base_url).hostname or ""):
        message = _(
            "This server's own credentials go only to %(cloud)s's addresses, such as %(example)s. For any"
            " other, give a key."
        )
        raise Refused(message % {"cloud": CLOUDS[provider].name, "example": CLOUDS[provider].example})


@action
def save_chatbot(
    *, endpoint: Endpoint | None, file: str, secrets: Mapping[str, str], by: User, **fields: Any
) -> Endpoint:
    """An empty `file` keeps the stored one. Stored secrets stay too, but never follow it to another host."""
    require_admin(by)
    endpoint = endpoint or Endpoint()
    before = chatbots.Stored.at(endpoint)
    if not (file := file or (before.file if before else "")):
        raise Refused(_("Paste the chatbot's file."))
    definition = chatbots.Stored(file, {}).definition
    if unused := sorted(set(secrets) - definition.variables):
        raise Refused(_("The file does not use ${%(name)s}. Check its spelling.") % {"name": unused[0]})
    if before and _stays(before, definition, secrets):
        secrets = {**{k: v for k, v in before.secrets.items() if k in definition.variables}, **secrets}
    for name in sorted(definition.variables - set(secrets)):
        if not (chatbots.KEY_VARIABLE.fullmatch(name) and os.environ.get(name)):
            message = _("The file uses ${%(name)s}. Give its value under Secrets, as %(name)s=value.")
            raise Refused(message % {"name": name})
    stored = chatbots.Stored(file, secrets)
    stored.chatbot()
    endpoint.encrypted_key = stored.encrypted()
    return _save(endpoint, fields | {"provider": Endpoint.CHATBOT, "base_url": definition.origin}, by)


def _stays(before: chatbots.Stored, definition: Definition, secrets: Mapping[str, str]) -> bool:
    """Whether its requests go to no host that they did not go to before."""
    old, new = ({template.origin for template in one.templates} for one in (before.definition, definition))
    in_hosts = variables_in(list(new)) & set(secrets)
    return new <= old and all(secrets[name] == before.secrets.get(name) for name in in_hosts)


def _save(endpoint: Endpoint, fields: Mapping[str, Any], by: User) -> Endpoint:
    if Endpoint.objects.filter(name=fields["name"]).exclude(id=endpoint.id).exists():
        raise Refused(_("There is already an endpoint with that name."))
    for name, value in fields.items():
        setattr(endpoint, name, value)
    endpoint.save()
    SAVED.log(by, endpoint.id, provider=endpoint.provider, base_url=endpoint.base_url)
    return endpoint


@action
def for_command(*, provider: str, base_url: str, concurrency: int | None, per_minute: int | None) -> Endpoint:
    """An administrator's endpoint by its name or address, with their limits, or else one of the command
    line's."""
    named = Endpoint.objects.exclude(name="")
    # An endpoint that an administrator has named after its cloud comes before the cloud itself.
    may_be_a_name = provider not in PROVIDERS and provider.isprintable() and not base_url
    if may_be_a_name and (found := named.filter(name=provider).first()):
        return found
    if provider not in PROVIDERS and provider not in CLOUDS:
        known = ", ".join([*PROVIDERS, *CLOUDS, *([] if base_url else named.values_list("name", flat=True))])
        raise Refused(
            _("Give the model as PROVIDER/MODEL, where PROVIDER is one of: %(known)s.") % {"known": known}
        )
    address = {"provider": provider, "base_url": checked_url(provider, base_url)}
    if found := named.filter(**address).first():
        return found
    variable = CLOUDS[provider].key_variable if provider in CLOUDS else PROVIDERS[provider][1]
    return _unnamed(provider, address["base_url"], concurrency, per_minute, variable)


@action
def for_chatbot(*, chatbot: Chatbot, concurrency: int | None, per_minute: int | None) -> Endpoint:
    """The command line's endpoint at the chatbot's host. It holds the limits, and nothing of the file."""
    return _unnamed(Endpoint.CHATBOT, chatbot.definition.origin, concurrency, per_minute)


def _unnamed(
    provider: str, base_url: str, concurrency: int | None, per_minute: int | None, key_variable: str = ""
) -> Endpoint:
    endpoint, created = Endpoint.objects.get_or_create(
        name="", provider=provider, base_url=base_url, defaults={"key_variable": key_variable}
    )
    endpoint.concurrency = concurrency or endpoint.concurrency
    endpoint.per_minute = endpoint.per_minute if per_minute is None else per_minute or None
    endpoint.save(update_fields=["concurrency", "per_minute"])
    if created:
        SAVED.log(None, endpoint.id, provider=provider, base_url=endpoint.base_url)
    return endpoint


def _key(endpoint: Endpoint) -> str:
    stored = decrypted(endpoint.encrypted_key) if endpoint.encrypted_key else ""
    if stored is None:
        raise Stopped(
            _("The stored key cannot be read, because the site's secret key has changed. Enter it again.")
        )
    key = (stored or os.environ.get(endpoint.key_variable, "")).strip()
    if not (key.isascii() and key.isprintable()):
        raise Stopped(_("The key holds a character that no key has. Copy it again."))
    if not key and endpoint.name:  # the command line's own go where its user says, as its keys do
        try:
            _check_own_credentials(endpoint.provider, endpoint.base_url)
        except Refused as refusal:
            raise Stopped(str(refusal)) from None
    if not key and endpoint.provider in PROVIDERS and endpoint.base_url == PROVIDERS[endpoint.provider][0]:
        raise Stopped(
            _("There is no key. Set %(name)s, or have an administrator store one.")
            % {"name": endpoint.key_variable or PROVIDERS[endpoint.provider][1]}
        )
    return key


def provider_at(endpoint: Endpoint, settings: Settings, timeout: float = TIMEOUT) -> Provider:
    """Raises `Stopped` if there is no usable key."""
    if endpoint.is_chatbot:
        from benchmark.providers.chatbot.client import ChatbotClient  # on first use, as the SDKs are

        try:
            chatbot = chatbots.chatbot_at(endpoint, settings.model)
        except Refused as refusal:
            raise Stopped(str(refusal)) from None
        return ChatbotClient(chatbot, settings, timeout=timeout, per_minute=endpoint.per_minute)
    return connect(
        endpoint.provider, settings, base_url=endpoint.base_url, key=_key(endpoint), timeout=timeout
    )


def try_connection(*, endpoint: Endpoint, model: str, by: User) -> str:
    """Make one small call. Returns what happened, or refuses with the reason that it failed."""
    require_admin(by)
    try:
        with closing(provider_at(endpoint, Settings(model, max_tokens=32), timeout=30)) as provider:
            reply = provider.send(Request([("user", "Say hello.")]))
    except ProviderError as error:
        raise Refused(str(error)) from None
    return _("It works. The server calls the model “%(model)s”.") % {"model": reply.model or model}


def try_chatbot(*, endpoint: Endpoint, by: User) -> "Trial":
    from benchmark.providers.chatbot.trial import try_out

    require_admin(by)
    return try_out(chatbots.chatbot_at(endpoint))
