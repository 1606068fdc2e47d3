"""Putting loaded cases in the families that their file names."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils.translation import gettext as _

from benchmark.formats.records import CaseRecord
from reviewer.projects import families
from reviewer.projects.db.bulk import batches
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Project


def relate(project: Project, records: Sequence[CaseRecord], fresh: Sequence[CaseRecord]) -> list[str]:
    """With the project locked, once the `fresh` among the records are stored. Returns notices.

    A variant of a variant joins the same family. Only a fresh case can become a variant: the blind work that
    was done on any other took no account of its relatives.
    """
    named = {record.id: record for record in records if record.variant_of not in ("", record.id)}
    if not named:
        return []
    cases = Case.objects.conversations().filter(project=project)
    rows = list(cases.values_list("key", "id", "family__key", "is_holdout"))
    ids, before = {row[0]: row[1] for row in rows}, {row[0]: row[2] for row in rows if row[2]}
    links, substitutes = dict(before), dict[str, str]()
    for key, record in named.items():
        original = (
            record.variant_of if record.variant_of in ids else substitutes.setdefault(record.variant_of, key)
        )
        if original != key:
            links[key] = original

    def original_of(key: str) -> str:
        path = [key]
        while key in links:
            if (key := links[key]) in path:
                message = _("Cases %(one)s and %(other)s are variants of each other. Empty one's variant_of.")
                raise Refused(message % {"one": key, "other": links[key]})
            path.append(key)
        return key

    moved, new = defaultdict(list), {record.id for record in fresh}
    for key in (key for key in links if original_of(key) != before.get(key)):
        if key in named and key not in new:
            message = _("%(place)s: case %(id)s is already here, and is no variant of %(original)s.")
            raise Refused(message % {"place": named[key].place, "id": key, "original": named[key].variant_of})
        moved[original_of(key)].append(ids[key])
    if not moved:
        return []
    for original, variants in moved.items():
        Case.objects.filter(id__in=variants).update(family=ids[original])
    held_out = {row[1] for row in rows if row[3]}
    for some in batches(sorted(families.with_families(project.id, held_out) - held_out)):
        Case.objects.filter(id__in=some).update(is_holdout=True)
    notice = _("There is no case %(original)s here, so %(id)s stands as the original of its variants.")
    return [notice % {"original": original, "id": key} for original, key in substitutes.items()][:10]
