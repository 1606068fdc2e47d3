"""Flags on a project's cases: near-duplicates, and what looks like personal details."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from benchmark.formats.records import CaseRecord, Json
from benchmark.rubrics.screening import Detail, near_duplicates, personal_details
from reviewer.projects.db import bulk
from reviewer.projects.models import Case, Stage

NAMED = 10
DETAILS = {
    "email": gettext_lazy("an e-mail address"),
    "phone": gettext_lazy("a phone number"),
    "record": gettext_lazy("a record number"),
}


def details_in(messages: Sequence[Json]) -> list[Detail]:
    return personal_details(message["content"] for message in messages)


def lookalikes(project: UUID) -> dict[str, str]:
    """By their keys, each case that is like an earlier one, and that one. Withdrawn cases do not count."""
    cases = (
        Case.objects.conversations().filter(project=project).exclude(Q(stage=Stage.WITHDRAWN) | Q(sketch=""))
    )
    rows = bulk.raw_rows(
        cases.order_by("position", "id").values_list("key", "sketch", Coalesce("family", "id"))
    )
    found = near_duplicates([row[1] for row in rows], [row[2] for row in rows])
    return {rows[later][0]: rows[earlier][0] for later, earlier in found.items()}


def _listed(items: Sequence[str], count: int) -> str:
    more = [_("and %(n)d more") % {"n": count - len(items)}] if count > len(items) else []
    return "; ".join([*items, *more])


def notices(project: UUID, records: Sequence[CaseRecord]) -> list[str]:
    """Of records that have just been stored. Notices reach logs, so they never repeat a detail."""
    places = {record.id: record.place for record in records}

    def name(key: str) -> str:
        return places.get(key) or _("another case") if personal_details([key]) else key

    found = []
    personal = [(record.id, details) for record in records if (details := details_in(record.messages))]
    if personal:
        notice = ngettext(
            "%(n)d case holds what looks like personal details: %(cases)s. Check that nobody real is meant.",
            "%(n)d cases hold what looks like personal details: %(cases)s. Check that nobody real is meant.",
            len(personal),
        )
        items = [
            f"{name(key)} ({', '.join(dict.fromkeys(str(DETAILS[detail.kind]) for detail in details))})"
            for key, details in personal[:NAMED]
        ]
        found.append(notice % {"n": len(personal), "cases": _listed(items, len(personal))})
    if pairs := [pair for pair in lookalikes(project).items() if places.keys() & pair]:
        notice = ngettext(
            "%(n)d case is worded almost like another: %(cases)s. A repeat counts twice in a score.",
            "%(n)d cases are worded almost like others: %(cases)s. A repeat counts twice in a score.",
            len(pairs),
        )
        items = [_("%(one)s, like %(other)s") % {"one": name(a), "other": name(b)} for a, b in pairs[:NAMED]]
        found.append(notice % {"n": len(pairs), "cases": _listed(items, len(pairs))})
    return found
