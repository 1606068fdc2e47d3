"""Routes for load balancers and monitors. They need no account, and so say little."""

from django.db import Error
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from reviewer.portal.ops import schema, status
from reviewer.projects.web.pages import View

LIVE = "/health/live"
METHODS = ("GET", "HEAD")


def _answer(*troubles: str) -> HttpResponseBase:
    return JsonResponse({"status": " ".join(troubles) or "ok"}, status=503 if troubles else 200)


def live(request: HttpRequest) -> HttpResponseBase:
    """The process answers. Restarting it would not mend a database, so that is not asked."""
    return _answer()


def ready(request: HttpRequest) -> HttpResponseBase:
    """It can serve pages. They work without Redis and workers, so those are not asked."""
    try:
        applied = schema.applied()
    except Error:
        return _answer("no_database")
    if not applied:
        return _answer("no_database")
    return _answer("newer_database") if applied - schema.known() else _answer()


def work(request: HttpRequest) -> HttpResponseBase:
    try:
        return _answer(*status.troubles(broker_answers=status.messages() is not None))
    except Error:
        return _answer("no_database")


_PROBES = {"/health": ready, LIVE: live, "/health/work": work}


def under_any_host(get_response: View) -> View:
    """Middleware. A load balancer asks by IP address, which the check of the host's name would refuse."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        probe = _PROBES.get(request.path) if request.method in METHODS else None
        return (probe or get_response)(request)

    return respond
