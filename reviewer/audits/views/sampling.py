"""An auditor's pages that plan, draw, extend and close an audit."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.audits.findings import MINIMUM_COMPLETION
from benchmark.audits.sampling import Allocation
from reviewer.audits.access import the_audit
from reviewer.audits.forms import USUAL_GOAL, DrawForm
from reviewer.audits.models import Audit
from reviewer.audits.reports import text as report_text
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling import follow_up, plan_text, planner
from reviewer.audits.visibility import visible_audits
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import as_id, go, member_page, problems_shown_on
from reviewer.runs.access import any_run
from reviewer.runs.models import Judge, Run, Verdict
from reviewer.runs.visibility import visible_answers


def _usual(request: HttpRequest, run: Run, judges: list[Judge], has_strong_judges: bool) -> QueryDict:
    data = QueryDict(mutable=True)
    data.update(
        {
            name: str(field.initial)
            for name, field in DrawForm.base_fields.items()
            if field.initial is not None
        }
    )
    data["name"] = _("Audit %(number)d") % {
        "number": Audit.objects.filter(project=run.project_id).count() + 1
    }
    data["goal"], data["baseline"] = request.GET.get("goal", str(USUAL_GOAL)), request.GET.get("baseline", "")
    data["minutes"] = request.GET.get("minutes", "")
    data.setlist("judges", [str(judge.id) for judge in judges])
    if has_strong_judges:
        data["allocation"] = Allocation.REVIEW
    return data


def _usual_judges(run: Run) -> list[Judge]:
    """Only answers that every chosen judge scored can be drawn, so one with few verdicts is not ticked."""
    counts = dict(Verdict.objects.filter(answer__run=run).values_list("judge").annotate(Count("id")))
    enough = MINIMUM_COMPLETION * max(counts.values(), default=1)
    return [judge for judge in run.judges.all() if counts.get(judge.id, 0) >= enough]


@member_page(Role.AUDITOR)
def draw(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """It plans for the choices as they stand, unless it is asked to draw."""
    run, plan = any_run(member, id), None
    judges = _usual_judges(run)
    has_strong_judges = planner.has_strong_judges(member.project, judges)
    data = (
        request.POST.copy() if request.method == "POST" else _usual(request, run, judges, has_strong_judges)
    )
    form = DrawForm(data, run=run)
    if form.is_valid():
        given, is_drawing = form.cleaned_data, request.method == "POST" and "plan" not in data
        with problems_shown_on(form):
            if is_drawing and (given["size"] or "everything" in data):
                # Unless a size was typed, the real draw is fitted to the minutes, whatever grades it meets.
                is_by_minutes = (
                    given["minutes"]
                    and data.get("size") == data.get("suggested")
                    and "everything" not in data
                )
                size = None if "everything" in data or is_by_minutes else given["size"]
                drawn = sampling_actions.draw_audit(
                    name=given["name"],
                    run=run,
                    judges=given["judges"],
                    size=size,
                    minutes=given["minutes"] if is_by_minutes else None,
                    choices=form.choices(),
                    by=member,
                )
                return _announce(request, member, drawn)
            goal = (given["goal"] or USUAL_GOAL) / 100
            plan = planner.plan(run, given["judges"], goal, form.choices(), given["minutes"])
            if data.get("size", "") in ("", data.get("suggested")):  # a size that was typed is kept
                data["size"] = str(plan.size)
    context = {
        "form": form,
        "run": run,
        "goal": form.cleaned_data.get("goal") or USUAL_GOAL,
        "is_paired": bool(data.get("baseline")),
        "plan": plan,
        "in_minutes": plan and form.cleaned_data["minutes"] and plan_text.size_sentence(plan),
        **(plan_text.outlook(plan, member.project) if plan else {}),
        "has_strong_judges": has_strong_judges,
        "strata": [(report_text.stratum_label(member.project, s.name), s) for s in plan.strata]
        if plan
        else [],
    }
    return render(request, "audits/draw.html", context)


def _announce(request: HttpRequest, member: Member, drawn: sampling_actions.Drawn) -> HttpResponseBase:
    shortages = follow_up.route_and_warn(member)
    if drawn.sampled:
        count = drawn.sampled * len(drawn.audit.frame.design.runs)
        messages.success(
            request, _("%(n)d answers were drawn, and are on their way to clinicians.") % {"n": count}
        )
    for notice in [*drawn.notices, *shortages]:
        messages.warning(request, notice)
    return go(member, "audit", drawn.audit.id)


@member_page(Role.AUDITOR)
@require_POST
def top_up(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit, size = the_audit(member, id), request.POST.get("size", "")
    return _announce(
        request,
        member,
        sampling_actions.top_up(audit=audit, size=int(size[:9]) if size.isdecimal() else 0, by=member),
    )


@member_page(Role.AUDITOR)
def pick(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    answer = get_object_or_404(visible_answers(member).select_related("run", "case"), id=id)
    audits = [
        a for a in visible_audits(member).filter(closed_at=None) if str(answer.run_id) in a.frame.design.runs
    ]
    if request.method == "POST":
        audit = the_audit(member, as_id(request.POST.get("audit")))
        selection = sampling_actions.pick(audit=audit, answer=answer, by=member)
        messages.success(
            request,
            _("The draw had selected this answer already.")
            if selection.stratum_id
            else _("It is on its way to a clinician, and stays out of the estimates."),
        )
        return go(member, "selection", selection.id)
    return render(request, "audits/pick.html", {"answer": answer, "audits": audits})


@member_page(Role.AUDITOR)
@require_POST
def close(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    sampling_actions.close_audit(audit=get_object_or_404(Audit, project=member.project, id=id), by=member)
    messages.success(
        request,
        _("The audit is closed, and its grades are fixed. Its closing receipt is under “Report and bundle”."),
    )
    return go(member, "audit", id)
