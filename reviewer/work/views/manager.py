"""A manager's say in who does what."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.projects.models import Case, Member, Role
from reviewer.projects.web.pages import as_id, back, go, member_page, posted, problems_shown_on, url
from reviewer.work import blinding
from reviewer.work.assignments import manager_actions
from reviewer.work.forms import WaiverForm
from reviewer.work.models import Slot
from reviewer.work.routing import router


@member_page(Role.MANAGER)
@require_POST
def assign(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    slots = Slot.objects.filter(project=member.project).exclude(case__in=blinding.hidden_cases(member))
    slot = get_object_or_404(slots, id=id)
    taker = get_object_or_404(Member, project=member.project, id=as_id(request.POST.get("member")))
    router.assign(slot=slot, to=taker, by=member)
    messages.success(request, _("It is with %(name)s.") % {"name": taker.name})
    return go(member, "case", slot.case_id)


@member_page(Role.MANAGER)
def waive(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    case = get_object_or_404(Case, project=member.project, id=id)
    case.require_text()
    filled_in = {name: request.GET.get(name) for name in WaiverForm.FILLED_IN}
    form = WaiverForm(posted(request), project=member.project, initial=filled_in)
    if form.is_valid():
        with problems_shown_on(form):
            manager_actions.waive(cases=[case], **form.cleaned_data, by=member)
            messages.success(request, _("The waiver is on record."))
            return go(member, "case", case.id)
    return render(request, "work/waive.html", {"form": form, "case": case})


@member_page(Role.MANAGER)
@require_POST
def resolve_concern(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    manager_actions.resolve_concern(
        concern=get_object_or_404(manager_actions.open_concerns(member), id=id), by=member
    )
    return back(request, url(member, "home"))
