"""The way in to the features that are on, and their switches."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.web.pages import go, member_page, posted
from reviewer.studies import switching
from reviewer.studies.features import ABOUT, pages_for


def _on_hold(member: Member) -> list[tuple[Feature, str]]:
    project = member.project
    off = [feature for feature in Feature if member.is_manager and not project.uses(feature)]
    return [(feature, work) for feature in off if (work := " ".join(switching.on_hold(project, feature)))]


@member_page()
def studies(request: HttpRequest, member: Member) -> HttpResponseBase:
    pages = pages_for(member)
    listed = [(f, ABOUT[f], own) for f in Feature if (own := [p for p in pages if p.feature == f])]
    return render(request, "studies/studies.html", {"listed": listed, "on_hold": _on_hold(member)})


@member_page(Role.MANAGER)
def switches(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = forms.Form(posted(request), initial=dict.fromkeys(member.project.features, True))
    for feature in Feature:
        form.fields[feature] = forms.BooleanField(
            label=feature.label, help_text=ABOUT[feature], required=False
        )
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        wanted = [feature for feature in Feature if form.cleaned_data[feature]]
        try:
            switching.switch(features=wanted, is_confirmed="confirmed" in request.POST, by=member)
        except switching.HasUnfinishedWork as refusal:
            context |= {"consequences": refusal.problems, "wanted": wanted}
        else:
            messages.success(request, _("Settings saved."))
            return go(member, "studies")
    return render(request, "studies/switches.html", context | {"on_hold": _on_hold(member)})
