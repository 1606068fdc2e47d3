"""Telling a person that a form was too large to be read."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from reviewer.projects.web.pages import referrer


def too_much(request: HttpRequest) -> HttpResponse:
    message = _(
        "This holds more text or more choices than can be sent at once, so it was not stored. Shorten it, or"
        " choose fewer, and try again."
    )
    if request.content_type == "application/json":
        return JsonResponse({"message": message}, status=400)  # as an autosave expects a refusal
    # Without the request, whose form cannot be read.
    page = render_to_string("too_much.html", {"message": message, "again": referrer(request, "/")})
    return HttpResponse(page, status=400)
