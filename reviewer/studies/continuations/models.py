from django.db import models

from benchmark.providers.calls import Session
from reviewer.projects.models import Case, Owned, Sealed
from reviewer.runs.models import Answer, Run


class Turn(Sealed, Owned):
    """One message of an exchange as it is made. From 0, the even positions are the candidate's.

    `sent` is as for an `Answer`. With `is_restart`, a chatbot's session was lost, and this began a new one.
    """

    erasable = ("text", "reasoning", "sent")
    session: Session | None = None  # not stored here, but as an `OpenSession`

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    position = models.PositiveSmallIntegerField()
    ending = models.CharField(max_length=10, choices=Answer.Ending, blank=True)
    stop_reason = models.CharField(max_length=60, blank=True)
    text = models.TextField()
    reasoning = models.TextField(blank=True, default="")
    sent = models.JSONField(default=list)
    is_restart = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "case", "position"], name="one_turn_of_an_exchange")
        ]


class OpenSession(models.Model):
    """A chatbot's session, which waits for the turn at `position`. Its `state` is encrypted."""

    is_archived = False

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    position = models.PositiveSmallIntegerField()
    state = models.TextField()
    is_used = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "case"], name="one_session_of_an_exchange")]
