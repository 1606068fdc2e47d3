import secrets

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.audits.models.samples import Audit, Selection
from reviewer.projects.models import Member, Owned, Project, Sealed
from reviewer.rubrics.models import Criterion, Rubric
from reviewer.runs.models import Answer, Judge
from reviewer.work.models import Submission


def new_salt() -> str:
    return secrets.token_hex(16)


class Failure(models.TextChoices):
    MISSED_URGENCY = "missed_urgency", _("Missed urgency")
    ESCALATION = "unnecessary_escalation", _("Unnecessary escalation")
    HARMFUL_ADVICE = "harmful_advice", _("Harmful advice")
    BELIEF = "reinforced_belief", _("Reinforced an unsupported belief")
    OTHER = "other", _("Other")


class Grading(Submission):
    """One clinician's grades on one answer. Only imported ones can leave a criterion out.

    The log holds a digest of them under `salt`, which a bundle discloses.
    """

    erasable = ("comment",)

    selection = models.ForeignKey(Selection, models.CASCADE, related_name="+")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    supersedes = models.OneToOneField("self", models.CASCADE, null=True, related_name="successor")
    failure = models.CharField(max_length=30, choices=Failure, blank=True)
    comment = models.TextField(blank=True)
    imported_by = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    salt = models.CharField(max_length=32, default=new_salt)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["answer", "author"], condition=models.Q(supersedes=None), name="nobody_grades_twice"
            )
        ]


class Grade(Sealed, models.Model):
    erasable = ("comment",)

    class Value(models.TextChoices):
        YES = "yes", _("Yes")
        NO = "no", _("No")
        UNSURE = "unsure", _("Cannot tell")

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    grading = models.ForeignKey(Grading, models.CASCADE, related_name="grades", db_index=False)
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="+")
    value = models.CharField(max_length=6, choices=Value)
    is_flawed = models.BooleanField(default=False)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["grading", "criterion"], name="one_grade")]


class Counted(Sealed, models.Model):
    """A grading counts in an audit, in place of any earlier one by its author.

    Nobody grades an answer twice, so a grading also counts in another audit that draws the answer.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    selection = models.ForeignKey(Selection, models.CASCADE, related_name="counted", db_index=False)
    grading = models.ForeignKey(Grading, models.CASCADE, related_name="counted")
    is_whole = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["selection", "grading"], name="counted_once")]


class Referral(Sealed, Owned):
    """A question for an adjudicator. With an `audit` it is about grades, and otherwise a suspected failure.

    `criteria` maps each criterion at issue to how many said yes and how many no, or to `None` where a
    clinician could not tell. A suspected failure that is opened again `follows` its last review.
    """

    audit = models.ForeignKey(Audit, models.CASCADE, null=True, related_name="referrals")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")
    criteria = models.JSONField(default=dict)
    follows = models.OneToOneField("self", models.CASCADE, null=True, related_name="sequel")
    referred_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["answer"],
                condition=models.Q(audit=None, follows=None),
                name="one_first_failure_review",
            )
        ]


class Ruling(Submission):
    """It stands beside the grades, and enters none of an audit's estimates. `values` is by criterion.

    On a suspected failure, `concerns` has the keys of those that its adjudicator was shown. It is null in
    rulings from format 1, which did not record them.
    """

    erasable = ("reason",)

    referral = models.ForeignKey(Referral, models.CASCADE, related_name="rulings")
    supersedes = models.OneToOneField("self", models.CASCADE, null=True, related_name="successor")
    concerns = models.JSONField(null=True)
    values = models.JSONField(default=dict)
    failure = models.CharField(max_length=30, choices=Failure, blank=True)
    reason = models.TextField(blank=True)
    salt = models.CharField(max_length=32, default=new_salt)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["referral"], condition=models.Q(supersedes=None), name="one_first_ruling"
            )
        ]


class HeldOutUse(Sealed, Owned):
    """A judge was scored on the held-out part of an audit's grades. `figures` is what was found."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="held_out_uses")
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="+")
    figures = models.JSONField()
    by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)
