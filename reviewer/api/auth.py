"""What every call passes before its route: the token, the rate limit, the roles, and the request's form."""

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, TypeVar

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja import Router
from ninja.parser import Parser
from ninja.security import HttpBearer

from reviewer.api import tokens
from reviewer.api.errors import Error, Failure
from reviewer.api.models import MAX_KEY, Token
from reviewer.projects.errors import NotPermitted
from reviewer.projects.models import Member, Role

F = TypeVar("F", bound=Callable[..., Any])
router = Router()  # only one, since the methods of a path must share it
MAX_JSON = 64 * 2**20
KEY = "Idempotency-Key"
_KEY_PARAMETER = {
    "in": "header",
    "name": KEY,
    "required": False,
    "description": "Any text of your own. For 24 hours, a repeat with it is answered and not done again.",
    "schema": {"type": "string", "maxLength": MAX_KEY},
}
_BYTES = {"schema": {"type": "string", "format": "binary"}}
_FILE_BODY = {"required": True, "content": {"application/octet-stream": _BYTES}}
A_FILE = None  # as a route's `response`: its view returns a file, of whatever type


class Call(HttpRequest):
    """For types only: a request that `Bearer` has let in."""

    auth: Token
    member: Member
    body_hash: str


class Bearer(HttpBearer):
    """One for each route. Cookies open nothing here, so there is no request to forge."""

    def __init__(self, roles: Sequence[Role], max_file: int) -> None:
        super().__init__()
        self.roles, self.max_file = roles, max_file
        self.parameters: dict[str, bool] = {}  # whether each may be repeated

    def __call__(self, request: HttpRequest) -> Token:
        token: Token | None = super().__call__(request)
        if token is None:
            cause = _("Send “Bearer” and a token that has not expired or been revoked.")
            raise Failure("unauthenticated", "header.Authorization", cause, {"WWW-Authenticate": "Bearer"})
        if wait := tokens.count_call(token):
            cause = _("A token may make %(limit)d calls a minute. Try again in %(wait)d s.")
            said = cause % {"limit": settings.API_CALLS_A_MINUTE, "wait": wait}
            raise Failure("rate_limited", "request", said, {"Retry-After": str(wait)})
        if not token.member.has(*self.roles):
            raise NotPermitted
        if request.method != "GET":
            if token.is_read_only:
                raise Failure("read_only", "header.Authorization", _("This token can only read."))
            self._read_body(request)
        self._check_query(request)
        request.member = token.member  # type: ignore[attr-defined]
        return token

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        return tokens.find(token.strip())

    def _read_body(self, request: HttpRequest) -> None:
        """Django's own limit suits forms. This one is higher, and only for those who have a token."""
        length, limit = request.headers.get("Content-Length", ""), self.max_file or MAX_JSON
        if length.isdecimal() and (len(length) > 15 or int(length) > limit):
            cause = _("The body is larger than %(n)d MB.") % {"n": limit // 2**20}
            raise Failure("too_large", "body", cause)
        if not self.max_file:  # its route reads a file, through `sent_file`
            request._body = request.read()  # which stops at that length
            request.body_hash = hashlib.sha256(request.body).hexdigest()  # type: ignore[attr-defined]

    def _check_query(self, request: HttpRequest) -> None:
        """A misspelt `dry_run` must not become a real import."""
        for name, values in request.GET.lists():
            if name not in self.parameters:
                known = ", ".join(self.parameters) or _("none")
                cause = _("There is no such parameter. There are: %(names)s.") % {"names": known}
            elif len(values) > 1 and not self.parameters[name]:
                cause = _("This is given more than once.")
            elif any("\0" in value for value in values):
                cause = _("This holds the broken character U+0000.")
            else:
                continue
            raise Failure("invalid", f"query.{name}", cause)


def route(tag: str, address: str, response: Any, *roles: Role, max_file: int = 0) -> Callable[[F], F]:
    """`address` is a method and a path. To anyone without one of `roles`, the route is a 404.

    The view's name is the operation's id, and its docstring is its documentation.
    """
    method, path = address.split()

    def register(view: F) -> F:
        bearer = Bearer(roles, max_file)
        extra: dict[str, Any] = {"x-roles": [role.value for role in roles]}
        failures = {400, 401, 404, 409, 422, 429}
        if method != "GET":
            extra["parameters"] = [_KEY_PARAMETER]
            failures |= {403, 413}
        if max_file:
            extra["requestBody"] = _FILE_BODY
        if response is A_FILE:
            extra["responses"] = {200: {"content": {"*/*": _BYTES}}}
        router.add_api_operation(
            path,
            [method],
            view,
            auth=bearer,
            tags=[tag],
            response={200: response, frozenset(failures): Error},
            operation_id=view.__name__,
            summary=view.__name__.replace("_", " ").capitalize(),
            openapi_extra=extra,
        )
        for model in router.path_operations[path].operations[-1].models:
            if model.__ninja_param_source__ == "query":
                lists = model.__ninja_collection_fields__
                bearer.parameters = {name: name in lists for name in model.__ninja_flatten_map__}
        return view

    return register


@contextmanager
def sent_file(request: Call) -> Iterator[BinaryIO]:
    """The body, on disk, so that a large file is never in memory whole."""
    hash = hashlib.sha256()
    with tempfile.TemporaryFile() as file:
        while chunk := request.read(2**20):
            hash.update(chunk)
            file.write(chunk)
        request.body_hash = hash.hexdigest()
        file.seek(0)
        yield file


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        ((name, _count),) = Counter(name for name, _value in pairs).most_common(1)
        raise Failure("unreadable", "body", _("An object has the field “%(name)s” twice.") % {"name": name})
    return found


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        try:
            return json.loads(request.body, object_pairs_hook=_without_repeats)
        except json.JSONDecodeError as error:
            place = f"body, line {error.lineno}, column {error.colno}"
            raise Failure(
                "unreadable", place, _("This is not JSON: %(cause)s.") % {"cause": error.msg}
            ) from None
        except UnicodeDecodeError:
            raise Failure("unreadable", "body", _("This is not UTF-8 text.")) from None
        except (ValueError, RecursionError):
            raise Failure(
                "unreadable", "body", _("This is nested too deeply, or has too long a number.")
            ) from None
