"""People's parts in a project, and the links that let them in."""

import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.errors import Refused
from reviewer.projects.models.accounts import User
from reviewer.projects.models.projects import Owned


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

    class ContentNotices(models.TextChoices):
        MORE = "more", _("More often: before every conversation that is not labelled Everyday")
        USUAL = (
            "usual",
            _("As usual: before each emergency, and once a sitting for conversations with no urgency label"),
        )
        FEWER = (
            "fewer",
            _("Less often: once a sitting for emergencies, and once for conversations with no urgency label"),
        )

    erasable = (
        "user", "email", "invited_name", "languages", "treats_minors", "profession", "country",
        "subspecialties", "licence_issuer", "licence_number", "licence_expires", "avoided_acuities",
        "avoided_themes", "emergent_per_day", "content_notices",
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
    content_notices = models.CharField(max_length=5, choices=ContentNotices, default=ContentNotices.USUAL)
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
    def is_erased(self) -> bool:
        """`verified_at` outlasts an erasure, so that a datasheet's count of licences does not change."""
        is_former = self.status in (self.Status.LEFT, self.Status.OUTSIDE)
        return is_former and not (self.user_id or self.email or self.invited_name)

    def require_identity(self) -> None:
        if self.is_erased:
            raise Refused(_("This person's identity has been erased."))

    @property
    def is_licensed(self) -> bool:
        is_current = self.licence_expires is None or self.licence_expires >= timezone.now().date()
        return self.verified_at is not None and is_current and not self.is_erased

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
