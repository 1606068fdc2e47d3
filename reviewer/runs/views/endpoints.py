"""The site administrator's pages for model endpoints."""

from uuid import UUID

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.projects.errors import Refused
from reviewer.projects.models import User
from reviewer.projects.views.site import admin_page
from reviewer.projects.web.pages import posted, problems_shown_on
from reviewer.runs import endpoints
from reviewer.runs.forms import EndpointForm
from reviewer.runs.models import Endpoint


@admin_page
def endpoint(request: HttpRequest, admin: User, id: UUID | None = None) -> HttpResponseBase:
    edited = get_object_or_404(Endpoint, id=id) if id else None
    form = EndpointForm(posted(request), initial=model_to_dict(edited) if edited else None)
    if form.is_valid():
        with problems_shown_on(form):
            saved = endpoints.save_endpoint(endpoint=edited, **form.cleaned_data, by=admin)
            if url_has_allowed_host_and_scheme(origin := request.GET.get("next", ""), None):
                messages.success(request, _("The endpoint is saved."))
                return HttpResponseRedirect(origin)
            messages.success(request, _("Saved. Test the connection next."))
            return redirect("endpoint", saved.id)
    return render(
        request,
        "runs/endpoints.html",
        {"form": form, "edited": edited, "endpoints": Endpoint.objects.order_by("name")},
    )


@admin_page
@require_POST
def try_endpoint(request: HttpRequest, admin: User, id: UUID) -> HttpResponseBase:
    found = get_object_or_404(Endpoint, id=id)
    try:
        messages.success(
            request,
            endpoints.try_connection(endpoint=found, model=request.POST.get("model", "").strip(), by=admin),
        )
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("endpoint", id)
