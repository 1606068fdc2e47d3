"""An auditor's pages on disputes and serious failures."""

from collections import Counter
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.gates.policy import HEAVY_PENALTY, NEVER_BY_POINTS
from reviewer.audits.access import looked_at, the_audit
from reviewer.audits.models import Failure, Grade
from reviewer.audits.rulings import disputes, failures
from reviewer.audits.views.reports import exposures_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.projects.web.pages import as_id, back, go, member_page, url
from reviewer.runs import visibility
from reviewer.runs.access import any_run
from reviewer.runs.models import Answer
from reviewer.work import blinding
from reviewer.work.exposure_warnings import withheld
from reviewer.work.models import Secret
from reviewer.work.routing.shortages import shortages

CONTESTED = 15


def _sent(request: HttpRequest, member: Member, count: int) -> None:
    messages.success(request, _("Answers sent to an adjudicator: %(n)d.") % {"n": count})
    for shortage in shortages(member.project):
        if shortage.cause.about_answers and shortage.cause.role == Role.ADJUDICATOR:
            messages.warning(request, shortage.sentence)


@member_page(*RESULT_READERS)
def disputed(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    evidence, hidden = looked_at(member, id), set(blinding.hidden_cases(member))
    everything = disputes.disputes(evidence)
    listed = [d for d in everything if d.item.selection.case_id not in hidden]
    page = Paginator(sorted(listed, key=lambda d: (not d.ruled, d.entry.points)), 20).get_page(
        request.GET.get("page")
    )
    contested = [row for row in disputes.most_contested(evidence) if row.case.id not in hidden][:CONTESTED]
    # In a case with few graded answers, a count of disputes tells of each one.
    cases = {row.case.id for row in contested}
    shown = [
        *(d.item.selection for d in page),
        *(d.item.selection for d in listed if d.item.selection.case_id in cases),
    ]
    barring = withheld(request, member, exposures_of(shown))
    against_judge = [d for d in everything if d.ruled and d.judges and set(d.clinicians) == {not d.judges[0]}]
    context = {
        "audit": evidence.audit,
        "total": len(everything),
        "waiting": sum(d.is_referred and not d.ruled for d in everything),
        "ruled": sum(bool(d.ruled) for d in everything),
        "sided": Counter(
            "unsure"
            if d.ruled == "unsure"
            else "judge"
            if (d.ruled == "yes") == d.judges[0]
            else "clinicians"
            for d in against_judge
        ),
        "scopes": [
            (scope, sum(d.is_in(scope) and not d.is_referred for d in everything)) for scope in disputes.Scope
        ],
        "unsure": len(disputes.unsent_cannot_tells(evidence)),
        "settled": len(disputes.settled_cannot_tells(evidence.audit)),
        "secrets": barring,
        "page": None if barring else page,
        "rows": [] if barring else [(d, Grade.Value(d.ruled).label if d.ruled else "") for d in page],
        "contested": [] if barring else contested,
    }
    return render(request, "audits/disputes.html", context)


@member_page(Role.AUDITOR)
@require_POST
def send_disputes(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit, scope = the_audit(member, id), request.POST.get("scope")
    if scope in disputes.Scope.values:
        _sent(request, member, disputes.send_disputes(audit=audit, scope=disputes.Scope(scope), by=member))
    elif scope == "unsure":
        _sent(request, member, disputes.send_cannot_tells(audit=audit, by=member))
    elif criteria := {as_id(id) for id in request.POST.getlist("criterion")}:
        count = disputes.send_for_review(audit=audit, criteria=criteria, by=member)
        messages.success(request, _("Cases sent for review: %(n)d.") % {"n": count})
    else:
        raise Refused(_("Tick at least one criterion."))
    return go(member, "disputes", id)


def _heavy(text: str) -> int:
    return int(text) if text in map(str, range(1, NEVER_BY_POINTS + 1)) else HEAVY_PENALTY


@member_page(*RESULT_READERS)
def register(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run, heavy = any_run(member, id), _heavy(request.GET.get("heavy", ""))
    suspects, states = failures.register(run, heavy), list(failures.State)
    visible = visibility.visible_answers(member).filter(run=run).order_by("case__position", "number")
    ids = [id for id in visible.values_list("id", flat=True) if id in suspects]
    ids.sort(key=lambda id: (states.index(suspects[id].state), not suspects[id].has_never_event))
    page = Paginator(ids, 25).get_page(request.GET.get("page"))
    answers = Answer.objects.select_related("case").defer("text", "sent").in_bulk(list(page))
    exposures = visibility.verdict_exposures((answer.likeness, answer.case_id) for answer in answers.values())
    # A ruling's reason tells what the answer says.
    exposures += blinding.of_cases(
        Secret.ANSWERS, (answer.case_id for id, answer in answers.items() if suspects[id].ruling)
    )
    barring = withheld(request, member, exposures)
    rows = [
        (
            answers[id],
            found,
            [Failure(kind).label for kind in sorted(found.kinds)],
            [(name_for(member, ruling.author), ruling) for ruling in found.history],
        )
        for id in ([] if barring else page)
        for found in [suspects[id]]
    ]
    context = {
        "run": run,
        "heavy": heavy,
        "is_by_points": heavy != NEVER_BY_POINTS,
        "has_never_events": any(suspect.has_never_event for suspect in suspects.values()),
        "counts": Counter(suspect.state.value for suspect in suspects.values()),
        "table": failures.by_kind(suspects.values()),
        "secrets": barring,
        "page": None if barring else page,
        "rows": rows,
    }
    if "audit" in request.GET:
        audit = the_audit(member, as_id(request.GET["audit"]))
        if audit.frame.run_id == run.id:
            return render(request, "audits/register_tab.html", {**context, "audit": audit})
    return render(request, "audits/register.html", context)


@member_page(Role.AUDITOR)
@require_POST
def send_suspects(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run, heavy = any_run(member, id), _heavy(request.POST.get("heavy", ""))
    _sent(request, member, failures.send_suspects(run=run, heavy=heavy, by=member))
    return back(request, url(member, "register", id))
