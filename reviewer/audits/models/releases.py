from django.db import models
from django.utils import timezone

from reviewer.audits.models.gates import Gate
from reviewer.projects.models import Member, Owned
from reviewer.runs.models import MAX_NAME, Judge, Run


class Release(Owned):
    """One run's way through one gate. It holds what was asked for, and no result.

    `minutes` are the clinicians', in all, if any were given. Work was last asked of them when they had
    `planned_minutes`, and all that work is expected to take `asked_minutes`.
    """

    gate = models.ForeignKey(Gate, models.CASCADE, related_name="releases")
    run = models.ForeignKey(Run, models.CASCADE, related_name="releases")
    judge = models.ForeignKey(Judge, models.SET_NULL, null=True, related_name="+")
    judge_endpoint = models.CharField(max_length=MAX_NAME, blank=True)  # by name, if not its last
    minutes = models.FloatField(null=True)
    planned_minutes = models.FloatField(null=True)
    asked_minutes = models.FloatField(default=0)
    notes = models.JSONField(default=list)  # what the last draw can and cannot decide
    is_automatic = models.BooleanField(default=False)  # a worker takes its next steps, and not a command
    problem = models.TextField(blank=True)  # why the worker could not
    by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["gate", "run"], name="one_release_per_gate_and_run")]
