from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Case, CaseVersion, Member, Owned, Sealed
from reviewer.rubrics.models import Rubric, points_in_range
from reviewer.runs.models import Answer
from reviewer.work.models import Submission


class Reference(Sealed, Owned):
    """An answer with known grades. `values` has "yes" or "no" by criterion id, and `notes` say why.

    `answer` is the run's answer that `text` was copied from, if it was not typed for the purpose.
    """

    class Source(models.TextChoices):
        TYPED = "typed", _("Set by a manager")
        AUDIT = "audit", _("Agreed by clinicians in an audit")
        MEETING = "meeting", _("Agreed at a calibration meeting")

    erasable = ("text", "notes")

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")
    answer = models.ForeignKey(Answer, models.CASCADE, null=True, related_name="+")
    text = models.TextField()
    values = models.JSONField()
    notes = models.JSONField(default=dict)
    source = models.CharField(max_length=10, choices=Source)
    made_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)


class Exercise(Sealed, Owned):
    """A slot's subject: to grade `text` on `rubric`, or with no rubric, to write one.

    `series` is whatever it is part of, such as a calibration round.
    """

    erasable = ("text",)

    series = models.UUIDField(db_index=True)
    position = models.PositiveIntegerField(default=0)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    case_version = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(Rubric, models.CASCADE, null=True, related_name="+")
    answer = models.ForeignKey(Answer, models.CASCADE, null=True, related_name="+")
    reference = models.ForeignKey(Reference, models.CASCADE, null=True, related_name="+")
    text = models.TextField(blank=True)


class Marking(Submission):
    """`values` has a grade by criterion id, and `comments` has text by criterion id, or under ""."""

    erasable = ("comments",)

    exercise = models.ForeignKey(Exercise, models.CASCADE, related_name="markings")
    values = models.JSONField()
    comments = models.JSONField(default=dict)


class Sketch(Submission):
    """A rubric that belongs to no round, and so can never become a case's own."""

    exercise = models.ForeignKey(Exercise, models.CASCADE, related_name="sketches")


class SketchLine(Sealed, Owned):
    erasable = ("text", "rationale")

    sketch = models.ForeignKey(Sketch, models.CASCADE, related_name="lines")
    position = models.PositiveSmallIntegerField()
    text = models.TextField()
    points = models.SmallIntegerField()
    axis = models.CharField(max_length=100, blank=True)
    rationale = models.TextField(blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [points_in_range("sketch_points")]
