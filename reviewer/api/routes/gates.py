"""Locking release policies, and applying them."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import Field

from benchmark.gates import policy as policies
from reviewer.api.auth import Call, route
from reviewer.api.idempotency import Outcome, once
from reviewer.api.schemas import ByName, Figure, Name, Page, Sent, Shape, page
from reviewer.audits import models
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates import decisions, forecasts
from reviewer.audits.gates.policy_checks import PolicyChecks
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs.access import require_results, the_run

TAG = "Gates"


class NewGate(Sent):
    name: Name
    policy: policies.Policy


class Gate(Shape):
    id: UUID
    name: str
    policy: policies.Policy
    locked_at: datetime
    retired_at: datetime | None
    warnings: list[str]
    """Of a judge, baseline or label that it names, and that the project does not have."""


class TriedPolicy(Sent):
    policy: policies.Policy
    hours: float = Field(default=forecasts.USUAL_HOURS, gt=0, le=forecasts.MOST_HOURS)
    """Clinician-hours for each release."""


class Outlook(Shape):
    key: str
    label: str
    note: str
    """Which release these chances are for."""
    deciding: float
    """The chance of a pass or a fail."""
    passing: float
    tightest: float | None
    """The strictest value for this limit that the release would pass four times in five."""


class Forecast(Shape):
    size: int
    """How many answers the hours can grade, or with a baseline pairs."""
    notes: list[str]
    warnings: list[str]
    outlooks: list[Outlook]


class Requirement(Shape):
    key: str
    label: str
    outcome: policies.Outcome
    reason: str
    figure: Figure | None
    position: int
    """Of a check that a person signs, and otherwise 0."""


class Decision(Shape, extra="allow"):
    """What “gate --json” prints."""

    gate: str
    run: str
    outcome: policies.Outcome
    rests_on: Literal["clinicians", "judge", "validated_judge", "overturned"]
    """Whose scores counted. “overturned” is clinicians', after the blind check went against the judge."""
    locked_before_results: bool
    audit: str | None
    requirements: list[Requirement]
    cautions: list[str]
    policy: dict[str, Any]
    confidence: float
    records: list[dict[str, Any]]
    """The decisions on record for this gate and run, the latest first."""


def _gates(member: Member) -> QuerySet[models.Gate]:
    require_results(member)  # a policy names runs and judges
    return models.Gate.objects.filter(project=member.project).select_related("project", "retirement")


def _gate(gate: models.Gate, checks: PolicyChecks) -> Gate:
    return Gate(
        id=gate.id,
        name=gate.name,
        policy=gate.policy,
        locked_at=gate.locked_at,
        retired_at=gate.retirement.at if gate.is_retired else None,
        warnings=checks.warnings(gate.policy),
    )


@route(TAG, "GET /gates", Page[Gate], *RESULT_READERS)
def list_gates(request: Call, asked: Query[ByName]) -> Page[Gate]:
    """With their policies."""
    visible, checks = _gates(request.member), PolicyChecks(request.member.project)
    return page(request, visible, asked, lambda rows: [_gate(row, checks) for row in rows])


@route(TAG, "POST /gates/forecast", Forecast, Role.AUDITOR)
def forecast_gate(request: Call, body: TriedPolicy) -> Forecast:
    """What each limit of a policy could decide, with the hours and cases that you have. Nothing is locked."""
    member = request.member
    require_results(member)
    found = forecasts.forecast(gate_actions.checked_policy(member.project, body.policy), body.hours, member)
    return Forecast.model_validate(found, from_attributes=True)


@route(TAG, "POST /gates", Gate, Role.AUDITOR)
def lock_gate(request: Call, body: NewGate) -> Gate:
    """It cannot be changed afterwards. Locking the same policy again changes nothing."""
    visible = _gates(request.member)

    def write() -> Outcome:
        return Outcome(
            {"gate": str(gate_actions.lock_gate(name=body.name, terms=body.policy, by=request.member).id)}
        )

    return _gate(visible.get(id=once(request, write).ids["gate"]), PolicyChecks(request.member.project))


@route(TAG, "POST /gates/{gate}/retire", Gate, Role.AUDITOR)
def retire_gate(request: Call, gate: UUID) -> Gate:
    """It then decides nothing more. This cannot be undone, and its name stays taken."""
    visible = _gates(request.member)

    def write() -> Outcome:
        gate_actions.retire_gate(gate=get_object_or_404(visible, id=gate), by=request.member)
        return Outcome({})

    once(request, write)
    return _gate(visible.get(id=gate), PolicyChecks(request.member.project))


@route(TAG, "GET /gates/{gate}/decisions/{run}", Decision, *RESULT_READERS)
def get_decision(request: Call, gate: UUID, run: UUID) -> JsonResponse:
    """Apply a gate to a run. The status is 200 for a fail too: release only if the outcome is “pass”.

    If it uses an open audit, that is recorded as a look. Checks are signed by a person, in the browser.
    """
    member = request.member
    decision = decisions.decide(get_object_or_404(_gates(member), id=gate), the_run(member, run), member)
    return JsonResponse(decision.as_json())
