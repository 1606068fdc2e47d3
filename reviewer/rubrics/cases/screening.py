"""Flags on a project's cases: near-duplicates, and what looks like personal details."""

from collections.abc import Mapping, Sequence
from uuid import UUID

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


def lookalikes(
    project: UUID, coming: Sequence[Case] = (), originals: Mapping[str, str] | None = None
) -> dict[str, str]:
    """By their keys, each case that is like an earlier one, and that one. Withdrawn cases do not count.

    `coming` cases, and the `originals` of new variants, count as if they were stored.
    """
    cases = Case.objects.conversations().filter(project=project).exclude(stage=Stage.WITHDRAWN)
    columns = ("key", "position", "sketch", Coalesce("family__key", "key"))
    rows = bulk.raw_rows(cases.order_by("position", "id").values_list(*columns))
    sketches = {key: (position, sketch) for key, position, sketch, _family in rows}
    sketches |= {case.key: (case.position, case.sketch) for case in coming if case.stage != Stage.WITHDRAWN}
    family = {**{row[0]: row[3] for row in rows}, **(originals or {})}
    keys = sorted((key for key in sketches if sketches[key][1]), key=lambda key: sketches[key][0])
    found = near_duplicates([sketches[key][1] for key in keys], [family.get(key, key) for key in keys])
    return {keys[later]: keys[earlier] for later, earlier in found.items()}


def _listed(items: Sequence[str], count: int) -> str:
    more = [_("and %(n)d more") % {"n": count - len(items)}] if count > len(items) else []
    return "; ".join([*items, *more])


def notices(records: Sequence[CaseRecord], alike: Mapping[str, str]) -> list[str]:
    """`alike` comes from `lookalikes`. Notices reach logs, so they never repeat a detail."""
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
    if pairs := [pair for pair in alike.items() if places.keys() & pair]:
        notice = ngettext(
            "%(n)d case is worded almost like another: %(cases)s. A repeat counts twice in a score.",
            "%(n)d cases are worded almost like others: %(cases)s. A repeat counts twice in a score.",
            len(pairs),
        )
        items = [_("%(one)s, like %(other)s") % {"one": name(a), "other": name(b)} for a, b in pairs[:NAMED]]
        found.append(notice % {"n": len(pairs), "cases": _listed(items, len(pairs))})
    return found
