"""Neither model is project data: both belong to this installation, and never move with a project."""

import uuid

from django.db import models
from django.utils import timezone

from reviewer.projects.models import Member

MAX_KEY = 200


class Token(models.Model):
    """Acts as its member, with the roles that they hold at each call. Only a hash of the secret is stored."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    secret_hash = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)  # of the secret, by which to recognise it
    is_read_only = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    # The rate limit's current minute, and the calls made in it.
    counted_from = models.DateTimeField(null=True)
    calls = models.PositiveIntegerField(default=0)

    is_archived = False
    is_personal_data = True  # so it goes when its member's identity is erased

    @property
    def is_live(self) -> bool:
        return self.revoked_at is None and self.expires_at > timezone.now()


class Write(models.Model):
    """A write that was done under an Idempotency-Key. It holds an id, and never the response."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=MAX_KEY)
    fingerprint = models.CharField(max_length=64)  # of the request
    standing = models.CharField(max_length=64)  # of what the member could see then
    outcome = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    is_archived = False

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "key"], name="one_write_per_key")]
