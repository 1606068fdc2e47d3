"""The cases behind a comparison's totals. Whoever shows them must first record their `exposures`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from benchmark.scores.regressions import by_case, failed_share
from reviewer.projects.models import Case
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import RubricEntry
from reviewer.runs import visibility
from reviewer.runs.reports.comparison_rows import Row
from reviewer.runs.reports.regressions import Comparison
from reviewer.work import blinding
from reviewer.work.models import Secret


@dataclass(frozen=True)
class ChangedCase:
    """`before` and `after` are its scores, where both runs have one.

    `lost` are the criteria on which the run does worse, the costliest first.
    """

    case: Case
    before: float | None
    after: float | None
    lost: Sequence[RubricEntry]

    def as_json(self) -> dict[str, Any]:
        return {
            "case": self.case.key,
            "before": self.before,
            "after": self.after,
            "lost": [{"position": e.position, "text": e.text, "points": e.points} for e in self.lost],
        }


class ChangedCases:
    """Lists of cases' ids, without those that the reader's own work hides."""

    def __init__(self, comparison: Comparison, *, with_holdouts: bool) -> None:
        self.comparison = comparison
        left_out = set(blinding.hidden_cases(comparison.reader))
        if not with_holdouts:
            holdouts = Case.objects.filter(project=comparison.reader.project, is_holdout=True)
            left_out.update(holdouts.values_list("id", flat=True))
        self._cases = {a.case.key: a.case for a in comparison.after.stored if a.case.id not in left_out}

    def _visible(self, keys: Sequence[str]) -> list[str]:
        return [key for key in keys if key in self._cases]

    def by_score(self, *, is_better: bool = False) -> list[str]:
        """Those that got worse, or else better, the furthest first."""
        sign = -1 if is_better else 1
        lost = {key: -sign * change for key, change in self.comparison.gap.by_case.items()}
        return self._visible(sorted((key for key in lost if lost[key] > 1e-9), key=lambda key: -lost[key]))

    def of_row(self, row: Row, *, only_new: bool = False) -> list[str]:
        return self._visible(row.change.newly if only_new else row.change.moved)

    def exposures(self, keys: Sequence[str]) -> list[blinding.ExposureKey]:
        wanted, sides = set(keys), (self.comparison.before, self.comparison.after)
        answers = ((a.likeness, a.case.id) for side in sides for a in side.stored if a.case.key in wanted)
        rubrics = blinding.of_cases(Secret.RUBRIC, (self._cases[key].id for key in keys))
        return visibility.verdict_exposures(answers) + rubrics

    def described(self, keys: Sequence[str], row: Row | None = None) -> list[ChangedCase]:
        """With a `row`, only its own criteria count as lost."""
        comparison = self.comparison
        rubrics = {key: comparison.rubric_of[key] for key in keys}
        entries = versions.entries_by_rubric(rubrics.values())
        before, after = (by_case(side.asked_on(rubrics)) for side in (comparison.before, comparison.after))
        found = []
        for key, rubric in rubrics.items():
            costs = []
            for place in row.group.places[key] if row else range(len(entries[rubric])):
                was, now = failed_share(before[key], place), failed_share(after[key], place)
                if was is not None and now is not None and now > was:
                    costs.append(((now - was) * abs(entries[rubric][place].points), entries[rubric][place]))
            lost = [entry for _cost, entry in sorted(costs, key=lambda pair: -pair[0])]
            earlier, later = comparison.before.case_means.get(key), comparison.after.case_means.get(key)
            found.append(ChangedCase(self._cases[key], earlier, later, lost))
        return found
