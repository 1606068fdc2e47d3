"""What a sign-in has proved, and when it ends.

The checks read only the session, which every page loads anyway, and write to it once a minute at most.
"""

import time
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import SESSION_KEY, logout
from django.contrib.auth.signals import user_logged_in
from django.contrib.sessions.models import Session
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from reviewer.projects.models import User

SIGNED_IN_AT, ACTIVE_AT, SECOND_FACTOR_OF = "signed_in_at", "active_at", "second_factor_of"
TOUCH_SECONDS = 60
FRESH_SECONDS = 15 * 60  # long enough to install an authenticator app
# All that is open to someone who has yet to set up a required second factor.
BEFORE_ENROLLING = {"mfa_activate_totp", "account_reauthenticate", "account_logout", "session"}


@receiver(user_logged_in)
def _begin(request: HttpRequest, **more: object) -> None:
    request.session[SIGNED_IN_AT] = request.session[ACTIVE_AT] = time.time()
    request.session.clear_expired()


def is_fresh(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(SIGNED_IN_AT, 0) < FRESH_SECONDS)


def note_second_factor(request: HttpRequest, user: User) -> None:
    request.session[SECOND_FACTOR_OF] = str(user.id)


def end_all(user: User, *, but: str | None = None) -> None:
    """Sign someone out on every device, `but` the session with that key."""
    store = import_module(settings.SESSION_ENGINE).SessionStore
    for session in Session.objects.filter(expire_date__gt=timezone.now()).exclude(session_key=but or ""):
        if session.get_decoded().get(SESSION_KEY) == str(user.id):
            store().delete(session.session_key)


class Gate(MiddlewareMixin):
    """It stands before every view, so it holds however someone came to be signed in."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        if settings.SESSION_COOKIE_NAME not in request.COOKIES or SESSION_KEY not in request.session:
            return None
        session, now = request.session, time.time()
        idle = now - session.get(ACTIVE_AT, 0)
        if idle > settings.IDLE_SECONDS:
            logout(request)
            messages.info(request, _("You were signed out after a time without activity."))
            return None
        # A page that refreshes itself is no sign that anyone is there.
        is_polling = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "empty"
        if idle >= TOUCH_SECONDS and not is_polling:
            session[ACTIVE_AT] = now
        request.seconds_left = settings.IDLE_SECONDS - TOUCH_SECONDS  # type: ignore[attr-defined]
        if (
            settings.REQUIRE_SECOND_FACTOR
            and session.get(SECOND_FACTOR_OF) != session[SESSION_KEY]
            and request.user.is_authenticated
        ):
            from allauth.mfa.utils import is_mfa_enabled

            if is_mfa_enabled(request.user):  # they have one, and this sign-in never showed it
                logout(request)
            elif not request.resolver_match or request.resolver_match.url_name not in BEFORE_ENROLLING:
                return redirect("mfa_activate_totp")
        return None
