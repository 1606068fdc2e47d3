"""What someone asks to export, and what they would be given."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from reviewer.audits.models import Audit
from reviewer.projects.db.bulk import batches
from reviewer.projects.models import Member
from reviewer.rubrics.models import Edition
from reviewer.runs.models import Judge, Run
from reviewer.work import blinding

T = TypeVar("T")
Row = Mapping[str, Any]
BATCH = 200


@dataclass(frozen=True)
class Wanted:
    """With no run, judge or audit, all of them."""

    what: str
    format: str
    edition: Edition | None = None
    run: Run | None = None
    judge: Judge | None = None
    audit: Audit | None = None
    holdouts: bool = False
    names: bool = False


@dataclass
class Plan:
    """Only ids are held. `rows` and `lines` are lazy, and nothing may read them until `sights` are shown.

    `lines` are a JSONL form that is richer than the table. `audits` are those whose findings it tells.
    """

    rows: Iterable[Row]
    sights: list[blinding.Sight] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    lines: Iterable[bytes] | None = None
    audits: Sequence[Audit] = ()
    log: Callable[[], None] | None = None


def in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return batches(items, BATCH)


def people(wanted: Wanted, by: Member) -> dict[UUID, str]:
    members = Member.objects.filter(project=by.project_id).select_related("user")
    return {m.id: m.name if wanted.names or m.is_operator else m.pseudonym for m in members}


def without_private(
    rows: "QuerySet[Any]", wanted: Wanted, by: Member, case: str = "case"
) -> "tuple[QuerySet[Any], list[str]]":
    """Rows that are neither on a case where the member has a blind part, nor on a holdout not asked for."""
    notices, hidden = [], {f"{case}__in": blinding.hidden_cases(by)}
    if rows.filter(**hidden).exists():
        notices.append(_("Cases on which you have unfinished work are left out."))
    rows = rows.exclude(**hidden)
    if not wanted.holdouts:
        private = rows.filter(**{f"{case}__is_holdout": True})
        if count := private.order_by().values(case).distinct().count():
            notices.append(_("Private holdouts left out: %(n)d.") % {"n": count})
        rows = rows.filter(**{f"{case}__is_holdout": False})
    return rows, notices
