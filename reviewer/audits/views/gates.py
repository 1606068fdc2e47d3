"""Release policies, and what they decide."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.audits import decisions, gates, report_file
from reviewer.audits.forms import GateForm
from reviewer.audits.models import Gate
from reviewer.projects.models import Member, Role
from reviewer.projects.pages import download, go, member_page, posted, problems_shown_on
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.runs import visibility
from reviewer.runs.models import Judge
from reviewer.runs.views.choosing import require_results, the_run


def _the_gate(member: Member, id: UUID) -> Gate:
    require_results(member)  # a policy names runs and judges
    return get_object_or_404(Gate.objects.select_related("project"), project=member.project, id=id)


@member_page(*RESULT_READERS)
def listed(request: HttpRequest, member: Member) -> HttpResponseBase:
    is_grading = visibility.is_grading(member)
    found = (
        []
        if is_grading
        else Gate.objects.filter(project=member.project).select_related("locked_by__user", "project")
    )
    context = {
        "gates": [(gate, name_for(member, gate.locked_by), decisions.terms_of(gate)) for gate in found],
        "runs": visibility.visible_runs(member).filter(reference=""),
        "is_grading": is_grading,
    }
    return render(request, "audits/gates.html", context)


@member_page(Role.AUDITOR)
def new(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    form = GateForm(posted(request), project=member.project)
    if form.is_valid():
        with problems_shown_on(form):
            gates.lock_gate(name=form.cleaned_data["name"], terms=form.terms(), by=member)
            messages.success(request, _("The gate is locked."))
            return go(member, "gates")
    context = {
        "form": form,
        "runs": visibility.visible_runs(member),
        "judges": Judge.objects.filter(project=member.project),
    }
    return render(request, "audits/new_gate.html", context)


@member_page(*RESULT_READERS)
def decision(request: HttpRequest, member: Member, id: UUID, run: UUID) -> HttpResponseBase:
    found = decisions.decide(_the_gate(member, id), the_run(member, run), member)
    if "report" in request.GET:
        return download(report_file.export_report(audit=found.audit, decision=found, by=member), "gate.html")
    return render(request, "audits/decision.html", {"decision": found})


@member_page(Role.AUDITOR)
@require_POST
def sign_off(request: HttpRequest, member: Member, id: UUID, run: UUID) -> HttpResponseBase:
    position = request.POST.get("position", "")
    gates.sign_off(
        gate=_the_gate(member, id),
        run=the_run(member, run),
        position=int(position[:3]) if position.isdecimal() else 0,
        holds="holds" in request.POST,
        evidence=request.POST.get("evidence", ""),
        by=member,
    )
    messages.success(request, _("What you found is on the record, in your name."))
    return go(member, "decision", id, run)
