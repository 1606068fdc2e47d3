"""The log."""

from django.db import models
from django.db.models import Q

from reviewer.projects.models.projects import Project, Sealed


class Event(Sealed, models.Model):
    """One line of a project's hash chain, or of the site's when `project` is null.

    `details` holds ids and settings, never text. `content_digest` commits to the work itself. Its
    salt is outside the chain and is never shown, since with it a grade could be guessed.
    """

    erasable = ("salt",)

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    number = models.PositiveBigIntegerField()
    at = models.DateTimeField()
    actor = models.UUIDField(null=True)
    action = models.CharField(max_length=40)
    subject = models.UUIDField(null=True)
    case = models.UUIDField(null=True, db_index=True)
    details = models.JSONField(default=dict)
    content_digest = models.CharField(max_length=64, blank=True)
    salt = models.CharField(max_length=32, blank=True)
    previous = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_event_per_number"),
            models.UniqueConstraint(
                fields=["number"], condition=Q(project=None), name="one_site_event_per_number"
            ),
        ]
        indexes = [models.Index(fields=["project", "action"])]


class ChainHead(models.Model):
    """The last event of a chain. Its id is the project's, or the nil UUID for the site."""

    id = models.UUIDField(primary_key=True)
    number = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, blank=True)
    # The last event of an action that locked the project. A plan that was made before it is out of date.
    last_change = models.PositiveBigIntegerField(default=0)
