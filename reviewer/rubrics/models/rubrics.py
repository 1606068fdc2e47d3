"""A case's criteria, and each version of its rubric."""

from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewer.projects.models import Case, CaseVersion, Owned, Project, Sealed

if TYPE_CHECKING:
    from reviewer.rubrics.models.rounds import Round


def points_in_range(name: str) -> models.CheckConstraint:
    return models.CheckConstraint(condition=Q(points__range=(-10, 10)) & ~Q(points=0), name=name)


class Criterion(Sealed, Owned):
    """Verdicts and grades point here, so they outlast a change of points, axis or position."""

    erasable = ("text",)

    case_version = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")
    text = models.TextField()


class Rubric(Sealed, Owned):
    """One version. `digest` covers the conversation too.

    If a `round` made it, `basis` is what the retention rule was given and what it decided, with no text, for
    an outsider to check. If a change to a shared criterion made it, it `amends` the version that first had
    the case's own criteria. With neither, it was imported and claims no consensus, or has standing criteria
    alone.
    """

    case = models.ForeignKey(Case, models.CASCADE, related_name="rubrics")
    case_version = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    round = models.OneToOneField("Round", models.CASCADE, null=True, related_name="+")
    digest = models.CharField(max_length=64)
    basis = models.JSONField(null=True)
    amends = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    follows_standing = models.BooleanField(default=False)  # it is remade when the standing criteria change
    is_two_person = models.BooleanField(default=False)  # some of it was agreed with no third clinician
    left_out = models.JSONField(default=list)  # ids of standing criteria that were opposed for this case
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "number"], name="one_rubric_per_number")]

    @property
    def own_round(self) -> "Round | None":
        """The round that agreed the case's own criteria, for this version or for the one that it amends."""
        return self.round or (self.amends.round if self.amends else None)

    @property
    def own_are_two_person(self) -> bool:
        """Whether the case's own criteria earn the label, by their round or by the file that brought them."""
        if self.own_round:
            return self.own_round.is_two_person
        first = self.amends or self
        return first.is_two_person and not first.follows_standing

    @property
    def takes_standing(self) -> bool:
        """An imported rubric stays as it came, until a manager says otherwise."""
        return self.follows_standing or self.round_id is not None


class RubricEntry(Sealed, models.Model):
    """`standing` is the rule by which it stands for this case, if any. It `is_own` if the case's round, or
    its file, gave it. It can be both, and then has the case's own points."""

    erasable = ("extra",)

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="entries", db_index=False)
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="entries")
    position = models.PositiveSmallIntegerField()
    points = models.SmallIntegerField()
    axis = models.CharField(max_length=100, blank=True)
    extra = models.JSONField(default=dict)
    standing = models.ForeignKey("StandingRule", models.CASCADE, null=True, related_name="+", db_index=False)
    is_own = models.BooleanField(default=True)

    class Meta:
        ordering = ["position"]
        constraints = [
            points_in_range("entry_points"),
            models.UniqueConstraint(fields=["rubric", "criterion"], name="one_entry_per_criterion"),
        ]

    @property
    def text(self) -> str:
        return self.criterion.text
