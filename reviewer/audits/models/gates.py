from functools import cached_property

from django.db import models
from django.utils import timezone

from benchmark.gates.policy import Policy
from reviewer.audits.models.samples import Audit
from reviewer.projects.models import Member, Owned, Sealed
from reviewer.runs.models import MAX_NAME, Run


class Gate(Sealed, Owned):
    """A release policy. It is locked as it is made: another policy is another gate."""

    name = models.CharField(max_length=MAX_NAME)
    terms = models.JSONField()
    locked_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    locked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["locked_at"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_gate_per_name")]

    @cached_property
    def policy(self) -> Policy:
        return Policy.model_validate(self.terms)

    @property
    def is_retired(self) -> bool:
        return hasattr(self, "retirement")


class Retirement(Sealed, Owned):
    """The gate decides nothing more. Its policy and its decisions stay on record."""

    gate = models.OneToOneField(Gate, models.CASCADE, related_name="retirement")
    by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class DecisionRecord(Sealed, Owned):
    """What a gate decided about a run at one time. Nothing that happens later changes it.

    `confidence` is that of its intervals. `requirements` hold no name, case text or signer's evidence.
    """

    class Basis(models.TextChoices):
        CLINICIANS = "clinicians"
        JUDGE = "judge"
        VALIDATED_JUDGE = "validated_judge"
        OVERTURNED = "overturned"  # clinicians' scores, since the blind check overturned a validated judge

    gate = models.ForeignKey(Gate, models.CASCADE, related_name="records")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    audit = models.ForeignKey(Audit, models.CASCADE, null=True, related_name="+")
    outcome = models.CharField(max_length=20)
    rests_on = models.CharField(
        max_length=20, choices=Basis, blank=True, default=""
    )  # blank: as its policy says
    confidence = models.FloatField()
    requirements = models.JSONField()
    cautions = models.JSONField()
    by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class SignOff(Sealed, Owned):
    """A member's word on one of a gate's checks, for one run. The latest counts, and all stay on record."""

    erasable = ("evidence",)

    gate = models.ForeignKey(Gate, models.CASCADE, related_name="sign_offs")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    position = models.PositiveSmallIntegerField()
    holds = models.BooleanField()
    evidence = models.TextField()
    by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)
