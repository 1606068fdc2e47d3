"""An auditor's pages that make a model answer or judge."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.projects.events import action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import READERS
from reviewer.projects.web.pages import go, member_page, posted, problems_shown_on
from reviewer.rubrics.cases import search
from reviewer.runs import actions as run_actions
from reviewer.runs import definitions, removal, visibility
from reviewer.runs.access import any_run, chosen_judge, require_results, the_run
from reviewer.runs.execution import costs, operations, waits
from reviewer.runs.execution.calls import PURPOSES, calls_of
from reviewer.runs.forms import GenerationForm, JudgingForm, StartForm
from reviewer.runs.models import Judge, Miss, Operation, Run


@action
def _measured(plan: Any, **arguments: Any) -> UUID:
    operation: Operation = plan(**arguments)
    operations.measure(operation)
    return operation.id


@member_page(Role.AUDITOR)
def generate(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    form = GenerationForm(posted(request), project=member.project)
    if form.is_valid():
        with problems_shown_on(form):
            data = form.cleaned_data
            cases = search.subset(
                member.project, {name: data[name] for name in search.LABELS}, limit=data["limit"]
            )
            own = {name: data[name] for name in ("samples", "edition", "rubric_aware")}
            own["system_prompt"] = data["system_prompt"].replace("\r\n", "\n")
            return go(
                member,
                "operation",
                _measured(definitions.plan_run, **form.arguments(), **own, cases=cases, by=member),
            )
    return render(request, "runs/generate.html", {"form": form})


@member_page(Role.AUDITOR)
def judge(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    return judging_form(request, member, any_run(member, id))


def judging_form(
    request: HttpRequest, member: Member, run: Run, only: list[UUID] | None = None
) -> HttpResponseBase:
    earlier = Judge.objects.filter(project=member.project).select_related("prompt")
    known = [judge for judge in earlier if judge.prompt and definitions.suits(judge.prompt, run)]
    form = JudgingForm(
        posted(request),
        run=run,
        like=chosen_judge(request, known) if "judge" in request.GET else None,
    )
    if form.is_valid():
        with problems_shown_on(form):
            prompt = form.cleaned_data["prompt"]
            return go(
                member,
                "operation",
                _measured(
                    definitions.plan_judging, **form.arguments(), run=run, prompt=prompt, only=only, by=member
                ),
            )
    return render(request, "runs/judge.html", {"form": form, "run": run, "known": known, "only": only})


def progress_of(found: Operation, member: Member) -> dict[str, Any]:
    """The context of `runs/progress.html` and `runs/misses.html`."""
    calls, left = PURPOSES[found.purpose], operations.time_left(found)
    misses = found.misses.values_list("cause", "detail").annotate(n=Count("id")).order_by("-n")
    listed = operations.listed_estimate(found)
    return {
        "operation": found,
        "title": calls.title(found),
        "note": waits.note_on(found, member),
        "estimate": operations.estimate(found),
        "listed": listed and {"words": operations.described(listed[0]), "estimate": listed[1]},
        "is_stepwise": calls.is_stepwise,
        "ends_at": left and timezone.now() + left,
        "misses": [(Miss.Cause(cause).label, detail, n) for cause, detail, n in misses[:20]],
    }


@member_page(*READERS)
def operation(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    found = get_object_or_404(
        visibility.visible_operations(member).select_related("run", "judge", "endpoint"), id=id
    )
    form = StartForm(posted(request), operation=found, cap=costs.suggested_cap(found, member.project))
    if request.POST.get("action") in ("pause", "cancel"):
        operations.pause(operation=found, cancel=request.POST["action"] == "cancel", by=member)
        return go(member, "operation", id)
    if form.is_valid():
        with problems_shown_on(form):
            cap, action = form.cleaned_data["max_cost"], request.POST.get("action")
            options = {
                "retry": action == "retry",
                "abandon": action == "abandon",
                "uncapped": "max_cost" in request.POST,
            }
            operations.start(operation=found, max_cost=cap, prices=form.prices, **options, by=member)
            return go(member, "operation", id)
    calls = calls_of(found)
    context = {
        **progress_of(found, member),
        "home": calls.home(member),
        "next_step": calls.next_step(member),
        "may_operate": member.has(calls.role),
        "form": form,
        "removable": found.run and found.started_at and removal.worth_offering(found.run, found.judge),
        "has_batch": found.shards.exclude(batch="").exists(),
    }
    return render(request, "runs/operation.html", context)


@member_page(Role.AUDITOR)
@require_POST
def physicians(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    return go(member, "run", run_actions.add_physicians_run(name=_("Physicians"), by=member).id)


@member_page(Role.AUDITOR)
@require_POST
def use_current_rubrics(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    moved = run_actions.use_current_rubrics(run=the_run(member, id), by=member)
    messages.success(
        request,
        _("Cases now scored on a newer rubric: %(n)d. Run each judge again to grade only what changed.")
        % {"n": moved},
    )
    return go(member, "run", id)
