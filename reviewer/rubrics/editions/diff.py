"""What changed between two versions of a rubric, and between two editions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.translation import gettext as _

from reviewer.projects.models import Case
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import DraftCriterion, Edition, EditionEntry, Outcome, RubricEntry


@dataclass(frozen=True)
class Change:
    """With no `before` it was added, and with no `after` removed."""

    before: RubricEntry | None
    after: RubricEntry | None

    @property
    def label(self) -> str:
        if self.before is None or self.after is None:
            return _("Added") if self.after else _("Removed")
        if self.before.criterion_id != self.after.criterion_id:
            return _("Reworded")
        return _("Reweighted") if self.before.points != self.after.points else _("Moved to another axis")


def rubric_changes(pairs: Sequence[tuple[UUID, UUID]]) -> list[list[Change]]:
    """For each (older, newer) pair of rubrics. A criterion that a review fixed shows as reworded."""
    entries = versions.entries_by_rubric([rubric for pair in pairs for rubric in pair])
    criteria = [entry.criterion_id for _older, newer in pairs for entry in entries[newer]]
    outcomes = list(
        Outcome.objects.filter(criterion__in=criteria).values_list("criterion", "proposal__sources")
    )
    reviewed = DraftCriterion.objects.filter(
        id__in=[id for _criterion, ids in outcomes for id in ids], original__isnull=False
    )
    original_of = {str(id): original for id, original in reviewed.values_list("id", "original")}
    came_from = {c: original_of[id] for c, ids in outcomes for id in ids if original_of.get(id, c) != c}
    found = []
    for older, newer in pairs:
        left = {entry.criterion_id: entry for entry in entries[older]}
        same = {entry.criterion_id: left.pop(entry.criterion_id, None) for entry in entries[newer]}
        changes = []
        for after in entries[newer]:
            before = same[after.criterion_id] or left.pop(
                came_from.get(after.criterion_id, after.criterion_id), None
            )
            if not before or (before.text, before.points, before.axis) != (
                after.text,
                after.points,
                after.axis,
            ):
                changes.append(Change(before, after))
        found.append(changes + [Change(entry, None) for entry in left.values()])
    return found


@dataclass
class CaseChange:
    case: Case
    what: list[str]
    rubrics: tuple[UUID, UUID] | None = None
    changes: list[Change] = field(default_factory=list)


def edition_changes(older: Edition, newer: Edition) -> list[CaseChange]:
    old, new = (
        {e.case_id: e for e in edition.entries.select_related("case", "rubric")} for edition in (older, newer)
    )
    found = []
    for id, entry in sorted((old | new).items(), key=lambda item: item[1].case.position):
        if id not in old or id not in new:
            found.append(CaseChange(entry.case, [_("Added") if id in new else _("Removed")]))
        elif what := _differing(old[id], new[id]):
            rubrics = (old[id].rubric_id, new[id].rubric_id)
            found.append(CaseChange(entry.case, what, rubrics if rubrics[0] != rubrics[1] else None))
    return found


def _differing(old: EditionEntry, new: EditionEntry) -> list[str]:
    checks = {
        _("Conversation changed"): old.rubric.case_version_id != new.rubric.case_version_id,
        _("Rubric changed"): old.rubric.digest != new.rubric.digest,
        _("Labels changed"): old.labels != new.labels,
        _("Family changed"): old.variant_of != new.variant_of,
        _("Became a holdout") if new.is_holdout else _("No longer a holdout"): old.is_holdout
        != new.is_holdout,
    }
    return [label for label, differs in checks.items() if differs]
