from functools import cached_property
from uuid import UUID

from django.db import models
from django.utils import timezone

from benchmark.audits.design import Design
from reviewer.projects.models import Case, Member, Owned, Project, Sealed
from reviewer.rubrics.models import Edition, Rubric
from reviewer.runs.models import MAX_NAME, Answer, Run


class Audit(Owned):
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=MAX_NAME)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_audit_per_name"),
            models.UniqueConstraint(fields=["project", "number"], name="one_audit_per_number"),
        ]

    @property
    def drawn(self) -> "models.QuerySet[Selection]":
        """Its selections, without the hand-picked ones."""
        return self.selections.filter(stratum__isnull=False)


class Frame(Sealed, Owned):
    """An audit's design. `hash` covers it, and every answer that it could have drawn."""

    audit = models.OneToOneField(Audit, models.CASCADE, related_name="frame")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    baseline = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="+")
    terms = models.JSONField()
    summaries = models.JSONField()
    seed_was_chosen = models.BooleanField()
    unscored = models.PositiveIntegerField()
    # Answers to a prompt that was not their case's conversation.
    other_prompts = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)

    @cached_property
    def design(self) -> Design:
        return Design.from_json(self.terms)

    @property
    def run_ids(self) -> list[UUID]:
        return [id for id in (self.run_id, self.baseline_id) if id]


class Stratum(Sealed, Owned):
    """`rows` are its answers in drawing order, each with its rubric, labels and verdicts as frozen."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="strata")
    position = models.PositiveSmallIntegerField()
    name = models.TextField()
    size = models.PositiveIntegerField()
    priority = models.CharField(max_length=60)  # an exact fraction
    rows = models.JSONField()

    class Meta:
        ordering = ["position"]


class Wave(Sealed, Owned):
    """One draw. `counts` has each stratum's size, cumulative sample and inclusion probability."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="waves")
    number = models.PositiveSmallIntegerField()
    counts = models.JSONField()
    drawn_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    drawn_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["audit", "number"], name="one_wave_per_number")]


class Selection(Sealed, Owned):
    """An answer to be graded, with its `row` of the frame. `side` is 1 for the baseline of a pair.

    With no `stratum` it was picked by hand, has no row, and enters no estimate.
    """

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="selections", db_index=False)
    stratum = models.ForeignKey(Stratum, models.CASCADE, null=True, related_name="+")
    position = models.PositiveIntegerField(default=0)
    side = models.PositiveSmallIntegerField(default=0)
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")
    row = models.JSONField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["audit", "answer"], condition=models.Q(stratum__isnull=False), name="drawn_once"
            ),
            models.UniqueConstraint(
                fields=["audit", "answer"], condition=models.Q(stratum=None), name="picked_once"
            ),
        ]
        indexes = [models.Index(fields=["audit", "position"])]


class Look(Sealed, models.Model):
    """Someone saw an audit's findings during a wave. Stopping on what was seen would bias them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    wave = models.ForeignKey(Wave, models.CASCADE, related_name="looks", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["wave", "member"], name="one_look_per_wave")]
