"""A release's check, from its answers to its decision."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from ninja import Query

from benchmark.gates import policy as policies
from benchmark.providers.calls import Settings
from reviewer.api.auth import Call, route
from reviewer.api.idempotency import Outcome, once
from reviewer.api.routes.audits import Minutes
from reviewer.api.schemas import Line, Name, Page, Paging, Sent, Shape, page
from reviewer.audits import models
from reviewer.audits.releases import markdown
from reviewer.audits.releases.actions import start_release
from reviewer.audits.releases.report import ReleaseReport, ReleaseState
from reviewer.audits.visibility import releases_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs import definitions
from reviewer.runs.access import require_results
from reviewer.runs.models import Endpoint
from reviewer.runs.names import named

TAG = "Releases"


class NewRelease(Sent):
    run: Name
    """The release's name, which its run gets."""
    gate: Name
    endpoint: Name | None = None
    """The chatbot, or the model's endpoint, that answers. Leave it out for a run that has its answers."""
    model: Line | None = None
    """For a chatbot, leave it out."""
    minutes: Minutes | None = None
    """Clinicians' time for this release, in all. Raise it to ask for more."""
    judge: Name | None = None
    """If the gate names none."""
    judge_endpoint: Name | None = None
    """Where the judge was last called, unless given."""


class Release(Shape):
    id: UUID
    run: str
    run_id: UUID
    gate: str
    created_at: datetime


class Need(Shape):
    who: str
    what: str
    minutes: int | None


class CheckedRelease(Shape, extra="allow"):
    """What “release --json” prints. Once it is decided, it has every key of a gate's decision."""

    id: UUID
    run: str
    run_id: UUID
    gate: str
    state: ReleaseState
    problem: str
    """Why it stopped."""
    operation: UUID | None
    """The calls that it waits for."""
    outcome: policies.Outcome | None
    """Null until the answers and verdicts are in. Release only if it is “pass”."""
    judge: str | None
    comparison: dict[str, Any] | None
    """What “compare --json” prints of the run and its baseline."""
    needs: list[Need]
    minutes: float
    minutes_asked: float
    notes: list[str]
    summary: str
    """In Markdown, for a pull request."""


def _releases(member: Member) -> QuerySet[models.Release]:
    require_results(member)
    return releases_of(member).order_by("created_at")


def _release(found: models.Release) -> Release:
    names = {"run": found.run.name, "gate": found.gate.name}
    return Release(id=found.id, run_id=found.run_id, created_at=found.created_at, **names)


@route(TAG, "GET /releases", Page[Release], *RESULT_READERS)
def list_releases(request: Call, asked: Query[Paging]) -> Page[Release]:
    """The oldest first."""
    return page(request, _releases(request.member), asked, lambda rows: list(map(_release, rows)))


@route(TAG, "POST /releases", Release, Role.AUDITOR)
def begin_release(request: Call, body: NewRelease) -> Release:
    """Generate, judge, and ask clinicians for what the minutes allow. It returns at once.

    Sent again for the same run and gate, it resumes calls that have stopped, and spends any added minutes.
    """
    member, visible = request.member, _releases(request.member)
    endpoints = Endpoint.objects.exclude(name="")

    def write() -> Outcome:
        if body.model and not body.endpoint:
            raise Refused("body.model: it needs an endpoint.")
        terms = definitions.Terms(named(endpoints, body.endpoint, "endpoint")) if body.endpoint else None
        release = start_release(
            gate=named(models.Gate.objects.filter(project=member.project), body.gate, "gate"),
            run_name=body.run,
            candidate=(Settings(body.model or "", definitions.ANSWER_TOKENS), terms) if terms else None,
            minutes=body.minutes,
            judge_name=body.judge or "",
            judge_endpoint=named(endpoints, body.judge_endpoint, "endpoint").name
            if body.judge_endpoint
            else "",
            by=member,
        )
        return Outcome({"release": str(release.id)})

    return _release(visible.get(id=once(request, write).ids["release"]))


@route(TAG, "GET /releases/{release}", CheckedRelease, *RESULT_READERS)
def get_release(request: Call, release: UUID) -> JsonResponse:
    """Poll this while its state is “working”. After that, each request decides afresh."""
    report = ReleaseReport(get_object_or_404(_releases(request.member), id=release), request.member)
    return JsonResponse({**report.as_json(), "summary": markdown.summary(report)})
