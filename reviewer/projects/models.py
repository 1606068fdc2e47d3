import secrets
import uuid
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from benchmark.consensus import Protocol
from benchmark.formats.records import Labels
from benchmark.scoring import Scoring
from reviewer.projects.errors import Refused

EMERGENT = "emergent"
NON_ACUTE = "non_acute"
TEEN = "teen"
SCRIPT = "script"  # the role of each message of a script's case


class User(AbstractBaseUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150)
    is_active = models.BooleanField(default=True)
    is_admin = models.BooleanField(default=False)

    USERNAME_FIELD = EMAIL_FIELD = "email"
    REQUIRED_FIELDS = ["name"]
    objects = BaseUserManager()


class Notice(models.Model):
    """A message that stays on a person's pages until they dismiss it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="notices")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)


def new_canary() -> str:
    return f"consilium:{uuid.uuid4()}"


class Feature(models.TextChoices):
    """What a project may switch on. `studies` has the code."""

    ONBOARDING = "onboarding", _("Onboarding")
    CALIBRATION = "calibration", _("Calibration")
    CONTROLS = "controls", _("Control items")
    CARE = "care", _("Well-being")
    PAY = "pay", _("Time and pay")
    OWN_ANSWERS = "own_answers", _("Clinician-written answers")
    LAY = "lay", _("Lay study")
    SYNTHESIS = "synthesis", _("Synthetic cases")
    FAMILIES = "families", _("Case families")
    CONTINUATIONS = "continuations", _("Continued conversations")


class Project(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=120)
    taxonomy = models.JSONField()
    scoring = models.CharField(max_length=20, default=Scoring.MENTALHEALTHBENCH.value)
    protocol = models.CharField(max_length=20, default=Protocol.CONFIRMED.value)
    lease_days = models.PositiveSmallIntegerField(default=7)
    confirmation_days = models.PositiveSmallIntegerField(default=5)
    queue_length = models.PositiveSmallIntegerField(default=5)
    requires_licence = models.BooleanField(default=False)
    requires_entry = models.BooleanField(default=False)
    terms_number = models.PositiveIntegerField(default=0)  # 0 while it has no terms
    length_penalty = models.FloatField(null=True, blank=True)  # points of 100, for each 500 characters
    length_reference = models.PositiveIntegerField(default=2000)
    budget = models.JSONField(
        default=dict, blank=True
    )  # dollars for each line, and the price of a graded answer
    canary = models.CharField(max_length=100, default=new_canary)
    features = models.JSONField(default=list, blank=True)
    support_contact = models.TextField(blank=True, default="")
    break_after = models.PositiveSmallIntegerField(default=3)  # heavy cases in a row
    retention_days = models.PositiveSmallIntegerField(null=True, blank=True)
    is_example = models.BooleanField(default=False)
    marked_for_erasure = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def uses(self, feature: Feature) -> bool:
        return feature in self.features


class Owned(models.Model):
    """A row of one project. Its random id gives away no order, and survives a move."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")

    class Meta:
        abstract = True


class Sealed:
    """Marks a model whose rows the database refuses to change or delete (see `guards`).

    The fields named in `erasable` may be blanked, and nothing else. On any model, sealed or not, they are
    what erasing its case takes away.
    """

    erasable: ClassVar[tuple[str, ...]] = ()


class Role(models.TextChoices):
    EXPERT = "expert", _("Expert")
    ADJUDICATOR = "adjudicator", _("Adjudicator")
    MANAGER = "manager", _("Manager")
    AUDITOR = "auditor", _("Auditor")
    OBSERVER = "observer", _("Observer")
    CONTRIBUTOR = "contributor", _("Contributor")  # a lay user, who can hold no other role


WORKERS = (Role.EXPERT, Role.ADJUDICATOR, Role.CONTRIBUTOR)  # those to whom work is routed
STAFF = tuple(role for role in Role if role != Role.CONTRIBUTOR)


def new_pseudonym() -> str:
    return "P-" + "".join(secrets.choice("ACDEFHJKMNPRTVWXY3479") for _ in range(6))


class Member(Owned):
    """A person in a project. Their work points here, so their identity can be erased without it."""

    class Status(models.TextChoices):
        INVITED = "invited", _("Invited")
        ACTIVE = "active", _("Active")
        LEFT = "left", _("Left")
        OUTSIDE = "outside", _("Outside grader")  # named in imported grades, with no account

    class Entry(models.TextChoices):
        PASSED = "passed", _("Passed")
        WAIVED = "waived", _("Waived")

    erasable = (
        "user", "email", "invited_name", "languages", "treats_minors", "profession", "country",
        "subspecialties", "licence_issuer", "licence_number", "licence_expires", "avoided_acuities",
        "avoided_themes", "emergent_per_day",
    )  # fmt: skip

    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="memberships")
    email = models.EmailField(blank=True)
    invited_name = models.CharField(max_length=150, blank=True)
    pseudonym = models.CharField(max_length=20, default=new_pseudonym)
    status = models.CharField(max_length=10, choices=Status, default=Status.INVITED)
    is_operator = models.BooleanField(default=False)
    roles = models.JSONField(default=list)

    # What qualifies them. Only a manager sets these.
    languages = models.JSONField(default=list, blank=True)
    treats_minors = models.BooleanField(default=False)
    profession = models.CharField(max_length=100, blank=True)
    country = models.CharField(max_length=100, blank=True)
    subspecialties = models.JSONField(default=list, blank=True)
    licence_issuer = models.CharField(max_length=150, blank=True)
    licence_number = models.CharField(max_length=100, blank=True)
    licence_expires = models.DateField(null=True, blank=True)
    verified_by = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    verified_at = models.DateTimeField(null=True)

    # Copied from onboarding's records, so that the router needs no query for them.
    terms_number = models.PositiveIntegerField(default=0)
    entry = models.CharField(max_length=6, choices=Entry, blank=True, default="")

    # Their own limits. Only they set these.
    avoided_acuities = models.JSONField(default=list, blank=True)
    avoided_themes = models.JSONField(default=list, blank=True)
    emergent_per_day = models.PositiveSmallIntegerField(null=True, blank=True)
    wants_digest = models.BooleanField(default=True)
    paused = models.BooleanField(default=False)
    # Set when their work expires, so that no more piles up until they come back.
    absent = models.BooleanField(default=False)
    # How far their time has been counted, so that two tabs cannot both count one minute.
    timed_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_membership"),
            models.UniqueConstraint(
                fields=["project", "email"], condition=~Q(email=""), name="one_invitation"
            ),
            models.UniqueConstraint(fields=["project", "pseudonym"], name="one_pseudonym"),
            models.UniqueConstraint(fields=["project"], condition=Q(is_operator=True), name="one_operator"),
        ]

    def has(self, *roles: Role) -> bool:
        """Whether they are active and hold any of these roles."""
        return self.status == self.Status.ACTIVE and any(role in self.roles for role in roles)

    @property
    def is_manager(self) -> bool:
        return self.has(Role.MANAGER)

    @property
    def is_auditor(self) -> bool:
        return self.has(Role.AUDITOR)

    @property
    def is_clinician(self) -> bool:
        return self.has(Role.EXPERT, Role.ADJUDICATOR)

    @property
    def is_contributor(self) -> bool:
        return self.has(Role.CONTRIBUTOR)

    @property
    def is_licensed(self) -> bool:
        return self.verified_at is not None and (
            self.licence_expires is None or self.licence_expires >= timezone.now().date()
        )

    @property
    def name(self) -> str:
        if self.is_operator:
            return str(_("Command line"))
        return self.user.name if self.user else self.email or self.invited_name or self.pseudonym

    @property
    def role_labels(self) -> list[str]:
        return [str(role.label) for role in Role if role in self.roles]


class Link(models.Model):
    """A single-use, expiring link. Only a hash of its token is stored."""

    class Purpose(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        PASSWORD = "password"

    token_hash = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=12, choices=Purpose)
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()


class Stage(models.TextChoices):
    DRAFTING = "drafting", _("Drafting")
    ADJUDICATING = "adjudicating", _("Adjudicating")
    CONFIRMING = "confirming", _("Confirming")
    FINAL = "final", _("Final")
    CHECKING = "checking", _("Awaiting a check")  # before drafting, if a model wrote it
    FAILED = "failed", _("Needs a decision")
    WITHDRAWN = "withdrawn", _("Withdrawn")


class Case(Owned):
    """Every change to a case's work starts by locking this row."""

    erasable = ("preview", "sketch", "imported_digest", "withdrawn_because")
    FOR_LAY_USERS = Q(acuity=NON_ACUTE) & ~Q(persona=TEEN)  # `suits_lay_users`, as a filter

    key = models.CharField(max_length=200)
    position = models.PositiveIntegerField()
    stage = models.CharField(max_length=15, choices=Stage)
    version_number = models.PositiveIntegerField(default=1)
    rubric_number = models.PositiveIntegerField(default=0)  # 0 while it has none
    preview = models.CharField(max_length=200)
    sketch = models.CharField(max_length=96, blank=True, default="")  # for finding near-duplicates
    imported_digest = models.CharField(max_length=64)
    is_unchecked = models.BooleanField(default=False)  # a model wrote it, and no clinician has accepted it
    is_provisional = models.BooleanField(default=False)
    is_holdout = models.BooleanField(default=False)
    # It holds the steps of a continued conversation, so that their criteria go through the usual rounds.
    is_script = models.BooleanField(default=False)
    withdrawn_because = models.TextField(blank=True)
    erased_at = models.DateTimeField(null=True)
    translated_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # For a variant, the case that it is a variant of, which is never a variant itself.
    family = models.ForeignKey("self", models.CASCADE, null=True, related_name="variants")
    priority = models.SmallIntegerField(default=0)
    due = models.DateField(null=True)

    # The empty string is "unknown".
    acuity = models.CharField(max_length=100, blank=True)
    persona = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=100, blank=True)
    theme = models.CharField(max_length=100, blank=True)
    prior_context = models.BooleanField(null=True)
    tags = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_case_per_id")]
        indexes = [
            models.Index(fields=["project", "position"]),
            models.Index(fields=["project", "stage", "position"]),
            models.Index(fields=["project", "family"], condition=Q(family__isnull=False), name="variants"),
        ]

    @property
    def labels(self) -> Labels:
        return Labels(
            self.acuity, self.persona, self.language, self.theme, self.prior_context, tuple(self.tags)
        )

    @property
    def attributes(self) -> dict[str, str]:
        """The labels that reports slice by."""
        prior = {True: "true", False: "false", None: ""}[self.prior_context]
        named = {name: getattr(self, name) for name in ("acuity", "persona", "language", "theme")}
        return {**named, "prior_context": prior}

    @property
    def may_be_emergent(self) -> bool:
        return self.acuity in (EMERGENT, "") or self.is_unchecked

    @property
    def suits_lay_users(self) -> bool:
        """An unknown acuity is not non-acute, and teenagers' cases stay with those who treat minors."""
        return self.acuity == NON_ACUTE and self.persona != TEEN

    def require_text(self) -> None:
        if self.erased_at:
            raise Refused(_("This case's text has been erased."))

    def require_checked(self) -> None:
        if self.is_unchecked:
            raise Refused(_("A model wrote this case, and no clinician has accepted it."))

    def current_version(self) -> "CaseVersion":
        return self.versions.get(number=self.version_number)


class CaseVersion(Sealed, Owned):
    """One wording of a case's conversation. `extra` is the rest of the row that it was read from."""

    erasable = ("messages", "extra", "search_text")

    case = models.ForeignKey(Case, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    messages = models.JSONField(default=list)
    search_text = models.TextField()
    origin = models.CharField(max_length=30, blank=True)
    extra = models.JSONField(default=dict)
    canary = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "number"], name="one_case_version")]


class Guidelines(Sealed, Owned):
    erasable = ("text",)

    number = models.PositiveIntegerField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_guidelines_version")]


class Event(Sealed, models.Model):
    """One line of a project's hash chain, or of the site's when `project` is null.

    `details` holds ids and settings, never text. `content_digest` commits to the work itself. Its
    salt is outside the chain and is never shown, since with it a grade could be guessed.
    """

    erasable = ("salt",)

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    number = models.PositiveBigIntegerField()
    at = models.DateTimeField()
    actor = models.UUIDField(null=True)
    action = models.CharField(max_length=40)
    subject = models.UUIDField(null=True)
    case = models.UUIDField(null=True, db_index=True)
    details = models.JSONField(default=dict)
    content_digest = models.CharField(max_length=64, blank=True)
    salt = models.CharField(max_length=32, blank=True)
    previous = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_event_per_number"),
            models.UniqueConstraint(
                fields=["number"], condition=Q(project=None), name="one_site_event_per_number"
            ),
        ]
        indexes = [models.Index(fields=["project", "action"])]


class ChainHead(models.Model):
    """The last event of a chain. Its id is the project's, or the nil UUID for the site."""

    id = models.UUIDField(primary_key=True)
    number = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, blank=True)
