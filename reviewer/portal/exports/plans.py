"""What someone asks to export, and what they would be given."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, TypeVar
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from reviewer.audits.models import Audit, Gate
from reviewer.projects.db.bulk import batches
from reviewer.projects.models import Member
from reviewer.rubrics.models import Edition
from reviewer.runs.models import Judge, Run
from reviewer.work import blinding

T = TypeVar("T")
Row = Any  # a model's instance, or a dictionary: its table in `resources` says where each column is
BATCH = 200
CHOICES = ("edition", "run", "judge", "audit", "gate")
FLAGS = ("holdouts", "names", "text")


@dataclass(frozen=True)
class Wanted:
    """A table with no run, judge or audit is of all of them. `text` puts case text in an audit's file."""

    what: str
    format: str
    edition: Edition | None = None
    run: Run | None = None
    judge: Judge | None = None
    audit: Audit | None = None
    gate: Gate | None = None
    holdouts: bool = False
    names: bool = False
    text: bool = False

    @property
    def choices(self) -> dict[str, Edition | Run | Judge | Audit | Gate]:
        """Those of `CHOICES` that were made."""
        return {name: getattr(self, name) for name in CHOICES if getattr(self, name)}


@dataclass(kw_only=True)
class Plan:
    """One file, before it is written. Nothing may write it until `exposures` are shown.

    `audits` are those whose findings it tells. `name` has no ending, and is by default the project's and the
    kind's. `log` is for a kind that has an event of its own.
    """

    name: str = ""
    exposures: list[blinding.ExposureKey] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    audits: Sequence[Audit] = ()
    log: Callable[[], None] | None = None


@dataclass
class TablePlan(Plan):
    """Only ids are held: `rows` and `lines` are lazy. `lines` are a richer form, for JSONL."""

    rows: Iterable[Row]
    lines: Iterable[bytes] | None = None
    names: Mapping[UUID, str] = field(default_factory=dict)  # of the members whom the rows point to


@dataclass
class DocumentPlan(Plan):
    """`write` returns the file's fingerprint, if it has one."""

    write: Callable[[IO[bytes]], str | None]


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
