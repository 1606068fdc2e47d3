"""The change in each shared criterion between two runs."""

from dataclasses import asdict, dataclass
from typing import Any

from benchmark.scores.criteria import Change, changes
from benchmark.scores.scoring import THIN
from reviewer.projects.models import Member
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.leaderboard import Entrant, entrants
from reviewer.runs.reports.shared_criteria import RunCriteria, uses_in
from reviewer.runs.reports.shared_uses import Criterion


@dataclass(frozen=True)
class ChangeRow:
    criterion: Criterion
    change: Change

    @property
    def is_thin(self) -> bool:
        return self.change.after.clusters < THIN

    def gain(self, difference: float) -> float:
        """A difference in how often it is met, with its sign turned so that more is better."""
        return -difference if self.criterion.is_penalty else difference

    @property
    def moved(self) -> list[str]:
        """The cases in which it changed, worst first."""
        by_case = self.change.by_case
        return sorted((case for case in by_case if by_case[case]), key=lambda case: self.gain(by_case[case]))

    @property
    def finding(self) -> str | None:
        """Only a change that is clear has one."""
        if not self.change.is_clear:
            return None
        return "worse" if self.gain(self.change.figure.value or 0) < 0 else "better"

    @property
    def rank(self) -> tuple[bool, int, float]:
        """Never-events, what is worse, what is better, and then the rest by how many cases got worse."""
        group = ["worse", "better", None].index(self.finding)
        return not self.criterion.is_never_event, group, self.gain(sum(self.change.by_case.values()))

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


class CriterionChanges:
    """`rows` are on the cases that both runs should have, with the same rubric."""

    def __init__(self, first: Entrant, second: Entrant, reader: Member) -> None:
        self.uses = uses_in([first.run, second.run], reader)
        self.first, self.second = (RunCriteria(self.uses, s.stored, s.never_given) for s in (first, second))
        rubrics = self.first.rubrics & self.second.rubrics
        before, after = self.first.observations(rubrics), self.second.observations(rubrics)
        criteria = [criterion for key, criterion in self.uses.criteria.items() if key in after]
        found = changes([(before[criterion.key], after[criterion.key]) for criterion in criteria])
        self.rows = sorted(map(ChangeRow, criteria, found), key=lambda row: row.rank)

    @classmethod
    def between(cls, first: Run, second: Run, judge: Judge, reader: Member) -> "CriterionChanges":
        earlier, later = entrants([first, second], judge)
        return cls(earlier, later, reader)
