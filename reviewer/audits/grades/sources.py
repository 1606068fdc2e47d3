"""Regrading work whose subject is no audit's selection: control items, which a higher app plants.

They pass through the same screens and files as unsaved selections and gradings. Since none is ever stored as
one, no figure can count them. Their source is asked only about a subject that was not found here.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol
from uuid import UUID

from django.db.models import QuerySet

from reviewer.audits.models import Audit, Grade, Grading, Selection
from reviewer.projects.models import Member
from reviewer.work.models import Assignment, Slot


@dataclass(frozen=True)
class Record:
    grading: Grading
    grades: Sequence[Grade]
    is_superseded: bool


class Source(Protocol):
    def selections(self, subjects: Collection[UUID]) -> list[Selection]:
        """Of those subjects that are stand-ins. Each has the subject's id, and so has its answer."""

    def records(self, assignments: QuerySet[Assignment]) -> list[Record]:
        """Of those that are submitted stand-ins."""

    def store(self, grading: Grading, grades: Sequence[Grade]) -> None:
        """Keep what would have been these rows."""

    def slots(self, project: UUID, audit: Audit | None = None) -> QuerySet[Slot]: ...

    def offered(self, audit: Audit) -> None:
        """The audit has asked for more grades."""


_sources: list[Source] = []


def register(source: Source) -> None:
    _sources.append(source)


def source() -> Source:
    return _sources[0]


def is_stand_in(selection: Selection) -> bool:
    return selection.id == selection.answer_id


def selection(subject: UUID) -> Selection:
    return source().selections([subject])[0]


def opened(project: UUID, member: Member | None = None) -> list[Selection]:
    """Those that can be on a worksheet."""
    taken = Assignment.objects.filter(slot__in=source().slots(project), opened_at__isnull=False)
    taken = taken.filter(member=member) if member else taken
    return source().selections(set(taken.values_list("slot__subject", flat=True)))
