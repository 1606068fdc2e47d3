"""Pages that a link leads to, and what goes wrong around signing in."""

from allauth.core import ratelimit
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.projects import members
from reviewer.projects.auth import accounts, links, single_sign_on
from reviewer.projects.forms import JoinForm, PasswordForm, SetupForm
from reviewer.projects.models import Link, Notice, User
from reviewer.projects.web.pages import back, go, posted, problems_shown_on, referrer, signed_in_user


def _spent(request: HttpRequest) -> HttpResponseBase:
    return render(request, "projects/link_spent.html", status=404)


def setup(request: HttpRequest, token: str) -> HttpResponseBase:
    if not links.find(token, Link.Purpose.SETUP):
        return _spent(request)
    form = SetupForm(posted(request))
    if form.is_valid():
        with problems_shown_on(form):
            login(request, accounts.create_first_administrator(token=token, **form.cleaned_data))
            return redirect("new_project")
    return render(request, "projects/setup.html", {"form": form})


def invitation(request: HttpRequest, token: str) -> HttpResponseBase:
    link = links.find(token, Link.Purpose.INVITATION)
    if link is None or link.member is None:
        return _spent(request)
    account = User.objects.filter(email=link.member.email).first()
    is_theirs = account is not None and request.user == account
    form = JoinForm(posted(request), initial={"name": link.member.invited_name})
    if request.method == "POST" and is_theirs:
        return go(members.accept_invitation(token=token, user=account), "home")
    if account is None and form.is_valid():
        with problems_shown_on(form):
            member = members.accept_invitation(token=token, **form.cleaned_data)
            login(request, member.user)
            return go(member, "home")
    context = {
        "invited": link.member,
        "form": form,
        "has_account": account is not None,
        "is_theirs": is_theirs,
        "provider": single_sign_on.provider(),
    }
    return render(request, "projects/invitation.html", context)


def set_password(request: HttpRequest, token: str) -> HttpResponseBase:
    link = links.find(token, Link.Purpose.PASSWORD)
    if link is None:
        return _spent(request)
    form = PasswordForm(posted(request))
    if form.is_valid():
        with problems_shown_on(form):
            user = accounts.set_password(token=token, **form.cleaned_data)
            ratelimit.clear(request, action="login_failed", key=user.email)
            messages.success(request, _("Your password is set. Sign in with it."))
            return redirect("account_login")
    return render(request, "projects/set_password.html", {"form": form, "owner": link.user})


@login_required
@require_POST
def dismiss_notice(request: HttpRequest, id: str) -> HttpResponseBase:
    Notice.objects.filter(id=id, user=signed_in_user(request)).delete()
    return back(request, reverse("start"))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponseBase:
    return render(request, "403_csrf.html", {"again": referrer(request, reverse("start"))}, status=403)
