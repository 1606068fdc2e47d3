"""What a taught judge is shown beside its prompt. `runs.teaching` reads these.

Neither is sealed, so that a judge that was made by mistake can be removed. Its fingerprint covers both.
"""

from django.db import models

from reviewer.projects.models import CaseVersion, Owned
from reviewer.rubrics.models import Criterion
from reviewer.runs.models.results import Answer, Judge


class JudgeExample(Owned):
    """Whether clinicians found that an answer met a criterion. It holds no text, so erasure reaches it."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="examples")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    conversation = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")  # as they read it
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="+")
    met = models.BooleanField()


class Note(Owned):
    """How to read every criterion that is worded as `criterion` is.

    It may quote its `sources`, the ids of the answers that it was written from, and so is erased with any.
    """

    erasable = ("text",)

    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="+")
    text = models.TextField()
    sources = models.JSONField(default=list)

    class Meta:
        abstract = True


class JudgeNote(Note):
    """One that a person approved."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="notes")
