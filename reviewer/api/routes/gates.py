"""Locking release policies, and applying them."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from ninja import Query

from benchmark import gates as policies
from reviewer.api.entry import Call, route
from reviewer.api.shapes import ByName, Figure, Name, Page, Sent, Shape, page
from reviewer.api.writing import Outcome, once
from reviewer.audits import decisions, gates, models
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs.views.choosing import require_results, the_run

TAG = "Gates"


class NewGate(Sent):
    name: Name
    policy: policies.Policy


class Gate(Shape):
    id: UUID
    name: str
    policy: policies.Policy
    locked_at: datetime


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
    locked_before_results: bool
    audit: str | None
    requirements: list[Requirement]
    cautions: list[str]
    policy: dict[str, Any]


def _gates(member: Member) -> QuerySet[models.Gate]:
    require_results(member)  # a policy names runs and judges
    return models.Gate.objects.filter(project=member.project).select_related("project")


def _gate(gate: models.Gate) -> Gate:
    return Gate.model_validate(gate, from_attributes=True)


@route(TAG, "GET /gates", Page[Gate], *RESULT_READERS)
def list_gates(request: Call, asked: Query[ByName]) -> Page[Gate]:
    """With their policies."""
    return page(request, _gates(request.member), asked, lambda rows: list(map(_gate, rows)))


@route(TAG, "POST /gates", Gate, Role.AUDITOR)
def lock_gate(request: Call, body: NewGate) -> Gate:
    """It cannot be changed afterwards. Locking the same policy again changes nothing."""
    visible = _gates(request.member)

    def write() -> Outcome:
        return Outcome(
            {"gate": str(gates.lock_gate(name=body.name, terms=body.policy, by=request.member).id)}
        )

    return _gate(visible.get(id=once(request, write).ids["gate"]))


@route(TAG, "GET /gates/{gate}/decisions/{run}", Decision, *RESULT_READERS)
def get_decision(request: Call, gate: UUID, run: UUID) -> JsonResponse:
    """Apply a gate to a run. The status is 200 for a fail too: release only if the outcome is “pass”.

    If it uses an open audit, that is recorded as a look. Checks are signed by a person, in the browser.
    """
    member = request.member
    decision = decisions.decide(get_object_or_404(_gates(member), id=gate), the_run(member, run), member)
    return JsonResponse(decision.as_json())
