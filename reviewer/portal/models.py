from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from benchmark.formats import Reading
from reviewer.projects.models import Member, Owned


class Upload(Owned):
    """A file on its way in, which only its sender sees. It is in the database, so any worker can read it.

    `choices` is what the sender said about it, and `found` is what was last made of it.
    """

    class State(models.TextChoices):
        CHECKING = "checking"
        READY = "ready"
        REFUSED = "refused"
        LOADING = "loading"
        LOADED = "loaded"

    is_archived = False

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.CHECKING)
    bytes_read = models.PositiveBigIntegerField(default=0)
    choices = models.JSONField(default=dict)
    found = models.JSONField(default=dict)
    sent_at = models.DateTimeField(default=timezone.now)

    @property
    def is_busy(self) -> bool:
        return self.state in (self.State.CHECKING, self.State.LOADING)

    @property
    def reading(self) -> Reading:
        given: dict[str, Any] = self.choices.get("reading", {})
        return Reading(**given)


class UploadPart(models.Model):
    is_archived = False

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    data = models.BinaryField()


class ColumnMapping(Owned):
    """How the project's last table with some headers was read (see `uploads.mappings`)."""

    is_archived = False

    headers = models.CharField(max_length=64)  # their digest
    reading = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "headers"], name="one_mapping")]


class Process(models.Model):
    """A running process, which renews its own row (see `ops.presence`)."""

    class Role(models.TextChoices):
        WEB = "web", _("Web server")
        WORKER = "worker", _("Worker")
        BEAT = "beat", _("Scheduler")

    is_archived = False

    id = models.UUIDField(primary_key=True)
    role = models.CharField(max_length=10, choices=Role)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    version = models.CharField(max_length=40)
    key_mark = models.CharField(max_length=16)
    threads = models.JSONField(default=dict)  # for each queue that it takes work from
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    swept_at = models.DateTimeField(null=True)
