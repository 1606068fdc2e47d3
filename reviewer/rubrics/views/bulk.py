"""One change to many cases: those ticked in the list, or all that match its filters."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.forms import Form
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.long_actions import in_turns
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.web.pages import as_id, member_page, problems_shown_on, url
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import search
from reviewer.rubrics.forms import BriefForm, BulkLabelsForm, ReasonForm
from reviewer.rubrics.rounds import third_reviews
from reviewer.rubrics.views import previews
from reviewer.rubrics.visibility import visible_cases
from reviewer.work.assignments import manager_actions
from reviewer.work.forms import WaiverForm


@action
def _label(request: HttpRequest, member: Member, chosen: QuerySet[Case], form: BulkLabelsForm) -> str:
    arguments = form.arguments()
    previews.settle_requirements(request, member, chosen, arguments["changes"])
    labelled = case_actions.label_cases(cases=chosen.values_list("id", flat=True), **arguments, by=member)
    return _("Cases labelled: %(n)d.") % {"n": labelled}


def _in_turns(chosen: QuerySet[Case], act: Callable[..., int], **arguments: Any) -> int:
    """Each case is a change of its own, and thousands at once would keep clinicians waiting."""
    ids = list(chosen.order_by("position").values_list("id", flat=True))
    counts: list[int] = []
    try:
        in_turns(ids, lambda some: counts.append(act(cases=some, **arguments)), are_alike=False)
    except Refused as refusal:
        told = _("Cases that were changed before this problem came up: %(n)d.") % {"n": sum(counts)}
        raise Refused(*refusal.problems, *([told] if any(counts) else [])) from None
    return sum(counts)


def _send(member: Member, chosen: QuerySet[Case], form: BriefForm, *, review: bool) -> str:
    count = chosen.count()
    sent = _in_turns(chosen, case_actions.send_to_experts, review=review, **form.cleaned_data, by=member)
    text = _("Sent to the experts: %(n)d. Not at that stage, and left alone: %(left)d.")
    return text % {"n": sent, "left": count - sent}


def _send_to_third(member: Member, chosen: QuerySet[Case]) -> str:
    sent = _in_turns(chosen, third_reviews.send_to_third, by=member)
    return _("Sent to a third clinician: %(n)d.") % {"n": sent}


def _cancel(member: Member, chosen: QuerySet[Case]) -> str:
    cancelled = _in_turns(chosen, case_actions.cancel_rounds, by=member)
    return _("Rounds cancelled: %(n)d.") % {"n": cancelled}


def _deepen(member: Member, chosen: QuerySet[Case]) -> str:
    shallow = chosen.filter(search.on_standing_alone())
    sent = _in_turns(shallow, case_actions.send_to_experts, review=False, by=member)
    return _("Sent to the experts: %(n)d.") % {"n": sent}


def _withdraw(member: Member, chosen: QuerySet[Case], form: ReasonForm) -> str:
    withdrawn = _in_turns(chosen, case_actions.withdraw_cases, **form.cleaned_data, by=member)
    return _("Cases withdrawn: %(n)d.") % {"n": withdrawn}


def _waive(member: Member, chosen: QuerySet[Case], form: WaiverForm) -> str:
    waived = manager_actions.waive(cases=list(chosen), **form.cleaned_data, by=member)
    return _("Waivers recorded: %(n)d.") % {"n": waived}


@member_page(Role.MANAGER)
def bulk(request: HttpRequest, member: Member) -> HttpResponseBase:
    asked = request.GET.copy()
    ticked, is_all = asked.pop("case", []), asked.pop("all", None)
    filled_in = {name: asked.pop(name)[-1] for name in WaiverForm.FILLED_IN if name in asked}
    listed = f"{url(member, 'cases')}?{asked.urlencode()}"
    chosen = search.matching(visible_cases(member), request.GET.dict())
    chosen = chosen if is_all else chosen.filter(id__in=[as_id(str(id)) for id in ticked])
    if not (count := chosen.count()):
        messages.error(request, _("Tick at least one case."))
        return redirect(listed)

    wanted = request.POST.get("action")
    labels = BulkLabelsForm(request.POST if wanted == "label" else None, project=member.project)
    brief = BriefForm(request.POST if wanted in ("review", "redraft") else None)
    # A plain `Form` has nothing to fill in, and only carries a refusal back to the page.
    cancel = Form(request.POST if wanted == "cancel" else None)
    waiver = WaiverForm(
        request.POST if wanted == "waive" else None, project=member.project, initial=filled_in
    )
    third = Form(request.POST if wanted == "third" else None)
    deepen = Form(request.POST if wanted == "deepen" else None)
    withdrawal = ReasonForm(request.POST if wanted == "withdraw" else None, auto_id="withdrawal_%s")
    forms = {"form": labels, "brief": brief, "cancel": cancel, "waiver": waiver}
    forms |= {"third": third, "deepen": deepen, "withdrawal": withdrawal}
    for form in (form for form in forms.values() if form.is_valid()):
        with problems_shown_on(form):
            if request.POST.get("count") != str(count):
                raise Refused(_("The filter now matches another number of cases. Check it, and try again."))
            if form is labels:
                changes = labels.arguments()["changes"]
                if preview := previews.before_labelling(request, member, chosen, changes, listed):
                    return preview
                done = _label(request, member, chosen, labels)
            elif form is brief:
                if wanted == "redraft" and (preview := previews.before_redrafting(request, chosen, listed)):
                    return preview
                done = _send(member, chosen, brief, review=wanted == "review")
            elif form is third:
                done = _send_to_third(member, chosen)
            elif form is deepen:
                done = _deepen(member, chosen)
            elif form is withdrawal:
                done = _withdraw(member, chosen, withdrawal)
            elif form is cancel:
                if preview := previews.before_cancelling(request, member, chosen, listed):
                    return preview
                done = _cancel(member, chosen)
            else:
                done = _waive(member, chosen, waiver)
            messages.success(request, done)
            return redirect(listed)
    awaiting = third_reviews.awaiting(member.project).filter(case__in=chosen.values("id")).count()
    shallow = chosen.filter(search.on_standing_alone()).count()
    context = {"count": count, "listed": listed, "awaiting": awaiting, "shallow": shallow}
    return render(request, "rubrics/bulk.html", {**context, **forms})
