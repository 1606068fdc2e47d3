"""The sign-in settings that come from the environment. A mistyped one stops the start."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

PROVIDER = "sso"


def requires_second_factor(environment: Mapping[str, str]) -> bool:
    value = environment.get("CONSILIUM_REQUIRE_SECOND_FACTOR", "")
    if value not in ("", "0", "1"):
        raise ImproperlyConfigured("CONSILIUM_REQUIRE_SECOND_FACTOR must be 1 or 0.")
    return value == "1"


def idle_seconds(environment: Mapping[str, str]) -> int:
    minutes = environment.get("CONSILIUM_IDLE_MINUTES") or "60"
    if not (minutes.isdecimal() and 5 <= int(minutes) <= 10_080):
        raise ImproperlyConfigured("CONSILIUM_IDLE_MINUTES must be a whole number from 5 to 10080.")
    return 60 * int(minutes)


def providers(environment: Mapping[str, str]) -> dict[str, Any]:
    """allauth's SOCIALACCOUNT_PROVIDERS: one OpenID Connect provider, or none."""
    names = [f"CONSILIUM_OIDC_{part}" for part in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
    issuer, client, secret = values = [environment.get(name, "") for name in names]
    if not any(values):
        return {}
    if missing := [name for name in names if not environment.get(name)]:
        raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
    try:
        parts = urlsplit(issuer)
        _ = parts.port
    except ValueError:
        raise ImproperlyConfigured("CONSILIUM_OIDC_ISSUER is not a URL. Check its host and port.") from None
    # The provider's word is believed because it arrives over TLS.
    is_local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
    if not (is_local or (parts.scheme == "https" and parts.hostname)):
        raise ImproperlyConfigured("CONSILIUM_OIDC_ISSUER must be an https:// address.")
    # These have no one issuer to check a token against, so nobody could sign in.
    is_entra = "microsoftonline" in (parts.hostname or "").split(".")
    if is_entra and parts.path.lower().strip("/").split("/")[0] in ("common", "organizations"):
        raise ImproperlyConfigured(
            f"CONSILIUM_OIDC_ISSUER must name your own tenant: https://{parts.hostname}/TENANT-ID/v2.0"
        )
    app = {
        "provider_id": PROVIDER,
        "name": environment.get("CONSILIUM_OIDC_NAME", ""),
        "client_id": client,
        "secret": secret,
        "settings": {"server_url": issuer.rstrip("/"), "oauth_pkce_enabled": True},
    }
    return {"openid_connect": {"APPS": [app]}}
