from django.db import models

from reviewer.projects.models import Case, Owned, Sealed
from reviewer.runs.models import Answer, Run


class Turn(Sealed, Owned):
    """One message of an exchange as it is made. From 0, the even positions are the candidate's."""

    erasable = ("text", "reasoning")

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    position = models.PositiveSmallIntegerField()
    ending = models.CharField(max_length=10, choices=Answer.Ending, blank=True)
    stop_reason = models.CharField(max_length=60, blank=True)
    text = models.TextField()
    reasoning = models.TextField(blank=True, default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "case", "position"], name="one_turn_of_an_exchange")
        ]
