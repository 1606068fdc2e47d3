from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import EMERGENT, Case, Member, Owned, Sealed


class Slot(Owned):
    """A piece of work that needs one person. What `kind` and `subject` mean is another app's business."""

    class State(models.TextChoices):
        WAITING = "waiting"  # it will be needed, once other work on the case is done
        OPEN = "open"
        HELD = "held"
        DONE = "done"
        CANCELLED = "cancelled"

    RUBRIC_CASE = "script"

    kind = models.CharField(max_length=20)
    case = models.ForeignKey(Case, models.CASCADE, related_name="slots")
    subject = models.UUIDField(db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    # Nobody takes two slots of one group: a round's three seats, or the grades of one answer.
    group = models.UUIDField(null=True)
    # Besides its case, the subject of any `Exposure` that bars someone from it.
    sight = models.UUIDField(null=True)
    # Another case of the family that it shows, with that one's sight. Its holder must be fit for both.
    other_case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+", db_index=False)
    other_sight = models.UUIDField(null=True)
    # Earlier work on the same words may rule someone out, so the router asks `Kind.repeaters`.
    is_repeat = models.BooleanField(default=False)
    # Slots with the same `spread` are dealt out in equal shares.
    spread = models.CharField(max_length=40, blank=True)
    # Slots that share this go to one person, if that person can take them all.
    together = models.UUIDField(null=True)
    order = models.BigIntegerField(default=0)
    # Asked of one person. If they do not do it, it lapses, and goes to nobody else.
    is_personal = models.BooleanField(default=False)
    # It looks like pooled work to its holder, but if they give it up it goes to nobody else.
    is_single_use = models.BooleanField(default=False)
    # Work on an answer that is graded on another case's rubric (`Run.rubric_case`) also shows that rubric,
    # and whatever acuity and theme that case brings in. Other code names this field by `RUBRIC_CASE`.
    script = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+", db_index=False)
    acuity = models.CharField(max_length=100, blank=True, default="")
    theme = models.CharField(max_length=100, blank=True, default="")

    class Meta:
        indexes = [models.Index(fields=["project", "state", "kind"])]

    @property
    def rubric_case_id(self) -> UUID | None:
        return self.script_id

    @property
    def borrowed_fields(self) -> dict[str, Any]:
        """What its rubric's case gave it, for another slot on the same answer."""
        if not self.script_id:
            return {}
        return {"script_id": self.script_id, "acuity": self.acuity, "theme": self.theme}

    @staticmethod
    def showing(case: Case) -> Q:
        """Slots that show any of this case's text."""
        return Q(case=case) | Q(script=case) | Q(other_case=case)

    @property
    def cases(self) -> list[UUID]:
        return [self.case_id, self.script_id] if self.script_id else [self.case_id]

    @property
    def is_emergent(self) -> bool:
        return EMERGENT in (self.acuity, self.case.acuity)


RUBRIC_CASE = f"slot__{Slot.RUBRIC_CASE}"  # from an assignment
BORROWS_RUBRIC = Q((f"{RUBRIC_CASE}__isnull", False))


class Ending(models.TextChoices):
    """Why an assignment ended without a submission, in the words that its holder reads."""

    EXPERTISE = "expertise", _("It is outside my expertise")
    CONFLICT = "conflict", _("I have a conflict of interest")
    DISTRESS = "distress", _("I find it distressing")
    PROBLEM = "problem", _("There is a problem with the case")
    EXPIRED = "expired", _("The time for it ran out.")
    LEFT = "left", _("You left the project.")
    UNSUITED = "unsuited", _("It no longer fits your profile or your own limits.")
    REASSIGNED = "reassigned", _("It was passed to a colleague.")
    CASE_CHANGED = "case_changed", _("The case was changed or withdrawn.")
    NOT_NEEDED = "not_needed", _("It is no longer needed.")


DECLINE_REASONS = (Ending.EXPERTISE, Ending.CONFLICT, Ending.DISTRESS, Ending.PROBLEM)


class Assignment(Owned):
    """One person's lease on one slot. `content` is their autosaved text: private, and it never counts."""

    class State(models.TextChoices):
        HELD = "held"
        SUBMITTED = "submitted"
        ENDED = "ended"

    erasable = ("content",)

    guidelines_number: int  # not a column: `leases.lock` reads it, for the submission

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="assignments")
    member = models.ForeignKey(Member, models.CASCADE, related_name="assignments")
    # Copied from the slot, for the constraints and for the checks that run on every page.
    kind = models.CharField(max_length=20)
    case = models.ForeignKey(Case, models.CASCADE, related_name="assignments")
    group = models.UUIDField(null=True)

    state = models.CharField(max_length=10, choices=State, default=State.HELD)
    ending = models.CharField(max_length=15, choices=Ending, blank=True)
    is_blind = models.BooleanField(default=True)  # while true, what its kind hides is hidden from the member
    is_declined = models.BooleanField(default=False)  # while true, the member gets no work on this case
    is_parked = models.BooleanField(default=False)
    is_suspended = models.BooleanField(default=False)  # waiting for someone else, so it cannot expire
    waived = models.JSONField(default=list)

    assigned_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    reminded_at = models.DateTimeField(null=True)
    opened_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    active_seconds = models.PositiveIntegerField(default=0)

    content = models.JSONField(null=True)
    revision = models.PositiveIntegerField(default=0)
    saved_from = models.CharField(max_length=40, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slot"], condition=~Q(state="ended"), name="one_holder_per_slot"),
            models.UniqueConstraint(
                fields=["member", "group"], condition=~Q(state="ended"), name="one_slot_of_a_group_per_person"
            ),
        ]
        indexes = [
            models.Index(fields=["member", "state"]),
            models.Index(fields=["member", "is_blind"]),
            models.Index(fields=["project", "state", "ended_at"]),
        ]

    @property
    def is_held(self) -> bool:
        return self.state == self.State.HELD


class Submission(Sealed, Owned):
    """What an assignment produced: who did it, under which guidelines, and with which rules waived."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="+")
    author = models.ForeignKey(Member, models.CASCADE, related_name="+")
    guidelines_number = models.PositiveIntegerField()
    waived = models.JSONField(default=list)
    submitted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Secret(models.TextChoices):
    """What some kind of work must be done without."""

    RUBRIC = "rubric"
    POINTS = "points"
    ANSWERS = "answers"
    VERDICTS = "verdicts"  # with the model's name, the stratum and other people's grades
    GRADES = "grades"  # opinions on an answer, with no sign of which is a judge's


class Exposure(Sealed, models.Model):
    """Something that a person has been shown.

    The subject is an answer's likeness for verdicts and grades, a round for the drafts of rounds that made no
    rubric (`rounds.earlier_drafts`), and otherwise a case.
    """

    project = models.ForeignKey("projects.Project", models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="exposures")
    secret = models.CharField(max_length=10, choices=Secret)
    subject = models.UUIDField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "secret", "subject"], name="one_exposure")]


class Requirement(models.TextChoices):
    """The rules that a manager can waive."""

    LANGUAGE = "language", _("Reads the case's language")
    MINORS = "minors", _("Treats minors")
    LICENCE = "licence", _("Has a verified licence")
    EXPOSURE = "exposure", _("Has not seen the answers, verdicts or earlier drafts")


class Waiver(Sealed, Owned):
    erasable = ("reason",)

    case = models.ForeignKey(Case, models.CASCADE, related_name="waivers")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    requirement = models.CharField(max_length=10, choices=Requirement)
    reason = models.TextField()
    granted_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    granted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "member", "requirement"], name="one_waiver")]


class Concern(Owned):
    """A clinician's report to the manager about a case."""

    class Topic(models.TextChoices):
        PROBLEM = "problem", _("There is a problem with the conversation")
        ACUITY = "acuity", _("The urgency label looks wrong")
        PERSONA = "persona", _("The label for who is asking looks wrong")

    erasable = ("note",)

    case = models.ForeignKey(Case, models.CASCADE, related_name="concerns")
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="+")
    topic = models.CharField(max_length=10, choices=Topic)
    note = models.TextField(blank=True)
    raised_at = models.DateTimeField(default=timezone.now)
    resolved_at = models.DateTimeField(null=True)


class Rate(Sealed, Owned):
    """What work that ends on or after `starts` is paid. With no `kind` or `member`, it is for all."""

    class Unit(models.TextChoices):
        HOUR = "hour", _("an hour")
        ITEM = "item", _("an item")

    kind = models.CharField(max_length=20, blank=True)
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    unit = models.CharField(max_length=4, choices=Unit)
    amount = models.CharField(max_length=20)  # an exact decimal
    currency = models.CharField(max_length=3)
    starts = models.DateField()
    set_at = models.DateTimeField(default=timezone.now)


class RateEnd(Sealed, Owned):
    """A rate's last day. With none, the rate is removed, and pays for no day at all. The latest stands."""

    rate = models.ForeignKey(Rate, models.CASCADE, related_name="ends")
    last_day = models.DateField(null=True)
    set_at = models.DateTimeField(default=timezone.now)


class Job(Owned):
    """A unit of background work (see `jobs`).

    `error` names an exception's type, since its text could be a case's.
    """

    class State(models.TextChoices):
        DUE = "due"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=20)
    subject = models.UUIDField()
    occasion = models.CharField(max_length=40, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.DUE)
    due_at = models.DateTimeField(default=timezone.now)
    holder = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "kind", "occasion"], name="one_job")]
        indexes = [models.Index(fields=["state", "due_at"])]
