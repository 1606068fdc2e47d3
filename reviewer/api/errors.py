"""Every way in which a call can fail, in one shape."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.core.signals import got_request_exception
from django.http import Http404, HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from ninja.errors import HttpError, ValidationError
from pydantic import BaseModel, Field

from benchmark.formats.fields import MAX_PROBLEMS
from benchmark.formats.records import FormatError
from reviewer.projects.db import outages
from reviewer.projects.errors import Refused

logger = logging.getLogger(__name__)

# Each code's status and meaning. Scripts are written against these.
CODES = {
    "unreadable": (400, "The body is not JSON, or the request is malformed."),
    "unauthenticated": (401, "The token is missing, unknown, expired or revoked."),
    "read_only": (403, "The token cannot write."),
    "not_found": (404, "It does not exist, or your roles or your blind work hide it."),
    "wrong_method": (405, "The route does not take this method."),
    "refused": (409, "The project's rules or its present state do not allow it."),
    "would_bar": (409, "Seeing it would bar you from blind work. Repeat it with accept_exposure=true."),
    "too_large": (413, "The body is over the limit."),
    "invalid": (422, "A field, a parameter or a file is wrong."),
    "key_reused": (422, "The Idempotency-Key was used for another request."),
    "rate_limited": (429, "Too many calls. Wait for the seconds in Retry-After."),
    "server_error": (500, "A fault in Consilium. It is safe to repeat the call."),
    "unavailable": (503, "The database is away, or its disk is full. Repeat the call after Retry-After."),
}
# Actions and readers begin a problem with its place, if it has one.
_PLACED = re.compile(
    r"((?:body\b|query\b|Sheet\b|The policy\b|[A-Z][a-z]+ \d)[^:\n]{0,300}): (.+)", re.DOTALL
)


class Problem(BaseModel):
    place: str = Field(description="Such as body.cases[2].messages, query.limit or Line 7.")
    cause: str


class Error(BaseModel):
    """Every failure has this shape."""

    error: str = Field(description=f"One of: {', '.join(CODES)}.")
    problems: list[Problem]


class Failure(Exception):
    def __init__(self, code: str, place: str, cause: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(cause)
        self.code, self.place, self.cause, self.headers = code, place, cause, headers


def _response(
    code: str, problems: Iterable[tuple[str, str]], headers: Mapping[str, str] | None = None
) -> JsonResponse:
    body = {"error": code, "problems": [{"place": place, "cause": cause} for place, cause in problems]}
    return JsonResponse(body, status=CODES[code][0], headers=headers)


def _split(problems: Iterable[str], otherwise: str) -> list[tuple[str, str]]:
    found = (_PLACED.fullmatch(text) or text for text in problems)
    return [(otherwise, m) if isinstance(m, str) else (_as_path(m[1]), m[2]) for m in found]


def _as_path(place: str) -> str:
    """The readers of files say "body.cases[0], criteria item 1.points", and count from 1."""
    if not place.startswith("body."):
        return place
    path = re.sub(r", case .*", "", place).replace(", ", ".")
    return re.sub(r" item (\d+)", lambda item: f"[{int(item[1]) - 1}]", path)


def _located(error: Mapping[str, Any]) -> tuple[str, str]:
    source, *steps = error["loc"]
    steps = steps[1:] if source == "body" else steps  # the first is the name of the view's argument
    place = source + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return place, error["msg"].removeprefix("Value error, ").rstrip(".") + "."


def respond(request: HttpRequest, error: Any) -> JsonResponse:
    match error:
        case HttpError(__cause__=Failure() as failure) | (Failure() as failure):
            return _response(failure.code, [(failure.place, failure.cause)], failure.headers)
        case ValidationError():
            problems = [_located(found) for found in error.errors[:MAX_PROBLEMS]]
            if (more := len(error.errors) - len(problems)) > 0:
                problems.append(("request", _("…and %(n)d more.") % {"n": more}))
            return _response("invalid", problems)
        case FormatError():
            return _response("invalid", _split(error.problems, "body"))
        case Refused():
            return _response("refused", _split(error.problems, "request"))
        case Exception() if outages.is_outage(error):
            logger.error("A call to the API met an outage.", exc_info=error)
            cause = _("The server cannot store anything just now. Repeat the call in a few seconds.")
            return _response("unavailable", [("server", cause)], outages.RETRY_AFTER)
        case Http404():
            # The same words whatever the reason, so that they tell nothing.
            cause = _("There is no such thing, or your roles or your own blind work do not let you see it.")
            return _response("not_found", [("request", cause)])
        case SuspiciousOperation():
            return _response(
                "unreadable", [("request", _("The request is malformed, or has too many parts."))]
            )
    got_request_exception.send(sender=None, request=request)
    logger.error("A call to the API failed.", exc_info=error)
    return _response("server_error", [("server", _("Something went wrong here. The server's log has more."))])
