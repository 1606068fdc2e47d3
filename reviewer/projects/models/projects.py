"""A project, and what its rows have in common."""

import uuid
from typing import ClassVar

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from benchmark.rubrics.consensus import Protocol
from benchmark.scores.scoring import Scoring


def new_canary() -> str:
    return f"consilium:{uuid.uuid4()}"


class Feature(models.TextChoices):
    """What a project may switch on. `studies` has the code."""

    ONBOARDING = "onboarding", _("Onboarding")
    CALIBRATION = "calibration", _("Calibration")
    CONTROLS = "controls", _("Control items")
    CARE = "care", _("Well-being")
    PAY = "pay", _("Time and pay")
    OWN_ANSWERS = "own_answers", _("Clinician-written answers")
    LAY = "lay", _("Lay study")
    SYNTHESIS = "synthesis", _("Synthetic cases")
    FAMILIES = "families", _("Case families")
    CONTINUATIONS = "continuations", _("Continued conversations")


class Shown(models.Manager["Project"]):
    def get_queryset(self) -> "models.QuerySet[Project]":
        return super().get_queryset().filter(marked_for_erasure=False)


class Project(models.Model):
    """One that is `marked_for_erasure` is hidden: it is being deleted, or loaded from its archive."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=120)
    taxonomy = models.JSONField()
    scoring = models.CharField(max_length=20, default=Scoring.MENTALHEALTHBENCH.value)
    protocol = models.CharField(max_length=20, default=Protocol.CONFIRMED.value)
    standing_alone = models.BooleanField(default=False)  # new cases take the standing criteria, with no round
    lease_days = models.PositiveSmallIntegerField(default=7)
    confirmation_days = models.PositiveSmallIntegerField(default=5)
    queue_length = models.PositiveSmallIntegerField(default=5)
    requires_licence = models.BooleanField(default=False)
    requires_entry = models.BooleanField(default=False)
    terms_number = models.PositiveIntegerField(default=0)  # 0 while it has no terms
    length_penalty = models.FloatField(null=True, blank=True)  # points of 100, for each 500 characters
    length_reference = models.PositiveIntegerField(default=2000)
    budget = models.JSONField(
        default=dict, blank=True
    )  # dollars for each line, and the price of a graded answer
    canary = models.CharField(max_length=100, default=new_canary)
    features = models.JSONField(default=list, blank=True)
    support_contact = models.TextField(blank=True, default="")
    break_after = models.PositiveSmallIntegerField(default=3)  # heavy cases in a row
    retention_days = models.PositiveSmallIntegerField(null=True, blank=True)
    is_example = models.BooleanField(default=False)
    marked_for_erasure = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = Shown()
    with_hidden = models.Manager["Project"]()

    def uses(self, feature: Feature) -> bool:
        return feature in self.features

    @property
    def is_two_person(self) -> bool:
        return self.protocol == Protocol.TWO_PERSON


class Owned(models.Model):
    """A row of one project. Its random id gives away no order, and survives a move."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")

    class Meta:
        abstract = True


class Sealed:
    """Marks a model whose rows the database refuses to change or delete (see `guards`).

    The fields named in `erasable` may be blanked, and nothing else. On any model, sealed or not, they are
    what erasing its case takes away.
    """

    erasable: ClassVar[tuple[str, ...]] = ()


class Guidelines(Sealed, Owned):
    erasable = ("text",)

    number = models.PositiveIntegerField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_guidelines_version")]
