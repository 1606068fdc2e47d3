"""Starting and cancelling one case's round, and reading why one failed."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.web.pages import go, member_page, url
from reviewer.rubrics.access import the_case
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.forms import BriefForm
from reviewer.rubrics.models import Round
from reviewer.rubrics.rounds import earlier_drafts, third_reviews
from reviewer.rubrics.views import previews
from reviewer.rubrics.views.cases import records_of
from reviewer.rubrics.visibility import sees_failed_rounds
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Secret


@member_page(Role.MANAGER)
@require_POST
def send_to_experts(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    case, form, review = the_case(member, id), BriefForm(request.POST), "review" in request.POST
    if not form.is_valid():
        raise Refused(*map(str, form.errors["brief"]))
    chosen = Case.objects.filter(id=case.id)
    if not review and (preview := previews.before_redrafting(request, chosen, url(member, "case", id))):
        return preview
    if case_actions.send_to_experts(cases=[case.id], review=review, **form.cleaned_data, by=member):
        messages.success(request, _("It is on its way to two experts."))
    else:
        messages.error(request, _("This case is with the experts already, or is withdrawn."))
    return go(member, "case", id)


@member_page(Role.MANAGER)
@require_POST
def send_to_third(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    if third_reviews.send_to_third(cases=[the_case(member, id).id], by=member):
        messages.success(request, _("It is on its way to a third clinician."))
    else:
        messages.error(
            request, _("This case has a round under way, or no rubric that two clinicians agreed.")
        )
    return go(member, "case", id)


@member_page(Role.MANAGER)
def cancel_round(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    chosen = Case.objects.filter(id=the_case(member, id).id)
    if preview := previews.before_cancelling(request, member, chosen, url(member, "case", id)):
        return preview
    if case_actions.cancel_rounds(cases=[id], by=member):
        messages.success(request, _("The round is cancelled."))
    else:
        messages.error(request, _("This case has no round under way."))
    return go(member, "case", id)


@member_page(Role.MANAGER, Role.AUDITOR)
def failed_rounds(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """A page of its own, so that an expert can use the case's page without being barred by this."""
    case = the_case(member, id)
    earlier = earlier_drafts.since_last_rubric([case.id]).get(case.id, [])
    failed = [round.id for round in earlier if round.state == Round.State.FAILED]
    context: dict[str, object] = {"case": case, "has_failed": bool(failed)}
    if failed and sees_failed_rounds(member, case):
        exposures = [earlier_drafts.exposure(earlier), *blinding.of_cases(Secret.RUBRIC, [case.id])]
        if warning := warning_before(request, member, exposures):
            return warning
        context["records"] = records_of(Round.objects.filter(id__in=failed), member)
    return render(request, "rubrics/failed_rounds.html", context)
