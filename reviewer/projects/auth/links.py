"""Single-use, expiring links: the first administrator's, invitations, and new passwords."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from reviewer.projects.errors import Refused
from reviewer.projects.models import Link, Member, User

LIFETIMES = {
    Link.Purpose.SETUP: timedelta(days=1),
    Link.Purpose.INVITATION: timedelta(days=14),
    Link.Purpose.PASSWORD: timedelta(days=2),
}


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def issue(purpose: Link.Purpose, *, member: Member | None = None, user: User | None = None) -> str:
    """Return a new token. Any earlier link for the same purpose and person stops working."""
    token = secrets.token_urlsafe(24)
    Link.objects.filter(purpose=purpose, member=member, user=user).delete()
    expires_at = timezone.now() + LIFETIMES[purpose]
    Link.objects.create(
        token_hash=_hash(token), purpose=purpose, member=member, user=user, expires_at=expires_at
    )
    return token


def find(token: str, purpose: Link.Purpose) -> Link | None:
    return Link.objects.filter(
        token_hash=_hash(token), purpose=purpose, expires_at__gt=timezone.now()
    ).first()


def spend(token: str, purpose: Link.Purpose) -> Link:
    link = find(token, purpose)
    # Of two requests that race, only one deletes a row.
    if link is None or not Link.objects.filter(id=link.id).delete()[0]:
        raise Refused(_("This link has been used or has expired. Ask for a new one."))
    return link
