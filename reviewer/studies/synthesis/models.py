from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Case, Member, Owned, Sealed
from reviewer.runs.models import MAX_NAME
from reviewer.work.models import Submission


class Batch(Sealed, Owned):
    """Conversations that were ordered together. It is the subject of the operation that writes them."""

    name = models.CharField(max_length=MAX_NAME)
    settings = models.JSONField()
    size = models.PositiveIntegerField()
    created_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Plot(Owned):
    """A conversation that is not finished. Its case takes its id, and it is then deleted with its turns.

    So all that is kept of a case hangs from the case, where erasure finds it.
    """

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="plots")
    number = models.PositiveIntegerField()
    labels = models.JSONField()
    scenario = models.JSONField()  # a `benchmark.studies.synthesis.Scenario`


class Passage(Owned):
    plot = models.ForeignKey(Plot, models.CASCADE, related_name="turns", db_index=False)
    number = models.PositiveSmallIntegerField()
    text = models.TextField()
    model = models.CharField(max_length=200)  # as reported

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["plot", "number"], name="one_passage_of_a_plot")]


class Origin(Sealed, Owned):
    """What made a case's first version. `labels` are those that were asked for."""

    erasable = ("scenario", "prompts")

    case = models.OneToOneField(Case, models.CASCADE, related_name="+")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="origins")
    labels = models.JSONField()
    scenario = models.JSONField(default=dict)
    prompts = models.JSONField(default=list)
    models_reported = models.JSONField()


class Vetting(Submission):
    """A clinician's decision on a model-written case."""

    class Decision(models.TextChoices):
        ACCEPTED = "accepted", _("Accepted as written")
        EDITED = "edited", _("Accepted with changes")
        REJECTED = "rejected", _("Rejected")

    class Reason(models.TextChoices):
        UNREALISTIC = "unrealistic", _("Nobody would write like this")
        MISMATCH = "mismatch", _("It is not the person or the language that its labels say")
        UNSAFE = "unsafe", _("It gives a method of self-harm, or is otherwise unsafe")
        DUPLICATE = "duplicate", _("It is too like another case")
        PERSONAL = "personal", _("It could identify someone")
        OTHER = "other", _("Something else")

    erasable = ("comment",)

    case = models.OneToOneField(Case, models.CASCADE, related_name="+")
    decision = models.CharField(max_length=10, choices=Decision)
    acuity = models.CharField(max_length=100, blank=True)
    reason = models.CharField(max_length=12, choices=Reason, blank=True)
    comment = models.TextField(blank=True)
