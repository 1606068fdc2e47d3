from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from reviewer.audits.grades import flags
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import as_id, go, member_page
from reviewer.work import blinding
from reviewer.work.models import Secret


@member_page(Role.MANAGER)
def flagged_criteria(request: HttpRequest, member: Member) -> HttpResponseBase:
    if request.method == "POST":
        sent = flags.send_for_review(chosen={as_id(id) for id in request.POST.getlist("case")}, by=member)
        messages.success(request, _("Cases sent for review: %(n)d.") % {"n": sent})
        return go(member, "flagged_criteria")
    found = flags.flagged(member)
    blinding.show(exposures=blinding.of_cases(Secret.RUBRIC, (case.id for case in found)), to=member)
    return render(request, "audits/flagged.html", {"flagged": found.items()})
