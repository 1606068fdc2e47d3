"""What a case is. It is a conversation, unless an app or a study declares another kind."""

from collections.abc import Sequence
from typing import ClassVar
from uuid import UUID

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from benchmark.formats.records import Json
from reviewer.projects.models.projects import Feature, Project

CASE_KINDS: dict[str, "CaseKind"] = {}


class CaseKind:
    """A conversation for a model to answer. Other kinds are cases only so that rounds agree their rubrics."""

    key: ClassVar[str] = "conversation"
    feature: ClassVar[Feature | None] = None  # while it is off, nobody is given work on such a case

    list_route: ClassVar[str] = "cases"
    list_label: ClassVar[StrOrPromise] = _("Cases")
    edit_route: ClassVar[str] = "edit_conversation"
    edit_label: ClassVar[StrOrPromise] = _("Change the conversation")
    drafting_lead: ClassVar[StrOrPromise] = _(
        "What would make the next answer good, and what would make it harmful? A colleague is writing too;"
        " neither of you sees the other's work."
    )
    reviewing_lead: ClassVar[StrOrPromise] = _(
        "Keep, fix or drop each criterion, and add what is missing. A colleague is doing the same; neither of"
        " you sees the other's work."
    )
    needs_reward: ClassVar[bool] = True  # answers are scored on its rubric, as a share of the positive points

    # Refusals. An empty one allows the thing.
    why_not_reworded: ClassVar[StrOrPromise] = ""
    why_not_answered: ClassVar[StrOrPromise] = ""  # it may use %(id)s

    # For a kind whose messages have a role of their own, which is then its `key`.
    messages_template: ClassVar[str] = ""
    workbook_speaker: ClassVar[StrOrPromise] = ""
    workbook_preface: ClassVar[tuple[StrOrPromise, StrOrPromise] | None] = None

    def __init__(self) -> None:
        CASE_KINDS[self.key] = self

    def round_ended(self, project: UUID, round: UUID) -> None:
        """Called, with the case locked, once the retention rule has decided a round."""


CONVERSATION = CaseKind()


def other_kinds_are_on(project: Project) -> bool:
    return any(kind.feature and project.uses(kind.feature) for kind in CASE_KINDS.values())


def kind_of_messages(messages: Sequence[Json]) -> CaseKind:
    """For a screen or a workbook that has the messages alone."""
    return CASE_KINDS.get(messages[0]["role"], CONVERSATION) if messages else CONVERSATION
