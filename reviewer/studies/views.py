"""The way in to the features that are on, and their switches."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from reviewer.projects import protocol
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.web.pages import go, member_page, posted
from reviewer.studies.features import ABOUT, pages_for


@member_page()
def studies(request: HttpRequest, member: Member) -> HttpResponseBase:
    pages = pages_for(member)
    listed = [(f, ABOUT[f], own) for f in Feature if (own := [p for p in pages if p.feature == f])]
    return render(request, "studies/studies.html", {"listed": listed})


@member_page(Role.MANAGER)
def switches(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = forms.Form(posted(request), initial=dict.fromkeys(member.project.features, True))
    for feature in Feature:
        form.fields[feature] = forms.BooleanField(
            label=feature.label, help_text=ABOUT[feature], required=False
        )
    if form.is_valid():
        protocol.change_settings(features=[f.value for f in Feature if form.cleaned_data[f]], by=member)
        messages.success(request, _("Settings saved."))
        return go(member, "studies")
    return render(request, "studies/switches.html", {"form": form})
