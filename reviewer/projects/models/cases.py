"""Cases, and each wording of their conversations."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from benchmark.formats.records import Labels
from reviewer.projects.errors import Refused
from reviewer.projects.models.case_kinds import CASE_KINDS, CONVERSATION, CaseKind
from reviewer.projects.models.projects import Owned, Sealed

EMERGENT = "emergent"
NON_ACUTE = "non_acute"
TEEN = "teen"
# For rows that belong to a case.
OF_CONVERSATION = Q(case__is_script=False, case__is_standing_set=False)
OF_A_STUDYS_CASE = Q(case__is_script=True)


class Stage(models.TextChoices):
    DRAFTING = "drafting", _("Drafting")
    ADJUDICATING = "adjudicating", _("Adjudicating")
    CONFIRMING = "confirming", _("Confirming")
    FINAL = "final", _("Final")
    CHECKING = "checking", _("Awaiting a check")  # before drafting, if a model wrote it
    FAILED = "failed", _("Needs a decision")
    WITHDRAWN = "withdrawn", _("Withdrawn")


class Cases(models.QuerySet["Case"]):
    def conversations(self) -> Self:
        """Without the other kinds of case, which no list, edition or export holds."""
        return self.filter(Case.IS_CONVERSATION)

    def other_kinds(self) -> Self:
        return self.exclude(Case.IS_CONVERSATION)


class Case(Owned):
    """Every change to a case's work starts by locking this row."""

    erasable = ("preview", "sketch", "imported_digest", "withdrawn_because")
    FOR_LAY_USERS = Q(acuity=NON_ACUTE) & ~Q(persona=TEEN)  # `suits_lay_users`, as a filter
    IS_CONVERSATION = Q(is_script=False, is_standing_set=False)
    # What `kind` reads, for a query that loads only some fields.
    KIND_FIELDS = ("is_script", "is_standing_set")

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
    # Other code asks for `kind`.
    is_script = models.BooleanField(default=False)
    is_standing_set = models.BooleanField(default=False)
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

    objects = Cases.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_case_per_id")]
        indexes = [
            models.Index(fields=["project", "position"]),
            models.Index(fields=["project", "stage", "position"]),
            models.Index(fields=["project", "family"], condition=Q(family__isnull=False), name="variants"),
        ]

    @property
    def kind(self) -> CaseKind:
        if self.is_standing_set:
            return CASE_KINDS["standing"]
        return CASE_KINDS["script"] if self.is_script else CONVERSATION

    @property
    def is_conversation(self) -> bool:
        return not (self.is_script or self.is_standing_set)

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
        return (self.acuity in (EMERGENT, "") or self.is_unchecked) and not self.is_standing_set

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
