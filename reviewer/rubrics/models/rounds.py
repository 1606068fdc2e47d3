"""A round, and all that its experts submit."""

from uuid import UUID

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from benchmark.rubrics.consensus import SEATS, Protocol
from reviewer.projects.models import Case, CaseVersion, Member, Owned, Sealed
from reviewer.rubrics.models.rubrics import Criterion, points_in_range
from reviewer.work.models import Submission

_TWO_PERSON = Q(protocol=Protocol.TWO_PERSON.value)


class Round(Owned):
    """One pass of three experts over one version of a case. With a `base`, they review that rubric.

    Under the two-person protocol, `adjudicator` is the drafter who matched the drafts. A third review has no
    drafts: its drafters are the two who agreed its `base` (see `rounds.third_reviews`).
    """

    class State(models.TextChoices):
        DRAFTING = "drafting", _("Drafting")
        ADJUDICATING = "adjudicating", _("Adjudicating")
        CONFIRMING = "confirming", _("Confirming")
        FINAL = "final", _("Final")
        FAILED = "failed", _("No criterion with positive points was kept")
        CANCELLED = "cancelled", _("Cancelled")

    erasable = ("brief",)

    case = models.ForeignKey(Case, models.CASCADE, related_name="rounds")
    case_version = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    base = models.ForeignKey("Rubric", models.CASCADE, null=True, related_name="+")
    brief = models.TextField(blank=True)
    flagged = models.JSONField(default=list)  # ids of the base's criteria that graders found flawed
    suggestions = models.JSONField(default=list)  # pairs of ids of draft criteria
    protocol = models.CharField(max_length=20)
    is_third_review = models.BooleanField(default=False)
    state = models.CharField(max_length=15, choices=State, default=State.DRAFTING)
    # Each is filled in when that person submits.
    drafter_a = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    drafter_b = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    adjudicator = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "number"], name="one_round_per_number"),
            models.UniqueConstraint(fields=["case"], condition=Q(ended_at=None), name="one_open_round"),
            models.CheckConstraint(
                condition=~Q(drafter_a=F("drafter_b"))
                & (_TWO_PERSON | ~Q(adjudicator=F("drafter_a")) & ~Q(adjudicator=F("drafter_b"))),
                name="different_people",
            ),
            models.CheckConstraint(
                condition=~_TWO_PERSON
                | Q(adjudicator=None)
                | Q(adjudicator=F("drafter_a"))
                | Q(adjudicator=F("drafter_b")),
                name="matcher_is_a_drafter",
            ),
            models.CheckConstraint(
                condition=~Q(state__in=["confirming", "final", "failed"])
                | Q(drafter_a__isnull=False, drafter_b__isnull=False, adjudicator__isnull=False),
                name="every_seat_filled",
            ),
            models.CheckConstraint(
                condition=Q(is_third_review=False) | ~_TWO_PERSON, name="third_review_has_three"
            ),
        ]

    @property
    def is_two_person(self) -> bool:
        return self.protocol == Protocol.TWO_PERSON

    @property
    def kind(self) -> str:
        """As exports name it."""
        if self.is_third_review:
            return "third_review"
        return "review" if self.base_id else "draft"

    @property
    def matcher_seat(self) -> str:
        """Empty in a round of three, and until the drafts are matched."""
        seats = (seat for seat, id in self.drafter_ids.items() if id and id == self.adjudicator_id)
        return next(seats, "")

    @property
    def drafter_ids(self) -> dict[str, UUID | None]:
        return dict(zip(SEATS, (self.drafter_a_id, self.drafter_b_id), strict=True))

    def seat_of(self, member: Member) -> str | None:
        return next((seat for seat, id in self.drafter_ids.items() if id == member.id), None)


class Draft(Submission):
    round = models.ForeignKey(Round, models.CASCADE, related_name="drafts")
    seat = models.CharField(max_length=1)
    supersedes = models.OneToOneField("self", models.CASCADE, null=True, related_name="successor")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(seat__in=SEATS), name="two_seats"),
            models.UniqueConstraint(
                fields=["round", "seat"], condition=Q(supersedes=None), name="one_draft_per_seat"
            ),
        ]


class DraftCriterion(Sealed, Owned):
    """In a review, `original` is the criterion that this one keeps, fixes or drops."""

    erasable = ("text", "rationale")

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="criteria")
    position = models.PositiveSmallIntegerField()
    text = models.TextField()
    points = models.SmallIntegerField()
    axis = models.CharField(max_length=100, blank=True)
    rationale = models.TextField(blank=True)
    original = models.ForeignKey(Criterion, models.CASCADE, null=True, related_name="+")
    dropped = models.BooleanField(default=False)
    is_picked = models.BooleanField(default=False)  # from the shared criteria, and not written

    class Meta:
        ordering = ["position"]
        constraints = [points_in_range("draft_points")]


class DraftReturn(Sealed, Owned):
    erasable = ("note",)

    class Reason(models.TextChoices):
        INCOMPLETE = "incomplete", _("It looks unfinished")
        COMPOUND = "compound", _("Its criteria each cover several things")
        VAGUE = "vague", _("Its criteria could not be checked from an answer")
        SIGNS = "signs", _("Its two lists seem to be mixed up")
        OTHER_CASE = "other_case", _("It seems to be about another conversation")

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="returns")
    by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=15, choices=Reason)
    note = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)


class Adjudication(Submission):
    """It is void unless its author is still the round's adjudicator."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="adjudications")


class Proposal(Sealed, Owned):
    """`stance` and `reason` are its author's. `opposite` and `replaces` name other proposals."""

    erasable = ("text", "reason")

    adjudication = models.ForeignKey(Adjudication, models.CASCADE, related_name="proposals")
    position = models.PositiveSmallIntegerField()
    text = models.TextField()
    points = models.SmallIntegerField()
    axis = models.CharField(max_length=100, blank=True)
    sources = models.JSONField(default=list)  # ids of draft criteria
    stance = models.CharField(max_length=6)
    reason = models.TextField(blank=True)
    opposite = models.UUIDField(null=True)
    replaces = models.UUIDField(null=True)

    class Meta:
        ordering = ["position"]
        constraints = [points_in_range("proposal_points")]


class Confirmation(Submission):
    adjudication = models.ForeignKey(Adjudication, models.CASCADE, related_name="confirmations")
    seat = models.CharField(max_length=1)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["adjudication", "seat"], name="one_confirmation_per_seat")
        ]


class Reply(Sealed, Owned):
    erasable = ("comment",)

    confirmation = models.ForeignKey(Confirmation, models.CASCADE, related_name="replies")
    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="replies")
    stance = models.CharField(max_length=6)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["confirmation", "proposal"], name="one_reply")]


class Outcome(Sealed, Owned):
    """What the rule decided. `drafters` maps each seat to its stance and the basis for it."""

    proposal = models.OneToOneField(Proposal, models.CASCADE, related_name="outcome")
    drafters = models.JSONField()
    kept = models.BooleanField()
    criterion = models.ForeignKey(Criterion, models.CASCADE, null=True, related_name="+")
