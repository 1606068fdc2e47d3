from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Guidelines, Member, Owned, Sealed
from reviewer.studies.exercises.models import Exercise, Reference


class Task(models.TextChoices):
    GRADE = "grade", _("Grade the same answers")
    DRAFT = "draft", _("Write rubrics for the same cases")


class CalibrationRound(Owned):
    """Its id is the `series` of its exercises."""

    number = models.PositiveIntegerField()
    task = models.CharField(max_length=5, choices=Task)
    opened_at = models.DateTimeField(default=timezone.now)
    closes_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_calibration_per_number")
        ]

    @property
    def exercises(self) -> "models.QuerySet[Exercise]":
        return Exercise.objects.filter(series=self.id).order_by("position")


class WeeklyCalibration(Owned):
    """`was_missed` says that the last round due could not be opened."""

    task = models.CharField(max_length=5, choices=Task)
    size = models.PositiveSmallIntegerField()
    days = models.PositiveSmallIntegerField()
    at_a_cost = models.BooleanField()
    next_at = models.DateTimeField()
    was_missed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project"], name="one_weekly_calibration")]


class Resolution(Sealed, Owned):
    """What a meeting agreed about one case. `values` has "yes" or "no" by criterion id. The latest stands."""

    erasable = ("note",)

    exercise = models.ForeignKey(Exercise, models.CASCADE, related_name="resolutions")
    values = models.JSONField(default=dict)
    note = models.TextField(blank=True)
    reference = models.ForeignKey(Reference, models.CASCADE, null=True, related_name="+")
    made_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)


class Minute(Sealed, Owned):
    """What a meeting agreed in general, and the guidelines that it led to."""

    erasable = ("note",)

    round = models.ForeignKey(CalibrationRound, models.CASCADE, related_name="minutes")
    note = models.TextField()
    guidelines = models.ForeignKey(Guidelines, models.CASCADE, null=True, related_name="+")
    made_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
