"""The manager's pages about people."""

from urllib.parse import urlsplit
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.environment import is_loopback
from reviewer.projects import members
from reviewer.projects.forms import ProfileForm
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import back, go, member_page, posted, problems_shown_on, url
from reviewer.work.assignments import manager_actions
from reviewer.work.models import Assignment


def _person(member: Member, id: UUID) -> Member:
    return get_object_or_404(members.people(member.project), id=id)


@member_page(Role.MANAGER)
def people(request: HttpRequest, member: Member) -> HttpResponseBase:
    everyone = (
        members.people(member.project)
        .select_related("user")
        .annotate(
            held=Count("assignments", filter=Q(assignments__state=Assignment.State.HELD)),
            done=Count("assignments", filter=Q(assignments__state=Assignment.State.SUBMITTED)),
        )
        .order_by("status", "user__name", "email")
    )
    links = request.session.pop(f"invitations:{member.project_id}", [])
    is_local = bool(links) and is_loopback(urlsplit(links[0]["url"]).hostname or "")
    return render(request, "work/people.html", {"people": everyone, "links": links, "is_local": is_local})


@member_page(Role.MANAGER)
def person(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    them = _person(member, id)
    if them.is_erased:
        return render(request, "work/erased_person.html", {"person": them})
    initial = {**model_to_dict(them), "verified": them.verified_at is not None}
    form = ProfileForm(posted(request), project=member.project, initial=initial)
    if form.is_valid():
        with problems_shown_on(form):
            members.change_member(
                member=them, roles=form.cleaned_data["roles"], profile=form.cleaned_data, by=member
            )
            messages.success(request, _("Saved."))
            if initial["verified"] and not them.verified_at:
                notice = _(
                    "%(name)s's licence is no longer verified. Once you have checked it, mark it so again."
                )
                messages.warning(request, notice % {"name": them.name})
            return go(member, "home" if them == member and not them.is_manager else "people")
    return render(request, "work/person.html", {"form": form, "person": _person(member, id)})


@member_page(Role.MANAGER)
@require_POST
def add_role(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    them = _person(member, id)
    members.add_clinical_role(member=them, role=request.POST.get("role", ""), by=member)
    roles = {"name": them.name, "roles": ", ".join(them.role_labels)}
    messages.success(request, _("%(name)s now has these roles: %(roles)s.") % roles)
    return back(request, url(member, "home"))


@member_page()
@require_POST
def pause(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    members.set_paused(member=_person(member, id), paused="resume" not in request.POST, by=member)
    return back(request, url(member, "home"))


@member_page()
@require_POST
def remove(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    them = _person(member, id)
    manager_actions.remove_member(member=them, by=member)
    if them == member:
        messages.success(request, _("You have left the project. Thank you for your work."))
        return redirect("start")
    messages.success(
        request, _("%(name)s no longer has access. Their submitted work still counts.") % {"name": them.name}
    )
    return go(member, "people")
