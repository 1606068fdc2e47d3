"""When the database is away or the disk is full: recognising it, and telling a person so."""

import errno
import sys

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views import defaults

from reviewer.projects.web.pages import referrer
from reviewer.projects.web.too_much import too_much

OUTAGES = (OperationalError, InterfaceError)
RETRY_AFTER = {"Retry-After": "5"}


def is_outage(error: BaseException | None) -> bool:
    """Whether an outage lies behind it. A session that cannot be saved, for one, is called a bad request."""
    while error is not None:
        if isinstance(error, OUTAGES):
            return True
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return True
        error = error.__cause__ or error.__context__
    return False


def _unavailable(request: HttpRequest) -> HttpResponse:
    if request.content_type == "application/json":
        message = _(
            "The server cannot store anything just now. Your work is not stored yet, but it is kept in this"
            " browser, and will be saved as soon as the server can."
        )
        return JsonResponse({"message": message}, status=503, headers=RETRY_AFTER)
    was_sending = request.method == "POST"
    context = {"was_sending": was_sending, "again": referrer(request, "/") if was_sending else ""}
    # Without the request, since the frame of a page reads the database.
    return HttpResponse(render_to_string("503.html", context), status=503, headers=RETRY_AFTER)


def server_error(request: HttpRequest) -> HttpResponse:
    return _unavailable(request) if is_outage(sys.exception()) else defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TooManyFieldsSent | RequestDataTooBig):
        return too_much(request)
    return _unavailable(request) if is_outage(exception) else defaults.bad_request(request, exception)
