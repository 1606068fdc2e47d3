"""The cases and rubrics that some runs are pinned to, and so the answers that each should have."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import Any
from uuid import UUID

from benchmark.scores.scoring import JudgedAnswer
from reviewer.projects.db.bulk import as_uuid, raw_rows
from reviewer.projects.models import Case
from reviewer.rubrics.models import EditionEntry, RubricEntry
from reviewer.runs.models import Run


def _planned_edition(run: Run) -> UUID:
    return UUID(run.plan["edition"]) if "edition" in run.plan else run.edition_id


def usual_count(cases_with: Mapping[int, int]) -> int:
    """The commonest number of answers to a case. Of two as common the larger, so that doubt shows."""
    return max(cases_with, key=lambda count: (cases_with[count], count), default=1)


class Pinned:
    """`editions` has each case's rubric, by edition. It takes two queries, however many the runs are."""

    def __init__(self, runs: Sequence[Run], cases: dict[UUID, Case]) -> None:
        self.cases = cases
        wanted = {id for run in runs for id in (run.edition_id, _planned_edition(run))}
        self._pinned = EditionEntry.objects.filter(edition__in=wanted)
        self._parse = parse = cache(as_uuid)  # editions mostly have the same cases and rubrics
        self.editions: dict[UUID, dict[UUID, UUID]] = defaultdict(dict)
        for edition, case, rubric in (
            raw_rows(self._pinned.values_list("edition", "case", "rubric")) if runs else ()
        ):
            self.editions[parse(edition)][parse(case)] = parse(rubric)
        self._blanks: dict[tuple[UUID, UUID], JudgedAnswer] = {}

    def rubric(self, run: Run, case: UUID) -> UUID:
        """A run may have moved to an edition without a case that it was to answer."""
        return self.editions[run.edition_id].get(case) or self.editions[_planned_edition(run)][case]

    @cached_property
    def _entries(self) -> dict[UUID, list[tuple[int, str]]]:
        found: dict[Any, list[tuple[int, str]]] = defaultdict(list)
        entries = RubricEntry.objects.filter(rubric__in=self._pinned.values("rubric")).order_by("position")
        for rubric, points, axis in raw_rows(entries.values_list("rubric", "points", "axis")):
            found[rubric].append((points, axis))
        return {self._parse(rubric): own for rubric, own in found.items()}

    def blank(self, case_id: UUID, rubric: UUID) -> JudgedAnswer:
        """An answer to the case that has no verdict."""
        if (case_id, rubric) not in self._blanks:
            case = self.cases[case_id]
            points, axes = zip(*self._entries[rubric], strict=True)
            family = self.cases[case.family_id].key if case.family_id else ""
            self._blanks[case_id, rubric] = JudgedAnswer(
                case.key, points, axes, [None] * len(points), case.attributes, case.tags, family=family
            )
        return self._blanks[case_id, rubric]

    def gaps(self, run: Run, numbers: Mapping[UUID, Collection[int]]) -> dict[UUID, list[int]]:
        """The numbers of the answers that the run lacks, by case, given those of the ones that it has."""
        cases: Collection[UUID] = self.editions[_planned_edition(run)]
        if run.kind.answers_per_case:
            each = run.kind.answers_per_case
        elif run.plan:
            each = run.plan["samples"]
            cases = [UUID(case) for case in run.plan["cases"]] or cases
        elif run.reference:
            return {}
        else:
            each = usual_count(Counter(map(len, numbers.values())))
        wanted = frozenset(range(1, each + 1))
        return {
            case: sorted(lacking) for case in cases if (lacking := wanted.difference(numbers.get(case, ())))
        }
