"""Frozen sets of cases."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewer.projects.models import Case, Member, Owned, Project, Sealed
from reviewer.rubrics.models.rubrics import Rubric


class Numbered(models.Manager["Edition"]):
    def get_queryset(self) -> "models.QuerySet[Edition]":
        return super().get_queryset().filter(number__gt=0)


class Edition(Sealed, Owned):
    """With the number 0 it belongs to one run, and `objects` leaves it out.

    Its entries then give every case the rubric of that run's `rubric_case`.
    """

    number = models.PositiveIntegerField()
    name = models.CharField(max_length=120, blank=True)
    hash = models.CharField(max_length=64)
    canary = models.CharField(max_length=100)
    size = models.PositiveIntegerField()
    frozen_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    frozen_at = models.DateTimeField(default=timezone.now)

    objects = Numbered()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "number"], condition=Q(number__gt=0), name="one_edition_per_number"
            )
        ]


class EditionEntry(Sealed, models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="entries", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="edition_entries")
    labels = models.JSONField()
    is_holdout = models.BooleanField(default=False)
    variant_of = models.CharField(max_length=200, blank=True, default="")  # the key of its original

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["edition", "case"], name="one_rubric_per_case_of_an_edition")
        ]
