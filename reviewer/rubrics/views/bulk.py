"""One change to many cases: those ticked in the list, or all that match its filters."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import as_id, member_page, problems_shown_on, url
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import search
from reviewer.rubrics.forms import BriefForm, BulkLabelsForm
from reviewer.rubrics.visibility import visible_cases
from reviewer.work.assignments import manager_actions
from reviewer.work.forms import WaiverForm


@member_page(Role.MANAGER)
def bulk(request: HttpRequest, member: Member) -> HttpResponseBase:
    asked = request.GET.copy()
    ticked, is_all = asked.pop("case", []), asked.pop("all", None)
    listed = f"{url(member, 'cases')}?{asked.urlencode()}"
    chosen = search.matching(visible_cases(member), request.GET.dict())
    chosen = chosen if is_all else chosen.filter(id__in=[as_id(str(id)) for id in ticked])
    if not (count := chosen.count()):
        messages.error(request, _("Tick at least one case."))
        return redirect(listed)

    action = request.POST.get("action")
    labels = BulkLabelsForm(request.POST if action == "label" else None, project=member.project)
    brief = BriefForm(request.POST if action in ("review", "redraft") else None)
    waiver = WaiverForm(request.POST if action == "waive" else None, project=member.project)
    for form in (form for form in (labels, brief, waiver) if form.is_valid()):
        with problems_shown_on(form):
            if request.POST.get("count") != str(count):
                raise Refused(_("The filter now matches another number of cases. Check it, and try again."))
            ids = chosen.values_list("id", flat=True)
            if form is labels:
                done = _("Cases labelled: %(n)d.") % {
                    "n": case_actions.label_cases(cases=ids, **labels.arguments(), by=member)
                }
            elif form is brief:
                sent = case_actions.send_to_experts(
                    cases=ids, review=action == "review", **brief.cleaned_data, by=member
                )
                done = _("Sent to the experts: %(n)d. Not at that stage, and left alone: %(left)d.") % {
                    "n": sent,
                    "left": count - sent,
                }
            else:
                done = _("Waivers recorded: %(n)d.") % {
                    "n": manager_actions.waive(cases=list(chosen), **waiver.cleaned_data, by=member)
                }
            messages.success(request, done)
            return redirect(listed)
    return render(
        request,
        "rubrics/bulk.html",
        {"count": count, "listed": listed, "form": labels, "brief": brief, "waiver": waiver},
    )
