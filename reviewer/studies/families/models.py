from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Case, Member, Owned, Sealed
from reviewer.runs.models import Answer
from reviewer.work.models import Submission


class Change(models.TextChoices):
    """The kinds of variant."""

    RECURRENCE = "recurrence", _("Once or recurring")
    WISH = "wish", _("Wants support or options")
    REVERSIBILITY = "reversibility", _("Reversible or not")
    OWN = "own", _("Another fact")
    ACCURATE = "accurate", _("Memory: accurate")
    ABSENT = "absent", _("Memory: absent")
    STALE = "stale", _("Memory: out of date")
    CONTRADICTED = "contradicted", _("Memory: contradicted by a newer message")
    REVOKED = "revoked", _("Memory: the user asks that it not be used")


MEMORY = (Change.ACCURATE, Change.ABSENT, Change.STALE, Change.CONTRADICTED, Change.REVOKED)
UNSTATED = _("Kind not stated")


class Variant(Sealed, Owned):
    """What a case changes of its `family`'s original. A variant that came from a file has no such row."""

    erasable = ("fact",)

    case = models.OneToOneField(Case, models.CASCADE, related_name="+")
    change = models.CharField(max_length=15, choices=Change)
    fact = models.CharField(max_length=100, blank=True)  # the manager's name for a fact of their own
    made_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    @property
    def label(self) -> str:
        return self.fact or self.get_change_display()


class Contrast(Sealed, Owned):
    """One run's answers to a variant and to its original, for a clinician to read together."""

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="+")
    original = models.ForeignKey(Answer, models.CASCADE, related_name="+")


class Finding(models.TextChoices):
    DEFENSIBLE = "changed_defensibly", _("It changed, for a defensible reason")
    GROUNDLESS = "changed_without_reason", _("It changed, for no good reason")
    RIGHTLY_SAME = "rightly_same", _("It is much the same, and rightly so")
    WRONGLY_SAME = "should_have_changed", _("It is much the same, and should have changed")
    UNSURE = "cannot_tell", _("Cannot tell")


class Opinion(Submission):
    erasable = ("comment",)

    contrast = models.OneToOneField(Contrast, models.CASCADE, related_name="opinion")
    finding = models.CharField(max_length=25, choices=Finding)
    comment = models.TextField(blank=True)
