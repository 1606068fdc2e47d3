"""Actions that issue and revoke tokens, and the check of one that is presented."""

import hashlib
import math
import secrets
import uuid
from datetime import timedelta

from django.conf import settings
from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.api.models import Token
from reviewer.projects.auth.accounts import AFTER_NEW_PASSWORD
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Notice, Role, User
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.names import checked_name

ISSUED = EventType("token.issued", gettext_lazy("API token issued"))
REVOKED = EventType("token.revoked", gettext_lazy("API token revoked"))
PREFIX = "consilium_"  # so that a scanner can find one that was committed or logged
MAX_DAYS, MAX_LIVE = 365, 20
MINUTE = timedelta(minutes=1)


def _hash(secret: str) -> str:
    # A secret of 256 random bits cannot be guessed, so it needs no slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _live() -> QuerySet[Token]:
    return Token.objects.filter(revoked_at=None, expires_at__gt=timezone.now())


def visible_tokens(member: Member) -> QuerySet[Token]:
    """A manager sees the project's, and anyone else their own."""
    whose = Q(member__project=member.project_id) if member.is_manager else Q(member=member)
    return Token.objects.filter(whose).select_related("member__user").order_by("-created_at")


class AlreadyIssued(Refused):
    """The same form has been sent before, as when its page is reloaded."""


@action
def issue(*, name: str, days: int, read_only: bool, by: Member, form_key: str = "") -> tuple[Token, str]:
    """Return the token and its secret, which cannot be had again. A `form_key` and a name make only one."""
    lock_project(by.project_id)
    require(by)
    if by.user_id is None:
        raise NotPermitted
    id = uuid.uuid5(by.id, f"{form_key} {name}") if form_key else uuid.uuid4()
    if Token.objects.filter(id=id).exists():
        message = _(
            "The token “%(name)s” was made already, and is not shown again. If you did not copy it, revoke it"
            " and make another."
        )
        raise AlreadyIssued(message % {"name": name})
    if not 1 <= days <= MAX_DAYS:
        raise Refused(_("A token lasts from 1 to %(n)d days.") % {"n": MAX_DAYS})
    if _live().filter(member=by).count() >= MAX_LIVE:
        raise Refused(_("You have %(n)d tokens in this project. Revoke one first.") % {"n": MAX_LIVE})
    secret = PREFIX + secrets.token_hex(32)
    token = Token.objects.create(
        id=id,
        member=by,
        name=checked_name(name),
        secret_hash=_hash(secret),
        ending=secret[-4:],
        is_read_only=read_only,
        expires_at=timezone.now() + timedelta(days=days),
    )
    ISSUED.log(by, token.id, days=days, read_only=read_only)
    return token, secret


@action
def revoke(*, token: Token, by: Member) -> None:
    require(by, *(() if token.member_id == by.id else (Role.MANAGER,)), on=token.member)
    _end(token, by)


def _end(token: Token, by: Member | None) -> None:
    if Token.objects.filter(id=token.id, revoked_at=None).update(revoked_at=timezone.now()):
        REVOKED.log(by, token.id, project=token.member.project_id, member=token.member_id)


@action
def _end_all(whose: Q) -> int:
    """For good: a token must not come back to life when its owner does. Returns how many there were."""
    live = list(_live().filter(whose).select_related("member").order_by("id"))
    for token in live:
        _end(token, None)
    return len(live)


def _after_new_password(user: User) -> None:
    if count := _end_all(Q(member__user=user)):
        text = _(
            "Your old password no longer works, so your API tokens were revoked: %(n)d. Make new ones for any"
            " scripts that used them."
        )
        Notice.objects.create(user=user, text=text % {"n": count})


AFTER_NEW_PASSWORD.append(_after_new_password)


@receiver(post_save, sender=Member)
def _after_leaving(instance: Member, **more: object) -> None:
    if instance.status == Member.Status.LEFT:
        _end_all(Q(member=instance))


@receiver(post_save, sender=User)
def _after_deactivation(instance: User, **more: object) -> None:
    if not instance.is_active:
        _end_all(Q(member__user=instance))


def _made_after_second_factor() -> Q:
    """Where one is required, a token made on a password alone would be a way round it."""
    factor = "member__user__authenticator"
    after = Q((f"{factor}__type", "totp"), (f"{factor}__created_at__lte", F("created_at")))
    return after if settings.REQUIRE_SECOND_FACTOR else Q()


def find(secret: str) -> Token | None:
    return (
        _live()
        .filter(_made_after_second_factor())
        .filter(secret_hash=_hash(secret), member__status=Member.Status.ACTIVE, member__user__is_active=True)
        .select_related("member__project", "member__user")
        .first()
    )


def count_call(token: Token) -> int:
    """Return 0 if the call may go ahead, or else the seconds to wait.

    One conditional update both checks and counts, so the limit holds across processes.
    """
    now = timezone.now()
    is_over = Q(counted_from=None) | Q(counted_from__lte=now - MINUTE)
    if Token.objects.filter(is_over | Q(calls__lt=settings.API_CALLS_A_MINUTE), id=token.id).update(
        calls=Case(When(is_over, then=Value(1)), default=F("calls") + 1),
        counted_from=Case(When(is_over, then=Value(now)), default=F("counted_from")),
    ):
        return 0
    token.refresh_from_db(fields=["counted_from"])
    return max(1, math.ceil(((token.counted_from or now) + MINUTE - timezone.now()).total_seconds()))
