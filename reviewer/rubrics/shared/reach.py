"""The cases that a standing criterion's labels reach, for a manager to see before it is agreed."""

from dataclasses import dataclass
from uuid import UUID

from benchmark.rubrics import scopes
from benchmark.scores.scoring import UNKNOWN
from reviewer.projects.models import Case, Stage
from reviewer.rubrics.shared import catching_up


@dataclass(frozen=True)
class Reach:
    """`imported` of the `cases` have a rubric that stays as it came.

    `unlabelled` others lack a label that is asked for, and might be reached if they had it.
    """

    cases: list[Case]
    imported: int
    unlabelled: int
    of: int


class LiveCases:
    """A project's conversations, but for the withdrawn. Labels are no secret, so nothing here is hidden."""

    def __init__(self, project: UUID) -> None:
        cases = Case.objects.conversations().filter(project=project).exclude(stage=Stage.WITHDRAWN)
        self._labelled = [(case, case.labels) for case in cases.defer("sketch").order_by("position")]
        self._imported = set(catching_up.imported_rubrics(project).values_list("case", flat=True))

    def reached_by(self, scope: scopes.Scope) -> Reach:
        or_unknown = {name: values if name == "tag" else [*values, UNKNOWN] for name, values in scope.items()}
        cases = [case for case, labels in self._labelled if scopes.reaches(scope, labels)]
        at_most = sum(scopes.reaches(or_unknown, labels) for _case, labels in self._labelled)
        imported = sum(case.id in self._imported for case in cases)
        return Reach(cases, imported, at_most - len(cases), len(self._labelled))
