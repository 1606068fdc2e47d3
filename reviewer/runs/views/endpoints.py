"""The site administrator's pages for the endpoints of models and chatbots."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.forms import Form, model_to_dict
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.providers import CLOUDS
from reviewer.projects.errors import Refused
from reviewer.projects.models import User
from reviewer.projects.views.site import admin_page
from reviewer.projects.web.pages import posted, problems_shown_on
from reviewer.runs import chatbots, endpoints
from reviewer.runs.endpoint_forms import ChatbotForm, EndpointForm
from reviewer.runs.models import Endpoint

_EXAMPLE = """\
url = "https://bot.example.org/v2/message"
reply = "result.text"

[headers]
Authorization = "Bearer ${BOT_KEY}"

[body]
session = "{{session}}"
text = "{{message}}"
history = "{{messages}}"
"""


@admin_page
def endpoint(request: HttpRequest, admin: User, id: UUID | None = None) -> HttpResponseBase:
    edited = get_object_or_404(Endpoint, id=id) if id else None
    is_chatbot = edited.is_chatbot if edited else "chatbot" in request.GET
    form = _form(edited, is_chatbot, posted(request))
    if form.is_valid():
        with problems_shown_on(form):
            save = endpoints.save_chatbot if is_chatbot else endpoints.save_endpoint
            saved = save(endpoint=edited, **form.cleaned_data, by=admin)
            if url_has_allowed_host_and_scheme(origin := request.GET.get("next", ""), None):
                messages.success(request, _("The endpoint is saved."))
                return HttpResponseRedirect(origin)
            messages.success(request, _("Saved. Test the connection next."))
            return redirect("endpoint", saved.id)
    return _page(request, form, edited)


def _form(edited: Endpoint | None, is_chatbot: bool, data: Any = None) -> Form:
    initial = model_to_dict(edited) if edited else {}
    if not is_chatbot:
        return EndpointForm(data, initial=initial)
    stored = chatbots.Stored.at(edited) if edited else None
    shown = _EXAMPLE if stored is None else stored.file if stored.may_be_shown else ""
    return ChatbotForm(data, initial=initial | {"file": shown})


def _page(request: HttpRequest, form: Form, edited: Endpoint | None, **more: object) -> HttpResponseBase:
    is_chatbot = isinstance(form, ChatbotForm)
    context = {
        "form": form,
        "edited": edited,
        "is_chatbot": is_chatbot,
        "stored": chatbots.Stored.at(edited) if edited and is_chatbot else None,
        "endpoints": Endpoint.objects.order_by("name"),
        "cloud_addresses": sorted({(cloud.name, cloud.example) for cloud in CLOUDS.values()}),
    }
    return render(request, "runs/endpoints.html", context | more)


@admin_page
@require_POST
def try_endpoint(request: HttpRequest, admin: User, id: UUID) -> HttpResponseBase:
    found = get_object_or_404(Endpoint, id=id)
    try:
        if found.is_chatbot:
            trial = endpoints.try_chatbot(endpoint=found, by=admin)
            return _page(request, _form(found, is_chatbot=True), found, trial=trial)
        messages.success(
            request,
            endpoints.try_connection(endpoint=found, model=request.POST.get("model", "").strip(), by=admin),
        )
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("endpoint", id)
