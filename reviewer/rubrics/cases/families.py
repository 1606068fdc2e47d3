"""Putting loaded cases in the families that their file names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.formats.records import CaseRecord
from reviewer.projects import families
from reviewer.projects.db import bulk
from reviewer.projects.models import Case, Project


@dataclass(frozen=True)
class Relations:
    """`originals` has the key of the original of each case that joins a family, by that case's key."""

    originals: Mapping[str, str] = field(default_factory=dict)
    ids: Mapping[str, UUID] = field(default_factory=dict)
    notices: Sequence[str] = ()

    @property
    def joining(self) -> dict[UUID, UUID]:
        return {self.ids[variant]: self.ids[original] for variant, original in self.originals.items()}

    def give_to(self, coming: Sequence[Case], project: UUID) -> None:
        """Before they are stored. Whatever joins a holdout's family is a holdout."""
        if not self.originals:
            return
        joining, held_out = self.joining, _held_out(project)
        held_out |= {joining[variant] for variant in held_out & joining.keys()}
        for case in coming:
            case.family_id = joining.get(case.id, case.family_id)
            case.is_holdout |= not held_out.isdisjoint((case.id, case.family_id))

    def store(self, project: UUID, *, apart_from: Collection[UUID]) -> None:
        """For the cases that were here before. A holdout's relatives become holdouts."""
        if not self.originals:
            return
        variants = [(id, original) for id, original in self.joining.items() if id not in apart_from]
        bulk.update_all([bulk.new(Case, id=id, family_id=original) for id, original in variants], "family")
        held_out = _held_out(project)
        for relatives in bulk.batches(sorted(families.with_families(project, held_out) - held_out)):
            Case.objects.filter(id__in=relatives).update(is_holdout=True)


def _held_out(project: UUID) -> set[UUID]:
    holdouts = Case.objects.conversations().filter(project=project, is_holdout=True)
    return set(holdouts.values_list("id", flat=True))


def relate(
    project: Project, records: Sequence[CaseRecord], fresh: Sequence[Case], problems: list[str]
) -> Relations:
    """A variant of a variant joins the same family.

    Only a `fresh` case can become a variant: the blind work that was done on any other took no account of its
    relatives.
    """
    named = {record.id: record for record in records if record.variant_of not in ("", record.id)}
    if not named:
        return Relations()
    rows = list(Case.objects.conversations().filter(project=project).values_list("key", "id", "family__key"))
    new = {case.key: case.id for case in fresh}
    ids, before = {row[0]: row[1] for row in rows} | new, {row[0]: row[2] for row in rows if row[2]}
    links, substitutes = dict(before), dict[str, str]()
    for key, record in named.items():
        original = (
            record.variant_of if record.variant_of in ids else substitutes.setdefault(record.variant_of, key)
        )
        if original != key:
            links[key] = original

    roots = _roots(links, problems)
    originals = {key: root for key, root in roots.items() if root != before.get(key)}
    message = _("%(place)s: case %(id)s is already here, and is not a variant of %(original)s.")
    problems += [
        message % {"place": named[key].place, "id": key, "original": named[key].variant_of}
        for key in originals
        if key in named and key not in new
    ]
    notice = _("There is no case %(original)s here, so %(id)s is taken as the original of its variants.")
    notices = [notice % {"original": original, "id": key} for original, key in substitutes.items()]
    return Relations(originals, ids, notices[:10]) if originals else Relations()


def _roots(links: Mapping[str, str], problems: list[str]) -> dict[str, str]:
    """Where each chain of links ends. Each circle is one problem."""
    roots, circling = {}, set[str]()
    for start in links:
        path = [start]
        while path[-1] in links and links[path[-1]] not in path:
            path.append(links[path[-1]])
        if path[-1] not in links:
            roots[start] = path[-1]
            continue
        if circling.isdisjoint(path):
            one = links[path[-1]]
            message = _(
                "Cases %(one)s and %(other)s are variants of each other. Empty “variant_of” for the one"
                " that is the original."
            )
            problems.append(message % {"one": one, "other": links[one]})
        circling.update(path)
    return roots
