"""What the environment asks for, and what is wrong with it. No message repeats a value: it may be secret."""

import ipaddress
import math
import re
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import SplitResult, parse_qs, urlsplit

from django.core.exceptions import ImproperlyConfigured

from reviewer.projects.auth import configuration as signing_in

Variables = Mapping[str, str]
_SCHEMES = {
    "CONSILIUM_URL": ("https", "http"),
    "CONSILIUM_EMAIL_URL": ("smtps", "submission", "smtp"),
    "DATABASE_URL": ("postgres", "postgresql", "sqlite"),
    "DATABASE_URL_DIRECT": ("postgres", "postgresql"),
    "REDIS_URL": ("redis", "rediss", "redis+socket"),
}
_CHOICES = {
    "CONSILIUM_PRODUCTION": ("1", "0"),
    "CONSILIUM_LOG_FORMAT": ("json", "text"),
    "CONSILIUM_LOG_LEVEL": ("info", "warning", "error"),
}
_POSITIVE: dict[str, Callable[[str], float]] = {
    "CONSILIUM_SWEEP_SECONDS": float,
    "CONSILIUM_API_CALLS_A_MINUTE": int,
    "CONSILIUM_PROXY_COUNT": int,
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _url(given: Variables, name: str) -> SplitResult:
    return urlsplit(given.get(name, ""))


def _is_remote(url: SplitResult) -> bool:
    return not is_loopback(url.hostname or "localhost")


def is_production(given: Variables, listening_on: str = "localhost") -> bool:
    """Said outright, or else PostgreSQL that serves other machines. Forgetting the mark must be safe."""
    if mark := given.get("CONSILIUM_PRODUCTION"):
        return mark != "0"
    is_shared = _is_remote(_url(given, "CONSILIUM_URL")) or not is_loopback(listening_on)
    return is_shared and _url(given, "DATABASE_URL").scheme.startswith("postgres")


def trusted_proxy(given: Variables) -> str:
    """The server speaks no TLS, so an HTTPS address means a proxy, by default on this machine."""
    is_https = _url(given, "CONSILIUM_URL").scheme == "https"
    return given.get("CONSILIUM_TRUSTED_PROXY") or ("127.0.0.1" if is_https else "")


def problems(given: Variables, listening_on: str = "localhost") -> list[str]:
    """Every reason not to start."""
    if found := list(_malformed(given)):
        return found
    if is_production(given, listening_on) and (found := list(_unsafe(given, listening_on))):
        return ["Consilium does not start in production with these settings:", *(f"- {p}" for p in found)]
    return []


def _malformed(given: Variables) -> Iterator[str]:
    for name, schemes in _SCHEMES.items():
        if not given.get(name):
            continue
        try:
            url = _url(given, name)
            _ = url.port
        except ValueError:
            yield f"{name} is not a URL. Check its port, and percent-encode any / # ? or @ in a password."
            continue
        if url.scheme not in schemes:
            yield f"{name} must begin with {' or '.join(f'{scheme}://' for scheme in schemes)}"
        elif name.startswith("CONSILIUM_") and not url.hostname:
            yield f"{name} names no host."
        elif name == "CONSILIUM_URL" and (url.path.strip("/") or url.query or url.fragment or url.username):
            yield f"{name} must be a host alone, such as https://consilium.example.org"
    if given.get("DATABASE_URL_DIRECT") and not given.get("DATABASE_URL", "").startswith("postgres"):
        yield "DATABASE_URL_DIRECT is only for a PostgreSQL database that is reached through a pooler."
    for key in given.get("CONSILIUM_BACKUP_RECIPIENTS", "").split():
        if not re.fullmatch(r"age1[a-z0-9]{58}", key):
            yield "CONSILIUM_BACKUP_RECIPIENTS must be public keys from `age-keygen`, separated by spaces."
            break
    for name, choices in _CHOICES.items():
        if given.get(name) and given[name] not in choices:
            yield f"{name} must be {' or '.join(choices)}."
    for name, read in _POSITIVE.items():
        try:
            is_sound = 0 < read(given.get(name) or "1") < math.inf
        except ValueError:
            is_sound = False
        if not is_sound:
            yield f"{name} must be a {'whole ' if read is int else ''}number above 0."
    for part in (signing_in.requires_second_factor, signing_in.idle_seconds, signing_in.providers):
        try:
            part(given)
        except ImproperlyConfigured as error:
            yield str(error)
    if (proxy := given.get("CONSILIUM_TRUSTED_PROXY")) and proxy != "*":
        try:
            ipaddress.ip_address(proxy)
        except ValueError:
            yield "CONSILIUM_TRUSTED_PROXY must be one IP address, or *."


def _unsafe(given: Variables, listening_on: str) -> Iterator[str]:
    if _url(given, "CONSILIUM_URL").scheme != "https":
        yield "CONSILIUM_URL must be the https:// address that people use."
    key = given.get("CONSILIUM_SECRET_KEY", "")
    if len(key) < 50 or len(set(key)) < 8 or key.startswith("django-insecure-"):
        yield "CONSILIUM_SECRET_KEY must be 50 or more random characters. `openssl rand -hex 32` makes one."
    if not _url(given, "DATABASE_URL").scheme.startswith("postgres"):
        yield "DATABASE_URL must name a PostgreSQL database."
    for name in ("DATABASE_URL", "DATABASE_URL_DIRECT"):
        database = _url(given, name)
        if _is_remote(database) and parse_qs(database.query).get("sslmode") == ["disable"]:
            yield f"{name} must not turn TLS off (sslmode=disable) for a database on another machine."
    broker = _url(given, "REDIS_URL")
    if not broker.scheme:
        yield "REDIS_URL must name a Redis server."
    elif _is_remote(broker) and not broker.password:
        yield "REDIS_URL must hold a password, since Redis is on another machine."
    mail = _url(given, "CONSILIUM_EMAIL_URL")
    if mail.scheme == "smtp" and mail.password and _is_remote(mail):
        yield "CONSILIUM_EMAIL_URL would send its password unencrypted. Use smtps:// or submission://"
    if not is_loopback(listening_on) and not given.get("CONSILIUM_TRUSTED_PROXY"):
        yield "CONSILIUM_TRUSTED_PROXY must be the proxy's IP address, or everyone shares one sign-in limit."
