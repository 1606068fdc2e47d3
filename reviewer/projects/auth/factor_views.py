"""allauth's pages for second factors, with each change logged in the transaction that makes it."""

from typing import Any

import qrcode
from allauth.mfa.adapter import get_adapter
from allauth.mfa.base import forms as base_forms
from allauth.mfa.base import views as base
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes import views as recovery
from allauth.mfa.totp import forms as totp_forms
from allauth.mfa.totp import views as totp
from allauth.mfa.totp.internal.auth import generate_totp_secret
from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from reviewer.projects.auth import factors, sessions
from reviewer.projects.auth.views import LimitIs429
from reviewer.projects.events import action
from reviewer.projects.web.pages import posted, signed_in_user

PENDING = "pending_second_factor"


def _code(label: Any, help_text: Any = "", **more: Any) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric", **more})
    return forms.CharField(label=label, help_text=help_text, max_length=40, widget=widget)


class CodeForm(base_forms.AuthenticateForm):
    code = _code(
        _("Code"), _("The six digits in your authenticator app, or a recovery code."), autofocus=True
    )


class Authenticate(LimitIs429, base.AuthenticateView):
    def _build_forms(self) -> Any:
        """allauth would take a POST without a code for a security key's, and those are not offered."""
        self.auth_form = CodeForm(user=self.stage.login.user, data=posted(self.request))
        self.webauthn_form = None
        return self.auth_form


class EnrolForm(totp_forms.ActivateTOTPForm):
    code = _code(_("The six digits that the app now shows"))

    def __init__(self, *, request: HttpRequest, user: Any, **options: Any) -> None:
        """allauth would keep the secret readable in the session, and change it whenever the page loads."""
        forms.Form.__init__(self, **options)
        if PENDING not in request.session:
            request.session[PENDING] = get_adapter().encrypt(generate_totp_secret())
        self.user, self.secret = user, get_adapter().decrypt(request.session[PENDING])


class Enrol(LimitIs429, totp.ActivateTOTPView):
    form_class = EnrolForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return {**super().get_form_kwargs(), "request": self.request}

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        """The picture is drawn in the page, since the content security policy refuses data: images."""
        form = given.get("form") or self.get_form()
        address = get_adapter().build_totp_url(form.user, form.secret)
        picture: Any = qrcode.QRCode()
        picture.add_data(address)
        rows = picture.get_matrix()
        squares = (f"M{x} {y}h1v1h-1z" for y, row in enumerate(rows) for x, dark in enumerate(row) if dark)
        return {
            "form": form,
            "address": address,
            "key": " ".join(form.secret[i : i + 4] for i in range(0, len(form.secret), 4)),
            "side": len(rows),
            "squares": "".join(squares),
            "is_required": settings.REQUIRE_SECOND_FACTOR,
        }

    @action
    def form_valid(self, form: Any) -> Any:
        response, user = super().form_valid(form), signed_in_user(self.request)
        added = Authenticator.objects.get(user=user, type=Authenticator.Type.TOTP)
        added.wrap().validate_code(form.cleaned_data["code"])  # which spends it
        del self.request.session[PENDING]
        sessions.end_all(user, but=self.request.session.session_key)
        sessions.note_second_factor(self.request, user)
        factors.ADDED.log(user, user.id)
        return response


class Remove(totp.DeactivateTOTPView):
    @action
    def form_valid(self, form: Any) -> Any:
        response, user = super().form_valid(form), signed_in_user(self.request)
        sessions.end_all(user, but=self.request.session.session_key)
        self.request.session.pop(sessions.SECOND_FACTOR_OF, None)
        factors.REMOVED.log(user, user.id)
        return response


class NewCodes(recovery.GenerateRecoveryCodesView):
    @action
    def form_valid(self, form: Any) -> Any:
        response, user = super().form_valid(form), signed_in_user(self.request)
        factors.CODES_MADE.log(user, user.id)
        return response


overview = base.index
authenticate = Authenticate.as_view()
enrol = login_required(Enrol.as_view())
remove = Remove.as_view()
codes = recovery.view_recovery_codes
new_codes = login_required(NewCodes.as_view())
