"""Release policies, and what they decide."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.digests import digest
from reviewer.audits.access import the_gate
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates import decisions, forecasts, limits
from reviewer.audits.gates.forms import GateForm
from reviewer.audits.gates.policy_checks import PolicyChecks
from reviewer.audits.gates.requirements import outcome_in_words
from reviewer.audits.models import DecisionRecord, Gate
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.projects.web.pages import as_id, back, go, member_page, posted, problems_shown_on, url
from reviewer.runs import visibility
from reviewer.runs.access import require_results, the_run
from reviewer.runs.models import Judge, Run


@member_page(*RESULT_READERS)
def listed(request: HttpRequest, member: Member) -> HttpResponseBase:
    """“Apply the gate” comes back here, since a form cannot put the chosen run in an address's path."""
    if visibility.is_grading(member):
        return render(request, "audits/gates.html", {"is_grading": True})
    if "gate" in request.GET:
        return go(member, "decision", as_id(request.GET["gate"]), as_id(request.GET.get("run")))
    project, checks = member.project, PolicyChecks(member.project)
    found = Gate.objects.filter(project=project).select_related("locked_by__user", "retirement")
    runs = list(visibility.visible_runs(member).filter(reference="").reverse())
    records = DecisionRecord.objects.filter(project=project).order_by("at")
    latest = {
        (gate, run): (outcome, outcome_in_words(outcome), at)
        for gate, run, outcome, at in records.values_list("gate", "run", "outcome", "at")
    }

    def card(gate: Gate) -> dict[str, object]:
        return {
            "gate": gate,
            "author": name_for(member, gate.locked_by),
            "terms": limits.terms_of(project, gate.policy),
            "warnings": [] if gate.is_retired else checks.warnings(gate.policy),
            "decided": [(run, *latest[gate.id, run.id]) for run in runs if (gate.id, run.id) in latest],
        }

    context = {
        "runs": runs,
        "gates": [card(gate) for gate in found if not gate.is_retired],
        "retired": [card(gate) for gate in found if gate.is_retired],
    }
    return render(request, "audits/gates.html", context)


@member_page(Role.AUDITOR)
def new(request: HttpRequest, member: Member) -> HttpResponseBase:
    """The form first shows what a policy could decide. One that has changed since is shown again."""
    require_results(member)
    form = GateForm(posted(request), project=member.project)
    context = {
        "form": form,
        "runs": visibility.visible_runs(member),
        "judges": Judge.objects.filter(project=member.project),
    }
    if form.is_valid():
        with problems_shown_on(form):
            name, policy = (
                form.cleaned_data["name"],
                gate_actions.checked_policy(member.project, form.terms()),
            )
            checked = digest(policy.model_dump(mode="json"))
            if "check" not in request.POST and request.POST.get("checked", checked) == checked:
                gate_actions.lock_gate(name=name, terms=policy, by=member)
                messages.success(request, _("The gate is locked."))
                return go(member, "gates")
            gate_actions.already_locked(member.project, name, policy)
            if "lock" in request.POST:
                messages.warning(request, _("The gate is not locked yet: it changed after it was checked."))
            hours = form.cleaned_data["hours"] or forecasts.USUAL_HOURS
            context |= {"forecast": forecasts.forecast(policy, hours, member), "checked": checked}
    return render(request, "audits/new_gate.html", context)


@member_page(Role.AUDITOR)
@require_POST
def retire(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    gate_actions.retire_gate(gate=the_gate(member, id), by=member)
    messages.success(request, _("The gate is retired."))
    return go(member, "gates")


def decision_page(request: HttpRequest, member: Member, gate: Gate, candidate: Run) -> HttpResponseBase:
    """Its route is in `portal`, because the report is exported from the same address."""
    found = None if gate.is_retired else decisions.decide(gate, candidate, member)
    records = [
        (
            record,
            outcome_in_words(record.outcome),
            [(outcome_in_words(one["outcome"]), one) for one in record.requirements],
        )
        for record in decisions.records_of(gate, candidate)
    ]
    context = {"gate": gate, "run": candidate, "decision": found, "records": records}
    return render(request, "audits/decision.html", context)


@member_page(Role.AUDITOR)
@require_POST
def sign_off(request: HttpRequest, member: Member, id: UUID, run: UUID) -> HttpResponseBase:
    position = request.POST.get("position", "")
    gate_actions.sign_off(
        gate=the_gate(member, id),
        run=the_run(member, run),
        position=int(position[:3]) if position.isdecimal() else 0,
        holds="holds" in request.POST,
        evidence=request.POST.get("evidence", ""),
        by=member,
    )
    messages.success(request, _("What you found is on the record, in your name."))
    return back(request, url(member, "decision", id, run))
