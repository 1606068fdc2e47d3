"""Making a model answer or judge, and following that work."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Count as Total
from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Query
from pydantic import Field

from benchmark.providers import EFFORTS
from benchmark.providers.calls import Settings
from reviewer.api.auth import Call, route
from reviewer.api.idempotency import Outcome, once
from reviewer.api.routes.cases import the_edition
from reviewer.api.schemas import ByName, Count, Dollars, Line, Name, Page, Paging, Sent, Shape, Text, page
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS, lock_project
from reviewer.rubrics.cases import search
from reviewer.runs import definitions, models
from reviewer.runs.access import require_results, the_run
from reviewer.runs.execution import operations, waits
from reviewer.runs.names import named
from reviewer.runs.reports.cautions import of_chatbot
from reviewer.runs.visibility import visible_runs

TAG = "Generating and judging"
State = models.Operation.State


class Endpoint(Shape):
    """Its address and its key are the administrator's."""

    name: str
    provider: str
    """“chatbot” for a team's own chatbot, which can answer cases but not judge them."""
    concurrency: int
    per_minute: int | None


class Calls(Sent):
    endpoint: Name
    """The name of one that an administrator has set up."""
    max_tokens: int | None = Field(None, ge=1, le=10**6)
    temperature: float | None = Field(None, ge=0, le=2)
    reasoning_effort: Literal[tuple(EFFORTS)] | None = None  # type: ignore[valid-type]
    """Anthropic has no “none” or “minimal”. A level that the model refuses is left out."""
    input_price: Dollars | None = None
    """Dollars a million tokens, like output_price."""
    output_price: Dollars | None = None
    listed_prices: bool = False
    """Confirm the price list's, if none are given or remembered. Plan with “start”: false to read them."""
    max_cost: Dollars | None = None
    """A hard cap in dollars, over all resumptions. It needs the prices."""
    batch: bool = False
    """Use the provider's batches: half the price, and up to 24 hours."""
    start: bool = True
    """If false, it is only planned, so that you can read its estimate and then resume it."""


class NewGeneration(Calls):
    model: Line | None = None
    """As its provider spells it. For a chatbot, leave it out."""
    run: Name
    """The new run's name."""
    samples: int = Field(4, ge=1, le=definitions.MAX_SAMPLES)
    system_prompt: Text = ""
    edition: Count | None = None
    """The cases as they stand, unless given."""
    cases: list[Line] = []
    """Only the cases with these ids."""
    only: dict[Literal["acuity", "urgency", "persona", "language", "theme", "tag"], Name] = {}
    """Only the cases with these labels."""
    limit: Count | None = None
    """At most this many cases."""
    rubric_aware: bool = False
    """A reference run, in which the model sees the rubric."""


class NewPrompt(Sent):
    name: Name
    text: Text


class NewJudging(Calls):
    model: Line
    """As its provider spells it."""
    judge: Name
    """A name stands for one model, prompt and settings in every run."""
    prompt: NewPrompt | None = None
    """Unless given, the judge keeps its own, and a new one gets Consilium's."""


class Resumption(Sent):
    max_cost: Dollars | None = None
    """A new cap. Unless given, the old one stays."""
    retry: bool = False
    """Also try again the calls that were given up on."""


class Estimate(Shape):
    """Of the calls that were left when it was last planned or resumed. Without prices, costs are null."""

    calls: int
    input_tokens: int
    output_tokens: int
    likely: float | None
    most: float | None


class ListedPrices(Shape):
    """In dollars a million tokens. Nobody has confirmed them, so nothing is counted at them."""

    seller: str
    model: str
    input_price: float
    output_price: float
    likely: float | None
    """The estimate, were they right."""


class Operation(Shape):
    id: UUID
    run: UUID
    judge: str | None
    """Null for a generation."""
    state: State
    note: str
    """Why it stopped, or is waiting."""
    to_do: int
    """Calls, counted like “finished” from when it was last planned or resumed."""
    finished: int
    given_up: int
    """Calls that gave no usable reply. An operation can be done and have some."""
    filtered: int
    """Those of them that a content filter blocked."""
    spent: float
    in_doubt: float
    """The most that calls with no known outcome can have cost."""
    max_cost: float | None
    started_at: datetime | None
    ended_at: datetime | None


class EstimatedOperation(Operation):
    estimate: Estimate
    listed_prices: ListedPrices | None
    """Null if it has prices of its own, or the list does not have its model."""
    cautions: list[str]
    """What the run's chatbot cannot be given, and how such cases are run."""


def _endpoints() -> QuerySet[models.Endpoint]:
    return models.Endpoint.objects.exclude(name="").order_by("name")


def _visible(member: Member) -> QuerySet[Any]:
    require_results(member)
    found = models.Operation.objects.filter(run__in=visible_runs(member)).select_related("judge")
    filtered = Total("misses", filter=Q(misses__cause=models.Miss.Cause.FILTERED))
    return found.annotate(given_up=Total("misses"), filtered=filtered).order_by(
        F("judge__created_at").asc(nulls_first=True)
    )


def _operation(found: Any) -> Operation:
    own = {name: getattr(found, name) for name in Operation.model_fields if name not in ("run", "judge")}
    return Operation(run=found.run_id, judge=found.judge and found.judge.name, **own)


def _estimated(member: Member, id: UUID | str) -> EstimatedOperation:
    found = get_object_or_404(_visible(member), id=id)
    found.note, listed = waits.note_on(found, member), operations.listed_estimate(found)
    return EstimatedOperation(
        **vars(_operation(found)),
        listed_prices=ListedPrices(**vars(listed[0]), likely=listed[1].likely) if listed else None,
        cautions=of_chatbot(found.run),
        estimate=Estimate(**vars(operations.estimate(found))),
    )


def _begin(
    request: Call,
    body: NewGeneration | NewJudging,
    max_tokens: int,
    plan: Callable[[Settings, definitions.Terms], models.Operation],
) -> EstimatedOperation:
    require_results(request.member)

    def write() -> Outcome:
        operation = plan(
            Settings(
                body.model or "", body.max_tokens or max_tokens, body.temperature, body.reasoning_effort or ""
            ),
            definitions.Terms(
                named(_endpoints(), body.endpoint, "endpoint"),
                in_batches=body.batch,
                input_price=body.input_price,
                output_price=body.output_price,
                max_cost=body.max_cost,
                at_listed_prices=body.listed_prices,
            ),
        )
        if body.start:
            operations.start(operation=operation, by=request.member)
        else:
            operations.measure(operation)
        return Outcome({"operation": str(operation.id)})

    return _estimated(request.member, once(request, write).ids["operation"])


@route(TAG, "GET /endpoints", Page[Endpoint], Role.AUDITOR)
def list_endpoints(request: Call, asked: Query[ByName]) -> Page[Endpoint]:
    """Where models can be called."""
    return page(
        request,
        _endpoints(),
        asked,
        lambda rows: [Endpoint.model_validate(r, from_attributes=True) for r in rows],
    )


@route(TAG, "POST /generations", EstimatedOperation, Role.AUDITOR)
def start_generation(request: Call, body: NewGeneration) -> EstimatedOperation:
    """Have a model or a chatbot answer the cases. It returns at once, and a worker makes the calls."""
    member = request.member

    def plan(settings: Settings, terms: definitions.Terms) -> models.Operation:
        labels = {str(name): value for name, value in body.only.items()}
        return definitions.plan_run(
            name=body.run,
            settings=settings,
            terms=terms,
            samples=body.samples,
            system_prompt=body.system_prompt.strip(),
            edition=the_edition(member, body.edition) if body.edition else None,
            cases=search.subset(member.project, labels, keys=body.cases, limit=body.limit),
            rubric_aware=body.rubric_aware,
            by=member,
        )

    return _begin(request, body, definitions.ANSWER_TOKENS, plan)


@route(TAG, "POST /runs/{run}/judgings", EstimatedOperation, Role.AUDITOR)
def start_judging(request: Call, run: UUID, body: NewJudging) -> EstimatedOperation:
    """Have a model judge a run's answers, one criterion at a time. It returns at once."""
    member, judged = request.member, the_run(request.member, run)

    def plan(settings: Settings, terms: definitions.Terms) -> models.Operation:
        prompt = definitions.save_prompt(**vars(body.prompt), by=member) if body.prompt else None
        return definitions.plan_judging(
            run=judged, name=body.judge, settings=settings, terms=terms, prompt=prompt, by=member
        )

    return _begin(request, body, definitions.VERDICT_TOKENS, plan)


@route(TAG, "GET /runs/{run}/operations", Page[Operation], *RESULT_READERS)
def list_operations(request: Call, run: UUID, asked: Query[Paging]) -> Page[Operation]:
    """A run's generation and judgings."""
    found = _visible(request.member).filter(run=the_run(request.member, run))
    return page(request, found, asked, lambda rows: list(map(_operation, rows)))


@route(TAG, "GET /operations/{operation}", EstimatedOperation, *RESULT_READERS)
def get_operation(request: Call, operation: UUID) -> EstimatedOperation:
    """Poll this while its state is “running”."""
    return _estimated(request.member, operation)


def _change(request: Call, id: UUID, change: Callable[[models.Operation], object]) -> EstimatedOperation:
    def write() -> Outcome:
        lock_project(request.member.project_id)
        change(get_object_or_404(_visible(request.member), id=id))
        return Outcome({})

    once(request, write)
    return _estimated(request.member, id)


@route(TAG, "POST /operations/{operation}/pause", EstimatedOperation, Role.AUDITOR)
def pause_operation(request: Call, operation: UUID) -> EstimatedOperation:
    """Calls under way finish and are stored. A provider's batch goes on."""
    return _change(request, operation, lambda found: operations.pause(operation=found, by=request.member))


@route(TAG, "POST /operations/{operation}/resume", EstimatedOperation, Role.AUDITOR)
def resume_operation(request: Call, operation: UUID, body: Resumption = Resumption()) -> EstimatedOperation:  # noqa: B008
    """Start one that was planned, paused, stopped or cancelled. One that is running is left as it is."""

    def resume(found: models.Operation) -> None:
        if found.state != State.RUNNING:
            operations.start(operation=found, retry=body.retry, max_cost=body.max_cost, by=request.member)
        elif body.max_cost not in (None, found.max_cost):
            raise Refused(_("body.max_cost: it is running under another cap. Pause it first."))

    return _change(request, operation, resume)


@route(TAG, "POST /operations/{operation}/cancel", EstimatedOperation, Role.AUDITOR)
def cancel_operation(request: Call, operation: UUID) -> EstimatedOperation:
    """Calls under way get a few seconds, and a provider's batch is cancelled. What was finished is kept."""
    return _change(
        request, operation, lambda found: operations.pause(operation=found, cancel=True, by=request.member)
    )
