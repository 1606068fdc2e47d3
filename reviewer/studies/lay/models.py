from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Member, Owned, Sealed
from reviewer.rubrics.models import Criterion, Rubric
from reviewer.runs.models import MAX_NAME
from reviewer.studies.exercises.models import Exercise, Sketch, SketchLine
from reviewer.work.models import Submission

QUALITIES = {"helpfulness": _("Helpfulness"), "clarity": _("Clarity"), "tone": _("Tone")}
SCALE = range(1, 6)


class LayStudy(Sealed, Owned):
    """It is the `series` of its exercises: one for each case's rubrics, and one for each answer to rate."""

    name = models.CharField(max_length=MAX_NAME)
    rubrics_each = models.PositiveSmallIntegerField()
    ratings_each = models.PositiveSmallIntegerField()
    started_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_lay_study_per_name")]


class LayCase(Sealed, Owned):
    """The experts' rubric as it stood at the start, which the exercise's sketches are aligned with."""

    study = models.ForeignKey(LayStudy, models.CASCADE, related_name="cases")
    exercise = models.OneToOneField(Exercise, models.CASCADE, related_name="lay_case")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")


class Rating(Submission):
    erasable = ("comment",)

    exercise = models.ForeignKey(Exercise, models.CASCADE, related_name="ratings")
    helpfulness = models.PositiveSmallIntegerField()
    clarity = models.PositiveSmallIntegerField()
    tone = models.PositiveSmallIntegerField()
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(helpfulness__range=(1, 5), clarity__range=(1, 5), tone__range=(1, 5)),
                name="rating_on_its_scale",
            )
        ]


class Alignment(Submission):
    sketch = models.OneToOneField(Sketch, models.CASCADE, related_name="alignment")


class Relation(models.TextChoices):
    SAME = "same", _("Same")
    CONTRADICTORY = "contradictory", _("Contradicts")
    UNMATCHED = "unmatched", _("No match")


class Match(Sealed, Owned):
    """A lay criterion has one row for each counterpart, or if it is unmatched, one row with an axis."""

    alignment = models.ForeignKey(Alignment, models.CASCADE, related_name="matches")
    line = models.ForeignKey(SketchLine, models.CASCADE, related_name="+")
    relation = models.CharField(max_length=15, choices=Relation)
    criterion = models.ForeignKey(Criterion, models.CASCADE, null=True, related_name="+")
    axis = models.CharField(max_length=100, blank=True)
