"""Actions on accounts. They belong to the site, and give no sight of any project."""

from collections.abc import Callable

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.auth import admin_notices, links
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Link, User
from reviewer.projects.permissions import require_admin

CREATED = EventType("account.created", gettext_lazy("Account created"))
RESET_LINK_MADE = EventType("account.reset_link", gettext_lazy("Password link made"))
PASSWORD_SET = EventType("account.password_set", gettext_lazy("Password set from a link"))
PASSWORD_CHANGED = EventType("account.password_changed", gettext_lazy("Password changed by its owner"))
# How later apps take back what they gave to whoever knew the old password, inside the same transaction.
AFTER_NEW_PASSWORD: list[Callable[[User], None]] = []


def has_administrator() -> bool:
    return User.objects.filter(is_admin=True, is_active=True).exists()


@action
def create_user(
    *, email: str, name: str, password: str | None, is_admin: bool = False, by: User | None = None
) -> User:
    user = User(email=email.strip().lower(), name=name, is_admin=is_admin)
    if User.objects.filter(email=user.email).exists():
        raise Refused(_("There is already an account for %(email)s.") % {"email": user.email})
    user.set_password(password)
    user.save()
    # Whoever sent the link vouches for the address, and allauth allows a second factor only then.
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    CREATED.log(by or user, user.id, is_admin=is_admin)
    return user


@action
def create_first_administrator(*, token: str, email: str, name: str, password: str) -> User:
    links.spend(token, Link.Purpose.SETUP)
    if has_administrator():
        raise Refused(_("This site already has an administrator."))
    return create_user(email=email, name=name, password=password, is_admin=True)


@action
def create_account(*, email: str, name: str, is_admin: bool, by: User) -> str:
    """Return the token of the link with which its owner chooses a password."""
    require_admin(by)
    user = create_user(email=email, name=name, password=None, is_admin=is_admin, by=by)
    return links.issue(Link.Purpose.PASSWORD, user=user)


@action
def make_reset_link(*, user: User, by: User | None) -> str:
    """`by` is `None` on the command line. The link opens the account, so its owner is always told."""
    if by is not None:
        require_admin(by)
    admin_notices.tell(user, admin_notices.RESET_LINK_MADE, by=by)
    RESET_LINK_MADE.log(by, user.id)
    return links.issue(Link.Purpose.PASSWORD, user=user)


def replace_password(user: User, password: str | None) -> None:
    """Inside an action. Nothing that was had with the old password outlasts it. `None` leaves no password.

    Django ends the account's sign-ins itself, since each holds a hash of the password.
    """
    user.set_password(password)
    user.save(update_fields=["password"])
    Link.objects.filter(user=user).delete()
    for end in AFTER_NEW_PASSWORD:
        end(user)


@action
def change_password(*, password: str, by: User) -> None:
    """The caller has checked the old one."""
    replace_password(by, password)
    PASSWORD_CHANGED.log(by, by.id)


@action
def set_password(*, token: str, password: str) -> User:
    user = User.objects.get(id=str(links.spend(token, Link.Purpose.PASSWORD).user_id))
    replace_password(user, password)
    # The way back for someone whose identity at the provider has changed.
    SocialAccount.objects.filter(user=user).delete()
    PASSWORD_SET.log(user, user.id)
    return user
