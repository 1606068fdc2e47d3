"""A project's settings and guidelines, and a member's own."""

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from reviewer.projects import members, protocol
from reviewer.projects.forms import GuidelinesForm, LimitsForm, SettingsForm
from reviewer.projects.models import STAFF, Guidelines, Member, Role
from reviewer.projects.web.pages import go, member_page, posted


@member_page(Role.MANAGER)
def project_settings(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = SettingsForm(posted(request), initial=model_to_dict(member.project))
    if member.project.is_two_person:
        del form.fields["protocol"]  # both of its choices are for three people
    if form.is_valid():
        protocol.change_settings(**form.cleaned_data, by=member)
        messages.success(request, _("Settings saved."))
        return go(member, "settings")
    return render(request, "projects/settings.html", {"form": form})


@member_page(*STAFF)
def guidelines(request: HttpRequest, member: Member, number: int | None = None) -> HttpResponseBase:
    """Not for contributors: they may quote acute cases, and the experts' criteria."""
    versions = Guidelines.objects.filter(project=member.project).order_by("-number")
    shown = get_object_or_404(versions, number=number) if number else versions[0]
    return render(
        request, "projects/guidelines.html", {"guidelines": shown, "versions": versions.defer("text")}
    )


@member_page(Role.MANAGER)
def edit_guidelines(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = GuidelinesForm(posted(request), initial={"text": protocol.current_guidelines(member.project).text})
    if form.is_valid():
        published = protocol.publish_guidelines(text=form.cleaned_data["text"], by=member)
        messages.success(request, _("Version %(number)d is in force.") % {"number": published.number})
        return go(member, "guidelines")
    return render(request, "projects/edit_guidelines.html", {"form": form})


@member_page()
def profile(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = LimitsForm(posted(request), project=member.project, initial=model_to_dict(member))
    if form.is_valid():
        members.set_own_limits(**form.cleaned_data, by=member)
        messages.success(request, _("Your limits are saved, and apply at once."))
        return go(member, "profile")
    return render(request, "projects/profile.html", {"form": form})
