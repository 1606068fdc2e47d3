import json
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.scores.scoring import THIN
from reviewer.audits.visibility import with_progress
from reviewer.projects.errors import Refused
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.permissions import READERS, RESULT_READERS
from reviewer.projects.web.pages import download, go, posted, problems_shown_on
from reviewer.rubrics.cases import versions
from reviewer.runs import visibility
from reviewer.runs.access import any_run, chosen_judge, require_results
from reviewer.runs.forms import StartForm
from reviewer.runs.models import Answer, Operation, Run
from reviewer.runs.removal import worth_offering
from reviewer.runs.reports.cautions import of_chatbot
from reviewer.runs.views.operations import progress_of
from reviewer.studies.continuations import actions, findings, scripts
from reviewer.studies.continuations.forms import RunForm, ScriptForm, SideForm
from reviewer.studies.features import feature_page
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Secret

ON = Feature.CONTINUATIONS


@feature_page(ON, *READERS)
def continuations(request: HttpRequest, member: Member) -> HttpResponseBase:
    own = list(scripts.scripts_of(member.project))
    steps = {
        v.case_id: scripts.steps_of(v) for v in versions.current_versions(member.project).filter(case__in=own)
    }
    runs = visibility.visible_runs(member, of_every_kind=True).exclude(script=None)
    names = {script.key for script in own}
    context = {
        "scripts": [(script, steps[script.id]) for script in own],
        "presets": [(n, one["name"]) for n, one in enumerate(scripts.presets()) if one["name"] not in names],
        "runs": runs.annotate(size=Count("answers")).prefetch_related("judges", "operations"),
        "reads_results": member.has(*RESULT_READERS),
        "is_grading": visibility.is_grading(member),
        "has_criteria": any(script.rubric_number for script in own),
    }
    return render(request, "studies/continuations/list.html", context)


@feature_page(ON, Role.MANAGER)
def script(request: HttpRequest, member: Member, id: UUID | None = None) -> HttpResponseBase:
    found = get_object_or_404(scripts.scripts_of(member.project), id=id) if id else None
    start: dict[str, Any] = {str(n): one for n, one in enumerate(scripts.presets())}.get(
        request.GET.get("preset", ""), {}
    )
    if found:
        steps = scripts.steps_of(found.current_version())
        start = {"name": found.key, "steps": steps, "acuity": found.acuity, "theme": found.theme}
    initial = start | {"steps": "\n".join(start.get("steps", ()))}
    form = ScriptForm(posted(request), project=member.project, initial=initial)
    if form.is_valid():
        with problems_shown_on(form):
            if found:
                is_new = scripts.edit_script(script=found, **form.cleaned_data, by=member)
            else:
                is_new = bool(scripts.add_script(**form.cleaned_data, by=member))
            messages.success(
                request, _("Saved. Two experts will write its criteria.") if is_new else _("Saved.")
            )
            return go(member, "continuations")
    return render(request, "studies/continuations/script.html", {"form": form, "script": found})


@feature_page(ON, Role.AUDITOR)
def new_run(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    form, user = RunForm(posted(request), project=member.project), SideForm(posted(request), prefix="user")
    if all([form.is_valid(), user.is_valid()]):
        with problems_shown_on(form):
            simulated = {f"user_{name}": user.arguments()[name] for name in ("settings", "terms")}
            run = actions.plan_run(**form.own_arguments(), **simulated, by=member)
            return go(member, "continued_run", run.id)
    return render(request, "studies/continuations/new.html", {"form": form, "simulated": user})


def _the_run(member: Member, id: UUID) -> Run:
    if not (run := any_run(member, id)).script_id:
        raise Http404
    return run


def _cap_form(side: Operation, data: Any = None) -> StartForm:
    return StartForm(data, operation=side, cap=side.max_cost, prefix=side.purpose)


@feature_page(ON, *RESULT_READERS)
def run(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run = _the_run(member, id)
    judges, sides = list(run.judges.all()), actions.sides_of(run)
    judge = chosen_judge(request, judges)
    found = findings.findings(run, judge) if judge else None
    exposures = blinding.of_cases(Secret.RUBRIC, [run.script_id] if found and run.script_id else [])
    if warning := warning_before(request, member, exposures):
        return warning
    if judge and found and "json" in request.GET:
        return download(json.dumps(findings.as_json(run, judge, found), indent=2).encode(), "continued.json")
    endings, states = dict(run.answers.values_list("ending").annotate(Count("id"))), {s.state for s in sides}
    progress = [{**progress_of(side, member), "form": _cap_form(side)} for side in sides]
    context = {
        "run": run,
        "steps": scripts.steps_of(scripts.rubric_of(run).case_version),
        "cautions": of_chatbot(run),
        "judges": judges,
        "judge": judge,
        "found": found,
        "is_thin": found and found.clusters < THIN,
        "finished": sum(endings.values()),
        "unfinished": run.edition.size - sum(endings.values()),
        "endings": [(ending, endings[ending]) for ending in Answer.Ending if ending in endings],
        "sides": progress,
        "is_running": Operation.State.RUNNING in states,
        "is_done": states <= {Operation.State.DONE},
        "has_misses": any(side["misses"] for side in progress),
        "judgings": run.operations.exclude(judge=None).select_related("judge").order_by("created_at"),
        "audits": with_progress(member).filter(frame__run=run),
        "removable": worth_offering(run, judge),
        "is_outdated": actions.newer_rubric(run, member) is not None,
    }
    return render(request, "studies/continuations/run.html", context)


@feature_page(ON, Role.AUDITOR)
@require_POST
def operate(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run, action = _the_run(member, id), request.POST.get("action")
    if action == "pause":
        actions.pause(run=run, by=member)
    elif action == "criteria":
        actions.use_current_criteria(run=run, by=member)
        messages.success(request, _("Run each judge again to grade only what changed."))
    else:
        caps, prices = {}, {}
        for side in actions.sides_of(run):
            if not (form := _cap_form(side, request.POST)).is_valid():
                raise Refused(_("A price or a cap is a number of dollars, and not below 0."))
            if form.add_prefix("max_cost") in request.POST:
                caps[side.purpose] = form.cleaned_data["max_cost"]
            prices[side.purpose] = form.prices
        actions.start(run=run, caps=caps, prices=prices, retry=action == "retry", by=member)
    return go(member, "continued_run", id)
