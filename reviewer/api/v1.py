"""Version 1. Once released, its routes and fields stay for ever: add to them, and never change one."""

import functools
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.urls import Resolver404, URLPattern, resolve, reverse
from django.utils.translation import gettext as _
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from reviewer.api import errors
from reviewer.api.auth import JsonParser, router
from reviewer.api.routes import (
    audits,
    cases,
    comparisons,
    exports,
    gates,
    identity,
    imports,
    lessons,
    operations,
    releases,
    runs,
    trend,
)

api = NinjaAPI(
    title="Consilium",
    version="1",
    description="Push cases, answers and verdicts, start runs, draw audits, and read reports and gates.",
    parser=JsonParser(),
    openapi_extra={
        "tags": [
            {"name": part.TAG}
            for part in (
                identity,
                imports,
                cases,
                runs,
                comparisons,
                operations,
                audits,
                lessons,
                gates,
                releases,
                trend,
                exports,
            )
        ]
    },
    openapi_url=None,  # its own page of documentation needs inline script, which the policy forbids
)
api.add_router("", router)
for _kind in (Exception, Http404, HttpError, ValidationError):
    api.add_exception_handler(_kind, errors.respond)


@functools.cache
def schema() -> dict[str, Any]:
    return api.get_openapi_schema(path_prefix=reverse("api_docs"))


urlpatterns = [found for found in api.urls[0] if isinstance(found, URLPattern) and found.name != "api-root"]


def dispatch(request: HttpRequest, path: str) -> HttpResponseBase:
    """A wrong path or method gets the same shape as any other error."""
    try:
        match = resolve(f"/{path}", urlconf=__name__)
    except Resolver404:
        cause = _("There is no such route. They are listed at %(root)s, and none ends in a slash.")
        return errors.respond(
            request, errors.Failure("not_found", "path", cause % {"root": reverse("api_docs")})
        )
    response: HttpResponseBase = match.func(request, **match.kwargs)
    if response.status_code == 405:
        allowed = ", ".join(sorted(response["Allow"].split(", ")))
        cause = _("This route takes: %(methods)s.") % {"methods": allowed}
        return errors.respond(request, errors.Failure("wrong_method", "method", cause, {"Allow": allowed}))
    return response
