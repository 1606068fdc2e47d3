"""A copy of a run's verdicts that is quick to read."""

from django.db import models

from reviewer.projects.models import Project
from reviewer.rubrics.models import Edition
from reviewer.runs.models.results import Judge, Run


class PackedRun(models.Model):
    """One judge's verdicts on a run, in one row. Read it only through `runs.reports.packed`, which checks it.

    It holds no text, label or score. Deleting it loses nothing: the verdicts themselves are then read.
    """

    is_archived = False

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="+")
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="+")
    answers = models.PositiveIntegerField()
    unscored = models.JSONField()  # the ids of the answers that lacked a verdict
    verdicts_on_unscored = models.PositiveIntegerField()
    content = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "judge"], name="one_packed_run_per_judge")]
