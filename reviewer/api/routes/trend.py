"""The trend across releases."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from ninja import Query

from benchmark.formats.labels import stored_condition
from benchmark.gates.policy import Outcome
from reviewer.api.auth import Call, route
from reviewer.api.schemas import Count, Figure, Line, Shape, Text
from reviewer.audits.trend import releases
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs.access import require_results

TAG = "Trend"


class TrendOptions(Shape):
    judge: Line = ""
    """Its name. Otherwise it is the judge of the latest run."""
    slice: list[Line] = []
    """A group of cases, such as acuity=emergent or urgency=emergency. It may be repeated."""
    criterion: list[Text] = []
    """A shared criterion's wording, or its key in a comparison. It may be repeated."""
    last: Count = releases.USUAL_LAST
    """How many runs."""


class TrendPoint(Figure):
    cases: int
    missing: list[str]
    """Which answers it leaves out, and what it could be with them."""


class TrendStep(Figure):
    """The change in score, on the cases that both runs have with the same rubric."""

    since: str
    cases: int


class TrendAudit(Shape):
    name: str
    sampled: int
    graded: int
    is_closed: bool


class TrendDecision(Shape):
    """A gate's latest on record."""

    gate: str
    outcome: Outcome
    at: datetime
    earlier: list[Outcome]


class TrendRelease(Shape):
    id: UUID
    run: str
    created_at: datetime
    edition: int
    score: TrendPoint | None
    """On the run's own cases. Null if this judge has not scored it."""
    since_previous: TrendStep | None
    since_first: TrendStep | None
    notes: list[str]
    """Why its score may not be set beside the one before."""
    audits: list[TrendAudit]
    decisions: list[TrendDecision]


class TrendSeries(Shape):
    key: str
    label: str
    kind: Literal["slice", "criterion"]
    is_penalty: bool
    points: list[TrendPoint | None]
    """For each release, the group's score, or how often the criterion is met."""


class TrendReference(Shape):
    run: str
    reference: str
    score: TrendPoint


class Trend(Shape):
    """What “trend --json” prints."""

    judge: str
    basis: Literal["judge"]
    """No clinician's grade enters any figure."""
    releases: list[TrendRelease]
    """The oldest first."""
    earlier_runs: int
    """How many `last` leaves out."""
    series: list[TrendSeries]
    """With none chosen, the emergency cases and the first three never-events."""
    references: list[TrendReference]
    cases_left_out: int
    """Cases whose rubric your own work hides. They count only for their standing criteria."""
    cautions: list[str]


@route(TAG, "GET /trend", Trend, *RESULT_READERS)
def get_trend(request: Call, asked: Query[TrendOptions]) -> Trend:
    """One judge's figures across the candidates' runs, with their audits' progress and gates' decisions."""
    require_results(request.member)
    trend = releases.Trend(releases.judge_named(request.member, asked.judge), request.member, asked.last)
    series = trend.series(list(map(stored_condition, asked.slice)), asked.criterion)
    return Trend.model_validate(trend.as_json(series))
