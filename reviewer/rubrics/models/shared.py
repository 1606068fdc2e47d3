"""A project's library of shared criteria, some of which stand for every case with certain labels."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Case, Owned, Sealed
from reviewer.rubrics.models.rubrics import points_in_range


class SharedCriterion(Owned):
    """One identity across cases. Any criterion that has one of its wordings is a use of it.

    `other_wordings` are those that it had before, or that a benchmark gave the same `cluster` tag. `points`
    and `axis` are what a drafter who picks it starts from. `source` is the case that it was taken from, if
    any.
    """

    class Origin(models.TextChoices):
        WRITTEN = "written", _("Written here")
        FILE = "file", _("Loaded from a file")
        BENCHMARK = "benchmark", _("Recurs in imported rubrics")
        PROMOTED = "promoted", _("Taken from a final rubric")

    text = models.TextField()
    other_wordings = models.JSONField(default=list)
    reworded_at = models.DateTimeField(null=True)  # rubrics then give up its other wordings for `text`
    points = models.SmallIntegerField()
    axis = models.CharField(max_length=100, blank=True)
    origin = models.CharField(max_length=10, choices=Origin)
    cluster = models.TextField(blank=True)
    source = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+")
    standing = models.ForeignKey("StandingRule", models.CASCADE, null=True, related_name="+")  # in force
    proposed = models.ForeignKey("StandingRule", models.CASCADE, null=True, related_name="+")  # not yet
    position = models.PositiveIntegerField()
    retired_at = models.DateTimeField(null=True)  # it is then offered to nobody, and reports still follow it

    class Meta:
        ordering = ["position"]
        constraints = [points_in_range("shared_points")]

    @property
    def wordings(self) -> list[str]:
        return [self.text, *self.other_wordings]


class StandingRule(Sealed, Owned):
    """The terms on which a shared criterion stands. With no `round`, they claim no consensus.

    `applies_to` is the stored form of `benchmark.rubrics.scopes.Scope`. A never-event is a penalty that is
    met, or a reward that is not.
    """

    erasable = ("text",)

    shared = models.ForeignKey(SharedCriterion, models.CASCADE, related_name="rules")
    text = models.TextField()
    points = models.SmallIntegerField()
    axis = models.CharField(max_length=100, blank=True)
    applies_to = models.JSONField(default=dict)
    is_never_event = models.BooleanField(default=False)
    round = models.ForeignKey("Round", models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [points_in_range("standing_points")]


class Objection(Sealed, Owned):
    """A drafter opposes a standing criterion for one case."""

    erasable = ("text", "reason")

    draft = models.ForeignKey("Draft", models.CASCADE, related_name="objections")
    shared = models.ForeignKey(SharedCriterion, models.CASCADE, related_name="+")
    text = models.TextField()  # as it was worded then
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["draft", "shared"], name="one_objection")]
