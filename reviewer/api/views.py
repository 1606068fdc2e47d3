"""The pages on which tokens are made and revoked, the API's documentation, and the way in to its routes.

Building the routes takes most of a second, so they are imported when they are first needed.
"""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from reviewer.api import reference, tokens
from reviewer.api.forms import TokenForm
from reviewer.projects.models import Member
from reviewer.projects.web.pages import absolute, go, member_page, page_of, posted, problems_shown_on


@member_page()
def listed(request: HttpRequest, member: Member) -> HttpResponseBase:
    """The secret is in the reply to the form and nowhere else: a redirect would store it in the session."""
    form, secret = TokenForm(posted(request)), ""
    if form.is_valid():
        with problems_shown_on(form):
            try:
                secret, form = tokens.issue(**form.cleaned_data, by=member)[1], TokenForm()
            except tokens.AlreadyIssued as repeat:
                messages.warning(request, str(repeat))
                return go(member, "tokens")
    context = {"form": form, "secret": secret, "page": page_of(request, tokens.visible_tokens(member))}
    return render(request, "api/tokens.html", context)


@member_page()
@require_POST
def revoke(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    tokens.revoke(token=get_object_or_404(tokens.visible_tokens(member), id=id), by=member)
    messages.success(request, _("The token is revoked."))
    return go(member, "tokens")


@require_safe
def documentation(request: HttpRequest) -> HttpResponseBase:
    from reviewer.api import errors, v1

    context = {
        "root": absolute(request, request.path),
        "codes": errors.CODES.items(),
        "limit": settings.API_CALLS_A_MINUTE,
    }
    return render(request, "api/reference.html", context | reference.layout(v1.schema()))


@require_safe
def openapi(request: HttpRequest) -> HttpResponseBase:
    from reviewer.api import v1

    return JsonResponse(v1.schema())


@csrf_exempt
def call(request: HttpRequest, path: str) -> HttpResponseBase:
    from reviewer.api import v1

    return v1.dispatch(request, path)
