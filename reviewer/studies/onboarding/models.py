from django.db import models
from django.utils import timezone

from reviewer.projects.models import Guidelines, Member, Owned, Sealed
from reviewer.studies.exercises.models import Sketch
from reviewer.work.models import Submission


class Terms(Sealed, Owned):
    """One version of a project's consent and confidentiality terms."""

    number = models.PositiveIntegerField()
    text = models.TextField()
    published_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_terms_version")]


class Acceptance(Sealed, Owned):
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    terms = models.ForeignKey(Terms, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "terms"], name="one_acceptance")]


class Briefing(Sealed, Owned):
    """A newcomer said that they had read these guidelines."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    guidelines = models.ForeignKey(Guidelines, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Programme(Sealed, Owned):
    """One version of what a newcomer does. `practice` and `items` are ids of references.

    They get the first of `practice` and of `rubric_cases` that they can take, and all such `items`.
    """

    number = models.PositiveIntegerField()
    practice = models.JSONField(default=list)
    items = models.JSONField(default=list)
    rubric_cases = models.JSONField(default=list)
    pass_mark = models.PositiveSmallIntegerField(default=80)  # per cent
    attempts = models.PositiveSmallIntegerField(default=2)
    fewest_items = models.PositiveSmallIntegerField(null=True, default=None)  # or else most of them

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_programme_version")]


class Attempt(Sealed, Owned):
    """A finished attempt at the entry assessment: so many criteria `matched` the reference, of `marked`."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    programme = models.ForeignKey(Programme, models.CASCADE, related_name="+")
    number = models.PositiveSmallIntegerField()
    matched = models.PositiveIntegerField()
    marked = models.PositiveIntegerField()
    passed = models.BooleanField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "number"], name="one_attempt_per_number")]

    @property
    def percent(self) -> int:
        """Rounded down, so that a fail never reads as the pass mark."""
        return 100 * self.matched // self.marked


class Allowance(Sealed, Owned):
    """A manager gave someone one more attempt, or with `is_waiver`, let them in without passing."""

    erasable = ("reason",)

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    is_waiver = models.BooleanField()
    reason = models.TextField(blank=True)
    granted_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Appraisal(Submission):
    """An adjudicator's mark for a practice rubric. `comments` go by a line's position, or under ""."""

    erasable = ("comments",)

    sketch = models.OneToOneField(Sketch, models.CASCADE, related_name="+")
    is_ready = models.BooleanField()
    comments = models.JSONField(default=dict)
