from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest
from django.urls import reverse

from reviewer.projects.auth import accounts, sessions


class Adapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def set_password(self, user: Any, password: str) -> None:
        accounts.change_password(password=password, by=user)

    def add_message(
        self, request: Any, level: Any, message_template: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        """Signing in and out needs no announcement, and the pages for second factors speak for themselves."""
        silent = ("account/messages/logged_in.txt", "account/messages/logged_out.txt", "mfa/")
        if not (message_template or "").startswith(silent):
            super().add_message(request, level, message_template, *args, **kwargs)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """allauth's key holds the Host header, so each port written there would buy five more guesses."""
        return str(credentials.get("email", "")).lower()

    def is_reauthentication_required(self, *, app: str, **more: Any) -> bool:
        return super().is_reauthentication_required(app=app, **more) and not sessions.is_fresh(self.request)

    def get_reauthentication_methods(self, user: Any) -> list[dict[str, str]]:
        return [{"id": "again", "description": "", "url": reverse("account_reauthenticate")}]
