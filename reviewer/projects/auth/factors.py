"""Second factors: how their secrets are kept, and the actions that change them."""

import base64
from typing import Any

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authenticator_used
from cryptography.fernet import Fernet, InvalidToken
from django.core.exceptions import ValidationError
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.auth import admin_notices, sessions
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Notice, User
from reviewer.projects.permissions import require_admin

ADDED = EventType("account.factor_added", gettext_lazy("Second factor set up"))
REMOVED = EventType("account.factor_removed", gettext_lazy("Second factor removed by its owner"))
RESET = EventType("account.factor_reset", gettext_lazy("Second factor reset"))
CODES_MADE = EventType("account.recovery_codes", gettext_lazy("New recovery codes made"))
CODE_USED = EventType("account.recovery_code_used", gettext_lazy("Recovery code used"))


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("second factors", "", algorithm="sha256").digest()))


class Adapter(DefaultMFAAdapter):
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": gettext_lazy("That code is wrong, or was used already. Try the next one.")
    }

    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return _cipher().decrypt(encrypted_text).decode()
        except InvalidToken:
            raise ValidationError(
                _("The site's secret key has changed. Ask its administrator to reset your second factor.")
            ) from None


def enrolled() -> set[Any]:
    """The ids of those who have a second factor."""
    return set(Authenticator.objects.filter(type=Authenticator.Type.TOTP).values_list("user", flat=True))


@receiver(authenticator_used)
@action
def _after_use(request: HttpRequest, user: User, authenticator: Authenticator, **more: object) -> None:
    sessions.note_second_factor(request, user)
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        text = _("A recovery code was used to sign in to your account. Codes left: %(n)d.")
        left = len(Authenticator.objects.get(id=authenticator.pk).wrap().get_unused_codes())
        Notice.objects.create(user=user, text=text % {"n": left})
        CODE_USED.log(user, user.id)


@action
def reset(*, user: User, by: User | None) -> None:
    """For a lost phone. `by` is `None` on the command line. The owner is signed out everywhere, and told."""
    if by is not None:
        require_admin(by)
    if by == user:
        raise Refused(_("Change your own second factor from the menu under your name."))
    if not Authenticator.objects.filter(user=user).delete()[0]:
        raise Refused(_("%(email)s has no second factor.") % {"email": user.email})
    sessions.end_all(user)
    admin_notices.tell(user, admin_notices.FACTOR_RESET, by=by)
    RESET.log(by, user.id)
