import uuid

from django.db import models
from django.utils import timezone

from reviewer.projects.models import Case, CaseVersion, Member, Owned, Project, Sealed
from reviewer.rubrics.models import Criterion, Edition

MAX_NAME = 100


def likeness_of(case: uuid.UUID, text: str) -> uuid.UUID:
    return uuid.uuid5(case, text.strip())


class Run(Owned):
    """One candidate's answers. They are scored on the rubrics of `edition`."""

    name = models.CharField(max_length=MAX_NAME)
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="+")
    created_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_run_per_name")]


class Answer(Sealed, Owned):
    """`sent` is what the model was given, where that was not the conversation of `case_version`."""

    erasable = ("text", "sent")

    run = models.ForeignKey(Run, models.CASCADE, related_name="answers", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    case_version = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    text = models.TextField()
    # The same for the same words on the same case. Whoever has seen one judged is not blind to another.
    likeness = models.UUIDField()
    sent = models.JSONField(default=list)
    source_id = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "case", "number"], name="one_answer_per_number")
        ]


class Judge(Owned):
    name = models.CharField(max_length=MAX_NAME)
    runs = models.ManyToManyField(Run, related_name="judges")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_judge_per_name")]


class Verdict(Sealed, models.Model):
    """A verdict that could not be read has no row, which leaves its answer unscored."""

    erasable = ("explanation",)

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="+", db_index=False)
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="verdicts", db_index=False)
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="+", db_index=False)
    met = models.BooleanField()
    explanation = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "judge", "criterion"], name="one_verdict")]
