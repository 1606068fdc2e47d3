"""Which cases are of one family: an original, and its variants."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from uuid import UUID

from django.db.models import Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import Case


@Prepared
def _variants(project: UUID) -> "QuerySet[Case, tuple[UUID, UUID]]":
    return Case.objects.filter(project=project, family__isnull=False).values_list("id", "family")


def families(project: UUID, joining: Mapping[UUID, UUID] | None = None) -> dict[UUID, set[UUID]]:
    """The whole family of each case that has one, itself included.

    `joining` gives variants an original that is not stored yet.
    """
    originals = {**dict(_variants.all(project)), **(joining or {})}
    found: dict[UUID, set[UUID]] = defaultdict(set)
    for variant, original in originals.items():
        found[original] |= {original, variant}
        found[variant] = found[original]
    return dict(found)


def with_families(project: UUID, cases: Iterable[UUID]) -> set[UUID]:
    known = families(project)
    return {relative for case in cases for relative in known.get(case, [case])}


def family_of(case: UUID) -> QuerySet[Case]:
    """It has at least the case itself."""
    original = Subquery(Case.objects.filter(id=case).values_list(Coalesce("family", "id")))
    return Case.objects.filter(Q(id=original) | Q(family=original))
