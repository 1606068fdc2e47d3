"""Signing in with a password, signing in afresh, and telling a page whether it is still signed in."""

from typing import Any

from allauth.account.views import LoginView
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe

from reviewer.projects.auth import accounts, single_sign_on


class LimitIs429:
    """allauth refuses with status 200, which a proxy's log could not tell from a page view."""

    def form_invalid(self, form: Any) -> Any:
        response = super().form_invalid(form)  # type: ignore[misc]
        codes = {error.code for errors in form.errors.as_data().values() for error in errors}
        if codes & {"too_many_login_attempts", "rate_limited"}:
            response.status_code = 429
        return response


class Login(LimitIs429, LoginView):
    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return {
            **super().get_context_data(**given),
            "provider": single_sign_on.provider(),
            "is_set_up": accounts.has_administrator(),
        }


login = Login.as_view()


@login_required
@require_safe
def again(request: HttpRequest) -> HttpResponseBase:
    """One way to prove oneself afresh serves passwords, single sign-on and second factors alike."""
    return render(request, "account/again.html")


@require_http_methods(["GET", "POST"])
def session(request: HttpRequest) -> HttpResponseBase:
    """For static/signed_in.js. Like any POST, a POST here counts as activity."""
    user = str(request.user.pk) if request.user.is_authenticated else None
    left = getattr(request, "seconds_left", 0)
    return JsonResponse({"user": user, "left": left, "csrf": get_token(request)})
