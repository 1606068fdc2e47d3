"""The `shared_criteria_changes` of a run's report.

They allow only for each other. `regressions` also tests axes and penalties, and allows for them all.
"""

from dataclasses import asdict, dataclass
from typing import Any

from benchmark.scores.criteria import Change, changes
from reviewer.projects.models import Member
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.entrants import sides
from reviewer.runs.reports.shared_criteria import RunCriteria, uses_in
from reviewer.runs.reports.shared_uses import Criterion


@dataclass(frozen=True)
class ChangeRow:
    criterion: Criterion
    change: Change

    def _gain(self, difference: float) -> float:
        return -difference if self.criterion.is_penalty else difference

    @property
    def finding(self) -> str | None:
        """Only a change that is clear has one."""
        if not self.change.is_clear:
            return None
        return "worse" if self._gain(self.change.figure.value or 0) < 0 else "better"

    @property
    def rank(self) -> tuple[bool, int, float]:
        """Never-events, what is worse, what is better, and then the rest by how many cases got worse."""
        group = ["worse", "better", None].index(self.finding)
        return not self.criterion.is_never_event, group, self._gain(sum(self.change.by_case.values()))

    def as_json(self) -> dict[str, Any]:
        change = self.change
        return {
            **self.criterion.as_json(),
            "cases": change.after.cases,
            "before": asdict(change.before.figure),
            "after": asdict(change.after.figure),
            "change": asdict(change.figure),
            "adjusted_p": change.p_value,
            "finding": self.finding,
            "missing": change.missing,
            "bounds": change.bounds._asdict() if change.bounds else None,
            "could_reverse": change.could_reverse,
        }


def shared_changes(run: Run, baseline: Run, judge: Judge, reader: Member) -> list[ChangeRow]:
    """On the cases that both runs should have, with the same rubric."""
    uses = uses_in([baseline, run], reader)
    first, second = (RunCriteria(uses, s.stored, s.never_given) for s in sides(baseline, run, judge))
    rubrics = first.rubrics & second.rubrics
    before, after = first.observations(rubrics), second.observations(rubrics)
    criteria = [criterion for key, criterion in uses.criteria.items() if key in after]
    found = changes([(before[criterion.key], after[criterion.key]) for criterion in criteria])
    return sorted(map(ChangeRow, criteria, found), key=lambda row: row.rank)
