"""The site administrator's page."""

import functools

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.projects import members
from reviewer.projects.auth import accounts, factors
from reviewer.projects.errors import Refused
from reviewer.projects.events import LABELS
from reviewer.projects.forms import AccountForm
from reviewer.projects.models import Event, Member, Project, User
from reviewer.projects.permissions import require_admin
from reviewer.projects.web.pages import View, absolute, as_id, go, posted, problems_shown_on, signed_in_user


def admin_page(view: View) -> View:
    @login_required
    @functools.wraps(view)
    def page(request: HttpRequest, **kwargs: object) -> HttpResponseBase:
        require_admin(signed_in_user(request))
        return view(request, signed_in_user(request), **kwargs)

    return page


def unmanaged_projects() -> list[Project]:
    managed = {member.project_id for member in Member.objects.filter(is_operator=False) if member.is_manager}
    return list(Project.objects.exclude(id__in=managed).order_by("name"))


def _show_link(request: HttpRequest, name: str, token: str) -> HttpResponseBase:
    request.session["password_link"] = {
        "name": name,
        "url": absolute(request, reverse("set_password", args=[token])),
    }
    return redirect("site")


def _described(event: Event, users: dict[object, User]) -> dict[str, object]:
    def name_of(account: object) -> str:
        return users[account].name if account in users else _("An erased account")

    return {
        "event": event,
        "label": LABELS.get(event.action),
        "actor": name_of(event.actor) if event.actor else _("Command line"),
        "subject": name_of(event.subject) if event.action.startswith("account.") else "",
    }


@admin_page
def site(request: HttpRequest, admin: User) -> HttpResponseBase:
    form = AccountForm(posted(request))
    if form.is_valid():
        with problems_shown_on(form):
            return _show_link(
                request, form.cleaned_data["name"], accounts.create_account(**form.cleaned_data, by=admin)
            )
    users: dict[object, User] = {user.id: user for user in User.objects.order_by("name")}
    latest = Event.objects.filter(project=None).order_by("-number")[:50]
    context = {
        "form": form,
        "users": users.values(),
        "unmanaged": unmanaged_projects(),
        "events": [_described(event, users) for event in latest],
        "enrolled": factors.enrolled(),
    }
    return render(
        request, "projects/site.html", {**context, "link": request.session.pop("password_link", None)}
    )


@admin_page
@require_POST
def reset_link(request: HttpRequest, admin: User, id: str) -> HttpResponseBase:
    user = get_object_or_404(User, id=id)
    return _show_link(request, user.name, accounts.make_reset_link(user=user, by=admin))


@admin_page
@require_POST
def reset_second_factor(request: HttpRequest, admin: User, id: str) -> HttpResponseBase:
    user = get_object_or_404(User, id=id)
    try:
        factors.reset(user=user, by=admin)
    except Refused as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, _("%(name)s can now set up a new second factor.") % {"name": user.name})
    return redirect("site")


@admin_page
@require_POST
def appoint_manager(request: HttpRequest, admin: User, id: str) -> HttpResponseBase:
    user = get_object_or_404(User, id=as_id(request.POST.get("user")))
    try:
        member = members.appoint_first_manager(project=get_object_or_404(Project, id=id), user=user, by=admin)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("site")
    messages.success(
        request, _("%(name)s now manages %(project)s.") % {"name": user.name, "project": member.project.name}
    )
    return go(member, "home") if user == admin else redirect("site")
