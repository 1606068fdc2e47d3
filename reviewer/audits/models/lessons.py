from django.db import models

from reviewer.audits.models.grades import Grading
from reviewer.audits.models.samples import Audit
from reviewer.projects.models import Member, Owned
from reviewer.runs.models import Judge, Note


class Lesson(Owned):
    """`judge` was made from `parent` and an audit's grades. `gradings` has those that taught `parent` too."""

    judge = models.OneToOneField(Judge, models.CASCADE, related_name="lesson")
    parent = models.ForeignKey(Judge, models.PROTECT, related_name="+")
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="lessons")
    gradings = models.ManyToManyField(Grading, related_name="+")
    by = models.ForeignKey(Member, models.CASCADE, related_name="+")


class NoteDrafting(Owned):
    """A request that a model, with these `settings`, draft notes on a judge's errors in an audit."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="+")
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="+")
    settings = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "judge"], name="one_note_drafting")]


class DraftNote(Note):
    """No judge is ever shown one. A person approves its words, or their own, as a `JudgeNote`."""

    drafting = models.ForeignKey(NoteDrafting, models.CASCADE, related_name="notes")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["criterion", "drafting"], name="one_draft_note")]
