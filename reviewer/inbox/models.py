from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Self
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils import timezone

from benchmark.digests import digest
from benchmark.formats.records import Json, turns
from benchmark.logs import redaction
from benchmark.logs.turns import reply_to
from reviewer.projects.models import Case, Member, Owned, Project, Stage

DEFAULT_DAYS, MAX_DAYS = 30, 365


def fingerprints(project: UUID, messages: Sequence[Json]) -> list[str]:
    """For each message, a hash of what was said up to it. It is the same if the log is loaded again.

    The chatbot's prompt is no part of it, since one export may have that and another not.
    """

    def extended(so_far: str, message: Json) -> str:
        is_said = message["role"] in ("user", "assistant")
        return digest([so_far, *turns([message])]) if is_said else so_far

    return list(accumulate(messages, extended, initial=str(project)))[1:]


class Sessions(models.QuerySet["Session"]):
    def unused(self) -> Self:
        """Withdrawing a case frees its session, so that a wrong turn can be put right."""
        return self.filter(Q(case=None) | Q(case__stage=Stage.WITHDRAWN))

    def shortlist(self) -> Self:
        return self.unused().filter(is_shortlisted=True).order_by("number")


class Session(Owned):
    """`turn` is the place in `messages` of the one to test.

    `replaced` and `kept` hold the keys of the details that someone has decided on, and `names` what they
    added by hand. `source_id`, `columns` and `identifiers` are the log's own, and never leave the inbox.
    """

    is_archived = False

    number = models.PositiveIntegerField()
    source_id = models.CharField(max_length=200, blank=True)
    messages = models.JSONField()
    columns = models.JSONField(default=dict)
    identifiers = models.JSONField(default=list)
    search_text = models.TextField()
    lot = models.CharField(max_length=64)  # what a sample is drawn by, whatever the order of loading
    loaded_at = models.DateTimeField(default=timezone.now)

    turn = models.PositiveIntegerField()
    labels = models.JSONField(default=dict)
    is_shortlisted = models.BooleanField(default=False)
    omits_background = models.BooleanField(default=False)  # what the chatbot was told, such as its prompt
    names = models.JSONField(default=list)
    replaced = models.JSONField(default=list)
    kept = models.JSONField(default=list)
    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+")

    objects = Sessions.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_session_per_number")]

    @property
    def is_used(self) -> bool:
        return self.case is not None and self.case.stage != Stage.WITHDRAWN

    @cached_property
    def fingerprints(self) -> list[str]:
        return fingerprints(self.project_id, self.messages)

    def source_at(self, turn: int) -> str:
        """The `source` of the origin of a case from this message."""
        return Origin.source_of(self.source_id or self.lot, self.fingerprints[turn])

    @property
    def background_places(self) -> list[int]:
        return [p for p in range(self.turn) if self.messages[p]["role"] not in ("user", "assistant")]

    @property
    def case_places(self) -> list[int]:
        """Of the messages that its case would hold."""
        left_out = self.background_places if self.omits_background else []
        return [place for place in range(self.turn + 1) if place not in left_out]

    def details_in_case(self, marked: Sequence[Sequence[redaction.Piece]]) -> set[str]:
        """Their keys. `marked` is what the method of that name returned."""
        return {piece.key for place in self.case_places for piece in marked[place] if piece.key}

    @property
    def reply_places(self) -> list[int]:
        reply = [id(message) for message in reply_to(self.messages, self.turn)]
        return [place for place, message in enumerate(self.messages) if id(message) in reply]

    def marked(self) -> list[list[redaction.Piece]]:
        """The whole session is searched, since a later message may show that an earlier word is a name."""
        # A session's id may be a plain word, or a small number, that the conversation uses in its own right.
        is_code = any(map(str.isdigit, self.source_id)) and (
            len(self.source_id) > 5 or not self.source_id.isdigit()
        )
        identifiers = filter(redaction.is_distinctive, [*self.identifiers, *[self.source_id] * is_code])
        return redaction.marked(self.messages, [*self.names, *identifiers])

    @property
    def state(self) -> str:
        """Changes with whatever could let more text out than a page showed."""
        return digest([self.turn, self.omits_background, sorted(self.kept)])[:16]


class Sight(models.Model):
    """A member was shown the chatbot's reply to the conversation with this fingerprint.

    It becomes an exposure if that conversation becomes a case. It outlasts the session, or emptying the inbox
    and loading the log again would make them blind once more.
    """

    is_archived = False
    is_personal_data = True

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "fingerprint", "member"], name="one_sight")]


class Origin(models.Model):
    """The case that a logged conversation became.

    `source` hashes the fingerprint with the session's id, or with its `lot` if the log gives it none.
    """

    is_archived = False

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64)
    source = models.CharField(max_length=64)

    class Meta:
        indexes = [models.Index(fields=["project", "fingerprint"])]

    @staticmethod
    def source_of(source_id: str, fingerprint: str) -> str:
        return digest([source_id, fingerprint])


class Period(models.Model):
    """How long a project's sessions are kept, if not `DEFAULT_DAYS`."""

    is_archived = False

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    days = models.PositiveSmallIntegerField()
