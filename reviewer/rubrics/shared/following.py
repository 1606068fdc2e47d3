"""Keeping rubrics in step with the library. A change makes a new version, so no frozen edition moves."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, F, Max, OuterRef, Q
from django.utils.translation import gettext_lazy

from benchmark.formats.records import CriterionRecord
from reviewer.projects.db import bulk
from reviewer.projects.events import EventType
from reviewer.projects.models import Case, CaseVersion, Member, Project, Stage
from reviewer.projects.permissions import lock_cases
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Draft, Rubric, RubricEntry, SharedCriterion
from reviewer.rubrics.shared.library import Library

FOLLOWED = EventType("rubrics.followed", gettext_lazy("Rubrics remade from the shared criteria"))


def has_standing(project: UUID) -> bool:
    return SharedCriterion.objects.filter(project=project).exclude(standing=None).exists()


def has_draft() -> Exists:
    """Of a case, as it is worded now. Only a round may then give it a rubric, or that work would be lost."""
    on_this_wording = Draft.objects.filter(round__case_version__number=OuterRef("version_number"))
    return Exists(on_this_wording.filter(round__case=OuterRef("id")))


def follow_ids(project: UUID, ids: Iterable[UUID], *, by: Member | None) -> None:
    """For a few cases, in a project that may well have nothing to follow."""
    matters = Q(reworded_at__isnull=False) | Q(rules__isnull=False)
    if SharedCriterion.objects.filter(matters, project=project).exists():
        follow(project, list(lock_cases(ids).values()), by=by)


def follow(project: UUID, cases: Sequence[Case], *, by: Member | None, adopting: bool = False) -> int:
    """Remake the rubrics that the library has outdated, and count them. The cases must be locked, or new.

    With `adopting`, imported rubrics take standing criteria too.
    """
    live = [case for case in cases if _is_live(case)]
    if not live:
        return 0
    fills_empty = Project.objects.filter(id=project, standing_alone=True).exists()
    remaker = Remaker(Library(project), fills_empty=fills_empty, adopting=adopting)
    changed = [case for some in bulk.batches(live) for case in remaker.remake(some)]
    if changed:
        FOLLOWED.log(by, project=project, **facts_of(changed))
    return len(changed)


def facts_of(changed: Sequence[Case]) -> dict[str, Any]:
    """For the event."""
    only = changed[0].id if len(changed) == 1 else None
    return {"case": only, "content": [[c.id, c.rubric_number] for c in changed], "count": len(changed)}


def _is_live(case: Case) -> bool:
    """A provisional case's rubric is its results file's, and must go on matching that file."""
    is_aside = case.stage == Stage.WITHDRAWN or case.is_provisional or case.is_unchecked
    return case.is_conversation and not is_aside


class Outdated(NamedTuple):
    """A case, its last rubric with the entries that it `had`, and the criteria that are `due` now."""

    case: Case
    rubric: Rubric | None
    had: Sequence[RubricEntry]
    due: Sequence[CriterionRecord]


class Remaker:
    """With `fills_empty`, a case that has no rubric takes the standing criteria as one."""

    def __init__(self, library: Library, *, fills_empty: bool, adopting: bool = False) -> None:
        self.library, self.fills_empty, self.adopting = library, fills_empty, adopting

    def first_rubric(self, case: Case) -> list[CriterionRecord]:
        """What a new case would be given, if it brings no criteria."""
        return self._due(case, None, [])

    def outdated(self, cases: Sequence[Case]) -> dict[UUID, Outdated]:
        """It only reads, so the library may be one that is not stored yet."""
        cases = [case for case in cases if _is_live(case)]
        rubrics = Rubric.objects.filter(case__in=cases)
        # A case that lost its last reward has no rubric in force, but its own criteria are still in the last.
        on_this_wording = rubrics.filter(case_version__number=F("case__version_number"))
        in_order = (
            on_this_wording.defer("basis").prefetch_related("round", "amends__round").order_by("number")
        )
        last = {rubric.case_id: rubric for rubric in in_order}
        entries = versions.entries_by_rubric([rubric.id for rubric in last.values()])
        bare = [case.id for case in cases if case.id not in last]
        drafted = set(Case.objects.filter(has_draft(), id__in=bare).values_list("id", flat=True))
        outdated = {}
        for case in (case for case in cases if case.id not in drafted):
            rubric = last.get(case.id)
            had = entries[rubric.id] if rubric else []
            records = self._due(case, rubric, had)
            if _outline(records) != _stored_outline(had if case.rubric_number else []):
                outdated[case.id] = Outdated(case, rubric, had, records)
        return outdated

    def remake(self, cases: Sequence[Case]) -> list[Case]:
        """Return those that changed."""
        outdated = self.outdated(cases)
        numbers = dict(Rubric.objects.filter(case__in=outdated).values_list("case").annotate(Max("number")))
        wordings = CaseVersion.objects.filter(case__in=outdated, number=F("case__version_number"))
        rows = versions.NewRows()
        for version in wordings.only("case", "messages"):
            case, rubric, had, records = outdated[version.case_id]
            case.rubric_number = numbers.get(case.id, 0) + 1 if records else 0
            if case.stage in (Stage.FINAL, Stage.FAILED):  # else a round is under way, and sets the stage
                case.stage = Stage.FINAL if records else Stage.FAILED
            if records:
                rows.add_rubric(case, version, records, earlier=had, **self._origin(rubric, had))
        rows.save()
        changed = [one.case for one in outdated.values()]
        for number, stage in {(case.rubric_number, case.stage) for case in changed}:
            alike = [case.id for case in changed if (case.rubric_number, case.stage) == (number, stage)]
            Case.objects.filter(id__in=alike).update(rubric_number=number, stage=stage)
        return changed

    def _takes_standing(self, rubric: Rubric | None) -> bool:
        return (self.adopting or rubric.takes_standing) if rubric else self.fills_empty

    def _due(self, case: Case, rubric: Rubric | None, had: Sequence[RubricEntry]) -> list[CriterionRecord]:
        """What its rubric should be. With no reward its score would be undefined, so it then has none."""
        own = versions.as_records(entry for entry in had if entry.is_own)
        imported_at = (rubric.amends or rubric).created_at if rubric and not rubric.own_round else None
        records = self.library.in_current_words(own, imported_at)
        if not self._takes_standing(rubric):
            return records
        records = self.library.with_standing(records, case, rubric.left_out if rubric else ())
        return records if any(record.points > 0 for record in records) else []

    def _origin(self, rubric: Rubric | None, had: Sequence[RubricEntry]) -> dict[str, object]:
        if rubric is None:
            return {"follows_standing": True}
        has_own_origin = rubric.round_id or any(entry.is_own for entry in had)
        return {
            "follows_standing": self._takes_standing(rubric),
            "amends_id": rubric.amends_id or (rubric.id if has_own_origin else None),
            "left_out": rubric.left_out,
            "is_two_person": rubric.own_are_two_person,
        }


def _outline(records: Iterable[CriterionRecord]) -> list[tuple[object, ...]]:
    return [(r.text.strip(), r.points, r.axis, *versions.standing_of(r)) for r in records]


def _stored_outline(entries: Iterable[RubricEntry]) -> list[tuple[object, ...]]:
    return [(e.text.strip(), e.points, e.axis, e.standing_id, e.is_own) for e in entries]
