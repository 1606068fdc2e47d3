"""What generation and judging have cost, at the prices that were entered."""

from django.db.models import F, Q, Sum

from reviewer.projects.models import Project
from reviewer.runs.models import Operation

# The purposes of operations whose run or judge was removed. They are kept for what they cost.
REMOVED_GENERATION, REMOVED_JUDGING = "removed_generation", "removed_judging"


def line_of(operation: Operation) -> str:
    return "judging" if operation.judge_id else "generation"


def spent_on(project: Project, line: str) -> tuple[float, int]:
    """Dollars, counting what is in doubt, and how many calls were made with no price."""
    is_judging = Q(judge__isnull=False) | Q(purpose=REMOVED_JUDGING)
    operations = Operation.objects.filter(is_judging if line == "judging" else ~is_judging, project=project)
    totals = operations.aggregate(
        dollars=Sum(F("spent") + F("in_doubt"), default=0.0), calls=Sum("unpriced_calls", default=0)
    )
    return totals["dollars"], totals["calls"]


def left_for(operation: Operation, project: Project) -> float | None:
    """The cap at which this operation would use up its line of the budget. It needs prices."""
    return None if operation.input_price is None else _left_of_budget(operation, project)


def suggested_cap(operation: Operation, project: Project) -> float | None:
    """For the form that starts it, which may also offer prices."""
    if operation.max_cost is not None or (operation.input_price is None and not operation.listed_prices):
        return operation.max_cost
    return _left_of_budget(operation, project)


def _left_of_budget(operation: Operation, project: Project) -> float | None:
    budget = project.budget.get(line_of(operation))
    if budget is None:
        return None
    others = spent_on(project, line_of(operation))[0] - operation.spent - operation.in_doubt
    return round(max(0.0, float(budget) - others), 2)
