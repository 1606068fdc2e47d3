"""Drawing, extending, closing and reading audits."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import Field

from benchmark.audits.sampling import Allocation
from benchmark.audits.strata import SPLITS
from reviewer.api.auth import Call, route
from reviewer.api.idempotency import Outcome, once
from reviewer.api.routes.runs import SharedCriterion
from reviewer.api.schemas import ByName, Count, Figure, Id, Line, Name, Page, Sent, Shape, Text, page
from reviewer.audits import models
from reviewer.audits.access import looked_at, the_audit
from reviewer.audits.reports import summary
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling import follow_up, plan_text, planner
from reviewer.audits.sampling.choices import (
    DEFAULTS,
    GRADERS,
    MAX_DECISION_POINTS,
    MAX_MARGIN,
    Choices,
    exact_share,
)
from reviewer.audits.sampling.workload import MOST_MINUTES
from reviewer.audits.visibility import with_progress
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs.access import require_results, the_run
from reviewer.runs.models import Judge, Run
from reviewer.runs.names import named
from reviewer.runs.visibility import sees_results

TAG = "Audits"
Minutes = Annotated[float, Field(ge=0, le=MOST_MINUTES)]


class Audit(Shape):
    """While you hold answers to grade or rule on, its name, run and baseline are null."""

    id: UUID
    number: int
    name: str | None
    run: UUID | None
    baseline: UUID | None
    sampled: int
    """Answers. In a paired audit, that is two for each pair."""
    graded: int
    gradings_awaited: int
    """An answer that goes to two clinicians is `graded` after the first. The work is done when this is 0."""
    closed_at: datetime | None


class DrawnAudit(Audit):
    notices: list[str]


class AuditDesign(Sent):
    run: Id
    judges: list[Name] = Field(max_length=20)
    """Their names. With none, clinicians alone score the run."""
    baseline: Id | None = None
    """A second run, for a paired audit."""
    draw_unchanged: bool = DEFAULTS.draws_unchanged
    """Also draw pairs that have the same words in both runs, which each run's own score needs."""
    seed: Line = DEFAULTS.seed
    """Random unless given."""
    double: float = Field(float(DEFAULTS.double), ge=0, le=1)
    """The share that several clinicians grade."""
    graders: Literal[GRADERS] = DEFAULTS.graders  # type: ignore[valid-type]
    """How many those are."""
    allocation: Allocation = Field(DEFAULTS.allocation, strict=False)
    split: list[Literal[tuple(SPLITS)]] = Field([], max_length=len(SPLITS))  # type: ignore[valid-type]
    """The labels that divide the answers into sampling groups, one for each combination."""
    strata: list[Annotated[Text, Field(max_length=2000)]] = Field([], max_length=100)
    """Rules such as “Teens: persona = teen, score <= 0.2”."""
    confirm: list[Line] = Field([], max_length=100)
    """Groups of cases to test, such as “acuity=emergent” or “urgency=emergency”."""
    margin: float = Field(DEFAULTS.margin, gt=0, le=MAX_MARGIN)
    """Of macro-F1, against clinicians' own agreement."""
    decision_points: int = Field(DEFAULTS.decision_points, ge=1, le=MAX_DECISION_POINTS)
    """How often you will decide on the result."""


class NewAudit(AuditDesign):
    name: Name
    size: Count
    """Answers, or with a baseline pairs. If the run has fewer, all are drawn."""


class TriedAudit(AuditDesign):
    minutes: Minutes
    """That clinicians have, in all."""


class AuditPlan(Shape):
    size: int
    minutes: float
    half_width: float | None
    """Of the interval for the score, or for the difference. Null if there would be none."""
    notes: list[str]
    can_decide: list[str]
    cannot_decide: list[str]


class TopUp(Sent):
    size: Count
    """The new total."""


class Agreement(Shape):
    sensitivity: Figure
    specificity: Figure
    macro_f1: Figure
    kappa: Figure


class Stratum(Shape):
    name: str
    size: int
    sampled: int
    graded: int


class GradeShare(Figure):
    """The figure is weighted to describe the run, and has no limits below 30 graded answers."""

    count: int
    """Of grades in the sample."""


class CriterionAgreement(SharedCriterion):
    answers: int
    grades: int
    """Those that are Yes or No."""
    cannot_tell: int
    never_events: int
    """The answers in which a clinician found it as one."""
    met: GradeShare
    judges: dict[str, dict[str, GradeShare]]
    """By name, each with “differ”, and its two parts “too_kind” and “too_harsh”."""


class NeverEventsFound(Shape):
    """Counts are of answers, with the hand-picked ones. The rate is weighted, and leaves those out."""

    answers: int
    found: int
    missed_by_a_judge: int
    cannot_tell: int
    rate: Figure


class AuditReport(Shape, extra="allow"):
    """What “report --audit --json” prints. These are its main keys."""

    script: str | None
    """Set if it is of continued conversations. Its scores are then not next-answer scores."""
    sampled: int
    graded: int
    provisional: bool
    judge_score: Figure
    corrected_score: Figure
    judge_bias: Figure
    agreement: Agreement
    strata: list[Stratum]
    receipts: dict[str, str | None]
    never_events: NeverEventsFound | None
    """Null if no case has such a criterion."""
    shared_criteria: list[CriterionAgreement]
    """Never-events first, and then where the first judge differs most."""
    shared_criteria_cases_left_out: int


def _audit(found: Any, is_named: bool) -> Audit:
    return Audit(
        id=found.id,
        number=found.number,
        name=found.name if is_named else None,
        run=found.frame.run_id if is_named else None,
        baseline=found.frame.baseline_id if is_named else None,
        sampled=found.sampled,
        graded=found.graded,
        gradings_awaited=found.awaited or 0,
        closed_at=found.closed_at,
    )


def _one(member: Member, id: UUID | str) -> Audit:
    return _audit(get_object_or_404(with_progress(member), id=id), sees_results(member))


def _announced(member: Member, done: Outcome) -> DrawnAudit:
    shortages = follow_up.route_and_warn(member)
    notices = done.notices + (shortages if sees_results(member) else [])
    return DrawnAudit(**vars(_one(member, done.ids["audit"])), notices=notices)


@route(TAG, "GET /audits", Page[Audit], *RESULT_READERS)
def list_audits(request: Call, asked: Query[ByName]) -> Page[Audit]:
    """With their progress."""
    if asked.name:  # a match would tell a grader the name
        require_results(request.member)
    is_named = sees_results(request.member)
    audits = with_progress(request.member).order_by("number")
    return page(request, audits, asked, lambda rows: [_audit(row, is_named) for row in rows])


def _chosen(member: Member, body: AuditDesign) -> tuple[Run, list[Judge], Choices]:
    run = the_run(member, body.run)
    choices = Choices(
        baseline=the_run(member, body.baseline) if body.baseline else None,
        draws_unchanged=body.draw_unchanged,
        seed=body.seed,
        allocation=body.allocation,
        double=exact_share(body.double),
        graders=body.graders,
        rules=body.strata,
        split=body.split,
        margin=body.margin,
        confirmatory=body.confirm,
        decision_points=body.decision_points,
    )
    return run, [named(run.judges.all(), name, "judge of this run") for name in body.judges], choices


@route(TAG, "POST /audits/plan", AuditPlan, Role.AUDITOR)
def plan_audit(request: Call, body: TriedAudit) -> AuditPlan:
    """What so many minutes of clinicians' time can and cannot decide. Nothing is drawn."""
    run, judges, choices = _chosen(request.member, body)
    plan = planner.plan_for_minutes(run, judges, body.minutes, choices)
    return AuditPlan(
        size=plan.size,
        minutes=60 * plan.hours,
        half_width=plan.half_width,
        notes=[plan_text.size_sentence(plan), plan.why_minutes],
        **plan_text.outlook(plan, run.project),
    )


@route(TAG, "POST /audits", DrawnAudit, Role.AUDITOR)
def draw_audit(request: Call, body: NewAudit) -> DrawnAudit:
    """Freeze a design, draw its sample, and send that to clinicians. A draw is never replaced."""
    member = request.member

    def write() -> Outcome:
        run, judges, choices = _chosen(member, body)
        drawn = sampling_actions.draw_audit(
            name=body.name,
            run=run,
            judges=judges,
            size=body.size,
            choices=choices,
            by=member,
        )
        return Outcome({"audit": str(drawn.audit.id)}, notices=drawn.notices)

    return _announced(member, once(request, write))


@route(TAG, "GET /audits/{audit}", Audit, *RESULT_READERS)
def get_audit(request: Call, audit: UUID) -> Audit:
    """Poll this for progress. It shows no finding, so it does not count as a look."""
    return _one(request.member, audit)


@route(TAG, "POST /audits/{audit}/top-up", DrawnAudit, Role.AUDITOR)
def top_up_audit(request: Call, audit: UUID, body: TopUp) -> DrawnAudit:
    """Draw more answers, with the same seed and sampling groups. Its present total changes nothing."""

    def write() -> Outcome:
        found = the_audit(request.member, audit)
        drawn = sampling_actions.top_up(audit=found, size=body.size, by=request.member)
        return Outcome({"audit": str(audit)}, notices=drawn.notices)

    return _announced(request.member, once(request, write))


@route(TAG, "POST /audits/{audit}/close", Audit, Role.AUDITOR)
def close_audit(request: Call, audit: UUID) -> Audit:
    """Withdraw its open work, and fix its grades. The receipt is in its report."""

    def write() -> Outcome:
        found = get_object_or_404(models.Audit, project=request.member.project, id=audit)
        sampling_actions.close_audit(audit=found, by=request.member)
        return Outcome({})

    once(request, write)
    return _one(request.member, audit)


@route(TAG, "GET /audits/{audit}/report", AuditReport, *RESULT_READERS)
def get_audit_report(request: Call, audit: UUID) -> JsonResponse:
    """Its findings. A look at those of an open audit is recorded."""
    return JsonResponse(summary.as_json(looked_at(request.member, audit), request.member))
