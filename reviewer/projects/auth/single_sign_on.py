"""Who may come in by OpenID Connect. allauth speaks the protocol; the rules for accounts are here."""

import hashlib
import logging
from typing import Any

from allauth.account.utils import get_next_redirect_url, perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth import logout
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_POST

from reviewer.projects import members
from reviewer.projects.auth import accounts, links, sessions
from reviewer.projects.auth.configuration import PROVIDER
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Link, Notice, User

CONNECTED = EventType("account.single_sign_on", gettext_lazy("Account tied to single sign-on"))
log = logging.getLogger(__name__)
# Microsoft Entra ID never sends the standard claim. Its own means "e-mail domain owner verified".
VERIFICATIONS = ("email_verified", "xms_edov")
YES = (True, "true", "1")  # providers differ, and Entra ID has sent both true and "1"


def provider() -> dict[str, str] | None:
    """What pages may know of the site's provider, if it has one."""
    apps = settings.SOCIALACCOUNT_PROVIDERS.get("openid_connect", {}).get("APPS")
    return {"name": apps[0]["name"]} if apps else None


@action
def admit(*, issuer: str, subject: str, email: str, name: str) -> User:
    """The account for a verified address. It is made only for someone whose invitation is open."""
    user = User.objects.select_for_update(no_key=True).filter(email=email).first()
    if user is None:
        user = _join(email, name)
    if not user.is_active:
        raise Refused(_("This account is closed."))
    # A subject is unique only within its issuer, and may be longer than the column.
    realm, uid = (hashlib.sha256(text.encode()).hexdigest() for text in (issuer, subject))
    tied = SocialAccount.objects.filter(provider=realm, user=user).first()
    if tied is None:
        _tie(user, realm, uid)
    elif tied.uid != uid:  # organisations give a leaver's address to somebody else
        raise Refused(
            _("Another person has signed in with %(email)s before. Ask the site's administrator.")
            % {"email": email}
        )
    return user


def _join(email: str, name: str) -> User:
    invitations = Link.objects.filter(
        purpose=Link.Purpose.INVITATION, member__email=email, expires_at__gt=timezone.now()
    ).select_related("member")
    invited = [link.member for link in invitations.order_by("member__project") if link.member]
    if not invited:
        raise Refused(
            _("%(email)s has no invitation. Ask your project's manager for one.") % {"email": email}
        )
    user = accounts.create_user(
        email=email, name=(name or invited[0].invited_name or email)[:150], password=None
    )
    for member in invited:
        members.accept_invitation(token=links.issue(Link.Purpose.INVITATION, member=member), user=user)
    return user


def _tie(user: User, realm: str, uid: str) -> None:
    SocialAccount.objects.update_or_create(provider=realm, uid=uid, defaults={"user": user})
    # Whoever held the invitation chose the password, and may not be the address's owner. An
    # administrator keeps theirs, for the day when the provider is down.
    if not user.is_admin:
        if user.has_usable_password():
            text = _("You now sign in through your organisation. Your password here no longer works.")
            Notice.objects.create(user=user, text=text)
        accounts.replace_password(user, None)
        sessions.end_all(user)
    CONNECTED.log(user, user.id)


def _verified_address(claims: dict[str, Any]) -> str:
    email = claims.get("email")
    verifications = [claims[name] for name in VERIFICATIONS if name in claims]
    if not isinstance(email, str) or not email.isprintable():
        raise Refused(_("Your organisation did not give your e-mail address. Tell the site's administrator."))
    if not verifications:
        log.warning(
            "Single sign-on was refused: the provider sent neither email_verified nor xms_edov."
            " For Microsoft Entra ID, add xms_edov to the ID token's optional claims."
        )
        raise Refused(
            _(
                "Your organisation did not say whether it has verified your e-mail address. Tell the site's"
                " administrator."
            )
        )
    if not all(verification in YES for verification in verifications):
        raise Refused(_("Your organisation has not verified your e-mail address, so it cannot sign you in."))
    return email


def _identity(data: dict[str, Any]) -> dict[str, str]:
    token, details = data.get("id_token") or {}, data.get("userinfo") or {}
    if not token.get("sub") or details.get("sub", token["sub"]) != token["sub"]:
        raise Refused(_("Your organisation did not say who you are. Tell the site's administrator."))
    # An address and its verification must come from the same place, or one could vouch for another address.
    claims = details if "email" in details and "email_verified" in details else token
    email = _verified_address(claims)
    name = details.get("name") or token.get("name") or ""
    return {
        "issuer": str(token["iss"]),
        "subject": str(token["sub"]),
        "email": email.lower() if email.isascii() else email,  # the Kelvin sign's lower case is k
        "name": "".join(filter(str.isprintable, str(name))).strip(),
    }


def _refusal(request: HttpRequest, cause: str, status: int) -> HttpResponse:
    return render(request, "socialaccount/refused.html", {"cause": cause}, status=status)


def _unreachable(request: HttpRequest, error: Exception) -> HttpResponse:
    log.warning("Single sign-on failed: %s", type(error).__name__)  # its text may hold a token
    cause = _("Your organisation's sign-in service did not answer as expected. Try again in a minute.")
    return _refusal(request, cause, 502)


class Adapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """This always answers, so allauth never reaches its own signing up and connecting."""
        try:
            identity = _identity(sociallogin.account.extra_data)
            if request.user.is_authenticated:
                logout(request)
            user = admit(**identity)
        except Refused as refusal:
            raise ImmediateHttpResponse(_refusal(request, str(refusal), 403)) from None
        # The same stages as after a password, so a second factor is asked for.
        raise ImmediateHttpResponse(
            perform_login(request, user, redirect_url=sociallogin.get_redirect_url(request))
        )

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Any = None,
        *a: Any,
        **more: Any,
    ) -> None:
        if exception:
            raise ImmediateHttpResponse(_unreachable(request, exception))
        cause = _("Signing in was cancelled, or took too long. Start again.")
        raise ImmediateHttpResponse(_refusal(request, cause, 401))


@require_POST
def start(request: HttpRequest) -> HttpResponseBase:
    """Not a redirect: browsers hold each redirect after a form to the policy's form-action."""
    if not provider():
        raise Http404
    try:
        found = get_adapter().get_provider(request, PROVIDER)
        away = found.redirect(request, process="login", next_url=get_next_redirect_url(request))
    except (OSError, KeyError) as error:  # no answer, or one that describes no provider
        return _unreachable(request, error)
    response = render(request, "socialaccount/leaving.html", {"address": away.url})
    response["Refresh"] = f"0; url={away.url}"
    return response


@require_GET
def callback(request: HttpRequest, provider_id: str) -> HttpResponseBase:
    if not provider() or provider_id != PROVIDER:
        raise Http404
    from allauth.socialaccount.providers.openid_connect import views

    try:
        response: HttpResponseBase = views.callback(request, provider_id)
    except (OSError, KeyError) as error:
        return _unreachable(request, error)
    return response
