from django.db import models

from reviewer.audits.models import Audit
from reviewer.projects.models import Member, Owned, Sealed
from reviewer.studies.exercises.models import Exercise


class ControlRate(Owned):
    """How many controls a clinician gets for each hundred real answers."""

    per_hundred = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project"], name="one_control_rate")]


class Control(Sealed, Owned):
    """An exercise that was hidden among `member`'s share of `audit`. Its grades are `Marking`s."""

    exercise = models.OneToOneField(Exercise, models.CASCADE, related_name="control")
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
