"""The label that goes wherever rubrics that only two clinicians agreed are used."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from benchmark.formats.records import TWO_PERSON, Labels
from benchmark.rubrics.consensus import TWO_PERSON_LABEL
from reviewer.rubrics.models import Rubric


def tagged(labels: Labels) -> Labels:
    """For a file, since the benchmarks' formats have no place for a fact about a rubric."""
    return replace(labels, tags=(*untagged(labels).tags, TWO_PERSON))


def untagged(labels: Labels) -> Labels:
    """For a case. The label belongs to one version of its rubric."""
    return replace(labels, tags=tuple(tag for tag in labels.tags if tag != TWO_PERSON))


def label() -> str:
    return _("Two clinicians, no third-party adjudication")


@dataclass(frozen=True)
class Share:
    """How many of the rubrics that something rests on were agreed by two."""

    count: int
    total: int

    @property
    def cautions(self) -> list[str]:
        if not self.count:
            return []
        if self.count == self.total:
            return [_("%(label)s: every rubric here was agreed that way.") % {"label": label()}]
        some = _("%(label)s: %(n)d of the %(all)d rubrics here.")
        return [some % {"label": label(), "n": self.count, "all": self.total}]

    def as_json(self) -> dict[str, Any] | None:
        return {"label": TWO_PERSON_LABEL, "rubrics": self.count, "of": self.total} if self.count else None


def share_of(rubrics: QuerySet[Rubric]) -> Share:
    return Share(**rubrics.aggregate(count=Count("id", filter=Q(is_two_person=True)), total=Count("id")))


def ids_in(project: UUID) -> set[UUID]:
    return set(Rubric.objects.filter(project=project, is_two_person=True).values_list("id", flat=True))


def cautions_on(project: UUID, rubrics: Iterable[UUID]) -> list[str]:
    """For rubrics that the caller has read already. They are not gone through if the project has no such."""
    if not (two_person := ids_in(project)):
        return []
    used = set(rubrics)
    return Share(len(used & two_person), len(used)).cautions
