"""Log lines that hold no case text and no secret.

Nothing is scrubbed by pattern. A line is built only from what cannot hold either: a message's template,
ids and numbers, a route's pattern and not its path, and an exception's type and frames and not its message.
The settings import this module, so it imports no model.
"""

import errno
import json
import logging
import secrets
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase

logger = logging.getLogger(__name__)
WITHHELD = "[withheld]"
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_request: ContextVar[HttpRequest | None] = ContextVar("logged_request", default=None)


def _named(error: BaseException) -> str:
    """Its type, with the code of the system or the database, which says "disk full" without quoting a row."""
    code = getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)
    if isinstance(error, OSError) and isinstance(error.errno, int):
        code = errno.errorcode.get(error.errno)
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    return f"{name} ({code})" if code else name


def _message(record: logging.LogRecord) -> str:
    is_ours = record.name.startswith("reviewer.")

    def shown(value: object) -> object:
        if isinstance(value, BaseException):
            return _named(value)
        return (
            value if isinstance(value, int | float | UUID) or (is_ours and type(value) is str) else WITHHELD
        )

    # Without arguments, a library may have filled its message in itself, as waitress does with paths.
    if not isinstance(record.msg, str) or not (is_ours or record.args):
        return WITHHELD
    try:
        if isinstance(record.args, Mapping):
            return record.msg % {name: shown(value) for name, value in record.args.items()}
        return record.msg % tuple(map(shown, record.args)) if record.args else record.msg
    except (TypeError, ValueError, KeyError):
        return WITHHELD


def _errors(error: BaseException | None) -> list[dict[str, Any]]:
    """The exception, and then each of its causes."""
    chain: list[BaseException] = []
    while error is not None and not any(error is seen for seen in chain):
        chain.append(error)
        error = error.__cause__ or error.__context__
    return [
        {
            "type": _named(each),
            "frames": [
                f"{frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}"
                for frame, line in traceback.walk_tb(each.__traceback__)
            ],
        }
        for each in chain
    ]


def _about(request: HttpRequest) -> dict[str, object]:
    match = request.resolver_match
    user = getattr(request, "_cached_user", None)  # only if the page has already asked who it is
    return {
        "request": getattr(request, "log_id", None),
        "method": request.method if request.method in _METHODS else "other",
        "route": f"/{match.route}" if match else None,
        "client": request.META.get("REMOTE_ADDR"),
        "user": getattr(user, "pk", None),
    }


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _message(record),
        "source": f"{record.module}:{record.lineno}",
    }
    if isinstance(request := _request.get() or getattr(record, "request", None), HttpRequest):
        fields |= _about(request)
    for name in ("status_code", "milliseconds"):
        if isinstance(value := getattr(record, name, None), int | float):
            fields[name] = value
    if record.exc_info:
        fields["traceback"] = _errors(record.exc_info[1])
    return {name: value for name, value in fields.items() if value is not None}


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record), default=str)


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        errors = fields.pop("traceback", [])
        first = "{} {} {}: {}".format(*map(fields.pop, ("time", "level", "logger", "message")))
        lines = [" ".join([first, *(f"{name}={value}" for name, value in fields.items())])]
        for error in reversed(errors):
            lines += ["Traceback:", *(f"  {frame}" for frame in error["frames"]), error["type"]]
        return "\n".join(lines)


def requests(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Middleware. One line for each request, with an id that its errors and its response share."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        request.log_id = id = secrets.token_hex(8)  # type: ignore[attr-defined]
        started, token = time.perf_counter(), _request.set(request)
        try:
            response = get_response(request)
            response["X-Request-ID"] = id
            if request.resolver_match or response.status_code >= 400:  # not static files or passing probes
                taken = round((time.perf_counter() - started) * 1000, 1)
                logger.info("Answered.", extra={"status_code": response.status_code, "milliseconds": taken})
            return response
        finally:
            _request.reset(token)

    return respond


def catch_everything() -> None:
    """Python would print an uncaught exception, or a warning, with its message."""
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, frames: logger.critical("The process failed.", exc_info=error)
    threading.excepthook = lambda failure: logger.critical("A thread failed.", exc_info=failure.exc_value)
