"""Notices that tell an account's owner what an administrator did to it. No other notice names a person."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from reviewer.projects.models import Event, Notice, User

RESET_LINK_MADE = gettext_lazy(
    "A link that sets a new password for your account was made by %(who)s. If you did not ask for one,"
    " tell your project's manager."
)
FACTOR_RESET = gettext_lazy(
    "The second factor was removed from your account by %(who)s. If you did not ask for that, tell your"
    " project's manager."
)


def tell(user: User, wording: StrOrPromise, *, by: User | None) -> None:
    """`by` is `None` on the command line."""
    who = by.name if by else _("someone with access to the server")
    Notice.objects.create(user=user, text=wording % {"who": who})


def forget_name(admin: User) -> None:
    """For an erasure. The notices stay, since their readers may not have seen them yet."""
    affected = Event.objects.filter(project=None, actor=admin.id).values("subject")
    nameless = _("an administrator whose account has since been erased")
    for wording in (RESET_LINK_MADE, FACTOR_RESET):
        naming = Notice.objects.filter(user__in=affected, text=wording % {"who": admin.name})
        naming.update(text=wording % {"who": nameless})
