"""What changed between two versions of a rubric, and between two editions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import product
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.rubrics import diff
from reviewer.projects.models import Case
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import DraftCriterion, Edition, EditionEntry, Outcome, RubricEntry
from reviewer.rubrics.reports import two_person

ALIKE = 0.6  # the share of their words that two criteria must have in common, to be shown as one reworded


@dataclass(frozen=True)
class Change:
    """With no `before` it was added, and with no `after` removed."""

    before: RubricEntry | None
    after: RubricEntry | None

    @property
    def label(self) -> str:
        if self.before is None or self.after is None:
            return _("Added") if self.after else _("Removed")
        is_reweighted = self.before.points != self.after.points
        if self.before.text != self.after.text:
            return _("Reworded, with other points") if is_reweighted else _("Reworded")
        return _("Points changed") if is_reweighted else _("Moved to another aspect of care")

    @property
    def pieces(self) -> list[diff.Piece]:
        return diff.pieces(self.before.text if self.before else "", self.after.text if self.after else "")


def rubric_changes(pairs: Sequence[tuple[UUID, UUID]]) -> list[list[Change]]:
    """For each (older, newer) pair of rubrics.

    A criterion shows as reworded if a review fixed it, or else if its wording is nearly an old one's.
    """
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
        was = {e.criterion_id: left.pop(e.criterion_id) for e in entries[newer] if e.criterion_id in left}
        for new in (entry.criterion_id for entry in entries[newer]):
            if new not in was and came_from.get(new) in left:
                was[new] = left.pop(came_from[new])
        unmatched = [entry for entry in entries[newer] if entry.criterion_id not in was]
        for old, new in _alike(list(left.values()), unmatched):
            if old in left and new not in was:
                was[new] = left.pop(old)
        changes = [
            Change(was.get(after.criterion_id), after)
            for after in entries[newer]
            if after.criterion_id not in was or _content(was[after.criterion_id]) != _content(after)
        ]
        found.append(changes + [Change(entry, None) for entry in left.values()])
    return found


def _content(entry: RubricEntry) -> tuple[str, int, str]:
    return entry.text, entry.points, entry.axis


def _alike(removed: Sequence[RubricEntry], added: Sequence[RubricEntry]) -> list[tuple[UUID, UUID]]:
    """Pairs of criteria with the same sign and nearly the same words, the most alike first."""
    words = {
        entry.criterion_id: [word.strip().casefold() for word in diff.words(entry.text)]
        for entry in (*removed, *added)
    }
    likeness = {}
    for old, new in product(removed, added):
        if (old.points > 0) == (new.points > 0):
            matcher = SequenceMatcher(None, words[old.criterion_id], words[new.criterion_id], autojunk=False)
            if matcher.quick_ratio() >= ALIKE and matcher.ratio() >= ALIKE:
                likeness[old.criterion_id, new.criterion_id] = matcher.ratio()
    return sorted(likeness, key=lambda pair: -likeness[pair])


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
    agreed_by = (
        two_person.label() if new.rubric.is_two_person else _("No longer agreed by only two clinicians")
    )
    checks = {
        _("Conversation changed"): old.rubric.case_version_id != new.rubric.case_version_id,
        _("Rubric changed"): old.rubric.digest != new.rubric.digest,
        agreed_by: old.rubric.is_two_person != new.rubric.is_two_person,
        _("Labels changed"): old.labels != new.labels,
        _("Family changed"): old.variant_of != new.variant_of,
        _("Became a holdout") if new.is_holdout else _("No longer a holdout"): old.is_holdout
        != new.is_holdout,
    }
    return [label for label, differs in checks.items() if differs]
