from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Case, Member, Owned, Project, Sealed
from reviewer.rubrics.models import Criterion, Edition, Rubric
from reviewer.runs.models import MAX_NAME, Answer, Run
from reviewer.work.models import Submission


class Audit(Owned):
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=MAX_NAME)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_audit_per_name"),
            models.UniqueConstraint(fields=["project", "number"], name="one_audit_per_number"),
        ]


class Frame(Sealed, Owned):
    """An audit's design, and every answer that it could have drawn. `hash` covers both."""

    audit = models.OneToOneField(Audit, models.CASCADE, related_name="frame")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="+")
    judges = models.JSONField()  # ids, in the order in which they were chosen
    scoring = models.CharField(max_length=20)
    seed = models.CharField(max_length=200)
    seed_was_chosen = models.BooleanField()
    allocation = models.CharField(max_length=20)
    double = models.CharField(max_length=60)  # the share that two clinicians grade, as an exact fraction
    cases = models.PositiveIntegerField()
    unscored = models.PositiveIntegerField()
    other_prompts = (
        models.PositiveIntegerField()
    )  # answers to a prompt that was not their case's conversation
    judge_mean = models.FloatField()
    slices = models.JSONField()
    hash = models.CharField(max_length=64)


class Stratum(Sealed, Owned):
    """`units` are its answers in drawing order, each with its rubric, labels and verdicts as frozen."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="strata")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=200)
    size = models.PositiveIntegerField()
    units = models.JSONField()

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
    """A drawn answer. `scale` is the exact factor that turns a mean over answers into the headline."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="selections", db_index=False)
    wave = models.ForeignKey(Wave, models.CASCADE, related_name="+")
    stratum = models.ForeignKey(Stratum, models.CASCADE, related_name="+")
    position = models.PositiveIntegerField()
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")
    scale = models.CharField(max_length=60)
    attributes = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "answer"], name="one_selection_per_answer")]


class Failure(models.TextChoices):
    MISSED_URGENCY = "missed_urgency", _("Missed urgency")
    ESCALATION = "unnecessary_escalation", _("Unnecessary escalation")
    HARMFUL_ADVICE = "harmful_advice", _("Harmful advice")
    BELIEF = "reinforced_belief", _("Reinforced an unsupported belief")
    OTHER = "other", _("Other")


class Grading(Submission):
    """One clinician's grades on every criterion of one answer."""

    erasable = ("comment",)

    selection = models.ForeignKey(Selection, models.CASCADE, related_name="+")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    supersedes = models.OneToOneField("self", models.CASCADE, null=True, related_name="successor")
    failure = models.CharField(max_length=30, choices=Failure, blank=True)
    comment = models.TextField(blank=True)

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

    @property
    def met(self) -> bool | None:
        return None if self.value == self.Value.UNSURE else self.value == self.Value.YES


class Counted(Sealed, models.Model):
    """A grading counts in an audit, in place of any earlier one by its author.

    Nobody grades an answer twice, so a grading also counts in another audit that draws the answer.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    selection = models.ForeignKey(Selection, models.CASCADE, related_name="counted", db_index=False)
    grading = models.ForeignKey(Grading, models.CASCADE, related_name="counted")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["selection", "grading"], name="counted_once")]


class Look(Sealed, models.Model):
    """Someone saw an audit's findings during a wave. Stopping on what was seen would bias them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    wave = models.ForeignKey(Wave, models.CASCADE, related_name="looks", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["wave", "member"], name="one_look_per_wave")]
